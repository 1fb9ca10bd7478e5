//! Real Argo CD, Podman and Terraform, each of which its own target of make installs.

mod argocd;
pub(crate) mod git;
mod podman;
mod terraform;

use std::path::PathBuf;

pub use self::argocd::ArgoCd;
pub use self::git::GitRepo;
pub use self::podman::{Container, Image};
pub use self::terraform::Terraform;

/// The folder of a peer, which only ever runs where loopback is the whole network.
fn installed(peer: &str, target: &str) -> PathBuf {
    let prefix = crate::repository_root().join(".peers").join(peer);
    assert!(
        prefix.join("installed").exists(),
        "{peer} is missing: run `make {target}`"
    );
    let routes = std::fs::read_to_string("/proc/net/route").expect("Linux");
    assert!(
        routes.lines().count() <= 1,
        "{peer} needs a network namespace of its own: run `make {target}`"
    );
    prefix
}
