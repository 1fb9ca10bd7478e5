//! Picks our objects out of the documents, and checks them as the API server would.

use std::collections::HashMap;
use std::fmt;

use ack_batch_api::{
    GROUP, InvalidSpec, Kind, LARGEST_SPEC, SHARED_GROUP, StringMap, VERSION, adoption_set, names,
};
use kube::api::ObjectMeta;
use serde_json::{Value, json};

use super::errors::Errors;
use super::files::Text;
use super::node::{Content, Node};
use super::yaml::{self, Budget, Failure};

/// Kubernetes takes no object that is larger.
const LARGEST_METADATA: usize = 3 << 19;

pub(super) struct Manifest {
    pub kind: Kind,
    pub namespace: String,
    pub name: String,
    /// Whether it uses `generateName`, so that each `kubectl create` is a new object.
    pub generated: bool,
    pub annotations: StringMap,
    /// As JSON, which takes far less memory than its parts.
    pub spec: String,
    pub file: String,
    pub line: u64,
}

impl fmt::Display for Manifest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}/{}", self.kind, self.namespace, self.name)
    }
}

#[derive(Default)]
pub(super) struct Manifests {
    pub objects: Vec<Manifest>,
    /// How many objects were of other kinds.
    pub skipped: usize,
}

impl Manifests {
    /// Reads all that it can, and adds what is wrong to `errors`.
    pub fn read(texts: Vec<Text>, namespace: &str, errors: &mut Errors) -> Self {
        let (mut manifests, mut budget) = (Self::default(), Budget::WHOLE);
        for text in texts {
            match yaml::documents(&text, &mut budget) {
                Ok(documents) => documents
                    .into_iter()
                    .for_each(|node| manifests.add(&text.file, &node, namespace, errors)),
                Err(Failure::Malformed(error)) => errors.add(error),
                Err(Failure::OverBudget(error)) => {
                    errors.add_last(error);
                    break;
                }
            }
        }
        if errors.is_empty() && manifests.objects.is_empty() && manifests.skipped == 0 {
            errors.add(
                "the input holds no objects; a folder is searched for .yaml, .yml and .json files",
            );
        }
        let mut seen = HashMap::new();
        for object in manifests.objects.iter().filter(|object| !object.generated) {
            if let Some(first) = seen.insert(object.to_string(), object) {
                errors.add(format_args!(
                    "{}:{}: {object} is already in {}:{}",
                    object.file, object.line, first.file, first.line
                ));
            }
        }
        manifests
    }

    fn add(&mut self, file: &str, node: &Node, namespace: &str, errors: &mut Errors) {
        if let Some(items) = node
            .get("items")
            .filter(|_| node.text("kind").ends_with("List"))
        {
            return self.add(file, items, namespace, errors);
        }
        let mut problems = Vec::new();
        match (&node.content, kind_of(node)) {
            (Content::List(items), _) => {
                for item in items {
                    self.add(file, item, namespace, errors);
                }
            }
            (Content::Scalar(Value::Null), _) => {}
            (Content::Scalar(_), _) => errors.add(format_args!(
                "{file}:{}: this is no Kubernetes object, which has an apiVersion and a kind",
                node.line
            )),
            (_, Err(problem)) => problems.push(problem),
            (_, Ok(None)) => self.skipped += 1,
            (_, Ok(Some(kind))) => {
                let object = manifest(kind, file, node, namespace, &mut problems);
                self.objects.extend(object);
            }
        }
        errors.add_located(file, problems, |path| node.line_of(path));
    }
}

fn invalid(path: impl Into<String>, problem: impl Into<String>) -> InvalidSpec {
    InvalidSpec {
        path: path.into(),
        problem: problem.into(),
    }
}

/// The kind, if it is ours. A likely typo in `apiVersion` or `kind` is an error, and not skipped.
fn kind_of(object: &Node) -> Result<Option<Kind>, InvalidSpec> {
    let ours = format!("{GROUP}/{VERSION}");
    let (version, kind) = (
        object.text("apiVersion"),
        object.text("kind").parse::<Kind>(),
    );
    let group = version.split('/').next().unwrap_or_default();
    // Other groups have a Job too, ACK's Glue among them.
    let near = group.is_empty() || group == SHARED_GROUP || group.starts_with("batch.service");
    let meant_for_us = kind.is_ok() && near;
    if version == ours {
        match kind {
            Err(_) if object.text("kind") == adoption_set::KIND => Ok(None),
            kind => kind.map(Some).map_err(|problem| invalid("kind", problem)),
        }
    } else if group == GROUP || meant_for_us {
        Err(invalid("apiVersion", format!("expected {ours}")))
    } else {
        Ok(None)
    }
}

/// Gives nothing if the object cannot even be named.
fn manifest(
    kind: Kind,
    file: &str,
    object: &Node,
    namespace: &str,
    problems: &mut Vec<InvalidSpec>,
) -> Option<Manifest> {
    let known = ["apiVersion", "kind", "metadata", "spec", "status"];
    let unknown = (object.members().iter()).filter(|(key, _)| !known.contains(&&**key));
    problems.extend(unknown.map(|(key, _)| invalid(&**key, format!("a {kind} has no such field"))));
    let as_json = |key| serde_json::to_string(&object.get(key)).unwrap_or_default();
    let spec = as_json("spec");
    // One that is larger is refused in the plan, as it would be in a condition.
    if spec.len() <= LARGEST_SPEC {
        problems.extend(kind.spec_problems(&spec.parse().unwrap_or_default()));
    }
    let metadata = metadata(&as_json("metadata"), problems)?;
    let name = metadata.name.filter(|name| !name.is_empty());
    let generated = name.is_none();
    let Some(name) = name.or(metadata.generate_name) else {
        problems.push(invalid("metadata.name", "an object needs a name"));
        return None;
    };
    let name = if generated { name + "xxxxx" } else { name };
    let stated = metadata.namespace.filter(|stated| !stated.is_empty());
    let namespace = stated.unwrap_or_else(|| namespace.to_owned());
    for (path, text, is_legal) in [
        ("metadata.name", &name, names::is_object_name(&name)),
        (
            "metadata.namespace",
            &namespace,
            names::is_namespace(&namespace),
        ),
    ] {
        let problem =
            || format!("{text:?} is not legal: use lower-case letters, digits and hyphens");
        problems.extend((!is_legal).then(|| invalid(path, problem())));
    }
    Some(Manifest {
        kind,
        namespace,
        name,
        generated,
        annotations: metadata.annotations.unwrap_or_default(),
        spec,
        file: file.to_owned(),
        line: object.line,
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
