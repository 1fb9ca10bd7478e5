use serde_json::{Value, json};

use super::environments::{self, EC2_ONLY, MANAGED_INSTANCES, is_fargate, is_service_linked};
use crate::arn::Kind;
use crate::error::{Result, require};
use crate::json::Json;
use crate::shapes::forbid;
use crate::store::Store;
use crate::wording::Refusal;

/// The members of `computeResources` whose mere presence makes an update replace instances.
const INFRASTRUCTURE: [&str; 14] = [
    "allocationStrategy",
    "instanceTypes",
    "bidPercentage",
    "type",
    "imageId",
    "ec2Configuration",
    "launchTemplate",
    "ec2KeyPair",
    "updateToLatestImageVersion",
    "subnets",
    "securityGroupIds",
    "placementGroup",
    "instanceRole",
    "tags",
];

const SCALING: [&str; 4] = ["minvCpus", "maxvCpus", "desiredvCpus", "scalingPolicy"];
const NEWER: [&str; 2] = ["managedInstancesProvider", "capacityTags"];

pub(crate) fn update(store: &mut Store, request: &Value) -> Result {
    let arn = store.find(Kind::Environment, request.text("computeEnvironment"))?;
    store.require_idle(&arn, "update")?;
    let mut record = store.record(&arn).clone();
    check_request(store, &record, request)?;

    let fargate = is_fargate(&record);
    record.overlay(&request.pick(&[
        "state",
        "unmanagedvCpus",
        "serviceRole",
        "context",
        "ecsSettings",
    ]));
    if request.has("updatePolicy") {
        record["updatePolicy"].overlay(&request["updatePolicy"]);
    }
    if request.has("eksConfiguration") {
        record["eksConfiguration"].overlay(&request["eksConfiguration"]);
    }
    if request.has("computeResources") {
        apply(
            &mut record["computeResources"],
            &request["computeResources"],
            fargate,
        );
    }
    store.strictly(|| environments::check(&record))?;
    environments::complete(store, &mut record);
    let reply = record.pick(&["computeEnvironmentName", "computeEnvironmentArn"]);
    store.update(&arn, record, request);
    Ok(reply)
}

fn check_request(store: &Store, record: &Value, request: &Value) -> Result<()> {
    let lone_policy = request.mentions("updatePolicy") && request.members().count() == 2;
    let picky = store.partition == "aws-us-gov" || store.options.quirks.refuse_lone_update_policy;
    require(
        !(lone_policy && picky),
        "At least one attribute other than updatePolicy must be updated.",
    )?;
    if request.has("serviceRole") {
        require(
            is_service_linked(request.text("serviceRole"))
                == is_service_linked(record.text("serviceRole")),
            "Cannot switch between a Batch Service Linked Role and a regular IAM role.",
        )?;
    }
    if is_fargate(record) {
        store.strictly(|| forbid(request, &["updatePolicy"], "Fargate"))?;
    }
    if !record.has("eksConfiguration") {
        forbid(request, &["eksConfiguration"], "an ECS compute environment")?;
    }
    if !request.mentions("computeResources") {
        return Ok(());
    }
    let changes = &request["computeResources"];
    require(
        request.has("computeResources"),
        "computeResources must have at least one attribute to update.",
    )?;
    if !record.has("computeResources") {
        return forbid(
            request,
            &["computeResources"],
            "an UNMANAGED compute environment",
        );
    }
    check_eligible(store, record, request)?;
    store.strictly(|| {
        if is_fargate(record) {
            forbid(changes, &EC2_ONLY, "Fargate")?;
        }
        if record.has("eksConfiguration") {
            forbid(changes, &["desiredvCpus"], "an EKS compute environment")?;
        }
        let new_type = changes.text("type");
        require(
            new_type != MANAGED_INSTANCES && !new_type.starts_with("FARGATE"),
            format_args!("The type of a compute environment cannot be changed to {new_type}."),
        )
    })?;
    let desired = changes.int("desiredvCpus");
    Refusal::ScaleDown
        .unless(desired.is_none() || desired >= record["computeResources"].int("desiredvCpus"))
}

fn check_eligible(store: &Store, record: &Value, request: &Value) -> Result<()> {
    let (resources, changes) = (&record["computeResources"], &request["computeResources"]);
    let linked = is_service_linked(record.text("serviceRole"));
    let eligible = |field: &str| match resources.text("type") {
        "FARGATE" | "FARGATE_SPOT" => matches!(field, "subnets" | "securityGroupIds"),
        MANAGED_INSTANCES => linked && NEWER.contains(&field),
        _ => linked && !matches!(resources.text("allocationStrategy"), "" | "BEST_FIT"),
    };
    let newer = NEWER
        .iter()
        .filter(|_| store.options.quirks.newer_fields_are_infrastructure);
    // The environment's name and `computeResources` are two of the request's members.
    let is_mixed =
        request.members().count() > 2 || changes.members().any(|(key, _)| NEWER.contains(&key));
    let scaling = SCALING
        .iter()
        .filter(|_| is_mixed && store.options.quirks.mixed_updates_are_infrastructure);
    let refused: Vec<_> = INFRASTRUCTURE
        .iter()
        .chain(newer)
        .chain(scaling)
        .copied()
        .filter(|field| changes.mentions(field) && !eligible(field))
        .collect();
    require(
        refused.is_empty(),
        format_args!(
            "Fields {} can be updated only for Non-fargate Compute Environment having a Batch Service Linked Role \
             and an allocation strategy other than BEST_FIT.",
            refused.join(", ")
        ),
    )
}

fn apply(resources: &mut Value, changes: &Value, fargate: bool) {
    for (key, value) in changes.members() {
        let empty = !changes.has(key);
        match key {
            "updateToLatestImageVersion" => {
                let images = resources.each("ec2Configuration");
                for image in images.filter(|it| *value == true && it.has("batchImageStatus")) {
                    image["batchImageStatus"] = json!("LATEST");
                }
            }
            "subnets" | "securityGroupIds" if empty && fargate => {}
            "ec2KeyPair" | "imageId" | "placementGroup" if empty => {
                resources.remove(key);
            }
            "launchTemplate"
                if value["launchTemplateId"] == "" || value["launchTemplateName"] == "" =>
            {
                resources.remove(key);
            }
            "scalingPolicy" if value["minScaleDownDelayMinutes"] == 0 => {
                resources.remove(key);
            }
            "managedInstancesProvider" => {
                // The launch template is merged, since an update cannot carry all of its members.
                let mut template = resources[key]["instanceLaunchTemplate"].clone();
                template.overlay(&value["instanceLaunchTemplate"]);
                resources[key].overlay(value);
                resources[key]["instanceLaunchTemplate"] = template;
            }
            _ => resources[key] = value.clone(),
        }
    }
    // New bounds pull the desired size along, unless the request names one.
    if let (None, Some(desired)) = (changes.int("desiredvCpus"), resources.int("desiredvCpus")) {
        let most = resources.int("maxvCpus").unwrap_or(desired);
        resources["desiredvCpus"] = json!(
            desired
                .min(most)
                .max(resources.int("minvCpus").unwrap_or(0))
        );
    }
}
