//! One reconcile: decide, do what the decision asks for, and repeat until it gives a verdict.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use ack_batch_api::annotations::{self, READ_ONLY, Settings};
use ack_batch_api::kinds::job::JobStatus;
use ack_batch_api::status::Status;
use ack_batch_api::{Kind, Lane};
use ack_batch_runtime::{
    Cache, Dependency, EventType, Key, Object, ObjectWriter, Place, Queue, ReconcileContext,
    Reconciler, Requeue, ShuttingDown, WriteError,
};
use jiff::Timestamp;

use crate::act::Actor;
use crate::observe::{self, Observer};
use crate::poller::Poller;
use crate::requeue::{self, SOON};
use crate::timers::Timers;
use crate::{
    Action, Check, Decision, Facts, Health, ObjectId, Query, Record, Shared, Verdict, Wait, Write,
    conclude, decide, store,
};

pub(crate) struct KindReconciler {
    pub kind: Kind,
    pub shared: Arc<Shared>,
    pub queue: Arc<Queue>,
    pub timers: Timers,
    pub poller: Option<Arc<Poller>>,
    /// The installed CRD lacks the newest fields of the status, as the last write of them showed.
    pub is_pruned: AtomicBool,
}

/// Why an action could not be carried out, as the action that ends the reconcile.
struct Failed(Action);

impl From<WriteError> for Failed {
    fn from(error: WriteError) -> Self {
        Self(match error {
            WriteError::Stale => Action::Requeue(SOON),
            other => other.note().into(),
        })
    }
}

impl From<ShuttingDown> for Failed {
    fn from(_: ShuttingDown) -> Self {
        Self(Action::Requeue(Requeue::Never))
    }
}

impl Reconciler for KindReconciler {
    async fn reconcile(&self, key: &Key, context: &mut ReconcileContext) -> Requeue {
        if let Some(poller) = &self.poller {
            poller.forget(key);
        }
        let cache = self.shared.cluster.objects(self.kind);
        let Some(object) = cache.get(key) else {
            self.timers.remove(key);
            return Requeue::Never;
        };
        let claimed = self.claimed(&object);
        let _lock = match &claimed {
            Some((place, resource)) => {
                Some(self.shared.cluster.lock(self.kind, place, resource).await)
            }
            None => None,
        };
        // Adoption may have written to the object while it held the lock.
        match cache.get(key) {
            Some(now) if now.version == object.version || self.claimed(&now) == claimed => {
                Box::pin(self.run(now, context)).await
            }
            _ => SOON,
        }
    }
}

impl KindReconciler {
    /// The resource that the object stands for, if it is in order and has one.
    fn claimed(&self, object: &Arc<Object>) -> Option<(Place, String)> {
        let claim = self.shared.cluster.claim_of(self.kind, object)?;
        Some((claim.place, claim.identity.key?))
    }

    async fn run(&self, object: Arc<Object>, context: &mut ReconcileContext) -> Requeue {
        let cluster = &*self.shared.cluster;
        context.seen = object.version;
        let writer = ObjectWriter::new(cluster, cluster.objects(self.kind), object.clone());
        let Some(status) = writer.read_status() else {
            return Requeue::Every(self.shared.options.resync);
        };
        let (record, facts, observer) = self.load(&writer, status, context.lane()).await;
        let mut reconcile = Reconcile {
            reconciler: self,
            context,
            writer,
            observer,
            facts,
            record,
            has_written: false,
        };
        let requeue = reconcile.run().await;
        reconcile.context.seen = reconcile.writer.seen();
        requeue
    }

    async fn load(
        &self,
        writer: &ObjectWriter<'_>,
        status: Status,
        lane: Lane,
    ) -> (Record, Facts, Option<Observer<'_>>) {
        let (kind, object) = (self.kind, writer.object());
        let waited = self.timers.elapsed(object);
        let record = Record::load(kind, &object.annotations, status);
        let (mut facts, observer) = observe::facts(&self.shared, kind, object, &record, lane).await;
        (facts.waited, facts.borrows_fields) = (waited, writer.borrows_fields());
        (record, facts, observer)
    }

    /// Asks for a reconcile when the other object is no longer as it was seen, even if that is now.
    fn wake_on<K>(&self, key: &Key, cache: &Cache, other: &ObjectId<K>) {
        let cluster = &self.shared.cluster;
        let own = cluster.objects(self.kind);
        let dependency = Dependency {
            cache,
            key: Some(&other.key),
            matters: |_, _| true,
        };
        cluster.dependents().add(own, key, dependency);
        let is_itself = std::ptr::eq(cache, own.as_ref()) && other.key == *key;
        // With a selector the cache never has another release's object.
        let has_changed = match cache.get(&other.key) {
            Some(now) => Some(now.version) > other.version,
            None => other.version.is_some() && cluster.scope.selector.is_empty(),
        };
        if has_changed && !is_itself {
            self.queue.enqueue(key, Lane::New);
        }
    }
}

