//! Reads a status from before `syncState`, which kept a part of the record in its conditions.

use crate::annotations::{self, READ_ONLY};
use crate::conditions::{ADVISORY, READY, Reason, SYNCED};
use crate::status::{Status, SyncState};
use crate::{Identity, Kind, StringMap};

impl Status {
    /// The status as this release would have written it. A newer one is left as it is.
    #[must_use]
    pub fn migrated(mut self, kind: Kind, annotations: &StringMap) -> Self {
        if self.sync_state.is_some() {
            return self;
        }
        let ready = self.condition(READY).cloned();
        let because = |reasons: &[Reason]| {
            let mut reasons = reasons.iter();
            reasons.any(|reason| {
                ready
                    .as_ref()
                    .is_some_and(|ready| ready.is_because(*reason))
            })
        };
        self.expired = because(&[Reason::Expired, Reason::OutcomeUnknown]);
        self.excluded = because(&[
            Reason::AlreadyExists,
            Reason::AlreadyOwned,
            Reason::SpecMismatch,
        ]);
        if !self.excluded && !annotations::is_set(annotations, READ_ONLY) {
            self.writer_of = Identity::recorded(kind, &self).and_then(|identity| identity.key);
        }
        // Nothing tells whether an adopted spec was filled in, and assuming so clears no field.
        self.filled_in = self.adopted;
        self.resource_id = self
            .resource_id
            .take()
            .or(self.detail("uuid").map(str::to_owned));
        self.sync_state = Some(match (self.holds(SYNCED), self.holds(ADVISORY)) {
            (true, false) => SyncState::Synced,
            (true, true) => SyncState::SyncedWithAdvisory,
            (false, _) => SyncState::Pending,
        });
        self
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn migrated(reason: &str, annotations: &[(&str, &str)]) -> Value {
        let holds = if reason == "Synced" { "True" } else { "False" };
        let condition = |name| json!({"type": name, "status": holds, "reason": reason});
        let arn = "arn:aws:batch:eu-west-1:111122223333:compute-environment/env";
        let status: Status = serde_json::from_value(json!({
            "ackResourceMetadata": {"arn": arn, "ownerAccountID": "", "region": ""},
            "conditions": [condition(SYNCED), condition(READY)],
            "uuid": "u-1",
        }))
        .unwrap();
        let annotations = annotations
            .iter()
            .map(|(key, value)| ((*key).to_owned(), (*value).to_owned()))
            .collect();
        let once = status.migrated(Kind::ComputeEnvironment, &annotations);
        assert_eq!(
            once.clone()
                .migrated(Kind::ComputeEnvironment, &StringMap::new()),
            once
        );
        let all = json!(once);
        json!(
            ["syncState", "writerOf", "excluded", "expired", "resourceID"].map(|field| &all[field])
        )
    }

    #[test]
    fn an_adopted_spec_counts_as_filled_in() {
        for adopted in [false, true] {
            let old = Status {
                adopted,
                ..Status::default()
            };
            let new = old.migrated(Kind::JobQueue, &StringMap::new());
            assert_eq!(new.filled_in, adopted);
        }
    }

    #[test]
    fn what_the_conditions_remembered_moves_to_the_record() {
        let read_only = [(READ_ONLY, "true")];
        for (reason, annotations, expected) in [
            (
                "Synced",
                &[][..],
                json!(["Synced", "env", null, null, "u-1"]),
            ),
            (
                "Synced",
                &read_only,
                json!(["Synced", null, null, null, "u-1"]),
            ),
            (
                "Throttled",
                &[],
                json!(["Pending", "env", null, null, "u-1"]),
            ),
            (
                "AWSRefused",
                &[],
                json!(["Pending", "env", null, null, "u-1"]),
            ),
            (
                "AlreadyOwned",
                &[],
                json!(["Pending", null, true, null, "u-1"]),
            ),
            (
                "OutcomeUnknown",
                &[],
                json!(["Pending", "env", null, true, "u-1"]),
            ),
        ] {
            assert_eq!(migrated(reason, annotations), expected, "{reason}");
        }
    }
}
