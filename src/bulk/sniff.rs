//! Tells a file that is not JSON Lines at all from one whose first line is bad.

use super::error::{FileError, RowError};
use crate::json::{Limits, Problem};
use crate::text::Text;

/// Judges a file whose `first` line was rejected with `error`. `second` gives the next line, and may wait for it.
pub fn check_first_line(
    first: &[u8],
    error: &RowError,
    second: impl FnOnce() -> Option<Vec<u8>>,
) -> Result<(), FileError> {
    let text = Text::from_utf8(first).content();
    let (opener, last) = (text.byte_at(0), text.byte_at(text.len().saturating_sub(1)));
    let has_control = first.iter().take(4096).any(|byte| matches!(byte, ..0x08 | 0x0E..0x1A));
    if !b"{[\"".contains(&opener) && (has_control || matches!(error, RowError::Encoding { .. })) {
        return Err(FileError::Binary);
    }
    let is_json = |line: &[u8]| Problem::of(Text::from_utf8(line), Limits::NONE).is_none();
    if matches!(error, RowError::TooLarge { .. }) || is_json(first) {
        let is_array_of_containers =
            opener == b'[' && b"{[".contains(&text.slice(1..text.len()).content().byte_at(0));
        let is_one_array =
            (is_array_of_containers || opener == b'[' && text.len() > 1000) && error.is_of_whole_line();
        return if is_one_array && second().is_none() { Err(FileError::OneArray) } else { Ok(()) };
    }
    if !b"{[".contains(&opener) || !b"{[,".contains(&last) {
        return Ok(());
    }
    // A first line that was only cut off is followed by one that is whole.
    let is_indented = text.len() <= 2 && opener == b'[' || second().is_some_and(|line| !is_json(&line));
    match (is_indented, opener) {
        (false, _) => Ok(()),
        (true, b'[') => Err(FileError::OneArray),
        (true, _) => Err(FileError::OneDocument),
    }
}
