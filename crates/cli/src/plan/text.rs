//! A plan as lines for people.

use ack_batch_aws::diff::Change;
use ack_batch_plan::Outcome;
use ack_batch_service_controller::PlannedAction;
use anstyle::{AnsiColor, Style};
use serde_json::Value;

use super::{Action, Report};
use crate::output::plain;

const GREEN: Style = AnsiColor::Green.on_default();
const YELLOW: Style = AnsiColor::Yellow.on_default();
const RED: Style = AnsiColor::Red.on_default();
const DIM: Style = Style::new().dimmed();

/// Each starts with words or a sign of ours, and may then hold any character.
pub(super) type Lines = Vec<(Style, String)>;

pub(super) fn render(report: &Report, colour: bool) -> String {
    let show =
        |change: &Change| [&change.from, &change.to].map(|it| it.as_ref().map(Value::to_string));
    let mut lines: Lines = report.shown().flat_map(|it| object(it, show)).collect();
    lines.extend(about_input(report));
    if !lines.is_empty() {
        lines.push(Default::default());
    }
    lines.extend(caveat(report).map(|it| (YELLOW, it)));
    lines.push((Style::new().bold(), summary(report)));
    let line = |(style, text): &(Style, String)| {
        let style = if colour { *style } else { Style::new() };
        format!("{style}{}{style:#}\n", plain(text))
    };
    lines.iter().map(line).collect()
}

/// `show` gives the text of a change's two values.
pub(super) fn object(outcome: &Outcome, show: impl Fn(&Change) -> [Option<String>; 2]) -> Lines {
    let preview = &outcome.preview;
    let mut lines = vec![heading(outcome)];
    for change in &preview.changes {
        let [from, to] = show(change).map(|it| it.unwrap_or("(unset)".to_owned()));
        let values = if preview.current.is_none() && change.from.is_none() {
            to
        } else {
            format!("{from} -> {to}")
        };
        lines.push((Style::new(), format!("    {}: {values}", change.path)));
    }
    if let PlannedAction::Refused(note) = &preview.action {
        lines.push((RED, format!("    {}: {note}", note.reason)));
    }
    lines.extend(
        outcome
            .warnings
            .iter()
            .map(|it| (YELLOW, format!("    warning: {it}"))),
    );
    lines.extend(
        preview
            .notes
            .iter()
            .map(|it| (DIM, format!("    note: {it}"))),
    );
    if !preview.only_in_aws.is_empty() {
        let fate = match preview.action {
            PlannedAction::BlueGreen => "not given to a successor",
            _ => "left there unless this object once set it",
        };
        lines.push((DIM, format!("    note: Only in AWS, and {fate}:")));
    }
    for change in &preview.only_in_aws {
        let [value, _] = show(change).map(Option::unwrap_or_default);
        lines.push((DIM, format!("      {}: {value}", change.path)));
    }
    lines
}

fn heading(outcome: &Outcome) -> (Style, String) {
    let action = Action::of(&outcome.preview.action);
    let (sign, style) = match action {
        Action::Nothing => ('=', DIM),
        Action::Create | Action::SubmitsJob => ('+', GREEN),
        Action::TagsOnly | Action::InPlace | Action::NewRevision => ('~', YELLOW),
        Action::ReplacesInstances | Action::CancelsJob => ('!', RED),
        Action::BlueGreen => ('>', YELLOW),
        Action::Releases => ('-', YELLOW),
        Action::Deletes => ('-', RED),
        Action::Refused => ('x', RED),
    };
    let remark = match (outcome.jobs_at_risk, outcome.jobs_in_the_way) {
        (Some(jobs), _) => {
            let doubt = if action == Action::ReplacesInstances {
                ""
            } else {
                "may replace instances, with "
            };
            format!(" ({doubt}{} at risk)", counted(jobs, "running job"))
        }
        (_, Some(jobs @ 1..)) => format!(" ({} in the way)", counted(jobs, "job")),
        _ if action == Action::Releases => " (the resource stays in AWS)".to_owned(),
        _ if outcome.is_removed && action != Action::Deletes => {
            " (the manifest is removed)".to_owned()
        }
        _ => String::new(),
    };
    (
        style,
        format!("{sign} {}: {}{remark}", outcome.manifest, action.in_words()),
    )
}

/// The objects that were skipped, and why the input may not be what is applied.
pub(super) fn about_input(report: &Report) -> Lines {
    let warnings = report
        .input
        .warnings
        .iter()
        .map(|it| (YELLOW, format!("warning: {it}")));
    let skipped = report.input.skipped.iter().map(|it| {
        let what = if it.is_removed {
            "removed, and not planned"
        } else {
            "not planned"
        };
        (DIM, format!("? {it}: {what}"))
    });
    warnings.chain(skipped).collect()
}

pub(super) fn counted(count: impl std::fmt::Display, noun: &str) -> String {
    let count = count.to_string();
    format!("{count} {noun}{}", if count == "1" { "" } else { "s" })
}

/// What a plan without a base cannot see.
pub(super) fn caveat(report: &Report) -> Option<String> {
    let unsure = report
        .outcomes
        .iter()
        .filter(|it| !it.preview.only_in_aws.is_empty());
    let unsure = match unsure.count() {
        0 => String::new(),
        count => format!(
            " For {}, AWS has values that the manifest lacks.",
            counted(count, "object")
        ),
    };
    report.input.base.is_none().then(|| {
        format!("Without --base or --base-ref, this plan cannot see a field or an object that was removed.{unsure}")
    })
}

pub(super) fn summary(report: &Report) -> String {
    let counts = Action::ALL[1..].iter().map(|it| (report.count(*it), it));
    let counts = counts.filter(|(count, _)| *count > 0);
    let mut parts: Vec<_> = counts
        .map(|(count, it)| format!("{count} {}", it.in_words()))
        .collect();
    if parts.is_empty() {
        parts.push(
            if report.is_uncertain() {
                "no changes that plan can see"
            } else {
                "no changes"
            }
            .to_owned(),
        );
    }
    let of_objects = report.outcomes.iter().map(|it| it.warnings.len());
    let warnings = of_objects.sum::<usize>() + report.input.warnings.iter().count();
    parts.extend((warnings > 0).then(|| counted(warnings, "warning")));
    let others = match report.input.others {
        0 => String::new(),
        count => format!(" Skipped {} of other kinds.", counted(count, "object")),
    };
    format!(
        "Plan for {}: {}.{others}",
        counted(report.outcomes.len(), "object"),
        parts.join(", ")
    )
}
