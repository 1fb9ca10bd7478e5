//! What AWS refuses in a job definition.

use std::ops::RangeInclusive;

use serde_json::Value;

use crate::error::{Result, require};
use crate::json::Json;
use crate::shapes::{demand, forbid, in_range};
use crate::wording::Refusal;
use crate::{ApiError, reshape};

pub(super) fn check(definition: &Value) -> Result<()> {
    check_limits(definition)?;
    require(
        definition.list("platformCapabilities").len() <= 1,
        "Only one of platformCapabilities can be specified.",
    )?;
    let fargate = reshape::is_fargate(definition);
    require(
        !(definition.has("eksProperties") && definition["propagateTags"] == true),
        "propagateTags is not supported for a job on EKS.",
    )?;
    if definition["type"] == "container" {
        forbid(definition, &["nodeProperties"], "the container type")?;
        return check_properties(definition, "containerProperties", fargate);
    }
    forbid(
        definition,
        &["containerProperties", "ecsProperties", "eksProperties"],
        "the multinode type",
    )?;
    demand(definition, &["nodeProperties"], "the multinode type")?;
    require(
        !fargate,
        "Fargate does not support multi-node parallel jobs.",
    )?;
    let nodes = &definition["nodeProperties"];
    let count = nodes.int("numNodes").unwrap_or(0);
    in_range(nodes, "numNodes", 1..=1000)?;
    in_range(nodes, "mainNode", 0..=count - 1)?;
    let mut ranges = Vec::new();
    for range in nodes.list("nodeRangeProperties") {
        ranges.push(node_range(range.text("targetNodes"), count)?);
        check_properties(range, "container", false)?;
        if range.has("instanceTypes") {
            forbid(
                &range["container"],
                &["instanceType"],
                "a range with instanceTypes",
            )?;
        }
    }
    require(
        (0..count).all(|node| ranges.iter().any(|range| range.contains(&node))),
        "nodeRangeProperties must cover all nodes.",
    )
}

/// Checks the members that definitions, jobs and service jobs have in common.
pub(crate) fn check_limits(request: &Value) -> Result<()> {
    let retry = &request["retryStrategy"];
    in_range(retry, "attempts", 1..=10)?;
    require(
        retry.list("evaluateOnExit").len() <= 5,
        "Maximum number of evaluateOnExit conditions is 5",
    )?;
    if retry.has("evaluateOnExit") {
        demand(retry, &["attempts"], "evaluateOnExit")?;
    }
    for key in ["timeout", "timeoutConfig"] {
        in_range(
            &request[key],
            "attemptDurationSeconds",
            60..=i32::MAX.into(),
        )?;
    }
    in_range(request, "schedulingPriority", 0..=9999)?;
    in_range(request, "schedulingPriorityOverride", 0..=9999)
}

/// Reads `n`, `n:m`, `n:`, `:m` or `:` for a job of `count` nodes.
pub(crate) fn node_range(text: &str, count: i64) -> Result<RangeInclusive<i64>> {
    let (first, last) = text.split_once(':').unwrap_or((text, text));
    let bound = |text: &str, open| {
        if text.is_empty() {
            Some(open)
        } else {
            text.parse().ok()
        }
    };
    match (bound(first, 0), bound(last, count - 1)) {
        (Some(first), Some(last))
            if !text.is_empty() && 0 <= first && first <= last && last < count =>
        {
            Ok(first..=last)
        }
        _ => Err(ApiError::invalid(format_args!(
            "targetNodes {text} is not a range within {count} nodes."
        ))),
    }
}

fn check_properties(holder: &Value, container_key: &str, fargate: bool) -> Result<()> {
    let kinds = [container_key, "ecsProperties", "eksProperties"];
    require(
        kinds.iter().filter(|key| holder.mentions(key)).count() == 1,
        format_args!("Exactly one of {} must be specified.", kinds.join(", ")),
    )?;
    if let Some(container) = holder.get(container_key) {
        check_container(container, fargate)?;
        Refusal::FargateConfigurationOnEc2
            .unless(fargate || !container.has("fargatePlatformConfiguration"))?;
        check_task(container, std::slice::from_ref(container), fargate)?;
        for (legacy, kind) in [("vcpus", "VCPU"), ("memory", "MEMORY")] {
            require(
                container.mentions(legacy) || requirement(container, kind).is_some(),
                format_args!("{kind} must be provided in resourceRequirements."),
            )?;
        }
        require(
            !fargate || is_fargate_size(container),
            "Fargate resource requirements are not valid.",
        )?;
    } else if let Some(ecs) = holder.get("ecsProperties") {
        require(
            ecs.list("taskProperties").len() == 1,
            "taskProperties must have exactly one element.",
        )?;
        let task = &ecs["taskProperties"][0];
        demand(task, &["containers"], "a task")?;
        check_task(task, task.list("containers"), fargate)?;
        for container in task.list("containers") {
            check_container(container, fargate)?;
        }
    } else {
        require(!fargate, "Fargate does not support eksProperties.")?;
        demand(
            &holder["eksProperties"]["podProperties"],
            &["containers"],
            "a pod",
        )?;
    }
    Ok(())
}

