//! The one tolerant reader. It runs only on what the strict parser has refused, and records each repair.

use smallvec::SmallVec;

use super::candidate::Repairs;
use super::markers::is_word;
use super::strings::{self, closer_of, narrowed};
use crate::json::{Constant, Error, ErrorKind, Limits, MAX_DEPTH, Sink, number};
use crate::text::{Text, Unit, byte_at, char_at, has_word_at, is_space, skip_while};
use crate::value::decimal::Decimal;
use crate::value::{Arena, Kind, Node, TreeBuilder};

/// A value that has been read.
#[derive(Clone, Copy)]
pub struct Read<'a> {
    pub value: &'a Node<'a>,
    /// The position after it.
    pub end: usize,
    pub repairs: Repairs,
}

/// Why there is no value.
#[derive(Clone, Copy)]
pub struct ReadError {
    pub error: Error,
    /// Whether it had a string, a key, a comma or a whole container by then, as prose in brackets seldom has.
    pub looks_like_json: bool,
    /// How many brackets were open.
    pub depth: usize,
}

/// Reads the value that starts at `start`. With `is_python`, it is known to be a Python literal.
pub fn read<'a, U: Unit>(
    arena: &'a Arena,
    text: &'a [U],
    start: usize,
    limits: Limits,
    is_python: bool,
) -> Result<Read<'a>, ReadError> {
    let mut reader = TolerantReader {
        arena,
        text,
        at: start,
        builder: TreeBuilder::new(arena, U::text(text), limits),
        open: SmallVec::new(),
        repairs: Repairs::empty(),
        is_python,
        has_doubled_braces: starts_doubled(text, start),
        doubt: None,
        looks_like_json: false,
    };
    match reader.run() {
        Ok(value) => Ok(Read { value, end: reader.at, repairs: reader.repairs }),
        Err(error) => Err(ReadError {
            error,
            looks_like_json: reader.looks_like_json,
            depth: reader.open.len() * (1 + usize::from(reader.has_doubled_braces)),
        }),
    }
}

/// The position after the comment at `at`, if there is one. One that never closes ends with the text.
pub fn comment_end<U: Unit>(text: &[U], at: usize) -> Option<usize> {
    match (byte_at(text, at), byte_at(text, at + 1)) {
        (b'#', _) | (b'/', b'/') => Some(skip_while(text, at, |code| !matches!(code, 0x0A | 0x0D))),
        (b'/', b'*') => Some(
            (at + 2..text.len()).find(|&end| has_word_at(text, end, b"*/")).map_or(text.len(), |end| end + 2),
        ),
        _ => None,
    }
}

/// The first position from `at` that is neither white space nor in a comment.
pub fn skip_comments<U: Unit>(text: &[U], mut at: usize) -> usize {
    loop {
        at = skip_while(text, at, is_space);
        let Some(end) = comment_end(text, at) else { return at };
        at = end;
    }
}

/// The position after the bare key at `at`.
pub fn bare_key_end<U: Unit>(text: &[U], at: usize) -> usize {
    let is_letter = |code: u32| {
        is_word(code)
            || code == 0x24
            || code > 0x7F && char::from_u32(code).is_some_and(char::is_alphanumeric)
    };
    let first = skip_while(text, at, is_letter);
    if first == at {
        at
    } else {
        skip_while(text, first, |code| is_letter(code) || matches!(code, 0x2D | 0x2E))
    }
}

/// Whether the first brace of the value at `start` is doubled.
fn starts_doubled<U: Unit>(text: &[U], start: usize) -> bool {
    let first = skip_while(&text[..text.len().min(start + 64)], start, |code| {
        code == u32::from(b'[') || is_space(code)
    });
    has_word_at(text, first, b"{{")
}

struct Container {
    mark: usize,
    closer: u8,
    has_comma: bool,
}

struct TolerantReader<'a, U> {
    arena: &'a Arena,
    text: &'a [U],
    at: usize,
    builder: TreeBuilder<'a>,
    open: SmallVec<[Container; 16]>,
    repairs: Repairs,
    is_python: bool,
    /// Whether every brace is written twice, as in a format string.
    has_doubled_braces: bool,
    /// See [`strings::Quoted::doubt`].
    doubt: Option<usize>,
    looks_like_json: bool,
}

impl<'a, U: Unit> TolerantReader<'a, U> {
    fn run(&mut self) -> Result<&'a Node<'a>, Error> {
        while !self.value()? {}
        if let Some(doubt) = self.doubt.filter(|_| !self.repairs.intersects(Repairs::SIGNS_OF_PYTHON)) {
            return Err(ErrorKind::Ambiguous.at(doubt));
        }
        self.builder.take().ok_or_else(|| self.error(ErrorKind::ExpectedValue))
    }

