//! References to the objects of other ACK controllers.

use batch_sim::fixtures;
use lab::Cli;
use serde_json::{Value, json};

use super::ack::{install, install_most, make, report};
use super::*;
use crate::capacity::{REPLACEMENT, environments, pool};
use crate::estate::definition;
use crate::plan_base::{Change, actions};

const ENVIRONMENT: &str = "ComputeEnvironment";
const RESOLVED: &str = "ACK.ReferencesResolved";

fn on_subnets(names: &[&str]) -> Value {
    let mut spec = pool("loses");
    spec["computeResources"]["subnetRefs"] = names.iter().map(|it| reference(it)).collect();
    spec
}

fn as_role(role: Value) -> Value {
    let mut spec = definition("a");
    spec["containerProperties"]["jobRoleRef"] = role;
    spec
}

#[tokio::test]
async fn every_reference_waits_by_watch_and_reaches_aws_but_never_the_spec() {
    install_most().await;
    let (world, _) = plain().await;
    let (ns, to) = (&world.ns, reference("it"));
    let is_watched = |group: &str| {
        let requests = world.controller.proxy().requests();
        requests
            .iter()
            .any(|it| it.path.contains(&format!("/{group}.services.k8s.aws/")))
    };
    assert!(!["ec2", "iam", "eks", "efs"].into_iter().any(is_watched));

    let mut spot = on_subnets(&["it", "second"]);
    spot["serviceRoleRef"] = to.clone();
    spot["eksConfiguration"] = json!({"eksClusterRef": to, "kubernetesNamespace": "batch"});
    let resources = &mut spot["computeResources"];
    resources["type"] = json!("SPOT");
    resources["securityGroupRefs"] = json!([to]);
    resources["instanceRoleRef"] = to.clone();
    resources["spotIAMFleetRoleRef"] = to.clone();
    let overrides = json!([{"launchTemplateRef": to, "targetInstanceTypes": ["m5"]}]);
    resources["launchTemplate"] =
        json!({"launchTemplateRef": to, "launchTemplateName": "loses", "overrides": overrides});
    let made = ns.create(object(ENVIRONMENT, "it", spot)).await;
    ns.because(ENVIRONMENT, "it", RESOLVED, "ReferenceNotReady")
        .await;
    assert!(is_watched("ec2") && !is_watched("efs"));

    let mut tasks = fixtures::ecs_definition("")["ecsProperties"].take();
    let task = &mut tasks["taskProperties"][0];
    (task["taskRoleRef"], task["executionRoleRef"]) = (to.clone(), to.clone());
    task["volumes"] = json!([{"name": "data", "efsVolumeConfiguration": {"fileSystemRef": to}}]);
    ns.create(object(
        "JobDefinition",
        "it",
        json!({"ecsProperties": tasks}),
    ))
    .await;
    let (role, profile) = (
        format!("{IAM}:role/it"),
        format!("{IAM}:instance-profile/it"),
    );
    let eks = format!(
        "arn:aws:eks:{}:{}:cluster/it",
        batch_sim::REGION,
        batch_sim::ACCOUNT
    );
    for (kind, value) in [
        ("Subnet", "subnet-1"),
        ("SecurityGroup", "sg-1"),
        ("LaunchTemplate", "lt-1"),
        ("InstanceProfile", &profile),
        ("IAMRole", &role),
        ("Cluster", &eks),
        ("FileSystem", "fs-1"),
    ] {
        make(ns, kind, "it", value).await;
    }
    ns.synced("JobDefinition", "it").await;
    assert_eq!(world.writes(), ["RegisterJobDefinition"]);
    make(ns, "Subnet", "second", "subnet-2").await;
    assert_eq!(ns.synced(ENVIRONMENT, "it").await["spec"], made["spec"]);

    let sent = json!([
        world.bodies("CreateComputeEnvironment")[0],
        world.bodies("RegisterJobDefinition")[0]
    ]);
    let template = json!({"launchTemplateId": "lt-1", "overrides": [{"launchTemplateId": "lt-1", "targetInstanceTypes": ["m5"]}]});
    for (pointer, expected) in [
        ("/0/serviceRole", json!(role)),
        ("/0/eksConfiguration/eksClusterArn", json!(eks)),
        (
            "/0/computeResources/subnets",
            json!(["subnet-1", "subnet-2"]),
        ),
        ("/0/computeResources/securityGroupIds", json!(["sg-1"])),
        ("/0/computeResources/instanceRole", json!(profile)),
        ("/0/computeResources/spotIamFleetRole", json!(role)),
        ("/0/computeResources/launchTemplate", template),
        ("/1/ecsProperties/taskProperties/0/taskRoleArn", json!(role)),
        (
            "/1/ecsProperties/taskProperties/0/executionRoleArn",
            json!(role),
        ),
        (
            "/1/ecsProperties/taskProperties/0/volumes/0/efsVolumeConfiguration/fileSystemId",
            json!("fs-1"),
        ),
    ] {
        assert_eq!(sent.pointer(pointer), Some(&expected), "{pointer}");
    }
}

