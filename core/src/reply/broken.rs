//! Where a broken value ends. In doubt it goes on, since all that it covers is refused.

use super::markers::is_fence;
use super::strings::closer_of;
use super::tolerant::{bare_key_end, comment_end};
use crate::text::{Unit, byte_at, char_at, has_word_at, is_space, skip_while};

/// The position after the broken value at `start`.
///
/// Up to `fault` the reader has followed it, so it does not end sooner.
pub fn end_of_broken<U: Unit>(text: &[U], start: usize, fault: usize) -> usize {
    let (mut open, mut counts) = (Vec::new(), [0_usize; 2]);
    // Whether a key or a value may start here. Elsewhere a quote is taken for a stray one.
    let mut is_at_token = true;
    let mut at = start;
    while let Some((code, mut next)) = char_at(text, at) {
        let sort = usize::from(matches!(code.byte(), b'{' | b'}'));
        match code.byte() {
            b'{' | b'[' => {
                open.push(sort);
                counts[sort] += 1;
            }
            // A bracket also closes those inside it that were left open. One that has no partner is passed.
            b'}' | b']' if counts[sort] > 0 => {
                while open.pop().inspect(|&inner| counts[inner] -= 1).is_some_and(|inner| inner != sort) {}
                if open.is_empty() && next > fault {
                    return next;
                }
            }
            b'\n' | b'<' | b'`' if at >= fault && prose_resumes(text, at) => return at,
            b'#' | b'/'
                if at < fault
                    || is_space(text[at - 1].code()) && !byte_at(text, next).is_ascii_alphanumeric() =>
            {
                at = comment_end(text, at).unwrap_or(next);
                continue;
            }
            _ => {
                if let Some((closer, _)) = closer_of(code).filter(|_| is_at_token) {
                    next = end_of_string(text, next, closer);
                }
            }
        }
        if !is_space(code) || code == 0x0A {
            is_at_token = b"{[(,:\n".contains(&code.byte());
        }
        at = next;
    }
    text.len()
}

/// The position after the first `closer` that is followed by what follows a string.
fn end_of_string<U: Unit>(text: &[U], mut at: usize, closer: u32) -> usize {
    while let Some((code, next)) = char_at(text, at) {
        at = if code == 0x5C { char_at(text, next).map_or(next, |(_, after)| after) } else { next };
        if code == closer {
            let after = skip_while(text, next, |code| matches!(code, 0x09 | 0x20));
            if after == text.len() || b",:]})\r\n#/".contains(&byte_at(text, after)) {
                return next;
            }
        }
    }
    text.len()
}

/// Whether a fence, a closing tag or a new paragraph starts at `at`.
pub fn prose_resumes<U: Unit>(text: &[U], at: usize) -> bool {
    if text[at].byte() != b'\n' {
        return has_word_at(text, at, b"</") || has_word_at(text, at, b"<|") || is_fence(text, at);
    }
    let next_line = skip_while(text, at + 1, |code| matches!(code, 0x09 | 0x0D | 0x20));
    if byte_at(text, next_line) != b'\n' {
        return is_fence(text, next_line);
    }
    let word_end = bare_key_end(text, next_line + 1);
    byte_at(text, next_line + 1).is_ascii_alphabetic() && !b":,".contains(&byte_at(text, word_end))
}
