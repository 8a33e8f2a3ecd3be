//! Jobs over files of JSON Lines.

mod input;
mod jobs;
mod output;
mod run;
mod sniff;
mod split;

pub use jobs::{CoerceJob, Job, RenderJob, RowPath, convert};
pub use output::Destination;
pub use run::{Host, LinesOptions, Summary, run_lines};
