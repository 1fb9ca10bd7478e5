//! Whether an object is in order, as far as its own text can tell.

use ack_batch_api::Kind;
use ack_batch_api::annotations::{CANCEL, IGNORE_FIELD_DRIFT, REFRESH, REPLACEMENT, Settings};
use ack_batch_api::conditions::{Note, Reason};
use ack_batch_api::kinds::job::TTL;
use ack_batch_api::references::external;
use ack_batch_aws::tags;
use serde_json::Value;

/// Checks what the schema cannot, and returns the spec without nulls.
pub fn check_spec(kind: Kind, spec: &Value, settings: &Settings) -> Result<Value, Note> {
    let mut spec = kind
        .check_spec(spec)
        .map_err(|error| Reason::InvalidSpec.because(format!("{error}.")))?;
    external::drop_empty_lists(&mut spec);
    if let Some(key) = tags::RESERVED
        .into_iter()
        .find(|key| spec["tags"].get(key).is_some())
    {
        return Err(Reason::InvalidSpec.because(format!(
            "The controller sets the tag {key}; remove it from spec.tags."
        )));
    }
    if spec[TTL].as_i64().is_some_and(i64::is_negative) {
        return Err(Reason::InvalidSpec.because(format!("spec.{TTL} cannot be negative.")));
    }
    let (environment, is_other) = ("a ComputeEnvironment", kind != Kind::ComputeEnvironment);
    for (key, user, is_misplaced) in [
        (
            CANCEL,
            "a Job or a ServiceJob",
            settings.cancel.is_some() && !kind.runs_once(),
        ),
        (REFRESH, environment, settings.refresh.is_some() && is_other),
        (REPLACEMENT, environment, settings.blue_green && is_other),
    ] {
        if is_misplaced {
            return Err(Reason::InvalidAnnotation.because(format!(
                "The annotation {key} is for {user}. Remove it from this {kind}."
            )));
        }
    }
    match settings.ignored.iter().find(|path| !kind.has_field(path)) {
        Some(path) => Err(Reason::InvalidAnnotation.because(format!(
            "The annotation {IGNORE_FIELD_DRIFT} names spec.{path}, which a {kind} does not have."
        ))),
        None => Ok(spec),
    }
}
