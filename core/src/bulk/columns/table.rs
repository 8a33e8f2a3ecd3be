//! Coerces a column of strings to a table of values and errors.

use std::io;

use arrow_data::ArrayData;
use arrow_schema::{DataType, Field};

use super::cells;
use super::ffi::ArrayStream;
use super::output::{ColumnBuilder, data_type};
use crate::bulk::error::{RowError, check_utf8};
use crate::bulk::lines::convert;
use crate::bulk::pool::{RunTasks, with_pool};
use crate::schema::{Class, ColumnType, Parser};
use crate::text::buffer::{OutOfMemory, TextBuffer};
use crate::text::{Text, Utf8};
use crate::value::{Arena, Kind, Node, catch_out_of_memory};

/// Each batch of the result has at most this many rows, and about this many bytes of input.
const BATCH_ROWS: usize = 8192;
const BATCH_BYTES: usize = 4 << 20;

/// Columns of one length.
pub struct Table {
    data_type: DataType,
    batches: Vec<ArrayData>,
}

impl Table {
    /// The table of at most `most` rows of the type `row`, and the bytes that they take. Each is its cell and a line end.
    pub fn of_rows(row: &ColumnType, mut rows: &[u8], most: usize) -> io::Result<(Self, usize)> {
        let (mut builder, len) = (ColumnBuilder::new(row), rows.len());
        for _ in 0..most {
            if rows.is_empty() {
                break;
            }
            builder.push(&mut rows).map_err(|OutOfMemory| io::ErrorKind::OutOfMemory)?;
            rows.split_off_first();
        }
        let batches = vec![builder.finish().map_err(io::Error::other)?];
        Ok((Self { data_type: data_type(row), batches }, len - rows.len()))
    }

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
    (parser, column): (Parser<'_>, &ColumnType),
    extract: bool,
    jobs: usize,
    poll: &mut dyn FnMut() -> io::Result<()>,
) -> io::Result<Table> {
    let text = |name| Field::new(name, DataType::Utf8, true);
    let fields =
        vec![Field::new("value", data_type(column), true), text("error"), text("extra"), text("kind")];
    let mut table = Table { data_type: DataType::Struct(fields.into()), batches: Vec::new() };
    let task = Task { parser, column, extract, table_type: &table.data_type };
    let worker = |lend: RunTasks<'_, Vec<Option<Text<'t>>>, Batch>| {
        let class = parser.class.map(Class::fork);
        let task = Task { parser: Parser { class: class.as_deref(), ..parser }, ..task };
        lend(&mut |texts| task.batch(&texts));
    };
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
    parser: Parser<'a>,
    column: &'a ColumnType,
    extract: bool,
    table_type: &'a DataType,
}

impl Task<'_> {
    fn batch(&self, texts: &[Option<Text<'_>>]) -> Batch {
        let mut builders =
            [self.column, &ColumnType::Json, &ColumnType::Text, &ColumnType::Text].map(ColumnBuilder::new);
        let (mut arena, mut row) = (Arena::default(), TextBuffer::utf8());
        for &text in texts {
            let pushed = catch_out_of_memory(|| {
                row.truncate(0);
                match text.map(|text| self.row(&arena, text, &mut row)) {
                    None => row.push_array([0; 4])?,
                    Some(Ok(())) => row.push_array([0; 2])?,
                    Some(Err(RowError::Crash(crash))) => return Ok(Err(crash)),
                    Some(Err(error)) => {
                        row.truncate(0);
                        row.push_array([0; 2])?;
                        for text in [&error.to_string(), error.kind().name()] {
                            row.push_array([1])
                                .and_then(|()| row.push_counted(|row| row.push(text.into())))?;
                        }
                    }
                }
                let cells = &mut row.bytes();
                builders.iter_mut().try_for_each(|builder| builder.push(cells)).map(Ok)
            });
            pushed.and_then(|pushed| pushed).map_err(|OutOfMemory| io::ErrorKind::OutOfMemory)??;
            arena.clear();
        }
        // The table has the error before the extra members.
        builders.swap(1, 2);
        let columns = builders.into_iter().map(ColumnBuilder::finish).collect::<Result<_, _>>();
        let batch = columns.and_then(|columns| {
            ArrayData::builder(self.table_type.clone()).len(texts.len()).child_data(columns).build()
        });
        batch.map_err(io::Error::other)
    }

    /// Appends the cells of a text's value, and of the members of it that the column has no field for.
    fn row<'n>(&'n self, arena: &'n Arena, text: Text<'n>, out: &mut TextBuffer) -> Result<(), RowError> {
        if let Text::Utf8(units) = text {
            check_utf8(Utf8::bytes(units))?;
        }
        let (found, row) = convert(self.parser, arena, Node::alloc(arena, Kind::Text(text)), self.extract)?;
        let mut extra = self.parser.ignored(arena, found.value);
        cells::write(out, self.column, row, &mut extra)?;
        cells::write_extra(out, arena, &extra)
    }
}
