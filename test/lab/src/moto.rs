//! moto: an AWS stand-in that somebody else wrote, as a check on our own simulator.

use std::future::ready;
use std::sync::Arc;

use axum::body::{Body, Bytes};
use axum::extract::State;
use axum::http::request::Builder;
use hyper::{Request, Response, StatusCode};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::task::JoinHandle;

use crate::REGION;
use crate::loopback::{self, Error, background, free_port, listen};
use crate::process::{PORT_ATTEMPTS, Process, temp_dir};
use crate::tools::{sealed_environment, tool_path};

/// The operations that moto serves at their lower-case name.
const OPERATIONS: [&str; 21] = [
    "CancelJob",
    "CreateComputeEnvironment",
    "CreateJobQueue",
    "CreateSchedulingPolicy",
    "DeleteComputeEnvironment",
    "DeleteJobQueue",
    "DeleteSchedulingPolicy",
    "DeregisterJobDefinition",
    "DescribeComputeEnvironments",
    "DescribeJobDefinitions",
    "DescribeJobQueues",
    "DescribeJobs",
    "DescribeSchedulingPolicies",
    "ListJobs",
    "ListSchedulingPolicies",
    "RegisterJobDefinition",
    "SubmitJob",
    "TerminateJob",
    "UpdateComputeEnvironment",
    "UpdateJobQueue",
    "UpdateSchedulingPolicy",
];

/// A call that arrived at [`Moto::url`].
#[derive(Clone, Debug)]
pub struct AwsCall {
    /// Such as `DescribeJobs` or `GetCallerIdentity`.
    pub operation: String,
    /// The request's JSON, or null.
    pub body: Value,
    pub status: u16,
}

impl AwsCall {
    pub fn is_write(&self) -> bool {
        let reads = ["AssumeRole", "Describe", "Get", "List"];
        !reads.iter().any(|verb| self.operation.starts_with(verb))
    }
}

/// A moto server. It dereferences to its default account, so `moto.call(..)` acts there.
pub struct Moto {
    url: String,
    account: MotoAccount,
    recorder: JoinHandle<std::io::Result<()>>,
    _process: Process,
    _home: TempDir,
}

/// One account and region of a [`Moto`], with what a compute environment needs.
pub struct MotoAccount {
    server: Arc<Server>,
    id: String,
    region: String,
    service_role: String,
    subnet: String,
    security_group: String,
}

struct Server {
    url: String,
    /// moto answers 500 to a read that overlaps a write, so requests take turns.
    turn: tokio::sync::Mutex<()>,
    log: Mutex<Vec<AwsCall>>,
}

impl Moto {
    /// The account that the lab's dummy credentials reach.
    pub const ACCOUNT: &str = "123456789012";

    pub async fn start() -> Self {
        let home = temp_dir("moto");
        let (process, url) = start_server(&home).await;
        let server = Arc::new(Server {
            url,
            turn: tokio::sync::Mutex::default(),
            log: Mutex::default(),
        });
        // By default moto runs a job's image for real. Its empty PATH is the second guard.
        let no_docker = Request::post("/moto-api/config")
            .header("content-type", "application/json")
            .body(json!({"batch": {"use_docker": false}}).to_string().into());
        let reply = server.send(no_docker.expect("a valid request")).await;
        assert!(
            reply.is_ok_and(|reply| reply.status().is_success()),
            "moto did not turn Docker off"
        );

        let (listener, url) = listen();
        let app = axum::Router::new()
            .fallback(record)
            .with_state(Arc::clone(&server));
        Self {
            url,
            account: MotoAccount::prepare(server, Self::ACCOUNT, REGION).await,
            recorder: background().spawn(axum::serve(listener, app).into_future()),
            _process: process,
            _home: home,
        }
    }

    /// The endpoint for Batch and STS. Calls to it are logged.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// Prepares another account or region. A controller reaches it by assuming any role in it.
    pub async fn account(&self, id: &str, region: &str) -> MotoAccount {
        MotoAccount::prepare(Arc::clone(&self.server), id, region).await
    }

