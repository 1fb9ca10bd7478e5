//! The commands of the real binary that need AWS and no cluster.

use std::path::{Path, PathBuf};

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
        let endpoints = [
            "--aws-endpoint-url",
            &self.aws_url,
            "--aws-identity-endpoint-url",
            &self.aws_url,
            "--allow-unsafe-aws-endpoint-urls",
        ];
        let args = [before, args, &endpoints].concat();
        let invocation = Invocation {
            environment: &self.environment,
            ..Invocation::of(program, &args)
        };
        invocation.run(temp_dir("cli").path(), stdin.as_ref()).await
    }
}
