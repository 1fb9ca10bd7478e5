//! References and selectors. As in Crossplane, what they find is written into the spec.

use std::sync::Arc;

use ack_batch_api::conditions::{Note, Reason};
use ack_batch_api::crossplane::{Parameters, Policy, Reference, Selector, Status};
use ack_batch_api::{GROUP, Kind};
use ack_batch_runtime::{Cache, Cluster, Dependency, Key, Object, Place};

use crate::Fronts;

/// The objects that a reference to `kind` can mean: a job is another front.
fn targets(cluster: &Cluster, kind: Kind) -> &Arc<Cache> {
    match kind {
        Kind::Job => &cluster.crossplane_jobs,
        _ => cluster.objects(kind),
    }
}

/// The ID that AWS has given a front's job. The external name is only somebody's word for it.
fn job_id(front: &Object) -> Option<String> {
    front.status_as::<Status>().ok()?.at_provider?.job_id
}

/// Most changes to a front mean nothing to those that refer to it.
fn front_differs(old: &Object, new: &Object) -> bool {
    old.labels != new.labels || old.controller != new.controller || job_id(old) != job_id(new)
}

/// A field, with its reference and its selector.
struct Slot<'a> {
    field: String,
    kind: Kind,
    value: &'a mut Option<String>,
    reference: &'a mut Option<Reference>,
    selector: Option<&'a Selector>,
}

fn is_always(policy: Option<&Policy>) -> bool {
    policy.is_some_and(|policy| policy.resolve.as_deref() == Some("Always"))
}

fn is_optional(policy: Option<&Policy>) -> bool {
    policy.is_some_and(|policy| policy.resolution.as_deref() == Some("Optional"))
}

impl Fronts {
    /// The parameters with every reference resolved.
    pub(crate) fn resolve(
        &self,
        front: &Object,
        given: &Parameters,
        place: &Place,
    ) -> Result<Parameters, Note> {
        let mut all = given.clone();
        let mut slots = vec![
            Slot {
                field: "jobQueue".to_owned(),
                kind: Kind::JobQueue,
                value: &mut all.job_queue,
                reference: &mut all.job_queue_ref,
                selector: all.job_queue_selector.as_ref(),
            },
            Slot {
                field: "jobDefinition".to_owned(),
                kind: Kind::JobDefinition,
                value: &mut all.job_definition,
                reference: &mut all.job_definition_ref,
                selector: all.job_definition_selector.as_ref(),
            },
        ];
        let dependencies = all.depends_on.iter_mut().flatten().enumerate();
        slots.extend(dependencies.map(|(index, dependency)| Slot {
            field: format!("dependsOn[{index}].jobId"),
            kind: Kind::Job,
            value: &mut dependency.job_id,
            reference: &mut dependency.job_id_ref,
            selector: dependency.job_id_selector.as_ref(),
        }));
        for slot in &mut slots {
            self.fill(front, slot, place)?;
        }
        self.cluster
            .dependents()
            .remove(&self.cluster.crossplane_jobs, &front.key);
        Ok(all)
    }

    fn fill(&self, front: &Object, slot: &mut Slot, place: &Place) -> Result<(), Note> {
        let (field, kind) = (&slot.field, slot.kind);
        let always = match (slot.selector, &*slot.reference) {
            (Some(selector), _) => is_always(selector.policy.as_ref()),
            (None, Some(reference)) => is_always(reference.policy.as_ref()),
            (None, None) => return Ok(()),
        };
        if !always && slot.value.as_ref().is_some_and(|value| !value.is_empty()) {
            return Ok(());
        }
        let (namespace, what) = match kind {
            Kind::Job => ("", "Crossplane Job".to_owned()),
            _ => (
                &*self.home,
                format!("{kind} of {GROUP} in the namespace {}", self.home),
            ),
        };
        let cache = targets(&self.cluster, kind);
        let selector = slot.selector.filter(|_| always || slot.reference.is_none());
        let reference = slot.reference.as_ref().filter(|_| selector.is_none());
        let key = reference.map(|reference| Key::new(namespace, &reference.name));
        // Before the look-up, so that no change falls between the two.
        let dependency = Dependency {
            cache,
            key: key.as_ref(),
            matters: if kind == Kind::Job {
                front_differs
            } else {
                |_, _| true
            },
        };
        self.cluster
            .dependents()
            .add(&self.cluster.crossplane_jobs, &front.key, dependency);
        let (target, policy, absence) = match (selector, reference) {
            (Some(selector), _) => (
                select(cache, namespace, front, selector),
                &selector.policy,
                format!("{field}Selector matches no {what}"),
            ),
            (None, Some(Reference { name, policy })) => (
                cache.get(&Key::new(namespace, name)),
                policy,
                format!("{field}Ref names {name:?}, and there is no such {what}"),
            ),
            (None, None) => return Ok(()),
        };
        let Some(target) = target else {
            if !is_optional(policy.as_ref()) {
                return Err(Reason::ReferenceNotReady.because(format!(
                    "spec.forProvider.{absence}. The job waits for one."
                )));
            }
            *slot.value = None;
            return Ok(());
        };
        let name = target.key.name().to_owned();
        *slot.value = Some(value_of(kind, &target, front, place).map_err(|why| {
            let message =
                format!("spec.forProvider.{field} waits for the {kind} {name}, which {why}.");
            Reason::ReferenceNotReady.because(message)
        })?);
        if selector.is_some() {
            *slot.reference = Some(Reference { name, policy: None });
        }
        Ok(())
    }
}

/// Of several matches, the first by name.
fn select(
    cache: &Cache,
    namespace: &str,
    front: &Object,
    selector: &Selector,
) -> Option<Arc<Object>> {
    let matches = |candidate: &Arc<Object>| {
        let mut labels = selector.match_labels.iter().flatten();
        let is_sibling = front.controller.is_some() && candidate.controller == front.controller;
        candidate.key != front.key
            && !candidate.deleting
            && labels.all(|(key, value)| candidate.labels.get(key) == Some(value))
            && (is_sibling || selector.match_controller_ref != Some(true))
    };
    let candidates = cache.each_in(namespace).filter(matches);
    candidates.min_by(|a, b| a.key.cmp(&b.key))
}

/// The target's name or ID in AWS, or why it cannot be used yet.
fn value_of(kind: Kind, target: &Object, front: &Object, place: &Place) -> Result<String, String> {
    if target.key == front.key {
        return Err("is this very job; remove the dependency".to_owned());
    }
    if kind == Kind::Job {
        return job_id(target).ok_or("has no ID from AWS yet".to_owned());
    }
    let status = target.batch_status(kind).unwrap_or_default();
    let synced = status.is_synced(target.generation);
    match status.name.zip(status.ack_resource_metadata) {
        _ if target.deleting => Err("is being deleted".to_owned()),
        // The bare name would mean another resource there.
        Some((_, at)) if at.owner_account_id != place.account || at.region != place.region => {
            Err(format!(
                "is in account {}, region {}, while the job is for account {}, region {}; correct one of them",
                at.owner_account_id, at.region, place.account, place.region
            ))
        }
        Some((name, _)) if synced => Ok(name),
        _ => Err("is not synced yet".to_owned()),
    }
}
