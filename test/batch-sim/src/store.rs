use std::collections::{BTreeMap, HashMap};
use std::fmt::Display;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Bound;
use std::sync::Arc;

use serde_json::{Value, json};

use crate::arn::{self, Kind};
use crate::clock::millis;
use crate::error::{Result, require};
use crate::jobs::Jobs;
use crate::json::{Json, empty_map};
use crate::paging::{self, Page};
use crate::resources::consumables;
use crate::wording::Refusal;
use crate::{ApiError, Options, cloudwatch};

/// One account in one region.
pub(crate) struct Store {
    pub account: String,
    pub region: String,
    pub partition: &'static str,
    pub options: Arc<Options>,
    pub now: i64,
    /// Everything but jobs, by ARN, in the form that Describe returns.
    pub records: BTreeMap<String, Value>,
    pub jobs: Jobs,
    pub logs: cloudwatch::Groups,
    /// Draws IDs. Reads have their own generator, so that IDs do not depend on how many there were.
    pub id_rng: fastrand::Rng,
    pub read_rng: fastrand::Rng,
    pub hold_links: bool,
    /// A subnet that makes a new environment INVALID.
    pub missing_subnet: Option<String>,
    /// Environments that a queue has let go of, and until when that goes unnoticed.
    pub former_links: HashMap<String, i64>,
    /// New job definition revisions, and until when reads miss them.
    pub lagging: HashMap<String, i64>,
    /// The highest revision of each definition, by its name.
    pub revision_counts: HashMap<String, i64>,
    /// Client tokens by operation, with the time and body of the request that used each.
    pub tokens: HashMap<(&'static str, String), (i64, Value)>,
    transitions: BTreeMap<String, (i64, Step)>,
}

/// What happens to a resource when its transition ends.
enum Step {
    Updating,
    Valid,
    Invalid(String),
    Deleted,
    Gone,
}

impl Store {
    pub fn new(account: &str, region: &str, options: Arc<Options>) -> Self {
        let mut id_rng = fastrand::Rng::with_seed(hash((options.seed, account, region)));
        Self {
            account: account.to_owned(),
            region: region.to_owned(),
            partition: arn::partition(region),
            now: 0,
            records: BTreeMap::new(),
            jobs: Jobs::default(),
            logs: BTreeMap::new(),
            read_rng: id_rng.fork(),
            id_rng,
            hold_links: false,
            missing_subnet: None,
            former_links: HashMap::new(),
            lagging: HashMap::new(),
            revision_counts: HashMap::new(),
            tokens: HashMap::new(),
            transitions: BTreeMap::new(),
            options,
        }
    }

    pub fn service_arn(&self, service: &str, resource: impl Display) -> String {
        format!(
            "arn:{}:{service}:{}:{}:{resource}",
            self.partition, self.region, self.account
        )
    }

    /// The ARN that a name or ARN stands for.
    pub fn arn(&self, kind: Kind, id: &str) -> String {
        if id.starts_with("arn:aws") {
            id.to_owned()
        } else {
            self.service_arn("batch", format_args!("{}/{id}", kind.path()))
        }
    }

    /// The record, or null. Every accessor of [`Json`] reads null as empty.
    pub fn record(&self, arn: &str) -> &Value {
        self.records.get(arn).unwrap_or(&Value::Null)
    }

    pub fn is_live(&self, arn: &str) -> bool {
        self.records.get(arn).is_some_and(is_live)
    }

    /// The records of a kind whose names start with `prefix`, DELETED and INACTIVE ones included.
    pub fn named(
        &self,
        kind: Kind,
        prefix: &str,
    ) -> impl Iterator<Item = (&String, &Value)> + use<'_> {
        let prefix = self.arn(kind, prefix);
        self.records
            .range((Bound::Included(prefix.clone()), Bound::Unbounded))
            .take_while(move |(arn, _)| arn.starts_with(&prefix))
            .filter(move |(arn, _)| Kind::of(arn) == Some(kind))
    }

    pub fn live(&self, kind: Kind) -> impl Iterator<Item = &Value> {
        self.named(kind, "")
            .map(|(_, record)| record)
            .filter(|record| is_live(record))
    }

    /// The ARN of the live resource that a name or ARN stands for.
    pub fn find(&self, kind: Kind, id: &str) -> Result<String> {
        let arn = self.identify(kind, id)?;
        if self.is_live(&arn) {
            Ok(arn)
        } else {
            Err(self.missing(kind, id))
        }
    }

