//! A job's status. AWS reports containers in a different place for each type of job.

use ack_batch_api::kinds::job::{ArrayStatus, Attempt, ContainerLog, JobStatus, POD_LOG, Pod};
use aws_sdk_batch::types::{
    AttemptDetail, AttemptEcsTaskDetails, EcsProperties, EcsPropertiesDetail, EcsTaskDetails,
    EcsTaskProperties, EksAttemptDetail, EksPodPropertiesDetail, JobDetail, LogConfiguration,
    NodeRangeProperty,
};
use jiff::SignedDuration;

use crate::convert::{ours, time};
use crate::logs::DEFAULT_GROUP;
use crate::short_name;

#[derive(Clone, Default)]
struct Container<'a> {
    name: Option<&'a str>,
    exit_code: Option<i32>,
    reason: Option<&'a str>,
    log_stream_name: Option<&'a str>,
    log_configuration: Option<&'a LogConfiguration>,
    image: Option<&'a str>,
    command: Vec<String>,
    sidecar: bool,
}

/// The main container comes first: one that failed, or else an essential one. AWS lists containers in
/// no fixed order, so the name settles a tie.
fn ranked<'a>(containers: impl Iterator<Item = Container<'a>>) -> Vec<Container<'a>> {
    let mut all: Vec<_> = containers.collect();
    all.sort_by_key(|c| (c.sidecar, c.exit_code.unwrap_or(0) == 0, c.name));
    all
}

fn main_container<'a>(containers: impl Iterator<Item = Container<'a>>) -> Container<'a> {
    ranked(containers).into_iter().next().unwrap_or_default()
}

pub(super) fn of(job: &JobDetail, region: &str) -> JobStatus {
    let all = ranked(containers(job));
    let main = all.first().cloned().unwrap_or_default();
    let attempts = job.attempts().iter().map(|it| {
        let main = main_container(in_attempt(it));
        main.in_attempt(it.started_at, it.stopped_at, it.status_reason())
    });
    let attempts: Vec<_> = attempts
        .chain(job.eks_attempts().iter().map(eks_attempt))
        .collect();
    let last = attempts
        .last()
        .filter(|_| job.stopped_at.is_some_and(|at| at > 0));
    let is_on_eks = job.eks_properties.is_some()
        || node_range(job).is_some_and(|range| range.eks_properties.is_some());
    let named = all.iter().filter(|it| it.name.is_some() && !is_on_eks);
    let named: Vec<_> = named.map(|it| it.log(job, region)).collect();
    let log = if is_on_eks {
        ContainerLog {
            log_driver: Some(POD_LOG.to_owned()),
            ..ContainerLog::default()
        }
    } else {
        main.log(job, region)
    };
    let nodes = job.node_properties().filter(|_| job.node_details.is_none());
    let mut status = JobStatus {
        job_id: job.job_id.clone(),
        status: ours(job.status.clone()),
        status_reason: job.status_reason.clone(),
        job_queue: job.job_queue().map(|arn| short_name(arn).to_owned()),
        job_definition: job.job_definition().map(|arn| short_name(arn).to_owned()),
        created_at: time(job.created_at),
        started_at: time(job.started_at),
        stopped_at: time(job.stopped_at),
        duration: duration(job.started_at, job.stopped_at),
        exit_code: main.exit_code.or_else(|| last?.exit_code),
        container_reason: owned(main.reason).or_else(|| last?.reason.clone()),
        log_stream_name: owned(main.log_stream_name).or_else(|| last?.log_stream_name.clone()),
        log_group_name: log.log_group_name,
        log_region: log.log_region,
        log_driver: log.log_driver,
        containers: Some(named).filter(|named| !named.is_empty()),
        pods: Some(pods(job)).filter(|pods| !pods.is_empty()),
        image: owned(main.image),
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
        num_nodes: nodes.and_then(|nodes| nodes.num_nodes),
        main_node: nodes.and_then(|nodes| nodes.main_node),
        is_cancelled: job.is_cancelled.filter(|flag| *flag),
        is_terminated: job.is_terminated.filter(|flag| *flag),
        ..JobStatus::default()
    };
    if let Some(size) = status.array_size() {
        let succeeded = status.children_in("SUCCEEDED");
        status.progress = Some(match status.children_in("FAILED") {
            0 => format!("{succeeded}/{size}"),
            failed => format!("{succeeded}/{size} ({failed} failed)"),
        });
        // A parent runs nothing, and so may never have started.
        status.duration = (status.duration).or(duration(job.created_at, job.stopped_at));
    }
    status
}

