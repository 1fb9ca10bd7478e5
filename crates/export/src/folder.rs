//! Writes manifests as a kustomize folder.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use ack_batch_api::Kind;
use ack_batch_api::annotations::ADOPTION_FIELDS;
use ack_batch_api::arn::Arn;
use anyhow::{Context, bail, ensure};
use serde_json::Value;
use tempfile::TempPath;
use walkdir::WalkDir;

use crate::{Manifest, Warning, kustomization, yaml};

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
    ) -> anyhow::Result<Option<Warning>> {
        let (dir, index) = (self.dir, kustomization::path_in(self.dir));
        let paths: Vec<_> = manifests.clone().map(|manifest| manifest.path).collect();
        // An empty kustomization in place of a full one would have Argo CD prune everything.
        if paths.is_empty() {
            return Ok(None);
        }
        let mut differing = Vec::new();
        if self.merge {
            differing = self.check_merge(&index, manifests.clone())?;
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
        Ok(match (self.merge, self.force) {
            (true, true) => None,
            (true, false) => Warning::of(
                "These files were kept, and differ from this export. --force overwrites them:",
                differing,
            ),
            (false, _) => Warning::of(
                "Files from before that kustomization.yaml no longer lists. Delete them, or list them again; --merge keeps them listed:",
                unlisted(dir, &paths),
            ),
        })
    }

    /// Fails if a merge would drop or replace another resource. Gives the files that differ.
    fn check_merge(
        &self,
        index: &Path,
        manifests: impl Iterator<Item = Manifest>,
    ) -> anyhow::Result<Vec<String>> {
        let is_manifest = |path: &Path| {
            path.extension()
                .is_some_and(|it| it == "yaml" || it == "yml" || it == "json")
        };
        let shown = |entry: &walkdir::DirEntry| {
            entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
        };
        let mut files = WalkDir::new(self.dir)
            .into_iter()
            .filter_entry(shown)
            .flatten();
        ensure!(
            index.exists() || !files.any(|it| is_manifest(it.path())),
            "{} has manifests but no kustomization, and a new one would leave them out, so nothing was written: \
             make one that lists them",
            self.dir.display()
        );
        let mut differing = Vec::new();
        for manifest in manifests.filter(|it| exists(&self.dir.join(&it.path))) {
            let path = self.dir.join(&manifest.path);
            let text = fs::read_to_string(&path)
                .with_context(|| format!("cannot read {}", path.display()))?;
            let old: Value = serde_saphyr::from_str(&text).unwrap_or_default();
            ensure!(
                place_of(&old) == place_of(&manifest.object),
                "{} exists, and is for another resource or namespace, so nothing was written: \
                 keep the two apart with --name-prefix, or leave this one out with --exclude",
                path.display()
            );
            differing.extend((old != manifest.object).then_some(manifest.path));
        }
        Ok(differing)
    }
}

/// The ARN that a manifest of either form adopts, without a revision, and its namespace.
fn place_of(object: &Value) -> Option<(Arn, &Value)> {
    let fields = object["metadata"]["annotations"][ADOPTION_FIELDS].as_str();
    let fields: Option<Value> = fields.and_then(|it| it.parse().ok());
    let mut arn: Arn = fields.as_ref().unwrap_or(&object["spec"]["aws"])["arn"]
        .as_str()?
        .parse()
        .ok()?;
    arn.tail
        .truncate(arn.tail.find(':').unwrap_or(arn.tail.len()));
    Some((arn, &object["metadata"]["namespace"]))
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
