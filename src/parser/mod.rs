//! What `Parser`, `Toolbox` and the bulk jobs are built on: a schema or a class, and the ways to get its value.

mod class;
mod instances;
pub mod mistakes;
pub mod source;
pub mod tools;
pub mod turn;

use fastcoerce_core::json::{Limits, Problem};
use fastcoerce_core::reply::split_reasoning;
use fastcoerce_core::response::{Response, text_value};
use fastcoerce_core::schema::{self, Answer, Class, CoercionError, Consumer, Expected, Extra, Options};
use fastcoerce_core::text::Text;
use fastcoerce_core::value;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyString;
use pyo3::{PyTraverseError, PyVisit};

use self::class::{PyClass, Validator};
use self::mistakes::{check_is_awaited, check_is_reply};
use self::turn::refusal_of_response;
use crate::arguments::decoded;
use crate::cache::{coerced_text, to_python, with_snapshot};
use crate::coercer::reports::{Explanation, change_records, refusal_of_text};
use crate::coercer::{Coercer, undecodable};
use crate::convert::from_python::Snapshot;
use crate::cpython::into_py::IntoPy;
use crate::cpython::{self, FfiResult};

type Object<'py> = Bound<'py, PyAny>;
/// What the caller gives to its own validators.
pub type Context<'c, 'py> = Option<&'c Object<'py>>;

/// What a value is to be made of.
#[derive(Clone, Copy)]
pub enum Input<'i, 'py> {
    /// Text, a response or plain data.
    Reply(&'i Object<'py>),
    /// With whether its events must have ended.
    Response(&'i Response, bool),
    Arguments(&'i Object<'py>),
    /// The same, as the JSON text of a response.
    Call(Text<'i>),
    /// The JSON text of one element of a list.
    Element(&'i Object<'py>),
}

/// What is to be given for it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Output {
    Value,
    ValueAndChanges,
    /// The same, of arguments that need not fit.
    Mended,
    Report,
}

/// Makes values of a coercer's schema, or with a `validator` instances of its class.
#[pyclass(frozen, module = "fastcoerce._core")]
pub struct Parser {
    pub coercer: Py<Coercer>,
    validator: Option<Validator>,
    options: Options,
    /// The same, for rows that are written as JSON text.
    text_options: Options,
    pub reasoning_open: bool,
    pub prefix: String,
    pub tool: Option<String>,
}

#[pymethods]
impl Parser {
    /// Without `extra`, it treats undeclared keys as the coercer itself does.
    #[new]
    #[pyo3(signature = (coercer, *, validator = None, extra = None, reasoning_open = false, prefix = "", tool = None))]
    fn new(
        coercer: Py<Coercer>,
        validator: Option<Validator>,
        extra: Option<&str>,
        reasoning_open: bool,
        prefix: &str,
        tool: Option<String>,
    ) -> PyResult<Self> {
        let extra = match extra {
            None => Extra::Tolerate,
            Some("keep") => Extra::Keep,
            Some("refuse") => Extra::Refuse,
            Some(_) => return Err(PyValueError::new_err("extra must be 'keep' or 'refuse'")),
        };
        let options = Options { extra, ..coercer.get().options };
        // A class reads numbers as Python does, wherever its instance then goes.
        let text_options =
            if validator.is_some() { options } else { Options { consumer: Consumer::Text, ..options } };
        Ok(Self { coercer, validator, options, text_options, reasoning_open, prefix: prefix.into(), tool })
    }

