use serde_json::{Value, json};

use super::definition_rules;
use crate::arn::{self, Kind};
use crate::clock::millis;
use crate::error::{Result, require};
use crate::json::{Json, empty_map};
use crate::paging::{self, Page};
use crate::store::{Store, hash};
use crate::wording::Refusal;
use crate::{DefinitionOrder, reshape, shapes};

pub(crate) fn register(store: &mut Store, request: &Value) -> Result {
    let name = shapes::name(request, "jobDefinitionName", false)?;
    store.strictly(|| {
        store.quota(
            "bytes in a job definition",
            request.to_string().len(),
            24 * 1024,
        )?;
        definition_rules::check(request)
    })?;
    let count = store.revision_counts.entry(name.to_owned()).or_default();
    *count += 1;
    let revision = *count;
    let arn = store.arn(Kind::Definition, &format!("{name}:{revision}"));

    let ranges = request["nodeProperties"].list("nodeRangeProperties");
    let on_eks = ranges
        .iter()
        .chain([request])
        .any(|holder| holder.has("eksProperties"));
    let mut record = request.clone();
    record.overlay(&json!({
        "jobDefinitionArn": arn,
        "revision": revision,
        "status": "ACTIVE",
        "containerOrchestrationType": if on_eks { "EKS" } else { "ECS" },
    }));
    reshape::workload(&mut record, "containerProperties", &store.options);
    store.insert(&arn, record);
    let lag = millis(store.options.definition_read_lag);
    if lag > 0 {
        store.lagging.insert(arn.clone(), store.now + lag);
    }
    Ok(json!({"jobDefinitionName": name, "jobDefinitionArn": arn, "revision": revision}))
}

pub(crate) fn describe(store: &mut Store, request: &Value) -> Result {
    if request.has("jobDefinitions") {
        return describe_revisions(store, request);
    }
    let status = request.text("status");
    require(
        matches!(status, "" | "ACTIVE" | "INACTIVE"),
        "status must be ACTIVE or INACTIVE",
    )?;
    let prefix = match request.text("jobDefinitionName") {
        "" => String::new(),
        _ => format!("{}:", shapes::name(request, "jobDefinitionName", false)?),
    };
    let found = store
        .named(Kind::Definition, &prefix)
        .filter(|(arn, record)| {
            !store.lagging.contains_key(*arn) && (status.is_empty() || record["status"] == status)
        })
        .map(|(arn, record)| (position(store, arn, record), record));
    let (records, token) = Page::new(&store.options, request, 100)?.of_all(found.collect());
    Ok(json!({"jobDefinitions": records, "nextToken": token}))
}

fn describe_revisions(store: &Store, request: &Value) -> Result {
    shapes::forbid(
        request,
        &["jobDefinitionName", "status", "nextToken"],
        "a request with jobDefinitions",
    )?;
    let mut found = std::collections::BTreeMap::new();
    for id in paging::ids(request, "jobDefinitions")? {
        let arn = store.identify(Kind::Definition, id)?;
        if let Some(record) = store.view(&arn) {
            found.insert(position(store, &arn, &record), record);
        }
    }
    Ok(json!({"jobDefinitions": found.into_values().collect::<Vec<_>>()}))
}

/// Where a revision sorts in a listing.
fn position(store: &Store, arn: &str, record: &Value) -> String {
    let name = record.text("jobDefinitionName");
    let revision = record.int("revision").unwrap_or(0);
    match store.options.definition_order {
        DefinitionOrder::OldestFirst => format!("{name}!{revision:019}"),
        DefinitionOrder::NewestFirst => format!("{name}!{:019}", i64::MAX - revision),
        DefinitionOrder::Shuffled => format!("{:016x}", hash((store.options.seed, arn))),
    }
}

pub(crate) fn deregister(store: &mut Store, request: &Value) -> Result {
    let id = request.text("jobDefinition");
    require(
        has_revision(id),
        "jobDefinition must be name:revision or an ARN with a revision",
    )?;
    let arn = store.identify(Kind::Definition, id)?;
    if let Some(record) = store.records.get_mut(&arn) {
        record["status"] = json!("INACTIVE");
    }
    Ok(empty_map())
}

fn has_revision(id: &str) -> bool {
    arn::last_segment(id).contains(':')
}

impl Store {
    fn revisions(&self, id: &str) -> impl Iterator<Item = (&String, &Value)> + use<'_> {
        self.named(Kind::Definition, &format!("{id}:"))
    }

    /// The ACTIVE revision that a job would run: the one named, or else the latest.
    pub fn active_definition(&self, id: &str) -> Result<&Value> {
        let is_active = |record: &&Value| record["status"] == "ACTIVE";
        let found = if has_revision(id) {
            self.records
                .get(&self.arn(Kind::Definition, id))
                .filter(is_active)
        } else {
            let active = self
                .revisions(id)
                .map(|(_, record)| record)
                .filter(is_active);
            active.max_by_key(|record| record.int("revision"))
        };
        found.ok_or_else(|| {
            if has_revision(id) {
                Refusal::NoRevision(&self.arn(Kind::Definition, id)).into()
            } else {
                Refusal::NoDefinition(id).into()
            }
        })
    }
}
