//! `logs`, against the simulator, whose every other page is empty, and against moto.

use std::time::Duration;

use batch_sim::{Effect, Fault, access_key_for, fixtures};
use lab::{Cli, Cluster, Moto};

use super::run::run;
use super::*;
use crate::newer_kinds::{seed_sagemaker, service_job};

fn numbered(count: usize) -> Vec<String> {
    (1..=count).map(|number| format!("line {number}")).collect()
}

fn refs(lines: &[String]) -> Vec<&str> {
    lines.iter().map(String::as_str).collect()
}

async fn lines(cli: &Cli, args: &[&str]) -> Vec<String> {
    let printed = cli.run(&[&["logs"], args].concat()).await.succeeded();
    printed.lines().map(str::to_owned).collect()
}

#[tokio::test]
async fn a_log_is_read_whole_or_in_part_and_after_aws_has_forgotten_the_job() {
    let world = seeded().await;
    let (cli, all) = (world.user().await, numbered(11));
    let mut custom = fixtures::container_definition("custom");
    let options = json!({"awslogs-group": "team", "awslogs-region": "eu-west-1"});
    custom["containerProperties"]["logConfiguration"] =
        json!({"logDriver": "awslogs", "options": options});
    world.aws.create("RegisterJobDefinition", custom);
    let spec = json!({"jobDefinition": "custom", "retryStrategy": {"attempts": 2}});
    let id = world.submitted(job_with("it", &spec)).await;
    assert_fails(
        cli.run(&["logs", "it"]).await,
        1,
        "no container has started",
    );

    let (far, first) = (
        world.aws.at(batch_sim::ACCOUNT, "eu-west-1"),
        world.start_attempt(&id),
    );
    assert_fails(
        cli.run(&["logs", "it"]).await,
        1,
        &format!("no stream {first} in the group team"),
    );
    far.write_log("team", &first, &["first try"]);
    world.aws.finish_job(&id, 1);
    far.write_log("team", &world.start_attempt(&id), &refs(&all));
    assert_eq!(lines(&cli, &["it"]).await, all);
    world.aws.finish_job(&id, 0);
    world.in_status("Job", "it", "SUCCEEDED").await;

    for is_forgotten in [false, true] {
        if is_forgotten {
            world.aws.expire_job(&id);
        }
        assert_eq!(lines(&cli, &["it", "--tail=-1"]).await, all);
        assert_eq!(lines(&cli, &["it", "--tail=6"]).await, all[5..]);
        assert_eq!(lines(&cli, &["it", "--tail=99", "--since=1h"]).await, all);
        assert_eq!(lines(&cli, &["it", "--tail=0"]).await, [""; 0]);
        assert_eq!(lines(&cli, &["it", "--since=0s"]).await, [""; 0]);
        assert_eq!(lines(&cli, &["it", "--attempt=1"]).await, ["first try"]);
        assert_fails(
            cli.run(&["logs", "it", "--attempt=3"]).await,
            1,
            "from 1 to 2",
        );
    }

    let stranger = cli
        .clone()
        .env("AWS_ACCESS_KEY_ID", &access_key_for("444455556666"));
    assert_fails(
        stranger.run(&["logs", "it"]).await,
        1,
        "credentials are for account 444455556666",
    );
    world
        .aws
        .inject(Fault::on("GetLogEvents").effect(Effect::AccessDenied));
    assert_fails(cli.run(&["logs", "it"]).await, 1, "logs:GetLogEvents");
}

#[tokio::test]
async fn following_waits_for_the_start_crosses_a_retry_and_ends_with_the_job() {
    let world = seeded().await;
    let cli = world.user().await;
    let spec = json!({"jobQueue": "later", "retryStrategy": {"attempts": 2}});
    world.ns.create(job_with("it", &spec)).await;
    let following = cli.spawn(&["logs", "-f", "--tail=0", "it"]);
    following.prints("later").await;
    world
        .aws
        .create("CreateJobQueue", fixtures::queue("later", "env"));
    following.prints("The job is RUNNABLE.").await;

    let id = world.id_of("Job", "it").await;
    let stream = world.run_and_log(&id, &["<one>"]);
    following.prints("<one>").await;
    world.aws.inject(
        Fault::on("GetLogEvents")
            .times(6)
            .effect(Effect::ServerError),
    );
    world.aws.write_log(DEFAULT_GROUP, &stream, &["<two>"]);
    following.prints("<two>").await;
    // A token does not last so long.
    world.aws.advance(Duration::from_hours(25));
    world.aws.write_log(DEFAULT_GROUP, &stream, &["<three>"]);
    world.aws.finish_job(&id, 1);
    let stream = world.run_and_log(&id, &["<four>"]);
    world.aws.finish_job(&id, 1);
    following.prints("<four>").await;
    world.aws.write_log(DEFAULT_GROUP, &stream, &["<late>"]);

    let (code, said) = following.end().await;
    let logged = said
        .lines()
        .filter(|it| it.starts_with('<') || it.starts_with("Attempt"));
    let expected = [
        "<one>",
        "<two>",
        "<three>",
        "Attempt 2 begins.",
        "<four>",
        "<late>",
    ];
    assert_eq!(
        (code, logged.collect::<Vec<_>>()),
        (Some(0), expected.into()),
        "{said}"
    );
}

