//! An export is read back as it was meant, can be created afresh, and is never left half written.

use std::collections::BTreeMap;
use std::fs;

use batch_sim::{Options, Simulator, fixtures};
use lab::{Cli, Cluster, parse_manifests, run_tool};
use serde_json::{Value, json};

use crate::account::Estate;
use crate::newer_kinds::seed_sagemaker;
use crate::world::*;

/// Text made of the pieces that mean something to YAML, and of any other characters.
fn any_text(rng: &mut fastrand::Rng) -> String {
    const PIECES: &str = "\n|\n|\n|\t|\t| | |  |\r|#|: |:|- |-|?|---|...|'|\"|\\|>|&|*|!|%|@|`|{|}|[|]|,|~|=|<<|\
        y|No|null|true|0|1|7|_|.|+|e|x|o|b|0x|0b|0o|.inf|.NaN|2024-01-02|T03:04:05Z|a|word|\
        \0|\u{7}|\u{1b}|\u{7f}|\u{85}|\u{a0}|\u{2028}|\u{2029}|\u{feff}|\u{fffd}|\u{ffff}|é|😀";
    let pieces: Vec<_> = PIECES.split('|').chain(["|"]).collect();
    // Most of the pieces force quotes, so each text draws on just a few.
    let few: Vec<_> = (0..rng.usize(1..6))
        .map(|_| pieces[rng.usize(..pieces.len())])
        .collect();
    let piece = |rng: &mut fastrand::Rng| match rng.u8(..100) {
        0 => rng.char(..).to_string(),
        1..4 => "long words ".repeat(rng.usize(5..120)),
        _ => few[rng.usize(..few.len())].to_owned(),
    };
    (0..rng.usize(..8)).map(|_| piece(rng)).collect()
}

#[tokio::test]
async fn any_text_comes_back_from_kubectl_kustomize_and_plan() {
    let options = Options {
        enforce_quotas: false,
        shuffle: false,
        ..Options::default()
    };
    let aws = Simulator::start_with(options).await.unwrap();
    let mut rng = fastrand::Rng::with_seed(1);
    // Kustomize cannot carry these characters or keys, however they are written.
    let defeats_kustomize = |text: &str| {
        let is_odd = |c| matches!(c, '\u{7f}'..='\u{9f}' | '\u{fffe}' | '\u{ffff}');
        text.contains(is_odd) || text == "<<" || text.len() > 900
    };
    let mut sent = BTreeMap::new();
    for name in ["any", "tame"]
        .iter()
        .flat_map(|it| (0..20).map(move |n| format!("{it}-{n}")))
    {
        let mut texts: Vec<_> = (0..200).map(|_| any_text(&mut rng)).collect();
        texts.retain(|text| name.starts_with("any") || !defeats_kustomize(text));
        texts.push("\n\tset -e\n".to_owned());
        let mut request = fixtures::container_definition(&name);
        request["containerProperties"]["command"] = json!(texts);
        request["parameters"] = texts
            .iter()
            .zip(texts.iter().rev())
            .map(|(k, v)| (k, json!(v)))
            .collect();
        aws.create("RegisterJobDefinition", request.clone());
        sent.insert(name, request);
    }
    let (cli, dir) = (Cli::new(BINARY, &aws.url()), tempfile::tempdir().unwrap());
    let folder = dir.path().to_str().unwrap();
    let printed = cli.run(&["export"]).await.succeeded();
    cli.run(&["export", "--name=tame-*", "--output-dir", folder])
        .await
        .succeeded();
    let built = run_tool("kubectl", &["kustomize", folder], "")
        .await
        .succeeded();
    for (yaml, count) in [(&printed, 40), (&built, 20)] {
        let read = [
            "create",
            "--dry-run=client",
            "--validate=false",
            "--output=json",
            "--filename=-",
        ];
        let json = Cluster::shared()
            .kubectl_with_stdin(&read, yaml)
            .await
            .succeeded();
        let objects = serde_json::Deserializer::from_str(&json).into_iter::<Value>();
        let specs: Vec<_> = objects.map(|it| it.unwrap()["spec"].take()).collect();
        assert_eq!(specs.len(), count);
        for spec in &specs {
            let sent = &sent[text_of(&spec["name"])];
            let [got, expected] =
                [spec, sent].map(|it| items(&it["containerProperties"]["command"]));
            assert_eq!(got.len(), expected.len());
            for (got, expected) in got.iter().zip(expected) {
                assert_eq!(got, expected, "of {count}");
            }
            for (key, value) in sent["parameters"].as_object().unwrap() {
                assert_eq!(
                    spec["parameters"].get(key),
                    Some(value),
                    "{key:?}, of {count}"
                );
            }
        }
    }
    cli.run_with_stdin(&["plan", "-f-"], printed)
        .await
        .succeeded();
}

#[tokio::test]
async fn an_export_creates_the_same_estate_where_there_is_none() {
    let estate = Estate::start().await;
    let aws = &estate.aws;
    seed_sagemaker(aws);
    let mut eks = fixtures::ec2_environment("eks");
    eks["eksConfiguration"] = json!({"eksClusterArn": "cluster", "kubernetesNamespace": "jobs"});
    let eks = aws.create("CreateComputeEnvironment", eks);
    aws.edit(&eks, |it| {
        it["computeResources"]["launchTemplate"] = json!({"launchTemplateId": ""});
    });
    aws.create(
        "CreateComputeEnvironment",
        fixtures::unmanaged_environment("own"),
    );
    let fargate = aws.create(
        "CreateComputeEnvironment",
        fixtures::fargate_environment("fargate"),
    );
    aws.edit(&fargate, |it| it["computeResources"]["minvCpus"] = json!(0));
    aws.create("CreateSchedulingPolicy", json!({"name": "bare"}));
    aws.create(
        "CreateConsumableResource",
        fixtures::consumable_resource("licence"),
    );

    let exported = estate.export(&[]).await;
    assert!(!exported.contains("accessEntry"), "{exported}");
    let empty = World::start().await;
    let mut manifests = parse_manifests(&exported);
    for manifest in &mut manifests {
        manifest["metadata"]["annotations"].take();
        empty.ns.create(manifest.clone()).await;
    }
    for it in &manifests {
        let created = |it: &Value| it["status"]["ackResourceMetadata"]["arn"].is_string();
        let (kind, name) = (text_of(&it["kind"]), text_of(&it["metadata"]["name"]));
        empty.ns.wait_for(kind, name, "an ARN", created).await;
    }
    assert_eq!(empty.aws.live_resources().len(), manifests.len());
}

#[tokio::test]
async fn a_full_disk_leaves_the_folder_as_it_was() {
    let estate = Estate::start().await;
    let dir = tempfile::tempdir().unwrap();
    let folder = dir.path().to_str().unwrap();
    estate.export(&["--output-dir", folder]).await;
    // The kustomization is written last, and is the one file that does not fit.
    let kustomization = dir.path().join("kustomization.yaml");
    fs::write(
        &kustomization,
        format!("namePrefix: {}\n", "x".repeat(20_000)),
    )
    .unwrap();
    let contents = || -> Vec<_> {
        let files = walkdir::WalkDir::new(folder)
            .sort_by_file_name()
            .into_iter()
            .flatten();
        files
            .map(|it| (fs::read(it.path()).ok(), it.into_path()))
            .collect()
    };
    let before = contents();
    let export = ["export", "--force", "--manage", "--output-dir", folder];
    let error = estate.cli().ulimit("-f 16").run(&export).await.failed();
    assert!(
        error.contains("kustomization.yaml, so no file was changed"),
        "{error}"
    );
    assert!(contents() == before);
}
