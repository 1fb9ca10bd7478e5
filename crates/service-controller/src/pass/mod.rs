//! One look at one object: observe, decide, act, and write the status.

mod delete;
mod manage;
mod pace;
mod references;
mod submit;
mod write;

use std::sync::Arc;
use std::time::{Duration, Instant};

use ack_batch_api::Kind;
use ack_batch_api::annotations::{self, PAUSED, Settings};
use ack_batch_api::conditions::{self, ADVISORY, Note, RECOVERABLE, Reason, TERMINAL};
use ack_batch_api::status::{ResourceMetadata, Status};
use ack_batch_aws::{Error, Observed, Session, tags};
use ack_batch_runtime::EventType::Warning;
use ack_batch_runtime::{
    Claim, Cluster, Key, Object, ObjectWriter, Place, ReconcileContext, Requeue, ShuttingDown,
    WriteError,
};
use jiff::Timestamp;
use serde_json::{Value, json};

use self::pace::LONGEST_POLL;
use crate::decide::{Facts, Rival};
use crate::reconciler::{KindReconciler, Spell};
use crate::{Health, Options, Verdict, verdict};

/// Why a pass ends before it has a verdict of its own.
enum Stop {
    Problem(Verdict),
    /// The status stays as it is.
    Quiet(Requeue),
}

type Outcome<T = Verdict> = Result<T, Stop>;

impl<T: Into<Verdict>> From<T> for Stop {
    fn from(problem: T) -> Self {
        Self::Problem(problem.into())
    }
}

impl From<WriteError> for Stop {
    fn from(error: WriteError) -> Self {
        match error {
            WriteError::Stale => Self::Quiet(Requeue::Backoff(LONGEST_POLL)),
            other => other.note().into(),
        }
    }
}

impl From<ShuttingDown> for Stop {
    fn from(_: ShuttingDown) -> Self {
        Self::Quiet(Requeue::Never)
    }
}

/// An object, with its place in AWS.
struct Subject {
    claim: Claim,
    aws: Arc<Session>,
    owner: String,
    place: String,
    rival: Option<(Key, Rival)>,
    /// The spec, with the references that could be resolved.
    spec: Value,
    unresolved: Vec<String>,
    highest_revision: Option<i32>,
    patience: Duration,
    /// No read is older than this.
    as_of: Timestamp,
}

impl Subject {
    fn facts<'a>(&'a self, kind: Kind, found: &'a [Observed]) -> Facts<'a> {
        Facts {
            kind,
            spec: &self.spec,
            unresolved: &self.unresolved,
            settings: &self.claim.settings,
            status: &self.claim.status,
            identity: &self.claim.identity,
            found,
            owner: &self.owner,
            uid: &self.claim.object.uid,
            place: &self.place,
            rival: self.rival.as_ref().map(|(_, rival)| rival),
            now: self.as_of,
            patience: self.patience,
        }
    }

    fn metadata(&self, arn: Option<&str>) -> ResourceMetadata {
        ResourceMetadata {
            arn: arn.map(str::to_owned),
            owner_account_id: self.aws.account.clone(),
            region: self.aws.region.clone(),
        }
    }
}

pub(crate) struct Pass<'a> {
    reconciler: &'a KindReconciler,
    kind: Kind,
    cluster: &'a Cluster,
    options: &'a Options,
    writer: ObjectWriter<'a>,
    context: &'a mut ReconcileContext,
    /// The generation that this pass is about, though later writes may meet a newer one.
    generation: i64,
    /// The status to write at the end.
    status: Status,
    references: Option<Note>,
    advisories: Vec<Note>,
    in_spell: bool,
    /// Waits are measured to here: a slow AWS reply must not count towards the settle time.
    began: Instant,
}