    /// What arrived at [`url`](Self::url), oldest first. The test's own calls are not among them.
    pub fn requests(&self) -> Vec<AwsCall> {
        self.server.log.lock().clone()
    }

    pub fn writes(&self) -> Vec<AwsCall> {
        let mut calls = self.requests();
        calls.retain(AwsCall::is_write);
        calls
    }

    pub fn clear_log(&self) {
        self.server.log.lock().clear();
    }
}

impl std::ops::Deref for Moto {
    type Target = MotoAccount;

    fn deref(&self) -> &MotoAccount {
        &self.account
    }
}

impl Drop for Moto {
    fn drop(&mut self) {
        self.recorder.abort();
    }
}

impl MotoAccount {
    async fn prepare(server: Arc<Server>, id: &str, region: &str) -> Self {
        const PATH: &str = "/aws-service-role/batch.amazonaws.com/";
        const ROLE: &str = "AWSServiceRoleForBatch";
        let mut account = Self {
            server,
            id: id.to_owned(),
            region: region.to_owned(),
            service_role: format!("arn:aws:iam::{id}:role{PATH}{ROLE}"),
            subnet: String::new(),
            security_group: String::new(),
        };
        let create_role = format!(
            "Action=CreateRole&RoleName={ROLE}&Path={PATH}&AssumeRolePolicyDocument=%7B%7D"
        );
        // Roles are global, so another region of the account may have made it already.
        let (status, reply) = account.post("iam", "/", FORM, create_role).await;
        assert!(
            status.is_success() || status == StatusCode::CONFLICT,
            "moto refused CreateRole: {reply}"
        );
        account.subnet = account.first_in_ec2("DescribeSubnets", "subnetId").await;
        account.security_group = account
            .first_in_ec2("DescribeSecurityGroups", "groupId")
            .await;
        account
    }

    /// The ARN for a compute environment's `serviceRole`, which moto requires.
    pub fn service_role(&self) -> &str {
        &self.service_role
    }

    pub fn subnet(&self) -> &str {
        &self.subnet
    }

    pub fn security_group(&self) -> &str {
        &self.security_group
    }

    /// Calls a Batch operation, such as `CreateJobQueue`, that must succeed.
    pub async fn call(&self, operation: &str, input: Value) -> Value {
        self.try_call(operation, input)
            .await
            .unwrap_or_else(|refusal| panic!("moto refused {operation}: {refusal}"))
    }

    /// Gives moto's refusal instead of panicking.
    pub async fn try_call(&self, operation: &str, input: Value) -> Result<Value, String> {
        let path = match (operation, input["resourceArn"].as_str()) {
            ("TagResource", Some(arn)) => {
                format!("/v1/tags/{}", arn.replace(':', "%3A").replace('/', "%2F"))
            }
            _ => format!("/v1/{}", operation.to_lowercase()),
        };
        let (status, reply) = self.post("batch", &path, JSON, input.to_string()).await;
        if status.is_success() {
            Ok(serde_json::from_str(&reply).unwrap_or_default())
        } else {
            Err(format!("{status}: {reply}"))
        }
    }

    /// Adds lines to a log stream, which is made if need be. moto's jobs write none.
    pub async fn write_log(&self, group: &str, stream: &str, lines: &[&str]) {
        let now = std::time::UNIX_EPOCH
            .elapsed()
            .expect("a clock")
            .as_millis();
        let events = lines
            .iter()
            .map(|it| json!({"timestamp": now, "message": it}));
        let input = json!({"logGroupName": group, "logStreamName": stream, "logEvents": events.collect::<Value>()});
        for operation in ["CreateLogGroup", "CreateLogStream", "PutLogEvents"] {
            let request = self.request("logs", "/", "application/x-amz-json-1.1");
            let request = request.header("x-amz-target", format!("Logs_20140328.{operation}"));
            let (status, reply) = self.send(request, input.to_string()).await;
            let is_there = status.is_success() || reply.contains("AlreadyExists");
            assert!(is_there, "moto refused {operation}: {reply}");
        }
    }

