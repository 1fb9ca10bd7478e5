use serde_json::{Value, json};

use super::{Job, Status};
use crate::ApiError;
use crate::arn::{self, Kind};
use crate::clock::millis;
use crate::error::{Result, require};
use crate::json::{Json, empty_map};
use crate::paging::{self, Page, matches, matches_any_case};
use crate::store::Store;

const SELECTORS: [&str; 3] = ["jobQueue", "arrayJobId", "multiNodeJobId"];
const COMMON_FILTERS: [&str; 4] = [
    "JOB_NAME",
    "BEFORE_CREATED_AT",
    "AFTER_CREATED_AT",
    "SHARE_IDENTIFIER",
];

pub(crate) fn describe(store: &mut Store, request: &Value) -> Result {
    require(request.has("jobs"), "jobs must not be empty")?;
    let ids = paging::ids(request, "jobs")?
        .into_iter()
        .filter(|id| store.describes_by(id));
    let mut jobs: Vec<_> = ids
        .filter_map(|id| store.view_job(store.visible_job(Kind::Job, id)?))
        .collect();
    if store.options.shuffle {
        store.read_rng.shuffle(&mut jobs);
    }
    Ok(json!({"jobs": jobs}))
}

pub(crate) fn list(store: &mut Store, request: &Value) -> Result {
    require(
        SELECTORS.iter().filter(|key| request.has(key)).count() == 1,
        "Exactly one of jobQueue, arrayJobId and multiNodeJobId must be specified",
    )?;
    if request.has("jobQueue") {
        return list_queue(store, request, Kind::Job);
    }
    let wants_array = request.has("arrayJobId");
    let id = request.text(if wants_array {
        "arrayJobId"
    } else {
        "multiNodeJobId"
    });
    let parent = store.visible_job(Kind::Job, id).map(|job| &store.jobs[job]);
    let members = parent
        .filter(|job| job.is_array() == wants_array)
        .map_or(&[][..], |job| &job.members);
    // Filters do not apply to children or nodes.
    let status = Status::parse(request.text("jobStatus")).unwrap_or(Status::Running);
    let page = Page::new(&store.options, request, 1000)?;
    let (jobs, token) = take_page(store, &page, members, false, |job| job.status == status)?;
    Ok(summaries(store, &jobs, &token))
}

pub(crate) fn list_service_jobs(store: &mut Store, request: &Value) -> Result {
    require(request.has("jobQueue"), "jobQueue must be specified")?;
    list_queue(store, request, Kind::ServiceJob)
}

fn list_queue(store: &Store, request: &Value, kind: Kind) -> Result {
    let queued = match store.queue_for_jobs(request.text("jobQueue")) {
        Ok(queue) => store.jobs.in_queue(&queue),
        // What ListServiceJobs does with an unknown queue is not on record.
        Err(error) if kind == Kind::ServiceJob => return Err(error),
        Err(_) => &[],
    };
    require(
        request.list("filters").len() <= 1,
        "Only one filter can be used at a time",
    )?;
    let filter = request.list("filters").first();
    let asked = Status::parse(request.text("jobStatus"));
    let status = match filter {
        None => asked.or(Some(Status::Running)),
        Some(filter) => {
            let own = if kind == Kind::Job {
                "JOB_DEFINITION"
            } else {
                "QUOTA_SHARE_NAME"
            };
            check_filter(filter, COMMON_FILTERS.into_iter().chain([own]))?;
            asked.filter(|_| matches!(filter.text("name"), "SHARE_IDENTIFIER" | "QUOTA_SHARE_NAME"))
        }
    };
    let most = if kind == Kind::Job && filter.is_none() {
        1000
    } else {
        100
    };
    let page = Page::new(&store.options, request, most)?;
    let (jobs, token) = take_page(store, &page, queued, filter.is_some(), |job| {
        job.kind == kind
            && status.is_none_or(|status| job.status == status)
            && filter.is_none_or(|filter| passes(filter, &job.detail))
    })?;
    Ok(summaries(store, &jobs, &token))
}

pub(crate) fn list_consumers(store: &mut Store, request: &Value) -> Result {
    let resource = store.find(Kind::Consumable, request.text("consumableResource"))?;
    let filters = request.list("filters");
    filters
        .iter()
        .try_for_each(|filter| check_filter(filter, ["JOB_STATUS", "JOB_NAME"]))?;
    let quantities: std::collections::BTreeMap<_, _> = store.jobs.consumers_of(&resource).collect();
    let consumers: Vec<_> = quantities.keys().copied().collect();
    let page = Page::new(&store.options, request, 100)?;
    let (jobs, token) = take_page(store, &page, &consumers, true, |job| {
        filters.iter().all(|filter| passes(filter, &job.detail))
    })?;
    let summary = |job: &usize| {
        let detail = &store.jobs[*job].detail;
        let mut summary = json!({
            "jobQueueArn": detail["jobQueue"],
            "jobDefinitionArn": detail["jobDefinition"],
            "jobStatus": detail["status"],
            "quantity": quantities[job],
            "consumableResourceProperties": detail.get("consumableResourceProperties").unwrap_or(&empty_map()),
        });
        summary.overlay(&detail.pick(&[
            "jobArn",
            "jobName",
            "shareIdentifier",
            "statusReason",
            "startedAt",
            "createdAt",
        ]));
        summary
    };
    Ok(json!({"jobs": jobs.iter().map(summary).collect::<Vec<_>>(), "nextToken": token}))
}

