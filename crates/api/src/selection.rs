//! Which resources of an account are meant, and what their objects are called.

use std::collections::BTreeMap;

use jiff::Timestamp;
use wildmatch::WildMatch;

use crate::{Kind, StringMap, names};

/// The statuses of a job, in the order in which it passes them.
pub const JOB_STATUSES: [&str; 8] = [
    "SUBMITTED",
    "PENDING",
    "RUNNABLE",
    "SCHEDULED",
    "STARTING",
    "RUNNING",
    "SUCCEEDED",
    "FAILED",
];

pub fn is_finished(job_status: &str) -> bool {
    matches!(job_status, "SUCCEEDED" | "FAILED")
}

/// A resource must pass every part that is not empty.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Filter {
    /// Patterns with `*` and `?`, of which the name in AWS must match one.
    pub names: Vec<String>,
    /// Such patterns, of which it must match none.
    pub excluded: Vec<String>,
    /// Tags that must all be there, each with any value or with this one.
    pub tags: BTreeMap<String, Option<String>>,
    /// For jobs: their queues, by name or ARN.
    pub queues: Vec<String>,
    /// For jobs: some of [`JOB_STATUSES`].
    pub statuses: Vec<String>,
    /// For jobs: the earliest time of creation.
    pub since: Option<Timestamp>,
}

impl Filter {
    pub fn takes_name(&self, name: &str) -> bool {
        let matches = |pattern: &String| WildMatch::new(pattern).matches(name);
        (self.names.is_empty() || self.names.iter().any(matches))
            && !self.excluded.iter().any(matches)
    }

    pub fn takes_tags(&self, tags: &StringMap) -> bool {
        self.tags.iter().all(|(key, wanted)| {
            tags.get(key)
                .is_some_and(|value| wanted.as_ref().is_none_or(|wanted| wanted == value))
        })
    }

    pub fn takes_status(&self, status: &str) -> bool {
        self.statuses.is_empty() || self.statuses.iter().any(|wanted| wanted == status)
    }
}

/// The name of the object for a resource, from its key (a job's ID) and its name in AWS.
///
/// These names are in people's repositories and owner tags, so this must never change.
pub fn object_name(kind: Kind, key: &str, name: &str) -> String {
    if kind.runs_once() {
        // An array's child is `<id>:<index>`, and a node `<id>#<index>`.
        let id: Vec<_> = key.split([':', '#']).map(slug).collect();
        format!("{}-{}", slug(name), id.join("."))
    } else if slug(key) == key {
        key.to_owned()
    } else {
        // The dot rules out a collision: no name that is kept unchanged has one.
        format!("{}.{}", slug(key), &names::digest(key)[..10])
    }
}

fn slug(text: &str) -> String {
    let legal = |c: char| match c {
        _ if c.is_ascii_alphanumeric() => c.to_ascii_lowercase(),
        _ => '-',
    };
    let slug: String = text.chars().map(legal).take(128).collect();
    match slug.trim_matches('-') {
        "" => "x".to_owned(),
        trimmed => trimmed.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn names_are_legal_and_stay_apart() {
        let long = "L".repeat(128);
        let keys = ["a-b", "a_b", "A-b", "a-b-", "-a-b", "_", "-", "x", &long];
        let named = keys.map(|key| object_name(Kind::JobQueue, key, key));
        assert!(named.iter().all(|name| names::is_object_name(name)));
        assert_eq!(BTreeSet::from_iter(&named).len(), keys.len());
        assert_eq!(named[0], "a-b");
        assert_eq!(named[1], "a-b.648fa9b31b");
    }

    #[test]
    fn a_job_ends_in_its_id() {
        assert_eq!(object_name(Kind::Job, "ab-12", "My_Job"), "my-job-ab-12");
        assert_eq!(object_name(Kind::Job, "ab-12:3", "_"), "x-ab-12.3");
    }

    #[test]
    fn a_filter_needs_one_name_and_all_tags() {
        let filter = Filter {
            names: vec!["prod-*".to_owned(), "q?".to_owned()],
            tags: [("a".into(), None), ("b".into(), Some("1".into()))].into(),
            ..Filter::default()
        };
        let taken = ["prod-a", "q1", "q12", "Prod-a"].map(|name| filter.takes_name(name));
        assert_eq!(taken, [true, true, false, false]);
        let tags = |b: &str| [("a".into(), String::new()), ("b".into(), b.into())].into();
        assert!(filter.takes_tags(&tags("1")));
        assert!(!filter.takes_tags(&tags("2")));
        assert!(!filter.takes_tags(&StringMap::new()));
    }
}
