//! Coerces a column of strings to a table of values and errors.

use std::io;

use arrow_data::ArrayData;
use arrow_schema::{DataType, Field};

use super::ffi::ArrayStream;
use super::output::{ColumnBuilder, check, data_type};
use crate::bulk::error::{RowError, check_utf8};
use crate::bulk::lines::convert;
use crate::bulk::pool::{Lend, with_pool};
use crate::schema::{Coercer, ColumnType};
use crate::text::buffer::OutOfMemory;
use crate::text::{Text, Utf8};
use crate::value::{Arena, Kind, Member, Node, catch_out_of_memory};

/// Each batch of the result has at most this many rows, and about this many bytes of input.
const BATCH_ROWS: usize = 8192;
const BATCH_BYTES: usize = 4 << 20;

/// The columns `value`, `error`, `extra` and `kind`.
pub struct Table {
    data_type: DataType,
    batches: Vec<ArrayData>,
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

type Batch = io::Result<ArrayData>;

/// Coerces each of `texts`, or with `extract` looks into it. `poll` is called between batches, and an error stops the work.
pub fn coerce_column<'t>(
    texts: impl Iterator<Item = Option<Text<'t>>>,
    (coercer, column): (Coercer<'_>, &ColumnType),
    extract: bool,
    jobs: usize,
    poll: &mut dyn FnMut() -> io::Result<()>,
) -> io::Result<Table> {
    let text = |name| Field::new(name, DataType::Utf8, true);
    let fields =
        vec![Field::new("value", data_type(column), true), text("error"), text("extra"), text("kind")];
    let mut table = Table { data_type: DataType::Struct(fields.into()), batches: Vec::new() };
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
            let Some(batch) = pool.pop_front().transpose()? else {
                return io::Result::Ok(());
            };
            table.batches.push(batch);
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
        let mut builders =
            [self.column, &ColumnType::Text, &ColumnType::Json, &ColumnType::Text].map(ColumnBuilder::new);
        let mut arena = Arena::default();
        for &text in texts {
            let pushed = catch_out_of_memory(|| {
                let cell = |text: &str| Node::alloc(&arena, Kind::Text(arena.str(text).into()));
                let cells = match text.map(|text| self.row(&arena, text)) {
                    None => [&Node::NULL; 4],
                    Some(Ok((value, extra))) => [value, &Node::NULL, extra, &Node::NULL],
                    Some(Err(error)) => {
                        [&Node::NULL, cell(&error.to_string()), &Node::NULL, cell(error.kind().name())]
                    }
                };
                builders.iter_mut().zip(cells).try_for_each(|(builder, cell)| builder.push(cell))
            });
            pushed.and_then(|pushed| pushed).map_err(|OutOfMemory| io::ErrorKind::OutOfMemory)?;
            arena.clear();
        }
        let columns = builders.into_iter().map(ColumnBuilder::finish).collect::<Result<_, _>>();
        let batch = columns.and_then(|columns| {
            ArrayData::builder(self.table_type.clone()).len(texts.len()).child_data(columns).build()
        });
        batch.map_err(io::Error::other)
    }

    /// The value of a text and the members of it that the column has no field for, or the row's error.
    fn row<'n>(&'n self, arena: &'n Arena, text: Text<'n>) -> Result<(&'n Node<'n>, &'n Node<'n>), RowError> {
        if let Text::Utf8(units) = text {
            check_utf8(Utf8::bytes(units))?;
        }
        let value = convert(self.coercer, arena, Node::alloc(arena, Kind::Text(text)), self.extract)?.value;
        let mut extra = Vec::new();
        check(self.column, value, &mut extra)?;
        if extra.is_empty() {
            return Ok((value, &Node::NULL));
        }
        let members = extra.iter().map(|(pointer, value)| Member {
            key: arena.str(pointer).into(),
            key_handle: None,
            value,
        });
        Ok((value, Node::alloc(arena, Kind::Object(arena.collect(members)))))
    }
}
