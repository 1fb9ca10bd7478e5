//! Exports of a part of an account: by team, by region, and from Terraform's state.

use std::fs;
use std::path::Path;

use batch_sim::fixtures;
use lab::parse_manifests;
use serde_json::{Value, json};

use crate::account::Estate;
use crate::newer_kinds::{seed_sagemaker, share};
use crate::world::*;

fn names(manifests: &str) -> String {
    let all = parse_manifests(manifests);
    let mut all: Vec<_> = all
        .iter()
        .map(|it| text_of(&it["metadata"]["name"]))
        .collect();
    all.sort_unstable();
    all.join(" ")
}

/// The objects that Argo CD would have of the folder `b`.
async fn built(estate: &Estate, dir: &Path) -> String {
    estate
        .cli()
        .shell(dir, "kubectl kustomize b")
        .await
        .succeeded()
}

#[tokio::test]
async fn what_other_tools_own_is_warned_of_and_can_be_left_out() {
    let estate = Estate::start().await;
    for name in ["nf-ubuntu", "nf-salmon", "conf-nf-a"] {
        estate.aws.create(
            "RegisterJobDefinition",
            fixtures::container_definition(name),
        );
    }
    let tags =
        json!({"crossplane-kind": "jobqueue.batch.aws.crossplane.io", "crossplane-name": "front"});
    let tag = json!({"resourceArn": arn("job-queue/main"), "tags": tags});
    estate.aws.call("TagResource", tag).unwrap();
    let all = estate.cli().run(&["export"]).await;
    for expected in [
        "\n  Nextflow, --exclude 'nf-*': nf-salmon, nf-ubuntu\n",
        "still owns these. Have it orphan them before you manage them:\n  JobQueue main: jobqueue.batch.aws.crossplane.io/front\n",
    ] {
        assert!(all.stderr.contains(expected), "{}", all.stderr);
    }
    let args = ["export", "--name=*n*", "--exclude=nf-*", "--exclude=ma?n"];
    let some = estate.cli().run(&args).await;
    assert!(!some.stderr.contains("warning"), "{}", some.stderr);
    assert_eq!(names(&some.succeeded()), "align conf-nf-a");
}

#[tokio::test]
async fn teams_and_regions_join_a_folder_one_by_one() {
    let (estate, dir) = (Estate::start().await, tempfile::tempdir().unwrap());
    let (cli, dir) = (estate.cli(), dir.path());
    let export = async |flags: &str| {
        cli.shell(
            dir,
            &format!("ack-batch export --output-dir b --merge {flags}"),
        )
        .await
    };
    export("--name pool --name main --manage").await.succeeded();
    let pool = || fs::read_to_string(dir.join("b/computeenvironments/pool.yaml")).unwrap();
    let first = pool();
    let shared = export("--name pool").await;
    assert!(!shared.stderr.contains("differ"), "{shared:?}");
    estate.aws.edit(&arn("compute-environment/pool"), |pool| {
        pool["tags"]["new"] = json!("a");
    });
    let second = export("--name pool --name mpi").await;
    assert!(
        second
            .stderr
            .contains("--force overwrites them:\n  computeenvironments/pool.yaml\n"),
        "{second:?}"
    );
    assert_eq!(
        (names(&built(&estate, dir).await), pool()),
        ("main mpi pool".to_owned(), first)
    );
    let forced = export("--name pool --force").await;
    for end in ["before you commit", "another team manages"] {
        let expected = format!("{end}:\n  computeenvironments/pool.yaml\n");
        assert!(forced.stderr.contains(&expected), "{forced:?}");
    }
    assert!(pool().contains(READ_ONLY));
    assert_eq!(names(&built(&estate, dir).await), "main mpi pool");

    let europe = estate.aws.at(batch_sim::ACCOUNT, "eu-west-1");
    europe.create(
        "CreateComputeEnvironment",
        fixtures::ec2_environment("pool"),
    );
    europe.create("CreateJobQueue", fixtures::queue("main", "pool"));
    let before = built(&estate, dir).await;
    for flags in [
        "--aws-region eu-west-1 --force",
        "--name pool --namespace other",
    ] {
        assert!(export(flags).await.failed().contains("--name-prefix"));
        assert_eq!(built(&estate, dir).await, before);
    }
    export("--aws-region eu-west-1 --name-prefix eu-")
        .await
        .succeeded();
    let both = built(&estate, dir).await;
    assert_eq!(names(&both), "eu-main eu-pool main mpi pool");
    let queue = parse_manifests(&fs::read_to_string(dir.join("b/jobqueues/eu-main.yaml")).unwrap())
        .remove(0);
    assert_eq!(queue["spec"]["name"], "main");
    assert_eq!(
        queue["spec"]["computeEnvironmentOrder"][0]["computeEnvironmentRef"],
        reference("eu-pool")
    );
    let plan = cli.run_with_stdin(&["plan", "-f-"], both).await.succeeded();
    assert!(
        plan.ends_with("Plan for 5 objects: no changes.\n"),
        "{plan}"
    );
}

