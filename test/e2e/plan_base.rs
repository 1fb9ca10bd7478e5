//! What `ack-batch plan` sees once it has the manifests as they were.

use std::fs;

use batch_sim::fixtures;
use lab::{Cli, GitRepo, Output, parse_manifests};
use serde_json::{Value, json};

use crate::account::Estate;
use crate::estate::{definition, fargate};
use crate::specs::remove;
use crate::world::*;

/// Manifests as they were, and as they are.
pub struct Change(tempfile::TempDir);

impl Change {
    pub fn of(old: &[Value], new: &[Value]) -> Self {
        let dir = tempfile::tempdir().unwrap();
        for (file, objects) in [("old.json", old), ("new.json", new)] {
            let mut objects = objects.to_vec();
            for object in objects.iter_mut().filter(|it| it["apiVersion"].is_null()) {
                object["apiVersion"] = format!("{GROUP}/v1alpha1").into();
            }
            fs::write(dir.path().join(file), json!(objects).to_string()).unwrap();
        }
        Self(dir)
    }

    pub async fn plan(&self, cli: &Cli, flags: &[&str]) -> Output {
        let [old, new] =
            ["old.json", "new.json"].map(|it| self.0.path().join(it).display().to_string());
        cli.run(&[&["plan", "-f", &new, "--base", &old], flags].concat())
            .await
    }

    pub async fn json(&self, cli: &Cli, flags: &[&str]) -> Value {
        let output = self.plan(cli, &[flags, &["-ojson"]].concat()).await;
        serde_json::from_str(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"))
    }
}

/// Each object that is shown, with its action.
pub fn actions(plan: &Value) -> String {
    let all = items(&plan["objects"])
        .iter()
        .map(|it| format!("{} {}", text_of(&it["name"]), text_of(&it["action"])));
    all.collect::<Vec<_>>().join(", ")
}

fn named<'a>(objects: &'a mut [Value], name: &str) -> &'a mut Value {
    objects
        .iter_mut()
        .find(|it| it["metadata"]["name"] == name)
        .unwrap()
}

fn without(objects: &[Value], names: &[&str]) -> Vec<Value> {
    let is_kept = |it: &&Value| !names.contains(&text_of(&it["metadata"]["name"]));
    objects.iter().filter(is_kept).cloned().collect()
}

async fn managed(estate: &Estate) -> Vec<Value> {
    parse_manifests(&estate.export(&["--manage"]).await)
}

fn run_a_job(estate: &Estate) {
    let job = estate
        .aws
        .create("SubmitJob", fixtures::job("one", "main", "align"));
    estate.aws.set_job_status(&job, "RUNNING");
}

#[tokio::test]
async fn a_removed_field_has_its_true_cost_and_without_a_base_plan_says_what_it_misses() {
    let estate = Estate::start().await;
    estate.aws.edit(&arn("compute-environment/pool"), |pool| {
        pool["computeResources"]["launchTemplate"] = json!({"launchTemplateName": "base"});
    });
    run_a_job(&estate);
    let (cli, old) = (estate.cli(), managed(&estate).await);
    let mut new = old.clone();
    remove(
        named(&mut new, "pool"),
        "/spec/computeResources/launchTemplate",
    );

    let output = Change::of(&old, &new).plan(&cli, &["--quiet"]).await;
    let expected = r#"! ComputeEnvironment default/pool: replaces instances (1 running job at risk)
    computeResources.launchTemplate: {"launchTemplateName":"base"} -> (unset)

Plan for 9 objects: 1 replaces instances.
"#;
    assert_eq!(
        (output.stdout.as_str(), output.status.code()),
        (expected, Some(1))
    );

    let blind = cli
        .run_with_stdin(&["plan", "-qf-"], json!(new).to_string())
        .await;
    let expected = "Without --base or --base-ref, this plan cannot see a field or an object that was removed. \
                    For 1 object, AWS has values that the manifest lacks.\nPlan for 9 objects: no changes.\n";
    assert_eq!(blind.succeeded(), expected);
    assert_eq!(estate.writes(), [""; 0]);
}

