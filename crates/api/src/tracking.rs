//! The marks that deployment tools leave on an object which they would make again.

use crate::StringMap;

const MANAGED_BY: &str = "app.kubernetes.io/managed-by";
const ANNOTATIONS: [(&str, &str); 2] = [
    ("argocd.argoproj.io/tracking-id", "Argo CD"),
    ("meta.helm.sh/release-name", "Helm"),
];
/// Argo CD 2 tracks by the last of these. Others set it too, but keeping an object is the lesser harm.
const LABELS: [(&str, &str); 5] = [
    ("kustomize.toolkit.fluxcd.io/name", "Flux"),
    ("helm.toolkit.fluxcd.io/name", "Flux"),
    ("argocd.argoproj.io/instance", "Argo CD"),
    (MANAGED_BY, "Helm"),
    ("app.kubernetes.io/instance", "Argo CD"),
];

/// The tool that tracks an object, and the label or annotation that shows it.
pub fn tracker(
    labels: &StringMap,
    annotations: &StringMap,
) -> Option<(&'static str, &'static str)> {
    let has_label = |key: &str| {
        let value = labels.get(key);
        value.is_some_and(|value| key != MANAGED_BY || value == "Helm")
    };
    let annotated = ANNOTATIONS
        .iter()
        .filter(|it| annotations.contains_key(it.0));
    let mut marks = annotated.chain(LABELS.iter().filter(|it| has_label(it.0)));
    marks.next().map(|(key, tool)| (*tool, *key))
}

/// Whether a label could make such a tool take a copy of the object for its own.
pub fn is_tracking_label(key: &str) -> bool {
    key.contains(".toolkit.fluxcd.io/") || LABELS.iter().any(|it| it.0 == key)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_tool_is_known_by_its_mark() {
        for (is_label, key, value, expected) in [
            (
                false,
                "argocd.argoproj.io/tracking-id",
                "x",
                Some("Argo CD"),
            ),
            (true, "app.kubernetes.io/instance", "x", Some("Argo CD")),
            (true, "argocd.argoproj.io/instance", "x", Some("Argo CD")),
            (true, "kustomize.toolkit.fluxcd.io/name", "x", Some("Flux")),
            (true, "helm.toolkit.fluxcd.io/name", "x", Some("Flux")),
            (false, "meta.helm.sh/release-name", "x", Some("Helm")),
            (true, MANAGED_BY, "Helm", Some("Helm")),
            (true, MANAGED_BY, "nextflow", None),
            (true, "app.kubernetes.io/name", "x", None),
            (false, "argocd.argoproj.io/sync-wave", "1", None),
        ] {
            let (one, none) = ([(key.to_owned(), value.to_owned())].into(), [].into());
            let found = if is_label {
                tracker(&one, &none)
            } else {
                tracker(&none, &one)
            };
            assert_eq!(found, expected.map(|tool| (tool, key)));
        }
    }
}
