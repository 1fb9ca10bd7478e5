//! A job's status in words, which conditions and commands share. A ServiceJob's status reads as a Job's.

use std::fmt::Write;

use serde::Deserialize;
use serde_json::{Map, Value};

use crate::kinds::job::{FailedChild, JobStatus};
use crate::selection::is_finished;

/// AWS's codes for a job that blocks its queue, and what to do about each.
const ADVICE: [(&str, &str); 9] = [
    (
        "CAPACITY:INSUFFICIENT_INSTANCE_CAPACITY",
        "Wait, or give the queue more instance types or zones.",
    ),
    (
        "MISCONFIGURATION:COMPUTE_ENVIRONMENT_MAX_RESOURCE",
        "Raise an environment's maxvCPUs, or run a job that asks for less.",
    ),
    (
        "MISCONFIGURATION:JOB_RESOURCE_REQUIREMENT",
        "Add a larger instance type, or run a job that asks for less. AWS can say this while an instance that fits is starting.",
    ),
    (
        "MISCONFIGURATION:EC2_INSTANCE_CONFIGURATION_UNSUPPORTED",
        "Choose instance types that suit the environment's zones and launch template.",
    ),
    (
        "MISCONFIGURATION:SERVICE_ROLE_PERMISSIONS",
        "Correct the policy of the environment's service role.",
    ),
    (
        "MISCONFIGURATION:SERVICE_ENVIRONMENT_MAX_RESOURCE",
        "Raise the service environment's limit, or run a job that asks for less.",
    ),
    (
        "MISCONFIGURATION:QUOTA_MANAGEMENT_LIMIT_EXCEEDED",
        "Raise the quota share's limit, or run a job that asks for less.",
    ),
    (
        "ACTION_REQUIRED",
        "Repair the queue's environments, which are INVALID.",
    ),
    (
        "UNDETERMINED",
        "Check that the environment's instances can start, and can reach ECS.",
    ),
];

fn unpunctuated(text: Option<&String>) -> Option<&str> {
    let text = text?.trim().trim_end_matches('.');
    (!text.is_empty()).then_some(text)
}

/// Continues "It failed". The container's reason is the more telling, so it comes first.
fn cause(code: Option<i32>, container: Option<&String>, status: Option<&String>) -> String {
    let code = code.map(|code| format!(" with exit code {code}"));
    let why = match (unpunctuated(container), unpunctuated(status)) {
        (Some(inner), Some(outer)) if inner != outer => format!("{inner} ({outer})"),
        (inner, outer) => inner.or(outer).unwrap_or("AWS gives no reason").to_owned(),
    };
    format!("{}: {why}", code.unwrap_or_default())
}

impl FailedChild {
    pub fn in_words(&self) -> String {
        let (container, status) = (self.container_reason.as_ref(), self.status_reason.as_ref());
        format!(
            "Child {} failed{}.",
            self.index.unwrap_or_default(),
            cause(self.exit_code, container, status)
        )
    }
}

impl JobStatus {
    /// Reads the fields of a status that are particular to a job of either kind.
    pub fn of(details: &Map<String, Value>) -> Self {
        Self::deserialize(details).unwrap_or_default()
    }

    pub fn is(&self, status: &str) -> bool {
        self.status.as_deref() == Some(status)
    }

    pub fn has_ended(&self) -> bool {
        self.status.as_deref().is_some_and(is_finished)
    }

    /// The number of children, if this is an array's parent.
    pub fn array_size(&self) -> Option<i32> {
        let array = self.array_properties.as_ref()?;
        array.size.filter(|_| array.index.is_none())
    }

    pub fn children_in(&self, status: &str) -> i32 {
        let summary = self.array_properties.as_ref();
        let count = summary.and_then(|it| it.status_summary.as_ref()?.get(status));
        count.copied().unwrap_or(0)
    }

    /// Whether the job, or a child of it, waits for capacity.
    pub fn is_runnable(&self) -> bool {
        self.is("RUNNABLE") || (!self.has_ended() && self.children_in("RUNNABLE") > 0)
    }

    /// What AWS says blocks the job. A code in capitals tells that from the reason of an earlier attempt.
    pub fn blockage(&self) -> Option<&str> {
        let reason = self.status_reason.as_deref()?.trim();
        let code = reason.split(' ').next()?;
        let is_code = code
            .bytes()
            .all(|it| it.is_ascii_uppercase() || it.is_ascii_digit() || b":_".contains(&it))
            && (code.contains([':', '_']) || code == "UNDETERMINED");
        (is_code && self.is_runnable()).then_some(reason)
    }

