//! Gets the input's paths as they are in a commit. It leaves the repository as it is.

use std::ffi::OsStr;
use std::fs;
use std::path::{Component, Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, anyhow, ensure};

use super::files::Source;

const SYMLINK: &[u8] = b"120000";
const SUBMODULE: &[u8] = b"160000";

/// Copies each source as it was into `scratch`. One that only the commit has leaves `sources`.
pub(super) fn check_out(
    reference: &str,
    sources: &mut Vec<Source>,
    scratch: &Path,
    warnings: &mut Vec<String>,
) -> anyhow::Result<Vec<Source>> {
    ensure!(
        !sources.iter().any(Source::is_stdin),
        "--base-ref needs files or folders; with standard input, give the old manifests with --base"
    );
    let mut old = Vec::new();
    for (number, source) in std::mem::take(sources).into_iter().enumerate() {
        let name = source.path.display().to_string();
        let copy = copy(reference, &source.path, &scratch.join(number.to_string()));
        let copy = copy.with_context(|| format!("cannot read {name} as it is in {reference}"))?;
        match (&copy, source.path.exists()) {
            (Some(_), false) => {}
            (None, true) => {
                warnings.push(format!(
                    "{reference} has no {name}, so its objects count as new."
                ));
                sources.push(source);
            }
            _ => sources.push(source),
        }
        let label = format!("{reference}:{name}").into();
        old.extend(copy.map(|path| Source { path, label }));
    }
    Ok(old)
}

/// Gives the copy, if the commit has the path.
fn copy(reference: &str, path: &Path, scratch: &Path) -> anyhow::Result<Option<PathBuf>> {
    let path = std::path::absolute(path)?;
    // The path may be gone, and its folders with it.
    let folder = path
        .ancestors()
        .find(|it| it.is_dir())
        .context("no folder of it exists")?;
    let real = folder.canonicalize()?.join(path.strip_prefix(folder)?);
    fs::create_dir(scratch)?;
    let mut git = Git {
        folder: folder.to_owned(),
        index: scratch.join("index"),
    };
    git.folder = line(git.run(&["rev-parse", "--show-toplevel"], None)?)?.into();
    let top = git.folder.canonicalize()?;
    // A symlink in the path is followed as the commit has it, and not as it is now.
    let is_top = |it: &&Path| it.canonicalize().is_ok_and(|it| it == top);
    let as_given = path
        .ancestors()
        .find(is_top)
        .and_then(|it| path.strip_prefix(it).ok());
    let as_given = as_given.filter(|it| it.components().all(|it| it != Component::ParentDir));
    let inside = Path::new(".").join(as_given.map_or_else(|| real.strip_prefix(&top), Ok)?);

    let commit = format!("{reference}^{{commit}}");
    let commit = git.run(
        &[
            "rev-parse",
            "--verify",
            "--quiet",
            "--end-of-options",
            &commit,
        ],
        None,
    );
    let commit = commit.map_err(|_| {
        anyhow!("the repository has no such commit; a shallow clone may have to fetch it")
    })?;
    git.run(&["read-tree", &line(commit)?], None)?;
    let listing = |flag: &str| {
        git.run(
            &[
                OsStr::new("ls-files"),
                flag.as_ref(),
                "-z".as_ref(),
                "--".as_ref(),
                inside.as_ref(),
            ],
            None,
        )
    };
    let entries = listing("--stage")?;
    let has = |mode| {
        entries
            .split(|byte| *byte == 0)
            .any(|it| it.starts_with(mode))
    };
    ensure!(
        !has(SUBMODULE),
        "it holds a submodule; check the old manifests out, and give them with --base"
    );
    let (tree, names) = (scratch.join("tree"), scratch.join("names"));
    fs::write(&names, listing("--cached")?)?;
    let prefix = format!("--prefix={}/", tree.display());
    // A symlink may lead anywhere in the commit, and a path through one is not listed.
    let which = if has(SYMLINK) || entries.is_empty() {
        "--all"
    } else {
        "--stdin"
    };
    git.run(&["checkout-index", "-z", which, &prefix], Some(&names))?;
    let copy: PathBuf = tree.join(inside).components().collect();
    Ok(copy.symlink_metadata().is_ok().then_some(copy))
}

fn line(output: Vec<u8>) -> anyhow::Result<String> {
    Ok(String::from_utf8(output)?.trim_end_matches('\n').to_owned())
}

struct Git {
    folder: PathBuf,
    /// In place of the repository's own.
    index: PathBuf,
}

impl Git {
    fn run(&self, args: &[impl AsRef<OsStr>], stdin: Option<&Path>) -> anyhow::Result<Vec<u8>> {
        let stdin = stdin.map(fs::File::open).transpose()?;
        let output = Command::new("git")
            .args([
                "--literal-pathspecs",
                "-c",
                "core.splitIndex=false",
                "-c",
                "core.sparseCheckout=false",
            ])
            .args(args)
            .current_dir(&self.folder)
            .env("GIT_INDEX_FILE", &self.index)
            .stdin(stdin.map_or(Stdio::null(), Stdio::from))
            .output()
            .context("cannot run git")?;
        ensure!(
            output.status.success(),
            "git says: {}",
            String::from_utf8_lossy(&output.stderr).trim()
        );
        Ok(output.stdout)
    }
}
