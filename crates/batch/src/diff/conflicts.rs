//! The fields of a job definition that exclude or supersede each other.
//!
//! A new revision carries over what the spec does not set. An edit can make such a field wrong, and
//! since it is not in the spec, nobody could take it out.

use std::collections::HashSet;

use serde_json::Value;

use super::{Change, Diff, FieldOwnership, Path, owned_fields, respelled, rules};

/// Takes out of the target what the edit has made wrong, unless the spec asks for it.
pub(crate) fn drop_conflicts(observed: &Value, spec: &Value, diff: &mut Diff) {
    if diff.changes.is_empty() {
        return;
    }
    // AWS has accepted these, whatever its manual says.
    let observed = respelled(observed);
    let accepted = conflicts(&observed).into_iter();
    let accepted: HashSet<_> = accepted.map(|it| it.path.to_string()).collect();
    let stated = owned_fields(spec);
    let stated = FieldOwnership::new(&stated, []);
    let mut pointers = Vec::new();
    for conflict in conflicts(&diff.target) {
        let path = conflict.path.to_string();
        let is_blank = rules::is_blank(conflict.path.last_field(), conflict.value);
        // Some lists are set as a whole.
        let is_stated = stated.owned(&conflict.path)
            || conflict
                .path
                .list()
                .is_some_and(|list| stated.owned_exactly(&list));
        if accepted.contains(&path) || (is_stated && !is_blank) {
            continue;
        }
        pointers.push(conflict.pointer);
        diff.changes.extend((!is_blank).then(|| Change {
            path: conflict.path,
            from: Some(conflict.value.clone()),
            to: None,
        }));
    }
    for pointer in pointers {
        diff.target.pointer_mut(&pointer).map(Value::take);
    }
    drop_nulls(&mut diff.target);
}

fn drop_nulls(value: &mut Value) {
    let stays = |inner: &mut Value| {
        drop_nulls(inner);
        !inner.is_null()
    };
    match value {
        Value::Object(members) => members.retain(|_, member| stays(member)),
        Value::Array(items) => items.retain_mut(stays),
        _ => {}
    }
}

/// A place in a definition, which may hold nothing.
#[derive(Clone)]
struct Node<'a> {
    value: &'a Value,
    path: Path,
    pointer: String,
}

impl<'a> Node<'a> {
    /// Goes down a path of fields, such as `host.sourcePath`.
    fn at(&self, fields: &str) -> Self {
        fields.split('.').fold(self.clone(), |node, field| Self {
            value: &node.value[field],
            path: node.path.field(field),
            pointer: format!("{}/{field}", node.pointer),
        })
    }

    fn items(&self, list: &str) -> Vec<Self> {
        let list = self.at(list);
        let items = list.value.as_array().into_iter().flatten().enumerate();
        let node = |(index, value): (usize, &'a Value)| Self {
            value,
            path: list.path.item_of(value, index),
            pointer: format!("{}/{index}", list.pointer),
        };
        items.map(node).collect()
    }

    fn has(&self, fields: &str) -> bool {
        !self.at(fields).value.is_null()
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Platform {
    Ec2,
    Fargate,
    ManagedInstances,
}

#[derive(Default)]
struct Conflicts<'a>(Vec<Node<'a>>);

/// What the rest of a definition rules out. Of two fields that exclude each other, it has both.
fn conflicts(definition: &Value) -> Vec<Node<'_>> {
    let root = Node {
        value: definition,
        path: Path::default(),
        pointer: String::new(),
    };
    let mut found = Conflicts::default();
    let mut platform = match definition["platformCapabilities"][0].as_str() {
        Some("FARGATE") => Platform::Fargate,
        Some("MANAGED_INSTANCES") => Platform::ManagedInstances,
        _ => Platform::Ec2,
    };
    if (root.has("eksProperties") || root.has("nodeProperties")) && platform != Platform::Ec2 {
        found.add(&root, &["platformCapabilities"]);
        platform = Platform::Ec2;
    }
    if root.has("eksProperties") && definition["propagateTags"] == true {
        found.add(&root, &["propagateTags"]);
    }
    if !root.has("retryStrategy.attempts") {
        found.add(&root, &["retryStrategy.evaluateOnExit"]);
    }
    found.workload(&root, "containerProperties", platform);
    for range in root.items("nodeProperties.nodeRangeProperties") {
        if range.has("instanceTypes") && range.has("container.instanceType") {
            found.add(&range, &["instanceTypes", "container.instanceType"]);
        }
        found.workload(&range, "container", platform);
    }
    found.0
}

