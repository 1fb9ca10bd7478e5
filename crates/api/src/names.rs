//! Rules for names in Kubernetes and AWS.

use sha2::{Digest, Sha256};

/// Sixteen hexadecimal digits that stand for `text`. They are stored, so this must never change.
pub fn digest(text: &str) -> String {
    let mut first = [0; 8];
    first.copy_from_slice(&Sha256::digest(text)[..8]);
    format!("{:016x}", u64::from_be_bytes(first))
}

/// A path in a spec without its list items: `a[0].b` is `a.b`.
pub fn without_items(path: &str) -> String {
    path.split('[')
        .map(|part| part.split_once(']').map_or(part, |(_, rest)| rest))
        .collect()
}

fn is_dns_part(part: &str) -> bool {
    let legal = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
    !part.is_empty() && part.chars().all(legal) && !part.starts_with('-') && !part.ends_with('-')
}

pub fn is_namespace(name: &str) -> bool {
    name.len() <= 63 && is_dns_part(name)
}

pub fn is_object_name(name: &str) -> bool {
    name.len() <= 253 && name.split('.').all(is_dns_part)
}

/// A label's value, or the last part of its key, that is as close to `text` as Kubernetes allows.
pub fn label_text(text: &str) -> String {
    const LONGEST: usize = 63;
    let is_edge = |c: char| !c.is_ascii_alphanumeric();
    let legal = text.replace(|c| is_edge(c) && !"-_.".contains(c), "-");
    let legal = legal.trim_matches(is_edge);
    if legal.len() <= LONGEST && (text.is_empty() || !legal.is_empty()) {
        return legal.to_owned();
    }
    // The digest keeps apart what would otherwise come out the same.
    let start = &legal[..legal.len().min(LONGEST - 9)];
    let cut = format!("{start}-{}", &digest(text)[..8]);
    cut.trim_start_matches('-').to_owned()
}

/// The same for a whole key, whose prefix stays if it is legal.
pub fn label_key(text: &str) -> String {
    match text.split_once('/') {
        Some((prefix, name)) if is_object_name(prefix) && !name.is_empty() => {
            format!("{prefix}/{}", label_text(name))
        }
        _ => label_text(text),
    }
}

pub fn is_batch_name(name: &str) -> bool {
    let legal = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_';
    (1..=128).contains(&name.len()) && name.chars().all(legal)
}

pub fn not_a_batch_name(text: &str) -> String {
    format!(
        "{text:?} is not a name that AWS Batch allows, which is up to 128 letters, digits, hyphens and underscores"
    )
}

/// The trimmed text, unless it is empty.
pub fn given(text: Option<&String>) -> Option<&str> {
    text.map(|text| text.trim()).filter(|text| !text.is_empty())
}

pub fn is_account(id: &str) -> bool {
    id.len() == 12 && id.bytes().all(|byte| byte.is_ascii_digit())
}

/// A region becomes part of a host name, so only the form of `eu-west-1` passes.
pub fn is_region(name: &str) -> bool {
    let Some((words, number)) = name.rsplit_once('-') else {
        return false;
    };
    let is_word = |word: &str| !word.is_empty() && word.bytes().all(|b| b.is_ascii_lowercase());
    name.len() <= 32
        && words.contains('-')
        && words.split('-').all(is_word)
        && (1..=2).contains(&number.len())
        && number.bytes().all(|byte| byte.is_ascii_digit())
}

/// The account of an IAM role's ARN, if that is what this is.
pub fn account_of_role(arn: &str) -> Option<&str> {
    match arn.splitn(6, ':').collect::<Vec<_>>()[..] {
        ["arn", _, "iam", "", account, role] if is_account(account) => role
            .strip_prefix("role/")
            .filter(|name| !name.is_empty())
            .map(|_| account),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_region_cannot_name_another_host() {
        for good in ["us-west-2", "us-gov-east-1", "cn-north-1", "eusc-de-east-1"] {
            assert!(is_region(good), "{good}");
        }
        for bad in [
            "",
            "us-west",
            "US-WEST-2",
            "x.example/us-west-2",
            "us-west-2.x",
            "us--2",
            "a@us-west-2",
        ] {
            assert!(!is_region(bad), "{bad}");
        }
    }

    #[test]
    fn any_tag_makes_a_legal_label() {
        let long = "a".repeat(64);
        for (text, key, value) in [
            ("run_7.A-b", "run_7.A-b", "run_7.A-b"),
            (
                "nextflow.io/runName",
                "nextflow.io/runName",
                "nextflow.io-runName",
            ),
            ("Team A/cost: x ", "Team-A-cost--x", "Team-A-cost--x"),
            ("é", "4a99557e", "4a99557e"),
        ] {
            assert_eq!((&*label_key(text), &*label_text(text)), (key, value));
        }
        assert_eq!((label_text(&long).len(), &*label_text("")), (63, ""));
        assert_ne!(label_text(&long), label_text(&format!("{long}a")));
    }

    #[test]
    fn digests_are_stable() {
        assert_eq!(digest("abc"), "ba7816bf8f01cfea");
    }
}
