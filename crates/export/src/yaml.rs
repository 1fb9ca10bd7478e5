//! YAML that every parser reads alike.

use serde::{Serialize, Serializer};
use serde_json::Value;
use serde_saphyr::DoubleQuoted;

/// YAML documents, each after a `---`.
pub fn documents(values: &[Value]) -> anyhow::Result<String> {
    let document = |value| Ok(format!("---\n{}", text(value)?));
    values.iter().map(document).collect()
}

pub fn text(value: &Value) -> anyhow::Result<String> {
    Ok(serde_saphyr::to_string(&Portable(value))?)
}

struct Portable<'a>(&'a Value);

impl Serialize for Portable<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Value::String(text) if needs_quotes(text) => DoubleQuoted(text).serialize(serializer),
            Value::Array(items) => serializer.collect_seq(items.iter().map(Portable)),
            Value::Object(members) => {
                serializer.collect_map(members.iter().map(|(key, it)| (key, Portable(it))))
            }
            other => other.serialize(serializer),
        }
    }
}

/// Parsers disagree about a block that starts with white space.
fn needs_quotes(text: &str) -> bool {
    text.starts_with(char::is_whitespace)
}
