//! Specs as people bring them: in AWS's spelling, in any case, and of any size.

use batch_sim::{Options, Simulator, fixtures, request_members};
use lab::Cli;
use serde_json::{Value, json};

use crate::specs::{Generator, KINDS, create_call, is_refused, schema};
use crate::world::*;

#[test]
fn every_member_of_aws_s_requests_is_a_field_or_is_refused() {
    let mut refused = 0;
    for (kind, _, operation, _) in KINDS {
        let root = schema(kind);
        for (path, _) in request_members(operation) {
            let mut schema = &root;
            for member in &path {
                schema = schema.get("items").unwrap_or(schema);
                schema = &schema["properties"][member];
                if is_refused(schema) {
                    refused += 1;
                    break;
                }
            }
            // These say nothing of what is to be made.
            let is_bookkeeping =
                ["clientToken", "status", "batchImageStatus"].contains(path.last().unwrap());
            assert!(
                is_bookkeeping || !schema.is_null(),
                "{kind} would drop {path:?}"
            );
        }
    }
    assert!(refused > 50, "{refused}");
}

#[tokio::test]
async fn aws_s_spelling_is_refused_with_ours_even_without_strict_validation() {
    let world = World::start().await;
    let mut definition = fixtures::container_definition("pasted");
    definition["containerProperties"]["jobRoleArn"] = json!("role");
    let volume = json!({"name": "data", "s3filesVolumeConfiguration": {"fileSystemArn": "a"}});
    definition["containerProperties"]["volumes"] = json!([volume]);
    let environment = fixtures::ec2_environment("pasted");
    for (kind, spec, ours) in [
        (
            "JobDefinition",
            definition,
            ["name", "jobRoleARN", "s3FilesVolumeConfiguration"],
        ),
        (
            "ComputeEnvironment",
            environment,
            ["name", "maxvCPUs", "securityGroupIDs"],
        ),
    ] {
        let mut pasted = object(kind, "pasted", spec);
        let refusal = world.ns.try_create(pasted.clone()).await.unwrap_err();
        pasted["apiVersion"] = format!("{GROUP}/v1alpha1").into();
        let cli = Cli::new(BINARY, &world.aws.url());
        let errors = cli
            .run_with_stdin(&["plan", "-f-"], pasted.to_string())
            .await
            .failed();
        for field in ours {
            let advice = format!("this is AWS's spelling; write {field}");
            assert!(refusal.message.contains(&advice), "{}", refusal.message);
            assert!(errors.contains(&advice), "{errors}");
        }
    }
}

#[tokio::test]
async fn every_field_of_a_pasted_description_is_taken_or_has_its_way_out() {
    let options = Options {
        check_combinations: false,
        enforce_quotas: false,
        ..Options::default()
    };
    let aws = Simulator::start_with(options).await.unwrap();
    let cli = Cli::new(BINARY, &aws.url());
    let mut generator = Generator::new(&aws, 1, 1.0);
    // A job's description has little in common with the call that submits it.
    for (kind, ..) in KINDS.iter().filter(|it| !it.0.ends_with("Job")) {
        let (operation, body) = create_call(kind, &generator.spec(kind, "pasted"));
        let described = aws.describe(&aws.create(operation, body)).unwrap();
        let mut pasted = object(kind, "pasted", described);
        pasted["apiVersion"] = format!("{GROUP}/v1alpha1").into();
        let errors = cli
            .run_with_stdin(&["plan", "-f-"], pasted.to_string())
            .await
            .failed();
        assert!(errors.contains("AWS reports this field"), "{errors}");
        assert!(!errors.contains("no such field"), "{errors}");
    }
}

#[tokio::test]
async fn no_enumerated_value_is_drift_by_its_case() {
    let world = World::start().await;
    let resources = json!({
        "type": "spot", "allocationStrategy": "Spot_Capacity_Optimized", "minvCPUs": 0, "maxvCPUs": 8,
        "instanceTypes": ["Optimal"], "instanceRole": "node", "subnets": ["a"], "securityGroupIDs": ["b"],
        "ec2Configuration": [{"imageType": "ecs_al2023"}],
    });
    let container = json!({
        "image": "a", "executionRoleARN": "role", "logConfiguration": {"logDriver": "AWSLOGS"},
        "resourceRequirements": [{"type": "vcpu", "value": "1"}, {"type": "Memory", "value": "2048"}],
    });
    let order = json!([{"order": 1, "computeEnvironmentRef": reference("it")}]);
    let objects = [
        (
            "ComputeEnvironment",
            json!({"type": "managed", "state": "enabled", "computeResources": resources}),
        ),
        (
            "JobQueue",
            json!({"state": "disabled", "jobQueueType": "ecs", "priority": 1, "computeEnvironmentOrder": order}),
        ),
        (
            "ConsumableResource",
            json!({"resourceType": "non_replenishable", "totalQuantity": 1}),
        ),
        (
            "JobDefinition",
            json!({"type": "Container", "platformCapabilities": ["fargate"], "containerProperties": container}),
        ),
    ];
    for (kind, spec) in &objects {
        world.ns.create(object(kind, "it", spec.clone())).await;
        assert_eq!(world.ns.synced(kind, "it").await["spec"], *spec);
    }
    assert_eq!(world.writes().len(), objects.len(), "{:?}", world.writes());
    world.assert_silent("JobDefinition", 2).await;

    let edit =
        json!({"computeResources": {"type": "ec2", "allocationStrategy": "best_fit_progressive"}});
    world
        .ns
        .patch("ComputeEnvironment", "it", json!({"spec": edit}))
        .await;
    let environment = world.ns.synced("ComputeEnvironment", "it").await;
    assert_eq!(environment["status"]["capacityType"], "EC2");
}

#[tokio::test]
async fn a_spec_past_the_limit_is_refused_in_a_condition_and_can_be_mended_or_deleted() {
    let world = World::start().await;
    world.seed();
    let ns = &world.ns;
    let variables = |count: usize| {
        let all = (0..count).map(|number| json!({"name": format!("V{number}"), "value": "1"}));
        json!({"environment": all.collect::<Value>()})
    };
    ns.adopt("JobDefinition", "def", json!({"nameOrID": "def"}))
        .await;
    let grown = json!({"spec": {"containerProperties": variables(10_000)}});
    let mut definition = ns.patch("JobDefinition", "def", grown).await;
    let job = json!({"jobQueue": "queue", "jobDefinition": "def", "containerOverrides": variables(10_000)});
    ns.create(object("Job", "job", job)).await;
    for (kind, name) in [("JobDefinition", "def"), ("Job", "job")] {
        let message = ns.because(kind, name, "ACK.Terminal", "InvalidSpec").await;
        assert!(message.contains("over the limit of 256 KiB"), "{message}");
    }
    definition["metadata"] = json!({"name": "def"});
    let cli = Cli::new(BINARY, &world.aws.url());
    let plan = cli
        .run_with_stdin(&["plan", "-f-"], definition.to_string())
        .await;
    assert!(
        plan.stdout.contains("over the limit of 256 KiB"),
        "{plan:?}"
    );
    assert_eq!(world.writes(), [""; 0]);

    ns.remove("JobDefinition", "def").await;
    let mended = json!({"spec": {"containerOverrides": variables(200)}});
    ns.patch("Job", "job", mended).await;
    ns.synced("Job", "job").await;
}
