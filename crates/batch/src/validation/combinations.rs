//! The rules that tie a field to another, or to a resource that the spec names.

use std::collections::HashSet;

use ack_batch_api::Kind;
use serde_json::{Value, json};

use super::{Problems, fargate, items};
use crate::diff::{Path, rules};

/// A structure, and where it is.
#[derive(Clone)]
struct At<'a>(Path, &'a Value);

impl<'a> At<'a> {
    fn at(&self, field: &str) -> Self {
        Self(self.0.field(field), &self.1[field])
    }

    fn items(&self, field: &str) -> Vec<Self> {
        let all = items(&self.1[field]).iter().enumerate();
        all.map(|(index, item)| Self(self.0.field(field).item_of(item, index), item))
            .collect()
    }

    fn text(&self, field: &str) -> &'a str {
        self.1[field].as_str().unwrap_or_default()
    }

    fn has(&self, field: &str) -> bool {
        !rules::is_blank("", &self.1[field])
    }
}

impl Problems {
    fn require(&mut self, holder: &At, fields: &str, case: &str) {
        for field in fields.split(' ').filter(|field| !holder.has(field)) {
            self.add(&holder.0.field(field), &format!("is required {case}"));
        }
    }

    fn forbid(&mut self, holder: &At, fields: &str, case: &str) {
        for field in fields.split(' ').filter(|field| holder.has(field)) {
            self.add(&holder.0.field(field), &format!("is not allowed {case}"));
        }
    }

    fn require_one(&mut self, holder: &At, fields: &[&str]) {
        if fields.iter().filter(|field| holder.has(field)).count() != 1 {
            let paths: Vec<_> = fields
                .iter()
                .map(|it| holder.0.field(it).to_string())
                .collect();
            self.0
                .push(format!("exactly one of {} is required", paths.join(", ")));
        }
    }
}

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
        Kind::JobDefinition => definition(&spec, problems),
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
            let of_instances = "allocationStrategy bidPercentage ec2Configuration ec2KeyPair imageID instanceRole \
                instanceTypes launchTemplate placementGroup spotIAMFleetRole tags";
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
    let [least, most] = ["minvCPUs", "maxvCPUs"].map(|field| resources.1[field].as_u64());
    if most.is_some() && least > most {
        problems.add(&resources.0.field("minvCPUs"), "is above maxvCPUs");
    }
}

fn queue(spec: &At, problems: &mut Problems) {
    problems.require_one(
        spec,
        &["computeEnvironmentOrder", "serviceEnvironmentOrder"],
    );
    let mut taken = HashSet::new();
    for At(path, entry) in spec.items("computeEnvironmentOrder") {
        if !entry["order"].is_null() && !taken.insert(&entry["order"]) {
            problems.add(&path, "has the order of another entry");
        }
    }
}

fn definition(spec: &At, problems: &mut Problems) {
    let forms = [
        "containerProperties",
        "ecsProperties",
        "eksProperties",
        "nodeProperties",
    ];
    problems.require_one(spec, &forms);
    let on_fargate = fargate::is_platform_of(spec.1);
    match spec.text("type") {
        "container" => problems.forbid(spec, "nodeProperties", "for the type container"),
        "multinode" => problems.require(spec, "nodeProperties", "for the type multinode"),
        _ => {}
    }
    if spec.has("eksProperties") && spec.1["propagateTags"] == true {
        problems.forbid(spec, "propagateTags", "on EKS");
    }
    let container = spec.at("containerProperties");
    if spec.has("containerProperties") {
        problems.require(&container, "image", "for a container");
        for (older, r#type) in [("vcpus", "VCPU"), ("memory", "MEMORY")] {
            let is_given = fargate::requirement(container.1, r#type).is_some();
            if !is_given && (on_fargate || !container.has(older)) {
                let path = container.0.field("resourceRequirements");
                problems.add(&path, &format!("lacks {type}"));
            }
        }
    }
    if !on_fargate {
        if matches!(
            spec.1["platformCapabilities"][0].as_str(),
            None | Some("EC2")
        ) {
            let barred = "ephemeralStorage fargatePlatformConfiguration networkConfiguration runtimePlatform";
            problems.forbid(&container, barred, "on EC2");
        }
        return;
    }
    problems.forbid(spec, "eksProperties nodeProperties", "on Fargate");
    let tasks = spec.at("ecsProperties").items("taskProperties").into_iter();
    let mut tasks: Vec<_> = tasks.map(|task| (task.items("containers"), task)).collect();
    if spec.has("containerProperties") {
        tasks.push((vec![container.clone()], container));
    }
    for (containers, task) in tasks {
        problems.require(&task, "executionRoleARN", "on Fargate");
        // AWS does not document how the sizes of several containers add up.
        if let [At(path, only)] = &containers[..] {
            fargate::check_size(path, &[only], problems);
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
    if kind != Kind::Job {
        return problems.0;
    }
    for queue in of_kind(Kind::JobQueue) {
        if queue["schedulingPolicyARN"].is_null() && queue["schedulingPolicyRef"].is_null() {
            problems.forbid(
                &spec,
                "shareIdentifier",
                "in a queue without a scheduling policy",
            );
        } else {
            problems.require(
                &spec,
                "shareIdentifier",
                "in a queue with a scheduling policy",
            );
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
