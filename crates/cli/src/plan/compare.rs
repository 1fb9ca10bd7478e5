//! Gathers the facts about each object, with the input standing in for the cluster.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;
use std::time::Duration;

use ack_batch_api::annotations::{REGION, Settings};
use ack_batch_api::conditions::{Note, Reason, list};
use ack_batch_api::references::links;
use ack_batch_api::status::Status;
use ack_batch_api::{Identity, Kind, Lane};
use ack_batch_aws::{Aws, Effect, Error, Observed, Session, resource, tags};
use ack_batch_service_controller::decide::{Action, Facts, Preview, Rival, check_spec, preview};
use anyhow::Context;
use futures::future::try_join_all;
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
    settings: Settings,
    identity: Identity,
    aws: Arc<Session>,
    owner: String,
    found: Vec<Observed>,
}

/// A spec with its references resolved, as far as the input allows.
struct Resolved {
    spec: Value,
    unresolved: Vec<String>,
    notes: Vec<String>,
}

#[derive(Default)]
struct Index<'a> {
    by_name: HashMap<(Kind, &'a str, &'a str), &'a Subject<'a>>,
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
                    Err(note) => (Action::Refused(note.clone()).into(), None),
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
        .filter_map(|subject| subject.identity.key.clone())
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
        subject.found = by_key
            .get(&subject.identity.key)
            .cloned()
            .unwrap_or_default();
    }
    Ok(())
}

/// For what is known by its queue: the name in AWS of the one that it refers to.
fn referenced_queue(manifest: &Manifest, all: &[Manifest]) -> Option<String> {
    let link = manifest
        .kind
        .is_in_queue()
        .then(|| links(&manifest.spec).pop())??;
    let stated = link.to.namespace.filter(|stated| !stated.is_empty());
    let namespace = stated.as_ref().unwrap_or(&manifest.namespace);
    let queue = all.iter().find(|other| {
        other.kind == link.field.target
            && other.namespace == *namespace
            && other.name == link.to.name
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
        let settings = Settings::parse(&manifest.annotations)?;
        check_spec(*kind, spec, &settings)?;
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
        if let Some((actual, other)) = identity.region.as_ref().zip(settings.region.as_ref())
            && actual != other
        {
            return Err(Reason::RegionMismatch.because(format!(
                "The ARN is in {actual}, but the annotation {REGION} says {other}."
            )));
        }
        let region = identity.region.as_deref().or(settings.region.as_deref());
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
        Ok(Self {
            manifest,
            settings,
            identity,
            aws,
            owner: tags::owner(cluster, &manifest.namespace, name),
            found: Vec::new(),
        })
    }

    fn adopts(&self) -> bool {
        self.settings.adopted || self.settings.adoption_policy.is_some()
    }

    /// The resource that it would write to.
    fn claim(&self) -> Option<(Kind, &str, &str)> {
        let key = self
            .identity
            .key
            .as_deref()
            .filter(|_| !self.settings.read_only)?;
        Some((self.manifest.kind, &self.aws.region, key))
    }

    async fn preview(&self, index: &Index<'_>) -> Result<(Preview, Option<u64>), Error> {
        let kind = self.manifest.kind;
        let mut resolved = index.resolve(self.manifest);
        let named = self.jobs_by_name(&resolved.spec).await?;
        let found = if named.is_empty() {
            &self.found
        } else {
            &named
        };
        if kind.runs_once() && !found.is_empty() {
            // A submitted job needs no references.
            let links = links(&self.manifest.spec);
            resolved.unresolved = links
                .iter()
                .map(|link| link.top_level_field().to_owned())
                .collect();
            resolved.notes.clear();
        }
        let rival = index.rival(self);
        let facts = Facts {
            kind,
            spec: &resolved.spec,
            unresolved: &resolved.unresolved,
            settings: &self.settings,
            status: &Status::default(),
            identity: &self.identity,
            found,
            owner: &self.owner,
            uid: "",
            place: &self.aws.place(),
            rival: rival.as_ref(),
            now: jiff::Timestamp::now(),
            patience: Duration::ZERO,
        };
        if named.len() > 1 {
            let note = Reason::AmbiguousName.because(format!(
                "Several jobs have this name: {}. Put the jobID of one in the annotation adoption-fields.",
                list(named.iter().map(|job| &job.key))
            ));
            return Ok((Action::Refused(note).into(), None));
        }
        let mut preview = preview(&facts);
        preview.notes.append(&mut resolved.notes);
        let at_risk = match (&preview.action, &preview.current) {
            (Action::Update(Effect::ReplacesInstances), Some(current)) => {
                Some(resource(kind).jobs_at_risk(&self.aws, current).await?)
            }
            _ => None,
        };
        Ok((preview, at_risk))
    }

    /// For a job with no ID: those that it could adopt, or the last that its object submitted.
    async fn jobs_by_name(&self, spec: &Value) -> Result<Vec<Observed>, Error> {
        let Manifest { kind, name, .. } = self.manifest;
        let queue = spec["jobQueue"].as_str().unwrap_or_default();
        if self.identity.key.is_some() || queue.is_empty() {
            return Ok(Vec::new());
        }
        let stated = spec["name"]
            .as_str()
            .or(self.settings.adoption_fields.name.as_deref());
        let mut jobs = match self
            .aws
            .jobs_named(*kind, queue, stated.unwrap_or(name), None)
            .await
        {
            Err(error) if error.says_missing() => Vec::new(),
            result => result?,
        };
        jobs.sort_by(|a, b| (b.detail("createdAt"), &b.key).cmp(&(a.detail("createdAt"), &a.key)));
        if !self.settings.never_creates() {
            jobs.retain(|job| job.owner() == Some(&self.owner));
            jobs.truncate(1);
        }
        Ok(jobs)
    }
}

impl<'a> Index<'a> {
    fn add(&mut self, subject: &'a Subject<'a>) {
        let Manifest {
            kind,
            namespace,
            name,
            ..
        } = subject.manifest;
        self.by_name.insert((*kind, namespace, name), subject);
        if let Some(claim) = subject.claim() {
            self.first_writers.entry(claim).or_insert(subject);
        }
    }

    /// The object before this one that would write to the same resource.
    fn rival(&self, subject: &Subject) -> Option<Rival> {
        let first = self.first_writers.get(&subject.claim()?)?;
        (!std::ptr::eq(first.manifest, subject.manifest)).then(|| Rival {
            name: format!("{}/{}", first.manifest.namespace, first.manifest.name),
            takes_existing: first.adopts(),
        })
    }

    fn resolve(&self, manifest: &Manifest) -> Resolved {
        let mut resolved = Resolved {
            spec: manifest.spec.clone(),
            unresolved: Vec::new(),
            notes: Vec::new(),
        };
        for link in links(&manifest.spec) {
            let stated = link
                .to
                .namespace
                .as_deref()
                .filter(|stated| !stated.is_empty());
            let (kind, namespace, name) = (
                link.field.target,
                stated.unwrap_or(&manifest.namespace),
                link.to.name.as_str(),
            );
            let target = self.by_name.get(&(kind, namespace, name));
            // What is still to be created has no ARN, and its name stands in.
            let value = target.and_then(|target| {
                let arn = target.found.first().map(|found| found.arn.as_str());
                arn.or(target.identity.key.as_deref())
            });
            link.resolve(&mut resolved.spec, value.unwrap_or_default());
            if target.is_none() {
                let field = link.top_level_field();
                resolved.unresolved.push(field.to_owned());
                resolved.notes.push(format!("{field} is not compared, because the input has no valid {kind} {namespace}/{name}."));
            }
        }
        resolved
    }
}
