//! Paths as Python has them: a tuple of keys and indexes.

use fastcoerce_core::json::Limits;
use fastcoerce_core::template::{self, Path, Rules, Scope, Step, Term};
use pyo3::exceptions::PyOverflowError;
use pyo3::prelude::*;
use pyo3::types::{PyInt, PyList, PyString};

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
        Ok(Step::Computed {
            by: Box::new(Term::Path(Path { steps, bounds: Box::default(), is_read_into: false })),
            may_be_key: false,
        })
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

/// With `keeps_inner`, a step that a plain path gives is that path. Any other that is computed is `None`.
fn steps_to_python<'py>(
    py: Python<'py>,
    steps: &[Step<Py<PyAny>>],
    keeps_inner: bool,
) -> FfiResult<Object<'py>> {
    let each = steps.iter().map(|step| match step {
        Step::Field(name) => name.into_py(py),
        Step::Index(index) => index.into_py(py),
        Step::FromEnd(count) => cpython::integer(py, i64::try_from(*count).map_or(i64::MIN, |count| -count)),
        Step::Computed { by, .. } if keeps_inner => {
            by.path().map(|path| steps_to_python(py, &path.steps, true)).transpose()?.into_py(py)
        }
        Step::Computed { .. } | Step::Each => Ok(py.None().into_bound(py)),
    });
    calls::tuple(&each.collect::<FfiResult<Vec<_>>>()?.into_py(py)?)
}

/// A tuple with a `Reference` for each path, which comes with its parameter and whether it has a default.
pub fn references<'a, 'py>(
    py: Python<'py>,
    paths: impl Iterator<Item = (Option<&'a str>, (&'a Path<Py<PyAny>>, bool))>,
) -> FfiResult<Object<'py>> {
    let found = cpython::dict(py)?;
    for (parameter, (path, is_optional)) in paths {
        let reference = Class::Reference
            .record(py, (parameter, steps_to_python(py, &path.steps, false)?, is_optional))?;
        calls::set_item(&found, &reference, &reference)?;
    }
    calls::tuple(&found)
}

/// The path that all of `text` spells, as in a template, or `None`.
#[pyfunction]
pub fn split_path<'py>(text: &Bound<'py, PyString>) -> PyResult<Option<Object<'py>>> {
    let (python, source) = (ThisPython::new(text.py()), cpython::text(text)?);
    let path = template::whole_path(source, &python).map(|path| path.compile(source, &python)).transpose()?;
    let is_plain = |path: &Path<_>| {
        path.steps
            .iter()
            .all(|step| !matches!(step, Step::Computed { by, .. } if !matches!(**by, Term::Path(_))))
    };
    Ok(path.filter(is_plain).map(|path| steps_to_python(text.py(), &path.steps, true)).transpose()?)
}

/// What a template finds at one key or index of `holder`, which is called `name`. Raises `Error` if that is nothing.
#[pyfunction]
pub fn follow<'py>(
    name: &Bound<'py, PyString>,
    holder: &Object<'py>,
    step: Object<'py>,
) -> PyResult<Object<'py>> {
    let (py, context) = (name.py(), cpython::dict(name.py())?);
    calls::set_item(&context, name, holder)?;
    let (root, own) = (cpython::text(name)?.to_utf8(), calls::str(&step)?);
    let (step, own) = (plain_step(step)?, cpython::text(&own)?.to_utf8());
    let source =
        if matches!(step, Step::Field(_)) { format!("{root}.{own}") } else { format!("{root}[{own}]") };
    let steps = [Step::Field(name.clone().into_any().unbind()), step].into();
    let path = Path { steps, bounds: [0, root.len(), source.len()].into(), is_read_into: false };
    let scope = PyScope::new(&context, Limits::DEFAULT.size, Rules::Steps);
    if let Ok(found) = scope.walk(&path.steps)? {
        return Ok(found.into_object(py)?);
    }
    let miss = template::miss(&scope, source.as_str().into(), &path)?;
    Err(Class::Error.exception(py, &miss.map(|miss| miss.to_string()).unwrap_or_default(), &[]))
}

/// The names of the fields that a dataclass, a pydantic model or a named tuple declares, or `None`.
#[pyfunction]
pub fn record_fields<'py>(value: &Object<'py>) -> PyResult<Option<Bound<'py, PyList>>> {
    Ok(records::field_names(value)?)
}
