//! Many rows at once, on several threads and in order. Nothing here touches Python.

mod columns;
mod error;
mod lines;
mod pool;
mod results;

pub use columns::{ArrayStream, Strings, Table, coerce_column};
pub use error::{InputError, JobError, RowError};
pub use lines::{
    CoerceJob, Destination, Host, Job, LinesOptions, Recorder, RenderJob, Row, RowPath, Summary, run_lines,
};
pub use results::{
    FileRecorder, Ledger, RequestsJob, ResultsJob, RetryRecorder, RetryRules, RowLayout, StatusCursor,
    status_type,
};
