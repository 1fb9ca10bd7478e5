use std::error::Error as _;

use ack_batch_api::conditions::{Note, Reason};
use aws_sdk_batch::error::{ProvideErrorMetadata, SdkError};

use super::origin::is_from_aws;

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
    /// The credentials are expired, unknown or wrong.
    Unauthenticated,
    Throttled,
    /// AWS rejects the request, for a cause that is not known to pass.
    Refused,
    /// Something that the request needs is missing or busy, so a later retry may succeed.
    NotReady,
    NotSent,
    /// The call may or may not have been applied.
    Unclear,
    /// AWS answered with success, in a form that the SDK cannot parse.
    Unreadable,
}

/// Batch has one code for every refusal, so only the text hints at which of them pass by themselves.
const TRANSIENT: [&str; 9] = [
    "does not exist",
    "not found",
    "being modified",
    "valid before attaching",
    "not enabled",
    "not in active",
    "relationship",
    "already exists",
    "when in use",
];

/// The codes for bad credentials. Batch ends them in `Exception`, and STS does not.
const UNAUTHENTICATED: [&str; 6] = [
    "ExpiredToken",
    "UnrecognizedClient",
    "InvalidClientTokenId",
    "InvalidSignature",
    "SignatureDoesNotMatch",
    "RequestExpired",
];

impl Failure {
    /// `status` is absent if no reply came from AWS. Only then does it matter whether the request was `sent`.
    fn classify(status: Option<u16>, code: &str, text: &str, sent: bool) -> Self {
        let text = text.to_lowercase();
        let code = code.trim_end_matches("Exception");
        match status {
            None if !sent => Self::NotSent,
            Some(200..300) => Self::Unreadable,
            Some(429) => Self::Throttled,
            Some(400..500) if code.starts_with("Throttl") || code == "TooManyRequests" => {
                Self::Throttled
            }
            Some(400..500) if UNAUTHENTICATED.contains(&code) => Self::Unauthenticated,
            Some(401 | 403) => Self::Denied,
            Some(400..500) if code.starts_with("AccessDenied") => Self::Denied,
            Some(408) => Self::Unclear,
            // A gateway or another service has answered, and says nothing of the request.
            Some(400..500) if matches!(code, "" | "UnknownOperation") => Self::Unclear,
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

    pub(crate) fn unclear(operation: &'static str, message: impl Into<String>) -> Self {
        Self {
            failure: Failure::Unclear,
            operation,
            message: message.into(),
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
        let reply = error.raw_response();
        if let Some(reply) = reply.filter(|reply| !is_from_aws(operation, reply)) {
            // A proxy may have passed the request on before it answered.
            let status = reply.status();
            let message = format!(
                "the reply (HTTP {status}) is not AWS's; check the proxy and the endpoint flags"
            );
            return Self::unclear(operation, message);
        }
        let status = reply.map(|reply| reply.status().as_u16());
        let code = error.code().unwrap_or_default();
        let said = error.message().map(steady);
        let sent = transmitted && !was_not_connected(error);
        let failure = Failure::classify(status, code, said.as_deref().unwrap_or_default(), sent);
        let message = match (said, status) {
            _ if code.contains("Signature") => {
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

    /// Whether AWS has looked at the request itself, and will not carry it out.
    pub fn is_refusal(&self) -> bool {
        matches!(self.failure, Failure::Refused | Failure::NotReady)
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
            Failure::Unauthenticated => (
                Reason::AccessDenied,
                "Renew or correct the controller's AWS credentials, and restart it if they are in a file \
                 or its environment; the call is retried.",
            ),
            Failure::Throttled => (Reason::Throttled, "The call is retried."),
            Failure::Refused => (
                Reason::AWSRefused,
                "Correct the object, or what it names in AWS; the call is retried.",
            ),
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
    use super::Failure::{
        Denied, NotReady, NotSent, Refused, Throttled, Unauthenticated, Unclear, Unreadable,
    };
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
            (400, "", "", Unclear),
            (400, "BadRequestException", "Too many tags", Refused),
            (400, "ExpiredToken", "", Unauthenticated),
            (400, "ThrottlingException", "not found", Throttled),
            (400, "TooManyRequestsException", "", Throttled),
            (400, "AccessDeniedException", "not found", Denied),
            (401, "", "", Denied),
            (
                403,
                "InvalidSignatureException",
                "not found",
                Unauthenticated,
            ),
            (403, "ExpiredTokenException", "", Unauthenticated),
            (403, "UnrecognizedClientException", "", Unauthenticated),
            (403, "Throttling", "", Throttled),
            (404, "", "Not Found", Unclear),
            (404, "UnknownOperationException", "not found", Unclear),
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
            (
                "Compute Environments must be created and valid before attaching them to a job queue",
                NotReady,
                false,
            ),
            ("JobQueue arn not ENABLED.", NotReady, false),
            (
                "Consumable resource cannot be deleted when in use",
                NotReady,
                false,
            ),
            ("The image must be valid", Refused, false),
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
            (Unauthenticated, true, false, false, Reason::AccessDenied),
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
