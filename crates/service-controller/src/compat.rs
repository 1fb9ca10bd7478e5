//! What earlier releases made public in `decide`, in terms of today's decision.

#![expect(deprecated, reason = "these are the released names")]

use std::time::Duration;

use ack_batch_api::annotations::Settings;
use ack_batch_api::conditions::Note;
use ack_batch_api::status::Status;
use ack_batch_api::{Identity, Kind, Standing, StringMap};
use ack_batch_aws::diff::Change;
use ack_batch_aws::{Observed, Update};
use ack_batch_runtime::Key;
use jiff::Timestamp;
use serde_json::Value;

use crate::decide::next::lifecycle;
use crate::decide::subject::Subject;
use crate::decide::{Drift, Preview};
use crate::{Location, ObjectId, PlannedAction, Record, Targets, Verdict, Write};

#[deprecated(note = "renamed to `PlannedAction`, at the crate's root")]
pub type Action = PlannedAction;

#[deprecated(note = "use `Facts` and `Record`, at the crate's root")]
#[derive(Clone, Copy)]
pub struct Facts<'a> {
    pub kind: Kind,
    pub spec: &'a Value,
    pub unresolved: &'a [String],
    pub settings: &'a Settings,
    pub status: &'a Status,
    pub identity: &'a Identity,
    pub found: &'a [Observed],
    pub owner: &'a str,
    pub uid: &'a str,
    pub place: &'a str,
    pub rival: Option<&'a Rival>,
    pub now: Timestamp,
    pub patience: Duration,
}

#[deprecated(note = "use `Rival`, at the crate's root")]
pub struct Rival {
    pub name: String,
    pub takes_existing: bool,
}

#[deprecated(note = "use `Decision`, at the crate's root")]
#[derive(Debug)]
pub struct Decision<'a> {
    pub current: Option<&'a Observed>,
    pub adopted: bool,
    pub step: Step,
    pub advisories: Vec<Note>,
    pub drift: Drift,
}

#[deprecated(note = "use `Action`, at the crate's root")]
#[derive(Debug)]
pub enum Step {
    Report(Verdict),
    Create,
    Fill,
    Change(Work),
}

#[deprecated(note = "use `Write`, at the crate's root")]
#[derive(Debug)]
pub struct Work {
    pub update: Option<Update>,
    pub tags: Vec<Change>,
    pub surplus: Vec<i32>,
}

impl From<Step> for Decision<'_> {
    fn from(step: Step) -> Self {
        Self {
            current: None,
            adopted: false,
            step,
            advisories: Vec::new(),
            drift: Drift::default(),
        }
    }
}

impl From<Verdict> for Decision<'_> {
    fn from(verdict: Verdict) -> Self {
        Step::Report(verdict).into()
    }
}

impl Facts<'_> {
    /// The same facts in today's form, with every query answered.
    fn convert(&self) -> (crate::Facts, Record) {
        let kind = self.kind;
        let key = Key::new("", self.owner.rsplit('/').next().unwrap_or_default());
        let mut facts = crate::Facts::new(kind, key, "", StringMap::new(), &Value::Null);
        let mut settings = self.settings.clone();
        settings.ignored.extend_from_slice(self.unresolved);
        let place = self.place.trim_start_matches("account ");
        let (account, region) = place.split_once(", region ").unwrap_or((place, ""));
        let (account, region, mut identity) =
            (account.to_owned(), region.to_owned(), self.identity.clone());
        identity.key = identity
            .key
            .or(self.found.first().map(|found| found.key.clone()));
        facts.location = Ok(Location {
            identity,
            account,
            region,
        });
        (facts.settings, facts.spec) = (Ok(settings), Ok(self.spec.clone()));
        (facts.owner, facts.uid) = (self.owner.to_owned(), self.uid.to_owned());
        (facts.now, facts.periods.patience) = (self.now, self.patience);
        let rival = self
            .rival
            .filter(|it| it.takes_existing || self.found.is_empty())
            .map(|rival| {
                let (namespace, name) = rival.name.split_once('/').unwrap_or(("", &rival.name));
                crate::Rival {
                    id: ObjectId {
                        kind,
                        key: Key::new(namespace, name),
                        version: None,
                    },
                    standing: Standing::Writer,
                    created: Timestamp::MIN,
                }
            });
        facts.seen.rivals = Some(rival.into_iter().collect());
        facts.seen.targets = Some(Targets::default());
        facts.seen.found = Some(Ok(self.found.to_vec()));
        facts.seen.named = Some(Ok(Vec::new()));
        facts.seen.queue_exists = Some(Ok(true));
        let record = Record::load(kind, &StringMap::new(), self.status.clone());
        (
            facts,
            Record {
                intent: None,
                ..record
            },
        )
    }
}

#[deprecated(note = "use `decide`, at the crate's root")]
pub fn decide<'a>(given: &Facts<'a>) -> Decision<'a> {
    let (facts, record) = given.convert();
    let mut subject = match Subject::admit(&facts, &record) {
        Ok(subject) => subject,
        Err(problem) => return Verdict::from(problem).into(),
    };
    let (Ok(action) | Err(action)) = lifecycle(facts.kind).manage(&mut subject);
    let step = match action {
        crate::Action::Report(verdict) => Step::Report(verdict),
        crate::Action::Write(write) => match *write {
            Write::Revise { update, tags, .. } => Step::Change(Work {
                update: Some(update),
                tags,
                surplus: Vec::new(),
            }),
            Write::Update {
                update,
                tags,
                surplus,
                ..
            } => Step::Change(Work {
                update,
                tags,
                surplus: surplus.iter().filter_map(|it| it.revision).collect(),
            }),
            _ => Step::Create,
        },
        _ => Step::Fill,
    };
    let next = &subject.decision.record;
    let bound = subject
        .current
        .filter(|it| !next.excluded && next.arn() == Some(&it.arn));
    let current = given.found.iter().find(|found| Some(*found) == bound);
    Decision {
        current,
        adopted: current.is_some() && next.adopted,
        step,
        advisories: subject.decision.advisories,
        drift: current
            .map(|current| Drift::between(given, current))
            .unwrap_or_default(),
    }
}

#[deprecated(note = "use `preview`, at the crate's root")]
pub fn preview(given: &Facts) -> Preview {
    let (facts, record) = given.convert();
    crate::preview(&facts, &record).unwrap_or_default()
}

impl Drift {
    #[deprecated(note = "use `preview`, at the crate's root")]
    pub fn between(given: &Facts, current: &Observed) -> Self {
        let (facts, record) = given.convert();
        let drift = Subject::admit(&facts, &record).map(|mut subject| {
            subject.found = given.found;
            lifecycle(facts.kind).drift(&subject, current)
        });
        drift.unwrap_or_default()
    }
}
