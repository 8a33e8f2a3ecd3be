//! A growing string: Latin-1 for as long as it can be, and UTF-8 from then on.

use std::mem::MaybeUninit;

use super::{Text, Unit, Utf8, is_ascii};
use crate::with_units;

/// An allocation failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OutOfMemory;

/// Text being put together.
#[derive(Default)]
pub struct TextBuffer {
    bytes: Vec<u8>,
    is_utf8: bool,
}

impl TextBuffer {
    /// An empty buffer that is UTF-8 from the start.
    pub fn utf8() -> Self {
        Self { bytes: Vec::new(), is_utf8: true }
    }

    /// Appends `text`.
    #[inline(always)]
    pub fn push(&mut self, text: Text<'_>) -> Result<(), OutOfMemory> {
        match text {
            Text::Latin1(bytes) if !self.is_utf8 || is_ascii(bytes) => self.extend(bytes),
            Text::Utf8(units) if self.is_utf8 => self.extend(Utf8::bytes(units)),
            _ => self.push_encoding(text),
        }
    }

    /// Appends text that is all ASCII.
    pub fn push_ascii(&mut self, ascii: &str) -> Result<(), OutOfMemory> {
        debug_assert!(ascii.is_ascii());
        self.extend(ascii.as_bytes())
    }

    /// Appends the first `len` of some ASCII. To copy a fixed count takes no call.
    pub fn push_padded(&mut self, ascii: [u8; 16], len: usize) -> Result<(), OutOfMemory> {
        debug_assert!(ascii.is_ascii());
        let end = self.bytes.len() + len;
        self.push_array(ascii).map(|()| self.truncate(end))
    }

    /// Appends one code point.
    pub fn push_char(&mut self, code: u32) -> Result<(), OutOfMemory> {
        if code < 0x80 { self.push_array([code.byte()]) } else { self.push_encoding(Text::Ucs4(&[code])) }
    }

    /// Appends bytes that may be no text, for a buffer of which only the bytes are used.
    #[inline(always)]
    pub(crate) fn push_bytes(&mut self, bytes: &[u8]) -> Result<(), OutOfMemory> {
        self.extend(bytes)
    }

    /// The same for a few. To copy a fixed count takes no call.
    #[inline(always)]
    pub(crate) fn push_array<const N: usize>(&mut self, bytes: [u8; N]) -> Result<(), OutOfMemory> {
        if self.bytes.capacity() - self.bytes.len() < N {
            self.grow(N)?;
        }
        let len = self.bytes.len();
        self.bytes.spare_capacity_mut()[..N].copy_from_slice(&bytes.map(MaybeUninit::new));
        // SAFETY: the `N` bytes after `len` have just been written, within the capacity.
        unsafe { self.bytes.set_len(len + N) };
        Ok(())
    }

    /// The same for what `write` appends, after its length in four bytes.
    #[inline(always)]
    pub(crate) fn push_counted(
        &mut self,
        write: impl FnOnce(&mut Self) -> Result<(), OutOfMemory>,
    ) -> Result<(), OutOfMemory> {
        self.push_array([0; 4])?;
        let start = self.bytes.len();
        write(self)?;
        let len = u32::try_from(self.bytes.len() - start).map_err(|_| OutOfMemory)?;
        self.bytes[start - 4..start].copy_from_slice(&len.to_ne_bytes());
        Ok(())
    }

    /// Appends an integer in decimal.
    pub fn push_integer(&mut self, integer: i64) -> Result<(), OutOfMemory> {
        self.push_ascii(itoa::Buffer::new().format(integer))
    }

    #[inline(always)]
    fn extend(&mut self, bytes: &[u8]) -> Result<(), OutOfMemory> {
        if self.bytes.capacity() - self.bytes.len() < bytes.len() {
            self.grow(bytes.len())?;
        }
        self.bytes.extend_from_slice(bytes);
        Ok(())
    }

    /// With room to spare, so that most texts are allocated once.
    #[inline(never)]
    fn grow(&mut self, len: usize) -> Result<(), OutOfMemory> {
        self.bytes.try_reserve(len + 128).map_err(|_| OutOfMemory)
    }

    #[inline(never)]
    fn push_encoding(&mut self, text: Text<'_>) -> Result<(), OutOfMemory> {
        if !std::mem::replace(&mut self.is_utf8, true) && !self.bytes.is_ascii() {
            let latin1 = std::mem::take(&mut self.bytes);
            self.push_encoding(Text::Latin1(&latin1))?;
        }
        if let Text::Utf8(units) = text {
            return self.extend(Utf8::bytes(units));
        }
        with_units!(text, |units| units.iter().try_for_each(|unit| match Utf8::encode(unit.code()) {
            ([ascii, ..], 1) => self.push_array([ascii]),
            (bytes, len) => self.extend(&bytes[..len]),
        }))
    }

    /// Empties it, keeping room for a short text.
    pub fn clear(&mut self) {
        self.bytes.clear();
        self.bytes.shrink_to(4096);
        self.is_utf8 = false;
    }

    /// Its bytes, which are UTF-8 if it was made by [`TextBuffer::utf8`].
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The same, owned.
    pub fn into_bytes(self) -> Vec<u8> {
        self.bytes
    }

    /// Takes back all but the first `len` bytes.
    pub fn truncate(&mut self, len: usize) {
        self.bytes.truncate(len);
    }

    /// Everything appended so far.
    pub fn text(&self) -> Text<'_> {
        if self.is_utf8 { Text::Utf8(Utf8::from_bytes(&self.bytes)) } else { Text::Latin1(&self.bytes) }
    }
}
