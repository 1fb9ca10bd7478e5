//! Processes and folders that cannot outlive this program, even if it is killed.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, Command, ExitStatus, Stdio};
use std::sync::LazyLock;

use tempfile::TempDir;

use crate::wait::Poll;

/// How often a server is tried on new ports when another program takes one first.
pub(crate) const PORT_ATTEMPTS: usize = 5;

/// A new folder, removed when it is dropped or when this program ends.
pub(crate) fn temp_dir(purpose: &str) -> TempDir {
    // The janitor tries again because servers may still be writing as they die.
    const JANITOR: &str = r#"read -r _; for _ in 1 2 3; do rm -rf "$1" && break; sleep 1; done"#;
    static ROOT: LazyLock<(PathBuf, Child)> = LazyLock::new(|| {
        let root = TempDir::with_prefix("ack-batch-lab-")
            .expect("a temporary folder")
            .keep();
        let janitor = Command::new("/bin/sh")
            .args(["-c", JANITOR, "janitor"])
            .arg(&root)
            .env_clear()
            .envs(std::env::var_os("PATH").map(|path| ("PATH", path)))
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn();
        (root, janitor.expect("/bin/sh starts"))
    });
    TempDir::with_prefix_in(format!("{purpose}-"), &ROOT.0).expect("a temporary folder")
}

/// A running program, killed when this is dropped or when this program ends.
pub(crate) struct Process {
    child: Child,
    supervisor: ChildStdin,
    log: PathBuf,
    /// Where this run begins in a log that earlier runs wrote to.
    log_start: usize,
}

impl Process {
    pub(crate) fn spawn(
        program: &Path,
        args: &[String],
        environment: &BTreeMap<String, String>,
        log: PathBuf,
    ) -> Self {
        assert!(program.exists(), "{} is missing", program.display());
        let log_start = read_log(&log).len();
        let open_log = || {
            File::options()
                .create(true)
                .append(true)
                .open(&log)
                .expect("a log file")
        };
        let mut child = Command::new("/bin/sh")
            .args(["-c", include_str!("supervise.sh"), "supervise"])
            .arg(program)
            .args(args)
            .env_clear()
            .envs(environment)
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(open_log())
            .stderr(open_log())
            .spawn()
            .expect("/bin/sh starts");
        let supervisor = child.stdin.take().expect("standard input is piped");
        Self {
            child,
            supervisor,
            log,
            log_start,
        }
    }

    pub(crate) fn pid(&self) -> u32 {
        self.child.id()
    }

    /// What this run has printed so far.
    pub(crate) fn output(&self) -> String {
        let log = read_log(&self.log);
        log.get(self.log_start..).unwrap_or(&log).to_owned()
    }

    /// Sends a signal, named as `kill -s` takes it.
    pub(crate) fn signal(&mut self, name: &str) {
        writeln!(self.supervisor, "{name}").expect("the supervisor is listening");
    }

    pub(crate) fn kill(&mut self) {
        // Both fail only if it has ended already.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }

    pub(crate) fn exit_status(&mut self) -> Option<ExitStatus> {
        self.child.try_wait().expect("a child can be waited for")
    }

    /// Waits until `ready` holds, and gives false if the server lost its port instead.
    pub(crate) async fn came_up<F: Future<Output = bool>>(
        &mut self,
        name: &str,
        mut ready: impl FnMut(&Self) -> F,
    ) -> bool {
        let mut poll = Poll::new();
        loop {
            let is_ready = ready(self).await;
            if let Some(status) = self.exit_status() {
                let output = self.output();
                assert!(
                    output.contains(" in use"),
                    "{name} ended with {status} before it was ready:\n{}",
                    tail(&output)
                );
                return false;
            }
            if is_ready {
                return true;
            }
            assert!(
                poll.again().await,
                "{name} never became ready:\n{}",
                tail(&self.output())
            );
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
    }
}

pub(crate) fn read_log(path: &Path) -> String {
    String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned()
}

/// The end of a log, short enough to show with a failure.
pub(crate) fn tail(log: &str) -> String {
    let lines: Vec<_> = log.lines().collect();
    lines[lines.len().saturating_sub(200)..].join("\n")
}

#[cfg(test)]
mod tests {
    use std::os::unix::process::ExitStatusExt;

    use super::*;
    use crate::{eventually, tool_path};

    fn sleeper(dir: &TempDir) -> Process {
        let args = ["-c", "import time; time.sleep(600)"].map(str::to_owned);
        Process::spawn(
            &tool_path("python"),
            &args,
            &BTreeMap::new(),
            dir.path().join("log"),
        )
    }

    #[tokio::test]
    async fn a_signal_reaches_the_program() {
        let dir = temp_dir("signal");
        let mut process = sleeper(&dir);
        process.signal("TERM");
        let status = eventually("the exit", async || process.exit_status()).await;
        assert_eq!(status.signal(), Some(15));
    }

    #[tokio::test]
    async fn the_program_is_killed_when_the_pipe_closes() {
        let dir = temp_dir("pipe");
        let (mut first, mut second) = (sleeper(&dir), sleeper(&dir));
        // Dropping the second closes the first one's pipe, as the lab's death would.
        std::mem::swap(&mut first.supervisor, &mut second.supervisor);
        drop(second);
        let status = eventually("the exit", async || first.exit_status()).await;
        assert_eq!(status.signal(), Some(9));
    }
}
