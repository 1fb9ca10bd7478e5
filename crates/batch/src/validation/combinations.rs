//! The rules that tie a field to another, or to a resource that the spec names.

use std::collections::HashSet;

use ack_batch_api::Kind;
use ack_batch_api::arn::short_name;
use serde_json::{Value, json};

use super::definition::{self, FORMS};
use super::fields::At;
use super::{Problems, fargate};
use crate::diff::Path;

pub(super) fn check(kind: Kind, spec: &Value, is_new: bool, problems: &mut Problems) {
    let spec = At(Path::default(), spec);
    let (retries, sharing) = (
        spec.at("retryStrategy"),
        spec.at("resourceSharingConfiguration"),
    );
    if retries.has("evaluateOnExit") {
        problems.require(&retries, "attempts", "beside evaluateOnExit");
    }
    if matches!(sharing.text("strategy"), "RESERVE" | "LEND") {
        problems.forbid(&sharing, "borrowLimit", "but for LEND_AND_BORROW");
    }
    match kind {
        Kind::ComputeEnvironment => environment(&spec, is_new, problems),
        Kind::JobQueue => queue(&spec, problems),
        Kind::JobDefinition => definition::check(&spec, problems),
        _ => {}
    }
}

fn environment(spec: &At, is_new: bool, problems: &mut Problems) {
    let resources = spec.at("computeResources");
    match spec.text("type") {
        "UNMANAGED" => problems.require(spec, "serviceRole", "for an UNMANAGED environment"),
        "" | "MANAGED" => problems.require(spec, "computeResources", "for a MANAGED environment"),
        _ => {}
    }
    let (capacity, strategy) = (resources.text("type"), resources.text("allocationStrategy"));
    let case = &format!("for {capacity}");
    match capacity {
        "FARGATE" | "FARGATE_SPOT" => {
            problems.require(&resources, "subnets securityGroupIDs", case);
            let of_instances = "allocationStrategy bidPercentage desiredvCPUs ec2Configuration ec2KeyPair imageID \
                instanceRole instanceTypes launchTemplate minvCPUs placementGroup scalingPolicy spotIAMFleetRole tags";
            problems.forbid(spec, "eksConfiguration", case);
            problems.forbid(&resources, of_instances, case);
        }
        "EC2" | "SPOT" => {
            problems.require(&resources, "instanceRole", case);
            // An update may empty these lists.
            if is_new {
                problems.require(&resources, "instanceTypes subnets", case);
                if !resources.has("launchTemplate") {
                    problems.require(&resources, "securityGroupIDs", "without a launchTemplate");
                }
            }
            if capacity == "SPOT" && matches!(strategy, "" | "BEST_FIT") {
                problems.require(&resources, "spotIAMFleetRole", "for SPOT with BEST_FIT");
            }
            if capacity == "EC2" && strategy.starts_with("SPOT_") {
                problems.add(&resources.0.field("allocationStrategy"), "is only for SPOT");
            }
            let template = resources.at("launchTemplate");
            // An update clears it with an empty ID, and not with nothing.
            if resources.has("launchTemplate") || (!is_new && *template.1 == json!({})) {
                problems.require_one(&template, &["launchTemplateID", "launchTemplateName"]);
            }
        }
        "ECS_MANAGED_INSTANCES" if is_new => {
            let provider = resources.at("managedInstancesProvider");
            problems.require(&provider, "infrastructureRoleARN", case);
            let template = provider.at("instanceLaunchTemplate");
            problems.require(
                &template,
                "ec2InstanceProfileARN networkConfiguration",
                case,
            );
        }
        _ => {}
    }
    let size = |field: &str| resources.1[field].as_u64();
    // AWS moves the desired size of an environment that exists.
    let desired = [("minvCPUs", "desiredvCPUs"), ("desiredvCPUs", "maxvCPUs")];
    let desired = desired.into_iter().filter(|_| is_new);
    for (lower, upper) in desired.chain([("minvCPUs", "maxvCPUs")]) {
        if size(upper).is_some() && size(lower) > size(upper) {
            problems.add(&resources.0.field(lower), &format!("is above {upper}"));
        }
    }
}

