//! Writes a spec that comes from AWS, to a CRD that may be too old for some of its fields.
//!
//! Inside a list, a pruned field would count as removed, and be cleared in AWS. So it goes into
//! `ignore-field-drift` in the same write as the spec, and no crash can come between the two.

use std::collections::BTreeSet;
use std::sync::Arc;

use ack_batch_api::annotations::IGNORE_FIELD_DRIFT;
use ack_batch_api::names;
use serde_json::Value;

use crate::writer::{HttpRequest, create_request};
use crate::{Cache, Cluster, Key, Object, ObjectWriter, WriteError};

/// Gives the paths that a whole spec has, and a stored one lacks.
pub type MissingFields = fn(&Value, &Value) -> Vec<String>;

/// The value of `ignore-field-drift` that adds the pruned fields, if any has to be added.
pub(crate) fn ignoring(pruned: &[String], ignored: Option<&str>) -> Option<String> {
    let in_lists = pruned.iter().filter(|path| path.contains('['));
    let mut paths: BTreeSet<_> = in_lists
        .map(|path| format!("spec.{}", names::without_items(path)))
        .collect();
    (!paths.is_empty()).then(|| {
        paths.extend(ignored.map(str::to_owned));
        Vec::from_iter(paths).join(",")
    })
}

fn with_query(request: HttpRequest, query: &str) -> HttpRequest {
    let mut request = request?;
    let uri = format!("{}&{query}", request.uri()).parse();
    *request.uri_mut() = uri
        .map_err(axum::http::Error::from)
        .map_err(kube::core::request::Error::BuildRequest)?;
    Ok(request)
}

impl Cluster {
    /// Like [`create`](Self::create), and also returns the paths that the CRD has pruned.
    pub async fn create_whole(
        &self,
        cache: &Cache,
        key: &Key,
        manifest: Value,
        missing: MissingFields,
    ) -> Result<(Arc<Object>, Vec<String>), WriteError> {
        let ignored = manifest["metadata"]["annotations"][IGNORE_FIELD_DRIFT].clone();
        let request = |body| create_request(cache, key, body);
        let (created, pruned) = self
            .send_whole(request, manifest, ignored.as_str(), missing)
            .await?;
        cache.wait_for_created(&created).await;
        Ok((created, pruned))
    }

    async fn send_whole(
        &self,
        request: impl Fn(Value) -> HttpRequest,
        mut body: Value,
        ignored: Option<&str>,
        missing: MissingFields,
    ) -> Result<(Arc<Object>, Vec<String>), WriteError> {
        // With a current CRD this is the only request.
        match self
            .send(with_query(request(body.clone()), "fieldValidation=Strict"))
            .await
        {
            Err(WriteError::Refused {
                code: 400 | 422, ..
            }) => {}
            reply => return Ok((reply?, Vec::new())),
        }
        let trial = self
            .send(with_query(request(body.clone()), "dryRun=All"))
            .await?;
        let pruned = missing(&body["spec"], &trial.spec());
        if let Some(paths) = ignoring(&pruned, ignored) {
            body["metadata"]["annotations"][IGNORE_FIELD_DRIFT] = paths.into();
        }
        Ok((self.send(request(body)).await?, pruned))
    }
}

impl ObjectWriter<'_> {
    /// Like [`patch`](Self::patch), and returns the paths that the CRD has pruned.
    pub async fn patch_whole(
        &mut self,
        patch: Value,
        missing: MissingFields,
    ) -> Result<Vec<String>, WriteError> {
        let ignored = self
            .object()
            .annotations
            .get(IGNORE_FIELD_DRIFT)
            .map(String::as_str);
        let request = |body| self.patch_request(body);
        let (reply, pruned) = match self
            .cluster
            .send_whole(request, patch, ignored, missing)
            .await
        {
            Ok((written, pruned)) => (Ok(written), pruned),
            Err(error) => (Err(error), Vec::new()),
        };
        self.take(reply).await.map(|()| pruned)
    }
}
