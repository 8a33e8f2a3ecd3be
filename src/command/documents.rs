//! What the commands do to one document, from text to text, so that every number keeps its digits.
//!
//! Each text but a reply has been checked to be JSON.

use std::cell::RefCell;

use fastcoerce_core::json::writer::{Style, Writer};
use fastcoerce_core::json::{Limits, Problem};
use fastcoerce_core::schema::{Parser, extract_any};
use fastcoerce_core::template::{
    self, Condition, Item, JsonCompiler, JsonParams, JsonScope, Language, Mode, Place, Purpose, Scope,
    Signals, Template, Unfolder,
};
use fastcoerce_core::text::buffer::TextBuffer;
use fastcoerce_core::text::{OwnedText, Text};
use fastcoerce_core::value::{self, Kind, Member, Node};
use pyo3::prelude::*;
use pyo3::types::PyString;

use crate::cache::with_snapshot;
use crate::coercer::Coercer;
use crate::coercer::reports::change_records;
use crate::convert::from_python::Snapshot;
use crate::cpython::interpreter::ThisPython;
use crate::cpython::into_py::IntoPy;
use crate::cpython::{self, ErrorSet, FfiResult};
use crate::errors::{Class, coercion_error};
use crate::eval::filters::Detached;

type Str<'py> = Bound<'py, PyString>;

fn parse<'a>(snapshot: Snapshot<'a, '_>, text: &'a Str<'_>) -> FfiResult<&'a Node<'a>> {
    let text = cpython::text(text)?.content();
    value::parse(snapshot.arena, text, Limits::NONE)
        .map_err(|error| Class::Error.exception(snapshot.py, &Problem::at(text, error), &[]).into())
}

/// Lends `work` a scope of `context` alone.
fn with_scope<'a, T>(
    snapshot: Snapshot<'a, '_>,
    context: &'a Node<'a>,
    max_size: usize,
    work: impl FnOnce(JsonScope<'_, 'a, 'a>) -> T,
) -> T {
    let unfolder = &Unfolder::new(snapshot.arena, Limits { size: max_size, ..Limits::DEFAULT });
    work(JsonScope {
        context,
        shared: unfolder,
        row: unfolder,
        item: None,
        buffer: &RefCell::default(),
        filters: Some(&Detached(None)),
    })
}

/// The value at `path`, as one line. Raises `Error` if there is none.
#[pyfunction]
pub fn parse_text<'py>(text: &Str<'py>, path: &Str<'py>, max_size: usize) -> PyResult<Bound<'py, PyAny>> {
    let py = text.py();
    let (source, path) = template::path_from_root(cpython::text(path)?, &ThisPython::new(py));
    let Ok(path) = path.compile(source.text(), &JsonCompiler(&ThisPython::new(py)));
    Ok(with_snapshot(py, |snapshot| {
        let root = Member { key: "_".into(), key_handle: None, value: parse(snapshot, text)? };
        let context = Node::alloc(snapshot.arena, Kind::Object(snapshot.arena.copy(&[root])));
        with_scope(snapshot, context, max_size, |scope| {
            if let Ok(found) = scope.walk(&path.steps)? {
                return found.to_text(Style::FILE)?.text().into_py(py);
            }
            let reason = template::miss(&scope, source.text(), &path)?.map(|miss| miss.to_string());
            Err(Class::Error.exception(py, &reason.unwrap_or_default(), &[]).into())
        })
    })?)
}

/// The parameters as one line, or as a line for each of `items` that meets the `condition`. Raises `TemplateError`.
#[pyfunction]
pub fn render_text<'py>(
    params: &Str<'py>,
    context: &Str<'py>,
    items: Option<&Str<'py>>,
    condition: Option<&Str<'py>>,
    max_size: usize,
) -> PyResult<Bound<'py, PyAny>> {
    let py = params.py();
    let compiler = JsonCompiler(&ThisPython::new(py));
    Ok(with_snapshot(py, |snapshot| {
        let params = JsonParams::new(parse(snapshot, params)?, Signals::NONE, &compiler, Style::FILE)?;
        let condition = condition.map(cpython::text).transpose()?.map(|text| Condition::new(text, &compiler));
        let condition = condition.map(|Ok(condition)| condition).transpose()?;
        with_scope(snapshot, parse(snapshot, context)?, max_size, |scope| {
            let mut out = TextBuffer::default();
            let Some(items) = items else {
                params.write(&mut out, &scope, None)?;
                return out.push_ascii("\n").map_err(ErrorSet::from).and_then(|()| out.text().into_py(py));
            };
            let source = OwnedText::new(cpython::text(items)?.content());
            let (mut value, mut template) =
                (Node::alloc(snapshot.arena, Kind::Text(snapshot.arena.text(source.text()))), None);
            if template::is_items_template(source.text(), compiler.0) {
                let Ok(lone) = Template::new(
                    source.clone(),
                    source.text(),
                    (Language::Extended, Purpose::Text),
                    &compiler,
                );
                lone.check(source.text(), compiler.0).map_err(|reason| Place::ITEMS.error(*reason))?;
                value = template.insert(lone).resolve(&scope, &Mode::Raw, Place::ITEMS)?;
            }
            for (index, item) in
                template::item_list(&scope, value, template.as_ref())?.items().iter().enumerate()
            {
                py.check_signals()?;
                let item = Some((Text::from("item"), Item::Node(item), index));
                let scope = &JsonScope { item, ..scope };
                if condition.as_ref().map_or(Ok(true), |condition| condition.holds(scope, Some(index)))? {
                    params.write(&mut out, scope, Some(index))?;
                    out.push_ascii("\n")?;
                }
            }
            out.text().into_py(py)
        })
    })?)
}

/// The coerced arguments as one line, and with `explain` their `Change`s. Raises `CoercionError`.
#[pyfunction]
pub fn coerce_text<'py>(coercer: &Coercer, text: &Str<'py>, explain: bool) -> PyResult<Bound<'py, PyAny>> {
    let py = text.py();
    Ok(with_snapshot(py, |snapshot| {
        let core = coercer.core_for_text();
        let before = parse(snapshot, text)?;
        let after =
            core.coerce_parsed(snapshot.arena, before).map_err(|refusal| coercion_error(py, &refusal))?;
        let changes = change_records(snapshot, if explain { before } else { after }, after)?;
        (after.to_text(Style::FILE)?.text(), changes).into_py(py)
    })?)
}

/// The value of a reply, or with `all` each of them, a line each. Raises `Error`.
#[pyfunction]
pub fn extract_text<'py>(
    coercer: Option<&Coercer>,
    text: &Str<'py>,
    all: bool,
) -> PyResult<Bound<'py, PyAny>> {
    let (py, text) = (text.py(), cpython::text(text)?);
    Ok(with_snapshot(py, |snapshot| {
        let values = match coercer.map(|coercer| Parser::from(coercer.core_for_text())) {
            Some(core) if all => core.extract_all(snapshot.arena, text).map(|list| list.items().to_vec()),
            Some(core) => core.extract(snapshot.arena, text).map(|found| vec![found.value]),
            None => extract_any(snapshot.arena, text, Limits::DEFAULT, all),
        };
        let mut out = TextBuffer::default();
        for value in values.map_err(|refusal| Class::Error.exception(py, &refusal.in_one_line(), &[]))? {
            value.write(&mut Writer::new(&mut out, Style::FILE))?;
            out.push_ascii("\n")?;
        }
        out.text().into_py(py)
    })?)
}
