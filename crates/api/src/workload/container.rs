use crate::StringMap;
use crate::references::Reference;
use crate::shapes::shapes;

shapes! {
    ContainerProperties {
        /// The container image.
        image: String,
        /// The vCPUs; resourceRequirements supersedes this.
        vcpus: i32,
        /// The memory in MiB; resourceRequirements supersedes this.
        memory: i32,
        /// The command to run.
        command: Vec<String>,
        /// The IAM role that the job acts as.
        #[serde(rename = "jobRoleARN")]
        job_role_arn: String,
        /// An ACK Role object, in place of jobRoleARN.
        job_role_ref: Reference,
        /// The IAM role that pulls images, fetches secrets and ships logs.
        #[serde(rename = "executionRoleARN")]
        execution_role_arn: String,
        /// An ACK Role object, in place of executionRoleARN.
        execution_role_ref: Reference,
        /// The volumes that can be mounted.
        volumes: Vec<Volume>,
        /// Environment variables.
        environment: Vec<KeyValuePair>,
        /// Where volumes are mounted.
        mount_points: Vec<MountPoint>,
        /// Make the root file system read-only.
        readonly_root_filesystem: bool,
        /// Give the container root's rights on the host.
        privileged: bool,
        /// Process limits.
        ulimits: Vec<Ulimit>,
        /// The user to run as.
        user: String,
        /// The instance type of a multi-node job.
        instance_type: String,
        /// The vCPUs, memory and GPUs to reserve.
        resource_requirements: Vec<ResourceRequirement>,
        /// Devices, swap and other Linux settings.
        linux_parameters: LinuxParameters,
        /// Where logs go.
        log_configuration: LogConfiguration,
        /// Environment variables whose values AWS fetches.
        secrets: Vec<Secret>,
        /// Networking on Fargate.
        network_configuration: NetworkConfiguration,
        /// The Fargate platform.
        fargate_platform_configuration: FargatePlatformConfiguration,
        /// Allow ECS Exec sessions.
        enable_execute_command: bool,
        /// Scratch space on Fargate.
        ephemeral_storage: EphemeralStorage,
        /// The operating system and processor on Fargate.
        runtime_platform: RuntimePlatform,
        /// The login for a private registry.
        repository_credentials: RepositoryCredentials,
    }

    ContainerOverrides {
        /// The vCPUs; resourceRequirements supersedes this.
        vcpus: i32,
        /// The memory in MiB; resourceRequirements supersedes this.
        memory: i32,
        /// The command to run instead.
        command: Vec<String>,
        /// The instance type of a multi-node job.
        instance_type: String,
        /// Environment variables to add or replace.
        environment: Vec<KeyValuePair>,
        /// The vCPUs, memory and GPUs to reserve instead.
        resource_requirements: Vec<ResourceRequirement>,
    }

    Volume {
        /// The name that mount points use.
        name: String,
        /// A folder on the instance.
        host: Host,
        /// An EFS file system.
        efs_volume_configuration: EfsVolumeConfiguration,
        /// An S3 Files file system.
        #[serde(rename = "s3FilesVolumeConfiguration")]
        s3files_volume_configuration: S3FilesVolumeConfiguration,
    }

    Host {
        /// The folder's path; without it the volume is temporary.
        source_path: String,
    }

    EfsVolumeConfiguration {
        /// The file system.
        #[serde(rename = "fileSystemID")]
        file_system_id: String,
        /// An ACK FileSystem object, in place of fileSystemID.
        file_system_ref: Reference,
        /// The folder in it to mount.
        root_directory: String,
        /// ENABLED to use TLS, or DISABLED.
        transit_encryption: String,
        /// The port for TLS.
        transit_encryption_port: i32,
        /// How access is granted.
        authorization_config: EfsAuthorizationConfig,
    }

    EfsAuthorizationConfig {
        /// The access point to go through.
        #[serde(rename = "accessPointID")]
        access_point_id: String,
        /// An ACK AccessPoint object, in place of accessPointID.
        access_point_ref: Reference,
        /// ENABLED to mount as the job's role, or DISABLED.
        iam: String,
    }

    S3FilesVolumeConfiguration {
        /// The file system.
        #[serde(rename = "fileSystemARN")]
        file_system_arn: String,
        /// The folder in it to mount.
        root_directory: String,
        /// The port for TLS.
        transit_encryption_port: i32,
        /// The access point to go through.
        #[serde(rename = "accessPointARN")]
        access_point_arn: String,
    }

    KeyValuePair {
        /// The variable's name.
        name: String,
        /// Its value; AWS drops a variable whose value is empty.
        value: String,
    }

    MountPoint {
        /// The path in the container.
        container_path: String,
        /// Forbid writing.
        read_only: bool,
        /// The volume's name.
        source_volume: String,
    }

    Ulimit {
        /// The limit's name, such as nofile.
        name: String,
        /// The limit that a process starts with.
        soft_limit: i32,
        /// The most that a process can raise it to.
        hard_limit: i32,
    }

    ResourceRequirement {
        /// VCPU, MEMORY or GPU.
        r#type: String,
        /// The amount, as a string; memory is in MiB.
        value: String,
    }

    LinuxParameters {
        /// Devices of the host to expose.
        devices: Vec<Device>,
        /// Run an init process as PID 1.
        init_process_enabled: bool,
        /// The size of /dev/shm in MiB.
        shared_memory_size: i32,
        /// In-memory file systems.
        tmpfs: Vec<Tmpfs>,
        /// The most swap in MiB.
        max_swap: i32,
        /// How readily memory is swapped, from 0 to 100.
        swappiness: i32,
    }

    Device {
        /// The path on the host.
        host_path: String,
        /// The path in the container.
        container_path: String,
        /// Any of READ, WRITE and MKNOD.
        permissions: Vec<String>,
    }

    Tmpfs {
        /// The path in the container.
        container_path: String,
        /// The size in MiB.
        size: i32,
        /// Options for mount.
        mount_options: Vec<String>,
    }

    LogConfiguration {
        /// The driver, such as awslogs.
        log_driver: String,
        /// The driver's options.
        options: StringMap,
        /// Options whose values AWS fetches.
        secret_options: Vec<Secret>,
    }

    Secret {
        /// The name that the value goes by.
        name: String,
        /// The secret or SSM parameter that holds it.
        value_from: String,
    }

    NetworkConfiguration {
        /// ENABLED for a public address, or DISABLED.
        #[serde(rename = "assignPublicIP")]
        assign_public_ip: String,
    }

    FargatePlatformConfiguration {
        /// A version, or LATEST.
        platform_version: String,
    }

    EphemeralStorage {
        /// The size in GiB.
        #[serde(rename = "sizeInGiB")]
        size_in_gib: i32,
    }

    RuntimePlatform {
        /// LINUX, or an edition of Windows Server.
        operating_system_family: String,
        /// X86_64 or ARM64.
        cpu_architecture: String,
    }

    RepositoryCredentials {
        /// The ARN of the secret that holds the login.
        credentials_parameter: String,
    }
}
