//! Writes an ECMA 262 regular expression in the syntax of Rust's engines, with the same meaning.
//!
//! A real ECMA 262 engine backtracks without a limit, where ours takes linear time on most patterns. The meaning is that
//! of the `u` flag, which JSON Schema asks for. What browsers allow besides, such as `[\w-.]` and `\_`, is read as they do.

use std::str::Chars;

const WORD: &str = "[0-9A-Za-z_]";
const SPACE: &str = r"\t-\r \x{A0}\x{1680}\x{2000}-\x{200A}\x{2028}\x{2029}\x{202F}\x{205F}\x{3000}\x{FEFF}";
const ANYTHING: &str = r"[\x{0}-\x{10FFFF}]";
const NOTHING: &str = r"[^\x{0}-\x{10FFFF}]";

/// What an escape or a member of a class matches.
enum Atom {
    Code(u32),
    /// A class, in the engine's syntax.
    Set(String),
}

/// `None` for a pattern in another dialect, such as one with `(?i)` or `\A`.
pub fn translate(pattern: &str) -> Option<String> {
    let (mut rest, mut out) = (pattern.chars(), String::new());
    while let Some(character) = rest.next() {
        match character {
            '.' => out.push_str(r"[^\n\r\x{2028}\x{2029}]"),
            '[' => out.push_str(&class(&mut rest)?),
            '(' => out.push_str(&group_opening(&mut rest)?),
            '{' => out.push_str(&repeat(&mut rest)?),
            // To Python and Rust, `[]a]` is one class.
            ']' if out.contains(NOTHING) || out.contains(ANYTHING) => return None,
            '}' | ']' => out.extend(['\\', character]),
            '\\' => out.push_str(&escape_outside_class(&mut rest)?),
            _ => out.push(character),
        }
    }
    Some(out)
}

fn eat(rest: &mut Chars<'_>, prefix: &str) -> bool {
    rest.as_str().strip_prefix(prefix).map(|after| *rest = after.chars()).is_some()
}

/// Takes all up to `end`, and passes that too.
fn up_to<'a>(rest: &mut Chars<'a>, end: char) -> Option<&'a str> {
    let (taken, after) = rest.as_str().split_once(end)?;
    *rest = after.chars();
    Some(taken)
}

fn group_opening(rest: &mut Chars<'_>) -> Option<String> {
    if let Some(kind) = ["?:", "?=", "?!", "?<=", "?<!"].into_iter().find(|kind| eat(rest, kind)) {
        return Some(format!("({kind}"));
    }
    if eat(rest, "?<") {
        return Some(format!("(?<{}>", up_to(rest, '>')?));
    }
    (!rest.as_str().starts_with('?')).then(|| "(".into())
}

/// What follows a `{`, which stands for itself unless it starts a repeat.
fn repeat(rest: &mut Chars<'_>) -> Option<String> {
    let text = rest.as_str();
    let (bounds, after) = text.split_at(
        text.find(|character: char| !character.is_ascii_digit() && character != ',').unwrap_or(text.len()),
    );
    match bounds.as_bytes() {
        _ if !after.starts_with('}') => Some(r"\{".into()),
        // Python's and Rust's `{,5}`.
        [b',', _, ..] => None,
        [] | [b','] => Some(r"\{".into()),
        _ => Some(format!("{{{}}}", up_to(rest, '}')?)),
    }
}

fn escape_outside_class(rest: &mut Chars<'_>) -> Option<String> {
    if eat(rest, "b") {
        return Some(format!("(?:(?<={WORD})(?!{WORD})|(?<!{WORD})(?={WORD}))"));
    }
    if eat(rest, "B") {
        return Some(format!("(?:(?<={WORD})(?={WORD})|(?<!{WORD})(?!{WORD}))"));
    }
    // A reference to a group that took no part matches nothing, and does not fail. The look-ahead
    // tells the validator that the pattern is for the engine that has conditions.
    if eat(rest, "k<") {
        return up_to(rest, '>').map(|name| format!(r"(?:(?=)(?(<{name}>)\k<{name}>|))"));
    }
    let text = rest.as_str();
    let (number, after) = text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
    if number.starts_with(|digit| digit != '0') {
        *rest = after.chars();
        return Some(format!(r"(?:(?=)(?({number})\{number}|))"));
    }
    Some(match escape(rest)? {
        Atom::Set(set) => set,
        Atom::Code(code) => char::from_u32(code).map_or(NOTHING.into(), literal),
    })
}