#[tokio::test]
async fn a_merge_names_what_it_takes_over_and_refuses_what_would_break_the_folder() {
    let estate = Estate::start().await;
    let own = |file: &str, object: &Value| format!("rm b/*/mpi.yaml; echo '{object}' >{file}");
    let mut named = object("JobDefinition", "own", json!({"name": "mpi"}));
    named["apiVersion"] = format!("{GROUP}/v1alpha1").into();
    let elsewhere = annotated(named.clone(), &[("services.k8s.aws/region", "eu-west-1")]);
    let request = json!({"aws": {"nameOrID": "mpi"}, "kubernetes": {"kind": "JobDefinition"}});
    let requested = object("AdoptedResource", "own", request);
    let listed = own("b/all.yaml", &json!({"kind": "List", "items": [named]}));
    for (edit, flags, is_written, expected) in [
        (
            ":",
            "--name mpi --name pod --manage --force",
            true,
            "first export:\n  jobdefinitions/pod.yaml\n",
        ),
        (
            ":",
            "--name mpi --name-prefix a-",
            false,
            "jobdefinitions/mpi.yaml has the resource",
        ),
        (
            "(echo 'a: 1'; echo ---; cat b/*/mpi.yaml) >b/all.yaml; rm b/*/mpi.yaml",
            "-n batch",
            false,
            "all.yaml has the resource",
        ),
        (
            "sed /adoption-fields/d b/*/mpi.yaml >b/own.yaml; rm b/*/mpi.yaml",
            "",
            false,
            "own.yaml has the resource or the object",
        ),
        (
            "printf -- '---\\na: 1\\n' >>b/jobdefinitions/mpi.yaml",
            "--force",
            false,
            "is for another resource",
        ),
        (":", "--name-prefix A_", false, "lower-case"),
        (
            "echo 'resources: [./jobdefinitions/]' >$k",
            "",
            false,
            "kustomization of its own",
        ),
        ("rm $k", "", false, "has manifests but no kustomization"),
        (
            "rm $k; mv b/*/mpi.yaml b/MPI.YAML",
            "",
            false,
            "but no kustomization",
        ),
        (
            "mkdir o; mv b/*/mpi.yaml o; ln -s ../o b/o",
            "",
            false,
            "o/mpi.yaml has the resource",
        ),
        ("rm -r b/*; echo '{}' >b/renovate.json", "", true, ""),
        (
            "cp b/*/mpi.yaml b/p.yaml; echo 'patches: [{path: ./p.yaml}]' >>$k",
            "",
            true,
            "",
        ),
        ("ln -s nowhere b/a.yaml", "", false, "a.yaml"),
        (&listed, "", false, "all.yaml has the resource"),
        (
            &own("b/own.yaml", &named),
            "",
            false,
            "own.yaml has the resource",
        ),
        (
            &own("b/own.yaml", &requested),
            "",
            false,
            "own.yaml has the resource",
        ),
        (
            &own("b/jobdefinitions/mpi.yaml", &named),
            "",
            true,
            "were kept",
        ),
        (&own("b/own.yaml", &elsewhere), "", true, ""),
    ] {
        let (dir, export) = (
            tempfile::tempdir().unwrap(),
            "ack-batch export --output-dir b --merge",
        );
        let commands =
            format!("{export} --name mpi; k=b/kustomization.yaml; {edit}; {export} {flags}");
        let output = estate.cli().shell(dir.path(), &commands).await;
        assert!(
            output.stderr.contains(expected) && !output.stderr.contains("overwritten"),
            "{output:?}"
        );
        assert_eq!(
            dir.path().join("b/jobdefinitions/pod.yaml").exists(),
            is_written
        );
    }
}

