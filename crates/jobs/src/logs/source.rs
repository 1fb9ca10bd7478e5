//! Where a job's log is, by its status alone.

use ack_batch_api::Kind;
use ack_batch_api::conditions::list;
use ack_batch_api::kinds::job::{ContainerLog, JobStatus, POD_LOG};
use ack_batch_api::kinds::service_job::ServiceJobStatus;
use ack_batch_aws::logs::{DEFAULT_GROUP, TRAINING_GROUP, training_streams};
use anyhow::{Context, bail, ensure};
use serde::Deserialize;
use serde_json::{Map, Value, json};

pub(super) type Details = Map<String, Value>;

/// Which of a job's logs is meant.
#[derive(Clone, Debug, Default)]
pub struct Choice {
    pub index: Option<i32>,
    pub node: Option<i32>,
    pub container: Option<String>,
    /// From 1, as AWS counts them.
    pub attempt: Option<usize>,
}

/// The log of one container, over all attempts.
#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Source {
    pub group: String,
    pub region: Option<String>,
    /// For each attempt, its stream if it has one.
    pub streams: Vec<Option<String>>,
    /// Those are only the starts of the names.
    pub are_prefixes: bool,
}

impl Choice {
    /// Fills in what was left open, so that a follower stays with one log. Says what it has chosen.
    pub(super) fn settle_member(
        &mut self,
        kind: Kind,
        job: &JobStatus,
    ) -> anyhow::Result<Option<String>> {
        let within = |flag, number: Option<i32>, count: Option<i32>, sort| match (number, count) {
            (Some(_), None) => bail!("{flag} is for {sort}, and this is none"),
            (Some(number), Some(count)) if number >= count => {
                bail!("{flag} goes from 0 to {} for this job", count - 1)
            }
            _ => Ok(()),
        };
        within("--index", self.index, job.array_size(), "an array job")?;
        if kind == Kind::ServiceJob {
            ensure!(
                self.container.is_none(),
                "a service job has no containers to choose from"
            );
            return Ok(None);
        }
        within("--node", self.node, job.num_nodes, "a multi-node job")?;
        self.node = self.node.or(job.main_node);
        if job.array_size().is_none() || self.index.is_some() {
            return Ok(None);
        }
        let failed = job.failed_indexes.iter().flatten().next();
        let index = self.index.insert(failed.copied().unwrap_or(0));
        let which = failed.map_or("", |_| ", the first that failed");
        Ok(Some(format!(
            "This is the log of child {index}{which}. --index chooses another."
        )))
    }

    /// The ID of the job that runs the container.
    pub(super) fn member(&self, kind: Kind, id: &str) -> String {
        match (self.index, self.node) {
            (Some(index), _) => format!("{id}:{index}"),
            (_, Some(node)) if kind == Kind::Job => format!("{id}#{node}"),
            _ => id.to_owned(),
        }
    }

    /// What an object's status has kept of that job, if anything.
    pub(super) fn remembered(&self, kind: Kind, details: &Details) -> Option<Details> {
        let job = JobStatus::of(details);
        let Some(index) = self.index else {
            let is_kept = kind != Kind::Job || self.node == job.main_node;
            return is_kept.then(|| details.clone());
        };
        let mut children = job.failed_children.iter().flatten();
        // Only a child's last attempt is kept.
        let child = children.find(|it| it.index == Some(index) && self.attempt.is_none())?;
        let mut child = json!(child);
        (child["jobID"], child["status"]) = (json!(job.job_id), json!("FAILED"));
        child["logDriver"] = json!(job.log_driver);
        child.as_object().cloned()
    }

    /// It fails if the log is not in CloudWatch, and says where it is.
    pub(super) fn source(&mut self, kind: Kind, details: &Details) -> anyhow::Result<Source> {
        if kind == Kind::ServiceJob {
            return self.of_service_job(&ServiceJobStatus::deserialize(details)?);
        }
        let job = JobStatus::of(details);
        if job.log_driver.as_deref() == Some(POD_LOG) {
            return self.name_pod(&job);
        }
        let named = job.containers.as_deref().unwrap_or_default();
        self.container = (self.container.take()).or_else(|| named.first()?.name.clone());
        let log = match &self.container {
            None => only_log(&job),
            Some(_) if named.is_empty() => {
                bail!("the job has no named containers; leave out --container")
            }
            Some(name) => {
                let found = named.iter().find(|it| it.name.as_ref() == Some(name));
                let all = list(named.iter().flat_map(|it| &it.name));
                let lack = || format!("the job has no container {name}; it has {all}");
                found.with_context(lack)?.clone()
            }
        };
        if let Some(driver) = log.log_driver {
            bail!(
                "the job logs through the driver {driver}, so CloudWatch does not have its log; look where that driver sends it"
            );
        }
        let streams = log.log_stream_names.into_iter().flatten();
        Ok(Source {
            // An earlier release did not keep the group.
            group: log.log_group_name.unwrap_or(DEFAULT_GROUP.to_owned()),
            region: log.log_region,
            streams: streams
                .map(|it| Some(it).filter(|it| !it.is_empty()))
                .collect(),
            are_prefixes: false,
        })
    }

