//! Finds the input, and turns it into text.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, ensure};
use walkdir::{DirEntry, WalkDir};

use super::errors::Errors;

/// The size limit of all input files together.
const MOST_MEBIBYTES: u64 = 32;

pub(super) struct Text {
    pub file: String,
    pub content: String,
}

/// Reads all that it can, and adds what is wrong to `errors`.
pub(super) fn read(given: &[PathBuf], errors: &mut Errors) -> Vec<Text> {
    let (mut texts, mut room) = (Vec::new(), MOST_MEBIBYTES << 20);
    for path in given.iter().flat_map(|path| files_at(path)) {
        let bytes = path.and_then(|path| bytes_of(&path, room + 1));
        let Ok((file, bytes)) = bytes.map_err(|error| errors.add(error)) else {
            continue;
        };
        let Some(left) = room.checked_sub(bytes.len() as u64) else {
            errors.add_last(format_args!(
                "{file}: the input is over the limit of {MOST_MEBIBYTES} MiB; plan it in parts"
            ));
            return Vec::new();
        };
        room = left;
        texts.extend(decode(file, &bytes).map_err(|error| errors.add(error)).ok());
    }
    texts
}

/// A file's name for messages, and its first bytes.
fn bytes_of(path: &Path, most: u64) -> anyhow::Result<(String, Vec<u8>)> {
    let mut bytes = Vec::new();
    let (file, read) = if path.as_os_str() == "-" {
        (
            "<stdin>".to_owned(),
            io::stdin().take(most).read_to_end(&mut bytes),
        )
    } else {
        let read = File::open(path).and_then(|file| file.take(most).read_to_end(&mut bytes));
        (path.display().to_string(), read)
    };
    read.with_context(|| format!("cannot read {file}"))?;
    Ok((file, bytes))
}

fn files_at(path: &Path) -> Vec<anyhow::Result<PathBuf>> {
    if path.as_os_str() == "-" || !path.is_dir() {
        return vec![Ok(path.to_owned())];
    }
    let shown = |entry: &DirEntry| {
        entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
    };
    let is_manifest = |entry: &DirEntry| {
        let ending = entry.path().extension().unwrap_or_default();
        let mut known = ["yaml", "yml", "json"].iter();
        entry.file_type().is_file() && known.any(|known| ending.eq_ignore_ascii_case(known))
    };
    let walk = WalkDir::new(path).follow_links(true).sort_by_file_name();
    let entries = walk.into_iter().filter_entry(shown);
    let files = entries.filter_map(|entry| match entry {
        Ok(entry) => is_manifest(&entry).then(|| Ok(entry.into_path())),
        Err(error) => Some(Err(anyhow!("cannot read {}: {error}", path.display()))),
    });
    files.collect()
}

fn decode(file: String, bytes: &[u8]) -> anyhow::Result<Text> {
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
    let content = content.into_owned();
    Ok(Text { file, content })
}