    fn peek(&self) -> u8 {
        byte_at(self.text, self.at)
    }

    fn error(&self, kind: ErrorKind) -> Error {
        kind.or_truncated(self.text, self.at)
    }

    /// Reads a scalar or an opening bracket, and all up to the next value. Says whether that was the end.
    fn value(&mut self) -> Result<bool, Error> {
        let (start, mut may_go_on) = (self.at, false);
        match self.peek() {
            b'{' | b'[' | b'(' => {
                if !self.open_container()? {
                    return Ok(false);
                }
            }
            b'.' | b'-' if self.is_at_leading_point() => self.leading_point()?,
            b'0'..=b'9' | b'-' if byte_at(self.text, start + 1) != b'I' => {
                let number = number::scan(self.text, start)?;
                self.builder.number(self.text, number).map_err(|kind| kind.at(start))?;
                self.at = number.end;
                self.refuse_floor_division()?;
            }
            _ if self.is_at_quote() => {
                let string = self.string()?;
                // Python's `pprint` breaks a long string after white space, and the pieces are one string.
                let is_as_repr = self.text[start].byte() == b'\''
                    || self.text[start].byte() == b'"' && string.codes().any(|code| code == 0x27);
                may_go_on = is_as_repr && string.stripped_span().end < string.len();
                self.builder.push(Kind::Text(string));
            }
            _ => self.keyword()?,
        }
        self.after_value(may_go_on)
    }

    fn is_at_leading_point(&self) -> bool {
        let point = self.at + usize::from(self.peek() == b'-');
        byte_at(self.text, point) == b'.'
            && (byte_at(self.text, point + 1).is_ascii_digit() || point + 1 == self.text.len())
    }

    /// Reads a number such as `.35`.
    fn leading_point(&mut self) -> Result<(), Error> {
        let (start, is_part) = (self.at, |code: u32| b"0123456789.eE+-".contains(&code.byte()));
        self.at = skip_while(self.text, start, is_part);
        let literal = U::text(&self.text[start..self.at]).to_utf8();
        let exact = Decimal::parse(&literal).ok_or_else(|| self.error(ErrorKind::ExpectedDigit))?;
        self.builder.push(Kind::Float(exact.nearest_float(), exact.to_json_literal(self.arena)));
        self.repairs |= Repairs::LEADING_POINT;
        Ok(())
    }

    /// After a number, `// 8` is as likely to be Python's division as a comment.
    fn refuse_floor_division(&self) -> Result<(), Error> {
        let slashes = skip_while(self.text, self.at, |code| code == 0x20);
        if !has_word_at(self.text, slashes, b"//") {
            return Ok(());
        }
        let divisor = skip_while(self.text, slashes + 2, |code| b" (-".contains(&code.byte()));
        let end = skip_while(self.text, divisor, |code| b"0123456789_ .+-*/()".contains(&code.byte()));
        let is_division =
            byte_at(self.text, divisor).is_ascii_digit() && b",]}\r\n\0#".contains(&byte_at(self.text, end));
        if is_division { Err(ErrorKind::Ambiguous.at(slashes)) } else { Ok(()) }
    }

    /// Passes the bracket here, and its double if braces have one.
    fn pass_bracket(&mut self, expected: ErrorKind) -> Result<(), Error> {
        let bracket = self.peek();
        self.at += 1;
        if self.has_doubled_braces && matches!(bracket, b'{' | b'}') {
            if self.peek() != bracket {
                return Err(self.error(expected));
            }
            self.at += 1;
            self.repairs |= Repairs::DOUBLED_BRACES;
        }
        Ok(())
    }

    /// Passes a comma or a colon, in its ASCII or its full-width form, and says whether it was there.
    fn pass_separator(&mut self, ascii: u8) -> bool {
        const TO_FULL_WIDTH: u32 = 0xFEE0;
        let Some((code, next)) = char_at(self.text, self.at) else { return false };
        if code == u32::from(ascii) + TO_FULL_WIDTH {
            self.repairs |= Repairs::FULL_WIDTH;
        } else if code != u32::from(ascii) {
            return false;
        }
        (self.at, self.looks_like_json) = (next, true);
        true
    }

