use std::collections::BTreeMap;
use std::sync::atomic::Ordering;

use ack_batch_api::kinds::job_definition::{JobDefinitionSpec, JobDefinitionStatus};
use ack_batch_api::names;
use ack_batch_api::selection::Filter;
use async_trait::async_trait;
use aws_sdk_batch::types::{JobDefinition, JobDefinitionType};
use serde_json::Value;

use crate::client::call;
use crate::convert::{ToSdk, members, missing_fields, non_empty, ours, typed};
use crate::diff::Diff;
use crate::{Created, Effect, Error, Observed, Resource, Session, Update};

/// With fewer names than this, asking for each is cheap enough.
const WORTH_A_SCAN: usize = 4;

/// The members of a reply that are not part of the spec under the same name.
const NOT_IN_SPEC: [&str; 6] = [
    "jobDefinitionName",
    "jobDefinitionArn",
    "revision",
    "status",
    "containerOrchestrationType",
    "tags",
];

pub(super) struct JobDefinitions;

#[async_trait]
impl Resource for JobDefinitions {
    fn batch_size(&self) -> usize {
        1000
    }

    /// AWS takes one name a call, or lists them all. This does whichever takes fewer calls.
    async fn read(&self, aws: &Session, keys: &[String]) -> Result<Vec<Observed>, Error> {
        let wanted = |name: &str| keys.iter().any(|key| key == name);
        if keys.len() >= WORTH_A_SCAN && aws.definition_pages.load(Ordering::Relaxed) < keys.len() {
            let (found, pages) = active(aws, None, keys.len(), wanted).await?;
            aws.definition_pages.store(pages, Ordering::Relaxed);
            if let Some(found) = found {
                return Ok(found);
            }
        }
        let each = keys
            .iter()
            .map(|name| active(aws, Some(name), usize::MAX, wanted));
        let each = futures::future::try_join_all(each).await?;
        Ok(each
            .into_iter()
            .filter_map(|(found, _)| found)
            .flatten()
            .collect())
    }

    async fn list(&self, aws: &Session, filter: &Filter) -> Result<Vec<Observed>, Error> {
        // A few names without wildcards take fewer calls than listing every definition.
        let whole = filter.names.iter().all(|name| names::is_batch_name(name));
        let asked = if whole && (1..WORTH_A_SCAN).contains(&filter.names.len()) {
            filter
                .names
                .iter()
                .map(|name| Some(name.as_str()))
                .collect()
        } else {
            vec![None]
        };
        let mut highest = BTreeMap::<String, Observed>::new();
        for name in asked {
            let mut token = None;
            loop {
                let (found, next) = page(aws, name, token, |name| filter.takes_name(name)).await?;
                for found in found {
                    if highest
                        .get(&found.key)
                        .is_none_or(|known| known.revision < found.revision)
                    {
                        highest.insert(found.key.clone(), found);
                    }
                }
                token = next;
                if token.is_none() {
                    break;
                }
            }
        }
        Ok(highest.into_values().collect())
    }

    async fn create(&self, aws: &Session, spec: &Value) -> Result<Created, Error> {
        let JobDefinitionSpec {
            name,
            r#type,
            parameters,
            scheduling_priority,
            container_properties,
            ecs_properties,
            eks_properties,
            node_properties,
            retry_strategy,
            propagate_tags,
            timeout,
            platform_capabilities,
            consumable_resource_properties,
            tags,
        } = typed(spec)?;
        let implied = match node_properties {
            Some(_) => JobDefinitionType::Multinode,
            None => JobDefinitionType::Container,
        };
        let request = aws
            .batch
            .register_job_definition()
            .set_job_definition_name(name)
            .r#type(r#type.map_or(implied, ToSdk::to_sdk))
            .set_parameters(parameters.to_sdk())
            .set_scheduling_priority(scheduling_priority)
            .set_container_properties(container_properties.to_sdk())
            .set_ecs_properties(ecs_properties.to_sdk())
            .set_eks_properties(eks_properties.to_sdk())
            .set_node_properties(node_properties.to_sdk())
            .set_retry_strategy(retry_strategy.to_sdk())
            .set_propagate_tags(propagate_tags)
            .set_timeout(timeout.to_sdk())
            .set_platform_capabilities(platform_capabilities.to_sdk())
            .set_consumable_resource_properties(consumable_resource_properties.to_sdk())
            .set_tags(non_empty(tags));
        let reply = call!(aws, "RegisterJobDefinition", request)?;
        Ok(Created {
            arn: reply.job_definition_arn.unwrap_or_default(),
            revision: reply.revision,
            job_id: None,
        })
    }

