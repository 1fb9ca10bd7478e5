//! Tells AWS's replies from a proxy's, or another server's.

use aws_sdk_batch::config::http::HttpResponse;
use serde_json::{Map, Value};

use super::metrics::is_read;

/// The members in which Batch answers with a list.
const LISTS: [&str; 9] = [
    "computeEnvironments",
    "consumableResources",
    "jobDefinitions",
    "jobQueues",
    "jobSummaryList",
    "jobs",
    "quotaShares",
    "schedulingPolicies",
    "serviceEnvironments",
];

/// A proxy may drop headers, so the body counts too: an error of AWS's has a type, and an answer has
/// one of its lists or an ARN.
pub(super) fn is_from_aws(operation: &str, reply: &HttpResponse) -> bool {
    let headers = reply.headers();
    if headers.contains_key("x-amzn-requestid") || headers.contains_key("x-amzn-errortype") {
        return true;
    }
    let body = reply.body().bytes().unwrap_or_default();
    match serde_json::from_slice::<Map<String, Value>>(body) {
        Ok(members) if reply.status().is_success() => {
            let is_answer = |(key, value): (&String, &Value)| match value {
                Value::Array(_) => LISTS.contains(&key.as_str()),
                Value::String(text) => text.starts_with("arn:") && text.contains(":batch"),
                _ => false,
            };
            members.iter().any(is_answer) || (members.is_empty() && !is_read(operation))
        }
        Ok(members) => members.contains_key("__type"),
        Err(_) => String::from_utf8_lossy(body).contains("<ErrorResponse"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reply_is_aws_s_by_its_headers_or_else_by_its_body() {
        let (read, write) = ("DescribeJobs", "TerminateJob");
        for (operation, status, body, expected) in [
            (read, 404, "<html>Not Found</html>", false),
            (
                read,
                404,
                r#"{"message": "Not Found", "code": "NotFound"}"#,
                false,
            ),
            (read, 403, "Blocked", false),
            (read, 200, "<html>Sign in</html>", false),
            (read, 200, "", false),
            (read, 200, "{}", false),
            (read, 200, r#"{"status": "ok"}"#, false),
            (read, 200, r#"{"errors": ["blocked"], "warn": "x"}"#, false),
            (write, 200, "OK", false),
            (write, 200, r#"{"status": "ok"}"#, false),
            (write, 200, "{}", true),
            (write, 200, r#"{"jobArn": "arn:aws:batch"}"#, true),
            (read, 200, r#"{"jobs": []}"#, true),
            (read, 400, r#"{"__type": "ClientException"}"#, true),
            ("AssumeRole", 403, "<ErrorResponse xmlns=", true),
        ] {
            let mut reply = HttpResponse::new(status.try_into().unwrap(), body.into());
            assert_eq!(is_from_aws(operation, &reply), expected, "{status} {body}");
            reply.headers_mut().insert("x-amzn-requestid", "1");
            assert!(is_from_aws(operation, &reply));
        }
    }
}
