//! A TenantPolicy in Git, beside what it refuses.

use std::fs;

use lab::Cluster;
use serde_json::json;

use crate::application::{App, Source, shared_argo};
use crate::world::{GROUP, annotated, object};

#[tokio::test]
async fn an_application_is_degraded_until_its_policy_is_widened() {
    let (cluster, source) = (Cluster::shared(), Source::start().await);
    let ns = cluster.namespace("tenant").await;
    let selector = json!({"namespaceSelector": {"names": [ns.name()]}});
    let first = [("argocd.argoproj.io/sync-wave", "-1")];
    let policy = annotated(object("TenantPolicy", ns.name(), selector), &first);
    let licences = object("ConsumableResource", "seats", json!({"totalQuantity": 1}));
    fs::create_dir_all(source.file("")).unwrap();
    for (file, mut object) in [("policy.yaml", policy), ("seats.yaml", licences)] {
        object["apiVersion"] = json!(format!("{GROUP}/v1alpha1"));
        fs::write(source.file(file), object.to_string()).unwrap();
    }
    source.repo.commit().await;
    let app = App::start(&source, cluster, shared_argo().await, ns, &[]).await;
    app.reaches("Degraded").await;

    source.edit("policy.yaml", |policy| {
        policy["spec"]["manage"] = json!({"ConsumableResource": ["seats"]});
    });
    app.push().await;
    app.reaches("Healthy").await;
}
