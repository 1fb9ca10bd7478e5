//! Running and debugging one job. It writes only Kubernetes objects, and reads AWS as the caller.

mod account;
mod cancel;
mod logs;
mod namespace;
mod object;
mod rerun;
mod run;
mod watch;
mod why;

pub use crate::account::Account;
pub use crate::cancel::cancel;
pub use crate::logs::{Choice, LogRequest, logs};
pub use crate::namespace::{Name, Namespace};
pub use crate::object::{Ending, JobObject};
pub use crate::rerun::{is_adopted, rerun};
pub use crate::run::{NewJob, Started};
pub use crate::watch::Watch;
pub use crate::why::why;

/// Where a command's words go.
pub trait Console {
    /// Prints a line of a job's log, and says whether anybody still reads.
    fn log(&self, line: &str) -> anyhow::Result<bool>;

    /// Says something beside the output.
    fn note(&self, text: &str);

    /// Shows a line that the next one replaces.
    fn progress(&self, text: &str);
}
