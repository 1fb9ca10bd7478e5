//! Writes manifests as a kustomize folder.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use ack_batch_api::Kind;
use anyhow::{Context, bail};
use tempfile::TempPath;

use crate::{Manifest, Warning, kustomization, merge, yaml};

/// No file in it is ever removed, and nothing is written if one is in the way.
pub struct Folder<'a> {
    pub dir: &'a Path,
    /// Overwrites the files that are there.
    pub force: bool,
    /// Adds to the files that are there, and to their list.
    pub merge: bool,
}

impl Folder<'_> {
    pub fn write(
        &self,
        manifests: impl Iterator<Item = Manifest> + Clone,
    ) -> anyhow::Result<Vec<Warning>> {
        let (dir, index) = (self.dir, kustomization::path_in(self.dir));
        let paths: Vec<_> = manifests.clone().map(|manifest| manifest.path).collect();
        // An empty kustomization in place of a full one would have Argo CD prune everything.
        if paths.is_empty() {
            return Ok(Vec::new());
        }
        let mut warnings = Vec::new();
        if self.merge {
            warnings = merge::check(self, &index, manifests.clone())?;
        } else if !self.force {
            check_free(
                paths
                    .iter()
                    .map(|path| dir.join(path))
                    .chain([index.clone()]),
            )?;
        }
        let listing = kustomization::listing(&index, &paths, self.merge)?;
        let files = manifests.map(|manifest| (dir.join(manifest.path), manifest.object));
        let files = files.filter(|(path, _)| self.force || !exists(path));
        // All is written before anything is moved, so a full disk leaves the folder as it was.
        let staged = files
            .chain([(index.clone(), listing)])
            .map(|(path, value)| {
                let staged = stage(&path, &yaml::text(&value)?);
                let staged = staged.with_context(|| {
                    format!("cannot write {}, so no file was changed", path.display())
                })?;
                Ok((staged, path))
            });
        for (staged, path) in staged.collect::<anyhow::Result<Vec<_>>>()? {
            // A rename replaces a symlink, and does not follow it.
            let moved = if self.force || (self.merge && path == index) {
                staged.persist(&path)
            } else {
                staged.persist_noclobber(&path)
            };
            moved.with_context(|| format!("cannot write {}", path.display()))?;
        }
        if !self.merge {
            warnings.extend(Warning::of(
                "Files from before that kustomization.yaml no longer lists. Delete them, or list them again; --merge keeps them listed:",
                unlisted(dir, &paths),
            ));
        }
        Ok(warnings)
    }
}

fn exists(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

fn check_free(paths: impl Iterator<Item = PathBuf>) -> anyhow::Result<()> {
    let mut taken = paths.filter(|path| exists(path));
    let Some(first) = taken.next() else {
        return Ok(());
    };
    let others = match taken.count() {
        0 => String::new(),
        more => format!(" (and {more} more)"),
    };
    bail!(
        "{} exists{others}, so nothing was written: choose another --output-dir, or pass --force to replace \
         the export there, or --merge to add to it",
        first.display()
    );
}

/// Writes a hidden file beside `path`, which is removed unless it is moved there.
pub(crate) fn stage(path: &Path, text: &str) -> io::Result<TempPath> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;
    let create = |name: &Path| File::create_new(name);
    let mut file = tempfile::Builder::new().make_in(folder, create)?;
    file.write_all(text.as_bytes())?;
    // A crash must not leave an empty file in the place of a whole one.
    if path.exists() {
        file.as_file().sync_all()?;
    }
    Ok(file.into_temp_path())
}

fn unlisted(dir: &Path, listed: &[String]) -> Vec<String> {
    let listed: HashSet<_> = listed.iter().collect();
    let mut found = Vec::new();
    for folder in Kind::ALL.map(Kind::plural) {
        let files = fs::read_dir(dir.join(folder))
            .into_iter()
            .flatten()
            .flatten();
        found.extend(files.map(|file| format!("{folder}/{}", file.file_name().display())));
    }
    found.retain(|path| !listed.contains(path));
    found.sort();
    found
}