    async fn first_in_ec2(&self, action: &str, element: &str) -> String {
        let query = format!("Action={action}&Version=2016-11-15");
        let (_, reply) = self.post("ec2", "/", FORM, query).await;
        let value = reply
            .split_once(&format!("<{element}>"))
            .and_then(|(_, rest)| rest.split('<').next());
        value
            .unwrap_or_else(|| panic!("no {element} in moto's reply: {reply}"))
            .to_owned()
    }

    async fn post(
        &self,
        service: &str,
        path: &str,
        format: &str,
        body: String,
    ) -> (StatusCode, String) {
        self.send(self.request(service, path, format), body).await
    }

    fn request(&self, service: &str, path: &str, format: &str) -> Builder {
        // moto checks no signature, but takes the service and region from its scope.
        let authorization = format!(
            "AWS4-HMAC-SHA256 Credential=lab/20250101/{}/{service}/aws4_request, SignedHeaders=host, Signature=0",
            self.region
        );
        Request::post(path)
            .header("authorization", authorization)
            .header("content-type", format)
            .header("x-moto-account-id", &self.id)
    }

    async fn send(&self, request: Builder, body: String) -> (StatusCode, String) {
        let request = request.body(body.into()).expect("a valid request");
        let reply = self.server.send(request).await.expect("moto answers");
        (
            reply.status(),
            String::from_utf8_lossy(reply.body()).into_owned(),
        )
    }
}

const FORM: &str = "application/x-www-form-urlencoded";
const JSON: &str = "application/json";

impl Server {
    async fn send(&self, mut request: Request<Bytes>) -> Result<Response<Bytes>, Error> {
        let target = request
            .uri()
            .path_and_query()
            .map_or("/", |target| target.as_str());
        *request.uri_mut() = format!("{}{target}", self.url).parse()?;
        let _turn = self.turn.lock().await;
        loopback::send(request).await
    }
}

async fn start_server(home: &TempDir) -> (Process, String) {
    for _ in 0..PORT_ATTEMPTS {
        let port = free_port().to_string();
        let url = format!("http://127.0.0.1:{port}");
        // Not the moto_server script, whose first line breaks when the checkout's path is long.
        let args = ["-m", "moto.server", "-H", "127.0.0.1", "-p", &port].map(str::to_owned);
        let environment = sealed_environment(home.path());
        let log = home.path().join("moto.log");
        let mut process = Process::spawn(&tool_path("python"), &args, &environment, log);
        let serving = format!("Running on {url}");
        let is_serving = |moto: &Process| ready(moto.output().contains(&serving));
        if process.came_up("moto", is_serving).await {
            return (process, url);
        }
    }
    panic!("moto found no free port");
}

async fn record(
    State(server): State<Arc<Server>>,
    head: hyper::http::request::Parts,
    body: Bytes,
) -> Result<Response<Body>, StatusCode> {
    let mut call = AwsCall {
        operation: operation_name(head.method.as_str(), head.uri.path(), &body),
        body: serde_json::from_slice(&body).unwrap_or_default(),
        status: 0,
    };
    // A task of its own, so that a call is logged even if its sender dies.
    let forward = tokio::spawn(async move {
        let reply = server.send(Request::from_parts(head, body)).await.ok();
        call.status = reply.as_ref().map_or(0, |reply| reply.status().as_u16());
        server.log.lock().push(call);
        reply
    });
    let reply = forward
        .await
        .ok()
        .flatten()
        .ok_or(StatusCode::BAD_GATEWAY)?;
    Ok(reply.map(Body::from))
}

fn operation_name(method: &str, path: &str, body: &[u8]) -> String {
    let form = String::from_utf8_lossy(body);
    let name = match path.strip_prefix("/v1/") {
        Some(rest) if rest.starts_with("tags/") => match method {
            "GET" => Some("ListTagsForResource"),
            "DELETE" => Some("UntagResource"),
            _ => Some("TagResource"),
        },
        Some(rest) => OPERATIONS
            .into_iter()
            .find(|name| name.eq_ignore_ascii_case(rest)),
        None => form
            .split('&')
            .find_map(|pair| pair.strip_prefix("Action=")),
    };
    name.unwrap_or(path).to_owned()
}

#[cfg(test)]
mod tests;