#[tokio::test]
async fn run_follows_the_log_and_exits_as_the_job_did_with_or_without_it() {
    let world = seeded().await;
    let cli = world.user().await;
    let play = async |name| {
        let id = world.id_of("Job", name).await;
        world.run_and_log(&id, &["a\tb \x1b[2J"]);
        world.aws.finish_job(&id, 3);
    };
    let args = run("it", &["--follow"]);
    let (output, ()) = tokio::join!(cli.run(&args), play("it"));
    assert_eq!(
        (output.status.code(), &*output.stdout),
        (Some(3), "a\tb \x1b[2J\n")
    );
    let shown = cli.clone().on_terminal().run(&["logs", "it"]).await.stdout;
    assert_says(&shown, &["a\tb \\u{1b}[2J"]);

    let (keyless, args) = (
        cli.env("AWS_ACCESS_KEY_ID", ""),
        run("blind", &["--follow"]),
    );
    let (output, ()) = tokio::join!(keyless.run(&args), play("blind"));
    assert_fails(output, 3, "warning: no log: found no AWS credentials");
}

#[tokio::test]
async fn a_child_a_node_a_container_and_a_training_instance_each_have_their_log() {
    let world = seeded().await;
    seed_sagemaker(&world.aws);
    let cli = world.user().await;
    let array = world.submitted(job_with("array", &array(3))).await;
    for index in 0..3 {
        let child = format!("{array}:{index}");
        world.run_and_log(&child, &[&format!("child {index}")]);
        world.aws.finish_job(&child, i32::from(index == 1));
    }
    world.in_status("Job", "array", "FAILED").await;
    assert_eq!(lines(&cli, &["array", "--index=2"]).await, ["child 2"]);
    world.aws.expire_job(&array);
    assert_eq!(lines(&cli, &["array"]).await, ["child 1"]);
    assert_fails(
        cli.run(&["logs", "array", "--index=2"]).await,
        1,
        "AWS no longer has",
    );

    let in_group =
        |group: &str| json!({"logDriver": "awslogs", "options": {"awslogs-group": group}});
    let mut mpi = fixtures::multi_node_definition("mpi");
    let ranges = mpi["nodeProperties"]["nodeRangeProperties"]
        .as_array_mut()
        .unwrap();
    ranges.push(ranges[0].clone());
    ranges[1]["targetNodes"] = json!("1:1");
    ranges[1]["container"]["logConfiguration"] = in_group("workers");
    world.aws.create("RegisterJobDefinition", mpi);
    let id = world
        .submitted(job_with("mpi", &json!({"jobDefinition": "mpi"})))
        .await;
    world.aws.set_job_status(&id, "RUNNING");
    for (node, group) in [(0, DEFAULT_GROUP), (1, "workers")] {
        let node_id = format!("{id}#{node}");
        world.aws.write_log(
            group,
            &world.start_attempt(&node_id),
            &[&format!("node {node}")],
        );
        // Only the parent is sure to have the options.
        world.aws.edit(&node_id, |job| {
            job["container"]["logConfiguration"] = Value::Null;
        });
    }
    assert_eq!(lines(&cli, &["mpi"]).await, ["node 0"]);
    assert_eq!(lines(&cli, &["mpi", "--node=1"]).await, ["node 1"]);

    let mut task = fixtures::ecs_definition("task");
    task["ecsProperties"]["taskProperties"][0]["containers"][1]["logConfiguration"] =
        in_group("sidecars");
    world.aws.create("RegisterJobDefinition", task);
    let id = world
        .submitted(job_with("task", &json!({"jobDefinition": "task"})))
        .await;
    world.aws.finish_job(&id, 0);
    let job = world.aws.jobs().pop().unwrap();
    let containers = items(&job["ecsProperties"]["taskProperties"][0]["containers"]);
    for (container, group) in containers.iter().zip([DEFAULT_GROUP, "sidecars"]) {
        world.aws.write_log(
            group,
            text_of(&container["logStreamName"]),
            &[text_of(&container["name"])],
        );
    }
    world.in_status("Job", "task", "SUCCEEDED").await;
    world.aws.expire_job(&id);
    assert_eq!(lines(&cli, &["task"]).await, ["main"]);
    assert_eq!(lines(&cli, &["task", "-c", "sidecar"]).await, ["sidecar"]);

    let id = world.submitted(service_job("model")).await;
    world.aws.finish_job(&id, 0);
    let status = &world.in_status("ServiceJob", "model", "SUCCEEDED").await["status"];
    for instance in ["algo-1", "algo-10", "algo-2"] {
        let stream = format!(
            "{}{instance}-1700000000",
            text_of(&status["logStreamPrefix"])
        );
        world
            .aws
            .write_log(text_of(&status["logGroupName"]), &stream, &[instance]);
    }
    assert_eq!(lines(&cli, &["model"]).await, ["algo-1"]);
    assert_eq!(
        lines(&cli, &["servicejob/model", "--node=1"]).await,
        ["algo-2"]
    );
}

