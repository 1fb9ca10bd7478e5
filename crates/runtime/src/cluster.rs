use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use ack_batch_api::{GROUP, Kind, SHARED_GROUP, StringMap, VERSION, adoption_set, crossplane};
use kube::Client;
use kube::api::{ApiResource, ListParams};
use kube::runtime::watcher::Config;

use crate::cache::{Cache, Load};
use crate::events::Events;
use crate::locks::Locks;
use crate::registry::{Registry, resource};
use crate::{Dependents, Metrics, Tenancy, TenancyOptions, selector, watch};

/// Which objects this controller sees.
#[derive(Clone, Debug, Default)]
pub struct Scope {
    /// Empty for all.
    pub namespaces: Vec<String>,
    /// There is no ClusterRole, so no other Namespace can be read, and no IAMRoleSelector or
    /// TenantPolicy.
    pub roles_only: bool,
    /// A label selector; empty for all.
    pub selector: String,
    pub adopted_resources: bool,
    /// Where the native Jobs behind Crossplane's are, if that API is served.
    pub crossplane_namespace: Option<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum StartError {
    #[error(
        "the CRDs for {0} are not installed: install the Helm chart with crds.install=true, \
         or run `ack-batch crds | kubectl apply -f -`"
    )]
    MissingCrds(String),
    #[error(
        "--enable-crossplane-api needs the CRD jobs.batch.aws.crossplane.io: install the Helm chart with \
         crossplane.installCRD=true, or run `ack-batch crds --crossplane | kubectl apply -f -`"
    )]
    MissingCrossplaneCrd,
    #[error(
        "{0}: give the controller the roles of the Helm chart or of config/rbac, for the namespaces that it watches"
    )]
    Forbidden(String),
    #[error("--watch-selectors is not a label selector: {0}")]
    BadSelector(String),
    #[error("cannot reach the Kubernetes API server: {0}")]
    Unreachable(String),
}

/// All that the reconcilers share of Kubernetes.
pub struct Cluster {
    pub(crate) client: Client,
    pub scope: Scope,
    pub tenancy: Tenancy,
    pub adopted_resources: Arc<Cache>,
    pub crossplane_jobs: Arc<Cache>,
    pub adoption_sets: Arc<Cache>,
    pub metrics: Metrics,
    objects: BTreeMap<Kind, Arc<Cache>>,
    pub(crate) events: Events,
    pub(crate) locks: Locks,
    pub(crate) registry: Registry,
}

impl Cluster {
    /// Starts the watches. `instance` names this process in Events.
    pub fn watch(
        client: Client,
        scope: Scope,
        tenancy: TenancyOptions,
        instance: &str,
    ) -> Arc<Self> {
        let registry = Registry::new(client.clone());
        let config = Config {
            label_selector: Some(scope.selector.clone()).filter(|labels| !labels.is_empty()),
            ..Config::default()
        };
        let namespaces: Vec<_> = scope.watched().collect();
        let watch = |group, kind, plural, namespaces: &[&str]| {
            registry.watch(resource(group, VERSION, kind, plural), namespaces, &config)
        };
        let own = |kind: Kind| (kind, watch(GROUP, kind.name(), kind.plural(), &namespaces));
        let requests = if scope.adopted_resources {
            &namespaces[..]
        } else {
            &[]
        };
        let fronts = scope.crossplane_namespace.as_ref().map(|_| "");
        Arc::new(Self {
            tenancy: Tenancy::watch(&registry, &scope, tenancy),
            objects: Kind::ALL.map(own).into(),
            adoption_sets: watch(GROUP, adoption_set::KIND, adoption_set::PLURAL, &namespaces),
            adopted_resources: watch(
                SHARED_GROUP,
                "AdoptedResource",
                "adoptedresources",
                requests,
            ),
            crossplane_jobs: watch(crossplane::GROUP, "Job", "jobs", fronts.as_slice()),
            metrics: Metrics::default(),
            events: Events::new(client.clone(), instance),
            locks: Locks::default(),
            registry,
            client,
            scope,
        })
    }

