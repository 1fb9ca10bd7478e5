//! Explains a job that waits or has failed, from AWS or else from the cluster.

mod findings;
mod gather;

use std::cell::RefCell;

use ack_batch_api::conditions::{READY, Reason};

use self::gather::Gatherer;
use crate::{Account, Console, JobObject, LogRequest, Namespace, logs};

const LOG_LINES: usize = 10;

/// Collects a log instead of printing it.
#[derive(Default)]
struct Excerpt(RefCell<Vec<String>>);

impl Console for Excerpt {
    fn log(&self, line: &str) -> anyhow::Result<bool> {
        self.0.borrow_mut().push(format!("  {line}"));
        Ok(true)
    }

    fn note(&self, _text: &str) {}

    fn progress(&self, _text: &str) {}
}

/// The lines of the explanation. Whatever cannot be read is one of them.
pub async fn why(
    namespace: &Namespace,
    object: &JobObject,
    account: Result<&Account, &anyhow::Error>,
) -> Vec<String> {
    if object.job.status.is_none() || object.job.job_id.is_none() {
        let advisory = object.advisory().map(str::to_owned);
        return [object.message()].into_iter().chain(advisory).collect();
    }
    let findings = Gatherer::run(namespace, object, account.ok()).await;
    let mut lines = findings.lines(jiff::Timestamp::now());

    // The findings are about the job. The controller may have trouble of its own.
    let of_job = [Reason::InProgress, Reason::Failed, Reason::Succeeded];
    let ready = object.status.condition(READY);
    let trouble = ready.filter(|it| !of_job.iter().any(|reason| it.is_because(*reason)));
    lines.extend(trouble.map(|it| format!("The controller says: {}", it.message)));
    // The findings have the blockage as it is now.
    let blockage = object.job.blockage_in_words();
    let advisory = object
        .advisory()
        .map(|it| it.replace(&blockage.unwrap_or_default(), ""));
    lines.extend(
        advisory
            .map(|it| it.trim().to_owned())
            .filter(|it| !it.is_empty()),
    );

    let job = &findings.job;
    let failed = job.failed_children.iter().flatten().next();
    let has_run = job.started_at.is_some() || job.attempts.is_some();
    let is_telling = if job.array_size().is_some() {
        failed.is_some()
    } else {
        has_run && !job.is("SUCCEEDED")
    };
    match account {
        Err(error) => lines.push(format!(
            "This is what the cluster knows. AWS was not asked: {error:#}"
        )),
        Ok(_) if is_telling => {
            let (excerpt, mut request) = (Excerpt::default(), LogRequest::default());
            (request.tail, request.choice.index) =
                (Some(LOG_LINES), failed.and_then(|it| it.index));
            let whose = request
                .choice
                .index
                .map_or("its".to_owned(), |it| format!("child {it}'s"));
            let read = logs(object, None, account, request, &excerpt).await;
            let excerpt = excerpt.0.into_inner();
            lines.push(match read {
                Ok(()) if excerpt.is_empty() => format!("There is nothing in {whose} log."),
                Ok(()) => format!("The last lines of {whose} log:"),
                Err(error) => format!("No log: {error:#}"),
            });
            lines.extend(excerpt);
        }
        Ok(_) => {}
    }
    lines
}
