//! A reconcile, one request at a time, in the order in which the controller makes them.

use ack_batch_api::Kind;
use ack_batch_aws::Phase;
use ack_batch_service_controller::{Action, Check, Query};

use crate::aws::{Aws, Resource, job_id};
use crate::calls::{Call, Reply};
use crate::decisions::{Hindrance, Object, Plan, Seen};
use crate::memo::Json;
use crate::world::World;

/// What goes wrong with the next request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// AWS throttles it, or the API server fails it.
    Rejected,
    /// AWS applies the write, and its reply is lost.
    ReplyLost,
    /// The write times out, and never arrives.
    RequestLost,
    /// The write times out, and arrives later.
    Late,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(clippy::struct_excessive_bools, reason = "each is a fact of its past")]
pub struct Reconcile {
    pub seen: Seen,
    /// The object as the reconcile last wrote or read it. Its conditional writes need just this one.
    object: Object,
    /// The annotations are to be taken back, because the write that follows it has failed.
    rolls_back: bool,
    /// It has recorded the outcome of its write in the annotations.
    has_annotated: bool,
    /// It began on the object as it is since a replace or a restore.
    repairs: bool,
    /// A user had asked to retain before it began.
    pub must_retain: bool,
    /// A user had cancelled the job before it began, and has not taken that back.
    pub must_not_submit: bool,
    /// A TenantPolicy has allowed nothing ever since before it began.
    pub must_not_write: bool,
}

enum Request {
    Read(&'static Query),
    /// A write of the object that fails if anybody else has changed it.
    Put(Object),
    /// The same writes, when they record what has happened, and so go on top of any edit.
    LatestMetadata,
    Rollback,
    LatestStatus(Json),
    Call(Call),
    End,
}

impl Reconcile {
    pub fn has_read_aws(&self) -> bool {
        self.seen.found.is_some()
    }

    fn next_request(&self, plan: &'static Plan) -> Request {
        let object = self.object;
        let with_status = Object {
            status: plan.record,
            ..object
        };
        let with_metadata = object.patched(self.seen.kind, object, &plan.decision.record);
        let first_due = |writes: &[Object]| {
            writes
                .iter()
                .find(|new| **new != object)
                .copied()
                .map(Request::Put)
        };
        match &plan.decision.action {
            _ if self.rolls_back => Request::Rollback,
            Action::Observe(query) => Request::Read(query),
            Action::Fill(spec) => Request::Put(Object {
                spec: Json::of(spec),
                generation: object.generation + 1,
                ..with_metadata
            }),
            Action::Store => first_due(&[with_status, with_metadata]).unwrap_or(Request::End),
            Action::Write(_) => {
                let stores = if plan.decision.records_first {
                    &[with_metadata, with_status][..]
                } else {
                    &[with_metadata]
                };
                first_due(stores).unwrap_or(Request::Call(plan.call.unwrap()))
            }
            Action::RemoveFinalizer { .. } => Request::Put(Object {
                finalizer: false,
                ..object
            }),
            Action::Report(_) if self.has_annotated => {
                Request::LatestStatus(plan.report.unwrap().0)
            }
            Action::Report(_) if with_metadata != object && self.seen.reply.is_some() => {
                Request::LatestMetadata
            }
            Action::Report(_) => {
                first_due(&[with_metadata]).unwrap_or(Request::LatestStatus(plan.report.unwrap().0))
            }
            Action::RemoveObject => Request::Put(Object {
                deleting: true,
                ..object
            }),
            Action::Requeue(_) | Action::ReleaseFields => Request::End,
        }
    }

    /// Whether its next request is to AWS. What happens there before any other may as well happen after.
    pub fn turns_to_aws(&self) -> bool {
        match self.next_request(self.seen.plan()) {
            Request::Read(query) => !matches!(query, Query::Live(_) | Query::Rivals(_)),
            request => matches!(request, Request::Call(_)),
        }
    }

    /// The faults that can befall its next request.
    pub fn faults(&self) -> &'static [Fault] {
        match self.next_request(self.seen.plan()) {
            Request::Call(Call::Create { .. } | Call::Succeed { .. }) => &[
                Fault::Rejected,
                Fault::ReplyLost,
                Fault::RequestLost,
                Fault::Late,
            ],
            Request::Call(_) => &[Fault::Rejected, Fault::ReplyLost, Fault::RequestLost],
            Request::End | Request::Read(Query::Rivals(_) | Query::Live(_)) => &[],
            _ => &[Fault::Rejected],
        }
    }

