//! Small valid requests. Other resources are named by name or ARN, as the operation allows.

use serde_json::{Value, json};

use crate::ACCOUNT;

const IMAGE: &str = "public.ecr.aws/docker/library/busybox:1.36";

/// CreateComputeEnvironment: Fargate.
pub fn fargate_environment(name: &str) -> Value {
    json!({
        "computeEnvironmentName": name,
        "type": "MANAGED",
        "computeResources": {
            "type": "FARGATE",
            "maxvCpus": 16,
            "subnets": ["subnet-0a", "subnet-0b", "subnet-0c"],
            "securityGroupIds": ["sg-0a", "sg-0b"],
        },
    })
}

/// CreateComputeEnvironment: EC2 with an ordinary service role and the default strategy, BEST_FIT,
/// so that its infrastructure cannot be updated.
pub fn best_fit_environment(name: &str) -> Value {
    let mut request = fargate_environment(name);
    request["serviceRole"] = json!(format!("arn:aws:iam::{ACCOUNT}:role/AWSBatchServiceRole"));
    let resources = &mut request["computeResources"];
    resources["type"] = json!("EC2");
    resources["minvCpus"] = json!(0);
    resources["instanceTypes"] = json!(["c5", "m5", "r5"]);
    resources["instanceRole"] = json!(format!(
        "arn:aws:iam::{ACCOUNT}:instance-profile/ecsInstanceRole"
    ));
    request
}

/// CreateComputeEnvironment: EC2 with the service-linked role and BEST_FIT_PROGRESSIVE, so that
/// its infrastructure can be updated.
pub fn ec2_environment(name: &str) -> Value {
    let mut request = best_fit_environment(name);
    request["serviceRole"] = json!(crate::arn::service_linked_role("aws", ACCOUNT));
    request["computeResources"]["allocationStrategy"] = json!("BEST_FIT_PROGRESSIVE");
    request
}

/// CreateComputeEnvironment: UNMANAGED.
pub fn unmanaged_environment(name: &str) -> Value {
    json!({
        "computeEnvironmentName": name,
        "type": "UNMANAGED",
        "unmanagedvCpus": 8,
        "serviceRole": format!("arn:aws:iam::{ACCOUNT}:role/AWSBatchServiceRole"),
    })
}

/// CreateJobQueue: first in, first out, on one compute environment.
pub fn queue(name: &str, environment: &str) -> Value {
    json!({
        "jobQueueName": name,
        "priority": 1,
        "computeEnvironmentOrder": [{"order": 1, "computeEnvironment": environment}],
    })
}

/// CreateJobQueue: with a scheduling policy.
pub fn fair_share_queue(name: &str, environment: &str, policy_arn: &str) -> Value {
    let mut request = queue(name, environment);
    request["schedulingPolicyArn"] = json!(policy_arn);
    request
}

/// CreateSchedulingPolicy: fair share, between `blue` and `green`.
pub fn fair_share_policy(name: &str) -> Value {
    json!({
        "name": name,
        "fairsharePolicy": {
            "shareDecaySeconds": 3600,
            "shareDistribution": [
                {"shareIdentifier": "blue", "weightFactor": 0.1},
                {"shareIdentifier": "green"},
            ],
        },
    })
}

/// RegisterJobDefinition: one container with a whole number of vCPUs.
pub fn container_definition(name: &str) -> Value {
    json!({
        "jobDefinitionName": name,
        "type": "container",
        "containerProperties": {
            "image": IMAGE,
            "command": ["echo", "hello"],
            "environment": [{"name": "STAGE", "value": "test"}, {"name": "VERBOSE", "value": "1"}],
            "resourceRequirements": requirements(),
        },
    })
}

/// RegisterJobDefinition: an ECS task with the containers `main` and `sidecar`.
pub fn ecs_definition(name: &str) -> Value {
    let container =
        |name| json!({"name": name, "image": IMAGE, "resourceRequirements": requirements()});
    json!({
        "jobDefinitionName": name,
        "type": "container",
        "ecsProperties": {"taskProperties": [{"containers": [container("main"), container("sidecar")]}]},
    })
}

/// RegisterJobDefinition: an EKS pod with the container `main`.
pub fn eks_definition(name: &str) -> Value {
    let container = json!({
        "name": "main",
        "image": IMAGE,
        "resources": {"limits": {"cpu": "1", "memory": "2048Mi"}},
    });
    json!({
        "jobDefinitionName": name,
        "type": "container",
        "eksProperties": {"podProperties": {"containers": [container]}},
    })
}

/// RegisterJobDefinition: two nodes, of which node 0 is the main one.
pub fn multi_node_definition(name: &str) -> Value {
    let container = json!({"image": IMAGE, "resourceRequirements": requirements()});
    json!({
        "jobDefinitionName": name,
        "type": "multinode",
        "nodeProperties": {
            "numNodes": 2,
            "mainNode": 0,
            "nodeRangeProperties": [{"targetNodes": "0:", "container": container}],
        },
    })
}

/// SubmitJob.
pub fn job(name: &str, queue: &str, definition: &str) -> Value {
    json!({"jobName": name, "jobQueue": queue, "jobDefinition": definition})
}

/// CreateConsumableResource: ten units.
pub fn consumable_resource(name: &str) -> Value {
    json!({"consumableResourceName": name, "totalQuantity": 10})
}

/// CreateServiceEnvironment.
pub fn service_environment(name: &str) -> Value {
    json!({
        "serviceEnvironmentName": name,
        "serviceEnvironmentType": "SAGEMAKER_TRAINING",
        "capacityLimits": [{"maxCapacity": 10, "capacityUnit": "NUM_INSTANCES"}],
    })
}

/// CreateJobQueue: for service jobs. Quota shares need `schedulingPolicyArn` added.
pub fn service_queue(name: &str, service_environment: &str) -> Value {
    json!({
        "jobQueueName": name,
        "jobQueueType": "SAGEMAKER_TRAINING",
        "priority": 1,
        "serviceEnvironmentOrder": [{"order": 1, "serviceEnvironment": service_environment}],
    })
}

/// CreateSchedulingPolicy: for a queue with quota shares.
pub fn quota_share_policy(name: &str) -> Value {
    json!({"name": name, "quotaSharePolicy": {"idleResourceAssignmentStrategy": "FIFO"}})
}

/// CreateQuotaShare.
pub fn quota_share(name: &str, queue: &str) -> Value {
    json!({
        "quotaShareName": name,
        "jobQueue": queue,
        "capacityLimits": [{"maxCapacity": 4, "capacityUnit": "ml.m5.large"}],
        "resourceSharingConfiguration": {"strategy": "LEND_AND_BORROW"},
        "preemptionConfiguration": {"inSharePreemption": "DISABLED"},
    })
}

/// SubmitServiceJob.
pub fn service_job(name: &str, queue: &str) -> Value {
    json!({
        "jobName": name,
        "jobQueue": queue,
        "serviceJobType": "SAGEMAKER_TRAINING",
        "serviceRequestPayload": json!({"TrainingJobName": name}).to_string(),
    })
}

fn requirements() -> Value {
    json!([{"type": "VCPU", "value": "1"}, {"type": "MEMORY", "value": "2048"}])
}
