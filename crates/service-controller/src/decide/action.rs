//! What a decision asks for, and what comes of a write.

use ack_batch_api::conditions::Note;
use ack_batch_aws::diff::Change;
use ack_batch_aws::lineage::Lineage;
use ack_batch_aws::{Created, Error, Observed, Update};
use ack_batch_runtime::Requeue;
use jiff::Timestamp;
use serde_json::Value;

use crate::Verdict;

#[derive(Clone, Debug)]
pub enum Action {
    /// Gather one more fact, and decide again.
    Observe(Query),
    /// Give up the ownership of the user's fields, and decide again.
    ReleaseFields,
    /// Copy AWS's spec into the object, and decide again.
    Fill(Value),
    /// Store the record if the object has not changed, and reconcile afresh.
    Store,
    Write(Box<Write>),
    RemoveFinalizer {
        warning: Option<Note>,
    },
    /// Delete the object, if it has not changed.
    RemoveObject,
    /// Store the record, and end with these conditions.
    Report(Verdict),
    /// End, and leave the object as it is.
    Requeue(Requeue),
}

#[derive(Clone, Debug)]
pub enum Query {
    Targets,
    /// What AWS has under a name or ID.
    Resource(String),
    JobsNamed {
        queue: String,
        name: String,
        since: Option<Timestamp>,
    },
    /// The first failed children of the array with this ID.
    FailedChildren(String),
    /// Whether the queue of this name exists.
    Queue(String),
    /// Whether AWS has all that this request names, and has it ready.
    Prerequisites(Value),
    /// The next step towards deletion.
    Removal {
        current: Box<Observed>,
        end_jobs: bool,
    },
    /// Every job queue, and the JobQueues that follow this environment.
    Queues,
    /// Every job that is on some environment.
    Placements,
    /// The other objects that name this resource.
    Rivals(String),
    Live(Check),
}

/// What has to be read from the API server, not from a cache, just before a write.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Check {
    /// The Namespace, the IAMRoleSelectors and the TenantPolicies.
    Tenancy,
    /// The objects that the spec refers to.
    Targets,
    Object,
}

/// A write to AWS. Each `spec` has its references resolved.
#[derive(Clone, Debug)]
pub enum Write {
    /// Creates a resource, registers a definition's first revision, or submits a job.
    Create {
        name: String,
        spec: Value,
    },
    /// Registers a revision that follows `current`.
    Revise {
        current: Observed,
        spec: Value,
        update: Update,
        tags: Vec<Change>,
    },
    Update {
        current: Observed,
        spec: Value,
        update: Option<Update>,
        tags: Vec<Change>,
        surplus: Vec<Observed>,
    },
    Disable(Observed),
    /// Deletes a resource, or terminates a job.
    Delete(Observed),
    /// Terminates a job whose object stays.
    Cancel {
        job: Observed,
        reason: String,
    },
    Deregister(Vec<Observed>),
    /// Removes the owner and UID tags from these ARNs.
    Release(Vec<String>),
    /// Creates the environment that is to replace `current`.
    Succeed {
        current: Observed,
        name: String,
        spec: Value,
    },
    /// Moves an environment other than the current one towards serving, or towards its end.
    Shift(Observed, Shift),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Shift {
    Enable,
    /// Makes it the current one, by this tag.
    Promote(Lineage),
    Disable,
    Delete,
    /// Leaves it in AWS, free for another owner.
    Release,
}

impl Write {
    /// The name of the environment that it is for, if that is not the current one.
    pub fn other_environment(&self) -> Option<&str> {
        match self {
            Self::Succeed { name, .. } => Some(name),
            Self::Shift(environment, _) => Some(environment.own_name()),
            _ => None,
        }
    }

    /// The request, if it can name other resources.
    pub fn request(&self) -> Option<&Value> {
        match self {
            Self::Create { spec, .. } | Self::Succeed { spec, .. } => Some(spec),
            Self::Revise { update, .. }
            | Self::Update {
                update: Some(update),
                ..
            } => Some(&update.request),
            _ => None,
        }
    }

    /// The live checks that must pass first.
    pub fn checks(&self, records_first: bool) -> &'static [Check] {
        match self {
            // Storing the record is conditional on the object's version, which is check enough.
            Self::Create { .. } if records_first => &[Check::Tenancy, Check::Targets],
            Self::Create { .. } => &[Check::Tenancy, Check::Targets, Check::Object],
            // Nothing may block retaining.
            Self::Release(_) => &[Check::Object],
            Self::Revise { .. }
            | Self::Update { .. }
            | Self::Disable(_)
            | Self::Delete(_)
            | Self::Cancel { .. }
            | Self::Deregister(_)
            | Self::Succeed { .. }
            | Self::Shift(..) => &[Check::Tenancy, Check::Object],
        }
    }
}

/// What came of a [`Write`], which may have taken several calls.
#[derive(Clone, Debug, Default)]
pub struct Outcome {
    /// The resource, revision or job that AWS has made.
    pub created: Option<Created>,
    /// The call that would have made one may or may not have been applied.
    pub unclear: bool,
    /// AWS has accepted the update.
    pub updated: bool,
    /// The update may or may not have been applied.
    pub update_unclear: bool,
    /// The changes to tags that AWS has accepted.
    pub tagged: Vec<Change>,
    pub deregistered: Vec<i32>,
    pub error: Option<Error>,
}

impl Outcome {
    /// What to find out before concluding. Only describing tells whether a refusal will pass.
    pub fn query(&self, write: &Write) -> Option<Query> {
        let is_refused = !self.updated && self.error.as_ref().is_some_and(Error::is_refusal);
        let request = write.request().filter(|_| is_refused)?;
        Some(Query::Prerequisites(request.clone()))
    }
}

impl<T: Into<Verdict>> From<T> for Action {
    fn from(verdict: T) -> Self {
        Self::Report(verdict.into())
    }
}

impl From<Query> for Action {
    fn from(query: Query) -> Self {
        Self::Observe(query)
    }
}

impl From<Write> for Action {
    fn from(write: Write) -> Self {
        Self::Write(Box::new(write))
    }
}
