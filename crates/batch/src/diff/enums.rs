//! Enumerated values, which AWS takes in any case and returns in its own.

use ack_batch_api::Kind;
use aws_sdk_batch::types as sdk;
use serde_json::Value;

use super::rules;

macro_rules! of {
    ($($name:ident)*) => { [$(sdk::$name::values()),*].concat() };
}

/// The known values of a field, which are none unless it is enumerated.
fn values(field: &str) -> Vec<&'static str> {
    match field {
        "type" => {
            of!(ArrayJobDependency CeType CrType FirelensConfigurationType JobDefinitionType ResourceType)
        }
        "action" => of!(JobStateTimeLimitActionsAction RetryAction ServiceJobRetryAction),
        "allocationStrategy" => of!(CrAllocationStrategy),
        "assignPublicIP" | "iam" | "inSharePreemption" | "transitEncryption" => {
            vec!["ENABLED", "DISABLED"]
        }
        "capacityOptionType" => vec!["ON_DEMAND", "SPOT", "RESERVED"],
        "capacityUnit" => vec!["NUM_INSTANCES"],
        "condition" => vec!["START", "COMPLETE", "SUCCESS"],
        "containerInsights" => of!(ContainerInsights),
        "cpuArchitecture" => vec!["X86_64", "ARM64"],
        "desiredState" => of!(EksAccessEntryDesiredState),
        "dnsPolicy" => vec!["Default", "ClusterFirst", "ClusterFirstWithHostNet"],
        "idleResourceAssignmentStrategy" => of!(QuotaShareIdleResourceAssignmentStrategy),
        "imagePullPolicy" => vec!["Always", "IfNotPresent", "Never"],
        "imageType" => vec![
            "ECS_AL2023",
            "ECS_AL2023_NVIDIA",
            "EKS_AL2023",
            "EKS_AL2023_NVIDIA",
        ],
        "instanceTypes" => vec!["optimal", "default_x86_64", "default_arm64"],
        "ipcMode" | "networkMode" | "pidMode" => vec!["awsvpc", "host", "none", "task"],
        "jobQueueType" => of!(JobQueueType),
        "logDriver" => of!(LogDriver),
        "medium" => vec!["Memory"],
        "monitoring" => vec!["BASIC", "DETAILED"],
        "operatingSystemFamily" => vec!["LINUX"],
        "permissions" => of!(DeviceCgroupPermission),
        "platformCapabilities" => of!(PlatformCapability),
        "platformVersion" => vec!["LATEST"],
        "propagateTags" => vec!["CAPACITY_PROVIDER", "NONE"],
        "reservationPreference" => vec![
            "RESERVATIONS_ONLY",
            "RESERVATIONS_FIRST",
            "RESERVATIONS_EXCLUDED",
        ],
        "resourceType" => vec!["REPLENISHABLE", "NON_REPLENISHABLE"],
        "serviceEnvironmentType" | "serviceJobType" => of!(ServiceEnvironmentType ServiceJobType),
        "state" => of!(JqState JobStateTimeLimitActionsState),
        "strategy" => of!(QuotaShareResourceSharingStrategy),
        "userdataType" => of!(UserdataType),
        "version" => vec!["$Default", "$Latest"],
        _ => Vec::new(),
    }
}

/// Whether a field's case means nothing, even in a value that AWS has added since.
pub(super) fn is_enumerated(field: &str) -> bool {
    !values(field).is_empty()
}

/// AWS's spelling of a value, if it is a known one of an enumerated field.
pub(super) fn spelling(field: &str, value: &str) -> Option<&'static str> {
    values(field)
        .into_iter()
        .find(|it| it.eq_ignore_ascii_case(value))
}

/// The known value that is most like one that a field of `holder` is not known to take.
pub(crate) fn nearest_known(
    kind: Kind,
    holder: &str,
    field: &str,
    value: &str,
) -> Option<&'static str> {
    let known = match (holder, field) {
        ("", "type") if kind.has_revisions() => of!(JobDefinitionType),
        ("", "type") => of!(CeType),
        ("computeResources", "type") => of!(CrType),
        ("dependsOn", "type") => of!(ArrayJobDependency),
        ("firelensConfiguration", "type") => of!(FirelensConfigurationType),
        ("resourceRequirements", "type") => of!(ResourceType),
        ("", "state") => of!(JqState),
        (_, "state") => of!(JobStateTimeLimitActionsState),
        ("evaluateOnExit", "action") => of!(RetryAction),
        (_, "action") => of!(JobStateTimeLimitActionsAction),
        // These take many more values than the few whose case is known.
        (
            _,
            "capacityUnit"
            | "imageType"
            | "instanceTypes"
            | "networkMode"
            | "operatingSystemFamily"
            | "platformVersion"
            | "version",
        ) => Vec::new(),
        _ => values(field),
    };
    let value = value.to_lowercase();
    let distance = |it: &'static str| (strsim::osa_distance(&it.to_lowercase(), &value), it);
    let (distance, nearest) = known.into_iter().map(distance).min()?;
    (distance > 0 && !value.is_empty()).then_some(nearest)
}

/// A spec with every known enumerated value as AWS spells it.
pub(crate) fn respelled(spec: &Value) -> Value {
    let mut spec = spec.clone();
    respell("", &mut spec);
    spec
}

fn respell(field: &str, value: &mut Value) {
    match value {
        Value::Object(members) if !rules::is_free_map(field) => {
            for (field, member) in members {
                respell(field, member);
            }
        }
        Value::Array(items) => items.iter_mut().for_each(|item| respell(field, item)),
        Value::String(text) => {
            if let Some(spelled) = spelling(field, text) {
                spelled.clone_into(text);
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn every_value_of_aws_s_model_is_known_in_any_case() {
        let mut count = 0;
        for operation in [
            "CreateComputeEnvironment",
            "CreateJobQueue",
            "CreateSchedulingPolicy",
            "RegisterJobDefinition",
            "SubmitJob",
            "CreateServiceEnvironment",
            "CreateQuotaShare",
            "SubmitServiceJob",
        ] {
            for (path, values) in batch_sim::request_members(operation) {
                let field = path.last().unwrap().replace("Ip", "IP");
                // AWS only reports the one, and the SDK lacks the other.
                let is_sent = field != "status" && !path.contains(&"seccompProfile");
                for value in values.iter().filter(|_| is_sent) {
                    for given in [value.to_lowercase(), value.to_uppercase()] {
                        assert_eq!(spelling(&field, &given), Some(*value), "{field}");
                    }
                    count += 1;
                }
            }
        }
        assert!(count > 100, "{count}");
    }

    #[test]
    fn users_own_text_keeps_its_case() {
        let spec = json!({
            "name": "managed", "command": ["enabled"], "tags": {"type": "spot"},
            "parameters": {"state": "on"}, "environment": [{"name": "type", "value": "ec2"}],
        });
        assert_eq!(respelled(&spec), spec);
    }
}
