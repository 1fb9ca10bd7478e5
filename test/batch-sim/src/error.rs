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
    /// Whose the text is.
    pub wording: Wording,
}

/// Where the text of a refusal comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wording {
    /// Somebody has seen AWS say this. All such texts are in `wording.rs`.
    Aws,
    /// The text is the simulator's own.
    Unverified,
}

pub(crate) type Result<T = serde_json::Value> = std::result::Result<T, ApiError>;

impl ApiError {
    pub(crate) fn unverified(status: u16, code: &str, message: impl Display) -> Self {
        Self {
            status,
            code: code.to_owned(),
            message: message.to_string(),
            wording: Wording::Unverified,
        }
    }

    /// An unverified refusal because of the state that something is in.
    pub(crate) fn client(message: impl Display) -> Self {
        Self::unverified(400, "ClientException", message)
    }

    /// An unverified refusal of the request itself, which AWS words with a request ID.
    pub(crate) fn invalid(message: impl Display) -> Self {
        Self::client(with_request_id(message))
    }

    pub(crate) fn server() -> Self {
        Self::unverified(500, "ServerException", with_request_id("Internal failure"))
    }

    /// The same refusal, in words that no client can know.
    pub(crate) fn reworded(self) -> Self {
        let rule = crate::store::hash(self.message.split(", RequestId").next());
        Self {
            message: format!("Declined under rule {:04}.", rule % 10_000),
            wording: Wording::Unverified,
            ..self
        }
    }
}

impl Display for ApiError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({}): {}", self.code, self.status, self.message)
    }
}

impl std::error::Error for ApiError {}

/// Refuses the request as invalid, in unverified words, unless `holds`.
pub(crate) fn require(holds: bool, message: impl Display) -> Result<()> {
    if holds {
        Ok(())
    } else {
        Err(ApiError::invalid(message))
    }
}

pub(crate) fn with_request_id(message: impl Display) -> String {
    format!(
        "Error executing request, Exception : {message}, RequestId: {}",
        request_id()
    )
}

pub(crate) fn request_id() -> String {
    crate::arn::uuid(&mut fastrand::Rng::new())
}
