//! Compiles each regular expression in its own dialect, within bounds on its size and its time.

use std::iter::Peekable;
use std::str::Chars;
use std::sync::Arc;

use fancy_regex::{Regex, RegexBuilder};
use foldhash::HashMap;

use super::ecma;
use super::error::SchemaError;
use super::runs::Runs;
use crate::text::Text;
use crate::text::message::double_quoted;
use crate::value::stack::with_stack_for;

/// The most bytes that one pattern, and all of a schema's patterns, may take once compiled.
const LARGEST_PATTERN: usize = 32 << 20;
const LARGEST_PATTERNS: usize = 512 << 20;
/// The engine's own limits, in bytes: on a compiled pattern, and on what it learns as it matches.
const LARGEST_PROGRAM: usize = 2 * LARGEST_PATTERN;
const LARGEST_CACHE: usize = 128 * 1024;

/// About how many bytes the engine needs: for any pattern, for one character, and for a class such as `\p{L}`.
const OVERHEAD: usize = 16 * 1024;
const LITERAL: usize = 100;
const SMALL_CLASS: usize = 1500;
const LARGE_CLASS: usize = 64 * 1024;

/// Keeps a pattern that takes quadratic time from strings of more than [`LONGEST_FOR_QUADRATIC`] characters.
const LENGTH_GUARD: &str = r"^(?!(?s:.){10001})(?s:.)*?";
const LONGEST_FOR_QUADRATIC: usize = 10_000;

/// A compiled pattern.
pub struct Pattern {
    pub written: String,
    /// The most characters that a string may have to match it.
    pub longest_string: Option<usize>,
    matcher: Matcher,
}

enum Matcher {
    Runs(Runs),
    Engine(Box<Regex>),
}

impl Pattern {
    /// Whether it matches somewhere in `text`. `None` if it has reached its limit on backtracking.
    pub fn is_match(&self, text: Text<'_>) -> Option<bool> {
        match &self.matcher {
            Matcher::Runs(runs) => Some(runs.is_match(text)),
            Matcher::Engine(regex) => regex.is_match(&*text.to_utf8()).ok(),
        }
    }
}

/// The patterns of one schema.
pub struct Patterns {
    /// Whether `\w`, `\d` and `\b` know all of Unicode, as they do for pydantic. In ECMA 262 they know ASCII.
    is_unicode: bool,
    compiled: HashMap<String, Arc<Pattern>>,
    /// About how many bytes they take, on the high side.
    pub size: usize,
}

impl Patterns {
    pub fn new(is_unicode: bool) -> Self {
        Self { is_unicode, compiled: HashMap::default(), size: 0 }
    }

    /// Compiles the pattern that stands at `pointer`. One that is no ECMA 262 is the engine's to read as it is.
    pub fn compile(
        &mut self,
        written: &str,
        pointer: impl FnOnce() -> String,
    ) -> Result<Arc<Pattern>, SchemaError> {
        /// How deep the engine's parser may recurse.
        const LEVELS: usize = 128;
        if let Some(known) = self.compiled.get(written) {
            return Ok(Arc::clone(known));
        }
        let own =
            (!self.is_unicode).then(|| ecma::translate(written)).flatten().unwrap_or_else(|| written.into());
        let longest_string = is_quadratic(&own).then_some(LONGEST_FOR_QUADRATIC);
        let guarded = longest_string.map(|_| format!("{LENGTH_GUARD}(?:{own})"));
        let (spelling, size) = with_large_repeats_counted(guarded.as_ref().unwrap_or(&own));
        self.size += size;
        for (subject, size, limit) in
            [("it", size, LARGEST_PATTERN), ("with it, the patterns", self.size, LARGEST_PATTERNS)]
        {
            if size > limit {
                let reason =
                    format!("{subject} would compile to more than the size limit of {} MiB", limit >> 20);
                return Err(SchemaError::at(&pointer(), &reason));
            }
        }
        let engine = || {
            let mut builder = RegexBuilder::new(&spelling);
            builder.delegate_size_limit(LARGEST_PROGRAM).delegate_dfa_size_limit(LARGEST_CACHE);
            builder.build().ok().map(|regex| Matcher::Engine(Box::new(regex)))
        };
        let reason = || format!("{} is not a regular expression", double_quoted(written));
        let matcher = with_stack_for(LEVELS, || Runs::new(&spelling).map(Matcher::Runs).or_else(engine))
            .ok_or_else(|| SchemaError::at(&pointer(), &reason()))?;
        let compiled = Arc::new(Pattern { written: written.into(), longest_string, matcher });
        self.compiled.insert(written.into(), Arc::clone(&compiled));
        Ok(compiled)
    }
}

