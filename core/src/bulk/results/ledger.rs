//! One record for each id, over all the files, and the counts for the report.

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::{IndexMap, IndexSet};

use super::memo::{Id, IdKey, Memo};
use crate::bulk::error::RowError;
use crate::bulk::lines::{Recorder, RowPath};
use crate::json::FailureKind;
use crate::json::writer::Writer;
use crate::schema::Lenient;
use crate::text::buffer::OutOfMemory;
use crate::text::message::excerpt;
use crate::text::{OwnedText, Text};
use crate::value::pointer::Pointers;
use crate::value::{Kind, Node};

/// The report counts no more places than this, however many keys the replies make up.
const MOST_PLACES: usize = 10_000;
const LONGEST_PLACE: usize = 200;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Status {
    #[default]
    Missing,
    Ok,
    Failed(FailureKind),
}

impl Status {
    pub fn name(self) -> &'static str {
        match self {
            Self::Missing => "missing",
            Self::Ok => "ok",
            Self::Failed(kind) => kind.name(),
        }
    }
}

/// The position of a text in [`Ledger::words`], counted from 1, or else 0.
type Word = u32;

/// What has become of one id. Its first good line decides, or else its last.
#[derive(Default)]
pub(super) struct Record {
    pub status: Status,
    pub code: Word,
    pub model: Word,
    pub attempts: u32,
    pub tokens: [u32; 2],
    /// Whether the same request would fail in the same way.
    pub is_hopeless: bool,
    /// The digest of its request, or 0 until that has been seen.
    pub request: u32,
    pub is_sent_again: bool,
}

/// The records so far, and the counts of lines.
#[derive(Default)]
#[allow(missing_docs)] // They are the fields of the report.
pub struct Ledger {
    pub(super) records: IndexMap<IdKey, Record, RandomState>,
    /// The JSON text of each record's id, a line each, if statuses are to be written.
    pub(super) ids: Option<Vec<u8>>,
    /// The codes and models, of which there are few.
    words: IndexSet<Box<str>, RandomState>,
    pub written: usize,
    pub rejected: HashMap<&'static str, usize>,
    pub faults: HashMap<String, usize>,
    /// By the bits of the rule.
    changes: HashMap<u16, usize>,
    pub tokens: [u64; 2],
    /// The rejected lines that have no id.
    pub nameless_rejects: usize,
}

impl Ledger {
    /// It keeps the ids' own text only if it `has_statuses` to write.
    pub fn new(has_statuses: bool) -> Self {
        Self { ids: has_statuses.then(Vec::new), ..Self::default() }
    }

    /// Whether it needs to hear of each line's model.
    pub fn has_statuses(&self) -> bool {
        self.ids.is_some()
    }

    /// How many ids have each status.
    pub fn by_status(&self) -> impl Iterator<Item = (&'static str, usize)> {
        let mut counts = HashMap::default();
        self.records.values().for_each(|record| *counts.entry(record.status.name()).or_default() += 1);
        counts.into_iter()
    }

    /// How many ids are sent again, and how many are in no request.
    pub fn retried_and_unrequested(&self) -> [usize; 2] {
        let count = |holds: fn(&&Record) -> bool| self.records.values().filter(holds).count();
        [count(|record| record.is_sent_again), count(|record| record.request == 0)]
    }

    /// How many changes each rule has made in the rows.
    pub fn changes(&self) -> impl Iterator<Item = (String, usize)> {
        let name = |bits| Lenient::from_bits_retain(bits).names().next().unwrap_or_else(|| "type".into());
        self.changes.iter().map(move |(&bits, &count)| (name(bits), count))
    }

    pub(super) fn record(&mut self, id: &Id) -> &mut Record {
        self.records.entry(id.key).or_insert_with(|| {
            self.ids.iter_mut().for_each(|ids| ids.extend(id.json.iter().chain(b"\n")));
            Record::default()
        })
    }

    pub(super) fn word(&self, word: Word) -> Option<&str> {
        self.words.get_index((word as usize).checked_sub(1)?).map(|text| &**text)
    }

    fn intern(&mut self, text: Option<&str>) -> Word {
        let Some(text) = text.filter(|_| self.has_statuses()) else { return 0 };
        let at = self.words.get_index_of(text).unwrap_or_else(|| self.words.insert_full(text.into()).0);
        Word::try_from(at + 1).unwrap_or(0)
    }