    /// Return the value of a reply, or raise `CoercionError`.
    #[pyo3(signature = (reply, context = None))]
    fn parse<'py>(&self, reply: &Object<'py>, context: Context<'_, 'py>) -> PyResult<Object<'py>> {
        let py = reply.py();
        if self.takes_any_clean_value()
            && let Ok(decoded) = decoded(reply)?
            && let Some(text) =
                cpython::text_of(decoded.as_borrowed())?.filter(|text| text.len() <= self.options.limits.size)
        {
            let coercer = schema::Coercer { options: &self.options, ..self.coercer.get().core() };
            if let Some(body) =
                &Response::of_body(text, &|key| coercer.declares(key.into()), self.options.limits.size)
            {
                return self.read(py, Input::Response(body, true), Output::Value, context);
            }
            let clean = with_snapshot(py, |snapshot| {
                Ok(coerced_text(snapshot, coercer, text, Expected::Reply)?.and_then(Result::ok))
            })?;
            if let Some(value) = clean {
                return Ok(value);
            }
        }
        self.read(py, Input::Reply(reply), Output::Value, context)
    }

    /// Return a `Report` on a reply.
    #[pyo3(signature = (reply, context = None))]
    fn explain<'py>(&self, reply: &Object<'py>, context: Context<'_, 'py>) -> PyResult<Object<'py>> {
        self.read(reply.py(), Input::Reply(reply), Output::Report, context)
    }

    /// Return the value of a call's arguments and its changes, for a tool that validates for itself.
    /// Arguments that are only invalid get the conversions that work.
    fn mend<'py>(&self, arguments: &Object<'py>) -> PyResult<Object<'py>> {
        self.read(arguments.py(), Input::Arguments(arguments), Output::Mended, None)
    }

    /// Return the value of JSON text that is all of it, or raise `CoercionError`.
    #[pyo3(signature = (text, context = None))]
    fn element<'py>(&self, text: &Object<'py>, context: Context<'_, 'py>) -> PyResult<Object<'py>> {
        self.read(text.py(), Input::Element(text), Output::Value, context)
    }

    /// Return a list with the instance that the plain rules make of JSON `text`, or an empty one. It is for the tests.
    fn by_plain_rules<'py>(&self, text: &Bound<'py, PyString>) -> PyResult<Object<'py>> {
        let (py, class) = (text.py(), self.validator.as_ref().and_then(|validator| validator.plain.as_ref()));
        Ok(with_snapshot(py, |snapshot| {
            let made =
                class.map(|class| class.instance(py, snapshot.arena, cpython::text(text)?)).transpose()?;
            Vec::from_iter(made.flatten()).into_py(py)
        })?)
    }

    /// Return whether the schema may have a list at `path`.
    #[allow(clippy::needless_pass_by_value)] // PyO3 makes the list.
    fn may_have_list(&self, path: Vec<String>) -> bool {
        self.coercer.get().core().list_at(&path).is_some()
    }

    /// Return a list with the value of the JSON `text` of one element of the list at `path`, or an empty one if it does not fit.
    #[allow(clippy::needless_pass_by_value)] // PyO3 makes the list.
    fn element_at<'py>(
        &self,
        path: Vec<String>,
        index: usize,
        text: &Bound<'py, PyString>,
    ) -> PyResult<Object<'py>> {
        let coercer = self.core(&self.options, None).coercer;
        Ok(with_snapshot(text.py(), |snapshot| {
            let (place, json) = (coercer.list_at(&path), snapshot.arena.text(cpython::text(text)?));
            let node = place.and_then(|place| coercer.element(snapshot.arena, &place, index, json));
            Vec::from_iter(node.map(|node| to_python(snapshot, node)).transpose()?).into_py(text.py())
        })?)
    }

    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        self.validator.iter().try_for_each(|validator| validator.traverse(&visit))
    }
}

