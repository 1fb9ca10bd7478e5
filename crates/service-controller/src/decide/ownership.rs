//! Whose a resource is: by its ID, by its tags, and by the claims of the objects in this cluster.

use ack_batch_api::Standing;
use ack_batch_api::annotations::{
    ADOPTED, ADOPTION_FIELDS, ADOPTION_POLICY, CANCEL, JOB_ID, READ_ONLY, SUBMIT_INTENT,
};
use ack_batch_api::conditions::{Note, Reason, list};
use ack_batch_aws::{Observed, Phase, tags};

use super::action::Query;
use super::facts::Rival;
use super::subject::{Flow, Subject};

impl<'a> Subject<'a> {
    pub(super) fn is_ours(&self, current: &Observed) -> bool {
        match tags::tagged(self.found) {
            Some(tagged) => tagged.owner() == Some(&self.facts.owner),
            None => current.was_made_by(&self.facts.uid),
        }
    }

    pub(super) fn has_another_id(&self, current: &Observed) -> bool {
        let (bound, id) = (&self.record.resource_id, &current.unique_id);
        bound.is_some() && id.is_some() && bound != id
    }

    /// Whether this only has the name of the resource that the object is bound to.
    pub(super) fn is_namesake(&self, current: &Observed) -> bool {
        // A rollout has put another in its place, which a backup may not know of.
        let mut recorded = self.record.rollout.iter().flat_map(|it| &it.others);
        let is_kin = current.tags.contains_key(tags::LINEAGE)
            || recorded.any(|it| it.name == current.own_name());
        if is_kin && self.is_ours(current) {
            return false;
        }
        if current.unique_id.is_none() {
            // An INVALID environment can lack its ID, and then only the tag vouches for it.
            return self.record.resource_id.is_some() && !self.is_ours(current);
        }
        // A read that lags may show the last one that the object itself made, and a backup may be
        // older than the newest.
        let is_restored = self.record.arn().is_none() && !self.is_adopted();
        let has_made =
            current.was_made_by(&self.facts.uid) || (is_restored && self.is_ours(current));
        self.has_another_id(current) && !has_made
    }

    /// Why the object must not write to the resource, if it must not.
    pub(super) fn other_owner(&mut self, current: &Observed) -> Flow<Option<Note>> {
        if self.is_namesake(current) {
            self.decision.record.details.clear();
            return Ok(Some(self.namesake(current)));
        }
        if self.is_ours(current) {
            return Ok(None);
        }
        let rival = self.rival(&current.key, |standing| standing != Standing::Bystander)?;
        let conflict =
            tags::tagged(self.found).map(|tagged| tags::conflict(tagged, &self.facts.owner));
        let mut conflict = conflict.or(rival);
        // Nothing is gained by taking over a job that has ended.
        if let Some(note) = conflict
            .as_mut()
            .filter(|_| current.phase == Phase::Finished)
        {
            note.message = format!(
                "The job {} has ended, and is another object's. To see it here too, set {READ_ONLY} to \"true\".{}",
                current.key,
                self.advice_for_copy().unwrap_or_default()
            );
        }
        Ok(conflict)
    }

    /// For a job's object that has only its annotations to show for its job, as a copy of another has.
    pub(super) fn advice_for_copy(&self) -> Option<String> {
        let marks = [
            JOB_ID,
            SUBMIT_INTENT,
            ADOPTED,
            ADOPTION_FIELDS,
            ADOPTION_POLICY,
            CANCEL,
        ];
        let marks = marks.iter();
        let marks = list(marks.filter(|key| self.facts.annotations.contains_key(**key)));
        let may_be_copy = self.facts.kind.runs_once() && self.record.job_id().is_none();
        let loss = if self.never_creates() {
            " Only the first keeps the overrides of an adopted job, such as its command."
        } else {
            ""
        };
        // The status would bring the annotations back, as it does after `kubectl replace`.
        (may_be_copy && !marks.is_empty()).then(|| {
            format!(
                " If this is a copy that is meant to run, delete it, which leaves AWS alone. Then use \
                 `ack-batch rerun` on the original, or apply the copy without these annotations: {marks}.{loss}"
            )
        })
    }

    /// Why the object must not create the resource. Wanting a name does not reserve it.
    pub(super) fn other_creator(&mut self, key: &str) -> Flow<Option<Note>> {
        self.rival(key, |standing| standing == Standing::Writer)
    }

    fn namesake(&self, current: &Observed) -> Note {
        let reason = if self.is_adopted() {
            Reason::NotFound
        } else {
            Reason::AlreadyExists
        };
        reason.because(format!(
            "The {} that this object was bound to is gone, and {} is another resource of that name, so it is left \
             alone. To manage it, delete this object, which leaves AWS as it is, and adopt it with a new one.",
            self.facts.kind, current.arn
        ))
    }

    /// The strongest of the rivals that count, if its claim comes before this object's.
    fn rival(&mut self, key: &str, counts: fn(Standing) -> bool) -> Flow<Option<Note>> {
        let rivals = self.facts.seen.rivals.as_ref();
        let rivals = rivals.ok_or_else(|| Query::Rivals(key.to_owned()))?;
        let rank = |rival: &&'a Rival| (rival.standing, rival.created, &rival.id.key);
        let counting = rivals.iter().filter(|rival| counts(rival.standing));
        let Some(first) = counting.min_by_key(rank) else {
            return Ok(None);
        };
        let (status, created) = (self.record.clone().into_status(), self.facts.created);
        let own = Standing::of(key, self.settings, &status, created);
        if (own, created, &self.facts.key) < rank(&first) {
            return Ok(None);
        }
        self.decision.dependency = Some(first.id.clone());
        Ok(Some(Reason::AlreadyOwned.because(format!(
            "The object {} already manages this resource. Delete one of the two with the deletion policy retain, \
             or set {READ_ONLY} to \"true\" on one.",
            first.id.key
        ))))
    }
}
