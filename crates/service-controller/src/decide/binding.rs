//! What the lifecycles share: binding to a resource that exists, and creating one that does not.

use ack_batch_api::annotations::{ADOPTION_POLICY, AdoptionPolicy};
use ack_batch_api::arn::short_name;
use ack_batch_api::conditions::{Note, Reason, list};
use ack_batch_api::kinds::job::TTL;
use ack_batch_aws::{Observed, Phase};
use serde_json::Value;

use super::action::{Action, Write};
use super::drift::Drift;
use super::references::Need;
use super::subject::{Flow, Subject};
use crate::{Health, Verdict};

/// Whether a spec says no more than which resource it means.
pub fn is_bare(spec: &Value) -> bool {
    spec.as_object()
        .is_none_or(|fields| fields.keys().all(|field| field == "name" || field == TTL))
}

impl<'a> Subject<'a> {
    /// Resolves the references, and gives the verdict if some are missing. An object that has its
    /// resource goes on meanwhile, so that its status follows AWS.
    pub(super) fn resolve_for_resource(&mut self) -> Flow<Option<Verdict>> {
        let bound = self.record.arn().is_some() || self.settings.adopted || self.settings.read_only;
        match self.resolve(if bound { Need::Identity } else { Need::Synced })? {
            Some(blocked) if !bound => Err(blocked.into()),
            blocked => Ok(blocked),
        }
    }

    /// Makes `current` the object's resource, unless it is not the object's to take.
    pub(super) fn bind(&mut self, current: &'a Observed, drift: &Drift) -> Flow<()> {
        self.current = Some(current);
        if current.phase == Phase::Deleting && self.record.arn().is_none() {
            let message = "AWS is still deleting a resource of this name.";
            return Err(Health::Settling.because(Reason::Deleting, message).into());
        }
        let watches = self.settings.read_only;
        if !watches
            && let Some(refusal) = self
                .other_owner(current)?
                .or_else(|| self.why_not_bind(current, drift))
        {
            let record = &mut self.decision.record;
            (record.excluded, record.writer_of) = (true, None);
            return Err(Health::Terminal.with(refusal).into());
        }
        self.record_sight(current);
        self.decision.record.filled_in |= self.facts.filled || self.may_be_filled_in();
        self.decision.record.adopted =
            self.is_adopted() || !(watches || current.was_made_by(&self.facts.uid));
        if !self.needs_filling(current) {
            Ok(())
        } else if self.facts.filled {
            // The installed CRD has kept none of the fields.
            let message = "The spec cannot be filled in from AWS. Upgrade the CRDs.";
            Err(Reason::UnsupportedFields.because(message).into())
        } else {
            Err(Action::Fill(current.full_spec()))
        }
    }

    /// An object that is new to the status may be a request's target, or a restored one that was
    /// filled in. Either is marked as adopted, unless it only watches.
    fn may_be_filled_in(&self) -> bool {
        let settings = self.settings;
        self.record.arn().is_none()
            && (settings.adopted || (settings.read_only && settings.fills_spec(false)))
    }

    pub(super) fn needs_filling(&self, current: &Observed) -> bool {
        let asks = self.settings.fills_spec(self.record.adopted);
        let frozen = self.record.job_id().is_some();
        // Removing the last fields but the name is an edit like any other.
        let emptied = !self.record.owned_fields.is_empty() && self.spec.get("name").is_some();
        asks && !frozen && !emptied && is_bare(&self.spec) && *self.spec != current.full_spec()
    }

    fn why_not_bind(&self, current: &Observed, drift: &Drift) -> Option<Note> {
        if self.is_adopted() || self.is_ours(current) {
            return None;
        }
        let arn = &current.arn;
        let differences = || drift.all().filter(|change| !self.lags_rollout(change));
        match self.settings.adoption_policy {
            Some(AdoptionPolicy::Adopt) => differences().next().map(|_| {
                Reason::SpecMismatch.because(format!(
                    "The spec differs from {arn} in {}, so nothing is written. Make the spec match, \
                     or set {ADOPTION_POLICY} to adopt-or-create to let it win.",
                    list(differences().map(|change| &change.path))
                ))
            }),
            None if !self.has_job() => Some(Reason::AlreadyExists.because(format!(
                "{arn} exists, and this object did not create it. Set {ADOPTION_POLICY} to adopt to take it over, \
                 or make an object with another name. Deleting this object leaves AWS alone."
            ))),
            _ => None,
        }
    }

    /// Whether the object has submitted a job, or may have, or names one by its ID.
    pub(super) fn has_job(&self) -> bool {
        self.settings.job_id.is_some()
            || self.record.job_id().is_some()
            || self.record.intent.is_some()
    }

    /// For a resource with a name that AWS does not show.
    pub(super) fn missing(&mut self, blocked: Option<Verdict>) -> Flow {
        let (key, just_written) = (self.key().unwrap_or_default(), self.has_just_written());
        if self.found.is_empty() && !just_written {
            let may_return = self.is_adopted() && self.record.resource_id.is_none();
            let record = &mut self.decision.record;
            record.details.clear();
            record.owned_revisions.clear();
            (record.excluded, record.refresh, record.rollout) = (false, None, None);
            // Only a resource that was there to compare with can have been deleted.
            record.drifted = record.drifted.map(|_| true);
            // A free name is held only by an object that would take the next resource as its own.
            record.writer_of.take_if(|_| !may_return);
        }
        let revision = self
            .location
            .identity
            .revision
            .filter(|_| !self.found.is_empty());
        let revision = revision.map(|it| format!(":{it}")).unwrap_or_default();
        let absence = format!(
            "There is no {} {key}{revision} in {}.",
            self.facts.kind, self.location
        );
        let verdict = if just_written {
            Health::Settling.because(Reason::Creating, "Waiting for AWS to show the resource.")
        } else if self.is_adopted() {
            // One that is made again has another ID.
            let restore = if self.record.resource_id.is_some() {
                ""
            } else {
                "restore it in AWS, or "
            };
            Health::Terminal.because(
                Reason::NotFound,
                format!("{absence} An adopted resource is never created again: {restore}make a new object."),
            )
        } else if self.never_creates() {
            Health::Recoverable.because(
                Reason::NotFound,
                format!("{absence} This object waits for it, and never creates it."),
            )
        } else if let Some(conflict) = self.other_creator(key)? {
            Health::Terminal.with(conflict)
        } else {
            self.check_may_create()?;
            match blocked {
                Some(blocked) => blocked,
                None => return self.create(key),
            }
        };
        Err(verdict.into())
    }

    pub(super) fn check_may_create(&self) -> Flow<()> {
        if self.settings.allowed.create {
            return Ok(());
        }
        let message = "The resource does not exist, and the object's management-policies do not allow Create.";
        Err(Health::Blocked.because(Reason::NotAllowed, message).into())
    }

    /// The claim goes on record first: the call may take effect after this process has died.
    fn create(&mut self, key: &str) -> Flow {
        if let Some(blocked) = self.resolve(Need::Synced)? {
            return Err(blocked.into());
        }
        let (place, now) = (self.location.metadata(None), self.facts.now);
        // The last resource is gone, whatever comes of the call.
        let record = &mut self.decision.record;
        (record.unconfirmed, record.resource_id) = (None, None);
        let record = self.record_first();
        record.resource.get_or_insert(place);
        record.writer_of = Some(key.to_owned());
        record.note_write(now);
        let (name, spec) = (short_name(key).to_owned(), self.spec.clone().into_owned());
        Ok(Write::Create { name, spec }.into())
    }
}
