//! The files of a release, used as somebody would who has no checkout.

use std::process::Command;

use lab::{Cluster, Release, parse_manifests, render_chart, repository_root};
use serde_json::{Value, json};

use crate::world::*;

const IMAGE: &str = "registry.example.com:5000/tools/ack-batch:2024";
const VERSION: &str = env!("CARGO_PKG_VERSION");

fn image_of(deployment: &Value) -> &Value {
    &deployment["spec"]["template"]["spec"]["containers"][0]["image"]
}

#[tokio::test]
async fn a_release_has_all_its_files_and_each_names_the_same_image() {
    let dir = tempfile::tempdir().unwrap();
    let dist = dir.path().join("dist");
    let release = |image| {
        let mut script = Command::new(repository_root().join("release/dist.sh"));
        script.args([BINARY, image]).arg(&dist).output().unwrap()
    };
    let untagged = release("registry.example.com:5000/ack-batch");
    assert!(String::from_utf8_lossy(&untagged.stderr).contains("needs a name and a tag"));
    let made = release(IMAGE);
    assert!(made.status.success(), "{made:?}");
    let shell = |script: &str| {
        let output = Command::new("sh")
            .args(["-ec", script])
            .current_dir(&dist)
            .output()
            .unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    };

    assert_eq!(shell("sha256sum --check SHA256SUMS").lines().count(), 5);
    let index = &parse_manifests(&shell("tar -xOf *.image.tar manifest.json"))[0];
    assert_eq!(index[0]["RepoTags"], json!([IMAGE]));
    let unpacked = shell(
        "tar -xzf *-linux-*.tar.gz; cd */; ./ack-batch --version; grep -l check completions/*",
    );
    assert!(unpacked.starts_with(&format!("ack-batch {VERSION}\n")));
    assert_eq!(unpacked.lines().count(), 4);

    let plugin = parse_manifests(&shell("cat ack-batch-krew.yaml")).remove(0);
    let platform = &plugin["spec"]["platforms"][0];
    let [uri, sum, bin] = ["uri", "sha256", "bin"].map(|field| text_of(&platform[field]));
    assert!(
        uri.contains(&format!("/releases/download/v{VERSION}/")),
        "{uri}"
    );
    let archive = last_segment(uri);
    // krew refuses an archive that holds a link.
    let help = shell(&format!(
        "echo '{sum}  {archive}' | sha256sum --check; test -z \"$(tar -tvzf {archive} | grep '^[lh]')\"; \
         ln -s {bin} kubectl-ack_batch; ./kubectl-ack_batch why --help"
    ));
    assert!(help.contains("kubectl ack-batch why"), "{help}");

    let release = Release {
        chart: dist.join(format!("ack-batch-{VERSION}.tgz")),
        ..Release::default()
    };
    let objects = render_chart(&release, &json!({})).await;
    let deployment = objects.iter().find(|it| it["kind"] == "Deployment");
    assert_eq!(image_of(deployment.unwrap()), IMAGE);

    let (cluster, manifest) = (Cluster::start().await, dist.join("install.yaml"));
    cluster
        .kubectl(&["apply", "-f", manifest.to_str().unwrap()])
        .await
        .succeeded();
    let system = cluster.existing_namespace("ack-system");
    assert_eq!(
        image_of(&system.get("Deployment", "ack-batch").await.unwrap()),
        IMAGE
    );
    assert_eq!(system.list("CustomResourceDefinition").await.len(), 13);
}
