//! The commands of the real binary that need AWS and no cluster.

use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::REGION;
use crate::process::temp_dir;
use crate::tools::{Invocation, Output};

/// Runs `ack-batch export` or `ack-batch plan` against one stand-in for AWS.
pub struct Cli {
    binary: PathBuf,
    aws_url: String,
    environment: Vec<(&'static str, String)>,
    on_terminal: bool,
    limit: Option<String>,
}

impl Cli {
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
        let (git, kubectl) = (crate::peers::git::program(), crate::tool_path("kubectl"));
        let script = format!(
            "PATH=\"$PATH:$(dirname '{}'):$(dirname '{}')\"\n\
             ack-batch() {{ '{}' \"$@\" {}; }}\ncd '{}'\n{commands}",
            git.display(),
            kubectl.display(),
            self.binary.display(),
            self.endpoints().join(" "),
            dir.display(),
        );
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

    fn endpoints(&self) -> [&str; 5] {
        [
            "--aws-endpoint-url",
            &self.aws_url,
            "--aws-identity-endpoint-url",
            &self.aws_url,
            "--allow-unsafe-aws-endpoint-urls",
        ]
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
        let args = [before, args, &self.endpoints()].concat();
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