#[tokio::test]
async fn a_removed_object_is_deleted_or_released_as_its_old_manifest_says() {
    let estate = Estate::start().await;
    run_a_job(&estate);
    estate
        .aws
        .create("SubmitJob", fixtures::job("waiting", "main", "align"));
    let (cli, mut old) = (estate.cli(), managed(&estate).await);
    for name in ["main", "pool", "align", "task"] {
        named(&mut old, name)["metadata"]["annotations"][DELETION_POLICY] = json!("delete");
    }
    named(&mut old, "task")["metadata"]["annotations"][READ_ONLY] = json!("true");
    let change = Change::of(
        &old,
        &without(&old, &["main", "pool", "align", "task", "mpi"]),
    );
    let plan = change.json(&cli, &["--quiet"]).await;
    assert_eq!(
        actions(&plan),
        "pool deletes, main deletes, align deletes, mpi releases, task releases"
    );
    let [pool, main, align, ..] = items(&plan["objects"]) else {
        panic!()
    };
    assert_eq!(
        [
            &pool["jobsInTheWay"],
            &main["jobsInTheWay"],
            &main["removed"]
        ],
        [&json!(1), &json!(2), &json!(true)]
    );
    assert!(
        text_of(&pool["notes"][0]).contains("The job queue main still uses"),
        "{pool}"
    );
    assert_eq!(
        align["warnings"],
        json!(["These revisions are deregistered: 2."])
    );
    assert_eq!(
        [&plan["summary"]["deletes"], &plan["summary"]["releases"]],
        [3, 2]
    );

    named(&mut old, "main")["metadata"]["annotations"]["batch.services.k8s.aws/terminate-jobs-on-delete"] =
        json!("true");
    let text = Change::of(&old, &[]).plan(&cli, &[]).await.stdout;
    assert!(
        text.contains(
            "- JobQueue default/main: deletes (2 jobs in the way)\n    warning: Its jobs are ended"
        ),
        "{text}"
    );

    // The queue would wait for an object that is gone.
    let plan = Change::of(&old, &without(&old, &["legacy"]))
        .json(&cli, &["-q"])
        .await;
    assert!(
        actions(&plan).ends_with(" refused, legacy releases"),
        "{plan}"
    );
    assert_eq!(estate.writes(), [""; 0]);
}

#[tokio::test]
async fn a_switch_to_managed_or_to_delete_is_called_out() {
    let estate = Estate::start().await;
    let cli = estate.cli();
    let watching = parse_manifests(&estate.export(&["--name=main"]).await);
    let managing = parse_manifests(&estate.export(&["--name=main", "--manage"]).await);
    let deleting = [annotated(
        managing[0].clone(),
        &[(DELETION_POLICY, "delete")],
    )];
    let mut edited = managing.clone();
    edited[0]["spec"]["priority"] = json!(5);
    let edited_watcher = [annotated(edited[0].clone(), &[(READ_ONLY, "true")])];
    for (old, new, action, warning) in [
        (
            &watching[..],
            &managing[..],
            "nothing",
            "from read-only to managed",
        ),
        (&managing, &deleting, "nothing", "from retain to delete"),
        (
            &[],
            &managing,
            "nothing",
            "is new, and manages a resource that exists",
        ),
        (&deleting, &managing, "nothing", ""),
        (&managing, &watching, "nothing", "from managed to read-only"),
        (&watching, &edited_watcher, "nothing", ""),
        (&watching, &edited, "refused", "from read-only to managed"),
    ] {
        let plan = Change::of(old, new).json(&cli, &["--quiet"]).await;
        let [object] = items(&plan["objects"]) else {
            panic!("{plan}")
        };
        let warnings = items(&object["warnings"]);
        assert_eq!(
            (text_of(&object["action"]), warnings.len()),
            (action, usize::from(!warning.is_empty())),
            "{object}"
        );
        assert!(
            text_of(&object["warnings"][0]).contains(warning),
            "{object}"
        );
    }
}

#[tokio::test]
async fn what_an_object_made_is_known_by_its_tags_and_by_the_right_flags() {
    let world = World::start_with(
        batch_sim::Options::default(),
        json!({"clusterName": "prod"}),
    )
    .await;
    let (cli, ns) = (Cli::new(BINARY, &world.aws.url()), world.ns.name());
    world.seed();
    let job = json!({"jobQueue": "queue", "jobDefinition": "def"});
    let mut old = [
        object("ComputeEnvironment", "made", fargate()),
        object("JobDefinition", "own", definition("a")),
        object("Job", "once", job),
    ];
    for image in ["a", "b"] {
        old[1]["spec"] = definition(image);
        for object in &old {
            world.ns.apply(object.clone()).await;
            world
                .ns
                .synced(
                    text_of(&object["kind"]),
                    text_of(&object["metadata"]["name"]),
                )
                .await;
        }
    }
    let (flags, removed) = (
        ["-n", ns, "--cluster-name=prod", "--quiet"],
        Change::of(&old, &[]),
    );
    let plan = removed.json(&cli, &flags).await;
    assert_eq!(actions(&plan), "made deletes, own deletes, once deletes");
    assert_eq!(
        plan["objects"][1]["warnings"][0],
        "These revisions are deregistered: 1, 2."
    );
    let plan = removed
        .json(&cli, &[&flags[..], &["--deletion-policy=retain"]].concat())
        .await;
    assert_eq!(actions(&plan), "made releases, own releases, once releases");

    // A flag that is left out must not make a deletion look harmless, or have anybody retag.
    let both = format!("run plan with --cluster-name prod --namespace {ns}.");
    for (flags, advice) in [
        (&flags[..2], "run plan with --cluster-name prod."),
        (&[], &both),
    ] {
        for change in [&removed, &Change::of(&old, &old)] {
            let plan = change.json(&cli, flags).await;
            assert_eq!(actions(&plan), "made refused, own refused, once refused");
            for object in items(&plan["objects"]) {
                assert!(
                    text_of(&object["refusal"]["message"]).ends_with(advice),
                    "{object}"
                );
            }
        }
    }

    // A new name in Kubernetes is a new object.
    let mut renamed = old.clone();
    renamed[0]["spec"]["name"] = json!("made");
    renamed[0]["metadata"]["name"] = json!("other");
    renamed[1] = annotated(
        old[1].clone(),
        &[("batch.services.k8s.aws/keep-revisions", "1")],
    );
    let plan = Change::of(&old, &renamed).json(&cli, &flags).await;
    assert_eq!(actions(&plan), "other create, own in-place, made deletes");
    assert_eq!(
        plan["objects"][1]["warnings"][0],
        "These revisions are deregistered: 1."
    );

    let id = world.ns.synced("Job", "once").await["status"]["jobID"].take();
    world.aws.finish_job(text_of(&id), 0);
    assert_eq!(
        actions(&Change::of(&old, &old[..2]).json(&cli, &flags).await),
        "once releases"
    );
    assert_eq!(
        actions(&Change::of(&old[..2], &old).json(&cli, &flags).await),
        "once submits-job"
    );
    world.aws.expire_job(text_of(&id));
    assert_eq!(
        actions(&Change::of(&old, &old).json(&cli, &flags).await),
        ""
    );
}

