//! Tells AWS's replies from a proxy's, or another server's.

use std::collections::BTreeMap;

use aws_sdk_batch::config::http::HttpResponse;
use serde_json::value::RawValue;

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

/// The members of a queue's snapshot.
const STRUCTURES: [&str; 3] = ["frontOfQueue", "frontOfQuotaShares", "queueUtilization"];

/// A proxy may drop headers, and a gateway hosted on AWS gives any reply a request ID. So the body
/// counts too: an error of AWS's has a type, and an answer has one of its lists or an ARN.
pub(super) fn is_from_aws(operation: &str, reply: &HttpResponse) -> bool {
    let headers = reply.headers();
    let has_id = headers.contains_key("x-amzn-requestid");
    let answers_a_read = is_read(operation) && reply.status().is_success();
    if headers.contains_key("x-amzn-errortype") || (has_id && !answers_a_read) {
        return true;
    }
    let body = reply.body().bytes().unwrap_or_default();
    match serde_json::from_slice::<BTreeMap<String, &RawValue>>(body) {
        Ok(members) if reply.status().is_success() => {
            let is_answer = |(key, value): (&String, &&RawValue)| match value.get() {
                list if list.starts_with('[') => LISTS.contains(&key.as_str()),
                inner if inner.starts_with('{') => STRUCTURES.contains(&key.as_str()),
                text => text.starts_with("\"arn:") && text.contains(":batch"),
            };
            let says_nothing = members
                .iter()
                .all(|(key, value)| key == "nextToken" || value.get() == "null");
            members.iter().any(is_answer)
                || (has_id && says_nothing)
                || (members.is_empty() && !answers_a_read)
        }
        Ok(members) => members.contains_key("__type"),
        Err(_) => has_id || String::from_utf8_lossy(body).contains("<ErrorResponse"),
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
            (write, 200, r#"{"error": null}"#, false),
            (write, 200, "{}", true),
            (write, 200, r#"{"jobArn": "arn:aws:batch"}"#, true),
            (read, 200, r#"{"jobs": []}"#, true),
            (read, 200, r#"{"frontOfQueue": {}}"#, true),
            (read, 200, r#"{"data": {}}"#, false),
            (read, 400, r#"{"__type": "ClientException"}"#, true),
            ("AssumeRole", 403, "<ErrorResponse xmlns=", true),
        ] {
            let mut reply = HttpResponse::new(status.try_into().unwrap(), body.into());
            assert_eq!(is_from_aws(operation, &reply), expected, "{status} {body}");
            reply.headers_mut().insert("x-amzn-errortype", "Any");
            assert!(is_from_aws(operation, &reply));
        }
    }

    #[test]
    fn a_request_id_vouches_for_all_but_a_read_s_answer_about_something_else() {
        let (read, write) = ("DescribeJobs", "TerminateJob");
        for (operation, status, body, expected) in [
            (read, 200, r#"{"ok": true}"#, false),
            (read, 200, r#"{"items": []}"#, false),
            (read, 200, r#"{"jobs": [], "newer": 1}"#, true),
            (read, 200, r#"{"jobs": null, "nextToken": "a"}"#, true),
            (read, 200, "{}", true),
            (read, 200, r#"{"jobs": [{"jobId""#, true),
            (read, 413, r#"{"message": "Request Too Long"}"#, true),
            (write, 200, r#"{"newer": 1}"#, true),
            (write, 204, "", true),
        ] {
            let mut reply = HttpResponse::new(status.try_into().unwrap(), body.into());
            reply.headers_mut().insert("x-amzn-requestid", "1");
            assert_eq!(is_from_aws(operation, &reply), expected, "{status} {body}");
        }
    }
}
