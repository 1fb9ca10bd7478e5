use serde_json::{Value, json};

use super::submit::open_queue;
use crate::arn::Kind;
use crate::error::{Result, require};
use crate::json::{Json, empty_map};
use crate::resources::{check_limits, quota_shares};
use crate::store::Store;
use crate::{ApiError, reshape, shapes};

pub(crate) fn submit(store: &mut Store, request: &Value) -> Result {
    shapes::name(request, "jobName", true)?;
    let token = ("SubmitServiceJob", request.text("clientToken").to_owned());
    let lifetime = if store.options.quirks.service_job_tokens_expire {
        60_000
    } else {
        i64::MAX
    };
    if store
        .tokens
        .get(&token)
        .is_some_and(|(used, _)| store.now - used < lifetime)
    {
        return Err(ApiError::invalid(
            "A service job was already submitted with this clientToken",
        ));
    }
    let queue = open_queue(store, request, Kind::ServiceJob)?;
    store.strictly(|| check(store, request, &queue))?;

    let mut detail = request.clone();
    detail["jobQueue"] = json!(queue);
    if detail.remove("clientToken").is_some() {
        store.tokens.insert(token, (store.now, request.clone()));
    }
    if store.options.reshape {
        detail.fill("tags", empty_map());
        detail.fill("isTerminated", false);
        reshape::retry_strategy(&mut detail, &store.options);
    }
    let job = store.add_job(Kind::ServiceJob, detail, None);
    store.admit(job);
    Ok(store.jobs[job].detail.pick(&["jobArn", "jobName", "jobId"]))
}

fn check(store: &Store, request: &Value, queue: &str) -> Result<()> {
    let payload = request.text("serviceRequestPayload");
    store.quota("bytes in serviceRequestPayload", payload.len(), 10 * 1024)?;
    require(
        serde_json::from_str::<Value>(payload).is_ok_and(|payload| payload.is_object()),
        "serviceRequestPayload must be a JSON object",
    )?;
    if request.has("quotaShareName") {
        let arn = store.find(
            Kind::QuotaShare,
            &quota_shares::share_arn(queue, request.text("quotaShareName")),
        )?;
        if store.record(&arn)["state"] == "DISABLED" {
            return Err(ApiError::client(format_args!(
                "QuotaShare {arn} is not in ENABLED state."
            )));
        }
    }
    Ok(())
}

pub(crate) fn describe(store: &mut Store, request: &Value) -> Result {
    let id = request.text("jobId");
    let job = store
        .visible_job(Kind::ServiceJob, id)
        .filter(|_| store.describes_by(id));
    job.and_then(|job| store.view_job(job))
        .ok_or_else(|| store.missing(Kind::ServiceJob, id))
}

pub(crate) fn update(store: &mut Store, request: &Value) -> Result {
    store.strictly(|| check_limits(request))?;
    let id = request.text("jobId");
    let job = store
        .existing_job(Kind::ServiceJob, id)
        .ok_or_else(|| store.missing(Kind::ServiceJob, id))?;
    let job = &mut store.jobs[job];
    if job.status.is_final() {
        return Err(ApiError::client(format_args!(
            "ServiceJob {id} has finished, and cannot be updated"
        )));
    }
    job.detail.overlay(&request.pick(&["schedulingPriority"]));
    Ok(job.detail.pick(&["jobArn", "jobName", "jobId"]))
}
