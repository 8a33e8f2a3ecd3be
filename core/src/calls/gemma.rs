//! `f{a:1,s:<|"|>x<|"|>}`, whose keys are bare and whose strings have no escapes.

use memchr::memmem;
use smallvec::SmallVec;

use super::call::{Arguments, Fault, TextCall};
use super::cursor::{Cursor, LONGEST_NAME};
use crate::json::writer::Writer;
use crate::json::{ErrorKind, MAX_DEPTH};
use crate::text::Text;
use crate::value::{Arena, Kind};

const QUOTE: &str = "<|\"|>";

pub fn read<'a>(cursor: &mut Cursor<'a>, call: &mut TextCall<'a>) -> Result<(), Fault> {
    call.name = cursor.name();
    let is_round =
        cursor.one_of(["{", "("], Fault::Broken("its arguments must follow its name, in braces"))? == 1;
    let (json, outcome) =
        cursor.transcribe(|cursor, writer| members(cursor, writer, if is_round { ")" } else { "}" }));
    call.arguments = Some(Arguments::Json(json));
    outcome
}

fn members(cursor: &mut Cursor<'_>, writer: &mut Writer<'_>, closer: &'static str) -> Result<(), Fault> {
    let mut closers = SmallVec::<[_; 8]>::from_iter([closer]);
    Arena::expect(writer.open(true));
    // Set once a value has ended, to what it means if neither a comma nor a closer follows.
    let mut after_value = None;
    while let Some(&closer) = closers.last() {
        if let Some(fault) = after_value.take() {
            let start = cursor.at;
            if cursor.one_of([",", closer], fault)? == 1 {
                cursor.at = start;
            }
        }
        cursor.skip_blanks();
        after_value = Some(Fault::Broken("a comma or a closing bracket is missing"));
        if cursor.eat(closer) {
            closers.pop();
            Arena::expect(writer.close(closer != "]"));
            continue;
        } else if closer != "]" {
            Arena::expect(writer.key(key(cursor)?));
        }
        if let Some(text) = string(cursor)? {
            Arena::expect(writer.string(text));
            after_value = Some(Fault::Ambiguous("a string may go on after its closing mark"));
        } else if let opener @ (b'{' | b'[') = cursor.peek() {
            if closers.len() == MAX_DEPTH {
                return Err(ErrorKind::TooDeep.at(cursor.at).into());
            }
            closers.push(if opener == b'{' { "}" } else { "]" });
            Arena::expect(writer.open(opener == b'{'));
            (cursor.at, after_value) = (cursor.at + 1, None);
        } else {
            Arena::expect(cursor.literal(false)?.write(writer));
        }
    }
    Ok(())
}

fn string<'a>(cursor: &mut Cursor<'a>) -> Result<Option<Text<'a>>, Fault> {
    let Some(rest) = cursor.rest().strip_prefix(QUOTE.as_bytes()) else {
        return if QUOTE.as_bytes().starts_with(cursor.rest()) { Err(Fault::Cut) } else { Ok(None) };
    };
    let len = memmem::find(rest, QUOTE.as_bytes()).ok_or(Fault::Cut)?;
    cursor.at += len + 2 * QUOTE.len();
    Ok(Some(Text::from_utf8(&rest[..len])))
}

/// Reads a key and its colon. An `=` counts only where no colon comes.
fn key<'a>(cursor: &mut Cursor<'a>) -> Result<Text<'a>, Fault> {
    const NO_KEY: Fault = Fault::Broken("a key or its colon is missing");
    let key = match string(cursor)? {
        Some(key) => key,
        None if matches!(cursor.peek(), b'"' | b'\'') => {
            let Kind::Text(key) = cursor.literal(false)?.kind else { return Err(NO_KEY) };
            key
        }
        None => {
            let start = cursor.at;
            let mut bare = cursor.take(LONGEST_NAME, |byte| !b":,{}<\"\n".contains(&byte));
            if let Some(len) = bare.iter().position(|&byte| byte == b'=').filter(|_| cursor.peek() != b':') {
                (bare, cursor.at) = (&bare[..len], start + len);
            }
            if !matches!(cursor.peek(), b':' | b'=') {
                return Err(cursor.fault(NO_KEY));
            }
            Text::from_utf8(bare)
        }
    };
    cursor.one_of([": ", "= "], NO_KEY).map(|_| key)
}
