//! The wire between one controller and the API server, where tests watch it and break it.

use std::collections::HashMap;
use std::future::pending;
use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, Bytes};
use http_body_util::BodyExt;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Request, Response};
use hyper_util::rt::TokioIo;
use parking_lot::Mutex;
use serde_json::Value;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{mpsc, watch};
use tokio::task::JoinHandle;
use tokio::time::Instant;

use crate::PATIENCE;
use crate::loopback::{Error, background, listen};

const EXPIRED: &str = concat!(
    r#"{"type":"ERROR","object":{"kind":"Status","apiVersion":"v1","metadata":{},"status":"Failure","#,
    r#""message":"too old resource version","reason":"Expired","code":410}}"#,
    "\n"
);

/// A request that was passed on to the API server.
#[derive(Clone, Debug)]
pub struct KubeRequest {
    pub method: String,
    /// Without the query.
    pub path: String,
    pub query: String,
    /// 0 until the API server answers.
    pub status: u16,
    /// The request's body, or null.
    pub body: Value,
}

impl KubeRequest {
    /// Whether it is anything but a read. Events and Leases count too.
    pub fn is_write(&self) -> bool {
        self.method != "GET"
    }

    pub fn is_watch(&self) -> bool {
        self.query.split('&').any(|pair| pair == "watch=true")
    }
}

/// Plain HTTP on loopback, passed on with the caller's own credentials.
pub struct KubeProxy {
    url: String,
    wire: Arc<Wire>,
    server: JoinHandle<()>,
}

struct Wire {
    upstream: kube::Client,
    state: watch::Sender<State>,
    trap: Mutex<Option<Trap>>,
    log: Mutex<Vec<Arc<Mutex<KubeRequest>>>>,
    /// The paths that are watched, and whether the next watch of each is to be told that it is too old.
    watches: Mutex<HashMap<String, bool>>,
}

#[derive(Default)]
struct State {
    link: Link,
    /// Raised to close every open connection.
    generation: u64,
    watch_delay: Duration,
    /// How the paths of the delayed watches end.
    delayed: String,
    writes_in_flight: usize,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Link {
    #[default]
    Open,
    Cut,
    Frozen,
}

enum Trap {
    AfterWrites(usize),
    Before(Box<dyn FnMut(&KubeRequest) -> bool + Send>),
}

#[derive(PartialEq)]
enum Verdict {
    Pass,
    PassUnanswered,
    Hold,
}

impl KubeProxy {
    pub(crate) fn start(config: kube::Config) -> Self {
        let (listener, url) = listen();
        let _entered = background().enter();
        let wire = Arc::new(Wire {
            upstream: kube::Client::try_from(config).expect("a valid client configuration"),
            state: watch::Sender::default(),
            trap: Mutex::default(),
            log: Mutex::default(),
            watches: Mutex::default(),
        });
        let server = background().spawn(Arc::clone(&wire).accept(listener));
        Self { url, wire, server }
    }

    pub fn url(&self) -> &str {
        &self.url
    }

    /// What reached the API server, oldest first.
    pub fn requests(&self) -> Vec<KubeRequest> {
        let log = self.wire.log.lock();
        log.iter().map(|entry| entry.lock().clone()).collect()
    }

    pub fn writes(&self) -> Vec<KubeRequest> {
        let mut requests = self.requests();
        requests.retain(KubeRequest::is_write);
        requests
    }

    pub fn clear_log(&self) {
        self.wire.log.lock().clear();
    }

    /// Closes every connection, watches included, and each new one at once.
    pub fn cut_off(&self) {
        self.wire.state.send_modify(|state| {
            state.link = Link::Cut;
            state.generation += 1;
        });
    }

    /// Lets nothing through in either direction, but closes nothing: a silent partition.
    pub fn freeze(&self) {
        self.wire
            .state
            .send_modify(|state| state.link = Link::Frozen);
    }

    /// Ends a cut or a freeze, and disarms a freeze to come. Held requests are lost, not delivered.
    pub fn reconnect(&self) {
        self.wire.state.send_modify(|state| {
            *self.wire.trap.lock() = None;
            if state.link != Link::Open {
                state.link = Link::Open;
                state.generation += 1;
            }
        });
    }

