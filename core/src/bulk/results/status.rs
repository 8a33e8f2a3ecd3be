//! The file of statuses: a row for each id, straight from its record.

use super::ledger::{Ledger, Record, code_value};
use crate::bulk::columns::cells;
use crate::json::Limits;
use crate::json::writer::{Style, Writer};
use crate::schema::ColumnType::{self, Boolean, Digits, Integer};
use crate::text::buffer::{OutOfMemory, TextBuffer};
use crate::text::{OwnedText, Text};
use crate::value::{self, Arena, Kind, Node, catch_out_of_memory};

const COLUMNS: [(&str, ColumnType); 8] = [
    ("custom_id", Digits),
    ("status", Digits),
    ("code", Digits),
    ("attempts", Integer),
    ("retry", Boolean),
    ("model", Digits),
    ("input_tokens", Integer),
    ("output_tokens", Integer),
];
const BYTES_AT_ONCE: usize = 1 << 20;

/// The type of a row, for a table.
pub fn status_type() -> ColumnType {
    ColumnType::Struct(COLUMNS.map(|(name, column)| (OwnedText::new(name), column)).into())
}

/// How many rows have been given, and where the next one's id starts.
#[derive(Default)]
pub struct StatusCursor(usize, usize);

impl Ledger {
    /// The next rows as JSON Lines in `style`, or else as a table's cells, and nothing after the last.
    pub fn statuses(
        &self,
        StatusCursor(row, start): &mut StatusCursor,
        style: Option<Style>,
    ) -> Result<TextBuffer, OutOfMemory> {
        let (mut out, mut arena) = (TextBuffer::utf8(), Arena::default());
        let ids = self.ids.as_deref().unwrap_or_default()[*start..].split_inclusive(|&byte| byte == b'\n');
        for (record, id) in self.records[*row..].values().zip(ids) {
            catch_out_of_memory(|| write(&mut out, style, self.fields(&arena, record, id)))??;
            arena.clear();
            (*row, *start) = (*row + 1, *start + id.len());
            if out.bytes().len() >= BYTES_AT_ONCE {
                break;
            }
        }
        Ok(out)
    }

    fn fields<'a>(&'a self, arena: &'a Arena, record: &Record, id: &'a [u8]) -> [Kind<'a>; COLUMNS.len()] {
        let count = |count: u32| Kind::Int(count.into());
        [
            Arena::expect(value::parse(arena, Text::from_utf8(id.trim_ascii_end()), Limits::NONE)).kind,
            Kind::Text(record.status.name().into()),
            code_value(self.word(record.code)),
            count(record.attempts),
            Kind::Bool(record.is_sent_again),
            self.word(record.model).map_or(Kind::Null, |model| Kind::Text(model.into())),
            count(record.tokens[0]),
            count(record.tokens[1]),
        ]
    }
}

fn write(
    out: &mut TextBuffer,
    style: Option<Style>,
    fields: [Kind<'_>; COLUMNS.len()],
) -> Result<(), OutOfMemory> {
    let mut fields = COLUMNS.into_iter().zip(fields.map(|kind| Node::new(kind, None)));
    if let Some(style) = style {
        let writer = &mut Writer::new(out, style);
        writer.open(true)?;
        fields
            .try_for_each(|((name, _), field)| writer.key(name.into()).and_then(|()| field.write(writer)))?;
        writer.close(true)?;
    } else {
        out.push_array([1])?;
        for ((_, column), field) in fields {
            // Only an escape can hold half of a surrogate pair.
            let column = if matches!(field.kind, Kind::Text(text) if text.has_surrogate()) {
                ColumnType::Json
            } else {
                column
            };
            cells::write(out, &column, &field, &mut Vec::new()).map_err(|_| OutOfMemory)?;
        }
    }
    out.push_ascii("\n")
}
