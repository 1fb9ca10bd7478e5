//! Connection Secrets. None is listed, watched or kept, and of another's only the metadata is read.

use std::time::Duration;

use ack_batch_api::conditions::{Note, Reason};
use ack_batch_api::crossplane::{self, DEFAULT_CONFIG, SecretMetadata, Spec};
use ack_batch_api::{StringMap, VERSION, names};
use ack_batch_runtime::{Key, MANAGER, Object, WriteError};
use k8s_openapi::ByteString;
use k8s_openapi::api::core::v1::Secret;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::OwnerReference;
use kube::api::{ObjectMeta, Patch, PatchParams, PostParams};
use kube::{Api, Client};

const TYPE: &str = "connection.crossplane.io/v1alpha1";
/// Kubernetes would put a ServiceAccount's token in such a Secret.
const TOKEN_TYPE: &str = "kubernetes.io/service-account-token";
const TIME_LIMIT: Duration = Duration::from_secs(15);

pub(crate) struct Destination {
    field: &'static str,
    key: Key,
    metadata: SecretMetadata,
}

/// The Secrets that a spec asks for.
pub(crate) fn destinations(spec: &Spec, home: &str) -> Result<Vec<Destination>, Note> {
    let mut all = Vec::new();
    if let Some(secret) = &spec.write_connection_secret_to_ref {
        let (field, plain) = ("writeConnectionSecretToRef", SecretMetadata::default());
        all.push(Destination::new(
            field,
            &secret.namespace,
            &secret.name,
            plain,
        )?);
    }
    if let Some(publication) = &spec.publish_connection_details_to {
        let store = publication.config_ref.as_ref().map(|store| &store.name);
        if let Some(store) = store.filter(|store| *store != DEFAULT_CONFIG) {
            return Err(Reason::InvalidSpec.because(format!(
                "spec.publishConnectionDetailsTo.configRef names the store {store:?}, but only {DEFAULT_CONFIG}, \
                 which is Kubernetes, is served. Remove configRef."
            )));
        }
        let metadata = publication.metadata.clone().unwrap_or_default();
        all.push(Destination::new(
            "publishConnectionDetailsTo",
            home,
            &publication.name,
            metadata,
        )?);
    }
    Ok(all)
}

impl Destination {
    fn new(
        field: &'static str,
        namespace: &str,
        name: &str,
        metadata: SecretMetadata,
    ) -> Result<Self, Note> {
        let problem = if !names::is_namespace(namespace) || !names::is_object_name(name) {
            format!(
                "names {namespace:?} and {name:?}, which no Secret can have. Use lower-case letters, digits and hyphens"
            )
        } else if metadata.r#type.as_deref() == Some(TOKEN_TYPE) {
            format!("asks for the type {TOKEN_TYPE}, which is for credentials. Choose another")
        } else {
            let key = Key::new(namespace, name);
            return Ok(Self {
                field,
                key,
                metadata,
            });
        };
        Err(Reason::InvalidSpec.because(format!("spec.{field} {problem}.")))
    }

    /// Makes the Secret hold `details`. It belongs to the front, and is deleted with it.
    pub async fn publish(
        &self,
        client: Client,
        front: &Object,
        details: &StringMap,
    ) -> Result<(), Note> {
        let (field, key) = (self.field, &self.key);
        let api = Api::namespaced(client, key.namespace());
        let write = Box::pin(self.write(&api, front, details));
        let written = match tokio::time::timeout(TIME_LIMIT, write).await {
            Ok(result) => result.map_err(WriteError::from),
            Err(_) => Err(WriteError::Unreachable("the request timed out".to_owned())),
        };
        match written {
            Ok(true) => Ok(()),
            Ok(false) => Err(Reason::AlreadyExists.because(format!(
                "The Secret {key} does not belong to this Job, so it is left alone. Delete it, or choose another \
                 name in spec.{field}."
            ))),
            Err(error) => {
                let advice = match error {
                    WriteError::Refused { code: 403, .. } => " The chart's crossplane.secretNamespaces says where the controller may write Secrets.",
                    WriteError::Refused { code: 422, .. } => " Correct the field; to change the type, delete the Secret.",
                    _ => "",
                };
                Err(Reason::KubernetesError.because(format!(
                    "The Secret {key} of spec.{field} cannot be written: {error}.{advice}"
                )))
            }
        }
    }

    /// Returns whether the Secret is the front's.
    async fn write(
        &self,
        api: &Api<Secret>,
        front: &Object,
        details: &StringMap,
    ) -> kube::Result<bool> {
        let (name, mut wanted) = (self.key.name(), self.secret(front, details));
        let is_ours = |metadata: &ObjectMeta| {
            let mut owners = metadata.owner_references.iter().flatten();
            owners.any(|owner| owner.uid == front.uid && owner.controller == Some(true))
        };
        let field_manager = Some(MANAGER.to_owned());
        let actual = match api.get_metadata_opt(name).await? {
            Some(found) if is_ours(&found.metadata) => api.get(name).await?,
            Some(_) => return Ok(false),
            None => {
                let params = PostParams {
                    field_manager,
                    ..PostParams::default()
                };
                return api.create(&params, &wanted).await.map(|_| true);
            }
        };
        if !is_ours(&actual.metadata) {
            return Ok(false);
        }
        let (has, needs) = (&actual.metadata, &wanted.metadata);
        let is_in_order = actual.type_ == wanted.type_
            && includes(actual.data.as_ref(), wanted.data.as_ref())
            && includes(has.labels.as_ref(), needs.labels.as_ref())
            && includes(has.annotations.as_ref(), needs.annotations.as_ref());
        if !is_in_order {
            wanted.metadata.resource_version = actual.metadata.resource_version;
            wanted.metadata.owner_references = None;
            let params = PatchParams {
                field_manager,
                ..PatchParams::default()
            };
            api.patch(name, &params, &Patch::Merge(&wanted)).await?;
        }
        Ok(true)
    }

    fn secret(&self, front: &Object, details: &StringMap) -> Secret {
        let bytes =
            |(key, value): (&String, &String)| (key.clone(), ByteString(value.clone().into()));
        let r#type = self
            .metadata
            .r#type
            .as_deref()
            .filter(|name| !name.is_empty());
        Secret {
            metadata: ObjectMeta {
                name: Some(self.key.name().to_owned()),
                labels: self.metadata.labels.clone(),
                annotations: self.metadata.annotations.clone(),
                owner_references: Some(vec![OwnerReference {
                    api_version: format!("{}/{VERSION}", crossplane::GROUP),
                    kind: "Job".to_owned(),
                    name: front.key.name().to_owned(),
                    uid: front.uid.clone(),
                    controller: Some(true),
                    block_owner_deletion: None,
                }]),
                ..ObjectMeta::default()
            },
            type_: Some(r#type.unwrap_or(TYPE).to_owned()),
            data: Some(details.iter().map(bytes).collect()),
            ..Secret::default()
        }
    }
}

fn includes<T: PartialEq>(
    actual: Option<&std::collections::BTreeMap<String, T>>,
    wanted: Option<&std::collections::BTreeMap<String, T>>,
) -> bool {
    let mut wanted = wanted.into_iter().flatten();
    wanted.all(|(key, value)| actual.and_then(|actual| actual.get(key)) == Some(value))
}
