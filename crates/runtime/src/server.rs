//! The endpoints for probes and for Prometheus.

use std::sync::Arc;

use axum::Router;
use axum::http::{StatusCode, header};
use axum::routing::get;
use parking_lot::Mutex;
use prometheus_client::registry::Registry;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

use crate::Cluster;

const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

pub fn serve_health(listener: TcpListener, cluster: Arc<Cluster>, shutdown: CancellationToken) {
    let (supervised, stopping) = (cluster.clone(), shutdown.clone());
    let alive = move || {
        // Workers end at shutdown, while the calls in flight still need their time.
        let ended = supervised
            .registry
            .ended()
            .filter(|_| !stopping.is_cancelled());
        std::future::ready(answer(ended.map(|task| format!("{task} has ended"))))
    };
    let ready = async move || {
        let stopping = shutdown.is_cancelled().then(|| "shutting down".to_owned());
        answer(stopping.or(cluster.why_not_ready().await))
    };
    let ready = move || {
        let ready = ready.clone();
        async move { ready().await }
    };
    serve(
        listener,
        Router::new()
            .route("/healthz", get(alive))
            .route("/readyz", get(ready)),
    );
}

fn answer(problem: Option<String>) -> (StatusCode, String) {
    match problem {
        Some(why) => (StatusCode::SERVICE_UNAVAILABLE, why + "\n"),
        None => (StatusCode::OK, "ok\n".to_owned()),
    }
}

pub fn serve_metrics(listener: TcpListener, cluster: Arc<Cluster>, registry: Registry) {
    // One scrape at a time, because each clears the gauges and counts again.
    let registry = Arc::new(Mutex::new(registry));
    let scrape = move || {
        let registry = registry.lock();
        cluster.metrics.count(&cluster);
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &registry).map(|()| text)
    };
    let handler = move || async {
        match tokio::task::spawn_blocking(scrape).await {
            Ok(Ok(text)) => Ok(([(header::CONTENT_TYPE, OPEN_METRICS)], text)),
            _ => Err(StatusCode::INTERNAL_SERVER_ERROR),
        }
    };
    serve(listener, Router::new().route("/metrics", get(handler)));
}

fn serve(listener: TcpListener, router: Router) {
    tokio::spawn(async {
        if let Err(error) = axum::serve(listener, router).await {
            tracing::error!(%error, "an HTTP endpoint stopped");
        }
    });
}
