//! Quotes a value for the place where it stands in a shell's command.
//!
//! It follows "Token Recognition" and "Quoting" in POSIX's Shell Command Language, and what bash adds to them.
//! Wherever two shells could disagree about a place, it has no quoting.

use crate::text::buffer::{OutOfMemory, TextBuffer};
use crate::text::{Text, Unit};

/// Stands for a value in the UTF-8 of a template's own text.
pub const VALUE: u8 = 0xFF;

const RESERVED_WORDS: [&str; 18] = [
    "case",
    "coproc",
    "do",
    "done",
    "elif",
    "else",
    "esac",
    "fi",
    "for",
    "function",
    "if",
    "in",
    "namespace",
    "select",
    "then",
    "time",
    "until",
    "while",
];
const ARITHMETIC_TESTS: [&[u8]; 7] = [b"-eq", b"-ne", b"-lt", b"-le", b"-gt", b"-ge", b"-v"];
const DEEPEST: usize = 32;

const IN_ARITHMETIC: &str = "in arithmetic, which runs even quoted text";
const IN_DOUBT: &str = "where shells may disagree about the quotes before it";
const UNCLOSED: &str = "after a quote or a bracket that is never closed";

/// The place of a value in a command.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct ShellSpot {
    quotes: Quotes,
    /// Whether it may be several words, or none.
    pub takes_words: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Quotes {
    /// None, and a plain word needs none.
    Argument,
    /// None, where a word could be a keyword or an assignment.
    FirstWord,
    /// None, beside something that a plain word could become a part of.
    Touching,
    Single,
    Double,
    /// Double, straight after the name of a variable.
    DoubleAfterName,
}

/// A place, or where it is that no quoting is safe.
pub type Spot = Result<ShellSpot, &'static str>;

impl ShellSpot {
    /// That of a value which stands between two arguments.
    pub const ALONE: Self = Self { quotes: Quotes::Argument, takes_words: true };

    /// Appends `text`, which has no NUL, so that the shell reads just its characters.
    pub fn write(self, out: &mut TextBuffer, text: Text<'_>) -> Result<(), OutOfMemory> {
        let is_safe = |code: u32| code.byte().is_ascii_alphanumeric() || b"_@%+=:,./-".contains(&code.byte());
        let is_plain = || !text.is_empty() && text.codes().all(is_safe);
        let is_special = || text.to_utf8().contains('=') || RESERVED_WORDS.contains(&&*text.to_utf8());
        let (before, after) = match self.quotes {
            Quotes::Argument if is_plain() => return out.push(text),
            Quotes::FirstWord if is_plain() && !is_special() => return out.push(text),
            Quotes::Argument | Quotes::FirstWord | Quotes::Touching => ("'", "'"),
            Quotes::Single | Quotes::Double => ("", ""),
            Quotes::DoubleAfterName => ("\"\"", ""),
        };
        let is_in_double = matches!(self.quotes, Quotes::Double | Quotes::DoubleAfterName);
        out.push_ascii(before)?;
        text.codes().try_for_each(|code| match code.byte() {
            b'$' | b'`' | b'"' | b'\\' if is_in_double => out.push_ascii("\\").and(out.push_char(code)),
            b'\'' if !is_in_double => out.push_ascii(r#"'"'"'"#),
            _ => out.push_char(code),
        })?;
        out.push_ascii(after)
    }
}

/// The place of each [`VALUE`] in `command`.
pub fn spots(command: &[u8]) -> Vec<Spot> {
    let mut lexer = Lexer { text: command, at: 0, spots: Vec::new(), depth: 0 };
    let doubt = lexer.commands(false).err().unwrap_or(IN_DOUBT);
    lexer.spots.resize(memchr::memchr_iter(VALUE, command).count(), Err(doubt));
    lexer.spots
}

/// An error ends the reading, and is the place of every value from there on.
type Read<T = ()> = Result<T, &'static str>;

struct Lexer<'a> {
    text: &'a [u8],
    at: usize,
    spots: Vec<Spot>,
    depth: usize,
}

/// What a word is for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    /// It may be a keyword, an assignment or a command's name.
    First,
    Argument,
    /// A redirection's file.
    Target,
    /// An operand between `[[` and `]]`.
    Operand,
}

/// A here-document whose lines are yet to come.
struct HereDocument {
    delimiter: Vec<u8>,
    is_quoted: bool,
    strips_tabs: bool,
}

