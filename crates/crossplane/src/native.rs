//! The native Job behind a front: what it says, and what it should be.

use std::sync::Arc;

use ack_batch_api::Kind;
use ack_batch_api::annotations::{
    ADOPTED, ADOPTION_FIELDS, AdoptionFields, DELETION_POLICY, JOB_ID, MANAGEMENT_POLICIES, PAUSED,
    READ_ONLY, REGION, SUBMIT_INTENT, SubmitIntent,
};
use ack_batch_api::crossplane::{self, PROVIDER_CONFIG, Report, Spec};
use ack_batch_api::status::Status;
use ack_batch_runtime::{Key, Object};
use serde_json::{Map, Value, json};

use crate::policies::Policies;

/// On a native Job, the name of its front.
const FRONT: &str = "batch.services.k8s.aws/crossplane-job";
/// Keeps a native Job until its front knows all that it does.
pub(crate) const FINALIZER: &str = "finalizers.batch.services.k8s.aws/CrossplaneJob";

pub(crate) fn front_of(job: &Object) -> Option<&str> {
    job.annotations.get(FRONT).map(String::as_str)
}

pub(crate) fn is_held(job: &Object) -> bool {
    job.finalizers.iter().any(|name| name == FINALIZER)
}

#[derive(Clone)]
pub(crate) struct Native {
    pub object: Arc<Object>,
    pub status: Status,
}

impl Native {
    fn annotation(&self, key: &str) -> Option<&str> {
        self.object.annotations.get(key).map(String::as_str)
    }

    /// The ID of the job that it has submitted or found.
    pub fn id(&self) -> Option<&str> {
        self.status.job_id().or(self.annotation(JOB_ID))
    }

    /// The ID of the job that it was told to import.
    pub fn sought_id(&self) -> Option<String> {
        let fields: AdoptionFields =
            serde_json::from_str(self.annotation(ADOPTION_FIELDS)?).ok()?;
        fields.job_id
    }

    pub fn intent(&self) -> Option<SubmitIntent> {
        let copy = self.status.submit_intent.as_deref();
        serde_json::from_str(self.annotation(SUBMIT_INTENT).or(copy)?).ok()
    }

    /// The region in which it has submitted or found its job.
    pub fn region(&self) -> Option<String> {
        let bound = self.status.ack_resource_metadata.clone();
        bound
            .map(|at| at.region)
            .or_else(|| Some(self.intent()?.region))
    }

    pub fn is_current(&self) -> bool {
        self.status.observed_generation == Some(self.object.generation)
    }

    /// Whether it is being deleted, and its own reconciler is done with it.
    pub fn is_spent(&self) -> bool {
        self.object.deleting && !self.object.finalizers.contains(&Kind::Job.finalizer())
    }

    pub fn terminates(&self) -> bool {
        self.annotation(DELETION_POLICY) == Some("delete")
    }

    /// Its status as a report, with whole seconds and without the places where attempts ran.
    pub fn summary(&self) -> Report {
        let times = |from: &Value| {
            let time = |field: &str| {
                let time: jiff::Timestamp = from[field].as_str()?.parse().ok()?;
                Some(time.as_millisecond())
            };
            let mut to = from.clone();
            for field in ["createdAt", "startedAt", "stoppedAt"] {
                to[field] = json!(time(field));
            }
            to
        };
        let mut all = times(&json!(self.status.details));
        for attempt in all["attempts"].as_array_mut().into_iter().flatten() {
            let container = attempt.clone();
            *attempt = times(attempt);
            attempt["container"] = container;
        }
        Report {
            job_id: self.id().map(str::to_owned),
            job_arn: self.status.arn().map(str::to_owned),
            ..serde_json::from_value(all).unwrap_or_default()
        }
    }
}

/// What a native Job should be. A null label or annotation should be absent.
pub(crate) struct DesiredJob {
    labels: Map<String, Value>,
    annotations: Map<String, Value>,
    pub spec: Value,
}

