//! The commands of docs/guides/migrating.md, as they stand there. `make test-terraform` runs Terraform's.

use batch_sim::{Simulator, fixtures};
use lab::{Cli, Cluster, GitRepo, documented_commands, parse_manifests};
use serde_json::{Value, json};

use crate::world::*;

fn commands(heading: &str) -> Vec<String> {
    let blocks = documented_commands("guides/migrating.md", heading);
    assert!(!blocks.is_empty(), "{heading}");
    blocks
}

#[tokio::test]
async fn the_steps_take_over_one_team_and_nothing_else() {
    let (aws, repo) = (Simulator::start().await.unwrap(), GitRepo::init().await);
    let (cluster, europe) = (Cluster::shared(), aws.at(batch_sim::ACCOUNT, "eu-west-1"));
    seed(&europe);
    for (operation, mut request) in [
        ("CreateJobQueue", fixtures::queue("ours", "env")),
        (
            "RegisterJobDefinition",
            fixtures::container_definition("align"),
        ),
        (
            "RegisterJobDefinition",
            fixtures::container_definition("nf-salmon"),
        ),
    ] {
        request["tags"] = json!({"team": "genomics"});
        europe.create(operation, request);
    }
    let ns = cluster.namespace_named("batch").await;
    let controller = brisk(cluster, &aws.url()).values(json!({"clusterName": "prod-eu"}));
    let _controller = controller.watch(&[&ns]).start().await;
    let cli = Cli::new(BINARY, &aws.url());
    let run = async |heading| {
        cli.shell(repo.path(), &commands(heading).concat())
            .await
            .succeeded()
    };
    let sync = async |mode: &str| {
        let built = cli
            .shell(repo.path(), "kubectl kustomize batch")
            .await
            .succeeded();
        let mut names = Vec::new();
        for object in parse_manifests(&built) {
            let object = ns.apply(object).await;
            let (kind, name) = (
                text_of(&object["kind"]),
                text_of(&object["metadata"]["name"]),
            );
            let is_done = |it: &Value| is_synced(it) && it["status"]["mode"] == mode;
            ns.wait_for(kind, name, mode, is_done).await;
            names.push(name.to_owned());
        }
        assert_eq!(names, ["align", "ours"]);
    };

    run("1. Export").await;
    assert!(
        run("2. See an empty plan")
            .await
            .contains("Plan for 2 objects: no changes.")
    );
    run("3. Sync read-only").await;
    sync("ReadOnly").await;
    let plan = run("5. Manage").await;
    assert_eq!(
        plan.matches("from read-only to managed").count(),
        2,
        "{plan}"
    );
    assert!(
        plan.contains("Plan for 2 objects: no changes, 2 warnings."),
        "{plan}"
    );
    sync("Managed").await;
    assert!(aws.writes().is_empty());
}

/// A stand-in for a CRD of Crossplane's provider.
fn crd(kind: &str) -> Value {
    let (group, plural) = (
        "batch.aws.crossplane.io",
        format!("{}s", kind.to_lowercase()),
    );
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("{plural}.{group}")},
        "spec": {
            "group": group, "scope": "Cluster", "names": {"kind": kind, "plural": plural},
            "versions": [{"name": "v1alpha1", "served": true, "storage": true, "schema": schema}],
        },
    })
}

#[tokio::test]
async fn crossplane_s_jobs_come_over_and_none_runs_again() {
    let (cluster, aws) = (Cluster::start().await, Simulator::start().await.unwrap());
    let ns = cluster.namespace_named("batch").await;
    let values = json!({"crossplane": {"enabled": true, "namespace": "batch"}});
    cluster
        .install_chart("ack-batch", "ack-system", values.clone())
        .await;
    seed(&aws);
    let job = aws.create("SubmitJob", fixtures::job("report", "queue", "def"));
    aws.set_job_status(&job, "RUNNING");
    let apply = async |object: Value| {
        let applied = cluster
            .kubectl_with_stdin(&["apply", "-f-"], &object.to_string())
            .await;
        applied.succeeded()
    };
    let kinds = ["ComputeEnvironment", "JobQueue", "JobDefinition", "Job"];
    for kind in &kinds[..3] {
        apply(crd(kind)).await;
    }
    cluster.wait_for_crds().await;
    for kind in kinds {
        let parameters =
            json!({"region": lab::REGION, "jobQueue": "queue", "jobDefinition": "def"});
        let mut object = object(kind, "report", json!({"forProvider": parameters}));
        object["apiVersion"] = json!("batch.aws.crossplane.io/v1alpha1");
        apply(annotated(
            object,
            &[("crossplane.io/external-name", last_segment(&job))],
        ))
        .await;
    }

    let (dir, kubeconfig) = (tempfile::tempdir().unwrap(), cluster.kubeconfig());
    let cli = Cli::new(BINARY, &aws.url()).env("KUBECONFIG", kubeconfig.to_str().unwrap());
    let run = async |commands: &str| cli.shell(dir.path(), commands).await.succeeded();
    let [orphan, check, save, delete, restore] = &commands("Crossplane")[..] else {
        panic!()
    };
    assert_eq!(run(orphan).await.matches("patched").count(), 4);
    assert_eq!(run(check).await.matches(" Orphan ").count(), 4);
    assert!(run(save).await.contains("Plan for 1 object: no changes."));
    assert_eq!(run(delete).await.matches("deleted").count(), 4);
    let _controller = brisk(&cluster, &aws.url()).values(values).start().await;
    run(restore).await;
    let follows = |it: &Value| it["status"]["atProvider"]["status"] == "RUNNING";
    let front = ns
        .wait_for("CrossplaneJob", "report", "its job", follows)
        .await;
    assert_eq!(front["spec"]["deletionPolicy"], "Orphan");
    assert!(aws.writes().is_empty());
}
