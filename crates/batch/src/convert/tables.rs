//! Which of our fields is which of the SDK's. A field of ours that is missing here does not
//! compile, and one of the SDK's fails a test.

#![allow(deprecated, reason = "adopted resources still use AWS's older fields")]
#![allow(clippy::wildcard_imports, reason = "the tables name every shape")]

use ack_batch_api::kinds::{
    compute_environment::*, job::*, job_queue::*, quota_share::*, scheduling_policy::*,
    service_environment::*, service_job::*,
};
use ack_batch_api::workload::*;
use aws_sdk_batch::types as sdk;

use super::{FromSdk, ToSdk, ours, spelled};

macro_rules! enums {
    ($($name:ident)*) => {$(
        impl ToSdk<sdk::$name> for String {
            fn to_sdk(self) -> sdk::$name {
                self.as_str().into()
            }
        }

        impl FromSdk<sdk::$name> for String {
            fn from_sdk(sdk: sdk::$name) -> Option<Self> {
                spelled(sdk.as_str(), sdk::$name::values())
            }
        }
    )*};
}

/// Converts one way. `ours` lists fields that are not sent, and `theirs` those that AWS only reports.
macro_rules! send {
    ($($name:ident as $sdk:ident { $($field:ident)* } $(, ours [$($ours:ident)*])? $(; theirs [$($theirs:ident)*])?)*) => {$(
        impl ToSdk<sdk::$sdk> for $name {
            fn to_sdk(self) -> sdk::$sdk {
                let Self { $($field,)* $($($ours: _,)*)? } = self;
                let mut sdk = sdk::$sdk::builder().build();
                $(sdk.$field = $field.to_sdk();)*
                sdk
            }
        }

        #[test]
        #[allow(non_snake_case, reason = "named after the shape")]
        fn $sdk() {
            let listed = [$(stringify!($field),)* $($(stringify!($theirs),)*)?];
            let listed = listed.map(|field| field.trim_start_matches("r#").to_owned());
            assert_eq!(super::sdk_fields(&sdk::$sdk::builder().build()), listed.into());
        }
    )*};
}

/// Converts both ways.
macro_rules! mirror {
    ($($name:ident { $($field:ident)* } $(, ours [$($ours:ident)*])? $(; theirs [$($theirs:ident)*])?)*) => {$(
        send!($name as $name { $($field)* } $(, ours [$($ours)*])? $(; theirs [$($theirs)*])?);

        impl FromSdk<sdk::$name> for $name {
            fn from_sdk(sdk: sdk::$name) -> Option<Self> {
                Some(Self { $($field: ours(sdk.$field),)* $($($ours: None,)*)? })
            }
        }
    )*};
}

enums! {
    ArrayJobDependency AssignPublicIp CeState CeStatus CeType ContainerInsights CrAllocationStrategy
    CrType CrUpdateAllocationStrategy DeviceCgroupPermission EfsAuthorizationConfigIam
    EfsTransitEncryption EksAccessEntryDesiredState FirelensConfigurationType JobDefinitionType
    JobQueueType JobStateTimeLimitActionsAction JobStateTimeLimitActionsState JobStatus JqState
    JqStatus LogDriver OrchestrationType PlatformCapability QuotaShareIdleResourceAssignmentStrategy
    ResourceType RetryAction UserdataType QuotaShareInSharePreemptionState
    QuotaShareResourceSharingStrategy QuotaShareState QuotaShareStatus ServiceEnvironmentState
    ServiceEnvironmentStatus ServiceEnvironmentType ServiceJobRetryAction ServiceJobStatus
    ServiceJobType
}

