//! Which of a folder's files has each object, and each resource in AWS.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use ack_batch_api::annotations::{AdoptionFields, Settings};
use ack_batch_api::status::Status;
use ack_batch_api::{GROUP, Identity, Kind};
use anyhow::{Context, anyhow};
use serde_json::Value;

use crate::{kustomization, layout};

/// A namespace, an account and a region. What a manifest leaves open may turn out to be any.
struct Place([Option<String>; 3]);

impl Place {
    fn may_be(&self, other: &Self) -> bool {
        let mut pairs = self.0.iter().zip(&other.0);
        pairs.all(|(a, b)| a == b || a.is_none() || b.is_none())
    }
}

#[derive(Default)]
pub(crate) struct Holders {
    files: HashMap<String, Vec<(Place, PathBuf)>>,
    /// The name in AWS of each JobQueue, by the object's name.
    queues: HashMap<String, String>,
}

impl Holders {
    pub fn in_folder(dir: &Path) -> anyhow::Result<Self> {
        let files: Result<Vec<_>, _> = layout::files(dir).filter(|_| dir.exists()).collect();
        let files = files.map_err(|error| anyhow!("{error}, so nothing was written"))?;
        let (indexes, mut files): (Vec<_>, Vec<_>) = files
            .into_iter()
            .partition(|it| layout::is_kustomization(it));
        for index in indexes {
            let patches = kustomization::patches(&index)?;
            files.retain(|it| !patches.contains(it));
        }
        // A share may be known by a reference to its queue, so it comes last.
        let (mut holders, mut shares) = (Self::default(), Vec::new());
        for file in &files {
            for object in read(file)?.into_iter().filter(|it| it["kind"].is_string()) {
                if object["kind"] == Kind::QuotaShare.name() {
                    shares.push((object, file));
                } else {
                    holders.add(&object, file);
                }
            }
        }
        for (share, file) in shares {
            holders.add(&share, file);
        }
        Ok(holders)
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    fn add(&mut self, object: &Value, file: &Path) {
        if let Some((Kind::JobQueue, name, _)) = self.resource_of(object) {
            self.queues
                .insert(object["metadata"]["name"].to_string(), name);
        }
        for (key, place) in self.keys(object) {
            self.files
                .entry(key)
                .or_default()
                .push((place, file.to_owned()));
        }
    }

    /// The files that have this object, or another for its resource.
    pub fn of(&self, object: &Value) -> impl Iterator<Item = &Path> {
        self.keys(object).into_iter().flat_map(|(key, place)| {
            let all = self.files.get(&key).into_iter().flatten();
            all.filter(move |it| it.0.may_be(&place)).map(|it| &*it.1)
        })
    }

    pub fn has_same_resource(&self, old: &Value, new: &Value) -> bool {
        let both = self.resource_of(old).zip(self.resource_of(new));
        namespace_of(old) == namespace_of(new)
            && both
                .is_some_and(|(old, new)| (old.0, old.1) == (new.0, new.1) && old.2.may_be(&new.2))
    }

    fn keys(&self, object: &Value) -> Vec<(String, Place)> {
        let name = format!(
            "{} {} {}",
            object["apiVersion"], object["kind"], object["metadata"]["name"]
        );
        let resource = self.resource_of(object);
        let resource = resource.map(|(kind, key, place)| (format!("{kind} {key}"), place));
        let place = Place([namespace_of(object), None, None]);
        resource.into_iter().chain([(name, place)]).collect()
    }

    /// The resource that a manifest of either form stands for, without a revision.
    fn resource_of(&self, object: &Value) -> Option<(Kind, String, Place)> {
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
            let queue = spec["jobQueueRef"]["from"]["name"].to_string();
            let status = Status {
                referenced_queue: self.queues.get(&queue).cloned(),
                ..Status::default()
            };
            let identity = Identity::of_object(kind, name, spec, &settings, &status);
            (kind, identity.ok()?)
        };
        let region = identity.region.or(settings.region);
        let place = Place([namespace_of(object), identity.account, region]);
        Some((kind, identity.key?, place))
    }
}

/// A file that is not YAML has no objects.
pub(crate) fn read(path: &Path) -> anyhow::Result<Vec<Value>> {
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
