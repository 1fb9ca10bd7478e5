//! Changes whose effect lies outside the edited manifest, where `plan --base` must not reassure.

use lab::{GitRepo, parse_manifests};
use serde_json::{Value, json};

use crate::account::Estate;
use crate::estate::{definition, fargate, queue_on};
use crate::plan_base::{Change, actions};
use crate::specs::remove;
use crate::world::*;

#[tokio::test]
async fn a_job_that_may_have_waited_is_submitted() {
    let estate = Estate::start().await;
    let job = |spec| object("Job", "late", spec);
    let referring = job(json!({"jobQueueRef": reference("next"), "jobDefinition": "align"}));
    let naming = job(json!({"jobQueue": "main", "jobDefinition": "next"}));
    let plain = job(json!({"jobQueue": "main", "jobDefinition": "align"}));
    let queue = [
        object("ComputeEnvironment", "more", fargate()),
        object("JobQueue", "next", queue_on("more")),
    ];
    for (old, new, expected) in [
        (
            referring.clone(),
            [&queue[..], std::slice::from_ref(&referring)].concat(),
            "more create, next create, late submits-job",
        ),
        (
            naming.clone(),
            vec![object("JobDefinition", "next", definition("a")), naming],
            "next create, late submits-job",
        ),
        (
            annotated(plain.clone(), &[(PAUSED, "true")]),
            vec![plain.clone()],
            "late submits-job",
        ),
        (plain.clone(), vec![plain], "late nothing"),
        // Nothing shows whether it ran, so the worse case is given.
        (referring, Vec::new(), "late deletes"),
    ] {
        assert_eq!(
            actions(&Change::of(&[old], &new).json(&estate.cli(), &[]).await),
            expected
        );
    }
}

#[tokio::test]
async fn a_removal_that_was_held_back_fails_the_gate_when_it_is_let_through() {
    let estate = Estate::start().await;
    let whole = parse_manifests(&estate.export(&["--manage", "--name=pool"]).await).remove(0);
    estate.aws.edit(&arn("compute-environment/pool"), |pool| {
        pool["computeResources"]["launchTemplate"] = json!({"launchTemplateName": "base"});
    });
    let gate = ["--fail-on=replaces-instances"];
    for held in [
        (PAUSED, "true"),
        (READ_ONLY, "true"),
        (
            "batch.services.k8s.aws/management-policies",
            "Create,Delete",
        ),
        (
            "services.k8s.aws/ignore-field-drift",
            "computeResources.launchTemplate",
        ),
    ] {
        let (old, new) = ([annotated(whole.clone(), &[held])], [whole.clone()]);
        let output = Change::of(&old, &new).plan(&estate.cli(), &gate).await;
        assert!(
            output.stdout.contains("no changes that plan can see")
                && output
                    .stdout
                    .contains("nothing (may replace instances, with ")
                && output.status.code() == Some(1),
            "{output:?}"
        );
        Change::of(&old, &old)
            .plan(&estate.cli(), &gate)
            .await
            .succeeded();
    }
}

#[tokio::test]
async fn an_edit_to_a_reference_that_leaves_the_input_is_a_change() {
    let estate = Estate::start().await;
    let mut queue = parse_manifests(&estate.export(&["--manage", "--name=main"]).await).remove(0);
    remove(
        &mut queue["spec"]["computeEnvironmentOrder"][0],
        "/computeEnvironment",
    );
    let on = |environment| {
        let mut queue = queue.clone();
        queue["spec"]["computeEnvironmentOrder"][0]["computeEnvironmentRef"] =
            reference(environment);
        [queue]
    };
    for (target, expected, is_uncertain) in [
        ("pool", "main nothing", false),
        ("legacy", "main in-place", true),
    ] {
        let plan = Change::of(&on("pool"), &on(target))
            .json(&estate.cli(), &[])
            .await;
        assert_eq!(
            (&*actions(&plan), &plan["uncertain"]),
            (expected, &json!(is_uncertain))
        );
    }
}

