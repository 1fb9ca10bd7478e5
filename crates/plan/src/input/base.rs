//! Which objects a change adds and removes, beyond those whose files it adds and removes.

use std::collections::{BTreeSet, HashMap, HashSet};

use ack_batch_api::annotations::DeletionPolicy;
use ack_batch_api::conditions::list;

use super::documents::Documents;
use super::{Manifest, Skipped, Warnings};

/// Gives the objects that were applied, and leaves in `new` those that will be.
pub(super) fn pair(
    mut old: Documents,
    new: &mut Documents,
    warnings: &mut Warnings,
) -> Vec<Manifest> {
    if old.objects.is_empty() && !new.objects.is_empty() {
        warnings
            .doubts
            .push("The base has no Batch objects, so all of these count as new.".to_owned());
    }
    // To kustomize, listing a file adds its objects, and unlisting it removes them.
    let unlisted = |all: &[Manifest]| -> HashMap<_, _> {
        all.iter()
            .map(|it| (it.to_string(), it.is_unlisted))
            .collect()
    };
    let (before, now) = (unlisted(&old.objects), unlisted(&new.objects));
    for (objects, other) in [(&mut old.objects, now), (&mut new.objects, before)] {
        objects.retain(|it| !(it.is_unlisted && other.get(&it.to_string()) == Some(&false)));
    }
    follow_namespaces(&mut old, new, warnings);

    let kept: HashSet<_> = new.skipped.iter().map(Skipped::to_string).collect();
    old.skipped.retain(|it| !kept.contains(&it.to_string()));
    // Deleting a request leaves its object alone.
    let unknown = list(old.skipped.iter().filter(|it| it.kind != "AdoptedResource"));
    if !unknown.is_empty() {
        warnings
            .doubts
            .push(format!("Plan cannot tell what removing {unknown} does."));
    }
    new.skipped
        .extend(old.skipped.into_iter().map(|it| Skipped {
            is_removed: true,
            ..it
        }));
    old.objects
}

fn follow_namespaces(old: &mut Documents, new: &mut Documents, warnings: &mut Warnings) {
    let gone = old
        .namespaces
        .keys()
        .filter(|it| !new.namespaces.contains_key(*it));
    let gone: BTreeSet<_> = gone.collect();
    new.objects
        .retain(|it| it.front.is_some() || !gone.contains(&it.namespace));
    if !gone.is_empty() {
        let gone = list(gone);
        warnings.doubts.push(format!("The Namespace {gone} is removed, and all its objects with it, even any that the input lacks."));
    }
    // Whether the Namespace's new policy comes before a deletion is a race, so `delete` wins.
    let kept: HashSet<_> = new.objects.iter().map(Manifest::to_string).collect();
    for object in old
        .objects
        .iter_mut()
        .filter(|it| !kept.contains(&it.to_string()))
    {
        if let Some(namespace) = new.namespaces.get(&object.namespace)
            && namespace.deletion_policy != Some(DeletionPolicy::Retain)
            && object.default_policy != Some(DeletionPolicy::Delete)
        {
            object.default_policy = namespace.deletion_policy;
        }
    }
}
