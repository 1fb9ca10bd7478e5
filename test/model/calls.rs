//! The product's writes as AWS takes them, and AWS's replies as the product takes them.

use ack_batch_api::Kind;
use ack_batch_api::annotations::REFRESH;
use ack_batch_aws::lineage::Lineage;
use ack_batch_aws::{Created, Failure};
use ack_batch_service_controller::{Outcome, Shift, Write};

use crate::aws::{Resource, arn, error, index_of, job_id, value_in};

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
