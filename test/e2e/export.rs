//! `ack-batch export`.

use std::fs;

use batch_sim::{ACCOUNT, DefinitionOrder, Effect, Fault, Options, fixtures};
use lab::{Cluster, parse_manifests, run_tool};
use serde_json::{Value, json};

use crate::account::Estate;
use crate::specs::{Generator, KINDS, create_call};
use crate::world::*;

const WAVE: &str = "argocd.argoproj.io/sync-wave";

fn names(yaml: &str) -> Vec<String> {
    let objects = parse_manifests(yaml);
    let name = |object: &Value| text_of(&object["metadata"]["name"]).to_owned();
    objects.iter().map(name).collect()
}

fn named<'a>(objects: &'a [Value], start: &str) -> &'a Value {
    let found = objects
        .iter()
        .find(|object| text_of(&object["metadata"]["name"]).starts_with(start));
    found.unwrap()
}

#[tokio::test]
async fn manifests_adopt_read_only_and_refer_to_each_other() {
    let estate = Estate::start().await;
    let pool = arn("compute-environment/pool");
    let tag = json!({"resourceArn": arn("job-queue/main"), "tags": {"computeEnvironment": pool}});
    estate.aws.call("TagResource", tag).unwrap();
    let objects = parse_manifests(&estate.export(&["--namespace=batch"]).await);
    assert_eq!(objects.len(), Estate::OBJECTS);

    let queue = named(&objects, "main");
    let identity = json!({"arn": arn("job-queue/main"), "name": "main"});
    let annotations = json!({
        ADOPTION_POLICY: "adopt", ADOPTION_FIELDS: identity.to_string(), "services.k8s.aws/region": "us-west-2",
        DELETION_POLICY: "retain", READ_ONLY: "true", WAVE: "2",
    });
    assert_eq!(
        queue["metadata"],
        json!({"name": "main", "namespace": "batch", "annotations": annotations})
    );
    assert_eq!(
        queue["spec"]["computeEnvironmentOrder"],
        json!([{"order": 1, "computeEnvironmentRef": reference("pool")}])
    );
    assert_eq!(queue["spec"]["tags"]["computeEnvironment"], pool);
    let fair = &named(&objects, "fair-share.")["spec"];
    assert_eq!(
        (&fair["name"], &fair["schedulingPolicyRef"]),
        (&json!("Fair_Share"), &reference("shares"))
    );

    let align = named(&objects, "align");
    assert_eq!(align["spec"]["timeout"]["attemptDurationSeconds"], 1200);
    let unpinned = json!({"arn": arn("job-definition/align"), "name": "align"});
    assert_eq!(
        align["metadata"]["annotations"][ADOPTION_FIELDS],
        unpinned.to_string()
    );

    let alone = parse_manifests(&estate.export(&["--name=main", "--manage"]).await).remove(0);
    assert_eq!(
        alone["spec"]["computeEnvironmentOrder"][0]["computeEnvironment"],
        pool
    );
    assert_eq!(alone["metadata"]["annotations"].get(READ_ONLY), None);
    assert_eq!(alone["metadata"].get("namespace"), None);
    assert_eq!(estate.writes(), [""; 0]);
}

#[tokio::test]
async fn jobs_are_literal_and_come_last() {
    let estate = Estate::start().await;
    let objects = parse_manifests(&estate.export(&["--kind=all"]).await);
    let [first, second] = estate.jobs.each_ref().map(|arn| last_segment(arn));
    let job = named(&objects, "second");
    assert_eq!(job["metadata"]["name"], format!("second-{second}"));
    assert_eq!(job["metadata"]["annotations"][WAVE], "100");
    assert_eq!(job["spec"]["jobQueue"], arn("job-queue/main"));
    assert_eq!(job["spec"]["jobDefinition"], arn("job-definition/align:2"));
    assert_eq!(job["spec"]["dependsOn"][0]["jobID"], first);
}