    pub fn describe(&self) -> String {
        match self.next_request(self.seen.plan()) {
            Request::Read(Query::Removal { .. }) => {
                "reads the next step of the deletion".to_owned()
            }
            Request::Read(query) => format!("reads {query:?}"),
            Request::Put(new) if new.status != self.object.status => {
                format!("stores the status {:?}", new.status)
            }
            Request::Put(new) => format!(
                "stores {:?}, with finalizer: {}",
                new.annotations, new.finalizer
            ),
            Request::Rollback => "takes the annotations back".to_owned(),
            Request::LatestMetadata => "stores the annotations".to_owned(),
            Request::LatestStatus(status) => format!("ends with the status {status:?}"),
            Request::Call(call) => format!("calls AWS: {call:?}"),
            Request::End => "ends".to_owned(),
        }
    }
}

impl World {
    pub fn begin_reconcile(&mut self, kind: Kind, who: usize) -> Option<()> {
        let object = self.cached(who)?;
        let timer = self.timers[who].filter(|(uid, ..)| *uid == object.uid);
        self.reconcile = Some(Reconcile {
            seen: Seen {
                kind,
                who: who.try_into().unwrap(),
                object,
                timer: timer.map(|(_, wait, is_over)| (wait, is_over)),
                namespace_retains: self.namespace_retains && !self.namespace_lags,
                is_denied: self.is_denied != self.policy_lags,
                filled: false,
                found: None,
                named: None,
                queue_exists: None,
                removal: None,
                queue: None,
                placements: None,
                other: None,
                confirmed: [None; 3],
                reply: None,
            },
            object,
            rolls_back: false,
            has_annotated: false,
            repairs: self.history[who].is_damaged && self.objects[who] == Some(object),
            must_retain: self.must_retain(who),
            must_not_write: self.is_denied,
            must_not_submit: self.history[who].is_cancelled,
        });
        Some(())
    }

    /// Makes the reconcile's next request.
    pub fn step(&mut self, fault: Option<Fault>) -> Option<()> {
        let mut reconcile = self.reconcile.take()?;
        let (plan, who) = (reconcile.seen.plan(), usize::from(reconcile.seen.who));
        let goes_on = match reconcile.next_request(plan) {
            Request::Read(query) => self.read(&mut reconcile, query, fault.is_some()),
            Request::Put(new) => self.put(&mut reconcile, plan, new, fault.is_some()),
            Request::LatestMetadata => {
                let live = self
                    .same_but_for_edits(&reconcile)
                    .filter(|_| fault.is_none());
                let Some(live) = live else {
                    // The controller goes on to the status. This ends as a crash would, which is worse.
                    return Some(());
                };
                reconcile.object =
                    live.patched(reconcile.seen.kind, reconcile.object, &plan.decision.record);
                self.write_object(who, reconcile.object);
                reconcile.has_annotated = true;
                true
            }
            Request::Rollback => {
                if let Some(live) = self
                    .same_but_for_edits(&reconcile)
                    .filter(|_| fault.is_none())
                {
                    let Object { annotations, .. } =
                        live.patched(reconcile.seen.kind, reconcile.object, &plan.loaded);
                    self.write_object(
                        who,
                        Object {
                            annotations,
                            ..live
                        },
                    );
                }
                false
            }
            Request::LatestStatus(status) => {
                let live = self
                    .same_but_for_edits(&reconcile)
                    .filter(|_| fault.is_none());
                if let Some(live) = live {
                    self.write_object(who, Object { status, ..live });
                }
                if let (Some(_), Some((_, shown))) = (live, plan.report) {
                    self.show(&reconcile.seen, shown);
                    self.history[who].is_damaged &= !reconcile.repairs;
                }
                false
            }
            Request::Call(call) => {
                reconcile.seen.reply = Some(self.call(&reconcile, call, fault));
                true
            }
            Request::End => {
                let stored = matches!(plan.decision.action, Action::Store);
                self.history[who].is_damaged &= !(reconcile.repairs && stored);
                false
            }
        };
        if goes_on {
            self.reconcile = Some(reconcile);
        } else {
            let uid = reconcile.object.uid;
            let kept = |wait| self.timers[who].filter(|timer| (timer.0, timer.1) == (uid, wait));
            self.timers[who] = plan
                .decision
                .wait
                .map(|wait| kept(wait).unwrap_or((uid, wait, false)));
        }
        Some(())
    }

    fn same_but_for_edits(&self, reconcile: &Reconcile) -> Option<Object> {
        let live = self.objects[usize::from(reconcile.seen.who)]?;
        ((live.uid, live.status) == (reconcile.object.uid, reconcile.object.status)).then_some(live)
    }

