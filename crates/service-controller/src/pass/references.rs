//! Turns references into ARNs and IDs, in a copy of the spec.

use std::sync::Arc;

use ack_batch_api::conditions::{Note, Reason, SYNCED};
use ack_batch_api::references::{Link, links};
use ack_batch_api::status::Status;
use ack_batch_api::{Kind, Lane};
use ack_batch_aws::Update;
use ack_batch_runtime::{Key, Object};
use serde_json::Value;

use super::{Outcome, Pass, Stop, Subject};
use crate::{Health, Verdict};

#[derive(Clone, Copy, PartialEq)]
enum Need {
    /// A dependant that is bound needs only the ARN.
    Identity,
    Synced,
    /// The same, by the API server's word: the cache may not have propagated of an edit yet.
    SyncedNow,
}

fn not_ready(kind: Kind, key: &Key, why: &str) -> Note {
    Reason::ReferenceNotReady.because(format!("Waiting for the {kind} {key}, which {why}."))
}

fn why_not_synced(target: &Object, status: &Status) -> Option<&'static str> {
    if target.deleting {
        Some("is being deleted")
    } else if !status.holds(SYNCED) || status.observed_generation != Some(target.generation) {
        Some("is not synced yet")
    } else {
        None
    }
}

impl Pass<'_> {
    /// Resolves what can be resolved, and returns the verdict if that is not all.
    pub(super) async fn resolve(&mut self, subject: &mut Subject, bound: bool) -> Option<Verdict> {
        let need = if bound { Need::Identity } else { Need::Synced };
        let mut first_problem = None;
        for link in links(&subject.spec) {
            self.references
                .get_or_insert(Reason::Resolved.because("Every reference is resolved."));
            match self.value_of(subject, &link, need).await {
                Ok(value) => link.resolve(&mut subject.spec, &value),
                Err(note) => {
                    subject.unresolved.push(link.top_level_field().to_owned());
                    // Keeps the field in the spec, so that it is not taken for removed.
                    link.resolve(&mut subject.spec, "");
                    first_problem = Some(note);
                }
            }
        }
        first_problem.map(|note| self.blocked_by(note))
    }

    /// The spec to create from. Every target is synced at this moment.
    pub(super) async fn resolve_live(&mut self, subject: &Subject) -> Outcome<Value> {
        let mut spec = subject.claim.object.spec();
        for link in links(&spec) {
            let value = self.value_of(subject, &link, Need::SyncedNow).await;
            link.resolve(&mut spec, &value.map_err(|note| self.blocked_by(note))?);
        }
        Ok(spec)
    }

    fn blocked_by(&mut self, note: Note) -> Verdict {
        self.references = Some(note.clone());
        match note.reason {
            Reason::ReferenceNotReady => Health::Blocked.with(note),
            _ => note.into(),
        }
    }

    fn target_key(&self, link: &Link) -> Key {
        let object = self.object();
        let namespace = link
            .to
            .namespace
            .as_deref()
            .filter(|namespace| !namespace.is_empty());
        Key::new(namespace.unwrap_or(object.key.namespace()), &link.to.name)
    }

    async fn value_of(&self, subject: &Subject, link: &Link, need: Need) -> Result<String, Note> {
        let (kind, key) = (link.field.target, self.target_key(link));
        let namespace = link
            .to
            .namespace
            .as_deref()
            .filter(|namespace| !namespace.is_empty());
        if !ack_batch_api::names::is_object_name(&link.to.name)
            || !namespace.is_none_or(ack_batch_api::names::is_namespace)
        {
            let field = link.field.reference;
            return Err(Reason::InvalidSpec.because(format!(
                "{field} names {:?}, which no object can be called.",
                key.to_string()
            )));
        }
        self.cluster
            .tenancy
            .check_reach(self.object().key.namespace(), key.namespace())?;
        if !self.cluster.scope.includes(key.namespace()) {
            return Err(Reason::NamespaceForbidden.because(format!(
                "This controller does not watch the namespace {}. Add it to --watch-namespace, or use the ARN.",
                key.namespace()
            )));
        }
        let target = self.target(kind, &key, need).await?;
        let value = usable(subject, kind, &key, target.as_deref(), need);
        if value.is_err() {
            self.wait_for(kind, &key, target.as_deref());
        }
        value
    }

    async fn target(&self, kind: Kind, key: &Key, need: Need) -> Result<Option<Arc<Object>>, Note> {
        let cache = self.cluster.objects(kind);
        let cached = cache.get(key);
        // With a selector, the target may be another release's, and unknown to the cache.
        let unknown = cached.is_none() && !self.cluster.scope.selector.is_empty();
        if unknown || (need == Need::SyncedNow && !kind.runs_once()) {
            return self
                .cluster
                .fetch(cache, key)
                .await
                .map_err(|error| error.note());
        }
        Ok(cached)
    }

    /// Asks to be fronts when the target is no longer as `seen`, even if that has just happened.
    fn wait_for(&self, kind: Kind, key: &Key, seen: Option<&Object>) {
        self.wake_on(kind, key);
        let now = self.cluster.objects(kind).get(key);
        if now.is_some_and(|now| seen.is_none_or(|seen| seen.version < now.version)) {
            self.reconciler.queue.enqueue(&self.object().key, Lane::New);
        }
    }

    /// AWS refuses to link to what it is still creating, so such an update waits.
    pub(super) fn await_new_targets(&mut self, subject: &Subject, update: &Update) -> Outcome<()> {
        for link in links(&subject.claim.object.spec()) {
            let (kind, key) = (link.field.target, self.target_key(&link));
            let sent = update.request.get(link.top_level_field()).is_some();
            let Some(target) = self.cluster.objects(kind).get(&key).filter(|_| sent) else {
                continue;
            };
            let status = target.status().unwrap_or_default();
            if status
                .condition(SYNCED)
                .is_some_and(|synced| synced.is_because(Reason::Creating))
            {
                self.wait_for(kind, &key, Some(&target));
                return Err(self
                    .blocked_by(not_ready(kind, &key, "AWS is still creating"))
                    .into());
            }
        }
        Ok(())
    }

    /// A job that names a definition without a revision runs the newest. So if an object in its
    /// namespace manages that definition, the job waits for that object's edits too.
    pub(super) async fn await_named_definition(&mut self, subject: &Subject) -> Result<(), Stop> {
        let Some(key) = self.named_definition(subject) else {
            return Ok(());
        };
        let kind = Kind::JobDefinition;
        if let Some(target) = self.target(kind, &key, Need::SyncedNow).await?
            && let Some(why) = why_not_synced(&target, &target.status().unwrap_or_default())
        {
            self.wait_for(kind, &key, Some(&target));
            return Err(Health::Blocked.with(not_ready(kind, &key, why)).into());
        }
        Ok(())
    }

    pub(super) fn named_definition(&self, subject: &Subject) -> Option<Key> {
        let (object, place) = (&subject.claim.object, &subject.claim.place);
        let spec = object.spec();
        let name = spec["jobDefinition"]
            .as_str()
            .filter(|_| spec.get("jobDefinitionRef").is_none())?;
        let name = ack_batch_api::arn::short_name(name);
        let writers = self
            .cluster
            .writers(Kind::JobDefinition, place, name, &Key::new("", ""));
        let is_shut_out = |status: &Status| {
            let refusals = [
                Reason::AlreadyExists,
                Reason::AlreadyOwned,
                Reason::SpecMismatch,
            ];
            status
                .condition(SYNCED)
                .is_some_and(|synced| refusals.into_iter().any(|reason| synced.is_because(reason)))
        };
        let managers = writers
            .into_iter()
            .filter(|writer| !is_shut_out(&writer.status));
        let mut keys = managers.map(|writer| writer.object.key.clone());
        keys.find(|key| key.namespace() == object.key.namespace())
    }
}

