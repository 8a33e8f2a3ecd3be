//! Comparisons and truth. The other side of a comparison is a signal to read text as a value of its type.

use std::cmp::Ordering;
use std::ops::Range;

use foldhash::HashMap;

use super::{Evaluated, Evaluator, Halt, Meaning, OrHalt, Trial, unusable};
use crate::json::guard::{opens_container, starts_like_json};
use crate::json::{FailureKind, MAX_DEPTH, WriteError};
use crate::schema::Types;
use crate::template::conform::{read, unfolded};
use crate::template::error::{Found, ValueError};
use crate::template::number::{Number, Version};
use crate::template::scope::{Scope, Shape};
use crate::template::syntax::{Comparison, Start, Step, Term};
use crate::text::{OwnedText, Text, Unit};
use crate::value::decimal::Decimal;

type Side<'v, S> = (&'v <S as Scope>::Value, Meaning);
type Span = Range<usize>;

/// The children of two containers, each beside the one that it must equal.
type Pairs<S> = Vec<(<S as Scope>::Value, <S as Scope>::Value)>;

/// Whether two values are equal, or what that depends on.
enum Likeness<S: Scope> {
    Is(bool),
    IfEach(Pairs<S>),
}

/// `text` without one line break at its end, as a shell takes a command's output.
fn without_line_break(text: Text<'_>) -> Text<'_> {
    let without = |text: Text<'_>, byte| {
        text.len() - usize::from(!text.is_empty() && text.byte_at(text.len() - 1) == byte)
    };
    let line = text.slice(0..without(text, b'\n'));
    if line.len() < text.len() { line.slice(0..without(line, b'\r')) } else { text }
}

/// Whether the order of their characters is also that of any numbers in them, as with two dates.
fn are_aligned(left: Text<'_>, right: Text<'_>) -> bool {
    let (mut left, mut right) = (
        left.codes().map(|code| code.byte().is_ascii_digit()),
        right.codes().map(|code| code.byte().is_ascii_digit()),
    );
    let mut follows_digit = false;
    loop {
        match (left.next(), right.next()) {
            (Some(left), Some(right)) if left == right => follows_digit = left,
            (Some(_), Some(_)) => return false,
            (left, right) => return !(follows_digit && left.or(right) == Some(true)),
        }
    }
}

fn has_part(text: Text<'_>, part: Text<'_>) -> bool {
    if !part.has_surrogate() && !text.has_surrogate() {
        return text.to_utf8().contains(&*part.to_utf8());
    }
    memchr::memmem::find(OwnedText::new(text).as_bytes(), OwnedText::new(part).as_bytes()).is_some()
}