/// The time between two of a reply's, in the form `1h2m3s`.
pub(super) fn duration(from: Option<i64>, to: Option<i64>) -> Option<String> {
    let [from, to] = [from, to].map(|time| Some(time.filter(|time| *time > 0)? / 1000));
    let took = SignedDuration::from_secs((to? - from?).max(0));
    Some(format!("{took:#}").replace(' ', ""))
}

fn owned(text: Option<&str>) -> Option<String> {
    text.filter(|text| !text.is_empty()).map(str::to_owned)
}

/// The range of this node, or for a parent of its main node. A later range wins over an earlier.
fn node_range(job: &JobDetail) -> Option<&NodeRangeProperty> {
    let nodes = job.node_properties()?;
    let own = job.node_details().and_then(|node| node.node_index);
    let index = own.or(nodes.main_node)?;
    let mut ranges = nodes.node_range_properties().iter();
    ranges.rfind(|range| target_nodes(range.target_nodes().unwrap_or(":")).contains(&index))
}

/// The indexes in `2`, `0:3`, `:3` or `4:`.
pub(super) fn target_nodes(text: &str) -> std::ops::RangeInclusive<i32> {
    let (first, last) = text.split_once(':').unwrap_or((text, text));
    first.parse().unwrap_or(0)..=last.parse().unwrap_or(i32::MAX)
}

fn containers(job: &JobDetail) -> impl Iterator<Item = Container<'_>> {
    let single = job.container().map(|container| Container {
        exit_code: container.exit_code,
        reason: container.reason(),
        log_stream_name: container.log_stream_name(),
        log_configuration: container.log_configuration(),
        image: container.image(),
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
            name: container.name(),
            exit_code: container.exit_code,
            reason: container.reason(),
            log_stream_name: container.log_stream_name(),
            log_configuration: container.log_configuration(),
            image: container.image(),
            command: container.command().to_vec(),
            sidecar: container.essential == Some(false),
        });
    let pod = job.eks_properties().and_then(|eks| eks.pod_properties());
    let in_pod = pod
        .into_iter()
        .flat_map(EksPodPropertiesDetail::containers)
        .map(|container| Container {
            name: container.name(),
            exit_code: container.exit_code,
            reason: container.reason(),
            image: container.image(),
            command: [container.command(), container.args()].concat(),
            ..Container::default()
        });
    let mut all: Vec<_> = single.into_iter().chain(in_task).chain(in_pod).collect();
    for stated in on_node(job) {
        match all.iter_mut().find(|it| it.name == stated.name) {
            Some(own) => own.log_configuration = own.log_configuration.or(stated.log_configuration),
            None => all.push(stated),
        }
    }
    all.into_iter()
}

/// The containers as a node's range states them, which is the only place that is sure to have their log options.
fn on_node(job: &JobDetail) -> impl Iterator<Item = Container<'_>> {
    let range = node_range(job);
    let single = range.and_then(NodeRangeProperty::container);
    let single = single.map(|container| Container {
        log_configuration: container.log_configuration(),
        image: container.image(),
        command: container.command().to_vec(),
        ..Container::default()
    });
    let tasks = range.and_then(NodeRangeProperty::ecs_properties);
    let tasks = tasks.into_iter().flat_map(EcsProperties::task_properties);
    let in_task = tasks
        .flat_map(EcsTaskProperties::containers)
        .map(|container| Container {
            name: container.name(),
            log_configuration: container.log_configuration(),
            image: container.image(),
            command: container.command().to_vec(),
            sidecar: container.essential == Some(false),
            ..Container::default()
        });
    single.into_iter().chain(in_task)
}

