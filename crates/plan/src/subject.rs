//! Gathers the facts about one object.

use std::collections::HashMap;
use std::sync::Arc;

use ack_batch_api::annotations::Settings;
use ack_batch_api::conditions::{Note, Reason};
use ack_batch_api::references::links;
use ack_batch_api::status::Status;
use ack_batch_api::{Identity, Kind, Lane};
use ack_batch_aws::{Aws, Error, Observed, Session, Sieve};
use ack_batch_runtime::Key;
use ack_batch_service_controller::{
    Facts, Location, Query, Record, observe_aws, sieve, target_key,
};
use anyhow::Context;
use futures::future::try_join_all;
use serde_json::Value;

use crate::base::Earlier;
use crate::index::{Index, lenient};
use crate::input::AllowFrom;
use crate::{Controller, Manifest, edits};

/// A manifest, and its subject unless the controller would refuse it at sight.
pub(crate) struct Entry<'a> {
    pub manifest: &'a Manifest,
    pub subject: Result<Subject, Note>,
}

/// An object that makes sense. Its facts hold what AWS has under its name or ID, once that is read.
#[derive(Clone)]
pub(crate) struct Subject {
    pub facts: Facts,
    pub record: Record,
    pub key: Option<String>,
    pub aws: Arc<Session>,
    /// Empty if the controller lets all namespaces refer to each other.
    pub allow_from: AllowFrom,
}

/// What it takes to locate the objects of one set of manifests.
pub(crate) struct Site<'a> {
    aws: &'a Aws,
    controller: &'a Controller,
    queues: HashMap<Key, &'a Manifest>,
}

impl Entry<'_> {
    pub fn admitted(&self) -> Option<&Subject> {
        self.subject.as_ref().ok()
    }

    pub fn admitted_mut(&mut self) -> Option<&mut Subject> {
        self.subject.as_mut().ok()
    }
}

impl<'a> Site<'a> {
    pub fn new(aws: &'a Aws, controller: &'a Controller, manifests: &'a [Manifest]) -> Self {
        let queues = manifests.iter().filter(|it| it.kind == Kind::JobQueue);
        let queues = queues.map(|it| (it.key(), it)).collect();
        Self {
            aws,
            controller,
            queues,
        }
    }

    pub fn entry<'m>(&self, manifest: &'m Manifest, earlier: Option<&Earlier>) -> Entry<'m> {
        let subject = self.subject(manifest, earlier);
        Entry { manifest, subject }
    }

    fn subject(&self, manifest: &Manifest, earlier: Option<&Earlier>) -> Result<Subject, Note> {
        let Manifest { kind, name, .. } = manifest;
        let cluster = self.controller.cluster_name.as_deref().unwrap_or_default();
        let annotations = manifest.annotations.clone();
        let mut facts = Facts::new(
            *kind,
            manifest.key(),
            cluster,
            annotations,
            &manifest.spec()?,
        );
        facts.default_policy = Ok(manifest
            .default_policy
            .unwrap_or(self.controller.deletion_policy));
        facts.permissions = manifest.permissions.clone();
        facts.uid = earlier.map(|it| it.applied.uid.clone()).unwrap_or_default();
        let settings = facts.settings.clone()?;
        let spec = facts.spec.as_ref().map_err(Note::clone)?;
        let status = Status {
            referenced_queue: self.referenced_queue(manifest, spec),
            ..earlier.map(Earlier::status).unwrap_or_default()
        };
        let identity = Identity::of_object(*kind, name, spec, &settings, &status)?;
        if identity.key.is_none() && kind.is_in_queue() {
            return Err(Reason::ReferenceNotReady.because(
                "The input has no valid JobQueue for jobQueueRef, so this cannot be found in AWS. Add that manifest.",
            ));
        }
        let recorded = status.ack_resource_metadata.as_ref().map(|it| &*it.region);
        let region = identity.agreed_region(recorded, &settings)?;
        let aws = self.aws.session(
            region.unwrap_or(self.aws.default_region()),
            None,
            Lane::Routine,
        );
        let aws = aws.map_err(|error| error.note())?;
        if let Some(account) = identity.account.as_ref().filter(|it| **it != aws.account) {
            return Err(Reason::AccountMismatch.because(format!(
                "The ARN is in account {account}, but the credentials are for account {}.",
                aws.account
            )));
        }
        let key = identity.key.clone();
        facts.location = Ok(Location {
            identity,
            account: aws.account.clone(),
            region: aws.region.clone(),
        });
        // A manifest that was saved in mid-submission is planned as one that was not.
        let mut record = Record {
            intent: None,
            ..Record::load(*kind, &manifest.annotations, status)
        };
        let overwritten = earlier.map(|it| edits::overwritten(manifest, it));
        record.owned_fields.extend(overwritten.unwrap_or_default());
        let allow_from = (!self.controller.cross_namespace).then(|| manifest.allow_from.clone());
        let mut subject = Subject {
            facts,
            record,
            key,
            aws,
            allow_from: allow_from.unwrap_or_default(),
        };
        subject.facts.seen.found = earlier
            .and_then(|it| it.found_for(manifest, &subject))
            .map(Ok);
        Ok(subject)
    }

    /// For what is known by its queue: the name in AWS of the one that it refers to.
    fn referenced_queue(&self, manifest: &Manifest, spec: &Value) -> Option<String> {
        let link = manifest.kind.is_in_queue().then(|| links(spec).pop())??;
        let queue = self
            .queues
            .get(&target_key(&link, &manifest.namespace).ok()?)?;
        let (spec, settings) = (
            queue.spec().ok()?,
            Settings::parse(&queue.annotations).ok()?,
        );
        Identity::of_object(
            queue.kind,
            &queue.name,
            &spec,
            &settings,
            &Status::default(),
        )
        .ok()?
        .key
    }
}