    /// Freezes at the `nth` write from now, counting from 1: it is applied, but never answered.
    ///
    /// This takes effect at once. The future, which may be dropped, is [`frozen`](Self::frozen).
    pub fn freeze_after_write(&self, nth: usize) -> impl Future<Output = ()> + Send + use<> {
        assert!(nth > 0, "writes are counted from 1");
        *self.wire.trap.lock() = Some(Trap::AfterWrites(nth));
        self.frozen()
    }

    /// Freezes at the first request that matches, which is not applied.
    ///
    /// This takes effect at once. The future, which may be dropped, is [`frozen`](Self::frozen).
    pub fn freeze_before<P>(&self, matches: P) -> impl Future<Output = ()> + Send + use<P>
    where
        P: FnMut(&KubeRequest) -> bool + Send + 'static,
    {
        *self.wire.trap.lock() = Some(Trap::Before(Box::new(matches)));
        self.frozen()
    }

    /// Waits until the wire is frozen and the API server has dealt with every write that got past.
    pub fn frozen(&self) -> impl Future<Output = ()> + Send + use<> {
        let mut state = self.wire.state.subscribe();
        async move {
            let settled = state.wait_for(|s| s.link == Link::Frozen && s.writes_in_flight == 0);
            let froze = matches!(tokio::time::timeout(PATIENCE, settled).await, Ok(Ok(_)));
            assert!(froze, "the controller never sent the request to freeze at");
        }
    }

    /// Closes every connection, and answers each watch's next attempt with 410 Gone.
    pub fn expire_watches(&self) {
        for expired in self.wire.watches.lock().values_mut() {
            *expired = true;
        }
        self.wire.state.send_modify(|state| state.generation += 1);
    }

    /// Holds back watch events for this long, so that caches lag. Zero releases them.
    pub fn delay_watches(&self, delay: Duration) {
        self.delay_watches_of("", delay);
    }

    /// Delays only the watches of one resource, such as `namespaces`, and releases all others.
    pub fn delay_watches_of(&self, plural: &str, delay: Duration) {
        self.wire.state.send_modify(|state| {
            state.watch_delay = delay;
            plural.clone_into(&mut state.delayed);
        });
    }
}

impl Drop for KubeProxy {
    fn drop(&mut self) {
        self.server.abort();
        self.cut_off();
    }
}

impl Wire {
    async fn accept(self: Arc<Self>, listener: TcpListener) {
        while let Ok((stream, _)) = listener.accept().await {
            let state = self.state.borrow();
            if state.link != Link::Cut {
                tokio::spawn(Arc::clone(&self).serve(stream, state.generation));
            }
        }
    }

    async fn serve(self: Arc<Self>, stream: TcpStream, generation: u64) {
        // Only latency depends on it.
        let _ = stream.set_nodelay(true);
        let mut state = self.state.subscribe();
        let service = service_fn(|request| Arc::clone(&self).handle(request, generation));
        tokio::select! {
            _ = http1::Builder::new().serve_connection(TokioIo::new(stream), service) => {}
            _ = state.wait_for(|state| state.generation != generation) => {}
        }
    }

    async fn handle(
        self: Arc<Self>,
        request: Request<Incoming>,
        generation: u64,
    ) -> Result<Response<Body>, Error> {
        let (mut head, body) = request.into_parts();
        let body = body.collect().await?.to_bytes();
        head.headers.remove("host");
        let summary = KubeRequest {
            method: head.method.to_string(),
            path: head.uri.path().to_owned(),
            query: head.uri.query().unwrap_or_default().to_owned(),
            status: 0,
            body: serde_json::from_slice(&body).unwrap_or_default(),
        };
        let (is_watch, path) = (summary.is_watch(), summary.path.clone());

        if is_watch && self.watches.lock().insert(path.clone(), false) == Some(true) {
            return Ok(Response::new(Body::from(EXPIRED)));
        }
        let verdict = self.admit(&summary, generation);
        if verdict == Verdict::Hold {
            return pending().await;
        }
        // A task of its own, so that a write is seen through even if its sender dies.
        let request = Request::from_parts(head, body);
        let response = tokio::spawn(Arc::clone(&self).forward(request, summary)).await?;
        if verdict == Verdict::PassUnanswered {
            return pending().await;
        }
        due(&mut self.state.subscribe(), None).await;
        Ok(response?.map(|body| {
            if is_watch {
                self.lagging(path, body)
            } else {
                Body::new(body)
            }
        }))
    }

