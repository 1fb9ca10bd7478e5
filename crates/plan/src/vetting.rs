//! Holds a write against the rules of AWS, and against the resources that it names.

use ack_batch_api::Kind;
use ack_batch_api::conditions::{Reason, list};
use ack_batch_aws::diff::{FieldOwnership, compare};
use ack_batch_aws::{Error, Phase, Sieve, Update, named_resources, validation};
use ack_batch_service_controller::{PlannedAction, Write};
use serde_json::Value;

use crate::Outcome;
use crate::index::Index;
use crate::subject::Subject;

impl Outcome<'_> {
    pub(crate) async fn vet(&mut self, subject: &Subject, index: &Index<'_>) -> Result<(), Error> {
        let (kind, Some(write)) = (subject.facts.kind, self.preview.write.take()) else {
            return Ok(());
        };
        let (spec, existing, result) = match &write {
            Write::Create { spec, .. } | Write::Succeed { spec, .. } => {
                (spec, None, Some(spec.clone()))
            }
            Write::Revise {
                current,
                spec,
                update,
                ..
            } => (spec, Some(&current.spec), Some(update.request.clone())),
            Write::Update {
                current,
                spec,
                update,
                ..
            } => {
                let result = update.as_ref().map(|it| updated(&current.spec, spec, it));
                (spec, Some(&current.spec), result)
            }
            _ => return Ok(()),
        };
        let mut problems = Vec::new();
        if let (Some(result), Some(request)) = (&result, write.request()) {
            let named = self.look_up(subject, index, request).await?;
            problems.extend(validation::refusals(kind, result, existing));
            problems.extend(validation::mismatches(kind, result, &named));
            self.preview
                .notes
                .extend(validation::unknown_values(kind, result, existing));
        }
        if let (
            Write::Update {
                current,
                update: Some(update),
                ..
            },
            false,
        ) = (&write, problems.is_empty())
        {
            let first = updated(&current.spec, &Value::Null, update);
            if update.deferred.is_empty()
                || !validation::refusals(kind, &first, existing).is_empty()
            {
                self.jobs_at_risk = None;
            } else {
                let paths = list(update.changes.iter().map(|it| &it.path));
                self.warnings.push(format!(
                    "AWS first takes a call of its own, which changes {paths}."
                ));
            }
        }
        // In an update, a tag that AWS refuses does not hold up the rest.
        let of_tags = validation::tag_refusals(spec);
        if existing.is_none() || self.preview.action == PlannedAction::TagsOnly {
            problems.extend(of_tags);
        } else if !of_tags.is_empty() {
            self.warnings
                .push(format!("AWS would refuse the tags: {}.", list(of_tags)));
        }
        if !problems.is_empty() {
            self.refuse(
                Reason::AWSRefused.because(format!("AWS would refuse this: {}.", list(problems))),
            );
        }
        Ok(())
    }

    /// The specs of the resources that a request names, with a note for each that will not be there.
    async fn look_up(
        &mut self,
        subject: &Subject,
        index: &Index<'_>,
        request: &Value,
    ) -> Result<Vec<(Kind, Value)>, Error> {
        let (aws, mut specs) = (&subject.aws, Vec::new());
        for (kind, id) in named_resources(request) {
            let (key, revision) = id
                .split_once(':')
                .map_or((&*id, None), |(key, it)| (key, it.parse().ok()));
            let resource = (kind, &*aws.region, key);
            let writer = index.writer_of(resource);
            let mut found = match writer {
                Some(writer) if revision.is_none() => writer.found().to_vec(),
                // A name that AWS refuses to look for is one that it does not have.
                _ => match aws.read_sifted(kind, key, Sieve::newest(revision)).await {
                    Err(error) if error.is_refusal() => Vec::new(),
                    found => found?,
                },
            };
            found.retain(|it| {
                it.phase != Phase::Deleting && (revision.is_none() || it.revision == revision)
            });
            // An edit to a definition leaves its revisions as they are, but a reference moves on.
            let spec = subject.facts.spec.as_ref();
            let refers = spec.is_ok_and(|it| it.get("jobDefinitionRef").is_some());
            let is_pinned = revision.is_some() && !refers && !found.is_empty();
            let stated = writer
                .filter(|_| !is_pinned)
                .and_then(|it| it.facts.spec.as_ref().ok());
            match (found.pop(), stated) {
                (Some(found), Some(stated)) => specs.push((kind, compare(&found.spec, stated, &FieldOwnership::default()).target)),
                (None, Some(stated)) => specs.push((kind, stated.clone())),
                (Some(_), None) if index.deletes(resource) => self.note(format!("It names the {kind} {id}, which this change deletes.")),
                (Some(found), None) => specs.push((kind, found.spec)),
                (None, None) => self.note(format!(
                    "It names the {kind} {id}, which is neither in {} nor in the input. It waits until there is one.",
                    aws.place()
                )),
            }
        }
        Ok(specs)
    }
}

/// A resource after this update, and after those that then remain to make it match `spec`.
fn updated(current: &Value, spec: &Value, update: &Update) -> Value {
    let later = if update.deferred.is_empty() {
        &Value::Null
    } else {
        spec
    };
    let mut result = compare(current, later, &FieldOwnership::default()).target;
    for (member, value) in update.request.as_object().into_iter().flatten() {
        match value
            .as_object()
            .filter(|_| matches!(&**member, "computeResources" | "eksConfiguration"))
        {
            // AWS takes the fields of these two one by one.
            Some(fields) => fields
                .iter()
                .for_each(|(field, it)| result[member][field] = it.clone()),
            None => result[member] = value.clone(),
        }
    }
    result
}
