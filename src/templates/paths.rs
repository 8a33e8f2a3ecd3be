//! The path language for conditions and pipelines. In Python, a path is a tuple of keys, indexes, and paths to an index.

use fastcoerce_core::json::Limits;
use fastcoerce_core::template::{self, Language, Path, Rules, Scope, Step};
use fastcoerce_core::text::Text;
use pyo3::exceptions::PyOverflowError;
use pyo3::prelude::*;
use pyo3::types::{PyInt, PyList, PyString};

use crate::cache::templates;
use crate::cpython::interpreter::ThisPython;
use crate::cpython::into_py::IntoPy;
use crate::cpython::{self, FfiResult, TryCast, calls};
use crate::errors::Class;
use crate::eval::{PyScope, records};

type Object<'py> = Bound<'py, PyAny>;
type Steps = Box<[Step<Py<PyAny>>]>;

pub fn steps_from_python(steps: &Object<'_>) -> PyResult<Steps> {
    let step_of = |step: Object<'_>| {
        if step.is_instance_of::<PyString>() || step.is_instance_of::<PyInt>() {
            return plain_step(step);
        }
        let steps = calls::list(&step)?.iter().map(plain_step).collect::<PyResult<_>>()?;
        Ok(Step::Indirect(Box::new(Path { steps, bounds: Box::default() })))
    };
    calls::list(steps)?.iter().map(step_of).collect()
}

fn plain_step(step: Object<'_>) -> PyResult<Step<Py<PyAny>>> {
    let Some(index) = step.as_a::<PyInt>() else {
        return Ok(Step::Field(step.cast_into::<PyString>()?.into_any().unbind()));
    };
    let index =
        cpython::integer_value(index).ok_or_else(|| PyOverflowError::new_err("the index is out of range"))?;
    let distance = usize::try_from(index.unsigned_abs()).unwrap_or(usize::MAX);
    Ok(if index < 0 { Step::FromEnd(distance) } else { Step::Index(distance) })
}

fn steps_to_python<'py>(py: Python<'py>, steps: &[Step<Py<PyAny>>]) -> FfiResult<Object<'py>> {
    let each = steps.iter().map(|step| match step {
        Step::Field(name) => name.into_py(py),
        Step::Index(index) => index.into_py(py),
        Step::FromEnd(count) => {
            Ok(cpython::integer(py, i64::try_from(*count).map_or(i64::MIN, |count| -count))?)
        }
        Step::Indirect(path) => steps_to_python(py, &path.steps),
    });
    calls::tuple(&each.collect::<FfiResult<Vec<_>>>()?.into_py(py)?)
}

/// The path that all of `text` spells, as in a template, or `None`.
#[pyfunction]
pub fn split_path<'py>(text: &Bound<'py, PyString>) -> PyResult<Option<Object<'py>>> {
    let (python, source) = (ThisPython(text.py()), cpython::text(text)?);
    let path = template::whole_path(source, &python).map(|path| path.compile(source, &python)).transpose()?;
    Ok(path.map(|path| steps_to_python(text.py(), &path.steps)).transpose()?)
}

/// Each path that the template `text` reads.
#[pyfunction]
pub fn template_paths<'py>(text: &Bound<'py, PyString>) -> PyResult<Object<'py>> {
    let (py, template) = (text.py(), templates::compile(text, Language::Extended)?);
    Ok(template
        .paths()
        .map(|path| steps_to_python(py, &path.steps))
        .collect::<FfiResult<Vec<_>>>()?
        .into_py(py)?)
}

/// What a template finds at the path `steps` in `context`. Raises `Error`, with the reason, if that is nothing.
#[pyfunction]
pub fn follow<'py>(context: &Object<'py>, steps: &Object<'py>) -> PyResult<Object<'py>> {
    let (py, steps) = (context.py(), steps_from_python(steps)?);
    let scope = PyScope::new(context, Limits::DEFAULT.size, Rules::Steps);
    if let Ok(found) = scope.walk(&steps)? {
        return Ok(found.into_object(py)?);
    }
    let mut source = String::new();
    let path = spelled(&scope, steps, &mut source)?;
    let miss = template::miss(&scope, Text::from_utf8(source.as_bytes()), &path)?;
    Err(Class::Error.exception(py, &miss.map(|miss| miss.to_string()).unwrap_or_default(), &[]))
}

/// The path of `steps`, whose spelling is appended to `source`.
fn spelled(scope: &PyScope<'_, '_>, mut steps: Steps, source: &mut String) -> FfiResult<Path<Py<PyAny>>> {
    let mut bounds = vec![source.len()];
    for step in &mut steps {
        let piece = match step {
            Step::Field(key) => {
                format!("{}{}", if bounds.len() > 1 { "." } else { "" }, scope.text(key)?.to_utf8())
            }
            Step::Index(index) => format!("[{index}]"),
            Step::FromEnd(count) => format!("[-{count}]"),
            Step::Indirect(path) => {
                source.push('[');
                **path = spelled(scope, std::mem::take(&mut path.steps), source)?;
                "]".into()
            }
        };
        source.push_str(&piece);
        bounds.push(source.len());
    }
    Ok(Path { steps, bounds: bounds.into() })
}

/// The names of the fields that a dataclass, a pydantic model or a named tuple declares, or `None`.
#[pyfunction]
pub fn record_fields<'py>(value: &Object<'py>) -> PyResult<Option<Bound<'py, PyList>>> {
    Ok(records::field_names(value)?)
}
