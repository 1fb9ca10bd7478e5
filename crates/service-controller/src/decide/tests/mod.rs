//! Tables of decisions. The model check in `test/model` covers their sequences.

mod binding;
mod capacity;
mod correction;
mod deletion;
mod external;
mod job_ends;
mod ownership;
mod policy;
mod prerequisites;
mod record;
mod revisions;
mod submission;

use std::time::Duration;

use ack_batch_api::annotations::DeletionPolicy;
use ack_batch_api::{Identity, Kind, StringMap};
use ack_batch_aws::{Error, Failure, Observed, Removal, tags};
use ack_batch_runtime::Key;
use serde_json::{Value, json};

use crate::{Action, Check, Decision, Facts, Location, Periods, Record, Targets, Wait, decide};

type Pairs<'a> = &'a [(&'a str, &'a str)];

const NOW: &str = "2030-01-02T00:00:00Z";
const SETTLE: Duration = Duration::from_secs(30);
const OWNER: (&str, &str) = (tags::OWNER, "cluster/ns/it");
const MADE: Pairs = &[OWNER, (tags::UID, "uid")];
const THEIRS: Pairs = &[(tags::OWNER, "cluster/other/it")];

/// An object that has its finalizer, for which every live check passes and AWS has nothing.
struct Case {
    facts: Facts,
    record: Record,
}

impl Case {
    fn new(kind: Kind, spec: &Value, annotations: Pairs, status: &Value) -> Self {
        let annotations = strings(annotations);
        let record = Record::load(
            kind,
            &annotations,
            serde_json::from_value(status.clone()).unwrap(),
        );
        let mut facts = Facts {
            uid: "uid".to_owned(),
            has_finalizer: true,
            default_policy: Ok(DeletionPolicy::Delete),
            now: NOW.parse().unwrap(),
            periods: Periods {
                settle: SETTLE,
                patience: SETTLE,
                ..Periods::default()
            },
            ..Facts::new(kind, Key::new("ns", "it"), "cluster", annotations, spec)
        };
        facts.location = facts.settings.clone().and_then(|settings| {
            let identity =
                Identity::of_object(kind, "it", spec, &settings, &record.clone().into_status())?;
            Ok(Location {
                identity,
                ..Location::default()
            })
        });
        let seen = &mut facts.seen;
        (seen.found, seen.named) = (Some(Ok(Vec::new())), Some(Ok(Vec::new())));
        (seen.targets, seen.rivals) = (Some(Targets::default()), Some(Vec::new()));
        (seen.queue_exists, seen.removal) = (Some(Ok(true)), Some(Ok(Removal::Delete)));
        seen.confirmed = vec![Check::Tenancy, Check::Targets, Check::Object];
        Self { facts, record }
    }

    fn finding(mut self, found: &[Observed]) -> Self {
        self.facts.seen.found = Some(Ok(found.to_vec()));
        self.facts.seen.named = Some(Ok(found.to_vec()));
        self
    }

    fn after(mut self, wait: Wait) -> Self {
        self.facts.waited = Some((wait, SETTLE));
        self
    }

    fn decide(&self) -> Decision {
        decide(&self.facts, &self.record)
    }

    fn word(&self) -> String {
        word(&self.decide().action)
    }
}

fn word(action: &Action) -> String {
    let printed = match action {
        Action::Report(verdict) => return format!("{:?} {}", verdict.health, verdict.note.reason),
        Action::RemoveFinalizer { warning: Some(_) } => {
            return "RemoveFinalizer with a warning".to_owned();
        }
        Action::Observe(query) => return format!("{query:?}"),
        Action::Write(write) => format!("{write:?}"),
        other => format!("{other:?}"),
    };
    printed.split([' ', '(']).next().unwrap().to_owned()
}

fn strings(pairs: Pairs) -> StringMap {
    let owned = pairs
        .iter()
        .map(|(key, value)| ((*key).to_owned(), (*value).to_owned()));
    owned.collect()
}

fn arn(path: &str) -> String {
    format!("arn:aws:batch:eu-west-1:111122223333:{path}")
}

/// The status of an object that is bound to this ARN's path, with more fields.
fn bound(path: &str, mut more: Value) -> Value {
    more["ackResourceMetadata"] = json!({"arn": arn(path), "ownerAccountID": "", "region": ""});
    more["syncState"] = json!("Synced");
    more["observedGeneration"] = json!(0);
    more
}

fn queue(tags: Pairs) -> Observed {
    Observed {
        key: "it".to_owned(),
        arn: arn("job-queue/it"),
        spec: json!({"name": "it", "priority": 1}),
        tags: strings(tags),
        ..Observed::default()
    }
}

fn job(tags: Pairs) -> Observed {
    Observed {
        key: "id".to_owned(),
        arn: arn("job/id"),
        details: serde_json::from_value(json!({"jobID": "id", "status": "RUNNING"})).unwrap(),
        tags: strings(tags),
        ..Observed::default()
    }
}

fn error(failure: Failure) -> Error {
    Error {
        failure,
        operation: "",
        message: String::new(),
    }
}
