//! Picks our objects out of the documents, and checks them as the API server would.

use std::collections::HashMap;
use std::fmt;

use ack_batch_api::{GROUP, InvalidSpec, Kind, SHARED_GROUP, StringMap, VERSION, crd, names};
use anyhow::{anyhow, bail, ensure};
use kube::api::ObjectMeta;
use serde_json::{Value, json};

use super::files::Text;
use super::yaml::{self, Lines};

pub(super) struct Manifest {
    pub kind: Kind,
    pub namespace: String,
    pub name: String,
    /// Whether it uses `generateName`, so that each `kubectl create` is a new object.
    pub generated: bool,
    pub annotations: StringMap,
    pub spec: Value,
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
    pub fn read(texts: &[Text], namespace: &str) -> anyhow::Result<Self> {
        let mut manifests = Self::default();
        for text in texts {
            for document in yaml::documents(text)? {
                manifests.add(&text.file, &document.value, &document.lines, namespace)?;
            }
        }
        ensure!(
            !manifests.objects.is_empty() || manifests.skipped > 0,
            "the input holds no objects; a folder is searched for .yaml, .yml and .json files"
        );
        let mut seen = HashMap::new();
        for object in manifests.objects.iter().filter(|object| !object.generated) {
            if let Some(first) = seen.insert(object.to_string(), object) {
                bail!(
                    "{}:{}: {object} is already in {}:{}",
                    object.file,
                    object.line,
                    first.file,
                    first.line
                );
            }
        }
        Ok(manifests)
    }

    fn add(
        &mut self,
        file: &str,
        value: &Value,
        lines: &Lines,
        namespace: &str,
    ) -> anyhow::Result<()> {
        let is_list = value["kind"]
            .as_str()
            .is_some_and(|kind| kind.ends_with("List"));
        let items = lines
            .inner
            .iter()
            .find(|(key, _)| is_list && key == "items");
        if let Some((_, lines)) = items {
            return self.add(file, &value["items"], lines, namespace);
        }
        if let Value::Array(items) = value {
            let mut items = items.iter().zip(&lines.inner);
            return items.try_for_each(|(item, (_, lines))| self.add(file, item, lines, namespace));
        }
        let located = |error: InvalidSpec| anyhow!("{file}:{}: {error}", lines.of(&error.path));
        match value {
            Value::Null => {}
            Value::Object(_) => match kind_of(value).map_err(located)? {
                None => self.skipped += 1,
                Some(kind) => self.objects.push(Manifest {
                    file: file.to_owned(),
                    line: lines.line,
                    ..manifest(kind, value, namespace).map_err(located)?
                }),
            },
            _ => bail!(
                "{file}:{}: this is no Kubernetes object, which has an apiVersion and a kind",
                lines.line
            ),
        }
        Ok(())
    }
}

fn invalid(path: impl Into<String>, problem: impl Into<String>) -> InvalidSpec {
    InvalidSpec {
        path: path.into(),
        problem: problem.into(),
    }
}

/// The kind, if it is ours. A likely typo in `apiVersion` or `kind` is an error, and not skipped.
fn kind_of(object: &Value) -> Result<Option<Kind>, InvalidSpec> {
    let ours = format!("{GROUP}/{VERSION}");
    let version = object["apiVersion"].as_str().unwrap_or_default();
    let kind = object["kind"].as_str().unwrap_or_default().parse::<Kind>();
    let group = version.split('/').next().unwrap_or_default();
    // Other groups have a Job too, ACK's Glue among them.
    let near = group.is_empty() || group == SHARED_GROUP || group.starts_with("batch.service");
    let meant_for_us = kind.is_ok() && near;
    if version == ours {
        let defines_it = |crd: &Value| crd["spec"]["names"]["kind"] == object["kind"];
        match kind {
            Err(_) if crd::own().iter().any(defines_it) => Ok(None),
            kind => kind.map(Some).map_err(|problem| invalid("kind", problem)),
        }
    } else if group == GROUP || meant_for_us {
        Err(invalid("apiVersion", format!("expected {ours}")))
    } else {
        Ok(None)
    }
}

fn manifest(kind: Kind, object: &Value, namespace: &str) -> Result<Manifest, InvalidSpec> {
    let known = ["apiVersion", "kind", "metadata", "spec", "status"];
    if let Some(key) = keys(object).find(|key| !known.contains(&key.as_str())) {
        return Err(invalid(key, format!("a {kind} has no such field")));
    }
    let metadata = metadata(&object["metadata"])?;
    let name = metadata.name.filter(|name| !name.is_empty());
    let generated = name.is_none();
    let Some(name) = name.or(metadata.generate_name) else {
        return Err(invalid("metadata.name", "an object needs a name"));
    };
    let name = if generated { name + "xxxxx" } else { name };
    let stated = metadata.namespace.filter(|stated| !stated.is_empty());
    let namespace = stated.unwrap_or_else(|| namespace.to_owned());
    let illegal = |path, text| {
        invalid(
            path,
            format!("{text:?} is not legal: use lower-case letters, digits and hyphens"),
        )
    };
    if !names::is_object_name(&name) {
        return Err(illegal("metadata.name", &name));
    }
    if !names::is_namespace(&namespace) {
        return Err(illegal("metadata.namespace", &namespace));
    }
    Ok(Manifest {
        kind,
        namespace,
        name,
        generated,
        annotations: metadata.annotations.unwrap_or_default(),
        spec: kind.check_spec(&object["spec"])?,
        file: String::new(),
        line: 0,
    })
}

fn metadata(given: &Value) -> Result<ObjectMeta, InvalidSpec> {
    let typed: Option<ObjectMeta> = serde_path_to_error::deserialize(given).map_err(|error| {
        let path = format!("metadata.{}", error.path());
        invalid(path.trim_end_matches('.'), error.inner().to_string())
    })?;
    let kept = json!(typed);
    match keys(given).find(|key| kept.get(key).is_none() && !given[key].is_null()) {
        Some(key) => Err(invalid(
            format!("metadata.{key}"),
            "metadata has no such field",
        )),
        None => Ok(typed.unwrap_or_default()),
    }
}

fn keys(value: &Value) -> impl Iterator<Item = &String> {
    value
        .as_object()
        .into_iter()
        .flat_map(|members| members.keys())
}
