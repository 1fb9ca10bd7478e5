use std::error::Error as _;

use ack_batch_api::conditions::{Note, Reason};
use aws_sdk_batch::error::{ProvideErrorMetadata, SdkError};

/// A call to AWS that failed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{operation} failed: {message}")]
pub struct Error {
    pub failure: Failure,
    pub operation: &'static str,
    /// AWS's words, less whatever differs from one attempt to the next.
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Failure {
    Denied,
    Throttled,
    /// The request itself is wrong.
    Refused,
    /// Something that the request needs is missing or busy, which may pass.
    NotReady,
    NotSent,
    /// The call may or may not have been applied.
    Unclear,
    /// AWS answered with success, in a form that the SDK cannot parse.
    Unreadable,
}

/// Batch has one code for every refusal, so only the text tells which of them can pass.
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
        let text = said.as_deref().unwrap_or_default().to_lowercase();
        let failure = match status {
            None if !transmitted || was_not_connected(error) => Failure::NotSent,
            Some(200..300) => Failure::Unreadable,
            Some(429) => Failure::Throttled,
            Some(400..500)
                if code.starts_with("Throttl") || code.starts_with("TooManyRequests") =>
            {
                Failure::Throttled
            }
            Some(401 | 403) => Failure::Denied,
            Some(400..500) if code.starts_with("AccessDenied") => Failure::Denied,
            Some(408) => Failure::Unclear,
            Some(400..500) if TRANSIENT.iter().any(|words| text.contains(words)) => {
                Failure::NotReady
            }
            Some(400..500) => Failure::Refused,
            _ => Failure::Unclear,
        };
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

/// Removes request IDs and session names, so that a condition's message stays still.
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
    use super::steady;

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
