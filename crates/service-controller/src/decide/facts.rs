//! What a decision knows of the world.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use ack_batch_api::annotations::{DeletionPolicy, Settings};
use ack_batch_api::conditions::{Note, Reason};
use ack_batch_api::kinds::job::{FailedChild, TTL};
use ack_batch_api::references::external::{ExternalKind, ExternalStatus};
use ack_batch_api::status::ResourceMetadata;
use ack_batch_api::tenant_policy::Permissions;
use ack_batch_api::{Identity, Kind, Standing, StringMap};
use ack_batch_aws::{Error, Observed, Placement, Removal, tags};
use ack_batch_runtime::Key;
use jiff::Timestamp;
use serde_json::Value;

use super::action::Check;
use super::admission::check_spec;
use crate::Record;

/// All that a decision rests on, but for the object's [`Record`].
#[derive(Clone, Debug)]
#[allow(
    clippy::struct_excessive_bools,
    reason = "each is a fact of the object"
)]
pub struct Facts {
    pub kind: Kind,
    pub key: Key,
    pub uid: String,
    /// The value of this object's owner tag.
    pub owner: String,
    pub created: Timestamp,
    pub generation: i64,
    pub deleting: bool,
    pub has_finalizer: bool,
    /// The controller is still the field manager of something that it wrote for the user.
    pub borrows_fields: bool,
    /// This reconcile has filled the spec in.
    pub filled: bool,
    pub annotations: StringMap,
    pub settings: Result<Settings, Note>,
    /// Without a job's `ttl`, which is nothing to AWS.
    pub spec: Result<Value, Note>,
    pub ttl: Option<Duration>,
    /// The tool that would make the object again, and the label or annotation that shows it.
    pub tracker: Option<(&'static str, &'static str)>,
    pub location: Result<Location, Note>,
    /// The deletion policy of an object that states none.
    pub default_policy: Result<DeletionPolicy, Note>,
    /// What the TenantPolicies allow. It is known if the location is.
    pub permissions: Permissions,
    /// No read is older than this.
    pub now: Timestamp,
    pub periods: Periods,
    /// What the object has been waiting for in every reconcile of late, and for how long.
    pub waited: Option<(Wait, Duration)>,
    pub seen: Observations,
}

/// Which resource an object means, and where.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Location {
    pub identity: Identity,
    pub account: String,
    pub region: String,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Periods {
    pub resync: Duration,
    pub job_poll: Duration,
    /// How long AWS may take to show a job.
    pub settle: Duration,
    /// How long AWS may take to show any other write.
    pub patience: Duration,
    /// How long a new job waits for an edit to its definition that is applied along with it.
    pub hold: Duration,
}

/// What an object can wait for. The timers are in memory, so a restart only makes a wait longer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Wait {
    /// For AWS to show the resource.
    Absent,
    /// For a search to find the job of the attempt that was made at this time.
    Search(Timestamp),
    /// For reads to work again.
    Outage,
    /// For AWS to remove the owner tag.
    Untag,
    /// For an edit to a new job's definition.
    Definition,
    #[deprecated(note = "no poll waits for a backlog of adoptions")]
    Backlog,
}

/// The answers to the [`Query`](super::action::Query)s so far. `None` is not asked yet.
#[derive(Clone, Debug, Default)]
pub struct Observations {
    pub targets: Option<Targets>,
    /// What AWS has under the object's name or ID.
    pub found: Option<Result<Vec<Observed>, Error>>,
    /// The jobs of a name in a queue.
    pub named: Option<Result<Vec<Observed>, Error>>,
    pub failed_children: Option<Result<Vec<FailedChild>, Error>>,
    pub queue_exists: Option<Result<bool, Error>>,
    /// What a request names and AWS does not have ready, if anything.
    pub unmet: Option<Option<String>>,
    pub removal: Option<Result<Removal, Error>>,
    pub rivals: Option<Vec<Rival>>,
    pub queues: Option<Result<Vec<Observed>, Error>>,
    /// The JobQueues that move when this environment is replaced, by the names of their queues.
    pub followers: BTreeMap<String, Key>,
    pub placements: Option<Result<Arc<[Placement]>, Error>>,
    /// The live checks that have passed.
    pub confirmed: Vec<Check>,
}

/// The other objects that an object has to wait for.
#[derive(Clone, Debug, Default)]
pub struct Targets {
    /// One for each reference in the spec, in their order.
    pub links: Vec<Result<Target, Note>>,
    /// The same for the references to other controllers' objects.
    pub external: Vec<Result<ExternalTarget, Note>>,
    /// The object that manages the definition that a job names without a reference.
    pub definition: Option<Result<Target, Note>>,
    /// An AdoptedResource that is about to bind this object.
    pub request: Option<Key>,
}

