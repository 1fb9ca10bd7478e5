//! The kinds that tests may name without a group.

use kube::api::{Api, ApiResource, DynamicObject, GroupVersionKind};

const BATCH: &str = "batch.services.k8s.aws";
const ACK: &str = "services.k8s.aws";
const RBAC: &str = "rbac.authorization.k8s.io";

pub(crate) fn resource(kind: &str) -> ApiResource {
    if kind == "CrossplaneJob" {
        let job = GroupVersionKind::gvk("batch.aws.crossplane.io", "v1alpha1", "Job");
        return ApiResource::from_gvk(&job);
    }
    if kind == "IAMRole" {
        let role = GroupVersionKind::gvk("iam.services.k8s.aws", "v1alpha1", "Role");
        return ApiResource::from_gvk(&role);
    }
    if kind == "KubernetesJob" {
        return ApiResource::from_gvk(&GroupVersionKind::gvk("batch", "v1", "Job"));
    }
    let (group, version) = match kind {
        "ComputeEnvironment" | "Job" | "JobDefinition" | "JobQueue" | "SchedulingPolicy"
        | "ConsumableResource" | "ServiceEnvironment" | "QuotaShare" | "ServiceJob"
        | "AdoptionSet" | "TenantPolicy" => (BATCH, "v1alpha1"),
        "AdoptedResource" | "IAMRoleSelector" => (ACK, "v1alpha1"),
        "LaunchTemplate" | "SecurityGroup" | "Subnet" => ("ec2.services.k8s.aws", "v1alpha1"),
        "AccessPoint" | "FileSystem" => ("efs.services.k8s.aws", "v1alpha1"),
        "Cluster" => ("eks.services.k8s.aws", "v1alpha1"),
        "InstanceProfile" => ("iam.services.k8s.aws", "v1alpha1"),
        "AppProject" | "Application" => ("argoproj.io", "v1alpha1"),
        "ConfigMap" | "Event" | "Namespace" | "Pod" | "Secret" | "Service" | "ServiceAccount" => {
            ("", "v1")
        }
        "ClusterRole" | "ClusterRoleBinding" | "Role" | "RoleBinding" => (RBAC, "v1"),
        "CustomResourceDefinition" => ("apiextensions.k8s.io", "v1"),
        "Deployment" => ("apps", "v1"),
        "Lease" => ("coordination.k8s.io", "v1"),
        "PodDisruptionBudget" => ("policy", "v1"),
        _ => panic!(
            "the lab does not know the kind {kind:?}: add it to {}",
            file!()
        ),
    };
    ApiResource::from_gvk(&GroupVersionKind::gvk(group, version, kind))
}

/// The API for a kind, in `namespace` unless the kind is cluster-scoped.
pub(crate) fn api(client: kube::Client, namespace: &str, kind: &str) -> Api<DynamicObject> {
    match kind {
        "ClusterRole"
        | "ClusterRoleBinding"
        | "CrossplaneJob"
        | "CustomResourceDefinition"
        | "IAMRoleSelector"
        | "Namespace"
        | "TenantPolicy" => Api::all_with(client, &resource(kind)),
        _ => Api::namespaced_with(client, namespace, &resource(kind)),
    }
}
