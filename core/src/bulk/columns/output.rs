//! Builds an Arrow array from cells.

use arrow_buffer::{BooleanBufferBuilder, Buffer, MutableBuffer, NullBufferBuilder};
use arrow_data::ArrayData;
use arrow_schema::{ArrowError, DataType, Field, TimeUnit};

use crate::schema::ColumnType;
use crate::text::buffer::{OutOfMemory, TextBuffer};

/// The Arrow type of a column.
pub fn data_type(column: &ColumnType) -> DataType {
    match column {
        ColumnType::Boolean => DataType::Boolean,
        ColumnType::Integer => DataType::Int64,
        ColumnType::Float => DataType::Float64,
        ColumnType::Text | ColumnType::Digits | ColumnType::Json => DataType::Utf8,
        ColumnType::Date => DataType::Date32,
        ColumnType::Timestamp => DataType::Timestamp(TimeUnit::Microsecond, Some("UTC".into())),
        ColumnType::LocalTimestamp => DataType::Timestamp(TimeUnit::Microsecond, None),
        ColumnType::Decimal(places) => DataType::Decimal128(ColumnType::DECIMAL_DIGITS, places.cast_signed()),
        ColumnType::List(item) => DataType::new_list(data_type(item), true),
        ColumnType::Struct(fields) => DataType::Struct(
            fields
                .iter()
                .map(|(name, column)| Field::new(name.text().to_utf8(), data_type(column), true))
                .collect(),
        ),
    }
}

/// An array that is being built.
pub struct ColumnBuilder<'a> {
    column: &'a ColumnType,
    nulls: NullBufferBuilder,
    flags: BooleanBufferBuilder,
    /// The values of any type that has a fixed width.
    numbers: MutableBuffer,
    offsets: Vec<i32>,
    text: TextBuffer,
    children: Vec<Self>,
}

impl<'a> ColumnBuilder<'a> {
    pub fn new(column: &'a ColumnType) -> Self {
        let children = match column {
            ColumnType::List(item) => vec![Self::new(item)],
            ColumnType::Struct(fields) => fields.iter().map(|(_, column)| Self::new(column)).collect(),
            _ => Vec::new(),
        };
        let (nulls, flags) = (NullBufferBuilder::new(0), BooleanBufferBuilder::new(0));
        Self {
            column,
            nulls,
            flags,
            numbers: MutableBuffer::new(0),
            offsets: vec![0],
            text: TextBuffer::utf8(),
            children,
        }
    }

    /// Appends the cell that `cells` starts with, which [`super::cells::write`] has written for this type, and passes it.
    #[inline(always)]
    pub fn push(&mut self, cells: &mut &[u8]) -> Result<(), OutOfMemory> {
        if take::<1>(cells)? == [0] {
            return self.push_null();
        }
        self.nulls.append_non_null();
        match self.column {
            ColumnType::Boolean => self.flags.append(take::<1>(cells)? == [1]),
            ColumnType::Date => self.numbers.extend_from_slice(&take::<4>(cells)?),
            ColumnType::Decimal(_) => self.numbers.extend_from_slice(&take::<16>(cells)?),
            ColumnType::Integer | ColumnType::Float | ColumnType::Timestamp | ColumnType::LocalTimestamp => {
                self.numbers.extend_from_slice(&take::<8>(cells)?);
            }
            ColumnType::Text | ColumnType::Digits | ColumnType::Json => {
                let len = u32::from_ne_bytes(take(cells)?) as usize;
                self.text.push_bytes(cells.split_off(..len).ok_or(OutOfMemory)?)?;
                self.offsets.push(self.text.bytes().len().try_into().map_err(|_| OutOfMemory)?);
            }
            ColumnType::List(_) => {
                let len = u32::from_ne_bytes(take(cells)?);
                self.push_children(cells, len)?;
                self.offsets.push(self.children[0].nulls.len().try_into().map_err(|_| OutOfMemory)?);
            }
            ColumnType::Struct(_) => self.push_children(cells, 1)?,
        }
        Ok(())
    }

    /// Appends `count` cells to each child, in turn.
    #[inline(never)]
    fn push_children(&mut self, cells: &mut &[u8], count: u32) -> Result<(), OutOfMemory> {
        for child in &mut self.children {
            for _ in 0..count {
                child.push(cells)?;
            }
        }
        Ok(())
    }

    pub fn push_null(&mut self) -> Result<(), OutOfMemory> {
        self.nulls.append_null();
        match self.column {
            ColumnType::Boolean => self.flags.append(false),
            ColumnType::Date => self.numbers.extend_zeros(4),
            ColumnType::Decimal(_) => self.numbers.extend_zeros(16),
            ColumnType::Integer | ColumnType::Float | ColumnType::Timestamp | ColumnType::LocalTimestamp => {
                self.numbers.extend_zeros(8);
            }
            ColumnType::Text | ColumnType::Digits | ColumnType::Json | ColumnType::List(_) => {
                self.offsets.push(self.offsets[self.offsets.len() - 1]);
            }
            ColumnType::Struct(_) => self.children.iter_mut().try_for_each(Self::push_null)?,
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<ArrayData, ArrowError> {
        let buffers = match self.column {
            ColumnType::Boolean => vec![self.flags.finish().into_inner()],
            ColumnType::Integer
            | ColumnType::Float
            | ColumnType::Date
            | ColumnType::Timestamp
            | ColumnType::LocalTimestamp
            | ColumnType::Decimal(_) => vec![self.numbers.into()],
            ColumnType::Text | ColumnType::Digits | ColumnType::Json => {
                vec![Buffer::from_vec(self.offsets), Buffer::from_vec(self.text.into_bytes())]
            }
            ColumnType::List(_) => vec![Buffer::from_vec(self.offsets)],
            ColumnType::Struct(_) => Vec::new(),
        };
        let children = self.children.into_iter().map(Self::finish).collect::<Result<_, _>>()?;
        let array =
            ArrayData::builder(data_type(self.column)).len(self.nulls.len()).nulls(self.nulls.finish());
        // SAFETY: each push added one entry to every buffer of this type. Text is UTF-8: `cells::write` refuses a
        // surrogate, or escapes it.
        unsafe { array.buffers(buffers).child_data(children).skip_validation(!cfg!(debug_assertions)) }
            .build()
    }
}

#[inline(always)]
fn take<const N: usize>(cells: &mut &[u8]) -> Result<[u8; N], OutOfMemory> {
    let (first, rest) = cells.split_first_chunk().ok_or(OutOfMemory)?;
    *cells = rest;
    Ok(*first)
}
