use std::io;
use std::net::{Shutdown, TcpListener as StdListener, TcpStream as StdStream};
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::Router;
use axum::body::Bytes;
use axum::extract::connect_info::Connected;
use axum::extract::{ConnectInfo, State};
use axum::http::request::Parts;
use axum::response::Response;
use axum::serve::{IncomingStream, Listener};
use tokio::net::{TcpListener, TcpStream};

use crate::error::Result;
use crate::json::Json;
use crate::simulator::Cloud;
use crate::sts::Caller;
use crate::wording::Refusal;
use crate::{ApiError, Effect, REGION, Request, cloudwatch, operations, wire};

/// Starts serving on the current runtime, until that shuts down.
#[allow(clippy::unused_async, reason = "it must run on the server's runtime")]
pub(crate) async fn listen(listener: StdListener, cloud: Arc<Cloud>) -> io::Result<()> {
    let listener = Lines(TcpListener::from_std(listener)?);
    let app = Router::new().fallback(handle).with_state(cloud);
    tokio::spawn(
        axum::serve(listener, app.into_make_service_with_connect_info::<Line>()).into_future(),
    );
    Ok(())
}

/// A listener whose connections a handler can cut.
struct Lines(TcpListener);

/// A second handle on a connection's socket.
#[derive(Clone, Debug)]
struct Line(Arc<StdStream>);

impl Lines {
    async fn next(&self) -> io::Result<(TcpStream, Line)> {
        let stream = self.0.accept().await?.0.into_std()?;
        stream.set_nodelay(true)?;
        let line = Line(Arc::new(stream.try_clone()?));
        Ok((TcpStream::from_std(stream)?, line))
    }
}

impl Listener for Lines {
    type Io = TcpStream;
    type Addr = Line;

    async fn accept(&mut self) -> (TcpStream, Line) {
        loop {
            match self.next().await {
                Ok(connection) => return connection,
                // Most likely there are no file descriptors left, which takes time to pass.
                Err(_) => tokio::time::sleep(Duration::from_millis(10)).await,
            }
        }
    }

    fn local_addr(&self) -> io::Result<Line> {
        Err(io::ErrorKind::Unsupported.into())
    }
}

impl Connected<IncomingStream<'_, Lines>> for Line {
    fn connect_info(stream: IncomingStream<'_, Lines>) -> Self {
        stream.remote_addr().clone()
    }
}

async fn handle(
    State(cloud): State<Arc<Cloud>>,
    ConnectInfo(line): ConnectInfo<Line>,
    head: Parts,
    body: Bytes,
) -> Response {
    let (operation, body) = match wire::decode(&head, &body) {
        Ok(decoded) => decoded,
        Err(error) => return wire::encode(Err(error), true),
    };
    let credential = wire::credential(&head);
    if credential.is_none() && operation != "AssumeRoleWithWebIdentity" {
        let error = ApiError::unverified(
            403,
            "MissingAuthenticationTokenException",
            "Missing Authentication Token",
        );
        return wire::encode(Err(error), head.uri.path() != "/");
    }
    let (access_key, region) = credential.unwrap_or(("", REGION));
    let caller = cloud.sessions.lock().caller(access_key);
    let request = Request {
        operation: operation.to_owned(),
        body,
        account: caller.account.clone(),
        region: region.to_owned(),
        access_key: access_key.to_owned(),
        role: caller.session.as_ref().map(|session| session.role.clone()),
        status: None,
        applied: false,
        at: Instant::now(),
    };
    // In a task of its own, a request that has arrived is carried out even if its client leaves.
    match tokio::spawn(process(cloud, request, caller, line)).await {
        Ok(Some(response)) => response,
        Ok(None) => std::future::pending().await,
        Err(bug) => wire::encode(
            Err(ApiError::unverified(500, "SimulatorPanicked", bug)),
            true,
        ),
    }
}

