//! A response that is being read, whole or event by event. The streams and `Toolbox.read` are built on it.

use fastcoerce_core::json::elements::Elements;
use fastcoerce_core::json::{ErrorKind, FailureKind, Problem};
use fastcoerce_core::reply::Preview;
use fastcoerce_core::response::Response;
use fastcoerce_core::schema::CoercionError;
use fastcoerce_core::text::Text;
use fastcoerce_core::text::buffer::TextBuffer;
use foldhash::HashMap;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyBytes, PyFloat, PyInt, PyList, PyString};
use pyo3::{PyTraverseError, PyVisit};

use super::snapshots::Snapshots;
use crate::arguments::MaxSize;
use crate::coercer::undecodable;
use crate::cpython::interpreter::type_name;
use crate::cpython::into_py::IntoPy;
use crate::cpython::{self, FfiResult, TryCast};
use crate::errors::coercion_error;
use crate::parser::mistakes::{check_is_awaited, check_is_reply, unknown_response};
use crate::parser::{Context, Input, Output, Parser, source};

type Object<'py> = Bound<'py, PyAny>;

/// What has been shown of one text.
struct Shown {
    preview: Preview,
    /// The parser that converts it, and where the value starts that `snapshots` are of.
    subject: (usize, Option<usize>),
    snapshots: Snapshots,
    /// The lists in it that are being followed, by their paths, and how many elements each has given.
    lists: HashMap<Vec<String>, (Elements, usize)>,
    /// The text so far after the parser's prefix, if it has one.
    completed: Vec<u8>,
}

/// A response, or as much of one as has come.
#[pyclass(module = "fastcoerce")]
pub struct ResponseStream {
    pub response: Response,
    /// The bytes that are not yet a whole character, or never will be.
    undecoded: Vec<u8>,
    /// For the text, or else for each call; and the revision of the response that they are of.
    shown: HashMap<Option<usize>, Shown>,
    revision: usize,
}

#[pymethods]
impl ResponseStream {
    #[new]
    fn new(max_size: MaxSize) -> PyResult<Self> {
        Ok(Response::new(max_size.get()?).into())
    }

    /// Read an event, or with `takes_text` a piece of text. Raises once the response is too large.
    fn feed(&mut self, chunk: &Object<'_>, takes_text: bool) -> PyResult<()> {
        let is_text = chunk.is_instance_of::<PyString>() || chunk.is_instance_of::<PyBytes>();
        if is_text && !takes_text {
            return Err(PyTypeError::new_err(
                "a chunk must be a provider's event; for text, pass text_calls=True",
            ));
        } else if !is_text
            && (chunk.is_instance_of::<PyInt>()
                || chunk.is_instance_of::<PyFloat>()
                || chunk.is_instance_of::<PyList>())
        {
            return Err(PyTypeError::new_err(format!("expected one chunk, not {}", type_name(chunk)?)));
        // An SDK gives `None` for the text of an event that has none.
        } else if !chunk.is_none() && !self.response.is_too_large() && !self.add_text(chunk)? {
            // Whoever feeds a whole stream for an event does so at once.
            if self.response.choices.is_empty() {
                check_is_awaited(chunk)?;
            }
            source::read(chunk, |event| self.response.feed(event))?;
        }
        let error = self.response.is_too_large().then(|| self.response.error(false).err()).flatten();
        error.map_or(Ok(()), |error| Err(coercion_error(chunk.py(), &error)))
    }

    /// Return the value that `parser` makes of it.
    fn value<'py>(
        &self,
        py: Python<'py>,
        parser: &Parser,
        require_end: bool,
        context: Context<'_, 'py>,
    ) -> PyResult<Object<'py>> {
        self.check_bytes(py)?;
        parser.read(py, Input::Response(&self.response, require_end), Output::Value, context)
    }

    /// Return the reply's value so far, converted by `parser`.
    fn snapshot<'py>(&mut self, py: Python<'py>, parser: &Parser) -> PyResult<Option<Object<'py>>> {
        self.so_far(py, Some(parser), None)
    }

    /// Return the JSON texts of the elements at `path` in the reply's value that are whole since the last call,
    /// the index of the first, and whether the list has ended. It starts again if another value takes this one's place.
    #[allow(clippy::needless_pass_by_value)] // PyO3 makes the list.
    fn elements<'py>(
        &mut self,
        py: Python<'py>,
        parser: &Parser,
        path: Vec<String>,
    ) -> PyResult<Object<'py>> {
        let (mut texts, mut first, mut has_ended) = (Vec::new(), 0, false);
        if let Some(Shown { preview, lists, .. }) = self.shown(Some(parser), None)?
            && let Some((_, stream)) = preview.value()
        {
            let (elements, count) = lists.entry(path.clone()).or_default();
            let spans = std::iter::from_fn(|| elements.next(stream, &path));
            texts.extend(spans.map(|span| Text::from_utf8(&stream.bytes()[span])));
            (first, has_ended) = (*count, elements.has_ended);
            *count += texts.len();
        }
        Ok((texts, first, has_ended).into_py(py)?)
    }

    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        self.shown.values().try_for_each(|shown| shown.snapshots.traverse(&visit))
    }
}

impl From<Response> for ResponseStream {
    fn from(response: Response) -> Self {
        let (undecoded, shown, revision) = Default::default();
        Self { response, undecoded, shown, revision }
    }
}

