//! The runtime as a library, for what the binary does not do or cannot be made to.

use std::sync::Arc;

use ack_batch_api::Kind;
use ack_batch_api::annotations::DeletionPolicy;
use ack_batch_runtime::{
    Cache, Cluster, Dependency, Key, ReconcileContext, Reconciler, Requeue, Scope, TenancyOptions,
    Workers, server,
};
use kube::api::{ApiResource, GroupVersionKind};
use lab::{Namespace, eventually};
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use crate::world::object;

async fn watching() -> (Namespace, Arc<Cluster>) {
    let lab = lab::Cluster::shared();
    let ns = lab.namespace("runtime").await;
    let scope = Scope {
        namespaces: vec![ns.name().to_owned()],
        ..Scope::default()
    };
    let tenancy = TenancyOptions {
        account_is_stated: false,
        account: batch_sim::ACCOUNT.to_owned(),
        region: batch_sim::REGION.to_owned(),
        system_namespace: ns.name().to_owned(),
        use_role_map: false,
        cross_namespace: false,
        deletion_policy: DeletionPolicy::Retain,
        require_tenant_policy: false,
    };
    let cluster = Cluster::watch(lab.client(), scope, tenancy, "test");
    cluster.loaded().await.unwrap();
    (ns, cluster)
}

/// Depends on the Secret of the object's name, and says at each reconcile whether that exists.
struct NeedsSecret(Arc<Cluster>, Arc<Cache>, mpsc::UnboundedSender<bool>);

impl Reconciler for NeedsSecret {
    async fn reconcile(&self, key: &Key, _: &mut ReconcileContext) -> Requeue {
        let Self(cluster, secrets, reports) = self;
        let dependency = Dependency {
            cache: secrets,
            key: Some(key),
            matters: |_, _| true,
        };
        cluster
            .dependents()
            .add(cluster.objects(Kind::JobQueue), key, dependency);
        reports.send(secrets.get(key).is_some()).unwrap();
        Requeue::Never
    }
}

#[tokio::test]
async fn an_object_is_woken_by_a_kind_that_is_not_ours() {
    let (ns, cluster) = watching().await;
    let secret = ApiResource::from_gvk(&GroupVersionKind::gvk("", "v1", "Secret"));
    let secrets = cluster.watch_kind(secret.clone(), true);
    assert!(Arc::ptr_eq(&secrets, &cluster.watch_kind(secret, true)));
    let (sender, mut reports) = mpsc::unbounded_channel();
    let mut workers = Workers::new(cluster.clone(), 1, CancellationToken::new());
    let reconciler = NeedsSecret(cluster.clone(), secrets, sender);
    workers.start(cluster.objects(Kind::JobQueue), Arc::default(), reconciler);
    let mut until = async |exists| {
        eventually("a reconcile", async || {
            (reports.try_recv() == Ok(exists)).then_some(())
        })
        .await;
    };

    ns.create(object("JobQueue", "it", Value::Null)).await;
    until(false).await;
    ns.create(json!({"kind": "Secret", "metadata": {"name": "it"}}))
        .await;
    until(true).await;
    ns.delete("Secret", "it").await;
    until(false).await;
}

#[tokio::test]
async fn a_watch_that_ends_fails_the_liveness_probe() {
    let (ns, cluster) = watching().await;
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    server::serve_health(listener, cluster.clone(), CancellationToken::new());
    let healthz = async || {
        let (mut stream, mut answer) = (TcpStream::connect(address).await.unwrap(), String::new());
        stream
            .write_all(b"GET /healthz HTTP/1.0\r\n\r\n")
            .await
            .unwrap();
        stream.read_to_string(&mut answer).await.unwrap();
        answer
    };
    assert!(healthz().await.contains(" 200 "));

    // Listeners run in the watch's task.
    cluster
        .objects(Kind::JobQueue)
        .listen(|_, _| panic!("as a bug would"));
    ns.create(object("JobQueue", "it", Value::Null)).await;
    let failed = async || Some(healthz().await).filter(|answer| answer.contains(" 503 "));
    let answer = eventually("the probe to fail", failed).await;
    assert!(
        answer.ends_with("the watch of JobQueue.batch.services.k8s.aws has ended\n"),
        "{answer}"
    );
}
