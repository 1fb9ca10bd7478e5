//! The Helm chart of this checkout.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::tools::{Output, repository_root, run_tool};

/// Which installation of the chart is meant.
#[derive(Clone, Debug)]
pub struct Release {
    pub name: String,
    pub namespace: String,
    /// The chart's folder: this checkout's, unless it is set.
    pub chart: PathBuf,
}

impl Release {
    pub fn new(name: &str, namespace: &str) -> Self {
        Self {
            name: name.to_owned(),
            namespace: namespace.to_owned(),
            chart: chart_dir(),
        }
    }
}

/// The release in [`Cluster::shared`](crate::Cluster::shared).
impl Default for Release {
    fn default() -> Self {
        Self::new("ack-batch", "ack-system")
    }
}

pub fn chart_dir() -> PathBuf {
    repository_root().join("helm")
}

/// The objects that `helm template` gives for these values.
pub async fn render_chart(release: &Release, values: &Value) -> Vec<Value> {
    parse_manifests(&try_render_chart(release, values).await.succeeded())
}

/// The controller's Deployment. CRDs do not affect it, and are slow to render.
pub(crate) async fn render_deployment(release: &Release, mut values: Value) -> Value {
    merge_values(
        &mut values,
        json!({"crds": {"install": false, "installShared": false}}),
    );
    let mut objects = render_chart(release, &values).await.into_iter();
    let deployment = objects.find(|object| object["kind"] == "Deployment");
    deployment.expect("the chart has a Deployment")
}

/// Runs `helm template`, which may refuse the values.
pub async fn try_render_chart(release: &Release, values: &Value) -> Output {
    let chart = release.chart.display().to_string();
    let args = [
        "template",
        &release.name,
        &chart,
        "--namespace",
        &release.namespace,
        "--values=-",
    ];
    run_tool("helm", &args, &values.to_string()).await
}

/// The objects in a stream of YAML documents.
pub fn parse_manifests(yaml: &str) -> Vec<Value> {
    // One at a time, because all the CRDs together exceed the parser's size limits.
    yaml.split("\n---\n")
        .map(|document| {
            serde_saphyr::from_str::<Value>(document)
                .unwrap_or_else(|error| panic!("not YAML: {error}"))
        })
        .filter(|document| !document.is_null())
        .collect()
}

/// Lays `overrides` over `base`, as a second values file would.
pub(crate) fn merge_values(base: &mut Value, overrides: Value) {
    match (base, overrides) {
        (Value::Object(base), Value::Object(overrides)) => {
            for (key, value) in overrides {
                merge_values(base.entry(key).or_insert(Value::Null), value);
            }
        }
        (base, overrides) => *base = overrides,
    }
}
