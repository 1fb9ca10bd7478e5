//! What most tests start from: a simulator, a namespace, and a controller that watches only that.

use std::collections::BTreeSet;
use std::time::Duration;

use batch_sim::{Options, Simulator, fixtures};
use jiff::Timestamp;
use lab::{
    Cli, Cluster, Controller, ControllerBuilder, KubeRequest, Namespace, eventually,
    repository_root,
};
use serde_json::{Value, json};

pub const BINARY: &str = env!("CARGO_BIN_EXE_ack-batch");
pub const GROUP: &str = "batch.services.k8s.aws";
pub const OWNER_TAG: &str = "batch.services.k8s.aws/owner";
pub const CANCEL: &str = "batch.services.k8s.aws/cancel";
pub const PAUSED: &str = "batch.services.k8s.aws/paused";
pub const JOB_ID: &str = "batch.services.k8s.aws/job-id";
pub const SUBMIT_INTENT: &str = "batch.services.k8s.aws/submit-intent";

pub const ADOPTED: &str = "services.k8s.aws/adopted";
pub const ADOPTION_FIELDS: &str = "services.k8s.aws/adoption-fields";
pub const ADOPTION_POLICY: &str = "services.k8s.aws/adoption-policy";
pub const DELETION_POLICY: &str = "services.k8s.aws/deletion-policy";
pub const READ_ONLY: &str = "services.k8s.aws/read-only";

pub struct World {
    pub aws: Simulator,
    pub ns: Namespace,
    pub controller: Controller,
}

/// A controller that resyncs and polls every second, and is quick to give up waiting for AWS.
pub fn brisk<'a>(cluster: &'a Cluster, aws_url: &str) -> ControllerBuilder<'a> {
    Controller::builder(cluster, BINARY, aws_url).values(json!({
        "jobPollSeconds": 1,
        "submitSettleSeconds": 3,
        "reconcile": {"defaultResyncPeriod": 1},
        "aws": {"max_requests_per_second": 200},
    }))
}

impl World {
    pub async fn start() -> Self {
        Self::start_with(Options::default(), json!({})).await
    }

    /// With other simulator options and chart values.
    pub async fn start_with(options: Options, values: Value) -> Self {
        let cluster = Cluster::shared();
        let aws = Simulator::start_with(options).await.unwrap();
        let ns = cluster.namespace("e2e").await;
        let controller = brisk(cluster, &aws.url())
            .values(values)
            .watch(&[&ns])
            .start()
            .await;
        Self {
            aws,
            ns,
            controller,
        }
    }

    /// Puts the environment `env`, the queue `queue` and the definition `def` in AWS.
    pub fn seed(&self) {
        seed(&self.aws);
    }

    /// The commands, for somebody who may do anything with the jobs of the namespace, which is their default.
    pub async fn user(&self) -> Cli {
        let (cluster, ns) = (Cluster::shared(), &self.ns);
        let role = json!({"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": "cluster-admin"});
        let subjects = json!([{"kind": "ServiceAccount", "name": "user"}]);
        let binding = json!({"kind": "RoleBinding", "metadata": {"name": "user"}, "roleRef": role, "subjects": subjects});
        ns.apply(object("ServiceAccount", "user", Value::Null))
            .await;
        ns.apply(binding).await;
        let kubeconfig = cluster.kubeconfig_as(ns, "user").await;
        await_rights(ns, "user").await;
        Cli::new(BINARY, &self.aws.url()).with_kubeconfig(&kubeconfig)
    }

    pub fn owner(&self, name: &str) -> String {
        format!("default/{}/{name}", self.ns)
    }

    /// The operations that wrote to AWS, or tried to.
    pub fn writes(&self) -> Vec<String> {
        self.aws
            .writes()
            .into_iter()
            .map(|request| request.operation)
            .collect()
    }

    pub fn bodies(&self, operation: &str) -> Vec<Value> {
        let requests = self.aws.requests().into_iter();
        requests
            .filter(|request| request.operation == operation)
            .map(|request| request.body)
            .collect()
    }

    /// Forgets the requests so far, once they have been held against the IAM policies.
    pub fn clear_logs(&self) {
        self.check_iam();
        self.aws.clear_log();
        self.controller.proxy().clear_log();
    }

