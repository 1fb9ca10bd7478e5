//! The objects of one namespace.

use std::str::FromStr;
use std::time::Duration;

use ack_batch_api::{GROUP, Kind, VERSION, names};
use anyhow::{Context, anyhow};
use kube::api::{ApiResource, DynamicObject, GroupVersionKind, ListParams};
use kube::{Api, Client};

use crate::JobObject;

/// The owner of the fields that a command writes. The controller gives up those of its own name.
pub(crate) const FIELD_MANAGER: &str = "kubectl-ack-batch";
const TIME_LIMIT: Duration = Duration::from_secs(30);

/// An object's name, and its kind if that is given as in `servicejob/NAME`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Name {
    pub kind: Option<Kind>,
    pub name: String,
}

impl FromStr for Name {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (kind, name) = text.split_once('/').unzip();
        let kind = kind.map(|kind| {
            let word = kind.to_lowercase();
            let word = word.strip_suffix(&format!(".{GROUP}")).unwrap_or(&word);
            match word.strip_suffix('s').unwrap_or(word) {
                "job" | "batchjob" => Ok(Kind::Job),
                "servicejob" => Ok(Kind::ServiceJob),
                _ => Err("use NAME, batchjob/NAME or servicejob/NAME".to_owned()),
            }
        });
        let (kind, name) = (kind.transpose()?, name.unwrap_or(text).to_owned());
        if names::is_object_name(&name) {
            Ok(Self { kind, name })
        } else {
            Err("use an object's name, of lower-case letters, digits and hyphens".to_owned())
        }
    }
}

pub struct Namespace {
    pub client: Client,
    pub name: String,
}

pub(crate) fn resource(kind: Kind) -> ApiResource {
    let kind_in_group = GroupVersionKind::gvk(GROUP, VERSION, kind.name());
    ApiResource::from_gvk_with_plural(&kind_in_group, kind.plural())
}

/// The client itself would wait for ever for a reply.
pub(crate) async fn in_time<T>(request: impl Future<Output = kube::Result<T>>) -> kube::Result<T> {
    let reply = tokio::time::timeout(TIME_LIMIT, Box::pin(request)).await;
    reply.map_err(|late| kube::Error::Service(late.into()))?
}

pub(crate) fn code_of(error: &kube::Error) -> Option<u16> {
    match error {
        kube::Error::Api(status) => Some(status.code),
        _ => None,
    }
}

/// The API server's own words, without the whole reply.
pub(crate) fn plain(error: kube::Error) -> anyhow::Error {
    match error {
        kube::Error::Api(status) => anyhow!("{}", status.message.trim()),
        other => anyhow!("cannot reach the cluster: {other}"),
    }
}

impl Namespace {
    pub(crate) fn api(&self, kind: Kind) -> Api<DynamicObject> {
        Api::namespaced_with(self.client.clone(), &self.name, &resource(kind))
    }

    /// A Job of this name, or else a ServiceJob.
    pub async fn get(&self, Name { kind, name }: &Name) -> anyhow::Result<JobObject> {
        let kinds = kind.map_or(vec![Kind::Job, Kind::ServiceJob], |kind| vec![kind]);
        for (tried, kind) in kinds.iter().enumerate() {
            match in_time(self.api(*kind).get(name)).await {
                Ok(object) => return JobObject::new(*kind, object),
                Err(error) if code_of(&error) == Some(404) => {}
                // A role may well be for Jobs alone.
                Err(error) if code_of(&error) == Some(403) && tried > 0 => {}
                Err(error) => return Err(plain(error)),
            }
        }
        let (kind, namespace) = (kinds[0], &self.name);
        Err(anyhow!(
            "there is no {kind} {name} in the namespace {namespace}"
        ))
    }

    /// The names of the first few thousand jobs of either kind, for completion.
    pub async fn job_names(&self) -> Vec<String> {
        let mut names = Vec::new();
        for kind in [Kind::Job, Kind::ServiceJob] {
            let (api, params) = (self.api(kind), ListParams::default().limit(2000));
            let all = in_time(api.list_metadata(&params))
                .await
                .into_iter()
                .flatten();
            names.extend(all.filter_map(|it| it.metadata.name));
        }
        names
    }

    pub(crate) async fn list(&self, kind: Kind) -> anyhow::Result<Vec<DynamicObject>> {
        let all = in_time(self.api(kind).list(&ListParams::default())).await;
        let all = all.map_err(plain);
        Ok(all
            .with_context(|| format!("cannot list {}", kind.plural()))?
            .items)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_taken_as_kubectl_prints_it() {
        for (text, expected) in [
            ("a.1", Some(None)),
            ("batchjob/a.1", Some(Some(Kind::Job))),
            ("job.batch.services.k8s.aws/a.1", Some(Some(Kind::Job))),
            ("ServiceJobs/a.1", Some(Some(Kind::ServiceJob))),
            ("job.batch/a.1", None),
            ("job/../a", None),
            ("A", None),
            ("", None),
        ] {
            let name = "a.1".to_owned();
            assert_eq!(text.parse().ok(), expected.map(|kind| Name { kind, name }));
        }
    }
}
