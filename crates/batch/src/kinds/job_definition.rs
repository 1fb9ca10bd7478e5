use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::Ordering;

use ack_batch_api::kinds::job_definition::{JobDefinitionSpec, JobDefinitionStatus};
use ack_batch_api::names;
use ack_batch_api::selection::Filter;
use async_trait::async_trait;
use aws_sdk_batch::types::{JobDefinition, JobDefinitionType};
use parking_lot::Mutex;
use serde_json::Value;

use super::{matching, text};
use crate::client::{Cursor, call, json_pages};
use crate::convert::{ToSdk, members, missing_fields, non_empty, ours, typed};
use crate::diff::{Diff, drop_conflicts};
use crate::select::Highest;
use crate::{Created, Effect, Error, Failure, Observed, Resource, Session, Sink, Update};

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
    /// Each batch lists the whole account, so with a limit the calls would grow with its square.
    fn batch_size(&self) -> usize {
        usize::MAX
    }

    async fn read(&self, aws: &Session, keys: &[String]) -> Result<Vec<Observed>, Error> {
        let all = Mutex::new(BTreeMap::new());
        let by_arn = |found: Observed| (found.arn.clone(), found);
        let sink = |page: Vec<_>| all.lock().extend(page.into_iter().map(by_arn));
        self.read_pages(aws, keys, &sink).await?;
        Ok(all.into_inner().into_values().collect())
    }

    /// AWS takes one name a call, or lists them all. This does whichever takes fewer calls.
    ///
    /// The key `name:revision` gives that revision, and `name:` any one, whatever the history.
    async fn read_pages(
        &self,
        aws: &Session,
        keys: &[String],
        sink: &Sink<'_>,
    ) -> Result<(), Error> {
        let (ids, names): (Vec<_>, Vec<_>) = keys.iter().partition(|key| key.contains(':'));
        for id in ids {
            sink(one(aws, id).await?);
        }
        let names: BTreeSet<_> = names.into_iter().map(String::as_str).collect();
        let wanted = |name: &str| names.contains(name);
        if names.len() >= WORTH_A_SCAN && aws.definition_pages.load(Ordering::Relaxed) < names.len()
        {
            let pages = match active(aws, None, names.len(), wanted, sink).await {
                // The one that cannot be parsed may be none of these.
                Err(error) if error.failure == Failure::Unreadable => None,
                pages => pages?,
            };
            let known = pages.unwrap_or(names.len());
            aws.definition_pages.store(known, Ordering::Relaxed);
            if pages.is_some() {
                return Ok(());
            }
        }
        let each = (names.iter()).map(|name| active(aws, Some(name), usize::MAX, wanted, sink));
        futures::future::try_join_all(each).await.map(drop)
    }

    async fn keys(&self, aws: &Session, filter: &Filter) -> Result<Vec<String>, Error> {
        let request = aws.batch.describe_job_definitions().status("ACTIVE");
        let name = text("jobDefinitionName");
        let names = json_pages!(
            aws,
            "DescribeJobDefinitions",
            request,
            "jobDefinitions",
            name
        );
        Ok(matching(names, filter))
    }

    async fn list(&self, aws: &Session, filter: &Filter) -> Result<Vec<Observed>, Error> {
        let highest = Highest::default();
        let sink = |page| highest.add(page);
        // A few names without wildcards take fewer calls than listing every definition.
        let whole = filter.names.iter().all(|name| names::is_batch_name(name));
        if whole && (1..WORTH_A_SCAN).contains(&filter.names.len()) {
            self.read_pages(aws, &filter.names, &sink).await?;
        } else {
            active(aws, None, usize::MAX, |name| filter.takes_name(name), &sink).await?;
        }
        Ok(highest.into_vec())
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
        // An unset type follows the properties, rather than the last revision. AWS always has one,
        // so removing it is no change by itself.
        if spec.get("type").is_none() {
            diff.changes
                .retain(|change| change.path.fields() != ["type"]);
            let has_nodes = |spec: &Value| spec.get("nodeProperties").is_some();
            if has_nodes(&diff.target) != has_nodes(&observed.spec) {
                diff.target["type"] = Value::Null;
            }
        }
        drop_conflicts(&observed.spec, spec, &mut diff);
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

/// The ACTIVE revision for the key `name:revision` or `name:`, if there is one.
async fn one(aws: &Session, key: &str) -> Result<Vec<Observed>, Error> {
    let request = aws.batch.describe_job_definitions();
    let request = match key.strip_suffix(':') {
        Some(name) => request.job_definition_name(name).status("ACTIVE"),
        None => request.job_definitions(key),
    };
    let mut cursor = Cursor::new("DescribeJobDefinitions");
    loop {
        let request = request.clone().set_next_token(cursor.token.take());
        let page = call!(aws, "DescribeJobDefinitions", request)?;
        let mut all = page.job_definitions.into_iter().flatten();
        let found = all.find(|it| it.status() == Some("ACTIVE"));
        let found = found.and_then(|it| observe(it, Value::Null));
        if found.is_some() || !cursor.advance(page.next_token.as_deref())? {
            let key = key.to_owned();
            return Ok(Vec::from_iter(found.map(|it| Observed { key, ..it })));
        }
    }
}

/// Reads the ACTIVE revisions of one name or of all. Gives the number of pages, unless there are
/// more than `most_pages`.
async fn active(
    aws: &Session,
    name: Option<&str>,
    most_pages: usize,
    wanted: impl Fn(&str) -> bool,
    sink: &Sink<'_>,
) -> Result<Option<usize>, Error> {
    let first = aws.batch.describe_job_definitions().status("ACTIVE");
    let first = first.set_job_definition_name(name.map(str::to_owned));
    let mut cursor = Cursor::new("DescribeJobDefinitions");
    for pages in 1..=most_pages {
        let request = first.clone().set_next_token(cursor.token.take());
        let mut reply = call!(aws, "DescribeJobDefinitions", request, true);
        let (page, mut found) = (reply.parsed?, Vec::new());
        for (index, definition) in page.job_definitions.into_iter().flatten().enumerate() {
            if definition.job_definition_name().is_some_and(&wanted) {
                let raw = reply.body.pointer_mut(&format!("/jobDefinitions/{index}"));
                let raw = raw.map(Value::take).unwrap_or_default();
                found.extend(observe(definition, raw));
            }
        }
        sink(found);
        if !cursor.advance(page.next_token.as_deref())? {
            return Ok(Some(pages));
        }
    }
    Ok(None)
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
