use ack_batch_api::StringMap;
use ack_batch_api::annotations::{self, SubmitIntent};
use jiff::SignedDuration;
use serde_json::json;

use super::*;

const OWNER: &str = "default/ns/it";
const UID: &str = "uid-1";

struct Case {
    kind: Kind,
    spec: Value,
    settings: Settings,
    status: Status,
    identity: Identity,
    found: Vec<Observed>,
}

impl Case {
    fn new(kind: Kind, spec: Value, annotations: &[(&str, &str)], found: Vec<Observed>) -> Self {
        Self {
            kind,
            spec,
            settings: Settings::parse(&strings(annotations)).unwrap(),
            status: Status::default(),
            identity: Identity::default(),
            found,
        }
    }

    fn facts(&self) -> Facts<'_> {
        Facts {
            kind: self.kind,
            spec: &self.spec,
            unresolved: &[],
            settings: &self.settings,
            status: &self.status,
            identity: &self.identity,
            found: &self.found,
            owner: OWNER,
            uid: UID,
            place: "here",
            rival: None,
            now: Timestamp::UNIX_EPOCH,
            patience: Duration::from_secs(30),
        }
    }
}

fn strings(pairs: &[(&str, &str)]) -> StringMap {
    pairs
        .iter()
        .map(|(key, value)| ((*key).to_owned(), (*value).to_owned()))
        .collect()
}

fn word(step: &Step) -> String {
    match step {
        Step::Report(verdict) => format!("{:?} {}", verdict.health, verdict.note.reason),
        Step::Change(_) => "Change".to_owned(),
        other => format!("{other:?}"),
    }
}

#[test]
fn the_table_of_adoption_and_existence() {
    let queue = |tags: &[(&str, &str)]| {
        vec![Observed {
            spec: json!({"name": "it", "priority": 1}),
            tags: strings(tags),
            ..Observed::default()
        }]
    };
    let adopt = (ADOPTION_POLICY, "adopt");
    let either = (ADOPTION_POLICY, "adopt-or-create");
    let adopted = (annotations::ADOPTED, "true");
    let read_only = (READ_ONLY, "true");
    let no_update = (annotations::MANAGEMENT_POLICIES, "Delete");
    let (made, rebuilt) = (
        [(tags::OWNER, OWNER), (tags::UID, UID)],
        [(tags::OWNER, OWNER), (tags::UID, "old")],
    );
    let theirs = [(tags::OWNER, "other/ns/it")];
    let (same, edited, bare) = (json!({"priority": 1}), json!({"priority": 2}), json!({}));

    for (annotations, spec, found, expected, marked) in [
        (&[][..], &same, vec![], "Create", false),
        (&[], &same, queue(&[]), "Terminal AlreadyExists", false),
        (&[], &edited, queue(&made), "Change", false),
        (&[], &same, queue(&rebuilt), "Synced Synced", true),
        (&[adopt], &same, vec![], "Recoverable NotFound", false),
        (&[adopt], &bare, queue(&[]), "Fill", true),
        (&[adopt], &same, queue(&[]), "Synced Synced", true),
        (
            &[adopt],
            &edited,
            queue(&[]),
            "Terminal SpecMismatch",
            false,
        ),
        (&[adopt], &edited, queue(&rebuilt), "Change", true),
        (
            &[adopt, read_only],
            &edited,
            queue(&theirs),
            "Synced Synced",
            false,
        ),
        (&[either], &same, vec![], "Create", false),
        (&[either], &edited, queue(&[]), "Change", true),
        (
            &[either],
            &same,
            queue(&theirs),
            "Terminal AlreadyOwned",
            false,
        ),
        (
            &[adopted, either],
            &same,
            vec![],
            "Terminal NotFound",
            false,
        ),
        (&[adopted, adopt], &edited, queue(&[]), "Change", true),
        (
            &[adopted, no_update],
            &edited,
            queue(&[]),
            "Synced Synced",
            true,
        ),
        (&[no_update], &same, vec![], "Blocked NotAllowed", false),
        (&[read_only], &same, vec![], "Recoverable NotFound", false),
    ] {
        let case = Case::new(Kind::JobQueue, spec.clone(), annotations, found);
        let decision = decide(&case.facts());
        assert_eq!(
            (word(&decision.step).as_str(), decision.adopted),
            (expected, marked),
            "{annotations:?} {spec}"
        );
    }
}

fn revision(number: i32, image: &str, tags: &[(&str, &str)]) -> Observed {
    Observed {
        revision: Some(number),
        spec: json!({"containerProperties": {"image": image}}),
        tags: strings(tags),
        ..Observed::default()
    }
}

#[test]
fn without_a_status_the_current_revision_is_ours_or_equal() {
    let ours = [(tags::OWNER, OWNER)];
    for (found, pinned, expected) in [
        (
            vec![
                revision(3, "c", &[]),
                revision(1, "a", &[]),
                revision(2, "a", &[]),
            ],
            None,
            2,
        ),
        (
            vec![
                revision(1, "a", &[]),
                revision(2, "b", &ours),
                revision(3, "c", &[]),
            ],
            None,
            2,
        ),
        (vec![revision(1, "b", &[]), revision(2, "c", &[])], None, 2),
        (
            vec![revision(1, "a", &[]), revision(2, "a", &[])],
            Some(1),
            1,
        ),
        (
            vec![revision(1, "b", &ours), revision(2, "a", &ours)],
            Some(1),
            2,
        ),
    ] {
        let mut case = Case::new(Kind::JobDefinition, revision(0, "a", &[]).spec, &[], found);
        case.identity.revision = pinned;
        assert_eq!(
            revisions::current(&case.facts()).unwrap().revision,
            Some(expected)
        );
    }
}

#[test]
fn an_unclear_job_is_submitted_again_only_while_a_search_is_proof() {
    for (hours, settled, expected) in [
        (1, false, "Settling Submitting"),
        (1, true, "Create"),
        (25, true, "Terminal OutcomeUnknown"),
    ] {
        let intent = SubmitIntent {
            name: "it".to_owned(),
            queue: "q".to_owned(),
            uid: UID.to_owned(),
            account: String::new(),
            region: String::new(),
            at: Timestamp::UNIX_EPOCH,
            first: Some(Timestamp::UNIX_EPOCH - SignedDuration::from_hours(hours)),
        };
        let case = Case::new(Kind::Job, json!({}), &[], vec![]);
        assert_eq!(
            word(&jobs::not_found_after(
                &intent,
                &case.facts(),
                settled,
                true
            )),
            expected
        );
    }
}
