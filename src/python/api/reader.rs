//! What `Parser` and `Toolbox` are built on: a schema or a class, and the ways to get its value.

use pyo3::prelude::*;
use pyo3::{PyTraverseError, PyVisit};

use super::class::{PyClass, Validator};
use super::coercer::{Coercer, change_records, undecodable};
use super::reply_text::decoded;
use super::source;
use crate::json::Problem;
use crate::python::cache::{coerced_text, to_python, with_snapshot};
use crate::python::convert::from_python::Snapshot;
use crate::python::cpython::into_py::IntoPy;
use crate::python::cpython::{self, FfiResult};
use crate::python::errors::coercion_error;
use crate::response::Response;
use crate::schema::{Class, CoercionError, Extracted, Parser};

type Object<'py> = Bound<'py, PyAny>;
type Found<'a> = FfiResult<Result<Extracted<'a>, Box<CoercionError>>>;

/// What a value is to be made of.
#[derive(Clone, Copy)]
pub enum Input<'i, 'py> {
    /// Text, a response or plain data.
    Reply(&'i Object<'py>),
    /// With whether its events must have ended.
    Response(&'i Response, bool),
    Arguments(&'i Object<'py>),
}

/// Makes values of one schema, and with a `validator` instances of its class.
#[pyclass(frozen, module = "fastcoerce")]
pub struct Reader {
    #[pyo3(get)]
    pub(super) coercer: Py<Coercer>,
    validator: Option<Validator>,
    pub(super) reasoning_open: bool,
}

#[pymethods]
impl Reader {
    #[new]
    fn new(coercer: Py<Coercer>, validator: Option<Validator>, reasoning_open: bool) -> Self {
        Self { coercer, validator, reasoning_open }
    }

    /// Return the value of a reply, or raise `CoercionError`.
    fn parse<'py>(&self, reply: &Object<'py>) -> PyResult<Object<'py>> {
        self.read(reply.py(), Input::Reply(reply), false)
    }

    /// The same, as a tuple of the value, its changes, its repairs and its undeclared keys.
    fn explain<'py>(&self, reply: &Object<'py>) -> PyResult<Object<'py>> {
        self.read(reply.py(), Input::Reply(reply), true)
    }

    /// The same tuple for the arguments of a call.
    fn explain_arguments<'py>(&self, arguments: &Object<'py>) -> PyResult<Object<'py>> {
        self.read(arguments.py(), Input::Arguments(arguments), true)
    }

    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        self.validator
            .iter()
            .flat_map(|validator| [&validator.validate, &validator.faults])
            .try_for_each(|part| visit.call(part))
    }
}

impl Reader {
    pub(super) fn read<'py>(
        &self,
        py: Python<'py>,
        input: Input<'_, 'py>,
        explains: bool,
    ) -> PyResult<Object<'py>> {
        let (core, class) =
            (self.coercer.get().core(), self.validator.as_ref().map(|validator| PyClass::new(py, validator)));
        let given = match input {
            Input::Reply(given) | Input::Arguments(given) => {
                decoded(given)?.map_err(|problem| coercion_error(py, &undecodable(&problem)))?
            }
            Input::Response(..) => py.None().into_bound(py),
        };
        let (text, limit) = (cpython::text_of(given.as_borrowed())?, core.options.limits.size);
        let mut whole = None;
        if matches!(input, Input::Reply(_))
            && text.is_none_or(|text| Problem::check_size(text, limit).is_err())
        {
            let mut response = Response::new(limit);
            text.inspect(|&text| response.add_text(text));
            let is_response = text.is_some()
                || given.is_none()
                || source::read(&given, |source| response.read(source).is_some())?;
            whole = is_response.then_some(response);
        }
        Ok(with_snapshot(py, |snapshot| {
            let parser = Parser {
                coercer: core,
                class: class.as_ref().map(|class| class as &dyn Class),
                reasoning_open: self.reasoning_open,
            };
            let found = match (whole.as_ref().map_or(input, |whole| Input::Response(whole, true)), text) {
                (Input::Response(response, require_end), _) => {
                    response.value(parser, snapshot.arena, require_end)
                }
                (Input::Arguments(_), Some(text)) => parser.arguments(snapshot.arena, text),
                (_, Some(text)) => {
                    if !(explains || class.is_some() || self.reasoning_open)
                        && let Some(Ok(value)) = coerced_text(snapshot, core, text, true)?
                    {
                        return Ok(value);
                    }
                    parser.extract(snapshot.arena, text)
                }
                (_, None) => from_data(snapshot, parser, &given, matches!(input, Input::Arguments(_)))?,
            };
            class.as_ref().map(PyClass::raise_crash).transpose()?;
            let found = found.map_err(|error| coercion_error(py, &error))?;
            let instance =
                class.as_ref().map(|class| class.instance(found.value).expect("the class has accepted it"));
            let value = instance.map_or_else(|| to_python(snapshot, found.value), Ok)?;
            if !explains {
                return Ok(value);
            }
            let (undeclared, pointers) = core.undeclared(snapshot.arena, found.value);
            let undeclared: Vec<_> = undeclared.into_iter().map(|id| pointers.spell(id)).collect();
            let changes = change_records(snapshot, found.original(), found.value)?;
            (value, changes, found.repairs.names().collect::<Vec<_>>(), undeclared).into_py(py)
        })?)
    }
}

fn from_data<'a, 'py>(
    snapshot: Snapshot<'a, 'py>,
    parser: Parser<'a>,
    data: &Object<'py>,
    is_call: bool,
) -> Found<'a> {
    Ok(match snapshot.take(data, true)? {
        Ok(node) if is_call => parser.call(snapshot.arena, node),
        Ok(node) => parser.data(snapshot.arena, node),
        Err(not_json) => Err(Box::new(not_json.into())),
    })
}
