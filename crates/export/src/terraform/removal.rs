//! The `removed` blocks that make Terraform forget resources without destroying them.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, ensure};
use tempfile::TempPath;

use super::Instance;
use crate::Warning;
use crate::folder::stage;

const HEADER: &str = "# Makes Terraform forget these resources, and leave them in AWS. Delete their resource blocks,\n\
                      # and check that `terraform plan` has nothing to destroy.\n";

pub struct Removal {
    pub(super) text: String,
    /// A block forgets every instance, so it will not do where only some are exported.
    pub(super) commands: Vec<String>,
}

impl Removal {
    pub(super) fn of(instances: &[Instance]) -> Self {
        let mut blocks = BTreeMap::<_, Vec<_>>::new();
        for instance in instances {
            blocks.entry(&instance.block).or_default().push(instance);
        }
        let (mut parts, mut commands) = (vec![HEADER.to_owned()], Vec::new());
        for (block, all) in blocks {
            if all.iter().all(|it| it.is_exported) {
                parts.push(format!("removed {{\n  from = {block}\n\n  lifecycle {{\n    destroy = false\n  }}\n}}\n"));
            } else {
                let command = |it: &&Instance| {
                    format!("terraform state rm '{}'", it.address.replace('\'', r"'\''"))
                };
                commands.extend(all.iter().filter(|it| it.is_exported).map(command));
            }
        }
        Self {
            text: parts.join("\n"),
            commands,
        }
    }

    /// Writes the file under another name, so that it is known to work before anything is changed.
    pub fn stage(&self, path: &Path, force: bool) -> anyhow::Result<TempPath> {
        let is_free = force || path.symlink_metadata().is_err();
        ensure!(
            is_free,
            "{} exists, so nothing was written: choose another file, or pass --force",
            path.display()
        );
        ensure!(
            !path.is_dir(),
            "{} is a folder, so nothing was written",
            path.display()
        );
        let path = std::path::absolute(path)?;
        stage(&path, &self.text)
            .with_context(|| format!("cannot write {}, so no file was changed", path.display()))
    }

    pub fn warning(self) -> Option<Warning> {
        Warning::of(
            "These have no removed block, since that would also forget instances that were not exported. \
             Take them out of their for_each or count, and run this before the next apply:",
            self.commands,
        )
    }
}
