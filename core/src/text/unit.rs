//! The units that a text is stored in.

use std::mem::MaybeUninit;
use std::ops::BitOr;

use super::Text;

/// One character of a string in that string's width, or one byte of UTF-8.
pub trait Unit: Copy + Eq + Default + BitOr<Output = Self> + sealed::Sealed + 'static {
    /// Whether a character may take several units.
    const IS_UTF8: bool = false;

    /// Its value, which is the code point unless it is a part of a UTF-8 sequence.
    fn code(self) -> u32;
    /// The unit for a value that the caller knows to fit.
    fn narrow(code: u32) -> Self;
    /// Forgets the width at compile time, keeping it at run time.
    fn text(units: &[Self]) -> Text<'_>;
    /// The units of `text`, if it has this width.
    fn units(text: Text<'_>) -> Option<&[Self]>;

    /// Its value if that fits a byte and 0xFF otherwise, which is enough to match ASCII syntax.
    fn byte(self) -> u8 {
        u8::try_from(self.code()).unwrap_or(0xFF)
    }
}

/// A place that a unit is written to, and never read from. It may be uninitialised.
pub trait Slot: Copy {
    /// The slot that holds a value which the caller knows to fit.
    fn holding(code: u32) -> Self;
}

impl<U: Unit> Slot for U {
    fn holding(code: u32) -> Self {
        U::narrow(code)
    }
}

impl<U: Unit> Slot for MaybeUninit<U> {
    fn holding(code: u32) -> Self {
        Self::new(U::narrow(code))
    }
}

mod sealed {
    // The vector loads rely on there being no other widths.
    pub trait Sealed {}
}

/// One byte of UTF-8, in which a lone surrogate takes three bytes as its neighbours do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Utf8(u8);

impl Utf8 {
    /// Bytes as units.
    pub fn from_bytes(bytes: &[u8]) -> &[Self] {
        // SAFETY: `Utf8` is a transparent `u8` that allows every value.
        unsafe { std::slice::from_raw_parts(bytes.as_ptr().cast(), bytes.len()) }
    }

    /// Units as bytes.
    pub fn bytes(units: &[Self]) -> &[u8] {
        // SAFETY: `Utf8` is a transparent `u8`.
        unsafe { std::slice::from_raw_parts(units.as_ptr().cast(), units.len()) }
    }

    /// The bytes of a code point, and how many of the four it takes.
    #[allow(clippy::cast_possible_truncation)] // Each byte takes its own bits.
    pub fn encode(code: u32) -> ([u8; 4], usize) {
        let tail = |shift: u32| 0x80 | (code >> shift & 0x3F) as u8;
        match code {
            ..0x80 => ([code as u8, 0, 0, 0], 1),
            0x80..0x800 => ([0xC0 | (code >> 6) as u8, tail(0), 0, 0], 2),
            0x800..0x1_0000 => ([0xE0 | (code >> 12) as u8, tail(6), tail(0), 0], 3),
            _ => ([0xF0 | (code >> 18) as u8, tail(12), tail(6), tail(0)], 4),
        }
    }
}

impl BitOr for Utf8 {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

macro_rules! impl_unit {
    ($unit:ty, $variant:ident, |$this:ident| $value:expr, |$code:ident| $narrowed:expr) => {
        impl sealed::Sealed for $unit {}

        impl Unit for $unit {
            const IS_UTF8: bool = matches!(Text::$variant(&[]), Text::Utf8(_));

            fn code(self) -> u32 {
                let $this = self;
                $value.into()
            }

            #[allow(clippy::cast_possible_truncation)]
            fn narrow($code: u32) -> Self {
                $narrowed
            }

            fn text(units: &[Self]) -> Text<'_> {
                Text::$variant(units)
            }

            fn units(text: Text<'_>) -> Option<&[Self]> {
                if let Text::$variant(units) = text { Some(units) } else { None }
            }
        }
    };
}

impl_unit!(u8, Latin1, |unit| unit, |code| code as u8);
impl_unit!(u16, Ucs2, |unit| unit, |code| code as u16);
impl_unit!(u32, Ucs4, |unit| unit, |code| code);
impl_unit!(Utf8, Utf8, |unit| unit.0, |code| Utf8(code as u8));

/// The code point that starts at `at`, and the position after it. A stray byte reads as U+FFFD.
pub fn char_at<U: Unit>(units: &[U], at: usize) -> Option<(u32, usize)> {
    let first = units.get(at)?.code();
    if !U::IS_UTF8 || first < 0x80 {
        return Some((first, at + 1));
    }
    let len = units[at].byte().leading_ones() as usize;
    let tail = units.get(at + 1..at + len).filter(|_| (2..=4).contains(&len));
    let code =
        tail.map(|tail| tail.iter().fold(first & (0x7F >> len), |code, unit| code << 6 | unit.code() & 0x3F));
    Some(code.filter(|&code| code <= 0x10_FFFF).map_or((0xFFFD, at + 1), |code| (code, at + len)))
}

