//! Converts a value to fit a schema's rules.
//!
//! There are two walks. The `quick` one takes nearly every value, and hands what it is unsure of to the `full` one.
//! Both read text by `from_text`, and ask `validate` whether a value fits.

mod error;
mod from_text;
mod full;
mod leaked_markup;
mod lenient;
mod numbers;
mod quick;
mod quick_sink;
mod validate;

use std::mem::take;
use std::ptr;

pub use self::error::{ConversionError, Objection};
pub use self::from_text::{Extra, Options, may_be_grouped, read, read_as_json};
use self::full::{Fitted, Obstacles};
pub use self::full::{FullWalk, is_empty, spells_null};
pub use self::leaked_markup::may_be_in as may_hold_markup;
pub use self::lenient::Lenient;
pub use self::numbers::Consumer;
pub use self::quick::Misfit;
use self::quick::{MOST_MISFITS, QuickWalk};
pub use self::quick_sink::Expected;
pub use self::validate::{Demand, Validator};
use super::compile::{ROOT, RuleId, Schema, Types};
use crate::json::writer::Style;
use crate::reply::without_fence;
use crate::text::Text;
use crate::text::buffer::TextBuffer;
use crate::value::stack::with_stack_for;
use crate::value::{Arena, Kind, Node, NodeSink};

/// A schema, and how to work with it.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub struct Coercer<'a> {
    pub schema: &'a Schema,
    pub options: &'a Options,
}

/// Arguments that could not be made to fit. Finding out why costs more than the attempt did.
pub struct Attempt<'a> {
    /// The arguments as they came.
    pub arguments: &'a Node<'a>,
    /// The arguments with every conversion that worked.
    pub best_effort: &'a Node<'a>,
    pub(super) obstacles: Obstacles<'a>,
    /// The parts of `best_effort` that do not fit. There are none if it must be searched whole.
    pub(super) misfits: Box<[Misfit<'a>]>,
    /// What is wrong with them, if it is nothing that the schema says.
    pub(super) cause: Option<ConversionError<'a>>,
}

impl<'a> Attempt<'a> {
    pub(crate) fn because(cause: ConversionError<'a>, arguments: &'a Node<'a>) -> Self {
        Self {
            arguments,
            best_effort: arguments,
            obstacles: Vec::new(),
            misfits: Box::default(),
            cause: Some(cause),
        }
    }
}

impl<'a> Coercer<'a> {
    /// Arguments that are valid, sharing with `arguments` every part that did not have to change.
    pub fn coerce(self, arena: &'a Arena, arguments: &'a Node<'a>) -> Result<&'a Node<'a>, Attempt<'a>> {
        let mut value = arguments;
        if let Kind::Text(text) = arguments.kind
            && self.implies_object(arena, arguments, text)
        {
            value = from_text::read(arena, arguments, text, Types::OBJECT, self.options)
                .map_err(|cause| Attempt::because(cause, arguments))?;
        }
        let coerced = self.convert(arena, value)?;
        self.check_markup(coerced).map_err(|cause| Attempt::because(cause, arguments))?;
        Ok(coerced)
    }

    /// Refuses arguments of which one is inside another's text.
    pub(super) fn check_markup(self, arguments: &Node<'a>) -> Result<(), ConversionError<'a>> {
        let is_wanted = self.options.lenient.intersects(Lenient::REPAIR_SYNTAX);
        let swallowed = is_wanted.then(|| leaked_markup::swallowed(&self.schema.plan, arguments)).flatten();
        swallowed.map_or(Ok(()), |name| Err(ConversionError::Swallowed(name)))
    }

    /// The object that the text of a call's arguments holds, even if the schema would take the text itself.
    pub(super) fn read_arguments(
        self,
        arena: &'a Arena,
        text: Text<'a>,
    ) -> Result<&'a Node<'a>, ConversionError<'a>> {
        let source = Node::alloc(arena, Kind::Text(text));
        if text.content().is_empty() || text.content() == "null".into() {
            return Ok(Node::alloc(arena, Kind::Object(&[])));
        }
        from_text::read(arena, source, text, Types::CONTAINER, self.options).map_err(|error| match error {
            ConversionError::ReadsAs(scalar) => ConversionError::NoObject(scalar),
            other => other,
        })
    }

    /// The value of JSON text, unless it has a key twice or a number that the consumer cannot hold.
    pub(super) fn read_json(
        self,
        arena: &'a Arena,
        text: Text<'a>,
    ) -> Result<&'a Node<'a>, ConversionError<'a>> {
        match crate::value::parse(arena, text, self.options.limits) {
            Err(error) => Err(ConversionError::NotJson { text, error, is_encoded: false }),
            Ok(node) if node.has_key_twice() => Err(ConversionError::KeyTwice(node)),
            Ok(node) => self.options.consumer.accept(arena, node).map_err(ConversionError::Holds),
        }
    }

