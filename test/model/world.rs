//! The state of the cluster, the controller and AWS, and all that users and faults do to it.

use ack_batch_api::Kind;
use ack_batch_api::annotations::{CANCEL, DELETION_POLICY, READ_ONLY, REFRESH};
use ack_batch_api::kinds::job::TTL;
use ack_batch_service_controller::Wait;
use serde_json::json;

use crate::aws::{self, Aws, REFUSED, Resource};
use crate::calls::Call;
use crate::controller::Reconcile;
use crate::decisions::{A_WHILE_AGO, DAYS_AGO, NOW, Object, Shown};
use crate::memo::Json;
use crate::promises::{History, Promise};
use crate::rollouts::Progress;
use crate::scenarios::Scenario;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[allow(clippy::struct_excessive_bools, reason = "each is a fact of the world")]
pub struct World {
    /// The object `it` in each of the two namespaces.
    pub objects: [Option<Object>; 2],
    pub shown: [Option<Shown>; 2],
    pub namespace_retains: bool,
    /// A TenantPolicy that allows nothing selects both namespaces, and the cache has the opposite.
    pub is_denied: bool,
    pub policy_lags: bool,
    pub aws: Aws,
    /// The object is an environment with instances, and a queue refers to it.
    pub is_managed: bool,

    /// What the controller's cache still has of an object, while its watch lags.
    pub stale: [Option<Option<Object>>; 2],
    pub namespace_lags: bool,
    /// What AWS's reads still show, while they lag.
    pub lagging_aws: Option<Aws>,
    /// A create call that is still on its way, with its sender and that object's UID.
    pub late_call: Option<(Call, u8, u8)>,
    /// The environment that the queue is about to be given.
    pub queue_call: Option<u8>,
    pub reconcile: Option<Reconcile>,
    /// For each object: its UID, what it waits for, and whether the settle time is over.
    pub timers: [Option<(u8, Wait, bool)>; 2],

    pub history: [History; 2],
    pub broken: Option<Promise>,
    /// How many more edits, incidents and faults there may be.
    pub budget: u8,
}

/// What a user does to an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edit {
    Create,
    Change,
    /// An edit that AWS refuses: of the value, or of somebody else's tag.
    ChangeBadly,
    Revert,
    /// `kubectl replace` with the user's file.
    Replace,
    /// The same, where a file that held only the name has gained a field.
    ReplaceWithMore,
    /// From a backup of this moment, without status and UID.
    Restore,
    Delete,
    Retain,
    RetainNamespace,
    /// The platform makes that policy, or deletes it.
    TogglePolicy,
    EndReadOnly,
    Cancel,
    /// Takes that annotation away again.
    Uncancel,
    /// Sets a TTL of zero.
    Expire,
    /// Gives a managed environment this value.
    Set(u8),
    /// Gives the annotation a new value.
    Refresh,
    Unrefresh,
    /// From Git, which has the user's edits and nothing of the controller's.
    Rebuild,
}

/// What happens in AWS.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Incident {
    JobEnds,
    /// Days pass, and AWS forgets the jobs that have ended.
    DaysPass,
    QueueIsDeleted,
    QueueIsMadeAgain,
    ResourceIsDeleted,
    /// A stranger makes a resource or a revision of the name, in place of any environment.
    StrangerCreates,
}

impl World {
    pub fn cached(&self, who: usize) -> Option<Object> {
        self.stale[who].unwrap_or(self.objects[who])
    }

    /// A write by the controller, whose cache learns from the reply.
    pub fn write_object(&mut self, who: usize, new: Object) {
        self.stale[who] = None;
        self.set_object(who, new);
    }

    fn set_object(&mut self, who: usize, new: Object) {
        self.objects[who] = Some(new).filter(|new| new.finalizer || !new.deleting);
        if self.objects[who].is_none() {
            self.shown[who] = None;
        }
    }

