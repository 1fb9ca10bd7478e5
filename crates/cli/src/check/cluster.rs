//! Whether a cluster has the CRDs and a controller, and which of its objects are in trouble.

use std::time::Duration;

use ack_batch_api::{GROUP, VERSION, crd};
use anyhow::anyhow;
use jiff::Timestamp;
use k8s_openapi::api::apps::v1::Deployment;
use k8s_openapi::api::core::v1::Pod;
use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use kube::api::{Api, ApiResource, DynamicObject, GroupVersionKind, ListParams};
use kube::{Client, ResourceExt};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::report::{Check, Cluster, Controller, Report};
use super::{crds, trouble};
use crate::kube_flags::KubeFlags;

const TIME_LIMIT: Duration = Duration::from_secs(20);
/// The chart and the manifests pass this flag, whatever they name the Deployment.
const OUR_FLAG: &str = "--submit-settle-seconds";

pub(super) async fn check(flags: &KubeFlags, report: &mut Report) -> anyhow::Result<()> {
    // The library's own words can quote the kubeconfig, or the output of a credential plugin.
    let client = flags.connect().await.map_err(|_| {
        anyhow!("found no usable kubeconfig or context: check --kubeconfig and --context; `kubectl version` says more")
    })?;
    let version = ask("its version", client.apiserver_version()).await?;
    let cluster = Cluster {
        version: version.git_version,
        ..Cluster::default()
    };
    let mut survey = Survey {
        client,
        cluster,
        report,
    };
    let ours = [crd::own(), crd::shared()].concat();
    for (check, result) in [
        (Check::Crds, survey.crds(&ours).await),
        (Check::Controller, survey.controllers().await),
        (Check::Objects, survey.objects(&ours).await),
    ] {
        match result {
            Ok(()) => drop(survey.report.completed.insert(check)),
            Err(error) => survey.report.failed(&error),
        }
    }
    report.cluster = Some(survey.cluster);
    Ok(())
}

async fn ask<T>(what: &str, request: impl Future<Output = kube::Result<T>>) -> anyhow::Result<T> {
    let cause = match tokio::time::timeout(TIME_LIMIT, request).await {
        Ok(Ok(reply)) => return Ok(reply),
        Ok(Err(kube::Error::Api(status))) => status.message,
        Ok(Err(_)) => {
            "it cannot be reached or signed in to; `kubectl version` says more".to_owned()
        }
        Err(_) => "the request timed out".to_owned(),
    };
    Err(anyhow!("cannot ask the cluster for {what}: {cause}"))
}

/// Visits a page at a time, so that a large cluster is never in memory. A missing CRD has no objects.
async fn visit<K>(
    api: Api<K>,
    what: &str,
    mut params: ListParams,
    mut each: impl FnMut(K),
) -> anyhow::Result<()>
where
    K: Clone + DeserializeOwned + std::fmt::Debug,
{
    params.limit = Some(500);
    loop {
        let page = async {
            match api.list(&params).await {
                Err(kube::Error::Api(status)) if status.code == 404 => Ok(None),
                page => page.map(Some),
            }
        };
        let Some(page) = ask(what, page).await? else {
            return Ok(());
        };
        page.items.into_iter().for_each(&mut each);
        params.continue_token = page.metadata.continue_.filter(|token| !token.is_empty());
        if params.continue_token.is_none() {
            return Ok(());
        }
    }
}

fn text<'a>(object: &'a Value, pointer: &str) -> &'a str {
    object
        .pointer(pointer)
        .and_then(Value::as_str)
        .unwrap_or_default()
}

fn full_name(object: &impl ResourceExt) -> String {
    format!(
        "{}/{}",
        object.namespace().unwrap_or_default(),
        object.name_any()
    )
}

struct Survey<'a> {
    client: Client,
    cluster: Cluster,
    report: &'a mut Report,
}

