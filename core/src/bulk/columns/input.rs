//! Reads a column of strings where it lies, through Arrow's C data interface.

use std::slice;

use arrow_data::ffi::FFI_ArrowArray;
use arrow_schema::DataType;
use arrow_schema::ffi::FFI_ArrowSchema;
use serde_json::Value;

use super::ffi::ArrayStream;
use crate::bulk::error::InputError;
use crate::text::{Text, Utf8};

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
    /// Which child of each array holds the strings, if the arrays are tables.
    child: Option<usize>,
    /// The bytes of an index, if the strings are in a dictionary.
    index_width: Option<usize>,
}

/// The one column of a table that is no index of pandas'.
fn only_column(table: &FFI_ArrowSchema) -> Option<usize> {
    let pandas = table
        .metadata()
        .ok()
        .and_then(|metadata| serde_json::from_str::<Value>(metadata.get("pandas")?).ok())
        .unwrap_or_default();
    let is_index = |name| {
        pandas["index_columns"]
            .as_array()
            .is_some_and(|indexes| indexes.iter().any(|index| index.as_str() == name))
    };
    let mut columns = table.children().enumerate().filter(|(_, column)| !is_index(column.name()));
    columns.next().filter(|_| columns.next().is_none()).map(|(position, _)| position)
}

impl Strings {
    /// # Safety
    /// The schema and the arrays keep the interface's rules, and the arrays have the schema's type.
    pub unsafe fn new(schema: &FFI_ArrowSchema, arrays: Vec<FFI_ArrowArray>) -> Result<Self, InputError> {
        if schema.release().is_none() || arrays.iter().any(FFI_ArrowArray::is_released) {
            return Err(InputError::ColumnProducer("it has been read already".into()));
        }
        let child = (schema.format() == "+s").then(|| only_column(schema)).flatten();
        let column = child.map_or(schema, |position| schema.child(position));
        let other_type = || {
            InputError::ColumnType(
                DataType::try_from(schema).map_or(column.format().into(), |found| found.to_string()),
            )
        };
        let width = |_| match column.format() {
            "c" | "C" => Ok(1),
            "s" | "S" => Ok(2),
            "i" | "I" => Ok(4),
            "l" | "L" => Ok(8),
            _ => Err(other_type()),
        };
        let layout = match column.dictionary().unwrap_or(column).format() {
            "n" => Layout::AllNull,
            "u" => Layout::Offsets32,
            "U" => Layout::Offsets64,
            "vu" => Layout::Views,
            _ => return Err(other_type()),
        };
        Ok(Self { arrays, layout, child, index_width: column.dictionary().map(width).transpose()? })
    }

    /// Reads a stream to its end.
    pub fn from_stream(mut stream: ArrayStream) -> Result<Self, InputError> {
        // SAFETY: a stream's arrays have its schema's type, and it was made or taken over as one that keeps the rules.
        let mut strings =
            unsafe { Self::new(&stream.schema().map_err(InputError::ColumnProducer)?, Vec::new()) }?;
        while let Some(array) = stream.next_array().map_err(InputError::ColumnProducer)? {
            strings.arrays.push(array);
        }
        Ok(strings)
    }

    /// Each string, or `None` for a null. Arrow promises UTF-8, but that has not been checked.
    pub fn iter(&self) -> impl Iterator<Item = Option<Text<'_>>> {
        self.arrays.iter().flat_map(move |outer| {
            (outer.offset()..outer.offset() + outer.len()).map(move |at| {
                // SAFETY: `new` was promised arrays of this type, and `at` is within this one.
                let bytes = unsafe { self.string_at(outer, at) };
                bytes.map(|bytes| Text::Utf8(Utf8::from_bytes(bytes)))
            })
        })
    }
}

impl Strings {
    /// # Safety
    /// `outer` has the type that `new` was given, and a value at `at`.
    unsafe fn string_at<'a>(&self, outer: &'a FFI_ArrowArray, at: usize) -> Option<&'a [u8]> {
        if matches!(self.layout, Layout::AllNull) {
            return None;
        }
        // SAFETY: a child has a value for each of its parent's, and a dictionary has one for each index that is not null.
        unsafe {
            let present = |array: &'a FFI_ArrowArray, at: usize| is_valid(array, at).then_some((array, at));
            let below = |array: &'a FFI_ArrowArray, at: usize| present(array, array.offset() + at);
            let (mut array, mut at) = present(outer, at)?;
            if let Some(position) = self.child {
                (array, at) = below(array.child(position), at)?;
            }
            if let Some(width) = self.index_width {
                (array, at) = below(array.dictionary()?, index_at(array, width, at))?;
            }
            Some(bytes_at(array, self.layout, at))
        }
    }
}

/// # Safety
/// The array's second buffer has an integer of `width` bytes at `at`, which is not negative.
#[allow(clippy::cast_ptr_alignment, clippy::cast_possible_truncation)] // The reads are unaligned, and an index fits in memory.
unsafe fn index_at(array: &FFI_ArrowArray, width: usize, at: usize) -> usize {
    // SAFETY: as the caller promises.
    unsafe {
        let index = array.buffer(1).add(width * at);
        match width {
            1 => index.read().into(),
            2 => index.cast::<u16>().read_unaligned().into(),
            4 => index.cast::<u32>().read_unaligned() as usize,
            _ => index.cast::<u64>().read_unaligned() as usize,
        }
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
