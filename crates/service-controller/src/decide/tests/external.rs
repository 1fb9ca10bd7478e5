use ack_batch_api::references::external::{ExternalKind, ExternalStatus};

use super::*;
use crate::{ObjectId, Target, TargetState};

#[test]
fn only_a_healthy_target_brings_a_new_value() {
    let resources = json!({"type": "FARGATE", "subnetRefs": [{"from": {"name": "net"}}]});
    let found = Observed {
        key: "it".to_owned(),
        arn: arn("compute-environment/it"),
        spec: json!({"name": "it", "computeResources": {"type": "FARGATE", "subnets": ["old"]}}),
        tags: strings(MADE),
        ..Observed::default()
    };
    let waits = "Blocked ReferenceNotReady";
    // The target's value, whether it is healthy, and whether it is being deleted.
    for (target, if_new, if_bound) in [
        (Some((Some("old"), true, false)), "Create", "Synced Synced"),
        (Some((Some("old"), false, false)), waits, "Synced Synced"),
        (Some((Some("old"), true, true)), waits, "Synced Synced"),
        (Some((Some("new"), true, false)), "Create", "Update"),
        (Some((Some("new"), false, false)), waits, waits),
        (Some((Some("new"), true, true)), waits, waits),
        (Some((None, true, false)), waits, waits),
        (None, waits, waits),
    ] {
        let state = target.map(|(value, healthy, deleting)| {
            let status = ExternalStatus {
                value: value.map(str::to_owned),
                healthy,
                ..ExternalStatus::default()
            };
            TargetState::of_external(status, deleting)
        });
        let kind = ExternalKind::find("ec2.services.k8s.aws", "Subnet").unwrap();
        let (key, version) = (Key::new("ns", "net"), None);
        let id = ObjectId { kind, key, version };
        let spec = json!({"computeResources": resources});
        let case = |status| Case::new(Kind::ComputeEnvironment, &spec, &[], &status);
        let owned = json!({"ownedFields": ["computeResources.subnets"]});
        let bound =
            case(bound("compute-environment/it", owned)).finding(std::slice::from_ref(&found));
        let words = [case(json!({})), bound].map(|mut case| {
            let (id, state) = (id.clone(), state.clone());
            case.facts.seen.targets.as_mut().unwrap().external = vec![Ok(Target { id, state })];
            case.word()
        });
        assert_eq!(words, [if_new, if_bound], "{target:?}");
    }
}
