//! Many rows at once, on several threads and in order: files of JSON Lines, and Arrow columns.
//!
//! Nothing here touches Python. Each module uses only those before it.

mod error;
mod pool;

mod input;
mod output;

mod sniff;
mod split;

mod jobs;

mod lines;

mod arrow_cells;
mod arrow_ffi;

mod arrow_input;
mod arrow_output;

mod column;

pub use arrow_ffi::ArrayStream;
pub use arrow_input::Strings;
pub use column::{Table, coerce_column};
pub use error::{InputError, JobError, RowError};
pub use jobs::{CoerceJob, Job, RenderJob, RowPath};
pub use lines::{Host, LinesOptions, Summary, run_lines};
pub use output::Destination;
