//! The reconcile of a front that is being deleted, or whose native Job is.

use std::sync::Arc;

use ack_batch_api::Kind;
use ack_batch_api::annotations::PAUSED;
use ack_batch_api::crossplane::FINALIZER;
use ack_batch_runtime::{Key, Object, ReconcileContext, Requeue};
use serde_json::json;

use super::{Outcome, Reconcile, SOON, Stop, is_released};
use crate::native::{self, Native};
use crate::{Fronts, conditions};

impl Fronts {
    async fn release(&self, job: &Arc<Object>, context: &mut ReconcileContext) -> Outcome {
        if native::is_held(job) {
            context.begin_writing().await?;
            self.native_writer(job)
                .remove_finalizer(native::FINALIZER)
                .await?;
        }
        Ok(())
    }

    /// Lets go of a native Job that is being deleted, and has no front.
    pub(crate) async fn release_stray(
        &self,
        front: &Key,
        context: &mut ReconcileContext,
    ) -> Requeue {
        let cluster = &self.cluster;
        let job = cluster.objects(Kind::Job).get(&self.native_key(front));
        context.seen = cluster
            .crossplane_jobs
            .get(front)
            .map_or(0, |front| front.version);
        let Some(job) = job.filter(|job| job.deleting) else {
            return Requeue::Never;
        };
        match cluster.fetch(&cluster.crossplane_jobs, front).await {
            // It is another release's, or the watch has yet to bring it.
            Ok(Some(front)) if !is_released(&front) => Requeue::Every(self.resync),
            Ok(_) if self.release(&job, context).await.is_ok() => Requeue::Never,
            _ => SOON,
        }
    }
}

impl Reconcile<'_> {
    /// Takes over what a deleted native Job knows, and lets it go. The next reconcile makes another.
    pub(super) async fn replace_native(&mut self, native: &Native) -> Outcome {
        // Until its reconciler is done with it, a submission may be in flight.
        if native.is_spent() {
            if native.id().is_some() {
                self.write_status(None).await.map_err(Stop::Quiet)?;
            } else {
                self.store_intent(native.intent().as_ref()).await?;
            }
            self.context.begin_writing().await?;
            self.writer.confirm().await?;
            self.fronts.release(&native.object, self.context).await?;
        } else if native.object.annotations.contains_key(PAUSED) {
            self.patch_native(json!({"metadata": {"annotations": {PAUSED: null}}}))
                .await?;
        }
        Err(Stop::Quiet(SOON))
    }

    pub(super) async fn delete(&mut self) -> Outcome {
        let id = self.id().unwrap_or_default();
        let intent = match &self.native {
            _ if id.is_some() || !self.policies.delete => None,
            Some(native) => native.intent(),
            None => self.intent()?,
        };
        let terminates =
            self.policies.delete && !self.report.has_ended() && (id.is_some() || intent.is_some());
        match self.native.clone() {
            Some(native) if native.is_spent() && terminates && !native.terminates() => {
                return self.replace_native(&native).await;
            }
            Some(native) if native.is_spent() => {
                self.fronts.release(&native.object, self.context).await?;
                return self.remove_finalizer().await;
            }
            None if !terminates => return self.remove_finalizer().await,
            _ => {}
        }
        let region = match (intent.as_ref(), self.region()) {
            (Some(intent), _) => intent.region.clone(),
            (None, Ok(region)) => region,
            (None, Err(note)) if terminates => return Err(note.into()),
            // A native Job that retains is let go whatever its region.
            (None, Err(_)) => String::new(),
        };
        let mut desired = self.desired_job(&region);
        match (&id, &intent, &self.native) {
            (Some(id), _, native) => {
                desired.bind(native.as_ref(), id, self.report.job_arn.as_deref());
            }
            (None, _, Some(native)) => desired.spec = native.object.spec(),
            (None, intent, None) => desired.inherit(intent.as_ref()),
        }
        if terminates {
            desired.terminate_on_deletion();
        }
        // Each of these writes is conditional, so none can cross the start of a submission.
        let native = self.apply(&desired).await?;
        if !native.object.deleting {
            self.context.begin_writing().await?;
            self.fronts.native_writer(&native.object).delete().await?;
            return Ok(());
        }
        conditions::error_of(&native, &self.report).map_or(Ok(()), |note| Err(note.into()))
    }

    async fn remove_finalizer(&mut self) -> Outcome {
        self.context.begin_writing().await?;
        self.writer.remove_finalizer(FINALIZER).await?;
        Err(Stop::Quiet(Requeue::Never))
    }
}