fn usable(
    subject: &Subject,
    kind: Kind,
    key: &Key,
    target: Option<&Object>,
    need: Need,
) -> Result<String, Note> {
    let target = target.ok_or_else(|| not_ready(kind, key, "does not exist"))?;
    let status = target.status().unwrap_or_default();
    if let Some(why) =
        why_not_synced(target, &status).filter(|_| need != Need::Identity && !kind.runs_once())
    {
        return Err(not_ready(kind, key, why));
    }
    if status
        .condition(SYNCED)
        .is_some_and(|synced| synced.is_because(Reason::Expired))
    {
        return Err(Reason::InvalidSpec.because(format!(
            "AWS no longer has the {kind} {key}, so no new job can depend on it. Remove that dependency."
        )));
    }
    let place = &subject.claim.place;
    if let Some(at) = &status.ack_resource_metadata
        && (at.owner_account_id != place.account || at.region != place.region)
    {
        return Err(Reason::InvalidSpec.because(format!(
            "The {kind} {key} is in account {}, region {}, and AWS cannot use it from {}.",
            at.owner_account_id, at.region, subject.place
        )));
    }
    let (value, lack) = if kind.runs_once() {
        (status.job_id(), "has no ID yet")
    } else {
        (status.arn(), "has no ARN yet")
    };
    value
        .map(str::to_owned)
        .ok_or_else(|| not_ready(kind, key, lack))
}
