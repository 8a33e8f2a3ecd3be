//! Runs a job over a file of JSON Lines. Each line that is not blank comes out once, as a row or as a reject.

use std::io::{self, Read};

use super::input::{Transcode, as_utf8};
use super::jobs::{Job, Recorder, Row, RowFn};
use super::output::{Destination, LineWriter, write_bytes_escaped};
use super::sniff;
use super::split::{Chunk, Line, Next, Splitter};
use crate::bulk::error::{InputError, JobError, RowError, check_utf8};
use crate::bulk::pool::{Pool, RunTasks, with_pool};
use crate::json::tape::Tape;
use crate::json::writer::{Style, Writer};
use crate::json::{FailureKind, Problem};
use crate::text::buffer::TextBuffer;
use crate::text::{Text, Utf8};
use crate::value::{Arena, catch_out_of_memory};

/// A task hands back what it has when it has made this much, so that long rows do not pile up.
const MOST_BYTES: usize = 1 << 20;
const MOST_REMARKS: usize = 512;

/// How far a job has come.
#[derive(Clone, Copy, Debug, Default)]
#[allow(missing_docs)]
pub struct Summary {
    pub written: usize,
    pub rejected: usize,
    /// The rows that were written, and whose value took a repair or a conversion.
    pub changed: usize,
    /// The number of the last line that has been dealt with.
    pub line: usize,
}

/// Whoever runs a job. Only the thread that started it calls these.
pub trait Host {
    /// Hears of a note on a row, or of a reject that has no file to go to. Says whether it took that.
    fn report(&mut self, line: usize, message: &dyn ToString, is_reject: bool) -> io::Result<bool>;
    /// Hears how far the job has come. An error stops it.
    fn progress(&mut self, summary: Summary) -> io::Result<()>;
}

/// Where a job reads and writes, and how.
#[allow(missing_docs)]
pub struct LinesOptions<'a> {
    pub source: Box<dyn Read + 'a>,
    pub transcode: Transcode<'a>,
    pub rows: &'a mut dyn Destination,
    pub rejects: Option<&'a mut dyn Destination>,
    pub host: &'a mut dyn Host,
    pub style: Style,
    /// The most characters in a line.
    pub max_size: usize,
    pub jobs: usize,
}

/// Runs `job` to the end of the input, or until something stops it.
pub fn run_lines<M: Default + Send>(
    job: &dyn Job<M>,
    recorder: &mut dyn Recorder<M>,
    options: LinesOptions<'_>,
) -> (Summary, Result<(), JobError>) {
    let LinesOptions { source, transcode, rows, rejects, host, style, max_size, jobs } = options;
    let splitter = match as_utf8(source, transcode) {
        Ok(source) => Splitter::new(source, max_size),
        Err(error) => return (Summary::default(), Err(error.into())),
    };
    let worker = |lend: RunTasks<'_, Task, Done<M>>| {
        let (mut arena, mut tape) = Default::default();
        job.with_worker(&mut |row| lend(&mut |task| work(task, row, &mut arena, &mut tape, max_size)));
    };
    let (rows, rejects) = (LineWriter::new(rows), rejects.map(LineWriter::new));
    let mut run = Run {
        splitter,
        recorder,
        rows,
        rejects,
        host,
        style,
        max_size,
        summary: Summary::default(),
        spare: Vec::new(),
        cut_line: None,
    };
    let outcome = with_pool(jobs, &worker, |pool| run.run(pool));
    (run.summary, outcome)
}

/// The lines of a chunk from `start` on, and a buffer for their rows.
struct Task {
    chunk: Chunk,
    start: usize,
    out: TextBuffer,
}

/// What became of a line.
enum LineResult {
    /// With how many bytes it has, since a table's row may hold line ends.
    Row {
        is_changed: bool,
        len: usize,
    },
    Noted {
        is_changed: bool,
        len: usize,
        notes: Vec<String>,
    },
    Reject(Box<RowError>),
}

/// A task, with the outcomes and memos of its first lines.
struct Done<M>(Task, Vec<(LineResult, M)>);

