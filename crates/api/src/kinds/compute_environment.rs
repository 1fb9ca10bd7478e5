use crate::StringMap;
use crate::arn::segment_after;
use crate::crd::{Column, Definition, Nature, name_rules, schema};
use crate::references::Reference;
use crate::rollout::{Refresh, Rollout};
use crate::shapes::shapes;
use crate::spec::reread;

pub(crate) const DEFINITION: Definition = Definition {
    name: "ComputeEnvironment",
    plural: "computeenvironments",
    short_names: &[],
    description: "The capacity on which AWS Batch runs jobs.",
    nature: Nature::Named,
    wave: 0,
    key_in_arn: |path| segment_after("compute-environment", path),
    columns: &[
        Column::text("Type", ".status.capacityType"),
        Column::text("State", ".status.state"),
        Column::text("Status", ".status.status"),
    ],
    rules: name_rules,
    spec: schema::<ComputeEnvironmentSpec>,
    status: schema::<ComputeEnvironmentStatus>,
    reread: reread::<ComputeEnvironmentSpec>,
};

shapes! {
    /// What the compute environment should be.
    ComputeEnvironmentSpec {
        /// The name in AWS, if it is not the object's.
        name: String,
        /// MANAGED if Batch launches the capacity, UNMANAGED if you do.
        r#type: String,
        /// ENABLED to take jobs from queues, or DISABLED.
        state: String,
        /// The vCPUs that fair-share scheduling may count on in an UNMANAGED environment.
        #[serde(rename = "unmanagedvCPUs")]
        unmanagedv_cpus: i32,
        /// The capacity of a MANAGED environment.
        compute_resources: ComputeResource,
        /// The IAM role that Batch acts as, if not its service-linked role.
        service_role: String,
        /// An ACK Role object, in place of serviceRole.
        service_role_ref: Reference,
        /// The EKS cluster to run jobs in, in place of ECS.
        eks_configuration: EksConfiguration,
        /// A value that AWS keeps for its own use.
        context: String,
        /// Settings of the ECS cluster behind the environment.
        ecs_settings: EcsSettings,
        /// How running jobs fare when instances are replaced.
        update_policy: UpdatePolicy,
        /// Tags on the environment itself.
        tags: StringMap,
    }

    ComputeEnvironmentStatus {
        /// CREATING, UPDATING, VALID, INVALID or DELETING.
        status: String,
        /// AWS's explanation of the status.
        status_reason: String,
        /// ENABLED or DISABLED.
        state: String,
        /// The type of the compute resources, or UNMANAGED.
        capacity_type: String,
        /// ECS or EKS.
        container_orchestration_type: String,
        /// The ECS cluster behind the environment.
        #[serde(rename = "ecsClusterARN")]
        ecs_cluster_arn: String,
        /// Tells this environment from an earlier one of the same name.
        uuid: String,
        /// The uuid of the environment that this object is bound to, even when that is gone.
        #[serde(rename = "resourceID")]
        resource_id: String,
        /// LATEST, or UPDATE_AVAILABLE if AWS has a newer image than one that is in use.
        image_status: String,
        /// The environment's lineage tag, after a rollout.
        lineage: String,
        /// What has come of the annotation refresh.
        refresh: Refresh,
        /// The blue-green replacement that is under way.
        rollout: Rollout,
    }

    ComputeResource {
        /// EC2, SPOT, FARGATE, FARGATE_SPOT or ECS_MANAGED_INSTANCES.
        r#type: String,
        /// How instance types are chosen; the default, BEST_FIT, rules out most later edits.
        allocation_strategy: String,
        /// The vCPUs kept running with no jobs.
        #[serde(rename = "minvCPUs")]
        minv_cpus: i32,
        /// The most vCPUs to scale to.
        #[serde(rename = "maxvCPUs")]
        maxv_cpus: i32,
        /// The vCPUs to start with; Batch takes over from there.
        #[serde(rename = "desiredvCPUs")]
        desiredv_cpus: i32,
        /// The instance types or families to choose from.
        instance_types: Vec<String>,
        /// The AMI; ec2Configuration supersedes this.
        #[serde(rename = "imageID")]
        image_id: String,
        /// The IDs of the subnets to launch in.
        subnets: Vec<String>,
        /// ACK Subnet objects, in place of subnets.
        subnet_refs: Vec<Reference>,
        /// The security groups of the instances or tasks.
        #[serde(rename = "securityGroupIDs")]
        security_group_ids: Vec<String>,
        /// ACK SecurityGroup objects, in place of securityGroupIDs.
        security_group_refs: Vec<Reference>,
        /// The key pair for SSH access to instances.
        ec2_key_pair: String,
        /// The instance profile, by name or ARN.
        instance_role: String,
        /// An ACK InstanceProfile object, in place of instanceRole.
        instance_role_ref: Reference,
        /// Tags on the instances.
        tags: StringMap,
        /// The EC2 placement group to launch in.
        placement_group: String,
        /// The highest Spot price, as a percentage of the On-Demand price.
        bid_percentage: i32,
        /// The Spot Fleet role that SPOT with BEST_FIT needs.
        #[serde(rename = "spotIAMFleetRole")]
        spot_iam_fleet_role: String,
        /// An ACK Role object, in place of spotIAMFleetRole.
        #[serde(rename = "spotIAMFleetRoleRef")]
        spot_iam_fleet_role_ref: Reference,
        /// The EC2 launch template for instances.
        launch_template: LaunchTemplateSpecification,
        /// Which AMIs instances boot from.
        ec2_configuration: Vec<Ec2Configuration>,
        /// How quickly idle instances go.
        scaling_policy: ComputeScalingPolicy,
        /// The capacity provider for ECS_MANAGED_INSTANCES.
        managed_instances_provider: ManagedInstancesProvider,
        /// Tags on the capacity of ECS_MANAGED_INSTANCES.
        capacity_tags: StringMap,
        /// Move to the newest AMI whenever another edit replaces the instances; alone it does nothing.
        update_to_latest_image_version: bool,
    }

    LaunchTemplateSpecification {
        /// The template, by ID.
        #[serde(rename = "launchTemplateID")]
        launch_template_id: String,
        /// The template, by name.
        launch_template_name: String,
        /// An ACK LaunchTemplate object, in place of the ID or the name.
        launch_template_ref: Reference,
        /// A version number, $Default or $Latest.
        version: String,
        /// Other templates for some instance types.
        overrides: Vec<LaunchTemplateSpecificationOverride>,
        /// EKS_BOOTSTRAP_SH or EKS_NODEADM, for a custom EKS image.
        userdata_type: String,
    }

    LaunchTemplateSpecificationOverride {
        /// The template, by ID.
        #[serde(rename = "launchTemplateID")]
        launch_template_id: String,
        /// The template, by name.
        launch_template_name: String,
        /// An ACK LaunchTemplate object, in place of the ID or the name.
        launch_template_ref: Reference,
        /// A version number, $Default or $Latest.
        version: String,
        /// The instance types or families that get this template.
        target_instance_types: Vec<String>,
        /// EKS_BOOTSTRAP_SH or EKS_NODEADM, for a custom EKS image.
        userdata_type: String,
    }

    Ec2Configuration {
        /// The family of images, such as ECS_AL2023.
        image_type: String,
        /// An AMI of your own in place of AWS's.
        #[serde(rename = "imageIDOverride")]
        image_id_override: String,
        /// The Kubernetes version of an EKS image.
        image_kubernetes_version: String,
    }

    ComputeScalingPolicy {
        /// The minutes for which an idle instance is kept.
        min_scale_down_delay_minutes: i32,
    }

    ManagedInstancesProvider {
        /// Whether the provider's tags reach its instances.
        propagate_tags: String,
        /// The IAM role with which ECS manages the instances.
        #[serde(rename = "infrastructureRoleARN")]
        infrastructure_role_arn: String,
        /// What instances are launched with.
        instance_launch_template: InstanceLaunchTemplate,
        /// When underused instances go.
        infrastructure_optimization: InfrastructureOptimization,
    }

    InstanceLaunchTemplate {
        /// The instance profile.
        #[serde(rename = "ec2InstanceProfileARN")]
        ec2_instance_profile_arn: String,
        /// Where instances sit in the VPC.
        network_configuration: ManagedInstancesNetworkConfiguration,
        /// Limits on the choice of instances.
        instance_requirements: InstanceRequirementsRequest,
        /// How the capacity is bought, such as ON_DEMAND or SPOT.
        capacity_option_type: String,
        /// The EBS storage of each instance.
        storage_configuration: ManagedInstancesStorageConfiguration,
        /// The level of CloudWatch monitoring.
        monitoring: String,
        /// Use FIPS-validated cryptography.
        fips_enabled: bool,
        /// The capacity reservations to draw on.
        capacity_reservations: CapacityReservationRequest,
        /// Show an instance's tags in its metadata service.
        instance_metadata_tags_propagation: bool,
        /// The use of instance-store disks.
        local_storage_configuration: ManagedInstancesLocalStorageConfiguration,
    }

    ManagedInstancesNetworkConfiguration {
        /// The IDs of the subnets to launch in.
        subnets: Vec<String>,
        /// ACK Subnet objects, in place of subnets.
        subnet_refs: Vec<Reference>,
        /// The IDs of the instances' security groups.
        security_groups: Vec<String>,
        /// ACK SecurityGroup objects, in place of securityGroups.
        security_group_refs: Vec<Reference>,
    }

    InstanceRequirementsRequest {
        /// The instance types to choose from.
        allowed_instance_types: Vec<String>,
    }

    ManagedInstancesStorageConfiguration {
        /// The volume's size in GiB.
        #[serde(rename = "storageSizeGiB")]
        storage_size_gib: i32,
    }

    CapacityReservationRequest {
        /// The resource group that holds the reservations.
        #[serde(rename = "reservationGroupARN")]
        reservation_group_arn: String,
        /// How strictly to keep to reserved capacity.
        reservation_preference: String,
    }

    ManagedInstancesLocalStorageConfiguration {
        /// Use instance-store disks where an instance has them.
        use_local_storage: bool,
    }

    InfrastructureOptimization {
        /// The seconds to wait before scaling in.
        scale_in_after: i32,
    }

    EksConfiguration {
        /// The cluster.
        #[serde(rename = "eksClusterARN")]
        eks_cluster_arn: String,
        /// An ACK Cluster object, in place of eksClusterARN.
        eks_cluster_ref: Reference,
        /// The namespace there that holds the jobs' pods.
        kubernetes_namespace: String,
        /// The EKS access entry that lets Batch in.
        access_entry: EksAccessEntry,
    }

    EksAccessEntry {
        /// ENABLED, DISABLED or INHERIT_FROM_CLUSTER.
        desired_state: String,
    }

    EcsSettings {
        /// ENABLED, ENHANCED or DISABLED.
        container_insights: String,
    }

    UpdatePolicy {
        /// End running jobs at once, without waiting for them.
        terminate_jobs_on_update: bool,
        /// The minutes that running jobs get to finish.
        job_execution_timeout_minutes: i64,
    }
}