#[tokio::test]
async fn filters_narrow_the_export() {
    let estate = Estate::start().await;
    let waiting = estate
        .aws
        .create("SubmitJob", fixtures::job("waiting", "main", "align"));
    let waiting = format!("waiting-{}", last_segment(&waiting));
    let by_arn = format!("--arn={}", arn("job-queue/main"));
    for (flags, expected) in [
        (
            &["--kind=computeenvironments,SchedulingPolicy"][..],
            &["legacy", "pool", "shares"][..],
        ),
        (&["--name=p*", "--name=m?i"], &["pool", "mpi", "pod"]),
        (&["--name=align"], &["align"]),
        (
            &["--tag=team", "--tag=stage=prod"],
            &["pool", "main", "align"],
        ),
        (&["--tag=stage=test"], &[]),
        (
            &["--job-queue=main", "--job-status=runnable,RUNNING"],
            &[&waiting],
        ),
        (&["--job-queue=Fair_Share"], &[]),
        (&["--kind=job", "--name=w*"], &[&waiting]),
        (&[&by_arn], &["main"]),
        (&[&by_arn, "--as=adopted-resources"], &["jobqueue-main"]),
    ] {
        assert_eq!(names(&estate.export(flags).await), expected, "{flags:?}");
    }

    let old = arn("job-definition/align:1");
    let pinned = parse_manifests(&estate.export(&["--arn", &old]).await).remove(0);
    assert_eq!(pinned["spec"]["timeout"]["attemptDurationSeconds"], 600);
    assert!(text_of(&pinned["metadata"]["annotations"][ADOPTION_FIELDS]).contains(&old));
    let far = estate
        .aws
        .at(ACCOUNT, "eu-west-1")
        .create("CreateSchedulingPolicy", fixtures::fair_share_policy("far"));
    assert!(
        estate
            .export(&["--arn", &far])
            .await
            .contains("region: eu-west-1")
    );
}

#[tokio::test]
async fn bad_requests_name_their_cause_and_print_no_manifest() {
    let estate = Estate::start().await;
    let (missing, foreign) = (
        arn("job-queue/none"),
        arn("job-queue/main").replace(ACCOUNT, "999988887777"),
    );
    estate
        .aws
        .inject(Fault::on("ListSchedulingPolicies").effect(Effect::AccessDenied));
    for (flags, expected) in [
        (&["--kind=Queue"][..], "use one of ComputeEnvironment"),
        (&["--name=[ab]*"], "* for any text"),
        (&["--tag==x"], "KEY=VALUE"),
        (&["--tag=a=1", "--tag=a=2"], "twice"),
        (&["--job-status=DONE"], "SUCCEEDED"),
        (&["--kind=JobQueue", "--job-queue=main"], "add Job"),
        (&["--job-queue=none"], "none"),
        (&["--namespace=Batch"], "not the name of a namespace"),
        (&["--force"], "--output-dir"),
        (&["--arn=main"], "is not an ARN"),
        (&["--arn", &missing], "there is no JobQueue none in account"),
        (&["--arn", &foreign], "the ARN is in account 999988887777"),
        (&[], "cannot read the schedulingpolicies"),
    ] {
        let output = estate.cli().run(&[&["export"], flags].concat()).await;
        assert_eq!(output.stdout, "");
        let error = output.failed();
        assert!(error.contains(expected), "{flags:?}: {error}");
    }
}

#[tokio::test]
async fn every_field_is_exported_in_the_same_bytes_and_plans_as_nothing() {
    let estate = Estate::start_with(Options {
        check_combinations: false,
        enforce_quotas: false,
        move_desired_vcpus: true,
        page_size: 2,
        definition_order: DefinitionOrder::Shuffled,
        ..Options::default()
    })
    .await;
    let mut generator = Generator::new(&estate.aws, 5, 1.0);
    for (kind, ..) in KINDS {
        let (operation, body) = create_call(kind, &generator.spec(kind, "Whole"));
        estate.aws.create(operation, body);
    }
    let first = estate.export(&["--kind=all"]).await;
    assert_eq!(
        names(&first)
            .iter()
            .filter(|name| name.contains("whole"))
            .count(),
        KINDS.len()
    );
    for _ in 0..3 {
        assert_eq!(estate.export(&["--kind=all"]).await, first);
    }
    let plan = estate
        .cli()
        .run_with_stdin(&["plan", "-f-"], first)
        .await
        .succeeded();
    assert!(!plan.contains("note:"), "{plan}");
}

