use ack_batch_api::Kind;
use ack_batch_api::annotations::{IGNORE_FIELD_DRIFT, READ_ONLY};
use ack_batch_aws::Observed;
use serde_json::{Value, json};

use super::{Case, MADE, Pairs, arn, strings};

/// A policy with these shares, as a spec and as AWS has it.
fn policy(decay: u32, shares: &[(&str, u32)]) -> Value {
    let share = |(id, weight): &(&str, u32)| json!({"shareIdentifier": id, "weightFactor": weight});
    let shares: Value = shares.iter().map(share).collect();
    json!({"fairsharePolicy": {"shareDecaySeconds": decay, "shareDistribution": shares}})
}

/// Reconciles each spec in turn against what AWS has then. Gives what the last puts down to AWS.
fn strayed(steps: &[(&Value, &Value, Pairs)]) -> String {
    let (mut status, mut paths) = (json!({}), Vec::new());
    for (spec, in_aws, annotations) in steps {
        let found = Observed {
            key: "it".to_owned(),
            arn: arn("scheduling-policy/it"),
            spec: (*in_aws).clone(),
            tags: strings(MADE),
            ..Observed::default()
        };
        let case = Case::new(Kind::SchedulingPolicy, spec, annotations, &status);
        let decision = case.finding(&[found]).decide();
        paths = decision
            .strayed
            .iter()
            .map(|it| it.path.to_string())
            .collect();
        let watches = annotations.contains(&(READ_ONLY, "true"));
        assert!(watches || decision.record.drifted == Some(!paths.is_empty()));
        status = json!(decision.record.into_status());
    }
    paths.join(" ").replace("fairsharePolicy.", "")
}

#[test]
fn only_a_value_that_aws_has_shown_can_drift() {
    let start = policy(60, &[("a", 2), ("b", 2)]);
    let slower = policy(90, &[("a", 2), ("b", 2)]);
    let heavier = policy(60, &[("a", 3), ("b", 2)]);
    let fewer = policy(60, &[("a", 2)]);
    let more = policy(60, &[("a", 2), ("b", 2), ("c", 2)]);
    let mut unset = start.clone();
    unset["fairsharePolicy"]["shareDecaySeconds"].take();
    for (spec, in_aws, expected) in [
        (&start, &start, ""),
        (&slower, &start, ""),
        (&fewer, &start, ""),
        (&more, &start, ""),
        (&unset, &start, ""),
        (&start, &slower, "shareDecaySeconds"),
        (&start, &fewer, "shareDistribution[b]"),
        (&start, &more, "shareDistribution[c]"),
        (&slower, &heavier, "shareDistribution[a].weightFactor"),
    ] {
        let (first, then) = ((&start, &start, &[][..]), (spec, in_aws, &[][..]));
        assert_eq!(strayed(&[first, then]), expected, "{spec} {in_aws}");
        // A write that fails is tried again, and is the same thing then.
        assert_eq!(strayed(&[first, then, then]), expected, "{spec} {in_aws}");
    }
    assert_eq!(strayed(&[(&start, &slower, &[])]), "");

    // An object that has only watched owns no field.
    let watching: Pairs = &[(READ_ONLY, "true")];
    for (spec, in_aws, expected) in [
        (&fewer, &start, ""),
        (&start, &more, "shareDistribution[c]"),
    ] {
        let steps = [
            (&start, &start, watching),
            (spec, in_aws, watching),
            (spec, in_aws, &[]),
        ];
        assert_eq!(strayed(&steps), expected);
    }

    let ignoring: Pairs = &[(IGNORE_FIELD_DRIFT, "fairsharePolicy.shareDecaySeconds")];
    for (spec, in_aws, expected) in [
        (&slower, &start, ""),
        (&start, &slower, "shareDecaySeconds"),
    ] {
        let steps = [
            (&start, &start, &[][..]),
            (spec, in_aws, ignoring),
            (spec, in_aws, &[]),
        ];
        assert_eq!(strayed(&steps), expected);
    }
}
