//! Holds a folder's kustomizations against its files. It does not apply them.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use ack_batch_api::SHARED_GROUP;
use ack_batch_api::conditions::list;
use serde_json::Value;

use super::files::{Text, in_real_folder};
use super::{Manifest, Warnings};

const NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

/// The settings that can add objects, or change their names, specs or annotations.
const TRANSFORMS: &str = "commonAnnotations components generators helmCharts images namePrefix nameSuffix \
    patches patchesJson6902 patchesStrategicMerge replacements transformers";

struct Kustomization<'a> {
    file: &'a str,
    settings: Value,
}

/// The files that no kustomization above them leads to. Other disagreements go into `warnings`.
pub(super) fn unlisted<'a>(
    texts: &'a [Text],
    objects: &[Manifest],
    warnings: &mut Warnings,
) -> HashSet<&'a str> {
    let files = texts
        .iter()
        .filter_map(|text| Some((text.in_folder.as_deref()?, text)));
    let files: BTreeMap<_, _> = files.collect();
    let mut all = BTreeMap::new();
    for (path, text) in files
        .iter()
        .filter(|(path, _)| NAMES.iter().any(|it| path.ends_with(it)))
    {
        let settings = serde_saphyr::from_str(&text.content).unwrap_or_default();
        all.extend(path.parent().map(|folder| {
            (
                folder,
                Kustomization {
                    file: &text.file,
                    settings,
                },
            )
        }));
    }
    let is_governed = |path: &Path| path.ancestors().skip(1).any(|it| all.contains_key(it));
    let mut due: Vec<_> = all
        .keys()
        .filter(|it| !is_governed(it))
        .map(|it| it.to_path_buf())
        .collect();
    let mut reached = HashSet::new();
    while let Some(path) = due.pop() {
        let (Some(kustomization), true) = (all.get(&*path), reached.insert(path.clone())) else {
            continue;
        };
        let (mut foreign, mut missing) = (Vec::new(), Vec::new());
        for entry in kustomization.entries() {
            // Whoever else lists what is outside, the files alone do not show what this one builds.
            let is_outside =
                entry.starts_with('/') || ["../", "//", "?"].iter().any(|it| entry.contains(it));
            let target = resolve(&path, entry)
                .filter(|it| files.contains_key(&**it) || all.contains_key(&**it));
            if is_outside || (target.is_none() && path.join(entry).exists()) {
                foreign.push(entry);
            } else if target.is_none() {
                missing.push(entry);
            }
            due.extend(target);
        }
        let file = kustomization.file;
        if !missing.is_empty() {
            let missing = list(missing);
            warnings.doubts.push(format!(
                "{file} lists {missing}, which does not exist. Kustomize fails on that."
            ));
        }
        let unread = (!foreign.is_empty()).then(|| {
            format!(
                "lists {}, which is not among its folder's manifests",
                list(foreign)
            )
        });
        let unapplied = kustomization.transforms(objects);
        let unapplied = (!unapplied.is_empty())
            .then(|| format!("has {}, which plan does not apply", list(unapplied)));
        let advise =
            |clause| format!("{file} {clause}. Plan what `kubectl kustomize` prints instead.");
        warnings
            .doubts
            .extend(unread.into_iter().chain(unapplied).map(advise));
    }
    let unlisted = files
        .into_iter()
        .filter(|(path, _)| is_governed(path) && !reached.contains(*path));
    unlisted.map(|(_, text)| &*text.file).collect()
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

    /// Its settings that change what is applied.
    fn transforms(&self, objects: &[Manifest]) -> Vec<&str> {
        let home = Path::new(self.file).parent().unwrap_or(Path::new(""));
        let moves = |namespace| {
            let mut below = objects
                .iter()
                .filter(|it| Path::new(&it.file).starts_with(home));
            below.any(|it| it.namespace != namespace && it.front.is_none())
        };
        let is_ours = |key: &String| key.contains(SHARED_GROUP) || key.contains("crossplane.io/");
        let matters = |name: &&str| match &self.settings[name] {
            Value::Null => false,
            Value::Array(items) => !items.is_empty(),
            Value::Object(annotations) => annotations.keys().any(is_ours),
            other => other != "",
        };
        let mut all: Vec<_> = TRANSFORMS.split(' ').filter(matters).collect();
        all.extend(
            self.settings["namespace"]
                .as_str()
                .is_some_and(moves)
                .then_some("namespace"),
        );
        all
    }
}