#[tokio::test]
async fn awkward_text_reaches_the_cluster_unchanged() {
    let estate = Estate::start().await;
    let long = "word  ".repeat(60);
    let texts = [
        "yes",
        "n",
        "off",
        "~",
        "null",
        "010",
        "0o17",
        "0x1F",
        "1e3",
        "1_000",
        "1:30",
        "2024-01-02",
        ".inf",
        "<<",
        "=",
        "",
        " a ",
        "a: b",
        "a #b",
        "- a",
        "*a",
        "&a",
        "!a",
        "%a",
        "{a}",
        "'\"\\",
        "---",
        "a\n---\nkind: Job\n",
        "\n a\n\n",
        "a \nb\t\n",
        "a\r\nb",
        "\ta",
        "\u{1b}[2J",
        "\u{7f}\u{85}\u{9b}",
        "a\u{2028}b\nc",
        "\u{feff}a",
        "é\u{a0}😀",
        "\u{fffe}",
        &long,
    ];
    let mut definition = fixtures::container_definition("awkward");
    definition["containerProperties"]["command"] = json!(texts[..]);
    definition["parameters"] = texts
        .iter()
        .filter(|text| !text.is_empty())
        .map(|text| (*text, *text))
        .collect();
    estate
        .aws
        .create("RegisterJobDefinition", definition.clone());

    let yaml = estate.export(&["--name=awkward"]).await;
    assert!(
        !yaml.contains(|c: char| c.is_control() && !"\n\t".contains(c)),
        "{yaml:?}"
    );
    let create = [
        "create",
        "--dry-run=server",
        "--output=json",
        "--filename=-",
    ];
    let stored = Cluster::shared()
        .kubectl_with_stdin(&create, &yaml)
        .await
        .succeeded();
    let spec = serde_json::from_str::<Value>(&stored).unwrap()["spec"].take();
    assert_eq!(spec["containerProperties"]["command"], json!(texts[..]));
    assert_eq!(spec["parameters"], definition["parameters"]);
    estate
        .cli()
        .run_with_stdin(&["plan", "-f-"], yaml)
        .await
        .succeeded();
}

#[tokio::test]
async fn a_folder_is_kustomize_and_nothing_is_overwritten_unless_forced() {
    let estate = Estate::start().await;
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().to_str().unwrap();
    assert_eq!(estate.export(&["--output-dir", path]).await, "");
    let mut built = parse_manifests(
        &run_tool("kubectl", &["kustomize", path], "")
            .await
            .succeeded(),
    );
    let mut printed = parse_manifests(&estate.export(&[]).await);
    for object in &mut built {
        // Kustomize writes 1.0 as 1.
        let kind: ack_batch_api::Kind = text_of(&object["kind"]).parse().unwrap();
        object["spec"] = kind.check_spec(&object["spec"]).unwrap();
    }
    built.sort_by_key(Value::to_string);
    printed.sort_by_key(Value::to_string);
    assert_eq!(built, printed);

    let (queue, pool) = (
        dir.path().join("jobqueues/main.yaml"),
        dir.path().join("computeenvironments/pool.yaml"),
    );
    fs::write(&queue, "mine").unwrap();
    fs::remove_file(&pool).unwrap();
    let error = estate
        .cli()
        .run(&["export", "--output-dir", path])
        .await
        .failed();
    assert!(
        error.contains("nothing was written") && error.contains("--force"),
        "{error}"
    );
    assert_eq!(fs::read_to_string(&queue).unwrap(), "mine");
    assert!(!pool.exists());

    let kustomization = dir.path().join("kustomization.yaml");
    fs::write(&kustomization, "namespace: batch\nresources: [own.yaml]\n").unwrap();
    let forced = estate
        .cli()
        .run(&["export", "--output-dir", path, "--force", "--name=main"])
        .await;
    let kept = parse_manifests(&fs::read_to_string(&kustomization).unwrap()).remove(0);
    assert_eq!(kept["namespace"], "batch");
    assert_eq!(
        kept["resources"],
        json!(["jobqueues/main.yaml", "own.yaml"])
    );
    assert!(
        forced.stderr.contains("  jobdefinitions/align.yaml\n"),
        "{}",
        forced.stderr
    );
    assert!(
        fs::read_to_string(&queue)
            .unwrap()
            .contains("kind: JobQueue")
    );
}

