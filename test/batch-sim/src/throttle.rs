use std::collections::HashMap;
use std::time::Instant;

use crate::{Options, Request};

/// Token buckets, each holding one second's worth, by account, region and limited operation.
#[derive(Default)]
pub(crate) struct Throttle(HashMap<(String, String, &'static str), (f64, Instant)>);

impl Throttle {
    pub fn admits(&mut self, options: &Options, request: &Request) -> bool {
        let overall = options.requests_per_second.map(|rate| ("", rate));
        let own = [("SubmitJob", 50), ("SubmitServiceJob", 5)]
            .into_iter()
            .find(|(operation, _)| options.enforce_quotas && *operation == request.operation);
        overall
            .into_iter()
            .chain(own)
            .all(|(bucket, rate)| self.take(request, bucket, rate.into()))
    }

    fn take(&mut self, request: &Request, bucket: &'static str, rate: f64) -> bool {
        let now = Instant::now();
        let key = (request.account.clone(), request.region.clone(), bucket);
        let (tokens, filled) = self.0.entry(key).or_insert((rate, now));
        *tokens = rate.min(*tokens + rate * now.duration_since(*filled).as_secs_f64());
        *filled = now;
        let admitted = *tokens >= 1.0;
        if admitted {
            *tokens -= 1.0;
        }
        admitted
    }
}
