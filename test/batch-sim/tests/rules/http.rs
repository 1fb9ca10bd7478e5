use std::time::Duration;

use batch_sim::{
    ACCOUNT, Effect, Fault, Options, REGION, Simulator, access_key_for, fixtures, iam_actions,
};
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use crate::{TICK, estate, paused, paused_with, with};

async fn open(sim: &Simulator, key: &str, target: &str, body: &str) -> TcpStream {
    let mut stream = TcpStream::connect(sim.url().trim_start_matches("http://"))
        .await
        .unwrap();
    let request = format!(
        "{target} HTTP/1.1\r\nHost: sim\r\nConnection: close\r\nContent-Length: {}\r\n\
         Authorization: AWS4-HMAC-SHA256 Credential={key}/20250101/{REGION}/batch/aws4_request\r\n\r\n{body}",
        body.len()
    );
    stream.write_all(request.as_bytes()).await.unwrap();
    stream
}

/// The whole reply, which is empty if the connection was cut.
async fn reply(mut stream: TcpStream) -> String {
    let mut reply = String::new();
    stream.read_to_string(&mut reply).await.unwrap();
    reply
}

async fn submit(sim: &Simulator, name: &str) -> TcpStream {
    open(
        sim,
        "key",
        "POST /v1/submitjob",
        &fixtures::job(name, "main", "hello").to_string(),
    )
    .await
}

async fn assume_role(sim: &Simulator) -> String {
    let form = "Action=AssumeRole&RoleArn=arn%3Aaws%3Aiam%3A%3A444455556666%3Arole%2Fteam&RoleSessionName=test";
    let xml = reply(open(sim, "key", "POST /", form).await).await;
    xml.split_once("<AccessKeyId>")
        .unwrap()
        .1
        .split_once('<')
        .unwrap()
        .0
        .to_owned()
}

#[tokio::test]
async fn each_effect_answers_and_applies_as_it_says() {
    let cases = [
        (
            Effect::Throttle,
            Some(429),
            "TooManyRequestsException",
            false,
        ),
        (Effect::ServerError, Some(500), "ServerException", false),
        (
            Effect::ServerErrorAfterApply,
            Some(500),
            "ServerException",
            true,
        ),
        (
            Effect::AccessDenied,
            Some(403),
            "not authorized to perform: batch:SubmitJob",
            false,
        ),
        (
            Effect::ClientError("no way".to_owned()),
            Some(400),
            "no way, RequestId: ",
            false,
        ),
        (Effect::SlowReply(TICK), Some(200), "jobId", true),
        (Effect::LostReply, None, "", true),
    ];
    for (effect, status, text, applied) in cases {
        let sim = paused().await;
        estate(&sim);
        let fault = sim.inject(Fault::on("SubmitJob").times(1).effect(effect));
        let first = reply(submit(&sim, "j").await).await;
        assert!(first.contains(text), "{first}");
        assert_eq!(first.get(9..12).map(|code| code.parse().unwrap()), status);
        assert_eq!(
            (sim.writes()[0].status, sim.writes()[0].applied),
            (status, applied)
        );
        assert_eq!(sim.jobs().len(), usize::from(applied));
        assert!(reply(submit(&sim, "j").await).await.contains("200 OK"));
        assert_eq!((fault.hits(), sim.count("SubmitJob")), (1, 2));
    }
}

#[tokio::test]
async fn a_hang_marks_the_exact_point_and_ends_with_the_simulator() {
    for (effect, jobs) in [(Effect::HangBefore, 0), (Effect::HangAfter, 1)] {
        let sim = paused().await;
        estate(&sim);
        let fault = sim.inject(Fault::on_any_write().effect(effect));
        let stream = submit(&sim, "j").await;
        fault.wait_for_hit().await;
        assert_eq!((sim.jobs().len(), sim.count("SubmitJob")), (jobs, 1));
        drop(sim);
        assert_eq!(reply(stream).await, "");
    }
}

