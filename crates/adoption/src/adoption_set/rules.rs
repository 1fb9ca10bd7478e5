//! Reads and checks an AdoptionSet, before anything is asked of AWS.

use std::sync::Arc;
use std::time::Duration;

use ack_batch_api::adoption_set::{
    AdoptionSetSpec, DEFAULT_INTERVAL_SECONDS, DEFAULT_MAX_OBJECTS, LABEL, Match,
};
use ack_batch_api::annotations::{self, READ_ONLY, REGION};
use ack_batch_api::conditions::{Note, Reason};
use ack_batch_api::selection::{Filter, JOB_STATUSES, is_finished};
use ack_batch_api::tenant_policy::{Access, Permissions};
use ack_batch_api::{Identity, Kind, StringMap, names, tracking};
use ack_batch_runtime::{Key, Object, Scope};
use jiff::Timestamp;

use crate::Blueprint;

pub(super) struct Rules {
    pub set: Arc<Object>,
    pub kinds: Vec<Kind>,
    pub filter: Filter,
    pub labels: StringMap,
    /// The keys of tags, by the labels that they become.
    labels_from_tags: StringMap,
    annotations: StringMap,
    pub region: Option<String>,
    pub interval: Duration,
    ttl: Option<Duration>,
    pub max_objects: usize,
    pub dry_run: bool,
    pub read_only: bool,
}

/// A resource that matches.
pub(super) struct Candidate {
    pub key: String,
    pub object_name: String,
    /// The value of its owner tag, or why it cannot be read.
    pub owner: Result<Option<String>, Note>,
}

/// The time before which a job that has stopped is of no interest. Removing and skipping go by the
/// same one, so that nothing has to remember what was removed.
#[derive(Clone, Copy)]
pub(super) struct Horizon(Option<i64>);

impl Horizon {
    /// Goes by whole seconds, which is all that a status keeps.
    pub fn has_passed(self, ended: Option<Timestamp>) -> bool {
        self.0
            .zip(ended)
            .is_some_and(|(horizon, ended)| ended.as_second() < horizon)
    }
}

fn invalid(message: impl Into<String>) -> Note {
    Reason::InvalidSpec.because(message)
}

fn seconds(count: i32) -> Duration {
    Duration::from_secs(count.unsigned_abs().into())
}

