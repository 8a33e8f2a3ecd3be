//! Tells a file that is not JSON Lines at all from one whose first line is bad.

use crate::bulk::error::{InputError, RowError};
use crate::json::{ErrorKind, FailureKind, Limits, Problem};
use crate::text::Text;

/// No more lines than this are looked at.
pub const SAMPLED_LINES: usize = 100;

/// Whether `line`, which was rejected with `error`, is the start of a JSON value.
pub fn is_cut_off(line: &[u8], error: &RowError) -> bool {
    // It may end in half a character, or in the zeros with which a download had reserved its room.
    let end = line.iter().rposition(|byte| (1..0x80).contains(byte)).map_or(0, |last| last + 1);
    let is_start = || {
        str::from_utf8(&line[..end]).is_ok_and(|start| {
            Problem::of(start.into(), Limits::NONE)
                .is_some_and(|problem| FailureKind::from(&problem) == FailureKind::Truncated)
        })
    };
    line.iter().all(|&byte| byte == 0)
        || matches!(error, RowError::NotJson(_) | RowError::Encoding { .. }) && is_start()
}

/// Judges a file whose `first` line was rejected with `error`. `following` gives the next lines, and may wait for one.
/// Unless it `is_strict`, lines of other text may be mere rejects.
pub fn check_first_line(
    first: &[u8],
    error: &RowError,
    is_strict: bool,
    following: impl FnOnce() -> Vec<Vec<u8>>,
) -> Result<(), InputError> {
    match error {
        RowError::Request => return Err(InputError::Requests),
        RowError::Reject => return Err(InputError::Rejects),
        _ => {}
    }
    let text = Text::from_utf8(first).content();
    let (opener, last) = (text.byte_at(0), text.byte_at(text.len().saturating_sub(1)));
    let problem = |line: &[u8]| Problem::of(Text::from_utf8(line), Limits::NONE);
    let has_control = first.iter().take(4096).any(|byte| matches!(byte, ..0x08 | 0x0E..0x1A));
    if !b"{[\"".contains(&opener) && (has_control || matches!(error, RowError::Encoding { .. })) {
        // The library has no signatures for the two formats that data comes in most.
        let columnar = [("PAR1", "parquet"), ("ARROW1", "arrow")]
            .into_iter()
            .find(|(start, _)| first.starts_with(start.as_bytes()));
        if let Some(name) = columnar.map(|(_, name)| name).or_else(|| Some(infer::get(first)?.extension())) {
            return Err(InputError::OtherFormat(name));
        }
        let has_rows = following().iter().any(|line| line.starts_with(b"{") && problem(line).is_none());
        return if has_rows { Ok(()) } else { Err(InputError::Binary) };
    }
    if matches!(error, RowError::TooLarge { .. }) || problem(first).is_none() {
        let is_array_of_containers =
            opener == b'[' && b"{[".contains(&text.slice(1..text.len()).content().byte_at(0));
        let is_one_array =
            (is_array_of_containers || opener == b'[' && text.len() > 1000) && error.is_of_whole_line();
        return if is_one_array && following().is_empty() { Err(InputError::OneArray) } else { Ok(()) };
    }
    if error.kind() == FailureKind::TooLarge {
        return Ok(());
    } else if !b"{[".contains(&opener) || !b"{[,".contains(&last) {
        let delimiter =
            b",;\t".iter().find(|delimiter| first.contains(delimiter)).filter(|_| !b"{[".contains(&opener));
        if !matches!(error, RowError::NotJson(_) | RowError::Encoding { .. })
            || !is_strict && delimiter.is_none()
        {
            return Ok(());
        }
        let others = following();
        let is_row = |line: &Vec<u8>| problem(line).is_none() && (!is_strict || line.contains(&b'"'));
        let is_table =
            delimiter.is_some_and(|delimiter| others.first().is_some_and(|line| line.contains(delimiter)));
        // The line's own error says more of a file in another encoding, or of one line that is cut off.
        let is_other_text = is_strict
            && !is_cut_off(first, error)
            && (opener != b'{' || matches!(error, RowError::NotJson(_)));
        return match (others.iter().any(is_row), is_table, is_other_text) {
            (false, true, _) => Err(InputError::Table),
            (false, _, true) => Err(InputError::OtherText(error.to_string())),
            _ => Ok(()),
        };
    }
    // The lines of an indented document go on with its first. After a line that was only cut off, they do not.
    let is_indented = text.len() <= 2 && opener == b'[' || {
        let others = following();
        let joined = [first, &others.join(&b'\n')].join(&b'\n');
        others.iter().any(|line| problem(line).is_some())
            && matches!(
                problem(&joined),
                None | Some(Problem::Syntax { kind: ErrorKind::Truncated | ErrorKind::ExtraData, .. })
            )
    };
    match (is_indented, opener) {
        (false, _) => Ok(()),
        (true, b'[') => Err(InputError::OneArray),
        (true, _) => Err(InputError::OneDocument),
    }
}