impl<'a> Pass<'a> {
    pub fn new(
        reconciler: &'a KindReconciler,
        object: Arc<Object>,
        context: &'a mut ReconcileContext,
    ) -> Self {
        let cluster = &*reconciler.shared.cluster;
        Self {
            reconciler,
            kind: reconciler.kind,
            cluster,
            options: &reconciler.shared.options,
            generation: object.generation,
            status: Status::default(),
            writer: ObjectWriter::new(cluster, cluster.objects(reconciler.kind), object),
            context,
            references: None,
            advisories: Vec::new(),
            in_spell: false,
            began: Instant::now(),
        }
    }

    pub async fn run(mut self) -> Requeue {
        if self.gives_way() {
            return Requeue::Every(self.options.job_poll);
        }
        let next = match self.look().await {
            Ok(verdict) | Err(Stop::Problem(verdict)) => self.conclude(&verdict).await,
            Err(Stop::Quiet(next)) => next,
        };
        if !self.in_spell {
            self.reconciler.spells.lock().remove(&self.object().key);
        }
        self.context.seen = self.writer.seen();
        next
    }

    fn object(&self) -> Arc<Object> {
        self.writer.object().clone()
    }

    /// Starts from the object as the cache has it now.
    fn load(&mut self) -> Outcome<()> {
        let cache = self.cluster.objects(self.kind);
        let object = cache
            .get(&self.object().key)
            .ok_or(Stop::Quiet(Requeue::Never))?;
        self.generation = object.generation;
        self.writer = ObjectWriter::new(self.cluster, cache, object.clone());
        // Writing over a status that cannot be read could lose the record of a job.
        self.status = object.status().map_err(|error| {
            let message = format!(
                "The status cannot be read, so nothing is done ({error}). Correct or remove it."
            );
            self.writer
                .event(Warning, Reason::KubernetesError.word(), &message);
            Stop::Quiet(Requeue::Every(self.options.resync))
        })?;
        Ok(())
    }

    async fn look(&mut self) -> Outcome {
        self.load()?;
        let (resource, cluster) = (self.claimed(), self.cluster);
        let _lock = match &resource {
            Some((place, key)) => Some(cluster.lock(self.kind, place, key).await),
            None => None,
        };
        // Adoption may have written to the object while it held the lock.
        let now = cluster.objects(self.kind).get(&self.object().key);
        if now.is_none_or(|now| now.version != self.object().version) {
            self.load()?;
            if self.claimed() != resource {
                return Err(WriteError::Stale.into());
            }
        }

        let object = self.object();
        if object.deleting && !object.finalizers.contains(&self.kind.finalizer()) {
            return Err(Stop::Quiet(Requeue::Never));
        }
        if annotations::is_set(&object.annotations, PAUSED) {
            let message = format!(
                "Nothing is done, deletion included, until the annotation {PAUSED} is removed."
            );
            return Ok(Health::Blocked.because(Reason::Paused, message));
        }
        if object.deleting {
            return Box::pin(self.delete()).await;
        }
        self.release_fields().await?;
        Box::pin(self.manage()).await
    }

    /// The resource that the object stands for, if it is in order and has one.
    fn claimed(&self) -> Option<(Place, String)> {
        let claim = self.cluster.claim_of(self.kind, self.writer.object())?;
        Some((claim.place, claim.identity.key?))
    }

    async fn release_fields(&mut self) -> Outcome<()> {
        if self.writer.borrows_fields() {
            self.context.begin_writing().await?;
            self.writer.release_fields().await?;
        }
        Ok(())
    }

    fn subject(&self, settings: Settings, spec: Value) -> Outcome<Subject> {
        let object = self.object();
        let claim = self
            .cluster
            .claim(self.kind, &object, settings, self.status.clone())?;
        let aws = self.reconciler.shared.aws.session(
            &claim.place.region,
            claim.place.role.as_deref(),
            self.context.lane(),
        )?;
        Ok(Subject {
            owner: tags::owner(
                &self.options.cluster_name,
                object.key.namespace(),
                object.key.name(),
            ),
            place: aws.place(),
            rival: None,
            claim,
            aws,
            spec,
            unresolved: Vec::new(),
            highest_revision: None,
            patience: self.options.patience(),
            as_of: Timestamp::now(),
        })
    }

