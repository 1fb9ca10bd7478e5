//! Specs made from the CRDs' schemas, and their form on AWS's wire.

use batch_sim::{Scope, fixtures};
use lab::repository_root;
use serde_json::{Map, Value, json};

use crate::world::{self, GROUP, items, last_segment, text_of};

/// Each kind, with its plural, its create call and that call's member for the name.
pub const KINDS: [(&str, &str, &str, &str); 9] = [
    (
        "ComputeEnvironment",
        "computeenvironments",
        "CreateComputeEnvironment",
        "computeEnvironmentName",
    ),
    (
        "SchedulingPolicy",
        "schedulingpolicies",
        "CreateSchedulingPolicy",
        "name",
    ),
    ("JobQueue", "jobqueues", "CreateJobQueue", "jobQueueName"),
    (
        "JobDefinition",
        "jobdefinitions",
        "RegisterJobDefinition",
        "jobDefinitionName",
    ),
    ("Job", "jobs", "SubmitJob", "jobName"),
    (
        "ConsumableResource",
        "consumableresources",
        "CreateConsumableResource",
        "consumableResourceName",
    ),
    (
        "ServiceEnvironment",
        "serviceenvironments",
        "CreateServiceEnvironment",
        "serviceEnvironmentName",
    ),
    (
        "QuotaShare",
        "quotashares",
        "CreateQuotaShare",
        "quotaShareName",
    ),
    ("ServiceJob", "servicejobs", "SubmitServiceJob", "jobName"),
];

pub struct Generator {
    pub rng: fastrand::Rng,
    /// The chance that an optional field is set.
    density: f64,
    count: u32,
    job: String,
}

impl Generator {
    /// Also puts in AWS all that a spec can name.
    pub fn new(aws: &Scope, seed: u64, density: f64) -> Self {
        world::seed(aws);
        aws.create(
            "CreateComputeEnvironment",
            fixtures::ec2_environment("env2"),
        );
        aws.create(
            "CreateSchedulingPolicy",
            fixtures::fair_share_policy("policy"),
        );
        aws.create(
            "CreateServiceEnvironment",
            fixtures::service_environment("service"),
        );
        aws.create(
            "CreateConsumableResource",
            fixtures::consumable_resource("licence"),
        );
        crate::newer_kinds::seed_training(aws, "service");
        let job = aws.create("SubmitJob", fixtures::job("earlier", "queue", "def"));
        Self {
            rng: fastrand::Rng::with_seed(seed),
            density,
            count: 1,
            job: last_segment(&job).to_owned(),
        }
    }

    pub fn spec(&mut self, kind: &str, name: &str) -> Value {
        let mut spec = self.value("", &schema(kind), 0);
        spec["name"] = json!(name);
        match kind {
            "JobDefinition" => spec["type"] = json!("container"),
            "ComputeEnvironment" => spec["type"] = json!("MANAGED"),
            "QuotaShare" | "ServiceJob" => spec["jobQueue"] = json!("training"),
            _ => {}
        }
        spec
    }

    fn value(&mut self, field: &str, schema: &Value, index: usize) -> Value {
        self.count += 1;
        match (text_of(&schema["type"]), field) {
            (_, "computeEnvironment") => json!(["env", "env2"][index]),
            (_, "serviceEnvironment") => json!("service"),
            (_, "schedulingPolicyARN") => json!(world::arn("scheduling-policy/policy")),
            (_, "consumableResource") => json!("licence"),
            (_, "jobQueue") => json!("queue"),
            (_, "jobDefinition") => json!("def:1"),
            (_, "jobID") => json!(self.job),
            (_, "state") => json!("ENABLED"),
            (_, "action") => json!(["RETRY", "EXIT"][index]),
            (_, "targetNodes") => json!(index.to_string()),
            (_, "numNodes" | "size") => json!(2),
            ("string", _) => json!(format!("{field}-{}", self.count)),
            ("integer", _) => json!(self.count + 30),
            ("number", _) => json!(f64::from(self.count) / 10.0),
            ("boolean", _) => json!(self.density >= 1.0 || self.rng.bool()),
            ("array", "serviceEnvironmentOrder" | "taskProperties" | "consumableResourceList") => {
                json!([self.value(field, &schema["items"], 0)])
            }
            ("array", _) => (0..2)
                .map(|index| self.value(field, &schema["items"], index))
                .collect(),
            _ => self.structure(schema, index),
        }
    }

    fn structure(&mut self, schema: &Value, index: usize) -> Value {
        let Some(properties) = schema["properties"].as_object() else {
            return json!({"first": format!("value-{}", self.count), "with.dot": "second"});
        };
        let mut members = Map::new();
        for (field, inner) in properties
            .iter()
            .filter(|(field, inner)| is_for_aws(field) && !is_refused(inner))
        {
            if REQUIRED.split_whitespace().any(|name| name == field)
                || self.rng.f64() < self.density
            {
                members.insert(field.clone(), self.value(field, inner, index));
            }
        }
        members.into()
    }
}

