//! The container image, run by Podman and runc as a kubelet would run the chart's pod.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::chart::{merge_values, render_deployment};
use crate::loopback::{self, free_port};
use crate::pod::Launch;
use crate::process::temp_dir;
use crate::{Cluster, Release, repository_root};

const NAME: &str = "controller";
const ACCOUNT_FILES: &str = "/var/run/secrets/kubernetes.io/serviceaccount";

/// Runs a script of `release/` or a tool of the system, and gives all that it printed.
fn run(program: &Path, args: &[&str]) -> String {
    let mut command = Command::new(program);
    let path = std::env::var_os("PATH").map(|path| ("PATH", path));
    let output = command.args(args).env_clear().envs(path).output();
    let output = output.unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    let [out, errors] = [output.stdout, output.stderr].map(String::from_utf8);
    let (out, errors) = (out.unwrap_or_default(), errors.unwrap_or_default());
    assert!(
        output.status.success(),
        "{command:?} failed:\n{out}{errors}"
    );
    eprint!("{errors}");
    out
}

/// The image, loaded into a store of its own.
pub struct Image {
    state: TempDir,
    id: String,
}

impl Image {
    /// Builds the image around `binary`, unless `IMAGE_ARCHIVE` names one to take.
    pub fn build(binary: &str) -> Self {
        super::installed("podman", "test-image");
        let mut image = Self {
            state: temp_dir("podman"),
            id: String::new(),
        };
        let archive = std::env::var("IMAGE_ARCHIVE").unwrap_or_else(|_| {
            let (script, archive) = ("release/image.sh", image.file("image.tar"));
            let version = concat!("--build-arg=VERSION=", env!("CARGO_PKG_VERSION"));
            run(
                &repository_root().join(script),
                &[binary, "ack-batch", &archive, version],
            );
            archive
        });
        image.podman(&["load", "--quiet", "--input", &archive]);
        image.id = image.podman(&["images", "--quiet"]).trim().into();
        image
    }

    fn file(&self, name: &str) -> String {
        self.state.path().join(name).display().to_string()
    }

    fn podman(&self, args: &[&str]) -> String {
        let script = repository_root().join("release/podman.sh");
        run(&script, &[&[&*self.file("")], args].concat())
    }

    fn inspect(&self, name: &str) -> Value {
        let all = self.podman(&["inspect", name]).parse::<Value>();
        all.expect("Podman prints JSON")[0].take()
    }

    /// The user, entry point and labels.
    pub fn config(&self) -> Value {
        self.inspect(&self.id)["Config"].take()
    }

    /// The path of every file.
    pub fn files(&self) -> Vec<String> {
        let (unstarted, archive) = (self.podman(&["create", &self.id]), self.file("files.tar"));
        self.podman(&["export", "--output", &archive, unstarted.trim()]);
        let listed = run(Path::new("tar"), &["-tf", &archive]);
        let files = listed.lines().filter(|path| !path.ends_with('/'));
        files.map(|path| format!("/{path}")).collect()
    }

    /// Starts the default release's container, with what an admission webhook would add to it.
    /// `host` resolves to loopback, and no other name does.
    pub async fn start(
        self,
        cluster: &Cluster,
        mut values: Value,
        host: &str,
        variables: &[(&str, &str)],
        files: &[(&str, &str)],
    ) -> Container {
        let release = Release::default();
        let ports = json!({"containerPort": free_port(), "healthPort": free_port()});
        merge_values(&mut values, json!({"deployment": ports}));
        let deployment = render_deployment(&release, values).await;
        self.start_pod(cluster, &deployment, host, variables, files)
            .await
    }

