//! Proxies and private certificate authorities.

use batch_sim::Simulator;
use lab::{Cli, Cluster, HttpProxy, TlsFront};
use serde_json::json;

use crate::operations::last_words;
use crate::world::*;

#[tokio::test]
async fn the_controller_goes_through_the_proxy_unless_told_not_to() {
    let (cluster, aws) = (Cluster::shared(), Simulator::start().await.unwrap());
    let front = TlsFront::start(&aws.url()).await;
    let aws_address = front.url.trim_start_matches("https://").to_owned();
    for (name, no_proxy) in [("through", "example.com"), ("past", "127.0.0.0/8")] {
        let (proxy, ns) = (HttpProxy::start(), cluster.namespace("proxy").await);
        let _controller = brisk(cluster, &front.url)
            .values(json!({"proxy": {"url": proxy.url, "noProxy": [".internal", no_proxy]}}))
            .env("AWS_CA_BUNDLE", front.authority.to_str().unwrap())
            .watch(&[&ns])
            .without_proxy()
            .start()
            .await;
        ns.create(object("SchedulingPolicy", name, json!({}))).await;
        ns.synced("SchedulingPolicy", name).await;
        let (to_aws, to_kubernetes): (Vec<_>, Vec<_>) = proxy
            .targets()
            .into_iter()
            .partition(|it| *it == aws_address);
        assert_eq!(
            [to_aws.is_empty(), to_kubernetes.is_empty()],
            [name == "past"; 2]
        );
    }
}

#[tokio::test]
async fn a_private_authority_is_trusted_only_by_a_good_bundle() {
    let aws = Simulator::start().await.unwrap();
    let front = TlsFront::start(&aws.url()).await;
    let export = async |bundle: &str| {
        let cli = Cli::new(BINARY, &front.url).env("AWS_CA_BUNDLE", bundle);
        cli.run(&["export"]).await
    };
    export(front.authority.to_str().unwrap()).await.succeeded();
    let untrusted = export("").await.failed();
    assert!(untrusted.contains("certificate"), "{untrusted}");

    let file = tempfile::NamedTempFile::new().unwrap();
    let path = file.path().to_str().unwrap();
    for content in [
        "",
        "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n",
        "-----BEGIN CERTIFICATE-----\n",
    ] {
        std::fs::write(&file, content).unwrap();
        let error = export(path).await.failed();
        assert!(
            error.starts_with(&format!("error: AWS_CA_BUNDLE names {path}")),
            "{error}"
        );
    }
    let controller = brisk(Cluster::shared(), &front.url).env("AWS_CA_BUNDLE", "/none.pem");
    assert!(
        last_words(controller)
            .await
            .contains("AWS_CA_BUNDLE names /none.pem")
    );
}