#[derive(Clone, Debug)]
pub struct Target<K = Kind> {
    pub id: ObjectId<K>,
    /// Nothing if the object does not exist.
    pub state: Option<TargetState>,
}

pub type ExternalTarget = Target<ExternalKind>;

#[derive(Clone, Debug, Default)]
#[allow(
    clippy::struct_excessive_bools,
    reason = "each is a fact of the object"
)]
pub struct TargetState {
    pub deleting: bool,
    pub synced: bool,
    pub creating: bool,
    pub expired: bool,
    /// A job that was cancelled before it was submitted.
    pub withdrawn: bool,
    pub resource: Option<ResourceMetadata>,
    /// Its ARN, or for a job its ID. An empty one cannot be known, and is not compared.
    pub value: Option<String>,
    /// The name that its resource goes by.
    pub name: Option<String>,
    /// The names of the environments that a rollout is taking its queues from.
    pub replaces: Vec<String>,
}

/// Another object, and the version at which it was seen.
#[derive(Clone, Debug, PartialEq)]
pub struct ObjectId<K = Kind> {
    pub kind: K,
    pub key: Key,
    pub version: Option<u64>,
}

/// Another object in this cluster that names the same resource.
#[derive(Clone, Debug)]
pub struct Rival {
    pub id: ObjectId,
    pub standing: Standing,
    pub created: Timestamp,
}

impl Facts {
    /// The facts that a manifest gives. Its location and the rest are for the caller to add.
    pub fn new(
        kind: Kind,
        key: Key,
        cluster_name: &str,
        annotations: StringMap,
        spec: &Value,
    ) -> Self {
        let settings = Settings::parse(&annotations);
        let mut spec = match &settings {
            Ok(settings) => check_spec(kind, spec, settings),
            Err(problem) => Err(problem.clone()),
        };
        let fields = spec.as_mut().ok().and_then(Value::as_object_mut);
        let ttl = fields.and_then(|fields| fields.remove(TTL));
        let unknown = Reason::RoleUnavailable.because("The namespace is not known yet.");
        Self {
            kind,
            uid: String::new(),
            owner: tags::owner(cluster_name, key.namespace(), key.name()),
            key,
            created: Timestamp::default(),
            generation: 0,
            deleting: false,
            has_finalizer: false,
            borrows_fields: false,
            filled: false,
            annotations,
            spec,
            ttl: ttl.and_then(|it| it.as_u64()).map(Duration::from_secs),
            tracker: None,
            settings,
            location: Err(unknown.clone()),
            default_policy: Err(unknown),
            permissions: Permissions::default(),
            now: Timestamp::default(),
            periods: Periods::default(),
            waited: None,
            seen: Observations::default(),
        }
    }

    pub(super) fn elapsed_in(&self, wait: Wait) -> Duration {
        let same = self.waited.filter(|(current, _)| *current == wait);
        same.map_or(Duration::ZERO, |(_, elapsed)| elapsed)
    }
}

impl Location {
    pub fn metadata(&self, arn: Option<&str>) -> ResourceMetadata {
        ResourceMetadata {
            arn: arn.map(str::to_owned),
            owner_account_id: self.account.clone(),
            region: self.region.clone(),
        }
    }
}

impl std::fmt::Display for Location {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "account {}, region {}", self.account, self.region)
    }
}

impl TargetState {
    pub fn of(kind: Kind, record: &Record, generation: i64, deleting: bool) -> Self {
        let value = if kind.runs_once() {
            record.job_id()
        } else {
            record.arn()
        };
        let others = record.rollout.iter().flat_map(|it| &it.others);
        Self {
            deleting,
            synced: record.is_synced(generation),
            creating: record.is_creating() || record.detail("status") == Some("CREATING"),
            expired: record.expired && value.is_none(),
            withdrawn: record.withdrawal().is_some(),
            resource: record.resource.clone(),
            value: value.map(str::to_owned),
            name: record.name.clone(),
            replaces: others.map(|other| other.name.clone()).collect(),
        }
    }

    pub fn of_external(status: ExternalStatus, deleting: bool) -> Self {
        Self {
            deleting,
            synced: status.healthy,
            resource: Some(ResourceMetadata {
                arn: None,
                owner_account_id: status.account.unwrap_or_default(),
                region: status.region.unwrap_or_default(),
            }),
            value: status.value,
            ..Self::default()
        }
    }
}
