//! A fresh cluster and simulator for each measurement, and the gauges to read from them.

use std::path::PathBuf;
use std::time::Duration;

use batch_sim::{Options, Simulator, fixtures};
use futures::StreamExt;
use kube::api::{Api, ApiResource, DynamicObject, GroupVersionKind};
use lab::{Cluster, Controller, Namespace, Release};
use serde_json::{Value, json};

pub const GROUP: &str = "batch.services.k8s.aws";
pub const SYNCED: [&str; 2] = ["condition=\"ACK.ResourceSynced\"", "status=\"True\""];
/// As many as the controller has for each kind.
pub const CLIENTS: usize = 16;
pub const QUEUES: [&str; 4] = ["queue", "queue-1", "queue-2", "queue-3"];
/// How long a count may stand still. A scan of a hundred thousand jobs takes minutes.
pub const PATIENCE: Duration = Duration::from_mins(5);

pub struct Rig {
    pub cluster: Cluster,
    pub aws: Simulator,
    pub ns: Namespace,
}

pub fn binary() -> PathBuf {
    std::env::current_exe()
        .expect("this program has a path")
        .with_file_name("ack-batch")
}

pub async fn simulator() -> Simulator {
    let options = Options {
        latency: Duration::from_millis(20),
        enforce_quotas: false,
        ..Options::default()
    };
    Simulator::start_with(options)
        .await
        .expect("the simulator starts")
}

impl Rig {
    pub async fn start() -> Self {
        let (cluster, aws) = (Cluster::start().await, simulator().await);
        let release = Release::default();
        cluster
            .install_chart(&release.name, &release.namespace, json!({}))
            .await;
        aws.create("CreateComputeEnvironment", fixtures::ec2_environment("env"));
        aws.create("CreateJobQueue", fixtures::queue("queue", "env"));
        aws.create(
            "RegisterJobDefinition",
            fixtures::container_definition("def"),
        );
        let ns = cluster.namespace_named("bench").await;
        // For its first five seconds, the API server delays every create of a new kind.
        tokio::time::sleep(Duration::from_secs(5)).await;
        Self { cluster, aws, ns }
    }

    /// The controller with the chart's defaults, just started.
    pub async fn controller(&self) -> Controller {
        Controller::builder(&self.cluster, binary(), self.aws.url())
            .without_proxy()
            .spawn()
            .await
    }

    /// Starts that many jobs, spread evenly over these queues, and gives their IDs.
    pub fn run_jobs(&self, count: usize, queues: &[&str]) -> Vec<String> {
        for queue in queues.iter().filter(|queue| **queue != "queue") {
            self.aws
                .create("CreateJobQueue", fixtures::queue(queue, "env"));
        }
        self.aws.settle();
        let run = |(number, queue): (usize, &&str)| {
            let job = fixtures::job(&format!("job-{number}"), queue, "def");
            let job = self.aws.call("SubmitJob", job).expect("a job");
            let id = job["jobId"].as_str().expect("an ID");
            self.aws.set_job_status(id, "RUNNING");
            id.to_owned()
        };
        (0..count).zip(queues.iter().cycle()).map(run).collect()
    }

    /// AdoptedResources for that many new running jobs.
    pub fn running_jobs(&self, count: usize) -> Vec<Value> {
        let request = |(number, id)| {
            let spec =
                json!({"aws": {"nameOrID": id}, "kubernetes": {"group": GROUP, "kind": "Job"}});
            json!({"kind": "AdoptedResource", "metadata": {"name": format!("job-{number}")}, "spec": spec})
        };
        let ids = self.run_jobs(count, &QUEUES).into_iter();
        ids.enumerate().map(request).collect()
    }

    pub async fn create_all(&self, objects: impl IntoIterator<Item = Value>) {
        let create = async |object| drop(self.ns.create(object).await);
        futures::stream::iter(objects)
            .for_each_concurrent(CLIENTS, create)
            .await;
    }

    pub fn api(&self, group: &str, kind: &str) -> Api<DynamicObject> {
        let resource = ApiResource::from_gvk(&GroupVersionKind::gvk(group, "v1alpha1", kind));
        Api::namespaced_with(self.cluster.client(), self.ns.name(), &resource)
    }

    /// The writes and the GETs of single objects that the API server has served so far, for our
    /// kinds and for Events.
    pub async fn requests(&self) -> (f64, f64) {
        let metrics = self
            .cluster
            .kubectl(&["get", "--raw", "/metrics"])
            .await
            .succeeded();
        let count = |verbs: &[&str]| -> f64 {
            let groups = [GROUP, "services.k8s.aws", "events.k8s.io"];
            let pairs = groups
                .iter()
                .flat_map(|group| verbs.iter().map(move |verb| (group, verb)));
            let labels = pairs
                .map(|(group, verb)| [format!("group=\"{group}\""), format!("verb=\"{verb}\"")]);
            labels
                .map(|[group, verb]| {
                    sum(
                        &metrics,
                        "apiserver_request_total",
                        &[&group, &verb, "scope=\"resource\""],
                    )
                })
                .sum()
        };
        (
            count(&["POST", "PUT", "PATCH", "APPLY", "DELETE"]),
            count(&["GET"]),
        )
    }

    pub fn batch_calls(&self) -> usize {
        self.aws
            .requests()
            .iter()
            .filter(|request| request.is_batch())
            .count()
    }
}

/// The sum of a metric's series that have all these labels.
pub fn sum(metrics: &str, name: &str, labels: &[&str]) -> f64 {
    let series = metrics
        .lines()
        .filter(|line| line.split(['{', ' ']).next() == Some(name));
    let series = series.filter(|line| labels.iter().all(|label| line.contains(label)));
    series
        .filter_map(|line| line.rsplit(' ').next()?.parse::<f64>().ok())
        .sum()
}

/// Waits until a metric reaches `goal`. It looks seldom while that is far off, to disturb little.
pub async fn reach(controller: &Controller, name: &str, labels: &[&str], goal: usize) {
    let (mut best, mut progress) = (0.0, std::time::Instant::now());
    loop {
        let metrics = controller.try_metrics().await.unwrap_or_default();
        let value = sum(&metrics, name, labels);
        if value >= goal as f64 {
            return;
        }
        if value > best {
            (best, progress) = (value, std::time::Instant::now());
        }
        assert!(
            progress.elapsed() < PATIENCE,
            "{name} {labels:?} stands at {value} of {goal}"
        );
        tokio::time::sleep(Duration::from_secs_f64(
            ((goal as f64 - value) / 1000.0).clamp(0.05, 15.0),
        ))
        .await;
    }
}

/// The seconds for which a process has run on any core.
pub fn processor_time(pid: u32) -> f64 {
    const TICKS_A_SECOND: f64 = 100.0;
    let stat = std::fs::read_to_string(format!("/proc/{pid}/stat")).expect("a live process");
    let (_, after_name) = stat.rsplit_once(") ").expect("a process's name");
    let user_and_system = after_name.split(' ').skip(11).take(2);
    let ticks = user_and_system.map(|ticks| ticks.parse::<f64>().expect("a number"));
    ticks.sum::<f64>() / TICKS_A_SECOND
}

/// The most memory that a process has had resident, in MiB.
pub fn peak_memory(pid: u32) -> f64 {
    peak_memory_if_alive(pid).expect("a live process")
}

pub fn peak_memory_if_alive(pid: u32) -> Option<f64> {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    let line = status
        .lines()
        .find_map(|line| line.strip_prefix("VmHWM:"))?;
    Some(line.split_whitespace().next()?.parse::<f64>().ok()? / 1024.0)
}
