//! What `Toolbox` is built on: from a response to a `Turn`, each of whose calls has been checked by its tool.

use fastcoerce_core::calls::Settings;
use fastcoerce_core::json::Limits;
use fastcoerce_core::reply::split_reasoning;
use fastcoerce_core::response::tool_name::may_mean;
use fastcoerce_core::response::{Call, CallKind, CheckedCall, Choice, Response, TextCalls};
use fastcoerce_core::text::Text;
use fastcoerce_core::text::buffer::TextBuffer;
use fastcoerce_core::value::Arena;
use foldhash::HashMap;
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use pyo3::{PyTraverseError, PyVisit};

use crate::arguments::MaxSize;
use crate::cache::{whole_value, with_snapshot};
use crate::coercer::reports::refusal_of_text;
use crate::cpython::into_py::IntoPy;
use crate::cpython::{self, FfiResult, calls};
use crate::errors::Class;
use crate::parser::turn::{head, refusal_of_response};
use crate::parser::{Context, Input, Output, Parser};
use crate::streams::response_stream::ResponseStream;

type Object<'py> = Bound<'py, PyAny>;

struct Tool {
    name: String,
    parser: Py<Parser>,
    function: Option<Py<PyAny>>,
    has_schema: bool,
}

/// Reads responses by these tools, each of which is its name, its parser, its function and whether it has a schema.
#[pyclass(frozen, module = "fastcoerce._core")]
pub struct Toolbox {
    tools: Vec<Tool>,
    by_name: HashMap<String, usize>,
    max_size: usize,
    text_calls: bool,
    reasoning_open: bool,
}

#[pymethods]
impl Toolbox {
    #[new]
    #[allow(clippy::type_complexity)]
    fn new(
        tools: Vec<(String, Py<Parser>, Option<Py<PyAny>>, bool)>,
        max_size: MaxSize,
        text_calls: bool,
        reasoning_open: bool,
    ) -> PyResult<Self> {
        let by_name = tools.iter().map(|tool| tool.0.clone()).zip(0..).collect();
        let tools = tools.into_iter().map(|(name, parser, function, has_schema)| Tool {
            name,
            parser,
            function,
            has_schema,
        });
        Ok(Self { tools: tools.collect(), by_name, max_size: max_size.get()?, text_calls, reasoning_open })
    }

    /// Return the `Turn` of a whole response.
    fn read<'py>(&self, response: &Object<'py>, context: Context<'_, 'py>) -> PyResult<Object<'py>> {
        let mut stream = ResponseStream::from(Response::new(self.max_size));
        stream.read(response)?;
        self.turn(response.py(), &stream, false, context)
    }

    /// Return the `Turn` of a stream that has ended.
    fn finish<'py>(
        &self,
        py: Python<'py>,
        stream: &mut ResponseStream,
        require_end: bool,
        context: Context<'_, 'py>,
    ) -> PyResult<Object<'py>> {
        stream.response.expect_events();
        self.turn(py, stream, require_end, context)
    }

    /// Return the `Turn` so far, whose calls all have this `error`.
    fn snapshot<'py>(&self, stream: &mut ResponseStream, error: &Object<'py>) -> PyResult<Object<'py>> {
        let py = error.py();
        let with_calls =
            || with_snapshot(py, |snapshot| Ok(self.with_text_calls(snapshot.arena, &stream.response, true)));
        let mut own = self.text_calls.then(with_calls).transpose()?.flatten().map(ResponseStream::from);
        let (stream, mut made) = (own.as_mut().unwrap_or(stream), Vec::new());
        while let Some(call) = stream.response.first_choice().and_then(|choice| choice.calls.get(made.len()))
        {
            let (tool, name) = self.tool_of(call);
            let (name, id) = (name.into_py(py)?, id_of(call).into_py(py)?);
            let arguments = stream.so_far(py, tool.map(|tool| tool.parser.get()), Some(made.len()))?;
            let arguments = arguments.map_or_else(|| cpython::dict(py).map(Bound::into_any), Ok)?;
            made.push(Class::ToolCall.record(py, (name, arguments, id, error, ()))?);
        }
        Ok(turn_record(py, stream.response.first_choice(), true, made)?)
    }

    /// Return the `ToolCall` for these arguments.
    fn check<'py>(
        &self,
        name: &Object<'py>,
        arguments: &Object<'py>,
        id: &Object<'py>,
        context: Context<'_, 'py>,
    ) -> PyResult<Object<'py>> {
        let tool = cpython::text_of(name.as_borrowed())?.and_then(|name| self.tool(&name.to_utf8()));
        Ok(self.checked(tool, name, Input::Arguments(arguments), id, context)?)
    }

    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        self.tools
            .iter()
            .try_for_each(|tool| visit.call(&tool.parser).and_then(|()| visit.call(&tool.function)))
    }
}

impl Toolbox {
    /// The tool with this name, or the only one that it is another spelling of.
    fn tool(&self, name: &str) -> Option<&Tool> {
        self.by_name.get(name).map(|&at| &self.tools[at]).or_else(|| {
            let is_meant = may_mean(name);
            let mut meant: Vec<_> = self.tools.iter().filter(|tool| is_meant(&tool.name)).collect();
            if meant.is_empty() {
                // A framework may have left out the namespace.
                meant.extend(
                    self.tools
                        .iter()
                        .filter(|tool| tool.name.strip_suffix(name).is_some_and(|rest| rest.ends_with('.'))),
                );
            }
            meant.pop().filter(|_| meant.is_empty())
        })
    }