    /// Waits until the objects of a kind have been looked at `times` more.
    pub async fn resyncs(&self, kind: &str, times: u64) {
        let looks = async || {
            metric(
                &self.controller.metrics().await,
                "ack_batch_reconciles_total",
                &format!("kind=\"{kind}\""),
            )
        };
        let objects = self.ns.list(kind).await.len() as u64;
        let goal = looks().await + times * objects;
        let patience = lab::PATIENCE + Duration::from_secs(times);
        lab::eventually_within(patience, "more resyncs", async || {
            (looks().await >= goal).then_some(())
        })
        .await;
    }

    /// Fails if resyncs of `kind` write anything to AWS or to Kubernetes, Events included.
    pub async fn assert_silent(&self, kind: &str, resyncs: u64) {
        self.resyncs(kind, 1).await;
        let since = Timestamp::now();
        self.clear_logs();
        self.resyncs(kind, resyncs).await;
        assert_eq!(self.writes(), [""; 0]);
        assert_no_kube_writes(&self.controller, since);
    }

    /// Every read must be in the read-only policy, and every call in the full one. A user's commands
    /// have a policy of their own, which allows no write.
    fn check_iam(&self) {
        let (read_only, full) = (allowed_by("read-only.json"), allowed_by("full.json"));
        let of_user = allowed_by("job-user.json");
        let all = self.aws.requests().into_iter();
        for request in all.filter(|request| request.is_batch() || request.is_for_logs()) {
            if request.access_key == Cli::USER_KEY {
                let is_allowed = request.iam_actions().iter().all(|it| of_user.contains(it));
                assert!(
                    is_allowed && !request.is_write(),
                    "config/iam/job-user.json lacks {request:?}"
                );
                continue;
            }
            for action in request.iam_actions() {
                assert!(
                    full.contains(&action),
                    "config/iam/full.json lacks {action}"
                );
                assert!(
                    request.is_write() || read_only.contains(&action),
                    "config/iam/read-only.json lacks {action}"
                );
            }
        }
    }
}

impl Drop for World {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            self.check_iam();
        }
    }
}

/// Waits until the API server's authorizer knows that a ServiceAccount may make Jobs.
pub async fn await_rights(ns: &Namespace, account: &str) {
    let (user, jobs) = (
        format!("--as=system:serviceaccount:{ns}:{account}"),
        format!("jobs.{GROUP}"),
    );
    let args = [
        "auth",
        "can-i",
        "create",
        &jobs,
        "--namespace",
        ns.name(),
        &user,
    ];
    eventually("the role to hold", async || {
        Cluster::shared()
            .kubectl(&args)
            .await
            .status
            .success()
            .then_some(())
    })
    .await;
}

/// A file of `config/jobs`.
pub fn job_sample(name: &str) -> String {
    std::fs::read_to_string(repository_root().join("config/jobs").join(name)).unwrap()
}

/// Applies the sample's ServiceAccount and role, and gives AWS the queue and definitions that the samples name.
pub async fn prepare_for_job_samples(ns: &Namespace, aws: &batch_sim::Scope) {
    lab::seed_for_job_samples(aws);
    for object in lab::parse_manifests(&job_sample("runner.yaml")) {
        ns.apply(object).await;
    }
    await_rights(ns, "batch-runner").await;
}

pub fn allowed_by(policy: &str) -> BTreeSet<String> {
    let text = std::fs::read_to_string(repository_root().join("config/iam").join(policy)).unwrap();
    let policy: Value = serde_json::from_str(&text).unwrap();
    let actions = items(&policy["Statement"])
        .iter()
        .flat_map(|statement| items(&statement["Action"]));
    actions.map(|action| text_of(action).to_owned()).collect()
}

pub fn seed(aws: &batch_sim::Scope) {
    aws.create("CreateComputeEnvironment", fixtures::ec2_environment("env"));
    aws.create("CreateJobQueue", fixtures::queue("queue", "env"));
    aws.create(
        "RegisterJobDefinition",
        fixtures::container_definition("def"),
    );
}

/// The ARN of something in the simulator's own account and region, such as `job-queue/queue`.
pub fn arn(path: &str) -> String {
    format!(
        "arn:aws:batch:{}:{}:{path}",
        batch_sim::REGION,
        batch_sim::ACCOUNT
    )
}

pub fn last_segment(arn: &str) -> &str {
    arn.rsplit('/').next().unwrap()
}

pub fn is_event(request: &KubeRequest) -> bool {
    request.path.contains("/events")
}

