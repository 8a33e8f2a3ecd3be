//! What `fastcoerce mcp` does to a line of JSON-RPC.

use fastcoerce_core::json::Limits;
use fastcoerce_core::json::tape::{ROOT, Tape};
use fastcoerce_core::json::writer::{Style, Writer};
use fastcoerce_core::schema;
use fastcoerce_core::text::buffer::TextBuffer;
use fastcoerce_core::value::{self, Kind};
use pyo3::prelude::*;
use pyo3::types::PyString;

use crate::cache::with_snapshot;
use crate::cpython::into_py::IntoPy;
use crate::cpython::{self, FfiResult};
use crate::parser::Parser;

/// The line with the `params.arguments` of each message mended by its parser, if it has one, and the pointers
/// that changed. A line is one message or an array of them. All other text stays as it is.
#[pyfunction]
#[allow(clippy::needless_pass_by_value)] // PyO3 makes the list.
pub fn mend_calls<'py>(
    line: &Bound<'py, PyString>,
    parsers: Vec<Option<Bound<'py, Parser>>>,
) -> PyResult<Bound<'py, PyAny>> {
    let (py, line) = (line.py(), cpython::text(line)?);
    let (text, offset) = (line.content(), line.content_span().start);
    let tape = Tape::build(text, Limits::NONE).ok();
    let is = |tape: &Tape, token, bracket| text.byte_at(tape.start(token)) == bracket;
    let starts = tape.iter().flat_map(|tape| {
        let messages = if is(tape, ROOT, b'[') { tape.elements(ROOT).collect() } else { vec![ROOT] };
        let member = move |object, name: &str| {
            is(tape, object, b'{').then(|| tape.member(text, object, name.into()))?
        };
        messages
            .into_iter()
            .map(move |message| Some(tape.start(member(member(message, "params")?, "arguments")?)))
    });
    Ok(with_snapshot(py, |snapshot| {
        // The server may take the other value of a key that is given twice.
        let is_clear =
            value::parse(snapshot.arena, text, Limits::NONE).is_ok_and(|line| !line.has_key_twice());
        let starts = starts.filter(|_| is_clear);
        let (mut out, mut copied, mut places) = (TextBuffer::default(), 0, Vec::new());
        for (start, parser) in starts.zip(&parsers).filter_map(|(start, parser)| start.zip(parser.as_ref())) {
            let Ok((before, end)) = value::parse_at(snapshot.arena, text, start, Limits::NONE) else {
                continue;
            };
            if matches!(before.kind, Kind::Null) || before.check_finite().is_err() {
                continue;
            }
            let mend = |parser: schema::Parser<'_>, _| {
                let Ok(found) = parser.mend(snapshot.arena, before) else { return Ok(()) };
                let after = found.value;
                let (changes, pointers) = schema::changes(before, after);
                if !changes.is_empty() {
                    out.push(line.slice(copied..offset + start))?;
                    after.write(&mut Writer::new(&mut out, Style::FILE))?;
                    places.extend(changes.iter().map(|change| pointers.describe(change.pointer)));
                    copied = offset + end;
                }
                FfiResult::Ok(())
            };
            parser.get().for_job(true, 1, mend)?;
        }
        out.push(line.slice(copied..line.len()))?;
        (out.text(), places).into_py(py)
    })?)
}
