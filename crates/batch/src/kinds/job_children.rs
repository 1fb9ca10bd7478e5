//! The children of an array that have failed.

use std::sync::Arc;

use ack_batch_api::Kind;
use ack_batch_api::kinds::job::{FailedChild, JobStatus};
use aws_sdk_batch::types as sdk;
use futures::future::try_join_all;

use super::text;
use crate::client::{Cursor, call};
use crate::{Error, Session};

/// How many are looked at, however large the array is.
pub const MOST_FAILED_CHILDREN: usize = 10;

impl Session {
    /// The first that AWS lists, by index. A listing lacks their containers, so they are described.
    pub async fn failed_children(self: &Arc<Self>, id: &str) -> Result<Vec<FailedChild>, Error> {
        let first = self.batch.list_jobs().array_job_id(id);
        let first = first.job_status(sdk::JobStatus::Failed);
        let (mut cursor, mut indexes) = (Cursor::new("ListJobs"), Vec::new());
        while indexes.len() < MOST_FAILED_CHILDREN {
            let request = first.clone().set_next_token(cursor.token.take());
            let reply = call!(self, "ListJobs", request, true);
            let ids = reply.items("jobSummaryList", text("jobId"))?;
            let index = |id: &String| id.rsplit_once(':')?.1.parse::<i32>().ok();
            indexes.extend(ids.iter().filter_map(index));
            if !cursor.advance(reply.body["nextToken"].as_str())? {
                break;
            }
        }
        indexes.sort_unstable();
        indexes.dedup();
        indexes.truncate(MOST_FAILED_CHILDREN);
        try_join_all(indexes.into_iter().map(async |index| {
            let found = self.read(Kind::Job, &format!("{id}:{index}")).await?;
            let child = found.first().map(|it| JobStatus::of(&it.details));
            let child = child.unwrap_or_default();
            Ok(FailedChild {
                index: Some(index),
                status_reason: child.status_reason,
                exit_code: child.exit_code,
                container_reason: child.container_reason,
                log_stream_name: child.log_stream_name,
                log_group_name: child.log_group_name,
                log_region: child.log_region,
            })
        }))
        .await
    }
}
