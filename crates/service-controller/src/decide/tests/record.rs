use ack_batch_api::annotations::{
    ADOPTED, ADOPTION_FIELDS, JOB_ID, PAUSED, REGISTER_INTENT, RESOURCE_ID, SUBMIT_INTENT,
    SubmitIntent,
};

use super::*;

/// What must outlast the loss of either the annotations or the status.
fn essentials(record: &Record) -> Value {
    let id = record.job_id().or(record.unconfirmed_job_id.as_deref());
    let registering = record.registering.map(|it| it.since);
    json!([
        record.adopted,
        id,
        record.intent,
        record.resource_id,
        registering
    ])
}

#[test]
fn whichever_half_survives_restores_the_other() {
    let intent = json!(SubmitIntent {
        abandoned: true,
        ..SubmitIntent::default()
    })
    .to_string();
    let marked = (ADOPTED, "true");
    let table: &[(_, Pairs)] = &[
        (Kind::Job, &[(SUBMIT_INTENT, &intent)]),
        (Kind::Job, &[(JOB_ID, "id")]),
        (
            Kind::Job,
            &[marked, (ADOPTION_FIELDS, r#"{"jobID": "id"}"#)],
        ),
        (Kind::JobDefinition, &[(REGISTER_INTENT, NOW)]),
        (Kind::ComputeEnvironment, &[marked, (RESOURCE_ID, "uuid")]),
    ];
    for &(kind, annotations) in table {
        let restored = Case::new(kind, &json!({}), annotations, &json!({})).record;
        assert_ne!(essentials(&restored), essentials(&Record::default()));

        let status = json!(restored.clone().into_status());
        let replaced = Case::new(kind, &json!({}), &[(PAUSED, "true")], &status);
        assert_eq!(replaced.word(), "Store", "{annotations:?}");

        let changes = replaced.record.annotation_changes(kind, &StringMap::new());
        let annotations: Vec<_> = changes
            .iter()
            .map(|(key, value)| (*key, value.as_deref().unwrap()))
            .collect();
        let restored_again = Case::new(kind, &json!({}), &annotations, &json!({})).record;
        assert_eq!(
            essentials(&restored_again),
            essentials(&restored),
            "{annotations:?}"
        );
    }
}

#[test]
fn a_stored_status_comes_back_whole() {
    let status = bound(
        "job-definition/it:2",
        json!({
            "conditions": [], "name": "it", "adopted": true, "writerOf": "it", "revision": 2,
            "ownedFields": ["type"], "ownedRevisions": [1, 2], "appliedValues": {"a": "1"},
            "registeringSince": NOW, "registeringAfter": 2, "referencedQueue": "q",
            "unconfirmedWrite": {"at": NOW, "fields": {"spec": "1", "deletion": "disable", "tags.a": "2"}},
        }),
    );
    let record = Case::new(Kind::JobDefinition, &json!({}), &[], &status).record;
    assert_eq!(json!(record.into_status()), status);
}
