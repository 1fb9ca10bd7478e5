//! The `removed` blocks that make Terraform forget resources without destroying them.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs;
use std::path::Path;

use anyhow::{Context, bail, ensure};
use regex_lite::Regex;
use tempfile::TempPath;

use super::Instance;
use crate::Warning;
use crate::folder::stage;

const HEADER: &str = "# Makes Terraform forget these resources, and leave them in AWS. Delete their resource blocks,\n\
                      # and check that `terraform plan` has nothing to destroy.\n";

/// A comment, or a string, in which none starts.
const COMMENT: &str = r#"(?s)("(?:[^"\\\n]|\\.)*")|/\*.*?\*/|(?:#|//)[^\n]*"#;
/// A `removed` block, which ends on its own line or where a line starts with a brace.
const BLOCK: &str = r"(?ms)^\s*removed\s*\{([^\n]*\}|.*?^\})";

/// The address of each `removed` block in a file, and whether it leaves the resource in AWS.
fn removed_in(text: &str) -> anyhow::Result<HashMap<String, bool>> {
    let code = Regex::new(COMMENT)?.replace_all(text, "$1");
    let (block, from) = (Regex::new(BLOCK)?, Regex::new(r"\bfrom\s*=\s*([^\s}]+)")?);
    let forgets = Regex::new(r"\bdestroy\s*=\s*false")?;
    let entry = |body| Some((from.captures(body)?[1].to_owned(), forgets.is_match(body)));
    let bodies = block.find_iter(&code).map(|it| it.as_str());
    Ok(bodies.filter_map(entry).collect())
}

pub struct Removal {
    /// The `resource` blocks to forget.
    pub(super) blocks: Vec<String>,
    /// A block forgets every instance, so it will not do where only some are exported.
    pub(super) commands: Vec<String>,
    /// Instances that stay with Terraform, and whose `resource` block may be one to forget too.
    pub(super) namesakes: Vec<String>,
}

/// The type and name of a block, which are the same in every call of its module.
fn in_module(block: &str) -> &str {
    block
        .rmatch_indices('.')
        .nth(1)
        .map_or(block, |(at, _)| &block[at + 1..])
}

impl Removal {
    pub(super) fn of(instances: &[Instance]) -> Self {
        let mut by_block = BTreeMap::<_, Vec<_>>::new();
        for instance in instances {
            by_block.entry(&instance.block).or_default().push(instance);
        }
        let (mut blocks, mut commands) = (Vec::new(), Vec::new());
        for (block, all) in by_block {
            if all.iter().all(|it| it.is_exported) {
                blocks.push(block.clone());
            } else {
                let command = |it: &&Instance| {
                    format!("terraform state rm '{}'", it.address.replace('\'', r"'\''"))
                };
                commands.extend(all.iter().filter(|it| it.is_exported).map(command));
            }
        }
        let in_modules = blocks.iter().filter(|it| it.starts_with("module."));
        let forgotten: HashSet<_> = in_modules.map(|it| in_module(it)).collect();
        let is_namesake = |it: &&Instance| {
            !it.is_exported
                && it.block.starts_with("module.")
                && forgotten.contains(in_module(&it.block))
        };
        let namesakes = instances
            .iter()
            .filter(is_namesake)
            .map(|it| it.address.clone())
            .collect();
        Self {
            blocks,
            commands,
            namesakes,
        }
    }

    /// Writes the file under another name, so that it is known to work before anything is changed.
    pub fn stage(&self, path: &Path, force: bool, merge: bool) -> anyhow::Result<TempPath> {
        let (name, is_there) = (path.display(), path.symlink_metadata().is_ok());
        ensure!(
            force || merge || !is_there,
            "{name} exists, so nothing was written: choose another file, or pass --force to replace it, or --merge to add to it"
        );
        ensure!(!path.is_dir(), "{name} is a folder, so nothing was written");
        let old = if merge && is_there {
            fs::read_to_string(path).with_context(|| format!("cannot read {name}"))?
        } else {
            HEADER.to_owned()
        };
        let present = removed_in(&old)?;
        // A block for a module is one for all that is in it.
        let is_destroyed = |block: &&String| {
            let mut ends = block.match_indices('.').map(|it| it.0).chain([block.len()]);
            ends.any(|end| present.get(&block[..end]) == Some(&false))
        };
        if let Some(from) = self.blocks.iter().find(is_destroyed) {
            bail!(
                "{name} has a removed block that destroys {from}, so nothing was written: delete that block"
            );
        }
        let block = |from: &String| {
            format!(
                "\nremoved {{\n  from = {from}\n\n  lifecycle {{\n    destroy = false\n  }}\n}}\n"
            )
        };
        let new = self
            .blocks
            .iter()
            .filter(|it| !present.contains_key(it.as_str()))
            .map(block);
        let text = old.clone() + &new.collect::<String>();
        stage(&std::path::absolute(path)?, &text)
            .with_context(|| format!("cannot write {name}, so no file was changed"))
    }

    pub fn warnings(self) -> impl Iterator<Item = Warning> {
        let namesakes = Warning::of(
            "These were not exported, and may be in a module that a removed block is for too. Deleting its resource \
             block would destroy them. Export them as well, or first give them a copy of the module:",
            self.namesakes,
        );
        let commands = Warning::of(
            "These have no removed block, since that would also forget instances that were not exported. It is safest \
             to export those too. Otherwise run these commands, and have the code leave out just these instances: \
             dropping a module's key destroys the rest of that module, and lowering a count destroys its last instance. \
             Check that `terraform plan` has nothing to destroy:",
            self.commands,
        );
        namesakes.into_iter().chain(commands)
    }
}
