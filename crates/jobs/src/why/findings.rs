//! What is known of a job and of all that it waits for, and the words for that.

use ack_batch_api::conditions::list;
use ack_batch_api::kinds::job::{FailedChild, JobStatus};
use jiff::{SignedDuration, Timestamp};

#[derive(Default)]
pub(super) struct Findings {
    pub job: JobStatus,
    /// What the job, or one child, asks for.
    pub vcpus: Option<f64>,
    pub place: Option<Place>,
    pub environments: Vec<Environment>,
    /// What all the queue's jobs hold.
    pub vcpus_in_use: Option<f64>,
    /// The queues of higher priority that have jobs waiting for the same environments.
    pub rival_queues: Vec<String>,
    pub consumables: Vec<Consumable>,
    pub dependencies: Vec<OtherJob>,
    /// What could not be read.
    pub gaps: Vec<String>,
}

pub(super) struct Place {
    /// Nothing if it is not among the first jobs, which are all that AWS shows.
    pub jobs_ahead: Option<usize>,
    pub shown: usize,
    /// The first job, if that is another.
    pub head: Option<OtherJob>,
}

#[derive(Default)]
pub(super) struct OtherJob {
    pub name: String,
    pub job: JobStatus,
}

#[derive(Clone, Default)]
pub(super) struct Environment {
    pub name: String,
    pub is_disabled: bool,
    /// AWS's reason, if it is INVALID.
    pub invalid: Option<String>,
    pub max_vcpus: Option<f64>,
    pub desired_vcpus: Option<f64>,
}

pub(super) struct Consumable {
    pub name: String,
    pub wanted: i64,
    pub available: i64,
    pub total: i64,
}

impl Environment {
    fn obstacle(&self, wanted: Option<f64>) -> Option<String> {
        let problem = match (&self.invalid, self.max_vcpus, wanted, self.desired_vcpus) {
            (Some(reason), ..) => format!("is INVALID: {}", reason.trim_end_matches('.')),
            _ if self.is_disabled => "is DISABLED".to_owned(),
            (_, Some(most), Some(wanted), _) if wanted > most => {
                format!("is too small: the job asks for {wanted} vCPUs, and its maxvCPUs is {most}")
            }
            (_, Some(most), _, Some(has)) if has >= most || has + wanted.unwrap_or(0.0) > most => {
                format!("is full: it has scaled to {has} of its {most} vCPUs")
            }
            _ => return None,
        };
        Some(format!("The environment {} {problem}.", self.name))
    }
}

impl Place {
    fn lines(&self, queue: &str) -> Vec<String> {
        let place = match self.jobs_ahead {
            Some(0) => format!("It is first in the queue {queue}."),
            Some(ahead) => format!("It is number {} in the queue {queue}.", ahead + 1),
            None if self.shown == 0 => return Vec::new(),
            None => format!(
                "It is not among the first {} in the queue {queue}.",
                self.shown
            ),
        };
        let head = self
            .head
            .iter()
            .map(|OtherJob { name, job }| match job.blockage() {
                Some(reason) => format!("The first is {name}, which blocks the queue: {reason}"),
                None => format!("The first is {name}."),
            });
        [place].into_iter().chain(head).collect()
    }
}

impl Findings {
    pub fn lines(&self, now: Timestamp) -> Vec<String> {
        let job = &self.job;
        // A blockage gets a line of its own, with the way out.
        let headline = JobStatus {
            status_reason: (job.status_reason.clone()).filter(|_| job.blockage().is_none()),
            ..job.clone()
        };
        let mut lines = vec![headline.in_words()];
        let since = job.runnable_since.as_ref().and_then(|it| it.parse().ok());
        if let Some(since) = since.filter(|_| job.is_runnable()) {
            let waited = SignedDuration::from_secs(now.duration_since(since).as_secs().max(0));
            lines[0] = format!("{} It has waited {waited:#} for capacity.", lines[0]);
        }
        lines.extend(job.blockage_in_words());
        lines.extend(self.children());
        lines.extend(self.dependencies());
        let queue = job.job_queue.as_deref().unwrap_or_default();
        lines.extend(self.place.iter().flat_map(|place| place.lines(queue)));
        let obstacles = self.obstacles();
        let is_unexplained = obstacles.is_empty() && job.blockage().is_none();
        lines.extend(obstacles);
        if is_unexplained && self.place.as_ref().is_some_and(|it| it.head.is_none()) {
            lines.push(
                "Batch shows nothing in its way. Instances take minutes to start; after that, check that an \
                 instance type fits the job, EC2's quotas, and the route to ECS."
                    .to_owned(),
            );
        }
        lines.extend(self.gaps.iter().cloned());
        lines
    }

