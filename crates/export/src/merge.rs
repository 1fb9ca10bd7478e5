//! What adding an export to a folder would do to the objects that are there.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use ack_batch_api::annotations::{ADOPTION_FIELDS, READ_ONLY};
use ack_batch_api::arn::Arn;
use anyhow::{Context, bail, ensure};
use serde_json::Value;
use walkdir::{DirEntry, WalkDir};

use crate::{Folder, Manifest, Warning, kustomization};

/// Fails if the merge would drop a resource, replace it by another, or list it twice.
pub(crate) fn check(
    folder: &Folder,
    index: &Path,
    manifests: impl Iterator<Item = Manifest>,
) -> anyhow::Result<Vec<Warning>> {
    let dir = folder.dir;
    let files = manifest_files(dir);
    ensure!(
        index.exists() || files.is_empty(),
        "{} has manifests but no kustomization, and a new one would leave them out, so nothing was written: \
         make one that lists them",
        dir.display()
    );
    let mut places = HashMap::new();
    for file in &files {
        places.extend(place_of(&read(file.path())?).map(|it| (it, file.path())));
    }
    let listed = kustomization::entries(index)?;
    let (mut differing, mut taken_over) = (Vec::new(), Vec::new());
    for Manifest {
        path: entry,
        object,
    } in manifests
    {
        let (path, place) = (dir.join(&entry), place_of(&object));
        let twin = place.as_ref().and_then(|it| places.get(it));
        if let Some(twin) = twin.filter(|it| **it != path) {
            bail!(
                "{} has the resource of {entry} already, so nothing was written: \
                 pass the --name-prefix that it was exported with, or leave it out with --exclude",
                twin.display()
            );
        }
        if let Some(holder) = Path::new(&entry).parent().filter(|it| listed.contains(*it)) {
            bail!(
                "{} has a kustomization of its own, which export cannot add to, so nothing was written",
                dir.join(holder).display()
            );
        }
        let is_managed = annotations(&object).is_some_and(|it| it.get(READ_ONLY).is_none());
        if is_managed && index.exists() && !listed.contains(Path::new(&entry)) {
            taken_over.push(entry.clone());
        }
        if path.symlink_metadata().is_ok() {
            ensure!(
                twin.is_some(),
                "{} exists, and is for another resource or namespace, so nothing was written: \
                 keep the two apart with --name-prefix, or leave this one out with --exclude",
                path.display()
            );
            let mut old = read(&path)?;
            // That this annotation goes is what was asked for.
            if is_managed && folder.force {
                for pointer in ANNOTATIONS {
                    old.pointer_mut(pointer)
                        .and_then(Value::as_object_mut)
                        .map(|it| it.remove(READ_ONLY));
                }
            }
            differing.extend((old != object).then_some(entry));
        }
    }
    let heading = if folder.force {
        "These files differed from this export, and were overwritten. Look at what was lost before you commit:"
    } else {
        "These files were kept, and differ from this export. --force overwrites them:"
    };
    let new = "These are new to the folder, and are managed at once. Check that the filters are those of the first export:";
    Ok([
        Warning::of(heading, differing),
        Warning::of(new, taken_over),
    ]
    .into_iter()
    .flatten()
    .collect())
}

/// Where the object's annotations are, in an AdoptedResource and in the object itself.
const ANNOTATIONS: [&str; 2] = [
    "/spec/kubernetes/metadata/annotations",
    "/metadata/annotations",
];

fn annotations(object: &Value) -> Option<&Value> {
    ANNOTATIONS.into_iter().find_map(|it| object.pointer(it))
}

fn manifest_files(dir: &Path) -> Vec<DirEntry> {
    let shown = |entry: &DirEntry| {
        entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
    };
    let is_manifest = |entry: &DirEntry| {
        let ending = entry.path().extension().unwrap_or_default();
        entry.path().is_file() && ["yaml", "yml", "json"].iter().any(|it| ending == *it)
    };
    WalkDir::new(dir)
        .into_iter()
        .filter_entry(shown)
        .flatten()
        .filter(is_manifest)
        .collect()
}

/// A file that is not one object adopts nothing that export knows of.
fn read(path: &Path) -> anyhow::Result<Value> {
    let bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    Ok(serde_saphyr::from_str(&encoding_rs::UTF_8.decode(&bytes).0).unwrap_or_default())
}

/// The resource that a manifest of either form adopts, without a revision, and its namespace.
fn place_of(object: &Value) -> Option<String> {
    let fields = object["metadata"]["annotations"][ADOPTION_FIELDS].as_str();
    let fields: Option<Value> = fields.and_then(|it| it.parse().ok());
    let arn = fields.as_ref().unwrap_or(&object["spec"]["aws"])["arn"].as_str()?;
    let Arn {
        region,
        account,
        kind,
        tail,
    } = arn.parse().ok()?;
    let name = if kind.has_revisions() {
        tail.split(':').next()?
    } else {
        &tail
    };
    Some(format!(
        "{account} {region} {kind} {name} {}",
        object["metadata"]["namespace"]
    ))
}
