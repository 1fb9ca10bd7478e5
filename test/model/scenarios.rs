//! Where each check starts, and what may happen in it. Faults of the controller may in all.

use ack_batch_api::Kind;
use ack_batch_api::annotations::{
    ADOPTED, ADOPTION_FIELDS, ADOPTION_POLICY, DELETION_POLICY, JOB_ID, READ_ONLY, REPLACEMENT,
};
use serde_json::{Value, json};

use crate::aws::{self, ENVIRONMENT, INVALID, NAME, REFUSED, Resource};
use crate::decisions::Object;
use crate::memo::Json;
use crate::world::Edit::{
    self, Cancel, Change, ChangeBadly, Create, Delete, EndReadOnly, Expire, Rebuild, Refresh,
    Replace, ReplaceWithMore, Restore, Retain, RetainNamespace, Revert, Set, TogglePolicy,
    Uncancel, Unrefresh,
};
use crate::world::Incident::{
    self, DaysPass, JobEnds, QueueIsDeleted, QueueIsMadeAgain, ResourceIsDeleted, StrangerCreates,
};

/// The UIDs, which make the second namespace's object the older.
const FIRST: u8 = 1;
const SECOND: u8 = 0;

pub struct Scenario {
    pub kind: Kind,
    /// What AWS has to begin with.
    pub existing: Option<Resource>,
    /// The users' manifests. One is applied at the start unless its user may `Create` it.
    pub files: [Option<Object>; 2],
    pub edits: [&'static [Edit]; 2],
    pub incidents: &'static [Incident],
}

fn file(uid: u8, annotations: Value, spec: Value) -> Object {
    Object {
        uid,
        generation: 1,
        deleting: false,
        finalizer: false,
        annotations: Json::of(annotations),
        spec: Json::of(spec),
        status: Json::empty(),
    }
}

fn alone(kind: Kind, edits: &'static [Edit], incidents: &'static [Incident]) -> Scenario {
    let files = [Some(file(FIRST, json!({}), aws::spec(kind, 1))), None];
    Scenario {
        kind,
        existing: None,
        files,
        edits: [edits, &[]],
        incidents,
    }
}

fn adopting(kind: Kind, annotations: Value, spec: Value) -> Scenario {
    Scenario {
        kind,
        existing: Some(Resource {
            value: 1,
            has_team_tag: true,
            ..Resource::default()
        }),
        files: [Some(file(FIRST, annotations, spec)), None],
        edits: [
            &[Change, ChangeBadly, Revert, Replace, Restore, Delete],
            &[],
        ],
        incidents: &[ResourceIsDeleted, StrangerCreates],
    }
}

/// An older object in another namespace comes to point at what the first has adopted.
fn contested(kind: Kind, first: Value, second: Value, edits: &'static [Edit]) -> Scenario {
    let mut scenario = adopting(kind, first, aws::spec(kind, 1));
    scenario.files[1] = Some(file(SECOND, second, aws::spec(kind, 1)));
    Scenario {
        edits: [&[Replace, Restore, Delete], edits],
        incidents: &[],
        ..scenario
    }
}

fn adopted_job() -> Value {
    json!({ADOPTED: "true", ADOPTION_FIELDS: json!({"jobID": aws::job_id(1)}).to_string()})
}

pub fn submitting_a_job() -> Scenario {
    let incidents = &[JobEnds, DaysPass, QueueIsDeleted, QueueIsMadeAgain];
    alone(
        Kind::Job,
        &[Change, Revert, Replace, Restore, Delete, RetainNamespace],
        incidents,
    )
}

pub fn adopting_a_job() -> Scenario {
    let scenario = adopting(Kind::Job, adopted_job(), aws::spec(Kind::Job, 1));
    Scenario {
        edits: [&[Replace, Restore, Delete], &[]],
        incidents: &[JobEnds, DaysPass],
        ..scenario
    }
}

pub fn cancelling_a_job() -> Scenario {
    let edits = &[Cancel, Uncancel, Expire, Replace, Restore, Delete];
    alone(Kind::Job, edits, &[JobEnds])
}

pub fn cancelling_a_watched_job() -> Scenario {
    let mut annotations = adopted_job();
    annotations[READ_ONLY] = json!("true");
    Scenario {
        edits: [&[Cancel, Uncancel, EndReadOnly, Expire, Restore], &[]],
        incidents: &[JobEnds],
        ..adopting(Kind::Job, annotations, aws::spec(Kind::Job, 1))
    }
}

pub fn creating_an_environment() -> Scenario {
    let edits = &[
        Change,
        ChangeBadly,
        Revert,
        Replace,
        Restore,
        Delete,
        Retain,
        RetainNamespace,
    ];
    alone(ENVIRONMENT, edits, &[ResourceIsDeleted, StrangerCreates])
}

pub fn revising_a_definition() -> Scenario {
    alone(
        Kind::JobDefinition,
        &[Change, Revert, Replace, Restore, Delete, RetainNamespace],
        &[StrangerCreates],
    )
}

pub fn creating_what_it_may_adopt() -> Scenario {
    let annotations = json!({ADOPTION_POLICY: "adopt-or-create", DELETION_POLICY: "delete"});
    Scenario {
        existing: None,
        edits: [&[Replace, Restore, Delete], &[]],
        ..adopting(ENVIRONMENT, annotations, aws::spec(ENVIRONMENT, 1))
    }
}

pub fn filling_in_a_spec() -> Scenario {
    adopting(
        ENVIRONMENT,
        json!({ADOPTION_POLICY: "adopt", DELETION_POLICY: "delete"}),
        json!({"name": NAME}),
    )
}

pub fn replacing_a_filled_in_spec() -> Scenario {
    Scenario {
        edits: [&[Replace, ReplaceWithMore, Restore], &[]],
        incidents: &[],
        ..filling_in_a_spec()
    }
}

pub fn adopting_with_a_spec() -> Scenario {
    adopting(
        ENVIRONMENT,
        json!({ADOPTION_POLICY: "adopt", DELETION_POLICY: "delete"}),
        aws::spec(ENVIRONMENT, 1),
    )
}

pub fn claiming_an_adopted_environment() -> Scenario {
    let second = json!({ADOPTED: "true", DELETION_POLICY: "delete"});
    contested(
        ENVIRONMENT,
        json!({ADOPTED: "true"}),
        second,
        &[Create, Change, Delete],
    )
}

pub fn claiming_what_was_only_watched() -> Scenario {
    let second = json!({ADOPTED: "true", READ_ONLY: "true", DELETION_POLICY: "delete"});
    contested(
        ENVIRONMENT,
        json!({ADOPTION_POLICY: "adopt"}),
        second,
        &[EndReadOnly, Change, Delete],
    )
}

pub fn claiming_an_adopted_job() -> Scenario {
    let second = json!({JOB_ID: aws::job_id(1), ADOPTED: "true", DELETION_POLICY: "delete"});
    contested(Kind::Job, adopted_job(), second, &[Create, Cancel, Delete])
}

pub fn denying_a_job() -> Scenario {
    alone(
        Kind::Job,
        &[TogglePolicy, Cancel, Restore, Delete],
        &[JobEnds],
    )
}

pub fn denying_an_environment() -> Scenario {
    alone(ENVIRONMENT, &[TogglePolicy, Change, Retain, Delete], &[])
}

/// The older object starts with a spec that AWS refuses.
pub fn creating_one_name_twice() -> Scenario {
    let mut scenario = alone(ENVIRONMENT, &[Delete], &[]);
    scenario.files[1] = Some(file(SECOND, json!({}), aws::spec(ENVIRONMENT, REFUSED)));
    scenario.edits[1] = &[Change, Delete];
    scenario
}

/// An environment that the object has made, and that has a queue and a job.
fn serving(annotations: Value, edits: &'static [Edit]) -> Scenario {
    let has_made = annotations.get(ADOPTION_POLICY).is_none();
    Scenario {
        existing: Some(Resource {
            value: 1,
            is_managed: true,
            owner: has_made.then_some(0),
            maker: has_made.then_some(FIRST),
            ..Resource::default()
        }),
        files: [
            Some(Object {
                finalizer: has_made,
                ..file(FIRST, annotations, aws::managed(1))
            }),
            None,
        ],
        ..alone(ENVIRONMENT, edits, &[])
    }
}

pub fn refreshing_in_place() -> Scenario {
    serving(json!({}), &[Refresh, Unrefresh, Replace, Restore, Rebuild])
}

pub fn rolling_out_edits() -> Scenario {
    serving(
        json!({REPLACEMENT: "blue-green"}),
        &[Set(1), Set(2), Set(3), Delete],
    )
}

pub fn rolling_out_bad_edits() -> Scenario {
    serving(
        json!({REPLACEMENT: "blue-green"}),
        &[Set(1), Set(INVALID), Set(REFUSED), Delete],
    )
}

pub fn rolling_out_a_refresh() -> Scenario {
    let annotations = json!({REPLACEMENT: "blue-green", DELETION_POLICY: "delete"});
    serving(annotations, &[Refresh, Unrefresh, Rebuild])
}

pub fn rolling_out_what_was_adopted() -> Scenario {
    let annotations = json!({REPLACEMENT: "blue-green", ADOPTION_POLICY: "adopt"});
    serving(
        annotations,
        &[Set(1), Set(2), Set(3), Replace, Restore, Rebuild],
    )
}
