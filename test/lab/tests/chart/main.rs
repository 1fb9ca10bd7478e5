//! Tests of the Helm chart and the kustomize install that need no controller.

// Clippy's allowance for tests does not reach their helpers.
#![allow(clippy::panic, clippy::unwrap_used)]

mod access;
mod kustomize;
mod lifecycle;
mod values;

use lab::{Release, render_chart, repository_root};
use serde_json::{Value, json};

/// The default release's objects, without the CRDs, which are slow to render.
async fn render(mut values: Value) -> Vec<Value> {
    values["crds"] = no_crds();
    render_chart(&Release::default(), &values).await
}

fn no_crds() -> Value {
    json!({"install": false, "installShared": false})
}

/// Values that turn on all that needs no CRD of another project.
fn most_features() -> Value {
    json!({
        "aws": {"region": "eu-west-1", "credentials": {"secretName": "aws-keys"}},
        "deployment": {
            "replicas": 2,
            "labels": {"team": "platform"},
            "extraEnvVars": [{"name": "HTTPS_PROXY", "value": "http://proxy.example:3128"}],
            "extraVolumes": [{"name": "roots", "configMap": {"name": "roots"}}],
            "extraVolumeMounts": [{"name": "roots", "mountPath": "/etc/roots"}],
            "tolerations": [{"key": "system", "operator": "Exists"}],
        },
        "image": {"pullSecrets": ["registry"]},
        "leaderElection": {"enabled": true},
        "metrics": {"service": {"create": true}, "dashboard": {"create": true}},
    })
}

fn only<'a>(objects: &'a [Value], kind: &str) -> &'a Value {
    let found: Vec<_> = objects
        .iter()
        .filter(|object| object["kind"] == kind)
        .collect();
    assert_eq!(found.len(), 1, "expected one {kind}");
    found[0]
}

fn args(objects: &[Value]) -> Vec<&str> {
    strings(&only(objects, "Deployment")["spec"]["template"]["spec"]["containers"][0]["args"])
}

fn strings(list: &Value) -> Vec<&str> {
    items(list).filter_map(Value::as_str).collect()
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn path(relative: &str) -> String {
    repository_root().join(relative).display().to_string()
}

fn read(relative: &str) -> String {
    std::fs::read_to_string(path(relative)).unwrap_or_else(|error| panic!("{relative}: {error}"))
}
