//! Reads the two forms of a state. No error quotes the input.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use ack_batch_api::arn::is_arn;
use ack_batch_api::{Identity, Kind};
use anyhow::{Context, anyhow, bail, ensure};
use regex_lite::Regex;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::Instance;

const MOST_MEBIBYTES: u64 = 512;
const ADVICE: &str = "give it what `terraform show -json` prints";

const TYPES: [(&str, Kind); 7] = [
    ("compute_environment", Kind::ComputeEnvironment),
    ("consumable_resource", Kind::ConsumableResource),
    ("job_definition", Kind::JobDefinition),
    ("job_queue", Kind::JobQueue),
    ("quota_share", Kind::QuotaShare),
    ("scheduling_policy", Kind::SchedulingPolicy),
    ("service_environment", Kind::ServiceEnvironment),
];

#[derive(Default, Deserialize)]
#[serde(default)]
struct Document {
    // Of a state file.
    version: Option<u64>,
    resources: Vec<Resource>,
    encrypted_data: Option<IgnoredAny>,
    // Of `terraform show -json`.
    format_version: Option<String>,
    values: Values,
    planned_values: Option<IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Values {
    root_module: Module,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Module {
    resources: Vec<Resource>,
    child_modules: Vec<Module>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Resource {
    mode: String,
    r#type: String,
    // Of a state file.
    module: Option<String>,
    name: String,
    instances: Vec<StoredInstance>,
    // Of `terraform show -json`.
    address: Option<String>,
    values: Attributes,
    deposed_key: Option<IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct StoredInstance {
    index_key: Value,
    deposed: Option<IgnoredAny>,
    attributes: Attributes,
}

/// All that is kept of a resource. Other providers' attributes of these names may be of any type.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Attributes {
    arn: Value,
    job_definition_arn: Value,
    id: Value,
}

pub(super) fn read(path: &Path) -> anyhow::Result<Vec<Instance>> {
    let source: Box<dyn Read> = if path.as_os_str() == "-" {
        Box::new(io::stdin())
    } else {
        Box::new(File::open(path)?)
    };
    let mut bytes = Vec::new();
    let size = source
        .take((MOST_MEBIBYTES << 20) + 1)
        .read_to_end(&mut bytes)?;
    ensure!(
        size as u64 <= MOST_MEBIBYTES << 20,
        "it is over the limit of {MOST_MEBIBYTES} MiB"
    );
    // A byte order mark chooses UTF-16, which is what PowerShell's `>` writes.
    parse(&encoding_rs::UTF_8.decode(&bytes).0)
}

pub(super) fn parse(text: &str) -> anyhow::Result<Vec<Instance>> {
    let document: Document = serde_json::from_str(text).map_err(|error| {
        let what = if error.is_data() {
            "a state has nothing like this"
        } else {
            "this is not whole JSON"
        };
        anyhow!(
            "at line {}, column {}, {what}; {ADVICE}",
            error.line(),
            error.column()
        )
    })?;
    ensure!(
        document.encrypted_data.is_none(),
        "it is encrypted; {ADVICE}"
    );
    ensure!(
        document.planned_values.is_none(),
        "it is a plan; {ADVICE} without a file"
    );
    let mut resources = document.resources;
    match (document.version, document.format_version.as_deref()) {
        (Some(4), _) => {}
        (_, Some(version)) if version.starts_with("1.") || version.starts_with("0.") => {}
        _ => {
            bail!("it is neither a state file of version 4, nor JSON output of version 1; {ADVICE}")
        }
    }
    let mut modules = vec![document.values.root_module];
    while let Some(module) = modules.pop() {
        resources.extend(module.resources);
        modules.extend(module.child_modules);
    }

    let keys = Regex::new(r#"\[(\d+|"([^"\\\x00-\x1f]|\\[^\x00-\x1f])*")\]"#)?;
    let mut all = Vec::new();
    for resource in resources.iter().filter(|it| it.mode != "data") {
        let Some(kind) = resource.kind() else {
            continue;
        };
        for (address, attributes) in resource.current_instances() {
            let block = keys.replace_all(&address, "").into_owned();
            let is_name = |it: &str| !it.is_empty() && it.chars().all(is_name_part);
            ensure!(
                block.split('.').all(is_name),
                "the address of a {kind} is not one that Terraform writes"
            );
            let identity = attributes
                .identity(kind)
                .with_context(|| format!("{address} has no ARN of a {kind}"))?;
            all.push(Instance {
                address,
                block,
                kind,
                identity,
                is_exported: false,
            });
        }
    }
    all.sort_by(|a, b| a.address.cmp(&b.address));
    Ok(all)
}

/// HCL's names may have combining marks.
fn is_name_part(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '-' | '\u{300}'..='\u{36f}')
}

impl Resource {
    fn kind(&self) -> Option<Kind> {
        let mut providers = ["aws_batch_", "awscc_batch_"].iter();
        let name = providers.find_map(|it| self.r#type.strip_prefix(it))?;
        Some(TYPES.iter().find(|it| it.0 == name)?.1)
    }

    /// With their addresses. A deposed object is one that a replacement has yet to destroy.
    fn current_instances(&self) -> Vec<(String, &Attributes)> {
        if let Some(address) = &self.address {
            let current = self
                .deposed_key
                .is_none()
                .then(|| (address.clone(), &self.values));
            return current.into_iter().collect();
        }
        let module = self
            .module
            .as_ref()
            .map(|it| format!("{it}."))
            .unwrap_or_default();
        let address = |key: &Value| {
            // HCL's strings are JSON's, but for the signs of a template.
            let key = (!key.is_null())
                .then(|| format!("[{key}]").replace("${", "$${").replace("%{", "%%{"));
            format!(
                "{module}{}.{}{}",
                self.r#type,
                self.name,
                key.unwrap_or_default()
            )
        };
        let current = self.instances.iter().filter(|it| it.deposed.is_none());
        current
            .map(|it| (address(&it.index_key), &it.attributes))
            .collect()
    }
}

impl Attributes {
    /// The `id` of awscc is an ARN, but for a definition, whose `id` may be its name.
    fn identity(&self, kind: Kind) -> Option<Identity> {
        let all = [&self.arn, &self.job_definition_arn, &self.id]
            .into_iter()
            .filter_map(Value::as_str);
        let mut usable = all.filter(|it| is_arn(it) || kind.has_revisions());
        usable.find_map(|it| Identity::default().and(kind, it).ok())
    }
}
