//! Finds the input, and turns it into text.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use walkdir::{DirEntry, WalkDir};

/// The size limit of all input files together.
const MOST_MEBIBYTES: u64 = 32;

pub(super) struct Text {
    pub file: String,
    pub content: String,
}

pub(super) fn read(given: &[PathBuf]) -> anyhow::Result<Vec<Text>> {
    let (mut texts, mut room) = (Vec::new(), MOST_MEBIBYTES << 20);
    for path in given {
        if path.as_os_str() == "-" {
            texts.push(decode("<stdin>".to_owned(), io::stdin(), &mut room)?);
            continue;
        }
        for path in files_at(path)? {
            let file = path.display().to_string();
            let reader = File::open(&path).with_context(|| format!("cannot read {file}"))?;
            texts.push(decode(file, reader, &mut room)?);
        }
    }
    Ok(texts)
}

fn files_at(path: &Path) -> anyhow::Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let shown = |entry: &DirEntry| {
        entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
    };
    let mut files = Vec::new();
    for entry in WalkDir::new(path)
        .follow_links(true)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(shown)
    {
        let entry =
            entry.map_err(|error| anyhow::anyhow!("cannot read {}: {error}", path.display()))?;
        let ending = entry.path().extension().unwrap_or_default();
        let is_manifest = ["yaml", "yml", "json"]
            .iter()
            .any(|known| ending.eq_ignore_ascii_case(known));
        if is_manifest && entry.file_type().is_file() {
            files.push(entry.into_path());
        }
    }
    Ok(files)
}

fn decode(file: String, reader: impl Read, room: &mut u64) -> anyhow::Result<Text> {
    let mut bytes = Vec::new();
    let read = reader.take(*room + 1).read_to_end(&mut bytes);
    let size = read.with_context(|| format!("cannot read {file}"))?;
    *room = room.checked_sub(size as u64).with_context(|| {
        format!("{file}: the input is over the limit of {MOST_MEBIBYTES} MiB; plan it in parts")
    })?;
    // A byte order mark chooses UTF-16.
    let (content, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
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
