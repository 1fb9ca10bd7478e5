use ack_batch_api::annotations::TERMINATE_JOBS_ON_DELETE;
use ack_batch_api::conditions::Reason;
use ack_batch_api::kinds::compute_environment::{ComputeEnvironmentSpec, ComputeEnvironmentStatus};
use ack_batch_api::selection::Filter;
use ack_batch_api::{Kind, StringMap};
use async_trait::async_trait;
use aws_sdk_batch::types::{CeState, CeType, ComputeEnvironmentDetail, ComputeResource};
use serde_json::{Value, json};

use super::{
    before_deletion, environment_jobs, environment_updates, job_listing, matching, queue_listing,
    text, used_by,
};
use crate::client::{call, json_pages, pages, steady};
use crate::convert::{ToSdk, members, non_empty, ours, typed};
use crate::diff::Diff;
use crate::diff::rules::is_blank;
use crate::lineage::{WHOLE, may_belong};
use crate::tags::LINEAGE;
use crate::{Created, Error, Observed, Phase, Removal, Resource, Session, Update};

pub(super) struct ComputeEnvironments;

#[async_trait]
impl Resource for ComputeEnvironments {
    async fn read(&self, aws: &Session, keys: &[String]) -> Result<Vec<Observed>, Error> {
        let firsts = keys.iter().filter_map(|key| key.strip_suffix(WHOLE));
        let mut found = describe_lineages(aws, &firsts.collect::<Vec<_>>()).await?;
        let names = keys.iter().filter(|key| !key.ends_with(WHOLE));
        let names: Vec<_> = names.cloned().collect();
        if !names.is_empty() {
            found.extend(describe(aws, Some(names)).await?);
        }
        Ok(found)
    }

    async fn keys(&self, aws: &Session, filter: &Filter) -> Result<Vec<String>, Error> {
        let request = aws.batch.describe_compute_environments();
        let name = text("computeEnvironmentName");
        let names = json_pages!(
            aws,
            "DescribeComputeEnvironments",
            request,
            "computeEnvironments",
            name
        );
        Ok(matching(names, filter))
    }

    async fn list(&self, aws: &Session, _filter: &Filter) -> Result<Vec<Observed>, Error> {
        describe(aws, None).await
    }

    async fn create(&self, aws: &Session, spec: &Value) -> Result<Created, Error> {
        let ComputeEnvironmentSpec {
            name,
            r#type,
            // AWS creates only ENABLED environments, and takes the policy only in an update.
            state: _,
            update_policy: _,
            unmanagedv_cpus,
            mut compute_resources,
            service_role,
            service_role_ref: _,
            eks_configuration,
            context,
            ecs_settings,
            tags,
        } = fit_for_creation(typed(spec)?);
        if let Some(resources) = &mut compute_resources
            && resources
                .r#type
                .as_ref()
                .is_some_and(|it| it.starts_with("FARGATE"))
        {
            resources.minv_cpus.take_if(|count| *count == 0);
        }
        let request = aws
            .batch
            .create_compute_environment()
            .set_compute_environment_name(name)
            .r#type(r#type.map_or(CeType::Managed, ToSdk::to_sdk))
            .state(CeState::Enabled)
            .set_unmanagedv_cpus(unmanagedv_cpus)
            .set_compute_resources(compute_resources.to_sdk())
            .set_service_role(service_role)
            .set_eks_configuration(eks_configuration.to_sdk())
            .set_context(context)
            .set_ecs_settings(ecs_settings.to_sdk())
            .set_tags(non_empty(tags));
        let reply = call!(aws, "CreateComputeEnvironment", request)?;
        Ok(Created {
            arn: reply.compute_environment_arn.unwrap_or_default(),
            ..Created::default()
        })
    }

    fn never_drifts(&self, observed: &Observed) -> &'static [&'static str] {
        const PATHS: [&str; 3] = [
            "computeResources.desiredvCPUs",
            "computeResources.updateToLatestImageVersion",
            "updatePolicy",
        ];
        // Only Fargate ignores an update policy.
        if environment_updates::is_fargate(observed) {
            &PATHS
        } else {
            &PATHS[..2]
        }
    }

    fn plan(&self, observed: &Observed, spec: &Value, diff: Diff) -> Update {
        environment_updates::plan(observed, spec, diff)
    }

    fn update_limit(&self, observed: &Observed) -> Option<&'static str> {
        environment_updates::why_not_replaceable(observed)
            .filter(|_| environment_updates::has_images(observed))
    }

    async fn jobs_at_risk(&self, aws: &Session, observed: &Observed) -> Result<u64, Error> {
        job_listing::running(aws, queues_on(aws, observed).await?).await
    }

    async fn update(
        &self,
        aws: &Session,
        observed: &Observed,
        request: &Value,
    ) -> Result<(), Error> {
        let ComputeEnvironmentSpec {
            name: _,
            r#type: _,
            tags: _,
            state,
            unmanagedv_cpus,
            compute_resources,
            service_role,
            service_role_ref: _,
            eks_configuration,
            context,
            ecs_settings,
            update_policy,
        } = typed(request)?;
        let request = aws
            .batch
            .update_compute_environment()
            .compute_environment(&observed.arn)
            .set_state(state.to_sdk())
            .set_unmanagedv_cpus(unmanagedv_cpus)
            .set_compute_resources(compute_resources.to_sdk())
            .set_service_role(service_role)
            .set_eks_configuration(eks_configuration.to_sdk())
            .set_context(context)
            .set_ecs_settings(ecs_settings.to_sdk())
            .set_update_policy(update_policy.to_sdk());
        call!(aws, "UpdateComputeEnvironment", request).map(drop)
    }

    async fn removal(
        &self,
        aws: &Session,
        observed: &Observed,
        end_jobs: bool,
    ) -> Result<Removal, Error> {
        let in_use = used_by(queues_on(aws, observed).await?);
        if let Some(step) = in_use.or_else(|| before_deletion(observed)) {
            return Ok(step);
        }
        let running = if end_jobs {
            None
        } else {
            environment_jobs::one_running_on(aws, observed).await?
        };
        Ok(running.map_or(Removal::Delete, |id| {
            let note = Reason::Draining.because(format!(
                "The environment is disabled, and is deleted when the jobs that run on it have ended, such as {id}. \
                 To delete it now, set the annotation {TERMINATE_JOBS_ON_DELETE} to \"true\"."
            ));
            note.into()
        }))
    }

    async fn delete(&self, aws: &Session, observed: &Observed) -> Result<(), Error> {
        let request = aws.batch.delete_compute_environment();
        call!(
            aws,
            "DeleteComputeEnvironment",
            request.compute_environment(&observed.arn)
        )
        .map(drop)
    }
}

