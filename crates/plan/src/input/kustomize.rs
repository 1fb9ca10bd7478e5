//! Holds a folder's kustomizations against its files. It does not apply them.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use ack_batch_api::SHARED_GROUP;
use ack_batch_api::conditions::list;
use ack_batch_export::layout::is_kustomization;
use serde_json::Value;

use super::files::{Text, in_real_folder};
use super::node::Node;
use super::{Manifest, Warnings};

/// The settings that neither add Batch objects, nor change their names, specs or annotations.
const HARMLESS: &str = "apiVersion bases buildMetadata commonLabels configMapGenerator generatorOptions kind \
    metadata replicas resources secretGenerator sortOptions";

/// Kustomize does not print an object that has this annotation.
const LOCAL_CONFIG: &str = "config.kubernetes.io/local-config";

/// What kustomize makes of a file, or of an object in it.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Listing {
    /// It was not found in a folder.
    #[default]
    Unknown,
    /// There is no kustomization above it.
    Loose,
    Listed,
    LeftOut,
}

impl Listing {
    pub(super) fn of_object(self, is_local: bool) -> Self {
        if self == Self::Listed && is_local {
            Self::LeftOut
        } else {
            self
        }
    }
}

pub(super) fn is_local(object: &Node) -> bool {
    let annotations = object.annotations();
    annotations.is_some_and(|it| it.get(LOCAL_CONFIG).is_some() && it.text(LOCAL_CONFIG) != "false")
}

struct Kustomization<'a> {
    file: &'a str,
    settings: Value,
}

/// The listing of each file that was found in a folder. Other disagreements go into `warnings`.
pub(super) fn listings<'a>(
    texts: &'a [Text],
    objects: &[Manifest],
    warnings: &mut Warnings,
) -> HashMap<&'a str, Listing> {
    let files = texts
        .iter()
        .filter_map(|text| Some((text.in_folder.as_deref()?, text)));
    let files: BTreeMap<_, _> = files.collect();
    let mut all = BTreeMap::new();
    for (path, text) in files.iter().filter(|(path, _)| is_kustomization(path)) {
        let kustomization = Kustomization {
            file: &text.file,
            settings: serde_saphyr::from_str(&text.content).unwrap_or_default(),
        };
        all.extend(path.parent().map(|folder| (folder, kustomization)));
    }
    let is_governed = |path: &Path| path.ancestors().skip(1).any(|it| all.contains_key(it));
    let roots = all.keys().filter(|it| !is_governed(it));
    let mut due: Vec<_> = roots.map(|it| it.to_path_buf()).collect();
    let (mut reached, mut listed) = (HashSet::new(), HashSet::new());
    while let Some(path) = due.pop() {
        let (Some(kustomization), true) = (all.get(&*path), reached.insert(path.clone())) else {
            continue;
        };
        let mut entries = Entries::default();
        for entry in kustomization.entries() {
            // Whoever else lists what is outside, the files alone do not show what this one builds.
            let is_outside =
                entry.starts_with('/') || ["../", "//", "?"].iter().any(|it| entry.contains(it));
            let target = resolve(&path, entry)
                .filter(|it| files.contains_key(&**it) || all.contains_key(&**it));
            match &target {
                _ if is_outside => entries.foreign.push(entry),
                None if path.join(entry).exists() => entries.foreign.push(entry),
                None => entries.missing.push(entry),
                Some(target) if !listed.insert(target.clone()) => entries.repeated.push(entry),
                Some(_) => {}
            }
            due.extend(target);
        }
        warnings
            .doubts
            .extend(kustomization.doubts(entries, objects));
    }
    let listing = |path: &Path| match (is_governed(path), reached.contains(path)) {
        (false, _) => Listing::Loose,
        (true, true) => Listing::Listed,
        (true, false) => Listing::LeftOut,
    };
    let files = files.iter();
    files
        .map(|(path, text)| (&*text.file, listing(path)))
        .collect()
}

/// The entries of a kustomization that are not just one of its folder's manifests.
#[derive(Default)]
struct Entries<'a> {
    missing: Vec<&'a str>,
    repeated: Vec<&'a str>,
    foreign: Vec<&'a str>,
}

fn resolve(folder: &Path, entry: &str) -> Option<PathBuf> {
    let path = folder.join(entry);
    if path.is_dir() {
        path.canonicalize().ok()
    } else {
        in_real_folder(&path)
    }
}

impl Kustomization<'_> {
    fn entries(&self) -> impl Iterator<Item = &str> {
        let lists = ["resources", "bases", "components"].map(|key| self.settings[key].as_array());
        lists
            .into_iter()
            .flatten()
            .flatten()
            .filter_map(Value::as_str)
    }

    fn doubts(&self, entries: Entries, objects: &[Manifest]) -> Vec<String> {
        let fails = "Kustomize fails on that";
        let advice = "Plan what `kubectl kustomize` prints instead";
        let all = [
            ("lists", entries.missing, "does not exist", fails),
            ("lists", entries.repeated, "is listed already", fails),
            (
                "lists",
                entries.foreign,
                "is not among its folder's manifests",
                advice,
            ),
            (
                "has",
                self.transforms(objects),
                "plan does not apply",
                advice,
            ),
        ];
        let found = all.into_iter().filter(|it| !it.1.is_empty());
        let say = |(verb, items, fault, end)| {
            format!(
                "{} {verb} {}, which {fault}. {end}.",
                self.file,
                list(items)
            )
        };
        found.map(say).collect()
    }

    /// Its settings that may change what is applied.
    fn transforms(&self, objects: &[Manifest]) -> Vec<&str> {
        let home = Path::new(self.file).parent().unwrap_or(Path::new(""));
        let moves = |namespace: &str| {
            let mut below = objects
                .iter()
                .filter(|it| Path::new(&it.file).starts_with(home));
            below.any(|it| it.namespace != namespace && it.front.is_none())
        };
        let is_ours = |key: &String| {
            key.contains(SHARED_GROUP) || key.contains("crossplane.io/") || key == LOCAL_CONFIG
        };
        let matters = |(name, value): &(&String, &Value)| match (name.as_str(), value) {
            _ if HARMLESS.split(' ').any(|it| it == *name) => false,
            ("namespace", Value::String(namespace)) => moves(namespace.as_str()),
            ("commonAnnotations", Value::Object(annotations)) => annotations.keys().any(is_ours),
            ("labels", Value::Array(all)) => all.iter().any(|it| !it["fields"].is_null()),
            (_, Value::Array(items)) => !items.is_empty(),
            (_, other) => !other.is_null() && *other != "",
        };
        let settings = self.settings.as_object().into_iter().flatten();
        settings.filter(matters).map(|it| it.0.as_str()).collect()
    }
}
