//! A stand-in for the EKS Pod Identity agent.

use axum::http::{HeaderMap, StatusCode, header};
use axum::routing::get;
use axum::{Json, Router};
use serde_json::json;

use crate::loopback::{background, listen};

/// Gives this access key to whoever shows the token, for as long as the program runs. Returns the
/// value for `AWS_CONTAINER_CREDENTIALS_FULL_URI`.
pub fn pod_identity_agent(token: &'static str, access_key: &str) -> String {
    const PATH: &str = "/v1/credentials";
    let credentials = json!({
        "AccessKeyId": access_key,
        "SecretAccessKey": "lab-secret-key",
        "Token": "lab-session-token",
        "Expiration": "2099-01-01T00:00:00Z",
    });
    let answer = async move |headers: HeaderMap| match headers.get(header::AUTHORIZATION) {
        Some(shown) if shown == token => Ok(Json(credentials)),
        _ => Err(StatusCode::UNAUTHORIZED),
    };
    let (listener, url) = listen();
    background().spawn(axum::serve(listener, Router::new().route(PATH, get(answer))).into_future());
    url + PATH
}
