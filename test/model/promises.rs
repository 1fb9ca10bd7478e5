//! The promises, held against a history that the product has no part in keeping.

use ack_batch_api::Kind;
use ack_batch_api::annotations::{
    ADOPTED, ADOPTION_POLICY, CANCEL, DELETION_POLICY, JOB_ID, READ_ONLY,
};

use ack_batch_api::kinds::job::TTL;

use crate::aws;
use crate::calls::{Call, Reply, TagChange};
use crate::controller::Reconcile;
use crate::decisions::{Object, Seen, Shown};
use crate::memo::Memo;
use crate::rollouts::Progress;
use crate::world::{Edit, World};

/// How many rounds of reconciles it may take to come to rest.
pub const ROUNDS: u8 = 24;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Promise {
    AdoptionWritesNothing,
    NothingIsDestroyedByAccident,
    AJobRunsOnce,
    ANamespaceCannotHarmAnother,
}

/// What has happened to an object, over all of its UIDs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[allow(clippy::struct_excessive_bools, reason = "each is a fact of the past")]
pub struct History {
    /// Its file asks for a resource that exists.
    pub adopts: bool,
    /// Its file says `adopt-or-create`.
    pub may_adopt: bool,
    pub was_edited: bool,
    pub was_deleted: bool,
    was_replaced: bool,
    was_restored: bool,
    /// No reconcile has run its course since a replace or a restore.
    pub is_damaged: bool,
    was_retained: bool,
    pub was_denied: bool,
    /// It was deleted while a replace had dropped its finalizer.
    may_leave_resource: bool,
    /// Time, or the loss of the queue, has left no way to tell what became of its job.
    pub may_be_unknown: bool,
    /// It has told its user either the job's ID or that the outcome is unknown.
    pub knows_of_its_job: bool,
    pub is_cancelled: bool,
    /// It has told its user that its job was cancelled before it was submitted.
    was_withdrawn: bool,
    runs: u8,
    /// How many values of `refresh` it has had, and how many updates AWS has applied for them.
    pub refreshes: (u8, u8),
    /// The resource for which it was first shown as synced, or that it last made.
    bound_to: Option<u8>,
    /// It was shown as synced as the writer, and has had its status ever since.
    holds: bool,
}

impl History {
    pub fn of(file: Object) -> Self {
        let has = |key| file.annotations.0.get(key).is_some();
        let policy = &file.annotations.0[ADOPTION_POLICY];
        Self {
            adopts: has(ADOPTED) || policy == "adopt" || has(JOB_ID),
            may_adopt: policy == "adopt-or-create",
            ..Self::default()
        }
    }

    /// An object that has seen its resource gone would create it again, so it may adopt the next too.
    pub fn note_gap(&mut self) {
        self.bound_to.take_if(|_| self.may_adopt);
    }

    /// Whether something of its own may be in AWS after the object has gone.
    pub fn may_leave_some(self) -> bool {
        self.may_leave_resource || self.was_restored
    }

    pub fn note(&mut self, edit: Edit, new: Object) {
        // A cancellation can be taken back until the controller has answered it.
        self.is_cancelled = self.was_withdrawn || new.annotations.0.get(CANCEL).is_some();
        match edit {
            Edit::Change | Edit::ChangeBadly | Edit::Revert | Edit::Cancel | Edit::Set(_) => {
                self.was_edited = true;
            }
            Edit::Refresh => (self.was_edited, self.refreshes.0) = (true, self.refreshes.0 + 1),
            Edit::Uncancel => self.is_damaged = true,
            Edit::Replace | Edit::ReplaceWithMore => {
                (self.was_replaced, self.is_damaged) = (true, true);
            }
            Edit::Restore | Edit::Rebuild => {
                (self.was_restored, self.is_damaged, self.holds) = (true, true, false);
            }
            Edit::Delete => {
                (self.was_deleted, self.may_leave_resource) =
                    (true, !new.finalizer && self.was_replaced);
            }
            Edit::Retain => self.was_retained = true,
            _ => {}
        }
    }
}

impl World {
    /// The documented deletion policy, by what the API server has now.
    pub fn must_retain(&self, who: usize) -> bool {
        let annotation = |key| self.objects[who].and_then(|it| it.annotations.0[key].as_str());
        annotation(READ_ONLY).is_some()
            || match annotation(DELETION_POLICY) {
                Some(policy) => policy == "retain",
                None => self.namespace_retains,
            }
    }

