//! A shared platform: TenantPolicies, and references to the objects of other ACK controllers. Both
//! change the whole cluster, so these tests have one to themselves.

mod ack;
mod adoption;
mod policies;
mod references;
mod routes;
mod samples;

use std::sync::LazyLock;

use batch_sim::Simulator;
use lab::{Cluster, Namespace};
use serde_json::{Value, json};

use crate::world::*;

const IAM: &str = "arn:aws:iam::111122223333";

fn cluster() -> &'static Cluster {
    static CLUSTER: LazyLock<Result<Cluster, String>> = LazyLock::new(|| {
        Cluster::lasting(json!({"crossplane": {"enabled": true}, "rbac": {"ackReferences": true}}))
    });
    CLUSTER.as_ref().unwrap()
}

/// A world with a second namespace. Nothing is resynced, so all that happens comes by a watch.
async fn start(values: impl FnOnce(&Namespace) -> Value) -> (World, Namespace) {
    let aws = Simulator::start().await.unwrap();
    let ns = cluster().namespace("tenant").await;
    let other = cluster().namespace("other").await;
    let controller = brisk(cluster(), &aws.url())
        .values(json!({"reconcile": {"defaultResyncPeriod": 3600}}))
        .values(values(&ns))
        .watch(&[&ns, &other]);
    let controller = controller.start().await;
    seed(&aws);
    let world = World {
        aws,
        ns,
        controller,
    };
    (world, other)
}

async fn plain() -> (World, Namespace) {
    start(|_| json!({})).await
}

/// Makes or replaces the one policy of a namespace, which has its name.
async fn allow(ns: &Namespace, mut spec: Value) {
    spec["namespaceSelector"] = json!({"names": [ns.name()]});
    ns.apply(object("TenantPolicy", ns.name(), spec)).await;
}

/// The same for a first policy, and waits until the controller has it. Only writes check that live.
async fn restrict(ns: &Namespace, spec: Value) {
    allow(ns, spec).await;
    let probe = json!({"kinds": ["ServiceEnvironment"], "dryRun": true});
    ns.create(object("AdoptionSet", "probe", probe)).await;
    denied(ns, "AdoptionSet", "probe", "").await;
}

/// Waits for a refusal that names the namespace's policy and has this text, and gives the object.
async fn denied(ns: &Namespace, kind: &str, name: &str, text: &str) -> Value {
    let message = ns.because(kind, name, "ACK.Terminal", "PolicyDenied").await;
    let is_clear = message.contains(text) && message.contains(&format!("TenantPolicy {ns} "));
    assert!(is_clear, "{name}: {message}");
    ns.get(kind, name).await.unwrap()
}

fn job(name: &str, queue: &str, definition: &str) -> Value {
    let spec = json!({"jobQueue": queue, "jobDefinition": definition});
    object("Job", name, spec)
}
