//! AWS, with one name: an environment and its successors, the revisions of a definition, or the jobs in a queue.

use ack_batch_api::Kind;
use ack_batch_aws::{Error, Failure, Observed, Phase, tags};
use parking_lot::Mutex;
use serde_json::{Value, json};

use crate::calls::{Call, Reply, TagChange};
use crate::decisions::DAYS_AGO;

pub const ACCOUNT: &str = "111122223333";
pub const REGION: &str = "eu-west-1";
pub const NAME: &str = "it";
/// The value of a field, or of the tag `team`, that AWS always refuses.
pub const REFUSED: u8 = 9;
/// The value with which a managed environment becomes INVALID.
pub const INVALID: u8 = 8;
pub const ENVIRONMENT: Kind = Kind::ComputeEnvironment;
pub const NAMESPACES: [&str; 2] = ["a", "b"];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Aws {
    pub resources: [Option<Resource>; 7],
    /// How many have ever been made.
    pub made: u8,
    pub queue_is_gone: bool,
    /// The number of the managed environment that a queue has.
    pub queue: Option<u8>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[allow(clippy::struct_excessive_bools, reason = "each is a fact of AWS")]
pub struct Resource {
    /// Its uuid, revision or job ID.
    pub number: u8,
    /// The one field of its spec that users edit.
    pub value: u8,
    /// The object that its owner tag names.
    pub owner: Option<u8>,
    /// Its UID tag.
    pub maker: Option<u8>,
    /// Somebody else's tag, which no user in the model removes.
    pub has_team_tag: bool,
    pub disabled: bool,
    pub finished: bool,
    /// A job whose queue was deleted, which only its ID finds.
    pub unlisted: bool,
    /// An environment with instances, whose value AWS can change only by replacing them.
    pub is_managed: bool,
    /// Zero for [`NAME`], and otherwise an index into the names of successors.
    pub name: u8,
    /// The generation and turn in its lineage tag.
    pub place: Option<(u8, u8)>,
    pub stage: Stage,
    pub has_job: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Stage {
    Creating,
    #[default]
    Valid,
    Invalid,
    Deleting,
}

static SUCCESSORS: Mutex<Vec<String>> = Mutex::new(Vec::new());

pub fn index_of(name: &str) -> u8 {
    let mut all = SUCCESSORS.lock();
    if !all.iter().any(|it| it == name) {
        all.push(name.to_owned());
    }
    (all.iter().position(|it| it == name).unwrap() + 1)
        .try_into()
        .unwrap()
}

pub fn spec(kind: Kind, value: u8) -> Value {
    match kind {
        Kind::Job => {
            json!({"jobQueue": "queue", "jobDefinition": "def", "schedulingPriorityOverride": value})
        }
        Kind::JobDefinition => json!({"name": NAME, "schedulingPriority": value}),
        _ => json!({"name": NAME, "type": "UNMANAGED", "unmanagedvCPUs": value}),
    }
}

pub fn managed(value: u8) -> Value {
    let resources = json!({"type": "SPOT", "allocationStrategy": "SPOT_CAPACITY_OPTIMIZED", "bidPercentage": value});
    json!({"name": NAME, "computeResources": resources})
}

pub fn field(kind: Kind) -> &'static str {
    match kind {
        Kind::Job => "schedulingPriorityOverride",
        Kind::JobDefinition => "schedulingPriority",
        _ => "unmanagedvCPUs",
    }
}

pub fn value_in(kind: Kind, spec: &Value) -> Option<u8> {
    let bid = spec["computeResources"]["bidPercentage"].as_u64();
    bid.or(spec[field(kind)].as_u64())?.try_into().ok()
}

pub fn job_id(number: u8) -> String {
    format!("job-{number}")
}

pub fn arn(kind: Kind, number: u8) -> String {
    let path = match kind {
        Kind::Job => format!("job/{}", job_id(number)),
        Kind::JobDefinition => format!("job-definition/{NAME}:{number}"),
        _ => format!("compute-environment/{NAME}"),
    };
    format!("arn:aws:batch:{REGION}:{ACCOUNT}:{path}")
}

pub fn error(failure: Failure) -> Error {
    Error {
        failure,
        operation: "The call",
        message: String::new(),
    }
}

impl Resource {
    /// The ARN of an environment.
    pub fn arn(self) -> String {
        let first = arn(ENVIRONMENT, 0);
        match usize::from(self.name).checked_sub(1) {
            Some(index) => first.strip_suffix(NAME).unwrap().to_owned() + &SUCCESSORS.lock()[index],
            None => first,
        }
    }

    fn observed_with_instances(self, mut plain: Observed) -> Observed {
        let (phase, status) = match self.stage {
            Stage::Creating => (Phase::Creating, "CREATING"),
            Stage::Valid => (Phase::Available, "VALID"),
            Stage::Invalid => (Phase::Invalid, "INVALID"),
            Stage::Deleting => (Phase::Deleting, "DELETING"),
        };
        let state = if self.disabled { "DISABLED" } else { "ENABLED" };
        let cluster = self.number.to_string();
        let details = [
            ("status", status),
            ("state", state),
            ("ecsClusterARN", &cluster),
        ];
        plain
            .details
            .extend(details.map(|(key, value)| (key.to_owned(), value.into())));
        let place = self
            .place
            .map(|(generation, turn)| format!("{NAME}/{generation}/{turn}"));
        plain
            .tags
            .extend(place.map(|place| (tags::LINEAGE.to_owned(), place)));
        Observed {
            arn: self.arn(),
            spec: managed(self.value),
            phase,
            ..plain
        }
    }

    pub fn observed(self, kind: Kind) -> Observed {
        let is_job = kind.runs_once();
        let owner = self
            .owner
            .map(|who| tags::owner("cluster", NAMESPACES[usize::from(who)], NAME));
        let all = [
            (tags::OWNER, owner),
            (tags::UID, self.maker.map(|uid| uid.to_string())),
            ("team", self.has_team_tag.then(|| "theirs".to_owned())),
        ];
        let details = match kind {
            Kind::Job if self.finished => {
                json!({"jobID": job_id(self.number), "status": "SUCCEEDED", "stoppedAt": DAYS_AGO})
            }
            Kind::Job => json!({"jobID": job_id(self.number), "status": "RUNNING"}),
            Kind::JobDefinition => json!({"revision": self.number}),
            _ => json!({"uuid": self.number.to_string()}),
        };
        let plain = Observed {
            key: if is_job {
                job_id(self.number)
            } else {
                NAME.to_owned()
            },
            arn: arn(kind, self.number),
            name: NAME.to_owned(),
            revision: kind.has_revisions().then_some(self.number.into()),
            unique_id: details["uuid"].as_str().map(str::to_owned),
            spec: spec(kind, self.value),
            tags: all
                .into_iter()
                .filter_map(|(key, value)| Some((key.to_owned(), value?)))
                .collect(),
            details: details.as_object().cloned().unwrap_or_default(),
            phase: if self.finished {
                Phase::Finished
            } else {
                Phase::Available
            },
            ..Observed::default()
        };
        if self.is_managed {
            self.observed_with_instances(plain)
        } else {
            plain
        }
    }
}

impl Aws {
    pub fn all(&self) -> impl DoubleEndedIterator<Item = &Resource> {
        self.resources.iter().flatten()
    }

    pub fn all_mut(&mut self) -> impl Iterator<Item = &mut Resource> {
        self.resources.iter_mut().flatten()
    }

    pub fn keep(&mut self, test: impl Fn(&Resource) -> bool) {
        for slot in &mut self.resources {
            slot.take_if(|resource| !test(resource));
        }
    }

    /// Gives the new resource's number.
    pub fn add(&mut self, resource: Resource) -> u8 {
        let slot = self.resources.iter_mut().find(|slot| slot.is_none());
        self.made += 1;
        *slot.expect("MODEL_BOUND is at most 6") = Some(Resource {
            number: self.made,
            ..resource
        });
        self.made
    }

    /// Jobs keep arriving, so the queue's environment always has one while it is enabled.
    pub fn place_jobs(&mut self) {
        let queue = self.queue;
        for it in self.all_mut() {
            it.has_job |= queue == Some(it.number) && !it.disabled;
        }
    }

    fn create(&mut self, kind: Kind, new: Resource) -> Reply {
        let is_taken = kind == ENVIRONMENT && self.all().any(|it| it.name == new.name);
        if is_taken || self.queue_is_gone || new.value == REFUSED {
            return Reply::Refused;
        }
        Reply::Done(self.add(new))
    }

    pub fn apply(&mut self, kind: Kind, call: Call, who: u8, uid: u8) -> Reply {
        let made = |value| Resource {
            value,
            owner: Some(who),
            maker: Some(uid),
            ..Resource::default()
        };
        match call {
            Call::Create { value } => return self.create(kind, made(value)),
            Call::Succeed {
                name,
                generation,
                value,
                ..
            } => {
                for current in self.all_mut().filter(|it| call.touches(it)) {
                    current.owner = Some(who);
                }
                let place = Some((generation, 0));
                return self.create(
                    kind,
                    Resource {
                        name,
                        place,
                        is_managed: true,
                        stage: Stage::Creating,
                        ..made(value)
                    },
                );
            }
            _ => {}
        }
        let only_tags = matches!(
            call,
            Call::Promote { .. } | Call::Detach(_) | Call::Release(_)
        );
        let takes_it =
            |it: &Resource| only_tags || matches!(it.stage, Stage::Valid | Stage::Invalid);
        if !self.all().any(|it| call.touches(it) && takes_it(it)) {
            return Reply::Refused;
        }
        let mut reply = Reply::Done(0);
        for resource in self.all_mut().filter(|resource| call.touches(resource)) {
            match call {
                Call::Update { value, team, .. } => {
                    resource.owner = Some(who);
                    if value == Some(REFUSED) || team == Some(TagChange::Refused) {
                        reply = Reply::Refused;
                    } else {
                        resource.value = value.unwrap_or(resource.value);
                        resource.has_team_tag &= team.is_none();
                    }
                }
                Call::Disable(_) => (resource.owner, resource.disabled) = (Some(who), true),
                Call::Release(_) => (resource.owner, resource.maker) = (None, None),
                Call::Detach(_) => {
                    (resource.owner, resource.maker, resource.place) = (None, None, None);
                }
                Call::Enable(_) => resource.disabled = false,
                Call::Promote { place, .. } => {
                    (resource.owner, resource.place) = (Some(who), Some(place));
                }
                Call::Refresh(_) => resource.owner = Some(who),
                Call::Delete(_) if resource.is_managed && !resource.disabled => {
                    reply = Reply::Refused;
                }
                Call::Delete(_) if resource.is_managed => resource.stage = Stage::Deleting,
                _ => resource.finished = true,
            }
        }
        self.keep(|resource| kind.runs_once() || !resource.finished);
        self.place_jobs();
        reply
    }
}
