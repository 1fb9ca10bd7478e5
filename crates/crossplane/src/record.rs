//! What a front's job was submitted with, so that a later edit shows even when AWS and the native
//! Job have both forgotten.

use ack_batch_api::crossplane::{Dependency, FIXED_FIELDS, Parameters};
use ack_batch_api::{StringMap, names};
use ack_batch_aws::Observed;
use ack_batch_aws::diff::{FieldOwnership, compare};
use ack_batch_runtime::Object;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

pub(crate) const ANNOTATION: &str = "batch.services.k8s.aws/submitted";

/// AWS merges these into the job, so it can neither confirm nor fill them.
const OVERRIDES: [&str; 2] = ["containerOverrides", "nodeOverrides"];

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Record {
    /// The job's name in AWS.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// For each field, a digest of a value that the job is known to have.
    fields: StringMap,
    /// A digest of the parameters that were last held against AWS.
    #[serde(skip_serializing_if = "Option::is_none")]
    compared: Option<String>,
}

fn digest(value: &Value) -> String {
    names::digest(&value.to_string())
}

fn state(parameters: &Parameters, late_initialize: bool) -> String {
    digest(&json!([parameters.to_native(), late_initialize]))
}

impl Record {
    /// The front's record, or else a new one. An import's overrides are taken at their word.
    pub fn of(front: &Object, parameters: &Parameters, native_spec: &Value) -> Self {
        let stored = front.annotations.get(ANNOTATION);
        if let Some(stored) = stored.and_then(|text| serde_json::from_str(text).ok()) {
            return stored;
        }
        let mut known = native_spec.as_object().cloned().unwrap_or_default();
        known.retain(|field, _| FIXED_FIELDS.contains(&field.as_str()));
        if known.is_empty() {
            known = parameters.to_native();
            known.retain(|field, _| OVERRIDES.contains(&field.as_str()));
        }
        let mut record = Self::default();
        record.accept(&known);
        record
    }

    fn accept(&mut self, fields: &Map<String, Value>) {
        let digests = fields
            .iter()
            .map(|(field, value)| (field.clone(), digest(value)));
        self.fields.extend(digests);
    }

    pub fn has_compared(&self, parameters: &Parameters, late_initialize: bool) -> bool {
        self.compared == Some(state(parameters, late_initialize))
    }

    /// Accepts each value that the job has, however it is spelled.
    pub fn compare(
        &mut self,
        parameters: &Parameters,
        late_initialize: bool,
        job: Option<&Observed>,
    ) {
        let mut agreed = parameters.to_native();
        agreed.retain(|field, value| match job {
            Some(job) => {
                let diff = compare(
                    &job.spec,
                    &json!({field: value}),
                    &FieldOwnership::default(),
                );
                diff.changes.is_empty()
            }
            // Nothing is known that could contradict the spec.
            None => !self.fields.contains_key("jobQueue") && self.compared.is_none(),
        });
        self.accept(&agreed);
        self.compared = Some(state(parameters, late_initialize));
    }

    /// The fields whose value the job does not have.
    pub fn edits(&self, parameters: &Parameters, native_spec: &Value) -> Vec<&'static str> {
        let wanted = parameters.to_native();
        // Git may put a reference back without the value that it led to.
        let mut dependencies = parameters.depends_on.iter().flatten();
        let unresolved = dependencies.any(Dependency::is_unresolved);
        let is_edited = |field: &&str| match (*field, wanted.get(*field)) {
            // Then only an ID that the job does not depend on is a certain edit.
            ("dependsOn", stated) if unresolved => {
                let actual = native_spec["dependsOn"]
                    .as_array()
                    .map_or(&[][..], Vec::as_slice);
                let mut stated = stated.and_then(Value::as_array).into_iter().flatten();
                stated.any(|one| {
                    one["jobID"].is_string() && actual.iter().all(|it| it["jobID"] != one["jobID"])
                })
            }
            ("jobQueue" | "jobDefinition", None) => false,
            (_, None) => native_spec.get(field).is_some(),
            (_, Some(value)) => {
                native_spec[field] != *value && self.fields.get(*field) != Some(&digest(value))
            }
        };
        let fields = FIXED_FIELDS.into_iter().filter(|_| self.compared.is_some());
        fields.filter(is_edited).collect()
    }
}

/// Fills the fields that are unset. Tags are left out: a key in the spec can be removed from AWS.
pub(crate) fn late_initialize(given: &Parameters, reported: Parameters) -> Parameters {
    let given = given.clone();
    Parameters {
        job_queue: given.job_queue.or(reported.job_queue),
        job_definition: given.job_definition.or(reported.job_definition),
        array_properties: given.array_properties.or(reported.array_properties),
        depends_on: given.depends_on.or(reported.depends_on),
        parameters: given.parameters.or(reported.parameters),
        propagate_tags: given.propagate_tags.or(reported.propagate_tags),
        retry_strategy: given.retry_strategy.or(reported.retry_strategy),
        timeout: given.timeout.or(reported.timeout),
        ..given
    }
}