#[tokio::test]
async fn a_log_that_is_elsewhere_is_pointed_to_even_without_credentials() {
    let world = seeded().await;
    let cli = world.user().await.env("AWS_ACCESS_KEY_ID", "");
    let mut splunk = fixtures::container_definition("splunk");
    splunk["containerProperties"]["logConfiguration"] = json!({"logDriver": "splunk"});
    world.aws.create("RegisterJobDefinition", splunk);
    world
        .submitted(job_with("splunk", &json!({"jobDefinition": "splunk"})))
        .await;
    assert_fails(
        cli.run(&["logs", "-f", "splunk"]).await,
        1,
        "the driver splunk",
    );

    let mut environment = fixtures::ec2_environment("eks");
    let cluster = format!(
        "arn:aws:eks:{}:{}:cluster/main",
        lab::REGION,
        batch_sim::ACCOUNT
    );
    environment["eksConfiguration"] =
        json!({"eksClusterArn": cluster, "kubernetesNamespace": "batch"});
    world.aws.create("CreateComputeEnvironment", environment);
    world
        .aws
        .create("CreateJobQueue", fixtures::queue("eks", "eks"));
    world
        .aws
        .create("RegisterJobDefinition", fixtures::eks_definition("pod"));
    let id = world
        .submitted(job_with(
            "pod",
            &json!({"jobQueue": "eks", "jobDefinition": "pod"}),
        ))
        .await;
    world.aws.finish_job(&id, 1);
    world.in_status("Job", "pod", "FAILED").await;
    let pod = world.aws.jobs().pop().unwrap()["eksAttempts"][0]["podName"].take();
    let advice = format!(
        "In {cluster}, run: kubectl logs --namespace batch {}",
        text_of(&pod)
    );
    assert_fails(cli.run(&["logs", "pod"]).await, 1, &advice);
}

#[tokio::test]
async fn moto_s_logs_are_read_and_followed_too() {
    let (cluster, moto) = (Cluster::shared(), Moto::start().await);
    let ns = cluster.namespace("moto").await;
    let _controller = brisk(cluster, moto.url()).watch(&[&ns]).start().await;
    let (_, arn) = crate::moto::fill(&moto, "logged").await.pop().unwrap();
    let job = ns.adopt("Job", "it", json!({"arn": arn})).await;
    let (stream, all) = (text_of(&job["status"]["logStreamName"]), numbered(25));
    let cli = Cli::new(BINARY, moto.url()).with_kubeconfig(&cluster.kubeconfig());
    let namespace = format!("--namespace={ns}");
    assert_fails(
        cli.run(&["logs", "it", &namespace]).await,
        1,
        "has no stream",
    );

    moto.write_log(DEFAULT_GROUP, stream, &refs(&all)).await;
    assert_eq!(lines(&cli, &["it", &namespace]).await, all);
    assert_eq!(
        lines(&cli, &["it", &namespace, "--since=1h", "--tail=3"]).await,
        all[22..]
    );
    assert_eq!(lines(&cli, &["it", &namespace, "--tail=99"]).await, all);
    assert_eq!(
        lines(&cli, &["it", &namespace, "--since=0s"]).await,
        [""; 0]
    );
    assert_eq!(
        lines(&cli, &["it", &namespace, "--tail=2", "-f"]).await,
        all[23..]
    );
}
