use ack_batch_api::kinds::scheduling_policy::{SchedulingPolicySpec, SchedulingPolicyStatus};
use ack_batch_api::selection::Filter;
use async_trait::async_trait;
use aws_sdk_batch::types::SchedulingPolicyDetail;
use serde_json::{Value, json};

use super::{matching, queue_listing, used_by};
use crate::client::{call, pages};
use crate::convert::{ToSdk, members, non_empty, ours, typed};
use crate::diff::Diff;
use crate::update::{FIXED, Rule, spell_out};
use crate::{Created, Error, Observed, Removal, Resource, Session, Update, short_name};

pub(super) struct SchedulingPolicies;

#[async_trait]
impl Resource for SchedulingPolicies {
    async fn read(&self, aws: &Session, keys: &[String]) -> Result<Vec<Observed>, Error> {
        let arns = keys
            .iter()
            .map(|name| aws.arn(&format!("scheduling-policy/{name}")));
        let request = aws
            .batch
            .describe_scheduling_policies()
            .set_arns(Some(arns.collect()));
        let found = call!(aws, "DescribeSchedulingPolicies", request)?.scheduling_policies;
        Ok(found.into_iter().flatten().filter_map(observe).collect())
    }

    async fn keys(&self, aws: &Session, filter: &Filter) -> Result<Vec<String>, Error> {
        let request = aws.batch.list_scheduling_policies();
        let listed = pages!(aws, "ListSchedulingPolicies", request, scheduling_policies);
        let names = listed
            .iter()
            .filter_map(|policy| policy.arn().map(short_name));
        Ok(matching(names.map(str::to_owned).collect(), filter))
    }

    async fn create(&self, aws: &Session, spec: &Value) -> Result<Created, Error> {
        let SchedulingPolicySpec {
            name,
            fairshare_policy,
            quota_share_policy,
            tags,
        } = typed(spec)?;
        let request = aws
            .batch
            .create_scheduling_policy()
            .set_name(name)
            .set_fairshare_policy(fairshare_policy.to_sdk())
            .set_quota_share_policy(quota_share_policy.to_sdk())
            .set_tags(non_empty(tags));
        Ok(call!(aws, "CreateSchedulingPolicy", request)?.arn.into())
    }

    fn plan(&self, observed: &Observed, _spec: &Value, diff: Diff) -> Update {
        let has = |body| observed.spec.get(body).is_some();
        let mut update = Update::of_members(diff, &[], |member, _| match member {
            ["fairsharePolicy"] if !has("quotaSharePolicy") => Rule::cleared_by(json!({})),
            ["quotaSharePolicy"] if !has("fairsharePolicy") => Rule::IN_PLACE,
            _ => FIXED,
        });
        let defaults =
            json!({"shareDecaySeconds": 0, "computeReservation": 0, "shareDistribution": []});
        spell_out(&mut update.request, "fairsharePolicy", defaults);
        update
    }

    async fn update(
        &self,
        aws: &Session,
        observed: &Observed,
        request: &Value,
    ) -> Result<(), Error> {
        let SchedulingPolicySpec {
            name: _,
            tags: _,
            fairshare_policy,
            quota_share_policy,
        } = typed(request)?;
        let request = aws
            .batch
            .update_scheduling_policy()
            .arn(&observed.arn)
            .set_fairshare_policy(fairshare_policy.to_sdk())
            .set_quota_share_policy(quota_share_policy.to_sdk());
        call!(aws, "UpdateSchedulingPolicy", request).map(drop)
    }

    async fn removal(
        &self,
        aws: &Session,
        observed: &Observed,
        _end_jobs: bool,
    ) -> Result<Removal, Error> {
        let queues =
            queue_listing::names_where(aws, |queue| queue["schedulingPolicyARN"] == *observed.arn);
        Ok(used_by(queues.await?).unwrap_or(Removal::Delete))
    }

    async fn delete(&self, aws: &Session, observed: &Observed) -> Result<(), Error> {
        let request = aws.batch.delete_scheduling_policy().arn(&observed.arn);
        call!(aws, "DeleteSchedulingPolicy", request).map(drop)
    }
}

fn observe(detail: SchedulingPolicyDetail) -> Option<Observed> {
    let name = detail.name?;
    let spec = SchedulingPolicySpec {
        name: Some(name.clone()),
        fairshare_policy: ours(detail.fairshare_policy),
        quota_share_policy: ours(detail.quota_share_policy),
        tags: None,
    };
    let policy_type = if spec.quota_share_policy.is_some() {
        "QUOTA_SHARE"
    } else {
        "FAIR_SHARE"
    };
    Some(Observed {
        key: name.clone(),
        arn: detail.arn?,
        name,
        spec: members(spec).into(),
        tags: ours(detail.tags).unwrap_or_default(),
        details: members(SchedulingPolicyStatus {
            policy_type: Some(policy_type.to_owned()),
        }),
        ..Observed::default()
    })
}