    /// Opens a container, and goes on to its first value. Says whether it has none.
    fn open_container(&mut self) -> Result<bool, Error> {
        let opener = self.peek();
        if self.open.len() == MAX_DEPTH {
            self.looks_like_json = true;
            return Err(self.error(ErrorKind::TooDeep));
        }
        let mark = self.builder.open(self.at, opener == b'{').map_err(|kind| self.error(kind))?;
        let closer = if opener == b'(' { b')' } else { opener + 2 };
        self.pass_bracket(ErrorKind::ExpectedKey)?;
        self.open.push(Container { mark, closer, has_comma: false });
        self.skip_blanks(opener != b'{')?;
        let is_empty = self.peek() == closer;
        if let Some(container) = self.open.last_mut() {
            // `()` is a tuple, and `(1)` is not.
            container.has_comma = is_empty;
        }
        if opener == b'{' && !is_empty {
            self.key()?;
        }
        Ok(is_empty)
    }

    /// Closes what closes here, and goes on to the next value. Says whether there is none.
    fn after_value(&mut self, mut string_may_go_on: bool) -> Result<bool, Error> {
        while let Some(&Container { mark, closer, has_comma }) = self.open.last() {
            let (in_object, is_on_new_line) = (closer == b'}', self.skip_blanks(false)?);
            let has_separator = self.pass_separator(b',');
            if has_separator {
                self.skip_blanks(!in_object)?;
            }
            if self.peek() != closer {
                if !has_separator {
                    self.check_missing_comma(in_object, is_on_new_line, string_may_go_on)?;
                }
                if let Some(container) = self.open.last_mut() {
                    container.has_comma = true;
                }
                return if in_object { self.key().map(|()| false) } else { Ok(false) };
            }
            match closer {
                b')' if !has_comma && !has_separator => {
                    return Err(self.error(ErrorKind::ExpectedCommaOrBracket));
                }
                b')' => self.repairs |= Repairs::TUPLE,
                _ if has_separator => self.repairs |= Repairs::TRAILING_COMMA,
                _ => {}
            }
            let closed =
                if in_object { self.builder.close_object(mark) } else { self.builder.close_array(mark) };
            closed.map_err(|kind| self.error(kind))?;
            self.pass_bracket(ErrorKind::ExpectedCommaOrBrace)?;
            self.open.pop();
            (self.looks_like_json, string_may_go_on) = (true, false);
        }
        Ok(true)
    }

    fn check_missing_comma(
        &mut self,
        in_object: bool,
        is_on_new_line: bool,
        string_may_go_on: bool,
    ) -> Result<(), Error> {
        if !is_on_new_line
            || matches!(self.peek(), b'}' | b']' | b')' | b'.') && !is_ellipsis(self.text, self.at)
        {
            return Err(self.error(if in_object {
                ErrorKind::ExpectedCommaOrBrace
            } else {
                ErrorKind::ExpectedCommaOrBracket
            }));
        }
        if string_may_go_on && !in_object && self.is_at_quote() {
            return Err(self.error(ErrorKind::Ambiguous));
        }
        self.repairs |= Repairs::MISSING_COMMA;
        Ok(())
    }

    /// Reads a key and its colon, and goes on to its value.
    fn key(&mut self) -> Result<(), Error> {
        let start = self.at;
        let key = if self.is_at_quote() {
            self.string()?
        } else {
            self.at = bare_key_end(self.text, start);
            self.repairs |= Repairs::BARE_KEY;
            narrowed(self.arena, U::text(&self.text[start..self.at]))
        };
        if self.at == start {
            // JSON that has been escaped once too often is broken, and no prose.
            self.looks_like_json |=
                has_word_at(self.text, start, b"\\\"") || has_word_at(self.text, start, b"\\n");
            return Err(self.error(ErrorKind::ExpectedKey));
        }
        // Python means its own value by these, and JSON would spell that otherwise.
        if self.at - start == key.len() && ["True", "False", "None"].map(Text::from).contains(&key) {
            return Err(ErrorKind::Ambiguous.at(start));
        }
        self.skip_blanks(false)?;
        if !self.pass_separator(b':') {
            return Err(self.error(ErrorKind::ExpectedColon));
        }
        self.builder.push_key(key);
        self.skip_blanks(true).map(drop)
    }

    fn is_at_quote(&self) -> bool {
        char_at(self.text, self.at).is_some_and(|(code, _)| closer_of(code).is_some())
    }

