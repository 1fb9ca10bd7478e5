//! Argo CD's application controller, repository server and Redis, as plain processes.

use std::collections::BTreeMap;
use std::fs;
use std::future::ready;
use std::path::Path;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::loopback::{free_port, get};
use crate::process::{Process, temp_dir};
use crate::tools::{Invocation, sealed_environment};
use crate::{Cluster, repository_root, tool_path};

/// Argo CD in the namespace `argocd`, with our health checks, and its own cluster to deploy to.
pub struct ArgoCd {
    _controller: Process,
    _repo_server: Process,
    _redis: Process,
    server: String,
    _home: TempDir,
}

impl ArgoCd {
    pub async fn start(cluster: &Cluster) -> Self {
        let bin = super::installed("argocd", "test-argocd").join("bin");
        let server = install(cluster).await;
        let home = temp_dir("argocd");
        let spawn = |program: &str, role: &str, flags: String| {
            let mut environment = environment(home.path(), &bin);
            environment.insert("ARGOCD_BINARY_NAME".to_owned(), role.to_owned());
            let args: Vec<_> = flags.split_whitespace().map(str::to_owned).collect();
            Process::spawn(
                &bin.join(program),
                &args,
                &environment,
                home.path().join(format!("{role}.log")),
            )
        };
        fs::copy(cluster.kubeconfig(), home.path().join("kubeconfig")).expect("a kubeconfig");
        let dir = home.path().display();
        let [cache, repo, repo_health, metrics, unused] = [(); 5].map(|()| free_port());

        let mut redis = spawn(
            "redis-server",
            "redis",
            format!("--bind 127.0.0.1 --port {cache} --dir {dir}"),
        );
        let accepts = |redis: &Process| ready(redis.output().contains("Ready to accept"));
        assert!(redis.came_up("Redis", accepts).await);

        let flags = format!(
            "--address 127.0.0.1 --port {repo} --metrics-address 127.0.0.1 --metrics-port {repo_health} \
             --redis 127.0.0.1:{cache} --disable-tls --logformat text"
        );
        let mut repo_server = spawn("argocd", "argocd-repo-server", flags);
        let probe = format!("http://127.0.0.1:{repo_health}/healthz");
        let healthy = |_: &Process| async { matches!(get(probe.clone()).await, Some((200, _))) };
        assert!(repo_server.came_up("argocd-repo-server", healthy).await);

        let flags = format!(
            "--kubeconfig {dir}/kubeconfig --namespace argocd --redis 127.0.0.1:{cache} \
             --repo-server 127.0.0.1:{repo} --repo-server-plaintext --commit-server 127.0.0.1:{unused} \
             --metrics-port {metrics} --persist-resource-health --logformat text"
        );
        Self {
            _controller: spawn("argocd", "argocd-application-controller", flags),
            _repo_server: repo_server,
            _redis: redis,
            server,
            _home: home,
        }
    }

    /// The cluster's address, for an Application's destination.
    pub fn server(&self) -> &str {
        &self.server
    }

    /// What Argo CD's command line prints about an object's health, given our checks.
    pub async fn assess(object: &Value) -> String {
        let program = super::installed("argocd", "test-argocd").join("bin/argocd");
        let home = temp_dir("health");
        fs::write(home.path().join("object.yaml"), object.to_string()).expect("a new file");
        let checks = format!("--argocd-cm-path={}", health_checks());
        let args = [
            "admin",
            "settings",
            "resource-overrides",
            "health",
            "object.yaml",
            &checks,
        ];
        Invocation::of(&program, &args)
            .run(home.path(), b"")
            .await
            .succeeded()
    }
}

fn health_checks() -> String {
    format!(
        "{}/config/argocd/argocd-cm.yaml",
        repository_root().display()
    )
}

/// Moves into `home` each path whose default is outside it.
fn environment(home: &Path, bin: &Path) -> BTreeMap<String, String> {
    let (helm, git) = (tool_path("helm"), super::git::program());
    let path = [
        Some(bin),
        helm.parent(),
        git.parent(),
        Some(Path::new("/bin")),
    ];
    let path = std::env::join_paths(path.into_iter().flatten()).expect("paths without colons");
    let empty = home.join("empty");
    fs::create_dir_all(&empty).expect("a new folder");
    let empty = empty.display().to_string();
    let own = [
        (
            "ARGOCD_ASK_PASS_SOCK",
            format!("{}/askpass", home.display()),
        ),
        ("ARGOCD_GPG_ENABLED", "false".to_owned()),
        ("ARGOCD_PLUGINSOCKFILEPATH", empty.clone()),
        ("ARGOCD_SSH_DATA_PATH", empty.clone()),
        ("ARGOCD_TLS_DATA_PATH", empty),
        ("PATH", path.display().to_string()),
    ];
    let mut environment = sealed_environment(home);
    environment.extend(own.map(|(name, value)| (name.to_owned(), value)));
    environment
}

/// Creates what Argo CD expects to find, and gives the cluster's address.
async fn install(cluster: &Cluster) -> String {
    let ns = cluster.namespace_named("argocd").await;
    for kind in ["Application", "AppProject"] {
        let plural = format!("{}s", kind.to_lowercase());
        let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
        // Argo CD writes its status with the object, so there is no subresource.
        ns.create(json!({
            "kind": "CustomResourceDefinition",
            "metadata": {"name": format!("{plural}.argoproj.io")},
            "spec": {
                "group": "argoproj.io",
                "scope": "Namespaced",
                "names": {"kind": kind, "plural": plural},
                "versions": [{"name": "v1alpha1", "served": true, "storage": true, "schema": schema}],
            },
        }))
        .await;
    }
    cluster.wait_for_crds().await;

    let view = cluster
        .kubectl(&["config", "view", "--flatten", "--output=json"])
        .await;
    let config: Value = serde_json::from_str(&view.succeeded()).expect("JSON");
    let target = &config["clusters"][0]["cluster"];
    let access = json!({
        "bearerToken": config["users"][0]["user"]["token"],
        "tlsClientConfig": {"caData": target["certificate-authority-data"]},
    });
    let own = |name| json!({"name": name, "labels": {"app.kubernetes.io/part-of": "argocd"}});
    for object in [
        json!({"kind": "ConfigMap", "metadata": own("argocd-cm"), "data": {"cluster.inClusterEnabled": "false"}}),
        json!({"kind": "Secret", "metadata": own("argocd-secret"), "stringData": {"server.secretkey": "lab"}}),
        json!({
            "kind": "Secret",
            "metadata": {"name": "lab", "labels": {"argocd.argoproj.io/secret-type": "cluster"}},
            "stringData": {"name": "lab", "server": target["server"], "config": access.to_string()},
        }),
        json!({
            "kind": "AppProject",
            "metadata": {"name": "default"},
            "spec": {
                "sourceRepos": ["*"],
                "destinations": [{"server": target["server"], "namespace": "*"}],
                "clusterResourceWhitelist": [{"group": "*", "kind": "*"}],
            },
        }),
    ] {
        ns.create(object).await;
    }
    let patch = [
        "patch",
        "configmap",
        "argocd-cm",
        "--namespace=argocd",
        "--patch-file",
        &health_checks(),
    ];
    cluster.kubectl(&patch).await.succeeded();
    target["server"].as_str().expect("an address").to_owned()
}
