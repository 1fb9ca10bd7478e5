//! What adding an export to a folder would do to the objects that are there.

use std::path::Path;

use ack_batch_api::annotations::READ_ONLY;
use anyhow::{bail, ensure};
use serde_json::Value;

use crate::holders::{Holders, read};
use crate::{Folder, Manifest, Warning, kustomization};

/// Fails if the merge would drop a resource, replace it by another, or list it twice.
pub(crate) fn check(
    folder: &Folder,
    index: &Path,
    manifests: impl Iterator<Item = Manifest>,
) -> anyhow::Result<Vec<Warning>> {
    let dir = folder.dir;
    let holders = Holders::in_folder(dir)?;
    ensure!(
        index.exists() || holders.is_empty(),
        "{} has manifests but no kustomization, and a new one would leave them out, so nothing was written: \
         make one that lists them",
        dir.display()
    );
    let listed = kustomization::entries(index)?;
    let (mut differing, mut taken_over, mut let_go) = (Vec::new(), Vec::new(), Vec::new());
    for Manifest {
        path: entry,
        mut object,
    } in manifests
    {
        let path = dir.join(&entry);
        if let Some(twin) = holders.of(&object).find(|it| *it != path) {
            bail!(
                "{} has the resource or the object of {entry} already, so nothing was written: \
                 pass the --name-prefix that it was exported with, or leave it out with --exclude",
                twin.display()
            );
        }
        if let Some(holder) = Path::new(&entry).parent().filter(|it| listed.contains(*it)) {
            bail!(
                "{} has a kustomization of its own, which export cannot add to, so nothing was written",
                dir.join(holder).display()
            );
        }
        let is_managed = !take_read_only(&mut object);
        if is_managed && index.exists() && !listed.contains(Path::new(&entry)) {
            taken_over.push(entry.clone());
        }
        if path.symlink_metadata().is_err() {
            continue;
        }
        let old = <[Value; 1]>::try_from(read(&path)?).ok();
        let Some([mut old]) = old.filter(|[it]| holders.has_same_resource(it, &object)) else {
            bail!(
                "{} exists, and is for another resource or namespace, so nothing was written: \
                 keep the two apart with --name-prefix, or leave this one out with --exclude",
                path.display()
            );
        };
        let was_managed = !take_read_only(&mut old);
        if was_managed && !is_managed && folder.force {
            let_go.push(entry.clone());
        }
        let stays_read_only = is_managed && !was_managed && !folder.force;
        differing.extend((old != object || stays_read_only).then_some(entry));
    }
    let heading = if folder.force {
        "These files differed from this export, and were overwritten. Look at what was lost before you commit:"
    } else {
        "These files were kept, and differ from this export. --force overwrites them:"
    };
    let new = "These are new to the folder, and are managed at once. Check that the filters are those of the first export:";
    Ok([
        Warning::of(heading, differing),
        Warning::of(new, taken_over),
        Warning::of(
            "These were managed, and are read-only again. Restore any that another team manages:",
            let_go,
        ),
    ]
    .into_iter()
    .flatten()
    .collect())
}

/// Where the object's annotations are, in an AdoptedResource and in the object itself.
const ANNOTATIONS: [&str; 2] = [
    "/spec/kubernetes/metadata/annotations",
    "/metadata/annotations",
];

/// Removes that annotation, and says whether it was set.
fn take_read_only(object: &mut Value) -> bool {
    let take = |pointer| {
        object
            .pointer_mut(pointer)?
            .as_object_mut()?
            .remove(READ_ONLY)
    };
    ANNOTATIONS
        .into_iter()
        .find_map(take)
        .is_some_and(|it| it != "false")
}
