//! Checks an object's metadata as the API server would.

use ack_batch_api::{InvalidSpec, StringMap, names};
use kube::api::ObjectMeta;
use serde_json::{Value, json};

use super::invalid;
use super::node::Node;

/// Kubernetes takes no object that is larger.
const LARGEST_METADATA: usize = 3 << 19;

pub(super) struct Metadata {
    pub name: String,
    pub generated: bool,
    pub namespace: Option<String>,
    pub annotations: StringMap,
}

/// Gives nothing if the object cannot even be named.
pub(super) fn read(object: &Node, problems: &mut Vec<InvalidSpec>) -> Option<Metadata> {
    let metadata = metadata(&object.json("metadata"), problems)?;
    let name = metadata.name.filter(|name| !name.is_empty());
    let generated = name.is_none();
    let Some(name) = name.or(metadata.generate_name) else {
        problems.push(invalid("metadata.name", "an object needs a name"));
        return None;
    };
    let name = if generated { name + "xxxxx" } else { name };
    let namespace = metadata.namespace.filter(|stated| !stated.is_empty());
    for (path, illegal) in [
        (
            "metadata.name",
            Some(&name).filter(|it| !names::is_object_name(it)),
        ),
        (
            "metadata.namespace",
            namespace.as_ref().filter(|it| !names::is_namespace(it)),
        ),
    ] {
        let problem =
            |text| format!("{text:?} is not legal: use lower-case letters, digits and hyphens");
        problems.extend(illegal.map(|text| invalid(path, problem(text))));
    }
    let annotations = metadata.annotations.unwrap_or_default();
    Some(Metadata {
        name,
        generated,
        namespace,
        annotations,
    })
}

fn metadata(json: &str, problems: &mut Vec<InvalidSpec>) -> Option<ObjectMeta> {
    if json.len() > LARGEST_METADATA {
        problems.push(invalid(
            "metadata",
            "it is over Kubernetes's limit of 1.5 MiB",
        ));
        return None;
    }
    let given: Value = json.parse().unwrap_or_default();
    let members = given.as_object().cloned().unwrap_or_default();
    let before = problems.len();
    // Each member, and each label and annotation, is read alone, so that one error hides no other.
    let singles = members.into_iter().flat_map(|(key, member)| match member {
        Value::Object(map) if matches!(&*key, "labels" | "annotations") => {
            let entries = map.into_iter();
            entries
                .map(|(name, it)| (key.clone(), json!({name: it})))
                .collect()
        }
        Value::Null => Vec::new(),
        member => vec![(key, member)],
    });
    for (key, member) in singles {
        match typed_metadata(&json!({&key: member})) {
            Ok(typed) if json!(typed).get(&key).is_some() => {}
            Ok(_) => problems.push(invalid(
                format!("metadata.{key}"),
                "metadata has no such field",
            )),
            Err(problem) => problems.push(problem),
        }
    }
    let is_new = problems.len() == before;
    let whole = typed_metadata(&given);
    whole
        .map_err(|problem| problems.extend(is_new.then_some(problem)))
        .ok()
}

fn typed_metadata(given: &Value) -> Result<ObjectMeta, InvalidSpec> {
    let typed: Option<_> = serde_path_to_error::deserialize(given).map_err(|error| {
        let path = format!("metadata.{}", error.path());
        invalid(path.trim_end_matches('.'), error.inner().to_string())
    })?;
    Ok(typed.unwrap_or_default())
}