fn work<M: Default>(
    mut task: Task,
    row: &mut RowFn<'_, M>,
    arena: &mut Arena,
    tape: &mut Tape,
    max_size: usize,
) -> Done<M> {
    let Task { chunk, start, out } = &mut task;
    let (mut outcomes, mut remarks) = (Vec::with_capacity(chunk.lines.len() - *start), 0);
    for Line { index, span, .. } in &chunk.lines[*start..] {
        let (before, mut notes, mut memo) = (out.bytes().len(), Vec::new(), M::default());
        let made = catch_out_of_memory(|| {
            let line = checked(&chunk.bytes[span.clone()], max_size)?;
            let is_changed =
                row(Row { line, index: *index, arena, tape, out, notes: &mut notes }, &mut memo)?;
            Ok(out.push_ascii("\n").map(|()| is_changed)?)
        });
        arena.clear();
        remarks += notes.len();
        let len = out.bytes().len() - before;
        let outcome = match made.unwrap_or(Err(RowError::OutOfMemory)) {
            Ok(is_changed) if notes.is_empty() => LineResult::Row { is_changed, len },
            Ok(is_changed) => LineResult::Noted { is_changed, len, notes },
            Err(error) => {
                out.truncate(before);
                remarks += if matches!(error, RowError::Crash(_)) { MOST_REMARKS } else { 1 };
                LineResult::Reject(Box::new(error))
            }
        };
        outcomes.push((outcome, memo));
        if out.bytes().len() >= MOST_BYTES || remarks >= MOST_REMARKS {
            break;
        }
    }
    Done(task, outcomes)
}

/// A line's text, if it is UTF-8 and within the limit.
fn checked(bytes: &[u8], limit: usize) -> Result<Text<'_>, RowError> {
    let text = Text::Utf8(Utf8::from_bytes(bytes));
    check_utf8(bytes)?;
    if bytes.len() > limit {
        Problem::check_size(text.content(), limit).map_err(|_| RowError::TooLarge { limit })?;
    }
    Ok(text)
}

/// The side that reads and writes.
struct Run<'a, 'l, M> {
    splitter: Splitter<'a>,
    recorder: &'l mut dyn Recorder<M>,
    rows: LineWriter<'a>,
    rejects: Option<LineWriter<'a>>,
    host: &'a mut dyn Host,
    style: Style,
    max_size: usize,
    summary: Summary,
    spare: Vec<TextBuffer>,
    /// A line that is cut off, until it is known whether the file ends with it.
    cut_line: Option<(usize, Vec<u8>, RowError)>,
}

type Tasks<'p, M> = Pool<'p, Task, Done<M>>;

impl<M: Default> Run<'_, '_, M> {
    fn run(&mut self, pool: &mut Tasks<'_, M>) -> Result<(), JobError> {
        let mut next = self.start(pool)?;
        loop {
            match next {
                Ok(Next::Lines(chunk)) => {
                    self.submit(pool, chunk);
                    while pool.is_full() && self.write_next(pool)? {}
                }
                Ok(Next::Pause) => self.drain(pool)?,
                Ok(Next::Overlong) => {
                    self.drain(pool)?;
                    next = self.reject_overlong()?;
                    continue;
                }
                Ok(Next::End) => {
                    self.drain(pool)?;
                    return self
                        .cut_line
                        .take()
                        .map_or(Ok(()), |(line, ..)| Err(JobError::Input(InputError::CutOff(line))));
                }
                Err(error) => return Err(self.stop_reading(pool, error.into())),
            }
            next = self.splitter.next();
        }
    }

    /// Does the first chunk by itself, to see whether the input is JSON Lines at all. Gives what follows it.
    fn start(&mut self, pool: &mut Tasks<'_, M>) -> Result<io::Result<Next>, JobError> {
        let chunk = match self.next_lines() {
            Ok(Next::Lines(chunk)) => chunk,
            other => return Ok(other),
        };
        self.submit(pool, chunk);
        let Some(done) = pool.pop_front() else { return Ok(Ok(Next::Pause)) };
        let mut next = Ok(Next::Pause);
        if let (Task { chunk, .. }, LineResult::Reject(error)) = (&done.0, &done.1[0].0)
            && !matches!(**error, RowError::Crash(_))
        {
            let lines = |chunk: &Chunk| -> Vec<_> {
                chunk
                    .lines
                    .iter()
                    .take(sniff::SAMPLED_LINES)
                    .map(|line| chunk.bytes[line.span.clone()].to_vec())
                    .collect()
            };
            let (mut others, is_strict) = (lines(chunk), self.recorder.needs_whole_file());
            let first = others.remove(0);
            let following = || {
                if !others.is_empty() {
                    return others;
                }
                next = self.next_lines();
                match &next {
                    Ok(Next::Lines(chunk)) => lines(chunk),
                    Ok(Next::End) => Vec::new(),
                    _ => vec![b"{}".into()],
                }
            };
            sniff::check_first_line(&first, error, is_strict, following).map_err(JobError::Input)?;
        }
        self.write(pool, done)?;
        Ok(next)
    }

