use std::collections::HashSet;

use ack_batch_api::conditions::Reason;
use ack_batch_api::kinds::consumable_resource::{ConsumableResourceSpec, ConsumableResourceStatus};
use ack_batch_api::selection::Filter;
use async_trait::async_trait;
use aws_sdk_batch::operation::describe_consumable_resource::DescribeConsumableResourceOutput;
use serde_json::Value;

use super::job_listing::{filter_by, unfinished_statuses};
use super::{Jobs, matching, text, unless_unlisted};
use crate::client::{call, json_pages, pages};
use crate::convert::{members, non_empty, ours, typed};
use crate::diff::Diff;
use crate::update::{FIXED, Rule};
use crate::{Created, Error, Observed, Removal, Resource, Session, Update};

pub(super) struct ConsumableResources;

#[async_trait]
impl Resource for ConsumableResources {
    fn batch_size(&self) -> usize {
        1
    }

    async fn read(&self, aws: &Session, keys: &[String]) -> Result<Vec<Observed>, Error> {
        let mut found = Vec::new();
        for name in keys {
            let request = aws.batch.describe_consumable_resource();
            let reply = call!(
                aws,
                "DescribeConsumableResource",
                request.consumable_resource(name)
            );
            let names = async { self.keys(aws, &Filter::default()).await };
            found.extend(unless_unlisted(reply, name, names).await?.and_then(observe));
        }
        Ok(found)
    }

    async fn keys(&self, aws: &Session, filter: &Filter) -> Result<Vec<String>, Error> {
        let request = aws.batch.list_consumable_resources();
        let name = text("consumableResourceName");
        let names = json_pages!(
            aws,
            "ListConsumableResources",
            request,
            "consumableResources",
            name
        );
        Ok(matching(names, filter))
    }

    async fn create(&self, aws: &Session, spec: &Value) -> Result<Created, Error> {
        let ConsumableResourceSpec {
            name,
            resource_type,
            total_quantity,
            tags,
        } = typed(spec)?;
        let request = aws
            .batch
            .create_consumable_resource()
            .set_consumable_resource_name(name)
            .set_resource_type(resource_type)
            .set_total_quantity(total_quantity)
            .set_tags(non_empty(tags));
        Ok(call!(aws, "CreateConsumableResource", request)?
            .consumable_resource_arn
            .into())
    }

    /// What jobs use up may lower the total, and putting that back would make it endless.
    fn written_on_edit(&self, spec: &Value) -> &'static [&'static str] {
        let r#type = spec["resourceType"].as_str().unwrap_or_default();
        if r#type.eq_ignore_ascii_case("NON_REPLENISHABLE") {
            &["totalQuantity"]
        } else {
            &[]
        }
    }

    fn plan(&self, _observed: &Observed, _spec: &Value, diff: Diff) -> Update {
        Update::of_members(diff, &[], |member, _| match member {
            ["totalQuantity"] => Rule::IN_PLACE,
            _ => FIXED,
        })
    }

    async fn update(
        &self,
        aws: &Session,
        observed: &Observed,
        request: &Value,
    ) -> Result<(), Error> {
        let ConsumableResourceSpec {
            name: _,
            resource_type: _,
            tags: _,
            total_quantity,
        } = typed(request)?;
        let request = aws
            .batch
            .update_consumable_resource()
            .consumable_resource(&observed.arn)
            .operation("SET")
            .set_quantity(total_quantity);
        call!(aws, "UpdateConsumableResource", request).map(drop)
    }

    /// Deleting it would not end its jobs, only strand them, so there is no way to skip the wait.
    async fn removal(
        &self,
        aws: &Session,
        observed: &Observed,
        _end_jobs: bool,
    ) -> Result<Removal, Error> {
        let consumers = aws
            .batch
            .list_jobs_by_consumable_resource()
            .consumable_resource(&observed.arn);
        let mut arns = HashSet::new();
        for status in unfinished_statuses(&Jobs) {
            let request = consumers.clone().filters(filter_by("JOB_STATUS", status));
            let jobs = pages!(aws, "ListJobsByConsumableResource", request, jobs);
            arns.extend(jobs.into_iter().map(|job| job.job_arn));
        }
        Ok(match arns.len() {
            0 => Removal::Delete,
            remaining => Removal::Wait {
                note: Reason::Draining.because(format!(
                    "The resource is deleted when the unfinished jobs that ask for it ({remaining}) have ended. \
                     Wait for them, or terminate them."
                )),
                remaining_jobs: Some(remaining),
            },
        })
    }

    async fn delete(&self, aws: &Session, observed: &Observed) -> Result<(), Error> {
        let request = aws
            .batch
            .delete_consumable_resource()
            .consumable_resource(&observed.arn);
        call!(aws, "DeleteConsumableResource", request).map(drop)
    }
}

fn observe(detail: DescribeConsumableResourceOutput) -> Option<Observed> {
    let name = detail.consumable_resource_name?;
    let resource_type = detail.resource_type.or(Some("REPLENISHABLE".to_owned()));
    let status = ConsumableResourceStatus {
        resource_type: resource_type.clone(),
        total_quantity: detail.total_quantity,
        in_use_quantity: detail.in_use_quantity,
        available_quantity: detail.available_quantity,
        ..ConsumableResourceStatus::default()
    };
    let spec = ConsumableResourceSpec {
        name: Some(name.clone()),
        resource_type,
        total_quantity: detail.total_quantity,
        tags: None,
    };
    Some(Observed {
        key: name.clone(),
        arn: detail.consumable_resource_arn?,
        name,
        unique_id: detail
            .created_at
            .map(|milliseconds| milliseconds.to_string()),
        spec: members(spec).into(),
        tags: ours(detail.tags).unwrap_or_default(),
        details: members(status),
        ..Observed::default()
    })
}
