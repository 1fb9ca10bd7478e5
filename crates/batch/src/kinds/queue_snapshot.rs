//! What waits in a queue, and how much of its capacity is taken. Only `why` asks for this.

use aws_sdk_batch::types::{FrontOfQueueDetail, QueueSnapshotUtilizationDetail};

use crate::client::call;
use crate::{Error, Session, short_name};

pub struct QueueSnapshot {
    /// The IDs of the first 100 RUNNABLE jobs, in the order in which AWS will start them.
    pub front: Vec<String>,
    /// The vCPUs that the queue's jobs hold.
    pub vcpus_in_use: Option<f64>,
}

impl Session {
    /// A queue with quota shares shows only the first job of each, so its front is that of `share`.
    pub async fn queue_snapshot(
        &self,
        queue: &str,
        share: Option<&str>,
    ) -> Result<QueueSnapshot, Error> {
        let request = self.batch.get_job_queue_snapshot().job_queue(queue);
        let reply = call!(self, "GetJobQueueSnapshot", request)?;
        let arns: Vec<_> = if let Some(share) = share {
            let shares = reply.front_of_quota_shares();
            let jobs = shares.and_then(|it| it.quota_shares()?.get(share));
            jobs.into_iter().flatten().map(|it| it.job_arn()).collect()
        } else {
            let jobs = reply.front_of_queue().into_iter();
            let jobs = jobs.flat_map(FrontOfQueueDetail::jobs);
            jobs.map(|it| it.job_arn()).collect()
        };
        let ids = arns.into_iter().flatten().map(short_name);
        let usage = reply.queue_utilization().into_iter();
        let mut usage = usage.flat_map(QueueSnapshotUtilizationDetail::total_capacity_usage);
        let vcpus = usage.find(|it| matches!(it.capacity_unit(), Some("VCPU" | "cpu")));
        Ok(QueueSnapshot {
            front: ids.map(str::to_owned).collect(),
            vcpus_in_use: vcpus.and_then(|it| it.quantity),
        })
    }

    /// The vCPUs to which AWS has scaled an environment, which no spec or status holds.
    pub async fn desired_vcpus(&self, environment: &str) -> Result<Option<i32>, Error> {
        let request = self.batch.describe_compute_environments();
        let request = request.compute_environments(environment);
        let reply = call!(self, "DescribeComputeEnvironments", request)?;
        let found = reply.compute_environments().first();
        Ok(found.and_then(|it| it.compute_resources()?.desiredv_cpus))
    }
}