    fn next_lines(&mut self) -> io::Result<Next> {
        loop {
            match self.splitter.next()? {
                Next::Pause => {}
                next => return Ok(next),
            }
        }
    }

    fn submit(&mut self, pool: &mut Tasks<'_, M>, chunk: Chunk) {
        pool.push_back(Task { chunk, start: 0, out: self.spare.pop().unwrap_or_else(TextBuffer::utf8) });
    }

    fn drain(&mut self, pool: &mut Tasks<'_, M>) -> Result<(), JobError> {
        while self.write_next(pool)? {}
        Ok(())
    }

    /// Writes the oldest task's rows, and says whether there was one.
    fn write_next(&mut self, pool: &mut Tasks<'_, M>) -> Result<bool, JobError> {
        pool.pop_front().map_or(Ok(false), |done| self.write(pool, done).map(|()| true))
    }

    fn write(
        &mut self,
        pool: &mut Tasks<'_, M>,
        Done(Task { chunk, start, mut out }, outcomes): Done<M>,
    ) -> Result<(), JobError> {
        self.reject_cut_line()?;
        let end = start + outcomes.len();
        let last_index = chunk.lines[chunk.lines.len() - 1].index;
        // Rows are written up to each reject, so that whatever stops the job, all before some line is done.
        let (mut unwritten, mut waiting, mut waiting_len) = (out.bytes(), Vec::new(), 0);
        for (line, (outcome, mut memo)) in chunk.lines[start..].iter().zip(outcomes) {
            let (is_changed, len, made) = match outcome {
                LineResult::Row { is_changed, len } => (is_changed, len, Ok(())),
                LineResult::Noted { is_changed, len, notes } => {
                    notes.iter().try_for_each(|note| self.host.report(line.number, note, false).map(drop))?;
                    (is_changed, len, Ok(()))
                }
                LineResult::Reject(error) => {
                    let (text, is_last) = (&chunk.bytes[line.span.clone()], line.index == last_index);
                    if is_last && self.recorder.needs_whole_file() && sniff::is_cut_off(text, &error) {
                        self.cut_line = Some((line.number, text.to_vec(), *error));
                        break;
                    } else if error.kind() == FailureKind::TooLarge {
                        self.recorder.salvage(text, &mut memo);
                    }
                    (false, 0, Err(*error))
                }
            };
            let verdict = self.recorder.enter(&memo, made);
            if matches!(verdict, Ok(true)) {
                waiting.push((line.number, is_changed));
                waiting_len += len;
                continue;
            }
            self.write_rows(&unwritten[..waiting_len], &mut waiting)?;
            unwritten = &unwritten[std::mem::take(&mut waiting_len) + len..];
            if let Err(error) = verdict {
                self.reject(line.number, &memo, error, |_| {
                    Ok((chunk.bytes[line.span.clone()].to_vec(), true))
                })?;
            }
        }
        self.write_rows(unwritten, &mut waiting)?;
        out.truncate(0);
        if end < chunk.lines.len() {
            pool.push_front(Task { chunk, start: end, out });
        } else {
            self.splitter.recycle(chunk);
            self.spare.push(out);
        }
        Ok(self.host.progress(self.summary)?)
    }

    /// Writes `rows`, whose line numbers and changes are `waiting`.
    fn write_rows(&mut self, rows: &[u8], waiting: &mut Vec<(usize, bool)>) -> io::Result<()> {
        let outcome = self.rows.write(rows);
        waiting.truncate(outcome.as_ref().err().map_or(usize::MAX, |&(whole_lines, _)| whole_lines));
        for (line, is_changed) in waiting.drain(..) {
            self.summary.written += 1;
            self.summary.changed += usize::from(is_changed);
            self.summary.line = line;
        }
        outcome.map_err(|(_, error)| error)
    }

