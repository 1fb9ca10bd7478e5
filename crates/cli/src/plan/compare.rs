//! Gathers the facts about each object, with the input standing in for the cluster.

use std::collections::HashMap;
use std::sync::Arc;

use ack_batch_api::annotations::Settings;
use ack_batch_api::conditions::{Note, Reason};
use ack_batch_api::references::links;
use ack_batch_api::status::Status;
use ack_batch_api::{Identity, Kind, Lane, Standing, check_size};
use ack_batch_aws::{Aws, Effect, Error, Observed, Session, Sieve, resource, tags};
use ack_batch_runtime::Key;
use ack_batch_service_controller::{
    Facts, Location, ObjectId, PlannedAction, Preview, Record, Rival, Target, TargetState, Targets,
    observe_aws, preview, sieve, target_key,
};
use anyhow::Context;
use futures::future::try_join_all;
use jiff::Timestamp;
use serde_json::Value;

use super::Flags;
use super::manifest::Manifest;

pub(super) struct Outcome<'a> {
    pub manifest: &'a Manifest,
    pub preview: Preview,
    /// Only for an update that replaces instances.
    pub jobs_at_risk: Option<u64>,
}

/// An object that makes sense, and what AWS has under its name or ID.
struct Subject<'a> {
    manifest: &'a Manifest,
    facts: Facts,
    record: Record,
    key: Option<String>,
    aws: Arc<Session>,
    found: Vec<Observed>,
}

#[derive(Default)]
struct Index<'a> {
    by_name: HashMap<(Kind, &'a Key), &'a Subject<'a>>,
    first_writers: HashMap<(Kind, &'a str, &'a str), &'a Subject<'a>>,
}

pub(super) async fn with_aws<'a>(
    flags: &Flags,
    manifests: &'a [Manifest],
) -> anyhow::Result<Vec<Outcome<'a>>> {
    if manifests.is_empty() {
        return Ok(Vec::new());
    }
    // An export names its region in every object, and so needs no default.
    let regions: Option<Vec<_>> = manifests
        .iter()
        .map(|manifest| Settings::parse(&manifest.annotations).ok()?.region)
        .collect();
    let aws = flags
        .aws
        .connect_to_read(regions.as_ref().map(|all| all[0].as_str()))
        .await?;
    with_account(&aws, Some(&flags.cluster_name), manifests).await
}

/// Without a cluster's name, each object stands in for the one that owns its resource now.
pub(super) async fn with_account<'a>(
    aws: &Aws,
    cluster: Option<&str>,
    manifests: &'a [Manifest],
) -> anyhow::Result<Vec<Outcome<'a>>> {
    let is_queue = |it: &&Manifest| it.kind == Kind::JobQueue;
    let by_key = |it: &'a Manifest| (Key::new(&it.namespace, &it.name), it);
    let queues = manifests.iter().filter(is_queue).map(by_key).collect();
    let subject = |manifest| Subject::new(manifest, &queues, aws, cluster.unwrap_or_default());
    let mut subjects: Vec<_> = manifests.iter().map(subject).collect();
    // Which revisions of a definition matter depends on what its references come to.
    read(&mut subjects, |kind| !kind.has_revisions()).await?;
    read(&mut subjects, Kind::has_revisions).await?;
    for subject in subjects.iter_mut().flatten().filter(|_| cluster.is_none()) {
        if let Some(owner) = tags::tagged(&subject.found).and_then(Observed::owner) {
            owner.clone_into(&mut subject.facts.owner);
        }
    }

    let index = Index::of(&subjects);
    try_join_all(
        manifests
            .iter()
            .zip(&subjects)
            .map(async |(manifest, subject)| {
                let (preview, jobs_at_risk) = match subject {
                    Ok(subject) => subject
                        .preview(&index)
                        .await
                        .with_context(|| format!("cannot compare {manifest} with AWS"))?,
                    Err(note) => (PlannedAction::Refused(note.clone()).into(), None),
                };
                Ok(Outcome {
                    manifest,
                    preview,
                    jobs_at_risk,
                })
            }),
    )
    .await
}

