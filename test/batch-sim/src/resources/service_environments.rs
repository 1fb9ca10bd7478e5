use serde_json::{Value, json};

use crate::arn::Kind;
use crate::error::Result;
use crate::json::{Json, empty_map};
use crate::shapes::{self, demand, in_range};
use crate::store::Store;

pub(crate) fn create(store: &mut Store, request: &Value) -> Result {
    let name = shapes::name(request, "serviceEnvironmentName", false)?;
    store.strictly(|| check_capacity(request))?;
    let arn = store.vacant(Kind::ServiceEnvironment, name)?;
    store.quota(
        "service environments",
        store.live(Kind::ServiceEnvironment).count() + 1,
        50,
    )?;
    let mut record = request.clone();
    record["serviceEnvironmentArn"] = json!(arn);
    if store.echoes_defaults() {
        record.fill("state", "ENABLED");
    }
    store.insert(&arn, record);
    Ok(json!({"serviceEnvironmentName": name, "serviceEnvironmentArn": arn}))
}

pub(crate) fn describe(store: &mut Store, request: &Value) -> Result {
    store.describe_page(Kind::ServiceEnvironment, request, "serviceEnvironments")
}

pub(crate) fn update(store: &mut Store, request: &Value) -> Result {
    let arn = store.find(Kind::ServiceEnvironment, request.text("serviceEnvironment"))?;
    store.require_idle(&arn, "update")?;
    let mut record = store.record(&arn).clone();
    record.overlay(&request.pick(&["state", "capacityLimits"]));
    store.strictly(|| check_capacity(&record))?;
    let reply = record.pick(&["serviceEnvironmentName", "serviceEnvironmentArn"]);
    store.update(&arn, record, request);
    Ok(reply)
}

pub(crate) fn delete(store: &mut Store, request: &Value) -> Result {
    if let Some(arn) =
        store.find_to_delete(Kind::ServiceEnvironment, request.text("serviceEnvironment"))?
    {
        store.require_deletable(&arn)?;
        store.require_detached(&arn)?;
        store.delete(&arn);
    }
    Ok(empty_map())
}

pub(super) fn check_capacity(record: &Value) -> Result<()> {
    demand(record, &["capacityLimits"], "this resource")?;
    let mut limits = record.list("capacityLimits").iter();
    limits.try_for_each(|limit| in_range(limit, "maxCapacity", 0..=i32::MAX.into()))
}