#[tokio::test]
async fn a_merge_knows_a_share_by_the_queue_that_it_refers_to() {
    let estate = Estate::start().await;
    seed_sagemaker(&estate.aws);
    for (queue, is_refused) in [("training", true), ("other", false)] {
        let mut all = [
            share("team", reference("own")),
            object("JobQueue", "own", json!({"name": queue})),
        ];
        for object in &mut all {
            object["apiVersion"] = format!("{GROUP}/v1alpha1").into();
        }
        let commands = format!(
            "echo '{}' >own.json; echo 'resources: [own.json]' >kustomization.yaml
             ack-batch export --output-dir . --merge --kind QuotaShare",
            json!(all)
        );
        let dir = tempfile::tempdir().unwrap();
        let output = estate.cli().shell(dir.path(), &commands).await;
        let is_named = output.stderr.contains("own.json has the resource");
        assert_eq!(
            (output.status.success(), is_named),
            (!is_refused, is_refused),
            "{output:?}"
        );
    }
}

#[tokio::test]
async fn a_file_is_listed_once_however_its_entry_was_written() {
    let (estate, dir) = (Estate::start().await, tempfile::tempdir().unwrap());
    let export = "ack-batch export --output-dir b --force --name mpi";
    let commands = format!("{export}; sed -i 's,- job,- ./job,' b/kustomization.yaml; {export}");
    estate.cli().shell(dir.path(), &commands).await.succeeded();
    assert_eq!(names(&built(&estate, dir.path()).await), "mpi");
}