pub(crate) fn snapshot(store: &mut Store, request: &Value) -> Result {
    let queue = store.queue_for_jobs(request.text("jobQueue"))?;
    let waiting = store
        .jobs
        .in_queue(&queue)
        .iter()
        .flat_map(|&job| store.runners(job));
    let waiting =
        waiting.filter(|&job| store.jobs[job].status == Status::Runnable && store.is_listed(job));
    let (mut front, mut shares) = (Vec::new(), empty_map());
    for detail in waiting.map(|job| &store.jobs[job].detail) {
        let entry =
            json!({"jobArn": detail["jobArn"], "earliestTimeAtPosition": detail["createdAt"]});
        if detail.has("quotaShareName") {
            shares.fill(detail.text("quotaShareName"), json!([entry]));
        }
        if front.len() < 100 {
            front.push(entry);
        }
    }
    let placed = store.jobs.in_queue(&queue).iter();
    let placed = placed.flat_map(|&job| store.runners(job));
    let vcpus: f64 = placed
        .map(|job| &store.jobs[job])
        .filter(|job| matches!(job.status, Status::Starting | Status::Running))
        .flat_map(|job| job.detail["container"].list("resourceRequirements"))
        .filter(|it| it["type"] == "VCPU")
        .filter_map(|it| it.text("value").parse::<f64>().ok())
        .sum();
    Ok(json!({
        "queueUtilization": {"totalCapacityUsage": [{"capacityUnit": "VCPU", "quantity": vcpus}], "lastUpdatedAt": store.now},
        "frontOfQueue": {"jobs": front, "lastUpdatedAt": store.now},
        "frontOfQuotaShares": {"quotaShares": shares, "lastUpdatedAt": store.now},
    }))
}

fn check_filter<'a>(filter: &Value, known: impl IntoIterator<Item = &'a str>) -> Result<()> {
    let name = filter.text("name");
    if !known.into_iter().any(|known| known == name) {
        return Err(ApiError::invalid(format_args!(
            "Filter {name} is not supported"
        )));
    }
    let well_formed = |value: &str| !name.ends_with("_CREATED_AT") || value.parse::<i64>().is_ok();
    require(
        filter.has("values") && filter.texts("values").all(well_formed),
        format_args!("Filter {name} has no valid value"),
    )
}

fn passes(filter: &Value, job: &Value) -> bool {
    filter
        .texts("values")
        .any(|value| match filter.text("name") {
            "JOB_NAME" => matches_any_case(value, job.text("jobName")),
            "JOB_DEFINITION" => {
                let arn = job.text("jobDefinition");
                value == arn
                    || matches(
                        value,
                        arn::last_segment(arn).split(':').next().unwrap_or_default(),
                    )
            }
            "BEFORE_CREATED_AT" => job.int("createdAt") < value.parse().ok(),
            "AFTER_CREATED_AT" => job.int("createdAt") > value.parse().ok(),
            "SHARE_IDENTIFIER" => job["shareIdentifier"] == value,
            "QUOTA_SHARE_NAME" => job["quotaShareName"] == value,
            _ => job["status"] == value,
        })
}

/// A page of the wanted jobs among `jobs`, which are in ascending order. It starts where the last
/// page ended, so that a whole listing scans them once.
fn take_page(
    store: &Store,
    page: &Page,
    jobs: &[usize],
    newest_first: bool,
    wanted: impl Fn(&Job) -> bool,
) -> Result<(Vec<usize>, Value)> {
    let after = page
        .after
        .as_deref()
        .map(str::parse::<usize>)
        .transpose()
        .map_err(|_| paging::bad_token())?;
    let rest: Box<dyn Iterator<Item = &usize>> = if newest_first {
        Box::new(
            jobs[..jobs.partition_point(|&job| after.is_none_or(|after| job < after))]
                .iter()
                .rev(),
        )
    } else {
        Box::new(jobs[jobs.partition_point(|&job| Some(job) <= after)..].iter())
    };
    let rest = rest.filter(|&&job| wanted(&store.jobs[job]) && store.is_listed(job));
    Ok(page.of_rest(rest.map(|&job| (job.to_string(), job))))
}

fn summaries(store: &Store, jobs: &[usize], token: &Value) -> Value {
    let summary = |&job: &usize| {
        let detail = &store.jobs[job].detail;
        let mut summary = detail.pick(&[
            "jobArn",
            "jobId",
            "jobName",
            "jobDefinition",
            "serviceJobType",
            "shareIdentifier",
            "quotaShareName",
            "status",
            "statusReason",
            "createdAt",
            "startedAt",
            "stoppedAt",
            "latestAttempt",
            "arrayProperties",
            "isCancelled",
            "isTerminated",
        ]);
        if detail["container"].mentions("exitCode") {
            summary["container"] = detail["container"].pick(&["exitCode", "reason"]);
        }
        if detail.has("nodeProperties") {
            summary["nodeProperties"] = detail["nodeProperties"].pick(&["numNodes"]);
        } else if detail.has("nodeDetails") {
            summary["nodeProperties"] = detail["nodeDetails"].clone();
        }
        if store.jobs[job].is_array() {
            summary.remove("stoppedAt");
        }
        if store.options.quirks.summaries_omit_definition {
            summary.remove("jobDefinition");
        }
        summary
    };
    json!({"jobSummaryList": jobs.iter().map(summary).collect::<Vec<_>>(), "nextToken": token})
}

impl Store {
    /// Whether Describe accepts this form of a job's ID.
    pub(super) fn describes_by(&self, id: &str) -> bool {
        self.options.quirks.describe_jobs_takes_arns || !id.starts_with("arn:aws")
    }

    fn is_listed(&self, job: usize) -> bool {
        let lags = self.options.quirks.job_listings_lag
            && job >= self.jobs.listed_before
            && self.jobs[job].detail.int("createdAt")
                > Some(self.now - millis(self.options.transition_time));
        !lags && self.is_visible(job)
    }
}