/// Finds what AWS has for the objects of some kinds.
async fn read(
    subjects: &mut [Result<Subject<'_>, Note>],
    is_chosen: fn(Kind) -> bool,
) -> anyhow::Result<()> {
    let index = Index::of(subjects);
    let reads = subjects.iter().flatten().map(async |subject| {
        let (kind, aws) = (subject.manifest.kind, &subject.aws);
        let Some(key) = subject.key.as_ref().filter(|_| is_chosen(kind)) else {
            return Ok(None);
        };
        let sieve = if kind.has_revisions() {
            let mut facts = subject.facts.clone();
            facts.seen.targets = Some(index.targets(subject).0);
            sieve(&facts, &subject.record)
        } else {
            Sieve::newest(None)
        };
        let found = aws.read_sifted(kind, key, sieve).await.map(Some);
        found.with_context(|| format!("cannot read the {} of {}", kind.plural(), aws.place()))
    });
    let all = try_join_all(reads).await?;
    for (subject, found) in subjects.iter_mut().flatten().zip(all) {
        subject.found.extend(found.into_iter().flatten());
    }
    Ok(())
}

/// For what is known by its queue: the name in AWS of the one that it refers to.
fn referenced_queue(
    manifest: &Manifest,
    spec: &Value,
    queues: &HashMap<Key, &Manifest>,
) -> Option<String> {
    let link = manifest.kind.is_in_queue().then(|| links(spec).pop())??;
    let key = target_key(&link, &manifest.namespace).ok()?;
    let queue = queues.get(&key)?;
    let settings = Settings::parse(&queue.annotations).ok()?;
    Identity::of_object(
        queue.kind,
        &queue.name,
        &parsed_spec(queue).ok()?,
        &settings,
        &Status::default(),
    )
    .ok()?
    .key
}

fn parsed_spec(manifest: &Manifest) -> Result<Value, Note> {
    check_size(manifest.spec.len())?;
    Ok(manifest.spec.parse().unwrap_or_default())
}

impl<'a> Subject<'a> {
    fn new(
        manifest: &'a Manifest,
        queues: &HashMap<Key, &Manifest>,
        aws: &Aws,
        cluster: &str,
    ) -> Result<Self, Note> {
        let Manifest { kind, name, .. } = manifest;
        let key = Key::new(&manifest.namespace, name);
        let mut facts = Facts::new(
            *kind,
            key,
            cluster,
            manifest.annotations.clone(),
            &parsed_spec(manifest)?,
        );
        let settings = facts.settings.clone()?;
        let spec = facts.spec.as_ref().map_err(Note::clone)?;
        let status = Status {
            referenced_queue: referenced_queue(manifest, spec, queues),
            ..Status::default()
        };
        let identity = Identity::of_object(*kind, name, spec, &settings, &status)?;
        if identity.key.is_none() && kind.is_in_queue() {
            return Err(Reason::ReferenceNotReady.because(
                "The input has no valid JobQueue for jobQueueRef, so this cannot be found in AWS. Add that manifest.",
            ));
        }
        let region = identity.agreed_region(None, &settings)?;
        let aws = aws
            .session(region.unwrap_or(aws.default_region()), None, Lane::Routine)
            .map_err(|error| error.note())?;
        if let Some(account) = identity
            .account
            .as_ref()
            .filter(|account| **account != aws.account)
        {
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
        Ok(Self {
            manifest,
            record: Record::load(*kind, &manifest.annotations, status),
            facts,
            key,
            aws,
            found: Vec::new(),
        })
    }

    /// The resource that it would write to.
    fn claim(&self) -> Option<(Kind, &str, &str)> {
        let writes = self.facts.settings.as_ref().is_ok_and(|it| !it.read_only);
        let key = self.key.as_deref().filter(|_| writes)?;
        Some((self.manifest.kind, &self.aws.region, key))
    }

    async fn preview(&self, index: &Index<'_>) -> Result<(Preview, Option<u64>), Error> {
        let (kind, mut facts) = (self.manifest.kind, self.facts.clone());
        let (targets, notes) = index.targets(self);
        facts.seen.targets = Some(targets);
        facts.seen.rivals = Some(index.rival(self).into_iter().collect());
        facts.seen.found = Some(Ok(self.found.clone()));
        // A manifest that was saved in mid-submission is planned as one that was not.
        let record = Record {
            intent: None,
            ..self.record.clone()
        };
        let mut preview = loop {
            let query = match preview(&facts, &record) {
                Ok(preview) => break preview,
                Err(query) => query,
            };
            observe_aws(&self.aws, kind, &query, &mut facts.seen).await;
            let seen = &facts.seen;
            // The controller would report a failed read and try again. A plan has to fail.
            match (&seen.named, &seen.queue_exists) {
                (Some(Err(error)), _) if !error.says_missing() => return Err(error.clone()),
                (_, Some(Err(error))) | (Some(Err(error)), Some(Ok(true))) => {
                    return Err(error.clone());
                }
                _ => {}
            }
        };
        // A submitted job needs no references.
        if !(kind.runs_once() && preview.current.is_some()) {
            preview.notes.extend(notes);
        }
        let at_risk = match (&preview.action, &preview.current) {
            (PlannedAction::Update(Effect::ReplacesInstances), Some(current)) => {
                Some(resource(kind).jobs_at_risk(&self.aws, current).await?)
            }
            _ => None,
        };
        Ok((preview, at_risk))
    }
}

impl<'a> Index<'a> {
    fn of(subjects: &'a [Result<Subject<'a>, Note>]) -> Self {
        let mut index = Self::default();
        for subject in subjects.iter().flatten() {
            let name = (subject.manifest.kind, &subject.facts.key);
            index.by_name.insert(name, subject);
            if let Some(claim) = subject.claim() {
                index.first_writers.entry(claim).or_insert(subject);
            }
        }
        index
    }

    /// The object before this one that would take the same resource, or create it.
    fn rival(&self, subject: &Subject) -> Option<Rival> {
        let first = self.first_writers.get(&subject.claim()?)?;
        let settings = first.facts.settings.as_ref().ok()?;
        let takes_it =
            settings.adopted || settings.adoption_policy.is_some() || first.found.is_empty();
        (takes_it && !std::ptr::eq(first.manifest, subject.manifest)).then(|| Rival {
            id: ObjectId {
                kind: first.manifest.kind,
                key: first.facts.key.clone(),
                version: None,
            },
            standing: Standing::Writer,
            created: Timestamp::MIN,
        })
    }

    /// The targets as they will be once all is applied, and a note for each that the input lacks.
    fn targets(&self, subject: &Subject) -> (Targets, Vec<String>) {
        let (mut targets, mut notes) = (Targets::default(), Vec::new());
        for link in subject.facts.spec.as_ref().map(links).unwrap_or_default() {
            let kind = link.field.target;
            let target = target_key(&link, &subject.manifest.namespace).map(|key| {
                let target = self.by_name.get(&(kind, &key));
                if target.is_none() {
                    let field = link.top_level_field();
                    notes.push(format!(
                        "{field} is not compared, because the input has no valid {kind} {key}."
                    ));
                }
                // What is still to be created has no ARN, and its name stands in.
                let value = target.and_then(|it| {
                    it.found
                        .last()
                        .map(|found| found.arn.clone())
                        .or(it.key.clone())
                });
                let state = TargetState {
                    synced: true,
                    value: Some(value.unwrap_or_default()),
                    ..TargetState::default()
                };
                Target {
                    id: ObjectId {
                        kind,
                        key,
                        version: None,
                    },
                    state: Some(state),
                }
            });
            targets.links.push(target);
        }
        (targets, notes)
    }
}