    fn children(&self) -> Vec<String> {
        let job = &self.job;
        let Some(size) = job.array_size() else {
            return Vec::new();
        };
        let statuses = ack_batch_api::selection::JOB_STATUSES.iter();
        let counts = statuses.map(|status| (job.children_in(status), status));
        let counts = counts.filter(|(count, _)| *count > 0);
        let counts = list(counts.map(|(count, status)| format!("{count} {status}")));
        let summary = (!counts.is_empty()).then(|| format!("Of its {size} children: {counts}."));
        let failed = job.failed_children.iter().flatten();
        summary
            .into_iter()
            .chain(failed.map(FailedChild::in_words))
            .collect()
    }

    fn dependencies(&self) -> Option<String> {
        let in_the_way = self
            .dependencies
            .iter()
            .filter(|it| !it.job.is("SUCCEEDED") && (!self.job.has_ended() || it.job.is("FAILED")));
        let with_status = |it: &OtherJob| match &it.job.status {
            Some(status) => format!("{} ({status})", it.name),
            None => it.name.clone(),
        };
        let names = list(in_the_way.map(with_status));
        (!names.is_empty()).then(|| format!("It depends on {names}."))
    }

    fn obstacles(&self) -> Vec<String> {
        let environments = self.environments.iter();
        let mut lines: Vec<_> = environments
            .clone()
            .filter_map(|it| it.obstacle(self.vcpus))
            .collect();
        // Fargate has no size of its own, so only the queue's use of it tells.
        let usable = environments.filter(|it| !it.is_disabled && it.invalid.is_none());
        let most: Option<f64> = usable.map(|it| it.max_vcpus).sum();
        if let (Some(most), Some(held), Some(wanted)) = (most, self.vcpus_in_use, self.vcpus)
            && held > 0.0
            && wanted <= most
            && held + wanted > most
        {
            lines.push(format!(
                "The queue is full: its jobs hold {held} of the {most} vCPUs that its environments allow, and this one asks for {wanted}."
            ));
        }
        if !self.rival_queues.is_empty() {
            lines.push(format!(
                "Jobs in {} go first, by a higher priority for the same environments.",
                list(&self.rival_queues)
            ));
        }
        let short = self
            .consumables
            .iter()
            .filter(|it| it.available < it.wanted);
        lines.extend(short.map(|it| {
            format!(
                "The consumable resource {} is short: the job asks for {}, and {} of {} are free.",
                it.name, it.wanted, it.available, it.total
            )
        }));
        lines
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_environment_is_in_the_way_for_the_gravest_of_its_reasons() {
        let sized = |most, has| Environment {
            max_vcpus: most,
            desired_vcpus: has,
            ..Environment::default()
        };
        let disabled = Environment {
            is_disabled: true,
            ..sized(Some(1.0), None)
        };
        let invalid = Environment {
            invalid: Some("No role.".to_owned()),
            ..disabled.clone()
        };
        for (environment, wanted, expected) in [
            (invalid, Some(4.0), Some("is INVALID: No role.")),
            (disabled, Some(4.0), Some("is DISABLED.")),
            (
                sized(Some(2.0), Some(2.0)),
                Some(4.0),
                Some("its maxvCPUs is 2."),
            ),
            (
                sized(Some(16.0), Some(14.0)),
                Some(4.0),
                Some("14 of its 16 vCPUs."),
            ),
            (
                sized(Some(16.0), Some(16.0)),
                None,
                Some("16 of its 16 vCPUs."),
            ),
            (sized(Some(16.0), Some(12.0)), Some(4.0), None),
            (sized(Some(4.0), None), Some(4.0), None),
            (sized(None, None), Some(4.0), None),
        ] {
            let found = environment.obstacle(wanted);
            assert_eq!(found.is_some(), expected.is_some(), "{found:?}");
            assert!(found.unwrap_or_default().ends_with(expected.unwrap_or("")));
        }
    }

    #[test]
    fn a_job_beyond_the_snapshot_has_no_number() {
        let place = |shown| {
            Place {
                jobs_ahead: None,
                shown,
                head: None,
            }
            .lines("q")
        };
        assert_eq!(
            place(100),
            ["It is not among the first 100 in the queue q."]
        );
        assert!(place(0).is_empty());
    }
}