    /// Whether the object is as the reconcile has it. Either way the cache then knows.
    fn is_current(&mut self, reconcile: &Reconcile) -> bool {
        let who = usize::from(reconcile.seen.who);
        self.stale[who] = None;
        self.objects[who] == Some(reconcile.object)
    }

    fn put(&mut self, reconcile: &mut Reconcile, plan: &Plan, new: Object, fails: bool) -> bool {
        let (who, old) = (usize::from(reconcile.seen.who), reconcile.object);
        if fails || !self.is_current(reconcile) {
            reconcile.rolls_back = plan.decision.records_first && new.status != old.status;
            return reconcile.rolls_back;
        }
        self.write_object(who, new);
        reconcile.object = new;
        if new.spec != old.spec {
            let seen = &mut reconcile.seen;
            (seen.object, seen.filled, seen.other) = (new, true, None);
            seen.found = seen.found.or(seen.named.take());
        }
        if new.deleting && !old.deleting {
            self.judge_removal(who, old);
            return false;
        }
        self.objects[who].is_some()
    }

    fn read(&mut self, reconcile: &mut Reconcile, query: &Query, fails: bool) -> bool {
        if matches!(query, Query::Live(Check::Object)) && !self.is_current(reconcile) {
            return false;
        }
        let seen = &mut reconcile.seen;
        let aws = Some(self.lagging_aws.unwrap_or(self.aws)).filter(|_| !fails);
        let only = |test: &dyn Fn(&Resource) -> bool| {
            let mut found = Aws {
                resources: aws?.resources,
                ..Aws::default()
            };
            found.keep(test);
            found.all_mut().for_each(|it| it.has_job = false);
            Some(found)
        };
        let other = self.cached(1 - usize::from(seen.who));
        match query {
            Query::Resource(key) => {
                seen.found = Some(only(&|it| {
                    !seen.kind.runs_once() || job_id(it.number) == *key
                }));
                seen.other = Some(other);
                if aws.is_some_and(|aws| aws.all().next().is_none()) {
                    self.history[usize::from(seen.who)].note_gap();
                }
            }
            Query::JobsNamed { .. } => seen.named = Some(only(&|job| !job.unlisted)),
            Query::Queue(_) => seen.queue_exists = Some(aws.map(|aws| !aws.queue_is_gone)),
            Query::Removal { current, .. } => {
                let found = seen.found.flatten().unwrap_or_default();
                let is_it = |it: &&Resource| !it.is_managed || it.arn() == current.arn;
                let is_disabled = found.all().filter(is_it).all(|it| it.disabled);
                let hindrance = |aws: Aws| {
                    let is_used =
                        |it: &Resource| aws.queue == Some(it.number) || (is_disabled && it.has_job);
                    if aws.all().filter(is_it).any(is_used) || current.phase == Phase::Deleting {
                        Hindrance::InUse
                    } else if seen.kind.runs_once() || is_disabled {
                        Hindrance::None
                    } else {
                        Hindrance::Enabled
                    }
                };
                seen.removal = Some(aws.map(hindrance));
            }
            Query::Queues => {
                let name = |aws: Aws| Some(aws.all().find(|it| aws.queue == Some(it.number))?.name);
                seen.queue = Some(aws.map(name));
            }
            Query::Placements => {
                let busy = |aws: Aws| {
                    aws.all()
                        .filter(|it| it.has_job)
                        .map(|it| 1 << it.number)
                        .sum()
                };
                seen.placements = Some(aws.map(busy));
            }
            Query::Rivals(_) => seen.other = Some(other),
            Query::Live(check) => {
                if *check == Check::Tenancy {
                    (self.namespace_lags, seen.namespace_retains) = (false, self.namespace_retains);
                    (self.policy_lags, seen.is_denied) = (false, self.is_denied);
                }
                seen.confirmed[*check as usize] = Some(*check);
            }
            Query::Targets | Query::Prerequisites(_) | Query::FailedChildren(_) => {
                unreachable!("no object in the model names another resource")
            }
        }
        true
    }

    fn call(&mut self, reconcile: &Reconcile, call: Call, fault: Option<Fault>) -> Reply {
        let Seen {
            kind, who, object, ..
        } = reconcile.seen;
        if self.is_managed {
            self.judge_capacity(reconcile, call);
        } else {
            self.judge(reconcile, call);
        }
        match fault {
            None => return self.apply(kind, call, who, object.uid),
            Some(Fault::Rejected) => return Reply::Throttled,
            Some(Fault::ReplyLost) => drop(self.apply(kind, call, who, object.uid)),
            Some(Fault::Late) => {
                self.deliver(kind);
                self.late_call = Some((call, who, object.uid));
            }
            Some(Fault::RequestLost) => {}
        }
        Reply::Lost
    }
}
