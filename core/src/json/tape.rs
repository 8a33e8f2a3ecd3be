//! A map of a checked document: where each value starts, and how to step over it.
//!
//! It holds no values. Whoever wants one parses it from the position that the tape gives.

use std::hash::{BuildHasher, Hasher};
use std::ops::Range;

use foldhash::fast::RandomState;

use super::number::{MOST_DIGITS, RawNumber};
use super::string::{RawString, ScannedString};
use super::unescape::decoded;
use super::{Constant, Error, ErrorKind, Flow, Limits, Sink};
use crate::text::{Text, Unit, Utf8, is_ascii, same_bytes};
use crate::with_units;

/// A value or a key, by its place on the tape.
pub type TokenId = u32;

/// The whole document.
pub const ROOT: TokenId = 0;

const CONTAINER: u32 = 1 << 31;
const ESCAPED: u32 = 1 << 30;
/// Positions and counts must leave the bit `CONTAINER` free.
const LONGEST_TEXT: usize = CONTAINER as usize;

#[derive(Clone, Copy)]
struct Token {
    start: u32,
    /// For a container, `CONTAINER` and the token that follows its last descendant. For a string,
    /// its length in the source, with `ESCAPED` if it has escapes.
    extent: u32,
}

/// The tokens of one document in source order. An object's children are keys and values in turn.
#[derive(Clone, Default)]
pub struct Tape(Vec<Token>);

impl Tape {
    /// Checks a stripped text and maps it.
    pub fn build(text: Text<'_>, limits: Limits) -> Result<Self, Error> {
        let mut tape = Self::default();
        tape.rebuild(text, limits).map(|_| tape)
    }

    /// The same, in the memory of an earlier tape, which is empty after an error. Gives the digit count of
    /// the longest integer.
    pub fn rebuild(&mut self, text: Text<'_>, limits: Limits) -> Result<usize, Error> {
        let mut tokens = std::mem::take(&mut self.0);
        tokens.clear();
        if text.len() > LONGEST_TEXT {
            return Err(ErrorKind::TooLargeToIndex.at(0));
        }
        let mut recorder = Recorder { tokens, limits, longest_integer: 0 };
        // Typical JSON has a token for every dozen characters or more; growing covers the rest.
        recorder.tokens.try_reserve(text.len() / 12 + 8).map_err(|_| ErrorKind::OutOfMemory.at(0))?;
        with_units!(text, |units| super::parse(units, &mut recorder))?;
        self.0 = recorder.tokens;
        Ok(recorder.longest_integer)
    }

    /// How many tokens it has.
    #[allow(clippy::cast_possible_truncation)] // `rebuild` bounds it.
    pub(super) fn len(&self) -> TokenId {
        self.0.len() as TokenId
    }

    /// Its size in bytes.
    pub fn size(&self) -> usize {
        size_of_val(&*self.0)
    }

    /// The bytes that it has room for.
    pub fn capacity(&self) -> usize {
        self.0.capacity() * size_of::<Token>()
    }

    /// Gives back the room that it does not use.
    pub fn shrink_to_fit(&mut self) {
        self.0.shrink_to_fit();
    }

    /// The position of a token's first character.
    pub fn start(&self, token: TokenId) -> usize {
        self.0[token as usize].start as usize
    }

    /// An upper bound on the characters that a token spans, given the length of the text.
    pub fn reach(&self, token: TokenId, text_len: usize) -> usize {
        self.0.get(self.after(token) as usize).map_or(text_len, |next| next.start as usize)
            - self.start(token)
    }

    fn after(&self, token: TokenId) -> TokenId {
        let extent = self.0[token as usize].extent;
        if extent & CONTAINER == 0 { token + 1 } else { extent & !CONTAINER }
    }

    /// The position of every token inside a container, at any depth.
    pub fn starts_inside(&self, container: TokenId) -> impl Iterator<Item = usize> {
        self.0[container as usize + 1..self.after(container) as usize]
            .iter()
            .map(|token| token.start as usize)
    }