    fn admit(&self, request: &KubeRequest, generation: u64) -> Verdict {
        let mut verdict = Verdict::Hold;
        self.state.send_modify(|state| {
            if state.link != Link::Open || state.generation != generation {
                return;
            }
            let mut trap = self.trap.lock();
            verdict = trap
                .as_mut()
                .map_or(Verdict::Pass, |trap| trap.judge(request));
            if verdict != Verdict::Pass {
                *trap = None;
                state.link = Link::Frozen;
            }
            if verdict != Verdict::Hold && request.is_write() {
                state.writes_in_flight += 1;
            }
        });
        verdict
    }

    async fn forward(
        self: Arc<Self>,
        request: Request<Bytes>,
        summary: KubeRequest,
    ) -> kube::Result<Response<kube::client::Body>> {
        let is_write = summary.is_write();
        let entry = Arc::new(Mutex::new(summary));
        self.log.lock().push(Arc::clone(&entry));
        let response = self.upstream.send(request.map(Into::into)).await;
        if let Ok(response) = &response {
            entry.lock().status = response.status().as_u16();
        }
        if is_write {
            self.state.send_modify(|state| state.writes_in_flight -= 1);
        }
        response
    }

    /// Reads a watch as it comes and delivers each chunk when due, so that delays do not add up.
    fn lagging(&self, path: String, mut upstream: kube::client::Body) -> Body {
        let (sender, receiver) = mpsc::unbounded_channel();
        tokio::spawn(async move {
            let read = async {
                while let Some(frame) = upstream.frame().await {
                    let chunk = frame.map(|frame| frame.into_data().unwrap_or_default());
                    let failed = chunk.is_err();
                    if sender.send((Instant::now(), chunk)).is_err() || failed {
                        break;
                    }
                }
            };
            tokio::select! {
                () = read => {}
                () = sender.closed() => {}
            }
        });
        let start = (receiver, self.state.subscribe(), path);
        Body::from_stream(futures::stream::unfold(
            start,
            |(mut receiver, mut state, path)| async move {
                let (arrived, chunk) = receiver.recv().await?;
                due(&mut state, Some((&path, arrived))).await;
                Some((chunk, (receiver, state, path)))
            },
        ))
    }
}

impl Trap {
    fn judge(&mut self, request: &KubeRequest) -> Verdict {
        match self {
            Self::AfterWrites(_) if !request.is_write() => Verdict::Pass,
            Self::AfterWrites(1) => Verdict::PassUnanswered,
            Self::AfterWrites(left) => {
                *left -= 1;
                Verdict::Pass
            }
            Self::Before(matches) => {
                if matches(request) {
                    Verdict::Hold
                } else {
                    Verdict::Pass
                }
            }
        }
    }
}

/// Waits until the link is open and, for a watch event, until its delay has passed.
async fn due(state: &mut watch::Receiver<State>, event: Option<(&str, Instant)>) {
    loop {
        let (link, deadline) = {
            let state = state.borrow_and_update();
            let delayed = event.filter(|(path, _)| path.ends_with(&state.delayed));
            let deadline = delayed.map(|(_, arrived)| arrived + state.watch_delay);
            (state.link, deadline.unwrap_or_else(Instant::now))
        };
        if link == Link::Open && deadline <= Instant::now() {
            return;
        }
        tokio::select! {
            () = tokio::time::sleep_until(deadline), if link == Link::Open => {}
            changed = state.changed() => if changed.is_err() { return },
        }
    }
}

#[cfg(test)]
mod tests;
