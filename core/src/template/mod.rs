//! The `${...}` language, in the order that a template passes through it.
//!
//! Evaluation is written once, over any [`Scope`]: Python objects, or JSON text and nodes.

mod filter;

mod syntax;

mod scanner;

mod raw_path;

mod declared;
mod error;

mod compile;

mod scope;

mod explain;

mod conform;
mod render;

mod batch;
mod hole;
mod json_scope;

mod json_params;

pub use batch::{is_items_template, item_list};
pub use compile::{Compiler, Expression, Template};
pub use conform::DECLARED_TEXT;
pub use declared::{Declared, DeclaredSchema, TypeNameError};
pub use error::{Cause, Error, Found, Key, Location, PathError, Place};
pub use explain::miss;
pub use hole::{Hole, Position, TypedParameter};
pub use json_params::{JsonParams, Signals};
pub use json_scope::{EvalError, Item, JsonCompiler, JsonScope, Unfolder};
pub use raw_path::{path_from_root, split_raw_path};
pub use render::{Mode, Unresolved};
pub use scanner::{find_opening, is_lone, scan, whole_path};
pub use scope::{Child, Rules, Scope, Shape, Stop, TapeReader};
pub use syntax::{Interpreter, Language, Operand, Path, Segment, SegmentKind, Step};
