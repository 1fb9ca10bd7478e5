use std::net::SocketAddr;

use ack_batch_api::Kind;
use ack_batch_api::annotations::DeletionPolicy;
use ack_batch_runtime::Scope;
use ack_batch_service_controller::ResourceTags;
use clap::{ArgAction, Args, value_parser};

use crate::aws_flags::AwsFlags;
use crate::flag_values::{self, List, Maybe};
use crate::logging::Level;

const DEFAULT_TAGS: &str = "services.k8s.aws/controller-version=%CONTROLLER_SERVICE%-%CONTROLLER_VERSION%,\
                            services.k8s.aws/namespace=%K8S_NAMESPACE%";
pub const DEFAULT_RESYNC_SECONDS: u32 = 300;

#[derive(Args)]
#[command(args_override_self = true)]
#[allow(clippy::struct_excessive_bools, reason = "each is a flag")]
pub struct Flags {
    /// Names this cluster in the owner tag; clusters that run at the same time need different names
    #[arg(long, value_name = "NAME", default_value = "default", value_parser = flag_values::cluster_name)]
    pub cluster_name: String,

    /// The namespaces to watch, with commas [default: all]
    #[arg(long, value_name = "NAMES", default_value = "", hide_default_value = true, value_parser = flag_values::namespaces)]
    pub watch_namespace: List<String>,

    /// Work without a ClusterRole: read only the watched Namespaces, and no IAMRoleSelector or TenantPolicy
    #[arg(long, value_name = "BOOL", action = ArgAction::Set, num_args = 0..=1, default_value_t = false, default_missing_value = "true")]
    pub roles_only: bool,

    /// A label selector for the objects to watch [default: all]
    #[arg(
        long,
        value_name = "SELECTOR",
        default_value = "",
        hide_default_value = true
    )]
    pub watch_selectors: String,

    /// The kinds to reconcile, with commas [default: all]
    #[arg(long, value_name = "KINDS", default_value = "", hide_default_value = true, value_parser = flag_values::kinds)]
    pub reconcile_resources: List<Kind>,

    /// What deleting an object does to a resource that it created: delete or retain
    #[arg(long, value_name = "POLICY", default_value = "delete")]
    pub deletion_policy: DeletionPolicy,

    /// Tags to add whenever a resource is created or tagged, as key=value with commas
    #[arg(long, value_name = "TAGS", default_value = DEFAULT_TAGS)]
    pub resource_tags: ResourceTags,

    /// How often each resource is compared with AWS; 0 means the default
    #[arg(long, value_name = "SECONDS", default_value_t = DEFAULT_RESYNC_SECONDS)]
    pub reconcile_default_resync_seconds: u32,

    /// The most objects of one kind that are written to at once
    #[arg(long, value_name = "N", default_value_t = 16, value_parser = value_parser!(u16).range(1..))]
    pub reconcile_default_max_concurrent_syncs: u16,

    /// How often unfinished jobs are read
    #[arg(long, value_name = "SECONDS", default_value_t = 10, value_parser = value_parser!(u32).range(1..))]
    pub job_poll_seconds: u32,

    /// How long AWS must lack a job before it counts as never submitted, or expired
    #[arg(long, value_name = "SECONDS", default_value_t = 300, value_parser = value_parser!(u32).range(1..))]
    pub submit_settle_seconds: u32,

    /// Act on AdoptedResources
    #[arg(long, value_name = "BOOL", action = ArgAction::Set, num_args = 0..=1, default_value_t = true, default_missing_value = "true")]
    pub enable_adopted_resource_reconciler: bool,

    /// Map a namespace's owner-account-id to a role, by the ConfigMap ack-role-account-map
    #[arg(long, value_name = "BOOL", action = ArgAction::Set, num_args = 0..=1, default_value_t = true, default_missing_value = "true")]
    pub enable_carm: bool,

    /// Allow references and adoption from any namespace into any other
    #[arg(long, value_name = "BOOL", action = ArgAction::Set, num_args = 0..=1, default_value_t = false, default_missing_value = "true")]
    pub enable_cross_namespace: bool,

    /// Allow nothing in a namespace that no TenantPolicy selects
    #[arg(long, value_name = "BOOL", action = ArgAction::Set, num_args = 0..=1, default_value_t = false, default_missing_value = "true")]
    pub require_tenant_policy: bool,

    /// Serve Jobs of batch.aws.crossplane.io; never beside Crossplane's own Batch provider
    #[arg(long, value_name = "BOOL", action = ArgAction::Set, num_args = 0..=1, default_value_t = false, default_missing_value = "true")]
    pub enable_crossplane_api: bool,

    /// The namespace of the native Jobs that carry out Crossplane's [default: ACK_SYSTEM_NAMESPACE, or ack-system]
    #[arg(long, value_name = "NAME", default_value = "", hide_default_value = true, value_parser = flag_values::namespace)]
    pub crossplane_namespace: Maybe<String>,

    /// Let one replica work at a time
    #[arg(long, value_name = "BOOL", action = ArgAction::Set, num_args = 0..=1, default_value_t = false, default_missing_value = "true")]
    pub enable_leader_election: bool,

    /// The namespace of the Lease [default: ACK_SYSTEM_NAMESPACE, or ack-system]
    #[arg(long, value_name = "NAME", default_value = "", hide_default_value = true, value_parser = flag_values::namespace)]
    pub leader_election_namespace: Maybe<String>,

    /// The name of the Lease
    #[arg(long, value_name = "NAME", default_value = "ack-batch.services.k8s.aws", value_parser = flag_values::object_name)]
    pub leader_election_id: String,

    /// The least severe messages to log
    #[arg(long, value_name = "LEVEL", default_value = "info", ignore_case = true)]
    pub log_level: Level,

    /// Log plain text in place of JSON
    #[arg(long, value_name = "BOOL", action = ArgAction::Set, num_args = 0..=1, default_value_t = false, default_missing_value = "true")]
    pub enable_development_logging: bool,

    /// Where to serve /metrics; 0 for nowhere
    #[arg(long, value_name = "ADDRESS", default_value = "0.0.0.0:8080", value_parser = flag_values::address)]
    pub metrics_addr: Maybe<SocketAddr>,

    /// Where to serve /healthz and /readyz; 0 for nowhere
    #[arg(long, value_name = "ADDRESS", default_value = "0.0.0.0:8081", value_parser = flag_values::address)]
    pub healthz_addr: Maybe<SocketAddr>,

    /// The account of the namespaces that name none; the credentials must be for it
    #[arg(long, value_name = "ID", default_value = "", hide_default_value = true, value_parser = flag_values::account, help_heading = "AWS")]
    pub aws_account_id: Maybe<String>,

    #[command(flatten)]
    pub aws: AwsFlags,
}