    /// Counts a line as an attempt at its id, and refuses a second row.
    fn note_attempt(&mut self, id: &Id, memo: &Memo, made: Result<(), RowError>) -> Result<(), RowError> {
        let failure = made.as_ref().err();
        let (code, model) = (self.intern(failure.and_then(code_of)), self.intern(memo.model.as_deref()));
        let record = self.record(id);
        record.attempts = record.attempts.saturating_add(1);
        for (sum, count) in record.tokens.iter_mut().zip(memo.tokens) {
            *sum = sum.saturating_add(count.try_into().unwrap_or(u32::MAX));
        }
        if record.status == Status::Ok {
            return made.and(Err(RowError::Duplicate));
        }
        record.status = failure.map_or(Status::Ok, |error| Status::Failed(error.kind()));
        (record.code, record.model) = (code, if model == 0 { record.model } else { model });
        // A value that only its column cannot hold is a good answer, and is not to be paid for again.
        record.is_hopeless = failure.is_some_and(|error| {
            memo.is_hopeless
                || matches!(error.kind(), FailureKind::Declined | FailureKind::Paused | FailureKind::TooLarge)
                || matches!(error, RowError::Unholdable { .. })
        });
        made
    }

    fn note_faults(&mut self, error: &RowError) {
        let mut places: Vec<_> = match error {
            RowError::Refused(refusal) => {
                let of_fields = refusal
                    .remaining
                    .iter()
                    .filter(|fault| fault.pointer != Pointers::ROOT || fault.kind == FailureKind::Invalid);
                of_fields.take(MOST_PLACES).map(|fault| refusal.pointers.spell(fault.pointer)).collect()
            }
            RowError::Unholdable { pointer, .. } => vec![pointer.clone()],
            _ => return,
        };
        places.dedup();
        for place in places {
            let place = if place.len() > LONGEST_PLACE { excerpt(&*place, LONGEST_PLACE) } else { place };
            if self.faults.len() < MOST_PLACES || self.faults.contains_key(&place) {
                *self.faults.entry(place).or_default() += 1;
            }
        }
    }
}

/// The ledger, while one file of results is read.
#[allow(missing_docs)]
pub struct FileRecorder<'a> {
    pub ledger: &'a mut Ledger,
    pub file: Option<OwnedText>,
    pub id: Option<&'a RowPath>,
    /// Whether requests are to be sent again, so that an answer without an id would be paid for twice.
    pub needs_ids: bool,
}

impl Recorder<Memo> for FileRecorder<'_> {
    fn needs_whole_file(&self) -> bool {
        true
    }

    fn salvage(&self, start: &[u8], memo: &mut Memo) {
        if memo.id.is_none() {
            memo.salvage_id(start, self.id);
        }
    }

    fn enter(&mut self, memo: &Memo, made: Result<(), RowError>) -> Result<bool, RowError> {
        let ledger = &mut *self.ledger;
        ledger.tokens = [0, 1].map(|side| ledger.tokens[side].saturating_add(memo.tokens[side]));
        let is_too_large = made.as_ref().is_err_and(|error| error.kind() == FailureKind::TooLarge);
        let made = match &memo.id {
            _ if matches!(made, Err(RowError::Request | RowError::Reject | RowError::Crash(_))) => made,
            Some(id) => ledger.note_attempt(id, memo, made),
            None if self.needs_ids && (made.is_ok() || is_too_large || memo.tokens != [0, 0]) => {
                return Err(RowError::NoId { is_too_large });
            }
            None => made.inspect_err(|_| ledger.nameless_rejects += 1),
        };
        if let Err(error) = made {
            *ledger.rejected.entry(error.kind().name()).or_default() += 1;
            ledger.note_faults(&error);
            return Err(error);
        }
        ledger.written += 1;
        for rule in &memo.changes {
            *ledger.changes.entry(rule.bits()).or_default() += 1;
        }
        Ok(true)
    }

    fn write_reject(
        &self,
        writer: &mut Writer<'_>,
        number: usize,
        memo: &Memo,
        error: &RowError,
    ) -> Result<(), OutOfMemory> {
        writer.key("file".into())?;
        match &self.file {
            Some(name) => writer.string(name.text())?,
            None => writer.literal("null")?,
        }
        writer.key("line".into())?;
        writer.literal(&number.to_string())?;
        writer.key("custom_id".into())?;
        writer.value()?.push(memo.id.as_ref().map_or("null".into(), |id| Text::from_utf8(&id.json)))?;
        writer.key("kind".into())?;
        writer.string(error.kind().name().into())?;
        writer.key("code".into())?;
        Node::new(code_value(code_of(error)), None).write(writer)
    }
}

fn code_of(error: &RowError) -> Option<&str> {
    if let RowError::Refused(refusal) = error { refusal.code.as_deref() } else { None }
}

/// An HTTP or gRPC status is a number.
pub(super) fn code_value(code: Option<&str>) -> Kind<'_> {
    code.map_or(Kind::Null, |code| code.parse().map_or(Kind::Text(code.into()), Kind::Int))
}