impl<'a> Conflicts<'a> {
    fn add(&mut self, holder: &Node<'a>, fields: &[&str]) {
        let nodes = fields.iter().map(|field| holder.at(field));
        self.0.extend(nodes.filter(|node| !node.value.is_null()));
    }

    /// Adds the items of each container's `list` whose `member` is the name of none of `targets`.
    fn dangling(&mut self, containers: &[Node<'a>], list: &str, member: &str, targets: &[Node]) {
        let names: HashSet<_> = targets.iter().map(|it| &it.value["name"]).collect();
        let items = containers.iter().flat_map(|it| it.items(list));
        self.0
            .extend(items.filter(|item| !names.contains(&item.value[member])));
    }

    fn workload(&mut self, holder: &Node<'a>, container: &str, platform: Platform) {
        let single = holder.at(container);
        self.task(&single, std::slice::from_ref(&single), platform);
        for task in holder.items("ecsProperties.taskProperties") {
            self.task(&task, &task.items("containers"), platform);
        }
        self.pod(&holder.at("eksProperties.podProperties"));
    }

    fn task(&mut self, task: &Node<'a>, containers: &[Node<'a>], platform: Platform) {
        let of_fargate = [
            "fargatePlatformConfiguration",
            "platformVersion",
            "networkConfiguration",
            "ephemeralStorage",
        ];
        match platform {
            Platform::Fargate => self.add(task, &["ipcMode", "networkMode", "ulimits"]),
            Platform::ManagedInstances => self.add(task, &of_fargate),
            Platform::Ec2 => {
                self.add(task, &of_fargate);
                self.add(task, &["runtimePlatform", "networkMode"]);
            }
        }
        let volumes = task.items("volumes");
        for volume in &volumes {
            if platform == Platform::Fargate {
                self.add(volume, &["host.sourcePath"]);
            }
            let efs = volume.at("efsVolumeConfiguration");
            if efs.has("authorizationConfig.accessPointID") && efs.value["rootDirectory"] != "/" {
                self.add(&efs, &["rootDirectory"]);
            }
        }
        self.dangling(containers, "mountPoints", "sourceVolume", &volumes);
        self.dangling(containers, "dependsOn", "containerName", containers);
        for container in containers {
            self.container(container, platform);
        }
    }

    fn container(&mut self, container: &Node<'a>, platform: Platform) {
        let on_fargate = platform == Platform::Fargate;
        for requirement in container.items("resourceRequirements") {
            let older = match requirement.value["type"].as_str() {
                Some("VCPU") => "vcpus",
                Some("MEMORY") => "memory",
                _ if on_fargate => {
                    self.0.push(requirement);
                    continue;
                }
                _ => continue,
            };
            if container.has(older) && !on_fargate {
                self.add(container, &[older]);
                self.0.push(requirement);
            }
        }
        if on_fargate {
            self.add(container, &["vcpus", "memory", "instanceType"]);
            let of_instances = [
                "devices",
                "maxSwap",
                "sharedMemorySize",
                "swappiness",
                "tmpfs",
            ];
            self.add(&container.at("linuxParameters"), &of_instances);
            if container.value["privileged"] == true {
                self.add(container, &["privileged"]);
            }
        }
    }

    fn pod(&mut self, pod: &Node<'a>) {
        let containers = [pod.items("containers"), pod.items("initContainers")].concat();
        self.dangling(&containers, "volumeMounts", "name", &pod.items("volumes"));
        for container in containers {
            let resources = container.at("resources");
            for name in ["cpu", "memory", "nvidia.com/gpu"] {
                let [limit, request] = ["limits", "requests"].map(|map| {
                    let map = resources.at(map);
                    Node {
                        value: &map.value[name],
                        path: map.path.field(name),
                        pointer: format!("{}/{}", map.pointer, name.replace('/', "~1")),
                    }
                });
                let number = |node: &Node| node.value.as_str()?.parse::<f64>().ok();
                // Only a CPU limit may be above its request.
                let fits = match name {
                    "cpu" => number(&limit)
                        .zip(number(&request))
                        .is_none_or(|(a, b)| a >= b),
                    _ => {
                        limit.value.is_null()
                            || request.value.is_null()
                            || limit.value == request.value
                    }
                };
                if !fits {
                    self.0.extend([limit, request]);
                }
            }
        }
    }
}