    /// A job that has no pod yet has no log yet either.
    fn name_pod(&self, job: &JobStatus) -> anyhow::Result<Source> {
        let pods = job.pods.as_deref().unwrap_or_default();
        let number = self.attempt.unwrap_or(pods.len());
        let Some(pod) = number.checked_sub(1).and_then(|index| pods.get(index)) else {
            return Ok(Source::default());
        };
        let cluster = pod.cluster_arn.as_deref();
        bail!(
            "the job runs on EKS, so its log is its pod's, for as long as that is kept. In {}, run: kubectl logs --namespace {} {}{}",
            cluster.unwrap_or("its compute environment's cluster"),
            pod.namespace.as_deref().unwrap_or("NAMESPACE"),
            pod.name.as_deref().unwrap_or_default(),
            (self
                .container
                .iter()
                .map(|it| format!(" --container {it}"))
                .next())
            .unwrap_or_default()
        )
    }

    /// SageMaker has a stream for each instance, and counts those from 1.
    fn of_service_job(&self, job: &ServiceJobStatus) -> anyhow::Result<Source> {
        let attempts = job.attempts.iter().flatten();
        let ids = attempts.map(|it| it.service_resource_id.clone()).collect();
        let instance = i64::from(self.node.unwrap_or(0)) + 1;
        let prefix = |id: String| match training_streams(&id) {
            Some(prefix) => Ok(format!("{prefix}algo-{instance}-")),
            None => {
                bail!("the job runs as {id}, and only a SageMaker training job's log can be found")
            }
        };
        let streams = with_latest(ids, job.service_resource_id.clone()).into_iter();
        Ok(Source {
            group: TRAINING_GROUP.to_owned(),
            region: None,
            streams: streams
                .map(|id| id.map(prefix).transpose())
                .collect::<Result<_, _>>()?,
            are_prefixes: true,
        })
    }
}

/// AWS lists an attempt only once it has ended.
fn with_latest(mut ended: Vec<Option<String>>, latest: Option<String>) -> Vec<Option<String>> {
    if latest.is_some() && !ended.contains(&latest) {
        ended.push(latest);
    }
    ended
}

fn only_log(job: &JobStatus) -> ContainerLog {
    let attempts = job.attempts.iter().flatten();
    let ended = attempts.map(|it| it.log_stream_name.clone()).collect();
    let streams = with_latest(ended, job.log_stream_name.clone()).into_iter();
    ContainerLog {
        name: None,
        log_stream_names: Some(streams.map(Option::unwrap_or_default).collect()),
        log_group_name: job.log_group_name.clone(),
        log_region: job.log_region.clone(),
        log_driver: job.log_driver.clone(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(kind: Kind, mut choice: Choice, details: &Value) -> String {
        let details = details.as_object().unwrap();
        let source = choice
            .settle_member(kind, &JobStatus::of(details))
            .and_then(|_| choice.remembered(kind, details).context("forgotten"))
            .and_then(|member| choice.source(kind, &member));
        source.map_or_else(
            |error| error.to_string(),
            |it| {
                let streams = it.streams.iter().map(|it| it.as_deref().unwrap_or("-"));
                format!("{} in {}", list(streams), it.group)
            },
        )
    }

    #[test]
    fn each_sort_of_job_has_its_log_in_its_own_place() {
        let any = Choice::default;
        let index = |index| Choice {
            index: Some(index),
            ..any()
        };
        let node = |node| Choice {
            node: Some(node),
            ..any()
        };
        let container = |name: &str| Choice {
            container: Some(name.to_owned()),
            ..any()
        };
        let retried = json!({"attempts": [{"logStreamName": "a"}, {}], "logStreamName": "c", "logGroupName": "g"});
        let task = json!({"containers": [
            {"name": "main", "logStreamNames": ["a", ""], "logGroupName": "g"},
            {"name": "side", "logDriver": "splunk"},
        ]});
        let array = json!({
            "arrayProperties": {"size": 5}, "failedIndexes": [3],
            "failedChildren": [{"index": 3, "logStreamName": "three", "logGroupName": "g"}],
        });
        let nodes =
            json!({"numNodes": 3, "mainNode": 1, "logStreamName": "a", "logGroupName": "g"});
        let pod = json!({"logDriver": "eks", "pods": [{"name": "p", "namespace": "n"}]});
        let training = json!({"serviceResourceID": "arn:aws:sagemaker:r:a:training-job/t"});
        #[rustfmt::skip]
        let table = [
            (Kind::Job, any(), &retried, "a, -, c in g"),
            (Kind::Job, any(), &json!({"logStreamName": "a"}), "a in /aws/batch/job"),
            (Kind::Job, index(0), &retried, "--index is for an array job"),
            (Kind::Job, node(0), &retried, "--node is for a multi-node job"),
            (Kind::Job, container("x"), &retried, "no named containers"),
            (Kind::Job, any(), &task, "a, - in g"),
            (Kind::Job, container("side"), &task, "the driver splunk"),
            (Kind::Job, container("x"), &task, "it has main, side"),
            (Kind::Job, any(), &array, "three in g"),
            (Kind::Job, index(2), &array, "forgotten"),
            (Kind::Job, index(5), &array, "from 0 to 4"),
            (Kind::Job, any(), &nodes, "a in g"),
            (Kind::Job, node(0), &nodes, "forgotten"),
            (Kind::Job, container("c"), &pod, "kubectl logs --namespace n p --container c"),
            (Kind::ServiceJob, node(1), &training, "t/algo-2- in /aws/sagemaker/TrainingJobs"),
        ];
        for (kind, choice, details, expected) in table {
            let found = found(kind, choice, details);
            assert!(found.contains(expected), "{found:?} for {details}");
        }
    }
}
