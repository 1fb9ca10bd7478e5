use super::{
    EphemeralStorage, KeyValuePair, LinuxParameters, LogConfiguration, MountPoint,
    NetworkConfiguration, RepositoryCredentials, ResourceRequirement, RuntimePlatform, Secret,
    Ulimit, Volume,
};
use crate::StringMap;
use crate::references::Reference;
use crate::shapes::shapes;

shapes! {
    EcsProperties {
        /// The ECS task, as a list of one.
        task_properties: Vec<EcsTaskProperties>,
    }

    EcsTaskProperties {
        /// The task's containers.
        containers: Vec<TaskContainerProperties>,
        /// Scratch space on Fargate.
        ephemeral_storage: EphemeralStorage,
        /// The IAM role that pulls images, fetches secrets and ships logs.
        #[serde(rename = "executionRoleARN")]
        execution_role_arn: String,
        /// An ACK Role object, in place of executionRoleARN.
        execution_role_ref: Reference,
        /// A Fargate version, or LATEST.
        platform_version: String,
        /// Who shares the IPC namespace: host, task or none.
        ipc_mode: String,
        /// The IAM role that the containers act as.
        #[serde(rename = "taskRoleARN")]
        task_role_arn: String,
        /// An ACK Role object, in place of taskRoleARN.
        task_role_ref: Reference,
        /// Who shares the process namespace: host or task.
        pid_mode: String,
        /// Networking on Fargate.
        network_configuration: NetworkConfiguration,
        /// The operating system and processor on Fargate.
        runtime_platform: RuntimePlatform,
        /// The volumes that can be mounted.
        volumes: Vec<Volume>,
        /// Allow ECS Exec sessions.
        enable_execute_command: bool,
        /// The task's ECS network mode.
        network_mode: String,
    }

    TaskContainerProperties {
        /// The container's name.
        name: String,
        /// The container image.
        image: String,
        /// The command to run.
        command: Vec<String>,
        /// The containers that this one waits for.
        depends_on: Vec<TaskContainerDependency>,
        /// Environment variables.
        environment: Vec<KeyValuePair>,
        /// End the task when this container ends; the default is true.
        essential: bool,
        /// Makes this container a FireLens log router.
        firelens_configuration: FirelensConfiguration,
        /// Devices, swap and other Linux settings.
        linux_parameters: LinuxParameters,
        /// Where logs go.
        log_configuration: LogConfiguration,
        /// Where volumes are mounted.
        mount_points: Vec<MountPoint>,
        /// Give the container root's rights on the host.
        privileged: bool,
        /// Make the root file system read-only.
        readonly_root_filesystem: bool,
        /// The login for a private registry.
        repository_credentials: RepositoryCredentials,
        /// The vCPUs, memory and GPUs to reserve.
        resource_requirements: Vec<ResourceRequirement>,
        /// Environment variables whose values AWS fetches.
        secrets: Vec<Secret>,
        /// Process limits.
        ulimits: Vec<Ulimit>,
        /// The user to run as.
        user: String,
        /// The seconds to wait for dependencies at the start.
        start_timeout: i32,
        /// The seconds between asking the container to stop and killing it.
        stop_timeout: i32,
    }

    TaskContainerDependency {
        /// The container to wait for.
        container_name: String,
        /// START, COMPLETE or SUCCESS.
        condition: String,
    }

    FirelensConfiguration {
        /// fluentd or fluentbit.
        r#type: String,
        /// The router's options.
        options: StringMap,
    }

    EcsPropertiesOverride {
        /// Changes to the task, as a list of one.
        task_properties: Vec<TaskPropertiesOverride>,
    }

    TaskPropertiesOverride {
        /// Changes to its containers.
        containers: Vec<TaskContainerOverrides>,
    }

    TaskContainerOverrides {
        /// The container to change.
        name: String,
        /// The command to run instead.
        command: Vec<String>,
        /// Environment variables to add or replace.
        environment: Vec<KeyValuePair>,
        /// The vCPUs, memory and GPUs to reserve instead.
        resource_requirements: Vec<ResourceRequirement>,
    }
}