/// The controller keeps these others to itself.
fn is_for_aws(field: &str) -> bool {
    !field.contains("Ref") && field != "ttlSecondsAfterFinished"
}

/// Whether the CRD declares a field only in order to refuse it.
pub fn is_refused(schema: &Value) -> bool {
    schema["x-kubernetes-validations"][0]["rule"] == "false"
}

/// The schema of a kind's spec, as it is installed.
pub fn schema(kind: &str) -> Value {
    let plural = KINDS.iter().find(|known| known.0 == kind).unwrap().1;
    let file = repository_root().join(format!("config/crd/{GROUP}_{plural}.yaml"));
    let mut crd = lab::parse_manifests(&std::fs::read_to_string(file).unwrap()).remove(0);
    crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"].take()
}

/// Members that some structure of AWS's cannot do without.
const REQUIRED: &str = "jobDefinition jobID jobQueue \
    action claimName computeEnvironment consumableResource containerName containerPath containers \
    credentialsParameter desiredState ec2InstanceProfileARN eksClusterARN fileSystemARN fileSystemID hardLimit hostPath \
    idleResourceAssignmentStrategy image imageType infrastructureRoleARN instanceLaunchTemplate kubernetesNamespace \
    logDriver mainNode maxTimeSeconds maxvCPUs name networkConfiguration nodeRangeProperties numNodes order priority \
    reason secretName securityGroups serviceEnvironment shareIdentifier size sizeInGiB softLimit state subnets \
    targetNodes taskProperties type value valueFrom";

/// A spec with AWS's capitals. The simulator refuses any name that this gets wrong.
pub fn on_the_wire(spec: &Value) -> Value {
    const SPELLINGS: [(&str, &str); 6] = [
        ("ARN", "Arn"),
        ("ID", "Id"),
        ("vCPUs", "vCpus"),
        ("IAM", "Iam"),
        ("PublicIP", "PublicIp"),
        ("s3Files", "s3files"),
    ];
    let respell = |name: &String| {
        SPELLINGS.iter().fold(name.clone(), |name, (ours, theirs)| {
            name.replace(ours, theirs)
        })
    };
    match spec {
        Value::Object(members) => members
            .iter()
            .map(|(name, member)| (respell(name), on_the_wire(member)))
            .collect(),
        Value::Array(list) => list.iter().map(on_the_wire).collect(),
        scalar => scalar.clone(),
    }
}

/// The create call for a spec, less what AWS takes only in an update.
pub fn create_call(kind: &str, spec: &Value) -> (&'static str, Value) {
    let (_, _, operation, name_member) = KINDS.into_iter().find(|known| known.0 == kind).unwrap();
    let mut body = on_the_wire(spec);
    body[name_member] = remove(&mut body, "/name");
    remove(&mut body, "/updatePolicy");
    remove(&mut body, "/computeResources/updateToLatestImageVersion");
    (operation, body)
}

pub fn remove(value: &mut Value, pointer: &str) -> Value {
    let (parent, field) = pointer.rsplit_once('/').unwrap();
    let members = value.pointer_mut(parent).and_then(Value::as_object_mut);
    members
        .and_then(|members| members.remove(field))
        .unwrap_or_default()
}

/// JSON pointers to every scalar.
pub fn leaves(value: &Value) -> Vec<String> {
    let below = |key: String, inner: &Value| {
        leaves(inner)
            .into_iter()
            .map(move |rest| format!("/{key}{rest}"))
    };
    match value {
        Value::Object(members) => members
            .iter()
            .flat_map(|(key, inner)| below(key.clone(), inner))
            .collect(),
        Value::Array(list) => list
            .iter()
            .enumerate()
            .flat_map(|(index, inner)| below(index.to_string(), inner))
            .collect(),
        _ => vec![String::new()],
    }
}

/// AWS's only fractions have 32 bits, and the SDK sends them with all their rounding.
#[allow(clippy::cast_possible_truncation)]
fn is_same_float((a, b): (f64, f64)) -> bool {
    (a as f32).to_bits() == (b as f32).to_bits()
}

/// Whether `whole` has every value of `part`, with lists in any order and names perhaps as ARNs.
pub fn includes(whole: &Value, part: &Value) -> bool {
    match part {
        Value::Object(members) => members
            .iter()
            .all(|(key, member)| includes(&whole[key], member)),
        Value::Array(list) => {
            items(whole).len() == list.len()
                && list
                    .iter()
                    .all(|item| items(whole).iter().any(|other| includes(other, item)))
        }
        Value::String(text) => {
            text_of(whole) == text
                || (text_of(whole).starts_with("arn:") && last_segment(text_of(whole)) == text)
        }
        _ => whole == part || whole.as_f64().zip(part.as_f64()).is_some_and(is_same_float),
    }
}
