//! Requests and replies as they are on the wire: JSON for Batch and CloudWatch Logs, and forms and XML for STS.

use axum::http::request::Parts;
use axum::http::{Method, StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};
use url::form_urlencoded;

use crate::error::{Result, request_id};
use crate::json::{Json, empty_map};
use crate::{ApiError, cloudwatch, operations, sts};

/// The operation that a request asks for, and its input as JSON.
pub(crate) fn decode(head: &Parts, body: &[u8]) -> Result<(&'static str, Value)> {
    let path = head.uri.path();
    let unknown = || operations::unknown(&format!("{} {path}", head.method));
    if let Some(arn) = path.strip_prefix("/v1/tags/") {
        let mut input = parse(body)?;
        // An ARN has none of the characters that a form treats specially.
        input["resourceArn"] = json!(
            form_urlencoded::parse(arn.as_bytes())
                .next()
                .map(|(arn, _)| arn)
        );
        let query = form_urlencoded::parse(head.uri.query().unwrap_or_default().as_bytes());
        for (_, key) in query.filter(|(name, _)| name == "tagKeys") {
            input.push("tagKeys", json!(key));
        }
        return match head.method {
            Method::POST => Ok(("TagResource", input)),
            Method::DELETE => Ok(("UntagResource", input)),
            Method::GET => Ok(("ListTagsForResource", input)),
            _ => Err(unknown()),
        };
    }
    if head.method != Method::POST {
        return Err(unknown());
    }
    if let Some(target) = head.headers.get("x-amz-target") {
        let is_named = |name: &&str| *target == format!("Logs_20140328.{name}");
        let operation = cloudwatch::OPERATIONS.into_iter().find(is_named);
        return Ok((operation.ok_or_else(unknown)?, parse(body)?));
    }
    if path == "/" {
        let form: Value = form_urlencoded::parse(body).collect();
        let operation = sts::OPERATIONS
            .into_iter()
            .find(|name| form["Action"] == *name);
        return Ok((operation.ok_or_else(unknown)?, form));
    }
    let operation = path.strip_prefix("/v1/").and_then(operations::at_path);
    Ok((operation.ok_or_else(unknown)?, parse(body)?))
}

fn parse(body: &[u8]) -> Result {
    if body.is_empty() {
        return Ok(empty_map());
    }
    let object = serde_json::from_slice(body).map(Value::Object);
    object.map_err(|error| ApiError::unverified(400, "SerializationException", error))
}

/// The access key ID and the region in a SigV4 header. The signature itself is not checked.
pub(crate) fn credential(head: &Parts) -> Option<(&str, &str)> {
    let authorization = head.headers.get(header::AUTHORIZATION)?.to_str().ok()?;
    let mut scope = authorization.split_once("Credential=")?.1.split('/');
    Some((scope.next()?, scope.nth(1)?))
}

pub(crate) fn encode(outcome: Result<String>, is_json: bool) -> Response {
    let content_type = if is_json {
        "application/json"
    } else {
        "text/xml"
    };
    let headers = [
        ("content-type", content_type.to_owned()),
        ("x-amzn-requestid", request_id()),
    ];
    let error = match outcome {
        Ok(body) => return (headers, body).into_response(),
        Err(error) => error,
    };
    let status = StatusCode::from_u16(error.status).unwrap_or(StatusCode::BAD_REQUEST);
    if is_json {
        let body = json!({"message": error.message}).to_string();
        (status, headers, [("x-amzn-errortype", error.code)], body).into_response()
    } else {
        (status, headers, sts::error_xml(&error)).into_response()
    }
}

/// A reply with none of AWS's headers.
pub(crate) fn foreign(status: u16, body: &str) -> Response {
    let status = StatusCode::from_u16(status).unwrap_or(StatusCode::BAD_GATEWAY);
    (status, body.to_owned()).into_response()
}
