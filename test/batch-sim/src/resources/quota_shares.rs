use serde_json::{Value, json};

use super::service_environments::check_capacity;
use crate::arn::{self, Kind};
use crate::error::{Result, require};
use crate::json::{Json, empty_map};
use crate::paging::Page;
use crate::shapes::{self, in_range};
use crate::store::Store;

pub(crate) fn create(store: &mut Store, request: &Value) -> Result {
    let name = shapes::name(request, "quotaShareName", false)?;
    let queue_arn = store.find(Kind::Queue, request.text("jobQueue"))?;
    let queue = store.record(&queue_arn);
    require(
        queue["status"] == "VALID",
        format_args!(
            "JobQueue {queue_arn} is not valid. It must be valid before a quota share is added to it"
        ),
    )?;
    store.strictly(|| {
        require(
            store
                .record(queue.text("schedulingPolicyArn"))
                .mentions("quotaSharePolicy"),
            "Only a job queue with a quota share scheduling policy can have quota shares",
        )?;
        check(request)
    })?;
    let arn = store.vacant(Kind::QuotaShare, &share_arn(&queue_arn, name))?;
    store.quota(
        "quota shares in a job queue",
        store.quota_shares_of(&queue_arn).count() + 1,
        20,
    )?;
    let mut record = request.clone();
    record.remove("jobQueue");
    record["jobQueueArn"] = json!(queue_arn);
    record["quotaShareArn"] = json!(arn);
    complete(store, &mut record);
    store.insert(&arn, record);
    Ok(json!({"quotaShareName": name, "quotaShareArn": arn}))
}

pub(crate) fn describe(store: &mut Store, request: &Value) -> Result {
    let arn = store.find(Kind::QuotaShare, request.text("quotaShareArn"))?;
    Ok(store.record(&arn).clone())
}

pub(crate) fn list(store: &mut Store, request: &Value) -> Result {
    let Ok(queue) = store.find(Kind::Queue, request.text("jobQueue")) else {
        return Ok(json!({"quotaShares": []}));
    };
    let all = store.quota_shares_of(&queue).map(|(arn, record)| {
        let mut summary = record.clone();
        summary.remove("tags");
        (arn.clone(), summary)
    });
    let (shares, token) = Page::new(&store.options, request, 100)?.of_all(all.collect());
    Ok(json!({"quotaShares": shares, "nextToken": token}))
}

pub(crate) fn update(store: &mut Store, request: &Value) -> Result {
    let arn = store.find(Kind::QuotaShare, request.text("quotaShareArn"))?;
    store.require_idle(&arn, "update")?;
    let mut record = store.record(&arn).clone();
    record.overlay(request);
    store.strictly(|| check(&record))?;
    complete(store, &mut record);
    let reply = record.pick(&["quotaShareName", "quotaShareArn"]);
    store.update(&arn, record, request);
    Ok(reply)
}

pub(crate) fn delete(store: &mut Store, request: &Value) -> Result {
    if let Some(arn) = store.find_to_delete(Kind::QuotaShare, request.text("quotaShareArn"))? {
        store.require_deletable(&arn)?;
        let queue = store.record(&arn).text("jobQueueArn").to_owned();
        let name = arn::last_segment(&arn);
        let reason = format!("Job terminated because its quota share {name} was deleted");
        store.terminate_queued(&queue, Some(name), &reason);
        store.delete(&arn);
    }
    Ok(empty_map())
}

pub(crate) fn share_arn(queue_arn: &str, name: &str) -> String {
    format!("{queue_arn}/quota-share/{name}")
}

fn check(share: &Value) -> Result<()> {
    check_capacity(share)?;
    let sharing = &share["resourceSharingConfiguration"];
    require(
        sharing["strategy"] == "LEND_AND_BORROW" || !sharing.mentions("borrowLimit"),
        "borrowLimit is only applicable for LEND_AND_BORROW.",
    )?;
    in_range(sharing, "borrowLimit", -1..=i32::MAX.into())
}

fn complete(store: &Store, record: &mut Value) {
    if store.echoes_defaults() {
        record.fill("state", "ENABLED");
        let sharing = &mut record["resourceSharingConfiguration"];
        if sharing.text("strategy") == "LEND_AND_BORROW" {
            sharing.fill("borrowLimit", -1);
        }
    }
}

impl Store {
    pub fn quota_shares_of(
        &self,
        queue_arn: &str,
    ) -> impl Iterator<Item = (&String, &Value)> + use<'_> {
        self.named(Kind::QuotaShare, &share_arn(queue_arn, ""))
    }
}
