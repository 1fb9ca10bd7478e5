//! Recovers a job's overrides, which AWS merges into the job, by comparing it with its definition.
//!
//! Both are taken as AWS sent them. The fields that can be overridden have the same names in a spec.

use serde_json::{Map, Value, json};

use super::job_status::target_nodes;

const OF_CONTAINER: [&str; 6] = [
    "command",
    "environment",
    "resourceRequirements",
    "instanceType",
    "vcpus",
    "memory",
];
const OF_POD_CONTAINER: [&str; 5] = ["image", "command", "args", "env", "resources"];

pub(super) fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// An object of those fields that hold anything, or null.
fn object<'a>(fields: impl IntoIterator<Item = (&'a str, Value)>) -> Value {
    let is_stated =
        |value: &Value| !value.is_null() && value.as_array().is_none_or(|it| !it.is_empty());
    let stated = fields.into_iter().filter(|(_, value)| is_stated(value));
    let stated: Map<_, _> = stated.map(|(key, it)| (key.to_owned(), it)).collect();
    Some(stated).filter(|it| !it.is_empty()).into()
}

fn changed(job: &Value, definition: &Value, field: &str) -> Value {
    json!(job.get(field).filter(|it| **it != definition[field]))
}

/// Null if the job ran just as its definition says.
pub(super) fn overrides(job: &Value, definition: &Value) -> Value {
    let (nodes, stated) = (&job["nodeProperties"], &definition["nodeProperties"]);
    let ranges = items(&nodes["nodeRangeProperties"]).iter();
    let ranges = ranges.filter_map(|range| of_range(range, stated));
    let of_nodes = object([
        ("numNodes", changed(nodes, stated, "numNodes")),
        ("nodePropertyOverrides", ranges.collect()),
    ]);
    // Only a fair-share queue takes a priority.
    let priority = changed(job, definition, "schedulingPriority");
    let priority = job["shareIdentifier"].is_string().then_some(priority);
    let of_job = [
        ("nodeOverrides", of_nodes),
        ("schedulingPriorityOverride", priority.into()),
    ];
    let of_workload = of_workload(job, definition, "containerProperties");
    // The parent of a multi-node job may show its main node's container, which it cannot override.
    let of_workload = of_workload.into_iter().filter(|_| nodes.is_null());
    object(of_workload.chain(of_job))
}

fn of_range(range: &Value, stated: &Value) -> Option<Value> {
    let nodes = |range: &Value| target_nodes(range["targetNodes"].as_str().unwrap_or(":"));
    let mut origins = items(&stated["nodeRangeProperties"]).iter();
    let origin = origins.rfind(|it| nodes(it).contains(nodes(range).start()))?;
    let types = ("instanceTypes", changed(range, origin, "instanceTypes"));
    let of_workload = of_workload(range, origin, "container");
    let mut all = object(of_workload.into_iter().chain([types]));
    (all.as_object_mut()?).insert("targetNodes".to_owned(), range["targetNodes"].clone());
    Some(all)
}

/// Of a job or a range of nodes. `single` is the definition's name for its one container.
fn of_workload(job: &Value, definition: &Value, single: &str) -> [(&'static str, Value); 4] {
    let [task, stated_task] = [job, definition].map(|it| &it["ecsProperties"]["taskProperties"][0]);
    let task = object([of_each(task, stated_task, "containers", &OF_CONTAINER[..3])]);
    let tasks = [task].into_iter().filter(|it| !it.is_null());
    let [pod, stated_pod] = [job, definition].map(|it| &it["eksProperties"]["podProperties"]);
    let metadata = ["labels", "annotations"].map(|field| {
        let own = pod["metadata"][field].as_object().into_iter().flatten();
        let added = own.filter(|(key, value)| {
            stated_pod["metadata"][field][key] != **value
                && !key.starts_with("batch.amazonaws.com/")
        });
        (field, object(added.map(|(key, it)| (&**key, it.clone()))))
    });
    let pod = object([
        of_each(pod, stated_pod, "containers", &OF_POD_CONTAINER),
        of_each(pod, stated_pod, "initContainers", &OF_POD_CONTAINER),
        ("metadata", object(metadata)),
    ]);
    [
        (
            "containerOverrides",
            of_container(&job["container"], &definition[single], &OF_CONTAINER),
        ),
        (
            "ecsPropertiesOverride",
            object([("taskProperties", tasks.collect())]),
        ),
        ("eksPropertiesOverride", object([("podProperties", pod)])),
        (
            "consumableResourcePropertiesOverride",
            of_consumables(job, definition),
        ),
    ]
}

/// AWS may turn a resource's name into its ARN, and lists them in any order.
fn of_consumables(job: &Value, definition: &Value) -> Value {
    let [own, stated] = [job, definition].map(|it| {
        let list = items(&it["consumableResourceProperties"]["consumableResourceList"]).iter();
        let mut list: Vec<_> = list
            .map(|it| {
                (
                    it["consumableResource"].as_str().map(crate::short_name),
                    it["quantity"].as_i64(),
                )
            })
            .collect();
        list.sort();
        list
    });
    json!((own != stated).then(|| &job["consumableResourceProperties"]))
}

/// Containers go by name, which the only one of a pod may lack.
fn of_each<'a>(job: &Value, stated: &Value, list: &'a str, fields: &[&str]) -> (&'a str, Value) {
    let each = items(&job[list]).iter().filter_map(|container| {
        let mut origins = items(&stated[list]).iter();
        let origin = origins.find(|it| it["name"] == container["name"] || it["name"].is_null())?;
        let mut changes = of_container(container, origin, fields);
        let name = origin.get("name").filter(|it| it.is_string());
        (changes.as_object_mut()?).extend(name.map(|it| ("name".to_owned(), it.clone())));
        Some(changes)
    });
    (list, each.collect())
}

