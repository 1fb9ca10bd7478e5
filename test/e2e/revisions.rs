//! What a new revision carries over, and definitions with a long history.

use batch_sim::{Options, fixtures};
use lab::Cli;
use serde_json::{Value, json};

use crate::world::*;

const KIND: &str = "JobDefinition";

fn on_fargate(name: &str) -> Value {
    let mut request = fixtures::container_definition(name);
    request["platformCapabilities"] = json!(["FARGATE"]);
    request["containerProperties"]["executionRoleArn"] = json!("role");
    request
}

fn current(world: &World, object: &Value) -> Value {
    let arn = text_of(&object["status"]["ackResourceMetadata"]["arn"]);
    world.aws.describe(arn).unwrap()
}

#[tokio::test]
async fn a_definition_leaves_fargate_with_or_without_aws_s_default_in_its_spec() {
    let world = World::start().await;
    for (name, block) in [("kept", json!({})), ("deleted", Value::Null)] {
        world.aws.create("RegisterJobDefinition", on_fargate(name));
        let adopted = world.ns.adopt(KIND, name, json!({"nameOrID": name})).await;
        let default = &adopted["spec"]["containerProperties"]["fargatePlatformConfiguration"];
        assert_eq!(default["platformVersion"], "LATEST");
        assert!(!holds(&adopted, "ACK.Advisory"), "{adopted}");

        let container = json!({"fargatePlatformConfiguration": block});
        let edit = json!({"platformCapabilities": ["EC2"], "containerProperties": container});
        world.ns.patch(KIND, name, json!({"spec": edit})).await;
        let revision = current(&world, &world.ns.synced(KIND, name).await);
        assert_eq!(
            (&revision["revision"], &revision["platformCapabilities"]),
            (&json!(2), &json!(["EC2"]))
        );
    }
    world.assert_silent(KIND, 2).await;
}

#[tokio::test]
async fn fields_that_the_spec_never_set_go_when_an_edit_makes_them_wrong() {
    let world = World::start().await;
    let mut fargate = on_fargate("to-ec2");
    fargate["containerProperties"]["networkConfiguration"] = json!({"assignPublicIp": "ENABLED"});
    fargate["containerProperties"]["ephemeralStorage"] = json!({"sizeInGiB": 40});
    let mut ec2 = fixtures::container_definition("to-fargate");
    ec2["containerProperties"]["privileged"] = json!(true);
    ec2["containerProperties"]["linuxParameters"] =
        json!({"maxSwap": 1, "initProcessEnabled": true});
    let mut tagging = on_fargate("to-eks");
    tagging["propagateTags"] = json!(true);
    let pod = fixtures::eks_definition("")["eksProperties"].take();
    for (request, spec) in [
        (fargate, json!({"platformCapabilities": ["ec2"]})),
        (
            ec2,
            json!({"platformCapabilities": ["FARGATE"], "containerProperties": {"executionRoleARN": "role"}}),
        ),
        (tagging, json!({"eksProperties": pod})),
    ] {
        let name = text_of(&request["jobDefinitionName"]).to_owned();
        world.aws.create("RegisterJobDefinition", request);
        let partial = annotated(
            object(KIND, &name, spec),
            &[(ADOPTION_POLICY, "adopt-or-create")],
        );
        world.ns.create(partial).await;
        assert_eq!(world.ns.synced(KIND, &name).await["status"]["revision"], 2);
    }
    let event = world.ns.event("to-fargate", "Registered").await;
    assert!(
        text_of(&event["message"]).contains("containerProperties.privileged"),
        "{event}"
    );
    let kept = current(&world, &world.ns.synced(KIND, "to-fargate").await);
    assert_eq!(
        kept["containerProperties"]["linuxParameters"]["initProcessEnabled"],
        true
    );
    world.assert_silent(KIND, 2).await;
}

#[tokio::test]
async fn the_right_revision_is_found_in_a_long_history() {
    let options = Options {
        page_size: 20,
        ..Options::default()
    };
    let world = World::start_with(options, json!({})).await;
    let (aws, ns) = (&world.aws, &world.ns);
    let image = |number: u32| json!(format!("app:{number}"));
    for name in ["equal", "pinned", "newest"] {
        for number in 1..=90 {
            let mut request = fixtures::container_definition(name);
            request["containerProperties"]["image"] = image(number);
            aws.create("RegisterJobDefinition", request);
        }
    }
    let spec = json!({"containerProperties": {"image": image(33)}});
    let equal = annotated(object(KIND, "equal", spec), &[(ADOPTION_POLICY, "adopt")]);
    let mut manifest = ns.create(equal).await;
    ns.adopt(KIND, "pinned", json!({"nameOrID": "pinned:7"}))
        .await;
    ns.adopt(KIND, "newest", json!({"nameOrID": "newest"}))
        .await;
    for (name, revision) in [("equal", 33), ("pinned", 7), ("newest", 90)] {
        let object = ns.synced(KIND, name).await;
        assert_eq!(object["status"]["revision"], revision);
        let advisory = text_of(&condition(&object, "ACK.Advisory")["message"]);
        assert_eq!(advisory.contains("registered revision 90"), revision < 90);
    }
    manifest["metadata"]["managedFields"].take();
    let cli = Cli::new(BINARY, &aws.url());
    cli.run_with_stdin(&["plan", "-f-"], manifest.to_string())
        .await
        .succeeded();
    assert_eq!(world.writes(), [""; 0]);

    for number in 91..=94 {
        let edit = json!({"spec": {"containerProperties": {"image": image(number)}}});
        ns.patch(KIND, "pinned", edit).await;
        assert_eq!(
            ns.synced(KIND, "pinned").await["status"]["revision"],
            number
        );
    }
    ns.annotate(KIND, "pinned", DELETION_POLICY, "delete").await;
    ns.remove(KIND, "pinned").await;
    let gone = world.bodies("DeregisterJobDefinition");
    let gone: Vec<_> = gone
        .iter()
        .map(|it| last_segment(text_of(&it["jobDefinition"])))
        .collect();
    assert_eq!(gone, [7, 91, 92, 93, 94].map(|it| format!("pinned:{it}")));
}