/// Finds what AWS has for the objects that lack that fact.
pub(crate) async fn read(entries: &mut [Entry<'_>]) -> anyhow::Result<()> {
    // Which revisions of a definition matter depends on what its references come to.
    for has_revisions in [false, true] {
        let index = Index::of(entries, &[]);
        let reads = entries
            .iter()
            .filter_map(Entry::admitted)
            .map(async |subject| {
                let (facts, aws) = (&subject.facts, &subject.aws);
                let is_due =
                    facts.kind.has_revisions() == has_revisions && facts.seen.found.is_none();
                let Some(key) = subject.key.as_ref().filter(|_| is_due) else {
                    return Ok(None);
                };
                let sieve = if has_revisions {
                    sieve(&lenient(index.facts(subject)), &subject.record)
                } else {
                    Sieve::newest(None)
                };
                let found = aws.read_current(facts.kind, key, sieve).await.map(Some);
                found.with_context(|| {
                    format!("cannot read the {} of {}", facts.kind.plural(), aws.place())
                })
            });
        let all = try_join_all(reads).await?;
        for (subject, found) in entries.iter_mut().filter_map(Entry::admitted_mut).zip(all) {
            let seen = &mut subject.facts.seen;
            seen.found = seen.found.take().or(found.map(Ok));
        }
    }
    Ok(())
}

impl Subject {
    pub fn found(&self) -> &[Observed] {
        self.facts
            .seen
            .found
            .iter()
            .flatten()
            .next()
            .map_or(&[], Vec::as_slice)
    }

    /// The resource that it names.
    pub fn resource(&self) -> Option<(Kind, &str, &str)> {
        Some((self.facts.kind, &self.aws.region, self.key.as_deref()?))
    }

    /// Adds to `facts` what `decide` asks for, until it has its answer.
    pub async fn ask<T>(
        &self,
        facts: &mut Facts,
        decide: impl Fn(&Facts) -> Result<T, Query>,
    ) -> Result<T, Error> {
        loop {
            let mut query = match decide(facts) {
                Ok(answer) => return Ok(answer),
                Err(query) => query,
            };
            // The jobs in the way are looked for only once a resource is disabled.
            if let Query::Removal { current, end_jobs } = &mut query {
                current
                    .details
                    .insert("state".to_owned(), "DISABLED".into());
                *end_jobs = false;
            }
            observe_aws(&self.aws, facts.kind, &query, &mut facts.seen).await;
            let seen = &facts.seen;
            // The controller would report a failed read and try again. A plan has to fail.
            match (&seen.named, &seen.queue_exists, &seen.removal) {
                (Some(Err(error)), ..) if !error.says_missing() => return Err(error.clone()),
                (Some(Err(error)), Some(Ok(true)), _)
                | (_, Some(Err(error)), _)
                | (.., Some(Err(error))) => {
                    return Err(error.clone());
                }
                _ => {}
            }
        }
    }
}
