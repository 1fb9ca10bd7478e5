//! The actions, as flags and reports name them.

use std::sync::LazyLock;

use ack_batch_aws::Effect;
use ack_batch_service_controller::PlannedAction;
use clap::ValueEnum;
use clap::builder::PossibleValue;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Action {
    Nothing,
    Create,
    TagsOnly,
    InPlace,
    NewRevision,
    ReplacesInstances,
    BlueGreen,
    SubmitsJob,
    CancelsJob,
    Releases,
    Deletes,
    Refused,
}

impl Action {
    /// In the order of the summary.
    pub const ALL: [Self; 12] = [
        Self::Nothing,
        Self::Create,
        Self::TagsOnly,
        Self::InPlace,
        Self::NewRevision,
        Self::ReplacesInstances,
        Self::BlueGreen,
        Self::SubmitsJob,
        Self::CancelsJob,
        Self::Releases,
        Self::Deletes,
        Self::Refused,
    ];

    pub fn of(action: &PlannedAction) -> Self {
        match action {
            PlannedAction::Nothing => Self::Nothing,
            PlannedAction::Create => Self::Create,
            PlannedAction::TagsOnly => Self::TagsOnly,
            PlannedAction::Update(Effect::InPlace) => Self::InPlace,
            PlannedAction::Update(Effect::NewRevision) => Self::NewRevision,
            PlannedAction::Update(Effect::ReplacesInstances) => Self::ReplacesInstances,
            PlannedAction::BlueGreen => Self::BlueGreen,
            PlannedAction::Submit => Self::SubmitsJob,
            PlannedAction::Cancel => Self::CancelsJob,
            PlannedAction::Releases => Self::Releases,
            PlannedAction::Deletes => Self::Deletes,
            PlannedAction::Refused(_) => Self::Refused,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Nothing => "nothing",
            Self::Create => "create",
            Self::TagsOnly => "tags-only",
            Self::InPlace => "in-place",
            Self::NewRevision => "new-revision",
            Self::ReplacesInstances => "replaces-instances",
            Self::BlueGreen => "blue-green",
            Self::SubmitsJob => "submits-job",
            Self::CancelsJob => "cancels-job",
            Self::Releases => "releases",
            Self::Deletes => "deletes",
            Self::Refused => "refused",
        }
    }

    pub(super) fn in_words(self) -> String {
        match self {
            Self::BlueGreen => self.name().to_owned(),
            _ => self.name().replace("-job", " a job").replace('-', " "),
        }
    }

    pub(super) fn is_grave(self) -> bool {
        matches!(
            self,
            Self::ReplacesInstances | Self::CancelsJob | Self::Deletes | Self::Refused
        )
    }
}

/// What `--fail-on` takes.
#[derive(Clone, Copy)]
pub(super) enum Failure {
    Action(Action),
    Uncertain,
}

impl ValueEnum for Failure {
    fn value_variants<'a>() -> &'a [Self] {
        static ALL: LazyLock<Vec<Failure>> = LazyLock::new(|| {
            let actions = Action::ALL[1..].iter().copied().map(Failure::Action);
            actions.chain([Failure::Uncertain]).collect()
        });
        &ALL
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(PossibleValue::new(match self {
            Self::Action(action) => action.name(),
            Self::Uncertain => "uncertain",
        }))
    }
}