fn queue(spec: &At, problems: &mut Problems) {
    problems.require_one(
        spec,
        &["computeEnvironmentOrder", "serviceEnvironmentOrder"],
    );
    let (mut taken, mut named) = (HashSet::new(), HashSet::new());
    for At(path, entry) in spec.items("computeEnvironmentOrder") {
        if !entry["order"].is_null() && !taken.insert(&entry["order"]) {
            problems.add(&path, "has the order of another entry");
        }
        let name = short_name(entry["computeEnvironment"].as_str().unwrap_or_default());
        if !name.is_empty() && !named.insert(name) {
            problems.add(&path, "has the environment of another entry");
        }
    }
}

/// Why AWS would refuse a spec together with the resources that it names, given their specs.
pub fn mismatches(kind: Kind, spec: &Value, named: &[(Kind, Value)]) -> Vec<String> {
    let (spec, mut problems) = (At(Path::default(), spec), Problems::default());
    let of_kind = |kind| named.iter().filter(move |it| it.0 == kind).map(|it| &it.1);
    let capacity = |environment: &Value| {
        let capacity = environment["computeResources"]["type"].as_str();
        capacity.unwrap_or_default().to_uppercase()
    };
    let has = |types: [&str; 2]| {
        of_kind(Kind::ComputeEnvironment).any(|it| types.contains(&&*capacity(it)))
    };
    let (on_ec2, on_fargate) = (has(["EC2", "SPOT"]), has(["FARGATE", "FARGATE_SPOT"]));
    let clause = match (
        &*spec.text("jobQueueType").to_uppercase(),
        on_ec2,
        on_fargate,
    ) {
        (_, true, true) => "has both EC2 and Fargate environments, which cannot share a queue",
        ("ECS_FARGATE", true, _) => "has an EC2 environment, and the queue's type is for Fargate",
        ("ECS" | "EKS", _, true) => "has a Fargate environment, and the queue's type is for EC2",
        _ => "",
    };
    if !clause.is_empty() {
        problems.add(&spec.0.field("computeEnvironmentOrder"), clause);
    }
    for queue in of_kind(Kind::JobQueue) {
        in_queue(kind, &spec, &At(Path::default(), queue), &mut problems);
    }
    let has_form = |it: &&Value| FORMS.iter().any(|(form, _)| !it[form].is_null());
    for definition in of_kind(Kind::JobDefinition).filter(has_form) {
        for (form, overrides) in FORMS {
            if definition[form].is_null() {
                problems.forbid(
                    &spec,
                    overrides,
                    &format!("for a definition without {form}"),
                );
            }
        }
        if !definition["nodeProperties"].is_null() {
            problems.forbid(&spec, "arrayProperties", "for a multi-node definition");
        }
    }
    let overrides = spec.at("containerOverrides");
    for definition in of_kind(Kind::JobDefinition).filter(|it| fargate::is_platform_of(it)) {
        if overrides.has("resourceRequirements") {
            let layers = [overrides.1, &definition["containerProperties"]];
            fargate::check_size(&overrides.0, &layers, &mut problems);
        }
    }
    problems.0
}

/// What a queue asks of a job or a share.
fn in_queue(kind: Kind, spec: &At, queue: &At, problems: &mut Problems) {
    let (others, clause) = if kind == Kind::Job {
        ("serviceEnvironmentOrder", "is for service jobs")
    } else {
        ("computeEnvironmentOrder", "is not for service jobs")
    };
    let path = spec.0.field("jobQueue");
    if queue.has(others) {
        return problems.add(&path, clause);
    }
    match (
        kind,
        queue.has("schedulingPolicyARN") || queue.has("schedulingPolicyRef"),
    ) {
        (Kind::QuotaShare, true) => {}
        (Kind::QuotaShare, false) => problems.add(&path, "has no scheduling policy"),
        (Kind::Job, true) => problems.require(
            spec,
            "shareIdentifier",
            "in a queue with a scheduling policy",
        ),
        (_, true) => problems.require_one(spec, &["quotaShareName", "shareIdentifier"]),
        (_, false) => problems.forbid(
            spec,
            "quotaShareName shareIdentifier",
            "in a queue without a scheduling policy",
        ),
    }
}
