//! Holds a folder's kustomizations against its files. It does not apply them.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use ack_batch_api::conditions::list;
use serde_json::Value;

use super::Manifest;
use super::files::{Text, in_real_folder};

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
    warnings: &mut Vec<String>,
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
        let mut foreign = Vec::new();
        for entry in kustomization.entries() {
            match resolve(&path, entry)
                .filter(|it| files.contains_key(&**it) || all.contains_key(&**it))
            {
                Some(target) => due.push(target),
                None => foreign.push(entry),
            }
        }
        warnings.extend(kustomization.warnings(&path, foreign, objects));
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

    /// `foreign` are its entries that the input lacks.
    fn warnings(&self, folder: &Path, foreign: Vec<&str>, objects: &[Manifest]) -> Vec<String> {
        let (file, mut warnings) = (self.file, Vec::new());
        let is_there = |entry: &&str| {
            folder.join(entry).exists() || entry.contains("//") || entry.contains('?')
        };
        let (unread, missing): (Vec<_>, Vec<_>) = foreign.into_iter().partition(is_there);
        if !missing.is_empty() {
            warnings.push(format!(
                "{file} lists {}, which does not exist. Kustomize fails on that.",
                list(missing)
            ));
        }
        let advice = "Plan what `kubectl kustomize` prints instead.";
        if !unread.is_empty() {
            warnings.push(format!(
                "{file} lists {}, which is not in the input. {advice}",
                list(unread)
            ));
        }
        let home = Path::new(file).parent().unwrap_or(Path::new(""));
        let moves = |namespace| {
            let mut below = objects
                .iter()
                .filter(|it| Path::new(&it.file).starts_with(home));
            below.any(|it| it.namespace != namespace && it.front.is_none())
        };
        let mut unapplied: Vec<_> = TRANSFORMS
            .split(' ')
            .filter(|it| !self.settings[it].is_null())
            .collect();
        unapplied.extend(
            self.settings["namespace"]
                .as_str()
                .is_some_and(moves)
                .then_some("namespace"),
        );
        if !unapplied.is_empty() {
            warnings.push(format!(
                "{file} has {}, which plan does not apply. {advice}",
                list(unapplied)
            ));
        }
        warnings
    }
}
