use super::{
    ConsumableResourceProperties, ContainerOverrides, ContainerProperties, EcsProperties,
    EcsPropertiesOverride, EksProperties, EksPropertiesOverride,
};
use crate::shapes::shapes;

shapes! {
    NodeProperties {
        /// The number of nodes.
        num_nodes: i32,
        /// The index of the node whose end is the job's end.
        main_node: i32,
        /// What runs on which nodes.
        node_range_properties: Vec<NodeRangeProperty>,
    }

    NodeRangeProperty {
        /// The nodes' indexes, such as 0:3, or 4: for the rest.
        target_nodes: String,
        /// One container on ECS.
        container: ContainerProperties,
        /// The instance type, as a list of one.
        instance_types: Vec<String>,
        /// Several containers on ECS.
        ecs_properties: EcsProperties,
        /// A pod on EKS.
        eks_properties: EksProperties,
        /// What the nodes must get before they start.
        consumable_resource_properties: ConsumableResourceProperties,
    }

    NodeOverrides {
        /// The number of nodes to run instead.
        num_nodes: i32,
        /// Changes for ranges of nodes.
        node_property_overrides: Vec<NodePropertyOverride>,
    }

    NodePropertyOverride {
        /// The nodes' indexes, such as 0:3, or 4: for the rest.
        target_nodes: String,
        /// Changes to their container.
        container_overrides: ContainerOverrides,
        /// Changes to their ECS task.
        ecs_properties_override: EcsPropertiesOverride,
        /// The instance type to use instead.
        instance_types: Vec<String>,
        /// Changes to their pod.
        eks_properties_override: EksPropertiesOverride,
        /// Replaces their consumable resources.
        consumable_resource_properties_override: ConsumableResourceProperties,
    }
}