impl ResponseStream {
    /// Reads a whole response, or the text of one.
    pub fn read(&mut self, response: &Object<'_>) -> PyResult<()> {
        let refusal = if response.is_none() {
            CoercionError::plain(FailureKind::NoValue, "There is no response".into(), None)
        } else if self.add_text(response)? {
            if let Some(body) = self.response.unwrapped(&|_| false) {
                self.response = body;
            }
            return Ok(());
        } else if source::read(response, |source| self.response.read(source, &|_| false).is_some())? {
            return Ok(());
        } else {
            check_is_reply(response, &|_| false)?.map_or_else(|| unknown_response(response), Ok)?
        };
        Err(coercion_error(response.py(), &refusal))
    }

    /// The arguments so far of the call at this position, or else the reply's value so far, converted by `parser`.
    pub fn so_far<'py>(
        &mut self,
        py: Python<'py>,
        parser: Option<&Parser>,
        call: Option<usize>,
    ) -> PyResult<Option<Object<'py>>> {
        let Some(Shown { preview, snapshots, .. }) = self.shown(parser, call)? else { return Ok(None) };
        let coercer = parser.map(|parser| parser.coercer.get().core());
        preview.value().map_or(Ok(None), |(_, stream)| snapshots.take(py, stream, coercer))
    }

    /// What has been shown of the call at this position, or else of the reply's answer, once its value has started.
    fn shown(&mut self, parser: Option<&Parser>, call: Option<usize>) -> FfiResult<Option<&mut Shown>> {
        if std::mem::replace(&mut self.revision, self.response.revision) != self.response.revision {
            self.shown.clear();
        }
        let tool = parser.and_then(|parser| parser.tool.as_deref());
        let mut place = call;
        if (call.is_none() && tool.is_some()) || !self.advance(parser, call)? {
            place = self
                .response
                .first_choice()
                .filter(|_| call.is_none())
                .and_then(|choice| choice.answering_call(tool));
            if place.is_none() || !self.advance(parser, place)? {
                return Ok(None);
            }
        }
        Ok(self.shown.get_mut(&place))
    }

    /// Reads what is new in the call at this position, or else in the text, and says whether it has a value to show.
    fn advance(&mut self, parser: Option<&Parser>, call: Option<usize>) -> FfiResult<bool> {
        let Some(choice) = self.response.first_choice() else { return Ok(false) };
        let text = call.map_or(Some(&choice.text), |at| choice.calls.get(at).map(|call| &call.arguments));
        let Some(mut text) = text.map(TextBuffer::bytes).filter(|text| !text.is_empty()) else {
            return Ok(false);
        };
        let of_reply = parser.filter(|_| call.is_none());
        let prefix = of_reply.map_or("", |parser| &parser.prefix);
        let shown = self.shown.entry(call).or_insert_with(|| Shown {
            preview: Preview::new(
                of_reply.is_some_and(|parser| parser.reasoning_open) && choice.reasoning.bytes().is_empty(),
            ),
            subject: (0, None),
            snapshots: Snapshots::default(),
            lists: HashMap::default(),
            completed: prefix.into(),
        });
        if !prefix.is_empty() {
            shown.completed.extend(text.get(shown.completed.len() - prefix.len()..).unwrap_or_default());
            text = &shown.completed;
        }
        let coercer = of_reply.map(|parser| parser.coercer.get().core());
        let is_wanted = |json: Text<'_>| coercer.is_none_or(|coercer| coercer.may_be_answer(json));
        shown.preview.advance(text, coercer.map_or(b"{", |coercer| coercer.openers()), &is_wanted)?;
        let start = shown.preview.value().map(|&(start, _)| start);
        let subject = (parser.map_or(0, |parser| std::ptr::from_ref(parser).addr()), start);
        if std::mem::replace(&mut shown.subject, subject) != subject {
            (shown.snapshots, shown.lists) = Default::default();
        }
        Ok(start.is_some())
    }

    /// Adds `chunk` to the text, and says whether it is text or bytes.
    fn add_text(&mut self, chunk: &Object<'_>) -> PyResult<bool> {
        let bytes = chunk.as_a::<PyBytes>().map(|bytes| bytes.as_bytes().to_vec());
        let Some(bytes) = bytes.or_else(|| chunk.as_a::<PyByteArray>().map(PyByteArrayMethods::to_vec))
        else {
            let text = cpython::text_of(chunk.as_borrowed())?;
            if text.is_some_and(|text| !text.is_empty() && !self.undecoded.is_empty()) {
                self.undecoded = vec![0xFF];
            }
            return Ok(text.map(|text| self.response.add_text(text)).is_some());
        };
        self.undecoded.extend(bytes);
        let error = str::from_utf8(&self.undecoded).err();
        let rest = self.undecoded.split_off(error.map_or(self.undecoded.len(), |error| error.valid_up_to()));
        self.response.add_text(Text::from_utf8(&self.undecoded));
        self.undecoded =
            if error.is_some_and(|error| error.error_len().is_some()) { vec![0xFF] } else { rest };
        Ok(true)
    }

    pub fn check_bytes(&self, py: Python<'_>) -> PyResult<()> {
        let kind = match self.undecoded[..] {
            _ if self.undecoded.is_empty() || self.response.is_too_large() => return Ok(()),
            [0xFF] => ErrorKind::NotUtf8,
            _ => ErrorKind::Truncated,
        };
        let text = self.response.first_choice().map_or("".into(), |choice| choice.text.text());
        Err(coercion_error(py, &undecodable(&Problem::at(text, kind.at(text.len())))))
    }
}
