//! Writes a record to its object, and the spec and finalizer that go with it.

use ack_batch_api::Kind;
use ack_batch_api::conditions::{Reason, list};
use ack_batch_api::status::Status;
use ack_batch_aws::missing_fields;
use ack_batch_runtime::{EventType, Object, ObjectWriter, WriteError};
use serde_json::{Value, json};

use crate::Record;

/// The patch that gives an object the record's annotations and finalizer, or null if it has them.
pub(crate) fn metadata_patch(kind: Kind, record: &Record, object: &Object) -> Value {
    let mut patch = Value::Null;
    for (key, value) in record.annotation_changes(kind, &object.annotations) {
        patch["metadata"]["annotations"][key] = value.into();
    }
    let finalizer = kind.finalizer();
    if record.needs_finalizer() && !object.deleting && !object.finalizers.contains(&finalizer) {
        patch["metadata"]["finalizers"] = json!([&object.finalizers[..], &[finalizer]].concat());
    }
    patch
}

/// Stores the annotations and the finalizer, if the object has not changed.
pub(crate) async fn metadata(
    writer: &mut ObjectWriter<'_>,
    kind: Kind,
    record: &Record,
) -> Result<(), WriteError> {
    match metadata_patch(kind, record, writer.object()) {
        Value::Null => Ok(()),
        patch => writer.patch(patch).await,
    }
}

/// Stores the record in the status, beside the conditions that are there, if the object has not changed.
pub(crate) async fn status(
    writer: &mut ObjectWriter<'_>,
    record: &Record,
) -> Result<(), WriteError> {
    let stored = writer.object().status().unwrap_or_default();
    let status = Status {
        conditions: stored.conditions.clone(),
        mode: stored.mode.clone(),
        ..record.clone().into_status()
    };
    if status == stored {
        return Ok(());
    }
    writer.set_status_strictly(&json!(status)).await
}

/// Stores the record of a call that is about to be sent, if the object has not changed.
///
/// The status goes last. The API server can miss a finalizer that arrives while it deletes the
/// object, and that write then fails. The annotations go back to `before` if it does, or a call
/// that was never sent would have to be searched for.
pub(crate) async fn attempt(
    writer: &mut ObjectWriter<'_>,
    kind: Kind,
    record: &Record,
    before: &Record,
) -> Result<(), WriteError> {
    metadata(writer, kind, record).await?;
    let result = status(writer, record).await;
    if result.is_err() {
        let undo = &metadata_patch(kind, before, writer.object())["metadata"]["annotations"];
        if !undo.is_null() {
            drop(writer.annotate(undo).await);
        }
    }
    result
}

/// Copies AWS's spec into the object, in one write with the marks of its adoption.
pub(crate) async fn fill(
    writer: &mut ObjectWriter<'_>,
    kind: Kind,
    record: &Record,
    spec: &Value,
) -> Result<(), WriteError> {
    let mut patch = metadata_patch(kind, record, writer.object());
    patch["spec"] = spec.clone();
    let pruned = writer.patch_whole(patch, missing_fields).await?;
    if !pruned.is_empty() {
        let message = format!(
            "The installed CRD lacks {}, so that is left to AWS. Upgrade the CRDs.",
            list(&pruned)
        );
        writer.event(
            EventType::Warning,
            Reason::UnsupportedFields.word(),
            &message,
        );
    }
    Ok(())
}
