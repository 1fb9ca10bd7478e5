//! A plan as JSON, for programs.

use ack_batch_api::{GROUP, VERSION, crossplane};
use ack_batch_aws::diff::Change;
use ack_batch_plan::{Outcome, Skipped};
use ack_batch_service_controller::PlannedAction;
use serde_json::{Value, json};

use super::{Action, Report};

pub(super) fn render(report: &Report) -> Value {
    let input = report.input;
    let summary = Action::ALL.map(|action| (action.name(), report.count(action)));
    json!({
        "objects": report.shown().map(object).collect::<Value>(),
        "summary": Value::from_iter(summary),
        "skipped": input.others,
        "skippedBatchObjects": input.skipped.iter().map(skipped).collect::<Value>(),
        "hasBase": input.base.is_some(),
        "uncertain": report.is_uncertain(),
        "warnings": input.warnings.iter().collect::<Vec<_>>(),
    })
}

fn skipped(object: &Skipped) -> Value {
    json!({
        "apiVersion": object.api_version,
        "kind": object.kind,
        "name": object.name,
        "file": object.file,
        "line": object.line,
        "removed": object.is_removed,
    })
}

fn object(outcome: &Outcome) -> Value {
    let Outcome {
        manifest, preview, ..
    } = outcome;
    let changes = |changes: &[Change]| -> Value {
        let entry = |change: &Change| json!({"path": change.path.to_string(), "aws": change.from, "manifest": change.to});
        changes.iter().map(entry).collect()
    };
    let refusal = match &preview.action {
        PlannedAction::Refused(note) => {
            json!({"reason": note.reason.word(), "message": note.message})
        }
        _ => Value::Null,
    };
    let (group, namespace, name) = match &manifest.front {
        Some(front) => (crossplane::GROUP, "", front),
        None => (GROUP, &*manifest.namespace, &manifest.name),
    };
    json!({
        "apiVersion": format!("{group}/{VERSION}"),
        "kind": manifest.kind.name(),
        "namespace": namespace,
        "name": name,
        "file": manifest.file,
        "line": manifest.line,
        "removed": outcome.is_removed,
        "arn": preview.current.as_ref().map(|current| &current.arn),
        "action": Action::of(&preview.action).name(),
        "changes": changes(&preview.changes),
        "onlyInAWS": changes(&preview.only_in_aws),
        "runningJobsAtRisk": outcome.jobs_at_risk,
        "jobsInTheWay": outcome.jobs_in_the_way,
        "refusal": refusal,
        "uncertain": outcome.is_uncertain,
        "warnings": outcome.warnings,
        "notes": preview.notes,
    })
}
