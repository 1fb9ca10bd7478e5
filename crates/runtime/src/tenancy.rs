//! Which account, role and region an object gets, and what its namespace allows.

use std::sync::Arc;

use ack_batch_api::annotations::{self, DeletionPolicy, namespace as keys};
use ack_batch_api::conditions::{Note, Reason, list};
use ack_batch_api::crossplane::PROVIDER_CONFIG;
use ack_batch_api::iam_role_selector::IamRoleSelectorSpec;
use ack_batch_api::tenant_policy::Permissions;
use ack_batch_api::{Kind, SHARED_GROUP, StringMap, VERSION, names};
use kube::runtime::watcher::Config;

use crate::cache::{Cache, Load};
use crate::policies::Policies;
use crate::registry::{Registry, resource};
use crate::{Key, Object, Scope};

const ROLE_MAP: &str = "ack-role-account-map";

#[allow(clippy::struct_excessive_bools, reason = "each is a flag")]
pub struct TenancyOptions {
    /// The account of the controller's own credentials.
    pub account: String,
    /// Whether the operator has said that this is the account of the namespaces that name none.
    pub account_is_stated: bool,
    pub region: String,
    /// The namespace that holds the map from accounts to roles.
    pub system_namespace: String,
    pub use_role_map: bool,
    pub cross_namespace: bool,
    pub deletion_policy: DeletionPolicy,
    /// Whether a namespace that no TenantPolicy selects may do nothing.
    pub require_tenant_policy: bool,
}

/// Where a resource is, and how to get there.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Place {
    pub account: String,
    pub region: String,
    /// The role to assume, if not the controller's own.
    pub role: Option<String>,
}

impl Place {
    pub fn is_same_as(&self, other: &Self) -> bool {
        self.account == other.account && self.region == other.region
    }
}

pub struct Tenancy {
    options: TenancyOptions,
    pub(crate) namespaces: Arc<Cache>,
    pub(crate) selectors: Arc<Cache>,
    pub(crate) policies: Policies,
    /// A selector that cannot be seen might lead elsewhere, and only the operator can rule that out.
    may_use_own_role: bool,
    role_map: Arc<Cache>,
}

fn unavailable(message: String) -> Note {
    Reason::RoleUnavailable.because(message)
}

impl Tenancy {
    pub(crate) fn watch(registry: &Registry, scope: &Scope, options: TenancyOptions) -> Self {
        let namespaces = resource("", "v1", "Namespace", "namespaces");
        let selectors = resource(SHARED_GROUP, VERSION, "IAMRoleSelector", "iamroleselectors");
        let everywhere = (!scope.roles_only).then_some("");
        let home = options
            .use_role_map
            .then_some(options.system_namespace.as_str());
        Self {
            namespaces: match everywhere {
                Some(all) => registry.watch(namespaces, &[all], &Config::default()),
                None => registry.poll(namespaces, &scope.namespaces),
            },
            selectors: registry.watch(selectors, everywhere.as_slice(), &Config::default()),
            policies: Policies::watch(
                registry,
                everywhere.as_slice(),
                options.require_tenant_policy,
            ),
            may_use_own_role: !scope.roles_only || options.account_is_stated,
            role_map: registry.watch(
                resource("", "v1", "ConfigMap", "configmaps"),
                home.as_slice(),
                &Config::default().fields(&format!("metadata.name={ROLE_MAP}")),
            ),
            options,
        }
    }

    /// Calls `listener` with each namespace whose objects may be placed or judged anew, or `None` for all.
    pub(crate) fn listen(&self, listener: impl Fn(Option<&str>) + Clone + Send + Sync + 'static) {
        for cache in [&self.selectors, &self.role_map] {
            let listener = listener.clone();
            cache.listen(move |_, _| listener(None));
        }
        self.policies.listen(listener.clone());
        self.namespaces.listen(move |old, new| {
            let Some(new) = new.filter(|new| old.is_none_or(|old| new.needs_attention_after(old)))
            else {
                return;
            };
            // An invitation matters to the objects of other namespaces.
            let invited = |namespace: &Object| namespace.annotations.get(keys::ALLOW_FROM).cloned();
            listener((old.and_then(invited) == invited(new)).then(|| new.key.name()));
        });
    }

