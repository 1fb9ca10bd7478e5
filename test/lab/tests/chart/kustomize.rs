//! The kustomize install is the chart's default one, written out.

use std::collections::BTreeMap;
use std::fs;

use lab::{Cluster, Release, parse_manifests, render_chart, run_tool};
use serde_json::{Value, json};

use crate::{args, only, path, read};

const GENERATED: [(&str, &[&str]); 2] = [
    ("config/controller/deployment.yaml", &["deployment"]),
    (
        "config/rbac/rbac.yaml",
        &["service-account", "controller-roles", "user-roles"],
    ),
];

/// Labels and annotations that mean something only in a Helm release.
const HELM_ONLY: [&str; 3] = [
    "app.kubernetes.io/managed-by",
    "helm.sh/chart",
    "helm.sh/resource-policy",
];

async fn manifest(templates: &[&str]) -> String {
    let (release, chart) = (Release::default(), path("helm"));
    let shown: Vec<_> = templates
        .iter()
        .map(|name| format!("--show-only=templates/{name}.yaml"))
        .collect();
    let mut args = vec![
        "template",
        &release.name,
        &chart,
        "--namespace",
        &release.namespace,
    ];
    args.extend(shown.iter().map(String::as_str));
    let rendered = run_tool("helm", &args, "").await.succeeded();

    let wanted = |line: &&str| {
        let line = line.trim_start();
        !line.is_empty()
            && !line.starts_with('#')
            && !HELM_ONLY.iter().any(|key| line.starts_with(key))
    };
    let lines: Vec<_> = rendered.lines().filter(wanted).collect();
    format!(
        "# Generated from the Helm chart by `make generate`. Do not edit.\n{}\n",
        lines.join("\n")
    )
}

fn by_name(objects: Vec<Value>) -> BTreeMap<String, Value> {
    let entry = |mut object: Value| {
        for map in [
            "/metadata/labels",
            "/metadata/annotations",
            "/spec/template/metadata/labels",
        ] {
            if let Some(map) = object.pointer_mut(map).and_then(Value::as_object_mut) {
                map.retain(|key, _| !HELM_ONLY.contains(&key.as_str()));
            }
        }
        (
            format!("{} {}", object["kind"], object["metadata"]["name"]),
            object,
        )
    };
    objects.into_iter().map(entry).collect()
}

async fn build(folder: &str) -> Vec<Value> {
    parse_manifests(
        &run_tool("kubectl", &["kustomize", folder], "")
            .await
            .succeeded(),
    )
}

#[tokio::test]
async fn kustomize_is_in_step_with_the_chart() {
    for (file, templates) in GENERATED {
        let expected = manifest(templates).await;
        if std::env::var_os("UPDATE_GENERATED").is_some() {
            fs::write(path(file), &expected).unwrap();
        }
        assert!(
            read(file) == expected,
            "{file} is stale: run `make generate`"
        );
    }

    let chart = by_name(render_chart(&Release::default(), &json!({})).await);
    let kustomized = by_name(build(&path("config/default")).await);
    assert_eq!(
        kustomized.keys().collect::<Vec<_>>(),
        chart.keys().collect::<Vec<_>>()
    );
    for (name, object) in &chart {
        assert!(
            kustomized[name] == *object,
            "{name} differs from the chart's"
        );
    }
}

#[tokio::test]
async fn the_overlay_in_the_docs_installs() {
    let guide = read("docs/reference/install.md");
    let (_, overlay) = guide
        .split_once("# my-cluster/kustomization.yaml\n")
        .unwrap();
    let root = tempfile::tempdir().unwrap();
    let folder = root.path().join("my-cluster");
    fs::create_dir(&folder).unwrap();
    fs::write(
        folder.join("kustomization.yaml"),
        overlay.split("```").next().unwrap(),
    )
    .unwrap();
    std::os::unix::fs::symlink(path("config"), root.path().join("config")).unwrap();
    let folder = folder.display().to_string();

    let cluster = Cluster::start().await;
    let system = cluster.namespace_named("ack-system").await;
    cluster
        .kubectl(&["apply", "--kustomize", &folder])
        .await
        .succeeded();

    let deployment = [system.get("Deployment", "ack-batch").await.unwrap()];
    assert!(args(&deployment).contains(&"--cluster-name=prod-eu"));
    let pod = only(&deployment, "Deployment")["spec"]["template"].to_string();
    assert!(pod.contains("AWS_REGION") && pod.contains("registry.example.com/ack-batch:"));
}