impl Flags {
    /// Which objects the controller sees.
    pub fn scope(&self, system_namespace: &str) -> anyhow::Result<Scope> {
        anyhow::ensure!(
            !self.roles_only || !self.watch_namespace.0.is_empty(),
            "--roles-only cannot watch every namespace: name them in --watch-namespace"
        );
        anyhow::ensure!(
            !(self.roles_only && self.enable_crossplane_api),
            "--enable-crossplane-api needs a ClusterRole, because Crossplane's Jobs are cluster-scoped: \
             remove it, or --roles-only"
        );
        anyhow::ensure!(
            !(self.roles_only && self.require_tenant_policy),
            "--require-tenant-policy needs a ClusterRole, because TenantPolicies are cluster-scoped: \
             remove it, or --roles-only"
        );
        Ok(Scope {
            namespaces: self.watch_namespace.0.clone(),
            roles_only: self.roles_only,
            selector: self.watch_selectors.trim().to_owned(),
            adopted_resources: self.enable_adopted_resource_reconciler,
            crossplane_namespace: self.crossplane_home(system_namespace)?,
        })
    }

    /// The namespace behind Crossplane's API, if that API is on.
    fn crossplane_home(&self, system_namespace: &str) -> anyhow::Result<Option<String>> {
        if !self.enable_crossplane_api {
            return Ok(None);
        }
        let home = self.crossplane_namespace.0.as_deref();
        let home = home.unwrap_or(system_namespace).to_owned();
        let (watched, kinds) = (&self.watch_namespace.0, &self.reconcile_resources.0);
        anyhow::ensure!(
            watched.is_empty() || watched.contains(&home),
            "--enable-crossplane-api needs the namespace {home} to be watched: add it to --watch-namespace, \
             or choose another --crossplane-namespace"
        );
        anyhow::ensure!(
            kinds.is_empty() || kinds.contains(&Kind::Job),
            "--enable-crossplane-api needs native Jobs: add Job to --reconcile-resources"
        );
        Ok(Some(home))
    }
}
