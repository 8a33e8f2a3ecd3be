//! `f(a=1, s='x')`, whose names need not be Python's.

use super::call::{Arguments, Fault, TextCall};
use super::cursor::Cursor;
use crate::json::writer::Writer;
use crate::text::Text;
use crate::value::Arena;

pub fn read<'a>(
    cursor: &mut Cursor<'a>,
    call: &mut TextCall<'a>,
    is_tool: &dyn Fn(&[u8]) -> bool,
) -> Result<(), Fault> {
    cursor.skip_blanks();
    call.name = cursor.name();
    if call.name.is_empty() || !cursor.eat("(") {
        return Err(cursor.fault(Fault::NoCall));
    }
    // Llama's built-in tools are called so.
    call.name = call.name.strip_suffix(b".call").filter(|_| !is_tool(call.name)).unwrap_or(call.name);
    let (json, outcome) = cursor.transcribe(keywords);
    call.arguments = Some(Arguments::Json(json));
    outcome
}

fn keywords(cursor: &mut Cursor<'_>, writer: &mut Writer<'_>) -> Result<(), Fault> {
    const NO_KEYWORD: Fault = Fault::Broken("each argument must be a name, \"=\" and a literal value");
    Arena::expect(writer.open(true));
    while !cursor.eat(" )") {
        cursor.skip_blanks();
        let key = cursor.name();
        if key.is_empty() {
            return Err(cursor.fault(NO_KEYWORD));
        }
        cursor.one_of(["= "], NO_KEYWORD)?;
        let value = cursor.literal(true)?;
        let is_last = cursor.one_of([",", ")"], NO_KEYWORD)? == 1;
        Arena::expect(writer.key(Text::from_utf8(key)).and_then(|()| value.write(writer)));
        if is_last {
            break;
        }
    }
    Arena::expect(writer.close(true));
    Ok(())
}
