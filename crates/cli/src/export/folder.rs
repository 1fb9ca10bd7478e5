//! Writes manifests as a kustomize folder.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use ack_batch_api::Kind;
use anyhow::{Context, bail};
use serde_json::{Value, json};
use tempfile::TempPath;

use super::manifests::Manifest;
use super::warnings::Warning;
use crate::output;

const KUSTOMIZATION: &str = "kustomization.yaml";

/// Writes nothing if a file is in the way, unless forced. It never removes a file.
pub(super) fn write(
    dir: &Path,
    manifests: impl Iterator<Item = Manifest> + Clone,
    force: bool,
) -> anyhow::Result<Option<Warning>> {
    let paths: Vec<_> = manifests.clone().map(|manifest| manifest.path).collect();
    // An empty kustomization in place of a full one would have Argo CD prune everything.
    if paths.is_empty() {
        return Ok(None);
    }
    let all = paths.iter().map(String::as_str).chain([KUSTOMIZATION]);
    let mut taken = all
        .map(|path| dir.join(path))
        .filter(|path| path.symlink_metadata().is_ok());
    if !force && let Some(first) = taken.next() {
        let others = match taken.count() {
            0 => String::new(),
            more => format!(" (and {more} more)"),
        };
        bail!(
            "{} exists{others}, so nothing was written: choose another --output-dir, or pass --force",
            first.display()
        );
    }
    let kustomization = kustomization(&dir.join(KUSTOMIZATION), &paths)?;
    // All is written before anything is moved, so a full disk leaves the folder as it was.
    let files = manifests.map(|manifest| (dir.join(manifest.path), manifest.object));
    let files = files.chain([(dir.join(KUSTOMIZATION), kustomization)]);
    let staged = files.map(|(path, value)| {
        let staged = stage(&path, &output::yaml(&value)?);
        let staged = staged
            .with_context(|| format!("cannot write {}, so no file was changed", path.display()))?;
        Ok((staged, path))
    });
    for (staged, path) in staged.collect::<anyhow::Result<Vec<_>>>()? {
        // A rename replaces a symlink, and does not follow it.
        let moved = if force {
            staged.persist(&path)
        } else {
            staged.persist_noclobber(&path)
        };
        moved.with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(Warning::of(
        "Files from before that kustomization.yaml no longer lists. Delete them, or list them again:",
        unlisted(dir, &paths),
    ))
}

/// Lists `paths`, and keeps what people have added to the kustomization that is there.
fn kustomization(file: &Path, paths: &[String]) -> anyhow::Result<Value> {
    let mut fields: serde_json::Map<String, Value> = match fs::read_to_string(file) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => serde_json::Map::new(),
        text => serde_saphyr::from_str(&text?).with_context(|| {
            format!(
                "{} is not a kustomization, so nothing was written",
                file.display()
            )
        })?,
    };
    let is_exported = |entry: &Value| {
        let folder = entry.as_str().and_then(|path| path.split_once('/'));
        folder.is_some_and(|(folder, _)| Kind::ALL.map(Kind::plural).contains(&folder))
    };
    let old = fields.get("resources").and_then(Value::as_array);
    let added = old
        .into_iter()
        .flatten()
        .filter(|entry| !is_exported(entry))
        .cloned();
    let resources: Value = paths.iter().map(|path| json!(path)).chain(added).collect();
    fields.insert(
        "apiVersion".to_owned(),
        json!("kustomize.config.k8s.io/v1beta1"),
    );
    fields.insert("kind".to_owned(), json!("Kustomization"));
    fields.insert("resources".to_owned(), resources);
    Ok(fields.into())
}

/// Writes a hidden file beside `path`, which is removed unless it is moved there.
fn stage(path: &Path, text: &str) -> io::Result<TempPath> {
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