/// The code point that ends before `end`, and its position.
pub fn char_before<U: Unit>(units: &[U], end: usize) -> Option<(u32, usize)> {
    let mut at = end.checked_sub(1)?;
    while U::IS_UTF8 && at > end.saturating_sub(4) && is_continuation(units[at]) {
        at -= 1;
    }
    char_at(units, at).map(|(code, _)| (code, at))
}

/// Whether it is a part of a character, other than its first.
pub(super) fn is_continuation<U: Unit>(unit: U) -> bool {
    U::IS_UTF8 && unit.code() & 0xC0 == 0x80
}

/// The first position from `at` whose character is not `wanted`.
pub fn skip_while<U: Unit>(units: &[U], mut at: usize, wanted: impl Fn(u32) -> bool) -> usize {
    while let Some((_, next)) = char_at(units, at).filter(|&(code, _)| wanted(code)) {
        at = next;
    }
    at
}

/// The position after the last character before `end` that is not `wanted`, or 0.
pub fn skip_back_while<U: Unit>(units: &[U], mut end: usize, wanted: impl Fn(u32) -> bool) -> usize {
    while let Some((_, at)) = char_before(units, end).filter(|&(code, _)| wanted(code)) {
        end = at;
    }
    end
}

/// The positions from `from` of the units whose [`Unit::byte`] is one of `wanted`. 0xFF stands for any wide character.
#[inline]
pub fn positions<U: Unit>(units: &[U], from: usize, wanted: [u8; 3]) -> impl Iterator<Item = usize> {
    let mut from = from.min(units.len());
    std::iter::from_fn(move || {
        from += 1 + match U::text(units).narrow_bytes() {
            Some(bytes) => memchr::memchr3(wanted[0], wanted[1], wanted[2], &bytes[from..]),
            None => units[from..].iter().position(|unit| wanted.contains(&unit.byte())),
        }?;
        Some(from - 1)
    })
}

/// The position of the first surrogate, or the length.
pub fn before_surrogate<U: Unit>(units: &[U]) -> usize {
    match U::text(units) {
        Text::Latin1(_) => None,
        Text::Utf8(utf8) => {
            memchr::memchr_iter(0xED, Utf8::bytes(utf8)).find(|&at| byte_at(utf8, at + 1) >= 0xA0)
        }
        _ => units.iter().position(|unit| (0xD800..0xE000).contains(&unit.code())),
    }
    .unwrap_or(units.len())
}

/// The [`Unit::byte`] at `at`, or 0 past the end.
pub fn byte_at<U: Unit>(units: &[U], at: usize) -> u8 {
    let Some(unit) = units.get(at) else {
        seldom();
        return 0;
    };
    unit.byte()
}

/// The `N` units from `at`, if there are so many.
#[inline(always)]
pub fn chunk_at<const N: usize, U>(units: &[U], at: usize) -> Option<&[U; N]> {
    // One comparison, since the bound does not depend on `at`.
    if at >= units.len().saturating_sub(N - 1) {
        seldom();
        return None;
    }
    // SAFETY: `at + N` is at most the length, as just checked.
    Some(unsafe { &*units.as_ptr().add(at).cast() })
}

/// Marks a branch as rare, so that the compiler keeps the registers and the straight path for the other.
#[cold]
#[inline]
pub fn seldom() {}

/// Whether the ASCII `word` stands at `at`.
pub fn has_word_at<U: Unit>(units: &[U], at: usize, word: &[u8]) -> bool {
    units.get(at..at + word.len()).is_some_and(|found| {
        found.iter().zip(word).fold(true, |same, (unit, &byte)| same & (unit.code() == u32::from(byte)))
    })
}

/// Copies between slices of one length. Every character fits the destination's width.
#[inline(always)]
pub fn copy_narrowing<U: Unit, Out: Slot>(source: &[U], out: &mut [Out]) {
    // Two overlapping moves of a fixed size beat both a loop and a call to `memcpy`.
    #[inline(always)]
    fn both_ends<const N: usize, U: Unit, Out: Slot>(source: &[U], out: &mut [Out]) {
        for at in [0, source.len() - N] {
            let mut chunk = [Out::holding(0); N];
            for (slot, unit) in chunk.iter_mut().zip(&source[at..at + N]) {
                *slot = Out::holding(unit.code());
            }
            out[at..at + N].copy_from_slice(&chunk);
        }
    }
    let out = &mut out[..source.len()];
    match source.len() {
        0 => {}
        1 => both_ends::<1, _, _>(source, out),
        2..4 => both_ends::<2, _, _>(source, out),
        4..8 => both_ends::<4, _, _>(source, out),
        8..16 => both_ends::<8, _, _>(source, out),
        16..32 => both_ends::<16, _, _>(source, out),
        32..=64 => both_ends::<32, _, _>(source, out),
        _ => out.iter_mut().zip(source).for_each(|(slot, unit)| *slot = Out::holding(unit.code())),
    }
}
