//! The container image under a real runtime. `make test-image` installs Podman, and runs these.

#![allow(
    clippy::unwrap_used,
    clippy::panic,
    reason = "a test fails by panicking"
)]
#![allow(clippy::wildcard_imports, reason = "every test uses much of `world`")]

#[allow(dead_code, reason = "shared with other test programs")]
#[path = "../e2e/world.rs"]
mod world;

mod dist;

use batch_sim::{REGION, Simulator, access_key_for};
use lab::{Cluster, Image, eventually, pod_identity_agent};
use serde_json::json;

use crate::world::*;

/// Not the simulator's own, so that only the right credentials find the queue.
const ACCOUNT: &str = "444455556666";
const TOKEN: &str = "projected-token";

/// Runs the container with these credentials from its start to SIGTERM.
async fn adopts_a_queue(aws: &Simulator, variables: &[(&str, &str)], token_file: &str) {
    // A name, because the C library needs more of the image for that than for an address.
    const HOST: &str = "aws.test";
    let cluster = Cluster::shared();
    let ns = cluster.namespace("image").await;
    seed(&aws.at(ACCOUNT, REGION));
    let url = aws.url().replace("127.0.0.1", HOST);
    let values = json!({
        "aws": {
            "region": REGION,
            "endpoint_url": url,
            "identity_endpoint_url": url,
            "allow_unsafe_aws_endpoint_urls": true,
        },
        "installScope": "namespace",
        "watchNamespace": ns.name(),
    });
    let files = [(token_file, TOKEN)];
    let container = Image::build(BINARY)
        .start(cluster, values, HOST, variables, &files)
        .await;
    for probe in ["livenessProbe", "readinessProbe"] {
        eventually(probe, async || {
            container.probe(probe).await.filter(|status| *status == 200)
        })
        .await;
    }
    let status = container.process_status();
    for line in ["CapBnd:\t0000000000000000", "NoNewPrivs:\t1", "Seccomp:\t2"] {
        assert!(status.contains(line), "{status}");
    }

    let queue = ns
        .adopt("JobQueue", "queue", json!({"nameOrID": "queue"}))
        .await;
    assert_eq!(
        queue["status"]["ackResourceMetadata"]["ownerAccountID"],
        ACCOUNT
    );
    assert!(aws.writes().is_empty());
    let version = container.exec(&["ack-batch", "--version"]);
    assert!(version.contains(env!("CARGO_PKG_VERSION")), "{version}");
    assert_eq!(container.stop(), 0);
}

#[tokio::test]
async fn it_runs_with_irsa() {
    const FILE: &str = "/var/run/secrets/eks.amazonaws.com/serviceaccount/token";
    let aws = Simulator::start().await.unwrap();
    let role = format!("arn:aws:iam::{ACCOUNT}:role/ack-batch");
    let variables = [
        ("AWS_ROLE_ARN", &*role),
        ("AWS_WEB_IDENTITY_TOKEN_FILE", FILE),
    ];
    adopts_a_queue(&aws, &variables, FILE).await;
    let first = &aws.requests()[0];
    assert_eq!(first.operation, "AssumeRoleWithWebIdentity");
    assert_eq!(first.body["WebIdentityToken"], TOKEN);
}

#[tokio::test]
async fn it_runs_with_pod_identity() {
    const FILE: &str =
        "/var/run/secrets/pods.eks.amazonaws.com/serviceaccount/eks-pod-identity-token";
    let aws = Simulator::start().await.unwrap();
    let agent = pod_identity_agent(TOKEN, &access_key_for(ACCOUNT));
    let variables = [
        ("AWS_CONTAINER_CREDENTIALS_FULL_URI", &*agent),
        ("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE", FILE),
    ];
    adopts_a_queue(&aws, &variables, FILE).await;
}

#[tokio::test]
async fn the_cron_job_s_pod_runs_a_job_in_its_own_namespace_and_ends_with_it() {
    let (cluster, world) = (Cluster::shared(), World::start().await);
    let ns = &world.ns;
    prepare_for_job_samples(ns, &world.aws).await;
    world
        .aws
        .script_new_jobs(&[(std::time::Duration::ZERO, "FAILED")], 7);
    let cron_job = lab::parse_manifests(&job_sample("cronjob.yaml")).remove(0);
    let spec = cron_job["spec"]["jobTemplate"]["spec"].clone();
    let tonight = ns.create(object("KubernetesJob", "tonight", spec)).await;
    let image = Image::build(BINARY);
    let container = image
        .start_pod(cluster, &tonight, "aws.test", &[], &[])
        .await;
    assert_eq!(
        eventually("the pod to end", async || container.exit_code()).await,
        7
    );
    assert!(holds(&ns.get("Job", "tonight").await.unwrap(), "Failed"));
}

#[test]
fn it_holds_only_what_the_binary_needs() {
    let image = Image::build(BINARY);
    let config = image.config();
    assert_eq!(config["User"], "65532:65532");
    let label = |name| &config["Labels"][format!("org.opencontainers.image.{name}")];
    assert_eq!(label("version"), env!("CARGO_PKG_VERSION"));
    assert_eq!(label("licenses"), env!("CARGO_PKG_LICENSE"));

    let mut files = image.files();
    files.retain(|path| !path.contains(".so."));
    let expected = [
        "/etc/ssl/certs/ca-certificates.crt",
        "/usr/local/bin/ack-batch",
        "/usr/share/doc/ack-batch/LICENSE",
        "/usr/share/doc/ack-batch/NOTICE",
    ];
    assert_eq!(files, expected);
}
