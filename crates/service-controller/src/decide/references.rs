//! Turns references into ARNs and IDs, in a copy of the spec.

use ack_batch_api::arn::short_name;
use ack_batch_api::conditions::{Note, Reason};
use ack_batch_api::names;
use ack_batch_api::references::{Link, Referent, links};
use ack_batch_aws::Update;
use ack_batch_aws::diff::Change;
use ack_batch_runtime::Key;
use serde_json::Value;

use super::action::Query;
use super::facts::{Target, TargetState, Targets};
use super::subject::{Flow, Subject};
use crate::{Health, Verdict};

/// What an object needs of those that it refers to.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Need {
    /// One that has its resource needs only their ARNs.
    Identity,
    Synced,
}

/// The object that a reference from this namespace means.
pub fn target_key(link: &Link, from: &str) -> Result<Key, Note> {
    referent_key(&link.to, link.field.reference, from)
}

/// The same, for a reference to any kind, which is in `field`.
pub fn referent_key(to: &Referent, field: &str, from: &str) -> Result<Key, Note> {
    let namespace = to.namespace.as_deref().filter(|it| !it.is_empty());
    let key = Key::new(namespace.unwrap_or(from), &to.name);
    if names::is_object_name(&to.name) && namespace.is_none_or(names::is_namespace) {
        return Ok(key);
    }
    Err(Reason::InvalidSpec.because(format!(
        "{field} names {:?}, which no object can be called.",
        key.to_string()
    )))
}

impl<K: Copy + std::fmt::Display> Target<K> {
    pub(super) fn not_ready(&self, why: &str) -> Note {
        let (kind, key) = (self.id.kind, &self.id.key);
        Reason::ReferenceNotReady.because(format!("Waiting for the {kind} {key}, which {why}."))
    }

    pub(super) fn check_synced(&self, state: &TargetState) -> Result<(), Note> {
        match state {
            TargetState { deleting: true, .. } => Err(self.not_ready("is being deleted")),
            TargetState { synced: false, .. } => Err(self.not_ready("is not synced yet")),
            _ => Ok(()),
        }
    }
}

impl<'a> Subject<'a> {
    pub(super) fn targets(&self) -> Flow<&'a Targets> {
        Ok(self.facts.seen.targets.as_ref().ok_or(Query::Targets)?)
    }

    /// Each reference of the stated spec, with its target.
    pub(super) fn links(&self) -> Flow<Vec<(Link, &'a Result<Target, Note>)>> {
        self.with_targets(links, |targets| &targets.links)
    }

    /// Asks for the targets only if `find` has any reference.
    pub(super) fn with_targets<L, T>(
        &self,
        find: fn(&Value) -> Vec<L>,
        select: fn(&Targets) -> &Vec<T>,
    ) -> Flow<Vec<(L, &'a T)>> {
        let all = self.facts.spec.as_ref().map(find).unwrap_or_default();
        if all.is_empty() {
            return Ok(Vec::new());
        }
        Ok(all.into_iter().zip(select(self.targets()?)).collect())
    }

    /// Resolves what can be resolved, and gives the verdict if that is not all.
    pub(super) fn resolve(&mut self, need: Need) -> Flow<Option<Verdict>> {
        let mut blocked = self.resolve_external(need)?;
        for (link, target) in self.links()? {
            self.begin_resolving();
            let value = target.as_ref().map_err(Note::clone);
            let value = value.and_then(|target| self.value_of(target, need));
            // An empty value keeps the field in the spec, so that it is not taken for removed.
            let text = value.as_deref().unwrap_or_default();
            link.resolve(self.spec.to_mut(), text);
            if text.is_empty() {
                self.unresolved.push(link.top_level_field().to_owned());
            }
            if let Err(note) = value {
                blocked = Some(self.blocked_by(target.as_ref().ok(), note));
            }
        }
        Ok(blocked)
    }

    pub(super) fn begin_resolving(&mut self) {
        let resolved = Reason::Resolved.because("Every reference is resolved.");
        self.decision.references.get_or_insert(resolved);
    }

    pub(super) fn blocked_by(&mut self, target: Option<&Target>, note: Note) -> Verdict {
        self.decision.references = Some(note.clone());
        self.decision.dependency = target.map(|target| target.id.clone());
        self.decision.external_dependency = None;
        match note.reason {
            Reason::ReferenceNotReady => Health::Blocked.with(note),
            _ => note.into(),
        }
    }

    fn value_of(&self, target: &Target, need: Need) -> Result<String, Note> {
        let (kind, key) = (target.id.kind, &target.id.key);
        let state = target.state.as_ref();
        let state = state.ok_or_else(|| target.not_ready("does not exist"))?;
        if need == Need::Synced && !kind.runs_once() {
            target.check_synced(state)?;
        }
        if state.expired {
            return Err(Reason::InvalidSpec.because(format!(
                "AWS no longer has the {kind} {key}, so no new job can depend on it. Remove that dependency."
            )));
        }
        if state.withdrawn {
            return Err(Reason::InvalidSpec.because(format!(
                "The {kind} {key} was cancelled before it was submitted, so no job can depend on it. Remove that dependency."
            )));
        }
        if let Some(at) = &state.resource
            && (at.owner_account_id != self.location.account || at.region != self.location.region)
        {
            return Err(Reason::InvalidSpec.because(format!(
                "The {kind} {key} is in account {}, region {}, and AWS cannot use it from {}.",
                at.owner_account_id, at.region, self.location
            )));
        }
        let lack = if kind.runs_once() {
            "has no ID yet"
        } else {
            "has no ARN yet"
        };
        state.value.clone().ok_or_else(|| target.not_ready(lack))
    }

    /// Whether a queue differs only because it has yet to follow the environment that it refers to.
    pub(super) fn lags_rollout(&self, change: &Change) -> bool {
        let [from, to] = [&change.from, &change.to].map(|it| it.as_ref().and_then(Value::as_str));
        let targets = self.facts.seen.targets.iter().flat_map(|it| &it.links);
        let mut states = targets.flatten().filter_map(|it| it.state.as_ref());
        states.any(|state| {
            state.value.as_deref() == to
                && (state.replaces.iter()).any(|name| from.map(short_name) == Some(name))
        })
    }

    /// AWS refuses to link to what it is still creating, so such an update waits.
    pub(super) fn await_new_targets(&mut self, update: &Update) -> Flow<()> {
        for (link, target) in self.links()? {
            if let Ok(target) = target
                && update.request.get(link.top_level_field()).is_some()
                && target.state.as_ref().is_some_and(|state| state.creating)
            {
                let note = target.not_ready("AWS is still creating");
                return Err(self.blocked_by(Some(target), note).into());
            }
        }
        Ok(())
    }

    /// A job that names a definition without a revision runs the newest. So if an object in its
    /// namespace manages that definition, the job waits for that object's edits too.
    pub(super) fn await_named_definition(&mut self) -> Flow<()> {
        if let Some(target) = self.targets()?.definition.clone().transpose()?
            && let Some(Err(note)) = target.state.as_ref().map(|it| target.check_synced(it))
        {
            self.decision.dependency = Some(target.id.clone());
            return Err(Health::Blocked.with(note).into());
        }
        Ok(())
    }
}
