//! What the controller did, read from the simulator's log.

use std::collections::BTreeSet;

use batch_sim::Request;
use serde_json::Value;

use crate::world::{is_synced, items, text_of};

/// What the requests for an object come to, by AWS's rules and not the product's.
pub fn action_of(sent: &[&Request], after: Option<&Value>) -> &'static str {
    let has = |verb: &str| {
        sent.iter()
            .any(|it| it.applied && it.operation.starts_with(verb))
    };
    match after {
        None if ["Delete", "Deregister", "Terminate"].into_iter().any(has) => "deletes",
        None => "releases",
        Some(object) if !is_synced(object) => "refused",
        _ if has("Create") || has("Submit") => "create",
        _ if has("Register") => "new-revision",
        Some(object) if replaces_instances(sent, object) => "replaces-instances",
        _ if has("Update") => "in-place",
        _ if has("Tag") || has("Untag") => "tags-only",
        _ => "nothing",
    }
}

pub fn replaces_instances(sent: &[&Request], object: &Value) -> bool {
    let applied = sent.iter().filter(|it| it.applied);
    let mut fields = applied
        .filter_map(|it| it.body["computeResources"].as_object())
        .flatten();
    object["status"]["capacityType"] != "FARGATE"
        && fields.any(|(field, _)| !field.ends_with("vCpus"))
}

/// Whether an update sends the members and tags that the plan lists, and no others.
pub fn has_same_fields(planned: &Value, sent: &[&Request]) -> bool {
    if !matches!(
        text_of(&planned["action"]),
        "tags-only" | "in-place" | "replaces-instances"
    ) {
        return true;
    }
    let member = |path: &str| {
        let depth = if path.starts_with("computeResources.") || path.starts_with("tags.") {
            2
        } else {
            1
        };
        path.split(['.', '['])
            .take(depth)
            .collect::<Vec<_>>()
            .join(".")
            .to_lowercase()
    };
    let notes = items(&planned["notes"]).iter().map(text_of);
    let uncleared: String = notes
        .filter(|it| it.starts_with("AWS cannot clear"))
        .collect();
    let paths = items(&planned["changes"])
        .iter()
        .map(|it| text_of(&it["path"]));
    let listed: BTreeSet<_> = paths
        .filter(|it| !uncleared.contains(it))
        .map(member)
        .collect();

    let mut fields = BTreeSet::new();
    for (field, value) in sent.iter().filter_map(|it| it.body.as_object()).flatten() {
        match (field.as_str(), value) {
            ("tags" | "computeResources", Value::Object(inner)) => {
                fields.extend(inner.keys().map(|key| format!("{field}.{key}")));
            }
            ("tagKeys", keys) => fields.extend(
                items(keys)
                    .iter()
                    .map(|key| format!("tags.{}", text_of(key))),
            ),
            ("quantity", _) => fields.extend(["totalQuantity".to_owned()]),
            _ => fields.extend([field.clone()]),
        }
    }
    // These name the resource, or are the controller's own.
    let addressing = "arn clientToken computeEnvironment consumableResource jobId jobQueue operation quotaShareArn resourceArn serviceEnvironment";
    fields.retain(|it| !addressing.split(' ').any(|known| known == it) && !it.contains("k8s.aws/"));
    // A call with an update policy alone repeats the state.
    fields
        .retain(|it| it != "state" || listed.contains("state") || !listed.contains("updatepolicy"));
    fields
        .iter()
        .map(|it| it.to_lowercase())
        .collect::<BTreeSet<_>>()
        == listed
}
