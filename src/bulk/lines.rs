//! The jobs over JSON Lines. `fastcoerce.bulk` opens their files.

#![expect(
    clippy::disallowed_methods,
    reason = "`FromPyObject` reads our own records, which runs no Python code"
)]

use fastcoerce_core::bulk::{
    CoerceJob, Destination, Job, LinesOptions, Recorder, RenderJob, RowPath, Summary, run_lines,
};
use fastcoerce_core::json::writer::Style;
use fastcoerce_core::json::{Limits, Problem};
use fastcoerce_core::template::{self, Declared, JsonCompiler, JsonParams, Signals, Step};
use fastcoerce_core::text::buffer::TextBuffer;
use fastcoerce_core::text::{OwnedText, Text};
use fastcoerce_core::value::{self, Arena, Node};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::io::{PyDestination, PyHost, PyInput, transcoded};
use crate::cache::with_snapshot;
use crate::convert::to_json::to_json;
use crate::cpython::interpreter::{ThisPython, is_mapping};
use crate::cpython::into_py::IntoPy;
use crate::cpython::{self, FfiResult, TryCast, calls};
use crate::errors::{Class, job_error, template_error};
use crate::eval::filters::{Detached, Filters};
use crate::params::Params;
use crate::parser::Parser;
use crate::templates::condition::Condition;

/// Where a job reads and writes, and how.
#[derive(FromPyObject)]
pub struct Files {
    read: Py<PyAny>,
    transcode: Py<PyAny>,
    rows: PyDestination,
    rejects: Option<PyDestination>,
    report: Option<Py<PyAny>>,
    progress: Option<Py<PyAny>>,
    compact: bool,
    pub jobs: usize,
    max_size: usize,
}

/// The rows written, rejected and changed; the last line that was dealt with; and what stopped the job, if anything.
pub type JobEnd = (usize, usize, usize, usize, Option<PyErr>);

impl Files {
    pub fn style(&self) -> Style {
        Style { compact: self.compact, ..Style::FILE }
    }

    pub fn run<M: Default + Send>(
        mut self,
        py: Python<'_>,
        job: &dyn Job<M>,
        recorder: &mut (dyn Recorder<M> + Send),
        for_rows: Class,
    ) -> JobEnd {
        let style = self.style();
        let (Summary { written, rejected, changed, line }, outcome) = py.detach(|| {
            let options = LinesOptions {
                source: Box::new(PyInput(&self.read)),
                transcode: &|bytes, is_last| transcoded(&self.transcode, bytes, is_last),
                rows: &mut self.rows,
                rejects: self.rejects.as_mut().map(|file| file as &mut dyn Destination),
                host: &mut PyHost { report: self.report.as_ref(), progress: self.progress.as_ref() },
                style,
                max_size: self.max_size,
                jobs: self.jobs,
            };
            run_lines(job, recorder, options)
        });
        (written, rejected, changed, line, outcome.err().map(|error| job_error(py, error, for_rows)))
    }
}

pub fn row_path(py: Python<'_>, path: &str) -> RowPath {
    RowPath::new(path.into(), &JsonCompiler(&ThisPython::new(py)))
}

pub fn kept_fields(py: Python<'_>, keep: &[(String, String)]) -> Vec<(OwnedText, RowPath)> {
    keep.iter().map(|(name, path)| (OwnedText::new(name.as_str()), row_path(py, path))).collect()
}

/// Takes a value from each line, and with a `parser` makes it fit.
#[pyfunction]
#[allow(clippy::needless_pass_by_value)] // PyO3 makes the lists.
pub fn run_coerce(
    py: Python<'_>,
    files: Files,
    parser: Option<&Parser>,
    paths: Vec<String>,
    keep: Vec<(String, String)>,
    extract: bool,
    explain: bool,
) -> JobEnd {
    let job = CoerceJob {
        parser: None,
        paths: paths.iter().map(|path| row_path(py, path)).collect(),
        keep: kept_fields(py, &keep),
        extract,
        explain,
        limits: Limits { size: files.max_size, ..Limits::DEFAULT },
        style: files.style(),
    };
    let Some(parser) = parser else { return files.run(py, &job, &mut (), Class::CoercionError) };
    parser.for_job(true, files.jobs, |parser, jobs| {
        let job = CoerceJob { parser: Some(parser), ..job };
        Files { jobs, ..files }.run(py, &job, &mut (), Class::CoercionError)
    })
}

