//! A genomics team's AWS Batch account, as it might look before anybody thought of Kubernetes.

use std::time::Duration;

use batch_sim::{ACCOUNT, Simulator};
use serde_json::{Value, json};

use crate::workload::OUT_OF_MEMORY;

/// The jobs in flight, by ARN.
pub struct Estate {
    alignment: String,
    oversized_alignment: String,
    variant_calling: String,
    report: String,
}

impl Estate {
    pub const SUMMARY: &str =
        "2 compute environments, a fair-share policy, 2 queues, 3 job definitions and 4 jobs";

    /// Builds what `config/samples/adoption` names. The jobs stand still until [`Self::run_jobs`].
    pub fn build(aws: &Simulator) -> Self {
        create_queues(aws);
        register_definitions(aws);

        let align = |sample: &str| {
            aws.create(
                "SubmitJob",
                json!({
                    "jobName": format!("align-{sample}"),
                    "jobQueue": "research",
                    "jobDefinition": "align-reads",
                    "shareIdentifier": "oncology",
                    "parameters": {"sample": sample},
                }),
            )
        };
        let (alignment, oversized_alignment) = (align("na12878"), align("na24385"));
        let variant_calling = aws.create(
            "SubmitJob",
            json!({
                "jobName": "call-na12878",
                "jobQueue": "research",
                "jobDefinition": "call-variants",
                "shareIdentifier": "oncology",
                "parameters": {"sample": "na12878"},
                "arrayProperties": {"size": 24},
                "dependsOn": [{"jobId": alignment.rsplit('/').next()}],
            }),
        );
        let report = aws.create(
            "SubmitJob",
            json!({
                "jobName": "report-run-0412",
                "jobQueue": "Clinical_Urgent",
                "jobDefinition": "quality-report:1",
            }),
        );
        aws.set_job_status(&alignment, "RUNNING");
        aws.set_job_status(&oversized_alignment, "RUNNING");
        let log = [
            "Loading the index of GRCh38",
            "Read 412 million pairs of na24385",
            "Sorting in memory: 61.8 GiB in use",
            "Killed",
        ];
        crate::workload::write_log(aws, &oversized_alignment, &log);
        Self {
            alignment,
            oversized_alignment,
            variant_calling,
            report,
        }
    }

    /// Lets the jobs finish over the next 15 s. One runs out of memory.
    pub async fn run_jobs(&self, aws: &Simulator) {
        let after = Duration::from_secs;
        let start_and_finish = [(after(0), "RUNNING"), (after(10), "SUCCEEDED")];
        aws.script_job(&self.alignment, &[(after(5), "SUCCEEDED")], 0);
        aws.script_job(&self.variant_calling, &start_and_finish, 0);
        aws.script_job(&self.report, &start_and_finish, 0);
        tokio::time::sleep(after(10)).await;
        aws.fail_job(&self.oversized_alignment, 137, OUT_OF_MEMORY);
    }
}

fn create_queues(aws: &Simulator) {
    let environment = |name: &str, mut resources: Value| {
        resources["subnets"] = json!(["subnet-0a41c7e2", "subnet-0b93d5f8"]);
        resources["securityGroupIds"] = json!(["sg-07e2b6c1"]);
        aws.create(
            "CreateComputeEnvironment",
            json!({
                "computeEnvironmentName": name,
                "type": "MANAGED",
                "computeResources": resources,
                "tags": {"team": "genomics", "cost-centre": "4410"},
            }),
        )
    };
    let fargate = environment(
        "genomics-fargate",
        json!({"type": "FARGATE", "maxvCpus": 64}),
    );
    let spot = environment(
        "genomics-spot",
        json!({
            "type": "SPOT",
            "allocationStrategy": "SPOT_PRICE_CAPACITY_OPTIMIZED",
            "minvCpus": 0,
            "maxvCpus": 1024,
            "instanceTypes": ["c6i", "m6i", "r6i"],
            "instanceRole": format!("arn:aws:iam::{ACCOUNT}:instance-profile/genomics-node"),
        }),
    );
    let policy = aws.create(
        "CreateSchedulingPolicy",
        json!({
            "name": "research-fair-share",
            "fairsharePolicy": {
                "shareDecaySeconds": 3600,
                "computeReservation": 10,
                "shareDistribution": [
                    {"shareIdentifier": "oncology", "weightFactor": 0.5},
                    {"shareIdentifier": "population", "weightFactor": 1.0},
                ],
            },
        }),
    );
    for queue in [
        json!({
            "jobQueueName": "research",
            "priority": 10,
            "schedulingPolicyArn": policy,
            "computeEnvironmentOrder": [{"order": 1, "computeEnvironment": spot}],
        }),
        json!({
            "jobQueueName": "Clinical_Urgent",
            "priority": 100,
            "computeEnvironmentOrder": [{"order": 1, "computeEnvironment": fargate}],
        }),
    ] {
        aws.create("CreateJobQueue", queue);
    }
}

fn register_definitions(aws: &Simulator) {
    for version in ["2.0", "2.1", "2.2.1"] {
        let mut align = definition("align-reads", &format!("bwa-mem2:{version}"), 16, 65_536);
        align["containerProperties"]["command"] = json!(["align", "--sample", "Ref::sample"]);
        align["schedulingPriority"] = json!(50);
        aws.create("RegisterJobDefinition", align);
    }
    for version in ["4.5", "4.6"] {
        let mut call = definition("call-variants", &format!("gatk:{version}"), 4, 16_384);
        call["containerProperties"]["command"] = json!(["call", "--sample", "Ref::sample"]);
        call["schedulingPriority"] = json!(50);
        call["retryStrategy"] = json!({
            "attempts": 3,
            "evaluateOnExit": [
                {"onStatusReason": "Host EC2*", "action": "RETRY"},
                {"onReason": "*", "action": "EXIT"},
            ],
        });
        aws.create("RegisterJobDefinition", call);
    }
    for version in ["1.24", "1.25"] {
        let mut report = definition("quality-report", &format!("multiqc:{version}"), 1, 2048);
        report["platformCapabilities"] = json!(["FARGATE"]);
        report["containerProperties"]["executionRoleArn"] = role("genomics-task-execution");
        aws.create("RegisterJobDefinition", report);
    }
}

fn definition(name: &str, image: &str, vcpus: u32, memory: u32) -> Value {
    json!({
        "jobDefinitionName": name,
        "type": "container",
        "timeout": {"attemptDurationSeconds": 4 * 3600},
        "tags": {"team": "genomics"},
        "containerProperties": {
            "image": format!("{ACCOUNT}.dkr.ecr.us-west-2.amazonaws.com/{image}"),
            "jobRoleArn": role("genomics-job"),
            "environment": [{"name": "REFERENCE", "value": "GRCh38"}],
            "resourceRequirements": [
                {"type": "VCPU", "value": vcpus.to_string()},
                {"type": "MEMORY", "value": memory.to_string()},
            ],
        },
    })
}

fn role(name: &str) -> Value {
    json!(format!("arn:aws:iam::{ACCOUNT}:role/{name}"))
}
