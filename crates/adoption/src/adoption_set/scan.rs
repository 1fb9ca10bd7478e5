//! One scan: remove what has expired, find what matches, and adopt what is free.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use ack_batch_api::annotations::{self, PAUSED};
use ack_batch_api::arn::short_name;
use ack_batch_api::conditions::{FAILED, Note, Reason};
use ack_batch_api::selection::object_name;
use ack_batch_api::{Kind, Lane, Standing};
use ack_batch_aws::{Error, JobLister, Listing, Session, Sieve, resource, tags};
use ack_batch_runtime::{Key, Object, ObjectWriter, Place, WriteError};
use futures::{StreamExt, stream};

use super::jobs::{QueueView, ended};
use super::refusals::{self, Refusals};
use super::rules::{Candidate, Horizon, Rules};
use super::tally::{Fate, Tally};
use crate::find::Found;
use crate::policy::Allowance;
use crate::{Adopter, Blueprint};

/// So many are read together that their reads share calls.
const READ_AT_ONCE: usize = 100;
const WRITTEN_AT_ONCE: usize = 8;

/// What a set remembers of each kind's queues, from one scan to the next.
pub(super) type Views = HashMap<Kind, BTreeMap<String, QueueView>>;

pub(super) struct Scan<'a> {
    pub adopter: &'a Adopter,
    pub rules: &'a Rules,
    pub lane: Lane,
    pub refusals: &'a Refusals,
    pub horizon: Horizon,
}

