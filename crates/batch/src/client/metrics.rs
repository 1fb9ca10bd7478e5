use std::time::Duration;

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

use super::Failure;

type Labels<const N: usize> = [(&'static str, &'static str); N];

pub(super) struct Metrics {
    requests: Family<Labels<3>, Counter>,
    errors: Family<Labels<3>, Counter>,
    throttled: Family<Labels<1>, Counter>,
    durations: Family<Labels<1>, Histogram>,
}

impl Metrics {
    pub fn new() -> Self {
        Self {
            requests: Family::default(),
            errors: Family::default(),
            throttled: Family::default(),
            durations: Family::new_with_constructor(|| {
                Histogram::new(exponential_buckets(0.01, 2.0, 12))
            }),
        }
    }

    pub fn register(&self, registry: &mut Registry) {
        registry.register(
            "ack_outbound_api_requests",
            "Calls to AWS",
            self.requests.clone(),
        );
        registry.register(
            "ack_outbound_api_requests_error",
            "Calls to AWS that failed",
            self.errors.clone(),
        );
        registry.register(
            "ack_batch_aws_throttled",
            "Calls that AWS throttled",
            self.throttled.clone(),
        );
        registry.register(
            "ack_batch_aws_request_duration_seconds",
            "How long calls to AWS took",
            self.durations.clone(),
        );
    }

    pub fn record(&self, operation: &'static str, took: Duration, failure: Option<Failure>) {
        let (service, id) = (("service", "batch"), ("op_id", operation));
        self.requests
            .get_or_create(&[service, ("op_type", op_type(operation)), id])
            .inc();
        self.durations
            .get_or_create(&[id])
            .observe(took.as_secs_f64());
        // As in ACK, the code is the class of the fault (1 server, 2 client), not an HTTP status.
        let code = match failure {
            None => return,
            Some(Failure::NotSent) => "-1",
            Some(Failure::Unreadable) => "0",
            Some(Failure::Unclear) => "1",
            Some(_) => "2",
        };
        self.errors
            .get_or_create(&[service, id, ("status_code", code)])
            .inc();
        if failure == Some(Failure::Throttled) {
            self.throttled.get_or_create(&[id]).inc();
        }
    }
}

pub(super) fn is_read(operation: &str) -> bool {
    op_type(operation) == "READ_MANY"
}

fn op_type(operation: &str) -> &'static str {
    let is = |verbs: &[&str]| verbs.iter().any(|verb| operation.starts_with(verb));
    if is(&["Describe", "Get", "List"]) {
        "READ_MANY"
    } else if is(&["Create", "Register", "Submit"]) {
        "CREATE"
    } else if is(&["Delete", "Deregister", "Terminate"]) {
        "DELETE"
    } else {
        "UPDATE"
    }
}