fn ends_word(byte: Option<u8>) -> bool {
    byte.is_none_or(|byte| b" \t\n;&|<>()".contains(&byte))
}

fn is_name(word: &[u8]) -> bool {
    !word.is_empty() && word.iter().all(|byte| byte.is_ascii_alphanumeric() || *byte == b'_')
}

impl Lexer<'_> {
    /// The next character, where a backslash at a line's end joins two lines.
    fn peek(&mut self) -> Option<u8> {
        while self.text[self.at..].starts_with(b"\\\n") {
            self.at += 2;
        }
        self.text.get(self.at).copied()
    }

    fn eat(&mut self, byte: u8) -> bool {
        let is_next = self.peek() == Some(byte);
        self.at += usize::from(is_next);
        is_next
    }

    /// Goes on to `end`, past values that have this place.
    fn pass(&mut self, end: usize, spot: Spot) {
        self.spots.extend(memchr::memchr_iter(VALUE, &self.text[self.at..end]).map(|_| spot));
        self.at = end;
    }

    fn find(&self, byte: u8) -> Option<usize> {
        memchr::memchr(byte, &self.text[self.at..]).map(|offset| self.at + offset)
    }

    /// What `read` makes of something that must be closed. If it is not, no value in it has a place.
    fn enclosed(&mut self, read: impl FnOnce(&mut Self) -> Read) -> Read {
        let known = self.spots.len();
        self.depth += 1;
        let outcome = if self.depth > DEEPEST { Err(IN_DOUBT) } else { read(self) };
        self.depth -= 1;
        outcome.inspect_err(|_| self.spots.truncate(known))
    }

    /// Reads commands to the end, or with `is_enclosed` to the `)` that closes them.
    fn commands(&mut self, is_enclosed: bool) -> Read {
        let (mut role, mut is_target, mut here_documents) = (Role::First, false, Vec::new());
        // Between `[[` and `]]`: where its values start among the spots, and whether it does arithmetic.
        let mut test: Option<(usize, bool)> = None;
        while let Some(byte) = self.peek() {
            if byte == b'#' {
                if test.is_some() || self.at > 0 && b"()".contains(&self.text[self.at - 1]) {
                    return Err(IN_DOUBT);
                }
                self.pass(self.find(b'\n').unwrap_or(self.text.len()), Err("in a comment"));
                // Nothing joins the next line to a comment.
                continue;
            } else if !ends_word(Some(byte)) {
                let (start, own_role) = (self.at, if test.is_some() { Role::Operand } else { role });
                let word = self.word(if is_target { Role::Target } else { own_role })?;
                let is_descriptor = self.text[start..self.at].iter().all(u8::is_ascii_digit)
                    && matches!(self.peek(), Some(b'<' | b'>'));
                match (&word[..], &mut test) {
                    _ if std::mem::take(&mut is_target) || is_descriptor => {}
                    // Its patterns end in a `)` that closes nothing.
                    (b"case", _) if is_enclosed && role == Role::First => return Err(IN_DOUBT),
                    (b"[[", None) if role == Role::First => test = Some((self.spots.len(), false)),
                    (b"]]", Some(_)) => test = None,
                    (word, Some((_, is_arithmetic))) => *is_arithmetic |= ARITHMETIC_TESTS.contains(&word),
                    (b"in", _) => role = Role::First,
                    (word, _) if role == Role::First && precedes_command(word) => {}
                    _ => role = Role::Argument,
                }
                if let Some((first, true)) = &mut test {
                    self.spots[*first..].fill(Err(IN_ARITHMETIC));
                    *first = self.spots.len();
                }
                continue;
            }
            self.at += 1;
            match byte {
                b' ' | b'\t' => {}
                b'<' if self.eat(b'<') => {
                    is_target = self.eat(b'<');
                    if !is_target {
                        here_documents.push(
                            self.here_document()
                                .and_then(|it| if is_enclosed { Err(IN_DOUBT) } else { Ok(it) })?,
                        );
                    }
                }
                b'<' | b'>' if self.eat(b'&') => {
                    // bash expands this word twice.
                    let known = self.spots.len();
                    while self.eat(b' ') || self.eat(b'\t') {}
                    self.word(Role::Target)?;
                    self.spots[known..].fill(Err("after >& or <&"));
                }
                b'<' | b'>' => (_, is_target) = (self.eat(b'|'), test.is_none()),
                b'(' if self.eat(b'(') => self.arithmetic(b'(', b')', 2)?,
                b'(' => {
                    let known = self.spots.len();
                    self.enclosed(|lexer| lexer.commands(true))?;
                    if test.is_some() {
                        self.spots[known..].fill(Err(IN_DOUBT));
                    }
                    (role, is_target) = (Role::First, false);
                }
                b')' if is_enclosed => return Ok(()),
                _ => {
                    if byte == b'\n' {
                        here_documents.drain(..).try_for_each(|document| self.lines_of(&document))?;
                    }
                    role = Role::First;
                }
            }
        }
        if is_enclosed { Err(UNCLOSED) } else { Ok(()) }
    }

    /// Reads a word, and gives it with a quote in place of each part that is not plain.
    fn word(&mut self, role: Role) -> Read<Vec<u8>> {
        let (mut word, mut is_active) = (Vec::new(), false);
        let follows_blank = self.at == 0 || b" \t\n".contains(&self.text[self.at - 1]);
        while let Some(byte) = self.peek().filter(|&byte| !ends_word(Some(byte))) {
            self.at += 1;
            match byte {
                VALUE => {
                    let next = self.peek();
                    let is_whole = word.is_empty() && ends_word(next);
                    let is_assigned =
                        word.iter().position(|&byte| byte == b'=').is_some_and(|end| is_name(&word[..end]));
                    let quotes = match role {
                        _ if is_active || matches!(next, Some(b'<' | b'>' | b'(')) => Quotes::Touching,
                        Role::Operand => Quotes::Touching,
                        Role::First if is_whole => Quotes::FirstWord,
                        Role::First if !is_assigned && !word.contains(&b'/') => Quotes::Touching,
                        _ => Quotes::Argument,
                    };
                    // With no word at all, two operators must not meet.
                    let is_apart = follows_blank || next.is_none_or(|next| b" \t\n)".contains(&next));
                    let takes_words = is_whole && is_apart && matches!(role, Role::First | Role::Argument);
                    self.spots.push(Ok(ShellSpot { quotes, takes_words }));
                }
                b'[' if role == Role::First
                    && (is_name(&word)
                        || word.is_empty() && !ends_word(self.peek()) && self.peek() != Some(b'[')) =>
                {
                    // The index of one of bash's arrays.
                    self.arithmetic(b'[', b']', 1)?;
                }
                b'\'' => {
                    let end = self.find(b'\'').ok_or(UNCLOSED)?;
                    self.pass(end + 1, Ok(ShellSpot { quotes: Quotes::Single, takes_words: true }));
                }
                b'"' => self.enclosed(Self::double_quotes)?,
                b'$' if self.eat(b'\'') => {
                    // Only some shells take `\'` for an escape here.
                    let end = self.find(b'\'').filter(|end| self.text[end - 1] != b'\\').ok_or(IN_DOUBT)?;
                    self.pass(end + 1, Err("in $'...'"));
                }
                b'$' | b'`' | b'\\' => _ = self.expansion(byte)?,
                _ => {}
            }
            is_active |= b"${[~".contains(&byte);
            // No rule looks further into a word than this.
            word.extend((word.len() < 256).then_some(if b"\"$`\\".contains(&byte) { b'\'' } else { byte }));
        }
        Ok(word)
    }

    fn double_quotes(&mut self) -> Read {
        let mut follows_name = false;
        loop {
            let byte = self.peek().ok_or(UNCLOSED)?;
            self.at += 1;
            let quotes =
                if std::mem::take(&mut follows_name) { Quotes::DoubleAfterName } else { Quotes::Double };
            match byte {
                b'"' => return Ok(()),
                VALUE => self.spots.push(Ok(ShellSpot { quotes, takes_words: true })),
                b'$' | b'`' | b'\\' => follows_name = self.expansion(byte)?,
                _ => {}
            }
        }
    }

    /// Reads what follows a `$`, a backtick or a backslash, and says whether it is the name of a variable.
    fn expansion(&mut self, first: u8) -> Read<bool> {
        let next = if first == b'$' { self.peek() } else { self.text.get(self.at).copied() };
        match (first, next) {
            (b'`', _) => {
                let mut end = self.at;
                while *self.text.get(end).ok_or(UNCLOSED)? != b'`' {
                    end += 1 + usize::from(self.text[end] == b'\\');
                }
                self.pass(end + 1, Err("between backticks; write $(...)"));
            }
            (_, None) => {}
            (b'\\', _) | (_, Some(VALUE | b'$')) => {
                self.pass(self.at + 1, Err("straight after a $ or a backslash"));
            }
            _ if self.eat(b'(') => {
                if self.eat(b'(') {
                    self.arithmetic(b'(', b')', 2)?;
                } else {
                    self.enclosed(|lexer| lexer.commands(true))?;
                }
            }
            _ if self.eat(b'[') => self.arithmetic(b'[', b']', 1)?,
            _ if self.eat(b'{') => {
                let end = self.plain_part(b'{', b'}', 1)?;
                self.pass(end, Err("inside the shell's own ${...}"));
            }
            _ => {
                let start = self.at;
                while self.peek().is_some_and(|byte| is_name(&[byte])) {
                    self.at += 1;
                }
                return Ok(self.at > start);
            }
        }
        Ok(false)
    }

    /// Reads to the end of arithmetic that `depth` brackets have opened.
    fn arithmetic(&mut self, opener: u8, closer: u8, depth: usize) -> Read {
        let end = self.plain_part(opener, closer, depth)?;
        // Some shells take it for a subshell in a subshell, in which these would mean something else.
        let may_be_commands = depth == 2 && self.text[end - 2] != closer;
        let has_syntax = self.text[self.at..end]
            .windows(2)
            .any(|pair| pair == b"<<" || pair[1] == b'#' && ends_word(Some(pair[0])));
        self.pass(end, Err(IN_ARITHMETIC));
        if may_be_commands || has_syntax { Err(IN_DOUBT) } else { Ok(()) }
    }

    /// The end of what `depth` brackets have opened, if nothing in it could hide a bracket.
    fn plain_part(&self, opener: u8, closer: u8, mut depth: usize) -> Read<usize> {
        for (at, &byte) in self.text.iter().enumerate().skip(self.at) {
            let follows_dollar = self.text[at - 1] == b'$';
            match byte {
                b'\'' | b'"' | b'`' | b'\\' | b'\n' => return Err(IN_DOUBT),
                b'(' if follows_dollar && opener != b'(' => return Err(IN_DOUBT),
                b'{' if !follows_dollar => return Err(IN_DOUBT),
                _ => depth = depth + usize::from(byte == opener) - usize::from(byte == closer),
            }
            if depth == 0 {
                return Ok(at + 1);
            }
        }
        Err(UNCLOSED)
    }

    /// Reads the word after `<<`.
    fn here_document(&mut self) -> Read<HereDocument> {
        let strips_tabs = self.eat(b'-');
        while self.eat(b' ') || self.eat(b'\t') {}
        let start = self.at;
        self.at += self.text[start..].iter().take_while(|&&byte| !ends_word(Some(byte))).count();
        let word = &self.text[start..self.at];
        let delimiter = match word {
            [b'\'', inside @ .., b'\''] | [b'"', inside @ .., b'"'] | [b'\\', inside @ ..] => inside,
            _ => word,
        };
        if delimiter.is_empty() || delimiter.iter().any(|byte| b"'\"\\$`#".contains(byte) || *byte == VALUE) {
            return Err("in or after a here-document");
        }
        Ok(HereDocument { delimiter: delimiter.into(), is_quoted: delimiter != word, strips_tabs })
    }

    fn lines_of(&mut self, document: &HereDocument) -> Read {
        const PLACE: &str = "in or after a here-document; pass the text as the command's input";
        while self.at < self.text.len() {
            let end = self.find(b'\n').unwrap_or(self.text.len());
            let line = &self.text[self.at..end];
            let tabs = line.iter().take_while(|&&byte| byte == b'\t' && document.strips_tabs).count();
            // An expansion or a joined line may hide the delimiter from one shell and not from another.
            let may_go_on = line.ends_with(b"\\")
                || line.contains(&b'`')
                || line.windows(2).any(|pair| pair == b"$(" || pair == b"${");
            if may_go_on && !document.is_quoted {
                return Err(PLACE);
            }
            self.pass((end + 1).min(self.text.len()), Err(PLACE));
            if line[tabs..] == document.delimiter {
                break;
            }
        }
        Ok(())
    }
}

/// Whether the word after this first one may be a command's name too.
fn precedes_command(word: &[u8]) -> bool {
    let is_keyword = RESERVED_WORDS.iter().any(|keyword| keyword.as_bytes() == word);
    // A value may be no word at all, and `declare` and its like take assignments.
    is_keyword
        || word.contains(&b'=')
        || matches!(
            word,
            b"{" | b"!" | [VALUE] | b"declare" | b"typeset" | b"local" | b"export" | b"readonly"
        )
}
