//! The list of a folder's files, beside what people have added to it.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use ack_batch_api::Kind;
use anyhow::Context;
use serde_json::{Map, Value, json};

/// Kustomize refuses a folder that has two of these.
const NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

/// Where a folder's kustomization is, or is to be.
pub(crate) fn path_in(dir: &Path) -> PathBuf {
    let existing = NAMES
        .iter()
        .map(|name| dir.join(name))
        .find(|it| it.exists());
    existing.unwrap_or_else(|| dir.join(NAMES[0]))
}

/// The kustomization at `file`, listing `paths`. Earlier exports stay listed only in a `merge`.
pub(crate) fn listing(file: &Path, paths: &[String], merge: bool) -> anyhow::Result<Value> {
    let context = || {
        format!(
            "{} is not a kustomization, so nothing was written",
            file.display()
        )
    };
    let mut fields = Map::new();
    if file.exists() {
        let text = fs::read_to_string(file).with_context(context)?;
        fields = serde_saphyr::from_str(&text).with_context(context)?;
    }
    let old: Option<Vec<String>> =
        serde_json::from_value(fields.remove("resources").unwrap_or_default())
            .with_context(context)?;
    let mut old = old.unwrap_or_default();
    let resources = if merge {
        // An entry may start with `./`.
        let listed: HashSet<_> = old
            .iter()
            .map(|it| Path::new(it.trim_start_matches("./")))
            .collect();
        let new: Vec<_> = paths
            .iter()
            .filter(|it| !listed.contains(Path::new(it)))
            .cloned()
            .collect();
        [old, new].concat()
    } else {
        old.retain(|entry| !is_exported(entry));
        [paths, &old].concat()
    };
    fields.insert(
        "apiVersion".to_owned(),
        json!("kustomize.config.k8s.io/v1beta1"),
    );
    fields.insert("kind".to_owned(), json!("Kustomization"));
    fields.insert("resources".to_owned(), json!(resources));
    Ok(fields.into())
}

fn is_exported(entry: &str) -> bool {
    let folder = entry.split_once('/');
    folder.is_some_and(|(folder, _)| Kind::ALL.map(Kind::plural).contains(&folder))
}
