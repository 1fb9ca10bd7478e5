//! Turning the API on.

use batch_sim::Simulator;
use lab::{Cluster, Release, parse_manifests, render_chart, repository_root, try_render_chart};
use serde_json::{Value, json};

use super::{JOB, Site, with};
use crate::world::{World, brisk, items};

#[tokio::test]
async fn it_is_off_by_default_and_only_it_adds_rights_to_secrets() {
    let render = async |values| render_chart(&Release::default(), &values).await;
    let objects = render(json!({})).await;
    assert!(!json!(objects).to_string().contains("crossplane"));

    let objects = render(json!({
        "crds": {"install": false, "installShared": false},
        "crossplane": {"enabled": true, "installCRD": false, "secretNamespaces": ["apps"]},
    }))
    .await;
    let rules = objects.iter().flat_map(|role| {
        let rules = items(&role["rules"]).iter();
        rules.map(|rule| {
            json!([
                role["metadata"]["namespace"],
                rule["resources"],
                rule["verbs"]
            ])
        })
    });
    let sensitive = |rule: &Value| rule[1][0] == "secrets" || rule[2] == json!(["delete"]);
    let expected = json!([
        [null, ["jobs", "servicejobs"], ["delete"]],
        ["apps", ["secrets"], ["get", "create", "patch"]]
    ]);
    assert_eq!(rules.filter(sensitive).collect::<Value>(), expected);
    assert!(
        objects
            .iter()
            .all(|object| object["kind"] != "CustomResourceDefinition")
    );

    let unwatched = json!({"crossplane": {"enabled": true}, "installScope": "namespace", "watchNamespace": "a"});
    let refusal = try_render_chart(&Release::default(), &unwatched)
        .await
        .stderr;
    assert!(refusal.contains("set crossplane.namespace"), "{refusal}");
}

#[tokio::test]
async fn the_manuals_example_runs_in_namespace_scope_once_the_crd_is_there() {
    let cluster = Cluster::start().await;
    let ns = cluster.namespace_named("batch").await;
    let mut values = json!({
        "installScope": "namespace",
        "watchNamespace": "batch",
        "crossplane": {"enabled": true, "namespace": "batch", "installCRD": false},
    });
    cluster
        .install_chart("ack-batch", "ack-system", values.clone())
        .await;
    let aws = Simulator::start().await.unwrap();
    let builder = brisk(&cluster, &aws.url()).values(values.clone());
    for (builder, advice) in [
        (builder.clone(), "crds --crossplane"),
        (
            builder.clone().flag("--crossplane-namespace", "other"),
            "add it to --watch-namespace",
        ),
        (
            builder.clone().flag("--reconcile-resources", "JobQueue"),
            "add Job to --reconcile-resources",
        ),
    ] {
        let mut controller = builder.spawn().await;
        assert!(!controller.wait_for_exit().await.success());
        assert!(controller.logs().contains(advice), "{}", controller.logs());
    }

    values["crossplane"]["installCRD"] = json!(true);
    cluster
        .install_chart("ack-batch", "ack-system", values)
        .await;
    let controller = builder.start().await;
    let site = Site(World {
        aws,
        ns,
        controller,
    });
    site.seed();
    let manual =
        std::fs::read_to_string(repository_root().join("docs/reference/crossplane.md")).unwrap();
    let (_, rest) = manual.split_once("```yaml\n").unwrap();
    let (sample, _) = rest.split_once("```").unwrap();
    let [sample] = parse_manifests(sample).try_into().unwrap();
    let sample = with(sample, "metadata.name", json!(site.name("job")));
    let sample = with(sample, "spec.forProvider.jobQueue", json!("queue"));
    let sample = with(sample, "spec.forProvider.jobDefinition", json!("def"));
    cluster
        .kubectl_with_stdin(&["apply", "--filename=-"], &sample.to_string())
        .await
        .succeeded();
    site.refused("job", "crossplane.secretNamespaces").await;
    let events = cluster.existing_namespace("default");
    crate::world::Waits::event(&events, &site.name("job"), "Bound").await;

    site.patch(
        "job",
        json!({"spec": {"writeConnectionSecretToRef": {"namespace": "batch"}}}),
    )
    .await;
    site.settled("job").await;
    site.remove("job").await;
    assert_eq!(site.ns.list(JOB).await, [Value::Null; 0]);
    assert_eq!(site.writes(), ["SubmitJob", "TerminateJob"]);
}
