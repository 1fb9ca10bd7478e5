//! Conditions: their types, and the fixed words that give their reasons.

use std::fmt;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub const TERMINAL: &str = "ACK.Terminal";
pub const RECOVERABLE: &str = "ACK.Recoverable";
pub const SYNCED: &str = "ACK.ResourceSynced";
pub const READY: &str = "Ready";
pub const REFERENCES_RESOLVED: &str = "ACK.ReferencesResolved";
pub const ADVISORY: &str = "ACK.Advisory";
pub const ADOPTED: &str = "ACK.Adopted";
pub const COMPLETE: &str = "Complete";
pub const FAILED: &str = "Failed";
pub const STALLED: &str = "Stalled";

const LONGEST_MESSAGE: usize = 4096;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Condition {
    /// What the condition is about.
    pub r#type: String,
    /// True, False or Unknown.
    pub status: String,
    /// The cause, as one fixed word.
    #[serde(default)]
    pub reason: String,
    /// The cause in full, and the way out.
    #[serde(default)]
    pub message: String,
    /// When the status last changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>", extend("format" = "date-time"))]
    pub last_transition_time: Option<Timestamp>,
}

impl Condition {
    pub fn new(r#type: &str, holds: bool, note: &Note) -> Self {
        Self {
            r#type: r#type.to_owned(),
            status: if holds { "True" } else { "False" }.to_owned(),
            reason: note.reason.to_string(),
            message: shorten(&note.message, LONGEST_MESSAGE),
            last_transition_time: None,
        }
    }

    pub fn is_true(&self) -> bool {
        self.status == "True"
    }

    pub fn is_because(&self, reason: Reason) -> bool {
        self.reason == reason.word()
    }
}

/// Says a Terminal condition again as `Stalled`, which is how kstatus tells a failure. It goes
/// last, so that the others keep their places.
pub fn with_stalled(mut conditions: Vec<Condition>) -> Vec<Condition> {
    let terminal = conditions.iter().find(|it| it.r#type == TERMINAL);
    conditions.extend(terminal.cloned().map(|terminal| Condition {
        r#type: STALLED.to_owned(),
        ..terminal
    }));
    conditions
}

/// Dates each condition: `now` if its status is new, and otherwise as before.
pub fn stamp(conditions: &mut [Condition], before: &[Condition], now: Timestamp) {
    for condition in conditions {
        let same =
            |old: &&Condition| old.r#type == condition.r#type && old.status == condition.status;
        let since = before
            .iter()
            .find(same)
            .and_then(|old| old.last_transition_time);
        condition.last_transition_time = since.or(Some(whole_seconds(now)));
    }
}

pub fn whole_seconds(time: Timestamp) -> Timestamp {
    Timestamp::from_second(time.as_second()).unwrap_or(time)
}

/// Cuts text to `bytes`, and makes its control characters visible rather than active.
pub fn shorten(text: &str, bytes: usize) -> String {
    let mut plain = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_control() {
            plain.extend(character.escape_default());
        } else {
            plain.push(character);
        }
    }
    if plain.len() > bytes {
        plain.truncate(plain.floor_char_boundary(bytes.saturating_sub(3)));
        plain.push_str("...");
    }
    plain
}

/// Joins the first few items, and counts the rest.
pub fn list<T: fmt::Display>(items: impl IntoIterator<Item = T>) -> String {
    let mut items = items.into_iter();
    let shown: Vec<_> = items
        .by_ref()
        .take(20)
        .map(|item| item.to_string())
        .collect();
    match items.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// A reason and its message.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Note {
    pub reason: Reason,
    pub message: String,
}

macro_rules! reasons {
    ($($reason:ident)*) => {
        /// docs/reference/conditions.md explains each of these.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Reason { $($reason,)* }

        impl Reason {
            pub const ALL: &[Self] = &[$(Self::$reason,)*];

            pub fn word(self) -> &'static str {
                match self { $(Self::$reason => stringify!($reason),)* }
            }
        }
    };
}

reasons! {
    Synced Resolved Adopted Creating Updating Deleting Draining InUse Paused NotAllowed
    Submitting Submitted InProgress Succeeded Failed Expired OutcomeUnknown
    InvalidAnnotation InvalidSpec InvalidIdentifier InvalidTarget UnknownKind
    NotFound AmbiguousName AlreadyExists AlreadyOwned SpecMismatch TargetNameTaken
    ImmutableField UpdateIgnored ResourceInvalid UnsupportedFields
    ReferenceNotReady DependencyNotReady NamespaceForbidden
    RoleUnavailable AccountMismatch RegionMismatch
    AccessDenied Throttled AWSRefused AWSUnavailable KubernetesError
    Drifted NewerRevision FieldNotCleared RequestChanged
    Scanned DryRun LimitReached AdoptionFailed AlreadyAdopted EditIgnored
    JobBlocked Cancelling CancelRefused TTLIgnored
    RollingOut RolledOut RolloutFailed LineageLost NotRetired NewerImage RefreshIgnored RefreshUnconfirmed
    PolicyDenied ReferenceUnavailable
}

impl Reason {
    pub fn because(self, message: impl Into<String>) -> Note {
        Note {
            reason: self,
            message: message.into(),
        }
    }

    /// Whether the very next try may well succeed, though nobody has done anything.
    pub fn is_transient(self) -> bool {
        matches!(
            self,
            Self::Throttled | Self::AWSUnavailable | Self::KubernetesError
        )
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.word())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_is_cut_between_characters_and_stays_text() {
        assert_eq!(shorten("ééééé", 8), "éé...");
        assert_eq!(shorten("a\u{1b}[2J\n", 50), "a\\u{1b}[2J\\n");
    }

    #[test]
    fn only_a_change_of_status_moves_the_time() {
        let at = |second| Timestamp::from_second(second).unwrap();
        let mut before = [
            Condition::new(SYNCED, false, &Reason::Creating.because("")),
            Condition::new(READY, false, &Reason::Creating.because("")),
        ];
        stamp(&mut before, &[], at(1));
        let mut after = [
            Condition::new(SYNCED, true, &Reason::InProgress.because("")),
            Condition::new(READY, false, &Reason::InProgress.because("")),
        ];
        stamp(&mut after, &before, at(2));
        assert_eq!(
            after.map(|c| c.last_transition_time),
            [Some(at(2)), Some(at(1))]
        );
    }
}
