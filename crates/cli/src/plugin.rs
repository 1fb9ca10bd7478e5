//! The binary under the names by which kubectl finds a plugin and its completion.

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

use clap::{Command, FromArgMatches};

use crate::jobs::ClusterFlags;
use crate::output;

pub const PLUGIN: &str = "kubectl-ack_batch";
pub const COMPLETER: &str = "kubectl_complete-ack_batch";
/// Somebody is waiting at the keyboard.
const PATIENCE: Duration = Duration::from_secs(3);

pub fn is_called(name: &str) -> bool {
    let program = std::env::args_os().next().unwrap_or_default();
    Path::new(&program).file_name().is_some_and(|it| it == name)
}

/// Takes the words so far, and prints the candidates for the last one and then kubectl's directive.
pub async fn complete(mut command: Command) -> anyhow::Result<ExitCode> {
    let mut words: Vec<OsString> = std::env::args_os().collect();
    if words.len() == 1 {
        words.push(OsString::new());
    }
    let last = words.len() - 1;
    let typed = words[last].to_string_lossy().into_owned();
    let before = words[last - 1].to_string_lossy().into_owned();
    // The shell knows how to quote the names of files.
    let takes_file =
        matches!(&*before, "--kubeconfig" | "--filename") || (before == "-f" && words[1] == "run");
    if takes_file {
        return output::print(":0\n").map(|()| ExitCode::SUCCESS);
    }
    let names = tokio::time::timeout(PATIENCE, Box::pin(job_names(command.clone(), &words))).await;
    let mut candidates = names.ok().flatten().unwrap_or_default();
    candidates.retain(|name| name.starts_with(&typed));
    if candidates.is_empty() {
        let known =
            clap_complete::engine::complete(&mut command, words, last, None).unwrap_or_default();
        candidates.extend(
            known
                .iter()
                .map(|it| it.get_value().to_string_lossy().into_owned()),
        );
    }
    candidates.push(":4\n".to_owned());
    output::print(&candidates.join("\n"))?;
    Ok(ExitCode::SUCCESS)
}

/// The jobs in the namespace, if the last word is where a command takes the name of one.
async fn job_names(command: Command, words: &[OsString]) -> Option<Vec<String>> {
    const MARK: &str = "name-to-complete";
    let (typed, before) = words.split_last()?;
    let marked = before.iter().cloned().chain([MARK.into()]);
    let matches = command.try_get_matches_from(marked).ok()?;
    let (_, matches) = matches.subcommand()?;
    let name = matches.try_get_one::<ack_batch_jobs::Name>("name").ok()??;
    if name.name != MARK || typed.to_string_lossy().starts_with('-') {
        return None;
    }
    let namespace = ClusterFlags::from_arg_matches(matches)
        .ok()?
        .connect()
        .await;
    Some(namespace.ok()?.job_names().await)
}
