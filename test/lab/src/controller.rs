//! The real `ack-batch` binary, run as the chart's Deployment would run it.

use std::path::{Path, PathBuf};
use std::process::ExitStatus;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::chart::{Release, merge_values, render_deployment};
use crate::control_plane::write_private;
use crate::loopback::{self, free_port};
use crate::pod::Launch;
use crate::process::{PORT_ATTEMPTS, Process, read_log, tail, temp_dir};
use crate::tools::sealed_environment;
use crate::wait::Poll;
use crate::{Cluster, KubeProxy, REGION};

/// Settings for a [`Controller`]. A clone starts another replica.
#[derive(Clone)]
#[must_use]
pub struct ControllerBuilder<'a> {
    cluster: &'a Cluster,
    binary: PathBuf,
    release: Release,
    values: Value,
    flags: Vec<(String, Option<String>)>,
    variables: Vec<(String, Option<String>)>,
    direct: bool,
}

impl ControllerBuilder<'_> {
    /// Sends STS calls somewhere other than Batch calls.
    pub fn identity_endpoint(self, url: impl AsRef<str>) -> Self {
        self.values(json!({"aws": {"identity_endpoint_url": url.as_ref()}}))
    }

    /// The default is [`REGION`]. An empty one leaves the controller without.
    pub fn region(self, region: &str) -> Self {
        self.values(json!({"aws": {"region": region}}))
    }

    /// Chart values, laid over earlier ones. They shape the arguments; RBAC stays as installed.
    pub fn values(mut self, values: Value) -> Self {
        merge_values(&mut self.values, values);
        self
    }

    /// Runs as this installed release instead of the default one.
    pub fn release(mut self, name: &str, namespace: &str) -> Self {
        self.release = Release::new(name, namespace);
        self
    }

    /// Runs another version: its binary, with the arguments from its release's chart.
    pub fn version(mut self, binary: &Path, release: &Release) -> Self {
        binary.clone_into(&mut self.binary);
        self.release = release.clone();
        self
    }

    /// Watches only these namespaces, so that many tests can share a cluster.
    pub fn watch(self, namespaces: &[impl AsRef<str>]) -> Self {
        let names: Vec<_> = namespaces.iter().map(AsRef::as_ref).collect();
        self.flag("--watch-namespace", &names.join(","))
    }

    /// Adds a flag, or replaces the chart's.
    pub fn flag(mut self, name: &str, value: &str) -> Self {
        self.flags.push((name.to_owned(), Some(value.to_owned())));
        self
    }

    pub fn without_flag(mut self, name: &str) -> Self {
        self.flags.push((name.to_owned(), None));
        self
    }

    /// Adds an environment variable, or replaces the chart's or the lab's.
    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.variables
            .push((name.to_owned(), Some(value.to_owned())));
        self
    }

    pub fn without_env(mut self, name: &str) -> Self {
        self.variables.push((name.to_owned(), None));
        self
    }

    /// Connects straight to the API server, so that the proxy costs nothing and sees nothing.
    pub fn without_proxy(mut self) -> Self {
        self.direct = true;
        self
    }

    /// Starts the controller, and waits for `/readyz`.
    pub async fn start(self) -> Controller {
        let mut controller = self.spawn().await;
        controller.wait_ready().await;
        controller
    }

    /// Starts the controller without waiting, for one that should fail or stay unready.
    pub async fn spawn(self) -> Controller {
        let home = temp_dir("controller");
        let launch = self.launch(home.path()).await;
        let namespace = &self.release.namespace;
        let token = self.cluster.token(namespace, &launch.service_account).await;
        let proxy = KubeProxy::start(self.cluster.anonymous_config());
        let own_url = self.cluster.anonymous_config().cluster_url.to_string();
        let server = if self.direct { &own_url } else { proxy.url() };
        let kubeconfig = self.cluster.kubeconfig_for(server, &token, namespace);
        write_private(&home.path().join("kubeconfig"), &kubeconfig);

        let mut program = Program {
            binary: self.binary,
            launch,
            flags: self.flags,
            home,
        };
        Controller {
            run: program.run(),
            program,
            proxy,
        }
    }

    async fn launch(&self, home: &Path) -> Launch {
        let deployment = render_deployment(&self.release, self.values.clone()).await;
        let suffix: String = (0..5).map(|_| fastrand::lowercase()).collect();
        let pod_name = format!("{}-{suffix}", self.release.name);
        let mut launch = Launch::of(&deployment, &pod_name);

        launch.environment.extend(sealed_environment(home));
        for (name, value) in &self.variables {
            match value {
                Some(value) => launch.environment.insert(name.clone(), value.clone()),
                None => launch.environment.remove(name),
            };
        }
        launch
    }
}

/// A controller process with the chart's arguments, environment and ServiceAccount.
///
/// It is killed when dropped, and its log is printed if that happens in a panic.
pub struct Controller {
    run: Run,
    program: Program,
    proxy: KubeProxy,
}

