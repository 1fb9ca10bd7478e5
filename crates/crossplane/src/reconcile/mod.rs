//! One reconcile of one front.

mod delete;
mod follow;
mod status;
mod submit;

use std::sync::Arc;
use std::time::Duration;

use ack_batch_api::annotations::{self, SUBMIT_INTENT, SubmitIntent};
use ack_batch_api::arn::Arn;
use ack_batch_api::conditions::{Note, Reason};
use ack_batch_api::crossplane::{self, EXTERNAL_NAME, FINALIZER, PAUSED, Report, Spec, Status};
use ack_batch_api::{Identity, Kind};
use ack_batch_runtime::EventType::Normal;
use ack_batch_runtime::{
    Key, Object, ObjectWriter, Place, ReconcileContext, Requeue, ShuttingDown, WriteError,
};
use serde_json::{Value, json};

use crate::Fronts;
use crate::native::{self, DesiredJob, Native};
use crate::policies::Policies;
use crate::record::{self, Record};

const SOON: Requeue = Requeue::Backoff(Duration::from_secs(10));

enum Stop {
    Problem(Note),
    /// The status stays as it is.
    Quiet(Requeue),
}

type Outcome<T = ()> = Result<T, Stop>;

impl From<Note> for Stop {
    fn from(note: Note) -> Self {
        Self::Problem(note)
    }
}

impl From<WriteError> for Stop {
    fn from(error: WriteError) -> Self {
        match error {
            WriteError::Stale | WriteError::Refused { code: 409, .. } => Self::Quiet(SOON),
            other => other.note().into(),
        }
    }
}

impl From<ShuttingDown> for Stop {
    fn from(_: ShuttingDown) -> Self {
        Self::Quiet(Requeue::Never)
    }
}

fn is_held(front: &Object) -> bool {
    front.finalizers.iter().any(|name| name == FINALIZER)
}

/// Whether a front is gone but for others' finalizers.
pub(crate) fn is_released(front: &Object) -> bool {
    front.deleting && !is_held(front)
}

impl Fronts {
    fn native_key(&self, front: &Key) -> Key {
        Key::new(&self.home, &crossplane::native_name(front.name()))
    }

    fn native_writer(&self, job: &Arc<Object>) -> ObjectWriter<'_> {
        ObjectWriter::new(&self.cluster, self.cluster.objects(Kind::Job), job.clone())
    }
}

pub(crate) struct Reconcile<'a> {
    fronts: &'a Fronts,
    writer: ObjectWriter<'a>,
    context: &'a mut ReconcileContext,
    /// The generation that this reconcile is about, though writing the status may meet a newer one.
    generation: i64,
    spec: Spec,
    policies: Policies,
    native: Option<Native>,
    /// The `atProvider` to write at the end.
    report: Report,
}

impl<'a> Reconcile<'a> {
    pub fn new(fronts: &'a Fronts, front: Arc<Object>, context: &'a mut ReconcileContext) -> Self {
        Self {
            fronts,
            generation: front.generation,
            writer: ObjectWriter::new(&fronts.cluster, &fronts.cluster.crossplane_jobs, front),
            context,
            spec: Spec::default(),
            policies: Policies::default(),
            native: None,
            report: Report::default(),
        }
    }

    pub async fn run(mut self) -> Requeue {
        let next = match self.reconcile().await {
            Ok(()) => self.conclude(None).await,
            Err(Stop::Problem(note)) => self.conclude(Some(&note)).await,
            Err(Stop::Quiet(next)) => next,
        };
        self.context.seen = self.writer.seen();
        next
    }

    fn front(&self) -> Arc<Object> {
        self.writer.object().clone()
    }

    async fn reconcile(&mut self) -> Outcome {
        let status: Option<Status> = self.writer.read_status();
        let status = status.ok_or(Stop::Quiet(Requeue::Every(self.fronts.resync)))?;
        self.report = status.at_provider.unwrap_or_default();
        self.load_native().await?;
        if let Err(note) = self.read_spec() {
            return self.halt(note).await;
        }
        self.record_id().await?;
        if self.front().deleting {
            return Box::pin(self.delete()).await;
        }
        if let Some(native) = self.native.clone().filter(|native| native.object.deleting) {
            return Box::pin(self.replace_native(&native)).await;
        }
        match self.id() {
            Ok(Some(id)) => Box::pin(self.follow(&id)).await,
            Ok(None) => Box::pin(self.submit()).await,
            Err(note) => self.halt(note).await,
        }
    }

