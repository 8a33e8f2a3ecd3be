//! Makes Python objects from what the parser reads.

mod keys;
mod repeats;
mod scalars;
mod shapes;

use fastcoerce_core::json::number::RawNumber;
use fastcoerce_core::json::string::ScannedString;
use fastcoerce_core::json::{self, Checker, Constant, Error, ErrorKind, Flow, Limits, Sink};
use fastcoerce_core::text::{Ascii, Text, Unit};
use fastcoerce_core::with_units;
use pyo3::prelude::*;

use self::keys::KeyCache;
use self::repeats::{Integers, Words};
pub use self::scalars::{plain_string, unescaped_utf8};
use self::shapes::Shapes;
use crate::cpython::{self, CollectorPause, ErrorSet, FfiResult};

/// What one build leaves for the next.
#[derive(Default)]
pub struct Workspace {
    keys: KeyCache,
    shapes: Shapes,
    integers: Integers,
    words: Words,
    /// The parts of every open container; an object's are keys and values in turn.
    stack: Vec<Py<PyAny>>,
}

/// The stack capacity that a workspace keeps between builds.
const KEPT_STACK: usize = 1 << 16;

/// After this many containers the rest of a text is checked before more is built, so that a late
/// fault wastes little memory.
const CONTAINERS_ON_TRUST: usize = 1 << 17;

/// A shorter text makes too few containers to be worth pausing the collector for.
const SHORTEST_PAUSED: usize = 512;

/// A value that has been parsed.
pub struct Built<'py> {
    pub value: Bound<'py, PyAny>,
    /// The position after it.
    pub end: usize,
    /// The digits of its longest integer, if that is too long for 64 bits.
    pub longest_integer: usize,
}

impl Workspace {
    /// The value that starts at `start`, or why there is none.
    pub fn value_at<'py>(
        &mut self,
        py: Python<'py>,
        text: Text<'_>,
        start: usize,
        limits: Limits,
    ) -> FfiResult<Result<Built<'py>, Error>> {
        let _pause = (text.len() - start > SHORTEST_PAUSED).then(|| CollectorPause::new(py));
        self.words.start(text.len() - start);
        let built = self.with_builder(
            py,
            #[inline(always)]
            |builder| {
                (builder.unchecked, builder.limits) = (Some((text, start)), limits);
                let end = with_units!(text, |units| json::parse_value(units, start, builder));
                let end = end.map_err(|error| builder.late_fault.unwrap_or(error))?;
                let value = builder.take().ok_or_else(|| ErrorKind::ExpectedValue.at(start))?;
                Ok(Built { value, end, longest_integer: builder.longest_integer })
            },
        );
        self.words.clear(py);
        match built {
            Err(Error { kind: ErrorKind::OutOfMemory, .. }) => Err(ErrorSet),
            built => Ok(built),
        }
    }

    /// What `read` makes of `text` with a builder, if anything.
    pub fn value_by<'py, T>(
        &mut self,
        py: Python<'py>,
        text: Text<'_>,
        read: impl FnOnce(&mut Builder<'py, '_, '_>) -> Option<T>,
    ) -> FfiResult<Option<T>> {
        let _pause = (text.len() > SHORTEST_PAUSED).then(|| CollectorPause::new(py));
        let value = self.with_builder(py, read);
        if value.is_none() && PyErr::occurred(py) { Err(ErrorSet) } else { Ok(value) }
    }

    /// Lends `work` a builder with an empty stack.
    pub(super) fn with_builder<'py, 't, T>(
        &mut self,
        py: Python<'py>,
        work: impl FnOnce(&mut Builder<'py, 't, '_>) -> T,
    ) -> T {
        self.keys.misses = 0;
        let result = work(&mut Builder {
            py,
            workspace: self,
            limits: Limits::NONE,
            containers: 0,
            longest_integer: 0,
            unchecked: None,
            late_fault: None,
        });
        while let Some(part) = self.stack.pop() {
            part.drop_ref(py);
        }
        if self.stack.capacity() > KEPT_STACK {
            self.stack = Vec::new();
        }
        result
    }
}

