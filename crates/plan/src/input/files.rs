//! Finds the input, and turns it into text.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use ack_batch_export::layout;
use anyhow::{Context, anyhow, ensure};

use super::errors::Errors;

/// The size limit of all input files together.
const MOST_MEBIBYTES: u64 = 32;

/// A file, a folder or standard input.
pub(super) struct Source {
    pub path: PathBuf,
    /// What messages call it.
    pub label: PathBuf,
}

#[derive(Default)]
pub(super) struct Text {
    pub file: String,
    /// Where it really is, if it was found in a folder.
    pub in_folder: Option<PathBuf>,
    pub content: String,
}

impl Source {
    pub fn at(path: &Path) -> Self {
        Self {
            path: path.to_owned(),
            label: path.to_owned(),
        }
    }

    pub fn is_stdin(&self) -> bool {
        self.path.as_os_str() == "-"
    }

    fn label_of(&self, path: &Path) -> String {
        match path.strip_prefix(&self.path) {
            _ if self.is_stdin() => "<stdin>".to_owned(),
            Ok(rest) if !rest.as_os_str().is_empty() => self.label.join(rest).display().to_string(),
            _ => self.label.display().to_string(),
        }
    }
}

/// Reads all that it can, and adds what is wrong to `errors`.
pub(super) fn read(sources: &[Source], errors: &mut Errors) -> Vec<Text> {
    let (mut texts, mut room) = (Vec::new(), MOST_MEBIBYTES << 20);
    let files = sources
        .iter()
        .flat_map(|source| files_at(source).into_iter().map(move |it| (source, it)));
    for (source, path) in files {
        let read = path.and_then(|path| {
            let file = source.label_of(&path);
            let bytes =
                bytes_of(source, &path, room + 1).with_context(|| format!("cannot read {file}"))?;
            Ok((file, path, bytes))
        });
        let Ok((file, path, bytes)) = read.map_err(|error| errors.add(error)) else {
            continue;
        };
        let Some(left) = room.checked_sub(bytes.len() as u64) else {
            errors.add_last(format_args!(
                "{file}: the input is over the limit of {MOST_MEBIBYTES} MiB; plan it in parts"
            ));
            return Vec::new();
        };
        room = left;
        match decode(&file, &bytes) {
            Ok(content) => {
                let in_folder = (path != source.path)
                    .then(|| in_real_folder(&path))
                    .flatten();
                texts.push(Text {
                    file,
                    in_folder,
                    content,
                });
            }
            Err(error) => errors.add(error),
        }
    }
    texts
}

/// A path whose folder has no `..` and no symlink. The file itself may be one.
pub(super) fn in_real_folder(path: &Path) -> Option<PathBuf> {
    Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?))
}

fn bytes_of(source: &Source, path: &Path, most: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if source.is_stdin() {
        io::stdin().take(most).read_to_end(&mut bytes)?;
    } else {
        File::open(path)?.take(most).read_to_end(&mut bytes)?;
    }
    Ok(bytes)
}

fn files_at(source: &Source) -> Vec<anyhow::Result<PathBuf>> {
    let path = &source.path;
    if source.is_stdin() || !path.is_dir() {
        return vec![Ok(path.to_owned())];
    }
    let unread = |error| anyhow!("cannot read {}: {error}", source.label.display());
    layout::files(path).map(|it| it.map_err(unread)).collect()
}

fn decode(file: &str, bytes: &[u8]) -> anyhow::Result<String> {
    // A byte order mark chooses UTF-16.
    let (content, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    ensure!(
        !malformed && !content.contains('\0'),
        "{file}:{}: this is not UTF-8, or UTF-16 with a byte order mark; save the file as UTF-8",
        content
            .split(['\u{fffd}', '\0'])
            .next()
            .unwrap_or_default()
            .matches('\n')
            .count()
            + 1
    );
    Ok(content.into_owned())
}