impl Survey<'_> {
    async fn crds(&mut self, all: &[Value]) -> anyhow::Result<()> {
        let api = Api::<CustomResourceDefinition>::all(self.client.clone());
        for ours in all {
            let name = text(ours, "/metadata/name");
            let installed = ask("its CRDs", api.get_opt(name)).await?;
            let difference = match &installed {
                // These are optional, and may be another ACK controller's.
                _ if ours["spec"]["group"] != GROUP => None,
                Some(installed) => crds::difference(ours, &json!(installed)),
                None => Some(("Missing", Vec::new())),
            };
            if let Some((reason, fields)) = difference {
                self.report
                    .found(Check::Crds, name.to_owned(), reason, fields);
            }
            if let Some(installed) = installed {
                let served = installed.spec.versions.into_iter().filter(|it| it.served);
                self.cluster
                    .crds
                    .insert(name.to_owned(), served.map(|it| it.name).collect());
            }
        }
        Ok(())
    }

    async fn controllers(&mut self) -> anyhow::Result<()> {
        let (all, mut ours) = (Api::all(self.client.clone()), Vec::new());
        visit(
            all,
            "its Deployments",
            ListParams::default(),
            |it: Deployment| {
                let pod = it
                    .spec
                    .iter()
                    .filter_map(|spec| spec.template.spec.as_ref());
                let containers = pod.flat_map(|pod| &pod.containers);
                let mut args = containers.flat_map(|container| container.args.iter().flatten());
                if args.any(|arg| arg.starts_with(OUR_FLAG)) {
                    ours.push(it);
                }
            },
        )
        .await?;
        if ours.is_empty() {
            self.report.found(
                Check::Controller,
                "Deployment".to_owned(),
                "Missing",
                Vec::new(),
            );
        }
        for deployment in ours {
            let status = deployment.status.as_ref();
            let version = deployment.labels().get("app.kubernetes.io/version");
            let controller = Controller {
                name: full_name(&deployment),
                version: version.cloned().unwrap_or_default(),
                replicas: deployment
                    .spec
                    .as_ref()
                    .and_then(|it| it.replicas)
                    .unwrap_or(1),
                ready_replicas: status.and_then(|it| it.ready_replicas).unwrap_or(0),
            };
            if controller.ready_replicas < controller.replicas.max(1) {
                let subject = format!("Deployment {}", controller.name);
                let reason = self.why_waiting(deployment).await?;
                let reason = reason.as_deref().unwrap_or("NotReady");
                self.report
                    .found(Check::Controller, subject, reason, Vec::new());
            }
            self.cluster.controllers.push(controller);
        }
        Ok(())
    }

    /// The kubelet's word for a container that is not running, such as `ImagePullBackOff`.
    async fn why_waiting(&self, deployment: Deployment) -> anyhow::Result<Option<String>> {
        let namespace = deployment.namespace().unwrap_or_default();
        let selector = deployment.spec.unwrap_or_default().selector.try_into()?;
        let (pods, mut reason) = (Api::namespaced(self.client.clone(), &namespace), None);
        visit(
            pods,
            "the controller's pods",
            ListParams::default().labels_from(&selector),
            |pod: Pod| {
                let containers = pod.status.and_then(|it| it.container_statuses);
                let mut containers = containers.into_iter().flatten();
                reason = containers
                    .find_map(|it| it.state?.waiting?.reason)
                    .or(reason.take());
            },
        )
        .await?;
        Ok(reason)
    }

    async fn objects(&mut self, all: &[Value]) -> anyhow::Result<()> {
        for crd in all
            .iter()
            .filter(|crd| crd["spec"]["scope"] == "Namespaced")
        {
            let [group, kind, plural] =
                ["group", "names/kind", "names/plural"].map(|it| text(crd, &format!("/spec/{it}")));
            let resource = ApiResource::from_gvk_with_plural(
                &GroupVersionKind::gvk(group, VERSION, kind),
                plural,
            );
            let (api, now) = (
                Api::all_with(self.client.clone(), &resource),
                Timestamp::now(),
            );
            visit(
                api,
                plural,
                ListParams::default(),
                |object: DynamicObject| {
                    if group != GROUP
                        && !text(&object.data, "/spec/kubernetes/group").starts_with("batch.")
                    {
                        return;
                    }
                    self.cluster.objects += 1;
                    if let Some(reason) = trouble::reason(kind, &object, now) {
                        let subject = format!("{kind} {}", full_name(&object));
                        self.report
                            .found(Check::Objects, subject, &reason, Vec::new());
                    }
                },
            )
            .await?;
        }
        Ok(())
    }
}
