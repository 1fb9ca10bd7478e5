//! Stands in for other ACK controllers: small CRDs with their groups, and the status that they write.

use lab::Namespace;
use serde_json::{Value, json};

use super::cluster;
use crate::world::{holds, object};

/// Installs the CRD of a kind, and waits until it is served.
pub async fn install(service: &str, kind: &str) {
    let (group, plural) = (
        format!("{service}.services.k8s.aws"),
        kind.to_lowercase() + "s",
    );
    let name = format!("{plural}.{group}");
    let schema = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
    let spec = json!({
        "group": group,
        "scope": "Namespaced",
        "names": {"kind": kind, "plural": plural},
        "versions": [{
            "name": "v1alpha1", "served": true, "storage": true,
            "subresources": {"status": {}}, "schema": {"openAPIV3Schema": schema},
        }],
    });
    let (admin, crd) = (
        cluster().existing_namespace("default"),
        "CustomResourceDefinition",
    );
    admin.apply(object(crd, &name, spec)).await;
    admin
        .wait_for(crd, &name, "served", |it| holds(it, "Established"))
        .await;
}

/// All kinds but AccessPoint, which one test needs to be missing.
pub async fn install_most() {
    for kind in [
        "VPC",
        "InternetGateway",
        "RouteTable",
        "Subnet",
        "SecurityGroup",
        "LaunchTemplate",
    ] {
        install("ec2", kind).await;
    }
    for (service, kind) in [
        ("iam", "Role"),
        ("iam", "InstanceProfile"),
        ("eks", "Cluster"),
        ("efs", "FileSystem"),
    ] {
        install(service, kind).await;
    }
}

/// Writes the status that ACK gives an object whose resource has this ID or ARN.
pub async fn report(ns: &Namespace, kind: &str, name: &str, value: &str, synced: bool) {
    // IAM is global, and ACK notes the region of its own client.
    let is_iam = matches!(kind, "IAMRole" | "InstanceProfile");
    let region = if is_iam {
        "us-east-1"
    } else {
        batch_sim::REGION
    };
    let mut status = json!({
        "ackResourceMetadata": {"arn": value, "ownerAccountID": batch_sim::ACCOUNT, "region": region},
        "conditions": [{"type": "ACK.ResourceSynced", "status": if synced { "True" } else { "False" }}],
    });
    let field = match kind {
        "Subnet" => "subnetID",
        "SecurityGroup" | "LaunchTemplate" => "id",
        "FileSystem" => "fileSystemID",
        "AccessPoint" => "accessPointID",
        _ => "",
    };
    if !field.is_empty() {
        status[field] = value.into();
        status["ackResourceMetadata"]["arn"] = "not-the-value".into();
    }
    ns.patch_status(kind, name, json!({"status": status})).await;
}

pub async fn make(ns: &Namespace, kind: &str, name: &str, value: &str) {
    ns.create(object(kind, name, Value::Null)).await;
    report(ns, kind, name, value, true).await;
}