    /// The elements of an array.
    pub fn elements(&self, array: TokenId) -> impl Iterator<Item = TokenId> {
        self.children(array, 0)
    }

    /// The keys of an object. Each one's value is the token after it.
    pub fn keys(&self, object: TokenId) -> impl Iterator<Item = TokenId> {
        self.children(object, 1)
    }

    fn children(&self, container: TokenId, key_nodes: u32) -> impl Iterator<Item = TokenId> {
        let (mut next, tokens) = (container + 1, &self.0[..self.after(container) as usize]);
        std::iter::from_fn(move || {
            let (child, extent) = (next, tokens.get((next + key_nodes) as usize)?.extent);
            next += key_nodes + 1;
            if extent & CONTAINER != 0 {
                // A real branch lets the processor run ahead, where a select would wait for each token.
                next = std::hint::black_box(extent & !CONTAINER);
            }
            Some(child)
        })
    }

    /// The value under the last key of `object` that spells `name`.
    #[inline(always)]
    pub fn member(&self, text: Text<'_>, object: TokenId, name: Text<'_>) -> Option<TokenId> {
        match (text, name) {
            (Text::Latin1(bytes), Text::Latin1(spelling)) => {
                self.member_spelled(text, bytes, object, spelling)
            }
            (Text::Utf8(units), Text::Latin1(spelling)) if is_ascii(spelling) => {
                self.member_spelled(text, Utf8::bytes(units), object, spelling)
            }
            _ => self.member_decoded(text, object, name),
        }
    }

    /// The same in UTF-8 `text`, for an object none of whose keys has an escape.
    #[inline(always)]
    pub fn plain_member(&self, text: &[u8], object: TokenId, name: &str) -> Option<TokenId> {
        let is_name = |&key: &TokenId| {
            let Token { start, extent } = self.0[key as usize];
            extent as usize == name.len()
                && same_bytes(&text[start as usize + 1..][..name.len()], name.as_bytes())
        };
        self.keys(object).filter(is_name).last().map(|key| key + 1)
    }

    /// A bit for the length of each key of `object`, modulo 32. A key with escapes may have any length.
    pub fn key_lengths(&self, object: TokenId) -> u32 {
        let bit = |Token { extent, .. }| if extent & ESCAPED == 0 { 1 << (extent % 32) } else { u32::MAX };
        self.keys(object).fold(0, |bits, key| bits | bit(self.0[key as usize]))
    }

    #[inline(never)]
    fn member_decoded(&self, text: Text<'_>, object: TokenId, name: Text<'_>) -> Option<TokenId> {
        self.keys(object).filter(|&key| self.key_is(text, key, name)).last().map(|key| key + 1)
    }

    /// [`Self::member`], where a key without escapes must be the very `bytes` that the name is.
    #[inline(never)]
    fn member_spelled(&self, text: Text<'_>, bytes: &[u8], object: TokenId, name: &[u8]) -> Option<TokenId> {
        let is_name = |&key: &TokenId| {
            let Token { start, extent } = self.0[key as usize];
            if extent as usize == name.len() {
                return same_bytes(&bytes[start as usize + 1..][..name.len()], name);
            }
            extent & ESCAPED != 0 && self.key_is(text, key, Text::Latin1(name))
        };
        self.keys(object).filter(is_name).last().map(|key| key + 1)
    }

    #[inline(never)]
    fn key_is(&self, text: Text<'_>, key: TokenId, name: Text<'_>) -> bool {
        if self.0[key as usize].extent & ESCAPED == 0 {
            return self.key_body(text, key) == name;
        }
        with_units!(self.key_body(text, key), |body| decoded(body).eq(name.codes()))
    }

    /// Where a string's body is and whether it has escapes, if the token is a string.
    pub fn string(&self, text: Text<'_>, token: TokenId) -> Option<(Range<usize>, bool)> {
        let (start, extent) = (self.start(token) + 1, self.0[token as usize].extent);
        (text.byte_at(start - 1) == b'"' && text.len() < ESCAPED as usize)
            .then(|| (start..start + (extent & !ESCAPED) as usize, extent & ESCAPED != 0))
    }

