//! Jobs over files of JSON Lines.

mod input;
mod jobs;
mod layouts;
mod output;
mod path;
mod run;
mod sniff;
mod split;

pub use jobs::{CoerceJob, Job, Recorder, RenderJob, Row, RowFn, convert, not_json, with_row};
pub use layouts::{Layouts, Lesson, Place, Values};
pub use output::Destination;
pub use path::RowPath;
pub use run::{Host, LinesOptions, Summary, run_lines};
