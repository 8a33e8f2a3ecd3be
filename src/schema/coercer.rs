//! Validates, converts what does not fit, and validates again, unless the shortcut has the answer.

use std::ptr;

use super::coerce::from_text::{self, ConversionError, Options};
use super::coerce::full::{self, Obstacles};
use super::coerce::leaked_markup;
use super::coerce::lenient::Lenient;
use super::coerce::quick::Shortcut;
use super::coerce::validate::Validity;
use super::compile::rule::ROOT;
use super::compile::schema::Schema;
use super::compile::types::Types;
use super::report::error::CoercionError;
use super::report::faults::FaultSearch;
use super::report::undeclared;
use crate::json::Sink;
use crate::json::writer::Style;
use crate::reply::without_fence;
use crate::text::Text;
use crate::text::buffer::TextBuffer;
use crate::value::pointer::{PointerId, Pointers};
use crate::value::{Arena, Kind, Node};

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
    obstacles: Obstacles<'a>,
    /// What is wrong with them, if it is nothing that the schema says.
    cause: Option<ConversionError<'a>>,
}

impl<'a> Attempt<'a> {
    pub(crate) fn because(cause: ConversionError<'a>, arguments: &'a Node<'a>) -> Self {
        Self { arguments, best_effort: arguments, obstacles: Vec::new(), cause: Some(cause) }
    }
}

impl<'a> Coercer<'a> {
    /// Arguments that are valid, sharing with `arguments` every part that did not have to change.
    #[inline]
    pub fn coerce(self, arena: &'a Arena, arguments: &'a Node<'a>) -> Result<&'a Node<'a>, Attempt<'a>> {
        let mut value = arguments;
        if let Kind::Text(text) = arguments.kind
            && self.implies_object(text)
        {
            value = from_text::read(arena, arguments, text, Types::OBJECT, self.options)
                .map_err(|cause| Attempt::because(cause, arguments))?;
        }
        let coerced = self.convert(arena, value).map_err(|misfit| Attempt { arguments, ..misfit })?;
        if self.options.lenient.intersects(Lenient::REPAIR_SYNTAX)
            && let Some(name) = leaked_markup::swallowed(self.schema.plan.family(ROOT), coerced)
        {
            return Err(Attempt::because(ConversionError::Swallowed(name), arguments));
        }
        Ok(coerced)
    }

    /// Whether `text` starts like an object, and the schema names keys but no type.
    fn implies_object(self, text: Text<'_>) -> bool {
        self.schema.plan.rules[ROOT].wants.is_empty()
            && self.schema.wanted() == Types::OBJECT
            && (text.slice(without_fence(text)).byte_at(0) == b'{' || text.content().starts_with(b"\"{"))
    }

    #[inline]
    fn convert(self, arena: &'a Arena, arguments: &'a Node<'a>) -> Result<&'a Node<'a>, Attempt<'a>> {
        let Some(coerced) =
            Shortcut::new(self.schema, arena, self.options).and_then(|it| it.coerce(arguments))
        else {
            return self.walk(arena, arguments);
        };
        // So every test and fuzzer compares the two ways.
        debug_assert!(self.walk(arena, arguments).is_ok_and(|walked| {
            let spelled = |node: &Node<'_>| node.to_text(Style::FILE).map(TextBuffer::into_bytes);
            ptr::eq(walked, coerced) || spelled(walked) == spelled(coerced)
        }));
        Ok(coerced)
    }

    /// The same for a value that was read from text, and so may hold `NaN` or a key twice, with the reasons for a refusal.
    #[inline]
    pub fn coerce_parsed(
        self,
        arena: &'a Arena,
        value: &'a Node<'a>,
    ) -> Result<&'a Node<'a>, Box<CoercionError>> {
        value.check_finite().map_err(CoercionError::from)?;
        if value.has_key_twice() {
            return Err(Box::new(ConversionError::KeyTwice(value).into()));
        }
        self.coerce(arena, value).map_err(|misfit| Box::new(self.refusal(arena, &misfit)))
    }

    /// Gives `sink` the value of arguments that are JSON text, and says whether that is what
    /// [`Coercer::coerce`] would make of them. If not, the sink may have had a part of it.
    #[inline(always)]
    pub fn read_into(self, arena: &'a Arena, text: Text<'a>, sink: &mut impl Sink) -> bool {
        let fits = Shortcut::new(self.schema, arena, self.options).is_some_and(|it| it.read_into(text, sink));
        debug_assert!(
            !fits || {
                let walked = self.walk(arena, Node::alloc(arena, Kind::Text(text)));
                walked.is_ok_and(|walked| walked.origin().is_none() && !walked.has_inexact_float())
            }
        );
        fits
    }

    #[inline(never)]
    fn walk(self, arena: &'a Arena, arguments: &'a Node<'a>) -> Result<&'a Node<'a>, Attempt<'a>> {
        let validity = Validity::new(self.schema, arena);
        // A number that is rounded on its way out must fit as it comes out, too.
        let rounded_misfit =
            |node| self.options.consumer.rounded(arena, node).filter(|it| !validity.fits_schema(it));
        let is_valid = validity.fits_schema(arguments) && rounded_misfit(arguments).is_none();
        if is_valid && !full::may_change_if_valid(arguments, self.options) {
            return Ok(arguments);
        }
        let (mut best_effort, obstacles) = full::coerce(self.schema, arena, arguments, self.options);
        if (!is_valid || !ptr::eq(best_effort, arguments)) && validity.fits_schema(best_effort) {
            match rounded_misfit(best_effort) {
                Some(rounded) => best_effort = rounded,
                None => return Ok(best_effort),
            }
        }
        if is_valid { Ok(arguments) } else { Err(Attempt { arguments, best_effort, obstacles, cause: None }) }
    }

    /// The places of the keys in `value` that no part of the schema names.
    pub fn undeclared(self, arena: &'a Arena, value: &'a Node<'a>) -> (Vec<PointerId>, Pointers) {
        undeclared::find(self.schema, arena, value)
    }

    /// Why the arguments do not fit.
    #[cold]
    pub fn refusal(self, arena: &'a Arena, misfit: &Attempt<'a>) -> CoercionError {
        if let Some(cause) = misfit.cause {
            return cause.into();
        }
        let search = FaultSearch::new(self.schema, arena, misfit.obstacles.iter().copied().collect());
        CoercionError::find(search, misfit.arguments, misfit.best_effort)
    }
}
