//! How AWS's replies differ from the requests that caused them.

use serde_json::{Value, json};

use crate::json::{Json, empty_list, empty_map};
use crate::{Options, Quirks};

/// Reorders every list whose order AWS does not promise.
pub(crate) fn shuffle(value: &mut Value, rng: &mut fastrand::Rng) {
    shuffle_within(value, false, rng);
}

fn shuffle_within(value: &mut Value, in_task: bool, rng: &mut fastrand::Rng) {
    let types_are_a_set = value.mentions("maxvCpus")
        && !matches!(
            value.text("allocationStrategy"),
            "BEST_FIT_PROGRESSIVE_ORDERED" | "SPOT_CAPACITY_OPTIMIZED_PRIORITIZED"
        );
    match value {
        Value::Array(items) => items
            .iter_mut()
            .for_each(|item| shuffle_within(item, in_task, rng)),
        Value::Object(members) => {
            for (key, member) in members {
                let unordered = match key.as_str() {
                    "computeEnvironments"
                    | "jobQueues"
                    | "schedulingPolicies"
                    | "serviceEnvironments"
                    | "computeEnvironmentOrder"
                    | "serviceEnvironmentOrder"
                    | "shareDistribution"
                    | "subnets"
                    | "securityGroupIds"
                    | "containers"
                    | "environment"
                    | "env" => true,
                    "instanceTypes" => types_are_a_set,
                    "secrets" => in_task,
                    _ => false,
                };
                if let (true, Some(items)) = (unordered, member.as_array_mut()) {
                    rng.shuffle(items);
                }
                shuffle_within(member, in_task || key == "taskProperties", rng);
            }
        }
        _ => {}
    }
}

/// Reshapes a job definition or a job, whose one container is under `container_key`.
pub(crate) fn workload(record: &mut Value, container_key: &str, options: &Options) {
    if !options.reshape {
        return;
    }
    record.fill("parameters", empty_map());
    record.fill("tags", empty_map());
    retry_strategy(record, options);
    let fargate = is_fargate(record);
    properties(record, container_key, fargate, options);
    if let Some(nodes) = record.get_mut("nodeProperties") {
        for range in nodes.each("nodeRangeProperties") {
            range.fill("instanceTypes", empty_list());
            properties(range, "container", fargate, options);
        }
    }
}

pub(crate) fn is_fargate(record: &Value) -> bool {
    record
        .texts("platformCapabilities")
        .any(|platform| platform == "FARGATE")
}

pub(crate) fn retry_strategy(record: &mut Value, options: &Options) {
    let Some(strategy) = record.get_mut("retryStrategy") else {
        return;
    };
    strategy.fill("evaluateOnExit", empty_list());
    for rule in strategy.each("evaluateOnExit") {
        if rule.mentions("action") && !options.quirks.keep_action_case {
            rule["action"] = json!(rule.text("action").to_ascii_lowercase());
        }
    }
}

fn properties(holder: &mut Value, container_key: &str, fargate: bool, options: &Options) {
    if let Some(container) = holder.get_mut(container_key) {
        ecs_container(container, options);
        container.fill("volumes", empty_list());
        if fargate {
            container["fargatePlatformConfiguration"].fill("platformVersion", "LATEST");
        }
    }
    if let Some(ecs) = holder.get_mut("ecsProperties") {
        for task in ecs.each("taskProperties") {
            task.fill("volumes", empty_list());
            if fargate {
                task.fill("platformVersion", "LATEST");
            }
            for container in task.each("containers") {
                ecs_container(container, options);
                container.fill("essential", true);
                container.fill("dependsOn", empty_list());
            }
        }
    }
    if let Some(pod) = holder.pointer_mut("/eksProperties/podProperties") {
        pod.fill("dnsPolicy", "ClusterFirst");
        pod.fill("hostNetwork", true);
        fill_lists(
            pod,
            &[
                "containers",
                "initContainers",
                "imagePullSecrets",
                "volumes",
            ],
        );
        for key in ["containers", "initContainers"] {
            for container in pod.each(key) {
                fill_lists(container, &["command", "args", "env", "volumeMounts"]);
                drop_empty_variables(&mut container["env"]);
            }
        }
    }
}

fn ecs_container(container: &mut Value, options: &Options) {
    fill_lists(
        container,
        &[
            "command",
            "environment",
            "mountPoints",
            "resourceRequirements",
            "secrets",
            "ulimits",
        ],
    );
    drop_empty_variables(&mut container["environment"]);
    if let Some(linux) = container.get_mut("linuxParameters") {
        fill_lists(linux, &["devices", "tmpfs"]);
        linux
            .each("devices")
            .for_each(|device| device.fill("permissions", empty_list()));
        linux
            .each("tmpfs")
            .for_each(|mount| mount.fill("mountOptions", empty_list()));
    }
    if let Some(log) = container.get_mut("logConfiguration") {
        log.fill("options", empty_map());
        log.fill("secretOptions", empty_list());
    }
    for requirement in container.each("resourceRequirements") {
        let whole_vcpus =
            requirement["type"] == "VCPU" && requirement.text("value").parse::<u32>().is_ok();
        if whole_vcpus && options.quirks.decimal_vcpus {
            requirement["value"] = json!(format!("{}.0", requirement.text("value")));
        }
    }
}

fn fill_lists(value: &mut Value, keys: &[&str]) {
    for key in keys {
        value.fill(key, empty_list());
    }
}

fn drop_empty_variables(variables: &mut Value) {
    if let Some(variables) = variables.as_array_mut() {
        variables.retain(|variable| variable.has("value"));
    }
}

/// What replies have, or lack, against AWS's own model.
pub(crate) fn on_the_wire(reply: &mut Value, quirks: &Quirks) {
    reply
        .each("jobDefinitions")
        .for_each(definition_on_the_wire);
    for environment in reply.each("computeEnvironments") {
        if quirks.invalid_environments_lack_ids && environment["status"] == "INVALID" {
            environment.remove("uuid");
            environment.remove("ecsClusterArn");
        }
    }
    for job in reply.each("jobs") {
        if quirks.unstarted_jobs_start_at_zero && job.mentions("jobId") {
            job.fill("startedAt", 0);
        }
    }
}

fn definition_on_the_wire(definition: &mut Value) {
    if !is_fargate(definition) {
        return;
    }
    if let Some(container) = definition.get_mut("containerProperties") {
        for legacy in ["vcpus", "memory"] {
            container[legacy] = container[legacy].take();
        }
        if let Some(network) = container.get_mut("networkConfiguration") {
            network["interfaceConfigurations"] = empty_list();
        }
    }
}
