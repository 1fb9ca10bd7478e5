//! The controller's own identity, and the roles that it assumes.

use std::time::{Duration, SystemTime};

use aws_credential_types::Credentials;
use aws_credential_types::provider::error::CredentialsError;
use aws_credential_types::provider::{ProvideCredentials, future};
use aws_sdk_sts::Client;

use super::Error;

/// The ARN and account that a client's credentials belong to.
pub(super) async fn caller(sts: &Client) -> Result<(String, String), Error> {
    let reply = sts.get_caller_identity().send().await;
    let reply = reply.map_err(|error| Error::from_sdk("GetCallerIdentity", &error, false))?;
    Ok((
        reply.arn.unwrap_or_default(),
        reply.account.unwrap_or_default(),
    ))
}

/// Credentials of a role, renewed when half of their life is over.
#[derive(Debug)]
pub(super) struct AssumedRole {
    sts: Client,
    role: String,
    /// The cached result and its expiry. A failure is kept briefly, so that a thousand
    /// objects with a broken role do not make a thousand calls.
    latest: tokio::sync::Mutex<Option<(Result<Credentials, Error>, SystemTime)>>,
}

impl AssumedRole {
    pub fn new(sts: Client, role: &str) -> Self {
        Self {
            sts,
            role: role.to_owned(),
            latest: None.into(),
        }
    }

    pub async fn credentials(&self) -> Result<Credentials, Error> {
        let mut latest = self.latest.lock().await;
        let now = SystemTime::now();
        if let Some((result, _)) = latest.as_ref().filter(|(_, until)| now < *until) {
            return result.clone();
        }
        let life = |credentials: &Credentials| credentials.expiry()?.duration_since(now).ok();
        let (result, keep) = match (self.assume().await, latest.take()) {
            (Ok(fresh), _) => {
                let keep = life(&fresh).unwrap_or_default() / 2;
                (Ok(fresh), keep)
            }
            (Err(_), Some((Ok(old), _))) if life(&old) > Some(Duration::from_mins(1)) => {
                (Ok(old), Duration::from_secs(10))
            }
            (Err(error), _) => (Err(error), Duration::from_secs(1)),
        };
        *latest = Some((result.clone(), now + keep));
        result
    }

    async fn assume(&self) -> Result<Credentials, Error> {
        let request = self.sts.assume_role().role_arn(&self.role);
        let reply = request.role_session_name("ack-batch").send().await;
        let reply = reply.map_err(|error| Error::from_sdk("AssumeRole", &error, false))?;
        let given = reply.credentials.ok_or_else(|| {
            Error::refused("AssumeRole", "the reply holds no credentials".to_owned())
        })?;
        Ok(Credentials::new(
            given.access_key_id,
            given.secret_access_key,
            Some(given.session_token),
            given.expiration.try_into().ok(),
            "AssumeRole",
        ))
    }
}

impl ProvideCredentials for AssumedRole {
    fn provide_credentials<'a>(&'a self) -> future::ProvideCredentials<'a>
    where
        Self: 'a,
    {
        future::ProvideCredentials::new(async {
            self.credentials()
                .await
                .map_err(CredentialsError::provider_error)
        })
    }
}
