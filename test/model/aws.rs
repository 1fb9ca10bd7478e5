//! AWS, with one name: an environment and its successors, the revisions of a definition, or the jobs in a queue.

use ack_batch_api::Kind;
use ack_batch_api::annotations::REFRESH;
use ack_batch_aws::lineage::Lineage;
use ack_batch_aws::{Created, Error, Failure, Observed, Phase, tags};
use ack_batch_service_controller::{Outcome, Shift, Write};
use parking_lot::Mutex;
use serde_json::{Value, json};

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

fn index_of(name: &str) -> u8 {
    let mut all = SUCCESSORS.lock();
    if !all.iter().any(|it| it == name) {
        all.push(name.to_owned());
    }
    (all.iter().position(|it| it == name).unwrap() + 1)
        .try_into()
        .unwrap()
}

/// A write, as far as AWS cares.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Call {
    Create {
        value: u8,
    },
    Update {
        number: u8,
        value: Option<u8>,
        team: Option<TagChange>,
    },
    Disable(u8),
    /// A bit for each number.
    Delete(u16),
    Cancel(u8),
    Release(u16),
    /// Tags the environment with the first number, and creates its successor.
    Succeed {
        of: u8,
        name: u8,
        generation: u8,
        value: u8,
    },
    Enable(u8),
    Promote {
        number: u8,
        place: (u8, u8),
    },
    /// Releases an environment, and takes it out of its lineage.
    Detach(u8),
    Refresh(u8),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TagChange {
    Refused,
    Removed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reply {
    /// With the number of what was made.
    Done(u8),
    Refused,
    Throttled,
    Lost,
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

fn arn(kind: Kind, number: u8) -> String {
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

impl Call {
    /// `shown` are the resources that the decision has seen.
    pub fn of(kind: Kind, write: &Write, shown: &[Resource]) -> Self {
        let number = |arn: &str| {
            shown
                .iter()
                .find(|it| it.observed(kind).arn == arn)
                .unwrap()
                .number
        };
        let small = |count: u32| u8::try_from(count).unwrap();
        match write {
            Write::Succeed {
                current,
                name,
                spec,
            } => Self::Succeed {
                of: number(&current.arn),
                name: index_of(name),
                generation: small(Lineage::of(current).of_successor().generation),
                value: value_in(kind, spec).unwrap(),
            },
            Write::Shift(environment, shift) => {
                let number = number(&environment.arn);
                match shift {
                    Shift::Enable => Self::Enable(number),
                    Shift::Promote(it) => Self::Promote {
                        number,
                        place: (small(it.generation), small(it.turn)),
                    },
                    Shift::Disable => Self::Disable(number),
                    Shift::Delete => Self::Delete(1 << number),
                    Shift::Release => Self::Detach(number),
                }
            }
            Write::Update {
                current,
                update: Some(update),
                ..
            } if update
                .changes
                .iter()
                .any(|it| it.path.fields() == [REFRESH]) =>
            {
                Self::Refresh(number(&current.arn))
            }
            Write::Create { spec, .. } | Write::Revise { spec, .. } => Self::Create {
                value: value_in(kind, spec).unwrap_or(0),
            },
            Write::Update {
                current,
                update,
                tags,
                ..
            } => Self::Update {
                number: number(&current.arn),
                value: update
                    .as_ref()
                    .map(|it| value_in(kind, &it.request).unwrap_or(0)),
                team: tags.first().map(|change| {
                    change
                        .to
                        .as_ref()
                        .map_or(TagChange::Removed, |_| TagChange::Refused)
                }),
            },
            Write::Disable(current) => Self::Disable(number(&current.arn)),
            Write::Delete(current) => Self::Delete(1 << number(&current.arn)),
            Write::Cancel { job, .. } => Self::Cancel(number(&job.arn)),
            Write::Deregister(all) => Self::Delete(all.iter().map(|it| 1 << number(&it.arn)).sum()),
            Write::Release(arns) => Self::Release(arns.iter().map(|arn| 1 << number(arn)).sum()),
        }
    }

    pub fn touches(self, resource: &Resource) -> bool {
        match self {
            Self::Create { .. } => false,
            Self::Update { number, .. }
            | Self::Succeed { of: number, .. }
            | Self::Promote { number, .. }
            | Self::Disable(number)
            | Self::Enable(number)
            | Self::Detach(number)
            | Self::Refresh(number)
            | Self::Cancel(number) => resource.number == number,
            Self::Delete(numbers) | Self::Release(numbers) => numbers & (1 << resource.number) != 0,
        }
    }
}

impl Reply {
    pub fn outcome(self, kind: Kind, write: &Write) -> Outcome {
        let makes = matches!(write, Write::Create { .. } | Write::Revise { .. });
        let failure = match self {
            Self::Refused => Failure::Refused,
            Self::Throttled => Failure::Throttled,
            Self::Lost => Failure::Unclear,
            Self::Done(number) => {
                let created = makes.then(|| Created {
                    arn: arn(kind, number),
                    revision: kind.has_revisions().then_some(number.into()),
                    job_id: kind.runs_once().then(|| job_id(number)),
                });
                let (updated, tagged) = match write {
                    Write::Update { update, tags, .. } => (update.is_some(), tags.clone()),
                    _ => (false, Vec::new()),
                };
                return Outcome {
                    created,
                    updated,
                    tagged,
                    ..Outcome::default()
                };
            }
        };
        Outcome {
            unclear: makes && self == Self::Lost,
            update_unclear: !makes && self == Self::Lost,
            error: Some(error(failure)),
            ..Outcome::default()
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
                    (resource.owner, resource.maker, resource.place) = (None, None, None)
                }
                Call::Enable(_) => resource.disabled = false,
                Call::Promote { place, .. } => {
                    (resource.owner, resource.place) = (Some(who), Some(place))
                }
                Call::Refresh(_) => resource.owner = Some(who),
                Call::Delete(_) if resource.is_managed && !resource.disabled => {
                    reply = Reply::Refused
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
