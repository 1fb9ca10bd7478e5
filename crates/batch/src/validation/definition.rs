//! The rules that tie the fields of a job definition together.

use super::fields::At;
use super::{Problems, fargate};

/// The forms of a definition, each with the field of a job that overrides it.
pub(super) const FORMS: [(&str, &str); 4] = [
    ("containerProperties", "containerOverrides"),
    ("ecsProperties", "ecsPropertiesOverride"),
    ("eksProperties", "eksPropertiesOverride"),
    ("nodeProperties", "nodeOverrides"),
];

pub(super) fn check(spec: &At, problems: &mut Problems) {
    problems.require_one(spec, &FORMS.map(|it| it.0));
    let on_fargate = fargate::is_platform_of(spec.1);
    match spec.text("type") {
        "container" => problems.forbid(spec, "nodeProperties", "for the type container"),
        "multinode" => problems.require(spec, "nodeProperties", "for the type multinode"),
        _ => {}
    }
    if spec.has("eksProperties") && spec.1["propagateTags"] == true {
        problems.forbid(spec, "propagateTags", "on EKS");
    }
    nodes(&spec.at("nodeProperties"), problems);
    let only = spec.at("containerProperties");
    if spec.has("containerProperties") {
        container(&only, on_fargate, problems);
    }
    if !on_fargate {
        if matches!(
            spec.1["platformCapabilities"][0].as_str(),
            None | Some("EC2")
        ) {
            let barred = "ephemeralStorage fargatePlatformConfiguration networkConfiguration runtimePlatform";
            problems.forbid(&only, barred, "on EC2");
        }
        return;
    }
    problems.forbid(spec, "eksProperties nodeProperties", "on Fargate");
    for task in spec.at("ecsProperties").items("taskProperties") {
        fargate_task(&task, &task.items("containers"), problems);
    }
    if spec.has("containerProperties") {
        fargate_task(&only, std::slice::from_ref(&only), problems);
    }
}

fn container(container: &At, on_fargate: bool, problems: &mut Problems) {
    problems.require(container, "image", "for a container");
    for (older, r#type) in [("vcpus", "VCPU"), ("memory", "MEMORY")] {
        let is_given = fargate::requirement(container.1, r#type).is_some();
        if !is_given && (on_fargate || !container.has(older)) {
            let path = container.0.field("resourceRequirements");
            problems.add(&path, &format!("lacks {type}"));
        }
    }
}

fn nodes(nodes: &At, problems: &mut Problems) {
    let [main, count] = ["mainNode", "numNodes"].map(|field| nodes.1[field].as_u64());
    if count > Some(0) && main >= count {
        problems.add(&nodes.0.field("mainNode"), "must be below numNodes");
    }
    // Ranges may be nested, and then one can leave to another what it lacks.
    if let [range] = &nodes.items("nodeRangeProperties")[..] {
        problems.require_one(range, &["container", "ecsProperties", "eksProperties"]);
        if range.has("container") {
            container(&range.at("container"), false, problems);
        }
    }
}

fn fargate_task(task: &At, containers: &[At], problems: &mut Problems) {
    let case = "on Fargate";
    problems.require(task, "executionRoleARN", case);
    problems.forbid(task, "instanceType ipcMode memory ulimits vcpus", case);
    for volume in task.items("volumes") {
        problems.forbid(&volume.at("host"), "sourcePath", case);
    }
    for container in containers {
        let of_hosts = "devices maxSwap sharedMemorySize swappiness tmpfs";
        problems.forbid(&container.at("linuxParameters"), of_hosts, case);
        if container.1["privileged"] == true {
            problems.forbid(container, "privileged", case);
        }
        if fargate::requirement(container.1, "GPU").is_some() {
            let path = container.0.field("resourceRequirements");
            problems.add(&path, "has a GPU, which Fargate lacks");
        }
    }
    // AWS does not document how the sizes of several containers add up.
    if let [At(path, only)] = containers {
        fargate::check_size(path, &[only], problems);
    }
}
