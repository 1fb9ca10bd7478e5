//! What a managed environment adds: a queue that follows it, jobs that keep arriving, and what a
//! refresh and a rollout promise.

use ack_batch_api::annotations::{DELETION_POLICY, REFRESH, REPLACEMENT};

use crate::aws::{self, INVALID, REFUSED, Resource, Stage};
use crate::calls::Call;
use crate::controller::Reconcile;
use crate::promises::Promise;
use crate::world::World;

/// What goes on by itself, and so takes nothing of the bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Progress {
    /// AWS finishes creating and deleting.
    AwsSettles,
    /// The JobQueue's reconciler resolves its reference.
    QueueResolves,
    /// Its call arrives. The queue is deleted along with the environment's object.
    QueueMoves,
    JobsEnd,
}

impl Progress {
    pub const ALL: [Self; 4] = [
        Self::AwsSettles,
        Self::QueueResolves,
        Self::QueueMoves,
        Self::JobsEnd,
    ];
}

impl World {
    pub fn progress(&mut self, progress: Progress) {
        match progress {
            Progress::AwsSettles => {
                self.aws.keep(|it| it.stage != Stage::Deleting);
                for it in self.aws.all_mut().filter(|it| it.stage == Stage::Creating) {
                    let is_valid = it.value != INVALID;
                    it.stage = if is_valid {
                        Stage::Valid
                    } else {
                        Stage::Invalid
                    };
                }
            }
            Progress::QueueResolves => {
                let status = self.cached(0).map(|it| it.status.0);
                let arn = status.and_then(|it| it["ackResourceMetadata"]["arn"].as_str());
                let target = self.aws.all().find(|it| Some(&*it.arn()) == arn);
                let target = target
                    .map(|it| it.number)
                    .filter(|it| Some(*it) != self.aws.queue);
                self.queue_call = self.queue_call.or(target);
            }
            Progress::QueueMoves => {
                let target = self.queue_call.take();
                let takes = |it: &Resource| Some(it.number) == target && it.stage == Stage::Valid;
                if self.history[0].was_deleted {
                    self.aws.queue = None;
                } else if self.aws.all().any(takes) {
                    self.aws.queue = target;
                }
            }
            Progress::JobsEnd => self.aws.all_mut().for_each(|it| it.has_job = false),
        }
        self.aws.place_jobs();
    }

    /// Holds a call against the promises as it is sent.
    pub fn judge_capacity(&mut self, reconcile: &Reconcile, call: Call) {
        let (object, history) = (reconcile.seen.object, &mut self.history[0]);
        let oldest = self.aws.all().filter(|it| it.owner.is_some());
        let oldest = oldest.map(|it| it.number).min();
        let is_asked = object.annotations.0.get(DELETION_POLICY).is_some();
        let is_wrong = |it: &Resource| match call {
            Call::Delete(_) => {
                let is_retained = reconcile.must_retain || (history.adopts && !is_asked);
                it.has_job || self.aws.queue == Some(it.number) || (it.number == 1 && is_retained)
            }
            Call::Promote { .. } => it.stage == Stage::Invalid,
            // Only the environment that a rollout began with may be left behind.
            Call::Detach(_) => it.owner.is_some() && Some(it.number) != oldest,
            Call::Update { .. } | Call::Refresh(_) => {
                object.annotations.0.get(REPLACEMENT).is_some()
            }
            _ => false,
        };
        if self.aws.all().any(|it| call.touches(it) && is_wrong(it)) {
            self.broken = Some(Promise::NothingIsDestroyedByAccident);
        }
        if history.adopts && !history.was_edited && !history.was_deleted {
            self.broken = Some(Promise::AdoptionWritesNothing);
        }
    }

    /// Whether one environment is left, which has the spec's value and the queue.
    pub fn has_proper_capacity(&self) -> bool {
        let history = self.history[0];
        let own = self.aws.all().filter(|it| it.owner.is_some()).count();
        let (Some(object), Some(shown)) = (self.objects[0], self.shown[0]) else {
            return self.objects[0].is_none() && (own == 0 || history.may_leave_some());
        };
        let serving = self.aws.all().find(|it| self.aws.queue == Some(it.number));
        let wanted = aws::value_in(aws::ENVIRONMENT, object.spec.0);
        let Some(serving) = serving else {
            return false;
        };
        let is_spare = |it: &&Resource| it.number != serving.number && it.owner.is_none();
        let asked = object.annotations.0.get(REFRESH);
        let has_refreshed = asked.is_none_or(|it| *it == object.status.0["refresh"]["value"]);
        let others = own - usize::from(serving.owner.is_some());
        !(object.deleting || serving.disabled)
            && self.aws.all().filter(is_spare).all(|it| it.disabled)
            && match shown.reason {
                "Synced" => others == 0 && Some(serving.value) == wanted && has_refreshed,
                "AWSRefused" => others == 0 && wanted == Some(REFUSED),
                "RolloutFailed" => others == 1 && wanted == Some(INVALID),
                // The object was made again before it had bound, with a spec that was edited.
                "SpecMismatch" => own == 0,
                _ => false,
            }
    }
}