    /// The same for the pod of any Deployment or Kubernetes Job.
    pub async fn start_pod(
        self,
        cluster: &Cluster,
        workload: &Value,
        host: &str,
        variables: &[(&str, &str)],
        files: &[(&str, &str)],
    ) -> Container {
        let launch = Launch::of(workload, "ack-batch-0");
        let pod = workload["spec"]["template"]["spec"].clone();
        let namespace = workload["metadata"]["namespace"].as_str();
        let namespace = namespace.expect("a namespace").to_owned();

        let mut flags = confinement(&pod);
        let server = cluster.anonymous_config().cluster_url;
        let port = server.port_u16().unwrap_or_default().to_string();
        let of_kubelet = [
            ("AWS_EC2_METADATA_DISABLED", "true"),
            ("KUBERNETES_SERVICE_HOST", "127.0.0.1"),
            ("KUBERNETES_SERVICE_PORT", &port),
        ];
        let of_chart = launch
            .environment
            .iter()
            .map(|(name, value)| (&**name, &**value));
        let all = of_chart.chain(of_kubelet).chain(variables.iter().copied());
        flags.extend(all.map(|(name, value)| format!("--env={name}={value}")));

        let token = cluster.token(&namespace, &launch.service_account).await;
        let certificate = fs::read_to_string(cluster.certificate()).expect("a certificate");
        let of_account = [
            ("token", token),
            ("ca.crt", certificate),
            ("namespace", namespace),
        ];
        let of_account = of_account.map(|(name, text)| (format!("{ACCOUNT_FILES}/{name}"), text));
        let of_account = of_account.iter().map(|(path, text)| (&**path, &**text));
        for (number, (path, text)) in of_account.chain(files.iter().copied()).enumerate() {
            let source = self.file(&format!("mount-{number}"));
            fs::write(&source, text).expect("a new file");
            run(Path::new("chmod"), &["644", &source]);
            flags.push(format!("--volume={source}:{path}:ro"));
        }

        // The timeout ends the container even if this program is killed.
        let own = format!(
            "run --detach --pull=never --timeout=300 --network=host --dns=none --add-host={host}:127.0.0.1 --name={NAME}"
        );
        let flags = flags
            .iter()
            .chain([&self.id])
            .chain(&launch.args)
            .map(String::as_str);
        self.podman(&own.split(' ').chain(flags).collect::<Vec<_>>());
        Container { image: self, pod }
    }
}

/// Podman's flags for a pod's security contexts and memory limit. The user is the image's.
fn confinement(pod: &Value) -> Vec<String> {
    let container = &pod["containers"][0];
    let contexts = [&pod["securityContext"], &container["securityContext"]];
    let mut flags = Vec::new();
    for (key, value) in contexts.into_iter().filter_map(Value::as_object).flatten() {
        flags.extend(match (key.as_str(), value.to_string().as_str()) {
            ("allowPrivilegeEscalation", "false") => &["--security-opt=no-new-privileges"][..],
            ("capabilities", r#"{"drop":["ALL"]}"#) => &["--cap-drop=ALL"],
            ("readOnlyRootFilesystem", "true") => &["--read-only", "--read-only-tmpfs=false"],
            ("runAsNonRoot", "true") | ("seccompProfile", r#"{"type":"RuntimeDefault"}"#) => &[],
            _ => panic!("the lab cannot apply {key}: {value}"),
        });
    }
    let memory = container["resources"]["limits"]["memory"].as_str();
    let memory = memory.map(|limit| format!("--memory={}", limit.trim_end_matches('i')));
    flags.into_iter().map(str::to_owned).chain(memory).collect()
}

/// A running container. It is removed when dropped, and its log is printed if that happens in a panic.
pub struct Container {
    image: Image,
    pod: Value,
}

impl Container {
    /// The status that the pod's `livenessProbe` or `readinessProbe` gets, if anything listens.
    pub async fn probe(&self, probe: &str) -> Option<u16> {
        let container = &self.pod["containers"][0];
        let (request, ports) = (&container[probe]["httpGet"], container["ports"].as_array()?);
        let port = &ports.iter().find(|port| port["name"] == request["port"])?["containerPort"];
        let url = format!("http://127.0.0.1:{port}{}", request["path"].as_str()?);
        Some(loopback::get(url).await?.0)
    }

    /// What the kernel says of the process.
    pub fn process_status(&self) -> String {
        let pid = self.image.inspect(NAME)["State"]["Pid"].take();
        fs::read_to_string(format!("/proc/{pid}/status")).expect("a running process")
    }

    /// Sends SIGTERM, and SIGKILL after the pod's grace period. Gives the exit code.
    pub fn stop(&self) -> Value {
        let grace = format!("--time={}", self.pod["terminationGracePeriodSeconds"]);
        self.image.podman(&["stop", &grace, NAME]);
        self.image.inspect(NAME)["State"]["ExitCode"].take()
    }

    /// The exit code, once it has ended by itself.
    pub fn exit_code(&self) -> Option<i64> {
        let state = self.image.inspect(NAME)["State"].take();
        state["ExitCode"]
            .as_i64()
            .filter(|_| state["Running"] == false)
    }

    /// Runs a program of the image beside the controller, as `kubectl exec` does.
    pub fn exec(&self, command: &[&str]) -> String {
        self.image.podman(&[&["exec", NAME], command].concat())
    }
}

impl Drop for Container {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("{}", self.image.podman(&["logs", NAME]));
        }
        self.image.podman(&["rm", "--force", "--time=0", NAME]);
    }
}
