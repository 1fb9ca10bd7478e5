use std::error::Error as _;

use ack_batch_api::conditions::{Note, Reason};
use aws_sdk_batch::error::{ProvideErrorMetadata, SdkError};

/// A call to AWS that failed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{operation} failed: {message}")]
pub struct Error {
    pub failure: Failure,
    pub operation: &'static str,
    /// AWS's message, without request IDs and session names.
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Failure {
    Denied,
    Throttled,
    /// The request itself is wrong.
    Refused,
    /// Something that the request needs is missing or busy, so a later retry may succeed.
    NotReady,
    NotSent,
    /// The call may or may not have been applied.
    Unclear,
    /// AWS answered with success, in a form that the SDK cannot parse.
    Unreadable,
}

/// Batch has one code for every refusal, so only the text tells which of them are temporary.
const TRANSIENT: [&str; 9] = [
    "does not exist",
    "not found",
    "being modified",
    "must be valid",
    "not in valid",
    "not in enabled",
    "not in active",
    "relationship",
    "already exists",
];

impl Failure {
    /// `status` is absent if no reply came. Only then does it matter whether the request was `sent`.
    fn classify(status: Option<u16>, code: &str, text: &str, sent: bool) -> Self {
        let text = text.to_lowercase();
        match status {
            None if !sent => Self::NotSent,
            Some(200..300) => Self::Unreadable,
            Some(429) => Self::Throttled,
            Some(400..500)
                if code.starts_with("Throttl") || code.starts_with("TooManyRequests") =>
            {
                Self::Throttled
            }
            Some(401 | 403) => Self::Denied,
            Some(400..500) if code.starts_with("AccessDenied") => Self::Denied,
            Some(408) => Self::Unclear,
            Some(400..500) if TRANSIENT.iter().any(|words| text.contains(words)) => Self::NotReady,
            Some(400..500) => Self::Refused,
            _ => Self::Unclear,
        }
    }
}

impl Error {
    pub(crate) fn refused(operation: &'static str, message: String) -> Self {
        Self {
            failure: Failure::Refused,
            operation,
            message,
        }
    }

    pub(crate) fn from_sdk<E>(
        operation: &'static str,
        error: &SdkError<E>,
        transmitted: bool,
    ) -> Self
    where
        E: ProvideErrorMetadata + std::error::Error + 'static,
    {
        let status = error.raw_response().map(|reply| reply.status().as_u16());
        let code = error.code().unwrap_or_default();
        let said = error.message().map(steady);
        let sent = transmitted && !was_not_connected(error);
        let failure = Failure::classify(status, code, said.as_deref().unwrap_or_default(), sent);
        let message = match (said, status) {
            _ if code == "InvalidSignatureException" => {
                "the signature was not accepted; check the secret key and the clock".to_owned()
            }
            (Some(said), _) => said,
            (None, Some(200..300)) => "the SDK cannot parse AWS's reply".to_owned(),
            (None, Some(status)) => format!("HTTP {status} {code}").trim_end().to_owned(),
            (None, None) => steady(&root_cause(error).to_string()),
        };
        Self {
            failure,
            operation,
            message,
        }
    }

    /// Whether it is certain that AWS did nothing.
    pub fn had_no_effect(&self) -> bool {
        !matches!(self.failure, Failure::Unclear | Failure::Unreadable)
    }

    /// Whether the same call may well succeed if it is just made again.
    pub fn is_transient(&self) -> bool {
        matches!(
            self.failure,
            Failure::Throttled | Failure::Unclear | Failure::NotSent
        )
    }

    pub fn says_missing(&self) -> bool {
        let text = self.message.to_lowercase();
        self.failure == Failure::NotReady
            && (text.contains("does not exist") || text.contains("not found"))
    }

    /// The failure as a condition shows it.
    pub fn note(&self) -> Note {
        let (reason, advice) = match self.failure {
            Failure::Denied => (
                Reason::AccessDenied,
                "Check the IAM role's policy; the call is retried.",
            ),
            Failure::Throttled => (Reason::Throttled, "The call is retried."),
            Failure::Refused => (Reason::AWSRefused, "Correct the object."),
            Failure::NotReady => (Reason::DependencyNotReady, "The call is retried."),
            _ => (Reason::AWSUnavailable, "The controller keeps trying."),
        };
        reason.because(format!(
            "{}. {advice}",
            self.to_string().trim_end_matches(['.', ' '])
        ))
    }
}

fn causes<'a>(
    error: &'a (dyn std::error::Error + 'static),
) -> impl Iterator<Item = &'a (dyn std::error::Error + 'static)> {
    std::iter::successors(Some(error), |error| (*error).source())
}

pub(super) fn root_cause<'a>(
    error: &'a (dyn std::error::Error + 'static),
) -> &'a dyn std::error::Error {
    causes(error).last().unwrap_or(error)
}

