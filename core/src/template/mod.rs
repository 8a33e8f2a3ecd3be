//! The language of templates and conditions, in the order that one passes through it.
//!
//! Evaluation is written once, over any [`Scope`]: Python objects, or JSON text and nodes.

mod error;
mod number;
mod shell;

mod filter;
mod json_text;

mod syntax;

mod compile;
mod declared;

mod scope;

mod conform;

mod evaluate;

mod condition;
mod render;

mod batch;
mod hole;
mod json_scope;

mod json_params;

pub use batch::{is_items_template, item_list};
pub use compile::{Compiler, Expression, Purpose, Template};
pub use condition::Condition;
pub use conform::DECLARED_TEXT;
pub use declared::{Declared, DeclaredSchema, TypeNameError};
pub use error::{Cause, Error, Found, Key, Location, PathError, Place, ValueError};
pub use evaluate::miss;
pub use filter::DOMAIN_MATCHES;
pub use hole::{Hole, Position, TypedParameter};
pub use json_params::{JsonParams, Signals};
pub use json_scope::{EvalError, Item, JsonCompiler, JsonScope, OwnFilters, Unfolder};
pub use number::Number;
pub use render::{Mode, Unresolved};
pub use scope::{Child, Rules, Scope, Shape, Stop, TapeReader};
pub use syntax::{
    Comparison, Interpreter, Language, Path, Segment, SegmentKind, Step, Term, find_opening, is_lone,
    path_from_root, scan, split_raw_path, whole_path,
};