mirror! {
    ComputeResource { r#type allocation_strategy minv_cpus maxv_cpus desiredv_cpus instance_types
        image_id subnets security_group_ids ec2_key_pair instance_role tags placement_group
        bid_percentage spot_iam_fleet_role launch_template ec2_configuration scaling_policy
        managed_instances_provider capacity_tags }, ours [update_to_latest_image_version
        subnet_refs security_group_refs instance_role_ref spot_iam_fleet_role_ref]
    LaunchTemplateSpecification { launch_template_id launch_template_name version overrides
        userdata_type }, ours [launch_template_ref]
    LaunchTemplateSpecificationOverride { launch_template_id launch_template_name version
        target_instance_types userdata_type }, ours [launch_template_ref]
    Ec2Configuration { image_type image_id_override image_kubernetes_version }; theirs
        [batch_image_status]
    ComputeScalingPolicy { min_scale_down_delay_minutes }
    ManagedInstancesProvider { propagate_tags infrastructure_role_arn instance_launch_template
        infrastructure_optimization }
    InstanceLaunchTemplate { ec2_instance_profile_arn network_configuration instance_requirements
        capacity_option_type storage_configuration monitoring fips_enabled capacity_reservations
        instance_metadata_tags_propagation local_storage_configuration }
    ManagedInstancesNetworkConfiguration { subnets security_groups },
        ours [subnet_refs security_group_refs]
    InstanceRequirementsRequest { allowed_instance_types }
    ManagedInstancesStorageConfiguration { storage_size_gib }
    CapacityReservationRequest { reservation_group_arn reservation_preference }
    ManagedInstancesLocalStorageConfiguration { use_local_storage }
    InfrastructureOptimization { scale_in_after }
    EksConfiguration { eks_cluster_arn kubernetes_namespace access_entry }, ours [eks_cluster_ref]
    EksAccessEntry { desired_state }; theirs [status]
    EcsSettings { container_insights }
    UpdatePolicy { terminate_jobs_on_update job_execution_timeout_minutes }
    ArrayProperties { size }
    JobDependency { job_id r#type }, ours [job_ref]
    ComputeEnvironmentOrder { order compute_environment }, ours [compute_environment_ref]
    ServiceEnvironmentOrder { order service_environment }, ours [service_environment_ref]
    JobStateTimeLimitAction { reason state max_time_seconds action }
    FairsharePolicy { share_decay_seconds compute_reservation share_distribution }
    ShareAttributes { share_identifier weight_factor }
    QuotaSharePolicy { idle_resource_assignment_strategy }
    ContainerProperties { image vcpus memory command job_role_arn execution_role_arn volumes
        environment mount_points readonly_root_filesystem privileged ulimits user instance_type
        resource_requirements linux_parameters log_configuration secrets network_configuration
        fargate_platform_configuration enable_execute_command ephemeral_storage runtime_platform
        repository_credentials }, ours [job_role_ref execution_role_ref]
    ContainerOverrides { vcpus memory command instance_type environment resource_requirements }
    Volume { name host efs_volume_configuration s3files_volume_configuration }
    Host { source_path }
    EfsVolumeConfiguration { file_system_id root_directory transit_encryption
        transit_encryption_port authorization_config }, ours [file_system_ref]
    EfsAuthorizationConfig { access_point_id iam }, ours [access_point_ref]
    S3FilesVolumeConfiguration { file_system_arn root_directory transit_encryption_port
        access_point_arn }
    KeyValuePair { name value }
    MountPoint { container_path read_only source_volume }
    Ulimit { name soft_limit hard_limit }
    ResourceRequirement { r#type value }
    LinuxParameters { devices init_process_enabled shared_memory_size tmpfs max_swap swappiness }
    Device { host_path container_path permissions }
    Tmpfs { container_path size mount_options }
    LogConfiguration { log_driver options secret_options }
    Secret { name value_from }
    NetworkConfiguration { assign_public_ip }
    FargatePlatformConfiguration { platform_version }
    EphemeralStorage { size_in_gib }
    RuntimePlatform { operating_system_family cpu_architecture }
    RepositoryCredentials { credentials_parameter }
    EcsProperties { task_properties }
    EcsTaskProperties { containers ephemeral_storage execution_role_arn platform_version ipc_mode
        task_role_arn pid_mode network_configuration runtime_platform volumes enable_execute_command
        network_mode }, ours [execution_role_ref task_role_ref]
    TaskContainerProperties { name image command depends_on environment essential
        firelens_configuration linux_parameters log_configuration mount_points privileged
        readonly_root_filesystem repository_credentials resource_requirements secrets ulimits user
        start_timeout stop_timeout }
    TaskContainerDependency { container_name condition }
    FirelensConfiguration { r#type options }
    EcsPropertiesOverride { task_properties }
    TaskPropertiesOverride { containers }
    TaskContainerOverrides { name command environment resource_requirements }
    EksProperties { pod_properties }
    EksPodProperties { service_account_name host_network dns_policy image_pull_secrets containers
        init_containers volumes metadata share_process_namespace }
    ImagePullSecret { name }
    EksContainer { name image image_pull_policy command args env resources volume_mounts
        security_context }
    EksContainerEnvironmentVariable { name value }
    EksContainerResourceRequirements { limits requests }
    EksContainerVolumeMount { name mount_path sub_path read_only }
    EksContainerSecurityContext { run_as_user run_as_group privileged allow_privilege_escalation
        read_only_root_filesystem run_as_non_root }
    EksVolume { name host_path empty_dir secret persistent_volume_claim }
    EksHostPath { path }
    EksEmptyDir { medium size_limit }
    EksSecret { secret_name optional }
    EksPersistentVolumeClaim { claim_name read_only }
    EksMetadata { labels annotations namespace }
    EksPropertiesOverride { pod_properties }
    EksPodPropertiesOverride { containers init_containers metadata }
    EksContainerOverride { name image command args env resources }
    RetryStrategy { attempts evaluate_on_exit }
    EvaluateOnExit { on_status_reason on_reason on_exit_code action }
    JobTimeout { attempt_duration_seconds }
    ConsumableResourceProperties { consumable_resource_list }
    ConsumableResourceRequirement { consumable_resource quantity }, ours [consumable_resource_ref]
    NodeProperties { num_nodes main_node node_range_properties }
    NodeRangeProperty { target_nodes container instance_types ecs_properties eks_properties
        consumable_resource_properties }
    NodeOverrides { num_nodes node_property_overrides }
    NodePropertyOverride { target_nodes container_overrides ecs_properties_override instance_types
        eks_properties_override consumable_resource_properties_override }
    CapacityLimit { max_capacity capacity_unit }
    QuotaShareCapacityLimit { max_capacity capacity_unit }
    QuotaShareResourceSharingConfiguration { strategy borrow_limit }
    QuotaSharePreemptionConfiguration { in_share_preemption }
    ServiceJobPreemptionConfiguration { preemption_retries_before_termination }
    ServiceJobRetryStrategy { attempts evaluate_on_exit }
    ServiceJobEvaluateOnExit { on_status_reason action }
    ServiceJobTimeout { attempt_duration_seconds }
}

// UpdateComputeEnvironment has shapes of its own, which lack what AWS cannot change.
send! {
    ComputeResource as ComputeResourceUpdate { r#type allocation_strategy minv_cpus maxv_cpus
        desiredv_cpus instance_types image_id subnets security_group_ids ec2_key_pair instance_role
        tags placement_group bid_percentage launch_template ec2_configuration scaling_policy
        managed_instances_provider capacity_tags update_to_latest_image_version },
        ours [spot_iam_fleet_role subnet_refs security_group_refs instance_role_ref
        spot_iam_fleet_role_ref]
    ManagedInstancesProvider as UpdateManagedInstancesProviderConfiguration { propagate_tags
        infrastructure_role_arn instance_launch_template infrastructure_optimization }
    InstanceLaunchTemplate as InstanceLaunchTemplateUpdate { ec2_instance_profile_arn
        network_configuration instance_requirements storage_configuration monitoring
        capacity_reservations instance_metadata_tags_propagation local_storage_configuration },
        ours [capacity_option_type fips_enabled]
    EksConfiguration as EksConfigurationUpdate { access_entry },
        ours [eks_cluster_arn eks_cluster_ref kubernetes_namespace]
}