#[tokio::test]
async fn a_base_comes_from_git_and_leaves_the_repository_alone() {
    let (estate, repo) = (Estate::start().await, GitRepo::init().await);
    let cli = estate.cli();
    let run = async |commands: &str| cli.shell(repo.path(), commands).await;
    let plan = async |commands: &str| -> Value {
        let output = run(&format!("{commands} --quiet -ojson")).await;
        serde_json::from_str(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"))
    };
    let set_up = "ack-batch export --manage --output-dir 'teams/a [1]'; ln -s 'teams/a [1]' batch
                  mkdir linked; ln -s ../batch/jobdefinitions/mpi.yaml linked/; echo '* export-ignore' >.gitattributes";
    run(set_up).await.succeeded();
    repo.commit().await;

    let status = "git status --porcelain; cksum .git/index";
    let edit = "cd batch; rm jobdefinitions/pod.yaml; sed -i '/pod.yaml/d; /task.yaml/d' kustomization.yaml; cd ..";
    let before = run(&format!("{edit}; {status}")).await.succeeded();
    for commands in [
        "ack-batch plan -f batch",
        "cd teams; ack-batch plan -f 'a [1]/'",
        "cd batch; ack-batch plan -f .",
    ] {
        let plan = plan(&format!("{commands} --base-ref main")).await;
        // One file is gone, and the other is only no longer listed.
        assert_eq!(actions(&plan), "pod releases, task releases");
        assert!(
            text_of(&plan["objects"][0]["file"]).starts_with("main:"),
            "{plan}"
        );
        assert!(
            text_of(&plan["warnings"][0]).contains("does not list"),
            "{plan}"
        );
    }
    assert_eq!(run(status).await.succeeded(), before);
    assert_eq!(
        actions(&plan("rm -r linked; ack-batch plan -f linked --base-ref HEAD").await),
        "mpi releases"
    );
    let new = plan(
        "mkdir new; cp batch/jobdefinitions/mpi.yaml new; ack-batch plan -f new --base-ref HEAD",
    )
    .await;
    assert_eq!(
        new["warnings"][0],
        "HEAD has no new, so its objects count as new."
    );

    let repoint =
        "ack-batch export --force --manage --exclude mpi --output-dir next; ln -sfn next batch";
    for path in ["batch", "batch/jobdefinitions"] {
        let plan = plan(&format!(
            "{repoint}; ack-batch plan -f {path} --base-ref HEAD"
        ))
        .await;
        assert_eq!(actions(&plan), "mpi releases");
    }

    for (commands, expected) in [
        (
            "ack-batch plan -f batch --base-ref origin/main",
            "no such commit",
        ),
        ("ack-batch plan -f batch --base-ref=--all", "no such commit"),
        ("ack-batch plan -f typo --base-ref HEAD", "cannot read typo"),
        ("ack-batch plan -f - --base-ref HEAD", "with --base"),
        ("ack-batch plan -f - --base -", "cannot be both"),
        ("ack-batch plan -f batch --base typo", "cannot read typo"),
        (
            "cp -r new ~; cd; ack-batch plan -f new --base-ref HEAD",
            "not a git repository",
        ),
        (
            "echo '{' >new/a.json; git add new; git commit -qm a; rm new/a.json; ack-batch plan -f new --base-ref HEAD",
            "HEAD:new/a.json:",
        ),
        (
            "git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),new/sub; git commit -qm b; ack-batch plan -f new --base-ref HEAD",
            "submodule",
        ),
    ] {
        let output = run(commands).await;
        assert!(
            output.status.code() == Some(2) && output.stderr.contains(expected),
            "{output:?}"
        );
    }
}
