use std::str::FromStr;

use ack_batch_api::{Kind, StringMap, annotations};
use ack_batch_aws::tags;
use ack_batch_runtime::Object;

/// The tags of `--resource-tags`, whose values may hold ACK's placeholders.
#[derive(Clone, Debug, Default)]
pub struct ResourceTags(StringMap);

impl FromStr for ResourceTags {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let tag = |item: &str| match item
            .split_once('=')
            .map(|(key, value)| (key.trim(), value.trim()))
        {
            None | Some(("", _)) => Err(format!("{item:?} is not key=value")),
            Some((key, _))
                if key.starts_with("aws:") || [tags::OWNER, tags::UID].contains(&key) =>
            {
                Err(format!("the tag {key:?} is reserved"))
            }
            Some((key, value)) => Ok((key.to_owned(), value.to_owned())),
        };
        annotations::items(text)
            .map(tag)
            .collect::<Result<_, _>>()
            .map(Self)
    }
}

impl ResourceTags {
    /// The tags for an object, less those that come out empty or too long.
    pub(crate) fn expand(&self, kind: Kind, object: &Object) -> StringMap {
        let label = |key: &str| object.labels.get(key).map_or("", String::as_str);
        let placeholders = [
            ("%CONTROLLER_SERVICE%", "batch"),
            ("%CONTROLLER_VERSION%", env!("CARGO_PKG_VERSION")),
            ("%K8S_NAMESPACE%", object.key.namespace()),
            ("%K8S_RESOURCE_NAME%", object.key.name()),
            ("%K8S_RESOURCE_KIND%", kind.name()),
            ("%MANAGED_BY%", label("app.kubernetes.io/managed-by")),
            ("%KRO_VERSION%", label("kro.run/kro-version")),
        ];
        let mut expanded = self.0.clone();
        expanded.retain(|_, value| {
            for (placeholder, text) in placeholders {
                *value = value.replace(placeholder, text);
            }
            (1..=256).contains(&value.chars().count())
        });
        expanded
    }
}