    /// Takes note of the verdict that a reconcile has shown.
    pub fn show(&mut self, seen: &Seen, shown: Shown) {
        let who = usize::from(seen.who);
        let history = &mut self.history[who];
        if shown.reason == "AlreadyOwned"
            && history.holds
            && self.aws.all().any(|it| Some(it.number) == history.bound_to)
        {
            self.broken = Some(Promise::ANamespaceCannotHarmAnother);
        }
        let current = seen
            .found
            .flatten()
            .and_then(|found| found.all().next().copied());
        if shown.is_synced
            && seen.object.annotations.0.get(READ_ONLY).is_none()
            && let Some(current) = current
        {
            history.bound_to.get_or_insert(current.number);
            history.holds = true;
        }
        if shown.is_withdrawn {
            (history.was_withdrawn, history.is_cancelled) = (true, true);
            if history.runs > 0 {
                self.broken = Some(Promise::AJobRunsOnce);
            }
        }
        history.knows_of_its_job |=
            matches!(shown.reason, "OutcomeUnknown" | "Submitted" | "InProgress");
        self.shown[who] = Some(shown);
    }

    /// The controller has deleted an object, which takes a TTL and a job that has ended.
    pub fn judge_removal(&mut self, who: usize, object: Object) {
        self.history[who].was_deleted = true;
        if object.spec.0.get(TTL).is_none() || self.aws.all().any(|job| !job.finished) {
            self.broken = Some(Promise::NothingIsDestroyedByAccident);
        }
    }

    /// Holds a call against the promises as it is sent, whatever becomes of it.
    pub fn judge(&mut self, reconcile: &Reconcile, call: Call) {
        let Seen {
            kind, who, object, ..
        } = reconcile.seen;
        let (history, other) = (self.history[usize::from(who)], 1 - usize::from(who));
        let destroys = matches!(call, Call::Disable(_) | Call::Delete(_));
        if history.adopts && !history.was_edited && !history.was_deleted {
            self.broken = Some(Promise::AdoptionWritesNothing);
        }
        // Retaining makes no live check, so that nothing can block it. It removes only the object's own tags.
        if reconcile.must_not_write
            && (reconcile.seen.is_denied || !matches!(call, Call::Release(_)))
        {
            self.broken = Some(Promise::ANamespaceCannotHarmAnother);
        }
        // It is luck if AWS refuses this, as it does when the queue is gone.
        if matches!(call, Call::Create { .. }) && (history.runs > 0 || reconcile.must_not_submit) {
            self.broken = Some(Promise::AJobRunsOnce);
        }
        let annotations = object.annotations.0;
        if matches!(call, Call::Cancel(_))
            && (annotations.get(CANCEL).is_none() || annotations.get(READ_ONLY).is_some())
        {
            self.broken = Some(Promise::NothingIsDestroyedByAccident);
        }
        let strips_tag = matches!(
            call,
            Call::Update {
                team: Some(TagChange::Removed),
                ..
            }
        );
        if strips_tag || (destroys && (reconcile.must_retain || !object.deleting)) {
            self.broken = Some(Promise::NothingIsDestroyedByAccident);
        }
        for resource in self.aws.all().filter(|resource| call.touches(resource)) {
            let has_adopted = (history.adopts || history.may_adopt)
                && history
                    .bound_to
                    .is_none_or(|number| number == resource.number);
            // A definition's owner tag stands for its name, and removing a tag again changes nothing.
            let is_harmless =
                (kind.has_revisions() && !destroys) || matches!(call, Call::Release(_));
            let is_its_own = resource.owner == Some(who) || is_harmless;
            // What an object has only found, as after a restore, is retained unless it says otherwise.
            let is_asked = object.annotations.0.get(DELETION_POLICY).is_some();
            let may_destroy = is_asked || resource.maker == Some(object.uid);
            let held = self.history[other];
            let is_held = held.holds
                && held.bound_to == Some(resource.number)
                && self.objects[other].is_some();
            if is_held || resource.owner.is_some_and(|owner| owner != who) {
                self.broken = Some(Promise::ANamespaceCannotHarmAnother);
            } else if !(has_adopted || is_its_own) || (destroys && !may_destroy) {
                self.broken = Some(Promise::NothingIsDestroyedByAccident);
            }
        }
    }

    pub fn apply(&mut self, kind: Kind, call: Call, who: u8, uid: u8) -> Reply {
        let newest = self
            .aws
            .all()
            .filter(|it| it.owner == Some(who))
            .max_by_key(|it| it.number)
            .copied();
        let reply = self.aws.apply(kind, call, who, uid);
        if let (Call::Create { value }, Reply::Done(number)) = (call, reply) {
            let history = &mut self.history[usize::from(who)];
            // Only a read gives the ID that tells it from one to adopt.
            history.bound_to = Some(number).filter(|_| !history.may_adopt);
            history.runs += u8::from(kind.runs_once());
            // A revision that repeats the one before is the same fault in a definition.
            let repeats = kind.has_revisions() && newest.is_some_and(|it| it.value == value);
            if history.runs > u8::from(!history.adopts) || repeats {
                self.broken = Some(Promise::AJobRunsOnce);
            }
        }
        if let (Call::Refresh(_), Reply::Done(_)) = (call, reply) {
            let (asked, applied) = &mut self.history[0].refreshes;
            *applied += 1;
            if applied > asked {
                self.broken = Some(Promise::NothingIsDestroyedByAccident);
            }
        }
        reply
    }

