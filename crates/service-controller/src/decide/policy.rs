//! Holds a decision against the TenantPolicies, whichever lifecycle made it.

use ack_batch_api::Kind;
use ack_batch_api::annotations::DeletionPolicy;
use ack_batch_api::conditions::{Note, Reason};
use ack_batch_api::names::without_items;
use ack_batch_api::status::SyncState;
use ack_batch_api::tenant_policy::{Access, Mention, mentions};
use ack_batch_aws::diff::{FieldOwnership, compare};
use ack_batch_aws::tags;

use super::action::{Action, Write};
use super::deletion::chosen;
use super::facts::{Target, TargetState};
use super::subject::{Decision, Flow, Subject};
use crate::Health;

impl Subject<'_> {
    /// The action that the lifecycle has come to, if that is allowed. Otherwise nothing is kept of
    /// its decision, which may hold what AWS has shown.
    pub(super) fn enforce_policy(&mut self, flow: Flow) -> Action {
        let action = flow.unwrap_or_else(|early| early);
        let (facts, permissions) = (self.facts, &self.facts.permissions);
        if permissions.is_free() {
            return action;
        }
        let fresh = Decision::new(self.record, Action::Store);
        let proposed = std::mem::replace(&mut self.decision, fresh);
        let was_denied = self.record.sync_state == SyncState::Denied;
        let denial = match self.check_policy(&action) {
            // The cause may have been an edit, or a target that has gone since.
            Ok(()) if facts.deleting && was_denied => {
                Reason::PolicyDenied.because("A TenantPolicy had refused the object.")
            }
            Err(Action::Report(verdict)) => verdict.note,
            unrefused => {
                self.decision = proposed;
                // An error is now a query for the targets.
                return unrefused.err().unwrap_or(action);
            }
        };
        self.decision.is_denied = was_denied || permissions.doubt().is_none();
        self.current = None;
        let retains = chosen(facts, self.settings, self.record) == Ok(DeletionPolicy::Retain);
        match (facts.deleting, permissions.doubt()) {
            (false, _) => denial.into(),
            // Letting go cannot be taken back, and the policy may turn out to allow the deletion.
            (true, Some(doubt)) if !retains => {
                let message = format!("{doubt} Or set the deletion policy to retain.");
                Health::Terminal
                    .because(Reason::PolicyDenied, message)
                    .into()
            }
            (true, _) => {
                let message = format!("AWS is left as it is. {denial}");
                let warning = self.record.arn().map(|_| denial.reason.because(message));
                Action::RemoveFinalizer { warning }
            }
        }
    }

    fn check_policy(&mut self, action: &Action) -> Flow<()> {
        let (kind, permissions) = (self.facts.kind, &self.facts.permissions);
        if kind.runs_once() {
            return self.check_job(action);
        }
        // A preview tries other settings.
        let watches = self.facts.settings.as_ref().is_ok_and(|it| it.read_only);
        let name = self
            .key()
            .or(self.location.identity.name_in_queue.as_deref());
        let access = Access::to_adopt(kind, watches);
        permissions.check_resource(access, name.unwrap_or_default(), self.name_field())?;
        if watches {
            return Ok(());
        }
        self.check_spec(|it| permissions.check_mention(it))?;
        let taken = self.taken_from_aws(action);
        Ok(permissions.check_inherited(&taken)?)
    }

    fn name_field(&self) -> &'static str {
        let fields = &self.settings.adoption_fields;
        if self.spec.get("name").is_some() {
            "spec.name"
        } else if fields.arn.is_some() || fields.name.is_some() {
            "the annotation adoption-fields"
        } else {
            "metadata.name"
        }
    }

    /// A job that AWS has goes by its queue there, whatever the object says. One that is yet to be
    /// submitted goes by its spec.
    fn check_job(&mut self, action: &Action) -> Flow<()> {
        let (facts, permissions) = (self.facts, &self.facts.permissions);
        if let Some(job) = self.found.first() {
            let is_own = job.was_made_by(&facts.uid) || tags::was_made_beside(job, &facts.owner);
            let queue = job.detail("jobQueue").unwrap_or_default();
            return Ok(permissions.check_job(queue, is_own, "this object")?);
        }
        let only_reads = matches!(action, Action::Observe(_));
        if only_reads || facts.deleting || self.key().is_some() || self.record.has_ended() {
            return Ok(());
        }
        if let Some(intent) = &self.record.intent {
            let access = Access::Use(Kind::JobQueue);
            permissions.check(access, &intent.queue, "the annotation submit-intent")?;
        }
        let only_adopts = self.never_creates();
        self.check_spec(|it| match it.kind {
            _ if !only_adopts => permissions.check_mention(it),
            // Not even whether a search found several jobs is the namespace's to know.
            Some(Kind::JobQueue) => permissions.check(Access::AdoptJobs, &it.value, &it.path),
            _ => Ok(()),
        })
    }

    /// Checks what the spec names, literally or by the references that lead somewhere.
    fn check_spec(&mut self, check: impl Fn(&Mention) -> Result<(), Note>) -> Flow<()> {
        let stated = self.facts.spec.iter();
        for mention in stated.flat_map(|spec| mentions(self.facts.kind, spec)) {
            check(&mention)?;
        }
        let check = |path, literal, state: &Option<TargetState>| {
            // After a rollout the ARN is a successor's, and the environment goes by its first name.
            let value = state
                .as_ref()
                .and_then(|it| it.name.as_ref().or(it.value.as_ref()));
            let mention = value.and_then(|value| Mention::new(path, literal, value));
            mention.iter().try_for_each(&check)
        };
        for (link, target) in self.links()? {
            if let Ok(Target { id, state }) = target {
                let checked = check(link.path(), link.field.literal, state);
                checked.inspect_err(|_| self.decision.dependency = Some(id.clone()))?;
            }
        }
        for (link, target) in self.external_links()? {
            if let Ok(Target { id, state }) = target {
                let checked = check(link.path(), link.field.literal, state);
                checked.inspect_err(|_| self.decision.external_dependency = Some(id.clone()))?;
            }
        }
        Ok(())
    }

    /// A field that the spec leaves out or ignores keeps what AWS has. So a new image must not come
    /// to run as a role that somebody else gave the definition.
    fn taken_from_aws(&self, action: &Action) -> Vec<Mention> {
        let kind = self.facts.kind;
        let (mut found, stated) = match action {
            Action::Fill(spec) => (mentions(kind, spec), Vec::new()),
            Action::Write(write) => match &**write {
                Write::Revise { spec, update, .. } => {
                    (mentions(kind, &update.request), mentions(kind, spec))
                }
                Write::Update {
                    current,
                    spec,
                    update: Some(_),
                    ..
                } => {
                    // AWS cannot clear every field, so none counts as removed.
                    let ownership = FieldOwnership::new(&[], self.ignored());
                    let result = compare(&current.spec, spec, &ownership).target;
                    (mentions(kind, &result), mentions(kind, spec))
                }
                _ => return Vec::new(),
            },
            _ => return Vec::new(),
        };
        found.retain(|it| !stated.iter().any(|stated| stated.covers(it)));
        // Only a plan gets here with a reference whose value it cannot know.
        let unknown = self.unresolved.iter().map(|it| without_items(it));
        let unknown: Vec<_> = unknown.map(|it| format!("spec.{it}")).collect();
        found.retain(|it| {
            !unknown
                .iter()
                .any(|field| without_items(&it.path).starts_with(field))
        });
        found
    }
}
