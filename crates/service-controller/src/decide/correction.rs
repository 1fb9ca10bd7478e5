//! Tells a change that was made in AWS from an edit to the spec, and puts it into words.
//!
//! The record has a digest of each value of the spec that AWS has shown. A difference in such a
//! value can only have come from AWS. No write depends on any of this.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use ack_batch_api::conditions::{list, shorten};
use ack_batch_api::{Kind, names};
use ack_batch_aws::Observed;
use ack_batch_aws::diff::{Change, FieldOwnership, leaves, sort_unordered};
use ack_batch_aws::secrets::{Hide, masked};
use serde_json::{Value, json};

use super::action::{Action, Outcome, Write};
use super::drift::{Drift, is_tag};
use super::next::lifecycle;
use super::subject::{Decision, Subject};

/// An Event has room for 1,024 bytes.
const LONGEST_VALUE: usize = 120;

impl Subject<'_> {
    /// Records the values that AWS shows, and which of the differences no edit explains.
    pub(super) fn record_origins(&mut self, current: &Observed, drift: &Drift) {
        let before: HashSet<_> = self.record.synced_values.split(' ').collect();
        let differing: Vec<_> = drift.all().map(place).collect();
        let differing = FieldOwnership::new(&differing, self.ignored());
        let (mut digests, mut synced, mut edited) = (Vec::new(), Vec::new(), Vec::new());
        for (path, value) in values(self.facts.kind, &self.spec) {
            let digest = names::digest(&format!("{path}={value}"))[..8].to_owned();
            let was_synced = before.contains(digest.as_str());
            if was_synced || !(differing.overlaps(&path) || differing.ignores_field(&path)) {
                digests.push(digest);
            }
            if was_synced { &mut synced } else { &mut edited }.push(path);
        }
        // A field that has left the spec is an edit too.
        let kept: HashSet<_> = synced.iter().collect();
        let owned = self.record.owned_fields.iter();
        edited.extend(owned.filter(|path| !kept.contains(path)).cloned());

        let [synced, edited] = [&synced, &edited].map(|paths| FieldOwnership::new(paths, []));
        // Nobody can change a revision, but for its tags.
        let is_frozen = current.revision.is_some() && current.revision == self.record.revision();
        let has_strayed = |change: &&Change| {
            let path = place(change);
            synced.overlaps(&path) && !edited.overlaps(&path) && (is_tag(&path) || !is_frozen)
        };
        let strayed: Vec<_> = drift.all().filter(has_strayed).cloned().collect();
        let is_left = !self.settings.may_update() && drift.all().next().is_some();
        let is_superseded = self.found.iter().any(|it| it.revision > current.revision);
        let record = &mut self.decision.record;
        record.synced_values = digests.join(" ");
        record.drifted = Some(is_left || is_superseded || !strayed.is_empty());
        self.decision.strayed = strayed;
    }

    /// Every difference with its values, in words that do not change with the order of AWS's lists.
    pub(super) fn differences(&self, current: &Observed) -> String {
        let mut sorted = current.clone();
        sort_unordered(&mut sorted.spec);
        let drift = lifecycle(self.facts.kind).drift(self, &sorted);
        list(drift.all().map(with_values))
    }
}

impl Decision {
    /// What this decision's write has put back, if anything.
    pub fn correction(&self, outcome: &Outcome) -> Option<String> {
        let Action::Write(write) = &self.action else {
            return None;
        };
        let update = match &**write {
            Write::Create { .. } if self.record.drifted == Some(true) => {
                let arn = &outcome.created.as_ref()?.arn;
                return Some(format!(
                    "The resource was deleted in AWS, and is made again as {arn}."
                ));
            }
            Write::Revise { update, .. } => outcome.created.as_ref().map(|_| update),
            Write::Update { update, .. } => update.as_ref().filter(|_| outcome.updated),
            _ => None,
        };
        let sent = update.iter().flat_map(|update| &update.changes);
        let sent: HashSet<_> = sent
            .chain(&outcome.tagged)
            .map(|it| it.path.to_string())
            .collect();
        let is_sent = |change: &&Change| sent.contains(&change.path.to_string());
        let corrected = list(self.strayed.iter().filter(is_sent).map(with_values));
        (!corrected.is_empty()).then(|| format!("Put back what was changed in AWS: {corrected}."))
    }
}

/// The values of a spec that can drift, by path. The keys of a list count as one more, at `list[]`.
fn values(kind: Kind, spec: &Value) -> Vec<(String, String)> {
    let mut leaves = leaves(spec);
    let editable = kind.editable_once_submitted();
    leaves.retain(|(path, _)| !kind.runs_once() || editable.contains(&path.fields()[0]));
    let mut lists = BTreeMap::<_, BTreeSet<_>>::new();
    for (list, key) in leaves.iter().flat_map(|(path, _)| path.items()) {
        lists.entry(format!("{list}[]")).or_default().insert(key);
    }
    let lists = lists
        .into_iter()
        .map(|(path, keys)| (path, json!(keys).to_string()));
    let leaves = leaves
        .iter()
        .map(|(path, value)| (path.to_string(), value.to_string()));
    leaves.chain(lists).collect()
}

/// The path of the value that a change is about. An item that only AWS has is about its list's keys.
fn place(change: &Change) -> String {
    match change.path.list().filter(|_| change.to.is_none()) {
        Some(list) => format!("{list}[]"),
        None => change.path.to_string(),
    }
}

fn with_values(change: &Change) -> String {
    let [found, wanted] = [&change.from, &change.to].map(|value| {
        let shown = |value: &Value| masked(&change.path, value, Hide::FreeText).to_string();
        shorten(
            &value.as_ref().map_or("nothing".to_owned(), shown),
            LONGEST_VALUE,
        )
    });
    format!("{} (found {found}, wanted {wanted})", change.path)
}
