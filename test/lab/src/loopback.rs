//! Ports, HTTP and background work, all on 127.0.0.1.

use std::net::{Ipv4Addr, TcpListener};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU16, Ordering};

use axum::body::Bytes;
use http_body_util::{BodyExt, Full};
use hyper::{Request, Response};
use hyper_util::client::legacy::Client;
use hyper_util::rt::TokioExecutor;
use tokio::runtime::Runtime;

pub(crate) type Error = Box<dyn std::error::Error + Send + Sync>;

/// Runs what must keep going while a test blocks, or after the test that started it has ended.
pub(crate) fn background() -> &'static Runtime {
    static RUNTIME: LazyLock<Runtime> =
        LazyLock::new(|| Runtime::new().expect("a background runtime"));
    &RUNTIME
}

/// A port that is free now, for a program that must be told where to listen.
///
/// It is below the range that the kernel hands out, so no outgoing connection can take it.
pub(crate) fn free_port() -> u16 {
    const FIRST: u16 = 15_000;
    const COUNT: u16 = 15_000;
    static NEXT: LazyLock<AtomicU16> = LazyLock::new(|| AtomicU16::new(fastrand::u16(..COUNT)));
    (0..COUNT)
        .map(|_| FIRST + NEXT.fetch_add(1, Ordering::Relaxed) % COUNT)
        .find(|port| can_bind(*port))
        .expect("a free port on loopback")
}

/// Binds without listening, so that a child which briefly inherits the socket blocks nobody.
fn can_bind(port: u16) -> bool {
    let bind = |socket: tokio::net::TcpSocket| {
        socket.set_reuseaddr(true)?;
        socket.bind((Ipv4Addr::LOCALHOST, port).into())
    };
    tokio::net::TcpSocket::new_v4().and_then(bind).is_ok()
}

/// A listener on the background runtime, and its URL.
pub(crate) fn listen() -> (tokio::net::TcpListener, String) {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).expect("a free port on loopback");
    listener.set_nonblocking(true).expect("a new socket");
    let url = format!("http://{}", listener.local_addr().expect("a bound socket"));
    let _entered = background().enter();
    let listener = tokio::net::TcpListener::from_std(listener).expect("a new socket");
    (listener, url)
}

/// One plain HTTP exchange on a connection of its own.
pub(crate) async fn send(request: Request<Bytes>) -> Result<Response<Bytes>, Error> {
    let client = Client::builder(TokioExecutor::new()).build_http();
    let (head, body) = client.request(request.map(Full::new)).await?.into_parts();
    Ok(Response::from_parts(head, body.collect().await?.to_bytes()))
}

/// The status and text of a reply, or `None` if there was none.
pub(crate) async fn get(url: String) -> Option<(u16, String)> {
    let request = Request::get(url).body(Bytes::new()).expect("a valid URL");
    let response = tokio::time::timeout(crate::PATIENCE, send(request))
        .await
        .ok()?
        .ok()?;
    let text = String::from_utf8_lossy(response.body()).into_owned();
    Some((response.status().as_u16(), text))
}
