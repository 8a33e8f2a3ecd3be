//! Lines of batch results. Each gives the same after others as alone, and the ledger has one row for each good id.
#![no_main]

use std::sync::LazyLock;

use fastcoerce_core::bulk::{
    FileRecorder, Job, Ledger, Recorder, ResultsJob, Row, RowLayout, RowPath, StatusCursor, Table,
    status_type,
};
use fastcoerce_core::json::Limits;
use fastcoerce_core::json::writer::Style;
use fastcoerce_core::schema::{Coercer, ColumnType, Consumer, Extra, Lenient, Options, Schema};
use fastcoerce_core::template::{Interpreter, JsonCompiler};
use fastcoerce_core::text::buffer::TextBuffer;
use fastcoerce_core::text::{OwnedText, Text, Utf8};
use fastcoerce_core::value::{Arena, parse};

const OPTIONS: Options = Options {
    lenient: Lenient::RECOMMENDED,
    limits: Limits::DEFAULT,
    consumer: Consumer::Text,
    extra: Extra::Keep,
};
static SCHEMA: LazyLock<(Schema, ColumnType)> = LazyLock::new(|| {
    let (arena, text) = (
        Arena::default(),
        r#"{"properties": {"label": {"enum": ["pos", "neg"]}, "score": {"type": "integer"}}}"#,
    );
    let source = parse(&arena, text.into(), Limits::DEFAULT).unwrap();
    let schema = Schema::new(source, &[], true).unwrap();
    let column = Coercer { schema: &schema, options: &OPTIONS }.column_type(source, true);
    (schema, column)
});

struct Ascii;

impl Interpreter for Ascii {
    fn is_word(&self, _: u32) -> bool {
        false
    }
    fn digit(&self, _: u32) -> Option<u32> {
        None
    }
    fn converts_digits(&self, _: usize) -> bool {
        true
    }
    fn character_named(&self, _: &str) -> Option<u32> {
        None
    }
    fn own_filters(&self) -> &[OwnedText] {
        &[]
    }
}

/// The row of each line, or its error.
fn read<M: Default>(
    job: &impl Job<M>,
    lines: &[&str],
    mut recorder: Option<&mut dyn Recorder<M>>,
) -> Vec<Result<Vec<u8>, String>> {
    let mut rows = Vec::new();
    job.with_worker(&mut |row| {
        for line in lines {
            let (line, arena, mut out, mut memo) = (
                Text::Utf8(Utf8::from_bytes(line.as_bytes())),
                &Arena::default(),
                TextBuffer::utf8(),
                M::default(),
            );
            let made = row(
                Row {
                    line,
                    index: 0,
                    arena,
                    tape: &mut Default::default(),
                    out: &mut out,
                    notes: &mut Vec::new(),
                },
                &mut memo,
            );
            rows.push(made.as_ref().map(|_| out.into_bytes()).map_err(ToString::to_string));
            recorder.as_mut().map(|recorder| recorder.enter(&memo, made.map(drop)));
        }
    });
    rows
}

libfuzzer_sys::fuzz_target!(|input: &str| {
    let ((schema, column), path) = (&*SCHEMA, |path: &str| RowPath::new(path.into(), &JsonCompiler(&Ascii)));
    let (coercer, [is_table, has_paths]) =
        (Coercer { schema, options: &OPTIONS }, [1, 2].map(|bit| input.len() & bit != 0));
    let keep = Vec::from_iter(has_paths.then(|| (OwnedText::new("usage"), path("response.body.usage"))));
    let layout = &RowLayout::new(
        coercer,
        keep,
        has_paths.then(|| path("custom_id")),
        is_table.then(|| column.clone()),
    )
    .unwrap();
    let job = &ResultsJob {
        parser: coercer.into(),
        layout,
        style: Style::FILE,
        has_requests: false,
        notes_models: true,
    };
    // The second time, a line has the layout that it has taught.
    let lines: Vec<_> = input
        .lines()
        .filter(|line| !Text::from(*line).content().is_empty())
        .flat_map(|line| [line; 2])
        .collect();
    let ledger = &mut Ledger::new(true);
    let rows = read(job, &lines, Some(&mut FileRecorder { ledger, file: None, id: None, needs_ids: false }));
    for (line, rows) in lines.iter().step_by(2).zip(rows.chunks(2)) {
        let alone = read(job, &[line], None).remove(0);
        assert!(rows.iter().all(|row| *row == alone));
        if let (Ok(cells), Some(row_type)) = (alone, layout.row_type()) {
            assert_eq!(Table::of_rows(&row_type, &cells, 1).unwrap().1, cells.len());
        }
    }
    let statuses = ledger.statuses(&mut StatusCursor::default(), None).unwrap();
    let (table, _) = Table::of_rows(&status_type(), statuses.bytes(), usize::MAX).unwrap();
    assert_eq!(table.rows(), ledger.by_status().map(|(_, count)| count).sum::<usize>());
    assert!(ledger.by_status().all(|(status, count)| status != "ok" || count <= ledger.written));
});
