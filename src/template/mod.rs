//! The `${...}` language, in the order that a template passes through it.
//!
//! Evaluation is written once, over any [`Scope`]: Python objects, or JSON text and nodes.

mod filter;

mod syntax;

mod scanner;

mod raw_path;

mod compile;
mod error;

mod scope;

mod explain;
mod render;

mod declared;
mod json_scope;

mod json_params;

pub use compile::{Compiler, Expression, Template};
pub use declared::{Declared, TypedParameter};
pub use error::{Error, Found, Key, Location, Miss, Place, Reason};
pub use explain::miss;
pub use json_params::JsonParams;
pub use json_scope::{Item, JsonCompiler, JsonError, JsonScope, Unfolder};
pub use raw_path::{path_from_root, split_raw_path};
pub use render::{Mode, Unresolved};
pub use scanner::{find_opening, is_lone, scan};
pub use scope::{Scope, Shape, TapeReader};
pub use syntax::{Interpreter, Language, Operand, Path, Segment, SegmentKind, Step};
