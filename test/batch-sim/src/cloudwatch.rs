//! The two reads of CloudWatch Logs that a job's log takes.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::ApiError;
use crate::error::Result;
use crate::json::Json;
use crate::store::Store;

pub(crate) const OPERATIONS: [&str; 2] = ["GetLogEvents", "DescribeLogStreams"];
/// AWS's pages end at a megabyte, which a few long lines fill.
const PAGE: usize = 4;

/// Each line and its time, by group and stream.
pub(crate) type Groups = BTreeMap<String, BTreeMap<String, Vec<(i64, String)>>>;

pub(crate) fn run(store: &Store, operation: &str, request: &Value) -> Result {
    let group = store.logs.get(request.text("logGroupName"));
    let group = group.ok_or_else(|| missing("group"))?;
    if operation == "DescribeLogStreams" {
        let prefix = request.text("logStreamNamePrefix");
        let names = group.keys().filter(|name| name.starts_with(prefix));
        let streams: Value = names.map(|name| json!({"logStreamName": name})).collect();
        return Ok(json!({"logStreams": streams}));
    }
    let stream = group.get(request.text("logStreamName"));
    events(stream.ok_or_else(|| missing("stream"))?, request, store.now)
}

/// Where a page begins. AWS may give an empty page anywhere, so here every other one is.
struct Token {
    is_forward: bool,
    position: usize,
    gives_lines: bool,
    day: i64,
}

impl Token {
    fn parse(text: &str) -> Option<Self> {
        let [direction, position, page, day] = text.split('/').collect::<Vec<_>>()[..] else {
            return None;
        };
        Some(Self {
            is_forward: direction == "f",
            position: position.parse().ok()?,
            gives_lines: page == "full",
            day: day.parse().ok()?,
        })
    }
}

fn events(stream: &[(i64, String)], request: &Value, now: i64) -> Result {
    const DAY: i64 = 24 * 60 * 60 * 1000;
    let before = |key| Some(stream.partition_point(|line| Some(line.0) < request.int(key)));
    let first = before("startTime").unwrap_or(0);
    let end = before("endTime").filter(|_| request.has("endTime"));
    let end = end.unwrap_or(stream.len()).max(first);
    let from_head = request["startFromHead"] == true;
    let token = match request["nextToken"].as_str() {
        Some(text) => Token::parse(text)
            .filter(|token| now - token.day < DAY && (from_head || !token.is_forward))
            .ok_or_else(|| bad_parameter("The specified nextToken is invalid."))?,
        None => Token {
            is_forward: from_head,
            position: if from_head { first } else { end },
            gives_lines: false,
            day: now,
        },
    };
    let limit = request.int("limit").unwrap_or(10_000);
    if !(1..=10_000).contains(&limit) {
        return Err(bad_parameter("The limit must be from 1 to 10000."));
    }
    let size = PAGE.min(limit.try_into().unwrap_or(PAGE)) * usize::from(token.gives_lines);
    let position = token.position.clamp(first, end);
    let (range, is_at_end) = if token.is_forward {
        (position..end.min(position + size), position == end)
    } else {
        let start = first.max(position.saturating_sub(size));
        (start..position, position == first)
    };
    let next = |direction, position| {
        let page = if token.gives_lines { "empty" } else { "full" };
        json!(format!("{direction}/{position}/{page}/{now}"))
    };
    let mut tokens = [next("f", range.end), next("b", range.start)];
    if is_at_end && request.has("nextToken") {
        tokens[usize::from(!token.is_forward)] = request["nextToken"].clone();
    }
    let event = |(time, line): &(i64, String)| json!({"timestamp": time, "message": line});
    let events: Value = stream[range].iter().map(event).collect();
    Ok(json!({"events": events, "nextForwardToken": tokens[0], "nextBackwardToken": tokens[1]}))
}

fn missing(what: &str) -> ApiError {
    let message = format!("The specified log {what} does not exist.");
    ApiError::unverified(400, "ResourceNotFoundException", message)
}

fn bad_parameter(message: &str) -> ApiError {
    ApiError::unverified(400, "InvalidParameterException", message)
}
