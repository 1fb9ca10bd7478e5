//! The objects that the run starts from, and the random edits to them.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::newer_kinds::{service_job, share};
use crate::world::{DELETION_POLICY, READ_ONLY, arn, items, reference};

/// For each kind, specs that AWS takes, with most of their optional fields.
pub fn specs() -> Vec<(&'static str, Value)> {
    let needs = json!([{"type": "VCPU", "value": "1"}, {"type": "MEMORY", "value": "2048"}]);
    let variables = json!([{"name": "A", "value": "1"}, {"name": "B", "value": "2"}]);
    let retries =
        json!({"attempts": 2, "evaluateOnExit": [{"onExitCode": "1", "action": "RETRY"}]});
    let timeout = json!({"attemptDurationSeconds": 600});
    let container = json!({"image": "a", "command": ["run"], "environment": variables, "resourceRequirements": needs});
    let mut on_fargate = container.clone();
    on_fargate["executionRoleARN"] = json!("arn:aws:iam::111122223333:role/a");
    on_fargate["ephemeralStorage"] = json!({"sizeInGiB": 30});
    let instances = |strategy: &str| {
        json!({"state": "ENABLED", "updatePolicy": {"jobExecutionTimeoutMinutes": 60}, "computeResources": {
            "type": "EC2", "allocationStrategy": strategy, "minvCPUs": 1, "maxvCPUs": 16, "instanceTypes": ["c5", "m5"],
            "instanceRole": "node", "subnets": ["subnet-a", "subnet-b"], "securityGroupIDs": ["sg-a"], "ec2KeyPair": "ops",
            "launchTemplate": {"launchTemplateName": "base", "version": "1"}, "tags": {"cost": "a"},
        }})
    };
    let limit = json!({"reason": "CAPACITY:INSUFFICIENT_INSTANCE_CAPACITY", "state": "RUNNABLE", "maxTimeSeconds": 600, "action": "CANCEL"});
    let order = json!([{"order": 1, "computeEnvironment": "env"}, {"order": 2, "computeEnvironmentRef": reference("home")}]);
    let shares = json!([{"shareIdentifier": "a", "weightFactor": 2}, {"shareIdentifier": "b"}]);
    let capacity = json!([{"maxCapacity": 4, "capacityUnit": "NUM_INSTANCES"}]);
    let environment = "ComputeEnvironment";
    vec![
        (environment, instances("BEST_FIT_PROGRESSIVE")),
        (environment, instances("BEST_FIT_PROGRESSIVE")),
        (environment, instances("BEST_FIT")),
        (environment, crate::estate::fargate()),
        (
            "SchedulingPolicy",
            json!({"fairsharePolicy": {"shareDecaySeconds": 60, "shareDistribution": shares}}),
        ),
        (
            "JobQueue",
            json!({"priority": 1, "state": "ENABLED", "computeEnvironmentOrder": order, "jobStateTimeLimitActions": [limit]}),
        ),
        (
            "JobQueue",
            json!({"priority": 1, "computeEnvironmentOrder": [order[0]], "schedulingPolicyARN": arn("scheduling-policy/fair")}),
        ),
        (
            "JobDefinition",
            json!({"containerProperties": container, "parameters": {"p": "1"}, "retryStrategy": retries, "timeout": timeout}),
        ),
        (
            "JobDefinition",
            json!({"containerProperties": on_fargate, "platformCapabilities": ["FARGATE"]}),
        ),
        (
            "Job",
            json!({"jobQueue": "queue", "jobDefinition": "def", "timeout": timeout, "containerOverrides": {"command": ["run"]}}),
        ),
        (
            "ConsumableResource",
            json!({"totalQuantity": 5, "resourceType": "REPLENISHABLE"}),
        ),
        (
            "ConsumableResource",
            json!({"totalQuantity": 5, "resourceType": "NON_REPLENISHABLE"}),
        ),
        (
            "ServiceEnvironment",
            json!({"serviceEnvironmentType": "SAGEMAKER_TRAINING", "state": "ENABLED", "capacityLimits": capacity}),
        ),
        ("QuotaShare", share("", json!("training"))["spec"].take()),
        (
            "QuotaShare",
            share("", reference("training"))["spec"].take(),
        ),
        ("ServiceJob", service_job("")["spec"].take()),
    ]
}

