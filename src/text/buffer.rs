//! A growing string that stays one byte wide for as long as it can.

use super::{Text, Unit};
use crate::with_units;

/// An allocation failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OutOfMemory;

/// Text being put together.
#[derive(Default)]
pub struct TextBuffer {
    narrow: Vec<u8>,
    /// Holds the whole text instead of `narrow` once it is not empty.
    wide: Vec<u32>,
}

impl TextBuffer {
    /// Appends `text`.
    #[inline(always)]
    pub fn push(&mut self, text: Text<'_>) -> Result<(), OutOfMemory> {
        match text {
            Text::Latin1(bytes) if self.wide.is_empty() => {
                if self.narrow.capacity() - self.narrow.len() < bytes.len() {
                    // With room to spare, so that most texts are allocated once.
                    self.narrow.try_reserve(bytes.len() + 128).map_err(|_| OutOfMemory)?;
                }
                self.narrow.extend_from_slice(bytes);
                Ok(())
            }
            _ => self.push_wide(text),
        }
    }

    /// Appends text that is all ASCII.
    #[inline]
    pub fn push_ascii(&mut self, ascii: &str) -> Result<(), OutOfMemory> {
        debug_assert!(ascii.is_ascii());
        self.push(Text::Latin1(ascii.as_bytes()))
    }

    /// Appends an integer in decimal.
    #[inline]
    pub fn push_integer(&mut self, integer: i64) -> Result<(), OutOfMemory> {
        self.push_ascii(itoa::Buffer::new().format(integer))
    }

    fn push_wide(&mut self, text: Text<'_>) -> Result<(), OutOfMemory> {
        self.wide.try_reserve(self.narrow.len() + text.len()).map_err(|_| OutOfMemory)?;
        self.wide.extend(self.narrow.drain(..).map(u32::from));
        with_units!(text, |units| self.wide.extend(units.iter().map(|unit| unit.code())));
        Ok(())
    }

    /// Empties it, keeping room for a short text.
    #[inline]
    pub fn clear(&mut self) {
        self.narrow.clear();
        self.narrow.shrink_to(4096);
        self.wide = Vec::new();
    }

    /// Everything appended so far.
    #[inline]
    pub fn text(&self) -> Text<'_> {
        if self.wide.is_empty() { Text::Latin1(&self.narrow) } else { Text::Ucs4(&self.wide) }
    }
}
