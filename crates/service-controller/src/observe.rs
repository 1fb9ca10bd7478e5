//! Gathers the facts that a decision asks for. It never writes.

use std::sync::Arc;

use ack_batch_api::annotations::Settings;
use ack_batch_api::arn::short_name;
use ack_batch_api::conditions::{Note, Reason};
use ack_batch_api::references::external::{ExternalLink, external_links};
use ack_batch_api::references::{Referent, links};
use ack_batch_api::selection::Filter;
use ack_batch_api::status::SyncState;
use ack_batch_api::tenant_policy::Access;
use ack_batch_api::{Kind, Lane, Standing, check_size, tracking};
use ack_batch_aws::{Error, Observed, Phase, Session, Sieve, lineage, resource};
use ack_batch_runtime::{Claim, Cluster, Key, Object, Place};
use jiff::Timestamp;

use crate::{
    ExternalTarget, Facts, Location, ObjectId, Observations, Query, Record, Rival, Shared, Target,
    TargetState, Targets, follows, referent_key, sieve,
};

/// Answers a query that is for AWS. Those about the cluster are the caller's to answer.
pub async fn observe_aws(aws: &Arc<Session>, kind: Kind, query: &Query, seen: &mut Observations) {
    match query {
        Query::Resource(key) => seen.found = Some(aws.read(kind, key).await),
        Query::JobsNamed { queue, name, since } => {
            seen.named = Some(aws.jobs_named(kind, queue, name, *since).await);
        }
        Query::FailedChildren(id) => seen.failed_children = Some(aws.failed_children(id).await),
        Query::Queue(name) => {
            let stays = |found: Vec<Observed>| found.iter().any(|it| it.phase != Phase::Deleting);
            seen.queue_exists = Some(aws.read(Kind::JobQueue, name).await.map(stays));
        }
        Query::Prerequisites(request) => {
            seen.unmet = Some(aws.unmet_prerequisite(kind, request).await);
        }
        Query::Removal { current, end_jobs } => {
            seen.removal = Some(resource(kind).removal(aws, current, *end_jobs).await);
        }
        Query::Queues => {
            seen.queues = Some(resource(Kind::JobQueue).list(aws, &Filter::default()).await);
        }
        Query::Placements => seen.placements = Some(aws.placements().await),
        Query::Targets | Query::Rivals(_) | Query::Live(_) => {}
    }
}

/// An admitted object's claim, and the client that reaches its resource.
pub(crate) struct Observer<'a> {
    cluster: &'a Cluster,
    kind: Kind,
    claim: Claim,
    pub aws: Arc<Session>,
}

/// What the object itself and its namespace say. There is an observer if it has a location.
pub(crate) async fn facts<'a>(
    shared: &'a Shared,
    kind: Kind,
    object: &Arc<Object>,
    record: &Record,
    lane: Lane,
) -> (Facts, Option<Observer<'a>>) {
    let (cluster, options) = (&*shared.cluster, &shared.options);
    let (key, annotations) = (object.key.clone(), object.annotations.clone());
    let size = check_size(object.spec_size());
    let spec = size.as_ref().map(|()| object.spec()).unwrap_or_default();
    let mut facts = Facts {
        uid: object.uid.clone(),
        created: object.created,
        generation: object.generation,
        deleting: object.deleting,
        has_finalizer: object.finalizers.contains(&kind.finalizer()),
        default_policy: cluster.tenancy.deletion_policy(key.namespace()),
        periods: options.periods(),
        tracker: tracking::tracker(&object.labels, &object.annotations),
        ..Facts::new(kind, key, &options.cluster_name, annotations, &spec)
    };
    drop(spec);
    facts.spec = size.and(facts.spec);
    let observer = async {
        if record.resource.is_none() && !object.deleting {
            cluster.confirm_no_selectors().await?;
        }
        let claim = cluster.claim(
            kind,
            object,
            facts.settings.clone()?,
            record.clone().into_status(),
        )?;
        let aws = shared
            .aws
            .session(&claim.place.region, claim.place.role.as_deref(), lane);
        let aws = aws.map_err(|error| error.note())?;
        Ok(Observer {
            cluster,
            kind,
            claim,
            aws,
        })
    };
    let observer: Result<_, Note> = observer.await;
    facts.location = observer.as_ref().map_err(Note::clone).map(|it| Location {
        identity: it.claim.identity.clone(),
        account: it.aws.account.clone(),
        region: it.aws.region.clone(),
    });
    if let Ok(observer) = &observer {
        facts.permissions = observer.claim.permissions.clone();
    }
    facts.now = Timestamp::now();
    (facts, observer.ok())
}

