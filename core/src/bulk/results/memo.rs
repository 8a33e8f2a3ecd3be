//! What a thread notes of a line for the ledger, and how it finds the line's id.

use std::hash::{BuildHasher, Hasher, RandomState};
use std::sync::LazyLock;

use smallvec::SmallVec;

use crate::bulk::error::RowError;
use crate::bulk::lines::RowPath;
use crate::json::Limits;
use crate::json::tape::Tape;
use crate::json::writer::Style;
use crate::response::{JsonText, id_of};
use crate::schema::Lenient;
use crate::template::Item;
use crate::text::{Text, Utf8};
use crate::value::{Arena, Kind, Node};

/// Stands for an id of any length. It is 128 bits of a hash with a secret key, so no two ids can be made to share one.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct IdKey([u64; 2]);

/// A line's id, and its JSON text.
pub struct Id {
    pub key: IdKey,
    pub json: SmallVec<[u8; 48]>,
}

#[derive(Default)]
pub struct Memo {
    pub id: Option<Id>,
    pub tokens: [u64; 2],
    /// The rule of each change.
    pub changes: SmallVec<[Lenient; 8]>,
    /// Only a file of statuses needs it.
    pub model: Option<Box<str>>,
    /// Whether the same request would fail in the same way.
    pub is_hopeless: bool,
    /// Of a request's text.
    pub digest: u32,
}

impl Memo {
    /// Notes the id of `line` and gives it, unless it is empty. It is at `path`, or else where a provider puts it.
    pub fn note_id<'a>(
        &mut self,
        line: &'a JsonText<'a>,
        path: Option<&RowPath>,
    ) -> Result<Option<&'a Node<'a>>, RowError> {
        let (id, json) = if let Some(path) = path {
            let found = path.value(Item::Text(line.text, line.tape), line.arena, Limits::DEFAULT)?;
            let Some(id) = found.filter(|id| !matches!(id.kind, Kind::Null)) else { return Ok(None) };
            (id, &*line.arena.copy(id.to_text(Style::FILE)?.bytes()))
        } else {
            let Some(id) = id_of(&line.root()) else { return Ok(None) };
            (id.node(), bytes_of(line.arena, line.text.slice(id.span())))
        };
        Ok(self.note(line.arena, json, id))
    }

    /// The same for one that has been found, with its JSON text.
    pub fn note<'a>(&mut self, arena: &'a Arena, json: &[u8], id: &'a Node<'a>) -> Option<&'a Node<'a>> {
        // The number 7 and the text "7" are one id.
        let spelling = if let Kind::Text(text) = id.kind { bytes_of(arena, text) } else { json };
        self.id =
            (!spelling.is_empty()).then(|| Id { key: IdKey::of(spelling), json: SmallVec::from_slice(json) });
        self.id.as_ref().map(|_| id)
    }

    /// Notes the id among those members of a line that are whole in its `start`.
    pub fn salvage_id(&mut self, start: &[u8], path: Option<&RowPath>) {
        let object = whole_members(start);
        let Ok(object) = str::from_utf8(&object) else { return };
        let (text, arena) = (Text::from(object).content(), &Arena::default());
        if let Ok(tape) = &Tape::build(text, Limits::NONE) {
            _ = self.note_id(&JsonText::new(text, tape, arena), path);
        }
    }
}

impl IdKey {
    fn of(spelling: &[u8]) -> Self {
        static KEYS: LazyLock<RandomState> = LazyLock::new(RandomState::new);
        let mut hasher = KEYS.build_hasher();
        hasher.write(spelling);
        let first = hasher.finish();
        hasher.write_u8(0xFF);
        Self([first, hasher.finish()])
    }
}

/// The UTF-8 of a part of a line.
pub fn bytes_of<'a>(arena: &'a Arena, text: Text<'a>) -> &'a [u8] {
    match text {
        Text::Latin1(bytes) => bytes,
        Text::Utf8(units) => Utf8::bytes(units),
        _ => arena.copy(text.to_utf8().as_bytes()),
    }
}

/// The members of an object that are whole in its `start`, without what is too deep in them to be an id.
fn whole_members(start: &[u8]) -> Vec<u8> {
    const DEEPEST: isize = 32;
    let (mut depth, mut end, mut is_quoted, mut is_escaped, mut object) = (0, 0, false, false, Vec::new());
    for &byte in start {
        let outer_depth = depth;
        match byte {
            _ if std::mem::take(&mut is_escaped) => {}
            b'"' => is_quoted = !is_quoted,
            _ if is_quoted => is_escaped = byte == b'\\',
            b',' | b'}' if depth == 1 => end = object.len(),
            b'{' | b'[' => depth += 1,
            b'}' | b']' => depth -= 1,
            _ => {}
        }
        object.extend((depth.min(outer_depth) < DEEPEST).then_some(byte));
    }
    object.splice(end.., *b"}");
    object
}
