//! `kubectl replace`, which drops the controller's metadata, and a restore, which drops status.

use std::time::Instant;

use kube::api::{
    Api, ApiResource, DeleteParams, DynamicObject, GroupVersionKind, PostParams, Preconditions,
};
use lab::{Namespace, eventually};
use serde_json::{Value, json};

use super::item::{EXTERNAL_NAME, Item, Origin, Restore};
use crate::world::{ADOPTED, JOB_ID, PAUSED, SUBMIT_INTENT, items, text_of};

const CONTROLLERS_ANNOTATIONS: [&str; 5] = [
    ADOPTED,
    SUBMIT_INTENT,
    JOB_ID,
    EXTERNAL_NAME,
    "batch.services.k8s.aws/submitted",
];

/// Nothing is promised once both records are lost, so such an object is not replaced.
fn has_no_record_in_status(item: &Item, object: &Value) -> bool {
    let status = &object["status"];
    // Adoption makes its target as a restore does: with annotations, and without status.
    let began_without = !item.restores.is_empty() || item.origin == Origin::AdoptedByRequest;
    // An edited spec no longer matches AWS, so `adopt` would rightly refuse to bind it again.
    let cannot_rebind = item.origin == Origin::AdoptedByAnnotation && item.edited;
    (began_without && items(&status["conditions"]).is_empty())
        || (cannot_rebind && status["adopted"] != true)
}

/// The other way to lose both records: such an object is neither restored nor deleted.
pub fn has_no_record_in_metadata(item: &Item, object: &Value) -> bool {
    !item.dropped.is_back_on(object)
}

/// Puts the user's own manifest over the object, and says whether that was done.
pub async fn replace(client: &kube::Client, ns: &Namespace, item: &mut Item) -> bool {
    eventually("a replace without a conflict", async || {
        let live = ns.get(item.kind(), &item.name).await.unwrap();
        if has_no_record_in_status(item, &live) {
            return Some(false);
        }
        let mut manifest = copy(&live, &["name", "annotations", "resourceVersion"]);
        let mut dropped = Vec::new();
        if let Some(annotations) = manifest["metadata"]["annotations"].as_object_mut() {
            dropped.extend(CONTROLLERS_ANNOTATIONS.map(str::to_owned));
            dropped.retain(|key| annotations.remove(key).is_some());
        }
        let is_bare = item.origin == Origin::AdoptedByAnnotation && !item.edited;
        if is_bare || item.origin == Origin::Crossplane {
            // The controller has filled these in, which the user's file does not know.
            manifest["spec"] = item.first_spec.clone();
            if let Some(tags) = live.pointer("/spec/forProvider/tags") {
                manifest["spec"]["forProvider"]["tags"] = tags.clone();
            }
        }
        let (api, params) = (api(client, &live), PostParams::default());
        let manifest = serde_json::from_value(manifest).unwrap();
        match api.replace(&item.name, &params, &manifest).await {
            Err(kube::Error::Api(status)) if status.code == 409 => return None,
            // It would remove fields that cannot change, such as those of a job that has an ID.
            Err(kube::Error::Api(status)) if status.code == 422 && is_bare => return Some(false),
            result => drop(result.unwrap()),
        }
        item.dropped.annotations.extend(dropped);
        item.dropped.finalizer |= !items(&live["metadata"]["finalizers"]).is_empty();
        Some(true)
    })
    .await
}

/// Makes the object vanish and come back without status or UID, and says whether that was done.
pub async fn restore(client: &kube::Client, ns: &Namespace, item: &mut Item) -> bool {
    let backup = eventually("a backup without a conflict", async || {
        let live = ns.get(item.kind(), &item.name).await.unwrap();
        if has_no_record_in_metadata(item, &live) {
            return Some(None);
        }
        let is_current = pause_unless_backup_is_stale(ns, item, &live).await;
        is_current.then_some(Some(live))
    });
    let Some(backup) = backup.await else {
        return false;
    };
    // The precondition keeps the controller from seeing a deletion, if it has put its finalizer back.
    eventually("the object to vanish", async || {
        let release = json!({"metadata": {"finalizers": null}});
        let released = ns.patch(item.kind(), &item.name, release).await;
        let params = DeleteParams::default().preconditions(Preconditions {
            resource_version: Some(text_of(&released["metadata"]["resourceVersion"]).to_owned()),
            uid: None,
        });
        match api(client, &backup).delete(&item.name, &params).await {
            Err(kube::Error::Api(status)) if status.code == 409 => None,
            result => Some(result.unwrap()),
        }
    })
    .await;
    item.restores.push(Restore {
        former_uid: text_of(&backup["metadata"]["uid"]).to_owned(),
        at: Instant::now(),
    });
    let kept = ["name", "labels", "annotations", "finalizers"];
    let restored = serde_json::from_value(copy(&backup, &kept)).unwrap();
    let (api, params) = (api(client, &backup), PostParams::default());
    api.create(&params, &restored).await.unwrap();
    true
}

/// Nothing is promised of a backup that is older than the submission. So this fails if the object
/// has changed since the backup, and otherwise stops the controller from acting on it again.
async fn pause_unless_backup_is_stale(ns: &Namespace, item: &Item, backup: &Value) -> bool {
    let paused = match item.origin {
        Origin::Crossplane => "crossplane.io/paused",
        _ => PAUSED,
    };
    let version = &backup["metadata"]["resourceVersion"];
    let patch = json!({"metadata": {"resourceVersion": version, "annotations": {paused: "true"}}});
    match ns.try_patch(item.kind(), &item.name, patch).await {
        Err(status) if status.code == 409 => false,
        result => result.map(|_| true).unwrap(),
    }
}

/// An object without status, and with only these fields of its metadata.
fn copy(object: &Value, fields: &[&str]) -> Value {
    let mut copy = object.clone();
    copy.as_object_mut().unwrap().remove("status");
    let metadata = copy["metadata"].as_object_mut().unwrap();
    metadata.retain(|field, _| fields.contains(&field.as_str()));
    copy
}

fn api(client: &kube::Client, object: &Value) -> Api<DynamicObject> {
    let (group, version) = text_of(&object["apiVersion"]).split_once('/').unwrap();
    let kind = GroupVersionKind::gvk(group, version, text_of(&object["kind"]));
    let resource = ApiResource::from_gvk(&kind);
    match object["metadata"]["namespace"].as_str() {
        Some(namespace) => Api::namespaced_with(client.clone(), namespace, &resource),
        None => Api::all_with(client.clone(), &resource),
    }
}