fn escape(rest: &mut Chars<'_>) -> Option<Atom> {
    let letter = rest.next()?;
    let negation = if letter.is_ascii_uppercase() { "^" } else { "" };
    Some(match letter {
        'd' | 'D' => Atom::Set(format!("[{negation}0-9]")),
        'w' | 'W' => Atom::Set(format!("[{negation}{}", &WORD[1..])),
        's' | 'S' => Atom::Set(format!("[{negation}{SPACE}]")),
        'p' | 'P' if eat(rest, "{") => Atom::Set(format!(r"\{letter}{{{}}}", up_to(rest, '}')?)),
        'b' => Atom::Code(0x08),
        't' => Atom::Code(0x09),
        'n' => Atom::Code(0x0A),
        'v' => Atom::Code(0x0B),
        'f' => Atom::Code(0x0C),
        'r' => Atom::Code(0x0D),
        '0' if !rest.as_str().starts_with(|digit: char| digit.is_ascii_digit()) => Atom::Code(0),
        'c' => Atom::Code(u32::from(rest.next().filter(char::is_ascii_alphabetic)?) % 32),
        'x' => Atom::Code(hexadecimal(rest, 2)?),
        'u' if eat(rest, "{") => Atom::Code(u32::from_str_radix(up_to(rest, '}')?, 16).ok()?),
        'u' => Atom::Code(utf_16(rest)?),
        _ if letter.is_ascii_alphanumeric() => return None,
        _ => Atom::Code(letter.into()),
    })
}

fn hexadecimal(rest: &mut Chars<'_>, digits: usize) -> Option<u32> {
    (0..digits).try_fold(0, |code, _| Some(code << 4 | rest.next()?.to_digit(16)?))
}

/// Four digits, or two such escapes that are a surrogate pair.
fn utf_16(rest: &mut Chars<'_>) -> Option<u32> {
    let (high, mut after) = (hexadecimal(rest, 4)?, rest.clone());
    match eat(&mut after, r"\u").then(|| hexadecimal(&mut after, 4)).flatten() {
        Some(low @ 0xDC00..0xE000) if (0xD800..0xDC00).contains(&high) => {
            *rest = after;
            Some(0x1_0000 + ((high - 0xD800) << 10) + (low - 0xDC00))
        }
        _ => Some(high),
    }
}

fn literal(character: char) -> String {
    match character {
        '\\' | '.' | '+' | '*' | '?' | '(' | ')' | '|' | '[' | ']' | '{' | '}' | '^' | '$' | '&' | '-'
        | '~' => format!(r"\{character}"),
        _ if character.is_control() => format!(r"\x{{{:X}}}", u32::from(character)),
        _ => character.into(),
    }
}

/// What follows a `[`.
fn class(rest: &mut Chars<'_>) -> Option<String> {
    let member = |rest: &mut Chars<'_>| match rest.next()? {
        '\\' => escape(rest),
        // A POSIX class.
        '[' if rest
            .as_str()
            .strip_prefix(':')
            .is_some_and(|name| name.trim_start_matches(char::is_alphabetic).starts_with(":]")) =>
        {
            None
        }
        character => Some(Atom::Code(character.into())),
    };
    let (is_negated, mut members) = (eat(rest, "^"), String::new());
    while !eat(rest, "]") {
        let first = member(rest)?;
        let last =
            if !rest.as_str().starts_with("-]") && eat(rest, "-") { Some(member(rest)?) } else { None };
        let atoms = match (first, last) {
            (Atom::Code(first), Some(Atom::Code(last))) => {
                members.push_str(&range(first, last));
                continue;
            }
            // Beside a set, a hyphen stands for itself.
            (first, Some(last)) => vec![first, Atom::Code('-'.into()), last],
            (first, None) => vec![first],
        };
        members.extend(atoms.into_iter().map(|atom| match atom {
            Atom::Set(set) => set,
            Atom::Code(code) => char::from_u32(code).map(literal).unwrap_or_default(),
        }));
    }
    Some(match (members.is_empty(), is_negated) {
        (true, true) => ANYTHING.into(),
        (true, false) => NOTHING.into(),
        (false, true) => format!("[^{members}]"),
        (false, false) => format!("[{members}]"),
    })
}

/// A range without the surrogates, which are no characters to the engine. One that runs backwards is left for it to refuse.
fn range(first: u32, last: u32) -> String {
    match (char::from_u32(first), char::from_u32(last)) {
        (None, None) => String::new(),
        (first, last) => {
            format!("{}-{}", literal(first.unwrap_or('\u{E000}')), literal(last.unwrap_or('\u{D7FF}')))
        }
    }
}