    fn key_body<'a>(&self, text: Text<'a>, key: TokenId) -> Text<'a> {
        let start = self.start(key) + 1;
        text.slice(start..start + (self.0[key as usize].extent & !ESCAPED) as usize)
    }
}

/// The keys of a wide object, sorted by hash.
pub struct KeyIndex {
    hasher: RandomState,
    keys: Box<[(u32, TokenId)]>,
}

impl KeyIndex {
    /// Indexes `object`.
    pub fn new(tape: &Tape, text: Text<'_>, object: TokenId) -> Self {
        let hasher = RandomState::default();
        let hash_of = |key| with_units!(tape.key_body(text, key), |body| hash(&hasher, decoded(body)));
        let mut keys: Box<[_]> = tape.keys(object).map(|key| (hash_of(key), key)).collect();
        keys.sort_unstable();
        Self { hasher, keys }
    }

    /// Its size in bytes.
    pub fn size(&self) -> usize {
        size_of_val(&*self.keys)
    }

    /// The value of the last key that spells `name`.
    pub fn member(&self, tape: &Tape, text: Text<'_>, name: Text<'_>) -> Option<TokenId> {
        let wanted = hash(&self.hasher, name.codes());
        let end = self.keys.partition_point(|&(hash, _)| hash <= wanted);
        let mut candidates = self.keys[..end].iter().rev().take_while(|&&(hash, _)| hash == wanted);
        candidates.find(|&&(_, key)| tape.key_is(text, key, name)).map(|&(_, key)| key + 1)
    }
}

#[allow(clippy::cast_possible_truncation)] // Any 32 bits of a hash will do.
fn hash(hasher: &RandomState, codes: impl Iterator<Item = u32>) -> u32 {
    let mut state = hasher.build_hasher();
    codes.for_each(|code| state.write_u32(code));
    state.finish() as u32
}

struct Recorder {
    tokens: Vec<Token>,
    limits: Limits,
    longest_integer: usize,
}

// `Tape::rebuild` bounds every position and count.
#[allow(clippy::cast_possible_truncation)]
impl Recorder {
    #[inline(always)]
    fn push(&mut self, start: usize, extent: u32) -> Flow {
        super::try_push(&mut self.tokens, Token { start: start as u32, extent })
    }

    #[inline(always)]
    fn push_string(&mut self, string: RawString) -> Flow {
        let escaped = if string.shrinkage == 0 { 0 } else { ESCAPED };
        self.push(string.start - 1, ((string.end - string.start) as u32).min(ESCAPED - 1) | escaped)
    }

    fn close(&mut self, container: usize) {
        self.tokens[container].extent = self.tokens.len() as u32 | CONTAINER;
    }
}

impl Sink for Recorder {
    #[inline(always)]
    fn constant(&mut self, _: Constant, at: usize) -> Flow {
        self.push(at, 0)
    }

    #[inline(always)]
    fn number<U: Unit>(&mut self, _: &[U], number: RawNumber) -> Flow {
        if number.end - number.start > MOST_DIGITS {
            self.limits.check_digits(number.integer_digits())?;
            self.longest_integer = self.longest_integer.max(number.integer_digits());
        }
        self.push(number.start, 0)
    }

    #[inline(always)]
    fn string<U: Unit>(&mut self, string: ScannedString<'_, U>) -> Flow {
        self.push_string(string.parts().1)
    }

    #[inline(always)]
    fn key<U: Unit>(&mut self, key: ScannedString<'_, U>) -> Flow {
        self.push_string(key.parts().1)
    }

    #[inline(always)]
    fn open(&mut self, at: usize, _: bool) -> Flow<usize> {
        self.push(at, 0)?;
        Ok(self.tokens.len() - 1)
    }

    fn close_array(&mut self, mark: usize) -> Flow {
        self.close(mark);
        Ok(())
    }

    fn close_object(&mut self, mark: usize) -> Flow {
        self.close(mark);
        Ok(())
    }
}
