//! The annotations that steer the controller, and those in which it keeps records.

use std::num::NonZeroUsize;
use std::str::FromStr;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

#[expect(deprecated, reason = "this is the released name")]
pub use crate::compat::IDENTITY;
use crate::conditions::{Note, Reason};
use crate::{StringMap, names};

pub const REGION: &str = "services.k8s.aws/region";
pub const DELETION_POLICY: &str = "services.k8s.aws/deletion-policy";
pub const READ_ONLY: &str = "services.k8s.aws/read-only";
pub const ADOPTION_POLICY: &str = "services.k8s.aws/adoption-policy";
pub const ADOPTION_FIELDS: &str = "services.k8s.aws/adoption-fields";
pub const ADOPTED: &str = "services.k8s.aws/adopted";
pub const IGNORE_FIELD_DRIFT: &str = "services.k8s.aws/ignore-field-drift";
pub const MANAGEMENT_POLICIES: &str = "batch.services.k8s.aws/management-policies";
pub const PAUSED: &str = "batch.services.k8s.aws/paused";
pub const TERMINATE_JOBS_ON_DELETE: &str = "batch.services.k8s.aws/terminate-jobs-on-delete";
pub const KEEP_REVISIONS: &str = "batch.services.k8s.aws/keep-revisions";
pub const CANCEL: &str = "batch.services.k8s.aws/cancel";
pub const REFRESH: &str = "batch.services.k8s.aws/refresh";
pub const REPLACEMENT: &str = "batch.services.k8s.aws/replacement";
pub const SUBMIT_INTENT: &str = "batch.services.k8s.aws/submit-intent";
pub const JOB_ID: &str = "batch.services.k8s.aws/job-id";
pub const REGISTER_INTENT: &str = "batch.services.k8s.aws/register-intent";
pub const RESOURCE_ID: &str = "batch.services.k8s.aws/resource-id";

/// The annotations that say which resource an object stands for. The controller stays their field
/// manager, so that leaving them out of Git does not remove them.
pub const IDENTIFYING: [&str; 7] = [
    REGION,
    ADOPTION_FIELDS,
    ADOPTED,
    SUBMIT_INTENT,
    JOB_ID,
    RESOURCE_ID,
    REGISTER_INTENT,
];

/// Annotations on a Namespace.
pub mod namespace {
    pub const DEFAULT_REGION: &str = "services.k8s.aws/default-region";
    pub const OWNER_ACCOUNT_ID: &str = "services.k8s.aws/owner-account-id";
    pub const TEAM_ID: &str = "services.k8s.aws/team-id";
    pub const DELETION_POLICY: &str = "batch.services.k8s.aws/deletion-policy";
    pub const ALLOW_FROM: &str = "batch.services.k8s.aws/allow-from";
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DeletionPolicy {
    Delete,
    Retain,
}

impl FromStr for DeletionPolicy {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text {
            "delete" => Ok(Self::Delete),
            "retain" => Ok(Self::Retain),
            _ => Err("use delete or retain".to_owned()),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AdoptionPolicy {
    Adopt,
    AdoptOrCreate,
}

/// Which writes to AWS are allowed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Allowed {
    pub create: bool,
    pub update: bool,
    pub delete: bool,
}

impl Default for Allowed {
    fn default() -> Self {
        Self {
            create: true,
            update: true,
            delete: true,
        }
    }
}

/// The value of `adoption-fields`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct AdoptionFields {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub arn: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none", rename = "jobID")]
    pub job_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none", rename = "jobQueue")]
    pub job_queue: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub revision: Option<String>,
}

/// The value of `submit-intent`: all that it takes to find a job whose ID was never learned.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SubmitIntent {
    pub name: String,
    pub queue: String,
    pub uid: String,
    pub account: String,
    pub region: String,
    pub at: Timestamp,
    /// When the first attempt was made, if this is a later one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub first: Option<Timestamp>,
    /// No search can prove that the job never ran, so it is not submitted again.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub abandoned: bool,
    /// A digest of each field that was submitted and cannot change, to notice a late edit.
    #[serde(default, skip_serializing_if = "StringMap::is_empty")]
    pub fields: StringMap,
}

impl SubmitIntent {
    /// The earliest time at which the job may have been submitted.
    pub fn since(&self) -> Timestamp {
        self.first.unwrap_or(self.at)
    }
}

