//! What adding an export to a folder would do to the objects that are there.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use ack_batch_api::annotations::{AdoptionFields, READ_ONLY, Settings};
use ack_batch_api::status::Status;
use ack_batch_api::{GROUP, Identity, Kind};
use anyhow::{Context, anyhow, bail, ensure};
use serde_json::Value;

use crate::{Folder, Manifest, Warning, kustomization, layout};

/// Fails if the merge would drop a resource, replace it by another, or list it twice.
pub(crate) fn check(
    folder: &Folder,
    index: &Path,
    manifests: impl Iterator<Item = Manifest>,
) -> anyhow::Result<Vec<Warning>> {
    let dir = folder.dir;
    let files: Result<Vec<_>, _> = layout::files(dir).filter(|_| dir.exists()).collect();
    let files = files.map_err(|error| anyhow!("{error}, so nothing was written"))?;
    ensure!(
        index.exists() || files.is_empty(),
        "{} has manifests but no kustomization, and a new one would leave them out, so nothing was written: \
         make one that lists them",
        dir.display()
    );
    let mut holders = Holders::default();
    for file in &files {
        holders.add(file)?;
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
        let Some([mut old]) = old.filter(|[it]| has_same_resource(it, &object)) else {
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

/// A namespace, an account and a region. What a manifest leaves open may turn out to be any.
struct Place([Option<String>; 3]);

impl Place {
    fn may_be(&self, other: &Self) -> bool {
        let mut pairs = self.0.iter().zip(&other.0);
        pairs.all(|(a, b)| a == b || a.is_none() || b.is_none())
    }
}

/// The files that have each resource and each object.
#[derive(Default)]
struct Holders<'a>(HashMap<String, Vec<(Place, &'a Path)>>);

impl<'a> Holders<'a> {
    fn add(&mut self, file: &'a Path) -> anyhow::Result<()> {
        for (key, place) in read(file)?.iter().flat_map(Self::keys) {
            self.0.entry(key).or_default().push((place, file));
        }
        Ok(())
    }

    fn of(&self, object: &Value) -> impl Iterator<Item = &'a Path> {
        Self::keys(object).flat_map(|(key, place)| {
            let all = self.0.get(&key).into_iter().flatten();
            all.filter(move |it| it.0.may_be(&place)).map(|it| it.1)
        })
    }

    fn keys(object: &Value) -> impl Iterator<Item = (String, Place)> {
        let name = format!(
            "{} {} {}",
            object["apiVersion"], object["kind"], object["metadata"]["name"]
        );
        let place = Place([namespace_of(object), None, None]);
        resource_of(object).into_iter().chain([(name, place)])
    }
}

/// A file that is not YAML has no objects.
fn read(path: &Path) -> anyhow::Result<Vec<Value>> {
    let bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    let documents = serde_saphyr::from_multiple(&encoding_rs::UTF_8.decode(&bytes).0);
    let (mut due, mut objects): (Vec<Value>, _) = (documents.unwrap_or_default(), Vec::new());
    while let Some(document) = due.pop() {
        match document["items"].as_array().or(document.as_array()) {
            Some(items) => due.extend_from_slice(items),
            None => objects.push(document),
        }
    }
    Ok(objects)
}

fn namespace_of(object: &Value) -> Option<String> {
    object["metadata"]["namespace"].as_str().map(str::to_owned)
}

fn has_same_resource(old: &Value, new: &Value) -> bool {
    let both = resource_of(old).zip(resource_of(new));
    namespace_of(old) == namespace_of(new)
        && both.is_some_and(|(old, new)| old.0 == new.0 && old.1.may_be(&new.1))
}

/// The resource that a manifest of either form stands for, without a revision.
fn resource_of(object: &Value) -> Option<(String, Place)> {
    let (metadata, spec) = (&object["metadata"], &object["spec"]);
    let annotations = serde_json::from_value(metadata["annotations"].clone());
    let settings = Settings::parse(&annotations.unwrap_or_default()).ok()?;
    let (kind, identity) = if object["kind"] == "AdoptedResource" {
        let kind: Kind = spec["kubernetes"]["kind"].as_str()?.parse().ok()?;
        let text = |value: &Value| value.as_str().map(str::to_owned);
        let fields = AdoptionFields {
            arn: text(&spec["aws"]["arn"]),
            name: text(&spec["aws"]["nameOrID"]),
            job_queue: text(&spec["aws"]["additionalKeys"]["jobQueue"]),
            ..AdoptionFields::default()
        };
        (kind, Identity::new(kind, &fields).ok()?)
    } else {
        object["apiVersion"].as_str()?.strip_prefix(GROUP)?;
        let (kind, name) = (
            object["kind"].as_str()?.parse().ok()?,
            metadata["name"].as_str()?,
        );
        let identity = Identity::of_object(kind, name, spec, &settings, &Status::default());
        (kind, identity.ok()?)
    };
    let region = identity.region.or(settings.region);
    let place = Place([namespace_of(object), identity.account, region]);
    Some((format!("{kind} {}", identity.key?), place))
}
