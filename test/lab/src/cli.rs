//! The commands of the real binary, as a user runs them.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::pod::Launch;
use crate::process::{Process, temp_dir};
use crate::tools::{Invocation, Output, sealed_environment};
use crate::wait::Poll;
use crate::{Cluster, Namespace, REGION, eventually};

/// The commands for one job that read AWS, and those that do not.
const READERS: [&str; 4] = ["run", "rerun", "logs", "why"];
const CLUSTER_ONLY: [&str; 2] = ["wait", "cancel"];

/// Runs `ack-batch` against one stand-in for AWS.
#[derive(Clone)]
pub struct Cli {
    binary: PathBuf,
    aws_url: String,
    environment: Vec<(&'static str, String)>,
    on_terminal: bool,
    limit: Option<String>,
}

/// A command that is under way.
pub struct Running {
    process: Process,
    _home: TempDir,
}

impl Running {
    /// Waits until standard output and error, which come as one text, hold this.
    pub async fn prints(&self, text: &str) {
        let mut poll = Poll::new();
        while !self.process.output().contains(text) {
            let again = poll.again().await;
            assert!(
                again,
                "waited in vain for {text:?} in:\n{}",
                self.process.output()
            );
        }
    }

    pub fn signal(&mut self, name: &str) {
        self.process.signal(name);
    }

    /// The exit code, and all that it has printed.
    pub async fn end(mut self) -> (Option<i32>, String) {
        let status = eventually("the command to end", async || self.process.exit_status()).await;
        (status.code(), self.process.output())
    }
}

impl Cli {
    /// The key of a person, by which a test tells a command's calls from the controller's.
    pub const USER_KEY: &str = "lab-user-key";

    pub fn new(binary: impl Into<PathBuf>, aws_url: &str) -> Self {
        Self {
            binary: binary.into(),
            aws_url: aws_url.to_owned(),
            environment: vec![("AWS_REGION", REGION.to_owned())],
            on_terminal: false,
            limit: None,
        }
    }

    pub fn env(mut self, name: &'static str, value: &str) -> Self {
        self.environment.push((name, value.to_owned()));
        self
    }

    /// For the commands about one job: as somebody whose kubeconfig is this, with keys of their own.
    pub fn with_kubeconfig(self, path: &Path) -> Self {
        self.env("KUBECONFIG", &path.display().to_string())
            .env("AWS_ACCESS_KEY_ID", Self::USER_KEY)
    }

    /// Gives the command a terminal, all of whose text comes back as standard output.
    pub fn on_terminal(mut self) -> Self {
        self.on_terminal = true;
        self.env("TERM", "xterm")
    }

    /// Runs the command under the shell's `ulimit` with these arguments.
    pub fn ulimit(mut self, arguments: &str) -> Self {
        // Without the trap, a write past the limit would kill the process, and not just fail.
        self.limit = Some(format!(
            "trap '' XFSZ; ulimit {arguments}; exec \"$0\" \"$@\""
        ));
        self
    }

    /// Paths must be absolute.
    pub async fn run(&self, args: &[&str]) -> Output {
        self.run_with_stdin(args, "").await
    }

    /// Runs commands as somebody would type them in `dir`, and stops at the first that fails. They
    /// have the system's programs, kubectl, and an `ack-batch` that talks to the stand-in.
    pub async fn shell(&self, dir: &Path, commands: &str) -> Output {
        let script = format!("{}cd '{}'\n{commands}", self.shell_set_up(), dir.display());
        let environment = [
            &[("PATH", "/usr/bin:/bin".to_owned())],
            &self.environment[..],
        ]
        .concat();
        let args = ["-euo", "pipefail", "-c", &script];
        let invocation = Invocation {
            environment: &environment,
            // Terraform's provider is slow to start.
            limit: Duration::from_mins(5),
            ..Invocation::of(Path::new("/bin/bash"), &args)
        };
        invocation.run(temp_dir("shell").path(), b"").await
    }

    /// What a shell needs for kubectl and that `ack-batch`, which also stands in for the plugin.
    pub fn shell_set_up(&self) -> String {
        let (git, kubectl) = (crate::peers::git::program(), crate::tool_path("kubectl"));
        let (binary, kubectl) = (self.binary.display(), kubectl.display());
        let call = |command| self.with_endpoints(&[command])[1..].join(" ");
        format!(
            "PATH=\"$PATH:$(dirname '{}'):$(dirname '{kubectl}')\"\n\
             kubectl() {{ if [ \"${{1-}}\" = ack-batch ]; then \"$@\"; else '{kubectl}' \"$@\"; fi; }}\n\
             ack-batch() {{ case ${{1-}} in\n\
             {}) '{binary}' \"$1\" {} \"${{@:2}}\" ;;\n\
             {}) '{binary}' \"$@\" ;;\n\
             *) '{binary}' \"$@\" {} ;;\n\
             esac; }}\n",
            git.display(),
            READERS.join("|"),
            call(READERS[0]),
            CLUSTER_ONLY.join("|"),
            call("export"),
        )
    }

