//! Properties of the comparison, over specs that are generated from every kind's CRD.

use ack_batch_api::{Kind, crd};
use fastrand::Rng;
use serde_json::{Map, Value, json};

use super::{Diff, FieldOwnership, Path, compare, owned_fields, rules};

const SEEDS: u64 = 100;

/// Spelled out, rather than taken from the rules under test.
const UNORDERED: [&str; 27] = [
    "subnets",
    "securityGroupIDs",
    "securityGroups",
    "platformCapabilities",
    "permissions",
    "instanceTypes",
    "allowedInstanceTypes",
    "targetInstanceTypes",
    "environment",
    "env",
    "secrets",
    "secretOptions",
    "ulimits",
    "imagePullSecrets",
    "resourceRequirements",
    "computeEnvironmentOrder",
    "serviceEnvironmentOrder",
    "dependsOn",
    "capacityLimits",
    "containers",
    "volumes",
    "mountPoints",
    "tmpfs",
    "volumeMounts",
    "devices",
    "ec2Configuration",
    "shareDistribution",
];

#[derive(Clone, Copy)]
enum Values {
    /// Strings and numbers are unique, and no default of AWS's. Every item has its key.
    Distinct,
    /// Few, so that two specs overlap, keys repeat, and blanks and defaults occur.
    Colliding,
}

fn generate(rng: &mut Rng, field: &str, schema: &Value, values: Values) -> Value {
    let distinct = matches!(values, Values::Distinct);
    let count = rng.usize(usize::from(distinct)..4);
    match schema["type"].as_str().unwrap() {
        "array" => (0..count)
            .map(|_| generate(rng, field, &schema["items"], values))
            .collect(),
        "object" if schema["properties"].is_null() => (0..count)
            .map(|key| {
                (
                    format!("key{key}"),
                    generate(rng, "", &json!({"type": "string"}), values),
                )
            })
            .collect(),
        "object" => {
            let mut members = Map::new();
            for (name, inner) in schema["properties"].as_object().unwrap() {
                let is_key = distinct && rules::items(field).keys.contains(&name.as_str());
                let has_rival = rules::rivals(name)
                    .iter()
                    .any(|it| members.contains_key(*it));
                // References are resolved before a comparison.
                if (is_key || rng.bool()) && !has_rival && !name.contains("Ref") {
                    members.insert(name.clone(), generate(rng, name, inner, values));
                }
            }
            members.into()
        }
        "boolean" => rng.bool().into(),
        "string" if distinct => format!("s{}", rng.u64(..)).into(),
        "string" => rng.choice(["", "a", "b", "ENABLED", "EC2"]).into(),
        _ if distinct => rng.u32(100..1 << 24).into(),
        _ => rng.u32(0..3).into(),
    }
}

/// Calls `check` with a source of specs, for each kind and seed.
fn for_all(values: Values, check: impl Fn(&mut dyn FnMut() -> Value, &mut Rng)) {
    for kind in Kind::ALL {
        let crd = crd::for_kind(kind);
        let schema = &crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"];
        for seed in 0..SEEDS {
            let mut rng = Rng::with_seed(seed);
            let mut choices = rng.fork();
            let mut spec = || {
                let mut spec = generate(&mut rng, "", schema, values);
                // Tags have a comparison of their own, and a name is never owned.
                let members = spec.as_object_mut().unwrap();
                members.retain(|field, _| field != "tags" && field != "name");
                spec
            };
            check(&mut spec, &mut choices);
        }
    }
}

fn diff(observed: &Value, once_set: &Value, desired: &Value, ignored: Option<&str>) -> Diff {
    let owned = owned_fields(once_set);
    compare(observed, desired, &FieldOwnership::new(&owned, ignored))
}

/// A value that is owned as a whole, and is neither blank nor the key of an item.
struct Leaf {
    pointer: String,
    path: Path,
}

fn collect(value: &Value, pointer: &str, path: &Path, found: &mut Vec<Leaf>) {
    let items = rules::items(path.last_field());
    match value {
        Value::Object(members) => {
            let is_key = |field: &str| !path.ends_in_field() && items.keys.contains(&field);
            for (field, member) in members.iter().filter(|(field, _)| !is_key(field)) {
                collect(
                    member,
                    &format!("{pointer}/{field}"),
                    &path.field(field),
                    found,
                );
            }
        }
        Value::Array(list) if items.open => {
            for (index, item) in list.iter().enumerate() {
                let key = items.key_or_index(item, index);
                collect(item, &format!("{pointer}/{index}"), &path.item(key), found);
            }
        }
        _ if rules::is_blank(path.last_field(), value) => {}
        _ => found.push(Leaf {
            pointer: pointer.to_owned(),
            path: path.clone(),
        }),
    }
}