#[tokio::test]
async fn a_target_that_goes_or_turns_unhealthy_changes_nothing_and_is_not_needed_for_deletion() {
    install_most().await;
    let (world, _) = start(|_| json!({"reconcile": {"defaultResyncPeriod": 1}})).await;
    let ns = &world.ns;
    make(ns, "Subnet", "a", "subnet-a").await;
    make(ns, "Subnet", "b", "subnet-b").await;
    let mut literal = pool("subnet-a");
    literal["computeResources"]["subnets"] = json!(["subnet-a", "subnet-b"]);
    ns.create(object(ENVIRONMENT, "plain", literal)).await;
    let rolling = object(ENVIRONMENT, "rolling", on_subnets(&["a", "b"]));
    ns.create(annotated(rolling, &[(REPLACEMENT, "blue-green")]))
        .await;
    let all = async |reason: &str, words: &str| {
        for name in ["plain", "rolling"] {
            let is_so = |it: &Value| {
                let ready = condition(it, "Ready");
                ready["reason"] == reason && text_of(&ready["message"]).contains(words)
            };
            ns.wait_for(ENVIRONMENT, name, words, is_so).await;
        }
    };
    all("Synced", "").await;
    world.clear_logs();

    ns.patch(
        ENVIRONMENT,
        "plain",
        json!({"spec": on_subnets(&["a", "b"])}),
    )
    .await;
    report(ns, "Subnet", "b", "subnet-b", false).await;
    ns.synced(ENVIRONMENT, "plain").await;
    world.resyncs(ENVIRONMENT, 2).await;
    all("Synced", "").await;
    report(ns, "Subnet", "b", "subnet-new", false).await;
    all("ReferenceNotReady", "is not synced yet").await;
    ns.remove("Subnet", "b").await;
    all("ReferenceNotReady", "does not exist").await;
    make(ns, "Subnet", "b", "subnet-b").await;
    all("Synced", "").await;
    assert_eq!(world.writes(), [""; 0]);
    world.assert_silent(ENVIRONMENT, 2).await;

    report(ns, "Subnet", "b", "subnet-new", true).await;
    let moved = async || (world.aws.count("UpdateComputeEnvironment") > 0).then_some(());
    lab::eventually("a healthy target's new value to be sent", moved).await;
    for name in ["a", "b"] {
        ns.remove("Subnet", name).await;
    }
    for name in ["plain", "rolling"] {
        ns.delete(ENVIRONMENT, name).await;
    }
    for name in ["plain", "rolling"] {
        ns.wait_gone(ENVIRONMENT, name).await;
    }
    assert_eq!(environments(&world.aws), ["env"]);
}

#[tokio::test]
async fn a_reference_obeys_allow_from_the_region_and_the_tenant_policy() {
    install_most().await;
    let (world, other) = plain().await;
    let (ns, kind) = (&world.ns, "JobDefinition");
    allow(
        ns,
        json!({"manage": {kind: ["*"]}, "roles": ["arn:aws:iam::*:role/onco/*"]}),
    )
    .await;
    make(&other, "IAMRole", "it", &format!("{IAM}:role/admin")).await;
    let role = json!({"from": {"name": "it", "namespace": other.name()}});
    ns.create(object(kind, "it", as_role(role))).await;
    ns.because(kind, "it", "ACK.Terminal", "NamespaceForbidden")
        .await;
    other
        .annotate_namespace("batch.services.k8s.aws/allow-from", ns.name())
        .await;
    denied(ns, kind, "it", "spec.containerProperties.jobRoleRef").await;

    other.create(object("Subnet", "far", Value::Null)).await;
    let status = json!({
        "subnetID": "subnet-1",
        "ackResourceMetadata": {"region": "eu-north-1"},
        "conditions": [{"type": "ACK.ResourceSynced", "status": "True"}],
    });
    other
        .patch_status("Subnet", "far", json!({"status": status}))
        .await;
    other
        .create(object(ENVIRONMENT, "it", on_subnets(&["far"])))
        .await;
    let message = other
        .because(ENVIRONMENT, "it", "ACK.Terminal", "InvalidSpec")
        .await;
    assert!(message.contains("region eu-north-1"), "{message}");
    assert_eq!(world.writes(), [""; 0]);

    report(
        &other,
        "IAMRole",
        "it",
        &format!("{IAM}:role/onco/it"),
        true,
    )
    .await;
    ns.synced(kind, "it").await;
}