impl Scan<'_> {
    /// Returns how many objects the set has afterwards.
    pub async fn run(&self, views: &mut Views, tally: &mut Tally) -> usize {
        let mut objects = 0;
        for kind in Kind::ALL {
            objects += self.remove_expired(kind, tally).await;
        }
        for &kind in &self.rules.kinds {
            let queues = views.entry(kind).or_default();
            if let Err(problem) = self.scan_kind(kind, queues, tally, &mut objects).await {
                tally.record_error(problem);
            }
        }
        objects
    }

    /// Returns how many of the set's objects of this kind stay.
    async fn remove_expired(&self, kind: Kind, tally: &mut Tally) -> usize {
        let mut staying = 0;
        let namespace = self.rules.set.key.namespace();
        let all = self.adopter.cluster.objects(kind).each_in(namespace);
        let own = all.filter(|object| self.rules.has_made(object) && !object.deleting);
        let expired = own
            .inspect(|_| staying += 1)
            .filter(|object| kind.runs_once() && !self.rules.dry_run && self.has_expired(object));
        let removals = stream::iter(expired)
            .map(|object| self.remove(kind, object))
            .boxed();
        let results: Vec<_> = removals.buffered(WRITTEN_AT_ONCE).collect().await;
        for result in results {
            match result {
                Ok(()) => staying -= 1,
                Err(WriteError::Stale) => {}
                Err(error) => tally.record_error(error.note()),
            }
        }
        staying
    }

    fn has_expired(&self, job: &Object) -> bool {
        if job.shows_unfinished_job() {
            return false;
        }
        let status = job.status().unwrap_or_default();
        // Without AWS's time of the stop, the time at which the end was seen stands in.
        let seen = status
            .condition(FAILED)
            .filter(|_| status.detail("stoppedAt").is_none());
        let ended = ended(|field| status.detail(field))
            .max(seen.and_then(|failed| failed.last_transition_time));
        !job.spec_is_anothers
            && !annotations::is_set(&job.annotations, PAUSED)
            && self.horizon.has_passed(ended)
    }

    /// The object's status shows that the job has ended, so its deletion asks nothing of AWS.
    async fn remove(&self, kind: Kind, job: Arc<Object>) -> Result<(), WriteError> {
        let cluster = &self.adopter.cluster;
        ObjectWriter::new(cluster, cluster.objects(kind), job)
            .delete()
            .await
    }

    async fn scan_kind(
        &self,
        kind: Kind,
        queues: &mut BTreeMap<String, QueueView>,
        tally: &mut Tally,
        objects: &mut usize,
    ) -> Result<(), Note> {
        let (cluster, rules) = (&self.adopter.cluster, self.rules);
        cluster.confirm_no_selectors().await?;
        let place = cluster.tenancy.place(
            rules.set.key.namespace(),
            kind,
            &rules.labels,
            rules.region.as_deref(),
        )?;
        let aws = self
            .adopter
            .aws
            .session(&place.region, place.role.as_deref(), self.lane);
        let aws = aws.map_err(|error| error.note())?;
        // What the policies do not allow is no match, so that the status neither counts nor names it.
        let Allowance {
            permissions,
            access,
            ..
        } = self.allowance(kind)?;
        let allows = |key: &str| permissions.check_resource(access, key, "").is_ok();
        let resources = match resource(kind).lister() {
            Some(lister) => {
                let allows = |queue: &str| permissions.allows(access, queue);
                let refreshed = self.refresh(&aws, (kind, lister), allows, queues, tally);
                refreshed.await.map(|()| Vec::new())
            }
            None => self.resources(&aws, kind, allows).await,
        };
        let mut free = Vec::new();
        let mut sort = |candidate: Candidate| match self.fate(kind, &place, &candidate) {
            Some(fate) => tally.count(kind, &candidate.key, fate),
            None => free.push(candidate),
        };
        let resources = resources.map_err(|error| error.note())?;
        resources.into_iter().for_each(&mut sort);
        for view in queues.values() {
            for job in view.matches(kind, &rules.filter) {
                sort(job);
                // There can be a hundred thousand, and other reconciles need the thread.
                tokio::task::coop::consume_budget().await;
            }
        }
        // Job IDs are random, so the queues share the room in a set that is nearly full.
        free.sort_by(|a, b| a.key.cmp(&b.key));
        self.refusals.begin(kind, &mut free);
        let (mut rest, mut left) = (&free[..], Vec::new());
        while !rest.is_empty()
            && *objects < rules.max_objects
            && !rules.dry_run
            && !self.refusals.are_too_many()
            && self.still_stands()
        {
            let room = (rules.max_objects - *objects).min(READ_AT_ONCE);
            let (batch, later) = rest.split_at(room.min(rest.len()));
            let fates = self.adopt_all(&aws, kind, &place, batch).await;
            for (candidate, fate) in batch.iter().zip(fates) {
                *objects += usize::from(matches!(fate, Some(Fate::Adopted)));
                match fate {
                    Some(Fate::Pending) => left.push(&candidate.key),
                    Some(fate) => tally.count(kind, &candidate.key, fate),
                    None => {}
                }
            }
            rest = later;
        }
        // Counted in a fixed order, the same refusals give the same status whichever were tried.
        left.extend(rest.iter().map(|candidate| &candidate.key));
        left.sort();
        // A full set tries none of them again, so what it remembers may be out of date.
        let mut shown = (0..refusals::MOST).filter(|_| *objects < rules.max_objects);
        for key in left {
            let refusal = self
                .refusals
                .last(kind, key)
                .filter(|_| shown.next().is_some());
            tally.count(kind, key, refusal.map_or(Fate::Pending, Fate::Failed));
        }
        Ok(())
    }

    fn allowance(&self, kind: Kind) -> Result<Allowance, Note> {
        (self.adopter).allowance(&self.rules.set.key, kind, self.rules.read_only)
    }

    /// A first scan can be long, and must not go on for a set that was edited or deleted.
    pub fn still_stands(&self) -> bool {
        let now = self.adopter.cluster.adoption_sets.get(&self.rules.set.key);
        now.is_some_and(|now| !now.needs_attention_after(&self.rules.set))
    }

    async fn resources(
        &self,
        aws: &Session,
        kind: Kind,
        allows: impl Fn(&str) -> bool,
    ) -> Result<Vec<Candidate>, Error> {
        let Listing { found, unreadable } = aws.select_readable(kind, &self.rules.filter).await?;
        let readable = found.into_iter().map(|found| Candidate {
            object_name: found.object_name(kind),
            owner: Ok(found.owner().map(str::to_owned)),
            key: found.key,
        });
        let unreadable = unreadable.into_iter().map(|(key, error)| Candidate {
            object_name: object_name(kind, &key, &key),
            owner: Err(error.note()),
            key,
        });
        let all = readable.chain(unreadable);
        Ok(all.filter(|it| allows(&it.key)).collect())
    }

    /// A queue that cannot be read holds up no other.
    async fn refresh(
        &self,
        aws: &Session,
        (kind, lister): (Kind, &dyn JobLister),
        allows: impl Fn(&str) -> bool,
        views: &mut BTreeMap<String, QueueView>,
        tally: &mut Tally,
    ) -> Result<(), Error> {
        let filter = &self.rules.filter;
        let (mut queues, missing) = lister.queues_and_missing(aws, &filter.queues).await?;
        queues.retain(|queue| allows(queue));
        for queue in missing {
            tally.record_error(Reason::NotFound.because(format!(
                "There is no job queue {queue} in {}. Correct spec.match.jobQueues; its jobs are adopted if it appears.",
                aws.place()
            )));
        }
        // A queue may be named twice, by name and by ARN.
        let mut names = HashSet::new();
        queues.retain(|queue| names.insert(short_name(queue).to_owned()));
        views.retain(|queue, _| queues.contains(queue));
        for queue in queues {
            let view = views.entry(queue.clone()).or_default();
            match view
                .refresh(aws, (kind, lister), &queue, filter, self.horizon)
                .await
            {
                // It was deleted just now, which the next scan reports.
                Err(error) if error.says_missing() => drop(views.remove(&queue)),
                Err(error) => tally.record_error(error.note()),
                Ok(()) => {}
            }
        }
        Ok(())
    }

    /// What is to be said of a match without adopting it; nothing if it is free.
    fn fate(&self, kind: Kind, place: &Place, candidate: &Candidate) -> Option<Fate> {
        let (cluster, namespace) = (&self.adopter.cluster, self.rules.set.key.namespace());
        let named = cluster
            .objects(kind)
            .get(&Key::new(namespace, &candidate.object_name));
        if named.as_ref().is_some_and(|it| self.rules.has_made(it)) {
            return Some(Fate::Adopted);
        }
        let claims = cluster.claims_to(kind, place, &candidate.key);
        if claims.iter().any(|it| self.rules.has_made(&it.object)) {
            return Some(Fate::Adopted);
        }
        let neighbours = claims
            .iter()
            .filter(|claim| claim.object.key.namespace() == namespace);
        if let Some(name) = neighbours.map(|claim| claim.object.key.name()).min() {
            let note =
                Reason::AlreadyAdopted.because(format!("The object {name} already stands for it."));
            return Some(Fate::Skipped(note));
        }
        let ours = tags::owner(
            &self.adopter.cluster_name,
            namespace,
            &candidate.object_name,
        );
        let writers = claims
            .iter()
            .filter(|claim| claim.standing() != Standing::Bystander);
        let writer = writers.map(|claim| claim.object.key.to_string()).min();
        let owner = match candidate.owner.clone() {
            Ok(owner) => owner,
            Err(unreadable) => return Some(Fate::Failed(unreadable)),
        };
        if let Some(owner) = owner.filter(|owner| *owner != ours).or(writer) {
            return Some(Fate::Skipped(
                Reason::AlreadyOwned.because(format!("It is owned by {owner}.")),
            ));
        }
        named.map(|other| {
            Fate::Failed(Reason::TargetNameTaken.because(format!(
                "The {kind} {} exists, and does not stand for it. Adopt it under another name with an AdoptedResource.",
                other.key
            )))
        })
    }

    /// Each one's fate, or nothing for one that has gone or expired since it was listed.
    async fn adopt_all(
        &self,
        aws: &Arc<Session>,
        kind: Kind,
        place: &Place,
        batch: &[Candidate],
    ) -> Vec<Option<Fate>> {
        let reads = (batch.iter()).map(|it| aws.read_current(kind, &it.key, Sieve::newest(None)));
        let reads = futures::future::join_all(reads.collect::<Vec<_>>()).await;
        let mut adoptions = Vec::new();
        for (candidate, read) in batch.iter().zip(reads) {
            adoptions.push(async move {
                match read {
                    Ok(all) => {
                        self.adopt(aws, kind, place, &Found::among(all, None)?, candidate)
                            .await
                    }
                    Err(error) => Some(Fate::Failed(error.note())),
                }
            });
        }
        stream::iter(adoptions)
            .buffered(WRITTEN_AT_ONCE)
            .collect()
            .await
    }

    /// Labels choose an object's IAM role and its controller, and a tag must choose neither.
    fn check_labels(&self, blueprint: &Blueprint, place: &Place) -> Result<(), Note> {
        let (
            cluster,
            Blueprint {
                kind, key, labels, ..
            },
        ) = (&self.adopter.cluster, blueprint);
        if *labels == self.rules.labels {
            return Ok(());
        }
        let own = cluster
            .tenancy
            .place(key.namespace(), *kind, labels, None)?;
        if own.role == place.role && cluster.scope.selects(labels) {
            return Ok(());
        }
        Err(Reason::InvalidSpec.because(
            "The labels from its tags would give the object another IAM role than the set has, or take it out of \
             --watch-selectors. Remove that tag from spec.template.labelsFromTags.",
        ))
    }

    async fn adopt(
        &self,
        aws: &Session,
        kind: Kind,
        place: &Place,
        found: &Found,
        listed: &Candidate,
    ) -> Option<Fate> {
        if self
            .horizon
            .has_passed(ended(|field| found.resource.detail(field)))
            || !self.rules.filter.takes_tags(&found.resource.tags)
        {
            return None;
        }
        let candidate = Candidate {
            key: listed.key.clone(),
            object_name: listed.object_name.clone(),
            owner: Ok(found
                .tagged
                .as_ref()
                .and_then(|tagged| tagged.owner())
                .map(str::to_owned)),
        };
        let _lock = self.adopter.cluster.lock(kind, place, &candidate.key).await;
        if let Some(fate) = self.fate(kind, place, &candidate) {
            return Some(fate);
        }
        if self.refusals.are_too_many() {
            return Some(Fate::Pending);
        }
        let blueprint = (self.rules).blueprint(kind, &candidate.object_name, &found.resource.tags);
        // Read afresh, since a scan can be long.
        let allowed = self
            .allowance(kind)
            .and_then(|it| it.check_found(&found.resource, "spec.match"));
        if let Err(note) = allowed.and_then(|()| self.check_labels(&blueprint, place)) {
            return Some(Fate::Failed(note));
        }
        if kind.runs_once() {
            aws.remember(&found.resource);
        }
        let namespace = blueprint.key.namespace();
        let made = self
            .adopter
            .materialise(&blueprint, namespace, place, found);
        Some(match made.await {
            Ok(Some(note)) | Err(note)
                if matches!(note.reason, Reason::InvalidTarget | Reason::KubernetesError) =>
            {
                self.refusals.add(kind, &candidate.key, note);
                Fate::Pending
            }
            // The object's own conditions say what its spec cannot carry.
            Ok(_) => Fate::Adopted,
            Err(note) => Fate::Failed(note),
        })
    }
}
