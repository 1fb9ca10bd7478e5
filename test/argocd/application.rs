//! An estate, its repository, and the sample Application that syncs it into a cluster.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use ack_batch_api::Kind;
use lab::{
    ArgoCd, Cluster, Controller, GitRepo, Namespace, eventually, eventually_within,
    parse_manifests, repository_root,
};
use serde_json::{Value, json};
use tokio::sync::OnceCell;

use crate::account::Estate;
use crate::world::{assert_no_kube_writes, brisk, items, metric};

const REFRESH: &str = "argocd.argoproj.io/refresh";
/// Each wave takes Argo CD some seconds, and the tests share one.
pub const ARGOCD_PATIENCE: Duration = Duration::from_mins(4);

/// The Argo CD of the shared cluster.
pub async fn shared_argo() -> &'static ArgoCd {
    static SHARED: OnceCell<ArgoCd> = OnceCell::const_new();
    SHARED
        .get_or_init(|| ArgoCd::start(Cluster::shared()))
        .await
}

/// A sample Application, pointed at a repository and a cluster of the lab.
pub fn sample(name: &str, repo: &GitRepo, argo: &ArgoCd) -> Value {
    let path = repository_root()
        .join("config/argocd/applications")
        .join(name);
    let mut application = parse_manifests(&fs::read_to_string(path).unwrap()).remove(0);
    application["spec"]["source"]["repoURL"] = repo.url().into();
    application["spec"]["destination"]["server"] = argo.server().into();
    application
}

/// What outlives a cluster: AWS and Git.
pub struct Source {
    pub estate: Estate,
    pub repo: GitRepo,
}

impl Source {
    pub async fn start() -> Self {
        Self {
            estate: Estate::start().await,
            repo: GitRepo::init().await,
        }
    }

    pub fn file(&self, path: &str) -> PathBuf {
        self.repo.path().join("batch").join(path)
    }

    /// Exports every kind into the repository's folder, or one below it.
    pub async fn export(&self, folder: &str, flags: &[&str]) {
        let dir = format!("--output-dir={}", self.file(folder).display());
        self.estate
            .export(&[&["--kind=all", "--force", &dir], flags].concat())
            .await;
    }

    pub fn edit(&self, path: &str, change: impl FnOnce(&mut Value)) {
        let mut object = parse_manifests(&fs::read_to_string(self.file(path)).unwrap()).remove(0);
        change(&mut object);
        fs::write(self.file(path), object.to_string()).unwrap();
    }
}

/// An Application, with a controller that watches its namespace.
pub struct App<'a> {
    source: &'a Source,
    argocd: Namespace,
    pub ns: Namespace,
    controller: Controller,
}

impl<'a> App<'a> {
    pub async fn in_shared_cluster(source: &'a Source, options: &[&str]) -> Self {
        let (cluster, argo) = (Cluster::shared(), shared_argo().await);
        Self::start(
            source,
            cluster,
            argo,
            cluster.namespace("estate").await,
            options,
        )
        .await
    }

    /// The Application has the name of the namespace.
    pub async fn start(
        source: &'a Source,
        cluster: &Cluster,
        argo: &ArgoCd,
        ns: Namespace,
        options: &[&str],
    ) -> Self {
        let controller = brisk(cluster, &source.estate.aws.url())
            .watch(&[&ns])
            .start()
            .await;
        let mut application = sample("estate.yaml", &source.repo, argo);
        application["metadata"]["name"] = ns.name().into();
        application["spec"]["destination"]["namespace"] = ns.name().into();
        let sync_options = application["spec"]["syncPolicy"]["syncOptions"]
            .as_array_mut()
            .unwrap();
        sync_options.extend(options.iter().map(|option| json!(option)));
        let argocd = cluster.existing_namespace("argocd");
        argocd.create(application).await;
        Self {
            source,
            argocd,
            ns,
            controller,
        }
    }

