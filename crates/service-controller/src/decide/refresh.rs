//! One update for each new value of the annotation `refresh`, and what to say of images.

use ack_batch_api::annotations::{REFRESH, REPLACEMENT};
use ack_batch_api::conditions::{Note, Reason};
use ack_batch_api::rollout::Refresh;
use ack_batch_aws::diff::{Change, Path};
use ack_batch_aws::{Effect, Observed, Phase, Update, has_images, needs_successor, resource};

use super::action::Outcome;
use super::drift::Drift;
use super::subject::Subject;
use crate::Record;

const FLAG: &str = "updateToLatestImageVersion";

/// The record for an environment that has just become the object's, and needs nothing for this value.
pub(super) fn starting_at(value: Option<String>) -> Refresh {
    Refresh {
        value: value.unwrap_or_default(),
        unconfirmed: false,
        took_latest_image: true,
    }
}

/// The value that an update is the refresh for, if it is one.
pub(super) fn refreshed_by(update: &Update) -> Option<&str> {
    let mut changes = update.changes.iter();
    let change = changes.find(|it| it.path.fields() == [REFRESH])?;
    change.to.as_ref()?.as_str()
}

/// Replacing instances twice could end jobs, so an update that may have been applied counts.
pub(super) fn record_outcome(record: &mut Record, update: &Update, outcome: &Outcome) {
    let may_be_applied = outcome.updated || outcome.update_unclear;
    let Some(refresh) = record.refresh.as_mut().filter(|_| may_be_applied) else {
        return;
    };
    refresh.took_latest_image |= update.effect == Effect::ReplacesInstances;
    if let Some(value) = refreshed_by(update) {
        (refresh.value, refresh.unconfirmed) = (value.to_owned(), !outcome.updated);
    }
}

impl Subject<'_> {
    /// The refresh that is due, as a difference. Without a record there is none: the value that an
    /// object has when it binds is the one that it starts from.
    pub(super) fn due_refresh(&self, current: &Observed) -> Option<Change> {
        let last = &self.record.refresh.as_ref()?.value;
        let asked = self.settings.refresh.as_ref().filter(|it| *it != last)?;
        has_images(current).then(|| Change {
            path: Path::default().field(REFRESH),
            from: (!last.is_empty()).then(|| last.as_str().into()),
            to: Some(asked.as_str().into()),
        })
    }

    /// Whether the status has come back without its record. It does once after an upgrade, and
    /// every time if the CRD is older than the controller.
    pub(super) fn lacks_refresh_record(&self) -> bool {
        self.record.refresh.is_none() && self.record.detail("status").is_some()
    }

    pub(super) fn record_images(&mut self, current: &Observed, drift: &Drift) {
        let is_flagged = self.spec["computeResources"][FLAG] == true;
        let asked = self.settings.refresh.clone();
        let starting = starting_at(asked.clone()).into();
        let refresh = self.decision.record.refresh.get_or_insert(starting);
        refresh.took_latest_image &= is_flagged;
        // With no later write of ours, that update can only be the refresh.
        refresh.unconfirmed &=
            current.phase != Phase::Updating || self.record.unconfirmed.is_some();
        if let Some(asked) = asked.filter(|_| !has_images(current)) {
            refresh.value = asked;
        }
        let refresh = refresh.clone();
        if needs_successor(current, &drift.update).is_empty() {
            let advisories = self.image_advisories(current, &refresh);
            self.decision.advisories.extend(advisories);
        }
    }

    fn image_advisories(&self, current: &Observed, refresh: &Refresh) -> Vec<Note> {
        let is_asked = self.settings.refresh.is_some();
        let is_fixed = resource(self.facts.kind).update_limit(current).is_some();
        let remedy = if is_fixed && !self.settings.blue_green {
            format!(
                "set the annotation {REPLACEMENT} to blue-green, and give {REFRESH} a new value"
            )
        } else {
            format!("give the annotation {REFRESH} a new value")
        };
        let is_idle = self.spec["computeResources"][FLAG] == true && !refresh.took_latest_image;
        let is_behind = current.detail("imageStatus") == Some("UPDATE_AVAILABLE");
        let all = [
            (refresh.unconfirmed, Reason::RefreshUnconfirmed.because(format!(
                "It is unknown whether AWS took the update for the refresh {:?}, so that is not sent again. \
                 To be sure, {remedy}.",
                refresh.value
            ))),
            (is_asked && self.lacks_refresh_record(), outdated_crd(REFRESH)),
            (is_asked && !has_images(current), Reason::RefreshIgnored.because(format!(
                "Only an EC2 or Spot environment has an image to refresh. Remove the annotation {REFRESH}."
            ))),
            (is_idle && has_images(current), Reason::RefreshIgnored.because(format!(
                "{FLAG} alone has had no effect: it goes only with an edit that replaces the instances. \
                 To take the latest image now, {remedy}."
            ))),
            (is_behind && current.phase != Phase::Updating, Reason::NewerImage.because(format!(
                "AWS has a newer image than this environment uses. To take it, {remedy}."
            ))),
        ];
        let holding = all.into_iter().filter(|(holds, _)| *holds);
        holding.map(|(_, note)| note).collect()
    }
}

pub(super) fn outdated_crd(annotation: &str) -> Note {
    Reason::UnsupportedFields.because(format!(
        "The annotation {annotation} needs status.refresh and status.rollout. If this lasts, upgrade the CRDs."
    ))
}
