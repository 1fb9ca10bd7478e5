//! The file of `ack-batch run`, which is read and checked as a plan's input is.

use std::path::Path;

use ack_batch_api::Kind;
use anyhow::anyhow;
use kube::api::ObjectMeta;
use serde_json::Value;

use super::documents::Documents;
use super::files::{self, Source};
use super::yaml::{self, Budget};
use super::{Errors, Namespaces};

/// The kind, metadata and spec of the one Job or ServiceJob in a file.
pub fn read_job(path: &Path) -> Result<(Kind, ObjectMeta, Value), Errors> {
    let mut errors = Errors::default();
    let texts = files::read(&[Source::at(path)], &mut errors);
    let namespaces = Namespaces {
        default: "default".to_owned(),
        crossplane: String::new(),
    };
    let all = Documents::read(&texts, &namespaces, &mut errors);
    if !errors.is_empty() {
        return Err(errors);
    }
    let mut budget = Budget::WHOLE;
    let nodes = texts
        .iter()
        .filter_map(|text| yaml::documents(text, &mut budget).ok());
    let metadata = nodes.flatten().find_map(|node| {
        node.get("metadata")?
            .get("name")
            .or(node.get("metadata")?.get("generateName"))?;
        serde_json::from_str(&node.json("metadata")).ok()
    });
    match (&all.objects[..], all.others, metadata) {
        ([job], 0, Some(metadata)) if job.kind.runs_once() && job.front.is_none() => {
            let spec = job.spec().map_err(anyhow::Error::from)?;
            Ok((job.kind, metadata, spec))
        }
        _ => Err(anyhow!(
            "{} must hold one Job or ServiceJob of {}, and nothing else",
            path.display(),
            ack_batch_api::GROUP
        )
        .into()),
    }
}