async fn describe(aws: &Session, names: Option<Vec<String>>) -> Result<Vec<Observed>, Error> {
    let request = aws.batch.describe_compute_environments();
    let request = request.set_compute_environments(names);
    let found = pages!(
        aws,
        "DescribeComputeEnvironments",
        request,
        compute_environments
    );
    Ok(found.into_iter().filter_map(observe).collect())
}

/// The environments that may be in these lineages, each under the key that asks for it. AWS has no
/// filter by tag or by prefix, but a region's quota of environments fits on one page.
async fn describe_lineages(aws: &Session, firsts: &[&str]) -> Result<Vec<Observed>, Error> {
    let mut found = Vec::new();
    if firsts.is_empty() {
        return Ok(found);
    }
    let (kind, everything) = (Kind::ComputeEnvironment, Filter::default());
    let all = aws.list_readable(kind, &everything).await?;
    for first in firsts {
        if let Some((_, error)) = (all.unreadable.iter()).find(|it| may_belong(it.0, first)) {
            return Err(error.clone());
        }
        let members = all.found.iter().filter(|it| may_belong(&it.name, first));
        found.extend(members.map(|member| Observed {
            key: format!("{first}{WHOLE}"),
            ..member.clone()
        }));
    }
    Ok(found)
}

async fn queues_on(aws: &Session, observed: &Observed) -> Result<Vec<String>, Error> {
    let queues = queue_listing::describe(aws, None).await?.into_iter();
    let users = queues.filter(|queue| queue.lists_environment(observed.own_name()));
    Ok(users.map(|queue| queue.name).collect())
}

/// Leaves out what AWS returns for something that is not set, and would refuse in a create call.
fn fit_for_creation(mut spec: ComputeEnvironmentSpec) -> ComputeEnvironmentSpec {
    if let Some(eks) = &mut spec.eks_configuration {
        eks.access_entry.take_if(|it| it.desired_state.is_none());
    }
    if let Some(resources) = &mut spec.compute_resources {
        resources.capacity_tags.take_if(|tags| tags.is_empty());
        for cleared in [
            &mut resources.ec2_key_pair,
            &mut resources.image_id,
            &mut resources.placement_group,
        ] {
            cleared.take_if(|text| text.is_empty());
        }
        resources
            .launch_template
            .take_if(|it| is_blank("", &json!(it)));
    }
    spec
}

fn observe(detail: ComputeEnvironmentDetail) -> Option<Observed> {
    let name = detail.compute_environment_name?;
    let images = detail.compute_resources.iter();
    let images = images.flat_map(ComputeResource::ec2_configuration);
    let image_status = images
        .filter_map(|image| image.batch_image_status.clone())
        .max_by_key(|status| status == "UPDATE_AVAILABLE");
    let mut spec = fit_for_creation(ComputeEnvironmentSpec {
        name: Some(name.clone()),
        r#type: ours(detail.r#type),
        state: ours(detail.state),
        unmanagedv_cpus: detail.unmanagedv_cpus,
        compute_resources: ours(detail.compute_resources),
        service_role: detail.service_role,
        service_role_ref: None,
        eks_configuration: ours(detail.eks_configuration),
        context: detail.context,
        ecs_settings: ours(detail.ecs_settings),
        update_policy: ours(detail.update_policy),
        tags: None,
    });
    if let Some(resources) = &mut spec.compute_resources {
        resources.desiredv_cpus = None;
    }
    // An UNMANAGED environment can come with an empty structure, whose required fields the SDK makes up.
    spec.compute_resources
        .take_if(|resources| resources.r#type.is_none());
    let resources = spec.compute_resources.as_ref();
    let tags: StringMap = ours(detail.tags).unwrap_or_default();
    let status = ComputeEnvironmentStatus {
        status: ours(detail.status),
        status_reason: detail.status_reason.as_deref().map(steady),
        state: spec.state.clone(),
        capacity_type: resources
            .map_or(&spec.r#type, |resources| &resources.r#type)
            .clone(),
        container_orchestration_type: ours(detail.container_orchestration_type),
        ecs_cluster_arn: detail.ecs_cluster_arn,
        uuid: detail.uuid.clone(),
        image_status,
        lineage: tags.get(LINEAGE).cloned(),
        ..ComputeEnvironmentStatus::default()
    };
    Some(Observed {
        key: name.clone(),
        arn: detail.compute_environment_arn?,
        name,
        unique_id: detail.uuid,
        phase: Phase::of(status.status.as_deref())?,
        spec: members(spec).into(),
        tags,
        details: members(status),
        ..Observed::default()
    })
}
