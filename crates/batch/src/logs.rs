//! Reads a job's log from CloudWatch Logs.

use aws_sdk_cloudwatchlogs::Client;
use aws_sdk_cloudwatchlogs::error::ProvideErrorMetadata;
use aws_sdk_cloudwatchlogs::operation::get_log_events::builders::GetLogEventsFluentBuilder;
use jiff::Timestamp;

use crate::Error;
use crate::client::Cursor;

/// The group of a container that names none.
pub const DEFAULT_GROUP: &str = "/aws/batch/job";
pub const TRAINING_GROUP: &str = "/aws/sagemaker/TrainingJobs";
const GET: &str = "GetLogEvents";
/// The most events that a call may ask for.
const LARGEST_PAGE: usize = 10_000;

/// How the names of a training job's streams begin, if this is the ARN of one.
pub fn training_streams(arn: &str) -> Option<String> {
    let (_, name) = arn.split_once(":training-job/")?;
    Some(format!("{name}/"))
}

/// A log group in one region.
#[derive(Clone)]
pub struct LogGroup {
    pub(crate) client: Client,
    pub(crate) name: String,
}

/// Which lines are wanted.
#[derive(Clone, Copy, Default)]
pub struct Window {
    pub tail: Option<usize>,
    pub since: Option<Timestamp>,
    /// Without an end, the reader of a busy stream may never catch up.
    pub until: Option<Timestamp>,
}

pub enum Read {
    /// There may be none, and more to come all the same.
    Lines(Vec<String>),
    /// There is no more for now.
    End,
    /// The stream or its group does not exist, or not yet.
    Missing,
}

/// A place in a stream.
pub struct LogReader {
    request: GetLogEventsFluentBuilder,
    tail: Option<usize>,
    token: Option<String>,
    /// The time of the last line, in milliseconds.
    latest: Option<i64>,
}

struct Page {
    lines: Vec<String>,
    latest: Option<i64>,
    forward: String,
    backward: Option<String>,
}

enum Problem {
    Missing,
    BadParameter(Error),
    Other(Error),
}

impl LogGroup {
    /// The first stream whose name begins like this.
    pub async fn stream_with_prefix(&self, prefix: &str) -> Result<Option<String>, Error> {
        const DESCRIBE: &str = "DescribeLogStreams";
        let first = self.client.describe_log_streams();
        let first = first.log_group_name(&self.name);
        let mut cursor = Cursor::new(DESCRIBE);
        loop {
            let request = first.clone().log_stream_name_prefix(prefix);
            let page = match request.set_next_token(cursor.token.take()).send().await {
                Err(error) if error.code() == Some("ResourceNotFoundException") => return Ok(None),
                reply => reply.map_err(|error| Error::from_sdk(DESCRIBE, &error, true))?,
            };
            let mut names = page.log_streams().iter();
            let name = names.find_map(|stream| stream.log_stream_name.clone());
            if name.is_some() || !cursor.advance(page.next_token())? {
                return Ok(name);
            }
        }
    }

    pub fn reader(&self, stream: &str, window: Window) -> LogReader {
        let request = self.client.get_log_events().log_group_name(&self.name);
        let milliseconds = |time: Timestamp| time.as_millisecond().max(0);
        LogReader {
            request: request
                .log_stream_name(stream)
                .set_start_time(window.since.map(milliseconds))
                .set_end_time(window.until.map(milliseconds)),
            tail: window.tail,
            token: None,
            latest: None,
        }
    }
}

impl LogReader {
    /// The next lines. After an error, or the end, it goes on from the same place.
    pub async fn read(&mut self) -> Result<Read, Error> {
        let read = match self.tail {
            Some(count) => self.read_tail(count).await,
            None => self.read_on().await,
        };
        match read {
            Ok(read) => Ok(read),
            Err(Problem::Missing) => Ok(Read::Missing),
            // A token lasts a day, and a job can be silent for longer.
            Err(Problem::BadParameter(_)) if self.token.take().is_some() => {
                if let Some(latest) = self.latest {
                    self.request = self.request.clone().start_time(latest + 1);
                }
                Ok(Read::Lines(Vec::new()))
            }
            Err(Problem::BadParameter(error) | Problem::Other(error)) => Err(error),
        }
    }

    /// An empty page is not the end. The end is getting back the token that was sent.
    async fn read_on(&mut self) -> Result<Read, Problem> {
        let request = self.request.clone().start_from_head(true);
        let page = page(request.set_next_token(self.token.clone())).await?;
        let has_moved = self.token.as_ref() != Some(&page.forward);
        (self.token, self.latest) = (Some(page.forward), page.latest.or(self.latest));
        Ok(if has_moved || !page.lines.is_empty() {
            Read::Lines(page.lines)
        } else {
            Read::End
        })
    }

    /// Goes back from the end until it has enough lines, and leaves the reader at the end.
    async fn read_tail(&mut self, count: usize) -> Result<Read, Problem> {
        let (mut lines, mut token, mut end, mut latest) = (Vec::new(), None, None, None);
        loop {
            let wanted = count.saturating_sub(lines.len()).clamp(1, LARGEST_PAGE);
            let request = self.request.clone().start_from_head(false);
            let request = request.set_limit(wanted.try_into().ok());
            let page = page(request.set_next_token(token.clone())).await?;
            end.get_or_insert(page.forward);
            latest = latest.or(page.latest);
            lines.extend(page.lines.into_iter().rev());
            if lines.len() >= count || page.backward.is_none() || page.backward == token {
                break;
            }
            token = page.backward;
        }
        lines.truncate(count);
        lines.reverse();
        (self.tail, self.token, self.latest) = (None, end, latest);
        Ok(Read::Lines(lines))
    }
}

async fn page(request: GetLogEventsFluentBuilder) -> Result<Page, Problem> {
    let reply = Box::pin(request.send()).await.map_err(|error| {
        let ours = Error::from_sdk(GET, &error, true);
        match error.code() {
            Some("ResourceNotFoundException") => Problem::Missing,
            Some("InvalidParameterException") => Problem::BadParameter(ours),
            _ => Problem::Other(ours),
        }
    })?;
    let foreign =
        "the reply has no token, so it is not AWS's; check the proxy and the endpoint flags";
    let events = reply.events.unwrap_or_default();
    Ok(Page {
        forward: (reply.next_forward_token)
            .ok_or_else(|| Problem::Other(Error::refused(GET, foreign.to_owned())))?,
        backward: reply.next_backward_token,
        latest: events.last().and_then(|event| event.timestamp),
        lines: events.into_iter().filter_map(|it| it.message).collect(),
    })
}
