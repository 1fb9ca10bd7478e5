//! The state that every object must reach once the faults have ended.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use lab::{Namespace, PATIENCE, eventually_within};
use serde_json::Value;

use super::item::{FRONT, Item, Origin};
use super::recipes::RECIPES;
use crate::crossplane;
use crate::world::{condition, holds, is_synced};

/// An item's object if that is to be synced, or else what is wrong with it.
pub type State = Result<Option<Value>, String>;

/// Waits until every item has converged, or until none has done so for the lab's patience.
pub async fn wait(ns: &Namespace, items: &[Item]) -> Vec<State> {
    let (mut fewest, mut since) = (usize::MAX, Instant::now());
    eventually_within(Duration::from_hours(1), "convergence", async || {
        let mut objects = HashMap::new();
        for kind in RECIPES.iter().map(|recipe| recipe.kind).chain([FRONT]) {
            objects.insert(kind, ns.list(kind).await);
        }
        let states: Vec<_> = items.iter().map(|item| state(item, &objects)).collect();
        let behind = states.iter().filter(|state| state.is_err()).count();
        if behind < fewest {
            (fewest, since) = (behind, Instant::now());
        }
        (behind == 0 || since.elapsed() > PATIENCE).then_some(states)
    })
    .await
}

fn state(item: &Item, objects: &HashMap<&str, Vec<Value>>) -> State {
    let name = match item.origin {
        Origin::AdoptedBySet => "/status/name",
        _ => "/metadata/name",
    };
    let is_named = |object: &&Value| object.pointer(name).is_some_and(|it| *it == item.name);
    let is_its_native = |job: &Value| {
        job["metadata"]["annotations"]["batch.services.k8s.aws/crossplane-job"] == item.name
    };
    let found: Vec<_> = objects[item.kind()].iter().filter(is_named).collect();
    let object = match found[..] {
        [] if !item.deleted => return Err("it has no object".to_owned()),
        [] if objects["Job"].iter().any(is_its_native) => {
            return Err("its native Job is left".to_owned());
        }
        [] => return Ok(None),
        [object] => object,
        _ => return Err("it was adopted twice".to_owned()),
    };
    let converged = match item.origin {
        _ if item.deleted => false,
        Origin::Squatting => condition(object, "ACK.Terminal")["reason"] == "AlreadyExists",
        Origin::Crossplane => crossplane::is_synced(object) && holds(object, "Ready"),
        _ if item.cancelled => {
            is_synced(object) && (holds(object, "Failed") || holds(object, "Complete"))
        }
        _ => is_synced(object),
    };
    if !converged {
        Err(format!("it has not converged: {}", object["status"]))
    } else if !item.dropped.is_back_on(object) {
        Err(format!("not all is put back of {:?}", item.dropped))
    } else {
        Ok((item.origin != Origin::Squatting).then(|| object.clone()))
    }
}
