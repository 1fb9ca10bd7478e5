//! `run` and `wait`.

use std::time::Duration;

use batch_sim::Simulator;
use lab::{Cli, Cluster};

use super::*;
use crate::newer_kinds::{seed_sagemaker, service_job};

pub fn run<'a>(name: &'a str, more: &[&'a str]) -> Vec<&'a str> {
    [&["run", name, "--queue=queue", "--definition=def"], more].concat()
}

#[tokio::test]
async fn run_submits_what_its_flags_say_and_a_repeat_attaches() {
    let world = seeded().await;
    let cli = world.user().await;
    let flags = [
        "--parameter=sample=a=b",
        "--env=B=2",
        "--env=A=",
        "--array=2",
        "--",
        "sh",
        "-c",
        "--wait",
    ];
    let made = cli.run(&run("first", &flags)).await.succeeded();
    assert_eq!(made, format!("job.{GROUP}/first created\n"));
    let id = world.id_of("Job", "first").await;
    let sent = world.bodies("SubmitJob").remove(0);
    let environment = json!([{"name": "A", "value": ""}, {"name": "B", "value": "2"}]);
    assert_eq!(
        [
            &sent["parameters"],
            &sent["arrayProperties"],
            &sent["containerOverrides"]
        ],
        [
            &json!({"sample": "a=b"}),
            &json!({"size": 2}),
            &json!({"command": ["sh", "-c", "--wait"], "environment": environment})
        ]
    );

    let retried = cli.spawn(&run("first", &[&["--wait"], &flags[..]].concat()));
    retried.prints("first unchanged").await;
    assert_fails(
        cli.run(&run("first", &[])).await,
        125,
        "another spec.arrayProperties, spec.containerOverrides",
    );
    world.aws.finish_job(&format!("{id}:0"), 0);
    world.aws.finish_job(&id, 42);
    let (code, said) = retried.end().await;
    assert_eq!(code, Some(42), "{said}");
    assert_says(&said, &["Child 1 failed with exit code 42"]);
    assert_eq!(world.aws.jobs().len(), 1);
    assert!(
        world
            .aws
            .requests()
            .iter()
            .all(|it| it.access_key != Cli::USER_KEY)
    );

    assert_fails(
        cli.run(&run("a.b", &[])).await,
        125,
        "not a name that AWS Batch allows",
    );
    assert_fails(cli.run(&run("bad", &["--env=A"])).await, 2, "KEY=VALUE");
    assert_fails(cli.run(&run("bad", &["--array=1"])).await, 2, "--array");
    assert_fails(cli.run(&run("bad", &["--timeout=1s"])).await, 2, "--wait");
    assert_fails(
        cli.run(&run("bad", &["-n", "default"])).await,
        125,
        "forbidden",
    );
    assert_fails(
        cli.run(&run("bad", &["--ttl=100000d"])).await,
        125,
        "68 years at most",
    );
    assert_eq!(world.ns.list("Job").await.len(), 1);

    cli.run(&run("shared", &["--share=oncology"]))
        .await
        .succeeded();
    let made = world.ns.get("Job", "shared").await.unwrap();
    assert_eq!(made["spec"]["shareIdentifier"], "oncology");
}

#[tokio::test]
async fn run_takes_one_job_of_either_kind_from_a_file() {
    let world = seeded().await;
    seed_sagemaker(&world.aws);
    let cli = world.user().await;
    let text = |mut object: Value| {
        object["apiVersion"] = json!(format!("{GROUP}/v1alpha1"));
        object["metadata"]["labels"] = json!({"team": "a"});
        format!("---\n{object}\n")
    };
    world
        .aws
        .script_new_jobs(&[(Duration::ZERO, "SUCCEEDED")], 0);
    for (args, manifest, kind, name) in [
        (&["run", "-f", "-", "--wait"][..], job("it"), "Job", "it"),
        (&["run", "-f", "-", "--wait"], job("it"), "Job", "it"),
        (
            &["run", "other", "-f", "-", "--wait"],
            service_job("it"),
            "ServiceJob",
            "other",
        ),
    ] {
        cli.run_with_stdin(args, text(manifest)).await.succeeded();
        let made = world.ns.get(kind, name).await.unwrap();
        assert!(holds(&made, "Complete") && made["metadata"]["labels"]["team"] == "a");
    }

    let (mut elsewhere, mut generated) = (job("bad"), job("bad"));
    elsewhere["metadata"]["namespace"] = json!("elsewhere");
    generated["metadata"] = json!({"generateName": "bad-"});
    let copy = annotated(job("bad"), &[(JOB_ID, "id")]);
    for (input, problem) in [
        (
            text(job_with("bad", &json!({"paramters": {}}))),
            "<stdin>:2: spec.paramters",
        ),
        (text(job("bad")) + &text(job("worse")), "must hold one Job"),
        (
            text(object("JobQueue", "bad", json!({}))),
            "must hold one Job",
        ),
        (String::new(), "must hold one Job"),
        (text(elsewhere), "the namespace elsewhere"),
        (text(generated), "give a NAME"),
        (text(copy), "a copy of a job"),
        (
            text(annotated(job("bad"), &[(ADOPTION_POLICY, "adopt")])),
            "make it adopt a job",
        ),
        (
            text(annotated(
                job("it"),
                &[("services.k8s.aws/region", "eu-west-1")],
            )),
            "another region",
        ),
    ] {
        let output = cli
            .run_with_stdin(&["run", "-f", "-", "-n", world.ns.name()], input)
            .await;
        assert_fails(output, 125, problem);
    }
    assert_eq!(world.aws.jobs().len(), 2);
}

#[tokio::test]
async fn wait_returns_as_the_job_ends_with_its_code() {
    let world = seeded().await;
    let cli = world.user().await;
    for (name, code) in [("good", 0), ("bad", 137)] {
        // The object is gone a moment after its end.
        let id = world
            .submitted(job_with(name, &json!({"ttlSecondsAfterFinished": 0})))
            .await;
        let waiting = cli.spawn(&["wait", &format!("batchjob/{name}")]);
        waiting.prints("The job is RUNNABLE.").await;
        world.aws.finish_job(&id, code);
        let (exit, said) = waiting.end().await;
        assert_eq!(exit, Some(code), "{said}");
        assert!(!said.contains('\x1b'), "{said:?}");
    }

    world.submitted(job_with("slow", &array(3))).await;
    assert_fails(
        cli.run(&["wait", "slow", "--timeout=1s"]).await,
        124,
        "is left as it is",
    );
    let shown = cli
        .clone()
        .on_terminal()
        .run(&["wait", "slow", "--timeout=2s"])
        .await;
    assert_says(&shown.stdout, &["\r\x1b[K0/3 succeeded, waited 1s"]);
    let mut stopped = cli.spawn(&["wait", "slow"]);
    stopped.prints("PENDING").await;
    stopped.signal("TERM");
    assert_eq!(stopped.end().await.0, Some(143));

    world
        .ns
        .annotate("Job", "slow", DELETION_POLICY, "retain")
        .await;
    let waiting = cli.spawn(&["wait", "slow"]);
    waiting.prints("PENDING").await;
    world.ns.remove("Job", "slow").await;
    let (exit, said) = waiting.end().await;
    assert!(
        exit == Some(125) && said.contains("deleted before its job ended"),
        "{said}"
    );
    assert_fails(
        cli.run(&["wait", "slow"]).await,
        125,
        "there is no Job slow in the namespace",
    );

    let refused = run("refused", &["--wait", "--env=AWS_BATCH_X=1"]);
    world.aws.inject(
        batch_sim::Fault::on("SubmitJob").effect(batch_sim::Effect::ClientError("Not so".into())),
    );
    assert_fails(cli.run(&refused).await, 125, "Not so");
}

#[tokio::test]
async fn a_wait_outlasts_the_api_server_and_takes_kubectl_s_flags() {
    let (cluster, aws) = (Cluster::start().await, Simulator::start().await.unwrap());
    cluster
        .install_chart("ack-batch", "ack-system", json!({}))
        .await;
    seed(&aws);
    let ns = cluster.namespace("own").await;
    let _controller = brisk(&cluster, &aws.url()).watch(&[&ns]).start().await;
    let (cli, kubeconfig) = (Cli::new(BINARY, &aws.url()), cluster.kubeconfig());
    let context = cluster
        .kubectl(&["config", "current-context"])
        .await
        .succeeded();
    let flags = |context| {
        [
            "--kubeconfig",
            kubeconfig.to_str().unwrap(),
            "--context",
            context,
            "-n",
            ns.name(),
            "--wait",
        ]
    };
    assert_fails(cli.run(&run("it", &flags("nowhere"))).await, 125, "nowhere");

    let waiting = cli.spawn(&run("it", &flags(context.trim())));
    waiting.prints("RUNNABLE").await;
    cluster.restart_api_server().await;
    aws.finish_job(text_of(&aws.jobs()[0]["jobId"]), 7);
    let (code, said) = waiting.end().await;
    assert_eq!(code, Some(7), "{said}");
}
