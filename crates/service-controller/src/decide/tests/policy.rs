use ack_batch_api::annotations::{CANCEL, DELETION_POLICY, JOB_ID, READ_ONLY};
use ack_batch_api::tenant_policy::{Permissions, Policy};

use super::*;
use crate::{ObjectId, Target, TargetState};

fn under(mut case: Case, spec: &Value) -> Case {
    let mut spec = spec.clone();
    spec["namespaceSelector"] = json!({"names": ["ns"]});
    let policies = [Policy::read("p", &spec).into()];
    case.facts.permissions = Permissions::of("ns", &StringMap::new(), &policies, false);
    case
}

#[test]
fn a_refused_object_is_deleted_without_a_write_unless_the_policy_is_in_doubt() {
    let (manage, only_use) = (
        json!({"manage": {"JobQueue": ["it"]}}),
        json!({"use": {"JobQueue": ["it"]}}),
    );
    let (unreadable, left) = (json!({"roles": 1}), "RemoveFinalizer with a warning");
    let retain: Pairs = &[(DELETION_POLICY, "retain")];
    for (policy, annotations, expected) in [
        (&manage, &[][..], ["Update", "Delete"]),
        (&only_use, &[], ["Terminal PolicyDenied", left]),
        (&only_use, retain, ["Terminal PolicyDenied", left]),
        (
            &only_use,
            &[(READ_ONLY, "true")],
            ["Synced Synced", "RemoveFinalizer"],
        ),
        (&unreadable, &[], ["Terminal PolicyDenied"; 2]),
        (&unreadable, retain, ["Terminal PolicyDenied", left]),
    ] {
        let words = [false, true].map(|deleting| {
            let status = bound("job-queue/it", json!({}));
            let case = Case::new(
                Kind::JobQueue,
                &json!({"priority": 2}),
                annotations,
                &status,
            );
            let mut case = under(case.finding(&[queue(MADE)]), policy);
            case.facts.deleting = deleting;
            case.word()
        });
        assert_eq!(words, expected, "{policy} {annotations:?}");
    }
}

#[test]
fn a_job_that_aws_has_goes_by_its_queue_and_by_who_submitted_it() {
    let sibling: Pairs = &[(tags::OWNER, "cluster/ns/other"), (tags::UID, "other")];
    let elsewhere: Pairs = &[(tags::OWNER, "another/ns/it"), (tags::UID, "other")];
    let (usable, adoptable) = (
        json!({"use": {"JobQueue": ["q"]}}),
        json!({"adoptJobsFrom": ["q"]}),
    );
    for (policy, tags, is_allowed) in [
        (&usable, MADE, true),
        (&usable, sibling, true),
        (&usable, elsewhere, false),
        // An edit to its tags has marked a job that was adopted while that was allowed.
        (&usable, &[OWNER], false),
        (&usable, &[], false),
        (&adoptable, &[], true),
        (&adoptable, MADE, true),
        (&json!({"use": {"JobQueue": ["claimed"]}}), MADE, false),
    ] {
        let mut found = job(tags);
        found.details.insert("jobQueue".to_owned(), "q".into());
        let annotations = [(JOB_ID, "id"), (CANCEL, "Enough")];
        let status = json!({"unconfirmedJobID": "id"});
        let case = Case::new(
            Kind::Job,
            &json!({"jobQueue": "claimed"}),
            &annotations,
            &status,
        );
        let case = under(case.finding(&[found]), policy);
        let is_denied = case.word() == "Terminal PolicyDenied";
        assert_eq!(!is_denied, is_allowed, "{policy} {tags:?}");
        assert!(is_allowed || case.decide().record == case.record);
    }
}

#[test]
fn a_reference_to_an_environment_goes_by_its_first_name() {
    let order = json!([{"order": 1, "computeEnvironmentRef": {"from": {"name": "object"}}}]);
    for (pattern, expected) in [("pool", "Create"), ("object", "Terminal PolicyDenied")] {
        let spec = json!({"computeEnvironmentOrder": order});
        let policy =
            json!({"manage": {"JobQueue": ["*"]}, "use": {"ComputeEnvironment": [pattern]}});
        let mut case = under(Case::new(Kind::JobQueue, &spec, &[], &json!({})), &policy);
        let (kind, key, version) = (Kind::ComputeEnvironment, Key::new("ns", "object"), None);
        let state = Some(TargetState {
            synced: true,
            name: Some("pool".to_owned()),
            value: Some(arn("compute-environment/pool-0123abcd")),
            ..TargetState::default()
        });
        let id = ObjectId { kind, key, version };
        case.facts.seen.targets.as_mut().unwrap().links = vec![Ok(Target { id, state })];
        assert_eq!(case.word(), expected);
    }
}
