use serde_json::{Value, json};

use crate::arn::{self, Kind};
use crate::error::{Result, require};
use crate::json::{Json, empty_list, empty_map};
use crate::shapes::{self, demand, forbid, in_range};
use crate::store::Store;

/// The members of `computeResources` that make sense only with EC2 instances.
pub(super) const EC2_ONLY: [&str; 14] = [
    "allocationStrategy",
    "minvCpus",
    "desiredvCpus",
    "instanceTypes",
    "imageId",
    "ec2KeyPair",
    "instanceRole",
    "tags",
    "placementGroup",
    "bidPercentage",
    "spotIamFleetRole",
    "launchTemplate",
    "ec2Configuration",
    "scalingPolicy",
];

pub(super) const MANAGED_INSTANCES: &str = "ECS_MANAGED_INSTANCES";

pub(crate) fn create(store: &mut Store, request: &Value) -> Result {
    let name = shapes::name(request, "computeEnvironmentName", true)?;
    store.strictly(|| {
        require(
            request["state"] != "DISABLED",
            "Compute Environment must be created in ENABLED state.",
        )?;
        if request["type"] == "UNMANAGED" {
            demand(
                request,
                &["serviceRole"],
                "an UNMANAGED compute environment",
            )?;
        }
        for image in request["computeResources"].list("ec2Configuration") {
            let name = image.text("imageType");
            require(
                name.split('_').all(|part| part != "AL2"),
                format_args!("The image type {name} is no longer supported."),
            )?;
        }
        check(request)?;
        check_network(request)
    })?;
    let arn = store.vacant(Kind::Environment, name)?;
    store.quota(
        "compute environments",
        store.live(Kind::Environment).count() + 1,
        50,
    )?;
    let cluster = &request["eksConfiguration"]["eksClusterArn"];
    if !cluster.is_null() {
        let neighbours = store
            .live(Kind::Environment)
            .filter(|other| other["eksConfiguration"]["eksClusterArn"] == *cluster);
        store.quota(
            "compute environments for an EKS cluster",
            neighbours.count() + 1,
            5,
        )?;
    }

    let mut record = request.clone();
    let uuid = arn::uuid(&mut store.id_rng);
    record["computeEnvironmentArn"] = json!(arn);
    record["containerOrchestrationType"] = json!(if cluster.is_null() { "ECS" } else { "EKS" });
    record["ecsClusterArn"] =
        json!(store.service_arn("ecs", format_args!("cluster/AWSBatch-{name}-{uuid}")));
    record["uuid"] = json!(uuid);
    record.fill("state", "ENABLED");
    complete(store, &mut record);
    store.insert(&arn, record);
    Ok(json!({"computeEnvironmentName": name, "computeEnvironmentArn": arn}))
}

pub(crate) fn describe(store: &mut Store, request: &Value) -> Result {
    if store.options.move_desired_vcpus {
        let all: Vec<_> = store
            .named(Kind::Environment, "")
            .map(|(arn, _)| arn.clone())
            .collect();
        for arn in all {
            let resources = store
                .records
                .get_mut(&arn)
                .and_then(|record| record.get_mut("computeResources"));
            resources.into_iter().for_each(move_desired_vcpus);
        }
    }
    store.describe_page(Kind::Environment, request, "computeEnvironments")
}

fn move_desired_vcpus(resources: &mut Value) {
    if let Some(desired) = resources.int("desiredvCpus") {
        let at_most = Some(desired) >= resources.int("maxvCpus");
        resources["desiredvCpus"] = json!(if at_most {
            resources.int("minvCpus").unwrap_or(0)
        } else {
            desired + 1
        });
    }
}

pub(crate) fn delete(store: &mut Store, request: &Value) -> Result {
    if let Some(arn) =
        store.find_to_delete(Kind::Environment, request.text("computeEnvironment"))?
    {
        store.require_deletable(&arn)?;
        store.require_detached(&arn)?;
        store.terminate_instances(&arn);
        store.delete(&arn);
    }
    Ok(empty_map())
}

pub(super) fn is_fargate(environment: &Value) -> bool {
    environment["computeResources"]
        .text("type")
        .starts_with("FARGATE")
}

pub(super) fn is_service_linked(role: &str) -> bool {
    role.is_empty() || arn::last_segment(role) == "AWSServiceRoleForBatch"
}

/// Checks a create request, or the record that an update would leave.
pub(super) fn check(environment: &Value) -> Result<()> {
    if environment["type"] == "UNMANAGED" {
        return forbid(
            environment,
            &["computeResources"],
            "an UNMANAGED compute environment",
        );
    }
    forbid(
        environment,
        &["unmanagedvCpus"],
        "a MANAGED compute environment",
    )?;
    demand(
        environment,
        &["computeResources"],
        "a MANAGED compute environment",
    )?;
    let resources = &environment["computeResources"];
    let kind = resources.text("type");
    in_range(resources, "maxvCpus", 0..=i32::MAX.into())?;
    if kind == MANAGED_INSTANCES {
        forbid(environment, &["eksConfiguration"], kind)?;
        forbid(resources, &EC2_ONLY, kind)?;
        return demand(resources, &["managedInstancesProvider"], kind);
    }
    forbid(
        resources,
        &["managedInstancesProvider", "capacityTags"],
        kind,
    )?;
    if is_fargate(environment) {
        forbid(environment, &["eksConfiguration"], "Fargate")?;
        forbid(resources, &EC2_ONLY, "Fargate")?;
        return require(
            resources.list("subnets").len() <= 16,
            "Fargate supports up to 16 subnets.",
        );
    }
    check_ec2(resources)
}

