use ack_batch_api::annotations::{
    ADOPTION_FIELDS, ADOPTION_POLICY, DELETION_POLICY, KEEP_REVISIONS,
};
use fastrand::Rng;

use super::*;
use crate::{Registering, Write, sieve};

const COUNT: i32 = 40;

fn spec(image: u8) -> Value {
    json!({"name": "it", "containerProperties": {"image": image.to_string()}})
}

fn history(rng: &mut Rng) -> Vec<Observed> {
    let tagged = rng.usize(1..60);
    let revision = |number| Observed {
        key: "it".to_owned(),
        arn: arn(&format!("job-definition/it:{number}")),
        revision: Some(number),
        spec: spec(rng.u8(..30)),
        details: serde_json::from_value(json!({"revision": number})).unwrap(),
        tags: strings(
            [MADE, &[OWNER], THEIRS]
                .get(rng.usize(..tagged))
                .unwrap_or(&&[("a", "b")][..]),
        ),
        ..Observed::default()
    };
    (1..=COUNT).map(revision).collect()
}

fn any_case(rng: &mut Rng) -> Case {
    let pin = json!({"name": "it", "revision": rng.i32(1..50).to_string()}).to_string();
    let mut annotations = vec![
        (
            ADOPTION_POLICY,
            ["adopt", "adopt-or-create"][rng.usize(..2)],
        ),
        (ADOPTION_FIELDS, &pin),
        (DELETION_POLICY, ["delete", "retain"][rng.usize(..2)]),
        (KEEP_REVISIONS, "2"),
    ];
    annotations.retain(|_| rng.bool());
    let (revision, owned) = (rng.i32(1..50), [(); 5].map(|()| rng.i32(1..50)));
    let record = json!({"revision": revision, "ownedRevisions": owned});
    let status = [
        json!({}),
        bound(&format!("job-definition/it:{revision}"), record),
    ];
    let mut case = Case::new(
        Kind::JobDefinition,
        &spec(rng.u8(..35)),
        &annotations,
        &status[rng.usize(..2)],
    );
    case.record.registering = (rng.u8(..4) == 0).then(|| Registering {
        since: jiff::Timestamp::UNIX_EPOCH,
        after: Some(rng.i32(1..COUNT)),
    });
    for (key, value) in case
        .record
        .annotation_changes(Kind::JobDefinition, &case.facts.annotations)
    {
        case.facts
            .annotations
            .extend(value.map(|value| (key.to_owned(), value)));
    }
    case.facts.deleting = rng.u8(..3) == 0;
    case
}

/// All of a decision that can reach AWS or the object.
fn effect(case: &Case) -> String {
    let mut decision = case.decide();
    if let Action::Write(write) = &mut decision.action
        && let Write::Deregister(revisions)
        | Write::Update {
            surplus: revisions, ..
        } = &mut **write
    {
        for it in revisions {
            (it.spec, it.details, it.tags) = Default::default();
        }
    }
    format!("{decision:?}")
}

#[test]
fn the_revisions_that_the_sieve_drops_change_no_decision() {
    let mut words = std::collections::BTreeSet::new();
    for seed in 0..1000 {
        let mut rng = Rng::with_seed(seed);
        let mut all = history(&mut rng);
        let case = any_case(&mut rng).finding(&all);
        let expected = effect(&case);
        words.insert(case.word());

        rng.shuffle(&mut all);
        let (sieve, mut kept) = (sieve(&case.facts, &case.record), Vec::new());
        all.chunks(7).for_each(|page| sieve.add(&mut kept, page));
        assert!(kept.iter().filter(|it| !it.spec.is_null()).count() <= 8);
        assert_eq!(effect(&case.finding(&kept)), expected, "seed {seed}");
    }
    for word in ["Revise", "Update", "Deregister", "Release", "Synced Synced"] {
        assert!(words.contains(word), "{word} is not among {words:?}");
    }
}
