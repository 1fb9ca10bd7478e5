//! The object that runs a job again.

use ack_batch_api::adoption_set;
use ack_batch_api::annotations::{DELETION_POLICY, REGION};
use ack_batch_api::kinds::job::JobStatus;
use ack_batch_api::tracking::is_tracking_label;
use ack_batch_api::{Kind, StringMap};
use anyhow::{Context, anyhow, bail, ensure};
use kube::api::ObjectMeta;
use serde_json::{Value, json};

use crate::{Account, Console, JobObject, NewJob};

/// If so, only AWS knows what the job ran with: a spec that was filled in has no overrides, and one
/// that somebody wrote may lack anything.
pub fn is_adopted(old: &JobObject) -> bool {
    old.status.adopted || old.settings().is_ok_and(|it| it.never_creates())
}

/// With `force`, what cannot be rebuilt is left out, and said.
pub async fn rerun(
    old: &JobObject,
    account: Result<&Account, &anyhow::Error>,
    force: bool,
    console: &dyn Console,
) -> anyhow::Result<NewJob> {
    ensure!(
        !old.status.excluded,
        "the job of {old} is another object's; rerun that one"
    );
    ensure!(
        old.job.has_ended() || old.status.expired,
        "{old} has not ended, so it would run twice; wait for it, or cancel it"
    );
    let mut lost = Vec::new();
    let id = old.job.job_id.as_deref().unwrap_or_default();
    if id.contains([':', '#']) {
        let what =
            "it is one child or node of a larger job, and AWS gives a job of its own no index";
        lost.push(what.to_owned());
    }
    let mut spec = old.spec.clone();
    if is_adopted(old) {
        match spec_as_run(old, id, account).await {
            Ok(Some(rebuilt)) => spec = rebuilt,
            Ok(None) => bail!(
                "its definition {} is deregistered; use `ack-batch run` with another",
                old.job.job_definition.as_deref().unwrap_or_default()
            ),
            Err(error) => {
                let command = old.job.command.as_ref();
                let what = match command.filter(|_| has_one_container(&old.job)) {
                    Some(command) => {
                        spec["containerOverrides"]["command"] = json!(command);
                        "its spec and its command are"
                    }
                    None => "its spec is",
                };
                lost.push(format!(
                    "only {what} known, and not the environment, resources or other settings that it may have had: {error:#}"
                ));
            }
        }
    }
    if has_failed_dependency(&old.job) {
        let what =
            "a job that it depends on has failed, so it can run only without its dependencies";
        lost.push(what.to_owned());
    }
    if !lost.is_empty() {
        let lost = lost.join("; ");
        ensure!(
            force,
            "{old} cannot be rebuilt: {lost}. Pass --force to run it all the same"
        );
        console.note(&format!("warning: {lost}"));
    }
    Ok(copy(old, spec))
}

fn has_failed_dependency(job: &JobStatus) -> bool {
    job.status_reason.as_deref() == Some("Dependent Job failed")
}

fn has_one_container(job: &JobStatus) -> bool {
    job.containers.is_none() && job.num_nodes.is_none() && job.pods.is_none()
}

/// Nothing if the revision of its definition is no longer ACTIVE.
async fn spec_as_run(
    old: &JobObject,
    id: &str,
    account: Result<&Account, &anyhow::Error>,
) -> anyhow::Result<Option<Value>> {
    let batch = &account.map_err(|error| anyhow!("{error:#}"))?.batch;
    let job = batch.inspect(old.kind, id).await?;
    let job = job.context("AWS has forgotten the job")?;
    let mut spec = job.observed.spec.clone();
    for field in old.kind.editable_once_submitted() {
        spec[field] = old.spec[field].clone();
    }
    if old.kind == Kind::Job {
        let Some(overrides) = batch.overrides_of(&job).await? else {
            return Ok(None);
        };
        for (field, value) in overrides.as_object().into_iter().flatten() {
            spec[field] = value.clone();
        }
    }
    Ok(Some(spec))
}

/// Labels can choose the IAM role and the controller, so they stay. What would tie the new object to
/// the old job, or to a tool that prunes, does not.
fn copy(old: &JobObject, mut spec: Value) -> NewJob {
    let mut labels = old.metadata.labels.clone().unwrap_or_default();
    labels.retain(|key, _| !is_tracking_label(key) && key != adoption_set::LABEL);
    let mut annotations: StringMap = old.metadata.annotations.clone().unwrap_or_default();
    annotations.retain(|key, _| key == REGION || (key == DELETION_POLICY && !is_adopted(old)));
    annotations.extend(old.region().map(|it| (REGION.to_owned(), it.to_owned())));

    // A job that has run had its dependencies met, and AWS refuses those that it has forgotten since.
    let has_run =
        old.job.is("SUCCEEDED") || (old.job.started_at.is_some() && old.job.array_size().is_none());
    let are_settled = has_run || has_failed_dependency(&old.job);
    if let Some(all) = spec.get_mut("dependsOn").and_then(Value::as_array_mut) {
        all.retain(|it| !are_settled || it["type"] == "SEQUENTIAL");
        // AWS reports an array's dependency on itself with the array's ID.
        for own in all.iter_mut().filter(|it| it["type"] == "SEQUENTIAL") {
            *own = json!({"type": "SEQUENTIAL"});
        }
        if all.is_empty() {
            spec["dependsOn"].take();
        }
    }
    // AWS allows no dot in a name, and the API server cuts a long prefix.
    let prefix = old.name().replace('.', "-");
    NewJob {
        kind: old.kind,
        metadata: ObjectMeta {
            generate_name: Some(format!("{}-", &prefix[..prefix.len().min(57)])),
            labels: Some(labels),
            annotations: Some(annotations),
            ..ObjectMeta::default()
        },
        spec,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::object::tests::object;

    #[test]
    fn a_dependency_is_kept_unless_the_job_got_past_it() {
        let (other, own) = (json!({"jobID": "other"}), json!({"type": "SEQUENTIAL"}));
        let array = json!({"status": "FAILED", "startedAt": "x", "arrayProperties": {"size": 2}});
        for (given, status, expected) in [
            (json!([other]), json!({"status": "FAILED"}), json!([other])),
            (
                json!([other]),
                json!({"status": "FAILED", "startedAt": "x"}),
                json!(null),
            ),
            (json!([other]), array, json!([other])),
            (
                json!([other, {"type": "SEQUENTIAL", "jobID": "own"}]),
                json!({"status": "SUCCEEDED"}),
                json!([own]),
            ),
        ] {
            let old = object(json!({}), &json!({"dependsOn": given}), status);
            assert_eq!(copy(&old, old.spec.clone()).spec["dependsOn"], expected);
        }
    }
}
