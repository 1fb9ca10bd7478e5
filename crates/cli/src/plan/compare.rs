//! Gathers the facts about each object, with the input standing in for the cluster.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use ack_batch_api::annotations::Settings;
use ack_batch_api::conditions::{Note, Reason};
use ack_batch_api::references::links;
use ack_batch_api::status::Status;
use ack_batch_api::{Identity, Kind, Lane, Standing};
use ack_batch_aws::{Aws, Effect, Error, Observed, Session, resource};
use ack_batch_runtime::Key;
use ack_batch_service_controller::{
    Facts, Location, ObjectId, PlannedAction, Preview, Record, Rival, Target, TargetState, Targets,
    observe_aws, preview, target_key,
};
use anyhow::Context;
use futures::future::try_join_all;
use jiff::Timestamp;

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

    let subject = |manifest| Subject::new(manifest, manifests, &aws, &flags.cluster_name);
    let mut subjects: Vec<_> = manifests.iter().map(subject).collect();
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for subject in subjects.iter_mut().flatten() {
        let group = (subject.manifest.kind, subject.aws.region.clone());
        groups.entry(group).or_default().push(subject);
    }
    try_join_all(groups.into_values().map(read)).await?;

    let mut index = Index::default();
    subjects
        .iter()
        .flatten()
        .for_each(|subject| index.add(subject));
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

/// Finds what AWS has for objects of one kind and region.
async fn read(group: Vec<&mut Subject<'_>>) -> anyhow::Result<()> {
    let (kind, aws) = (group[0].manifest.kind, &group[0].aws);
    let keys: BTreeSet<_> = group
        .iter()
        .filter_map(|subject| subject.key.clone())
        .collect();
    let all = aws.read_all(kind, &Vec::from_iter(keys)).await;
    let all =
        all.with_context(|| format!("cannot read the {} of {}", kind.plural(), aws.place()))?;
    let mut by_key = HashMap::<_, Vec<_>>::new();
    for found in all {
        by_key
            .entry(Some(found.key.clone()))
            .or_default()
            .push(found);
    }
    for subject in group {
        subject.found = by_key.get(&subject.key).cloned().unwrap_or_default();
    }
    Ok(())
}

/// For what is known by its queue: the name in AWS of the one that it refers to.
fn referenced_queue(manifest: &Manifest, all: &[Manifest]) -> Option<String> {
    let link = manifest
        .kind
        .is_in_queue()
        .then(|| links(&manifest.spec).pop())??;
    let key = target_key(&link, &manifest.namespace).ok()?;
    let queue = all.iter().find(|other| {
        (other.kind, &*other.namespace, &*other.name)
            == (link.field.target, key.namespace(), key.name())
    })?;
    let settings = Settings::parse(&queue.annotations).ok()?;
    Identity::of_object(
        queue.kind,
        &queue.name,
        &queue.spec,
        &settings,
        &Status::default(),
    )
    .ok()?
    .key
}

impl<'a> Subject<'a> {
    fn new(
        manifest: &'a Manifest,
        all: &[Manifest],
        aws: &Aws,
        cluster: &str,
    ) -> Result<Self, Note> {
        let Manifest {
            kind, name, spec, ..
        } = manifest;
        let key = Key::new(&manifest.namespace, name);
        let mut facts = Facts::new(*kind, key, cluster, manifest.annotations.clone(), spec);
        let settings = facts.settings.clone()?;
        facts.spec.clone()?;
        let status = Status {
            referenced_queue: referenced_queue(manifest, all),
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
    fn add(&mut self, subject: &'a Subject<'a>) {
        self.by_name
            .insert((subject.manifest.kind, &subject.facts.key), subject);
        if let Some(claim) = subject.claim() {
            self.first_writers.entry(claim).or_insert(subject);
        }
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
                        .first()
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
