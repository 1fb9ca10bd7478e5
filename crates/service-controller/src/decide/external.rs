//! Turns references to other ACK controllers' objects into ARNs and IDs, in a copy of the spec.

use ack_batch_api::conditions::{Note, Reason};
use ack_batch_api::references::external::{ExternalLink, external_links};
use ack_batch_aws::diff::Path;
use serde_json::Value;

use super::facts::ExternalTarget;
use super::references::Need;
use super::subject::{Flow, Subject};
use crate::Verdict;

impl<'a> Subject<'a> {
    /// Each such reference of the stated spec, with its target.
    pub(super) fn external_links(
        &self,
    ) -> Flow<Vec<(ExternalLink, &'a Result<ExternalTarget, Note>)>> {
        self.with_targets(external_links, |targets| &targets.external)
    }

    /// Resolves what can be resolved, and gives the verdict if that is not all.
    pub(super) fn resolve_external(&mut self, need: Need) -> Flow<Option<Verdict>> {
        let mut blocked = None;
        for (link, target) in self.external_links()? {
            self.begin_resolving();
            let value = target.as_ref().map_err(Note::clone);
            let value = value.and_then(|target| self.external_value(target, need));
            if let Some(value) = value.as_ref().ok().filter(|it| !it.is_empty()) {
                link.resolve(self.spec.to_mut(), value);
                continue;
            }
            // This keeps the field in the spec, so that it is taken neither for removed nor for missing.
            link.resolve(self.spec.to_mut(), &link.stand_in());
            let path = Path::of(&self.spec, &link.literal_pointer());
            self.unresolved.push(path.to_string());
            if let Err(note) = value {
                blocked = Some(self.blocked_by(None, note));
                self.decision.external_dependency = target.as_ref().ok().map(|it| it.id.clone());
            }
        }
        Ok(blocked)
    }

    fn external_value(&self, target: &ExternalTarget, need: Need) -> Result<String, Note> {
        let (kind, key) = (target.id.kind, &target.id.key);
        let state = target.state.as_ref();
        let state = state.ok_or_else(|| target.not_ready("does not exist"))?;
        // A target in trouble holds up nothing while its value is the one in use, and brings no other.
        let is_in_use = |value: &String| need == Need::Identity && self.aws_has(value);
        if let Err(trouble) = target.check_synced(state)
            && !state.value.as_ref().is_some_and(is_in_use)
        {
            return Err(trouble);
        }
        if let Some(at) = &state.resource {
            let (what, theirs, ours) = if kind.is_global() {
                ("account", &at.owner_account_id, &self.location.account)
            } else {
                ("region", &at.region, &self.location.region)
            };
            if !theirs.is_empty() && theirs != ours {
                return Err(Reason::InvalidSpec.because(format!(
                    "The {kind} {key} is in {what} {theirs}, and AWS cannot use it from {}.",
                    self.location
                )));
            }
        }
        let value = state.value.clone();
        value.ok_or_else(|| target.not_ready("has no ARN or ID yet"))
    }

    /// Whether the object's resource has this value. The decision is made again once that is read.
    fn aws_has(&self, value: &str) -> bool {
        let revision = self.record.revision();
        let mut found = self.facts.seen.found.iter().flatten().flatten();
        found.any(|it| (revision.is_none() || it.revision == revision) && holds(&it.spec, value))
    }
}

fn holds(spec: &Value, value: &str) -> bool {
    match spec {
        Value::Object(members) => members.values().any(|it| holds(it, value)),
        Value::Array(items) => items.iter().any(|it| holds(it, value)),
        other => other == value,
    }
}
