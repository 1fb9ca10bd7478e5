//! The rules for one member of a structure: that it is there, and how large it may be.
//!
//! A rule names its place by the end of a path that starts with the kind.

use ack_batch_api::Kind;
use serde_json::Value;

use super::Problems;
use crate::diff::Path;

/// What AWS's model requires, unless the controller supplies it.
const REQUIRED: &[(&str, &str)] = &[
    ("Job", "jobQueue jobDefinition"),
    ("JobQueue", "priority"),
    (
        "QuotaShare",
        "capacityLimits resourceSharingConfiguration preemptionConfiguration",
    ),
    ("QuotaShare.capacityLimits", "maxCapacity capacityUnit"),
    ("QuotaShare.preemptionConfiguration", "inSharePreemption"),
    (
        "ServiceEnvironment",
        "serviceEnvironmentType capacityLimits",
    ),
    (
        "ServiceJob",
        "jobQueue serviceJobType serviceRequestPayload",
    ),
    ("ServiceJob.retryStrategy", "attempts"),
    ("Job.retryStrategy.evaluateOnExit", "action"),
    ("JobDefinition.retryStrategy.evaluateOnExit", "action"),
    ("computeEnvironmentOrder", "order computeEnvironment"),
    ("computeResources", "type maxvCPUs"),
    ("devices", "hostPath"),
    ("ec2Configuration", "imageType"),
    ("ecsProperties", "taskProperties"),
    ("ecsProperties.taskProperties", "containers"),
    ("ecsProperties.taskProperties.containers", "image"),
    ("efsVolumeConfiguration", "fileSystemID"),
    ("eksConfiguration", "eksClusterARN kubernetesNamespace"),
    ("eksProperties.podProperties.containers", "image"),
    ("eksProperties.podProperties.initContainers", "image"),
    ("env", "name"),
    ("ephemeralStorage", "sizeInGiB"),
    ("firelensConfiguration", "type"),
    ("imagePullSecrets", "name"),
    (
        "instanceLaunchTemplate.networkConfiguration",
        "subnets securityGroups",
    ),
    (
        "jobStateTimeLimitActions",
        "reason state maxTimeSeconds action",
    ),
    ("logConfiguration", "logDriver"),
    ("nodeProperties", "numNodes mainNode nodeRangeProperties"),
    ("nodePropertyOverrides", "targetNodes"),
    ("nodeRangeProperties", "targetNodes"),
    ("persistentVolumeClaim", "claimName"),
    ("podProperties.volumes", "name"),
    ("quotaSharePolicy", "idleResourceAssignmentStrategy"),
    ("repositoryCredentials", "credentialsParameter"),
    ("resourceRequirements", "type value"),
    ("resourceSharingConfiguration", "strategy"),
    ("s3FilesVolumeConfiguration", "fileSystemARN"),
    ("secret", "secretName"),
    ("secretOptions", "name valueFrom"),
    ("secrets", "name valueFrom"),
    ("serviceEnvironmentOrder", "order serviceEnvironment"),
    ("shareDistribution", "shareIdentifier"),
    ("tmpfs", "containerPath size"),
    ("ulimits", "name softLimit hardLimit"),
];

const ANY: f64 = f64::INFINITY;

/// The least and the most of a number, or of the items in a list.
const RANGES: &[(&str, f64, f64)] = &[
    ("Job.dependsOn", 0.0, 20.0),
    ("JobQueue.priority", 0.0, ANY),
    ("arrayProperties.size", 2.0, 10_000.0),
    ("attemptDurationSeconds", 60.0, ANY),
    ("attempts", 1.0, 10.0),
    ("bidPercentage", 0.0, 100.0),
    ("borrowLimit", -1.0, ANY),
    ("computeEnvironmentOrder", 0.0, 3.0),
    ("computeReservation", 0.0, 99.0),
    ("desiredvCPUs", 0.0, ANY),
    ("evaluateOnExit", 0.0, 5.0),
    ("jobExecutionTimeoutMinutes", 1.0, 7200.0),
    ("mainNode", 0.0, ANY),
    ("maxCapacity", 0.0, ANY),
    ("maxTimeSeconds", 600.0, 86_400.0),
    ("maxvCPUs", 0.0, ANY),
    ("memory", 0.0, ANY),
    ("minScaleDownDelayMinutes", 20.0, 10_080.0),
    ("minvCPUs", 0.0, ANY),
    ("numNodes", 1.0, ANY),
    ("scaleInAfter", -1.0, 3600.0),
    ("schedulingPriority", 0.0, 9999.0),
    ("schedulingPriorityOverride", 0.0, 9999.0),
    ("serviceEnvironmentOrder", 0.0, 1.0),
    ("shareDecaySeconds", 0.0, 604_800.0),
    ("sizeInGiB", 21.0, 200.0),
    ("swappiness", 0.0, 100.0),
    ("totalQuantity", 0.0, ANY),
    ("transitEncryptionPort", 0.0, 65_535.0),
    ("unmanagedvCPUs", 0.0, ANY),
    ("vcpus", 0.0, ANY),
    ("weightFactor", 0.0001, 999.9999),
];

fn is_at(place: &str, end: &str) -> bool {
    let start = place.strip_suffix(end);
    start.is_some_and(|start| start.is_empty() || start.ends_with('.'))
}

pub(super) fn check(kind: Kind, path: &Path, structure: &Value, problems: &mut Problems) {
    let place = [&[kind.name()], &path.fields()[..]].concat().join(".");
    let required = REQUIRED.iter().filter(|(holder, _)| is_at(&place, holder));
    for field in required.flat_map(|(_, fields)| fields.split(' ')) {
        if structure[field].is_null() {
            problems.add(&path.field(field), "is required");
        }
    }
    for (field, member) in structure.as_object().into_iter().flatten() {
        let place = format!("{place}.{field}");
        let range = RANGES.iter().find(|(end, ..)| is_at(&place, end));
        // Zero turns the delay off.
        let is_off = field == "minScaleDownDelayMinutes" && member == 0;
        if let Some(clause) = range
            .filter(|_| !is_off)
            .and_then(|it| outside(member, it.1, it.2))
        {
            problems.add(&path.field(field), &clause);
        }
    }
    let is_amount = |text: &str| text.trim().parse().is_ok_and(|it: f64| it >= 0.0);
    if is_at(&place, "resourceRequirements") && !structure["value"].as_str().is_none_or(is_amount) {
        problems.add(&path.field("value"), "must be a number from 0 up");
    }
}

fn outside(member: &Value, least: f64, most: f64) -> Option<String> {
    if let Some(items) = member.as_array() {
        let is_over = u32::try_from(items.len()).map_or(true, |it| f64::from(it) > most);
        return is_over.then(|| format!("has {} items, and may have {most}", items.len()));
    }
    let range = if most.is_finite() {
        format!("to {most}")
    } else {
        "up".to_owned()
    };
    (!(least..=most).contains(&member.as_f64()?))
        .then(|| format!("is {member}, and must be from {least} {range}"))
}
