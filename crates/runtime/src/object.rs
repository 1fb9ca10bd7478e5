use std::fmt;
use std::sync::Arc;

use ack_batch_api::annotations::{self, PAUSED};
use ack_batch_api::references::external::ExternalKind;
use ack_batch_api::selection::is_finished;
use ack_batch_api::status::Status;
use ack_batch_api::{Kind, StringMap};
use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::raw_object::{Parts, RawObject};
use crate::summary::Summary;

/// A status that holds nothing but a CRD's default, as the API server spells it.
const UNWRITTEN: [&str; 3] = [
    "{}",
    r#"{"observedGeneration":-1}"#,
    r#"{"conditions":[],"observedGeneration":-1}"#,
];

/// An object's namespace and name.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Key(Arc<str>);

impl Key {
    pub fn new(namespace: &str, name: &str) -> Self {
        Self(format!("{namespace}/{name}").into())
    }

    pub fn namespace(&self) -> &str {
        self.0.split_once('/').unwrap_or_default().0
    }

    pub fn name(&self) -> &str {
        self.0.split_once('/').unwrap_or_default().1
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// A Kubernetes object of any kind.
#[derive(Debug)]
pub struct Object {
    pub key: Key,
    pub uid: String,
    pub version: u64,
    pub generation: i64,
    pub created: Timestamp,
    pub deleting: bool,
    pub labels: StringMap,
    pub annotations: StringMap,
    pub finalizers: Vec<String>,
    /// The UID of its controlling owner.
    pub controller: Option<Box<str>>,
    /// Whether anybody but this controller has applied or edited the spec.
    pub spec_is_anothers: bool,
    /// JSON pointers to this controller's ownership of fields that it is to give back to users.
    pub(crate) borrowed_fields: Vec<String>,
    pub(crate) summary: Summary,
    spec: Option<Arc<RawValue>>,
    status: Option<Arc<RawValue>>,
}

impl Object {
    pub fn spec(&self) -> Value {
        self.spec_as().unwrap_or_default()
    }

    pub fn spec_as<T: DeserializeOwned>(&self) -> serde_json::Result<T> {
        serde_json::from_str(self.spec.as_deref().map_or("null", RawValue::get))
    }

    /// The bytes of the spec as JSON.
    pub fn spec_size(&self) -> usize {
        self.spec.as_ref().map_or(0, |spec| spec.get().len())
    }

    /// The few fields of the spec that say which resource is meant. The rest, however large, is not parsed.
    pub fn spec_names(&self) -> Value {
        #[derive(serde::Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Names {
            name: Option<Value>,
            job_queue: Option<Value>,
            job_queue_ref: Option<Value>,
        }
        let Ok(names) = self.spec_as::<Names>() else {
            return Value::Null;
        };
        let fields = [
            ("name", names.name),
            ("jobQueue", names.job_queue),
            ("jobQueueRef", names.job_queue_ref),
        ];
        let stated = fields
            .into_iter()
            .filter_map(|(field, it)| Some((field, it?)));
        stated.collect()
    }

    /// Whether the status shows a job that has not ended. It parses nothing.
    pub fn shows_unfinished_job(&self) -> bool {
        self.summary.job_status.is_some_and(|it| !is_finished(it))
    }

    /// Whether anybody has written a status.
    pub fn has_status(&self) -> bool {
        !UNWRITTEN.contains(&self.raw_status())
    }

    /// The status, which is empty until it is first written.
    pub fn status(&self) -> serde_json::Result<Status> {
        self.status_as()
    }

    /// The status of a Batch object, whichever release wrote it.
    pub fn batch_status(&self, kind: Kind) -> serde_json::Result<Status> {
        Ok(self.status()?.migrated(kind, &self.annotations))
    }

    pub fn status_as<T: DeserializeOwned>(&self) -> serde_json::Result<T> {
        serde_json::from_str(self.raw_status())
    }

    pub(crate) fn raw_status(&self) -> &str {
        self.status.as_deref().map_or("{}", RawValue::get)
    }

    /// Another controller's object, with an `ExternalStatus` and little else.
    pub(crate) fn reduced(&self, kind: ExternalKind) -> Self {
        let status = kind.read(&self.status_as().unwrap_or_default());
        Self {
            controller: None,
            borrowed_fields: Vec::new(),
            summary: Summary::default(),
            spec: None,
            status: serde_json::value::to_raw_value(&status).ok().map(Arc::from),
            ..self.bare()
        }
    }

    /// A copy without labels, annotations and finalizers.
    pub(crate) fn bare(&self) -> Self {
        Self {
            key: self.key.clone(),
            uid: self.uid.clone(),
            labels: StringMap::new(),
            annotations: StringMap::new(),
            finalizers: Vec::new(),
            controller: self.controller.clone(),
            borrowed_fields: self.borrowed_fields.clone(),
            summary: self.summary.clone(),
            spec: self.spec.clone(),
            status: self.status.clone(),
            ..*self
        }
    }

    /// Whether a reconciler has to run again. A status that was only rewritten is no reason.
    pub fn needs_attention_after(&self, old: &Self) -> bool {
        self.uid != old.uid
            || self.generation != old.generation
            || self.deleting != old.deleting
            || self.annotations != old.annotations
            || self.labels != old.labels
            || self.finalizers != old.finalizers
            || self.controller != old.controller
            || (!self.has_status() && old.has_status())
            || (!self.borrowed_fields.is_empty() && old.borrowed_fields.is_empty())
    }
}

impl From<RawObject> for Object {
    fn from(raw: RawObject) -> Self {
        let borrowed_fields = raw.parts.borrowed_fields();
        let Parts {
            mut metadata,
            spec,
            status,
            ..
        } = raw.parts;
        let mut annotations = metadata.annotations.take().unwrap_or_default();
        let applied = annotations.remove("kubectl.kubernetes.io/last-applied-configuration");
        let summary = status.as_ref().map(|status| Summary::of(status.get()));
        let mut summary = summary.unwrap_or_default();
        // A paused object's status stands still, so its wait would grow for ever.
        (summary.in_queue).take_if(|_| annotations::is_set(&annotations, PAUSED));
        Self {
            key: Key::new(&metadata.namespace, &metadata.name),
            controller: metadata.controller().map(Box::from),
            spec_is_anothers: applied.is_some() || metadata.spec_has_another_manager(),
            borrowed_fields,
            uid: metadata.uid,
            version: metadata.resource_version.parse().unwrap_or_default(),
            generation: metadata.generation,
            created: metadata.creation_timestamp.unwrap_or_default(),
            deleting: metadata.deletion_timestamp.is_some(),
            labels: metadata.labels.unwrap_or_default(),
            annotations,
            finalizers: metadata.finalizers.unwrap_or_default(),
            summary,
            spec: spec.map(Arc::from),
            status: status.map(Arc::from),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn of_another_controllers_object_only_what_a_reference_needs_is_kept() {
        let text = json!({
            "metadata": {"name": "it", "labels": {"a": "large"}, "annotations": {"b": "large"}},
            "spec": {"assumeRolePolicyDocument": "large"},
            "status": {
                "ackResourceMetadata": {"arn": "the-arn"},
                "conditions": [{"type": "ACK.ResourceSynced", "status": "True", "message": "large"}],
            },
        });
        let whole = Object::from(serde_json::from_str::<RawObject>(&text.to_string()).unwrap());
        let kind = ExternalKind::find("iam.services.k8s.aws", "Role").unwrap();
        let kept = format!("{:?}", whole.reduced(kind));
        assert!(
            kept.contains("the-arn") && !kept.contains("large"),
            "{kept}"
        );
    }

    #[test]
    fn a_default_status_counts_as_none() {
        let with = |status: Value| {
            let text = json!({"metadata": {"name": "it"}, "status": status}).to_string();
            Object::from(serde_json::from_str::<RawObject>(&text).unwrap())
        };
        let written = with(json!({"observedGeneration": 1}));
        for (status, is_written) in [
            (json!(null), false),
            (json!({"observedGeneration": -1}), false),
            (json!({"conditions": [], "observedGeneration": -1}), false),
            (
                json!({"observedGeneration": -1, "submitIntent": "{}"}),
                true,
            ),
        ] {
            let object = with(status);
            assert_eq!(object.has_status(), is_written);
            assert_eq!(object.needs_attention_after(&written), !is_written);
            assert_eq!(object.status().unwrap().observed_generation, None);
        }
    }
}