impl DesiredJob {
    /// One that may not submit, and that leaves its job alone when it is deleted.
    pub fn new(
        front: &Object,
        spec: &Spec,
        policies: Policies,
        selector: &str,
        region: &str,
    ) -> Self {
        // Only the labels that keep it in this controller's sight. Argo CD would prune it for its own.
        let selects = |key: &String| {
            selector
                .split([',', '=', '!', ' ', '(', ')'])
                .any(|word| word == key)
        };
        let shared = front.labels.iter().filter(|(key, _)| selects(key));
        let mut labels: Map<_, _> = shared
            .map(|(key, value)| (key.clone(), json!(value)))
            .collect();
        let config = crossplane::provider_labels(spec.provider_config()).remove(PROVIDER_CONFIG);
        labels.insert(PROVIDER_CONFIG.to_owned(), json!(config));

        let mut desired = Self {
            labels,
            annotations: Map::new(),
            // An adopted Job whose spec is empty would fill it, and so come to own the job's tags.
            spec: json!({"tags": spec.for_provider.tags.clone().unwrap_or_default()}),
        };
        desired.annotate(FRONT, front.key.name());
        desired.annotate(REGION, region);
        desired.annotate(DELETION_POLICY, "retain");
        desired.annotate(
            MANAGEMENT_POLICIES,
            if policies.update { "Update" } else { "" },
        );
        desired.annotate(READ_ONLY, policies.only_observes().then_some("true"));
        desired.annotate(PAUSED, Value::Null);
        desired
    }

    fn annotate(&mut self, key: &str, value: impl Into<Value>) {
        self.annotations.insert(key.to_owned(), value.into());
    }

    pub fn allow_submitting(&mut self, policies: Policies) {
        let allowed = if policies.update {
            "Create,Update"
        } else {
            "Create"
        };
        self.annotate(MANAGEMENT_POLICIES, allowed);
    }

    pub fn terminate_on_deletion(&mut self) {
        self.annotate(MANAGEMENT_POLICIES, "Delete");
        self.annotate(DELETION_POLICY, "delete");
    }

    /// Has it search for what an earlier native Job may have submitted.
    pub fn inherit(&mut self, intent: Option<&SubmitIntent>) {
        self.annotate(
            SUBMIT_INTENT,
            intent.map(|intent| json!(intent).to_string()),
        );
    }

    /// Has it stand for this job, which it then never submits.
    pub fn bind(&mut self, native: Option<&Native>, id: &str, arn: Option<&str>) {
        let Some(native) = native.filter(|native| native.id().is_some()) else {
            let fields = AdoptionFields {
                job_id: Some(id.to_owned()),
                arn: arn.map(str::to_owned),
                ..AdoptionFields::default()
            };
            self.annotate(ADOPTION_FIELDS, json!(fields).to_string());
            self.annotate(ADOPTED, "true");
            return;
        };
        // An import that crossed a submission has lost.
        if native.sought_id().is_some_and(|sought| sought != id) {
            self.annotate(ADOPTION_FIELDS, Value::Null);
        }
        let tags = self.spec["tags"].take();
        self.spec = native.object.spec();
        self.spec["tags"] = tags;
    }

    pub fn manifest(&self, key: &Key) -> Value {
        let present = |all: &Map<String, Value>| {
            let mut all = all.clone();
            all.retain(|_, value| !value.is_null());
            all
        };
        json!({
            "metadata": {
                "name": key.name(),
                "namespace": key.namespace(),
                "labels": present(&self.labels),
                "annotations": present(&self.annotations),
                "finalizers": [Kind::Job.finalizer(), FINALIZER],
            },
            "spec": self.spec,
        })
    }

    /// The merge patch that makes `job` so, or null.
    pub fn patch(&self, job: &Object) -> Value {
        let mut patch = Value::Null;
        for (part, wanted, actual) in [
            ("labels", &self.labels, &job.labels),
            ("annotations", &self.annotations, &job.annotations),
        ] {
            for (key, value) in wanted {
                if value.as_str() != actual.get(key).map(String::as_str) {
                    patch["metadata"][part][key] = value.clone();
                }
            }
        }
        if !job.deleting && !is_held(job) {
            patch["metadata"]["finalizers"] =
                json!([&job.finalizers[..], &[FINALIZER.to_owned()]].concat());
        }
        if !job.deleting && job.spec() != self.spec {
            patch["spec"] = merge_patch(&job.spec(), &self.spec);
        }
        patch
    }
}

/// The merge patch that turns `old` into `new`.
pub(crate) fn merge_patch(old: &Value, new: &Value) -> Value {
    let (Some(before), Some(after)) = (old.as_object(), new.as_object()) else {
        return new.clone();
    };
    let keys = before.keys().chain(after.keys());
    keys.filter(|key| old[key] != new[key])
        .map(|key| (key.clone(), merge_patch(&old[key], &new[key])))
        .collect()
}