    /// Puts a line among the rejects. `piece` gives its parts, and whether each is the last.
    fn reject(
        &mut self,
        line: usize,
        memo: &M,
        error: RowError,
        mut piece: impl FnMut(&mut Splitter<'_>) -> io::Result<(Vec<u8>, bool)>,
    ) -> Result<(), JobError> {
        if let RowError::Crash(crash) = error {
            return Err(JobError::Io(crash));
        } else if matches!(error, RowError::NoId { .. }) {
            return Err(JobError::Row(line, error));
        } else if let Some(rejects) = &mut self.rejects {
            let mut out = TextBuffer::utf8();
            let mut writer = Writer::new(&mut out, self.style);
            writer.open(true)?;
            let (mut bytes, mut is_last) = piece(&mut self.splitter)?;
            self.recorder.write_reject(&mut writer, line, memo, &error)?;
            writer.key("error".into())?;
            writer.string(error.to_string().as_str().into())?;
            writer.key("text".into())?;
            writer.literal("\"")?;
            loop {
                write_bytes_escaped(&mut out, &bytes)?;
                out.push_ascii(if is_last { "\"}\n" } else { "" })?;
                rejects.write(out.bytes()).map_err(|(_, error)| error)?;
                out.truncate(0);
                if is_last {
                    break;
                }
                (bytes, is_last) = piece(&mut self.splitter)?;
            }
        } else if self.host.report(line, &error, true)? {
            while !piece(&mut self.splitter)?.1 {}
        } else {
            return Err(JobError::Row(line, error));
        }
        (self.summary.rejected, self.summary.line) = (self.summary.rejected + 1, line);
        Ok(())
    }

    /// Rejects the line that was held back, since another follows it.
    fn reject_cut_line(&mut self) -> Result<(), JobError> {
        let Some((line, text, error)) = self.cut_line.take() else { return Ok(()) };
        self.reject_unread(line, error, |_| Ok((text.clone(), true)))
    }

    /// Rejects a line that is too long to hold, and gives what follows it.
    fn reject_overlong(&mut self) -> Result<io::Result<Next>, JobError> {
        self.reject_cut_line()?;
        let (error, is_first) = (RowError::TooLarge { limit: self.max_size }, self.summary.line == 0);
        let Some((line, start)) = self.splitter.unfinished() else {
            // White space so far, which does not count.
            self.splitter.skip_blanks();
            return Ok(Ok(Next::Pause));
        };
        let may_be_one_array = match is_first.then(|| sniff::check_first_line(start, &error, false, Vec::new))
        {
            Some(Err(InputError::OneArray)) => true,
            verdict => verdict.transpose().map_err(JobError::Input).map(|_| false)?,
        };
        // Whether it is the whole file shows only at its end. Until then nobody is told, but its text must be kept.
        let mut error = Some(error);
        if let Some(error) = error.take_if(|_| self.rejects.is_some() || !may_be_one_array) {
            #[expect(clippy::redundant_closure_for_method_calls, reason = "the path fixes one lifetime")]
            self.reject_unread(line, error, |splitter| splitter.piece())?;
        } else {
            while !self.splitter.piece()?.1 {}
        }
        let next = if may_be_one_array { self.next_lines() } else { Ok(Next::Pause) };
        if matches!(next, Ok(Next::End)) {
            return Err(JobError::Input(InputError::OneArray));
        }
        error.map(|error| self.reject_unread(line, error, |_| Ok((Vec::new(), true)))).transpose()?;
        Ok(next)
    }

    /// Rejects a line that no job has seen.
    fn reject_unread(
        &mut self,
        line: usize,
        error: RowError,
        mut piece: impl FnMut(&mut Splitter<'_>) -> io::Result<(Vec<u8>, bool)>,
    ) -> Result<(), JobError> {
        let (first, memo) = (piece(&mut self.splitter)?, &mut M::default());
        if error.kind() == FailureKind::TooLarge {
            self.recorder.salvage(&first.0, memo);
        }
        let mut first = Some(first);
        let piece = |splitter: &mut Splitter<'_>| first.take().map_or_else(|| piece(splitter), Ok);
        self.recorder.enter(memo, Err(error)).map(drop).or_else(|error| self.reject(line, memo, error, piece))
    }

    /// Saves what can be saved of a damaged input. Anything else that stops the reading, stops the job at once.
    fn stop_reading(&mut self, pool: &mut Tasks<'_, M>, cause: JobError) -> JobError {
        if !matches!(cause, JobError::Input(_)) {
            return cause;
        }
        let saved = self.drain(pool).and_then(|()| self.reject_cut_line()).and_then(|()| {
            match self.splitter.unfinished().map(|(line, text)| (line, text.to_vec())) {
                Some((line, text)) => {
                    self.reject_unread(line, RowError::CutOff, |_| Ok((text.clone(), true)))
                }
                None => Ok(()),
            }
        });
        match saved {
            Ok(()) | Err(JobError::Row(_, RowError::CutOff)) => cause,
            Err(earlier) => earlier,
        }
    }
}
