//! What a refresh or a blue-green rollout means for an environment's queues.

use ack_batch_api::Kind;
use ack_batch_api::annotations::{REFRESH, REPLACEMENT, Settings};
use ack_batch_api::conditions::list;
use ack_batch_api::selection::Filter;
use ack_batch_aws::{Error, Observed, validation};
use ack_batch_service_controller::{PlannedAction, Write, follows};

use crate::Outcome;
use crate::base::Earlier;
use crate::index::Index;
use crate::subject::Subject;

fn names(queues: &[&Observed]) -> String {
    list(queues.iter().map(|it| &it.name))
}

impl Outcome<'_> {
    pub(crate) async fn explain_rollout(
        &mut self,
        subject: &Subject,
        earlier: Option<&Earlier<'_>>,
        index: &Index<'_>,
    ) -> Result<(), Error> {
        let current = self.preview.current.as_ref();
        let current = current.filter(|_| subject.facts.kind == Kind::ComputeEnvironment);
        let (Some(current), Ok(settings)) = (current.cloned(), &subject.facts.settings) else {
            return Ok(());
        };
        let name = current.own_name();
        let own = current.kin.iter().filter(|it| it.owner().is_some());
        if self.preview.action != PlannedAction::BlueGreen {
            let others = list(own.map(Observed::own_name));
            if !others.is_empty() {
                self.note(format!(
                    "A rollout is under way: {name} is current, and AWS also has {others}."
                ));
            }
            self.note_what_may_be_due(settings, earlier.and_then(Earlier::settings));
            return Ok(());
        }
        let write = self.preview.write.as_ref();
        let next = write.and_then(Write::other_environment);
        let next = next.unwrap_or("its successor").to_owned();
        let queues = subject
            .aws
            .select(Kind::JobQueue, &Filter::default())
            .await?;
        let queues = queues.iter().filter(|it| it.lists_environment(name));
        let (moving, held): (Vec<_>, Vec<_>) = queues.partition(|queue| {
            let writer = index.writer_of((Kind::JobQueue, &subject.aws.region, &queue.name));
            writer.is_some_and(|it| match (&it.facts.spec, &it.facts.settings) {
                (Ok(spec), Ok(its)) => follows(&it.facts.key, spec, its, &subject.facts.key),
                _ => false,
            })
        });
        let is_between = !current.is_original_among(own) && settings.allowed.delete;
        let end = if self.preview.deletes_on_removal || is_between {
            "deleted"
        } else {
            "left disabled"
        };
        self.note(format!(
            "{name} is replaced by {next}, and is {end} once its jobs have ended."
        ));
        if !moving.is_empty() {
            self.note(format!("These queues move: {}.", names(&moving)));
        }
        let successor = [(
            Kind::ComputeEnvironment,
            subject.facts.spec.clone().unwrap_or_default(),
        )];
        for queue in moving {
            for problem in validation::mismatches(Kind::JobQueue, &queue.spec, &successor) {
                self.warn(format!(
                    "AWS would refuse to move {}: {problem}.",
                    queue.name
                ));
            }
        }
        if !held.is_empty() {
            self.warn(format!(
                "{name} stays enabled for these queues, unless an object outside the input moves them: {}.",
                names(&held)
            ));
        }
        Ok(())
    }

    /// Only the object's status knows of these.
    fn note_what_may_be_due(&mut self, new: &Settings, old: Option<&Settings>) {
        let is_held = |it: &Settings| it.paused || !it.may_update();
        if is_held(new) {
            return;
        }
        if new.refresh.is_some() && old.is_none_or(|old| is_held(old) && old.refresh == new.refresh)
        {
            self.note(format!(
                "If the object is bound, and has not yet acted on this value of {REFRESH}, it refreshes the environment."
            ));
        }
        let is_switched = new.blue_green && old.is_some_and(|old| !old.blue_green);
        if is_switched && !self.preview.only_in_aws.is_empty() {
            self.note(format!(
                "If the object has the advisory FieldNotCleared, {REPLACEMENT} may start a rollout for that field."
            ));
        }
    }
}