fn was_not_connected<E: std::error::Error + 'static>(error: &SdkError<E>) -> bool {
    let mut io_errors = error
        .source()
        .into_iter()
        .flat_map(causes)
        .filter_map(|cause| cause.downcast_ref::<std::io::Error>());
    io_errors.any(|error| error.kind() == std::io::ErrorKind::ConnectionRefused)
}

/// Removes request IDs and session names, so that a retry does not rewrite the condition.
pub(crate) fn steady(message: &str) -> String {
    let message = message.trim_start_matches("Error executing request, Exception : ");
    let marks = [
        ", RequestId:",
        " RequestId:",
        " (Service:",
        ", Request ID:",
        "; Request ID:",
    ];
    let end = marks.iter().filter_map(|mark| message.find(mark)).min();
    let words = message[..end.unwrap_or(message.len())].split(' ');
    let words = words.map(|word| match word.rsplit_once('/') {
        Some((role, _session)) if role.contains(":assumed-role/") => role,
        _ => word,
    });
    words.collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::Failure::{Denied, NotReady, NotSent, Refused, Throttled, Unclear, Unreadable};
    use super::*;

    fn error(failure: Failure, message: &str) -> Error {
        Error {
            failure,
            operation: "SubmitJob",
            message: message.to_owned(),
        }
    }

    #[test]
    fn replies_are_classified_by_status_and_code_before_text() {
        for (status, code, text, failure) in [
            (200, "", "", Unreadable),
            (301, "", "", Unclear),
            (400, "ClientException", "Too big.", Refused),
            (400, "", "", Refused),
            (400, "ThrottlingException", "not found", Throttled),
            (400, "TooManyRequestsException", "", Throttled),
            (400, "AccessDeniedException", "not found", Denied),
            (401, "", "", Denied),
            (403, "InvalidSignatureException", "not found", Denied),
            (403, "Throttling", "", Throttled),
            (404, "", "", Refused),
            (408, "", "not found", Unclear),
            (409, "ClientException", "Object already exists", NotReady),
            (429, "", "", Throttled),
            (500, "ServerException", "does not exist", Unclear),
            (500, "AccessDeniedException", "", Unclear),
            (503, "ThrottlingException", "", Unclear),
        ] {
            for sent in [true, false] {
                let actual = Failure::classify(Some(status), code, text, sent);
                assert_eq!(actual, failure, "{status} {code} {text}");
            }
        }
    }

    #[test]
    fn a_request_without_a_reply_is_unclear_if_it_was_sent() {
        assert_eq!(Failure::classify(None, "", "", true), Unclear);
        assert_eq!(Failure::classify(None, "", "", false), NotSent);
    }

    #[test]
    fn only_its_text_tells_refusals_apart() {
        for (text, failure, says_missing) in [
            ("JobQueue q does not exist", NotReady, true),
            ("JobDefinition d:1 Not Found.", NotReady, true),
            ("Cannot update, resource is being modified", NotReady, false),
            ("It must be valid before attaching it", NotReady, false),
            ("JobQueue q is not in VALID state", NotReady, false),
            ("JobQueue q is not in ENABLED state", NotReady, false),
            ("JobDefinition d is not in ACTIVE status", NotReady, false),
            ("found existing JobQueue relationship", NotReady, false),
            ("Object already exists", NotReady, false),
            ("Maximum number of tags is 50", Refused, false),
        ] {
            let actual = Failure::classify(Some(400), "ClientException", text, true);
            assert_eq!(actual, failure, "{text}");
            assert_eq!(error(actual, text).says_missing(), says_missing, "{text}");
        }
    }

    #[test]
    fn what_follows_from_each_failure() {
        for (failure, had_no_effect, is_transient, says_missing, reason) in [
            (Denied, true, false, false, Reason::AccessDenied),
            (Throttled, true, true, false, Reason::Throttled),
            (Refused, true, false, false, Reason::AWSRefused),
            (NotReady, true, false, true, Reason::DependencyNotReady),
            (NotSent, true, true, false, Reason::AWSUnavailable),
            (Unclear, false, true, false, Reason::AWSUnavailable),
            (Unreadable, false, false, false, Reason::AWSUnavailable),
        ] {
            let error = error(failure, "q does not exist");
            assert_eq!(error.had_no_effect(), had_no_effect, "{failure:?}");
            assert_eq!(error.is_transient(), is_transient, "{failure:?}");
            assert_eq!(error.says_missing(), says_missing, "{failure:?}");
            assert_eq!(error.note().reason, reason, "{failure:?}");
        }
    }

    #[test]
    fn messages_lose_what_changes_between_attempts() {
        assert_eq!(
            steady("Error executing request, Exception : Too big., RequestId: 5f-1"),
            "Too big."
        );
        assert_eq!(
            steady("User: arn:aws:sts::111122223333:assumed-role/ack/1766 is not authorized"),
            "User: arn:aws:sts::111122223333:assumed-role/ack is not authorized"
        );
    }
}