/// Calls `check` with a spec and two of its leaves, for each kind and seed.
fn for_all_leaves(check: impl Fn(&Value, &Leaf, &Leaf)) {
    for_all(Values::Distinct, |spec, rng| {
        let (spec, mut leaves) = (spec(), Vec::new());
        collect(&spec, "", &Path::default(), &mut leaves);
        rng.shuffle(&mut leaves);
        if let [one, another, ..] = &leaves[..] {
            check(&spec, one, another);
        }
    });
}

fn edited(spec: &Value, leaf: &Leaf) -> Value {
    let mut spec = spec.clone();
    *spec.pointer_mut(&leaf.pointer).unwrap() = json!("edited");
    spec
}

fn without(spec: &Value, pointer: &str) -> Value {
    let mut spec = spec.clone();
    let (parent, field) = pointer.rsplit_once('/').unwrap();
    let parent = spec.pointer_mut(parent).unwrap();
    parent.as_object_mut().unwrap().remove(field);
    spec
}

/// Also removes the structures that held nothing else, as AWS does.
fn pruned(spec: &Value, pointer: &str) -> Value {
    let spec = without(spec, pointer);
    let (parent, _) = pointer.rsplit_once('/').unwrap();
    let holder = parent.rsplit_once('/').map(|(holder, _)| holder);
    let is_field = holder.is_some_and(|holder| spec.pointer(holder).unwrap().is_object());
    // An empty `emptyDir` still chooses the type of a volume.
    if is_field && spec.pointer(parent) == Some(&json!({})) && !parent.ends_with("/emptyDir") {
        pruned(&spec, parent)
    } else {
        spec
    }
}

fn shuffle(value: &mut Value, field: &str, rng: &mut Rng) {
    match value {
        Value::Object(members) => members
            .iter_mut()
            .for_each(|(field, member)| shuffle(member, field, rng)),
        Value::Array(list) => {
            for item in list.iter_mut() {
                shuffle(item, "", rng);
            }
            if UNORDERED.contains(&field) {
                rng.shuffle(list);
            }
        }
        _ => {}
    }
}

#[test]
fn a_spec_equals_itself() {
    for values in [Values::Distinct, Values::Colliding] {
        for_all(values, |spec, _| {
            let (before, spec) = (spec(), spec());
            assert_eq!(diff(&spec, &before, &spec, None).changes, [], "{spec}");
        });
    }
}

#[test]
fn applying_the_target_leaves_no_change() {
    for values in [Values::Distinct, Values::Colliding] {
        for_all(values, |spec, _| {
            let (observed, before, desired) = (spec(), spec(), spec());
            let target = diff(&observed, &before, &desired, None).target;
            let left = diff(&target, &before, &desired, None).changes;
            assert_eq!(left, [], "from {observed} to {desired}");
        });
    }
}

#[test]
fn reordering_sets_and_keyed_lists_is_no_change() {
    for_all(Values::Distinct, |spec, rng| {
        let spec = spec();
        let mut observed = spec.clone();
        shuffle(&mut observed, "", rng);
        assert_eq!(diff(&observed, &spec, &spec, None).changes, [], "{spec}");
    });
}

#[test]
fn an_edit_changes_its_field_and_none_that_the_spec_never_set() {
    for_all_leaves(|observed, never_set, other| {
        let before = pruned(observed, &never_set.pointer);
        let diff = diff(observed, &before, &edited(&before, other), None);
        assert_eq!(diff.target, edited(observed, other), "{}", never_set.path);
        assert_eq!(diff.changes.len(), 1, "{observed}");
    });
}

#[test]
fn an_owned_field_that_is_removed_is_reported() {
    for_all_leaves(|spec, removed, _| {
        let desired = without(spec, &removed.pointer);
        let diff = diff(spec, spec, &desired, None);
        let changes: Vec<_> = diff.changes.iter().map(|it| (&it.path, &it.to)).collect();
        assert_eq!(changes, [(&removed.path, &None)], "{spec}");
        assert_eq!(diff.target, desired);
    });
}

#[test]
fn an_ignored_path_is_never_changed() {
    for_all_leaves(|spec, ignored, other| {
        let (path, absent) = (ignored.path.to_string(), pruned(spec, &ignored.pointer));
        // The spec edits the field or removes it, or somebody removes it in AWS.
        for (observed, desired) in [
            (spec, &edited(spec, ignored)),
            (spec, &absent),
            (&absent, spec),
        ] {
            let alone = diff(observed, spec, desired, Some(&path));
            assert_eq!(alone.changes, [], "{path} in {spec}");
            let beside_an_edit = diff(observed, spec, &edited(desired, other), Some(&path));
            assert_eq!(beside_an_edit.target, edited(observed, other), "{path}");
        }
    });
}