impl Rules {
    pub fn new(set: &Arc<Object>) -> Result<Self, Note> {
        let spec: AdoptionSetSpec = set
            .spec_as()
            .map_err(|error| invalid(format!("The spec cannot be read: {error}.")))?;
        let kinds = spec.kinds.iter().flatten().map(|kind| kind.parse());
        let mut kinds: Vec<Kind> = kinds
            .collect::<Result<_, String>>()
            .map_err(|problem| Reason::UnknownKind.because(problem + "."))?;
        kinds.sort();
        kinds.dedup();

        let template = spec.template.unwrap_or_default();
        let mut labels = template.labels.unwrap_or_default();
        if labels
            .insert(LABEL.to_owned(), set.key.name().to_owned())
            .is_some()
        {
            return Err(invalid(format!(
                "The controller sets the label {LABEL}; remove it from spec.template."
            )));
        }
        let mut requested = template.annotations.unwrap_or_default();
        requested
            .entry(READ_ONLY.to_owned())
            .or_insert("true".to_owned());
        let settings = crate::materialise::check_annotations(&requested, "spec.template")?;
        let region = settings.region;
        let own = annotations::read(&set.annotations, REGION, annotations::region)?;
        if let Some((own, other)) = own.as_ref().zip(region.as_ref()).filter(|(a, b)| a != b) {
            return Err(Reason::RegionMismatch.because(format!(
                "The set looks in {own}, but the annotation {REGION} in spec.template says {other}. Remove one."
            )));
        }
        Ok(Self {
            set: set.clone(),
            filter: filter(spec.r#match.unwrap_or_default(), &kinds)?,
            kinds,
            labels_from_tags: labels_from_tags(template.labels_from_tags, &labels)?,
            labels,
            annotations: requested,
            region: own.or(region),
            interval: seconds(
                spec.interval_seconds
                    .unwrap_or(DEFAULT_INTERVAL_SECONDS)
                    .max(1),
            ),
            ttl: spec.ttl_seconds_after_finished.map(seconds),
            max_objects: spec
                .max_objects
                .unwrap_or(DEFAULT_MAX_OBJECTS)
                .try_into()
                .unwrap_or(0),
            dry_run: spec.dry_run.unwrap_or(false),
            read_only: settings.read_only,
        })
    }

    /// Two intervals at least, or a job could stop and expire between two scans.
    pub fn horizon(&self, now: Timestamp) -> Horizon {
        let kept = self.ttl.map(|ttl| ttl.max(self.interval * 2));
        Horizon(kept.and_then(|kept| Some(now.checked_sub(kept).ok()?.as_second())))
    }

    /// A set counts its objects in the cache, so it could never count those that the watch leaves out.
    pub fn within(self, scope: &Scope) -> Result<Self, Note> {
        if scope.selects(&self.labels) {
            return Ok(self);
        }
        Err(Reason::InvalidTarget.because(format!(
            "The objects would not match --watch-selectors ({}), so none is made. Give spec.template the labels.",
            scope.selector
        )))
    }

    /// Refuses a set that asks for what its namespace cannot have. A wider match is narrowed instead.
    pub fn permitted(self, permissions: &Permissions) -> Result<Self, Note> {
        for &kind in &self.kinds {
            let access = Access::to_adopt(kind, self.read_only);
            let (patterns, field) = if kind.runs_once() {
                (&self.filter.queues, "spec.match.jobQueues")
            } else {
                (&self.filter.names, "spec.match.name")
            };
            for pattern in patterns {
                permissions.check_pattern(access, pattern, field)?;
            }
            permissions.check_pattern(access, "*", "spec.kinds")?;
        }
        Ok(self)
    }

    pub fn has_made(&self, object: &Object) -> bool {
        object.key.namespace() == self.set.key.namespace()
            && object
                .labels
                .get(LABEL)
                .is_some_and(|name| name == self.set.key.name())
    }

    pub fn blueprint(&self, kind: Kind, name: &str, tags: &StringMap) -> Blueprint {
        let label = |(label, tag): (&String, &String)| {
            Some((label.clone(), names::label_text(tags.get(tag)?)))
        };
        let mut labels = self.labels.clone();
        labels.extend(self.labels_from_tags.iter().filter_map(label));
        Blueprint {
            kind,
            key: Key::new(self.set.key.namespace(), name),
            generate_name: None,
            labels,
            annotations: self.annotations.clone(),
            owner_references: Vec::new(),
        }
    }
}

fn labels_from_tags(tags: Option<Vec<String>>, fixed: &StringMap) -> Result<StringMap, Note> {
    let mut all = StringMap::new();
    for tag in tags.into_iter().flatten() {
        let label = names::label_key(&tag);
        let problem = if label.is_empty() {
            "which is no key of a tag".to_owned()
        } else if tracking::is_tracking_label(&label) {
            "whose label would let a tag hand the object to Argo CD, Flux or Helm".to_owned()
        } else if fixed.contains_key(&label) || all.get(&label).is_some_and(|other| *other != tag) {
            format!("whose label {label} has another source too")
        } else {
            all.insert(label, tag);
            continue;
        };
        return Err(invalid(format!(
            "spec.template.labelsFromTags has {tag:?}, {problem}. Remove it."
        )));
    }
    Ok(all)
}

fn filter(given: Match, kinds: &[Kind]) -> Result<Filter, Note> {
    let name = given.name.filter(|name| !name.is_empty());
    if let Some(name) = name
        .as_ref()
        .filter(|name| name.contains(['[', '{', ',', ':', '/', '^', '|']))
    {
        return Err(invalid(format!(
            "spec.match.name is {name:?}: use a name, with * for any text and ? for one character."
        )));
    }
    let mut statuses = given.job_statuses.unwrap_or_default();
    let mut queues = given.job_queues.unwrap_or_default();
    let about_jobs = !statuses.is_empty() || !queues.is_empty();
    if about_jobs && !kinds.iter().any(|kind| kind.runs_once()) {
        return Err(invalid(
            "spec.match.jobQueues and jobStatuses choose jobs, and spec.kinds has none. Add Job or ServiceJob, or remove them.",
        ));
    }
    for queue in &mut queues {
        *queue = queue.trim().to_owned();
        Identity::default()
            .and(Kind::JobQueue, queue)
            .map_err(|note| invalid(format!("In spec.match.jobQueues: {note}")))?;
    }
    if statuses.is_empty() {
        let unfinished = JOB_STATUSES
            .into_iter()
            .filter(|status| !is_finished(status));
        statuses.extend(unfinished.map(str::to_owned));
    }
    let tags = given.tags.into_iter().flatten();
    Ok(Filter {
        names: name.into_iter().collect(),
        tags: tags
            .map(|(key, value)| (key, Some(value).filter(|value| value != "*")))
            .collect(),
        queues,
        statuses,
        ..Filter::default()
    })
}
