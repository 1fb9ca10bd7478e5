//! The one place where the model meets the product: it turns what a reconcile has seen into
//! `Facts` and a `Record`, and calls the real `decide` and `conclude`.

use std::time::Duration;

use ack_batch_api::annotations::{DeletionPolicy, Settings};
use ack_batch_api::conditions::Reason;
use ack_batch_api::status::Status;
use ack_batch_api::tenant_policy::Permissions;
use ack_batch_api::{Identity, Kind, Standing, StringMap};
use ack_batch_aws::{Failure, Observed, Placement, Removal, lineage};
use ack_batch_runtime::Key;
use ack_batch_service_controller::{
    Action, Check, Decision, Facts, Health, Location, ObjectId, Observations, Periods, Record,
    Rival, Targets, Wait, conclude, decide,
};
use jiff::Timestamp;
use serde_json::json;

use crate::aws::{self, ACCOUNT, Aws, NAME, NAMESPACES, REGION, Resource};
use crate::calls::{Call, Reply};
use crate::memo::{Json, Memo};

/// The clock stands still, and the times in the records grow older instead.
pub const NOW: &str = "2030-01-03T00:00:00Z";
pub const A_WHILE_AGO: &str = "2030-01-02T23:50:00Z";
pub const DAYS_AGO: &str = "2030-01-01T00:00:00Z";
const SETTLE: Duration = Duration::from_mins(2);

/// An object in the API server. It keeps no conditions, so no decision can rest on one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Object {
    /// The lower, the older.
    pub uid: u8,
    pub generation: u8,
    pub deleting: bool,
    pub finalizer: bool,
    pub annotations: Json,
    pub spec: Json,
    pub status: Json,
}

/// What the conditions tell a user.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(
    clippy::struct_excessive_bools,
    reason = "each is a fact of the status"
)]
pub struct Shown {
    pub reason: &'static str,
    pub is_synced: bool,
    pub is_terminal: bool,
    pub reports_edit: bool,
    pub is_withdrawn: bool,
}

/// A reply to a read, where `None` is a throttled one.
pub type Read<T> = Option<Option<T>>;

/// What stands in the way of a deletion.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Hindrance {
    None,
    Enabled,
    InUse,
}

/// All that a reconcile has seen so far.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Seen {
    pub kind: Kind,
    pub who: u8,
    pub object: Object,
    /// The timer, and whether it has run for the settle time.
    pub timer: Option<(Wait, bool)>,
    pub namespace_retains: bool,
    pub is_denied: bool,
    pub filled: bool,
    pub found: Read<Aws>,
    pub named: Read<Aws>,
    pub queue_exists: Read<bool>,
    pub removal: Read<Hindrance>,
    /// What a managed environment's queue has, and the environments that have jobs.
    pub queue: Read<Option<u8>>,
    pub placements: Read<u16>,
    /// The other object as the cache had it, once asked for.
    pub other: Option<Option<Object>>,
    pub confirmed: [Option<Check>; 3],
    pub reply: Option<Reply>,
}

/// A decision, with what it stores and sends.
pub struct Plan {
    pub decision: Decision,
    /// The record as a status, before the verdict and after it.
    pub record: Json,
    pub report: Option<(Json, Shown)>,
    /// The record as it was loaded.
    pub loaded: Record,
    pub call: Option<Call>,
}

impl Object {
    pub fn record(self, kind: Kind) -> Record {
        Record::load(kind, &self.annotations.parse(), self.status.parse())
    }

    pub fn settings(self) -> Settings {
        Settings::parse(&self.annotations.parse()).unwrap()
    }

    fn identity(self, kind: Kind, status: &Status) -> Identity {
        Identity::of_object(kind, NAME, self.spec.0, &self.settings(), status).unwrap()
    }

    fn created(self) -> Timestamp {
        Timestamp::from_second(self.uid.into()).unwrap()
    }

    /// The object after the patch that would give `base` the record's annotations and finalizer.
    pub fn patched(self, kind: Kind, base: Self, record: &'static Record) -> Self {
        static ALL: Memo<(Json, Json, usize), Json> = Memo::new();
        let key = (
            self.annotations,
            base.annotations,
            std::ptr::from_ref(record).addr(),
        );
        let annotations = ALL.get(key, || {
            let changes = record.annotation_changes(kind, &base.annotations.parse());
            changes
                .into_iter()
                .fold(self.annotations, |all, (key, value)| {
                    all.with(key, Json::of(value))
                })
        });
        let finalizer =
            self.finalizer || (record.needs_finalizer() && !base.finalizer && !base.deleting);
        Self {
            finalizer,
            annotations,
            ..self
        }
    }
}

