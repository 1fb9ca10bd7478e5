//! The one rule for what a namespace may do: the union of the policies that select it.

use std::sync::Arc;

use wildmatch::WildMatch;

use super::{KIND, Mention, Policy};
use crate::conditions::{Note, Reason, list};
use crate::{Identity, Kind, StringMap};

/// What an environment gets if it names no role.
const SERVICE_LINKED: &str =
    "arn:*:iam::*:role/aws-service-role/batch.amazonaws.com/AWSServiceRoleForBatch";

/// One list of patterns in a policy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Manage(Kind),
    Use(Kind),
    AdoptJobs,
    Role,
}

impl Access {
    /// What an object needs to stand for a resource of this kind. For a job that is about its queue.
    pub fn to_adopt(kind: Kind, read_only: bool) -> Self {
        match (kind.runs_once(), read_only) {
            (true, _) => Self::AdoptJobs,
            (_, true) => Self::Use(kind),
            _ => Self::Manage(kind),
        }
    }

    /// The deed, and the field of a policy that allows it.
    fn words(self) -> (String, String) {
        match self {
            Self::Manage(kind) => (format!("manage the {kind}"), format!("manage.{kind}")),
            Self::Use(kind) => (format!("use the {kind}"), format!("use.{kind}")),
            Self::AdoptJobs => ("adopt jobs from the queue".into(), "adoptJobsFrom".into()),
            Self::Role => ("use the role".into(), "roles".into()),
        }
    }
}

/// What a namespace may do. By default that is anything.
#[derive(Clone, Debug, Default)]
pub struct Permissions {
    /// The policies that select the namespace, unless it is free.
    policies: Option<Vec<Arc<Policy>>>,
}

impl Permissions {
    /// With `required`, a namespace that no policy selects may do nothing.
    pub fn of(namespace: &str, labels: &StringMap, all: &[Arc<Policy>], required: bool) -> Self {
        let selecting = all.iter().filter(|it| it.selects(namespace, labels));
        let mut policies: Vec<_> = selecting.cloned().collect();
        policies.sort_by(|a, b| a.name.cmp(&b.name));
        Self {
            policies: Some(policies).filter(|it| required || !it.is_empty()),
        }
    }

    pub fn is_free(&self) -> bool {
        self.policies.is_none()
    }

    /// Why more might be allowed than is known, if it might.
    pub fn doubt(&self) -> Option<&str> {
        let mut policies = self.policies.iter().flatten();
        policies.find_map(|it| it.problem.as_deref())
    }

