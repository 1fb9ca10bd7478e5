//! The list of a folder's files, beside what people have added to it.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use ack_batch_api::Kind;
use anyhow::Context;
use serde_json::{Map, Value, json};

use crate::layout::KUSTOMIZATIONS;

/// Where a folder's kustomization is, or is to be.
pub(crate) fn path_in(dir: &Path) -> PathBuf {
    let existing = KUSTOMIZATIONS
        .iter()
        .map(|name| dir.join(name))
        .find(|it| it.exists());
    existing.unwrap_or_else(|| dir.join(KUSTOMIZATIONS[0]))
}

/// Its settings, and apart from those its resources.
fn read(file: &Path) -> anyhow::Result<(Map<String, Value>, Vec<String>)> {
    if !file.exists() {
        return Ok(Default::default());
    }
    let parse = || {
        let mut fields: Map<_, _> = serde_saphyr::from_str(&fs::read_to_string(file)?)?;
        let resources: Option<_> =
            serde_json::from_value(fields.remove("resources").unwrap_or_default())?;
        anyhow::Ok((fields, resources.unwrap_or_default()))
    };
    parse().with_context(|| {
        format!(
            "{} is not a kustomization, so nothing was written",
            file.display()
        )
    })
}

pub(crate) fn entries(file: &Path) -> anyhow::Result<HashSet<PathBuf>> {
    Ok(read(file)?
        .1
        .iter()
        .map(|it| it.trim_start_matches("./").into())
        .collect())
}

/// The files that it has as patches, which look like objects.
pub(crate) fn patches(file: &Path) -> anyhow::Result<Vec<PathBuf>> {
    let settings = read(file)?.0;
    let lists = ["patches", "patchesStrategicMerge"].map(|key| settings.get(key)?.as_array());
    let all = lists.into_iter().flatten().flatten();
    let paths = all.filter_map(|it| it["path"].as_str().or(it.as_str()));
    Ok(paths.map(|it| file.with_file_name(it)).collect())
}

/// The kustomization at `file`, listing `paths`. Earlier exports stay listed only in a `merge`.
pub(crate) fn listing(file: &Path, paths: &[String], merge: bool) -> anyhow::Result<Value> {
    let (mut fields, mut resources) = read(file)?;
    if merge {
        let listed = entries(file)?;
        resources.extend(
            paths
                .iter()
                .filter(|it| !listed.contains(Path::new(it)))
                .cloned(),
        );
    } else {
        resources.retain(|entry| !is_exported(entry));
        resources.splice(..0, paths.iter().cloned());
    }
    fields
        .entry("apiVersion")
        .or_insert(json!("kustomize.config.k8s.io/v1beta1"));
    fields.entry("kind").or_insert(json!("Kustomization"));
    fields.insert("resources".to_owned(), json!(resources));
    Ok(fields.into())
}

fn is_exported(entry: &str) -> bool {
    let folder = entry.trim_start_matches("./").split_once('/');
    folder.is_some_and(|(folder, _)| Kind::ALL.map(Kind::plural).contains(&folder))
}
