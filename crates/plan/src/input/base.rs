//! Which objects a change adds and removes, beyond those whose files it adds and removes.

use std::collections::{BTreeSet, HashMap, HashSet};

use ack_batch_api::annotations::DeletionPolicy;
use ack_batch_api::conditions::list;

use super::documents::Documents;
use super::kustomize::Listing;
use super::{Manifest, Skipped, Warnings};

/// Gives the objects that were applied, and leaves in `new` those that will be.
pub(super) fn pair(
    mut old: Documents,
    new: &mut Documents,
    warnings: &mut Warnings,
) -> Vec<Manifest> {
    follow_listing(&mut old.objects, &mut new.objects, warnings);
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

/// To kustomize, listing a file adds its objects, and unlisting it removes them.
fn follow_listing(old: &mut Vec<Manifest>, new: &mut Vec<Manifest>, warnings: &mut Warnings) {
    let mut sides = HashMap::<_, Vec<_>>::new();
    for object in old.iter().chain(&*new) {
        sides.entry(object.to_string()).or_default().push(object);
    }
    let is_loosened = |sides: &[&Manifest]| matches!(sides, [old, new] if old.listing == Listing::Listed && new.listing == Listing::Loose);
    let loosened = sides.iter().filter(|it| is_loosened(it.1));
    let loosened = list(loosened.map(|it| it.0).collect::<BTreeSet<_>>());
    if !loosened.is_empty() {
        warnings.doubts.push(format!(
            "The kustomization of {loosened} is removed. What applied it may now fail, or prune them."
        ));
    }
    // Something other than the kustomization may apply these.
    let changed = sides.into_iter().filter(|(_, sides)| {
        sides.iter().all(|it| it.listing == Listing::LeftOut)
            && !matches!(sides[..], [old, new] if new.is_like(old))
    });
    let changed = list(changed.map(|(name, _)| name).collect::<BTreeSet<_>>());
    if !changed.is_empty() {
        warnings.doubts.push(format!(
            "The change to {changed} is not planned, because kustomize leaves it out."
        ));
    }
    for objects in [old, new] {
        objects.retain(|it| it.listing != Listing::LeftOut);
    }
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