/// What stays the same across restarts.
struct Program {
    binary: PathBuf,
    launch: Launch,
    flags: Vec<(String, Option<String>)>,
    home: TempDir,
}

struct Run {
    process: Process,
    health_address: String,
    metrics_address: String,
}

impl Program {
    fn run(&mut self) -> Run {
        let health_address = format!("127.0.0.1:{}", free_port());
        let metrics_address = format!("127.0.0.1:{}", free_port());
        self.launch
            .set_flag("--healthz-addr", Some(&health_address));
        self.launch
            .set_flag("--metrics-addr", Some(&metrics_address));
        for (name, value) in &self.flags {
            self.launch.set_flag(name, value.as_deref());
        }
        let Launch {
            args, environment, ..
        } = &self.launch;
        // Without these the SDK would fall back to the real AWS.
        for flag in ["--aws-endpoint-url=", "--aws-identity-endpoint-url="] {
            let url = args.iter().find_map(|arg| arg.strip_prefix(flag));
            assert!(
                url.is_some_and(|url| !url.is_empty()),
                "the lab runs no controller without {flag}"
            );
        }
        Run {
            process: Process::spawn(&self.binary, args, environment, self.log()),
            health_address,
            metrics_address,
        }
    }

    fn log(&self) -> PathBuf {
        self.home.path().join("controller.log")
    }
}

impl Controller {
    /// Settings for `binary`, with Batch and STS both at `aws_url`.
    pub fn builder(
        cluster: &Cluster,
        binary: impl AsRef<Path>,
        aws_url: impl AsRef<str>,
    ) -> ControllerBuilder<'_> {
        ControllerBuilder {
            cluster,
            binary: binary.as_ref().to_owned(),
            release: Release::default(),
            values: json!({"aws": {
                "region": REGION,
                "endpoint_url": aws_url.as_ref(),
                "identity_endpoint_url": aws_url.as_ref(),
                "allow_unsafe_aws_endpoint_urls": true,
            }}),
            flags: Vec::new(),
            variables: Vec::new(),
            direct: false,
        }
    }

    /// The wire between this controller and the API server. It lasts across restarts.
    pub fn proxy(&self) -> &KubeProxy {
        &self.proxy
    }

    pub fn pid(&self) -> u32 {
        self.run.process.pid()
    }

    pub fn is_running(&mut self) -> bool {
        self.run.process.exit_status().is_none()
    }

    /// Waits for `/readyz`.
    pub async fn wait_ready(&mut self) {
        for _ in 0..PORT_ATTEMPTS {
            let url = format!("http://{}/readyz", self.run.health_address);
            let ready =
                |_: &Process| async { matches!(loopback::get(url.clone()).await, Some((200, _))) };
            if self.run.process.came_up("the controller", ready).await {
                return;
            }
            self.run = self.program.run();
        }
        panic!("the controller found no free port");
    }

    /// Sends SIGKILL. The process is gone when this returns.
    pub fn kill(&mut self) {
        self.run.process.kill();
    }

    /// Sends a signal such as `"STOP"` or `"CONT"`, and does not wait.
    pub fn signal(&mut self, name: &str) {
        self.run.process.signal(name);
    }

    /// Sends SIGTERM, and waits for the exit.
    pub async fn terminate(&mut self) -> ExitStatus {
        self.signal("TERM");
        self.wait_for_exit().await
    }

    pub async fn wait_for_exit(&mut self) -> ExitStatus {
        let mut poll = Poll::new();
        loop {
            if let Some(status) = self.run.process.exit_status() {
                return status;
            }
            assert!(poll.again().await, "the controller did not exit");
        }
    }

    /// Kills the process if it still runs, starts another, and waits for `/readyz`.
    pub async fn restart(&mut self) {
        self.respawn();
        self.wait_ready().await;
    }

    /// [`restart`](Self::restart) without the wait.
    pub fn respawn(&mut self) {
        self.kill();
        self.run = self.program.run();
    }

    /// Standard output and error of every run so far.
    pub fn logs(&self) -> String {
        read_log(&self.program.log())
    }

    /// The file that [`logs`](Self::logs) reads.
    pub fn log_path(&self) -> PathBuf {
        self.program.log()
    }

    /// The text of `/metrics`, unless the process has just ended.
    pub async fn try_metrics(&self) -> Option<String> {
        let answer = loopback::get(format!("http://{}/metrics", self.run.metrics_address)).await;
        answer.map(|(_, text)| text)
    }

    /// The text of `/metrics`.
    pub async fn metrics(&self) -> String {
        match loopback::get(format!("http://{}/metrics", self.run.metrics_address)).await {
            Some((200, text)) => text,
            other => panic!("/metrics answered {other:?}"),
        }
    }

    /// The status and text of `/healthz` or `/readyz`, or `None` if nothing listens.
    pub async fn probe(&self, path: &str) -> Option<(u16, String)> {
        loopback::get(format!("http://{}{path}", self.run.health_address)).await
    }
}

impl Drop for Controller {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!(
                "--- log of controller {} ---\n{}",
                self.pid(),
                tail(&self.logs())
            );
        }
    }
}