impl Observer<'_> {
    pub fn place(&self) -> &Place {
        &self.claim.place
    }

    /// Answers any query but a live check.
    pub async fn observe(&self, query: &Query, facts: &mut Facts, record: &Record) {
        match query {
            Query::Targets => facts.seen.targets = Some(self.targets(facts, false).await),
            Query::Rivals(key) => facts.seen.rivals = Some(self.rivals(key)),
            Query::Resource(key) => {
                match self.just_adopted(facts) {
                    Some(job) => facts.seen.found = Some(Ok(vec![job])),
                    None if self.kind.has_revisions() => {
                        let read = self.aws.read_sifted(self.kind, key, sieve(facts, record));
                        facts.seen.found = Some(read.await);
                    }
                    None if self.kind == Kind::ComputeEnvironment => {
                        facts.seen.found = Some(self.environment(key, record).await);
                    }
                    None => observe_aws(&self.aws, self.kind, query, &mut facts.seen).await,
                }
                // It costs no call, and saves most polls a round of deciding.
                facts.seen.rivals = Some(self.rivals(key));
            }
            Query::Queues => {
                observe_aws(&self.aws, self.kind, query, &mut facts.seen).await;
                let queues = facts.seen.queues.iter().flatten().flatten();
                let followers = queues.filter_map(|it| Some((it.name.clone(), self.follower(it)?)));
                facts.seen.followers = followers.collect();
            }
            _ => observe_aws(&self.aws, self.kind, query, &mut facts.seen).await,
        }
    }

    /// The current environment, with its kin. The lineage is looked for only if there may be any.
    async fn environment(&self, key: &str, record: &Record) -> Result<Vec<Observed>, Error> {
        let settings = &self.claim.settings;
        if let Some(name) = record.sole_environment(settings) {
            let found = lineage::fold(self.aws.read(self.kind, name).await?);
            // Another object, or a later state of this one, may have replaced it.
            let serves = |it: &Observed| {
                it.key == key && !it.is_disabled() && (!settings.read_only || it.owner().is_none())
            };
            if found.first().is_some_and(serves) {
                return Ok(found);
            }
        }
        let found = self
            .aws
            .read_current(self.kind, key, Sieve::newest(None))
            .await?;
        let is_found = |arn: &&str| {
            found
                .iter()
                .flat_map(|it| it.kin.iter().chain([it]))
                .any(|it| it.arn == *arn)
        };
        let lost = record.arn().filter(|arn| !is_found(arn)).map(short_name);
        let Some(name) = lost.filter(|name| *name != key && !settings.read_only) else {
            return Ok(found);
        };
        // The bound successor may only have lost its tag. One that was retired is disabled and nobody's.
        let mut strays = self.aws.read(self.kind, name).await?;
        strays.retain(|it| it.owner().is_some() || !it.is_disabled());
        Ok(if strays.is_empty() { found } else { strays })
    }

    /// The JobQueue that moves this queue when the environment is replaced.
    fn follower(&self, queue: &Observed) -> Option<Key> {
        let (place, own) = (&self.claim.place, &self.claim.object.key);
        let nobody = Key::new("", "");
        let writers = (self.cluster).writers(Kind::JobQueue, place, &queue.name, &nobody);
        // One that is yet to bind waits for this object to be synced.
        let writer = writers
            .first()
            .filter(|it| it.standing() == Standing::Writer)
            .filter(|it| it.status.sync_state != Some(SyncState::Denied))?;
        let Object { key, deleting, .. } = &*writer.object;
        let settings = Settings::parse(&writer.object.annotations).ok()?;
        let reach = (self.cluster.tenancy).check_reach(key.namespace(), own.namespace());
        (!deleting && reach.is_ok() && follows(key, &writer.object.spec(), &settings, own))
            .then(|| key.clone())
    }

    /// Reads the namespace, the selectors and the policies live. It fails if they move the object elsewhere.
    pub async fn confirm_tenancy(&self, facts: &mut Facts) -> Result<(), Note> {
        self.cluster.confirm_place(self.kind, &self.claim).await?;
        let (tenancy, namespace) = (&self.cluster.tenancy, facts.key.namespace());
        facts.default_policy = tenancy.deletion_policy(namespace);
        facts.permissions = tenancy.permissions(namespace)?;
        Ok(())
    }

    /// The job as adoption saw it, if the object is still exactly what was made of that.
    fn just_adopted(&self, facts: &Facts) -> Option<Observed> {
        let arn = self.claim.settings.adoption_fields.arn.as_deref();
        let is_new = !self.claim.object.has_status() && !facts.deleting;
        let only_reads = is_new && self.claim.settings.cancel.is_none();
        let job = self.aws.recall(arn.filter(|_| only_reads)?)?;
        (facts.spec.as_ref() == Ok(&job.full_spec())).then_some(job)
    }

    fn rivals(&self, resource: &str) -> Vec<Rival> {
        let Claim { place, object, .. } = &self.claim;
        let writers = self
            .cluster
            .writers(self.kind, place, resource, &object.key);
        let rival = |claim: Claim| Rival {
            id: ObjectId {
                kind: self.kind,
                key: claim.object.key.clone(),
                version: Some(claim.object.version),
            },
            standing: claim.standing(),
            created: claim.object.created,
        };
        writers.into_iter().map(rival).collect()
    }

    /// `live` asks the API server, because the cache may not have seen an edit yet.
    pub async fn targets(&self, facts: &Facts, live: bool) -> Targets {
        let mut targets = Targets::default();
        for link in facts.spec.as_ref().map(links).unwrap_or_default() {
            targets
                .links
                .push(match self.reach(&link.to, link.field.reference) {
                    Ok(key) => self.target(link.field.target, key, live).await,
                    Err(problem) => Err(problem),
                });
        }
        for link in facts.spec.as_ref().map(external_links).unwrap_or_default() {
            targets.external.push(self.external(&link, live).await);
        }
        if self.kind.runs_once() {
            if let Some(key) = self.named_definition(facts) {
                targets.definition = Some(self.target(Kind::JobDefinition, key, live).await);
            }
            let request = self.cluster.pending_request(self.kind, &facts.key);
            targets.request = request.map(|request| request.key.clone());
        }
        targets
    }

    /// The object that a reference means, if this one may reach it.
    fn reach(&self, to: &Referent, field: &str) -> Result<Key, Note> {
        let home = self.claim.object.key.namespace();
        let key = referent_key(to, field, home)?;
        self.cluster.tenancy.check_reach(home, key.namespace())?;
        if !self.cluster.scope.includes(key.namespace()) {
            return Err(Reason::NamespaceForbidden.because(format!(
                "This controller does not watch the namespace {}. Add it to --watch-namespace, or use the ARN.",
                key.namespace()
            )));
        }
        Ok(key)
    }

    async fn target(&self, kind: Kind, key: Key, live: bool) -> Result<Target, Note> {
        let cache = self.cluster.objects(kind);
        let mut object = cache.get(&key);
        // With a selector, the target may be another release's, and unknown to the cache.
        let is_unknown = object.is_none() && !self.cluster.scope.selector.is_empty();
        if is_unknown || (live && !kind.runs_once()) {
            let fetched = self.cluster.fetch(cache, &key).await;
            object = fetched.map_err(|error| error.note())?;
        }
        let version = object.as_ref().map(|object| object.version);
        let state = object.map(|object| {
            let record = Record::load(
                kind,
                &object.annotations,
                object.status().unwrap_or_default(),
            );
            TargetState::of(kind, &record, object.generation, object.deleting)
        });
        Ok(Target {
            id: ObjectId { kind, key, version },
            state,
        })
    }

    async fn external(&self, link: &ExternalLink, live: bool) -> Result<ExternalTarget, Note> {
        let (kind, key) = (
            link.field.target,
            self.reach(&link.to, link.field.reference)?,
        );
        let object = self.cluster.external_object(kind, &key, live).await?;
        let version = object.as_ref().map(|it| it.version);
        let state = |it: Arc<Object>| {
            TargetState::of_external(it.status_as().unwrap_or_default(), it.deleting)
        };
        Ok(Target {
            id: ObjectId { kind, key, version },
            state: object.map(state),
        })
    }

    /// The object in the job's namespace that manages the definition which the job names.
    fn named_definition(&self, facts: &Facts) -> Option<Key> {
        let spec = facts.spec.as_ref().ok()?;
        let name = spec["jobDefinition"]
            .as_str()
            .filter(|_| spec.get("jobDefinitionRef").is_none())?;
        let writers = self.cluster.writers(
            Kind::JobDefinition,
            &self.claim.place,
            short_name(name),
            &Key::new("", ""),
        );
        let access = Access::Manage(Kind::JobDefinition);
        let may_manage = |it: &Claim| !it.status.excluded && it.permissions.allows(access, name);
        let managers = writers.into_iter().filter(may_manage);
        let mut keys = managers.map(|writer| writer.object.key.clone());
        keys.find(|key| key.namespace() == facts.key.namespace())
    }
}