    /// The cache of any other kind, which is watched from the first call on. Its CRD may come later.
    pub fn watch_kind(&self, resource: ApiResource, is_namespaced: bool) -> Arc<Cache> {
        let namespaces: Vec<_> = self.scope.watched().collect();
        let namespaces = if is_namespaced {
            &namespaces[..]
        } else {
            &[""]
        };
        self.registry
            .watch(resource, namespaces, &Config::default())
    }

    pub fn dependents(&self) -> &Dependents {
        &self.registry.dependents
    }

    /// For what no cache may hold.
    pub fn client(&self) -> Client {
        self.client.clone()
    }

    pub fn objects(&self, kind: Kind) -> &Arc<Cache> {
        &self.objects[&kind]
    }

    fn own_caches(&self) -> impl Iterator<Item = &Arc<Cache>> {
        self.objects.values().chain([&self.adoption_sets])
    }

    /// Waits until every cache is full. The CRDs that other controllers share may come later.
    pub async fn loaded(&self) -> Result<(), StartError> {
        self.check_connection().await?;
        for cache in self.registry.caches() {
            if let Load::Forbidden(message) = cache.settled().await {
                return Err(StartError::Forbidden(message));
            }
        }
        // Helm makes the CRDs and the Deployment together, so they get a moment to be served.
        for _ in 0..30 {
            if self.missing_kinds().is_empty() && self.crossplane_jobs.load() == Load::Done {
                return Ok(());
            }
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
        Err(match &self.missing_kinds()[..] {
            [] => StartError::MissingCrossplaneCrd,
            kinds => StartError::MissingCrds(kinds.join(", ")),
        })
    }

    fn missing_kinds(&self) -> Vec<&str> {
        let missing = self.own_caches().filter(|cache| cache.load() != Load::Done);
        missing.map(|cache| cache.resource.kind.as_str()).collect()
    }

    /// One request, which fails fast where the watches would retry for ever.
    async fn check_connection(&self) -> Result<(), StartError> {
        let namespace = self.scope.watched().next().unwrap_or_default();
        let sets = watch::api(&self.client, &self.adoption_sets, namespace);
        let params = ListParams::default().labels(&self.scope.selector).limit(1);
        match tokio::time::timeout(Duration::from_secs(30), sets.list(&params)).await {
            Ok(Err(kube::Error::Api(status))) if status.code == 400 => {
                Err(StartError::BadSelector(status.message))
            }
            Ok(Ok(_) | Err(kube::Error::Api(_))) => Ok(()),
            Ok(Err(error)) => Err(StartError::Unreachable(error.to_string())),
            Err(_) => Err(StartError::Unreachable("the request timed out".to_owned())),
        }
    }

    /// Why this process could not do its work now, if it could not.
    pub async fn why_not_ready(&self) -> Option<String> {
        // Another controller's kind holds up only the objects that refer to it.
        for cache in (self.registry.caches().iter()).filter(|it| it.external.is_none()) {
            let kind = &cache.resource.kind;
            match cache.load() {
                Load::Pending => return Some(format!("{kind} is not loaded yet")),
                Load::Forbidden(_) => return Some(format!("not allowed to watch {kind}")),
                Load::NoSuchKind if self.own_caches().any(|own| Arc::ptr_eq(own, cache)) => {
                    return Some(format!("the CRD for {kind} is not installed"));
                }
                Load::NoSuchKind | Load::Done => {}
            }
        }
        let answer =
            tokio::time::timeout(Duration::from_secs(3), self.client.apiserver_version()).await;
        (!matches!(answer, Ok(Ok(_)))).then(|| "the API server does not answer".to_owned())
    }

    /// Drops what is remembered only for a while, of objects that may be gone by now.
    pub fn forget_old(&self) {
        self.events.forget_old();
    }

    pub async fn flush_events(&self) {
        self.events.flush().await;
    }
}

impl Scope {
    pub(crate) fn watched(&self) -> impl Iterator<Item = &str> {
        let all = self.namespaces.is_empty().then_some("");
        self.namespaces.iter().map(String::as_str).chain(all)
    }

    /// Whether the selector takes an object with these labels.
    pub fn selects(&self, labels: &StringMap) -> bool {
        selector::matches(&self.selector, labels)
    }

    pub fn includes(&self, namespace: &str) -> bool {
        self.watched()
            .any(|watched| watched.is_empty() || watched == namespace)
    }
}
