use std::time::Instant;

use serde_json::Value;

use crate::json::Json;
use crate::{cloudwatch, sts};

/// One HTTP request, as the simulator saw it.
#[derive(Clone, Debug)]
pub struct Request {
    /// The Batch or STS operation, such as `SubmitJob`.
    pub operation: String,
    /// The body. A tag call's path and query are in it as `resourceArn` and `tagKeys`, and an STS
    /// call's form fields as strings.
    pub body: Value,
    /// The caller's account.
    pub account: String,
    /// The region that the request was signed for.
    pub region: String,
    /// The ID of the key that signed it.
    pub access_key: String,
    /// The ARN of the assumed role whose credentials signed it.
    pub role: Option<String>,
    /// The HTTP status of the reply, or `None` if a fault withheld it.
    pub status: Option<u16>,
    /// Whether it was carried out, whatever the client was told.
    pub applied: bool,
    /// When it arrived.
    pub at: Instant,
}

impl Request {
    /// Whether it is a Batch request other than Describe, List or Get.
    pub fn is_write(&self) -> bool {
        let is_read = ["Describe", "List", "Get"]
            .iter()
            .any(|verb| self.operation.starts_with(verb));
        self.is_batch() && !is_read
    }

    /// Whether it went to Batch rather than to STS or CloudWatch Logs.
    pub fn is_batch(&self) -> bool {
        !sts::OPERATIONS.contains(&self.operation.as_str()) && !self.is_for_logs()
    }

    pub fn is_for_logs(&self) -> bool {
        cloudwatch::OPERATIONS.contains(&self.operation.as_str())
    }

    /// The IAM actions that the caller needs for it.
    pub fn iam_actions(&self) -> Vec<String> {
        iam_actions(&self.operation, &self.body)
    }
}

/// The IAM actions that a caller's own policy must allow for a request, the main one first.
pub fn iam_actions(operation: &str, body: &Value) -> Vec<String> {
    let action = match operation {
        "GetCallerIdentity" | "AssumeRoleWithWebIdentity" => return Vec::new(),
        "AssumeRole" => return vec!["sts:AssumeRole".to_owned()],
        _ if cloudwatch::OPERATIONS.contains(&operation) => {
            return vec![format!("logs:{operation}")];
        }
        "CancelJobs" | "TerminateJobs" | "TerminateServiceJobs" => operation.trim_end_matches('s'),
        _ => operation,
    };
    let mut actions = vec![format!("batch:{action}")];
    if operation != "TagResource" && body.has("tags") {
        actions.push("batch:TagResource".to_owned());
    }
    if body["computeResources"].has("capacityTags") {
        actions.push("batch:SetCapacityTags".to_owned());
    }
    if body["computeResources"].has("launchTemplate") {
        actions.push("ec2:DescribeLaunchTemplateVersions".to_owned());
    }
    // Batch may make an access entry even if the request asks for none, and with the caller's rights.
    if body.has("eksConfiguration") {
        let needed = [
            "DescribeCluster",
            "DescribeAccessEntry",
            "CreateAccessEntry",
            "DeleteAccessEntry",
            "AssociateAccessPolicy",
            "ListAssociatedAccessPolicies",
        ];
        actions.extend(needed.map(|action| format!("eks:{action}")));
    }
    if passes_role(body) || body.text("serviceRequestPayload").contains("\"RoleArn\"") {
        actions.push("iam:PassRole".to_owned());
    }
    actions
}

fn passes_role(value: &Value) -> bool {
    const ROLES: [&str; 8] = [
        "serviceRole",
        "instanceRole",
        "spotIamFleetRole",
        "infrastructureRoleArn",
        "ec2InstanceProfileArn",
        "jobRoleArn",
        "executionRoleArn",
        "taskRoleArn",
    ];
    const FREE_MAPS: [&str; 6] = [
        "tags",
        "capacityTags",
        "parameters",
        "options",
        "labels",
        "annotations",
    ];
    match value {
        Value::Array(items) => items.iter().any(passes_role),
        _ => {
            ROLES.iter().any(|role| value.has(role))
                || value
                    .members()
                    .any(|(key, member)| !FREE_MAPS.contains(&key) && passes_role(member))
        }
    }
}
