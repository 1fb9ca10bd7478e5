//! Asks the controller to stop a job.

use ack_batch_api::annotations::{CANCEL, PAUSED, Settings};
use anyhow::{bail, ensure};
use kube::api::{Patch, PatchParams};
use serde_json::json;

use crate::namespace::{FIELD_MANAGER, in_time, plain};
use crate::{JobObject, Namespace};

/// Gives what there is to say. Nothing is written that the controller would not carry out now, since
/// it could then stop the job much later.
pub async fn cancel(
    namespace: &Namespace,
    job: &JobObject,
    reason: &str,
) -> anyhow::Result<String> {
    if job.job.has_ended() {
        return Ok(format!("{job} has already ended"));
    }
    // The annotation is overwritten, whatever is wrong with it.
    let mut annotations = job.metadata.annotations.clone().unwrap_or_default();
    annotations.remove(CANCEL);
    let settings = Settings::parse(&annotations)?;
    let needs_aws = settings.never_creates() || job.job.job_id.is_some();
    if let Some(obstacle) = settings.why_not_cancel().filter(|_| needs_aws) {
        bail!("{job} may not stop its job, because {obstacle}");
    }
    ensure!(
        !settings.paused,
        "{job} does nothing while it has the annotation {PAUSED}"
    );
    let is_lost = job.status.excluded || job.status.expired;
    ensure!(!is_lost, "{job} has no job to stop. {}", job.message());

    let patch = json!({"metadata": {"uid": job.metadata.uid, "annotations": {CANCEL: reason}}});
    let params = PatchParams {
        field_manager: Some(FIELD_MANAGER.to_owned()),
        ..PatchParams::default()
    };
    let api = namespace.api(job.kind);
    let patched = in_time(api.patch(job.name(), &params, &Patch::Merge(patch))).await;
    patched.map_err(plain)?;
    Ok(format!("{job} is being cancelled"))
}
