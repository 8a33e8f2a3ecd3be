//! Calls that have a pair of tags around each argument, whose value is raw.

use super::call::{Arguments, Fault, TextCall, Typing};
use super::cursor::{Cursor, LONGEST_NAME, Pattern};

/// The markup of such a call, from the end of its name.
pub struct Tags {
    pub after_name: Pattern,
    pub before_key: Pattern,
    /// The first of these that is there counts.
    pub after_key: &'static [(Pattern, Typing)],
    pub after_value: Pattern,
    pub closer: Pattern,
    /// Whether a newline at each end of a value belongs to the markup.
    pub has_newlines: bool,
}

impl Tags {
    pub fn read<'a>(
        &self,
        cursor: &mut Cursor<'a>,
        call: &mut TextCall<'a>,
        is_tool: &dyn Fn(&[u8]) -> bool,
    ) -> Result<(), Fault> {
        let follows_space = cursor.peek() == b' ';
        cursor.skip_blanks();
        call.name = cursor.name();
        let is_on_lines = cursor.peek() == b'\n';
        let unknown = Fault::Broken("an argument or the end of the call must follow its name");
        let first =
            cursor.one_of([self.after_name], unknown).and_then(|_| self.has_argument(cursor, unknown));
        // A sentence may mention the marker.
        if call.name.is_empty() && !cursor.is_at_end()
            || first.is_err_and(|fault| fault != Fault::Cut || follows_space) && !is_tool(call.name)
        {
            return Err(Fault::NoCall);
        }
        let (mut has_argument, mut members, mut doubt) = (first?, Vec::new(), None);
        while has_argument && doubt != Some(Fault::Cut) {
            let (key, after_key) = match self.key(cursor) {
                Ok(key) => key,
                Err(fault) => {
                    doubt = Some(fault);
                    break;
                }
            };
            let (pattern, typing) = self.after_key[after_key];
            let (mut value, end) = self.value(cursor, &mut doubt);
            // Where the tag that opens a value is missing, the newline before it is still there.
            if self.has_newlines || is_on_lines && pattern == "</arg_key>" {
                value = without_newlines(value, self.has_newlines);
            }
            members.push((key, value, if end.is_some() { typing } else { Typing::Unfinished }));
            has_argument = end.unwrap_or(false);
        }
        call.arguments = Some(Arguments::Raw(members));
        doubt.map_or(Ok(()), Err)
    }

    /// Passes what opens the next argument, or else the end of the call.
    fn has_argument(&self, cursor: &mut Cursor<'_>, otherwise: Fault) -> Result<bool, Fault> {
        cursor.one_of([self.before_key, self.closer], otherwise).map(|index| index == 0)
    }

    /// Reads a key, and gives the index of what follows it.
    fn key<'a>(&self, cursor: &mut Cursor<'a>) -> Result<(&'a [u8], usize), Fault> {
        let end = self.after_key[0].0.as_bytes()[0];
        let key = cursor.take(LONGEST_NAME, |byte| {
            byte != end && !b"<>\n".contains(&byte) && (end, byte) != (b'"', b'\'')
        });
        let patterns = self.after_key.iter().map(|&(pattern, _)| pattern);
        Ok((key.trim_ascii(), cursor.one_of(patterns, Fault::Broken("an argument's tag is not whole"))?))
    }

    /// If a value ends here, it passes that and the next tag, and says whether that opens another argument.
    pub fn end_of_value(&self, cursor: &mut Cursor<'_>) -> Option<bool> {
        let mut next = cursor.moved(cursor.end_of(self.after_value).ok()?);
        self.has_argument(&mut next, Fault::NoCall).ok().inspect(|_| *cursor = next)
    }

    /// Reads a value, as [`Tags::end_of_value`] ends it.
    fn value<'a>(&self, cursor: &mut Cursor<'a>, doubt: &mut Option<Fault>) -> (&'a [u8], Option<bool>) {
        let (start, rest, mut holds_argument) = (cursor.at, cursor.rest(), false);
        for len in memchr::memchr_iter(b'<', rest) {
            cursor.at = start + len;
            if let Some(has_argument) = self.end_of_value(cursor) {
                let unclosed = Fault::Ambiguous(
                    "a value holds the start of another argument, so a closing tag may be missing",
                );
                *doubt = doubt.or(holds_argument.then_some(unclosed));
                return (&rest[..len], Some(has_argument));
            } else if cursor.eat(self.after_value) {
                holds_argument = false;
            } else if cursor.eat(self.before_key) && self.key(cursor).is_ok() {
                // After a space, it is a word in a sentence.
                holds_argument |= rest[..len].last() != Some(&b' ') || rest[..len].ends_with(b"  ");
            }
        }
        (cursor.at, *doubt) = (cursor.text.len(), Some(Fault::Cut));
        // Its closing tag may have begun.
        let tail = rest.len().saturating_sub(64);
        (&rest[..memchr::memchr(b'<', &rest[tail..]).map_or(rest.len(), |len| tail + len)], None)
    }
}

fn without_newlines(value: &[u8], at_both_ends: bool) -> &[u8] {
    let newline: &[u8] = if value.starts_with(b"\r\n") { b"\r\n" } else { b"\n" };
    let value = value.strip_prefix(newline).unwrap_or(value);
    value.strip_suffix(newline).filter(|_| at_both_ends).unwrap_or(value)
}
