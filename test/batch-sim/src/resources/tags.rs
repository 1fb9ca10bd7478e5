use serde_json::{Value, json};

use crate::arn::Kind;
use crate::error::{Result, require};
use crate::json::{Json, empty_map};
use crate::store::Store;
use crate::{ApiError, Options};

pub(crate) const MOST: usize = 50;

pub(crate) fn tag(store: &mut Store, request: &Value) -> Result {
    if let Some(record) = tagged(store, request)? {
        let mut tags = record.get("tags").cloned().unwrap_or_else(empty_map);
        tags.overlay(&request["tags"]);
        if count(&tags) > MOST {
            let text = format_args!("Maximum number of tags is {MOST}");
            return Err(ApiError::unverified(400, "BadRequestException", text));
        }
        record["tags"] = tags;
    }
    Ok(empty_map())
}

pub(crate) fn untag(store: &mut Store, request: &Value) -> Result {
    request.texts("tagKeys").try_for_each(check_key)?;
    if let Some(tags) = tagged(store, request)?.and_then(|record| record.get_mut("tags")) {
        for key in request.texts("tagKeys") {
            tags.remove(key);
        }
    }
    Ok(empty_map())
}

pub(crate) fn list(store: &mut Store, request: &Value) -> Result {
    let tags = tagged(store, request)?.and_then(|record| record.get("tags").cloned());
    Ok(json!({"tags": tags.unwrap_or_else(empty_map)}))
}

/// Checks the tags of any request.
pub(crate) fn check(options: &Options, tags: &Value) -> Result<()> {
    let portable = |text: &str| {
        text.chars()
            .all(|c| c.is_alphanumeric() || " +-=._:/@".contains(c))
    };
    for (key, _) in tags.members() {
        check_key(key)?;
        require(
            !options.quirks.refuse_unportable_tags || portable(key) && portable(tags.text(key)),
            format_args!("Tag {key} has characters that are not allowed"),
        )?;
    }
    Ok(())
}

/// How many tags count against the limit.
pub(crate) fn count(tags: &Value) -> usize {
    tags.members().filter(|(key, _)| !is_reserved(key)).count()
}

fn check_key(key: &str) -> Result<()> {
    require(
        (1..=128).contains(&key.chars().count()),
        "A tag key must have 1 to 128 characters",
    )?;
    require(
        !is_reserved(key),
        format_args!("Tag key {key} has the reserved prefix aws:"),
    )
}

fn is_reserved(key: &str) -> bool {
    key.get(..4)
        .is_some_and(|prefix| prefix.eq_ignore_ascii_case("aws:"))
}

/// The record that a tag call is about, or `None` if it is missing and that is no error.
fn tagged<'a>(store: &'a mut Store, request: &Value) -> Result<Option<&'a mut Value>> {
    let arn = request.text("resourceArn");
    let kind =
        Kind::of(arn).ok_or_else(|| ApiError::invalid(format_args!("{arn} is not a valid ARN")))?;
    if let Some(job) = store.visible_job(kind, arn) {
        require(
            store.jobs[job].parent.is_none(),
            "Array children and nodes do not support tags",
        )?;
        return Ok(Some(&mut store.jobs[job].detail));
    }
    if store
        .records
        .get(arn)
        .is_some_and(|record| record["status"] != "DELETED")
    {
        Ok(store.records.get_mut(arn))
    } else if store.options.quirks.tagging_missing_succeeds {
        Ok(None)
    } else {
        Err(store.missing(kind, arn))
    }
}
