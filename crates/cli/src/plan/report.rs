//! A plan as text for people, and as JSON for programs.

use ack_batch_aws::Effect;
use ack_batch_aws::diff::Change;
use ack_batch_service_controller::PlannedAction;
use anstyle::{AnsiColor, Style};
use serde_json::{Map, Value, json};

use super::compare::Outcome;
use crate::output::plain;

/// The actions as JSON spells them, in the order of the summary.
const ACTIONS: [&str; 8] = [
    "create",
    "tags-only",
    "in-place",
    "new-revision",
    "replaces-instances",
    "submits-job",
    "refused",
    "nothing",
];

const GREEN: Style = AnsiColor::Green.on_default();
const YELLOW: Style = AnsiColor::Yellow.on_default();
const RED: Style = AnsiColor::Red.on_default();
const DIM: Style = Style::new().dimmed();

/// An action's name, sign and colour.
fn look(action: &PlannedAction) -> (&'static str, char, Style) {
    match action {
        PlannedAction::Nothing => ("nothing", '=', DIM),
        PlannedAction::Create => ("create", '+', GREEN),
        PlannedAction::Submit => ("submits-job", '+', GREEN),
        PlannedAction::TagsOnly => ("tags-only", '~', YELLOW),
        PlannedAction::Update(Effect::InPlace) => ("in-place", '~', YELLOW),
        PlannedAction::Update(Effect::NewRevision) => ("new-revision", '~', YELLOW),
        PlannedAction::Update(Effect::ReplacesInstances) => ("replaces-instances", '!', RED),
        PlannedAction::Refused(_) => ("refused", 'x', RED),
    }
}

pub fn action_name(action: &PlannedAction) -> &'static str {
    look(action).0
}

fn in_words(action: &str) -> String {
    action.replace("-job", " a job").replace('-', " ")
}

fn counts(outcomes: &[Outcome]) -> impl Iterator<Item = (&'static str, usize)> {
    ACTIONS.into_iter().map(|action| {
        let those = outcomes
            .iter()
            .filter(|outcome| action_name(&outcome.preview.action) == action);
        (action, those.count())
    })
}

struct Page {
    text: String,
    colour: bool,
}

impl Page {
    fn line(&mut self, style: Style, text: &str) {
        let style = if self.colour { style } else { Style::new() };
        self.text += &[style.to_string(), plain(text), format!("{style:#}\n")].concat();
    }

    fn outcome(&mut self, outcome: &Outcome) {
        let Outcome {
            manifest, preview, ..
        } = outcome;
        let (action, sign, style) = look(&preview.action);
        let risk = match outcome.jobs_at_risk {
            None => String::new(),
            Some(1) => " (1 running job at risk)".to_owned(),
            Some(jobs) => format!(" ({jobs} running jobs at risk)"),
        };
        self.line(
            style,
            &format!("{sign} {manifest}: {}{risk}", in_words(action)),
        );
        for change in &preview.changes {
            let show = |value: &Option<Value>| {
                value
                    .as_ref()
                    .map_or("(unset)".to_owned(), Value::to_string)
            };
            let text = format!(
                "    {}: {} -> {}",
                change.path,
                show(&change.from),
                show(&change.to)
            );
            self.line(Style::new(), &text);
        }
        if let PlannedAction::Refused(note) = &preview.action {
            self.line(RED, &format!("    {}: {note}", note.reason));
        }
        for note in &preview.notes {
            self.line(DIM, &format!("    note: {note}"));
        }
        if !preview.only_in_aws.is_empty() {
            self.line(
                DIM,
                "    note: Only in AWS, and left there unless this object once set it:",
            );
        }
        for change in &preview.only_in_aws {
            self.line(
                DIM,
                &format!("      {}: {}", change.path, json!(change.from)),
            );
        }
    }
}

pub(super) fn text(outcomes: &[Outcome], skipped: usize, colour: bool) -> String {
    let mut page = Page {
        text: String::new(),
        colour,
    };
    for outcome in outcomes {
        page.outcome(outcome);
    }
    let changed = counts(outcomes).filter(|(action, count)| *action != "nothing" && *count > 0);
    let changed: Vec<_> = changed
        .map(|(action, count)| format!("{count} {}", in_words(action)))
        .collect();
    let changed = if changed.is_empty() {
        "no changes".to_owned()
    } else {
        changed.join(", ")
    };
    let objects = |count| format!("{count} object{}", if count == 1 { "" } else { "s" });
    let others = (skipped > 0).then(|| format!(" Skipped {} of other kinds.", objects(skipped)));
    if !outcomes.is_empty() {
        page.text.push('\n');
    }
    let summary = format!(
        "Plan for {}: {changed}.{}",
        objects(outcomes.len()),
        others.unwrap_or_default()
    );
    page.line(Style::new().bold(), &summary);
    page.text
}

pub(super) fn json(outcomes: &[Outcome], skipped: usize) -> Value {
    let objects: Vec<_> = outcomes.iter().map(object).collect();
    let summary: Map<_, _> = counts(outcomes)
        .map(|(action, count)| (action.to_owned(), count.into()))
        .collect();
    json!({"objects": objects, "summary": summary, "skipped": skipped})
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
    json!({
        "kind": manifest.kind.name(),
        "namespace": manifest.namespace,
        "name": manifest.name,
        "file": manifest.file,
        "line": manifest.line,
        "arn": preview.current.as_ref().map(|current| &current.arn),
        "action": action_name(&preview.action),
        "changes": changes(&preview.changes),
        "onlyInAWS": changes(&preview.only_in_aws),
        "runningJobsAtRisk": outcome.jobs_at_risk,
        "refusal": refusal,
        "notes": preview.notes,
    })
}