#[tokio::test]
async fn a_delayed_request_is_applied_after_its_client_has_left() {
    let sim = paused().await;
    estate(&sim);
    let fault = sim.inject(Fault::on("SubmitJob").effect(Effect::Delay(TICK)));
    let stream = submit(&sim, "j").await;
    fault.wait_for_hit().await;
    drop(stream);
    let applied = async {
        while sim.jobs().is_empty() {
            tokio::time::sleep(TICK / 10).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(10), applied)
        .await
        .unwrap();
}

#[tokio::test]
async fn a_fault_can_be_narrowed_and_removed() {
    let sim = paused().await;
    estate(&sim);
    sim.inject(Fault::on_any().probability(0.0));
    let fault = sim.inject(Fault::on_any().body_contains("doomed").after(1));
    for name in ["doomed", "fine", "doomed"] {
        reply(submit(&sim, name).await).await;
    }
    fault.remove();
    reply(submit(&sim, "doomed").await).await;
    let applied: Vec<_> = sim
        .requests()
        .iter()
        .map(|request| request.applied)
        .collect();
    assert_eq!(applied, [true, true, false, true]);
}

#[tokio::test]
async fn requests_beyond_the_rate_are_throttled() {
    let sim = paused_with(Options {
        requests_per_second: Some(1),
        ..Options::default()
    })
    .await;
    for _ in 0..10 {
        reply(open(&sim, "key", "POST /v1/describejobqueues", "{}").await).await;
    }
    let requests = sim.requests();
    assert!(requests[0].applied && requests.iter().any(|request| request.status == Some(429)));
    assert!(sim.writes().is_empty());
}

#[tokio::test]
async fn tag_calls_are_logged_with_their_path_and_query() {
    let sim = paused().await;
    let request = with(
        fixtures::consumable_resource("r"),
        json!({"tags": {"a b": "1", "c/d": "2", "e": "3"}}),
    );
    let arn = sim.create("CreateConsumableResource", request);
    let path = format!("/v1/tags/{}", arn.replace(':', "%3A").replace('/', "%2F"));
    reply(
        open(
            &sim,
            "key",
            &format!("DELETE {path}?tagKeys=a%20b&tagKeys=c%2Fd"),
            "",
        )
        .await,
    )
    .await;
    assert!(
        reply(open(&sim, "key", &format!("GET {path}"), "").await)
            .await
            .ends_with(r#"{"tags":{"e":"3"}}"#)
    );
    assert_eq!(
        sim.writes()[0].body,
        json!({"resourceArn": arn, "tagKeys": ["a b", "c/d"]})
    );
}

#[tokio::test]
async fn credentials_decide_the_account() {
    let sim = paused().await;
    let assumed = assume_role(&sim).await;
    let body = fixtures::consumable_resource("r").to_string();
    for (key, account) in [
        ("key", ACCOUNT),
        (&assumed, "444455556666"),
        (&access_key_for("777788889999"), "777788889999"),
    ] {
        let identity = reply(open(&sim, key, "POST /", "Action=GetCallerIdentity").await).await;
        assert!(
            identity.contains(&format!("<Account>{account}</Account>")),
            "{identity}"
        );
        reply(open(&sim, key, "POST /v1/createconsumableresource", &body).await).await;
        assert_eq!(sim.at(account, REGION).live_resources().len(), 1);
    }
    assert_eq!(
        sim.writes()[1].role.as_deref(),
        Some("arn:aws:iam::444455556666:role/team")
    );
}

#[tokio::test]
async fn expired_credentials_are_refused() {
    let sim = paused_with(Options {
        credential_lifetime: Duration::ZERO,
        ..Options::default()
    })
    .await;
    let key = assume_role(&sim).await;
    let refusal = reply(open(&sim, &key, "POST /v1/describejobqueues", "{}").await).await;
    assert!(
        refusal.contains("403") && refusal.contains("ExpiredTokenException"),
        "{refusal}"
    );
}

#[test]
fn iam_actions_include_what_a_request_implies() {
    let tagged = with(
        fixtures::ec2_environment("a"),
        json!({"tags": {"team": "blue"}}),
    );
    assert_eq!(
        iam_actions("CreateComputeEnvironment", &tagged),
        [
            "batch:CreateComputeEnvironment",
            "batch:TagResource",
            "iam:PassRole"
        ]
    );
    assert_eq!(
        iam_actions("TerminateJobs", &Value::Null),
        ["batch:TerminateJob"]
    );
    assert_eq!(iam_actions("AssumeRole", &Value::Null), ["sts:AssumeRole"]);
}