    fn namespace(&self, name: &str) -> Result<Arc<Object>, Note> {
        let found = self.namespaces.get(&Key::new("", name));
        found.ok_or_else(|| {
            unavailable(format!(
                "The namespace {name} is not known yet, so neither is its AWS account."
            ))
        })
    }

    fn annotation<T>(
        &self,
        namespace: &str,
        key: &str,
        parse: impl Fn(&str) -> Result<T, String>,
    ) -> Result<Option<T>, Note> {
        let read = annotations::read(&self.namespace(namespace)?.annotations, key, parse);
        read.map_err(|note| {
            note.reason
                .because(format!("{note} It is on the namespace {namespace}."))
        })
    }

    /// The place of an object, in `region` or else its namespace's default.
    pub fn place(
        &self,
        namespace: &str,
        kind: Kind,
        labels: &StringMap,
        region: Option<&str>,
    ) -> Result<Place, Note> {
        let role = self.role(namespace, kind, labels)?;
        let account = role.as_deref().and_then(names::account_of_role);
        let region = match region {
            Some(region) => Some(region.to_owned()),
            None => self.annotation(namespace, keys::DEFAULT_REGION, annotations::region)?,
        };
        Ok(Place {
            account: account.unwrap_or(&self.options.account).to_owned(),
            region: region.unwrap_or_else(|| self.options.region.clone()),
            role,
        })
    }

    fn role(
        &self,
        namespace: &str,
        kind: Kind,
        labels: &StringMap,
    ) -> Result<Option<String>, Note> {
        let account = self.annotation(namespace, keys::OWNER_ACCOUNT_ID, annotations::account)?;
        let tenant = self.namespace(namespace)?;
        let (role, source) = match (self.selected_role(&tenant, kind, labels)?, &account) {
            (Some(selected), _) => selected,
            (None, _) if tenant.annotations.contains_key(keys::TEAM_ID) => {
                return Err(unavailable(format!(
                    "The namespace {namespace} has the annotation {}, which this controller does not read. \
                     Make an IAMRoleSelector for the namespace.",
                    keys::TEAM_ID
                )));
            }
            (None, Some(account)) => (
                self.mapped_role(account)?,
                format!("The ConfigMap {ROLE_MAP}"),
            ),
            (None, None) if self.may_use_own_role => return Ok(None),
            (None, None) => {
                return Err(unavailable(format!(
                    "With Roles alone the controller cannot see whether an IAMRoleSelector gives the namespace \
                     {namespace} another account than its own, {}. If that is the right one, set the chart's \
                     aws.account_id (--aws-account-id) to it.",
                    self.options.account
                )));
            }
        };
        match (names::account_of_role(&role), account) {
            (None, _) => Err(unavailable(format!(
                "{source} gives {role:?}, which is not the ARN of an IAM role."
            ))),
            (Some(actual), Some(wanted)) if actual != wanted => Err(unavailable(format!(
                "{source} gives a role in account {actual}, but the namespace {namespace} asks for account {wanted}. \
                 Correct one of them."
            ))),
            _ => Ok(Some(role)),
        }
    }

