use crate::StringMap;
use crate::shapes::shapes;

shapes! {
    EksProperties {
        /// The job's pod.
        pod_properties: EksPodProperties,
    }

    EksPodProperties {
        /// The ServiceAccount that the pod runs as.
        service_account_name: String,
        /// Use the node's network; the default is true.
        host_network: bool,
        /// Default, ClusterFirst or ClusterFirstWithHostNet.
        dns_policy: String,
        /// The Secrets that hold registry logins.
        image_pull_secrets: Vec<ImagePullSecret>,
        /// The pod's containers.
        containers: Vec<EksContainer>,
        /// Containers that run first, in order.
        init_containers: Vec<EksContainer>,
        /// The volumes that can be mounted.
        volumes: Vec<EksVolume>,
        /// The pod's labels, annotations and namespace.
        metadata: EksMetadata,
        /// Let the containers see each other's processes.
        share_process_namespace: bool,
    }

    ImagePullSecret {
        /// The Secret's name.
        name: String,
    }

    EksContainer {
        /// The container's name.
        name: String,
        /// The container image.
        image: String,
        /// Always, IfNotPresent or Never.
        image_pull_policy: String,
        /// Replaces the image's entry point.
        command: Vec<String>,
        /// The entry point's arguments.
        args: Vec<String>,
        /// Environment variables.
        env: Vec<EksContainerEnvironmentVariable>,
        /// CPU, memory and GPUs.
        resources: EksContainerResourceRequirements,
        /// Where volumes are mounted.
        volume_mounts: Vec<EksContainerVolumeMount>,
        /// The container's user and rights.
        security_context: EksContainerSecurityContext,
    }

    EksContainerEnvironmentVariable {
        /// The variable's name.
        name: String,
        /// Its value; AWS drops a variable whose value is empty.
        value: String,
    }

    EksContainerResourceRequirements {
        /// The most that the container may use.
        limits: StringMap,
        /// What is reserved for it.
        requests: StringMap,
    }

    EksContainerVolumeMount {
        /// The volume's name.
        name: String,
        /// The path in the container.
        mount_path: String,
        /// The folder in the volume to mount.
        sub_path: String,
        /// Forbid writing.
        read_only: bool,
    }

    EksContainerSecurityContext {
        /// The user ID to run as.
        run_as_user: i64,
        /// The group ID to run as.
        run_as_group: i64,
        /// Give the container root's rights on the node.
        privileged: bool,
        /// Let a process gain rights that its parent lacks.
        allow_privilege_escalation: bool,
        /// Make the root file system read-only.
        read_only_root_filesystem: bool,
        /// Refuse to run as root.
        run_as_non_root: bool,
    }

    EksVolume {
        /// The name that mounts use.
        name: String,
        /// A path on the node.
        host_path: EksHostPath,
        /// Scratch space that goes with the pod.
        empty_dir: EksEmptyDir,
        /// The contents of a Secret.
        secret: EksSecret,
        /// A claimed persistent volume.
        persistent_volume_claim: EksPersistentVolumeClaim,
    }

    EksHostPath {
        /// The file or folder.
        path: String,
    }

    EksEmptyDir {
        /// Memory for a tmpfs; otherwise the node's disk.
        medium: String,
        /// The most that it may hold.
        size_limit: String,
    }

    EksSecret {
        /// The Secret's name.
        secret_name: String,
        /// Start even if the Secret is missing.
        optional: bool,
    }

    EksPersistentVolumeClaim {
        /// The claim's name.
        claim_name: String,
        /// Forbid writing.
        read_only: bool,
    }

    EksMetadata {
        /// The pod's labels.
        labels: StringMap,
        /// The pod's annotations.
        annotations: StringMap,
        /// The pod's namespace, if not the compute environment's.
        namespace: String,
    }

    EksPropertiesOverride {
        /// Changes to the pod.
        pod_properties: EksPodPropertiesOverride,
    }

    EksPodPropertiesOverride {
        /// Changes to its containers.
        containers: Vec<EksContainerOverride>,
        /// Changes to its init containers.
        init_containers: Vec<EksContainerOverride>,
        /// Changes to its labels, annotations and namespace.
        metadata: EksMetadata,
    }

    EksContainerOverride {
        /// The container to change.
        name: String,
        /// The image to run instead.
        image: String,
        /// The entry point to use instead.
        command: Vec<String>,
        /// The arguments to pass instead.
        args: Vec<String>,
        /// Environment variables to add or replace.
        env: Vec<EksContainerEnvironmentVariable>,
        /// The CPU, memory and GPUs to use instead.
        resources: EksContainerResourceRequirements,
    }
}
