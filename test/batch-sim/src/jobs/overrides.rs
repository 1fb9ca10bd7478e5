//! Merges a job's overrides into its definition. AWS returns only the result.

use serde_json::{Value, json};

use crate::error::{Result, require};
use crate::json::Json;
use crate::resources::node_range;
use crate::shapes::in_range;

const TARGETS: [(&str, &str); 4] = [
    ("containerOverrides", "container"),
    ("ecsPropertiesOverride", "ecsProperties"),
    ("eksPropertiesOverride", "eksProperties"),
    ("nodeOverrides", "nodeProperties"),
];

/// Applies overrides to a job or to a node range. Unless `strict`, those that fit nothing are skipped.
pub(super) fn apply(holder: &mut Value, overrides: &Value, strict: bool) -> Result<()> {
    for (key, target) in TARGETS {
        require(
            !strict || !overrides.has(key) || holder.has(target),
            format_args!("{key} is not applicable for this job definition."),
        )?;
    }
    if let Some(properties) = overrides.get("consumableResourcePropertiesOverride") {
        holder["consumableResourceProperties"] = properties.clone();
    }
    if let Some(container) = holder.get_mut("container") {
        merge_container(container, &overrides["containerOverrides"]);
    }
    if let Some(ecs) = holder.get_mut("ecsProperties") {
        let changes = overrides["ecsPropertiesOverride"].list("taskProperties");
        for (task, changes) in ecs.each("taskProperties").zip(changes) {
            merge_containers(task, changes, "containers", strict)?;
        }
    }
    if let Some(pod) = holder.pointer_mut("/eksProperties/podProperties") {
        let changes = &overrides["eksPropertiesOverride"]["podProperties"];
        merge_containers(pod, changes, "containers", strict)?;
        merge_containers(pod, changes, "initContainers", strict)?;
        if changes.has("metadata") {
            merge_maps(&mut pod["metadata"], &changes["metadata"]);
        }
    }
    match holder.get_mut("nodeProperties") {
        Some(nodes) => merge_nodes(nodes, &overrides["nodeOverrides"], strict),
        None => Ok(()),
    }
}

fn merge_nodes(nodes: &mut Value, overrides: &Value, strict: bool) -> Result<()> {
    if strict && overrides.mentions("numNodes") {
        let open = nodes
            .list("nodeRangeProperties")
            .iter()
            .any(|range| range.text("targetNodes").ends_with(':'));
        require(
            open,
            "numNodes can be overridden only if a node range has an open upper boundary.",
        )?;
        in_range(
            overrides,
            "numNodes",
            nodes.int("mainNode").unwrap_or(0) + 1..=1000,
        )?;
    }
    nodes.overlay(&overrides.pick(&["numNodes"]));
    let count = nodes.int("numNodes").unwrap_or(0);
    for changes in overrides.list("nodePropertyOverrides") {
        let targets = match node_range(changes.text("targetNodes"), count) {
            Ok(targets) => targets,
            Err(error) if strict => return Err(error),
            Err(_) => continue,
        };
        // Later ranges win, so an override of part of a range becomes a range of its own.
        let mut parts = Vec::new();
        for range in nodes.each("nodeRangeProperties") {
            let Ok(covered) = node_range(range.text("targetNodes"), count) else {
                continue;
            };
            let shared = *covered.start().max(targets.start())..=*covered.end().min(targets.end());
            if shared.is_empty() {
                parts.push(range.take());
                continue;
            }
            if shared != covered {
                parts.push(range.clone());
                range["targetNodes"] = json!(format!("{}:{}", shared.start(), shared.end()));
            }
            range.overlay(&changes.pick(&["instanceTypes"]));
            apply(range, changes, strict)?;
            parts.push(range.take());
        }
        nodes["nodeRangeProperties"] = json!(parts);
    }
    Ok(())
}

/// Matches containers by name, or by position where an override has none.
fn merge_containers(holder: &mut Value, overrides: &Value, key: &str, strict: bool) -> Result<()> {
    for (position, changes) in overrides.list(key).iter().enumerate() {
        let found = match changes.text("name") {
            "" => holder.each(key).nth(position),
            name => holder
                .each(key)
                .find(|container| container.text("name") == name),
        };
        require(
            found.is_some() || !strict,
            format_args!(
                "The job definition has no container {}.",
                changes.text("name")
            ),
        )?;
        if let Some(container) = found {
            merge_container(container, changes);
        }
    }
    Ok(())
}

fn merge_container(container: &mut Value, overrides: &Value) {
    for (key, value) in overrides.members().filter(|(key, _)| overrides.has(key)) {
        match key {
            "environment" | "env" => merge_by(container, overrides, key, "name"),
            "resourceRequirements" => merge_by(container, overrides, key, "type"),
            "resources" => merge_maps(&mut container[key], value),
            _ => container[key] = value.clone(),
        }
    }
}

fn merge_by(container: &mut Value, overrides: &Value, list: &str, identity: &str) {
    for item in overrides.list(list) {
        match container
            .each(list)
            .find(|old| old[identity] == item[identity])
        {
            Some(old) => old.clone_from(item),
            None => container.push(list, item.clone()),
        }
    }
}

fn merge_maps(target: &mut Value, changes: &Value) {
    for (key, value) in changes.members() {
        if value.is_object() && target.mentions(key) {
            target[key].overlay(value);
        } else {
            target[key] = value.clone();
        }
    }
}
