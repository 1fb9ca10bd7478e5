//! What recordings and reports show of AWS, beyond its manual.

use batch_sim::{Options, Wording, fixtures};
use serde_json::{Value, json};

use crate::{estate, ok, paused, paused_with, paused_with_opposite_quirks, refused, with};

const CREATE: &str = "CreateComputeEnvironment";
const REGISTER: &str = "RegisterJobDefinition";

fn set(mut request: Value, holder: &str, member: &str, value: Value) -> Value {
    request[holder][member] = value;
    request
}

#[tokio::test]
async fn each_refusal_is_marked_and_the_unverified_ones_can_be_reworded() {
    let (plain, quirky) = (paused().await, paused_with_opposite_quirks().await);
    let all = paused_with(Options {
        reword_all: true,
        ..Options::default()
    })
    .await;
    let definition = || fixtures::container_definition("d");
    let platform = json!({"platformVersion": "LATEST"});
    let (unmanaged, old_image) = (
        json!({"serviceRole": null}),
        json!([{"imageType": "ECS_AL2"}]),
    );
    #[rustfmt::skip]
    let table = [
        ("CreateJobQueue", fixtures::service_queue("q", "no"), Wording::Aws, "Service environments must be created"),
        ("SubmitJob", fixtures::job("j", "no", "no:1"), Wording::Aws, "job-definition/no:1 not found."),
        ("SubmitJob", fixtures::job("j", "no", "no"), Wording::Aws, "JobDefinition name no does not exist"),
        ("DescribeServiceJob", json!({"jobId": "no"}), Wording::Aws, "service-job/no does not exist"),
        ("UpdateJobQueue", json!({"jobQueue": "no"}), Wording::Aws, "job-queue/no does not exist"),
        (REGISTER, set(definition(), "containerProperties", "fargatePlatformConfiguration", platform), Wording::Aws, "not applicable for EC2."),
        (REGISTER, with(fixtures::eks_definition("d"), json!({"propagateTags": true})), Wording::Unverified, "propagateTags"),
        (CREATE, with(fixtures::unmanaged_environment("e"), unmanaged), Wording::Unverified, "serviceRole"),
        (CREATE, set(fixtures::ec2_environment("e"), "computeResources", "ec2Configuration", old_image), Wording::Unverified, "ECS_AL2"),
    ];
    for (operation, request, wording, text) in table {
        let [plain, quirky, all] =
            [&plain, &quirky, &all].map(|sim| sim.call(operation, request.clone()).unwrap_err());
        assert_eq!(
            (plain.wording, plain.message.contains(text)),
            (wording, true),
            "{plain}"
        );
        assert_eq!(
            quirky.message.contains(text),
            wording == Wording::Aws,
            "{quirky}"
        );
        assert!(!all.message.contains(text), "{all}");
    }
}

#[tokio::test]
async fn some_calls_succeed_on_nothing_and_some_have_their_own_status() {
    let sim = paused().await;
    let policy = sim.create("CreateSchedulingPolicy", json!({"name": "p"}));
    let described = sim.describe(&policy).unwrap();
    assert_eq!(described["fairsharePolicy"]["shareDecaySeconds"], 0);
    let again = sim.call("CreateSchedulingPolicy", json!({"name": "p"}));
    assert_eq!(again.unwrap_err().status, 409);
    let tags = |keys: std::ops::Range<u8>| json!({"resourceArn": policy, "tags": keys.map(|key| (key.to_string(), "")).collect::<Value>()});
    ok(&sim, "TagResource", tags(0..50));
    let error = sim.call("TagResource", tags(50..51)).unwrap_err();
    assert_eq!(error.code, "BadRequestException");

    ok(&sim, "DeleteSchedulingPolicy", json!({"arn": policy + "x"}));
    ok(
        &sim,
        "DeregisterJobDefinition",
        json!({"jobDefinition": "no:1"}),
    );
    ok(&sim, "TerminateJob", json!({"jobId": "no", "reason": "r"}));
    assert_eq!(
        ok(&sim, "ListJobs", json!({"jobQueue": "no"}))["jobSummaryList"],
        json!([])
    );
}

#[tokio::test]
async fn replies_have_aws_s_own_form() {
    let sim = paused().await;
    estate(&sim);
    let request = with(
        fixtures::fargate_environment("f"),
        json!({"type": "managed"}),
    );
    let fargate = sim.create(CREATE, request);
    let update = |more| with(json!({"computeEnvironment": "f"}), more);
    let policy = json!({"state": "ENABLED", "updatePolicy": {"terminateJobsOnUpdate": true}});
    refused(
        &sim,
        "UpdateComputeEnvironment",
        update(policy),
        "updatePolicy",
    );
    ok(
        &sim,
        "UpdateComputeEnvironment",
        update(json!({"state": "DISABLED"})),
    );
    let record = sim.describe(&fargate).unwrap();
    assert_eq!(
        ["type", "status", "statusReason"].map(|member| &record[member]),
        ["MANAGED", "UPDATING", "ComputeEnvironment Healthy"]
    );
    assert_eq!(record["computeResources"]["instanceTypes"], json!([]));

    let eks = json!({"eksConfiguration": {"eksClusterArn": "c", "kubernetesNamespace": "n"}});
    let eks = sim.create(CREATE, with(fixtures::ec2_environment("k"), eks));
    let entry = &sim.describe(&eks).unwrap()["eksConfiguration"]["accessEntry"];
    assert_eq!(*entry, json!({"status": "ACTIVE"}));

    let array = with(
        fixtures::job("a", "main", "hello"),
        json!({"arrayProperties": {"size": 2}}),
    );
    sim.finish_job(&sim.create("SubmitJob", array), 0);
    let listed = ok(
        &sim,
        "ListJobs",
        json!({"jobQueue": "main", "jobStatus": "SUCCEEDED"}),
    );
    let summary = &listed["jobSummaryList"][0];
    assert_eq!(
        (&summary["jobName"], summary.get("stoppedAt")),
        (&json!("a"), None)
    );
}
