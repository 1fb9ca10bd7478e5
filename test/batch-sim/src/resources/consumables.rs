use serde_json::{Value, json};

use crate::ApiError;
use crate::arn::Kind;
use crate::error::{Result, require};
use crate::jobs::Status;
use crate::json::{Json, empty_map};
use crate::paging::{self, Page};
use crate::shapes::{self, in_range};
use crate::store::Store;
use crate::wording::Refusal;

const TOKEN_LIFETIME: i64 = 8 * 60 * 60 * 1000;

pub(crate) fn create(store: &mut Store, request: &Value) -> Result {
    let name = request.text("consumableResourceName");
    if !store.options.quirks.free_consumable_names || name.is_empty() || name.contains(['/', ':']) {
        shapes::name(request, "consumableResourceName", false)?;
    }
    store.strictly(|| {
        in_range(request, "totalQuantity", 0..=i64::MAX)?;
        require(
            matches!(
                request.text("resourceType"),
                "" | "REPLENISHABLE" | "NON_REPLENISHABLE"
            ),
            "resourceType must be REPLENISHABLE or NON_REPLENISHABLE",
        )
    })?;
    let arn = store.arn(Kind::Consumable, name);
    if !(store.options.quirks.duplicate_consumables_succeed && store.is_live(&arn)) {
        store.vacant(Kind::Consumable, name)?;
        // Counting is linear, so it waits until the quota is within reach.
        if store.records.len() >= 50_000 {
            store.quota(
                "consumable resources",
                store.live(Kind::Consumable).count() + 1,
                50_000,
            )?;
        }
        let mut record = request.clone();
        record["consumableResourceArn"] = json!(arn);
        record["createdAt"] = json!(store.now);
        record.fill("totalQuantity", 0);
        if store.echoes_defaults() {
            record.fill("resourceType", "REPLENISHABLE");
        }
        store.insert(&arn, record);
    }
    Ok(json!({"consumableResourceName": name, "consumableResourceArn": arn}))
}

pub(crate) fn describe(store: &mut Store, request: &Value) -> Result {
    Ok(view(
        store,
        &store.find(Kind::Consumable, request.text("consumableResource"))?,
    ))
}

pub(crate) fn list(store: &mut Store, request: &Value) -> Result {
    let filters = request.list("filters");
    require(
        filters
            .iter()
            .all(|filter| filter["name"] == "CONSUMABLE_RESOURCE_NAME"),
        "The only filter is CONSUMABLE_RESOURCE_NAME",
    )?;
    let found = store.named(Kind::Consumable, "").filter(|(_, record)| {
        let name = record.text("consumableResourceName");
        filters.iter().all(|filter| {
            filter
                .texts("values")
                .any(|pattern| paging::matches_any_case(pattern, name))
        })
    });
    let page = Page::new(&store.options, request, 100)?;
    let (arns, token) = page.of_all(found.map(|(arn, _)| (arn.clone(), arn)).collect());
    let members = [
        "consumableResourceArn",
        "consumableResourceName",
        "totalQuantity",
        "inUseQuantity",
        "resourceType",
    ];
    let summaries: Vec<_> = arns
        .iter()
        .map(|arn| view(store, arn).pick(&members))
        .collect();
    Ok(json!({"consumableResources": summaries, "nextToken": token}))
}

pub(crate) fn update(store: &mut Store, request: &Value) -> Result {
    let arn = store.find(Kind::Consumable, request.text("consumableResource"))?;
    let token = (
        "UpdateConsumableResource",
        request.text("clientToken").to_owned(),
    );
    let used = store
        .tokens
        .get(&token)
        .filter(|(at, _)| store.now - at < TOKEN_LIFETIME);
    if let Some((_, earlier)) = used {
        require(
            earlier == request,
            "clientToken was already used for another request",
        )?;
    } else {
        change_quantity(store, &arn, request)?;
        if request.has("clientToken") {
            store.tokens.insert(token, (store.now, request.clone()));
        }
    }
    Ok(view(store, &arn).pick(&[
        "consumableResourceName",
        "consumableResourceArn",
        "totalQuantity",
    ]))
}

fn change_quantity(store: &mut Store, arn: &str, request: &Value) -> Result<()> {
    in_range(request, "quantity", 0..=i64::MAX)?;
    let quantity = request.int("quantity").unwrap_or(0);
    let shown = view(store, arn).int("totalQuantity").unwrap_or(0);
    let change = match request.text("operation") {
        "" | "SET" => quantity - shown,
        "ADD" => quantity,
        "REMOVE" => -quantity,
        _ => return Err(ApiError::invalid("operation must be SET, ADD or REMOVE")),
    };
    require(
        shown.checked_add(change).is_some_and(|total| total >= 0),
        "totalQuantity would be out of range",
    )?;
    if let Some(record) = store.records.get_mut(arn) {
        record["totalQuantity"] = json!(
            record
                .int("totalQuantity")
                .unwrap_or(0)
                .saturating_add(change)
        );
    }
    Ok(())
}

pub(crate) fn delete(store: &mut Store, request: &Value) -> Result {
    if let Some(arn) = store.find_to_delete(Kind::Consumable, request.text("consumableResource"))? {
        let statuses = || {
            store
                .jobs
                .consumers_of(&arn)
                .map(|(job, _)| store.jobs[job].status)
        };
        Refusal::DeleteConsumableInUse
            .unless(!statuses().any(|it| matches!(it, Status::Starting | Status::Running)))?;
        if statuses().any(|it| !it.is_final()) && !store.options.quirks.consumables_deletable_in_use
        {
            return Err(ApiError::client(
                "Cannot delete, resource is in use by jobs",
            ));
        }
        store.records.remove(&arn);
        store.jobs.consumers.remove(&arn);
    }
    Ok(empty_map())
}

/// The record with the quantities that follow from the jobs that use it.
pub(crate) fn view(store: &Store, arn: &str) -> Value {
    let mut record = store.record(arn).clone();
    let spent_for_good = record["resourceType"] == "NON_REPLENISHABLE";
    let taken = store.jobs.consumers_of(arn).filter(|&(job, _)| {
        let job = &store.jobs[job];
        matches!(job.status, Status::Starting | Status::Running)
            || spent_for_good && job.detail.mentions("startedAt")
    });
    let taken = taken.fold(0, |sum: i64, (_, quantity)| sum.saturating_add(quantity));
    let available = record
        .int("totalQuantity")
        .unwrap_or(0)
        .saturating_sub(taken)
        .max(0);
    record["availableQuantity"] = json!(available);
    record["inUseQuantity"] = json!(taken);
    if spent_for_good && store.options.quirks.consumption_lowers_total {
        record["totalQuantity"] = json!(available);
        record["inUseQuantity"] = json!(0);
    }
    record
}