impl Seen {
    pub fn plan(self) -> &'static Plan {
        static ALL: Memo<Seen, &Plan> = Memo::new();
        ALL.get(self, || Box::leak(self.decide().into()))
    }

    fn decide(self) -> Plan {
        let record = self.object.record(self.kind);
        let facts = self.facts(&record);
        let mut decision = decide(&facts, &record);
        let mut call = None;
        if let Action::Write(write) = &decision.action {
            let shown = self.found.or(self.named).flatten().unwrap_or_default();
            call = Some(Call::of(
                self.kind,
                write,
                &shown.all().copied().collect::<Vec<_>>(),
            ));
            if let Some(reply) = self.reply {
                let outcome = reply.outcome(self.kind, write);
                decision = conclude(&facts, decision, &outcome, facts.now);
            }
        }
        let report = match &decision.action {
            Action::Report(verdict) => {
                let mut status = decision.clone().into_status(verdict, facts.generation);
                status.conditions.clear();
                let shown = Shown {
                    reason: verdict.note.reason.word(),
                    is_synced: verdict.health == Health::Synced,
                    is_terminal: verdict.health == Health::Terminal,
                    is_withdrawn: decision.record.withdrawal().is_some(),
                    reports_edit: decision
                        .advisories
                        .iter()
                        .any(|note| note.reason == Reason::EditIgnored),
                };
                Some((Json::of(status), shown))
            }
            _ => None,
        };
        Plan {
            record: Json::of(decision.record.clone().into_status()),
            loaded: record,
            report,
            call,
            decision,
        }
    }

    fn show_queue(self, seen: &mut Observations) {
        seen.followers
            .insert("queue".to_owned(), Key::new("a", "queue"));
        seen.queues = answer(self.queue, |name| {
            let queue = |name| {
                let arn = Resource {
                    name,
                    ..Resource::default()
                }
                .arn();
                Observed {
                    name: "queue".to_owned(),
                    spec: json!({"computeEnvironmentOrder": [{"computeEnvironment": arn}]}),
                    ..Observed::default()
                }
            };
            name.map(queue).into_iter().collect()
        });
        seen.placements = answer(self.placements, |numbers| {
            let job = |number: u16| Placement {
                cluster: Some(number.to_string()),
                ..Placement::default()
            };
            (0..16)
                .filter(|it| numbers & (1 << it) != 0)
                .map(job)
                .collect()
        });
    }

    fn facts(self, record: &Record) -> Facts {
        let Self { kind, object, .. } = self;
        let key = |who: u8| Key::new(NAMESPACES[usize::from(who)], NAME);
        let annotations: StringMap = object.annotations.parse();
        let identity = object.identity(kind, &record.clone().into_status());
        let mut facts = Facts {
            uid: object.uid.to_string(),
            created: object.created(),
            generation: object.generation.into(),
            deleting: object.deleting,
            has_finalizer: object.finalizer,
            filled: self.filled,
            default_policy: Ok(if self.namespace_retains {
                DeletionPolicy::Retain
            } else {
                DeletionPolicy::Delete
            }),
            permissions: Permissions::of("", &StringMap::new(), &[], self.is_denied),
            now: NOW.parse().unwrap(),
            periods: Periods {
                settle: SETTLE,
                patience: SETTLE,
                ..Periods::default()
            },
            waited: self
                .timer
                .map(|(wait, is_over)| (wait, SETTLE * u32::from(is_over))),
            ..Facts::new(kind, key(self.who), "cluster", annotations, object.spec.0)
        };
        let observed = |aws: Aws| aws.all().map(|resource| resource.observed(kind)).collect();
        let seen = &mut facts.seen;
        seen.targets = Some(Targets::default());
        let sole = record.sole_environment(&object.settings());
        seen.found = answer(self.found, |aws| {
            let all: Vec<Observed> = observed(aws);
            if !aws.all().any(|it| it.is_managed) {
                return all;
            }
            let by_name = all
                .iter()
                .find(|it| Some(it.own_name()) == sole && !it.is_disabled());
            let mut found = lineage::fold(by_name.map_or(all.clone(), |it| vec![it.clone()]));
            found.retain(|it| it.key == NAME);
            found
        });
        self.show_queue(seen);
        seen.named = answer(self.named, observed);
        seen.queue_exists = answer(self.queue_exists, |exists| exists);
        seen.removal = answer(self.removal, |hindrance| match hindrance {
            Hindrance::None => Removal::Delete,
            Hindrance::Enabled => Removal::Disable,
            Hindrance::InUse => Reason::InUse.because("").into(),
        });
        seen.confirmed = self.confirmed.into_iter().flatten().collect();
        let rival = |other: Object| {
            let status = other.record(kind).into_status();
            let resource = other.identity(kind, &status).key?;
            Some(Rival {
                id: ObjectId {
                    kind,
                    key: key(1 - self.who),
                    version: None,
                },
                standing: Standing::of(
                    &resource,
                    &other.settings(),
                    &other.status.parse(),
                    other.created(),
                ),
                created: other.created(),
            })
        };
        seen.rivals = self
            .other
            .map(|other| other.and_then(rival).into_iter().collect());
        facts.location = Ok(Location {
            identity,
            account: ACCOUNT.to_owned(),
            region: REGION.to_owned(),
        });
        facts
    }
}

fn answer<T, U>(
    read: Read<T>,
    convert: impl Fn(T) -> U,
) -> Option<Result<U, ack_batch_aws::Error>> {
    read.map(|reply| reply.map(convert).ok_or(aws::error(Failure::Throttled)))
}
