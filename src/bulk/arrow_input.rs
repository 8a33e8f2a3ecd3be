//! Reads a column of strings where it lies, through Arrow's C data interface.

use std::fmt::{self, Display};
use std::slice;

use arrow_data::ffi::FFI_ArrowArray;
use arrow_schema::DataType;
use arrow_schema::ffi::FFI_ArrowSchema;

use super::arrow_ffi::ArrayStream;
use crate::text::message::excerpt;
use crate::text::{Text, Utf8};

/// Why a column cannot be read.
#[derive(Debug)]
pub enum UnreadableColumn {
    /// It has this type, which is none of Arrow's for strings.
    OtherType(String),
    /// Its producer failed, with this message.
    Failed(String),
}

impl Display for UnreadableColumn {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::OtherType(name) => write!(
                out,
                "expected one column of strings, got {}; select or cast it first",
                excerpt(&**name, 200)
            ),
            Self::Failed(message) => write!(out, "cannot read the column: {}", excerpt(&**message, 1000)),
        }
    }
}

#[derive(Clone, Copy)]
enum Layout {
    AllNull,
    Offsets32,
    Offsets64,
    Views,
}

/// The chunks of a column.
pub struct Strings {
    arrays: Vec<FFI_ArrowArray>,
    layout: Layout,
    /// Whether each array is a table, whose only column holds the strings.
    is_table: bool,
}

impl Strings {
    /// # Safety
    /// The arrays keep the interface's rules, and have the type that `schema` gives.
    pub unsafe fn new(
        schema: &FFI_ArrowSchema,
        arrays: Vec<FFI_ArrowArray>,
    ) -> Result<Self, UnreadableColumn> {
        let is_table = schema.format() == "+s" && schema.children().count() == 1;
        let layout = match if is_table { schema.child(0) } else { schema }.format() {
            "n" => Layout::AllNull,
            "u" => Layout::Offsets32,
            "U" => Layout::Offsets64,
            "vu" => Layout::Views,
            format => {
                return Err(UnreadableColumn::OtherType(
                    DataType::try_from(schema).map_or(format.into(), |it| it.to_string()),
                ));
            }
        };
        Ok(Self { arrays, layout, is_table })
    }

    /// Reads a stream to its end.
    pub fn from_stream(mut stream: ArrayStream) -> Result<Self, UnreadableColumn> {
        // SAFETY: a stream's arrays have its schema's type, and it was made or taken over as one that keeps the rules.
        let mut strings =
            unsafe { Self::new(&stream.schema().map_err(UnreadableColumn::Failed)?, Vec::new()) }?;
        while let Some(array) = stream.next_array().map_err(UnreadableColumn::Failed)? {
            strings.arrays.push(array);
        }
        Ok(strings)
    }

    /// Each string, or `None` for a null. Arrow promises UTF-8, but that has not been checked.
    pub fn iter(&self) -> impl Iterator<Item = Option<Text<'_>>> {
        self.arrays.iter().flat_map(move |outer| {
            (outer.offset()..outer.offset() + outer.len()).map(move |at| {
                let (array, inner) =
                    if self.is_table { (outer.child(0), outer.child(0).offset() + at) } else { (outer, at) };
                // SAFETY: `new` was promised arrays of this layout, and both positions are within theirs.
                let bytes = unsafe {
                    let is_there = !matches!(self.layout, Layout::AllNull)
                        && is_valid(outer, at)
                        && is_valid(array, inner);
                    is_there.then(|| bytes_at(array, self.layout, inner))
                };
                bytes.map(|bytes| Text::Utf8(Utf8::from_bytes(bytes)))
            })
        })
    }
}

/// # Safety
/// The array has a first buffer, which is null or has a bit for `at`.
unsafe fn is_valid(array: &FFI_ArrowArray, at: usize) -> bool {
    let bits = array.buffer(0);
    // SAFETY: as the caller promises.
    bits.is_null() || unsafe { bits.add(at / 8).read() } >> (at % 8) & 1 == 1
}

/// # Safety
/// The array has this layout, and a string at `at`.
#[allow(clippy::cast_ptr_alignment, clippy::cast_possible_truncation)] // The reads are unaligned, and a length fits in memory.
unsafe fn bytes_at(array: &FFI_ArrowArray, layout: Layout, at: usize) -> &[u8] {
    // SAFETY: the second buffer has two offsets into the third from `at` on, or else sixteen bytes for each
    // string: its length, and then either the string itself or four bytes of it, a buffer's number and an offset.
    unsafe {
        let small = |at: usize| array.buffer(1).cast::<u32>().add(at).read_unaligned() as usize;
        let large = |at: usize| array.buffer(1).cast::<u64>().add(at).read_unaligned() as usize;
        let (buffer, start, len) = match layout {
            Layout::Offsets32 => (2, small(at), small(at + 1) - small(at)),
            Layout::Offsets64 => (2, large(at), large(at + 1) - large(at)),
            _ if small(4 * at) <= 12 => (1, 16 * at + 4, small(4 * at)),
            _ => (2 + small(4 * at + 2), small(4 * at + 3), small(4 * at)),
        };
        if len == 0 { &[] } else { slice::from_raw_parts(array.buffer(buffer).add(start), len) }
    }
}
