//! Holds an installed CRD against this version's. Its schema is the only version that it has.

use serde_json::Value;

const SCHEMA: &str = "/spec/versions/0/schema/openAPIV3Schema";

/// Whether the installed CRD is `Older` or `Newer`, and the fields that show it.
pub(super) fn difference(ours: &Value, installed: &Value) -> Option<(&'static str, Vec<String>)> {
    let [ours, installed] =
        [ours, installed].map(|crd| crd.pointer(SCHEMA).unwrap_or(&Value::Null));
    let sides = [("Older", ours, installed), ("Newer", installed, ours)];
    sides.into_iter().find_map(|(word, more, less)| {
        let fields = lacking("", more, less);
        (!fields.is_empty()).then_some((word, fields))
    })
}

/// The fields of the schema `more` that `less` lacks, or lacks the default of.
fn lacking(path: &str, more: &Value, less: &Value) -> Vec<String> {
    if !more.is_object() {
        return Vec::new();
    }
    if less.is_null() || (less["default"].is_null() && !more["default"].is_null()) {
        return vec![path.trim_start_matches('.').to_owned()];
    }
    let mut fields = lacking(path, &more["items"], &less["items"]);
    for (name, field) in more["properties"].as_object().into_iter().flatten() {
        fields.extend(lacking(
            &format!("{path}.{name}"),
            field,
            &less["properties"][name],
        ));
    }
    fields
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_fields_and_defaults_count() {
        let crd = |fields: Value| {
            let schema = json!({"properties": {"list": {"items": {"properties": fields}}}});
            json!({"spec": {"versions": [{"schema": {"openAPIV3Schema": schema}}]}})
        };
        let ours = crd(json!({"a": {"default": 1}, "b": {"properties": {"c": {}}}}));
        let b = json!({"properties": {"c": {"description": "Other words."}}});
        for (fields, expected) in [
            (json!({"a": {"default": 1}, "b": b}), None),
            (json!({"a": {}, "b": b}), Some(("Older", "list.a"))),
            (
                json!({"a": {"default": 1}, "d": {}}),
                Some(("Older", "list.b")),
            ),
            (
                json!({"a": {"default": 1}, "b": b, "d": {}}),
                Some(("Newer", "list.d")),
            ),
        ] {
            let expected = expected.map(|(word, path)| (word, vec![path.to_owned()]));
            assert_eq!(difference(&ours, &crd(fields)), expected);
        }
    }
}
