//! Which of a folder's files count. `plan` and `export --merge` must agree on that.

use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

/// Kustomize refuses a folder that has two of these.
pub const KUSTOMIZATIONS: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

/// The manifests and kustomizations at any depth, in order, but for hidden ones.
pub fn files(dir: &Path) -> impl Iterator<Item = walkdir::Result<PathBuf>> {
    let is_shown = |entry: &DirEntry| {
        entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
    };
    let counts = |entry: &DirEntry| {
        let ending = entry.path().extension().unwrap_or_default();
        let mut known = ["yaml", "yml", "json"].iter();
        let is_known = known.any(|known| ending.eq_ignore_ascii_case(known));
        entry.file_type().is_file() && (is_known || is_kustomization(entry.path()))
    };
    let walk = WalkDir::new(dir).follow_links(true).sort_by_file_name();
    let entries = walk.into_iter().filter_entry(is_shown);
    entries
        .filter(move |entry| entry.as_ref().map_or(true, counts))
        .map(|entry| entry.map(DirEntry::into_path))
}

pub fn is_kustomization(file: &Path) -> bool {
    KUSTOMIZATIONS.iter().any(|name| file.ends_with(name))
}
