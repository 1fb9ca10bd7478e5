//! The pass over a front that is being deleted, or whose native Job is.

use std::sync::Arc;

use ack_batch_api::Kind;
use ack_batch_api::annotations::PAUSED;
use ack_batch_api::crossplane::FINALIZER;
use ack_batch_runtime::{Key, Next, Object, Turn};
use serde_json::{Value, json};

use super::{Outcome, Pass, SOON, Stop, is_released};
use crate::native::{self, Native};
use crate::{Fronts, conditions};

fn without(object: &Object, finalizer: &str) -> Value {
    let rest: Vec<_> = object
        .finalizers
        .iter()
        .filter(|name| *name != finalizer)
        .collect();
    json!({"metadata": {"finalizers": rest}})
}

impl Fronts {
    async fn release(&self, job: &Arc<Object>, turn: &mut Turn) -> Outcome {
        if native::is_held(job) {
            turn.begin_writing().await?;
            self.edit_native(job)
                .patch(without(job, native::FINALIZER))
                .await?;
        }
        Ok(())
    }

    /// Lets go of a native Job that is being deleted, and has no front.
    pub(crate) async fn release_stray(&self, front: &Key, turn: &mut Turn) -> Next {
        let cluster = &self.cluster;
        let job = cluster.objects(Kind::Job).get(&self.native_key(front));
        turn.seen = cluster
            .crossplane_jobs
            .get(front)
            .map_or(0, |front| front.version);
        let Some(job) = job.filter(|job| job.deleting) else {
            return Next::Never;
        };
        match cluster.fetch(&cluster.crossplane_jobs, front).await {
            // It is another release's, or the watch has yet to bring it.
            Ok(Some(front)) if !is_released(&front) => Next::Every(self.resync),
            Ok(_) if self.release(&job, turn).await.is_ok() => Next::Never,
            _ => SOON,
        }
    }
}

impl Pass<'_> {
    /// Takes over what a deleted native Job knows, and lets it go. The next pass makes another.
    pub(super) async fn succeed(&mut self, native: &Native) -> Outcome {
        // Until its reconciler is done with it, a submission may be in flight.
        if native.is_spent() {
            if native.id().is_some() {
                self.write_status(None).await?;
            } else {
                self.store_intent(native.intent().as_ref()).await?;
            }
            self.turn.begin_writing().await?;
            self.editor.confirm().await?;
            self.fronts.release(&native.object, self.turn).await?;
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
                return self.succeed(&native).await;
            }
            Some(native) if native.is_spent() => {
                self.fronts.release(&native.object, self.turn).await?;
                return self.let_go().await;
            }
            None if !terminates => return self.let_go().await,
            _ => {}
        }
        let region = match (intent.as_ref(), self.region()) {
            (Some(intent), _) => intent.region.clone(),
            (None, Ok(region)) => region,
            (None, Err(note)) if terminates => return Err(note.into()),
            // A native Job that retains is let go whatever its region.
            (None, Err(_)) => String::new(),
        };
        let mut wish = self.wish(&region);
        match (&id, &intent, &self.native) {
            (Some(id), _, native) => wish.bind(native.as_ref(), id, self.report.job_arn.as_deref()),
            (None, _, Some(native)) => wish.spec = native.object.spec(),
            (None, intent, None) => wish.inherit(intent.as_ref()),
        }
        if terminates {
            wish.terminate_on_deletion();
        }
        // Each of these writes is conditional, so none can cross the start of a submission.
        let native = self.fulfil(&wish).await?;
        if !native.object.deleting {
            self.turn.begin_writing().await?;
            self.fronts.edit_native(&native.object).delete().await?;
            return Ok(());
        }
        conditions::trouble(&native, &self.report).map_or(Ok(()), |note| Err(note.into()))
    }

    async fn let_go(&mut self) -> Outcome {
        self.patch(without(&self.front(), FINALIZER)).await?;
        Err(Stop::Quiet(Next::Never))
    }
}
