//! Makes the calls of one write to AWS, and says what came of them. It holds no policy.

use ack_batch_api::conditions::list;
use ack_batch_api::{Kind, StringMap};
use ack_batch_aws::diff::Change;
use ack_batch_aws::lineage::Lineage;
use ack_batch_aws::{Effect, Error, Failure, Observed, Session, Update, resource, tags};
use ack_batch_runtime::{EventType, ObjectWriter};
use serde_json::{Value, json};

use crate::resource_tags::is_portable;
use crate::{Outcome, Shift, Write};

pub(crate) struct Actor<'a> {
    pub kind: Kind,
    pub aws: &'a Session,
    /// The object, for its Events and its UID.
    pub writer: &'a ObjectWriter<'a>,
    pub owner: &'a str,
    /// The `--resource-tags`, expanded for the object.
    pub extra_tags: StringMap,
}

fn paths(changes: &[Change]) -> String {
    list(changes.iter().map(|change| &change.path))
}

fn tags_may_be_at_fault(error: &Error) -> bool {
    matches!(error.failure, Failure::Refused | Failure::Denied)
}

impl Actor<'_> {
    pub async fn act(&self, write: &Write) -> Outcome {
        let mut outcome = Outcome::default();
        outcome.error = self.send(write, &mut outcome).await.err();
        outcome
    }

    async fn send(&self, write: &Write, outcome: &mut Outcome) -> Result<(), Error> {
        let resource = resource(self.kind);
        match write {
            Write::Create { name, spec } => {
                let made = self
                    .create(name, spec, tags::in_spec(spec), outcome)
                    .await?;
                match outcome.created.as_ref().and_then(|it| it.job_id.as_ref()) {
                    Some(id) => self.event("Submitted", &format!("Submitted the job {id}.")),
                    None => self.event("Created", &format!("Created {made}.")),
                }
            }
            Write::Revise {
                current,
                spec,
                update,
                tags,
            } => {
                self.take_ownership(current, spec).await?;
                self.revise(current, update, tags, outcome).await?;
            }
            Write::Update {
                current,
                spec,
                update,
                tags,
                surplus,
            } => {
                self.take_ownership(current, spec).await?;
                // A tag that AWS refuses must not block the rest.
                let tagged = self.change_tags(current, spec, tags, outcome).await;
                if let Some(update) = update {
                    let result = self.update(current, update).await;
                    outcome.update_unclear = result.as_ref().is_err_and(|it| !it.had_no_effect());
                    result?;
                    outcome.updated = true;
                }
                self.deregister(surplus, outcome).await?;
                tagged?;
            }
            Write::Disable(current) => {
                // The tag stops another cluster from enabling it again, but is no reason to keep it.
                drop(self.take_ownership(current, &Value::Null).await);
                resource
                    .update(self.aws, current, &json!({"state": "DISABLED"}))
                    .await?;
                self.event(
                    "Disabled",
                    &format!("Disabled {}, in order to delete it.", current.arn),
                );
            }
            Write::Delete(current) => {
                resource.delete(self.aws, current).await?;
                let verb = if self.kind.runs_once() {
                    "Terminated"
                } else {
                    "Deleted"
                };
                self.event(verb, &format!("{verb} {}.", current.arn));
            }
            Write::Cancel { job, reason } => {
                resource.terminate(self.aws, job, reason).await?;
                self.event("Terminated", &format!("Terminated {}: {reason}", job.arn));
            }
            Write::Deregister(revisions) => self.deregister(revisions, outcome).await?,
            Write::Release(arns) => {
                for arn in arns {
                    self.release(arn, &[tags::OWNER, tags::UID]).await?;
                }
            }
            Write::Succeed {
                current,
                name,
                spec,
            } => {
                // By this tag a new cluster knows that the old one is its own, though the spec differs.
                self.take_ownership(current, spec).await?;
                let mut tags = tags::in_spec(spec);
                let place = Lineage::of(current).of_successor();
                tags.insert(tags::LINEAGE.to_owned(), place.to_string());
                let made = self.create(name, spec, tags, outcome).await?;
                let message = format!("Created {made}, to replace {}.", current.own_name());
                self.event("Created", &message);
            }
            Write::Shift(environment, shift) => self.shift(environment, shift).await?,
        }
        Ok(())
    }

    async fn shift(&self, environment: &Observed, shift: &Shift) -> Result<(), Error> {
        let (resource, arn) = (resource(self.kind), &environment.arn);
        let set_state = async |state: &str| {
            let request = json!({"state": state});
            resource.update(self.aws, environment, &request).await
        };
        let (done, result) = match shift {
            Shift::Enable => ("Enabled", set_state("ENABLED").await),
            Shift::Disable => ("Disabled", set_state("DISABLED").await),
            Shift::Promote(place) => {
                let both = [
                    (tags::OWNER, self.owner),
                    (tags::LINEAGE, &place.to_string()),
                ];
                let both = both.map(|(key, value)| (key.to_owned(), value.to_owned()));
                ("Promoted", self.aws.tag(arn, &both.into()).await)
            }
            Shift::Delete => ("Deleted", resource.delete(self.aws, environment).await),
            Shift::Release => {
                // One that has not served stays in the lineage, since the same edit needs its name again.
                let has_served = Lineage::of(environment).has_served();
                let mut keys = tags::RESERVED.to_vec();
                keys.retain(|key| has_served || *key != tags::LINEAGE);
                return self.release(arn, &keys).await;
            }
        };
        result.map(|()| self.event(done, &format!("{done} {arn}.")))
    }

    async fn release(&self, arn: &str, keys: &[&str]) -> Result<(), Error> {
        let keys: Vec<_> = keys.iter().map(ToString::to_string).collect();
        self.aws.untag(arn, &keys).await?;
        self.event("Released", &format!("Removed the owner tag from {arn}."));
        Ok(())
    }

    fn event(&self, reason: &str, message: &str) {
        self.writer.event(EventType::Normal, reason, message);
    }

    fn blame_setting<'k>(&self, keys: impl Iterator<Item = &'k String>, refusal: &Error) {
        let message = format!(
            "AWS takes the call only without these of the controller's --resource-tags, so they are left out: {}. \
             Correct that setting. {refusal}",
            list(keys)
        );
        self.writer
            .event(EventType::Warning, "ResourceTagsRefused", &message);
    }

    /// The `--resource-tags` that fit beside `present`, without replacing anybody's value.
    fn fitting_extras(&self, present: &StringMap) -> StringMap {
        let used = present
            .keys()
            .filter(|key| !key.starts_with("aws:"))
            .count();
        let extras = self.extra_tags.clone().into_iter();
        extras
            .filter(|(key, _)| !present.contains_key(key))
            .take(tags::MOST.saturating_sub(used))
            .collect()
    }

    /// Sends `spec` with a name, and `tags` with ours. Returns the ARN.
    async fn create(
        &self,
        name: &str,
        spec: &Value,
        mut tags: StringMap,
        outcome: &mut Outcome,
    ) -> Result<String, Error> {
        tags.insert(tags::OWNER.to_owned(), self.owner.to_owned());
        tags.insert(tags::UID.to_owned(), self.writer.object().uid.clone());
        let extras = self.fitting_extras(&tags);
        let mut request = spec.clone();
        request["name"] = name.into();
        let mut send = async |extras: &StringMap| {
            request["tags"] = tags
                .iter()
                .chain(extras)
                .map(|(k, v)| (k, json!(v)))
                .collect();
            resource(self.kind).create(self.aws, &request).await
        };
        let mut result = send(&extras).await;
        let mut portable = extras.clone();
        portable.retain(|key, value| is_portable(key, value));
        // The setting may be at fault, and not the object.
        if portable != extras
            && let Err(refusal) = result.clone()
            && refusal.failure == Failure::Refused
        {
            result = send(&portable).await;
            if result.is_ok() {
                self.blame_setting(
                    extras.keys().filter(|key| !portable.contains_key(*key)),
                    &refusal,
                );
            }
        }
        outcome.unclear = result.as_ref().is_err_and(|error| !error.had_no_effect());
        Ok(outcome.created.insert(result?).arn.clone())
    }

    async fn revise(
        &self,
        current: &Observed,
        update: &Update,
        tag_changes: &[Change],
        outcome: &mut Outcome,
    ) -> Result<(), Error> {
        let mut kept = current.tags.clone();
        kept.retain(|key, value| !tags::is_from_aws(key, value, &current.arn));
        let mut changed = kept.clone();
        let (set, removed) = tags::split(tag_changes);
        changed.retain(|key, _| !removed.contains(key));
        changed.extend(set);

        let (name, request) = (&current.name, &update.request);
        let arn = match self.create(name, request, changed, outcome).await {
            // If the tags are at fault they must not block the rest. The next reconcile reports them.
            Err(error) if tags_may_be_at_fault(&error) && !tag_changes.is_empty() => {
                self.create(name, request, kept, outcome).await?
            }
            result => result.inspect(|_| outcome.tagged = tag_changes.to_vec())?,
        };
        let message = format!(
            "Registered {arn}, which changes {}.",
            paths(&update.changes)
        );
        self.event("Registered", &message);
        Ok(())
    }

    async fn update(&self, current: &Observed, update: &Update) -> Result<(), Error> {
        resource(self.kind)
            .update(self.aws, current, &update.request)
            .await?;
        let cost = if update.effect == Effect::ReplacesInstances {
            " AWS replaces the instances."
        } else {
            ""
        };
        self.event(
            "Updated",
            &format!("Changed {}.{cost}", paths(&update.changes)),
        );
        Ok(())
    }

    async fn take_ownership(&self, current: &Observed, spec: &Value) -> Result<(), Error> {
        if current.owner() == Some(self.owner) {
            return Ok(());
        }
        let owner = [(tags::OWNER.to_owned(), self.owner.to_owned())];
        self.tag(current, spec, owner.into()).await?;
        self.event(
            "Tagged",
            &format!("Tagged {} as owned by {}.", current.arn, self.owner),
        );
        Ok(())
    }

    /// Sets tags, with the `--resource-tags` beside them unless those are what AWS objects to.
    async fn tag(&self, current: &Observed, spec: &Value, wanted: StringMap) -> Result<(), Error> {
        let mut present = current.tags.clone();
        present.extend(tags::in_spec(spec));
        present.insert(tags::OWNER.to_owned(), String::new());
        let mut all = self.fitting_extras(&present);
        all.extend(wanted.clone());
        match self.aws.tag(&current.arn, &all).await {
            Err(error) if tags_may_be_at_fault(&error) && all != wanted => {
                self.aws.tag(&current.arn, &wanted).await?;
                self.blame_setting(all.keys().filter(|key| !wanted.contains_key(*key)), &error);
                Ok(())
            }
            result => result,
        }
    }

    async fn change_tags(
        &self,
        current: &Observed,
        spec: &Value,
        changes: &[Change],
        outcome: &mut Outcome,
    ) -> Result<(), Error> {
        let (set, removed) = tags::split(changes);
        // Removing comes first, to make room.
        let untagged = if removed.is_empty() {
            Ok(())
        } else {
            self.aws.untag(&current.arn, &removed).await
        };
        let tagged = if set.is_empty() {
            Ok(())
        } else {
            self.tag(current, spec, set).await
        };
        let is_done = |change: &&Change| {
            if change.to.is_some() {
                tagged.is_ok()
            } else {
                untagged.is_ok()
            }
        };
        outcome.tagged = changes.iter().filter(is_done).cloned().collect();
        if !outcome.tagged.is_empty() {
            self.event("Tagged", &format!("Changed {}.", paths(&outcome.tagged)));
        }
        untagged.and(tagged)
    }

    async fn deregister(&self, revisions: &[Observed], outcome: &mut Outcome) -> Result<(), Error> {
        for revision in revisions {
            match resource(self.kind).delete(self.aws, revision).await {
                Err(error) if !error.says_missing() => return Err(error),
                _ => self.event("Deregistered", &format!("Deregistered {}.", revision.arn)),
            }
            outcome.deregistered.extend(revision.revision);
        }
        Ok(())
    }
}
