use std::fmt::{self, Display};

/// A refusal, as it would go over the wire.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ApiError {
    /// The HTTP status.
    pub status: u16,
    /// The error type, such as `ClientException`.
    pub code: String,
    /// The text, which is all that tells most of Batch's refusals apart.
    pub message: String,
}

pub(crate) type Result<T = serde_json::Value> = std::result::Result<T, ApiError>;

impl ApiError {
    pub(crate) fn new(status: u16, code: &str, message: impl Display) -> Self {
        Self {
            status,
            code: code.to_owned(),
            message: message.to_string(),
        }
    }

    /// A refusal because of the state that something is in.
    pub(crate) fn client(message: impl Display) -> Self {
        Self::new(400, "ClientException", message)
    }

    /// A refusal of the request itself, which AWS words with a request ID.
    pub(crate) fn invalid(message: impl Display) -> Self {
        Self::client(with_request_id(message))
    }

    pub(crate) fn server() -> Self {
        Self::new(500, "ServerException", with_request_id("Internal failure"))
    }

    pub(crate) fn throttled() -> Self {
        Self::new(429, "TooManyRequestsException", "Too Many Requests")
    }
}

impl Display for ApiError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({}): {}", self.code, self.status, self.message)
    }
}

impl std::error::Error for ApiError {}

/// Refuses the request as invalid unless `holds`.
pub(crate) fn require(holds: bool, message: impl Display) -> Result<()> {
    if holds {
        Ok(())
    } else {
        Err(ApiError::invalid(message))
    }
}

fn with_request_id(message: impl Display) -> String {
    format!(
        "Error executing request, Exception : {message}, RequestId: {}",
        request_id()
    )
}

pub(crate) fn request_id() -> String {
    crate::arn::uuid(&mut fastrand::Rng::new())
}
