//! Jobs that move by themselves on the clock.

use std::sync::Arc;
use std::time::Duration;

use super::Status;
use crate::clock::millis;
use crate::store::Store;

pub(crate) struct Script {
    steps: Vec<(i64, Status)>,
    exit_code: i32,
}

impl Script {
    pub fn new(steps: &[(Duration, &str)], exit_code: i32) -> Arc<Self> {
        let steps = steps
            .iter()
            .map(|(after, status)| (millis(*after), Status::named(status)));
        Arc::new(Self {
            steps: steps.collect(),
            exit_code,
        })
    }
}

impl Store {
    pub fn script_job(&mut self, job: usize, script: &Arc<Script>) {
        for job in self.runners(job) {
            self.jobs[job].script = Some(script.clone());
            if self.jobs[job].awaited == 0 {
                self.schedule_step(job, 0);
            }
        }
    }

    /// Plays every step that is due by `now`, each at its own time.
    pub fn play_scripts(&mut self, now: i64) {
        while let Some(&(due, job)) = self.jobs.agenda.first().filter(|(due, _)| *due <= now) {
            self.jobs.agenda.pop_first();
            let scripted = &mut self.jobs[job];
            let (Some((_, step)), Some(script)) =
                (scripted.next_step.take(), scripted.script.clone())
            else {
                continue;
            };
            self.now = due;
            let (_, status) = script.steps[step];
            if status.is_final() {
                self.end_attempt(job, script.exit_code, true);
            } else {
                self.move_job(job, status);
                self.schedule_step(job, step + 1);
            }
        }
    }

    /// Puts a step of the job's script, if it has one, on the agenda in place of any other.
    pub(super) fn schedule_step(&mut self, job: usize, step: usize) {
        if let Some((due, _)) = self.jobs[job].next_step.take() {
            self.jobs.agenda.remove(&(due, job));
        }
        if let Some(&(after, _)) = self.jobs[job]
            .script
            .as_ref()
            .and_then(|script| script.steps.get(step))
        {
            self.jobs[job].next_step = Some((self.now + after, step));
            self.jobs.agenda.insert((self.now + after, job));
        }
    }
}