    /// Commits, and tells Argo CD as a webhook would.
    pub async fn push(&self) {
        self.source.repo.commit().await;
        self.refresh().await;
    }

    /// Starts a sync of every object, as the Sync button does.
    pub async fn sync(&self, options: &[&str]) {
        let sync = json!({"revision": self.source.repo.head().await, "syncOptions": options});
        // The button clears the last state too. Argo CD merges the new one into it, so after a
        // self-heal this sync would otherwise cover only the objects that were healed.
        let patch = json!({"operation": {"sync": sync}, "status": {"operationState": null}});
        self.argocd
            .patch("Application", self.ns.name(), patch)
            .await;
    }

    async fn refresh(&self) {
        let patch = json!({"metadata": {"annotations": {REFRESH: "normal"}}});
        self.argocd
            .patch("Application", self.ns.name(), patch)
            .await;
        let done = |app: &Value| app["metadata"]["annotations"][REFRESH].is_null();
        self.argocd
            .wait_for("Application", self.ns.name(), "a refresh", done)
            .await;
    }

    /// Waits until the newest commit is Synced, and the Application has this health.
    pub async fn reaches(&self, health: &str) -> Value {
        let head = self.source.repo.head().await;
        let mut shown = Value::Null;
        let what = format!("{} to be Synced and {health}", self.ns);
        eventually_within(ARGOCD_PATIENCE, &what, async || {
            let app = self.argocd.get("Application", self.ns.name()).await?;
            let status = &app["status"];
            let summary = json!([
                status["sync"]["status"],
                status["health"]["status"],
                status["operationState"]["message"],
                status["conditions"]
            ]);
            if summary != shown {
                println!("{}: {summary}", self.ns);
                shown = summary;
            }
            let reached = status["sync"]["revision"] == *head
                && status["sync"]["status"] == "Synced"
                && status["health"]["status"] == health
                && (health == "Degraded" || app["operation"].is_null());
            reached.then(|| status.clone())
        })
        .await
    }

    /// The same for Healthy, and it must still be so after resyncs, with no further sync and no
    /// write by the controller.
    pub async fn settles(&self) -> Value {
        self.reaches("Healthy").await;
        self.resyncs().await;
        let before = self.reaches("Healthy").await;
        let since = jiff::Timestamp::now();
        self.controller.proxy().clear_log();
        self.resyncs().await;
        self.refresh().await;
        assert_no_kube_writes(&self.controller, since);
        let after = self
            .argocd
            .get("Application", self.ns.name())
            .await
            .unwrap();
        for part in ["sync", "health", "operationState"] {
            assert_eq!(after["status"][part], before[part]);
        }
        // Argo CD gives no health to a kind that it has no check for.
        for resource in items(&before["resources"]) {
            assert_eq!(resource["health"]["status"], "Healthy", "{resource}");
        }
        before
    }

    async fn resyncs(&self) {
        let looks = async || {
            metric(
                &self.controller.metrics().await,
                "ack_batch_reconciles_total",
                "kind=\"JobQueue\"",
            )
        };
        let goal = looks().await + 2 * self.ns.list("JobQueue").await.len() as u64;
        eventually("two resyncs", async || {
            (looks().await >= goal).then_some(())
        })
        .await;
    }

    /// The objects of our kinds, as kind, name and UID.
    pub async fn objects(&self) -> Vec<Value> {
        let mut all = Vec::new();
        for kind in Kind::ALL.map(Kind::name) {
            let objects = self.ns.list(kind).await.into_iter();
            all.extend(objects.map(|object| {
                json!([kind, object["metadata"]["name"], object["metadata"]["uid"]])
            }));
        }
        all
    }

    pub async fn delete(self) {
        self.argocd.delete("Application", self.ns.name()).await;
        self.argocd.wait_gone("Application", self.ns.name()).await;
        assert_eq!(self.objects().await, [Value::Null; 0]);
    }
}