impl<'t, S: Scope> Evaluator<'_, 't, S> {
    fn shape<'v>(&self, value: &'v S::Value) -> Evaluated<'t, Shape<'v>, S> {
        self.scope.shape(value).or_halt()
    }

    /// Whether each comparison holds between its two sides.
    #[inline(always)]
    pub(super) fn chain(
        &self,
        first: &'t Term<S::Constant>,
        rest: &'t [(Comparison, Term<S::Constant>)],
        span: &Span,
    ) -> Evaluated<'t, bool, S> {
        let (mut left, mut left_meaning) = (self.value(first)?, Meaning::of(first));
        for (comparison, term) in rest {
            let (right, meaning) = (self.value(term)?, Meaning::of(term));
            let (one, other) = ((&left, left_meaning), (&right, meaning));
            let holds = match comparison {
                Comparison::Equal | Comparison::NotEqual => {
                    self.equal(one, other, span)? == (*comparison == Comparison::Equal)
                }
                Comparison::In | Comparison::NotIn => {
                    (self.contains(other, one, span)? || self.is_field_beside(term, &right, one, span)?)
                        == (*comparison == Comparison::In)
                }
                Comparison::Less => self.order(one, other, span)?.is_some_and(Ordering::is_lt),
                Comparison::AtMost => self.order(one, other, span)?.is_some_and(Ordering::is_le),
                Comparison::Greater => self.order(one, other, span)?.is_some_and(Ordering::is_gt),
                Comparison::AtLeast => self.order(one, other, span)?.is_some_and(Ordering::is_ge),
            };
            if !holds {
                return Ok(false);
            }
            (left, left_meaning) = (right, meaning);
        }
        Ok(true)
    }

    /// For `'name' in output`, where a field is really called `output`: whether the value being tested has that name.
    fn is_field_beside(
        &self,
        term: &'t Term<S::Constant>,
        output: &S::Value,
        (name, meaning): Side<'_, S>,
        span: &Span,
    ) -> Evaluated<'t, bool, S> {
        let scope = self.scope;
        let (Term::Walk(Start::Subject, path), Meaning::Literal, Some((_, fields))) =
            (term, meaning, scope.subject())
        else {
            return Ok(false);
        };
        let is_output =
            matches!(&*path.steps, [Step::Field(root)] if scope.text(root).or_halt()? == "output".into());
        let is_field = is_output
            && matches!(self.shape(&fields)?, Shape::Dict | Shape::Mapping)
            && scope.has_key(&fields, name).or_halt()?;
        if is_field && matches!(self.shape(output)?, Shape::Text(_)) {
            return Err(unusable(
                span,
                ValueError::Unfit("names a field that is not in the field 'output': write `in value`".into()),
            ));
        }
        Ok(is_field)
    }

    /// The object or array that a side holds as text, if that is how it is to be read now.
    pub(super) fn as_json(
        &self,
        (value, meaning): Side<'_, S>,
        span: &Span,
    ) -> Evaluated<'t, Option<S::Value>, S> {
        let text = match (self.shape(value)?, meaning) {
            (Shape::Text(text), Meaning::Unknown | Meaning::Json) if opens_container(text) => text,
            _ => return Ok(None),
        };
        if meaning == Meaning::Unknown && self.trial.get() != Trial::Value {
            self.trial.set(Trial::CharactersOfJson);
            return Ok(None);
        }
        let parsed = self.scope.silenced().parse(value).or_halt()?;
        if parsed.is_none()
            && starts_like_json(text)
            && let Found::Unparsed(problem) = unfolded(self.scope, value, None).or_halt()?
            && FailureKind::from(&problem) != FailureKind::Syntax
        {
            return Err(unusable(span, ValueError::Unreadable(Found::Unparsed(problem))));
        }
        Ok(parsed)
    }

    #[cold]
    pub(super) fn unfit(&self, span: &Span, value: &S::Value, problem: &str) -> Halt<'t, S> {
        let described = self.scope.describe(value, None);
        described.map_or_else(Halt::Fatal, |found| {
            unusable(span, ValueError::Unfit(format!("is {found}, which {problem}")))
        })
    }

    #[cold]
    fn incomparable(&self, span: &Span, left: &S::Value, right: &S::Value) -> Halt<'t, S> {
        match (self.scope.describe(left, None), self.scope.describe(right, None)) {
            (Ok(left), Ok(right)) => unusable(span, ValueError::Incomparable(left, right)),
            (Err(error), _) | (_, Err(error)) => Halt::Fatal(error),
        }
    }

    fn ask(
        &self,
        left: &S::Value,
        comparison: Comparison,
        right: &S::Value,
        span: &Span,
    ) -> Evaluated<'t, bool, S> {
        self.scope
            .ask(left, Some((comparison, right)))
            .or_halt()?
            .ok_or_else(|| self.incomparable(span, left, right))
    }

    pub(super) fn is_true(&self, value: &S::Value, meaning: Meaning, span: &Span) -> Evaluated<'t, bool, S> {
        let (scope, parsed) = (self.scope, self.as_json((value, meaning), span)?);
        let value = parsed.as_ref().unwrap_or(value);
        let verdict = match self.shape(value)? {
            Shape::Null => Some(false),
            Shape::Bytes => return Err(self.unfit(span, value, "has to be decoded first")),
            Shape::Text(text) if text.content().len() > 400 => Some(true),
            Shape::Text(text) => {
                let word = text.content().to_utf8();
                // `0e51234` and `0000000` are commits.
                let is_zero = word.trim_start_matches('-').split('.').next() == Some("0")
                    && Decimal::parse(&word).is_some_and(|number| number.is_zero() && !number.is_scientific);
                Some(!(word.is_empty() || is_zero || word == "null" || word.eq_ignore_ascii_case("false")))
            }
            Shape::Boolean | Shape::Integer | Shape::Float => scope
                .number(value)
                .or_halt()?
                .map(|number| number.compare(&Number::Integer(0)) != Some(Ordering::Equal)),
            Shape::Other => scope.ask(value, None).or_halt()?,
            _ => scope.length(value).or_halt()?.map(|length| length > 0),
        };
        verdict.ok_or_else(|| self.unfit(span, value, "is neither true nor false"))
    }

    /// The number that `value` is. Beside `other`, text is the boolean or the number that it spells.
    fn number_beside(
        &self,
        value: &S::Value,
        shape: Shape<'_>,
        other: Shape<'_>,
    ) -> Evaluated<'t, Option<Number>, S> {
        let scope = self.scope;
        let Shape::Text(text) = shape else { return scope.number(value).or_halt() };
        let (wanted, content) =
            (if matches!(other, Shape::Boolean) { Types::BOOLEAN } else { Types::NUMBER }, text.content());
        if wanted == Types::NUMBER
            && content.len() < 19
            && let Ok(integer) = content.to_utf8().parse()
        {
            return Ok(Some(Number::Integer(integer)));
        }
        read(scope, text, wanted).and_then(|read| read.map_or(Ok(None), |read| scope.number(&read))).or_halt()
    }

    /// The two as numbers, if one is a number and the other is one or spells one.
    #[inline(always)]
    fn numbers(
        &self,
        left: (&S::Value, Shape<'_>),
        right: (&S::Value, Shape<'_>),
    ) -> Evaluated<'t, Option<(Number, Number)>, S> {
        // Text is read only once the other side is known to be a number.
        let is_swapped = matches!(left.1, Shape::Text(_));
        let (first, second) = if is_swapped { (right, left) } else { (left, right) };
        let Some(one) = self.scope.number(first.0).or_halt()? else { return Ok(None) };
        Ok(self
            .number_beside(second.0, second.1, first.1)?
            .map(|other| if is_swapped { (other, one) } else { (one, other) }))
    }

    /// How the two compare as versions, if one is marked as a version.
    #[inline(never)]
    fn versions(&self, left: &S::Value, right: &S::Value, span: &Span) -> Evaluated<'t, Ordering, S> {
        let version = |value| {
            let mut text = crate::text::buffer::TextBuffer::default();
            let written = self.scope.write_text(&mut text, value).or_halt()?;
            let version = written.ok().and_then(|()| Version::parse(text.text()));
            version.ok_or_else(|| self.unfit(span, value, "is compared with a version and is none"))
        };
        Ok(version(left)?.cmp(&version(right)?))
    }

    fn equal(&self, left: Side<'_, S>, right: Side<'_, S>, span: &Span) -> Evaluated<'t, bool, S> {
        let mut pending = match self.likeness(left, right, span)? {
            Likeness::Is(is_equal) => return Ok(is_equal),
            Likeness::IfEach(pairs) => vec![pairs],
        };
        while let Some(pairs) = pending.last_mut() {
            match pairs
                .pop()
                .map(|(one, other)| self.likeness((&one, Meaning::Literal), (&other, Meaning::Literal), span))
                .transpose()?
            {
                None => _ = pending.pop(),
                Some(Likeness::Is(true)) => {}
                Some(Likeness::Is(false)) => return Ok(false),
                Some(Likeness::IfEach(pairs)) if pending.len() < MAX_DEPTH => pending.push(pairs),
                Some(_) => return Err(unusable(span, ValueError::Unwritable(WriteError::TooDeep))),
            }
        }
        Ok(true)
    }

    fn likeness(&self, left: Side<'_, S>, right: Side<'_, S>, span: &Span) -> Evaluated<'t, Likeness<S>, S> {
        use Shape::{Bytes, Dict, List, Mapping, Null, Other, Text, Tuple};
        let (scope, shapes) = (self.scope, (self.shape(left.0)?, self.shape(right.0)?));
        // Beside a container, JSON text is its value unless a filter has said otherwise.
        let as_json = |(value, meaning): Side<'_, S>| {
            self.as_json((value, if meaning == Meaning::Characters { meaning } else { Meaning::Json }), span)
        };
        Ok(Likeness::Is(match shapes {
            (Null, other) | (other, Null) => matches!(other, Null),
            _ if left.1 == Meaning::Version || right.1 == Meaning::Version => {
                self.versions(left.0, right.0, span)?.is_eq()
            }
            (Bytes, _) | (_, Bytes) => return Err(self.incomparable(span, left.0, right.0)),
            (Text(one), Text(other)) => {
                if without_line_break(one) == without_line_break(other) {
                    return Ok(Likeness::Is(true));
                }
                let may_be_json = opens_container(one)
                    && opens_container(other)
                    && left.1 != Meaning::Characters
                    && right.1 != Meaning::Characters;
                let is_asked = may_be_json
                    && (self.as_json(left, span)?.is_some() || self.as_json(right, span)?.is_some());
                match (
                    is_asked.then(|| as_json(left)).transpose()?.flatten(),
                    is_asked.then(|| as_json(right)).transpose()?.flatten(),
                ) {
                    (Some(one), Some(other)) => {
                        return self.likeness((&one, left.1), (&other, right.1), span);
                    }
                    _ => false,
                }
            }
            (Text(_), List | Tuple | Dict | Mapping) => match as_json(left)? {
                Some(parsed) => return self.likeness((&parsed, left.1), right, span),
                None => false,
            },
            (List | Tuple | Dict | Mapping, Text(_)) => return self.likeness(right, left, span),
            (List | Tuple, List | Tuple) | (Dict | Mapping, Dict | Mapping)
                if scope.is_same(left.0, right.0) =>
            {
                true
            }
            (List | Tuple, List | Tuple) | (Dict | Mapping, Dict | Mapping) => {
                return self.pairs(left.0, right.0, span);
            }
            _ => match self.numbers((left.0, shapes.0), (right.0, shapes.1))? {
                Some((one, other)) => one.compare(&other).is_some_and(Ordering::is_eq),
                None => {
                    matches!(shapes, (Other, _) | (_, Other))
                        && self.ask(left.0, Comparison::Equal, right.0, span)?
                }
            },
        }))
    }

    /// The likeness of two lists, or of two dicts.
    #[inline(never)]
    fn pairs(&self, left: &S::Value, right: &S::Value, span: &Span) -> Evaluated<'t, Likeness<S>, S> {
        let scope = self.scope;
        if scope.length(left).or_halt()? != scope.length(right).or_halt()? {
            return Ok(Likeness::Is(false));
        }
        let mut sides: [HashMap<_, _>; 2] = Default::default();
        let children = [scope.children(left).or_halt()?, scope.children(right).or_halt()?];
        if matches!(self.shape(left)?, Shape::List | Shape::Tuple) {
            let [ones, others] = children;
            return Ok(Likeness::IfEach(
                ones.into_iter().zip(others).map(|(one, other)| (one.1, other.1)).collect(),
            ));
        }
        for (side, members) in sides.iter_mut().zip(children) {
            for (key, value) in members {
                match key.as_ref().map(|key| self.shape(key)).transpose()? {
                    Some(Shape::Text(key)) => side.insert(OwnedText::new(key), value),
                    _ => return self.ask(left, Comparison::Equal, right, span).map(Likeness::Is),
                };
            }
        }
        let [ones, mut others] = sides;
        let pairs =
            ones.into_iter().map(|(key, one)| Some((one, others.remove(&key)?))).collect::<Option<_>>();
        Ok(pairs.map_or(Likeness::Is(false), Likeness::IfEach))
    }

    /// `None` if one is NaN.
    fn order(
        &self,
        left: Side<'_, S>,
        right: Side<'_, S>,
        span: &Span,
    ) -> Evaluated<'t, Option<Ordering>, S> {
        let shapes = (self.shape(left.0)?, self.shape(right.0)?);
        match shapes {
            _ if left.1 == Meaning::Version || right.1 == Meaning::Version => {
                self.versions(left.0, right.0, span).map(Some)
            }
            (Shape::Text(one), Shape::Text(other)) => {
                let (one, other) = (without_line_break(one), without_line_break(other));
                let order = one.codes().cmp(other.codes());
                let number = |text: Text<'_>| Number::parse(&text.content().to_utf8());
                let as_numbers = number(one).zip(number(other)).and_then(|(one, other)| one.compare(&other));
                let is_blank = one.content().is_empty() || other.content().is_empty();
                if is_blank
                    || !are_aligned(one, other)
                    || as_numbers.is_some_and(|as_numbers| as_numbers != order)
                {
                    return Err(unusable(span, ValueError::Unordered));
                }
                Ok(Some(order))
            }
            (Shape::List | Shape::Tuple, Shape::List | Shape::Tuple) => {
                self.order_of_lists(left.0, right.0, span)
            }
            _ => match self.numbers((left.0, shapes.0), (right.0, shapes.1))? {
                Some((one, other)) => Ok(one.compare(&other)),
                None if !matches!(shapes, (Shape::Other, _) | (_, Shape::Other)) => {
                    Err(self.incomparable(span, left.0, right.0))
                }
                None if self.ask(left.0, Comparison::Less, right.0, span)? => Ok(Some(Ordering::Less)),
                None if self.ask(left.0, Comparison::Greater, right.0, span)? => Ok(Some(Ordering::Greater)),
                None => Ok(self.ask(left.0, Comparison::Equal, right.0, span)?.then_some(Ordering::Equal)),
            },
        }
    }

    /// That of the first elements that differ, which must not be lists themselves.
    #[inline(never)]
    fn order_of_lists(
        &self,
        left: &S::Value,
        right: &S::Value,
        span: &Span,
    ) -> Evaluated<'t, Option<Ordering>, S> {
        let (ones, others) = (self.scope.children(left).or_halt()?, self.scope.children(right).or_halt()?);
        for ((_, one), (_, other)) in ones.iter().zip(&others) {
            let sides = ((one, Meaning::Literal), (other, Meaning::Literal));
            if !self.equal(sides.0, sides.1, span)? {
                let is_list = matches!(self.shape(one)?, Shape::List | Shape::Tuple);
                return if is_list {
                    Err(self.incomparable(span, one, other))
                } else {
                    self.order(sides.0, sides.1, span)
                };
            }
        }
        Ok(Some(ones.len().cmp(&others.len())))
    }

    pub(super) fn contains(
        &self,
        (holder, meaning): Side<'_, S>,
        item: Side<'_, S>,
        span: &Span,
    ) -> Evaluated<'t, bool, S> {
        let (scope, shape) = (self.scope, self.shape(item.0)?);
        // Only text can be among characters.
        let has_one_reading = meaning == Meaning::Unknown && !matches!(shape, Shape::Text(_));
        let parsed = self.as_json((holder, if has_one_reading { Meaning::Json } else { meaning }), span)?;
        let holder = parsed.as_ref().unwrap_or(holder);
        match (self.shape(holder)?, shape) {
            (Shape::Text(text), Shape::Text(part)) => Ok(has_part(text, part)),
            (Shape::List | Shape::Tuple, _) => {
                let elements = scope.children(holder).or_halt()?;
                let mut verdicts =
                    elements.iter().map(|(_, element)| self.equal(item, (element, Meaning::Literal), span));
                verdicts.find(|verdict| !matches!(verdict, Ok(false))).unwrap_or(Ok(false))
            }
            (Shape::Dict | Shape::Mapping, Shape::Text(key))
                if key.byte_at(key.len().wrapping_sub(1)) == b'\n' =>
            {
                let line = scope.string(|out| Ok(out.push(without_line_break(key))?)).or_halt()?;
                Ok(scope.has_key(holder, item.0).or_halt()? || scope.has_key(holder, &line).or_halt()?)
            }
            (
                Shape::Dict | Shape::Mapping,
                Shape::Text(_) | Shape::Null | Shape::Boolean | Shape::Integer | Shape::Float,
            ) => scope.has_key(holder, item.0).or_halt(),
            (Shape::Dict | Shape::Mapping, Shape::Tuple | Shape::Other) | (Shape::Other, _)
                if !matches!(shape, Shape::Bytes) =>
            {
                self.ask(item.0, Comparison::In, holder, span)
            }
            _ => Err(self.incomparable(span, item.0, holder)),
        }
    }
}
