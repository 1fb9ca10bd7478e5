//! etcd, kube-apiserver and kube-controller-manager as plain processes. No pod ever runs.

use std::fs;
use std::future::ready;
use std::path::{Path, PathBuf};

use kube::config::{KubeConfigOptions, Kubeconfig};
use serde_json::json;
use tempfile::TempDir;

use crate::loopback::free_port;
use crate::process::{PORT_ATTEMPTS, Process, temp_dir};
use crate::tools::{run_tool_in, sealed_environment, tool_path};

pub(crate) struct ControlPlane {
    // Declared in the order in which they stop.
    controller_manager: parking_lot::Mutex<Process>,
    api_server: tokio::sync::Mutex<Process>,
    _etcd: Process,
    settings: Settings,
    home: TempDir,
}

impl ControlPlane {
    pub(crate) async fn start() -> Self {
        let home = temp_dir("cluster");
        let dir = home.path();
        let token: String = (0..32).map(|_| fastrand::alphanumeric()).collect();
        fs::write(
            dir.join("tokens.csv"),
            format!("{token},admin,1,system:masters\n"),
        )
        .expect("a token file");
        run_tool_in(dir, "openssl", &["genrsa", "-out", "sa.key", "2048"], "")
            .await
            .succeeded();

        let (etcd, etcd_url) = start_etcd(dir).await;
        for _ in 0..PORT_ATTEMPTS {
            let settings = Settings {
                dir: dir.to_owned(),
                etcd_url: etcd_url.clone(),
                port: free_port(),
                token: token.clone(),
            };
            let kubeconfig = settings.kubeconfig(&settings.url(), &token, "default");
            write_private(&dir.join("kubeconfig"), &kubeconfig);
            if let Some(api_server) = settings.start_api_server().await {
                return Self {
                    controller_manager: start_controller_manager(dir).into(),
                    api_server: api_server.into(),
                    _etcd: etcd,
                    settings,
                    home,
                };
            }
        }
        panic!("kube-apiserver found no free port");
    }

    pub(crate) async fn restart_api_server(&self) {
        let mut process = self.api_server.lock().await;
        process.kill();
        *process = self
            .settings
            .start_api_server()
            .await
            .expect("kube-apiserver gets its port back");
    }

    /// The garbage collector looks for new kinds only every 30 s, and when it starts.
    pub(crate) fn restart_controller_manager(&self) {
        *self.controller_manager.lock() = start_controller_manager(self.home());
    }

    /// The folder that holds the administrator's kubeconfig.
    pub(crate) fn home(&self) -> &Path {
        self.home.path()
    }

    pub(crate) fn settings(&self) -> &Settings {
        &self.settings
    }
}

/// What stays the same when the API server restarts.
pub(crate) struct Settings {
    dir: PathBuf,
    etcd_url: String,
    port: u16,
    token: String,
}

impl Settings {
    fn url(&self) -> String {
        format!("https://127.0.0.1:{}", self.port)
    }

    pub(crate) fn certificate(&self) -> PathBuf {
        self.dir.join("certs/apiserver.crt")
    }

    pub(crate) fn kubeconfig(&self, server: &str, token: &str, namespace: &str) -> String {
        let authority = self.certificate();
        json!({
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "lab",
            "clusters": [{"name": "lab", "cluster": {"server": server, "certificate-authority": authority}}],
            "users": [{"name": "lab", "user": {"token": token}}],
            "contexts": [{"name": "lab", "context": {"cluster": "lab", "user": "lab", "namespace": namespace}}],
        })
        .to_string()
    }

    /// Fails until the API server has written its certificate.
    pub(crate) async fn admin_config(&self) -> Result<kube::Config, crate::loopback::Error> {
        let kubeconfig =
            Kubeconfig::from_yaml(&self.kubeconfig(&self.url(), &self.token, "default"))?;
        Ok(kube::Config::from_custom_kubeconfig(kubeconfig, &KubeConfigOptions::default()).await?)
    }

    async fn start_api_server(&self) -> Option<Process> {
        let dir = self.dir.display();
        let args = [
            "--advertise-address=127.0.0.1".to_owned(),
            "--authorization-mode=RBAC".to_owned(),
            "--bind-address=127.0.0.1".to_owned(),
            format!("--cert-dir={dir}/certs"),
            "--endpoint-reconciler-type=none".to_owned(),
            format!("--etcd-servers={}", self.etcd_url),
            format!("--secure-port={}", self.port),
            format!("--service-account-issuer={}", self.url()),
            format!("--service-account-key-file={dir}/sa.key"),
            format!("--service-account-signing-key-file={dir}/sa.key"),
            "--service-cluster-ip-range=10.96.0.0/24".to_owned(),
            format!("--token-auth-file={dir}/tokens.csv"),
        ];
        let mut process = spawn(&self.dir, "kube-apiserver", &args);
        let ready = |_: &Process| async { self.readyz().await.is_some() };
        process
            .came_up("kube-apiserver", ready)
            .await
            .then_some(process)
    }

    async fn readyz(&self) -> Option<String> {
        let client = kube::Client::try_from(self.admin_config().await.ok()?).ok()?;
        let request = hyper::Request::get("/readyz").body(Vec::new()).ok()?;
        client.request_text(request).await.ok()
    }
}

async fn start_etcd(dir: &Path) -> (Process, String) {
    for attempt in 0..PORT_ATTEMPTS {
        let address = format!("127.0.0.1:{}", free_port());
        let peer = format!("http://127.0.0.1:{}", free_port());
        let args = [
            format!("--advertise-client-urls=http://{address}"),
            format!("--data-dir={}/etcd-{attempt}", dir.display()),
            format!("--initial-advertise-peer-urls={peer}"),
            format!("--initial-cluster=default={peer}"),
            format!("--listen-client-urls=http://{address}"),
            format!("--listen-peer-urls={peer}"),
            "--unsafe-no-fsync".to_owned(),
        ];
        let mut etcd = spawn(dir, "etcd", &args);
        // Its own word, since a probe could be answered by whoever else got the port.
        let serving = format!("serving insecure client requests on {address}");
        let is_serving = |etcd: &Process| ready(etcd.output().contains(&serving));
        if etcd.came_up("etcd", is_serving).await {
            return (etcd, format!("http://{address}"));
        }
    }
    panic!("etcd found no free port");
}

fn start_controller_manager(dir: &Path) -> Process {
    let args = [
        "--controllers=clusterrole-aggregation-controller,garbage-collector-controller,namespace-controller".to_owned(),
        format!("--kubeconfig={}/kubeconfig", dir.display()),
        "--leader-elect=false".to_owned(),
        "--secure-port=0".to_owned(),
    ];
    spawn(dir, "kube-controller-manager", &args)
}

fn spawn(dir: &Path, tool: &str, args: &[String]) -> Process {
    let log = dir.join(format!("{tool}.log"));
    Process::spawn(&tool_path(tool), args, &sealed_environment(dir), log)
}

/// Helm warns about a kubeconfig that others can read.
pub(crate) fn write_private(path: &Path, text: &str) {
    use std::os::unix::fs::PermissionsExt;
    fs::write(path, text)
        .and_then(|()| fs::set_permissions(path, fs::Permissions::from_mode(0o600)))
        .unwrap_or_else(|error| panic!("cannot write {}: {error}", path.display()));
}
