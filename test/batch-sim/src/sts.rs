use std::collections::HashMap;
use std::time::Duration;

use jiff::Timestamp;
use serde_json::Value;

use crate::arn::{self, Arn};
use crate::clock::millis;
use crate::error::{Result, request_id};
use crate::json::Json;
use crate::{ACCOUNT, ApiError};

pub(crate) const OPERATIONS: [&str; 3] = [
    "GetCallerIdentity",
    "AssumeRole",
    "AssumeRoleWithWebIdentity",
];

const NAMESPACE: &str = "https://sts.amazonaws.com/doc/2011-06-15/";
const ACCOUNT_KEY_PREFIX: &str = "AKIASIM";

/// An access key ID that stands for a user in `account`. Secret keys are never checked.
pub fn access_key_for(account: &str) -> String {
    format!("{ACCOUNT_KEY_PREFIX}{account}")
}

/// Who signed a request.
#[derive(Clone)]
pub(crate) struct Caller {
    pub account: String,
    pub session: Option<Session>,
}

#[derive(Clone)]
pub(crate) struct Session {
    pub role: String,
    arn: String,
    user_id: String,
    expires: Timestamp,
}

impl Caller {
    pub fn arn(&self, region: &str) -> String {
        match &self.session {
            Some(session) => session.arn.clone(),
            None => format!(
                "arn:{}:iam::{}:user/test",
                arn::partition(region),
                self.account
            ),
        }
    }

    pub fn has_expired(&self) -> bool {
        self.session
            .as_ref()
            .is_some_and(|session| session.expires <= Timestamp::now())
    }
}

/// The credentials issued so far, by access key ID.
#[derive(Default)]
pub(crate) struct Sessions(HashMap<String, Caller>);

impl Sessions {
    pub fn caller(&self, access_key: &str) -> Caller {
        self.0.get(access_key).cloned().unwrap_or_else(|| Caller {
            account: access_key
                .strip_prefix(ACCOUNT_KEY_PREFIX)
                .unwrap_or(ACCOUNT)
                .to_owned(),
            session: None,
        })
    }

    /// Runs an STS operation, and returns the reply's XML.
    pub fn run(
        &mut self,
        operation: &str,
        form: &Value,
        caller: &Caller,
        region: &str,
        lifetime: Duration,
    ) -> Result<String> {
        let result = if operation == "GetCallerIdentity" {
            let user_id = caller
                .session
                .as_ref()
                .map_or("AIDASIMULATEDUSER", |session| &session.user_id);
            let arn = escape(&caller.arn(region));
            format!(
                "<Arn>{arn}</Arn><UserId>{user_id}</UserId><Account>{}</Account>",
                caller.account
            )
        } else if operation == "AssumeRole" || form.has("WebIdentityToken") {
            self.assume(form, lifetime)?
        } else {
            return Err(invalid("WebIdentityToken"));
        };
        Ok(format!(
            "<{operation}Response xmlns=\"{NAMESPACE}\"><{operation}Result>{result}</{operation}Result>\
             <ResponseMetadata><RequestId>{}</RequestId></ResponseMetadata></{operation}Response>",
            request_id()
        ))
    }

    fn assume(&mut self, form: &Value, lifetime: Duration) -> Result<String> {
        let role = Arn::parse(form.text("RoleArn"))
            .filter(|role| role.service == "iam" && role.resource.starts_with("role/"))
            .filter(|role| {
                role.account.len() == 12 && role.account.bytes().all(|c| c.is_ascii_digit())
            })
            .ok_or_else(|| invalid("RoleArn"))?;
        let name = form.text("RoleSessionName");
        if !(2..=64).contains(&name.len())
            || !name
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "_+=,.@-".contains(c))
        {
            return Err(invalid("RoleSessionName"));
        }
        let role_name = arn::last_segment(role.resource);
        let session = Session {
            role: form.text("RoleArn").to_owned(),
            arn: format!(
                "arn:{}:sts::{}:assumed-role/{role_name}/{name}",
                role.partition, role.account
            ),
            user_id: format!("AROASIMULATEDROLE:{name}"),
            expires: Timestamp::from_millisecond(
                Timestamp::now().as_millisecond() + millis(lifetime),
            )
            .unwrap_or(Timestamp::MAX),
        };
        let key = format!("ASIASIM{:013}", self.0.len());
        let result = format!(
            "<Credentials><AccessKeyId>{key}</AccessKeyId><SecretAccessKey>simulated</SecretAccessKey>\
             <SessionToken>simulated</SessionToken><Expiration>{}</Expiration></Credentials>\
             <AssumedRoleUser><Arn>{}</Arn><AssumedRoleId>{}</AssumedRoleId></AssumedRoleUser>",
            session.expires,
            escape(&session.arn),
            session.user_id,
        );
        let caller = Caller {
            account: role.account.to_owned(),
            session: Some(session),
        };
        self.0.insert(key, caller);
        Ok(result)
    }
}

/// An error as STS words it.
pub(crate) fn error_xml(error: &ApiError) -> String {
    let code = match error.code.as_str() {
        "TooManyRequestsException" => "Throttling",
        "ServerException" => "InternalFailure",
        "ClientException" => "ValidationError",
        other => other.trim_end_matches("Exception"),
    };
    format!(
        "<ErrorResponse xmlns=\"{NAMESPACE}\"><Error><Type>{}</Type><Code>{code}</Code><Message>{}</Message></Error>\
         <RequestId>{}</RequestId></ErrorResponse>",
        if error.status < 500 {
            "Sender"
        } else {
            "Receiver"
        },
        escape(&error.message),
        request_id(),
    )
}

fn invalid(field: &str) -> ApiError {
    ApiError::client(format_args!(
        "1 validation error detected: {field} is not valid"
    ))
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
}
