//! From a provider's batch results to one row for each id, rejects, the requests to send again, and a report.

mod envelope;
mod job;
mod ledger;
mod memo;
mod retry;
mod row;
mod status;

pub use job::ResultsJob;
pub use ledger::{FileRecorder, Ledger};
pub use retry::{RequestsJob, RetryRecorder, RetryRules};
pub use row::RowLayout;
pub use status::{StatusCursor, status_type};