/// What an object's annotations say.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[allow(clippy::struct_excessive_bools, reason = "each is an annotation")]
pub struct Settings {
    pub region: Option<String>,
    pub deletion_policy: Option<DeletionPolicy>,
    pub read_only: bool,
    pub adoption_policy: Option<AdoptionPolicy>,
    pub adoption_fields: AdoptionFields,
    pub adopted: bool,
    /// Paths without their leading `spec.`.
    pub ignored: Vec<String>,
    pub allowed: Allowed,
    pub paused: bool,
    pub terminate_jobs_on_delete: bool,
    pub keep_revisions: Option<NonZeroUsize>,
    pub submit_intent: Option<SubmitIntent>,
    pub job_id: Option<String>,
    /// Why the job is to be stopped.
    pub cancel: Option<String>,
    pub refresh: Option<String>,
    /// Whether an environment is replaced by a successor, in place of having its instances replaced.
    pub blue_green: bool,
}

impl Settings {
    /// Whether the object only ever stands for a resource that exists.
    pub fn never_creates(&self) -> bool {
        self.adopted || self.read_only || self.adoption_policy == Some(AdoptionPolicy::Adopt)
    }

    /// Whether the object may change a resource that exists, unless it is paused.
    pub fn may_update(&self) -> bool {
        !self.read_only && self.allowed.update
    }

    /// Whether the object may make no write to AWS at all.
    pub fn never_writes(&self) -> bool {
        let Allowed {
            create,
            update,
            delete,
        } = self.allowed;
        self.read_only || !(create || update || delete)
    }

    /// Why the object may not stop a job that AWS has, if it may not.
    pub fn why_not_cancel(&self) -> Option<String> {
        if self.read_only {
            Some(format!("it has the annotation {READ_ONLY}"))
        } else {
            (!self.allowed.delete).then(|| format!("its {MANAGEMENT_POLICIES} lack Delete"))
        }
    }

    /// Whether a spec that holds only a name is to be filled in from AWS.
    pub fn fills_spec(&self, recorded_as_adopted: bool) -> bool {
        match self.adoption_policy {
            Some(policy) => policy == AdoptionPolicy::Adopt,
            None => self.adopted || recorded_as_adopted,
        }
    }

    pub fn parse(annotations: &StringMap) -> Result<Self, Note> {
        let flag = |key| read(annotations, key, boolean).map(Option::unwrap_or_default);
        Ok(Self {
            region: read(annotations, REGION, region)?,
            deletion_policy: read(annotations, DELETION_POLICY, str::parse)?,
            read_only: flag(READ_ONLY)?,
            adoption_policy: read(annotations, ADOPTION_POLICY, adoption_policy)?,
            adoption_fields: read(annotations, ADOPTION_FIELDS, adoption_fields)?
                .unwrap_or_default(),
            adopted: flag(ADOPTED)?,
            ignored: read(annotations, IGNORE_FIELD_DRIFT, paths)?.unwrap_or_default(),
            allowed: read(annotations, MANAGEMENT_POLICIES, allowed)?.unwrap_or_default(),
            paused: flag(PAUSED)?,
            terminate_jobs_on_delete: flag(TERMINATE_JOBS_ON_DELETE)?,
            keep_revisions: read(annotations, KEEP_REVISIONS, |text| {
                text.parse()
                    .map_err(|_| "use a whole number from 1 up".to_owned())
            })?,
            submit_intent: read(annotations, SUBMIT_INTENT, |text| {
                serde_json::from_str(text).map_err(|error| error.to_string())
            })?,
            job_id: read(annotations, JOB_ID, |text| match text {
                "" => Err("use the ID of a job".to_owned()),
                id => Ok(id.to_owned()),
            })?,
            cancel: read(annotations, CANCEL, cancel_reason)?.flatten(),
            // It is not trimmed, because Argo CD's health check compares it with the status.
            refresh: read(annotations, REFRESH, check_refresh)?
                .and(annotations.get(REFRESH).cloned())
                .filter(|value| !value.is_empty()),
            blue_green: read(annotations, REPLACEMENT, |text| match text {
                "blue-green" | "in-place" => Ok(text == "blue-green"),
                _ => Err("use blue-green or in-place".to_owned()),
            })?
            .unwrap_or_default(),
        })
    }
}

/// Reads one annotation, if it is there.
pub fn read<T>(
    annotations: &StringMap,
    key: &str,
    parse: impl Fn(&str) -> Result<T, String>,
) -> Result<Option<T>, Note> {
    let parsed = annotations.get(key).map(|text| {
        parse(text.trim()).map_err(|advice| {
            Reason::InvalidAnnotation
                .because(format!("The annotation {key} is {text:?}: {advice}."))
        })
    });
    parsed.transpose()
}

/// Whether an annotation is `"true"`, whatever is wrong with the others.
pub fn is_set(annotations: &StringMap, key: &str) -> bool {
    read(annotations, key, boolean) == Ok(Some(true))
}

pub fn region(text: &str) -> Result<String, String> {
    if names::is_region(text) {
        Ok(text.to_owned())
    } else {
        Err("use the name of an AWS region, such as eu-west-1".to_owned())
    }
}