    async fn load_native(&mut self) -> Outcome {
        let (cluster, front) = (&self.fronts.cluster, self.front());
        let (cache, key) = (
            cluster.objects(Kind::Job),
            self.fronts.native_key(&front.key),
        );
        let job = match cache.get(&key) {
            // It may lack a label that the front has gained.
            None if !cluster.scope.selector.is_empty() => cluster.fetch(cache, &key).await?,
            // It may be gone, and have been the native Job of an earlier front of this name.
            Some(job) if job.deleting => cluster.fetch(cache, &key).await?,
            cached => cached,
        };
        match job {
            Some(job) if job.deleting && !native::is_held(&job) => {
                let message =
                    format!("Waiting for the old native Job {key} to go. Check its finalizers.");
                Err(Reason::Deleting.because(message).into())
            }
            Some(job) => self.take_native(job),
            None => Ok(()),
        }
    }

    fn take_native(&mut self, object: Arc<Object>) -> Outcome {
        let key = &object.key;
        // The finalizer is proof enough if the annotation was removed, which is then restored.
        let is_ours = native::front_of(&object).map_or(native::is_held(&object), |front| {
            front == self.front().key.name()
        });
        if !is_ours {
            return Err(Reason::TargetNameTaken.because(format!(
                "The native Job {key} exists, and was not made for this object. Delete it, or use another name."
            )).into());
        }
        let status = object.batch_status(Kind::Job).map_err(|error| {
            Reason::KubernetesError.because(format!(
                "The status of the native Job {key} cannot be read ({error}). Correct or remove it."
            ))
        })?;
        self.native = Some(Native { object, status });
        Ok(())
    }

    /// Fails if nothing may be done.
    fn read_spec(&mut self) -> Result<(), Note> {
        let front = self.front();
        let paused = |until: &str| {
            Reason::Paused.because(format!(
                "Nothing is done, deletion included, until {until}."
            ))
        };
        if annotations::is_set(&front.annotations, PAUSED) {
            return Err(paused(&format!("the annotation {PAUSED} is removed")));
        }
        self.spec = front.spec_as().map_err(|error| {
            Reason::InvalidSpec.because(format!("The spec cannot be read: {error}."))
        })?;
        let policies = Policies::of(&self.spec)?;
        self.policies =
            policies.ok_or_else(|| paused("spec.managementPolicies lists something"))?;
        Ok(())
    }

    /// Reports a problem, and keeps the native Job from acting on what the front said before.
    async fn halt(&mut self, note: Note) -> Outcome {
        if self.native.is_some() && !self.front().deleting {
            // Puts the finalizer back, if `kubectl replace` has dropped it.
            self.patch(Value::Null).await?;
        }
        let paused =
            |native: &Native| annotations::is_set(&native.object.annotations, annotations::PAUSED);
        if self.native.as_ref().is_some_and(|native| !paused(native)) {
            let patch = json!({"metadata": {"annotations": {annotations::PAUSED: "true"}}});
            self.patch_native(patch).await?;
        }
        Err(note.into())
    }

    fn external_name(&self) -> Option<String> {
        let name = self.writer.object().annotations.get(EXTERNAL_NAME)?.trim();
        (!name.is_empty()).then(|| name.to_owned())
    }

    /// Writes the external name as soon as the job has an ID, and again if it is removed.
    async fn record_id(&mut self) -> Outcome {
        if let Some(native) = self.native.as_ref().filter(|native| native.id().is_some()) {
            self.report.job_id = native.id().map(str::to_owned);
            let arn = native.status.arn().map(str::to_owned);
            self.report.job_arn = arn.or(self.report.job_arn.take());
        }
        let sought = self.native.as_ref().and_then(Native::sought_id);
        let (None, Some(id)) = (self.external_name(), self.report.job_id.clone().or(sought)) else {
            return Ok(());
        };
        let annotations =
            json!({EXTERNAL_NAME: id, record::ANNOTATION: json!(self.record()).to_string()});
        self.patch(json!({"metadata": {"annotations": annotations}}))
            .await?;
        self.writer
            .event(Normal, "Bound", &format!("Stands for the job {id}."));
        Ok(())
    }

