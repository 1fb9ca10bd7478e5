//! A job's status. AWS reports containers in a different place for each type of job.

use ack_batch_api::kinds::job::{ArrayStatus, Attempt, JobStatus};
use aws_sdk_batch::types::{
    AttemptDetail, AttemptEcsTaskDetails, EcsPropertiesDetail, EcsTaskDetails, EksAttemptDetail,
    EksPodPropertiesDetail, JobDetail,
};

use crate::convert::{ours, time};
use crate::short_name;

#[derive(Default)]
struct Container {
    name: Option<String>,
    exit_code: Option<i32>,
    reason: Option<String>,
    log_stream_name: Option<String>,
    image: Option<String>,
    command: Vec<String>,
    sidecar: bool,
}

/// The container that the status reports: one that failed, or else an essential one. AWS lists
/// containers in no fixed order, so the name settles a tie.
fn main_container(containers: impl Iterator<Item = Container>) -> Container {
    let rank = |c: &Container| (c.sidecar, c.exit_code.unwrap_or(0) == 0, c.name.clone());
    containers.min_by_key(rank).unwrap_or_default()
}

pub(super) fn of(job: &JobDetail) -> JobStatus {
    let main = main_container(containers(job));
    let attempts = job.attempts().iter().map(ecs_attempt);
    let attempts: Vec<_> = attempts
        .chain(job.eks_attempts().iter().map(eks_attempt))
        .collect();
    let last = attempts
        .last()
        .filter(|_| job.stopped_at.is_some_and(|at| at > 0));
    JobStatus {
        job_id: job.job_id.clone(),
        status: ours(job.status.clone()),
        status_reason: job.status_reason.clone(),
        job_queue: job.job_queue().map(|arn| short_name(arn).to_owned()),
        job_definition: job.job_definition().map(|arn| short_name(arn).to_owned()),
        created_at: time(job.created_at),
        started_at: time(job.started_at),
        stopped_at: time(job.stopped_at),
        exit_code: main.exit_code.or_else(|| last?.exit_code),
        log_stream_name: main
            .log_stream_name
            .or_else(|| last?.log_stream_name.clone()),
        image: main.image,
        command: ours(Some(main.command)),
        attempts: Some(attempts).filter(|attempts| !attempts.is_empty()),
        array_properties: job
            .array_properties()
            .map(|array| ArrayStatus {
                size: array.size,
                index: array.index,
                status_summary: ours(array.status_summary.clone()),
            })
            .filter(|array| *array != ArrayStatus::default()),
        is_cancelled: job.is_cancelled.filter(|flag| *flag),
        is_terminated: job.is_terminated.filter(|flag| *flag),
        submit_intent: None,
        unconfirmed_job_id: None,
        expired: None,
    }
}

fn containers(job: &JobDetail) -> impl Iterator<Item = Container> {
    let single = job.container().map(|container| Container {
        exit_code: container.exit_code,
        log_stream_name: container.log_stream_name.clone(),
        image: container.image.clone(),
        command: container.command().to_vec(),
        ..Container::default()
    });
    let tasks = job
        .ecs_properties()
        .into_iter()
        .flat_map(EcsPropertiesDetail::task_properties);
    let in_task = tasks
        .flat_map(EcsTaskDetails::containers)
        .map(|container| Container {
            name: container.name.clone(),
            exit_code: container.exit_code,
            log_stream_name: container.log_stream_name.clone(),
            image: container.image.clone(),
            command: container.command().to_vec(),
            sidecar: container.essential == Some(false),
            reason: None,
        });
    let pod = job.eks_properties().and_then(|eks| eks.pod_properties());
    let in_pod = pod
        .into_iter()
        .flat_map(EksPodPropertiesDetail::containers)
        .map(|container| Container {
            name: container.name.clone(),
            exit_code: container.exit_code,
            image: container.image.clone(),
            command: [container.command(), container.args()].concat(),
            ..Container::default()
        });
    let first_range = job
        .node_properties()
        .and_then(|nodes| nodes.node_range_properties().first());
    let on_node = first_range
        .and_then(|range| range.container())
        .map(|container| Container {
            image: container.image.clone(),
            command: container.command().to_vec(),
            sidecar: true,
            ..Container::default()
        });
    single
        .into_iter()
        .chain(in_task)
        .chain(in_pod)
        .chain(on_node)
}

fn ecs_attempt(attempt: &AttemptDetail) -> Attempt {
    let single = attempt.container().map(|container| Container {
        exit_code: container.exit_code,
        reason: container.reason.clone(),
        log_stream_name: container.log_stream_name.clone(),
        ..Container::default()
    });
    let tasks = attempt.task_properties().iter();
    let in_task = tasks
        .flat_map(AttemptEcsTaskDetails::containers)
        .map(|container| Container {
            name: container.name.clone(),
            exit_code: container.exit_code,
            reason: container.reason.clone(),
            log_stream_name: container.log_stream_name.clone(),
            ..Container::default()
        });
    let main = main_container(single.into_iter().chain(in_task));
    main.in_attempt(
        attempt.started_at,
        attempt.stopped_at,
        attempt.status_reason(),
    )
}

fn eks_attempt(attempt: &EksAttemptDetail) -> Attempt {
    let main = main_container(attempt.containers().iter().map(|container| Container {
        name: container.name.clone(),
        exit_code: container.exit_code,
        reason: container.reason.clone(),
        ..Container::default()
    }));
    main.in_attempt(
        attempt.started_at,
        attempt.stopped_at,
        attempt.status_reason(),
    )
}

impl Container {
    fn in_attempt(self, started: Option<i64>, stopped: Option<i64>, why: Option<&str>) -> Attempt {
        Attempt {
            started_at: time(started),
            stopped_at: time(stopped),
            status_reason: why.map(str::to_owned),
            exit_code: self.exit_code,
            reason: self.reason,
            log_stream_name: self.log_stream_name,
        }
    }
}
