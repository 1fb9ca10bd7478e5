//! A real Kubernetes API server, and the ways to talk to it.

use std::path::PathBuf;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

use crate::chart::Release;
use crate::control_plane::ControlPlane;
use crate::loopback::background;
use crate::namespace::Namespace;
use crate::tools::{Output, run_tool_in};
use crate::wait::Poll;

/// A control plane with RBAC, garbage collection and namespace deletion, but no nodes.
pub struct Cluster {
    plane: ControlPlane,
    admin: kube::Config,
    namespaces_made: AtomicUsize,
}

impl Cluster {
    /// The one cluster of this program, with the chart installed as the default [`Release`].
    pub fn shared() -> &'static Self {
        static SHARED: LazyLock<Result<Cluster, String>> =
            LazyLock::new(|| Cluster::lasting(json!({})));
        SHARED
            .as_ref()
            .unwrap_or_else(|error| panic!("the shared cluster did not start: {error}"))
    }

    /// A cluster that outlives the calling test, with the default [`Release`] and these values.
    pub fn lasting(values: Value) -> Result<Self, String> {
        let start = background().spawn(async move {
            let cluster = Self::start().await;
            cluster.install(&Release::default(), &values).await;
            cluster
        });
        futures::executor::block_on(start).map_err(|error| error.to_string())
    }

    /// A private cluster with nothing installed.
    pub async fn start() -> Self {
        let plane = ControlPlane::start().await;
        let admin = plane.settings().admin_config().await;
        Self {
            admin: admin.expect("a running API server has a certificate"),
            plane,
            namespaces_made: AtomicUsize::new(0),
        }
    }

    /// [`install`](Self::install) for this checkout's chart.
    pub async fn install_chart(&self, release: &str, namespace: &str, values: Value) {
        self.install(&Release::new(release, namespace), &values)
            .await;
    }

    /// Installs or upgrades a release with real Helm, and waits until its CRDs are served.
    pub async fn install(&self, release: &Release, values: &Value) {
        let chart = release.chart.display().to_string();
        let args = [
            "upgrade",
            "--install",
            &release.name,
            &chart,
            "--namespace",
            &release.namespace,
            "--create-namespace",
            "--values=-",
        ];
        self.helm_with_stdin(&args, &values.to_string())
            .await
            .succeeded();
        self.wait_for_crds().await;
    }

    /// Waits until every installed CRD is served, and makes the garbage collector notice them.
    pub async fn wait_for_crds(&self) {
        const KIND: &str = "CustomResourceDefinition";
        let api = self.existing_namespace("default");
        let established = |crd: &Value| {
            let mut conditions = crd["status"]["conditions"].as_array().into_iter().flatten();
            conditions.any(|c| c["type"] == "Established" && c["status"] == "True")
        };
        let mut names = Vec::new();
        for crd in api.list(KIND).await {
            let name = crd["metadata"]["name"].as_str().unwrap_or_default();
            api.wait_for(KIND, name, "Established", established).await;
            names.push(name.to_owned());
        }
        // This also refreshes kubectl's cache, in which it looks up a category such as awsbatch.
        let mut poll = Poll::new();
        loop {
            let served = self.kubectl(&["api-resources", "-oname"]).await.stdout;
            names.retain(|name| !served.lines().any(|line| line == name));
            if names.is_empty() {
                break;
            }
            assert!(poll.again().await, "kubectl does not discover {names:?}");
        }
        self.plane.restart_controller_manager();
    }

    /// Kills the API server, and waits until a new one is ready at the same address.
    pub async fn restart_api_server(&self) {
        self.plane.restart_api_server().await;
    }

    /// An administrator's client, tied to the calling runtime.
    pub fn client(&self) -> kube::Client {
        kube::Client::try_from(self.admin.clone()).expect("a valid client configuration")
    }

    /// The administrator's kubeconfig.
    pub fn kubeconfig(&self) -> PathBuf {
        self.plane.home().join("kubeconfig")
    }

    /// Runs kubectl as the administrator. Paths must be absolute.
    pub async fn kubectl(&self, args: &[&str]) -> Output {
        self.kubectl_with_stdin(args, "").await
    }

    pub async fn kubectl_with_stdin(&self, args: &[&str], stdin: &str) -> Output {
        run_tool_in(self.plane.home(), "kubectl", args, stdin).await
    }

    /// Runs Helm as the administrator. Paths must be absolute.
    pub async fn helm(&self, args: &[&str]) -> Output {
        self.helm_with_stdin(args, "").await
    }

    pub async fn helm_with_stdin(&self, args: &[&str], stdin: &str) -> Output {
        run_tool_in(self.plane.home(), "helm", args, stdin).await
    }

    /// Creates a namespace whose name starts with `prefix` and is no other test's.
    pub async fn namespace(&self, prefix: &str) -> Namespace {
        let number = self.namespaces_made.fetch_add(1, Ordering::Relaxed) + 1;
        self.namespace_named(&format!("{prefix}-{number}")).await
    }

    /// Creates a namespace with exactly this name.
    pub async fn namespace_named(&self, name: &str) -> Namespace {
        let namespace = self.existing_namespace(name);
        namespace
            .create(json!({"kind": "Namespace", "metadata": {"name": name}}))
            .await;
        namespace
    }

    /// A handle to a namespace that is there already, such as the release's.
    pub fn existing_namespace(&self, name: &str) -> Namespace {
        Namespace::new(self.client(), name)
    }

    /// A token that is held to a ServiceAccount's RBAC.
    pub(crate) async fn token(&self, namespace: &str, service_account: &str) -> String {
        let path =
            format!("/api/v1/namespaces/{namespace}/serviceaccounts/{service_account}/token");
        let body = json!({"spec": {"expirationSeconds": 7 * 24 * 3600}});
        let request = hyper::Request::post(path)
            .header("content-type", "application/json")
            .body(body.to_string().into_bytes())
            .expect("a valid request");
        let reply: Value = self
            .client()
            .request(request)
            .await
            .unwrap_or_else(|error| {
                panic!(
                    "no token for {namespace}/{service_account}; is that release installed? {error}"
                )
            });
        let token = reply["status"]["token"].as_str().map(str::to_owned);
        token.expect("the reply holds a token")
    }

    /// A kubeconfig for a ServiceAccount, with its namespace as the default.
    pub async fn kubeconfig_as(&self, ns: &Namespace, service_account: &str) -> PathBuf {
        let token = self.token(ns.name(), service_account).await;
        let server = self.admin.cluster_url.to_string();
        let path = (self.plane.home()).join(format!("kubeconfig-{ns}-{service_account}"));
        std::fs::write(&path, self.kubeconfig_for(&server, &token, ns.name())).expect("a new file");
        path
    }

    /// A configuration that trusts the API server and adds no credentials or retries of its own.
    pub(crate) fn anonymous_config(&self) -> kube::Config {
        let mut config = self.admin.clone();
        config.auth_info = kube::config::AuthInfo::default();
        config.default_retry = false;
        config
    }

    /// The file that a pod finds as `ca.crt`.
    pub(crate) fn certificate(&self) -> PathBuf {
        self.plane.settings().certificate()
    }

    pub(crate) fn kubeconfig_for(&self, server: &str, token: &str, namespace: &str) -> String {
        self.plane.settings().kubeconfig(server, token, namespace)
    }
}
