//! Crossplane's Job API. The kind is cluster-scoped, so these tests have a cluster to themselves,
//! in which each controller selects its own test's objects by a label.

mod adoption;
mod fields;
mod install;
mod once;
mod plan;
mod policies;
mod references;
mod secrets;

use std::ops::Deref;
use std::sync::LazyLock;

use batch_sim::{Options, Simulator, fixtures};
use lab::{Cluster, eventually};
use serde_json::{Value, json};

use crate::world::{World, annotated, brisk, condition, last_segment, metric, object, text_of};

const JOB: &str = "CrossplaneJob";
const EXTERNAL_NAME: &str = "crossplane.io/external-name";
const PAUSED: &str = "crossplane.io/paused";

fn cluster() -> &'static Cluster {
    static CLUSTER: LazyLock<Result<Cluster, String>> =
        LazyLock::new(|| Cluster::lasting(json!({"crossplane": {"enabled": true}})));
    CLUSTER.as_ref().unwrap()
}

/// A [`World`] whose namespace is the `--crossplane-namespace`. Jobs go by short names here.
struct Site(World);

impl Deref for Site {
    type Target = World;

    fn deref(&self) -> &World {
        &self.0
    }
}

impl Site {
    async fn start() -> Self {
        Self::start_with(Options::default()).await
    }

    async fn start_with(options: Options) -> Self {
        let aws = Simulator::start_with(options).await.unwrap();
        let ns = cluster().namespace("xp").await;
        let values = json!({
            "crossplane": {"enabled": true, "namespace": ns.name()},
            "watchSelectors": format!("test={ns}"),
        });
        let controller = brisk(cluster(), &aws.url()).values(values).start().await;
        let world = World {
            aws,
            ns,
            controller,
        };
        world.seed();
        Self(world)
    }

    fn name(&self, short: &str) -> String {
        format!("{}-{short}", self.ns)
    }

    async fn create(&self, mut object: Value) -> Value {
        object["metadata"]["labels"]["test"] = json!(self.ns.name());
        self.ns.create(object).await
    }

    /// A Job for the seeded queue and definition.
    fn job(&self, short: &str) -> Value {
        let parameters =
            json!({"region": lab::REGION, "jobQueue": "queue", "jobDefinition": "def"});
        object(JOB, &self.name(short), json!({"forProvider": parameters}))
    }

    /// A Job that imports, and says nothing else.
    fn import(&self, short: &str, id: &str) -> Value {
        let spec = json!({"forProvider": {"region": lab::REGION}});
        annotated(object(JOB, &self.name(short), spec), &[(EXTERNAL_NAME, id)])
    }

    /// Submits a job as somebody else, and gives its ID.
    fn foreign_job(&self, name: &str) -> String {
        let mut job = fixtures::job(name, "queue", "def");
        job["tags"] = json!({"theirs": "kept"});
        job["timeout"] = json!({"attemptDurationSeconds": 600});
        last_segment(&self.aws.create("SubmitJob", job)).to_owned()
    }

    fn in_aws(&self, id: &str) -> Value {
        self.aws
            .describe(&crate::world::arn(&format!("job/{id}")))
            .unwrap()
    }

    async fn until(&self, short: &str, what: &str, check: impl FnMut(&Value) -> bool) -> Value {
        self.ns.wait_for(JOB, &self.name(short), what, check).await
    }

    /// Waits until the Job is Ready and Synced at its current generation.
    async fn settled(&self, short: &str) -> Value {
        self.until(short, "Ready and Synced", |job| {
            reason(job, "Ready") == "Available" && is_synced(job)
        })
        .await
    }

    /// Creates a Job, and gives its ID once it has settled.
    async fn run(&self, job: Value) -> String {
        let name = text_of(&job["metadata"]["name"]).replacen(&self.name(""), "", 1);
        self.create(job).await;
        id_of(&self.settled(&name).await)
    }

    async fn reported(&self, short: &str, status: &str) -> Value {
        self.until(short, status, |job| {
            job["status"]["atProvider"]["status"] == status
        })
        .await
    }

    /// Waits for a `ReconcileError` whose message holds `text`.
    async fn refused(&self, short: &str, text: &str) -> Value {
        self.until(short, text, |job| {
            reason(job, "Synced") == "ReconcileError"
                && text_of(&condition(job, "Synced")["message"]).contains(text)
        })
        .await
    }

    async fn patch(&self, short: &str, patch: Value) -> Value {
        self.ns.patch(JOB, &self.name(short), patch).await
    }

    async fn edit(&self, short: &str, parameters: Value) -> Value {
        self.patch(short, json!({"spec": {"forProvider": parameters}}))
            .await
    }

    async fn annotate(&self, short: &str, key: &str, value: Value) {
        self.patch(short, json!({"metadata": {"annotations": {key: value}}}))
            .await;
    }

    async fn remove(&self, short: &str) {
        self.ns.delete(JOB, &self.name(short)).await;
        self.ns.wait_gone(JOB, &self.name(short)).await;
    }

    /// Waits for the Job's native Job to satisfy `check`.
    async fn native(&self, short: &str, check: impl Fn(&Value) -> bool) -> Value {
        let front = self.name(short);
        let carries = |job: &Value| {
            job["metadata"]["annotations"]["batch.services.k8s.aws/crossplane-job"] == front
        };
        let find = async || {
            let all = self.ns.list("Job").await;
            all.into_iter().find(|job| carries(job) && check(job))
        };
        eventually(&format!("the native Job of {front}"), find).await
    }

    /// Waits until Jobs have been looked at `times` more. Only one with a problem or a Secret is.
    async fn looks(&self, times: u64) {
        let count = async || {
            let metrics = self.controller.metrics().await;
            metric(
                &metrics,
                "ack_batch_reconciles_total",
                "kind=\"CrossplaneJob\"",
            )
        };
        let goal = count().await + times;
        eventually("more looks", async || (count().await >= goal).then_some(())).await;
    }
}

fn reason<'a>(job: &'a Value, which: &str) -> &'a str {
    text_of(&condition(job, which)["reason"])
}

pub fn is_synced(job: &Value) -> bool {
    let generation = &job["metadata"]["generation"];
    reason(job, "Synced") == "ReconcileSuccess"
        && condition(job, "Synced")["observedGeneration"] == *generation
        && job["status"]["observedGeneration"] == *generation
}

fn id_of(job: &Value) -> String {
    text_of(&job["metadata"]["annotations"][EXTERNAL_NAME]).to_owned()
}

/// Sets the field at a path with dots, or removes it with null.
fn with(mut object: Value, path: &str, value: Value) -> Value {
    *path
        .split('.')
        .fold(&mut object, |holder, field| &mut holder[field]) = value;
    object
}