fn state() -> Value {
    let resource = |r#type: &str, name: &str, attributes: &[(&str, Value)]| {
        let instance = |(key, it): &(&str, Value)| json!({"index_key": key, "attributes": it});
        let instances: Value = attributes.iter().map(instance).collect();
        json!({"mode": "managed", "module": "module.batch[0]", "type": r#type, "name": name, "instances": instances})
    };
    let of = |path: &str| json!({"arn": arn(path), "container_properties": "hunter2"});
    let elsewhere = json!({"arn": arn("job-queue/main").replace(lab::REGION, "eu-west-1")});
    let definitions = [
        ("a", of("job-definition/align:1")),
        ("b", of("job-definition/mpi:1")),
    ];
    json!({"version": 4, "outputs": {"password": {"value": "hunter2"}}, "resources": [
        resource("aws_batch_job_definition", "all", &definitions),
        resource("aws_batch_job_queue", "far", &[("a", elsewhere)]),
        resource("aws_batch_job_queue", "gone", &[("a", of("job-queue/gone"))]),
        resource("awscc_batch_job_queue", "main", &[("a", json!({"id": arn("job-queue/main")}))]),
        resource("aws_db_instance", "db", &[("a", json!({"id": "hunter2", "password": "hunter2"}))]),
    ]})
}

#[tokio::test]
async fn a_state_gives_its_own_resources_and_blocks_for_just_those() {
    let (estate, dir) = (Estate::start().await, tempfile::tempdir().unwrap());
    let (cli, dir) = (estate.cli(), dir.path());
    fs::write(dir.join("state"), state().to_string()).unwrap();
    let export = async |flags: &str| {
        let output = cli
            .shell(dir, &format!("ack-batch export --from-terraform {flags}"))
            .await;
        let blocks = fs::read_to_string(dir.join("removed.tf")).unwrap_or_default();
        assert!(
            !format!("{output:?}{blocks}").contains("hunter2"),
            "{output:?}"
        );
        let from = blocks
            .lines()
            .filter_map(|line| line.strip_prefix("  from = module.batch."));
        (output, from.collect::<Vec<_>>().join(" "))
    };
    let (all, blocks) = export("state --removed-blocks removed.tf").await;
    assert_eq!(names(&all.stdout), "align main mpi");
    assert!(
        all.stdout.contains("attemptDurationSeconds: 600"),
        "the state has revision 1"
    );
    assert_eq!(
        blocks,
        "aws_batch_job_definition.all awscc_batch_job_queue.main"
    );
    for expected in [
        r#"all["a"]: AWS has revision 2"#,
        r#"far["a"]: account 111122223333, region eu-west-1"#,
        r#"by --name:
  module.batch[0].aws_batch_job_queue.gone["a"]"#,
    ] {
        assert!(all.stderr.contains(expected), "{}", all.stderr);
    }

    let (again, _) = export("state --removed-blocks removed.tf --output-dir b").await;
    assert!(again.failed().contains("removed.tf exists") && !dir.join("b").exists());
    let (some, blocks) = export("- --removed-blocks removed.tf --force --tag team <state").await;
    assert_eq!(
        (names(&some.stdout), blocks),
        (
            "align main".to_owned(),
            "awscc_batch_job_queue.main".to_owned()
        )
    );
    let command = r#"terraform state rm 'module.batch[0].aws_batch_job_definition.all["a"]'"#;
    assert!(some.stderr.contains(command), "{}", some.stderr);

    // Only a block that is in force counts as there.
    let address = "module.batch.aws_batch_job_definition.all";
    let old = fs::read_to_string(dir.join("removed.tf")).unwrap();
    let others = format!(
        "moved {{\n  to = {address}\n}}\n/*\nremoved {{\nfrom = {address}\nlifecycle {{ destroy = false }}\n}}\n*/\n"
    );
    fs::write(dir.join("removed.tf"), old + &others).unwrap();
    let (_, blocks) = export("state --removed-blocks removed.tf --merge").await;
    assert_eq!(
        blocks,
        "awscc_batch_job_queue.main aws_batch_job_definition.all"
    );
    assert!(
        export("state --removed-blocks state --force")
            .await
            .0
            .failed()
            .contains("ends in .tf")
    );

    for body in [
        format!(" from = {address} "),
        " from = module.batch ".to_owned(),
        format!("\n  from = {address}\n  /*\n  lifecycle {{ destroy = false }}\n  */\n"),
        format!(
            "\n  lifecycle {{\n    # destroy = false\n    destroy = true\n  }}\n  from = {address}\n"
        ),
    ] {
        fs::write(
            dir.join("removed.tf"),
            format!("# modules/*\nremoved {{{body}}}\n/* a */\n"),
        )
        .unwrap();
        let (merged, _) = export("state --removed-blocks removed.tf --merge").await;
        assert!(merged.failed().contains(&format!("destroys {address}")));
    }

    // Terraform must not forget what no folder has.
    fs::remove_file(dir.join("removed.tf")).unwrap();
    let (failed, blocks) = export("state --removed-blocks removed.tf --output-dir state").await;
    assert_eq!((failed.status.code(), blocks), (Some(1), String::new()));
    assert_eq!(estate.writes(), [""; 0]);
}
