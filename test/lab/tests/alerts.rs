//! The alert rules that the chart renders, under Prometheus's own promtool.
//! `make test-alerts` installs that, and runs this.

use std::collections::BTreeSet;
use std::process::Command;

use lab::{Release, render_chart, repository_root};
use serde_json::{Value, json};

const TARGET: &str = r#"job="ack-batch-metrics", namespace="ack-system""#;
const LEADER: (&str, &str, &str) = ("ack_batch_leader", r#"pod="a""#, "1+0x60");

/// A metric, its labels, and its values minute by minute.
type Series = (&'static str, &'static str, &'static str);

/// An hour of some series, and the one alert that they fire, with the minute in which it begins.
type Case = (Vec<Series>, Option<(&'static str, u32)>);

fn cases() -> Vec<Case> {
    let objects = |labels| vec![LEADER, ("ack_batch_objects", labels, "2+0x60")];
    let reconciles = |failed| {
        let of = |result, values| ("ack_batch_reconciles_total", result, values);
        let well = of(r#"kind="Job", result="success""#, "0+70x60");
        vec![LEADER, well, of(r#"kind="Job", result="error""#, failed)]
    };
    let requests = |failed| {
        let (all, labels) = ("0+100x60", r#"op_id="SubmitJob""#);
        let errors = ("ack_outbound_api_requests_error_total", labels, failed);
        vec![
            LEADER,
            ("ack_outbound_api_requests_total", labels, all),
            errors,
        ]
    };
    let throttled = |values| vec![LEADER, ("ack_batch_aws_throttled_total", "", values)];
    let waits = |values| {
        let queue = r#"region="eu-west-1", queue="main""#;
        vec![
            LEADER,
            ("ack_batch_queue_oldest_runnable_seconds", queue, values),
        ]
    };
    let second = |values| vec![LEADER, ("ack_batch_leader", r#"pod="b""#, values)];
    vec![
        (vec![], Some(("AckBatchNoLeader", 5))),
        (
            vec![("ack_batch_leader", "", "1+0x9 0+0x50")],
            Some(("AckBatchNoLeader", 15)),
        ),
        (vec![("ack_batch_leader", "", "1+0x9 0+0x2 1+0x50")], None),
        (second("1+0x60"), Some(("AckBatchSeveralLeaders", 5))),
        (second("0+0x60"), None),
        (
            objects(r#"kind="JobQueue", condition="ACK.Terminal", status="True""#),
            Some(("AckBatchObjectsTerminal", 15)),
        ),
        (
            objects(r#"kind="Job", condition="ACK.Terminal", status="True""#),
            None,
        ),
        (
            objects(r#"kind="ServiceJob", condition="ACK.Terminal", status="True""#),
            None,
        ),
        (
            objects(r#"kind="Job", condition="ACK.Recoverable", status="True""#),
            Some(("AckBatchObjectsNotRecovering", 30)),
        ),
        (
            reconciles("0+30x60"),
            Some(("AckBatchReconcilesFailing", 16)),
        ),
        (reconciles("0+20x60"), None),
        (
            requests("0+30x60"),
            Some(("AckBatchAWSRequestsFailing", 16)),
        ),
        (requests("0+20x60"), None),
        (throttled("0+120x60"), Some(("AckBatchThrottled", 16))),
        (throttled("0+5x60"), None),
        (waits("3000+60x60"), Some(("AckBatchJobsWaiting", 16))),
        (waits("3000+60x12 0+60x47"), None),
    ]
}

/// A test for promtool: nothing fires before the minute, and from then on just that alert.
fn unit_test((series, alert): Case) -> Value {
    let input = series.into_iter().map(|(metric, labels, values)| {
        json!({"series": format!("{metric}{{{TARGET}, {labels}}}"), "values": values})
    });
    let checks = (0..=60).map(|minute| {
        let firing = alert.filter(|(_, from)| minute >= *from);
        let firing = firing
            .map(|(name, _)| json!({"labels": format!("{{alertname={name:?}}}"), "value": 1}));
        json!({
            "expr": r#"count by (alertname) (ALERTS{alertstate="firing"})"#,
            "eval_time": format!("{minute}m"),
            "exp_samples": Vec::from_iter(firing),
        })
    });
    let (input, checks): (Value, Value) = (input.collect(), checks.collect());
    json!({"interval": "1m", "input_series": input, "promql_expr_test": checks})
}

#[tokio::test]
async fn each_alert_fires_when_it_should_and_only_then() {
    let on = json!({"create": true});
    let values = json!({"metrics": {"service": on, "prometheusRule": on}});
    let objects = render_chart(&Release::default(), &values).await;
    let rules = objects.iter().find(|it| it["kind"] == "PrometheusRule");
    let rules = &rules.unwrap()["spec"];
    let named = rules["groups"][0]["rules"].as_array().unwrap();
    let named = named.iter().filter_map(|rule| rule["alert"].as_str());
    let fired = cases().into_iter().filter_map(|(_, alert)| Some(alert?.0));
    assert_eq!(named.collect::<BTreeSet<_>>(), fired.collect());

    let dir = tempfile::tempdir().unwrap();
    let tests: Vec<_> = cases().into_iter().map(unit_test).collect();
    let tests = json!({"rule_files": ["check"], "tests": tests});
    for (command, content) in [("check", rules), ("test", &tests)] {
        let file = dir.path().join(command);
        std::fs::write(&file, content.to_string()).unwrap();
        let mut promtool = Command::new(repository_root().join(".peers/promtool/bin/promtool"));
        let run = promtool.args([command, "rules"]).arg(file).status();
        assert!(run.expect("run `make test-alerts`").success());
    }
}
