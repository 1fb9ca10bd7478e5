//! Keeps the CRDs in config/ and helm/ in step with the binary. `make generate` rewrites them.

#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

use std::collections::BTreeMap;
use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

const HEADER: &str = "# Written by `make generate`, from crates/api.\n";
const FOLDERS: [&str; 6] = [
    "config/crd",
    "config/crd/common",
    "config/crd/crossplane",
    "helm/files/crds",
    "helm/files/crds/common",
    "helm/files/crds/crossplane",
];

fn printed() -> Vec<(Value, String)> {
    let output = Command::new(env!("CARGO_BIN_EXE_ack-batch"))
        .args(["crds", "--crossplane"])
        .output()
        .unwrap();
    assert!(output.status.success());
    let text = String::from_utf8(output.stdout).unwrap();
    let documents = text.split("---\n").filter(|text| !text.is_empty());
    documents
        .map(|text| (serde_saphyr::from_str(text).unwrap(), text.to_owned()))
        .collect()
}

fn expected() -> BTreeMap<PathBuf, String> {
    let mut files = BTreeMap::new();
    for (crd, text) in printed() {
        let (group, plural) = (
            crd["spec"]["group"].as_str().unwrap(),
            crd["spec"]["names"]["plural"].as_str().unwrap(),
        );
        let name = format!("{group}_{plural}.yaml");
        let folder = match group {
            ack_batch_api::SHARED_GROUP => "common",
            ack_batch_api::crossplane::GROUP => "crossplane",
            _ => "",
        };
        for home in ["config/crd", "helm/files/crds"] {
            files.insert(
                Path::new(home).join(folder).join(&name),
                format!("{HEADER}{text}"),
            );
        }
        let kustomization = Path::new("config/crd")
            .join(folder)
            .join("kustomization.yaml");
        let start = || {
            format!(
                "{HEADER}apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\nresources:\n"
            )
        };
        writeln!(
            files.entry(kustomization).or_insert_with(start),
            "  - {name}"
        )
        .unwrap();
    }
    files
}

#[test]
fn crds_are_in_step() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let on_disk = || -> Vec<PathBuf> {
        let entries = FOLDERS
            .iter()
            .flat_map(|folder| fs::read_dir(root.join(folder)).into_iter().flatten());
        entries
            .map(|entry| entry.unwrap().path())
            .filter(|path| path.is_file())
            .collect()
    };
    let expected = expected();
    if std::env::var_os("UPDATE_GENERATED").is_some() {
        on_disk().into_iter().try_for_each(fs::remove_file).unwrap();
        for (path, text) in &expected {
            fs::create_dir_all(root.join(path).parent().unwrap()).unwrap();
            fs::write(root.join(path), text).unwrap();
        }
    }
    for (path, text) in &expected {
        let current = fs::read_to_string(root.join(path)).is_ok_and(|actual| actual == *text);
        assert!(current, "{} is stale: run `make generate`", path.display());
    }
    assert_eq!(
        on_disk().len(),
        expected.len(),
        "a file is left over: run `make generate`"
    );
}

#[test]
fn each_crd_fits_in_the_annotation_of_a_plain_kubectl_apply() {
    for (crd, _) in printed() {
        assert!(
            crd.to_string().len() < 200 * 1024,
            "{}",
            crd["metadata"]["name"]
        );
    }
}
