//! Replies that are not AWS's, or that lead nowhere.

use batch_sim::{Effect, Fault, Simulator, fixtures};
use lab::Cli;
use serde_json::json;

use crate::world::*;

fn page(status: u16, body: &str) -> Effect {
    Effect::Foreign(status, body.to_owned())
}

#[tokio::test]
async fn a_reply_that_is_not_aws_s_is_an_outage() {
    let world = World::start().await;
    world.seed();
    let (aws, ns) = (&world.aws, &world.ns);
    let jobs = (0..8).map(|number| {
        let spec = json!({"jobQueue": "queue", "jobDefinition": "def"});
        ("Job", format!("job-{number}"), spec)
    });
    let others = [
        ("SchedulingPolicy", "policy".to_owned(), json!({})),
        (
            "ConsumableResource",
            "licence".to_owned(),
            json!({"totalQuantity": 1}),
        ),
    ];
    let objects: Vec<_> = jobs.chain(others).collect();
    for (kind, name, spec) in &objects {
        ns.create(object(kind, name, spec.clone())).await;
    }
    for (status, body) in [
        (404, r#"{"message": "Not Found"}"#),
        (403, "<html>Blocked</html>"),
        (
            200,
            r#"{"success": false, "errors": ["blocked by policy"]}"#,
        ),
    ] {
        for (kind, name, _) in &objects {
            ns.synced(kind, name).await;
        }
        world.clear_logs();
        let fault = aws.inject(Fault::on_any().effect(page(status, body)));
        for (kind, name, _) in &objects {
            let message = ns
                .because(kind, name, "ACK.Recoverable", "AWSUnavailable")
                .await;
            assert!(
                message.contains(&format!("(HTTP {status}) is not AWS's")),
                "{message}"
            );
        }
        fault.remove();
        assert_eq!(world.writes(), [""; 0]);
    }
    for (kind, name, _) in &objects {
        ns.synced(kind, name).await;
    }

    // It says nothing of whether the job was taken, so the job is searched for first.
    aws.inject(
        Fault::on("SubmitJob")
            .effect(page(400, "Bad Request"))
            .times(1),
    );
    ns.create(object("Job", "unclear", objects[0].2.clone()))
        .await;
    ns.synced("Job", "unclear").await;
    let mut calls: Vec<_> = aws.requests().into_iter().map(|it| it.operation).collect();
    calls.retain(|it| it == "SubmitJob" || it == "ListJobs");
    calls.dedup();
    assert!(
        calls.ends_with(&["SubmitJob", "ListJobs", "SubmitJob"].map(String::from)),
        "{calls:?}"
    );
    assert_eq!(aws.jobs().len(), 9);
}

#[tokio::test]
async fn a_foreign_page_takes_one_call_however_many_jobs_were_asked_for() {
    let aws = Simulator::start().await.unwrap();
    seed(&aws);
    for _ in 0..20 {
        aws.create("SubmitJob", fixtures::job("job", "queue", "def"));
    }
    let cli = Cli::new(BINARY, &aws.url());
    let jobs = cli.run(&["export", "--kind=Job"]).await.succeeded();
    for status in [404, 200] {
        aws.clear_faults();
        aws.clear_log();
        aws.inject(Fault::on_any().effect(page(status, "<html></html>")));
        let error = cli.run_with_stdin(&["plan", "-f-"], &jobs).await.failed();
        assert!(error.contains("is not AWS's"), "{error}");
        assert_eq!(aws.count("DescribeJobs"), 1);
    }
}

#[tokio::test]
async fn a_repeated_token_ends_the_paging_and_shows_on_the_object() {
    let world = World::start().await;
    world.seed();
    let (aws, ns) = (&world.aws, &world.ns);
    let adopted = [("JobQueue", "queue"), ("JobDefinition", "def")];
    for (kind, name) in adopted {
        ns.adopt(kind, name, json!({"nameOrID": name})).await;
    }
    let repeat = |fault: Fault| aws.inject(fault.effect(Effect::RepeatedToken));
    let cli = Cli::new(BINARY, &aws.url());
    repeat(Fault::on("ListJobs"));
    let error = cli.run(&["export", "--kind=Job"]).await.failed();
    assert!(
        error.contains("ListJobs failed: the reply repeats a nextToken"),
        "{error}"
    );
    repeat(Fault::on_any());
    for (kind, name) in adopted {
        let message = ns.because(kind, name, "Ready", "AWSUnavailable").await;
        assert!(message.contains("repeats a nextToken"), "{message}");
    }
}

#[tokio::test]
async fn expired_credentials_get_advice_about_credentials() {
    let world = World::start().await;
    let fault = world
        .aws
        .inject(Fault::on_any().effect(Effect::ExpiredToken));
    let ns = &world.ns;
    ns.create(object("SchedulingPolicy", "it", json!({}))).await;
    let message = ns
        .because("SchedulingPolicy", "it", "ACK.Recoverable", "AccessDenied")
        .await;
    assert!(
        message.contains("Renew") && !message.contains("policy"),
        "{message}"
    );
    fault.remove();
    ns.synced("SchedulingPolicy", "it").await;
}
