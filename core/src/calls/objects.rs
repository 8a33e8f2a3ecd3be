//! Calls whose arguments are JSON: beside the name in one object, or after it.

use super::call::{Arguments, Fault, TextCall};
use super::cursor::{Cursor, Pattern};

const NO_OBJECT: Fault = Fault::Broken("it is not one JSON object");

/// Reads `{"name": "f", "arguments": {...}}`.
pub fn read_object<'a>(cursor: &mut Cursor<'a>, call: &mut TextCall<'a>) -> Result<(), Fault> {
    cursor.one_of(["{"], Fault::NoCall)?;
    call.is_object = true;
    let mut arguments = None;
    loop {
        cursor.skip_blanks();
        if cursor.eat("}") {
            break;
        }
        let key = unquoted(cursor.json()?).ok_or(NO_OBJECT)?;
        cursor.one_of([": "], NO_OBJECT)?;
        let is_twice = match key {
            b"arguments" | b"parameters" => {
                read_arguments(cursor, call)?;
                let Some(Arguments::Json(json)) = call.arguments else { return Err(NO_OBJECT) };
                arguments.replace(json).is_some_and(|earlier| earlier != json)
            }
            b"name" => {
                let name = unquoted(cursor.json()?).ok_or(Fault::Broken("its name is not text"))?;
                let earlier = std::mem::replace(&mut call.name, name);
                !earlier.is_empty() && earlier != name
            }
            b"id" => {
                let id = cursor.json()?;
                call.id = unquoted(id).unwrap_or(if id == b"null" { b"" } else { id });
                false
            }
            b"type" => cursor.json().map(|_| false)?,
            _ => return Err(Fault::Broken("it has a key other than \"name\" and \"arguments\"")),
        };
        if is_twice {
            return Err(Fault::Ambiguous("it has its name or its arguments twice"));
        } else if cursor.one_of([",", "}"], NO_OBJECT)? == 1 {
            break;
        }
    }
    if call.name.contains(&b'\\') {
        call.name = unescaped(cursor, call.name).unwrap_or(call.name);
    }
    if call.name.is_empty() { Err(Fault::Broken("it has no \"name\"")) } else { Ok(()) }
}

fn unquoted(json: &[u8]) -> Option<&[u8]> {
    if let [b'"' | b'\'', body @ .., _] = json { Some(body) } else { None }
}

#[cold]
fn unescaped<'a>(cursor: &Cursor<'a>, body: &[u8]) -> Option<&'a [u8]> {
    let quoted = cursor.arena.copy(&[b"\"", body, b"\""].concat());
    let crate::value::Kind::Text(text) = Cursor::new(cursor.arena, quoted).literal(false).ok()?.kind else {
        return None;
    };
    Some(cursor.arena.copy(text.to_utf8().as_bytes()))
}

/// Reads the JSON of the arguments.
pub fn read_arguments<'a>(cursor: &mut Cursor<'a>, call: &mut TextCall<'a>) -> Result<(), Fault> {
    let rest = cursor.rest();
    let json = cursor.json();
    let so_far =
        if json == Err(Fault::Cut) { rest } else { &rest[..rest.len().saturating_sub(cursor.rest().len())] };
    call.arguments = Some(Arguments::Json(if so_far == b"\"\"" { b"{}" } else { so_far }));
    json.map(drop)
}

/// What stands between a name and the JSON after it.
pub struct Named {
    /// An id may follow the name, after this.
    pub id: Option<Pattern>,
    /// Whether the name is the middle of an id, as in `functions.f:0`.
    pub is_in_id: bool,
    /// One of these comes before the JSON.
    pub separators: &'static [Pattern],
}

impl Named {
    pub fn read<'a>(
        &self,
        cursor: &mut Cursor<'a>,
        call: &mut TextCall<'a>,
        is_tool: &dyn Fn(&[u8]) -> bool,
    ) -> Result<(), Fault> {
        cursor.skip_blanks();
        call.name = cursor.name();
        if call.name.is_empty() {
            return Err(cursor.fault(Fault::NoCall));
        } else if self.is_in_id {
            let end = call.name.iter().rposition(|&byte| byte == b':').unwrap_or(call.name.len());
            (call.id, call.name) = (call.name, without_namespace(&call.name[..end]));
        } else if self.id.is_some_and(|marker| cursor.eat(marker)) {
            call.id = cursor.name();
        }
        let (name, start) = (call.name, cursor.at);
        let has_separator =
            cursor.one_of(self.id.into_iter().chain(self.separators.iter().copied()), Fault::NoCall);
        cursor.skip_blanks();
        match has_separator {
            _ if cursor.peek() == b'{' => read_arguments(cursor, call),
            _ if cursor.is_at_end() => Err(Fault::Cut),
            Err(Fault::NoCall) if !is_tool(name) => Err(Fault::NoCall),
            Err(Fault::Cut) => Err(Fault::Cut),
            _ => {
                cursor.at = start;
                Err(Fault::Broken("its arguments are not a JSON object"))
            }
        }
    }
}

/// Several formats put every tool into the namespace `functions`.
pub fn without_namespace(name: &[u8]) -> &[u8] {
    name.strip_prefix(b"functions.").unwrap_or(name)
}
