//! AWS Batch as manifests that are ready for Git.

mod folder;
mod holders;
mod kustomization;
pub mod layout;
mod manifests;
mod merge;
pub mod terraform;
mod warnings;
pub mod yaml;

use std::collections::BTreeMap;
use std::sync::Arc;

use ack_batch_api::{Identity, Kind};
use ack_batch_aws::{Error, Observed, Phase, Session};

pub use crate::folder::Folder;
pub use crate::manifests::{Manifest, Manifests, Style};
pub use crate::warnings::{Warning, warnings};

/// What was found, in the order in which it is printed.
pub type Estate = BTreeMap<Kind, Vec<Observed>>;

pub fn each(estate: &Estate) -> impl Iterator<Item = (Kind, &Observed)> + Clone {
    estate
        .iter()
        .flat_map(|(kind, found)| found.iter().map(|found| (*kind, found)))
}

/// One resource. A definition is its highest ACTIVE revision, unless the identity has one. The number
/// of the highest comes too.
pub async fn look_up(
    aws: &Arc<Session>,
    kind: Kind,
    identity: &Identity,
) -> Result<(Option<Observed>, Option<i32>), Error> {
    let (key, revision) = (
        identity.key.as_deref().unwrap_or_default(),
        identity.revision,
    );
    let mut found = aws.look_up(kind, key, revision).await?;
    let highest = found.iter().filter_map(|it| it.revision).max();
    found.retain(|it| {
        it.phase != Phase::Deleting && (revision.is_none() || it.revision == revision)
    });
    Ok((found.pop(), highest))
}
