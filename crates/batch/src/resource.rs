use ack_batch_api::annotations::AdoptionFields;
use ack_batch_api::conditions::Note;
use ack_batch_api::crossplane::Report;
use ack_batch_api::selection::Filter;
use ack_batch_api::{Kind, StringMap};
use async_trait::async_trait;
use serde_json::{Map, Value, json};

use crate::diff::Diff;
use crate::{Error, JobLister, JobQuery, Session, Update, short_name, tags};

/// A resource as AWS reports it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Observed {
    /// What it is read by: its name, for a job its ID, and for what is in a queue `<queue>/<name>`.
    pub key: String,
    pub arn: String,
    pub name: String,
    pub revision: Option<i32>,
    /// What tells it from another resource of its name, if AWS gives anything that does.
    pub unique_id: Option<String>,
    /// Its spec, without tags.
    pub spec: Value,
    pub tags: StringMap,
    /// The fields of its status that are particular to the kind.
    pub details: Map<String, Value>,
    /// A job's status in full.
    pub report: Option<Box<Report>>,
    pub phase: Phase,
    /// Fields of AWS's reply that the SDK does not know, and that `spec` therefore lacks.
    pub unsupported: Vec<String>,
    /// The other environments of its [lineage](crate::lineage), if it was read as the current one.
    pub kin: Vec<Observed>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Phase {
    Creating,
    Updating,
    /// Usable, or for a job: unfinished.
    #[default]
    Available,
    Invalid,
    Deleting,
    /// A job that has ended.
    Finished,
}

impl Phase {
    /// The phase for a status in the life cycle that environments and queues share.
    /// A DELETED record lingers for a while, and counts as gone.
    pub(crate) fn of(status: Option<&str>) -> Option<Self> {
        match status {
            Some("DELETED") => None,
            Some("CREATING") => Some(Self::Creating),
            Some("UPDATING") => Some(Self::Updating),
            Some("INVALID") => Some(Self::Invalid),
            Some("DELETING") => Some(Self::Deleting),
            _ => Some(Self::Available),
        }
    }
}

impl Observed {
    /// The spec for an object that adopts this resource.
    pub fn full_spec(&self) -> Value {
        let mut spec = self.spec.clone();
        let tags = tags::of_users(self);
        if !tags.is_empty() {
            spec["tags"] = json!(tags);
        }
        spec
    }

    /// The identifiers that name this resource for good.
    pub fn adoption_fields(&self, kind: Kind) -> AdoptionFields {
        let arn = match self.arn.rsplit_once('/') {
            Some((prefix, _)) if kind == Kind::ComputeEnvironment => {
                format!("{prefix}/{}", self.name)
            }
            _ => self.arn.clone(),
        };
        AdoptionFields {
            arn: Some(arn),
            job_id: kind.runs_once().then(|| self.key.clone()),
            job_queue: self.key.split_once('/').map(|(queue, _)| queue.to_owned()),
            name: (!kind.runs_once()).then(|| self.name.clone()),
            revision: self.revision.map(|revision| revision.to_string()),
        }
    }

    pub fn detail(&self, field: &str) -> Option<&str> {
        self.details.get(field)?.as_str()
    }

    pub fn is_disabled(&self) -> bool {
        self.detail("state") == Some("DISABLED")
    }

    /// Whether a queue has the compute environment of this name.
    pub fn lists_environment(&self, name: &str) -> bool {
        let order = self.spec["computeEnvironmentOrder"].as_array();
        let mut entries = order.into_iter().flatten();
        entries.any(|entry| entry["computeEnvironment"].as_str().map(short_name) == Some(name))
    }

    pub fn owner(&self) -> Option<&str> {
        self.tags.get(tags::OWNER).map(String::as_str)
    }

    /// Whether the object with this UID made the resource.
    pub fn was_made_by(&self, uid: &str) -> bool {
        self.tags.get(tags::UID).is_some_and(|maker| maker == uid)
    }
}

/// AWS's reply to a create call.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Created {
    pub arn: String,
    pub revision: Option<i32>,
    pub job_id: Option<String>,
}

impl From<Option<String>> for Created {
    fn from(arn: Option<String>) -> Self {
        Self {
            arn: arn.unwrap_or_default(),
            ..Self::default()
        }
    }
}

/// The next step towards deleting a resource.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Removal {
    Disable,
    Delete,
    Wait {
        note: Note,
        remaining_jobs: Option<usize>,
    },
}

impl From<Note> for Removal {
    fn from(note: Note) -> Self {
        Self::Wait {
            note,
            remaining_jobs: None,
        }
    }
}

