//! Writes lines, and finishes the last one if it can when writing stops.

use std::io;

use memchr::{memchr, memrchr};

use crate::json::writer::{Escape, write_escape, write_string_body};
use crate::text::Text;
use crate::text::buffer::{OutOfMemory, TextBuffer};

/// Where lines go.
pub trait Destination {
    /// Writes the start of `bytes`, and says how much. If it fails, it has written nothing.
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize>;
    /// Whether it is a pipe or the like, which takes a small write whole or not at all.
    fn is_pipe(&self) -> bool;
}

/// The size of such a write.
const PIPE_BUF: usize = if cfg!(target_os = "linux") { 4096 } else { 512 };

/// A destination, and whether its last line has been begun.
pub struct LineWriter<'a> {
    destination: &'a mut dyn Destination,
    is_in_line: bool,
}

impl<'a> LineWriter<'a> {
    pub fn new(destination: &'a mut dyn Destination) -> Self {
        Self { destination, is_in_line: false }
    }

    /// Writes `bytes`. If that fails, it says how many whole lines of them were written.
    pub fn write(&mut self, bytes: &[u8]) -> Result<(), (usize, io::Error)> {
        let mut done = 0;
        let Err(error) = self.write_from(bytes, &mut done) else { return Ok(()) };
        // After an interruption the rest of the line may still go through.
        if self.is_in_line
            && let Some(end) = memchr(b'\n', &bytes[done..])
        {
            let _ = self.write_from(&bytes[..=done + end], &mut done);
        }
        Err((memchr::memchr_iter(b'\n', &bytes[..done]).count(), error))
    }

    fn write_from(&mut self, bytes: &[u8], done: &mut usize) -> io::Result<()> {
        while *done < bytes.len() {
            let mut piece = &bytes[*done..];
            if self.destination.is_pipe() && piece.len() > PIPE_BUF {
                let end = memrchr(b'\n', &piece[..PIPE_BUF]).or_else(|| memchr(b'\n', piece));
                piece = &piece[..end.map_or(piece.len(), |end| end + 1)];
            }
            let count = self.destination.write(piece)?.min(piece.len());
            if count == 0 {
                return Err(io::ErrorKind::WriteZero.into());
            }
            self.is_in_line = piece[count - 1] != b'\n';
            *done += count;
        }
        Ok(())
    }
}

/// Appends bytes as the inside of a JSON string. One that is not UTF-8 becomes the lone surrogate that
/// Python's `surrogateescape` turns back into it.
pub fn write_bytes_escaped(out: &mut TextBuffer, bytes: &[u8]) -> Result<(), OutOfMemory> {
    for chunk in bytes.utf8_chunks() {
        write_string_body(out, Text::from(chunk.valid()), Escape::Nothing)?;
        chunk.invalid().iter().try_for_each(|&byte| write_escape(out, 0xDC00 + u32::from(byte)))?;
    }
    Ok(())
}
