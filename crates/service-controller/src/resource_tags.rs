use std::str::FromStr;

use ack_batch_api::conditions::whole_seconds;
use ack_batch_api::{Kind, StringMap, annotations};
use ack_batch_aws::tags;
use ack_batch_runtime::Object;
use jiff::Timestamp;

const LONGEST_KEY: usize = 128;
const LONGEST_VALUE: usize = 256;

type Fill = fn(Kind, &Object) -> String;

/// ACK's placeholders. The last three are from its older charts.
const PLACEHOLDERS: [(&str, Fill); 10] = [
    ("%CONTROLLER_SERVICE%", |_, _| "batch".into()),
    ("%CONTROLLER_VERSION%", |_, _| {
        env!("CARGO_PKG_VERSION").into()
    }),
    ("%K8S_NAMESPACE%", |_, it| it.key.namespace().into()),
    ("%K8S_RESOURCE_NAME%", |_, it| it.key.name().into()),
    ("%K8S_RESOURCE_KIND%", |kind, _| kind.name().into()),
    ("%MANAGED_BY%", |_, it| {
        label(it, "app.kubernetes.io/managed-by")
    }),
    ("%KRO_VERSION%", |_, it| label(it, "kro.run/kro-version")),
    ("%KUBERNETES_NAMESPACE%", |_, it| it.key.namespace().into()),
    ("%KUBERNETES_RESOURCE_NAME%", |_, it| it.key.name().into()),
    ("%UTCNOW%", |_, _| {
        whole_seconds(Timestamp::now()).to_string()
    }),
];

fn label(object: &Object, key: &str) -> String {
    object.labels.get(key).cloned().unwrap_or_default()
}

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
            Some((key, value)) => check(key, value).map(|()| (key.to_owned(), value.to_owned())),
        };
        annotations::items(text)
            .map(tag)
            .collect::<Result<_, _>>()
            .map(Self)
    }
}

/// Refuses what AWS is sure to refuse, or nobody can have meant.
fn check(key: &str, value: &str) -> Result<(), String> {
    let known = PLACEHOLDERS.map(|(placeholder, _)| placeholder);
    let literal = known
        .iter()
        .fold(value.to_owned(), |text, it| text.replace(it, ""));
    if key.to_lowercase().starts_with("aws:") || tags::RESERVED.contains(&key) {
        Err(format!("the tag {key:?} is reserved"))
    } else if placeholder_in(key).is_some() {
        Err(format!(
            "the key {key:?} has a placeholder, which only a value can have"
        ))
    } else if let Some(unknown) = placeholder_in(&literal) {
        let known = known.join(", ");
        Err(format!(
            "the tag {key:?} has the unknown placeholder %{unknown}%; use one of {known}"
        ))
    } else if key.chars().count() > LONGEST_KEY || literal.chars().count() > LONGEST_VALUE {
        Err(format!(
            "the tag {key:?} is too long: AWS takes {LONGEST_KEY} characters in a key, and {LONGEST_VALUE} in a value"
        ))
    } else {
        Ok(())
    }
}

/// A word between two percent signs.
fn placeholder_in(text: &str) -> Option<&str> {
    let (_, inner) = text.rsplit_once('%')?.0.split_once('%')?;
    inner.split('%').find(|word| {
        word.starts_with(|c: char| c.is_ascii_alphabetic())
            && word.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    })
}

/// Whether a tag has only the characters that AWS promises to take.
pub(crate) fn is_portable(key: &str, value: &str) -> bool {
    let mut characters = key.chars().chain(value.chars());
    characters.all(|c| c.is_alphanumeric() || " +-=._:/@".contains(c))
}

impl ResourceTags {
    /// The tags for an object, less those that come out empty or too long.
    pub(crate) fn expand(&self, kind: Kind, object: &Object) -> StringMap {
        let mut expanded = self.0.clone();
        expanded.retain(|_, value| {
            for (placeholder, fill) in PLACEHOLDERS {
                *value = value.replace(placeholder, &fill(kind, object));
            }
            (1..=LONGEST_VALUE).contains(&value.chars().count())
        });
        expanded
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_aws_would_refuse_is_the_setting_s_fault() {
        let long = "x".repeat(257);
        for (text, problem) in [
            (
                "a=%UTCNOW%,b=%KUBERNETES_NAMESPACE%/%K8S_RESOURCE_NAME%",
                None,
            ),
            ("a=50% or 60%,b=R&D", None),
            (
                "a=%K8S_NAMESPCE%",
                Some("unknown placeholder %K8S_NAMESPCE%"),
            ),
            (
                "a=%K8S_NAMESPACE%-%utcnow%",
                Some("unknown placeholder %utcnow%"),
            ),
            ("%K8S_NAMESPACE%=a", Some("only a value")),
            ("AWS:team=a", Some("reserved")),
            (&format!("a={long}"), Some("too long")),
            (&format!("{}=a", &long[..129]), Some("too long")),
        ] {
            match (text.parse::<ResourceTags>(), problem) {
                (Ok(_), None) => {}
                (Err(error), Some(problem)) if error.contains(problem) => {}
                (result, _) => unreachable!("{text}: {result:?}"),
            }
        }
    }
}