/// Fails if the proxy's log holds a write. Events are sent in the background, so one that was
/// raised before `since` may still arrive, and does not count.
#[track_caller]
pub fn assert_no_kube_writes(controller: &Controller, since: Timestamp) {
    let mut writes = controller.proxy().writes();
    writes.retain(|write| {
        let raised = text_of(&write.body["eventTime"]).parse::<Timestamp>();
        !raised.is_ok_and(|raised| raised < since)
    });
    assert!(writes.is_empty(), "{writes:#?}");
}

/// The sum of a metric's series whose labels hold `label`.
pub fn metric(metrics: &str, name: &str, label: &str) -> u64 {
    let series = metrics
        .lines()
        .filter(|line| line.split(['{', ' ']).next() == Some(name) && line.contains(label));
    series
        .map(|line| line.rsplit(' ').next().unwrap().parse::<u64>().unwrap())
        .sum()
}

pub fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

pub fn text_of(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub fn object(kind: &str, name: &str, spec: Value) -> Value {
    let mut object = json!({"kind": kind, "metadata": {"name": name}});
    if !spec.is_null() {
        object["spec"] = spec;
    }
    object
}

pub fn annotated(mut object: Value, annotations: &[(&str, &str)]) -> Value {
    for (key, value) in annotations {
        object["metadata"]["annotations"][key] = json!(value);
    }
    object
}

/// An AdoptedResource.
pub fn request(kind: &str, name: &str, aws: Value) -> Value {
    let mut spec = json!({"kubernetes": {"group": GROUP, "kind": kind}});
    spec["aws"] = aws;
    object("AdoptedResource", name, spec)
}

pub fn reference(name: &str) -> Value {
    json!({"from": {"name": name}})
}

/// A condition, or null.
pub fn condition<'a>(object: &'a Value, name: &str) -> &'a Value {
    let mut all = items(&object["status"]["conditions"]).iter();
    all.find(|condition| condition["type"] == name)
        .unwrap_or(&Value::Null)
}

pub fn holds(object: &Value, name: &str) -> bool {
    condition(object, name)["status"] == "True"
}

pub fn is_synced(object: &Value) -> bool {
    holds(object, "ACK.ResourceSynced")
        && object["status"]["observedGeneration"] == object["metadata"]["generation"]
}

/// Waits on the objects of a namespace.
pub trait Waits {
    async fn synced(&self, kind: &str, name: &str) -> Value;
    /// Waits for a condition to have a reason, and gives its message.
    async fn because(&self, kind: &str, name: &str, condition: &str, reason: &str) -> String;
    /// Waits for an Event, and gives it.
    async fn event(&self, name: &str, reason: &str) -> Value;
    /// Adopts by an AdoptedResource of the same name, and gives the target once it is synced.
    async fn adopt(&self, kind: &str, name: &str, aws: Value) -> Value;
    /// Sets an annotation, or removes it with null.
    async fn annotate(&self, kind: &str, name: &str, key: &str, value: impl Into<Value>);
    async fn remove(&self, kind: &str, name: &str);
}

impl Waits for Namespace {
    async fn synced(&self, kind: &str, name: &str) -> Value {
        self.wait_for(kind, name, "synced", is_synced).await
    }

    async fn because(&self, kind: &str, name: &str, which: &str, reason: &str) -> String {
        let what = format!("{which} because of {reason}");
        let object = self
            .wait_for(kind, name, &what, |object| {
                condition(object, which)["reason"] == reason
            })
            .await;
        text_of(&condition(&object, which)["message"]).to_owned()
    }

    async fn event(&self, name: &str, reason: &str) -> Value {
        let find = async || {
            self.events(name)
                .await
                .into_iter()
                .find(|event| event["reason"] == reason)
        };
        eventually(&format!("the Event {reason} about {name}"), find).await
    }

    async fn adopt(&self, kind: &str, name: &str, aws: Value) -> Value {
        self.create(request(kind, name, aws)).await;
        self.because("AdoptedResource", name, "ACK.Adopted", "Adopted")
            .await;
        self.synced(kind, name).await
    }

    async fn annotate(&self, kind: &str, name: &str, key: &str, value: impl Into<Value>) {
        self.patch(
            kind,
            name,
            json!({"metadata": {"annotations": {key: value.into()}}}),
        )
        .await;
    }

    async fn remove(&self, kind: &str, name: &str) {
        self.delete(kind, name).await;
        self.wait_gone(kind, name).await;
    }
}
