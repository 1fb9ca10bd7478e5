//! The part of the kubelet that turns a pod template into a command line.

use std::collections::BTreeMap;

use serde_json::Value;

/// What the container of a Deployment, or of a Kubernetes Job, would be started with.
pub(crate) struct Launch {
    pub(crate) args: Vec<String>,
    pub(crate) environment: BTreeMap<String, String>,
    pub(crate) service_account: String,
}

impl Launch {
    pub(crate) fn of(deployment: &Value, pod_name: &str) -> Self {
        let pod = &deployment["spec"]["template"]["spec"];
        let labels = &deployment["spec"]["template"]["metadata"]["labels"];
        let container = &pod["containers"][0];
        let service_account = text(&pod["serviceAccountName"]);

        let mut environment = BTreeMap::new();
        for variable in container["env"].as_array().into_iter().flatten() {
            let source = &variable["valueFrom"];
            let value = match source["fieldRef"]["fieldPath"].as_str() {
                None if source.is_null() => expand(&text(&variable["value"]), &environment),
                Some("metadata.name") => pod_name.to_owned(),
                Some("metadata.namespace") => text(&deployment["metadata"]["namespace"]),
                Some("spec.serviceAccountName") => service_account.clone(),
                path => match path.and_then(|it| it.strip_prefix("metadata.labels['")) {
                    Some(key) => text(&labels[key.trim_end_matches("']")]),
                    None => panic!("the lab cannot supply the variable {variable}"),
                },
            };
            environment.insert(text(&variable["name"]), value);
        }
        let args = container["args"].as_array().into_iter().flatten();
        let args = args.map(|arg| expand(&text(arg), &environment)).collect();
        environment.insert("HOSTNAME".to_owned(), pod_name.to_owned());
        Self {
            args,
            environment,
            service_account,
        }
    }

    /// Replaces `--name`, or with `None` removes it.
    pub(crate) fn set_flag(&mut self, name: &str, value: Option<&str>) {
        let flag = format!("--{}", name.trim_start_matches('-'));
        self.args.retain(|arg| arg.split('=').next() != Some(&flag));
        self.args
            .extend(value.map(|value| format!("{flag}={value}")));
    }
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

/// Expands `$(NAME)`. `$$` is a plain `$`, and an unknown name stays as it is.
fn expand(mut input: &str, variables: &BTreeMap<String, String>) -> String {
    let mut output = String::new();
    while let Some((before, after)) = input.split_once('$') {
        output.push_str(before);
        let reference = after
            .strip_prefix('(')
            .and_then(|rest| rest.split_once(')'))
            .and_then(|(name, rest)| Some((variables.get(name)?.as_str(), rest)));
        let (value, rest) = reference.unwrap_or(("$", after.strip_prefix('$').unwrap_or(after)));
        output.push_str(value);
        input = rest;
    }
    output + input
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn expands_variables_as_the_kubelet_does() {
        let variables = BTreeMap::from([("A".to_owned(), "$(A)1".to_owned())]);
        for (input, expected) in [
            ("x=$(A),$(A)", "x=$(A)1,$(A)1"),
            ("$$(A)", "$(A)"),
            ("$(B) $A $(A $", "$(B) $A $(A $"),
        ] {
            assert_eq!(expand(input, &variables), expected);
        }
    }
}