    /// The best that can be made of `node` under one rule, whether or not that fits.
    pub(super) fn best_effort(self, arena: &'a Arena, id: RuleId, node: &'a Node<'a>) -> &'a Node<'a> {
        QuickWalk::new(self.schema, arena, self.options).fit(id, node, 1, None).node
    }

    /// Whether `text` starts like an object, and the schema names keys but no type.
    fn implies_object(self, arena: &'a Arena, node: &'a Node<'a>, text: Text<'_>) -> bool {
        self.schema.plan.rules[ROOT].wants.is_empty()
            && self.schema.wanted() == Types::OBJECT
            && (text.slice(without_fence(text)).byte_at(0) == b'{' || text.content().starts_with(b"\"{"))
            // Keys that are only ruled out, as by `not`, are no signal to convert text that fits.
            && (self.schema.asks_for_keys_alone() || !Validator::new(self.schema, arena).fits(ROOT, node))
    }

    fn convert(self, arena: &'a Arena, arguments: &'a Node<'a>) -> Result<&'a Node<'a>, Attempt<'a>> {
        let mut walk = QuickWalk::new(self.schema, arena, self.options);
        let Fitted { node, fits } = walk.fit(ROOT, arguments, 0, None);
        if walk.misfits.len() >= MOST_MISFITS {
            walk.misfits.clear();
        }
        let FullWalk { validator, obstacles, .. } = &mut walk.full;
        // So every test and fuzzer compares the two walks.
        debug_assert!(
            validator.has_given_up.get() || self.full_walk_agrees(arena, arguments, Fitted { node, fits })
        );
        // A number that is rounded on its way out must fit as it comes out, too.
        let rounded_misfit = |node| {
            self.options.consumer.rounded(arena, node).filter(|rounded| !validator.fits(ROOT, rounded))
        };
        let best_effort = if fits { rounded_misfit(node) } else { Some(node) };
        // Arguments that were valid as they came are not refused for what was then tried, but for a recognised key.
        let was_valid = || {
            validator.fits(ROOT, arguments)
                && rounded_misfit(arguments).is_none()
                && (self.options.extra == Extra::Tolerate || !is_reshaped(node))
        };
        let result = match best_effort {
            None => Ok(node),
            Some(best_effort) if !ptr::eq(best_effort, arguments) && was_valid() => Ok(arguments),
            Some(best_effort) => Err(Attempt {
                arguments,
                best_effort,
                obstacles: take(obstacles),
                misfits: take(&mut walk.misfits).into(),
                cause: None,
            }),
        };
        if validator.has_given_up.get() {
            Err(Attempt::because(ConversionError::Backtracking, arguments))
        } else {
            result
        }
    }

    fn full_walk_agrees(self, arena: &'a Arena, arguments: &'a Node<'a>, quick: Fitted<'a>) -> bool {
        let full = FullWalk::new(self.schema, arena, self.options).fit(ROOT, arguments, 0, None);
        let spelled = |node: &Node<'_>| node.to_text(Style::FILE).map(TextBuffer::into_bytes);
        full.fits == quick.fits
            && (ptr::eq(full.node, quick.node) || spelled(full.node) == spelled(quick.node))
    }

    /// Gives `sink` what [`Coercer::coerce`] makes of arguments that are JSON text, without a tree of all of them.
    /// `None` if that could not be done. A refusal has no `best_effort`.
    pub fn read_into(
        self,
        arena: &'a Arena,
        text: Text<'a>,
        expected: Expected,
        sink: &mut impl NodeSink<'a>,
    ) -> Option<Result<(), Attempt<'a>>> {
        let mut walk = QuickWalk::new(self.schema, arena, self.options);
        let fits = walk.read_into(text, expected, sink).then_some(walk.misfits.is_empty())?;
        let arguments = Node::alloc(arena, Kind::Text(text));
        debug_assert_eq!(fits, self.coerce(arena, arguments).is_ok());
        let (obstacles, misfits) = (walk.full.obstacles, walk.misfits.into());
        Some(if fits {
            Ok(())
        } else {
            Err(Attempt { arguments, best_effort: &Node::NULL, obstacles, misfits, cause: None })
        })
    }
}

/// Whether a key in `node` has been renamed or unwrapped.
fn is_reshaped(node: &Node<'_>) -> bool {
    let mut origins = std::iter::successors(node.origin(), |(origin, _)| origin.origin());
    origins.any(|(_, mark)| mark.is_some_and(|mark| Lenient::of_mark(mark).intersects(Lenient::RESHAPING)))
        || with_stack_for(0, || node.children().any(|(_, child)| is_reshaped(child)))
}