    /// That, with the way out.
    pub fn blockage_in_words(&self) -> Option<String> {
        let reason = self.blockage()?.trim_end_matches('.');
        let advice = ADVICE.iter().find(|(code, _)| reason.starts_with(code));
        let advice = advice.map_or("", |(_, advice)| advice);
        let words = format!("AWS says that the job is blocked: {reason}. {advice}");
        Some(words.trim_end().to_owned())
    }

    /// Where the job stands, or how it has ended, without its children and without advice.
    pub fn in_words(&self) -> String {
        let status = self.status.as_deref().unwrap_or("unfinished");
        let reason = self.status_reason.as_ref();
        let mut words = match status {
            "SUCCEEDED" => return "The job succeeded.".to_owned(),
            "FAILED" if self.job_id.is_none() => format!(
                "The job was cancelled before it was submitted: {}",
                unpunctuated(reason).unwrap_or_default()
            ),
            "FAILED" => {
                let cause = cause(self.exit_code, self.container_reason.as_ref(), reason);
                format!("The job failed{cause}")
            }
            _ if self.is_terminated.is_some() => {
                format!("The job is {status}, and AWS is terminating it")
            }
            _ => match unpunctuated(reason).filter(|_| self.is_runnable() || self.is("PENDING")) {
                Some(reason) => format!("The job is {status}: {reason}"),
                None => format!("The job is {status}"),
            },
        };
        words.push('.');
        let attempts = self.attempts.iter().flatten().zip(1..);
        let ended = attempts.filter(|(it, _)| it.stopped_at.is_some()).last();
        if let Some((it, number)) = ended.filter(|_| !self.has_ended()) {
            let cause = cause(it.exit_code, it.reason.as_ref(), it.status_reason.as_ref());
            _ = write!(words, " Attempt {number} failed{cause}.");
        }
        if let Some(reason) =
            unpunctuated(self.blocked_reason.as_ref()).filter(|_| self.has_ended())
        {
            _ = write!(words, " Before that it was blocked: {reason}.");
        }
        words
    }

    /// The same, with the first child that failed.
    pub fn summary(&self) -> String {
        match self.failed_children.iter().flatten().next() {
            Some(child) => format!("{} {}", self.in_words(), child.in_words()),
            None => self.in_words(),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn job(mut details: Value) -> JobStatus {
        details["jobID"] = json!("id");
        JobStatus::of(details.as_object().unwrap())
    }

    #[test]
    fn the_real_cause_is_put_into_words() {
        let exited = "Essential container in task exited";
        let attempt = json!({"stoppedAt": "x", "statusReason": "Host EC2 terminated."});
        for (details, expected) in [
            (json!({"status": "RUNNING"}), "The job is RUNNING."),
            (
                json!({"status": "FAILED", "exitCode": 137, "statusReason": exited, "containerReason": "OutOfMemoryError."}),
                "The job failed with exit code 137: OutOfMemoryError (Essential container in task exited).",
            ),
            (
                json!({"status": "FAILED", "containerReason": ""}),
                "The job failed: AWS gives no reason.",
            ),
            (
                json!({"status": "FAILED", "statusReason": "Enough", "blockedReason": "UNDETERMINED - Stuck."}),
                "The job failed: Enough. Before that it was blocked: UNDETERMINED - Stuck.",
            ),
            (
                json!({"status": "RUNNING", "statusReason": "Old", "attempts": [attempt, {}]}),
                "The job is RUNNING. Attempt 1 failed: Host EC2 terminated.",
            ),
            (
                json!({"status": "PENDING", "isTerminated": true}),
                "The job is PENDING, and AWS is terminating it.",
            ),
            (
                json!({"status": "PENDING", "failedChildren": [{"index": 3, "exitCode": 2, "statusReason": "Exited"}]}),
                "The job is PENDING. Child 3 failed with exit code 2: Exited.",
            ),
        ] {
            assert_eq!(job(details).summary(), expected);
        }
    }

    #[test]
    fn a_blockage_is_known_by_its_code() {
        for (status, reason, expected) in [
            ("RUNNABLE", "ACTION_REQUIRED \u{2013} All", Some("INVALID.")),
            ("RUNNABLE", "UNDETERMINED - Blocked", Some("reach ECS.")),
            ("RUNNABLE", "CAPACITY:NEW_CODE - Full.", Some("Full.")),
            ("RUNNABLE", "EC2 instance terminated", None),
            ("RUNNABLE", "Essential container in task exited", None),
            ("RUNNABLE", "", None),
            ("RUNNING", "UNDETERMINED - Blocked", None),
        ] {
            let words = job(json!({"status": status, "statusReason": reason})).blockage_in_words();
            assert_eq!(words.is_some(), expected.is_some(), "{reason}");
            assert!(words.unwrap_or_default().ends_with(expected.unwrap_or("")));
        }
    }
}
