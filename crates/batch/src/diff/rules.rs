//! The ways in which AWS's reply may differ from a request and still mean the same.

use ack_batch_api::arn::is_arn;
use ack_batch_api::names;
use serde_json::{Map, Value};

use super::enums;
use crate::short_name;

/// Whether a field's keys are the user's own, so that no rule here applies to them.
pub(crate) fn is_free_map(field: &str) -> bool {
    matches!(
        field,
        "tags"
            | "capacityTags"
            | "parameters"
            | "options"
            | "labels"
            | "annotations"
            | "limits"
            | "requests"
    )
}

/// How the structures in a list are compared.
#[derive(Clone, Copy)]
pub(super) struct Items {
    /// The fields that may identify an item. With none, items go by position.
    pub keys: &'static [&'static str],
    pub ordered: bool,
    /// Whether a field that an item leaves unset is left to AWS, rather than absent.
    pub open: bool,
}

pub(super) fn items(field: &str) -> Items {
    let (keys, ordered, open): (&[&str], _, _) = match field {
        "environment" | "env" | "secrets" | "secretOptions" | "ulimits" | "imagePullSecrets" => {
            (&["name"], false, false)
        }
        "resourceRequirements" => (&["type"], false, false),
        "computeEnvironmentOrder" | "serviceEnvironmentOrder" => (&["order"], false, false),
        "dependsOn" => (&["containerName", "jobID", "type"], false, false),
        "capacityLimits" => (&["capacityUnit"], false, false),
        "containers" | "volumes" => (&["name"], false, true),
        "initContainers" => (&["name"], true, true),
        "mountPoints" | "tmpfs" => (&["containerPath"], false, true),
        "volumeMounts" => (&["mountPath"], false, true),
        "devices" => (&["hostPath"], false, true),
        "ec2Configuration" => (&["imageType"], false, true),
        "shareDistribution" => (&["shareIdentifier"], false, true),
        "nodeRangeProperties" => (&["targetNodes"], true, true),
        "taskProperties" => (&[], true, true),
        _ => (&[], true, false),
    };
    Items {
        keys,
        ordered,
        open,
    }
}

impl Items {
    pub fn key(self, item: &Value) -> Option<String> {
        /// A key is repeated in the path of every field of its item.
        const LONGEST: usize = 1024;
        let (field, key) = self.keys.iter().find_map(|it| Some((it, item.get(it)?)))?;
        Some(match key.as_str() {
            Some(key) if key.len() > LONGEST => names::digest(key),
            Some(key) => enums::spelling(field, key).unwrap_or(key).to_owned(),
            None => key.to_string(),
        })
    }

    /// What stands for an item in a path: its key, or else its position.
    pub fn key_or_index(self, item: &Value, index: usize) -> String {
        self.key(item).unwrap_or_else(|| index.to_string())
    }

    /// The key as it is compared.
    pub fn identity(self, item: &Value) -> Option<String> {
        let key = self.key(item)?;
        let ignores_case = enums::is_enumerated(self.keys[0]);
        Some(if ignores_case {
            key.to_uppercase()
        } else {
            key
        })
    }
}

/// Whether order means nothing in a list of strings, which is a field of `holder`.
pub(super) fn is_set(field: &str, holder: &Map<String, Value>) -> bool {
    match field {
        "subnets"
        | "securityGroupIDs"
        | "securityGroups"
        | "platformCapabilities"
        | "permissions"
        | "allowedInstanceTypes"
        | "targetInstanceTypes" => true,
        "instanceTypes" => !matches!(
            holder.get("allocationStrategy").and_then(Value::as_str),
            Some("BEST_FIT_PROGRESSIVE_ORDERED" | "SPOT_CAPACITY_OPTIMIZED_PRIORITIZED")
        ),
        _ => false,
    }
}

