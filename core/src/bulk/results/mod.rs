//! From a provider's batch results to one row for each id, rejects, the requests to send again, and a report.

mod job;
mod ledger;
mod retry;
mod row;

pub use job::ResultsJob;
pub use ledger::{FileRecorder, Ledger};
pub use retry::{RequestsJob, RetryRecorder};
pub use row::RowLayout;