/// Whether a look-around that may read to the end of a string can be tried at each of its characters.
///
/// The engine's limit on backtracking does not count that reading. Those that follow `^` at once are tried only there.
fn is_quadratic(pattern: &str) -> bool {
    let (mut rest, mut ignored) = (pattern.chars().peekable(), String::new());
    let is_anchored = pattern.starts_with('^')
        || pattern.starts_with("(?")
            && pattern
                .split_once(')')
                .is_some_and(|(_, after)| after.starts_with('^') && !pattern.contains("(?m"));
    // For each open group, whether it is in a look-around that may be tried anywhere.
    let (mut groups, mut is_at_start) = (Vec::new(), is_anchored);
    while let Some(character) = rest.next() {
        let is_in_wanderer = groups.last() == Some(&true);
        match character {
            '(' => {
                let opening: String = rest.clone().take(3).collect();
                let is_look_around = ["?=", "?!", "?<=", "?<!"].iter().any(|kind| opening.starts_with(kind));
                let is_flags = opening.starts_with('?') && opening[1..].starts_with(char::is_lowercase);
                is_at_start &= is_look_around || is_flags || !groups.is_empty();
                groups.push(is_in_wanderer || is_look_around && !(is_at_start && groups.is_empty()));
                continue;
            }
            ')' => {
                groups.pop();
                continue;
            }
            '*' | '+' if is_in_wanderer => return true,
            ',' if is_in_wanderer && rest.peek() == Some(&'}') => return true,
            '[' => _ = copy_class(&mut rest, &mut ignored),
            '\\' => _ = copy_escape(&mut rest, &mut ignored),
            _ => {}
        }
        is_at_start &= character == '^' || !groups.is_empty();
    }
    false
}

/// A pattern that matches the same, and its compiled size.
///
/// The engine writes `x{0,254}` out 254 times, unless `x` needs backtracking: then it counts. So an
/// empty look-ahead is put into each repeat that would be large.
fn with_large_repeats_counted(pattern: &str) -> (String, usize) {
    // Without an anchor, backtracking starts again at every character, so it is the last resort.
    let largest_written_out = if pattern.starts_with('^') { 128 * 1024 } else { LARGEST_PATTERN / 2 };
    let (mut out, mut size) = (String::new(), OVERHEAD);
    // For the last atom and for each open group: where it starts, and the size before it.
    let (mut atom, mut groups) = ((0, size), Vec::new());
    let mut rest = pattern.chars().peekable();
    while let Some(character) = rest.next() {
        let here = (out.len(), size);
        if character == '{'
            && let Some(count) = repeat_count(rest.clone())
        {
            let written_out = (size - atom.1).saturating_mul(count.max(1));
            if written_out > largest_written_out {
                out.insert_str(atom.0, "(?:");
                out.push_str("(?=))");
                size += OVERHEAD;
            } else {
                size = atom.1 + written_out;
            }
            out.push('{');
            copy_through('}', &mut rest, &mut out);
            continue;
        }
        out.push(character);
        match character {
            '(' => groups.push(here),
            ')' => atom = groups.pop().unwrap_or(here),
            '*' | '+' | '?' => {}
            '[' => (atom, size) = (here, size + copy_class(&mut rest, &mut out)),
            '\\' => (atom, size) = (here, size + copy_escape(&mut rest, &mut out)),
            '.' => (atom, size) = (here, size + SMALL_CLASS),
            _ => (atom, size) = (here, size + LITERAL),
        }
    }
    (out, size)
}

/// The larger number of a repeat such as `2,5}`.
fn repeat_count(rest: Peekable<Chars<'_>>) -> Option<usize> {
    let text: String = rest.take(24).collect();
    let bounds = text.split_once('}')?.0.trim_end_matches(',');
    let (least, most) = bounds.split_once(',').unwrap_or(("", bounds));
    least.bytes().all(|byte| byte.is_ascii_digit()).then(|| most.parse().ok())?
}

fn copy_through(end: char, rest: &mut Peekable<Chars<'_>>, out: &mut String) {
    rest.by_ref().inspect(|&character| out.push(character)).any(|character| character == end);
}

/// Copies what follows a backslash, and returns its size.
fn copy_escape(rest: &mut Peekable<Chars<'_>>, out: &mut String) -> usize {
    let Some(letter) = rest.next() else { return 0 };
    out.push(letter);
    match (letter, rest.peek()) {
        ('p' | 'P' | 'x' | 'u' | 'U' | 'b', Some('{')) => copy_through('}', rest, out),
        ('k' | 'g', Some('<')) => copy_through('>', rest, out),
        ('p' | 'P', _) => out.extend(rest.next()),
        ('x', _) => out.extend(rest.take(2)),
        ('u', _) => out.extend(rest.take(4)),
        ('U', _) => out.extend(rest.take(8)),
        _ => {}
    }
    match letter {
        'p' | 'P' | 'w' | 'W' => LARGE_CLASS,
        'd' | 'D' => LARGE_CLASS / 8,
        's' | 'S' => SMALL_CLASS,
        _ => LITERAL,
    }
}

/// Copies what follows the `[` of a class, and returns its size.
fn copy_class(rest: &mut Peekable<Chars<'_>>, out: &mut String) -> usize {
    let (mut depth, mut size) = (1, 0);
    while let Some(character) = rest.next() {
        // A bracket that comes first is a member.
        let is_first = ["[", "[^"]
            .iter()
            .any(|start| out.strip_suffix(start).is_some_and(|before| !before.ends_with('\\')));
        out.push(character);
        match character {
            '[' => depth += 1,
            ']' if !is_first && depth == 1 => break,
            ']' if !is_first => depth -= 1,
            '\\' => size += copy_escape(rest, out),
            '^' | '\u{80}'.. => size += SMALL_CLASS,
            _ => size += LITERAL / 4,
        }
    }
    size.min(2 * LARGE_CLASS)
}