    /// Nothing if the edit is not possible now. With `lags`, the controller does not see it yet.
    pub fn edit(&mut self, scenario: &Scenario, who: usize, edit: Edit, lags: bool) -> Option<()> {
        let (file, before, history) = (
            scenario.files[who]?,
            self.objects[who],
            &mut self.history[who],
        );
        if edit == Edit::RetainNamespace {
            (!self.namespace_retains).then_some(())?;
            (self.namespace_retains, self.namespace_lags) = (true, lags);
            return Some(());
        }
        if edit == Edit::TogglePolicy {
            // A watch delivers in order, and this model has room for one event on its way.
            (!self.policy_lags).then_some(())?;
            (self.is_denied, self.policy_lags) = (!self.is_denied, lags);
            history.was_denied = true;
            if let Some(reconcile) = &mut self.reconcile {
                reconcile.must_not_write = false;
            }
            return Some(());
        }
        let new = match before {
            None if edit == Edit::Create && !history.was_deleted => file,
            old => edited(scenario.kind, old?, file, edit, history)?,
        };
        if Some(new) == before {
            return None;
        }
        history.note(edit, new);
        if let Some(reconcile) = &mut self.reconcile {
            reconcile.must_not_submit &= history.is_cancelled;
        }
        self.shown[who] = None;
        self.stale[who] = self.stale[who].or(lags.then_some(before));
        self.set_object(who, new);
        Some(())
    }

    /// Nothing if it is not possible now.
    pub fn happen(&mut self, kind: Kind, incident: Incident) -> Option<()> {
        let before = self.aws;
        match incident {
            Incident::JobEnds => self.aws.all_mut().for_each(|job| job.finished = true),
            Incident::DaysPass => {
                self.pass_settle_time(kind)?;
                self.age(A_WHILE_AGO, DAYS_AGO);
                self.aws.keep(|job| !job.finished);
                self.history
                    .iter_mut()
                    .for_each(|history| history.may_be_unknown = true);
                return Some(());
            }
            Incident::QueueIsDeleted => {
                self.aws.queue_is_gone = true;
                self.aws
                    .all_mut()
                    .for_each(|job| (job.finished, job.unlisted) = (true, true));
                self.history
                    .iter_mut()
                    .for_each(|history| history.may_be_unknown = true);
            }
            // Excluded: a queue that is deleted and made again before the controller has recorded
            // either the job or the gap. A queue has no ID, so nothing tells the two apart.
            Incident::QueueIsMadeAgain
                if self.aws.made > 0 && !self.history[0].knows_of_its_job => {}
            Incident::QueueIsMadeAgain => self.aws.queue_is_gone = false,
            Incident::ResourceIsDeleted => self.aws.keep(|_| false),
            // Excluded: a namesake that is made between a read and the write that rests on it, or
            // that a read does not show yet. No call of AWS Batch takes a precondition.
            Incident::StrangerCreates
                if self.lagging_aws.is_some()
                    || self.reconcile.is_some_and(|it| it.has_read_aws()) => {}
            // Excluded: a resource to adopt appears while the object's own create call is under way.
            Incident::StrangerCreates if self.late_call.is_some() && self.history[0].may_adopt => {}
            Incident::StrangerCreates => {
                self.aws.keep(|_| kind.has_revisions());
                self.aws.add(Resource {
                    value: 5,
                    ..Resource::default()
                });
            }
        }
        (self.aws != before).then_some(())
    }

    /// The controller dies, and its successor starts with current caches.
    pub fn crash(&mut self) {
        (self.reconcile, self.timers) = (None, [None; 2]);
        self.catch_up();
    }

    pub fn catch_up(&mut self) {
        (self.stale, self.namespace_lags, self.policy_lags) = ([None; 2], false, false);
    }

    pub fn deliver(&mut self, kind: Kind) {
        if let Some((call, who, uid)) = self.late_call.take() {
            self.apply(kind, call, who, uid);
        }
    }

    /// Assumed: within the settle time AWS has applied each call, if ever, and shows it.
    pub fn pass_settle_time(&mut self, kind: Kind) -> Option<()> {
        self.reconcile.is_none().then_some(())?;
        self.deliver(kind);
        self.progress(Progress::QueueMoves);
        self.lagging_aws = None;
        self.age(NOW, A_WHILE_AGO);
        self.timers
            .iter_mut()
            .flatten()
            .for_each(|timer| timer.2 = true);
        Some(())
    }

