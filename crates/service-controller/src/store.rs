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

/// Stores the status and then the metadata, each only if the object has not changed.
///
/// If the second write fails the first is taken back, or a call that was never sent would have to
/// be searched for. `before` is then the record to keep.
pub(crate) async fn both(
    writer: &mut ObjectWriter<'_>,
    kind: Kind,
    record: &Record,
    before: Option<&Record>,
) -> Result<(), WriteError> {
    let stored = writer.object().status().unwrap_or_default();
    let with_conditions = |record: &Record| Status {
        conditions: stored.conditions.clone(),
        ..record.clone().into_status()
    };
    let status = with_conditions(record);
    if status != stored {
        writer.set_status_strictly(&json!(status)).await?;
    }
    let result = metadata(writer, kind, record).await;
    if let (Err(_), Some(before)) = (&result, before) {
        drop(writer.set_status(&json!(with_conditions(before))).await);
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

pub(crate) async fn remove_finalizer(
    writer: &mut ObjectWriter<'_>,
    kind: Kind,
) -> Result<(), WriteError> {
    let mut finalizers = writer.object().finalizers.clone();
    finalizers.retain(|finalizer| *finalizer != kind.finalizer());
    writer
        .patch(json!({"metadata": {"finalizers": finalizers}}))
        .await
}