impl Parser {
    /// Lends `work` the core's parser for a bulk job, and how many of `jobs` threads it can use.
    /// With `is_for_text`, its values are written as JSON.
    pub fn for_job<T>(
        &self,
        is_for_text: bool,
        jobs: usize,
        work: impl FnOnce(schema::Parser<'_>, usize) -> T,
    ) -> T {
        let class = self.validator.as_ref().map(PyClass::for_rows);
        let options = if is_for_text { &self.text_options } else { &self.options };
        // Validators need the GIL, and may count on the thread that they were called from.
        work(
            self.core(options, class.as_ref()),
            if self.validator.as_ref().is_none_or(Validator::has_rows) { jobs } else { 1 },
        )
    }

    fn core<'a>(&'a self, options: &'a Options, class: Option<&'a PyClass<'_>>) -> schema::Parser<'a> {
        schema::Parser {
            coercer: schema::Coercer { options, ..self.coercer.get().core() },
            class: class.map(|class| class as &dyn Class),
            reasoning_open: self.reasoning_open,
            prefix: &self.prefix,
            tool: self.tool.as_deref(),
            explains: false,
        }
    }

    pub fn read<'py>(
        &self,
        py: Python<'py>,
        input: Input<'_, 'py>,
        output: Output,
        context: Context<'_, 'py>,
    ) -> PyResult<Object<'py>> {
        let class =
            self.validator.as_ref().map(|validator| PyClass::new(validator, context.map(Bound::as_unbound)));
        let core =
            schema::Parser { explains: output == Output::Report, ..self.core(&self.options, class.as_ref()) };
        let (given, decoded) = match input {
            Input::Reply(given) | Input::Arguments(given) | Input::Element(given) => (given, decoded(given)?),
            Input::Response(..) | Input::Call(_) => (&py.None().into_bound(py), Ok(py.None().into_bound(py))),
        };
        let text = decoded
            .as_ref()
            .ok()
            .map(|decoded| cpython::text_of(decoded.as_borrowed()))
            .transpose()?
            .flatten();
        let (mut whole, mut refusal) =
            (None, decoded.as_ref().err().map(|problem| Box::new(undecodable(problem))));
        match input {
            Input::Reply(_) if refusal.is_none() => refusal = read_response(core, given, text, &mut whole)?,
            Input::Arguments(_) if refusal.is_none() && text.is_none() => check_is_awaited(given)?,
            _ => {}
        }
        let input = whole.as_ref().map_or(input, |whole| Input::Response(whole, true));
        Ok(with_snapshot(py, |snapshot| {
            let arena = snapshot.arena;
            let answer = match input {
                _ if refusal.is_some() || output == Output::Report => None,
                Input::Reply(_) => text.map(Answer::Reply),
                Input::Response(response, require_end) => response.sole_answer(core.tool, require_end),
                Input::Arguments(_) | Input::Element(_) => text.map(Answer::Arguments),
                Input::Call(text) => Some(Answer::Arguments(text)),
            };
            let own = decoded.as_ref().ok().filter(|_| whole.is_none()).zip(text);
            let clean = match (&class, answer, input) {
                (Some(class), Some(answer), _) => as_written(snapshot, core, class, answer, own)?,
                (None, Some(Answer::Arguments(text)), Input::Call(_) | Input::Arguments(_)) => {
                    clean_call(snapshot, core, text)?
                }
                _ => None,
            };
            if let Some(value) = clean {
                return if output == Output::Value { Ok(value) } else { (value, ()).into_py(py) };
            }
            let call =
                |node| if output == Output::Mended { core.mend(arena, node) } else { core.call(arena, node) };
            let found = match (refusal, input, text) {
                (Some(refusal), ..) => Err(refusal),
                (_, Input::Response(response, require_end), _) => response.value(core, arena, require_end),
                (_, Input::Call(text), _) => core.read_arguments(arena, arena.text(text)).and_then(call),
                (_, Input::Arguments(_), Some(text)) => core.read_arguments(arena, text).and_then(call),
                (_, Input::Element(_), Some(text)) => core.element(arena, text),
                (_, _, Some(text)) => text_value(core, arena, text),
                (_, _, None) => match snapshot.take(given, true)? {
                    Ok(node) if matches!(input, Input::Arguments(_)) => call(node),
                    Ok(node) => core.data(arena, node),
                    Err(not_json) => Err(Box::new(not_json.into())),
                },
            };
            let chosen = found.as_ref().ok().map(|found| found.value);
            let instance =
                class.as_ref().map(|class| class.instance(py, arena, chosen)).transpose()?.flatten();
            let found = match found {
                Ok(found) => found,
                Err(error) if output == Output::Report => {
                    return report_refusal(snapshot, core, given, &error);
                }
                Err(error) => return Err(self.exception(py, &error, input, text).into()),
            };
            let value = instance.map_or_else(|| to_python(snapshot, found.value), Ok)?;
            match output {
                Output::Value => Ok(value),
                Output::ValueAndChanges | Output::Mended => {
                    (value, change_records(snapshot, found.original(), found.value)?).into_py(py)
                }
                Output::Report => {
                    let explanation =
                        Explanation { coercer: core.coercer, given, best_effort: Some(found.value) };
                    explanation.of_success(snapshot, &value, found.original(), found.repairs)
                }
            }
        })?)
    }

    /// Whether a reply that is one value, and fits as it is read, needs no second look.
    fn takes_any_clean_value(&self) -> bool {
        self.validator.is_none()
            && !self.reasoning_open
            && self.prefix.is_empty()
            && self.tool.is_none()
            && self.options.extra != Extra::Refuse
    }

    #[cold]
    fn exception(
        &self,
        py: Python<'_>,
        error: &CoercionError,
        input: Input<'_, '_>,
        text: Option<Text<'_>>,
    ) -> PyErr {
        let text = self.answer_text(input, text);
        match input {
            Input::Response(response, _) => {
                refusal_of_response(py, error, text, response, self.tool.as_deref())
            }
            _ => refusal_of_text(py, error, text),
        }
    }

    /// What the model has written as its answer, as far as it came.
    fn answer_text<'a>(&self, input: Input<'a, '_>, text: Option<Text<'a>>) -> Text<'a> {
        let (text, is_set_apart) = match input {
            Input::Arguments(_) | Input::Element(_) => return text.unwrap_or("".into()),
            Input::Call(text) => return text,
            Input::Reply(_) => (text, false),
            Input::Response(response, _) => {
                let choice = response.first_choice();
                (
                    choice.map(|choice| choice.answer_text(self.tool.as_deref())),
                    choice.is_some_and(|choice| !choice.reasoning.bytes().is_empty()),
                )
            }
        };
        let whole = text.unwrap_or("".into());
        let answer = split_reasoning(whole, false).1;
        if self.reasoning_open && !is_set_apart && answer.len() == whole.len() { "".into() } else { answer }
    }
}