/// Only for creation: an update may empty these lists.
fn check_network(request: &Value) -> Result<()> {
    let resources = &request["computeResources"];
    match resources.text("type") {
        "" | MANAGED_INSTANCES => Ok(()),
        kind if resources.has("launchTemplate") => demand(resources, &["subnets"], kind),
        kind => demand(resources, &["subnets", "securityGroupIds"], kind),
    }
}

fn check_ec2(resources: &Value) -> Result<()> {
    let kind = resources.text("type");
    let strategy = resources.text("allocationStrategy");
    let template = &resources["launchTemplate"];
    demand(resources, &["instanceRole"], kind)?;
    if !template.is_null() {
        require(
            template.has("launchTemplateId") != template.has("launchTemplateName"),
            "Exactly one of launchTemplateId and launchTemplateName must be specified.",
        )?;
    }
    if kind != "SPOT" {
        require(
            !strategy.starts_with("SPOT_"),
            format_args!("{strategy} is only supported for SPOT."),
        )?;
    } else if matches!(strategy, "" | "BEST_FIT") {
        demand(resources, &["spotIamFleetRole"], "SPOT with BEST_FIT")?;
    }
    let most = resources.int("maxvCpus").unwrap_or(0);
    in_range(resources, "minvCpus", 0..=most)?;
    in_range(
        resources,
        "desiredvCpus",
        resources.int("minvCpus").unwrap_or(0)..=most,
    )?;
    in_range(resources, "bidPercentage", 0..=100)?;
    let scaling = &resources["scalingPolicy"];
    if scaling["minScaleDownDelayMinutes"] != 0 {
        in_range(scaling, "minScaleDownDelayMinutes", 20..=10_080)?;
    }
    Ok(())
}

/// Fills in what AWS adds to an environment.
pub(super) fn complete(store: &Store, record: &mut Value) {
    let quirks = &store.options.quirks;
    if !store.options.reshape {
        return;
    }
    let role = record.text("serviceRole");
    if role.is_empty() || !(role.starts_with("arn:aws") || quirks.service_role_as_given) {
        record["serviceRole"] = json!(if is_service_linked(role) {
            arn::service_linked_role(store.partition, &store.account)
        } else {
            format!("arn:{}:iam::{}:role/{role}", store.partition, store.account)
        });
    }
    if let Some(eks) = record.get_mut("eksConfiguration") {
        let entry = &mut eks["accessEntry"];
        entry["status"] = json!(if entry["desiredState"] == "DISABLED" {
            "INACTIVE"
        } else {
            "ACTIVE"
        });
    }
    let family = if record.has("eksConfiguration") {
        "EKS"
    } else {
        "ECS"
    };
    let Some(resources) = record.get_mut("computeResources") else {
        return;
    };
    resources.fill("tags", empty_map());
    if resources.text("type").starts_with("FARGATE") {
        resources.fill("instanceTypes", empty_list());
        resources.fill("ec2Configuration", empty_list());
    }
    if !matches!(resources.text("type"), "EC2" | "SPOT") {
        return;
    }
    resources.fill("desiredvCpus", resources.int("minvCpus").unwrap_or(0));
    if !resources.has("ec2Configuration") {
        let release = if quirks.older_default_image {
            "AL2"
        } else {
            "AL2023"
        };
        resources["ec2Configuration"] = json!([{"imageType": format!("{family}_{release}")}]);
    }
    if let Some(template) = resources.get_mut("launchTemplate") {
        template.fill("overrides", empty_list());
    }
}

/// Refuses environments that cannot serve one queue together.
pub(super) fn check_compatible(environments: &[&Value]) -> Result<()> {
    let mixed = |test: fn(&Value) -> bool| {
        environments
            .iter()
            .any(|e| test(e) != test(environments[0]))
    };
    require(
        !mixed(is_fargate),
        "EC2 and Fargate compute environments cannot be mixed in a job queue.",
    )?;
    require(
        !mixed(|environment| environment.has("eksConfiguration")),
        "ECS and EKS compute environments cannot be mixed in a job queue.",
    )?;
    let mut types = environments
        .iter()
        .flat_map(|e| e["computeResources"].texts("instanceTypes"))
        .map(is_arm);
    let first = types.next();
    require(
        types.all(|arm| Some(arm) == first),
        "All compute environments in a job queue must have the same architecture.",
    )
}

/// Graviton families have a `g` right after the generation: `m6g` and `c7gn`, but not `g4dn`.
fn is_arm(instance_type: &str) -> bool {
    let family = instance_type.split('.').next().unwrap_or_default();
    let suffix = family
        .trim_start_matches(char::is_alphabetic)
        .trim_start_matches(char::is_numeric);
    matches!(family, "a1" | "default_arm64") || suffix.starts_with('g')
}
