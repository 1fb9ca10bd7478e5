//! Finds out whether AWS has refused a request for want of something that it names.

use std::sync::Arc;

use ack_batch_api::Kind;
use serde_json::Value;

use crate::{Observed, Phase, Session, short_name};

impl Session {
    /// The first thing that a request of this kind needs and AWS does not have ready, as a clause.
    /// What cannot be described counts as ready, so that AWS has the last word.
    pub async fn unmet_prerequisite(
        self: &Arc<Self>,
        kind: Kind,
        request: &Value,
    ) -> Option<String> {
        for (needed, id) in named_resources(request) {
            // One revision is enough, and saves reading a definition's history.
            let any_revision = needed.has_revisions() && !id.contains(':');
            let key = format!("{id}{}", if any_revision { ":" } else { "" });
            if let Some(problem) = problem(kind, self.read(needed, &key).await.ok()?.first()) {
                return Some(format!("the {needed} {id} {problem} in {}", self.place()));
            }
        }
        None
    }
}

/// The resources that a request names, each by its key.
pub fn named_resources(request: &Value) -> Vec<(Kind, String)> {
    let name = |id: &Value| {
        id.as_str()
            .map(short_name)
            .filter(|it| !it.is_empty())
            .map(str::to_owned)
    };
    let queue = name(&request["jobQueue"]);
    let share = queue.as_ref().zip(name(&request["quotaShareName"]));
    let mut all = vec![
        (Kind::JobQueue, queue.clone()),
        (
            Kind::QuotaShare,
            share.map(|(queue, share)| format!("{queue}/{share}")),
        ),
        (Kind::JobDefinition, name(&request["jobDefinition"])),
        (
            Kind::SchedulingPolicy,
            name(&request["schedulingPolicyARN"]),
        ),
    ];
    for (kind, list, member) in [
        (
            Kind::ComputeEnvironment,
            "/computeEnvironmentOrder",
            "computeEnvironment",
        ),
        (
            Kind::ServiceEnvironment,
            "/serviceEnvironmentOrder",
            "serviceEnvironment",
        ),
        (
            Kind::ConsumableResource,
            "/consumableResourcePropertiesOverride/consumableResourceList",
            "consumableResource",
        ),
        (
            Kind::ConsumableResource,
            "/consumableResourceProperties/consumableResourceList",
            "consumableResource",
        ),
    ] {
        let items = request.pointer(list).and_then(Value::as_array);
        // AWS takes no more than this many of any of them.
        let items = items.into_iter().flatten().take(5);
        all.extend(items.map(|item| (kind, name(&item[member]))));
    }
    let named = all.into_iter().filter_map(|(kind, key)| Some((kind, key?)));
    named.collect()
}

/// Why a resource is of no use to one of the kind `user`, if it is not.
fn problem(user: Kind, found: Option<&Observed>) -> Option<String> {
    let Some(found) = found else {
        return Some("does not exist".to_owned());
    };
    // Only a job needs its queue enabled, and only a job can join one that is being updated.
    let detail = match found.phase {
        _ if user.runs_once() && found.is_disabled() => "state",
        Phase::Updating if user.runs_once() => return None,
        Phase::Available | Phase::Finished => return None,
        _ => "status",
    };
    Some(format!("is {}", found.detail(detail)?))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_request_needs_what_it_names() {
        let arn = |path| format!("arn:aws:batch:eu-west-1:111122223333:{path}");
        let job =
            json!({"jobQueue": arn("job-queue/q"), "jobDefinition": arn("job-definition/d:3")});
        let order = json!([{"computeEnvironment": "a"}, {"computeEnvironment": "b"}]);
        for (request, expected) in [
            (job, "JobQueue q, JobDefinition d:3"),
            (
                json!({"jobQueue": "q", "quotaShareName": "s"}),
                "JobQueue q, QuotaShare q/s",
            ),
            (
                json!({"computeEnvironmentOrder": order, "schedulingPolicyARN": ""}),
                "ComputeEnvironment a, ComputeEnvironment b",
            ),
            (json!({"priority": 1}), ""),
        ] {
            let named = named_resources(&request).into_iter();
            let named: Vec<_> = named.map(|(kind, key)| format!("{kind} {key}")).collect();
            assert_eq!(named.join(", "), expected);
        }
    }

    #[test]
    fn what_is_ready_depends_on_who_needs_it() {
        for (user, status, state, expected) in [
            (Kind::Job, "VALID", "ENABLED", None),
            (Kind::Job, "VALID", "DISABLED", Some("is DISABLED")),
            (Kind::Job, "UPDATING", "ENABLED", None),
            (Kind::Job, "CREATING", "ENABLED", Some("is CREATING")),
            (Kind::JobQueue, "VALID", "DISABLED", None),
            (Kind::JobQueue, "UPDATING", "ENABLED", Some("is UPDATING")),
            (Kind::JobQueue, "INVALID", "ENABLED", Some("is INVALID")),
        ] {
            let found = Observed {
                phase: Phase::of(Some(status)).unwrap(),
                details: crate::convert::members(json!({"status": status, "state": state})),
                ..Observed::default()
            };
            assert_eq!(problem(user, Some(&found)).as_deref(), expected);
        }
        assert_eq!(problem(Kind::Job, None).unwrap(), "does not exist");
    }
}