#[tokio::test]
async fn standard_error_says_what_to_know_before_migrating() {
    let estate = Estate::start().await;
    let mut definition = fixtures::container_definition("leaky");
    definition["containerProperties"]["environment"] =
        json!([{"name": "DB_PASSWORD", "value": "hunter2"}]);
    let leaky = estate.aws.create("RegisterJobDefinition", definition);
    estate.aws.edit(&leaky, |record| {
        record["containerProperties"]["novelty"] = json!("x");
    });
    estate.aws.edit(&arn("job-queue/main"), |record| {
        record["tags"] = json!({"aws:cloudformation:stack-name": "batch\u{1b}[2J", OWNER_TAG: "old/batch/main"});
    });
    estate
        .aws
        .invalidate(&arn("compute-environment/pool"), "role is gone");

    let output = estate.cli().run(&["export"]).await;
    for expected in [
        "Exported 2 computeenvironments, 1 schedulingpolicy, 2 jobqueues, 5 jobdefinitions from account",
        "  JobDefinition leaky: containerProperties.environment[DB_PASSWORD].value\n",
        "  JobQueue main: stack batch\\u{1b}[2J\n",
        "  JobQueue main: old/batch/main\n",
        "  ComputeEnvironment legacy: AWS does not replace the instances of a BEST_FIT environment\n",
        "  JobDefinition leaky: containerProperties.novelty\n",
        "  ComputeEnvironment pool: role is gone\n",
    ] {
        assert!(
            output.stderr.contains(expected),
            "{expected}: {}",
            output.stderr
        );
    }
    assert!(!output.stderr.contains("hunter2") && !output.stderr.contains("Reading"));
    assert!(!output.stdout.contains("cloudformation") && !output.stdout.contains(OWNER_TAG));
    let terminal = estate.cli().on_terminal().run(&["export"]).await.stdout;
    assert!(
        terminal.contains("Reading computeenvironments"),
        "{terminal}"
    );
}

#[tokio::test]
async fn a_large_estate_is_read_in_pages() {
    let estate = Estate::start().await;
    for number in 0..1100 {
        let definition = fixtures::container_definition(&format!("many-{number}"));
        estate.aws.create("RegisterJobDefinition", definition);
    }
    let flags = ["--kind=JobDefinition", "--name=many-*"];
    let yaml = estate.export(&flags).await;
    assert_eq!(estate.aws.count("DescribeJobDefinitions"), 12);
    let plan = estate
        .cli()
        .run_with_stdin(&["plan", "-f-"], yaml)
        .await
        .succeeded();
    assert!(plan.ends_with("Plan for 1100 objects: no changes.\n"));
    // Plan reads all names in one more pass over the pages.
    assert_eq!(estate.aws.count("DescribeJobDefinitions"), 2 * 12);
}

#[test]
fn completions_work_in_bash() {
    let script = r#"source <("$0" completions bash); COMP_WORDS=(ack-batch export --job-s); COMP_CWORD=2
        $(complete -p ack-batch | sed 's/.*-F \([^ ]*\).*/\1/') ack-batch --job-s export; echo "${COMPREPLY[@]}""#;
    let output = std::process::Command::new("bash")
        .args(["-c", script, BINARY])
        .output()
        .unwrap();
    assert_eq!(
        String::from_utf8_lossy(&output.stdout),
        "--job-status\n",
        "{output:?}"
    );
}

#[tokio::test]
async fn a_new_export_follows_a_revision_that_came_while_the_object_was_read_only() {
    let world = World::start().await;
    world.seed();
    let cli = lab::Cli::new(BINARY, &world.aws.url());
    let sync = async |flags: &[&str]| {
        let export = cli.run(&[&["export", "--name=def"], flags].concat()).await;
        world
            .ns
            .apply(parse_manifests(&export.succeeded()).remove(0))
            .await;
        world.resyncs("JobDefinition", 2).await;
        world.ns.synced("JobDefinition", "def").await["status"].take()
    };
    assert_eq!(sync(&[]).await["revision"], 1);

    let mut newer = fixtures::container_definition("def");
    newer["containerProperties"]["image"] = json!("newer");
    world.aws.create("RegisterJobDefinition", newer);
    let status = sync(&["--manage"]).await;
    assert_eq!(
        (&status["revision"], &status["ownedRevisions"]),
        (&json!(2), &json!([2]))
    );
    assert_eq!(world.writes(), [""; 0]);
}
