//! Spots values that should not be shown or committed. It is a guess, by their names and their shapes.

use std::sync::LazyLock;

use regex_lite::Regex;
use serde_json::Value;

use crate::diff::Path;

/// What stands in for a secret.
pub const HIDDEN: &str = "(hidden)";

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
// Hiding too much costs less than warning too often, so these two take more.
pattern!(
    SUSPECT_NAME,
    r"(?i)passw|passphrase|secret|token|credential|webhook|(key|pass|pwd)$|(^|[_-])(pass|pwd|pw|pat|key|auth|dsn)([_-]|$)"
);
pattern!(
    SUSPECT_SHAPE,
    r#"(?ix)
      (passw|secret|token|credential|authorization)[\w-]*(=|["']?:[\s"'])
    | (key|pass|pwd)(=|["']?:[\s"'])
    | (^|[\s"'])-[\w-]*((passw|passphrase|secret|token|credential)[\w-]*|key|pass|pwd|pw|auth)\s+\S
    | ://\S*@ | github_pat_ | glpat- | hooks\.slack\.com | /webhooks?/ | [?&](sig|signature)="#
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
    | (?i:passw(or)?d|secret|token|api[_-]?key)(=["']?|"\s*:\s*")[^\s$"'/]
    | (?i:--([\w-]+-)?(passw(or)?d|secret|token|(api|access|secret)-key)|bearer)\x20+["']?[^\s$"'/-]"#
);

/// The fields that hold a job's own text, where a secret need not look like one.
const FREE_TEXT: [&str; 8] = [
    "annotations",
    "args",
    "command",
    "env",
    "environment",
    "options",
    "parameters",
    "serviceRequestPayload",
];

/// How much of a value to hide.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Hide {
    /// What has a secret's name or shape.
    Suspects,
    /// That, and all of a job's own text.
    FreeText,
}

/// The paths of the values that are probably secrets, never the values.
pub fn paths(mut spec: Value) -> Vec<String> {
    let mut found = Vec::new();
    visit(&Path::default(), "", &mut spec, &mut |path, label, text| {
        let named = SECRET_NAME.is_match(label) && !POINTER.is_match(text);
        found.extend((named || SECRET_SHAPE.is_match(text)).then(|| path.to_string()));
    });
    found.sort();
    found
}

/// The value at `path`, with [`HIDDEN`] in the place of each secret.
pub fn masked(path: &Path, value: &Value, hide: Hide) -> Value {
    let mut value = value.clone();
    visit(path, path.label(), &mut value, &mut |path, label, text| {
        let named = SUSPECT_NAME.is_match(label) && !text.starts_with("arn:");
        let is_free =
            hide == Hide::FreeText && path.fields().iter().any(|field| FREE_TEXT.contains(field));
        if named || is_free || SECRET_SHAPE.is_match(text) || SUSPECT_SHAPE.is_match(text) {
            HIDDEN.clone_into(text);
        }
    });
    value
}

/// A message, with [`HIDDEN`] in the place of each word that has a secret's shape.
pub fn scrubbed(message: &str) -> String {
    let hide = |word| {
        if SECRET_SHAPE.is_match(word) && !word.contains(HIDDEN) {
            HIDDEN
        } else {
            word
        }
    };
    message.split(' ').map(hide).collect::<Vec<_>>().join(" ")
}

/// Shows `visitor` each text with its label: its key, its variable, or the flag before it.
fn visit(
    path: &Path,
    label: &str,
    value: &mut Value,
    visitor: &mut impl FnMut(&Path, &str, &mut String),
) {
    match value {
        Value::String(text) => visitor(path, label, text),
        Value::Object(members) => {
            let name = members.get("name").cloned().unwrap_or_default();
            for (key, member) in members {
                let variable = name.as_str().filter(|_| key == "value");
                visit(&path.field(key), variable.unwrap_or(key), member, visitor);
            }
        }
        Value::Array(items) => {
            let mut flag = String::new();
            for (index, item) in items.iter_mut().enumerate() {
                let key = item["name"]
                    .as_str()
                    .map_or_else(|| index.to_string(), str::to_owned);
                let word = item.as_str().unwrap_or_default();
                let is_flag = word.starts_with('-') && !word.contains('=');
                let label = std::mem::replace(&mut flag, if is_flag { word } else { "" }.into());
                visit(&path.item(key), &label, item, visitor);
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
            "command": ["run", "--password", "x", "--token=y", "--token=$TOKEN", "--secret", "Ref::s", "a --access-token b"],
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
            "command[7]",
            "environment[DB].value",
            "environment[DB_PASSWORD].value",
            "parameters.apiKey",
        ];
        assert_eq!(paths(spec), expected);
    }

    #[test]
    fn the_usual_ways_to_write_a_secret_are_hidden() {
        let is_hidden = |key: &str, text: &str| {
            masked(&Path::default().field(key), &json!(text), Hide::Suspects) != text
        };
        for text in [
            "AWS_SECRET_ACCESS_KEY=a run",
            "DB_PASS=a",
            "run --db-password a",
            "run --secret-key a",
            "run --client-secret-value\ta",
            "sh -c '-pass a'",
            "Server=a;Pwd=b;",
            "password: a",
            "Authorization: Basic YQ==",
            "postgres://u:pa$s/s@db",
            "https://glpat-a@gitlab.com",
            "github_pat_a",
            "https://hooks.slack.com/services/a",
        ] {
            assert!(is_hidden("note", text), "{text}");
        }
        assert!(
            ["dbpass", "GH_PAT", "SLACK_WEBHOOK_URL"]
                .iter()
                .all(|key| is_hidden(key, "a"))
        );
        for text in [
            "repo/image@sha256:a",
            "arn:aws:secretsmanager:a:1:secret:db",
            "https://example.com/a",
            "run --keys a --passes 2",
        ] {
            assert!(!is_hidden("image", text), "{text}");
        }
    }

    #[test]
    fn a_value_is_hidden_by_its_place_its_name_or_its_shape() {
        let at = |field: &str| Path::default().field(field);
        let variable = |name: &str| at("environment").item(name.to_owned());
        let pair = json!({"name": "API_KEY", "value": "s3cr3t"});
        for (path, value, as_suspect, as_free_text) in [
            (at("priority"), json!(7), false, false),
            (at("tags").field("team"), json!("s3cr3t"), false, false),
            (at("tags").field("token"), json!("s3cr3t"), true, true),
            (
                variable("STAGE").field("value"),
                json!("s3cr3t"),
                false,
                true,
            ),
            (
                variable("PASSWORD_PROD").field("value"),
                json!("$s3cr3t"),
                true,
                true,
            ),
            (variable("API_KEY"), pair.clone(), true, true),
            (at("container"), json!({"environment": [pair]}), true, true),
            (at("command"), json!(["run", "s3cr3t"]), false, true),
            (at("command"), json!(["--password", "s3cr3t"]), true, true),
            (at("command"), json!(["-password", "s3cr3t"]), true, true),
            (at("command"), json!(["run --token s3cr3t"]), true, true),
            (
                at("serviceRequestPayload"),
                json!(r#"{"DB_PASSWORD": "s3cr3t"}"#),
                true,
                true,
            ),
            (at("image"), json!("https://me:s3cr3t@host/a"), true, true),
        ] {
            for (hide, is_hidden) in [(Hide::Suspects, as_suspect), (Hide::FreeText, as_free_text)]
            {
                let shown = masked(&path, &value, hide);
                assert_eq!(shown != value, is_hidden, "{path}: {shown}");
                assert!(
                    !(is_hidden && shown.to_string().contains("s3cr3t")),
                    "{shown}"
                );
            }
        }
    }
}
