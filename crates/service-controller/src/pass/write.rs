//! Creating and changing resources.

use ack_batch_api::StringMap;
use ack_batch_api::arn::short_name;
use ack_batch_api::conditions::{Reason, list};
use ack_batch_api::status::UnconfirmedWrite;
use ack_batch_aws::diff::{Change, owned_fields};
use ack_batch_aws::{Created, Effect, Error, Failure, Observed, Update, resource, tags};
use ack_batch_runtime::EventType::Normal;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::{Outcome, Pass, Subject};
use crate::Health;
use crate::decide::{WHOLE_SPEC, Work, fingerprint, spec_digest};

fn paths(changes: &[Change]) -> String {
    list(changes.iter().map(|change| &change.path))
}

fn is_refusal(error: &Error) -> bool {
    matches!(error.failure, Failure::Refused | Failure::Denied)
}

impl Pass<'_> {
    /// Waits for a turn, and makes sure that the object has not changed behind the cache's back.
    pub(super) async fn begin_aws_write(&mut self) -> Outcome<()> {
        self.context.begin_writing().await?;
        Ok(self.writer.confirm().await?)
    }

    pub(super) fn note_write(&mut self, fields: impl IntoIterator<Item = (String, String)>) {
        let mut all = self
            .status
            .unconfirmed_write
            .take()
            .map(|write| write.fields)
            .unwrap_or_default();
        all.extend(fields);
        self.status.unconfirmed_write = Some(UnconfirmedWrite {
            at: Timestamp::now(),
            fields: all,
        });
    }

    /// Records the values of the fields that only an edit writes, unless that edit is `outstanding`.
    pub(super) fn note_applied(&mut self, in_aws: &Value, spec: &Value, outstanding: &[Change]) {
        for field in resource(self.kind).written_on_edit(in_aws) {
            if !outstanding
                .iter()
                .any(|change| change.path.to_string() == *field)
            {
                self.status
                    .applied_values
                    .insert((*field).to_owned(), spec[field].to_string());
            }
        }
    }

    /// The `--resource-tags` that fit beside `present`, without replacing anybody's value.
    fn extra_tags(&self, present: &StringMap) -> StringMap {
        let used = present
            .keys()
            .filter(|key| !key.starts_with("aws:"))
            .count();
        let extras = self
            .options
            .resource_tags
            .expand(self.kind, &self.object())
            .into_iter();
        extras
            .filter(|(key, _)| !present.contains_key(key))
            .take(tags::MOST.saturating_sub(used))
            .collect()
    }

    /// A create call's spec: `spec` with a name, and `tags` with ours.
    pub(super) fn request(
        &self,
        subject: &Subject,
        spec: &Value,
        name: &str,
        mut tags: StringMap,
    ) -> Value {
        tags.insert(tags::OWNER.to_owned(), subject.owner.clone());
        tags.insert(tags::UID.to_owned(), self.object().uid.clone());
        tags.extend(self.extra_tags(&tags));
        let mut request = spec.clone();
        request["name"] = name.into();
        request["tags"] = json!(tags);
        request
    }

    pub(super) async fn create(&mut self, subject: &Subject) -> Outcome {
        self.context.begin_writing().await?;
        self.cluster
            .confirm_place(self.kind, &subject.claim)
            .await?;
        let spec = self.resolve_live(subject).await?;
        self.patch(self.finalizer_patch()).await?;
        self.begin_aws_write().await?;

        let name = short_name(subject.claim.identity.key.as_deref().unwrap_or_default());
        let request = self.request(subject, &spec, name, tags::in_spec(&spec));
        self.status.unconfirmed_write = None;
        let created = if self.kind.has_revisions() {
            self.register(subject, &request).await??
        } else {
            let result = resource(self.kind).create(&subject.aws, &request).await;
            if !result.as_ref().is_err_and(Error::had_no_effect) {
                self.note_write([]);
                self.status
                    .ack_resource_metadata
                    .get_or_insert(subject.metadata(None));
            }
            result?
        };
        self.writer
            .event(Normal, "Created", &format!("Created {}.", created.arn));
        self.status.ack_resource_metadata = Some(subject.metadata(Some(&created.arn)));
        self.status.name = Some(name.to_owned());
        self.status.owned_fields = owned_fields(&spec);
        self.note_applied(&spec, &spec, &[]);
        Ok(Health::Settling.because(Reason::Creating, "AWS is creating the resource."))
    }

    /// Registers a revision. AWS would register a repeated call twice, so the attempt is recorded
    /// first, and stays on record until its result is known.
    async fn register(
        &mut self,
        subject: &Subject,
        request: &Value,
    ) -> Outcome<Result<Created, Error>> {
        let before = self.status.clone();
        self.status.registering_after = subject.highest_revision;
        self.status.registering_since = Some(Timestamp::now());
        self.status
            .ack_resource_metadata
            .get_or_insert(subject.metadata(None));
        self.note_write([(WHOLE_SPEC.to_owned(), spec_digest(&subject.spec))]);
        if let Err(error) = self.writer.set_status_strictly(&json!(self.status)).await {
            self.status = before;
            return Err(error.into());
        }
        let result = resource(self.kind).create(&subject.aws, request).await;
        match &result {
            Ok(created) => {
                self.status.end_registering();
                self.status.owned_revisions.extend(created.revision);
                self.status
                    .details
                    .insert("revision".to_owned(), json!(created.revision));
                self.status.ack_resource_metadata = Some(subject.metadata(Some(&created.arn)));
                self.note_write([]);
            }
            Err(error) if error.had_no_effect() => self.status = before,
            // The wait for AWS to show it starts now, since the call may have hung for long.
            Err(_) => self.status.registering_since = Some(Timestamp::now()),
        }
        Ok(result)
    }

    pub(super) async fn change(
        &mut self,
        subject: &Subject,
        found: &[Observed],
        current: &Observed,
        work: Work,
    ) -> Outcome {
        if let Some(update) = &work.update {
            self.await_new_targets(subject, update)?;
        }
        self.begin_aws_write().await?;
        self.take_ownership(subject, current).await?;
        match &work.update {
            Some(update) if update.effect == Effect::NewRevision => {
                self.revise(subject, current, update, &work.tags).await?;
            }
            update => {
                let tagged = self.change_tags(subject, current, &work.tags).await;
                if let Some(update) = update {
                    self.update(subject, current, update).await?;
                }
                let surplus = |found: &&Observed| {
                    found
                        .revision
                        .is_some_and(|number| work.surplus.contains(&number))
                };
                for revision in found.iter().filter(surplus) {
                    self.deregister(subject, revision).await?;
                }
                tagged?;
            }
        }
        Ok(Health::Settling.because(Reason::Updating, "Waiting for AWS to show the change."))
    }

    pub(super) async fn take_ownership(
        &mut self,
        subject: &Subject,
        current: &Observed,
    ) -> Result<(), Error> {
        if current.owner() == Some(&subject.owner) {
            return Ok(());
        }
        self.tag(
            subject,
            current,
            [(tags::OWNER.to_owned(), subject.owner.clone())].into(),
        )
        .await?;
        self.writer.event(
            Normal,
            "Tagged",
            &format!("Tagged {} as owned by {}.", current.arn, subject.owner),
        );
        Ok(())
    }

    /// Sets tags, with the `--resource-tags` riding along unless they are what AWS objects to.
    async fn tag(
        &self,
        subject: &Subject,
        current: &Observed,
        wanted: StringMap,
    ) -> Result<(), Error> {
        let mut present = current.tags.clone();
        present.extend(tags::in_spec(&subject.spec));
        present.insert(tags::OWNER.to_owned(), String::new());
        let mut all = self.extra_tags(&present);
        all.extend(wanted.clone());
        match subject.aws.tag(&current.arn, &all).await {
            Err(error) if is_refusal(&error) && all != wanted => {
                subject.aws.tag(&current.arn, &wanted).await
            }
            result => result,
        }
    }

    async fn change_tags(
        &mut self,
        subject: &Subject,
        current: &Observed,
        changes: &[Change],
    ) -> Result<(), Error> {
        let (set, removed) = tags::split(changes);
        // Removing comes first, to make room.
        let untagged = if removed.is_empty() {
            Ok(())
        } else {
            subject.aws.untag(&current.arn, &removed).await
        };
        let tagged = if set.is_empty() {
            Ok(())
        } else {
            self.tag(subject, current, set).await
        };
        let is_done = |change: &&Change| {
            if change.to.is_some() {
                tagged.is_ok()
            } else {
                untagged.is_ok()
            }
        };
        let done: Vec<_> = changes.iter().filter(is_done).cloned().collect();
        if !done.is_empty() {
            self.note_write(done.iter().map(fingerprint));
            self.writer
                .event(Normal, "Tagged", &format!("Changed {}.", paths(&done)));
        }
        untagged.and(tagged)
    }

    async fn update(
        &mut self,
        subject: &Subject,
        current: &Observed,
        update: &Update,
    ) -> Result<(), Error> {
        resource(self.kind)
            .update(&subject.aws, current, &update.request)
            .await?;
        self.note_write(update.changes.iter().map(fingerprint));
        self.note_applied(&current.spec, &subject.spec, &[]);
        let cost = if update.effect == Effect::ReplacesInstances {
            " AWS replaces the instances."
        } else {
            ""
        };
        self.writer.event(
            Normal,
            "Updated",
            &format!("Changed {}.{cost}", paths(&update.changes)),
        );
        Ok(())
    }

    async fn revise(
        &mut self,
        subject: &Subject,
        current: &Observed,
        update: &Update,
        tag_changes: &[Change],
    ) -> Outcome<()> {
        let mut kept = current.tags.clone();
        kept.retain(|key, value| !tags::is_from_aws(key, value, &current.arn));
        let mut changed = kept.clone();
        let (set, removed) = tags::split(tag_changes);
        changed.retain(|key, _| !removed.contains(key));
        changed.extend(set);

        let request =
            |pass: &Self, tags| pass.request(subject, &update.request, &current.name, tags);
        let mut result = self.register(subject, &request(self, changed)).await?;
        // If the tags are at fault they must not block the rest. The next pass reports them.
        if !tag_changes.is_empty() && result.as_ref().is_err_and(is_refusal) {
            result = self.register(subject, &request(self, kept)).await?;
        }
        let message = format!(
            "Registered {}, which changes {}.",
            result?.arn,
            paths(&update.changes)
        );
        self.writer.event(Normal, "Registered", &message);
        Ok(())
    }

    pub(super) async fn deregister(
        &mut self,
        subject: &Subject,
        revision: &Observed,
    ) -> Result<(), Error> {
        match resource(self.kind).delete(&subject.aws, revision).await {
            Err(error) if !error.says_missing() => return Err(error),
            _ => self.writer.event(
                Normal,
                "Deregistered",
                &format!("Deregistered {}.", revision.arn),
            ),
        }
        if !self.object().deleting {
            self.status
                .owned_revisions
                .retain(|number| Some(*number) != revision.revision);
        }
        Ok(())
    }
}