pub fn account(text: &str) -> Result<String, String> {
    if names::is_account(text) {
        Ok(text.to_owned())
    } else {
        Err("use the twelve digits of an AWS account".to_owned())
    }
}

/// Whoever writes "false", or renders an unset value, does not mean to stop a job.
pub fn cancel_reason(text: &str) -> Result<Option<String>, String> {
    const LONGEST: usize = 1024;
    let text = text.trim();
    if text.is_empty() || boolean(text) == Ok(false) {
        Ok(None)
    } else if text.chars().count() > LONGEST {
        Err(format!("AWS takes a reason of up to {LONGEST} characters"))
    } else {
        Ok(Some(text.to_owned()))
    }
}

fn check_refresh(text: &str) -> Result<(), String> {
    const LONGEST: usize = 256;
    if text.chars().count() > LONGEST {
        return Err(format!("use up to {LONGEST} characters, such as a date"));
    }
    Ok(())
}

/// The items of a comma-separated list.
pub fn items(text: &str) -> impl Iterator<Item = &str> {
    text.split(',')
        .map(str::trim)
        .filter(|item| !item.is_empty())
}

fn boolean(text: &str) -> Result<bool, String> {
    let word = text.to_ascii_lowercase();
    word.parse()
        .map_err(|_| r#"use "true" or "false""#.to_owned())
}

fn adoption_policy(text: &str) -> Result<AdoptionPolicy, String> {
    match text {
        "adopt" => Ok(AdoptionPolicy::Adopt),
        "adopt-or-create" => Ok(AdoptionPolicy::AdoptOrCreate),
        _ => Err("use adopt or adopt-or-create".to_owned()),
    }
}

fn adoption_fields(text: &str) -> Result<AdoptionFields, String> {
    let advice = |error| {
        format!(r#"use a JSON object of strings, such as {{"name": "my-queue"}} ({error})"#)
    };
    let mut fields: serde_json::Map<_, _> = serde_json::from_str(text).map_err(advice)?;
    if let Some(revision) = fields.get_mut("revision").filter(|value| value.is_number()) {
        *revision = revision.to_string().into();
    }
    serde_json::from_value(fields.into()).map_err(advice)
}

fn paths(text: &str) -> Result<Vec<String>, String> {
    let path = |item: &str| match item.strip_prefix("spec.").unwrap_or(item) {
        "" | "spec" => Err("name fields of the spec, such as spec.priority".to_owned()),
        path => Ok(path.to_owned()),
    };
    items(text).map(path).collect()
}

fn allowed(text: &str) -> Result<Allowed, String> {
    if items(text).any(|item| !matches!(item, "Create" | "Update" | "Delete")) {
        return Err("list any of Create, Update and Delete, with commas".to_owned());
    }
    let has = |action| items(text).any(|item| item == action);
    Ok(Allowed {
        create: has("Create"),
        update: has("Update"),
        delete: has("Delete"),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(key: &str, value: &str) -> Result<Settings, Note> {
        Settings::parse(&[(key.to_owned(), value.to_owned())].into())
    }

    #[test]
    fn an_unknown_value_is_an_error_that_names_the_annotation() {
        for (key, value) in [
            (DELETION_POLICY, "Delete"),
            (DELETION_POLICY, ""),
            (READ_ONLY, "yes"),
            (ADOPTION_POLICY, "adopt-only"),
            (ADOPTION_FIELDS, r#"{"id": "x"}"#),
            (ADOPTION_FIELDS, r#"["x"]"#),
            (MANAGEMENT_POLICIES, "Create,Destroy"),
            (KEEP_REVISIONS, "0"),
            (REGION, "example.com/"),
            (SUBMIT_INTENT, "{}"),
            (CANCEL, &"é".repeat(1025)),
            (REFRESH, &"é".repeat(257)),
            (REPLACEMENT, "bluegreen"),
        ] {
            let note = parse(key, value).unwrap_err();
            assert!(note.message.contains(key), "{note}");
        }
    }

    #[test]
    fn values_are_read_as_people_write_them() {
        assert!(parse(READ_ONLY, "True").unwrap().read_only);
        for unset in [" ", "False"] {
            assert_eq!(parse(CANCEL, unset).unwrap().cancel, None);
        }
        let ignored = parse(IGNORE_FIELD_DRIFT, "spec.tags, priority,")
            .unwrap()
            .ignored;
        assert_eq!(ignored, ["tags", "priority"]);
        let fields = parse(ADOPTION_FIELDS, r#"{"revision": 3}"#)
            .unwrap()
            .adoption_fields;
        assert_eq!(fields.revision.as_deref(), Some("3"));
        let allowed = parse(MANAGEMENT_POLICIES, "").unwrap().allowed;
        assert!(!allowed.create && !allowed.update && !allowed.delete);
    }
}