/// The group of mutually exclusive fields that this one is in.
pub(super) fn rivals(field: &str) -> &'static [&'static str] {
    const GROUPS: [&[&str]; 4] = [
        &[
            "containerProperties",
            "container",
            "ecsProperties",
            "eksProperties",
            "nodeProperties",
        ],
        &["launchTemplateID", "launchTemplateName"],
        &[
            "host",
            "efsVolumeConfiguration",
            "s3FilesVolumeConfiguration",
        ],
        &["hostPath", "emptyDir", "secret", "persistentVolumeClaim"],
    ];
    GROUPS
        .into_iter()
        .find(|group| group.contains(&field))
        .unwrap_or_default()
}

/// The fields beside this one whose value it is about, and without which it means nothing.
pub(super) fn belongs_to(field: &str) -> &'static [&'static str] {
    match field {
        "options" | "secretOptions" => &["logDriver", "type"],
        "version" => &["launchTemplateID", "launchTemplateName"],
        _ => &[],
    }
}

fn is_default(field: &str, value: &Value) -> bool {
    match field {
        "allocationStrategy" => value == "BEST_FIT",
        "state" => value == "ENABLED",
        "version" => value == "$Default",
        "platformVersion" => value == "LATEST",
        "dnsPolicy" => value == "ClusterFirst",
        "resourceType" => value == "REPLENISHABLE",
        "essential" | "hostNetwork" => value == true,
        "propagateTags" | "terminateJobsOnUpdate" => value == false,
        "shareDecaySeconds" | "computeReservation" | "minScaleDownDelayMinutes" => value == 0,
        "jobExecutionTimeoutMinutes" => value == 30,
        "borrowLimit" => value == -1,
        "weightFactor" => value.as_f64() == Some(1.0),
        "platformCapabilities" => value.as_array().is_some_and(|list| list[..] == ["EC2"]),
        _ => false,
    }
}

/// Whether a value is empty or AWS's default, and so equal to an absent field.
pub(crate) fn is_blank(field: &str, value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::Object(members) if is_free_map(field) => members.is_empty(),
        // An empty one chooses the type of a volume.
        Value::Object(_) if field == "emptyDir" => false,
        Value::Object(members) => members
            .iter()
            .all(|(field, member)| is_blank(field, member)),
        Value::Array(items) if items.iter().all(|item| is_dropped(field, item)) => true,
        _ => value == "" || is_default(field, value),
    }
}

/// Whether AWS leaves this item out of its list.
pub(super) fn is_dropped(field: &str, item: &Value) -> bool {
    matches!(field, "environment" | "env") && item["value"].as_str().unwrap_or_default().is_empty()
}

/// Whether two scalars mean the same in this field of `holder`.
pub(super) fn same(
    field: &str,
    holder: &Map<String, Value>,
    observed: &Value,
    desired: &Value,
) -> bool {
    if let (Some(a), Some(b), "weightFactor") = (observed.as_f64(), desired.as_f64(), field) {
        return narrow(a).to_bits() == narrow(b).to_bits();
    }
    let (Some(observed), Some(desired)) = (observed.as_str(), desired.as_str()) else {
        return observed == desired;
    };
    let number = |text: &str| text.parse::<f64>().ok().map(f64::to_bits);
    observed == desired
        || match field {
            "value" if holder.contains_key("type") => {
                number(observed).is_some() && number(observed) == number(desired)
            }
            "serviceRequestPayload" => {
                let parsed = |text| serde_json::from_str::<Value>(text).ok();
                parsed(observed).is_some() && parsed(observed) == parsed(desired)
            }
            "jobDefinition" => {
                let unrevised = observed.rsplit_once(':').map_or(observed, |(name, _)| name);
                same_resource(observed, desired) || same_resource(unrevised, desired)
            }
            "computeEnvironment" | "serviceEnvironment" | "consumableResource" | "jobQueue"
            | "serviceRole" | "instanceRole" => same_resource(observed, desired),
            _ => enums::is_enumerated(field) && observed.eq_ignore_ascii_case(desired),
        }
}

#[allow(clippy::cast_possible_truncation, reason = "AWS keeps 32 bits")]
pub(crate) fn narrow(number: f64) -> f32 {
    number as f32
}

fn same_resource(a: &str, b: &str) -> bool {
    if is_arn(a) && is_arn(b) {
        a == b
    } else {
        short_name(a) == short_name(b)
    }
}
