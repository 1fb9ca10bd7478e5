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
    let mut holders = Holders::default();
    for file in &files {
        holders.add(file.path())?;
    }
    let listed = kustomization::entries(index)?;
    let (mut differing, mut taken_over, mut let_go) = (Vec::new(), Vec::new(), Vec::new());
    for Manifest {
        path: entry,
        mut object,
    } in manifests
    {
        let path = dir.join(&entry);
        if let Some(twin) = holders.of(&object).find(|it| *it != path) {
            bail!(
                "{} has the resource or the object of {entry} already, so nothing was written: \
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
        let is_managed = !take_read_only(&mut object);
        if is_managed && index.exists() && !listed.contains(Path::new(&entry)) {
            taken_over.push(entry.clone());
        }
        if path.symlink_metadata().is_err() {
            continue;
        }
        let old = <[Value; 1]>::try_from(read(&path)?).ok();
        let Some([mut old]) = old.filter(|[it]| place_of(it) == place_of(&object)) else {
            bail!(
                "{} exists, and is for another resource or namespace, so nothing was written: \
                 keep the two apart with --name-prefix, or leave this one out with --exclude",
                path.display()
            );
        };
        let was_managed = !take_read_only(&mut old);
        if was_managed && !is_managed && folder.force {
            let_go.push(entry.clone());
        }
        let stays_read_only = is_managed && !was_managed && !folder.force;
        differing.extend((old != object || stays_read_only).then_some(entry));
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
        Warning::of(
            "These were managed, and are read-only again. Restore any that another team manages:",
            let_go,
        ),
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

/// Removes that annotation, and says whether it was set.
fn take_read_only(object: &mut Value) -> bool {
    let take = |pointer| {
        object
            .pointer_mut(pointer)?
            .as_object_mut()?
            .remove(READ_ONLY)
    };
    ANNOTATIONS
        .into_iter()
        .find_map(take)
        .is_some_and(|it| it != "false")
}

/// The files that have each resource and each object, with the namespace that they name.
#[derive(Default)]
struct Holders<'a>(HashMap<String, Vec<(Value, &'a Path)>>);

impl<'a> Holders<'a> {
    fn add(&mut self, file: &'a Path) -> anyhow::Result<()> {
        for object in read(file)? {
            for key in Self::keys(&object) {
                let holder = (object["metadata"]["namespace"].clone(), file);
                self.0.entry(key).or_default().push(holder);
            }
        }
        Ok(())
    }

    /// An object that names no namespace may be applied to any.
    fn of(&self, object: &Value) -> impl Iterator<Item = &'a Path> {
        let namespace = &object["metadata"]["namespace"];
        let all = Self::keys(object)
            .filter_map(|it| self.0.get(&it))
            .flatten();
        all.filter(move |(it, _)| it == namespace || it.is_null() || namespace.is_null())
            .map(|(_, file)| *file)
    }

    fn keys(object: &Value) -> impl Iterator<Item = String> {
        let name = format!(
            "{} {} {}",
            object["apiVersion"], object["kind"], object["metadata"]["name"]
        );
        resource_of(object).into_iter().chain([name])
    }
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

/// A file that is not YAML has no objects.
fn read(path: &Path) -> anyhow::Result<Vec<Value>> {
    let bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    Ok(serde_saphyr::from_multiple(&encoding_rs::UTF_8.decode(&bytes).0).unwrap_or_default())
}

fn place_of(object: &Value) -> (Option<String>, &Value) {
    (resource_of(object), &object["metadata"]["namespace"])
}

/// The resource that a manifest of either form adopts, without a revision.
fn resource_of(object: &Value) -> Option<String> {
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
    Some(format!("{account} {region} {kind} {name}"))
}
