//! An edit that AWS refused has set nothing, so undoing it clears nothing.

use batch_sim::{Effect, Fault, fixtures};
use serde_json::{Value, json};

use crate::world::*;

/// Adopts the resource `it` with a spec that sets little, makes an edit in which AWS refuses the
/// value `refused`, and applies the first spec again.
async fn assert_revert_writes_nothing(kind: &str, existing: Value, edit: Value) {
    let world = World::start().await;
    let (aws, ns) = (&world.aws, &world.ns);
    let (create, spec) = match kind {
        "JobDefinition" => (
            "RegisterJobDefinition",
            json!({"containerProperties": {"command": ["echo", "hello"]}}),
        ),
        _ => (
            "CreateComputeEnvironment",
            json!({"computeResources": {"maxvCPUs": 16}}),
        ),
    };
    aws.create(create, existing);
    let refusal = Effect::ClientError("The value is not allowed.".to_owned());
    aws.inject(
        Fault::on_any_write()
            .body_contains("refused")
            .effect(refusal),
    );
    let file = annotated(object(kind, "it", spec), &[(ADOPTION_POLICY, "adopt")]);
    ns.apply(file.clone()).await;
    ns.synced(kind, "it").await;

    let mut edited = file.clone();
    for (section, fields) in edit.as_object().unwrap() {
        for (field, value) in fields.as_object().unwrap() {
            edited["spec"][section][field] = value.clone();
        }
    }
    ns.apply(edited).await;
    ns.because(kind, "it", "Ready", "AWSRefused").await;
    world.resyncs(kind, 2).await;
    assert_eq!(ns.apply(file.clone()).await["spec"], file["spec"]);
    ns.synced(kind, "it").await;
    world.resyncs(kind, 2).await;

    let mut writes = aws.writes();
    // The owner tag goes on before the first change.
    writes.retain(|write| {
        write.operation != "TagResource" || write.body["tags"][OWNER_TAG].is_null()
    });
    for write in writes {
        let (operation, body) = (write.operation, write.body.to_string());
        assert!(
            body.contains("refused"),
            "written to AWS: {operation} {body}"
        );
    }
}

fn environment() -> Value {
    let mut environment = fixtures::ec2_environment("it");
    environment["computeResources"]["ec2KeyPair"] = json!("ops");
    environment["tags"] = json!({"team": "ops"});
    environment
}

#[tokio::test]
async fn a_refused_value_does_not_own_its_field() {
    let edit = json!({"computeResources": {"ec2KeyPair": "refused"}});
    assert_revert_writes_nothing("ComputeEnvironment", environment(), edit).await;
}

#[tokio::test]
async fn a_value_that_aws_has_is_not_owned_through_a_refused_edit() {
    let edit = json!({"computeResources": {"ec2KeyPair": "ops", "placementGroup": "refused"}});
    assert_revert_writes_nothing("ComputeEnvironment", environment(), edit).await;
}

#[tokio::test]
async fn a_value_that_aws_has_is_not_owned_through_a_refused_tag() {
    let edit = json!({"computeResources": {"ec2KeyPair": "ops"}, "tags": {"new": "refused"}});
    assert_revert_writes_nothing("ComputeEnvironment", environment(), edit).await;
}

#[tokio::test]
async fn a_refused_tag_does_not_own_somebody_elses_key() {
    let edit = json!({"tags": {"team": "refused"}});
    assert_revert_writes_nothing("ComputeEnvironment", environment(), edit).await;
}

#[tokio::test]
async fn a_refused_revision_owns_nothing() {
    let mut definition = fixtures::container_definition("it");
    definition["containerProperties"]["user"] = json!("ops");
    let edit = json!({"containerProperties": {"user": "refused"}});
    assert_revert_writes_nothing("JobDefinition", definition, edit).await;
}

#[tokio::test]
async fn undoing_a_partly_refused_edit_undoes_only_what_changed() {
    const KIND: &str = "ComputeEnvironment";
    let world = World::start().await;
    let (aws, ns) = (&world.aws, &world.ns);
    aws.create("CreateComputeEnvironment", environment());
    let refusal = Effect::ClientError("The value is not allowed.".to_owned());
    aws.inject(
        Fault::on("TagResource")
            .body_contains("refused")
            .effect(refusal),
    );
    let spec = json!({"computeResources": {"maxvCPUs": 16}});
    let file = annotated(object(KIND, "it", spec), &[(ADOPTION_POLICY, "adopt")]);
    ns.apply(file.clone()).await;
    ns.synced(KIND, "it").await;

    let mut edited = file.clone();
    edited["spec"] = json!({
        "computeResources": {"maxvCPUs": 32, "ec2KeyPair": "ops"},
        "tags": {"new": "refused"},
    });
    ns.apply(edited).await;
    ns.because(KIND, "it", "Ready", "AWSRefused").await;
    ns.apply(file).await;
    ns.synced(KIND, "it").await;
    let updates = world.bodies("UpdateComputeEnvironment");
    let sent: Vec<_> = updates.iter().map(|it| &it["computeResources"]).collect();
    assert_eq!(sent, [&json!({"maxvCpus": 32}), &json!({"maxvCpus": 16})]);
}