    fn string(&mut self) -> Result<Text<'a>, Error> {
        self.looks_like_json = true;
        let string = strings::read(self.arena, self.text, self.at, self.is_python)?;
        // A format string would halve these too, and a model may or may not have meant that.
        let is_doubled =
            |at: &usize| has_word_at(self.text, *at, b"{{") || has_word_at(self.text, *at, b"}}");
        if let Some(braces) =
            self.has_doubled_braces.then(|| (self.at..string.end).find(is_doubled)).flatten()
        {
            return Err(ErrorKind::Ambiguous.at(braces));
        }
        self.repairs |= string.repairs;
        (self.at, self.doubt) = (string.end, self.doubt.or(string.doubt));
        Ok(string.value)
    }

    fn keyword(&mut self) -> Result<(), Error> {
        const WORDS: [(&str, Constant, Repairs); 9] = [
            ("true", Constant::True, Repairs::empty()),
            ("false", Constant::False, Repairs::empty()),
            ("null", Constant::Null, Repairs::empty()),
            ("True", Constant::True, Repairs::PYTHON_KEYWORD),
            ("False", Constant::False, Repairs::PYTHON_KEYWORD),
            ("None", Constant::Null, Repairs::PYTHON_KEYWORD),
            ("NaN", Constant::NaN, Repairs::empty()),
            ("Infinity", Constant::Infinity, Repairs::empty()),
            ("-Infinity", Constant::NegativeInfinity, Repairs::empty()),
        ];
        let (text, at) = (self.text, self.at);
        let Some(&(word, constant, repair)) =
            WORDS.iter().find(|(word, ..)| has_word_at(text, at, word.as_bytes()))
        else {
            let is_cut_off = |word: &str| {
                word.get(..text.len() - at).is_some_and(|start| has_word_at(text, at, start.as_bytes()))
            };
            self.looks_like_json |= has_word_at(text, at, b"\\\"");
            return Err(match WORDS.iter().any(|&(word, ..)| is_cut_off(word)) {
                true => ErrorKind::Truncated.at(text.len()),
                false if is_ellipsis(text, at) => ErrorKind::Elided.at(at),
                false => ErrorKind::ExpectedValue.at(at),
            });
        };
        self.repairs |= repair;
        self.at += word.len();
        self.builder.constant(constant, at).map_err(|kind| kind.at(at))
    }

    /// Passes white space and comments, and says whether a line ended there.
    fn skip_blanks(&mut self, before_value: bool) -> Result<bool, Error> {
        let mut has_line_break = false;
        loop {
            match self.peek() {
                b' ' | b'\t' => self.at += 1,
                b'\n' | b'\r' => (self.at, has_line_break) = (self.at + 1, true),
                // `#fff` may be a colour, and so a value.
                b'#' if before_value && is_word(byte_at(self.text, self.at + 1).into()) => {
                    return Ok(has_line_break);
                }
                b'/' if self.at + 1 == self.text.len() => {
                    return Err(ErrorKind::Truncated.at(self.text.len()));
                }
                b'#' | b'/' => {
                    let Some(end) = comment_end(self.text, self.at) else { return Ok(has_line_break) };
                    let words = skip_while(&self.text[..end], self.at, |code| b"#/* ".contains(&code.byte()));
                    // On a line of its own, or last in a list, a comment may stand for items.
                    let may_be_items =
                        has_line_break || byte_at(self.text, skip_while(self.text, end, is_space)) == b']';
                    if is_ellipsis(self.text, words) || may_be_items && speaks_of_more(&self.text[words..end])
                    {
                        return Err(ErrorKind::Elided.at(words));
                    }
                    // If this is prose after all, a value in it must not be passed over unseen.
                    self.looks_like_json |=
                        self.text[self.at..end].iter().any(|unit| matches!(unit.byte(), b'{' | b'['));
                    self.repairs |= Repairs::COMMENT;
                    self.at = end;
                }
                _ => match char_at(self.text, self.at) {
                    Some((0xA0 | 0x2007 | 0x200B..=0x200D | 0x202F | 0x2060 | 0x3000 | 0xFEFF, next)) => {
                        self.repairs |= Repairs::ODD_SPACE;
                        self.at = next;
                    }
                    _ => return Ok(has_line_break),
                },
            }
        }
    }
}

fn is_ellipsis<U: Unit>(text: &[U], at: usize) -> bool {
    has_word_at(text, at, b"...") || char_at(text, at).is_some_and(|(code, _)| code == 0x2026)
}

/// Whether a comment says that there is more than was written.
fn speaks_of_more<U: Unit>(comment: &[U]) -> bool {
    const PHRASES: [&str; 9] = [
        "etc",
        "and so on",
        "omitted",
        "truncated",
        "remaining",
        "rest of the",
        "more items",
        "more here",
        "for brevity",
    ];
    let words = U::text(comment).to_utf8().to_lowercase();
    let spaced = format!(" {} ", words.replace(|character: char| !character.is_alphanumeric(), " "));
    words.contains("...")
        || words.contains('…')
        || PHRASES.iter().any(|phrase| spaced.contains(&format!(" {phrase} ")))
}
