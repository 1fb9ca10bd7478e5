use ack_batch_api::kinds::service_environment::{ServiceEnvironmentSpec, ServiceEnvironmentStatus};
use ack_batch_api::selection::Filter;
use async_trait::async_trait;
use aws_sdk_batch::types::ServiceEnvironmentDetail;
use serde_json::{Value, json};

use super::{before_deletion, matching, queue_listing, text, used_by};
use crate::client::{call, json_pages, pages};
use crate::convert::{ToSdk, members, non_empty, ours, typed};
use crate::diff::Diff;
use crate::update::{FIXED, Rule};
use crate::{Created, Error, Observed, Phase, Removal, Resource, Session, Update, short_name};

pub(super) struct ServiceEnvironments;

#[async_trait]
impl Resource for ServiceEnvironments {
    async fn read(&self, aws: &Session, keys: &[String]) -> Result<Vec<Observed>, Error> {
        describe(aws, Some(keys.to_vec())).await
    }

    async fn keys(&self, aws: &Session, filter: &Filter) -> Result<Vec<String>, Error> {
        let request = aws.batch.describe_service_environments();
        let name = text("serviceEnvironmentName");
        let names = json_pages!(
            aws,
            "DescribeServiceEnvironments",
            request,
            "serviceEnvironments",
            name
        );
        Ok(matching(names, filter))
    }

    async fn list(&self, aws: &Session, _filter: &Filter) -> Result<Vec<Observed>, Error> {
        describe(aws, None).await
    }

    async fn create(&self, aws: &Session, spec: &Value) -> Result<Created, Error> {
        let ServiceEnvironmentSpec {
            name,
            service_environment_type,
            state,
            capacity_limits,
            tags,
        } = typed(spec)?;
        let request = aws
            .batch
            .create_service_environment()
            .set_service_environment_name(name)
            .set_service_environment_type(service_environment_type.to_sdk())
            .set_state(state.to_sdk())
            .set_capacity_limits(capacity_limits.to_sdk())
            .set_tags(non_empty(tags));
        Ok(call!(aws, "CreateServiceEnvironment", request)?
            .service_environment_arn
            .into())
    }

    fn plan(&self, _observed: &Observed, _spec: &Value, diff: Diff) -> Update {
        Update::of_members(diff, &[], |member, _| match member {
            ["state"] => Rule::cleared_by(json!("ENABLED")),
            ["capacityLimits"] => Rule::IN_PLACE,
            _ => FIXED,
        })
    }

    async fn update(
        &self,
        aws: &Session,
        observed: &Observed,
        request: &Value,
    ) -> Result<(), Error> {
        let ServiceEnvironmentSpec {
            name: _,
            service_environment_type: _,
            tags: _,
            state,
            capacity_limits,
        } = typed(request)?;
        let request = aws
            .batch
            .update_service_environment()
            .service_environment(&observed.arn)
            .set_state(state.to_sdk())
            .set_capacity_limits(capacity_limits.to_sdk());
        call!(aws, "UpdateServiceEnvironment", request).map(drop)
    }

    async fn removal(
        &self,
        aws: &Session,
        observed: &Observed,
        _end_jobs: bool,
    ) -> Result<Removal, Error> {
        let uses_it = |queue: &Value| {
            let order = queue["serviceEnvironmentOrder"]
                .as_array()
                .into_iter()
                .flatten();
            order
                .filter_map(|entry| entry["serviceEnvironment"].as_str())
                .any(|named| short_name(named) == observed.name)
        };
        let step = used_by(queue_listing::names_where(aws, uses_it).await?);
        Ok(step
            .or_else(|| before_deletion(observed))
            .unwrap_or(Removal::Delete))
    }

    async fn delete(&self, aws: &Session, observed: &Observed) -> Result<(), Error> {
        let request = aws
            .batch
            .delete_service_environment()
            .service_environment(&observed.arn);
        call!(aws, "DeleteServiceEnvironment", request).map(drop)
    }
}

async fn describe(aws: &Session, names: Option<Vec<String>>) -> Result<Vec<Observed>, Error> {
    let request = aws
        .batch
        .describe_service_environments()
        .set_service_environments(names);
    let found = pages!(
        aws,
        "DescribeServiceEnvironments",
        request,
        service_environments
    );
    Ok(found.into_iter().filter_map(observe).collect())
}

fn observe(detail: ServiceEnvironmentDetail) -> Option<Observed> {
    let name = detail.service_environment_name?;
    let spec = ServiceEnvironmentSpec {
        name: Some(name.clone()),
        service_environment_type: ours(detail.service_environment_type),
        state: ours(detail.state).or(Some("ENABLED".to_owned())),
        capacity_limits: ours(detail.capacity_limits),
        tags: None,
    };
    let status = ServiceEnvironmentStatus {
        status: ours(detail.status),
        state: spec.state.clone(),
    };
    Some(Observed {
        key: name.clone(),
        arn: detail.service_environment_arn?,
        name,
        phase: Phase::of(status.status.as_deref())?,
        spec: members(spec).into(),
        tags: ours(detail.tags).unwrap_or_default(),
        details: members(status),
        ..Observed::default()
    })
}
