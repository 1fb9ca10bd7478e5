//! The pinned tools that `make tools` installs, and the environment that they run in.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use tokio::io::AsyncWriteExt;

use crate::PATIENCE;
use crate::process::temp_dir;

/// The top of this checkout.
pub fn repository_root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .ancestors()
        .nth(2)
        .expect("the lab is two folders below the top")
}

/// The path of a pinned tool, such as `kubectl`.
pub fn tool_path(name: &str) -> PathBuf {
    let path = repository_root().join(".tools/bin").join(name);
    assert!(
        path.exists(),
        "{} is missing: run `make tools`",
        path.display()
    );
    path
}

/// All that a process of the lab knows of the world. `home` holds its kubeconfig, if it has one.
pub(crate) fn sealed_environment(home: &Path) -> BTreeMap<String, String> {
    let home = home.display().to_string();
    [
        ("AWS_ACCESS_KEY_ID", "lab-access-key"),
        ("AWS_EC2_METADATA_DISABLED", "true"),
        ("AWS_SECRET_ACCESS_KEY", "lab-secret-key"),
        ("HOME", &home),
        ("KUBECONFIG", &format!("{home}/kubeconfig")),
        ("PATH", ""),
        ("TMPDIR", &home),
    ]
    .into_iter()
    .map(|(name, value)| (name.to_owned(), value.to_owned()))
    .collect()
}

/// What a finished command left behind.
#[derive(Debug)]
pub struct Output {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
    command: String,
}

impl Output {
    /// Standard output of a command that must have succeeded.
    #[track_caller]
    pub fn succeeded(self) -> String {
        assert!(
            self.status.success(),
            "`{}` ended with {}:\n{}{}",
            self.command,
            self.status,
            self.stdout,
            self.stderr
        );
        self.stdout
    }

    /// Standard error of a command that must have failed.
    #[track_caller]
    pub fn failed(self) -> String {
        assert!(
            !self.status.success(),
            "`{}` should have failed",
            self.command
        );
        self.stderr
    }
}

/// Runs a pinned tool that needs no cluster.
pub async fn run_tool(name: &str, args: &[&str], stdin: &str) -> Output {
    run_tool_in(temp_dir(name).path(), name, args, stdin).await
}

pub(crate) async fn run_tool_in(home: &Path, name: &str, args: &[&str], stdin: &str) -> Output {
    Invocation::of(&tool_path(name), args)
        .run(home, stdin.as_bytes())
        .await
}

/// A program to run to its end, in the sealed environment.
pub(crate) struct Invocation<'a> {
    pub program: &'a Path,
    pub args: &'a [&'a str],
    pub environment: &'a [(&'a str, String)],
    pub limit: Duration,
}

impl<'a> Invocation<'a> {
    pub fn of(program: &'a Path, args: &'a [&'a str]) -> Self {
        Self {
            program,
            args,
            environment: &[],
            limit: PATIENCE,
        }
    }

    pub async fn run(self, home: &Path, stdin: &[u8]) -> Output {
        let Self {
            program,
            args,
            environment,
            limit,
        } = self;
        let name = program.file_name().unwrap_or_default().display();
        let command = format!("{name} {}", args.join(" "));
        let mut child = tokio::process::Command::new(program)
            .args(args)
            .env_clear()
            .envs(sealed_environment(home))
            .envs(environment.iter().cloned())
            .current_dir(home)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .kill_on_drop(true)
            .spawn()
            .unwrap_or_else(|error| panic!("cannot run `{command}`: {error}"));

        let mut pipe = child.stdin.take().expect("standard input is piped");
        let feed = async move {
            // A command that stops reading says why in its own output.
            let _ = pipe.write_all(stdin).await;
        };
        let finish = async { tokio::join!(feed, child.wait_with_output()).1 };
        let output = tokio::time::timeout(limit, finish)
            .await
            .unwrap_or_else(|_| panic!("`{command}` did not end within {limit:?}"))
            .unwrap_or_else(|error| panic!("cannot read from `{command}`: {error}"));
        Output {
            status: output.status,
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
            command,
        }
    }
}