#[tokio::test]
async fn a_missing_right_and_a_missing_crd_are_conditions_that_heal() {
    let (aws, ns) = (
        Simulator::start().await.unwrap(),
        cluster().namespace("healing").await,
    );
    let mut values =
        json!({"installScope": "namespace", "crds": {"install": false, "installShared": false}});
    cluster()
        .install_chart("ack-batch", ns.name(), values.clone())
        .await;
    let controller = brisk(cluster(), &aws.url()).release("ack-batch", ns.name());
    let controller = controller.values(values.clone()).start().await;
    let (kind, mut spec) = ("JobDefinition", definition("a"));
    let efs = json!({"fileSystemID": "fs-1", "transitEncryption": "ENABLED", "authorizationConfig": {"accessPointRef": reference("it")}});
    spec["containerProperties"]["volumes"] =
        json!([{"name": "data", "efsVolumeConfiguration": efs}]);
    ns.create(object(kind, "it", spec)).await;
    let says = async |words: &str| {
        let is_so = |it: &Value| {
            let condition = condition(it, RESOLVED);
            condition["status"] == "False" && text_of(&condition["message"]).contains(words)
        };
        ns.wait_for(kind, "it", words, is_so).await;
    };
    says("rbac.ackReferences").await;
    assert_eq!(controller.probe("/readyz").await.unwrap().0, 200);

    values["rbac"] = json!({"ackReferences": true});
    cluster()
        .install_chart("ack-batch", ns.name(), values)
        .await;
    says("accesspoints.efs.services.k8s.aws is not installed").await;
    install("efs", "AccessPoint").await;
    says("does not exist").await;
    make(&ns, "AccessPoint", "it", "fsap-1").await;
    ns.synced(kind, "it").await;
    assert!(
        aws.writes()[0]
            .body
            .to_string()
            .contains(r#""accessPointId":"fsap-1""#)
    );
}

#[tokio::test]
async fn plan_says_what_it_cannot_compare_and_takes_an_edited_reference_for_a_change() {
    let aws = Simulator::start().await.unwrap();
    seed(&aws);
    let cli = Cli::new(BINARY, &aws.url());
    let environment = |subnet, most: u32| {
        let resources = json!({"maxvCPUs": most, "subnetRefs": [reference(subnet)]});
        annotated(
            object(ENVIRONMENT, "env", json!({"computeResources": resources})),
            &[(ADOPTED, "true")],
        )
    };
    for (new, expected, is_uncertain) in [
        (environment("a", 16), "env nothing", false),
        (environment("a", 32), "env in-place", false),
        (environment("b", 16), "env replaces-instances", true),
    ] {
        let plan = Change::of(&[environment("a", 16)], &[new])
            .json(&cli, &[])
            .await;
        assert_eq!(
            (&*actions(&plan), &plan["uncertain"]),
            (expected, &json!(is_uncertain)),
            "{plan:#}"
        );
        let notes = plan["objects"][0]["notes"].to_string();
        assert!(
            notes.contains("cannot compare computeResources.subnets"),
            "{notes}"
        );
    }
    let sample = lab::repository_root().join("config/samples/ack-references");
    let output = cli
        .run(&[
            "plan",
            "-f",
            sample.to_str().unwrap(),
            "--fail-on",
            "refused",
        ])
        .await;
    assert!(output.status.success(), "{output:?}");
}

#[tokio::test]
async fn plan_tells_an_edited_reference_from_its_neighbours_and_from_a_new_order() {
    let aws = Simulator::start().await.unwrap();
    let mut existing = fixtures::container_definition("it");
    let volume =
        |name, field: &str, value| json!({"name": name, "efsVolumeConfiguration": {field: value}});
    existing["containerProperties"]["jobRoleArn"] = json!(format!("{IAM}:role/old"));
    existing["containerProperties"]["volumes"] =
        json!(["a", "b"].map(|it| volume(it, "fileSystemId", json!("fs-1"))));
    aws.create("RegisterJobDefinition", existing);
    seed(&aws);
    let input = |role, second, subnets: [&str; 2]| {
        let volumes = [("a", "first"), ("b", second)]
            .map(|(name, to)| volume(name, "fileSystemRef", reference(to)));
        let container = json!({"jobRoleRef": reference(role), "volumes": volumes});
        let resources = json!({"subnetRefs": subnets.map(reference)});
        let policy = json!({
            "namespaceSelector": {"names": []},
            "manage": {"JobDefinition": ["*"], ENVIRONMENT: ["*"]},
            "roles": ["arn:aws:iam::*:role/onco/*"],
        });
        [
            object(
                "JobDefinition",
                "it",
                json!({"containerProperties": container}),
            ),
            object(ENVIRONMENT, "env", json!({"computeResources": resources})),
            object("TenantPolicy", "all", policy),
        ]
        .map(|it| annotated(it, &[(ADOPTED, "true")]))
    };
    let mut with_image = input("new", "second", ["a", "b"]);
    with_image[0]["spec"]["containerProperties"]["image"] = json!("new");
    for (new, expected) in [
        (
            input("old", "second", ["b", "a"]),
            "it nothing, env nothing",
        ),
        (
            input("old", "third", ["a", "b"]),
            "it new-revision, env nothing",
        ),
        (with_image, "it new-revision, env nothing"),
    ] {
        let change = Change::of(&input("old", "second", ["a", "b"]), &new);
        let plan = change.json(&Cli::new(BINARY, &aws.url()), &[]).await;
        assert_eq!(actions(&plan), expected, "{plan:#}");
    }
}