struct Reconcile<'a> {
    reconciler: &'a KindReconciler,
    context: &'a mut ReconcileContext,
    writer: ObjectWriter<'a>,
    observer: Option<Observer<'a>>,
    facts: Facts,
    /// The record as it was loaded.
    record: Record,
    /// AWS has been written to, so the record must be stored whatever a user has edited since.
    has_written: bool,
}

impl Reconcile<'_> {
    async fn run(&mut self) -> Requeue {
        let mut decision = decide(&self.facts, &self.record);
        loop {
            let next = match &decision.action {
                Action::Requeue(requeue) => {
                    self.context.failed |= decision.wait == Some(Wait::Outage);
                    self.reconciler
                        .timers
                        .set(self.writer.object(), decision.wait);
                    return *requeue;
                }
                Action::Report(verdict) => {
                    let verdict = verdict.clone();
                    return self.report(verdict, decision).await;
                }
                _ => Box::pin(self.step(&decision)).await,
            };
            decision = next.unwrap_or_else(|Failed(action)| Decision {
                wait: decision.wait,
                ..Decision::new(&self.record, action)
            });
        }
    }

    /// Carries out an action that does not end the reconcile, and gives the next decision.
    async fn step(&mut self, decision: &Decision) -> Result<Decision, Failed> {
        let (kind, record) = (self.facts.kind, &decision.record);
        if !matches!(&decision.action, Action::Observe(query) if !matches!(query, Query::Live(_))) {
            self.context.begin_writing().await?;
        }
        match &decision.action {
            Action::Observe(Query::Live(check)) => self.check(*check).await?,
            Action::Observe(query) => {
                observer(self.observer.as_ref())?
                    .observe(query, &mut self.facts, &self.record)
                    .await;
            }
            Action::ReleaseFields => {
                self.writer.release_fields().await?;
                self.facts.borrows_fields = false;
            }
            Action::Fill(spec) => {
                store::fill(&mut self.writer, kind, record, spec).await?;
                self.reload_filled().await;
            }
            Action::Store => {
                // The status goes first: the missing metadata is the only sign of a replace.
                store::status(&mut self.writer, record).await?;
                store::metadata(&mut self.writer, kind, record).await?;
                return Ok(Decision::new(record, Action::Requeue(SOON)));
            }
            Action::Write(write) => return self.write(write, decision).await,
            Action::RemoveFinalizer { warning } => {
                self.writer.remove_finalizer(&kind.finalizer()).await?;
                if let Some(note) = warning {
                    self.writer
                        .event(EventType::Warning, note.reason.word(), &note.message);
                }
                return Ok(Decision::new(record, Action::Requeue(Requeue::Never)));
            }
            Action::RemoveObject => {
                self.writer.remove().await?;
                let message = "Removed the object, because its ttlSecondsAfterFinished is over.";
                self.writer.event(EventType::Normal, "Removed", message);
                return Ok(Decision::new(record, Action::Requeue(Requeue::Never)));
            }
            Action::Report(_) | Action::Requeue(_) => return Ok(decision.clone()),
        }
        Ok(decide(&self.facts, &self.record))
    }

    async fn check(&mut self, check: Check) -> Result<(), Failed> {
        let (observer, facts) = (observer(self.observer.as_ref())?, &mut self.facts);
        match check {
            Check::Object => self.writer.confirm().await?,
            Check::Targets => facts.seen.targets = Some(observer.targets(facts, true).await),
            Check::Tenancy => observer
                .confirm_tenancy(facts)
                .await
                .map_err(|note| Failed(note.into()))?,
        }
        facts.seen.confirmed.push(check);
        // The wait for a permit can be long, and a record must be dated just before its call.
        facts.now = Timestamp::now();
        Ok(())
    }

    /// Goes on with the new spec, and with what AWS has just shown.
    async fn reload_filled(&mut self) {
        let status = self.writer.object().status().unwrap_or_default();
        let lane = self.context.lane();
        let (record, mut facts, observer) = self.reconciler.load(&self.writer, status, lane).await;
        let seen = std::mem::take(&mut self.facts.seen);
        facts.seen.found = seen.found.or(seen.named);
        (facts.now, facts.waited, facts.filled) = (self.facts.now, self.facts.waited, true);
        (self.record, self.facts, self.observer) = (record, facts, observer);
    }

    async fn write(&mut self, write: &Write, decision: &Decision) -> Result<Decision, Failed> {
        let (kind, record) = (self.facts.kind, &decision.record);
        if decision.records_first {
            store::attempt(&mut self.writer, kind, record, &self.record).await?;
        } else {
            store::metadata(&mut self.writer, kind, record).await?;
        }
        let observer = observer(self.observer.as_ref())?;
        let actor = Actor {
            kind,
            aws: &observer.aws,
            writer: &self.writer,
            owner: &self.facts.owner,
            extra_tags: self
                .reconciler
                .shared
                .options
                .resource_tags
                .expand(kind, self.writer.object()),
        };
        let outcome = actor.act(write).await;
        self.has_written = true;
        if let Some(message) = decision.correction(&outcome) {
            self.writer
                .event(EventType::Warning, "DriftCorrected", &message);
            self.reconciler.shared.cluster.metrics.drift_corrected(kind);
        }
        if let Some(query) = outcome.query(write) {
            observer
                .observe(&query, &mut self.facts, &self.record)
                .await;
        }
        Ok(conclude(
            &self.facts,
            decision.clone(),
            &outcome,
            Timestamp::now(),
        ))
    }

    async fn report(&mut self, mut verdict: Verdict, mut decision: Decision) -> Requeue {
        let (reconciler, kind) = (self.reconciler, self.facts.kind);
        reconciler.timers.set(self.writer.object(), decision.wait);
        match self.store_metadata(&decision.record).await {
            Ok(()) => {}
            // The status is the other record of a write, and is stored all the same.
            Err(Failed(Action::Report(problem))) if self.has_written => verdict = problem,
            Err(_) if self.has_written => {}
            Err(Failed(Action::Report(problem))) => {
                (verdict, decision.record) = (problem, self.record.clone());
            }
            Err(_) => return SOON,
        }
        let (cluster, key) = (&reconciler.shared.cluster, &self.facts.key);
        if let Some(other) = &decision.dependency {
            reconciler.wake_on(key, cluster.objects(other.kind), other);
        } else if let Some(other) = &decision.external_dependency {
            reconciler.wake_on(key, &cluster.external_objects(other.kind), other);
        }
        self.context.failed |= verdict.health == Health::Recoverable;
        if matches!(verdict.health, Health::Recoverable | Health::Terminal) {
            self.context.set_problem(verdict.note.reason);
        }
        let has_backlog = cluster.objects(kind).has_backlog();
        let requeue = requeue::after(&verdict, &decision, self.facts.periods, has_backlog);
        let is_for_poller = reconciler.poller.is_some() && requeue::is_at_rest(&verdict, &decision);
        let resting_job = is_for_poller.then(|| JobStatus::of(&decision.record.details));
        let step = decision.record.rollout_event(&self.record);
        let events = Vec::from_iter(step.map(|note| (EventType::Normal, note)));
        let followers = std::mem::take(&mut decision.followers);
        let mut status = decision.into_status(&verdict, self.facts.generation);
        status.mode = Some(mode(&self.facts).to_owned());
        let before = self.status_before(&status);
        let written = self
            .writer
            .finish(self.context, &before, status, &events)
            .await;
        for queue in followers {
            cluster
                .dependents()
                .enqueue(cluster.objects(Kind::JobQueue), &queue);
        }
        if before.mode.is_none() && written.is_ok() {
            let stored = self.writer.object().status().unwrap_or_default();
            reconciler
                .is_pruned
                .store(stored.mode.is_none(), Ordering::Relaxed);
        }
        match written {
            Ok(()) if resting_job.is_some_and(|job| self.leave_to_poller(job)) => Requeue::Never,
            Ok(()) => requeue,
            Err(retry) => retry,
        }
    }

    fn leave_to_poller(&self, job: JobStatus) -> bool {
        let both = self.reconciler.poller.as_ref().zip(self.observer.as_ref());
        both.is_some_and(|(poller, observer)| poller.follow(&self.facts.key, observer.place(), job))
    }

    /// A CRD that is not upgraded prunes the newer fields, which no poll is to write again.
    fn status_before(&self, new: &Status) -> Status {
        let object = self.writer.object();
        if !self.context.is_routine() {
            return object.status().unwrap_or_default();
        }
        let mut before = object.batch_status(self.facts.kind).unwrap_or_default();
        if before.mode.is_none() && self.reconciler.is_pruned.load(Ordering::Relaxed) {
            (before.mode, before.drifted) = (new.mode.clone(), new.drifted);
            before.synced_values.clone_from(&new.synced_values);
            before.refresh.clone_from(&new.refresh);
            let mut kept = before.details.iter();
            if kept.all(|(field, value)| new.details.get(field) == Some(value)) {
                before.details.clone_from(&new.details);
            }
        }
        before
    }

    async fn store_metadata(&mut self, record: &Record) -> Result<(), Failed> {
        let kind = self.facts.kind;
        let patch = store::metadata_patch(kind, record, self.writer.object());
        let annotations = &patch["metadata"]["annotations"];
        if self.has_written && !annotations.is_null() {
            self.writer.annotate(annotations).await?;
        } else if !patch.is_null() {
            self.context.begin_writing().await?;
            store::metadata(&mut self.writer, kind, record).await?;
        }
        Ok(())
    }
}

fn mode(facts: &Facts) -> &'static str {
    let never_writes = facts.settings.as_ref().is_ok_and(Settings::never_writes);
    if never_writes || annotations::is_set(&facts.annotations, READ_ONLY) {
        "ReadOnly"
    } else {
        "Managed"
    }
}

/// A decision asks for facts and writes only once it has admitted the object's location.
fn observer<'a, 'b>(observer: Option<&'a Observer<'b>>) -> Result<&'a Observer<'b>, Failed> {
    observer.ok_or(Failed(Action::Requeue(SOON)))
}