    /// A call's tool, and that tool's name or else the one that was written.
    fn tool_of(&self, call: &Call) -> (Option<&Tool>, String) {
        let name = if call.namespace.is_empty() {
            call.name.clone()
        } else {
            format!("{}.{}", call.namespace, call.name)
        };
        match self.by_name.get(&name) {
            Some(&at) => (Some(&self.tools[at]), name),
            None if call.own_namespace().is_some() || call.kind == CallKind::BuiltIn => (None, name),
            None => self
                .tool(&call.name)
                .map_or_else(|| (None, call.name.clone()), |tool| (Some(tool), tool.name.clone())),
        }
    }

    fn with_text_calls<'a>(
        &'a self,
        arena: &'a Arena,
        response: &'a Response,
        is_growing: bool,
    ) -> Option<Response> {
        let is_tool = &|name: &[u8]| str::from_utf8(name).is_ok_and(|name| self.tool(name).is_some());
        let coercer = &|name: &str| Some(self.tool(name)?.parser.get().coercer.get().core());
        let settings = Settings { is_tool, reasoning_open: self.reasoning_open, is_growing };
        response.with_text_calls(arena, TextCalls { settings, coercer, may_run: self.text_calls })
    }

    fn turn<'py>(
        &self,
        py: Python<'py>,
        stream: &ResponseStream,
        require_end: bool,
        context: Context<'_, 'py>,
    ) -> PyResult<Object<'py>> {
        stream.check_bytes(py)?;
        Ok(with_snapshot(py, |snapshot| {
            let with_calls = self.with_text_calls(snapshot.arena, &stream.response, false);
            let response = with_calls.as_ref().unwrap_or(&stream.response);
            let (choice, checked) = response.calls(snapshot.arena, require_end).map_err(|error| {
                let text = response.first_choice().map_or("".into(), |choice| choice.text.text());
                refusal_of_response(py, &error, split_reasoning(text, false).1, response, None)
            })?;
            let heads = checked.iter().map(|(call, _)| head(py, call)).collect::<FfiResult<Vec<_>>>()?;
            let made =
                checked.into_iter().map(|call| self.call(py, call, context)).collect::<FfiResult<_>>()?;
            let turn = turn_record(py, choice, false, made)?;
            calls::set_attribute(&turn, &"_origin".into_py(py)?, &(response.api.name(), heads).into_py(py)?)?;
            Ok(turn)
        })?)
    }

    fn call<'py>(
        &self,
        py: Python<'py>,
        (call, arguments): CheckedCall<'_>,
        context: Context<'_, 'py>,
    ) -> FfiResult<Object<'py>> {
        let (tool, name) = self.tool_of(call);
        let (name, id, none) = (name.into_py(py)?, id_of(call).into_py(py)?, || py.None().into_bound(py));
        let unchecked = match (arguments, call.kind, tool.map(|tool| tool.has_schema)) {
            (Err(error), ..) => {
                let error = refusal_of_text(py, &error, call.arguments.text()).into_value(py);
                return Class::ToolCall.record(py, (name, none(), id, &error, ()));
            }
            (Ok(text), CallKind::BuiltIn, None | Some(false)) => {
                whole_value(py, text.content(), Limits::NONE)?.map_or_else(|| text.into_py(py), Ok)?
            }
            (Ok(text), CallKind::Custom, Some(false)) => text.into_py(py)?,
            (Ok(text), ..) => return self.checked(tool, &name, Input::Call(text), &id, context),
        };
        Class::ToolCall.record(py, (name, unchecked, id, none(), ()))
    }

    fn checked<'py>(
        &self,
        tool: Option<&Tool>,
        name: &Object<'py>,
        arguments: Input<'_, 'py>,
        id: &Object<'py>,
        context: Context<'_, 'py>,
    ) -> FfiResult<Object<'py>> {
        let (py, none) = (name.py(), name.py().None().into_bound(name.py()));
        let Some(tool) = tool else {
            let names: Vec<_> = self.tools.iter().map(|tool| &*tool.name).collect();
            return Class::ToolCall
                .record(py, (name, none, id, Class::UnknownTool.call(py, (name, names))?, ()));
        };
        let found = match tool.parser.get().read(py, arguments, Output::ValueAndChanges, context) {
            Ok(found) => found.cast_into::<PyTuple>().map_err(PyErr::from)?,
            Err(error) if error.is_instance(py, Class::CoercionError.get(py)?) => {
                return Class::ToolCall.record(py, (&*tool.name, none, id, &error.into_value(py), ()));
            }
            Err(error) => return Err(error.into()),
        };
        let call =
            Class::ToolCall.record(py, (&*tool.name, found.get_item(0)?, id, none, found.get_item(1)?))?;
        if let Some(function) = &tool.function {
            calls::set_attribute(&call, &"_function".into_py(py)?, function.bind(py))?;
        }
        Ok(call)
    }
}

fn id_of(call: &Call) -> Option<&str> {
    Some(&*call.id).filter(|id| !id.is_empty())
}

fn turn_record<'py>(
    py: Python<'py>,
    choice: Option<&Choice>,
    is_growing: bool,
    made: Vec<Object<'py>>,
) -> FfiResult<Object<'py>> {
    let ((marked, text), mut reasoning) = (
        split_reasoning(choice.map_or(Text::from(""), |choice| choice.text.text()), is_growing),
        TextBuffer::utf8(),
    );
    choice
        .iter()
        .try_for_each(|choice| reasoning.push(choice.reasoning.text()))
        .and(reasoning.push(marked))?;
    Class::Turn.record(py, (text, reasoning.text(), calls::tuple(&made.into_py(py)?)?))
}
