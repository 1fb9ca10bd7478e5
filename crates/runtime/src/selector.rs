//! Evaluates a label selector in its text form, which kube cannot parse.

use ack_batch_api::StringMap;

/// `selector` is one that the API server has accepted.
pub(crate) fn matches(selector: &str, labels: &StringMap) -> bool {
    let mut in_set = false;
    let mut terms = selector.split(|character| {
        in_set = (in_set || character == '(') && character != ')';
        character == ',' && !in_set
    });
    terms.all(|term| holds(term.trim(), labels))
}

fn holds(term: &str, labels: &StringMap) -> bool {
    if let Some(key) = term.strip_prefix('!') {
        return !labels.contains_key(key.trim());
    }
    let end = term.find([' ', '\t', '=', '!', '<', '>']);
    let (key, rest) = term.split_at(end.unwrap_or(term.len()));
    let (label, rest) = (labels.get(key), rest.trim_start());
    let is_among = |values: &str| {
        let mut values = values.trim_matches([' ', '(', ')', '=']).split(',');
        label.is_some_and(|label| values.any(|value| value.trim() == label))
    };
    let after = |operators: [&str; 2]| operators.into_iter().find_map(|it| rest.strip_prefix(it));
    if let Some(values) = after(["!=", "notin"]) {
        !is_among(values)
    } else if let Some(values) = after(["=", "in"]) {
        is_among(values)
    } else if let Some(bound) = after(["<", ">"]) {
        let number = |text: &str| text.trim().parse::<i64>().ok();
        let both = label.and_then(|label| number(label)).zip(number(bound));
        both.is_some_and(|(label, bound)| {
            label != bound && (label < bound) == rest.starts_with('<')
        })
    } else {
        term.is_empty() || label.is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_operator_is_evaluated() {
        let labels = [("a.io/team", "red"), ("n", "5"), ("empty", "")];
        let labels = labels.map(|(k, v)| (k.to_owned(), v.to_owned())).into();
        for (holds, fails) in [
            ("", "other"),
            ("n, !other", "! n"),
            ("a.io/team=red", "a.io/team=blue"),
            ("a.io/team == red", "other=="),
            ("empty=", "n="),
            ("other!=red,n != 4", "n!=5"),
            ("a.io/team in (blue, red),n", "a.io/team in (blue,green)"),
            ("other notin (a),n notin(4,6)", "n, n notin (4,5)"),
            ("n>4,n<6", "n>5"),
        ] {
            assert!(matches(holds, &labels), "{holds}");
            assert!(!matches(fails, &labels), "{fails}");
        }
    }
}