/// Resolves parameters for each line. They are a `Params` with a mapping as the context, or both are JSON text.
#[pyfunction]
pub fn run_render<'py>(
    mut files: Files,
    params: &Bound<'py, PyAny>,
    context: &Bound<'py, PyAny>,
    alias: &str,
    condition: Option<&Bound<'py, PyAny>>,
) -> PyResult<JobEnd> {
    let (py, prepared) = (params.py(), params.as_a::<Params>().map(Bound::get));
    let source = prepared.map_or_else(|| Ok(params.clone()), |prepared| prepared.source(py))?;
    let types = |name: Text<'_>| prepared.map_or(Declared::Any, |params| params.declared(name));
    let signals = Signals { types: &types, auto_parse: prepared.is_some_and(|params| params.auto_parse) };
    let own = prepared.and_then(|params| params.filters.functions.as_ref());
    let condition = Condition::of_where(condition, own)?;
    let condition = condition.as_ref().map(Py::get);
    let filters = &merged(py, [own, condition.and_then(|condition| condition.filters.functions.as_ref())])?;
    if filters.functions.is_some() {
        // They need the GIL, and may count on the thread that they were called from.
        files.jobs = 1;
    }
    let compiler = &JsonCompiler(&filters.compiler(py));
    Ok(with_snapshot(py, |snapshot| {
        let expression =
            condition.map(|condition| cpython::text(condition.expression.bind(py))).transpose()?;
        let condition = expression
            .map(|text| template::Condition::new(text, compiler))
            .map(|Ok(condition)| condition)
            .transpose()?;
        let source = json_of(&source, "a parameter")?;
        let params = JsonParams::new(parsed(py, snapshot.arena, &source)?, signals, compiler, files.style())?;
        let mut roots = params.roots();
        let paths = condition.iter().flat_map(|condition| condition.term.paths());
        roots.extend(paths.filter_map(|(path, _)| {
            if let Step::Field(root) = &path.steps[0] { Some(root.text()) } else { None }
        }));
        let context = json_of(&named_part(context, roots, alias)?, "the context")?;
        // A limit that the parameters were given holds for the JSON that they read, as it does in `resolve`.
        let own_size = prepared.map(|params| params.max_size).filter(|&size| size != Limits::DEFAULT.size);
        let limits = Limits { size: own_size.unwrap_or(files.max_size), ..Limits::DEFAULT };
        let job = RenderJob {
            params: &params,
            condition: condition.as_ref(),
            filters: &Detached(filters.functions.as_ref()),
            context: parsed(py, snapshot.arena, &context)?,
            alias: alias.into(),
            limits,
        };
        Ok(files.run(py, &job, &mut (), Class::TemplateError))
    })?)
}

/// The filters of the parameters and of their condition.
fn merged(py: Python<'_>, both: [Option<&Py<PyDict>>; 2]) -> PyResult<Filters> {
    let all = cpython::dict(py)?;
    for (name, function) in both.into_iter().flatten().flat_map(|functions| functions.bind(py)) {
        if cpython::dict_get(&all, name.as_unbound())?.is_some_and(|known| !known.is(&function)) {
            return Err(PyValueError::new_err(
                "the parameters and their condition have two filters of one name",
            ));
        }
        calls::set_item(&all, &name, &function)?;
    }
    Filters::new((!all.is_empty()).then_some(all.as_any()))
}

/// Those values of a mapping that the templates name. The others need not be JSON.
fn named_part<'py>(
    context: &Bound<'py, PyAny>,
    roots: Vec<Text<'_>>,
    alias: &str,
) -> FfiResult<Bound<'py, PyAny>> {
    if !is_mapping(context)? {
        return Ok(context.clone());
    }
    let part: Bound<'_, PyDict> = cpython::dict(context.py())?;
    for root in roots.into_iter().filter(|&root| root != alias.into()) {
        let name = root.into_py(context.py())?;
        if calls::contains(context, &name)? {
            calls::set_item(&part, &name, &calls::item(context, &name)?)?;
        }
    }
    Ok(part.into_any())
}

/// The JSON text that `value` is, or has.
fn json_of(value: &Bound<'_, PyAny>, subject: &str) -> FfiResult<TextBuffer> {
    if let Some(text) = cpython::text_of(value.as_borrowed())? {
        let mut copy = TextBuffer::utf8();
        return Ok(copy.push(text.content()).map(|()| copy)?);
    }
    Ok(to_json(value, Style::UNICODE)?.map_err(|fault| template_error(value.py(), subject, &fault))?)
}

fn parsed<'a>(py: Python<'_>, arena: &'a Arena, json: &'a TextBuffer) -> PyResult<&'a Node<'a>> {
    value::parse(arena, json.text(), Limits::NONE)
        .map_err(|error| Class::Error.exception(py, &Problem::at(json.text(), error), &[]))
}