fn of_container(own: &Value, stated: &Value, fields: &[&str]) -> Value {
    let of_field = |field: &str| match field {
        "environment" | "env" | "resourceRequirements" => {
            // AWS sets these variables itself, and refuses them.
            let is_reserved = |it: &Value| {
                it["name"]
                    .as_str()
                    .is_some_and(|it| it.starts_with("AWS_BATCH"))
            };
            let mut added = items(&own[field]).to_vec();
            added.retain(|it| !items(&stated[field]).contains(it) && !is_reserved(it));
            added.sort_by_key(Value::to_string);
            added.into()
        }
        // AWS fills these older fields in from the resourceRequirements.
        "vcpus" | "memory" if stated[field].is_null() => Value::Null,
        _ => changed(own, stated, field),
    };
    object(fields.iter().map(|field| (*field, of_field(field))))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_differs_from_the_definition_is_an_override() {
        let variable = |name, value| json!({"name": name, "value": value});
        let stated = json!({"name": "main", "command": ["a"], "environment": [variable("KEY", "secret"), variable("A", "1")]});
        let ran = json!({
            "name": "main", "command": ["b"], "vcpus": 1,
            "environment": [variable("AWS_BATCH_JOB_ID", "id"), variable("A", "2"), variable("KEY", "secret")],
        });
        let changes = json!({"command": ["b"], "environment": [variable("A", "2")]});
        let mut named = changes.clone();
        named["name"] = json!("main");
        let task = |container: &Value| json!({"taskProperties": [{"containers": [container]}]});
        let pod = |args, labels: Value| json!({"podProperties": {"containers": [{"args": [args]}], "metadata": {"labels": labels}}});
        let nodes = |count, ranges: Value| json!({"nodeProperties": {"numNodes": count, "nodeRangeProperties": ranges}});
        let range =
            |nodes, container: &Value| json!({"targetNodes": nodes, "container": container});
        for (job, definition, expected) in [
            (
                json!({"container": stated, "schedulingPriority": 1}),
                json!({"containerProperties": stated}),
                json!(null),
            ),
            (
                json!({"container": ran, "shareIdentifier": "a", "schedulingPriority": 1}),
                json!({"containerProperties": stated}),
                json!({"containerOverrides": changes, "schedulingPriorityOverride": 1}),
            ),
            (
                json!({"ecsProperties": task(&ran)}),
                json!({"ecsProperties": task(&stated)}),
                json!({"ecsPropertiesOverride": task(&named)}),
            ),
            (
                json!({"eksProperties": pod("b", json!({"x": "1", "y": "2", "batch.amazonaws.com/job-id": "id"}))}),
                json!({"eksProperties": pod("a", json!({"x": "1"}))}),
                json!({"eksPropertiesOverride": pod("b", json!({"y": "2"}))}),
            ),
            (
                nodes(4, json!([range("0:", &stated), range("2:3", &ran)])),
                nodes(2, json!([range("0:", &stated)])),
                json!({"nodeOverrides": {"numNodes": 4, "nodePropertyOverrides": [{"targetNodes": "2:3", "containerOverrides": changes}]}}),
            ),
        ] {
            assert_eq!(overrides(&job, &definition), expected);
        }
    }
}
