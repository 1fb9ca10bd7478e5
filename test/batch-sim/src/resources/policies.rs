use serde_json::{Value, json};

use crate::ApiError;
use crate::arn::Kind;
use crate::error::{Result, require};
use crate::json::{Json, empty_list, empty_map};
use crate::paging::{self, Page};
use crate::shapes::{self, in_range};
use crate::store::Store;

const BODIES: [&str; 2] = ["fairsharePolicy", "quotaSharePolicy"];

pub(crate) fn create(store: &mut Store, request: &Value) -> Result {
    let name = shapes::name(request, "name", true)?;
    store.strictly(|| check(request))?;
    let arn = store.vacant(Kind::Policy, name)?;
    let mut record = request.clone();
    record["arn"] = json!(arn);
    if store.options.reshape && !BODIES.iter().any(|key| record.mentions(key)) {
        record["fairsharePolicy"] =
            json!({"shareDecaySeconds": 0, "computeReservation": 0, "shareDistribution": []});
    }
    complete(store, &mut record);
    store.insert(&arn, record);
    Ok(json!({"name": name, "arn": arn}))
}

pub(crate) fn describe(store: &mut Store, request: &Value) -> Result {
    require(request.has("arns"), "arns must not be empty")?;
    let mut found = Vec::new();
    for id in paging::ids(request, "arns")? {
        found.extend(store.view(&store.identify(Kind::Policy, id)?));
    }
    Ok(json!({"schedulingPolicies": found}))
}

pub(crate) fn list(store: &mut Store, request: &Value) -> Result {
    let all = store
        .named(Kind::Policy, "")
        .map(|(arn, _)| (arn.clone(), json!({"arn": arn})));
    let (policies, token) = Page::new(&store.options, request, 100)?.of_all(all.collect());
    Ok(json!({"schedulingPolicies": policies, "nextToken": token}))
}

pub(crate) fn update(store: &mut Store, request: &Value) -> Result {
    let arn = store.find(Kind::Policy, request.text("arn"))?;
    let mut record = store.record(&arn).clone();
    for (key, body) in request.pick(&BODIES).members() {
        if store.options.quirks.policy_updates_merge && record.mentions(key) {
            record[key].overlay(body);
        } else {
            record[key] = body.clone();
        }
    }
    store.strictly(|| check(&record))?;
    complete(store, &mut record);
    store.records.insert(arn, record);
    Ok(empty_map())
}

pub(crate) fn delete(store: &mut Store, request: &Value) -> Result {
    if let Some(arn) = store.find_to_delete(Kind::Policy, request.text("arn"))? {
        if store
            .live(Kind::Queue)
            .any(|queue| queue.text("schedulingPolicyArn") == arn)
        {
            return Err(ApiError::client(
                "Cannot delete, found existing JobQueue relationship",
            ));
        }
        store.records.remove(&arn);
    }
    Ok(empty_map())
}

fn check(policy: &Value) -> Result<()> {
    require(
        !BODIES.iter().all(|key| policy.mentions(key)),
        "A scheduling policy is either a fairsharePolicy or a quotaSharePolicy, and stays so.",
    )?;
    let fair_share = &policy["fairsharePolicy"];
    in_range(fair_share, "shareDecaySeconds", 0..=604_800)?;
    in_range(fair_share, "computeReservation", 0..=99)?;
    let shares = fair_share.list("shareDistribution");
    require(
        shares.len() <= 500,
        "Maximum number of share identifiers is 500",
    )?;
    for share in shares {
        let id = share.text("shareIdentifier");
        let covered = shares
            .iter()
            .filter(|other| paging::matches(id, other.text("shareIdentifier")));
        require(
            covered.count() == 1,
            format_args!("Share identifier {id} overlaps with another."),
        )?;
        // The bounds leave room for the rounding of a 32-bit float.
        let weight = share["weightFactor"].as_f64().unwrap_or(1.0);
        require(
            (0.000_099..1000.0).contains(&weight),
            "weightFactor must be between 0.0001 and 999.9999",
        )?;
    }
    Ok(())
}

fn complete(store: &Store, record: &mut Value) {
    let Some(policy) = record.get_mut("fairsharePolicy") else {
        return;
    };
    if store.echoes_defaults() {
        policy.fill("shareDecaySeconds", 0);
        policy.fill("computeReservation", 0);
        policy.fill("shareDistribution", empty_list());
        policy
            .each("shareDistribution")
            .for_each(|share| share.fill("weightFactor", 1.0));
    }
    for share in policy.each("shareDistribution") {
        // AWS keeps 32 bits, and prints the shortest decimal that stands for them.
        let narrowed = share["weightFactor"].to_string().parse::<f32>().ok();
        if let Some(weight) = narrowed.and_then(|weight| weight.to_string().parse::<f64>().ok()) {
            share["weightFactor"] = json!(weight);
        }
    }
}