/// Takes what is read, a page at a time.
pub type Sink<'a> = dyn Fn(Vec<Observed>) + Sync + 'a;

/// One kind of Batch resource.
#[async_trait]
pub trait Resource: Sync {
    /// The most keys that one [`read`](Self::read) takes.
    fn batch_size(&self) -> usize {
        100
    }

    /// What exists under these keys. A job definition gives each of its ACTIVE revisions.
    async fn read(&self, aws: &Session, keys: &[String]) -> Result<Vec<Observed>, Error>;

    /// The same, without holding it all at once. A page may come twice.
    async fn read_pages(
        &self,
        aws: &Session,
        keys: &[String],
        sink: &Sink<'_>,
    ) -> Result<(), Error> {
        self.read(aws, keys).await.map(sink)
    }

    /// What exists under any number of keys, in as few calls as the kind allows.
    async fn read_all(&self, aws: &Session, keys: &[String]) -> Result<Vec<Observed>, Error> {
        let mut found = Vec::new();
        for batch in keys.chunks(self.batch_size()) {
            found.extend(self.read(aws, batch).await?);
        }
        Ok(found)
    }

    /// The keys of all that may pass a filter, even of what the SDK cannot parse.
    async fn keys(&self, aws: &Session, filter: &Filter) -> Result<Vec<String>, Error>;

    /// All that may pass a filter, read in pages; [`Session::select`] has the last word.
    /// A job definition gives only its highest ACTIVE revision.
    async fn list(&self, aws: &Session, filter: &Filter) -> Result<Vec<Observed>, Error> {
        self.read_all(aws, &self.keys(aws, filter).await?).await
    }

    /// Creates the resource from a spec that has its name, its tags and no references.
    async fn create(&self, aws: &Session, spec: &Value) -> Result<Created, Error>;

    /// Paths in the spec that cannot be compared with `observed`.
    fn never_drifts(&self, _observed: &Observed) -> &'static [&'static str] {
        &[]
    }

    /// The fields that AWS moves by itself in a resource with this spec. Only an edit writes one.
    fn written_on_edit(&self, _spec: &Value) -> &'static [&'static str] {
        &[]
    }

    /// What it takes to remove the differences between `observed` and `spec`.
    fn plan(&self, observed: &Observed, spec: &Value, diff: Diff) -> Update;

    /// Why this resource takes fewer updates than others of its kind, if it does.
    fn update_limit(&self, _observed: &Observed) -> Option<&'static str> {
        None
    }

    /// The most jobs that deleting an environment or a queue, or replacing instances, could end.
    async fn jobs_at_risk(&self, _aws: &Session, _observed: &Observed) -> Result<u64, Error> {
        Ok(0)
    }

    /// Sends a partial spec. Kinds that AWS cannot update never plan one.
    async fn update(
        &self,
        _aws: &Session,
        observed: &Observed,
        _request: &Value,
    ) -> Result<(), Error> {
        Err(Error::refused(
            "Update",
            format!("AWS cannot update {}", observed.arn),
        ))
    }

    /// Finds the next step towards deletion, and only reads.
    async fn removal(
        &self,
        _aws: &Session,
        _observed: &Observed,
        _end_jobs: bool,
    ) -> Result<Removal, Error> {
        Ok(Removal::Delete)
    }

    async fn delete(&self, aws: &Session, observed: &Observed) -> Result<(), Error>;

    /// Ends a job, whatever its status. Only jobs take a reason.
    async fn terminate(&self, aws: &Session, job: &Observed, _reason: &str) -> Result<(), Error> {
        let message = format!("{} is not a job in {}", job.arn, aws.place());
        Err(Error::refused("Terminating", message))
    }

    /// How to find resources of this kind in a queue, if they are jobs.
    fn lister(&self) -> Option<&dyn JobLister> {
        None
    }

    /// The IDs of a queue's jobs that have this name. Only jobs are found this way.
    async fn ids_named(
        &self,
        aws: &Session,
        queue: &str,
        name: &str,
        since: Option<jiff::Timestamp>,
    ) -> Result<Vec<String>, Error> {
        let Some(lister) = self.lister() else {
            return Ok(Vec::new());
        };
        let mut jobs = lister.jobs(aws, queue, JobQuery::Named(name)).await?;
        // AWS's filter ignores case.
        jobs.retain(|job| job.name == name && job.created_at.is_none_or(|at| Some(at) >= since));
        Ok(jobs.into_iter().map(|job| job.id).collect())
    }
}
