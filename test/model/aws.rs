//! AWS, with one name: an environment, the revisions of a definition, or the jobs in a queue.

use ack_batch_api::Kind;
use ack_batch_aws::{Created, Error, Failure, Observed, Phase, tags};
use ack_batch_service_controller::{Outcome, Write};
use serde_json::{Value, json};

use crate::decisions::DAYS_AGO;

pub const ACCOUNT: &str = "111122223333";
pub const REGION: &str = "eu-west-1";
pub const NAME: &str = "it";
/// The value of a field, or of the tag `team`, that AWS always refuses.
pub const REFUSED: u8 = 9;
pub const NAMESPACES: [&str; 2] = ["a", "b"];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Aws {
    pub resources: [Option<Resource>; 7],
    /// How many have ever been made.
    pub made: u8,
    pub queue_is_gone: bool,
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

pub fn field(kind: Kind) -> &'static str {
    match kind {
        Kind::Job => "schedulingPriorityOverride",
        Kind::JobDefinition => "schedulingPriority",
        _ => "unmanagedvCPUs",
    }
}

pub fn value_in(kind: Kind, spec: &Value) -> Option<u8> {
    spec[field(kind)].as_u64()?.try_into().ok()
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
        Observed {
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
        }
    }
}

impl Call {
    /// `shown` are the resources that the decision has seen.
    pub fn of(kind: Kind, write: &Write, shown: &[Resource]) -> Self {
        let number = |arn: &str| {
            shown
                .iter()
                .find(|it| self::arn(kind, it.number) == arn)
                .unwrap()
                .number
        };
        match write {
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
            Self::Update { number, .. } | Self::Disable(number) | Self::Cancel(number) => {
                resource.number == number
            }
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

    pub fn apply(&mut self, kind: Kind, call: Call, who: u8, uid: u8) -> Reply {
        if let Call::Create { value } = call {
            let is_taken = kind == Kind::ComputeEnvironment && self.all().next().is_some();
            if is_taken || self.queue_is_gone || value == REFUSED {
                return Reply::Refused;
            }
            let new = Resource {
                value,
                owner: Some(who),
                maker: Some(uid),
                ..Resource::default()
            };
            return Reply::Done(self.add(new));
        }
        if !self.all().any(|resource| call.touches(resource)) {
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
                Call::Delete(_) | Call::Cancel(_) | Call::Create { .. } => resource.finished = true,
            }
        }
        self.keep(|resource| kind.runs_once() || !resource.finished);
        reply
    }
}