    /// As [`find`](Self::find), but `None` if there is nothing to delete and that is no error.
    pub fn find_to_delete(&self, kind: Kind, id: &str) -> Result<Option<String>> {
        let arn = self.identify(kind, id)?;
        let succeeds = self.options.quirks.deleting_missing_succeeds || kind == Kind::Policy;
        if succeeds && !self.is_live(&arn) {
            return Ok(None);
        }
        self.find(kind, id).map(Some)
    }

    pub fn identify(&self, kind: Kind, id: &str) -> Result<String> {
        let arn = self.arn(kind, id);
        let takes_names = !matches!(kind, Kind::Policy | Kind::QuotaShare);
        require(
            Kind::of(&arn) == Some(kind) && (takes_names || arn == id),
            format_args!("{id} is not a valid {} ARN", kind.label()),
        )?;
        Ok(arn)
    }

    pub fn missing(&self, kind: Kind, id: &str) -> ApiError {
        match kind {
            Kind::Job | Kind::Definition | Kind::ServiceEnvironment => {
                ApiError::client(format_args!("{} {id} does not exist", kind.label()))
            }
            _ => Refusal::DoesNotExist(&self.arn(kind, id)).into(),
        }
    }

    /// What Describe says of any resource or job.
    pub fn view(&self, arn: &str) -> Option<Value> {
        match Kind::of(arn) {
            None | Some(Kind::Job | Kind::ServiceJob) => {
                self.jobs.position(arn).and_then(|job| self.view_job(job))
            }
            Some(Kind::Consumable) => self.is_live(arn).then(|| consumables::view(self, arn)),
            Some(_) if self.lagging.contains_key(arn) => None,
            Some(_) => self.records.get(arn).cloned(),
        }
    }

    /// Answers a paged Describe call whose request and reply both keep their list under `key`.
    pub fn describe_page(&self, kind: Kind, request: &Value, key: &str) -> Result {
        let wanted: Vec<_> = paging::ids(request, key)?
            .iter()
            .map(|id| self.arn(kind, id))
            .collect();
        let found = self
            .named(kind, "")
            .filter(|(arn, _)| wanted.is_empty() || wanted.contains(arn))
            .map(|(arn, record)| (arn.clone(), record));
        let (records, token) = Page::new(&self.options, request, 100)?.of_all(found.collect());
        Ok(json!({key: records, "nextToken": token}))
    }

    /// The ARN for a new resource, unless its name is taken.
    pub fn vacant(&self, kind: Kind, name: &str) -> Result<String> {
        let arn = self.arn(kind, name);
        if !self.is_live(&arn) {
            return Ok(arn);
        }
        let conflicts = self.options.quirks.duplicates_are_conflicts || kind == Kind::Policy;
        let status = if conflicts { 409 } else { 400 };
        Err(if kind == Kind::QuotaShare {
            let text = format_args!("{arn} already exists");
            ApiError::unverified(status, "ClientException", text)
        } else {
            Refusal::AlreadyExists(status).into()
        })
    }

    /// Refuses to bring the number of `what` to `count` if that is over the quota.
    pub fn quota(&self, what: &str, count: usize, most: usize) -> Result<()> {
        require(
            count <= most || !self.options.enforce_quotas,
            format_args!("Maximum number of {what} is {most}"),
        )
    }

    /// Runs the checks that [`Options::check_combinations`] turns off.
    pub fn strictly(&self, checks: impl FnOnce() -> Result<()>) -> Result<()> {
        if self.options.check_combinations {
            checks()
        } else {
            Ok(())
        }
    }

    pub fn echoes_defaults(&self) -> bool {
        self.options.reshape && !self.options.quirks.omit_documented_defaults
    }

    pub fn insert(&mut self, arn: &str, mut record: Value) {
        if self.options.reshape {
            record.fill("tags", empty_map());
        }
        let mut subnets = record["computeResources"].texts("subnets");
        let missing = subnets.find(|it| Some(*it) == self.missing_subnet.as_deref());
        let problem =
            missing.map(|it| format!("CLIENT_ERROR - The subnet ID '{it}' does not exist"));
        drop(subnets);
        self.records.insert(arn.to_owned(), record);
        let kind = Kind::of(arn);
        if let Some(problem) = problem {
            self.begin(arn, "CREATING", Step::Invalid(problem));
        } else if kind == Some(Kind::Queue) && self.options.quirks.new_queues_pass_through_updating
        {
            self.begin(arn, "CREATING", Step::Updating);
        } else if kind.is_some_and(Kind::has_status) {
            self.begin(arn, "CREATING", Step::Valid);
        }
    }