fn check_task(task: &Value, containers: &[Value], fargate: bool) -> Result<()> {
    let volumes = task.list("volumes");
    for mount in containers.iter().flat_map(|it| it.list("mountPoints")) {
        require(
            volumes.iter().any(|it| it["name"] == mount["sourceVolume"]),
            format_args!("Unknown volume {}.", mount.text("sourceVolume")),
        )?;
    }
    if !fargate {
        let only_fargate = [
            "platformVersion",
            "networkConfiguration",
            "ephemeralStorage",
            "runtimePlatform",
        ];
        return forbid(task, &only_fargate, "EC2");
    }
    demand(task, &["executionRoleArn"], "Fargate")?;
    in_range(&task["ephemeralStorage"], "sizeInGiB", 21..=200)?;
    forbid(task, &["ipcMode", "ulimits"], "Fargate")?;
    let mut hosts = volumes.iter().map(|volume| &volume["host"]);
    hosts.try_for_each(|host| forbid(host, &["sourcePath"], "Fargate"))
}

fn check_container(container: &Value, fargate: bool) -> Result<()> {
    demand(container, &["image"], "a container")?;
    for requirement in container.list("resourceRequirements") {
        let value = requirement.text("value");
        require(
            value.parse::<f64>().is_ok_and(|value| value >= 0.0),
            format_args!(
                "Value {value} for type {} is not valid.",
                requirement.text("type")
            ),
        )?;
    }
    if fargate {
        forbid(container, &["vcpus", "memory", "instanceType"], "Fargate")?;
        forbid(
            &container["linuxParameters"],
            &[
                "devices",
                "maxSwap",
                "swappiness",
                "sharedMemorySize",
                "tmpfs",
            ],
            "Fargate",
        )?;
        require(
            container["privileged"] != true,
            "Fargate does not support privileged containers.",
        )?;
        require(
            requirement(container, "GPU").is_none(),
            "Fargate does not support GPU.",
        )?;
    }
    Ok(())
}

/// As the API reference has it: for each amount of memory, the vCPUs that go with it.
fn is_fargate_size(container: &Value) -> bool {
    let amount = |kind| requirement(container, kind).map_or("", |it| it.text("value"));
    let vcpus: &[f64] = match amount("MEMORY").parse().unwrap_or(0) {
        512 => &[0.25],
        1024 => &[0.25, 0.5],
        2048 => &[0.25, 0.5, 1.0],
        3072 => &[0.5, 1.0],
        4096 => &[0.5, 1.0, 2.0],
        5120 | 6144 | 7168 => &[1.0, 2.0],
        8192 => &[1.0, 2.0, 4.0],
        16384 => &[2.0, 4.0, 8.0],
        20480 | 24576 | 28672 => &[4.0, 8.0],
        memory @ 9216..=15360 if memory % 1024 == 0 => &[2.0, 4.0],
        memory @ 17408..=30720 if memory % 1024 == 0 => &[4.0],
        36864 | 45056 | 53248 => &[8.0],
        32768 | 40960 | 49152 | 57344 => &[8.0, 16.0],
        61440 => &[8.0, 32.0],
        memory @ 65536..=114_688 if memory % 8192 == 0 => &[16.0],
        122_880 => &[16.0, 32.0],
        249_856 => &[32.0],
        _ => &[],
    };
    amount("VCPU").parse().is_ok_and(|it| vcpus.contains(&it))
}

fn requirement<'a>(container: &'a Value, kind: &str) -> Option<&'a Value> {
    container
        .list("resourceRequirements")
        .iter()
        .find(|requirement| requirement["type"] == kind)
}