    fn age(&mut self, from: &'static str, to: &'static str) {
        let stale = self.stale.iter_mut().flatten();
        for object in self.objects.iter_mut().chain(stale).flatten() {
            object.annotations = object.annotations.replacing(from, to);
            object.status = object.status.replacing(from, to);
        }
        for (_, wait, _) in self.timers.iter_mut().flatten() {
            if *wait == Wait::Search(from.parse().unwrap()) {
                *wait = Wait::Search(to.parse().unwrap());
            }
        }
    }
}

/// The object after an edit, if the API server and the model's exclusions allow that.
fn edited(kind: Kind, old: Object, file: Object, edit: Edit, history: &History) -> Option<Object> {
    let with_spec = |spec: Json| {
        let is_frozen = old.status.0.get("jobID").is_some();
        let generation = old.generation + u8::from(spec != old.spec);
        (spec == old.spec || !is_frozen).then_some(Object {
            generation,
            spec,
            ..old
        })
    };
    let annotated = |key, value| Object {
        annotations: old.annotations.with(key, value),
        ..old
    };
    let (field, null) = (aws::field(kind), Json::of(()));
    let value = aws::value_in(kind, old.spec.0);
    // A tag that the spec did not set, where AWS may have somebody else's.
    let has_bad_tag = old.spec.0["tags"]["team"] == "refused";
    match edit {
        Edit::Retain => Some(annotated(DELETION_POLICY, Json::of("retain"))),
        _ if old.deleting => None,
        Edit::Change => with_spec(old.spec.with(field, Json::of(value.map(|_| 2)?))),
        Edit::ChangeBadly
            if value? != REFUSED
                && old.spec.0.get("tags").is_none()
                && old.annotations != Json::empty() =>
        {
            with_spec(old.spec.with("tags", Json::of(json!({"team": "refused"}))))
        }
        Edit::ChangeBadly => with_spec(old.spec.with(field, Json::of(REFUSED))),
        Edit::Revert if has_bad_tag => with_spec(old.spec.with("tags", null)),
        Edit::Revert => with_spec(old.spec.with(field, Json::of(value.map(|_| 1)?))),
        Edit::Cancel => Some(annotated(CANCEL, Json::of("Enough"))),
        Edit::Expire if old.spec.0.get(TTL).is_some() => None,
        Edit::Expire => Some(Object {
            spec: old.spec.with(TTL, Json::of(0)),
            generation: old.generation + 1,
            ..old
        }),
        // As a first edit it would be no different from `Set(2)`.
        Edit::Set(3) if value == Some(1) => None,
        Edit::Set(value) => with_spec(Json::of(aws::managed(value))),
        Edit::Refresh => Some(annotated(
            REFRESH,
            Json::of(history.refreshes.0.to_string()),
        )),
        Edit::Unrefresh => Some(annotated(REFRESH, null)),
        Edit::Rebuild => Some(Object {
            uid: old.uid + 2,
            finalizer: false,
            spec: old.spec,
            annotations: (file.annotations).with(REFRESH, Json::of(old.annotations.0.get(REFRESH))),
            ..file
        }),
        Edit::EndReadOnly => Some(annotated(READ_ONLY, null)),
        // Excluded: both records lost at once, and a deletion while the finalizer is missing.
        Edit::Replace | Edit::ReplaceWithMore | Edit::Restore | Edit::Uncancel
            if history.is_damaged =>
        {
            None
        }
        Edit::Uncancel => Some(annotated(CANCEL, null)),
        Edit::Replace => {
            let is_bare = aws::value_in(kind, file.spec.0).is_none();
            let retains = old.annotations.0.get(DELETION_POLICY);
            let annotations = file.annotations.with(DELETION_POLICY, Json::of(retains));
            let new = with_spec(if is_bare { file.spec } else { old.spec })?;
            Some(Object {
                finalizer: false,
                annotations,
                ..new
            })
        }
        Edit::ReplaceWithMore => {
            let new = edited(kind, old, file, Edit::Replace, history)?;
            Some(Object {
                spec: Json::of(aws::spec(kind, 1)),
                generation: old.generation + 1,
                ..new
            })
        }
        Edit::Restore => Some(Object {
            uid: old.uid + 2,
            generation: 1,
            status: Json::empty(),
            ..old
        }),
        Edit::Delete => Some(Object {
            deleting: true,
            generation: old.generation + 1,
            ..old
        }),
        Edit::Create | Edit::RetainNamespace | Edit::TogglePolicy => None,
    }
}
