use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::process::temp_dir;
use crate::tools::Invocation;

/// The machine's own Git.
pub(crate) fn program() -> PathBuf {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let mut candidates = std::env::split_paths(&path).map(|dir| dir.join("git"));
    candidates
        .find(|git| git.is_file())
        .expect("git is on PATH")
}

/// A repository on disk, with the branch `main`.
pub struct GitRepo {
    dir: TempDir,
}

impl GitRepo {
    pub async fn init() -> Self {
        let repo = Self {
            dir: temp_dir("git"),
        };
        repo.git(&["init", "--initial-branch=main"]).await;
        repo.git(&["config", "user.name", "Lab"]).await;
        repo.git(&["config", "user.email", "lab@example.com"]).await;
        repo
    }

    pub fn path(&self) -> &Path {
        self.dir.path()
    }

    pub fn url(&self) -> String {
        format!("file://{}", self.path().display())
    }

    /// Commits every change, of which there must be one.
    pub async fn commit(&self) {
        self.git(&["add", "--all"]).await;
        self.git(&["commit", "--message=Change"]).await;
    }

    pub async fn head(&self) -> String {
        self.git(&["rev-parse", "HEAD"]).await.trim().to_owned()
    }

    async fn git(&self, args: &[&str]) -> String {
        let output = Invocation::of(&program(), args).run(self.path(), b"").await;
        output.succeeded()
    }
}
