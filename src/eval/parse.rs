//! Guarded parsing: a string either is JSON, or is left alone.

use std::ops::Range;

use fastcoerce_core::json::guard::{Outline, outline};
use fastcoerce_core::json::{self, Error, ErrorKind, Limits, MAX_DEPTH, Problem};
use fastcoerce_core::text::Text;
use fastcoerce_core::with_units;
use pyo3::prelude::*;
use pyo3::types::PyString;

use crate::cache;
use crate::cache::documents::{self, BatchTexts, Document, PathReader, Scanned};
use crate::cpython::interpreter::limits_for;
use crate::cpython::{self, FfiResult};
use crate::errors::{Warning, WarningMode};

/// How one call reads strings as JSON.
#[derive(Clone, Copy)]
pub struct JsonGuard<'a> {
    pub max_size: usize,
    pub warnings: WarningMode,
    pub batch: Option<&'a BatchTexts>,
}

impl JsonGuard<'_> {
    /// One that logs its warnings.
    pub const fn new(max_size: usize) -> Self {
        Self { max_size, warnings: WarningMode::Log, batch: None }
    }

    /// Whether a stripped text is small enough to read. Warns if not.
    pub fn admits(&self, py: Python<'_>, stripped: Text<'_>) -> FfiResult<bool> {
        if stripped.len() <= self.max_size {
            return Ok(true);
        }
        let problem = Problem::TooLarge { len: stripped.len(), limit: self.max_size };
        self.warnings.warn(py, &Warning::NotParsed(problem)).map(|()| false)
    }

    /// The limits on reading `text`.
    pub fn limits(&self, py: Python<'_>, text: Text<'_>) -> FfiResult<Limits> {
        limits_for(py, text.len(), self.max_size)
    }

    /// Applies the guard. Gives the stripped span and whether it is a container, if it may parse.
    fn screen(&self, py: Python<'_>, text: Text<'_>) -> FfiResult<Option<(Range<usize>, Outline)>> {
        let span = text.stripped_span();
        let stripped = text.slice(span.clone());
        if span.is_empty() || !self.admits(py, stripped)? {
            return Ok(None);
        }
        match outline(stripped) {
            Outline::NotJson => Ok(None),
            Outline::Unclosed => self.refuse_unclosed(py, stripped).map(|()| None),
            outline => Ok(Some((span, outline))),
        }
    }

    /// It fails either way; this only finds out whether depth is why.
    #[inline(never)]
    fn refuse_unclosed(&self, py: Python<'_>, stripped: Text<'_>) -> FfiResult<()> {
        if stripped.len() <= MAX_DEPTH {
            return Ok(());
        }
        let limits = self.limits(py, stripped)?;
        with_units!(stripped, |units| json::validate(units, limits))
            .or_else(|error| self.warn_if_too_deep(py, error))
    }

    fn warn_if_too_deep(&self, py: Python<'_>, error: Error) -> FfiResult<()> {
        if error.kind == ErrorKind::TooDeep { self.warnings.warn(py, &Warning::TooDeep) } else { Ok(()) }
    }

    /// The value that `string` holds, if it is JSON.
    pub fn any_value<'py>(&self, string: &Bound<'py, PyString>) -> FfiResult<Option<Bound<'py, PyAny>>> {
        let (py, text) = (string.py(), cpython::text(string)?);
        match self.screen(py, text)? {
            Some((span, Outline::Container)) => self.whole_container(string, span),
            Some((span, _)) if !is_near_miss(text.slice(span.clone())) => {
                cache::whole_value(py, text.slice(span), self.limits(py, text)?)
            }
            _ => Ok(None),
        }
    }

    /// The dict or list that `string` holds, if it does.
    #[inline(always)]
    pub fn container<'py>(&self, string: &Bound<'py, PyString>) -> FfiResult<Option<Bound<'py, PyAny>>> {
        let text = cpython::text(string)?;
        if text.byte_at(0).is_ascii_alphanumeric() && text.len() <= self.max_size {
            return Ok(None);
        }
        self.guarded_container(string, text)
    }

    #[inline(never)]
    fn guarded_container<'py>(
        &self,
        string: &Bound<'py, PyString>,
        text: Text<'_>,
    ) -> FfiResult<Option<Bound<'py, PyAny>>> {
        if let Some(scanned) = self.batch.and_then(|batch| batch.find(string)) {
            return scanned.span().map_or(Ok(None), |span| self.whole_container(string, span));
        }
        let (span, value) = match self.screen(string.py(), text)? {
            Some((span, Outline::Container)) => (span.clone(), self.whole_container(string, span)?),
            _ => (0..0, None),
        };
        if let Some(batch) = self.batch {
            batch.insert(
                string,
                text.len(),
                if value.is_some() { Scanned::Parsed(span) } else { Scanned::Refused },
            );
        }
        Ok(value)
    }

    /// Opens `string` for path reads, if it holds an object or an array.
    pub fn reader(&self, string: &Bound<'_, PyString>) -> FfiResult<Option<PathReader>> {
        let (py, text) = (string.py(), cpython::text(string)?);
        let span = match self.batch.and_then(|batch| batch.find(string)) {
            Some(Scanned::Refused) => return Ok(None),
            Some(Scanned::Opened(reader)) => return Ok(Some(reader)),
            Some(Scanned::Parsed(span)) => Some(span),
            None => self
                .screen(py, text)?
                .filter(|(_, outline)| *outline == Outline::Container)
                .map(|(span, _)| span),
        };
        let reader = match span.map(|span| PathReader::open(string, span)).transpose()? {
            Some(Err(error)) => self.warn_if_too_deep(py, error).map(|()| None)?,
            opened => opened.and_then(Result::ok),
        };
        if let Some(batch) = self.batch {
            batch.insert(string, text.len(), reader.clone().map_or(Scanned::Refused, Scanned::Opened));
        }
        Ok(reader)
    }

    #[inline(never)]
    fn whole_container<'py>(
        &self,
        string: &Bound<'py, PyString>,
        span: Range<usize>,
    ) -> FfiResult<Option<Bound<'py, PyAny>>> {
        let py = string.py();
        let cacheable = Document::is_cacheable(string, span.len());
        if cacheable && let Some(document) = Document::find(string)? {
            return document.whole(py).map(Some);
        }
        let stripped = cpython::text(string)?.slice(span.clone());
        match cache::value_at(py, stripped, 0, self.limits(py, stripped)?)? {
            Ok(built) if built.end == span.len() => {
                if cacheable {
                    documents::note_parsed(string, span, built.longest_integer)?;
                }
                Ok(Some(built.value))
            }
            Ok(_) => Ok(None),
            Err(error) => self.warn_if_too_deep(py, error).map(|()| None),
        }
    }
}

/// Whether a text that starts as a number or a keyword does is none. Most are prose or dates, and
/// are refused without building anything.
#[inline(always)]
pub fn is_near_miss(stripped: Text<'_>) -> bool {
    stripped.byte_at(0) != b'"' && with_units!(stripped, |units| !json::is_bare_scalar(units))
}
