//! Quota shares, whose key is `<queue>/<name>`.

use ack_batch_api::Kind;
use ack_batch_api::kinds::quota_share::{QuotaShareSpec, QuotaShareStatus};
use ack_batch_api::selection::Filter;
use async_trait::async_trait;
use aws_sdk_batch::operation::describe_quota_share::DescribeQuotaShareOutput;
use serde_json::{Value, json};

use super::queue_listing::{may_have_shares, share_names};
use super::{ServiceJobs, before_deletion, job_listing, unless_unlisted};
use crate::client::call;
use crate::convert::{ToSdk, members, non_empty, ours, typed};
use crate::diff::Diff;
use crate::update::{FIXED, Rule};
use crate::{
    Created, Error, JobSummary, Observed, Phase, Removal, Resource, Session, Update, short_name,
};

pub(super) struct QuotaShares;

#[async_trait]
impl Resource for QuotaShares {
    fn batch_size(&self) -> usize {
        1
    }

    async fn read(&self, aws: &Session, keys: &[String]) -> Result<Vec<Observed>, Error> {
        let mut found = Vec::new();
        for (queue, name) in keys.iter().filter_map(|key| key.split_once('/')) {
            let arn = aws.arn(&format!("job-queue/{queue}/quota-share/{name}"));
            let request = aws.batch.describe_quota_share().quota_share_arn(arn);
            let reply = call!(aws, "DescribeQuotaShare", request);
            let share = unless_unlisted(reply, name, Box::pin(share_names(aws, queue))).await?;
            found.extend(share.and_then(observe));
        }
        Ok(found)
    }

    async fn keys(&self, aws: &Session, filter: &Filter) -> Result<Vec<String>, Error> {
        let mut keys = Vec::new();
        let all = aws
            .select_readable(Kind::JobQueue, &Filter::default())
            .await?;
        let readable = all.found.into_iter().filter(|it| may_have_shares(&it.spec));
        for queue in readable.map(|it| it.name).chain(all.unreadable.into_keys()) {
            let names = share_names(aws, &queue).await?.into_iter();
            let wanted = names.filter(|name| filter.takes_name(name));
            keys.extend(wanted.map(|name| format!("{queue}/{name}")));
        }
        Ok(keys)
    }

    async fn create(&self, aws: &Session, spec: &Value) -> Result<Created, Error> {
        let QuotaShareSpec {
            name,
            job_queue,
            job_queue_ref: _,
            state,
            capacity_limits,
            resource_sharing_configuration,
            preemption_configuration,
            tags,
        } = typed(spec)?;
        let request = aws
            .batch
            .create_quota_share()
            .set_quota_share_name(name)
            .set_job_queue(job_queue)
            .set_state(state.to_sdk())
            .set_capacity_limits(capacity_limits.to_sdk())
            .set_resource_sharing_configuration(resource_sharing_configuration.to_sdk())
            .set_preemption_configuration(preemption_configuration.to_sdk())
            .set_tags(non_empty(tags));
        Ok(call!(aws, "CreateQuotaShare", request)?
            .quota_share_arn
            .into())
    }

    fn plan(&self, _observed: &Observed, spec: &Value, diff: Diff) -> Update {
        const SHARING: &str = "resourceSharingConfiguration";
        let mut update = Update::of_members(diff, &[], |member, _| match member {
            ["state"] => Rule::cleared_by(json!("ENABLED")),
            ["capacityLimits" | SHARING | "preemptionConfiguration"] => Rule::IN_PLACE,
            _ => FIXED,
        });
        if let Some(Value::Object(sharing)) = update.request.get_mut(SHARING) {
            if sharing
                .get("strategy")
                .is_some_and(|strategy| strategy == "LEND_AND_BORROW")
            {
                sharing.entry("borrowLimit").or_insert((-1).into());
            } else if spec[SHARING].get("borrowLimit").is_none() {
                // AWS filled it in for the old strategy, and refuses it with any other.
                sharing.remove("borrowLimit");
            }
        }
        update
    }

    async fn update(
        &self,
        aws: &Session,
        observed: &Observed,
        request: &Value,
    ) -> Result<(), Error> {
        let QuotaShareSpec {
            name: _,
            job_queue: _,
            job_queue_ref: _,
            tags: _,
            state,
            capacity_limits,
            resource_sharing_configuration,
            preemption_configuration,
        } = typed(request)?;
        let request = aws
            .batch
            .update_quota_share()
            .quota_share_arn(&observed.arn)
            .set_state(state.to_sdk())
            .set_capacity_limits(capacity_limits.to_sdk())
            .set_resource_sharing_configuration(resource_sharing_configuration.to_sdk())
            .set_preemption_configuration(preemption_configuration.to_sdk());
        call!(aws, "UpdateQuotaShare", request).map(drop)
    }

    async fn removal(
        &self,
        aws: &Session,
        observed: &Observed,
        end_jobs: bool,
    ) -> Result<Removal, Error> {
        match before_deletion(observed) {
            Some(step) => Ok(step),
            None if end_jobs => Ok(Removal::Delete),
            None => {
                let queue = observed.detail("jobQueue").unwrap_or_default();
                // A job whose summary names no share may belong to this one, so it blocks deletion.
                let is_its_own = |job: &JobSummary| {
                    job.quota_share
                        .as_ref()
                        .is_none_or(|name| *name == observed.name)
                };
                job_listing::drain(aws, &ServiceJobs, queue, "quota share", is_its_own).await
            }
        }
    }

    async fn delete(&self, aws: &Session, observed: &Observed) -> Result<(), Error> {
        let request = aws
            .batch
            .delete_quota_share()
            .quota_share_arn(&observed.arn);
        call!(aws, "DeleteQuotaShare", request).map(drop)
    }
}

fn observe(detail: DescribeQuotaShareOutput) -> Option<Observed> {
    let name = detail.quota_share_name?;
    let queue = short_name(detail.job_queue_arn.as_deref()?).to_owned();
    let spec = QuotaShareSpec {
        name: Some(name.clone()),
        job_queue: detail.job_queue_arn,
        job_queue_ref: None,
        state: ours(detail.state).or(Some("ENABLED".to_owned())),
        capacity_limits: ours(detail.capacity_limits),
        resource_sharing_configuration: ours(detail.resource_sharing_configuration),
        preemption_configuration: ours(detail.preemption_configuration),
        tags: None,
    };
    let key = format!("{queue}/{name}");
    let status = QuotaShareStatus {
        status: ours(detail.status),
        state: spec.state.clone(),
        job_queue: Some(queue),
        ..QuotaShareStatus::default()
    };
    Some(Observed {
        key,
        arn: detail.quota_share_arn?,
        name,
        phase: Phase::of(status.status.as_deref())?,
        spec: members(spec).into(),
        tags: ours(detail.tags).unwrap_or_default(),
        details: members(status),
        ..Observed::default()
    })
}