#[tokio::test]
async fn a_namespace_in_the_input_gives_its_policy_and_takes_its_objects_along() {
    let estate = Estate::start().await;
    let tags = json!({OWNER_TAG: "default/default/mpi", "batch.services.k8s.aws/uid": "1"});
    let tag = json!({"resourceArn": arn("job-definition/mpi:1"), "tags": tags});
    estate.aws.call("TagResource", tag).unwrap();
    let made = object("JobDefinition", "mpi", Value::Null);
    let namespace = |policy| {
        let namespace =
            json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "default"}});
        annotated(
            namespace,
            &[("batch.services.k8s.aws/deletion-policy", policy)],
        )
    };
    let [retaining, deleting, misspelt] =
        ["retain", "delete", "Retain"].map(|it| [made.clone(), namespace(it)]);
    for (old, new, expected, warning) in [
        (
            &deleting,
            &deleting[..1],
            "mpi deletes",
            "The Namespace default is removed",
        ),
        (&retaining, &retaining[1..], "mpi releases", ""),
        (
            &retaining,
            &misspelt,
            "mpi nothing",
            "neither retain nor delete",
        ),
        (&retaining, &deleting[1..], "mpi deletes", ""),
        (&deleting, &retaining[1..], "mpi deletes", ""),
        (
            &retaining,
            &deleting,
            "mpi nothing",
            "from retain to delete",
        ),
    ] {
        let plan = Change::of(old, new)
            .json(&estate.cli(), &["--deletion-policy=retain"])
            .await;
        assert!(
            actions(&plan) == expected && plan.to_string().contains(warning),
            "{plan}"
        );
    }
}

#[tokio::test]
async fn what_the_base_s_kustomization_did_makes_the_plan_uncertain() {
    let estate = Estate::start().await;
    for (addition, status) in [
        ("", 0),
        ("patches: []", 0),
        ("commonAnnotations: {team: a}", 0),
        ("commonAnnotations: {services.k8s.aws/read-only: a}", 1),
        ("nameSuffix: a", 1),
        ("- ../shared", 1),
        ("- ./jobqueues/main.yaml", 1),
        ("labels: [{pairs: {a: b}}]", 0),
        ("labels: [{pairs: {a: b}, fields: [{path: spec/tags}]}]", 1),
        ("configurations: [a]", 1),
    ] {
        let repo = GitRepo::init().await;
        let commands = format!(
            "ack-batch export --output-dir b; cp b/kustomization.yaml plain; echo '{addition}' >>b/kustomization.yaml
             git add b; git commit -qm a; cp plain b/kustomization.yaml; ack-batch plan -f b --base-ref HEAD"
        );
        let output = estate.cli().shell(repo.path(), &commands).await;
        let is_named = output.stdout.contains("warning: HEAD:b/kustomization.yaml");
        assert_eq!(
            (output.status.code(), is_named),
            (Some(status), status == 1),
            "{output:?}"
        );
    }
}

#[tokio::test]
async fn the_gate_goes_by_what_kustomize_builds() {
    let estate = Estate::start().await;
    let (unlist, remove) = ("sed -i /mpi.yaml/d $k", "rm b/*/mpi.yaml");
    let export = "ack-batch export --output-dir b --merge --force --name mpi";
    let local = |value| {
        format!(
            "sed -i '/annotations:/a\\    config.kubernetes.io/local-config: \"{value}\"' b/*/mpi.yaml"
        )
    };
    let empty = format!("{remove}; echo 'resources: []' >$k");
    for (before, edit, status, expected) in [
        (":", remove, 1, "1 releases, 1 warning."),
        (unlist, remove, 1, "default/mpi is not planned"),
        (unlist, export, 0, "1 object: no changes."),
        (unlist, ":", 0, "0 objects: no changes, 1 warning."),
        (
            &empty,
            &format!("{export}; {unlist}"),
            1,
            "default/mpi is not planned",
        ),
        (&empty, export, 0, "1 object: no changes."),
        (
            "echo 'nameSuffix: a' >>$k",
            ":",
            1,
            "that plan can see, 1 warning.",
        ),
        (":", export, 0, "from managed to read-only"),
        (
            ":",
            "rm $k",
            1,
            "kustomization of JobDefinition default/mpi is removed",
        ),
        (":", &local("true"), 0, "1 releases"),
        (":", &local("false"), 0, "1 object: no changes."),
    ] {
        let repo = GitRepo::init().await;
        let commands = format!(
            "{export} --manage; k=b/kustomization.yaml; {before}; git add b; git commit -qm a; {edit}
             ack-batch plan -f b --base-ref HEAD --fail-on uncertain"
        );
        let output = estate.cli().shell(repo.path(), &commands).await;
        assert!(
            output.status.code() == Some(status) && output.stdout.contains(expected),
            "{commands}\n{output:?}"
        );
    }
}