    /// Refuses to `verb` a resource that is in transition.
    pub fn require_idle(&self, arn: &str, verb: &str) -> Result<()> {
        match self.record(arn).text("status") {
            "CREATING" | "UPDATING" | "DELETING" if verb == "delete" => {
                Err(Refusal::DeleteWhileBusy.into())
            }
            "CREATING" | "UPDATING" | "DELETING" => Err(ApiError::client(format_args!(
                "Cannot {verb}, resource is being modified"
            ))),
            _ => Ok(()),
        }
    }

    pub fn require_deletable(&self, arn: &str) -> Result<()> {
        self.require_idle(arn, "delete")?;
        if self.record(arn)["state"] != "DISABLED" {
            return Err(ApiError::client(
                "Cannot delete, resource is in ENABLED state. Disable it first",
            ));
        }
        Ok(())
    }

    /// Stores the result of an update request, and starts the transition that follows.
    pub fn update(&mut self, arn: &str, record: Value, request: &Value) {
        let only_disables = request["state"] == "DISABLED" && request.members().count() == 2;
        let step = if only_disables && record["status"] == "INVALID" {
            Step::Invalid(record.text("statusReason").to_owned())
        } else {
            Step::Valid
        };
        self.records.insert(arn.to_owned(), record);
        self.begin(arn, "UPDATING", step);
    }

    pub fn delete(&mut self, arn: &str) {
        let lingers = Kind::of(arn) != Some(Kind::QuotaShare);
        self.begin(
            arn,
            "DELETING",
            if lingers { Step::Deleted } else { Step::Gone },
        );
    }

    pub fn invalidate(&mut self, arn: &str, reason: &str) {
        self.transitions.remove(arn);
        self.set_status(arn, "INVALID", reason);
    }

    /// When a transition that starts now ends.
    pub fn transition_end(&self) -> i64 {
        self.now + millis(self.options.transition_time)
    }

    /// Does all that was due by `now`, each thing at its own time.
    pub fn catch_up(&mut self, now: i64) {
        while let Some((arn, (due, step))) = self.take_transition(now) {
            self.now = due;
            self.finish(&arn, step);
        }
        self.play_scripts(now);
        self.now = now;
        self.forget_until(now);
    }

    pub fn settle(&mut self) {
        while let Some((arn, (_, step))) = self.take_transition(i64::MAX) {
            self.finish(&arn, step);
        }
        self.forget_until(i64::MAX);
        self.jobs.end_listing_lag();
    }

    fn forget_until(&mut self, time: i64) {
        self.lagging.retain(|_, until| *until > time);
        if !self.hold_links {
            self.former_links.retain(|_, until| *until > time);
        }
    }

    fn take_transition(&mut self, by: i64) -> Option<(String, (i64, Step))> {
        let arn = self
            .transitions
            .iter()
            .find(|(_, (due, _))| *due <= by)?
            .0
            .clone();
        self.transitions.remove_entry(&arn)
    }

    fn begin(&mut self, arn: &str, status: &str, then: Step) {
        let label = Kind::of(arn).map_or("", Kind::label);
        let reason = match status {
            "UPDATING" | "DELETING" => format!("{label} Healthy"),
            _ => format!("{label} is {}", status.to_ascii_lowercase()),
        };
        self.set_status(arn, status, &reason);
        self.transitions
            .insert(arn.to_owned(), (self.transition_end(), then));
    }

    fn finish(&mut self, arn: &str, step: Step) {
        match step {
            Step::Updating => self.begin(arn, "UPDATING", Step::Valid),
            Step::Valid => {
                let label = Kind::of(arn).map_or("", Kind::label);
                self.set_status(arn, "VALID", &format!("{label} Healthy"));
            }
            Step::Invalid(reason) => self.set_status(arn, "INVALID", &reason),
            Step::Deleted => {
                self.release_environments(arn);
                self.begin(arn, "DELETED", Step::Gone);
            }
            Step::Gone => {
                self.records.remove(arn);
            }
        }
    }

    fn set_status(&mut self, arn: &str, status: &str, reason: &str) {
        let Some(record) = self.records.get_mut(arn) else {
            return;
        };
        record["status"] = json!(status);
        if matches!(Kind::of(arn), Some(Kind::Environment | Kind::Queue)) {
            record["statusReason"] = json!(reason);
        }
    }
}

fn is_live(record: &Value) -> bool {
    !matches!(record.text("status"), "DELETED" | "INACTIVE")
}

pub(crate) fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