/// Carries out a request under whatever fault it draws, and returns the reply, if any.
async fn process(
    cloud: Arc<Cloud>,
    mut request: Request,
    caller: Caller,
    line: Line,
) -> Option<Response> {
    wait(cloud.options.latency / 2).await;
    let (effect, mut fault) = cloud.faults.lock().draw(&request).unzip();
    if let Some(Effect::Delay(delay)) = effect {
        fault.take().inspect(crate::FaultHandle::record_hit);
        wait(delay).await;
    }
    if effect == Some(Effect::RepeatedToken) {
        request.body.remove("nextToken");
    }
    let mut outcome = match &effect {
        Some(Effect::Throttle) => Err(Refusal::Throttled.into()),
        Some(Effect::ServerError | Effect::HangBefore | Effect::Foreign(..)) => {
            Err(ApiError::server())
        }
        Some(Effect::AccessDenied) => Err(access_denied(&cloud, &request, &caller)),
        Some(Effect::ExpiredToken) => Err(Refusal::ExpiredToken.into()),
        Some(Effect::ClientError(message)) => Err(ApiError::invalid(message)),
        _ => apply(&cloud, &request, &caller),
    };
    request.applied = outcome.is_ok();
    if effect == Some(Effect::ServerErrorAfterApply) {
        outcome = Err(ApiError::server());
    }
    let silent = matches!(
        effect,
        Some(Effect::LostReply | Effect::HangBefore | Effect::HangAfter)
    );
    let response = (!silent).then(|| match &effect {
        Some(Effect::Foreign(status, body)) => wire::foreign(*status, body),
        Some(Effect::RepeatedToken) => wire::encode(outcome.map(|it| with_token(&it)), true),
        _ => wire::encode(outcome, request.is_batch() || request.is_for_logs()),
    });
    request.status = response.as_ref().map(|response| response.status().as_u16());
    cloud.log.lock().push(request);
    if let Some(fault) = fault {
        fault.record_hit();
    }

    wait(cloud.options.latency / 2).await;
    match effect {
        Some(Effect::SlowReply(delay)) => wait(delay).await,
        // This fails only if the client has hung up already.
        Some(Effect::LostReply) => drop(line.0.shutdown(Shutdown::Both)),
        _ => {}
    }
    response
}

fn apply(cloud: &Cloud, request: &Request, caller: &Caller) -> Result<String> {
    let Request {
        operation,
        body,
        account,
        region,
        ..
    } = request;
    Refusal::ExpiredToken.unless(!caller.has_expired())?;
    if request.is_for_logs() {
        let read = |store: &mut _| cloudwatch::run(store, operation, body);
        return Ok(cloud.with_store(account, region, read)?.to_string());
    }
    if !request.is_batch() {
        return cloud.sessions.lock().run(
            operation,
            body,
            caller,
            region,
            cloud.options.credential_lifetime,
        );
    }
    if !cloud.throttle.lock().admits(&cloud.options, request) {
        return Err(Refusal::Throttled.into());
    }
    let reply = cloud.with_store(account, region, |store| {
        operations::run(store, operation, body.clone())
    })?;
    Ok(reply.to_string())
}

fn with_token(page: &str) -> String {
    let mut page: serde_json::Value = page.parse().unwrap_or_default();
    page["nextToken"] = "again".into();
    page.to_string()
}

fn access_denied(cloud: &Cloud, request: &Request, caller: &Caller) -> ApiError {
    let action = request.iam_actions().into_iter().next();
    let action = action.unwrap_or_else(|| format!("sts:{}", request.operation));
    let user = caller.arn(&request.region);
    let message = if cloud.options.quirks.other_wording {
        format!(
            "User: {user} is not authorized to perform: {action} on resource: * with an explicit deny"
        )
    } else {
        format!(
            "User: {user} is not authorized to perform: {action} on resource: * because no identity-based policy \
             allows the {action} action"
        )
    };
    ApiError::unverified(403, "AccessDeniedException", message)
}

/// Even a sleep of zero would wait for the timer's next millisecond.
async fn wait(duration: Duration) {
    if !duration.is_zero() {
        tokio::time::sleep(duration).await;
    }
}