#[tokio::test]
async fn a_kustomization_s_own_file_is_no_input() {
    let (estate, dir) = (Estate::start().await, tempfile::tempdir().unwrap());
    estate
        .cli()
        .shell(dir.path(), "ack-batch export --output-dir b")
        .await
        .succeeded();
    for (more, status) in [("", 2), ("-f b/jobdefinitions", 1)] {
        let command = format!("ack-batch plan -f b/kustomization.yaml {more} --fail-on uncertain");
        let output = estate.cli().shell(dir.path(), &command).await;
        let is_named = format!("{output:?}").contains("Give its folder");
        assert_eq!((output.status.code(), is_named), (Some(status), true));
    }
}

#[tokio::test]
async fn a_reference_that_the_controller_would_refuse_is_refused() {
    let estate = Estate::start().await;
    let mut pool = object("ComputeEnvironment", "more", fargate());
    let (near, queue) = (pool.clone(), object("JobQueue", "next", queue_on("more")));
    let far = annotated(pool.clone(), &[("services.k8s.aws/region", "eu-west-1")]);
    pool["metadata"]["namespace"] = json!("platform");
    let mut reaching = queue.clone();
    reaching["spec"]["computeEnvironmentOrder"][0]["computeEnvironmentRef"]["from"]["namespace"] =
        json!("platform");
    let admitting = |names| {
        let namespace =
            json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "platform"}});
        let namespace = annotated(namespace, &[("batch.services.k8s.aws/allow-from", names)]);
        vec![reaching.clone(), pool.clone(), namespace]
    };
    for (new, flags, reason) in [
        (vec![queue.clone(), near.clone()], &[][..], ""),
        (vec![queue.clone(), far.clone()], &[], "InvalidSpec"),
        (admitting("a"), &[], "NamespaceForbidden"),
        (admitting("a, default"), &[], ""),
        (admitting("a"), &["--enable-cross-namespace"], ""),
    ] {
        let plan = Change::of(&[], &new).json(&estate.cli(), flags).await;
        let found = &plan["objects"][0]["refusal"]["reason"];
        assert_eq!(found.as_str().unwrap_or_default(), reason, "{plan}");
    }

    // The object that made the queue deletes it, whatever its references have come to be.
    let tags = json!({OWNER_TAG: "default/default/main", "batch.services.k8s.aws/uid": "1"});
    let tag = json!({"resourceArn": arn("job-queue/main"), "tags": tags});
    estate.aws.call("TagResource", tag).unwrap();
    for target in ["more", "No_Name"] {
        let old = [far.clone(), object("JobQueue", "main", queue_on(target))];
        let plan = Change::of(&old, &old[..1]).json(&estate.cli(), &[]).await;
        assert_eq!(actions(&plan), "more create, main deletes");
    }
}

#[tokio::test]
async fn a_filled_in_spec_that_becomes_managed_may_undo_what_plan_cannot_see() {
    let estate = Estate::start().await;
    let bare = object("JobQueue", "main", json!({"name": "main"}));
    let managed = [annotated(
        bare,
        &[("services.k8s.aws/adoption-policy", "adopt")],
    )];
    let watching = [annotated(managed[0].clone(), &[(READ_ONLY, "true")])];
    for (old, new, is_uncertain) in [
        (&watching, &managed, true),
        (&watching, &watching, false),
        (&managed, &managed, false),
    ] {
        let plan = Change::of(old, new).json(&estate.cli(), &[]).await;
        assert_eq!(plan["uncertain"], is_uncertain, "{plan}");
    }
}

#[tokio::test]
async fn removing_a_manifest_that_cannot_be_placed_may_delete() {
    let estate = Estate::start().await;
    let in_no_queue = object("QuotaShare", "team", json!({}));
    let plan = Change::of(&[in_no_queue], &[])
        .json(&estate.cli(), &[])
        .await;
    assert_eq!(
        (&*actions(&plan), &plan["uncertain"]),
        ("team refused", &json!(true))
    );
}
