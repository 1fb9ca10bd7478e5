//! A job in the detail of Crossplane's `status.atProvider`, which a native status is too small for.

use ack_batch_api::crossplane::{
    ArrayReport, AttemptReport, ContainerReport, InterfaceReport, Report,
};
use ack_batch_api::kinds::job::{Attempt, JobStatus};
use aws_sdk_batch::types::{AttemptDetail, JobDetail, NetworkInterface};

/// `status` is the native status of the same job, which has chosen each attempt's main container.
pub(super) fn of(job: &JobDetail, status: &JobStatus) -> Report {
    let in_tasks = job.attempts().iter();
    let in_tasks = in_tasks.map(|at| (at.started_at, at.stopped_at, placement(at)));
    let in_pods = job.eks_attempts().iter();
    let in_pods = in_pods.map(|at| (at.started_at, at.stopped_at, ContainerReport::default()));
    let attempts = in_tasks
        .chain(in_pods)
        .zip(status.attempts.iter().flatten());
    let attempts: Vec<_> = attempts
        .map(|((started, stopped, place), brief)| attempt(started, stopped, place, brief))
        .collect();
    Report {
        job_arn: job.job_arn.clone(),
        job_id: job.job_id.clone(),
        status: status.status.clone(),
        status_reason: job.status_reason.clone(),
        created_at: known(job.created_at),
        started_at: known(job.started_at),
        stopped_at: known(job.stopped_at),
        array_properties: status.array_properties.as_ref().map(|array| ArrayReport {
            index: array.index.map(i64::from),
            size: array.size.map(i64::from),
            status_summary: array.status_summary.as_ref().map(|counts| {
                let wide = |(status, count): (&String, &i32)| (status.clone(), (*count).into());
                counts.iter().map(wide).collect()
            }),
        }),
        attempts: Some(attempts).filter(|attempts| !attempts.is_empty()),
    }
}

fn known(time: Option<i64>) -> Option<i64> {
    time.filter(|time| *time > 0)
}

fn attempt(
    started: Option<i64>,
    stopped: Option<i64>,
    place: ContainerReport,
    brief: &Attempt,
) -> AttemptReport {
    let container = ContainerReport {
        exit_code: brief.exit_code.map(i64::from),
        reason: brief.reason.clone(),
        log_stream_name: brief.log_stream_name.clone(),
        ..place
    };
    AttemptReport {
        started_at: known(started),
        stopped_at: known(stopped),
        status_reason: brief.status_reason.clone(),
        container: Some(container).filter(|container| *container != ContainerReport::default()),
    }
}

/// Where an attempt ran.
fn placement(attempt: &AttemptDetail) -> ContainerReport {
    let (instance, task, interfaces) = match (attempt.container(), attempt.task_properties()) {
        (Some(one), _) => (
            one.container_instance_arn(),
            one.task_arn(),
            one.network_interfaces(),
        ),
        // The containers of a task share its interfaces.
        (None, [task, ..]) => (
            task.container_instance_arn(),
            task.task_arn(),
            task.containers()
                .first()
                .map_or(&[][..], |container| container.network_interfaces()),
        ),
        (None, []) => return ContainerReport::default(),
    };
    let interface = |interface: &NetworkInterface| InterfaceReport {
        attachment_id: interface.attachment_id.clone(),
        ipv6_address: interface.ipv6_address.clone(),
        private_ipv4_address: interface.private_ipv4_address.clone(),
    };
    ContainerReport {
        container_instance_arn: instance.map(str::to_owned),
        task_arn: task.map(str::to_owned),
        network_interfaces: (!interfaces.is_empty())
            .then(|| interfaces.iter().map(interface).collect()),
        ..ContainerReport::default()
    }
}
