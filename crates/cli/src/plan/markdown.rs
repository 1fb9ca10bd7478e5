//! A plan as a comment on a pull request.
//!
//! All that comes from users or from AWS is in a code block, where no markup, link or mention works.
//! No line there can end the block: each starts with our own text, and has its line breaks escaped.

use ack_batch_api::conditions::shorten;
use ack_batch_aws::diff::Change;
use ack_batch_aws::secrets::{self, Hide};
use ack_batch_plan::Outcome;

use super::text::{self, Lines, counted};
use super::{Action, Report};

/// GitHub takes 65,536 characters, and the rest is for the summary and the fences.
const ROOM: usize = 60_000;
const LONGEST_VALUE: usize = 300;
const LONGEST_LINE: usize = 1200;
const MOST_LINES: usize = 40;

pub(super) fn render(report: &Report) -> String {
    let (mut changed, unchanged): (Vec<_>, Vec<_>) =
        report.shown().partition(|it| !it.is_unchanged());
    // What does not fit is cut from the end.
    changed.sort_by_key(|it| {
        let action = Action::of(&it.preview.action);
        (
            !action.is_grave(),
            it.warnings.is_empty(),
            action == Action::Nothing,
        )
    });
    let mut page = Page {
        paragraphs: vec![format!("### {}", text::summary(report))],
        room: ROOM,
    };
    page.paragraphs
        .extend(text::caveat(report).map(|it| format!("> **{it}**")));
    page.block(vec![text::about_input(report)]);
    page.block(changed.into_iter().map(object).collect());
    if !unchanged.is_empty() {
        let count = counted(unchanged.len(), "unchanged object");
        page.paragraphs
            .push(format!("<details><summary>{count}</summary>"));
        page.block(unchanged.into_iter().map(object).collect());
        page.paragraphs.push("</details>".to_owned());
    }
    page.paragraphs.join("\n\n") + "\n"
}

fn object(outcome: &Outcome) -> Lines {
    text::object(outcome, |change: &Change| {
        let mask = |value| secrets::masked(&change.path, value, Hide::Suspects).to_string();
        let values = [&change.from, &change.to].map(|it| it.as_ref().map(mask));
        // Long values are shown from just before they differ.
        let [from, to] = values
            .each_ref()
            .map(|it| it.as_deref().unwrap_or_default());
        let same = from
            .bytes()
            .zip(to.bytes())
            .take_while(|(a, b)| a == b)
            .count();
        let skipped = if same > LONGEST_VALUE / 2 {
            same - LONGEST_VALUE / 4
        } else {
            0
        };
        let cut = |text: String| match text.floor_char_boundary(skipped) {
            0 => shorten(&text, LONGEST_VALUE),
            start => format!("...{}", shorten(&text[start..], LONGEST_VALUE)),
        };
        values.map(|it| it.map(cut))
    })
}

struct Page {
    paragraphs: Vec<String>,
    room: usize,
}

impl Page {
    fn block(&mut self, parts: Vec<Lines>) {
        let (mut body, mut left) = (String::new(), parts.len());
        for part in parts.into_iter().map(fitted) {
            let Some(room) = self.room.checked_sub(part.len()) else {
                break;
            };
            (self.room, left) = (room, left - 1);
            body += &part;
        }
        if !body.is_empty() {
            self.paragraphs.push(format!("```diff\n{body}```"));
        }
        if left > 0 {
            let rest = counted(left, "more object");
            self.paragraphs.push(format!(
                "There is no room here for {rest}. The text output has all."
            ));
        }
    }
}

/// Cuts from the middle, since the reasons and the warnings come after the fields.
fn fitted(lines: Lines) -> String {
    // A message may quote a value, as a kustomization's URL with a password.
    let safe = |(_, line): (_, String)| shorten(&secrets::scrubbed(&line), LONGEST_LINE) + "\n";
    let mut lines: Vec<_> = lines.into_iter().map(safe).collect();
    if let Some(surplus @ 1..) = lines.len().checked_sub(MOST_LINES) {
        let middle = MOST_LINES / 2;
        lines.splice(
            middle..middle + surplus,
            [format!("    ({})\n", counted(surplus, "more line"))],
        );
    }
    lines.concat()
}
