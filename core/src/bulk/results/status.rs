//! The file of statuses: a row for each id, straight from its record.

use super::ledger::{Ledger, write_code};
use crate::json::writer::{Style, Writer};
use crate::schema::ColumnType::{self, Boolean, Digits, Integer};
use crate::text::buffer::{OutOfMemory, TextBuffer};
use crate::text::{OwnedText, Text};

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
    /// The next rows as JSON Lines, and nothing after the last.
    pub fn statuses(
        &self,
        StatusCursor(row, start): &mut StatusCursor,
        compact: bool,
    ) -> Result<TextBuffer, OutOfMemory> {
        let mut out = TextBuffer::utf8();
        let ids = self.ids.as_deref().unwrap_or_default()[*start..].split_inclusive(|&byte| byte == b'\n');
        for (record, id) in self.records[*row..].values().zip(ids) {
            let writer = &mut Writer::new(&mut out, Style { compact, ..Style::FILE });
            let mut names = COLUMNS.into_iter().map(|(name, _)| name);
            let mut key = |writer: &mut Writer<'_>| writer.key(names.next().unwrap_or_default().into());
            writer.open(true)?;
            key(writer)?;
            writer.value()?.push(Text::from_utf8(id.trim_ascii_end()))?;
            key(writer)?;
            writer.string(record.status.name().into())?;
            key(writer)?;
            write_code(writer, self.word(record.code))?;
            key(writer)?;
            writer.value()?.push_integer(record.attempts.into())?;
            key(writer)?;
            writer.literal(if record.is_sent_again { "true" } else { "false" })?;
            key(writer)?;
            match self.word(record.model) {
                Some(model) => writer.string(model.into())?,
                None => writer.literal("null")?,
            }
            for count in record.tokens {
                key(writer)?;
                writer.value()?.push_integer(count.into())?;
            }
            writer.close(true)?;
            out.push_ascii("\n")?;
            (*row, *start) = (*row + 1, *start + id.len());
            if out.bytes().len() >= BYTES_AT_ONCE {
                break;
            }
        }
        Ok(out)
    }
}
