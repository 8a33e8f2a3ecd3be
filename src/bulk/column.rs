//! Coerces a column of strings to a table of values and errors.

use std::io;

use arrow_data::ArrayData;
use arrow_schema::{DataType, Field};

use super::arrow_ffi::ArrayStream;
use super::arrow_output::{ColumnBuilder, check, data_type};
use super::error::check_utf8;
use super::jobs::convert;
use super::pool::{Lend, with_pool};
use crate::schema::{Coercer, ColumnType};
use crate::text::buffer::OutOfMemory;
use crate::text::{Text, Utf8};
use crate::value::{Arena, Kind, Node, catch_out_of_memory};

/// Each batch of the result has at most this many rows, and about this many bytes of input.
const BATCH_ROWS: usize = 8192;
const BATCH_BYTES: usize = 4 << 20;

/// The columns `value` and `error`.
pub struct Table {
    data_type: DataType,
    batches: Vec<ArrayData>,
    /// How many rows had keys that the type of `value` has no field for.
    pub rows_with_other_keys: usize,
}

impl Table {
    /// How many rows it has.
    pub fn rows(&self) -> usize {
        self.batches.iter().map(ArrayData::len).sum()
    }

    /// A new stream of it, which shares its memory.
    pub fn stream(&self) -> ArrayStream {
        ArrayStream::new(self.data_type.clone(), self.batches.clone())
    }
}

type Batch = io::Result<(ArrayData, usize)>;

/// Coerces each of `texts`, or with `extract` looks into it. `poll` is called between batches, and an error stops the work.
pub fn coerce_column<'t>(
    texts: impl Iterator<Item = Option<Text<'t>>>,
    (coercer, column): (Coercer<'_>, &ColumnType),
    extract: bool,
    jobs: usize,
    poll: &mut dyn FnMut() -> io::Result<()>,
) -> io::Result<Table> {
    let fields =
        vec![Field::new("value", data_type(column), true), Field::new("error", DataType::Utf8, true)];
    let mut table =
        Table { data_type: DataType::Struct(fields.into()), batches: Vec::new(), rows_with_other_keys: 0 };
    let task = Task { coercer, column, extract, table_type: &table.data_type };
    let worker = |lend: Lend<'_, Vec<Option<Text<'t>>>, Batch>| lend(&mut |texts| task.batch(&texts));
    let mut texts = texts.peekable();
    with_pool(jobs, &worker, |pool| {
        loop {
            while !pool.is_full() && texts.peek().is_some() {
                let mut bytes = 0;
                let next = || {
                    (bytes < BATCH_BYTES)
                        .then(|| texts.next())?
                        .inspect(|text| bytes += text.map_or(0, Text::size))
                };
                pool.push_back(std::iter::from_fn(next).take(BATCH_ROWS).collect());
            }
            let Some((batch, with_other_keys)) = pool.pop_front().transpose()? else {
                return io::Result::Ok(());
            };
            table.batches.push(batch);
            table.rows_with_other_keys += with_other_keys;
            poll()?;
        }
    })?;
    Ok(table)
}

struct Task<'a> {
    coercer: Coercer<'a>,
    column: &'a ColumnType,
    extract: bool,
    table_type: &'a DataType,
}

impl Task<'_> {
    fn batch(&self, texts: &[Option<Text<'_>>]) -> Batch {
        let (mut values, mut errors) =
            (ColumnBuilder::new(self.column), ColumnBuilder::new(&ColumnType::Text));
        let (mut arena, mut with_other_keys) = (Arena::default(), 0);
        for &text in texts {
            let pushed = catch_out_of_memory(|| {
                match text.map_or(Ok((&Node::NULL, false)), |text| self.row(&arena, text)) {
                    Ok((value, has_other_keys)) => {
                        with_other_keys += usize::from(has_other_keys);
                        values.push(value).and_then(|()| errors.push(&Node::NULL))
                    }
                    Err(message) => values
                        .push(&Node::NULL)
                        .and_then(|()| errors.push(&Node::new(Kind::Text(message.as_str().into()), None))),
                }
            });
            pushed.and_then(|it| it).map_err(|OutOfMemory| io::ErrorKind::OutOfMemory)?;
            arena.clear();
        }
        let columns = [values, errors].into_iter().map(ColumnBuilder::finish).collect::<Result<_, _>>();
        let batch = columns.and_then(|columns| {
            ArrayData::builder(self.table_type.clone()).len(texts.len()).child_data(columns).build()
        });
        Ok((batch.map_err(io::Error::other)?, with_other_keys))
    }

    /// The value of a text and whether the column leaves out keys of it, or the row's error.
    #[inline]
    fn row<'n>(&'n self, arena: &'n Arena, text: Text<'n>) -> Result<(&'n Node<'n>, bool), String> {
        if let Text::Utf8(units) = text {
            check_utf8(Utf8::bytes(units)).map_err(|error| error.to_string())?;
        }
        let (value, _) = convert(self.coercer, arena, Node::alloc(arena, Kind::Text(text)), self.extract)
            .map_err(|error| error.to_string())?;
        Ok((value, check(self.column, value).map_err(|fault| fault.to_string())?))
    }
}
