//! Finds in AWS the one resource that a request means.

use std::sync::Arc;

use ack_batch_api::Kind;
use ack_batch_api::arn::short_name;
use ack_batch_api::conditions::{Note, Reason, list};
use ack_batch_aws::{Observed, Phase, Session, tags};

use crate::policy::Allowance;
use crate::request::Request;

pub(crate) struct Found {
    pub resource: Observed,
    /// The resource itself, or the newest revision of its name, if that has an owner tag.
    pub tagged: Option<Observed>,
}

impl Found {
    /// The highest revision, or the one asked for, of all that AWS has under a key.
    pub fn among(mut all: Vec<Observed>, revision: Option<i32>) -> Option<Self> {
        all.retain(|found| found.phase != Phase::Deleting);
        all.sort_by_key(|found| found.revision);
        let tagged = tags::tagged(&all).cloned();
        let wanted = |found: &Observed| revision.is_none() || found.revision == revision;
        let resource = all.into_iter().rfind(wanted)?;
        Some(Self { resource, tagged })
    }
}

/// Finds only what each of `allowances` allows.
pub(crate) async fn find(
    aws: &Arc<Session>,
    request: &Request,
    allowances: &[Allowance],
) -> Result<Found, Note> {
    for allowance in allowances {
        allowance.check_request(request)?;
    }
    let (kind, identity) = (request.blueprint.kind, &request.identity);
    let (queue, job_name) = request
        .job_name
        .as_ref()
        .map(|(queue, name)| (queue.as_str(), name.as_str()))
        .unzip();
    let key = identity.key.as_deref().or(job_name).unwrap_or_default();
    let all = if let Some(queue) = queue.filter(|_| identity.key.is_none()) {
        by_name(aws, request, queue, key).await?
    } else {
        let read = aws.look_up(kind, key, identity.revision);
        read.await.map_err(|error| error.note())?
    };
    let found = Found::among(all, identity.revision).ok_or_else(|| not_found(aws, request, key))?;
    let resource = &found.resource;
    for allowance in allowances {
        allowance.check_found(resource, "spec.aws")?;
    }
    let agrees = job_name.is_none_or(|name| name == resource.name || name == resource.key)
        && queue.is_none_or(|queue| {
            queue.is_empty() || resource.detail("jobQueue") == Some(short_name(queue))
        });
    if !agrees {
        return Err(Reason::InvalidIdentifier.because(format!(
            "The identifiers disagree: {} is the job {:?} in the queue {}. Correct or remove one.",
            resource.arn,
            resource.name,
            resource.detail("jobQueue").unwrap_or_default()
        )));
    }
    Ok(found)
}

async fn by_name(
    aws: &Arc<Session>,
    request: &Request,
    queue: &str,
    name: &str,
) -> Result<Vec<Observed>, Note> {
    let kind = request.blueprint.kind;
    let mut jobs = match aws.jobs_named(kind, queue, name, None).await {
        Err(error) if error.says_missing() => Vec::new(),
        result => result.map_err(|error| error.note())?,
    };
    jobs.sort_by(|a, b| a.key.cmp(&b.key));
    match jobs.len() {
        0 if is_like_an_id(name) => aws.read(kind, name).await.map_err(|error| error.note()),
        0 if lacks_queue(aws, queue).await => Err(Reason::NotFound.because(format!(
            "There is no job queue {queue} in {}. Correct spec.aws.additionalKeys.jobQueue; the job is adopted if it appears.",
            aws.place()
        ))),
        0 | 1 => Ok(jobs),
        _ => Err(Reason::AmbiguousName.because(format!(
            "Several jobs in the queue {queue} are called {name}: {}. Put the ID of one in spec.aws.nameOrID.",
            list(jobs.iter().map(|job| &job.key))
        ))),
    }
}

/// AWS lists the jobs of a queue that does not exist as none.
async fn lacks_queue(aws: &Arc<Session>, queue: &str) -> bool {
    let found = aws.read(Kind::JobQueue, short_name(queue)).await;
    found.is_ok_and(|found| found.is_empty())
}

fn is_like_an_id(text: &str) -> bool {
    text.len() >= 36
        && text
            .bytes()
            .take(36)
            .all(|byte| byte.is_ascii_hexdigit() || byte == b'-')
}

fn not_found(aws: &Session, request: &Request, key: &str) -> Note {
    let kind = request.blueprint.kind;
    let what = match (request.identity.revision, &request.job_name) {
        (Some(revision), _) => format!("ACTIVE {kind} {key}:{revision}"),
        (None, Some((queue, _))) if !queue.is_empty() => {
            format!("{kind} {key} on the queue {queue}")
        }
        _ if kind.has_revisions() => format!("ACTIVE {kind} {key}"),
        _ => format!("{kind} {key}"),
    };
    let maybe_a_name = kind.runs_once() && request.job_name.is_none() && !is_like_an_id(key);
    let hint = if maybe_a_name {
        " To find a job by its name, add spec.aws.additionalKeys.jobQueue."
    } else {
        ""
    };
    Reason::NotFound.because(format!(
        "There is no {what} in {}. It is adopted if it appears.{hint}",
        aws.place()
    ))
}