/// Reads a `reply`, or its `text`, into `whole` if it is a response. Gives the refusal of what is no reply at all.
#[inline(always)]
fn read_response(
    core: schema::Parser<'_>,
    reply: &Object<'_>,
    text: Option<Text<'_>>,
    whole: &mut Option<Response>,
) -> PyResult<Option<Box<CoercionError>>> {
    let (limit, wants) = (core.coercer.options.limits.size, &|key: &str| core.coercer.declares(key.into()));
    if let Some(text) = text.filter(|&text| Problem::check_size(text, limit).is_ok()) {
        if let Some(body) = Response::of_body(text, wants, limit) {
            *whole = Some(body);
        }
        return Ok(None);
    }
    let mut response = Response::new(limit);
    text.inspect(|&text| response.add_text(text));
    if text.is_none()
        && !reply.is_none()
        && source::read(reply, |source| response.read(source, wants).is_none())?
    {
        return check_is_reply(reply, wants);
    }
    *whole = Some(response);
    Ok(None)
}

/// The arguments in `text`, if they fit a schema just as they are.
fn clean_call<'a, 'py>(
    snapshot: Snapshot<'a, 'py>,
    core: schema::Parser<'a>,
    text: Text<'a>,
) -> FfiResult<Option<Object<'py>>> {
    let (arena, value) = (snapshot.arena, coerced_text(snapshot, core.coercer, text, Expected::CleanCall)?);
    let is_clean = |node| {
        core.call(arena, node).is_ok_and(|found| schema::changes(found.original(), found.value).0.is_empty())
    };
    Ok(value
        .and_then(Result::ok)
        .inspect(|_| debug_assert!(core.read_arguments(arena, text).is_ok_and(is_clean))))
}

/// The instance of an `answer` that needs no care. `own` is the caller's string, and its text.
#[inline(always)]
fn as_written<'a, 'py>(
    Snapshot { py, arena, .. }: Snapshot<'a, 'py>,
    core: schema::Parser<'a>,
    class: &'a PyClass<'_>,
    answer: Answer<'a>,
    own: Option<(&Object<'py>, Text<'_>)>,
) -> FfiResult<Option<Object<'py>>> {
    let Some((plain, json)) = core.plain_json(answer) else { return Ok(None) };
    let own = own.filter(|(_, text)| text.len() == json.len()).map(|(string, _)| string);
    let Some(instance) = class.instance_as_written(py, arena, json, own)? else { return Ok(None) };
    debug_assert!(core.needs_no_care(arena, json, plain.is_exact));
    if cfg!(debug_assertions) && plain.is_exact {
        let found = match answer {
            Answer::Reply(text) => text_value(core, arena, text),
            Answer::Arguments(_) => core.element(arena, json),
        };
        // That compares the two.
        assert!(class.instance(py, arena, found.ok().map(|found| found.value))?.is_some());
    }
    Ok(Some(instance))
}

#[cold]
fn report_refusal<'a, 'py>(
    snapshot: Snapshot<'a, 'py>,
    parser: schema::Parser<'a>,
    given: &Object<'py>,
    error: &CoercionError,
) -> FfiResult<Object<'py>> {
    let json = error.best_effort.as_deref().map(|json| snapshot.arena.text(Text::from_utf8(json)));
    let best_effort = json.and_then(|json| value::parse(snapshot.arena, json, Limits::NONE).ok());
    Explanation { coercer: parser.coercer, given, best_effort }.of_refusal(snapshot, error)
}