/// A stack machine that makes Python values.
pub struct Builder<'py, 't, 'w> {
    pub py: Python<'py>,
    workspace: &'w mut Workspace,
    limits: Limits,
    containers: usize,
    longest_integer: usize,
    /// The text being read, and where its value starts.
    unchecked: Option<(Text<'t>, usize)>,
    late_fault: Option<Error>,
}

impl<'py> Builder<'py, '_, '_> {
    /// Adds a finished value, or a key.
    #[inline(always)]
    pub fn push(&mut self, value: Bound<'py, PyAny>) -> Flow {
        json::try_push(&mut self.workspace.stack, value.unbind())
    }

    /// Adds a key that has no escapes left to undo.
    pub fn decoded_key(&mut self, key: Text<'_>) -> Flow {
        if let Text::Latin1(bytes) = key
            && bytes.last() != Some(&0)
            && let Some(ascii) = Ascii::new(bytes)
        {
            return self.key(ascii.into());
        }
        self.push(cpython::string(self.py, key)?.into_any())
    }

    /// The value that was finished last.
    pub fn last(&self) -> Option<&Bound<'py, PyAny>> {
        Some(self.workspace.stack.last()?.bind(self.py))
    }

    /// Removes the value that was finished last.
    pub fn take(&mut self) -> Option<Bound<'py, PyAny>> {
        self.workspace.stack.pop().map(|value| value.into_bound(self.py))
    }

    #[cold]
    fn check_the_rest(&mut self) -> Flow {
        let Some((text, start)) = self.unchecked.take() else { return Ok(()) };
        self.late_fault =
            with_units!(text, |units| json::parse_value(units, start, &mut Checker(self.limits))).err();
        self.late_fault.map_or(Ok(()), |fault| Err(fault.kind))
    }
}

impl Sink for Builder<'_, '_, '_> {
    #[inline(always)]
    fn constant(&mut self, constant: Constant, _: usize) -> Flow {
        self.push(scalars::constant(self.py, constant)?)
    }

    #[inline(always)]
    fn number<U: Unit>(&mut self, text: &[U], number: RawNumber) -> Flow {
        if !number.is_integer() {
            if let Some(float) = number.to_f64(text) {
                return self.push(cpython::float(self.py, float)?);
            }
        } else if let Some(integer) = number.to_i64() {
            let integer = self.workspace.integers.get(self.py, integer)?;
            return self.push(integer);
        }
        self.limits.check_digits(number.integer_digits())?;
        self.longest_integer = self.longest_integer.max(number.integer_digits());
        self.push(scalars::long_number(self.py, U::text(number.literal(text)), number.is_integer())?)
    }

    #[inline(always)]
    fn string<U: Unit>(&mut self, string: ScannedString<'_, U>) -> Flow {
        if let Some(word) = self.workspace.words.get(self.py, string) {
            return self.push(word?);
        }
        self.push(scalars::string(self.py, string)?.into_any())
    }

    #[inline(always)]
    fn key<U: Unit>(&mut self, key: ScannedString<'_, U>) -> Flow {
        let key = self.workspace.keys.get(self.py, key)?;
        self.push(key.into_any())
    }

    fn open(&mut self, _: usize, _: bool) -> Flow<usize> {
        self.containers += 1;
        if self.containers == CONTAINERS_ON_TRUST {
            self.check_the_rest()?;
        }
        Ok(self.workspace.stack.len())
    }

    #[inline(always)]
    fn close_array(&mut self, mark: usize) -> Flow {
        let list = cpython::list_from_stack(self.py, &mut self.workspace.stack, mark)?;
        self.push(list.into_any())
    }

    #[inline(always)]
    fn close_object(&mut self, mark: usize) -> Flow {
        let Workspace { shapes, stack, .. } = self.workspace;
        let dict = shapes.dict(self.py, stack, mark)?;
        self.push(dict.into_any())
    }
}