    fn plan(&self, observed: &Observed, spec: &Value, mut diff: Diff) -> Update {
        // An unset type follows the properties, rather than the last revision.
        let has_nodes = |spec: &Value| spec.get("nodeProperties").is_some();
        if spec.get("type").is_none() && has_nodes(&diff.target) != has_nodes(&observed.spec) {
            diff.target["type"] = Value::Null;
        }
        Update {
            changes: diff.changes,
            request: diff.target,
            effect: Effect::NewRevision,
            ..Update::default()
        }
    }

    async fn delete(&self, aws: &Session, observed: &Observed) -> Result<(), Error> {
        let request = aws
            .batch
            .deregister_job_definition()
            .job_definition(&observed.arn);
        call!(aws, "DeregisterJobDefinition", request).map(drop)
    }
}

/// The ACTIVE revisions of one name or of all, and the pages read. Gives up after `most_pages`.
async fn active(
    aws: &Session,
    name: Option<&str>,
    most_pages: usize,
    wanted: impl Fn(&str) -> bool,
) -> Result<(Option<Vec<Observed>>, usize), Error> {
    let (mut found, mut token) = (Vec::new(), None);
    for pages in 1..=most_pages {
        let (more, next) = page(aws, name, token, &wanted).await?;
        found.extend(more);
        token = next;
        if token.is_none() {
            return Ok((Some(found), pages));
        }
    }
    Ok((None, most_pages))
}

/// The wanted revisions on one page, and the token of the next.
async fn page(
    aws: &Session,
    name: Option<&str>,
    token: Option<String>,
    wanted: impl Fn(&str) -> bool,
) -> Result<(Vec<Observed>, Option<String>), Error> {
    let request = aws.batch.describe_job_definitions().status("ACTIVE");
    let request = request.set_job_definition_name(name.map(str::to_owned));
    let (page, mut body) = call!(
        aws,
        "DescribeJobDefinitions",
        request.set_next_token(token),
        true
    )?;
    let mut found = Vec::new();
    for (index, definition) in page.job_definitions.into_iter().flatten().enumerate() {
        if definition.job_definition_name().is_some_and(&wanted) {
            let raw = body.pointer_mut(&format!("/jobDefinitions/{index}"));
            found.extend(observe(
                definition,
                raw.map(Value::take).unwrap_or_default(),
            ));
        }
    }
    Ok((found, page.next_token.filter(|token| !token.is_empty())))
}

/// `raw` is the same definition as AWS sent it, before the SDK skipped what it does not know.
fn observe(definition: JobDefinition, mut raw: Value) -> Option<Observed> {
    let name = definition.job_definition_name?;
    let spec = Value::from(members(JobDefinitionSpec {
        name: Some(name.clone()),
        r#type: definition.r#type,
        parameters: ours(definition.parameters),
        scheduling_priority: definition.scheduling_priority,
        container_properties: ours(definition.container_properties),
        ecs_properties: ours(definition.ecs_properties),
        eks_properties: ours(definition.eks_properties),
        node_properties: ours(definition.node_properties),
        retry_strategy: ours(definition.retry_strategy),
        propagate_tags: definition.propagate_tags,
        timeout: ours(definition.timeout),
        platform_capabilities: ours(definition.platform_capabilities),
        consumable_resource_properties: ours(definition.consumable_resource_properties),
        tags: None,
    }));
    if let Some(raw) = raw.as_object_mut() {
        raw.retain(|member, _| !NOT_IN_SPEC.contains(&member.as_str()));
    }
    Some(Observed {
        key: name.clone(),
        arn: definition.job_definition_arn?,
        name,
        revision: definition.revision,
        unsupported: missing_fields(&raw, &spec),
        spec,
        tags: ours(definition.tags).unwrap_or_default(),
        details: members(JobDefinitionStatus {
            status: definition.status,
            revision: definition.revision,
            container_orchestration_type: ours(definition.container_orchestration_type),
            ..JobDefinitionStatus::default()
        }),
        ..Observed::default()
    })
}