    fn patterns(&self, access: Access) -> impl Iterator<Item = &String> {
        self.policies.iter().flatten().flat_map(move |policy| {
            let spec = &policy.spec;
            let lists = match access {
                Access::Manage(kind) => [spec.manage.get(kind.name()), None],
                Access::Use(kind) => [&spec.manage, &spec.r#use].map(|it| it.get(kind.name())),
                Access::AdoptJobs => [Some(&spec.adopt_jobs_from), None],
                Access::Role => [Some(&spec.roles), None],
            };
            lists.into_iter().flatten().flatten()
        })
    }

    /// `text` is a role as a spec has it, or else a name or an ARN.
    pub fn allows(&self, access: Access, text: &str) -> bool {
        let mut patterns = self.patterns(access);
        let kind = match access {
            _ if self.is_free() => return true,
            Access::Role => return patterns.any(|pattern| matches_role(pattern, text)),
            Access::AdoptJobs => Kind::JobQueue,
            Access::Manage(kind) | Access::Use(kind) => kind,
        };
        let identity = Identity::default().and(kind, text).unwrap_or_default();
        let name = identity.name_in_queue.or(identity.key);
        name.is_some_and(|name| patterns.any(|pattern| WildMatch::new(pattern).matches(&name)))
    }

    /// `field` is where the object has `text`.
    pub fn check(&self, access: Access, text: &str, field: &str) -> Result<(), Note> {
        if self.allows(access, text) {
            return Ok(());
        }
        Err(self.denial(access, &format!("{text:?}, which {field} names")))
    }

    /// Fails if no name that `pattern` matches can be allowed.
    pub fn check_pattern(&self, access: Access, pattern: &str, field: &str) -> Result<(), Note> {
        let Some((start, _)) = pattern.split_once(['*', '?']) else {
            return self.check(access, pattern, field);
        };
        let may_meet = |allowed: &String| match allowed.split_once(['*', '?']) {
            Some((other, _)) => start.starts_with(other) || other.starts_with(start),
            None => WildMatch::new(pattern).matches(allowed),
        };
        if self.is_free() || self.patterns(access).any(may_meet) {
            return Ok(());
        }
        Err(self.denial(access, &format!("{pattern:?}, which {field} asks for")))
    }

    /// For the resource that an object stands for, by its name or `<queue>/<name>`.
    pub fn check_resource(&self, access: Access, key: &str, field: &str) -> Result<(), Note> {
        let Some((queue, name)) = key.split_once('/') else {
            return self.check(access, key, field);
        };
        self.check(access, name, field)?;
        self.check(Access::Use(Kind::JobQueue), queue, field)
    }

    /// For a job that AWS has, which is the namespace's own if an object there submitted it. The
    /// queue is AWS's word, so a refusal does not repeat it.
    pub fn check_job(&self, queue: &str, is_own: bool, field: &str) -> Result<(), Note> {
        let usual = if is_own {
            Access::Use(Kind::JobQueue)
        } else {
            Access::AdoptJobs
        };
        if self.allows(usual, queue) || self.allows(Access::AdoptJobs, queue) {
            return Ok(());
        }
        Err(self.denial(usual, &format!("of the job that {field} names")))
    }

    pub fn check_mention(&self, Mention { path, kind, value }: &Mention) -> Result<(), Note> {
        if path.contains("spec.serviceRole") && matches_role(SERVICE_LINKED, value) {
            return Ok(());
        }
        self.check(kind.map_or(Access::Role, Access::Use), value, path)
    }

    /// The same for values that AWS has and a spec would take on, which a refusal does not repeat.
    pub fn check_inherited(&self, mentions: &[Mention]) -> Result<(), Note> {
        let Some(refused) = mentions.iter().find(|it| self.check_mention(it).is_err()) else {
            return Ok(());
        };
        let access = refused.kind.map_or(Access::Role, Access::Use);
        Err(self.denial(access, &format!("that AWS has in {}", refused.path)))
    }

    /// The policies in words, unless the namespace is free or has none.
    pub fn describe(&self) -> Option<String> {
        let names = list(self.policies.iter().flatten().map(|it| &it.name));
        (!names.is_empty()).then(|| format!("the {KIND} {names}"))
    }

    fn denial(&self, access: Access, what: &str) -> Note {
        let (deed, field) = access.words();
        let cause = match (self.doubt(), self.describe()) {
            (Some(doubt), _) => doubt.to_owned(),
            (None, Some(policies)) => {
                format!(
                    "No pattern in spec.{field} of {policies} matches. Name another, or have that widened."
                )
            }
            (None, None) => format!(
                "No {KIND} selects it, and the controller runs with --require-tenant-policy. Have one made, with spec.{field}."
            ),
        };
        Reason::PolicyDenied.because(format!("This namespace may not {deed} {what}. {cause}"))
    }
}

/// As in IAM, a wildcard stays within its part of an ARN. A role's path can have colons in it.
fn matches_role(pattern: &str, role: &str) -> bool {
    let patterns: Vec<_> = pattern.splitn(6, ':').collect();
    let parts: Vec<_> = role.splitn(patterns.len(), ':').collect();
    let matches = |(pattern, part): (&&str, &&str)| WildMatch::new(pattern).matches(part);
    parts.len() == patterns.len()
        && patterns.iter().zip(&parts).all(matches)
        && !role.contains("/../")
}