    fn native_spec(&self) -> Value {
        let native = self.native.as_ref();
        native
            .map(|native| native.object.spec())
            .unwrap_or_default()
    }

    fn record(&self) -> Record {
        Record::of(&self.front(), &self.spec.for_provider, &self.native_spec())
    }

    /// The job that the front stands for. Once AWS has confirmed one, no edit changes that.
    fn id(&self) -> Result<Option<String>, Note> {
        let Some(id) = self.report.job_id.clone().or_else(|| self.external_name()) else {
            return Ok(None);
        };
        match Identity::default().and(Kind::Job, &id) {
            Ok(identity) if identity.key.as_ref() == Some(&id) => Ok(Some(id)),
            _ => Err(Reason::InvalidIdentifier.because(format!(
                "The annotation {EXTERNAL_NAME} is {id:?}: use the ID of a job, or remove it to submit one."
            ))),
        }
    }

    /// How to find a job that a native Job, now gone, may have submitted.
    fn intent(&self) -> Result<Option<SubmitIntent>, Note> {
        annotations::read(&self.front().annotations, SUBMIT_INTENT, |text| {
            serde_json::from_str(text).map_err(|error| error.to_string())
        })
    }

    /// The region that the job is in, or else the one that the spec asks for.
    fn region(&self) -> Result<String, Note> {
        let arn = self
            .report
            .job_arn
            .as_ref()
            .and_then(|arn| arn.parse::<Arn>().ok());
        let pinned = arn
            .map(|arn| arn.region)
            .or_else(|| self.native.as_ref()?.region());
        let asked = self.spec.for_provider.region.as_deref().unwrap_or_default();
        pinned
            .map_or_else(|| annotations::region(asked), Ok)
            .map_err(|advice| {
                Reason::InvalidSpec
                    .because(format!("spec.forProvider.region is {asked:?}: {advice}."))
            })
    }

    fn place(&self, region: &str) -> Result<Place, Note> {
        let labels = crossplane::provider_labels(self.spec.provider_config());
        let tenancy = &self.fronts.cluster.tenancy;
        tenancy.place(&self.fronts.home, Kind::Job, &labels, Some(region))
    }

    fn desired_job(&self, region: &str) -> DesiredJob {
        let selector = &self.fronts.cluster.scope.selector;
        DesiredJob::new(&self.front(), &self.spec, self.policies, selector, region)
    }

    /// Patches the front, and adds its finalizer. A null patch does only that.
    async fn patch(&mut self, mut patch: Value) -> Outcome {
        let front = self.front();
        if !is_held(&front) {
            patch["metadata"]["finalizers"] =
                json!([&front.finalizers[..], &[FINALIZER.to_owned()]].concat());
        }
        if !patch.is_null() {
            self.context.begin_writing().await?;
            self.writer.patch(patch).await?;
            self.generation = self.front().generation;
        }
        Ok(())
    }

    async fn patch_native(&mut self, patch: Value) -> Outcome {
        let Some(native) = self.native.as_ref().filter(|_| !patch.is_null()) else {
            return Ok(());
        };
        let mut writer = self.fronts.native_writer(&native.object);
        self.context.begin_writing().await?;
        writer.patch(patch).await?;
        self.take_native(writer.object().clone())
    }

    /// Makes the native Job, or brings it into line.
    async fn apply(&mut self, desired: &DesiredJob) -> Outcome<Native> {
        if let Some(native) = &self.native {
            self.patch_native(desired.patch(&native.object)).await?;
        } else {
            let (cluster, key) = (
                &self.fronts.cluster,
                self.fronts.native_key(&self.front().key),
            );
            self.context.begin_writing().await?;
            self.writer.confirm().await?;
            let created = cluster.create(cluster.objects(Kind::Job), &key, desired.manifest(&key));
            self.take_native(created.await?)?;
        }
        self.native.clone().ok_or(Stop::Quiet(SOON))
    }
}