    fn with_endpoints<'a>(&'a self, args: &[&'a str]) -> Vec<&'a str> {
        let endpoints = [
            "--aws-endpoint-url",
            &self.aws_url,
            "--aws-identity-endpoint-url",
            &self.aws_url,
            "--allow-unsafe-aws-endpoint-urls=true",
        ];
        match args {
            [command, ..] if CLUSTER_ONLY.contains(command) => args.to_vec(),
            // All that follows `--` is the job's.
            [command, rest @ ..] if READERS.contains(command) => {
                let start = [*command, "--aws-logs-endpoint-url", &self.aws_url];
                [&start[..], &endpoints, rest].concat()
            }
            _ => [args, &endpoints].concat(),
        }
    }

    /// Starts a command, and leaves it running.
    pub fn spawn(&self, args: &[&str]) -> Running {
        let home = temp_dir("cli");
        let mut environment = sealed_environment(home.path());
        environment
            .extend((self.environment.iter()).map(|(name, it)| ((*name).to_owned(), it.clone())));
        let args = self.with_endpoints(args).into_iter().map(str::to_owned);
        let log = home.path().join("log");
        Running {
            process: Process::spawn(&self.binary, &args.collect::<Vec<_>>(), &environment, log),
            _home: home,
        }
    }

    /// Starts a pod of a Kubernetes Job, with its arguments and under its ServiceAccount.
    pub async fn spawn_pod(&self, cluster: &Cluster, ns: &Namespace, job: &Value) -> Running {
        let launch = Launch::of(job, "pod");
        let kubeconfig = cluster.kubeconfig_as(ns, &launch.service_account).await;
        let args: Vec<_> = launch.args.iter().map(String::as_str).collect();
        self.clone().with_kubeconfig(&kubeconfig).spawn(&args)
    }

    /// Stands in for the kubelet and Kubernetes's Job controller: waits for a Kubernetes Job, runs one
    /// pod of it, and gives it the status that follows. Returns the pod's exit code.
    pub async fn run_kubernetes_job(
        &self,
        cluster: &Cluster,
        ns: &Namespace,
        name: &str,
    ) -> Option<i32> {
        const KIND: &str = "KubernetesJob";
        let is_new = |job: &Value| job["status"]["startTime"].is_null();
        let job = ns.wait_for(KIND, name, "a new Job", is_new).await;
        let (code, _) = self.spawn_pod(cluster, ns, &job).await.end().await;
        let at = &job["metadata"]["creationTimestamp"];
        let holds = |name| json!({"type": name, "status": "True", "lastTransitionTime": at});
        let status = if code == Some(0) {
            let conditions = ["SuccessCriteriaMet", "Complete"].map(holds);
            json!({"startTime": at, "completionTime": at, "succeeded": 1, "conditions": conditions})
        } else {
            let conditions = ["FailureTarget", "Failed"].map(holds);
            json!({"startTime": at, "failed": 1, "conditions": conditions})
        };
        ns.patch_status(KIND, name, json!({"status": status})).await;
        code
    }

    pub async fn run_with_stdin(&self, args: &[&str], stdin: impl AsRef<[u8]>) -> Output {
        const TERMINAL: &str = "import pty, sys; pty.spawn(sys.argv[1:])";
        let (python, binary) = (
            crate::tool_path("python"),
            self.binary.display().to_string(),
        );
        let (program, before): (&Path, &[&str]) = if self.on_terminal {
            (&python, &["-c", TERMINAL, &binary])
        } else if let Some(script) = &self.limit {
            (Path::new("/bin/sh"), &["-c", script, &binary])
        } else {
            (&self.binary, &[])
        };
        let args = [before, &self.with_endpoints(args)].concat();
        let invocation = Invocation {
            environment: &self.environment,
            ..Invocation::of(program, &args)
        };
        invocation.run(temp_dir("cli").path(), stdin.as_ref()).await
    }
}

/// The shell blocks under a heading of a page in `docs`, up to the next heading.
pub fn documented_commands(page: &str, heading: &str) -> Vec<String> {
    let path = crate::repository_root().join("docs").join(page);
    let text = std::fs::read_to_string(path).expect("the page exists");
    let (_, rest) = text
        .split_once(&format!("# {heading}\n"))
        .expect("the heading exists");
    let section = rest.split("\n##").next().unwrap_or(rest);
    let blocks = section.split("```sh\n").skip(1);
    blocks
        .filter_map(|block| Some(block.split_once("```")?.0.to_owned()))
        .collect()
}