fn in_attempt(attempt: &AttemptDetail) -> impl Iterator<Item = Container<'_>> {
    let single = attempt.container().map(|container| Container {
        exit_code: container.exit_code,
        reason: container.reason(),
        log_stream_name: container.log_stream_name(),
        ..Container::default()
    });
    let tasks = attempt.task_properties().iter();
    let in_task = tasks
        .flat_map(AttemptEcsTaskDetails::containers)
        .map(|container| Container {
            name: container.name(),
            exit_code: container.exit_code,
            reason: container.reason(),
            log_stream_name: container.log_stream_name(),
            ..Container::default()
        });
    single.into_iter().chain(in_task)
}

fn pods(job: &JobDetail) -> Vec<Pod> {
    let attempts = job.eks_attempts().iter().map(|attempt| Pod {
        name: attempt.pod_name.clone(),
        namespace: attempt.pod_namespace.clone(),
        cluster_arn: attempt.eks_cluster_arn.clone(),
    });
    let mut pods: Vec<_> = attempts.collect();
    let current = job.eks_properties().and_then(|eks| eks.pod_properties());
    if let Some(name) = current.and_then(|pod| owned(pod.pod_name()))
        && pods.iter().all(|pod| pod.name.as_ref() != Some(&name))
    {
        pods.push(Pod {
            name: Some(name),
            ..Pod::default()
        });
    }
    pods
}

fn eks_attempt(attempt: &EksAttemptDetail) -> Attempt {
    let main = main_container(attempt.containers().iter().map(|container| Container {
        name: container.name(),
        exit_code: container.exit_code,
        reason: container.reason(),
        ..Container::default()
    }));
    main.in_attempt(
        attempt.started_at,
        attempt.stopped_at,
        attempt.status_reason(),
    )
}

impl Container<'_> {
    /// Where it logs, on ECS. An attempt has no log options, so it is joined by the container's name.
    fn log(&self, job: &JobDetail, region: &str) -> ContainerLog {
        let configuration = self.log_configuration;
        let driver = configuration.and_then(|it| ours::<String, _>(it.log_driver.clone()));
        let driver = driver.filter(|driver| driver != "awslogs");
        let option = |key: &str, default: &str| {
            let stated = configuration.and_then(|it| it.options()?.get(key));
            let value = stated.map_or(default, String::as_str);
            driver.is_none().then(|| value.to_owned())
        };
        let stream = |attempt| {
            in_attempt(attempt)
                .find(|it| it.name == self.name)?
                .log_stream_name
        };
        let mut streams: Vec<_> = job.attempts().iter().map(stream).collect();
        if self.log_stream_name.is_some() && !streams.contains(&self.log_stream_name) {
            streams.push(self.log_stream_name);
        }
        let streams = streams.iter().map(|it| it.unwrap_or_default().to_owned());
        ContainerLog {
            name: owned(self.name),
            log_stream_names: ours(Some(streams.collect::<Vec<_>>())),
            log_group_name: option("awslogs-group", DEFAULT_GROUP),
            log_region: option("awslogs-region", region),
            log_driver: driver,
        }
    }

    fn in_attempt(self, started: Option<i64>, stopped: Option<i64>, why: Option<&str>) -> Attempt {
        Attempt {
            started_at: time(started),
            stopped_at: time(stopped),
            status_reason: why.map(str::to_owned),
            exit_code: self.exit_code,
            reason: self.reason.map(str::to_owned),
            log_stream_name: self.log_stream_name.map(str::to_owned),
        }
    }
}