    /// Reads the resource by its name or ID, and then looks for a rival.
    async fn read(&mut self, subject: &mut Subject) -> Outcome<Vec<Observed>> {
        let Some(key) = &subject.claim.identity.key else {
            return Ok(Vec::new());
        };
        let found = subject
            .aws
            .read(self.kind, key)
            .await
            .map_err(|error| self.failed_read(error))?;
        subject.highest_revision = found.iter().filter_map(|found| found.revision).max();
        subject.rival = self.rival(&subject.claim, key);
        Ok(found)
    }

    fn rival(&self, claim: &Claim, resource: &str) -> Option<(Key, Rival)> {
        let mut writers =
            self.cluster
                .writers(self.kind, &claim.place, resource, &claim.object.key);
        writers.retain(|writer| writer.precedes(claim));
        let first = writers
            .iter()
            .find(|writer| writer.takes_existing())
            .or(writers.first())?;
        let rival = Rival {
            name: first.object.key.to_string(),
            takes_existing: first.takes_existing(),
        };
        Some((first.object.key.clone(), rival))
    }

    /// A short outage would otherwise rewrite every status twice.
    fn failed_read(&mut self, error: Error) -> Stop {
        if error.is_transient()
            && self.is_at_rest()
            && self.spell("outage") < self.options.patience()
        {
            self.context.failed = true;
            return Stop::Quiet(Requeue::Every(self.options.job_poll));
        }
        error.into()
    }

    /// For how long every pass over this object has been in the named state.
    fn spell(&mut self, of: &'static str) -> Duration {
        self.in_spell = true;
        let object = self.object();
        let mut spells = self.reconciler.spells.lock();
        if let Some(spell) = spells
            .get(&object.key)
            .filter(|spell| spell.of == of && spell.uid == object.uid)
        {
            return self.began.saturating_duration_since(spell.since);
        }
        let spell = Spell {
            uid: object.uid.clone(),
            of,
            since: Instant::now(),
        };
        spells.insert(object.key.clone(), spell);
        Duration::ZERO
    }

    fn wake_on(&self, kind: Kind, target: &Key) {
        let waiter = (self.kind, self.object().key.clone());
        self.reconciler.shared.dependents.add(
            waiter,
            &self.reconciler.queue,
            (kind, target.clone()),
        );
    }

    async fn conclude(&mut self, verdict: &Verdict) -> Requeue {
        let before = self.object().status().unwrap_or_default();
        let outcome = verdict::job_outcome(self.kind, &self.status);
        let mut all = verdict::conditions(
            verdict,
            outcome.as_ref(),
            self.references.as_ref(),
            &self.advisories,
        );
        conditions::stamp(&mut all, &before.conditions, Timestamp::now());
        self.status.conditions = all;
        self.status.observed_generation = Some(self.generation);
        self.context.failed |= verdict.health == Health::Recoverable;
        if matches!(verdict.health, Health::Recoverable | Health::Terminal) {
            self.context.set_problem(verdict.note.reason);
        }

        if self.status != before {
            if !self.writer.report(&json!(self.status), self.context).await {
                if self.status.unconfirmed_write != before.unconfirmed_write {
                    *self.reconciler.unrecorded_until.lock() = Instant::now();
                }
                return Requeue::Backoff(LONGEST_POLL);
            }
            self.emit_warnings(&before);
        }
        self.next(verdict, outcome.is_some())
    }

    fn emit_warnings(&self, before: &Status) {
        for new in [TERMINAL, RECOVERABLE, ADVISORY]
            .into_iter()
            .filter_map(|name| self.status.condition(name))
        {
            if before
                .condition(&new.r#type)
                .is_none_or(|old| old.message != new.message)
            {
                self.writer.event(Warning, &new.reason, &new.message);
            }
        }
    }
}
