//! Puts together the arguments that Vertex streams as values with JSON paths. They come in the order of their text.

use crate::json::FailureKind;
use crate::json::writer::{Escape, write_string_body};
use crate::response::parts::{Response, Target};
use crate::response::source::Source;
use crate::text::buffer::TextBuffer;

#[derive(PartialEq, Eq)]
enum Step {
    Key(String),
    Index(usize),
}

/// How far the text of a call's arguments has come.
#[derive(Default)]
pub struct ArgumentWriter {
    /// That of the latest value.
    path: Vec<Step>,
    is_in_string: bool,
}

/// The steps of a path such as `$.rows[0]['a b']`.
fn steps(path: &str) -> Option<Vec<Step>> {
    let (mut rest, mut steps) = (path.strip_prefix('$')?, Vec::new());
    while !rest.is_empty() {
        let (step, after) = match rest.as_bytes() {
            [b'.', ..] => {
                let (key, after) = rest[1..].split_at(rest[1..].find(['.', '[']).unwrap_or(rest.len() - 1));
                (Step::Key(key.into()), after)
            }
            [b'[', quote @ (b'\'' | b'"'), ..] => {
                let (key, after) = rest[2..]
                    .split_once(if *quote == b'"' { "\"]" } else { "']" })
                    .filter(|(key, _)| !key.contains('\\'))?;
                (Step::Key(key.into()), after)
            }
            _ => rest
                .strip_prefix('[')?
                .split_once(']')
                .and_then(|(index, after)| Some((Step::Index(index.parse().ok()?), after)))?,
        };
        steps.push(step);
        rest = after;
    }
    matches!(steps.first(), Some(Step::Key(_))).then_some(steps)
}

impl ArgumentWriter {
    /// Closes the latest value, and its containers below this depth.
    fn close(&mut self, out: &mut TextBuffer, depth: usize) -> Option<()> {
        out.push_ascii(if std::mem::take(&mut self.is_in_string) { "\"" } else { "" }).ok()?;
        let mut open = self.path.iter().skip(depth).rev();
        open.try_for_each(|step| out.push_ascii(if matches!(step, Step::Key(_)) { "}" } else { "]" })).ok()
    }

    /// `None` if the piece does not follow the one before.
    fn write(&mut self, out: &mut TextBuffer, piece: &impl Source) -> Option<()> {
        let (path, text) = (steps(&piece.whole_string("jsonPath"))?, piece.at("stringValue"));
        if !(self.is_in_string && path == self.path) {
            let shared = self.path.iter().zip(&path).take_while(|(old, new)| old == new).count();
            self.close(out, shared + 1)?;
            for (depth, step) in path.iter().enumerate().skip(shared) {
                let before = match (self.path.get(depth).filter(|_| depth == shared), step) {
                    (None, _) if depth == shared && shared > 0 => return None,
                    (None, Step::Key(_)) => "{",
                    (None, Step::Index(0)) => "[",
                    (Some(Step::Key(_)), Step::Key(_)) => ",",
                    (Some(Step::Index(old)), Step::Index(new)) if *new == old + 1 => ",",
                    _ => return None,
                };
                out.push_ascii(before).ok()?;
                if let Step::Key(key) = step {
                    out.push_ascii("\"")
                        .and(write_string_body(out, key.as_str().into(), Escape::Nothing))
                        .and(out.push_ascii("\":"))
                        .ok()?;
                }
            }
            (shared < path.len()).then_some(())?;
            (self.path, self.is_in_string) = (path, text.is_some());
            out.push_ascii(if text.is_some() { "\"" } else { "" }).ok()?;
        }
        match (text, piece.at("numberValue").or_else(|| piece.at("boolValue"))) {
            (Some(text), _) => write_string_body(out, text.as_text()?, Escape::Nothing).ok(),
            _ if self.is_in_string => Some(()),
            (_, Some(value)) => out.push(value.to_json().ok()?.text()).ok(),
            _ => {
                (piece.has_key("nullValue") || piece.has("nullValue")).then(|| out.push_ascii("null").ok())?
            }
        }
    }
}

/// Adds `pieces` to the call at `at` in a choice. Unless it `goes_on`, they are its last.
pub fn add_pieces(
    response: &mut Response,
    (choice, at): (i64, usize),
    pieces: &[impl Source],
    goes_on: bool,
) {
    let mut out = TextBuffer::utf8();
    response.with_call(choice, at, |call| {
        let writer = call.writer.get_or_insert_default();
        let written = pieces.iter().try_for_each(|piece| writer.write(&mut out, piece));
        call.is_cut = goes_on || pieces.last().is_some_and(|last| last.flag("willContinue") == Some(true));
        if written.and_then(|()| if call.is_cut { Some(()) } else { writer.close(&mut out, 0) }).is_none() {
            call.fault =
                Some((FailureKind::ProviderError, "the pieces of its arguments do not fit together".into()));
        }
    });
    response.push(choice, Target::Call(at), out.text());
}