/// JSON pointers to every member and item. A reference counts as one value.
fn places(value: &Value) -> Vec<String> {
    let members = value
        .as_object()
        .into_iter()
        .flatten()
        .map(|(key, it)| (key.clone(), it));
    let all = members.chain(
        items(value)
            .iter()
            .enumerate()
            .map(|(index, it)| (index.to_string(), it)),
    );
    let below = |(key, inner): (String, &Value)| {
        let rests = if key.ends_with("Ref") {
            Vec::new()
        } else {
            places(inner)
        };
        rests
            .into_iter()
            .chain([String::new()])
            .map(move |rest| format!("/{key}{rest}"))
    };
    all.flat_map(below).collect()
}

/// Another value for a field, which may be one that AWS refuses.
fn other_value(rng: &mut Rng, pointer: &str, old: &Value) -> Option<Value> {
    let field = pointer.rsplit('/').next()?;
    let words: &[&str] = match (field, old) {
        ("order", _) => return Some(json!(rng.u32(3..1000))),
        (_, Value::Number(_)) => return Some(json!(rng.choice([-4, 0, 3, 8, 50, 900, 700_000]))),
        ("state", _) if pointer == "/state" => &["ENABLED", "DISABLED"],
        ("allocationStrategy", _) => &[
            "BEST_FIT",
            "BEST_FIT_PROGRESSIVE",
            "SPOT_CAPACITY_OPTIMIZED",
        ],
        ("type", _) if pointer.starts_with("/computeResources") => &["EC2", "SPOT", "FARGATE"],
        ("computeEnvironment", _) => &["env", "env2", "serverless"],
        ("resourceType", _) => &["REPLENISHABLE", "NON_REPLENISHABLE"],
        ("strategy", _) => &["RESERVE", "LEND", "LEND_AND_BORROW"],
        ("value", _) => &["2", "3", "4096"],
        ("name", _) if pointer == "/name" => &["renamed"],
        (
            "image" | "ec2KeyPair" | "instanceRole" | "launchTemplateName" | "version"
            | "onExitCode" | "team" | "cost" | "p",
            _,
        ) => &["7", "8"],
        (_, Value::String(_)) if pointer.contains("/command/") || pointer.contains("/subnets/") => {
            &["x", "y"]
        }
        _ => return None,
    };
    rng.choice(words).map(|it| json!(it))
}

/// Removes a part of a spec, changes one, or puts back one of `whole` that it lacks.
fn try_edit(rng: &mut Rng, spec: &mut Value, whole: &Value) -> Option<()> {
    let restores = rng.u8(..5) == 0;
    let pointer = rng.choice(places(if restores { whole } else { spec }))?;
    let (parent, key) = pointer.rsplit_once('/')?;
    if restores {
        spec.pointer_mut(parent)?
            .as_object_mut()?
            .insert(key.to_owned(), whole.pointer(&pointer)?.clone());
    } else if rng.u8(..3) == 0 {
        match spec.pointer_mut(parent)? {
            Value::Array(list) => list.remove(key.parse().ok()?),
            holder => holder.as_object_mut()?.remove(key)?,
        };
    } else {
        let old = spec.pointer_mut(&pointer)?;
        *old = other_value(rng, &pointer, old)?;
    }
    Some(())
}

/// Always changes the spec, so that the generation tells when the controller has seen the edit.
pub fn edit(rng: &mut Rng, object: &mut Value, whole: &Value) {
    let before = object["spec"].clone();
    while object["spec"] == before || rng.u8(..4) == 0 {
        try_edit(rng, &mut object["spec"], whole);
    }
    let annotations = [
        (READ_ONLY, "true"),
        (READ_ONLY, "false"),
        (DELETION_POLICY, "delete"),
        (DELETION_POLICY, "retain"),
        ("services.k8s.aws/ignore-field-drift", "tags"),
        (
            "batch.services.k8s.aws/management-policies",
            "Create,Update",
        ),
    ];
    if let Some((key, value)) = rng.choice(annotations).filter(|_| rng.u8(..4) == 0) {
        object["metadata"]["annotations"][key] = json!(value);
    }
}
