//! The binary as a plugin of the real kubectl.

use super::*;

#[tokio::test]
async fn kubectl_runs_and_completes_the_plugin() {
    let world = seeded().await;
    let (cli, dir) = (world.user().await, tempfile::tempdir().unwrap());
    for name in ["kubectl-ack_batch", "kubectl_complete-ack_batch"] {
        std::os::unix::fs::symlink(BINARY, dir.path().join(name)).unwrap();
    }
    let kubectl = async |words: &str| {
        let script = format!("PATH=$PWD:$PATH; command kubectl {words}");
        cli.shell(dir.path(), &script).await.succeeded()
    };
    let ns = &world.ns;
    kubectl(&format!(
        "ack-batch run first -n {ns} --queue queue --definition def"
    ))
    .await;
    world.id_of("Job", "first").await;
    assert_says(
        &kubectl("ack-batch logs --help").await,
        &["Usage: kubectl ack-batch logs"],
    );

    for (words, expected) in [
        ("wh", "why :4"),
        ("logs --ta", "--tail :4"),
        ("logs ''", "first :4"),
        (&format!("wait -n {ns} f"), "first :4"),
        ("wait -n default f", ":4"),
        ("logs first --container f", ":4"),
        ("run -f ''", ":0"),
    ] {
        let offered = kubectl(&format!("__complete ack-batch {words}")).await;
        assert_eq!(offered.trim().replace('\n', " "), expected, "{words}");
    }
}
