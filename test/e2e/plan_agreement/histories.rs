//! Objects that remember more than their last manifest shows. The gate must still stop the harm.

use std::convert::identity;

use lab::{Cli, parse_manifests};
use serde_json::{Value, json};

use super::sent::action_of;
use super::{Item, apply, at_rest, recipes};
use crate::plan_base::Change;
use crate::specs::{create_call, remove};
use crate::world::*;

const STRATEGY: &str = "allocationStrategy";

/// A manifest after one pull request, or null if that removes it.
type Edit = fn(Value) -> Value;

fn forget_adoption(mut object: Value) -> Value {
    object["metadata"]["annotations"] = json!({DELETION_POLICY: "delete"});
    object
}

fn with(mut object: Value, field: &str, value: Value) -> Value {
    object["spec"][field] = value;
    object
}

fn drop_template(mut object: Value) -> Value {
    remove(&mut object, "/spec/computeResources/launchTemplate");
    object
}

fn capacity(mut object: Value, field: &str, value: Value) -> Value {
    object["spec"]["computeResources"][field] = value;
    object
}

fn bare(mut object: Value) -> Value {
    object["spec"] = json!({"name": object["spec"]["name"]});
    object
}

fn null_template(object: Value) -> Value {
    with(object, "computeResources", json!({"launchTemplate": null}))
}

#[tokio::test]
async fn the_gate_stops_what_an_earlier_manifest_has_prepared() {
    let replaces = "replaces-instances";
    // The first edit is made to an export before it is applied, and the last is planned.
    let histories: [(&[Edit], _); 6] = [
        (&[identity, forget_adoption, |_| Value::Null], "deletes"),
        (&[identity, forget_adoption, drop_template], replaces),
        (
            &[
                identity,
                |it| with(drop_template(it), "type", json!("UNMANAGED")),
                |it| with(it, "type", json!("MANAGED")),
            ],
            replaces,
        ),
        (
            &[
                identity,
                |it| {
                    capacity(
                        drop_template(it),
                        STRATEGY,
                        json!("SPOT_CAPACITY_OPTIMIZED"),
                    )
                },
                |it| capacity(it, STRATEGY, json!("BEST_FIT_PROGRESSIVE")),
            ],
            replaces,
        ),
        (&[bare, null_template], replaces),
        (
            &[
                bare,
                |it| capacity(it, "maxvCPUs", json!(20)),
                null_template,
            ],
            replaces,
        ),
    ];
    let world = World::start().await;
    let cli = Cli::new(BINARY, &world.aws.url());
    for (number, (edits, harm)) in histories.into_iter().enumerate() {
        let (name, (kind, mut spec)) = (format!("z{number}"), recipes::specs().remove(0));
        (spec["name"], spec["type"]) = (json!(name), json!("MANAGED"));
        let (operation, body) = create_call(kind, &spec);
        world.aws.create(operation, body);
        let export = cli.run(&["export", "--manage", "--name", &name]).await;
        let mut object = edits[0](parse_manifests(&export.succeeded()).remove(0));
        world.ns.create(object.clone()).await;
        world.ns.synced(kind, &name).await;

        for (step, edit) in edits.iter().enumerate().skip(1) {
            let new = Some(edit(object.clone())).filter(|it| !it.is_null());
            let change = Change::of(std::slice::from_ref(&object), new.as_slice());
            let plan = change
                .plan(&cli, &["-n", world.ns.name(), "--fail-on", harm])
                .await;
            let whole = Value::Null;
            let (old, new) = ([Item { object, whole }], [new]);
            apply(&world, &old, &new).await;
            let after = at_rest(&world, &old, &new).await;
            if step + 1 == edits.len() {
                let sent = world.aws.writes();
                let done = action_of(&sent.iter().collect::<Vec<_>>(), after.get(&name));
                assert_eq!((done, plan.status.code()), (harm, Some(1)), "{plan:?}");
            }
            object = new[0].clone().unwrap_or_default();
        }
    }
}