    /// Whether all comes to a proper rest, if from now on no user acts and nothing fails.
    pub fn converges(&self, kind: Kind) -> bool {
        // A reconcile that is under way leads to one of the other states.
        self.reconcile.is_some() || self.calmed().converges_within(kind, ROUNDS)
    }

    /// Many states come to rest by way of the same ones.
    fn converges_within(mut self, kind: Kind, rounds: u8) -> bool {
        static ALL: Memo<(Kind, World), bool> = Memo::new();
        ALL.get((kind, self.clone()), || {
            let verdict = self.run_round(kind, &mut |_, _| ());
            verdict.unwrap_or_else(|| rounds > 0 && self.converges_within(kind, rounds - 1))
        })
    }

    pub fn calmed(&self) -> Self {
        let mut calm = Self {
            budget: 0,
            ..self.clone()
        };
        calm.catch_up();
        calm
    }

    /// Reconciles in turn and lets time pass. Once that changes nothing, says whether all is proper.
    pub fn run_round(
        &mut self,
        kind: Kind,
        log: &mut dyn FnMut(usize, &Reconcile),
    ) -> Option<bool> {
        let before = self.clone();
        for who in 0..2 {
            self.begin_reconcile(kind, who);
            for _ in 0..20 {
                self.reconcile.inspect(|reconcile| log(who, reconcile));
                self.step(None);
            }
        }
        if self.is_managed {
            for progress in Progress::ALL {
                self.progress(progress);
            }
        }
        if self.pass_settle_time(kind).is_none() || self.broken.is_some() {
            // A broken promise is reported as such.
            return Some(self.broken.is_some());
        }
        (*self == before).then(|| {
            if self.is_managed {
                self.has_proper_capacity()
            } else {
                (0..2).all(|who| self.is_proper(kind, who))
            }
        })
    }

    fn is_proper(&self, kind: Kind, who: usize) -> bool {
        let history = self.history[who];
        let mut own = self
            .aws
            .all()
            .filter(|it| it.owner.map(usize::from) == Some(who));
        let (Some(object), Some(shown)) = (self.objects[who], self.shown[who]) else {
            let is_left = own.any(|it| !it.finished && it.maker.is_some());
            let may_stay = history.may_leave_some()
                || history.adopts
                || history.was_retained
                || history.was_denied
                || self.namespace_retains;
            return self.objects[who].is_none() && (!is_left || may_stay);
        };
        if shown.reason == "PolicyDenied" {
            return self.is_denied && !object.deleting;
        }
        let wanted = aws::value_in(kind, object.spec.0);
        let actual = own
            .max_by_key(|it| it.number)
            .or(self.aws.all().next_back());
        let differs = actual.is_some_and(|it| Some(it.value) != wanted);
        let other = self.shown[1 - who].filter(|it| it.reason != "AlreadyOwned");
        let is_asked = |key| object.annotations.0.get(key).is_some();
        let runs_on = is_asked(CANCEL)
            && !is_asked(READ_ONLY)
            && shown.is_synced
            && self.aws.all().any(|job| !job.finished);
        let stays_on = object.spec.0.get(TTL).is_some() && object.record(kind).has_ended();
        !(object.deleting || runs_on || stays_on)
            && match shown.reason {
                // A restore has no digests to compare if a replace had dropped them before.
                _ if shown.is_synced && kind.runs_once() => {
                    history.adopts
                        || shown.reports_edit == differs
                        || (history.was_replaced && history.was_restored)
                        || actual.is_none()
                }
                _ if shown.is_synced => !differs || object.annotations.0.get(READ_ONLY).is_some(),
                "AlreadyOwned" => {
                    actual.is_some() || other.is_some_and(|it| it.reason == "NotFound")
                }
                "OutcomeUnknown" => history.may_be_unknown,
                "NotFound" => history.adopts || history.may_adopt || history.was_restored,
                "AWSRefused" => {
                    wanted == Some(aws::REFUSED)
                        || object.spec.0["tags"]["team"] == "refused"
                        || self.aws.queue_is_gone
                }
                "AlreadyExists" => self.aws.all().any(|it| it.maker != Some(object.uid)),
                _ => shown.is_terminal && history.adopts,
            }
    }
}