    /// The role of the one selector that matches, and that selector.
    fn selected_role(
        &self,
        tenant: &Object,
        kind: Kind,
        labels: &StringMap,
    ) -> Result<Option<(String, String)>, Note> {
        if !matches!(self.selectors.load(), Load::Done | Load::NoSuchKind) {
            return Err(unavailable(
                "The IAMRoleSelectors cannot be listed. Check the controller's RBAC.".to_owned(),
            ));
        }
        let config = labels.get(PROVIDER_CONFIG);
        let mut matches = Vec::new();
        for selector in self.selectors.all() {
            let name = selector.key.name().to_owned();
            // One without a spec selects nothing; any other that cannot be read might be the one.
            let spec: Option<IamRoleSelectorSpec> = selector.spec_as().map_err(|error| {
                unavailable(format!(
                    "The IAMRoleSelector {name} cannot be read: {error}."
                ))
            })?;
            let matching =
                spec.filter(|spec| spec.matches(tenant.key.name(), &tenant.labels, kind, labels));
            // An object that asks for a role by name never gets another.
            let matching = matching.filter(|spec| {
                spec.resource_label_selector
                    .match_labels
                    .get(PROVIDER_CONFIG)
                    == config
            });
            matches.extend(matching.map(|spec| (name, spec.arn)));
        }
        if let Some(config) = config.filter(|_| matches.is_empty()) {
            return Err(unavailable(format!(
                "No IAMRoleSelector gives a role for the provider config {config:?}. Make one that matches the \
                 namespace {}, and has {PROVIDER_CONFIG}: {config} in its resourceLabelSelector.",
                tenant.key.name()
            )));
        }
        if matches.len() > 1 {
            matches.sort();
            return Err(unavailable(format!(
                "Several IAMRoleSelectors match: {}. Narrow them until one does.",
                list(matches.iter().map(|(name, _)| name))
            )));
        }
        Ok(matches
            .pop()
            .map(|(name, role)| (role, format!("The IAMRoleSelector {name}"))))
    }

    fn mapped_role(&self, account: &str) -> Result<String, Note> {
        let asks = format!("The namespace asks for account {account}");
        if !self.options.use_role_map {
            return Err(unavailable(format!(
                "{asks}, but --enable-carm is false. Turn it on, or make an IAMRoleSelector for the namespace."
            )));
        }
        let key = Key::new(&self.options.system_namespace, ROLE_MAP);
        let map = self
            .role_map
            .get(&key)
            .map(|map| map.spec())
            .unwrap_or_default();
        let role = map[format!("batch.{account}")]
            .as_str()
            .or(map[account].as_str());
        role.map(|role| role.trim().to_owned()).ok_or_else(|| {
            unavailable(format!(
                "{asks}, but the ConfigMap {key} gives no role for it. Add one."
            ))
        })
    }

    /// What the TenantPolicies let a namespace do.
    pub fn permissions(&self, namespace: &str) -> Result<Permissions, Note> {
        Ok(self.policies.permissions(&*self.namespace(namespace)?))
    }

    /// The deletion policy of an object that was not adopted and states none.
    pub fn deletion_policy(&self, namespace: &str) -> Result<DeletionPolicy, Note> {
        let policy = self.annotation(namespace, keys::DELETION_POLICY, str::parse)?;
        Ok(policy.unwrap_or(self.options.deletion_policy))
    }

    /// Checks that an object in one namespace may refer to, or adopt into, another.
    pub fn check_reach(&self, from: &str, to: &str) -> Result<(), Note> {
        if from == to || self.options.cross_namespace {
            return Ok(());
        }
        let target = self.namespace(to).ok();
        let allowed = target
            .as_ref()
            .and_then(|it| it.annotations.get(keys::ALLOW_FROM));
        check_allow_from(from, to, allowed.map_or("", String::as_str))
    }
}

/// Checks that `allow_from`, the annotation of the namespace `to`, admits another one.
pub fn check_allow_from(from: &str, to: &str, allow_from: &str) -> Result<(), Note> {
    if annotations::items(allow_from).any(|name| name == from) {
        return Ok(());
    }
    Err(Reason::NamespaceForbidden.because(format!(
        "The namespace {to} does not admit requests from {from}. Add {from} to its annotation {}, \
         or run the controller with --enable-cross-namespace.",
        keys::ALLOW_FROM
    )))
}
