//! Coerces a column of strings to a table of values and errors.

use std::io;

use arrow_data::ArrayData;
use arrow_schema::{DataType, Field};

use super::ffi::ArrayStream;
use super::output::{ColumnBuilder, data_type, extra_object};
use crate::bulk::error::{RowError, check_utf8};
use crate::bulk::lines::convert;
use crate::bulk::pool::{RunTasks, with_pool};
use crate::json::Limits;
use crate::schema::{Class, ColumnType, Parser};
use crate::text::buffer::OutOfMemory;
use crate::text::{Text, Utf8};
use crate::value::{self, Arena, Kind, Node, catch_out_of_memory};

/// Each batch of the result has at most this many rows, and about this many bytes of input.
const BATCH_ROWS: usize = 8192;
const BATCH_BYTES: usize = 4 << 20;

/// Columns of one length.
pub struct Table {
    data_type: DataType,
    batches: Vec<ArrayData>,
}

impl Table {
    /// The table of JSON Lines that have passed the check for a struct of type `row`.
    pub fn of_lines(row: &ColumnType, lines: &[u8]) -> io::Result<Self> {
        let (mut builder, mut arena) = (ColumnBuilder::new(row), Arena::default());
        for line in lines.split(|&byte| byte == b'\n').filter(|line| !line.is_empty()) {
            let pushed = catch_out_of_memory(|| {
                builder.push(Arena::expect(value::parse(&arena, Text::from_utf8(line), Limits::NONE)))
            });
            pushed.and_then(|pushed| pushed).map_err(|OutOfMemory| io::ErrorKind::OutOfMemory)?;
            arena.clear();
        }
        Ok(Self { data_type: data_type(row), batches: vec![builder.finish().map_err(io::Error::other)?] })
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
            [self.column, &ColumnType::Text, &ColumnType::Json, &ColumnType::Text].map(ColumnBuilder::new);
        let mut arena = Arena::default();
        for &text in texts {
            let pushed = catch_out_of_memory(|| {
                let cell = |text: &str| Node::alloc(&arena, Kind::Text(arena.str(text).into()));
                let cells = match text.map(|text| self.row(&arena, text)) {
                    None => [&Node::NULL; 4],
                    Some(Ok((value, extra))) => [value, &Node::NULL, extra, &Node::NULL],
                    Some(Err(RowError::Crash(crash))) => return Err(crash),
                    Some(Err(error)) => {
                        [&Node::NULL, cell(&error.to_string()), &Node::NULL, cell(error.kind().name())]
                    }
                };
                Ok(builders.iter_mut().zip(cells).try_for_each(|(builder, cell)| builder.push(cell)))
            });
            pushed.unwrap_or(Ok(Err(OutOfMemory)))?.map_err(|OutOfMemory| io::ErrorKind::OutOfMemory)?;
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
        let (found, row) = convert(self.parser, arena, Node::alloc(arena, Kind::Text(text)), self.extract)?;
        let ignored = self.parser.ignored(arena, found.value);
        Ok((row, extra_object(arena, self.column, row, ignored)?.unwrap_or(&Node::NULL)))
    }
}
