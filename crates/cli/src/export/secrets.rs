//! Spots values that should not go into Git. It is a guess, by their names and their shapes.

use std::sync::LazyLock;

use ack_batch_aws::diff::Path;
use regex_lite::Regex;
use serde_json::Value;

macro_rules! pattern {
    ($name:ident, $text:literal) => {
        #[allow(clippy::unwrap_used, reason = "the tests compile it")]
        static $name: LazyLock<Regex> = LazyLock::new(|| Regex::new($text).unwrap());
    };
}

pattern!(
    SECRET_NAME,
    r"(?i)(passw(or)?d|passphrase|[_-]pass|[_-]pwd|secret|token|credentials?|(api|access|private|secret|license|signing|encryption)[_-]?key)$"
);
// Values that are not secrets themselves: ARNs, paths, variables, booleans and blanks.
pattern!(POINTER, r"(?i)^(arn:|ref::|\$|/|s3://|(true|false|none)?$)");
pattern!(
    SECRET_SHAPE,
    r#"(?x)
      (AKIA|ASIA)[0-9A-Z]{16}
    | -----BEGIN[A-Z\x20]*PRIVATE\x20KEY
    | ://[^/\s:@]*:[^/\s@$]+@
    | gh[pousr]_[0-9A-Za-z]{30} | xox[abp]-[0-9A-Za-z-]{10} | eyJ[\w-]{8,}\.eyJ
    | (?i:passw(or)?d|secret|token|api[_-]?key)=["']?[^\s$"'/]"#
);

/// The paths of such values, never the values.
pub(super) fn paths(spec: &Value) -> Vec<String> {
    let mut found = Vec::new();
    search(&Path::default(), "", spec, &mut found);
    found.sort();
    found
}

/// `label` is what the value is called: its key, its variable, or the flag before it.
fn search(path: &Path, label: &str, value: &Value, found: &mut Vec<String>) {
    match value {
        Value::String(text) => {
            let named = SECRET_NAME.is_match(label) && !POINTER.is_match(text);
            if named || SECRET_SHAPE.is_match(text) {
                found.push(path.to_string());
            }
        }
        Value::Object(members) => {
            for (key, member) in members {
                let variable = value["name"].as_str().filter(|_| key == "value");
                search(&path.field(key), variable.unwrap_or(key), member, found);
            }
        }
        Value::Array(items) => {
            let mut flag = "";
            for (index, item) in items.iter().enumerate() {
                let key = item["name"]
                    .as_str()
                    .map_or_else(|| index.to_string(), str::to_owned);
                search(&path.item(key), flag, item, found);
                flag = item
                    .as_str()
                    .filter(|word| word.starts_with("--") && !word.contains('='))
                    .unwrap_or_default();
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn secrets_are_told_from_pointers_to_them() {
        let spec = json!({
            "command": ["run", "--password", "x", "--token=y", "--token=$TOKEN", "--secret", "Ref::s"],
            "environment": [
                {"name": "DB_PASSWORD", "value": "x"},
                {"name": "DB", "value": "postgres://app:x@db/main"},
                {"name": "DB_SECRET", "value": "arn:aws:secretsmanager:eu-west-1:1:secret:db"},
                {"name": "TOKEN_FILE", "value": "token.txt"},
                {"name": "MAX_TOKENS", "value": "10"},
            ],
            "parameters": {"apiKey": "x", "site": "https://example.com:8443/a@b"},
            "secrets": [{"name": "PASSWORD", "valueFrom": "db"}],
        });
        let expected = [
            "command[2]",
            "command[3]",
            "environment[DB].value",
            "environment[DB_PASSWORD].value",
            "parameters.apiKey",
        ];
        assert_eq!(paths(&spec), expected);
    }
}
