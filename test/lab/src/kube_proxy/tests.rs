use std::time::Duration;

use futures::StreamExt;
use k8s_openapi::api::core::v1::ConfigMap;
use kube::api::{Api, ListParams, ObjectMeta, PostParams, WatchParams};
use kube::config::{KubeConfigOptions, Kubeconfig};
use serde_json::json;
use tokio::time::timeout;

use crate::{Cluster, KubeProxy, Namespace};

/// Long enough for an answer that is not being held.
const MOMENT: Duration = Duration::from_millis(300);

/// A proxy, and a client behind it that may edit one namespace's ConfigMaps.
async fn connect() -> (Namespace, KubeProxy, Api<ConfigMap>) {
    let cluster = Cluster::shared();
    let namespace = cluster.namespace("proxy").await;
    for object in [
        json!({"kind": "ServiceAccount", "metadata": {"name": "editor"}}),
        json!({
            "kind": "RoleBinding",
            "metadata": {"name": "editor"},
            "roleRef": {"kind": "ClusterRole", "name": "cluster-admin"},
            "subjects": [{"kind": "ServiceAccount", "name": "editor"}],
        }),
    ] {
        namespace.create(object).await;
    }
    let token = cluster.token(namespace.name(), "editor").await;
    let proxy = KubeProxy::start(cluster.anonymous_config());
    let kubeconfig = cluster.kubeconfig_for(proxy.url(), &token, namespace.name());
    let kubeconfig = Kubeconfig::from_yaml(&kubeconfig).unwrap();
    let config =
        kube::Config::from_custom_kubeconfig(kubeconfig, &KubeConfigOptions::default()).await;
    let api = Api::default_namespaced(config.unwrap().try_into().unwrap());
    crate::eventually("RBAC", async || api.list(&ListParams::default()).await.ok()).await;
    (namespace, proxy, api)
}

async fn create(api: Api<ConfigMap>, name: &str) -> kube::Result<ConfigMap> {
    let map = ConfigMap {
        metadata: ObjectMeta {
            name: Some(name.to_owned()),
            ..ObjectMeta::default()
        },
        ..ConfigMap::default()
    };
    api.create(&PostParams::default(), &map).await
}

#[tokio::test]
async fn requests_carry_only_the_callers_rights() {
    let (_, proxy, api) = connect().await;
    let elsewhere = Api::namespaced(api.clone().into_client(), "default");
    create(api, "allowed").await.unwrap();
    create(elsewhere, "forbidden").await.unwrap_err();

    let writes = proxy.writes();
    assert_eq!(
        writes.iter().map(|write| write.status).collect::<Vec<_>>(),
        [201, 403]
    );
    assert_eq!(writes[0].body["metadata"]["name"], "allowed");
}

#[tokio::test]
async fn a_frozen_write_is_applied_but_never_answered() {
    let (namespace, proxy, api) = connect().await;
    let frozen = proxy.freeze_after_write(2);
    create(api.clone(), "first").await.unwrap();
    let second = tokio::spawn(create(api.clone(), "second"));
    frozen.await;
    assert!(namespace.get("ConfigMap", "second").await.is_some());
    assert!(timeout(MOMENT, create(api.clone(), "third")).await.is_err());

    proxy.reconnect();
    assert!(second.await.unwrap().is_err());
    assert_eq!(namespace.list("ConfigMap").await.len(), 2);
}

#[tokio::test]
async fn a_request_frozen_before_is_never_applied() {
    let (namespace, proxy, api) = connect().await;
    let frozen = proxy.freeze_before(|request| request.body["metadata"]["name"] == "second");
    create(api.clone(), "first").await.unwrap();
    let second = tokio::spawn(create(api, "second"));
    frozen.await;

    proxy.reconnect();
    assert!(second.await.unwrap().is_err());
    assert!(namespace.get("ConfigMap", "second").await.is_none());
}

#[tokio::test]
async fn watches_can_lag_and_be_cut() {
    let (_, proxy, api) = connect().await;
    proxy.delay_watches(Duration::from_hours(1));
    // So that the one event is the object's, and no bookmark.
    let params = WatchParams::default().disable_bookmarks();
    let mut watch = api.watch(&params, "0").await.unwrap().boxed();
    create(api.clone(), "late").await.unwrap();
    let early = timeout(MOMENT, watch.next()).await;
    assert!(early.is_err(), "{early:?}");
    proxy.delay_watches(Duration::ZERO);
    assert!(matches!(watch.next().await, Some(Ok(_))));

    proxy.cut_off();
    assert!(!matches!(watch.next().await, Some(Ok(_))));
    assert!(api.get("late").await.is_err());
    proxy.reconnect();
    crate::eventually("an answer", async || api.get("late").await.ok()).await;
}

#[tokio::test]
async fn objects_outlive_the_api_server() {
    let cluster = Cluster::start().await;
    cluster.namespace_named("kept").await;
    cluster.restart_api_server().await;
    let proxy = KubeProxy::start(cluster.anonymous_config());
    let health = crate::loopback::get(format!("{}/readyz", proxy.url())).await;
    assert_eq!(health, Some((200, "ok".to_owned())));
    cluster
        .kubectl(&["get", "namespace", "kept"])
        .await
        .succeeded();
}
