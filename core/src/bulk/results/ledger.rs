//! What has become of each id, over all the files, and the counts for the report.

use std::hash::{BuildHasher, Hasher, RandomState};
use std::ops::Range;
use std::sync::LazyLock;

use foldhash::HashMap;
use smallvec::SmallVec;

use crate::bulk::error::RowError;
use crate::bulk::lines::Recorder;
use crate::json::FailureKind;
use crate::json::writer::Writer;
use crate::response::{JsonSource, Source};
use crate::schema::Lenient;
use crate::text::buffer::OutOfMemory;
use crate::text::message::excerpt;
use crate::text::{OwnedText, Text, Utf8};
use crate::value::pointer::Pointers;

/// The report counts no more places than this, however many keys the replies make up.
const MOST_PLACES: usize = 10_000;
const LONGEST_PLACE: usize = 200;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Outcome {
    /// It has a row, or its request has been seen to.
    Settled,
    WorthRetrying,
    NotWorthRetrying,
}

/// The outcome of each id so far, and the counts.
#[derive(Default)]
#[allow(missing_docs)] // They are the fields of the report.
pub struct Ledger {
    pub(super) outcomes: HashMap<IdKey, Outcome>,
    /// The names of the kinds to retry, if the caller has chosen them.
    pub retry_kinds: Option<Vec<String>>,
    pub written: usize,
    pub rejected: HashMap<&'static str, usize>,
    pub missing: usize,
    pub retry: usize,
    pub faults: HashMap<String, usize>,
    /// By the bits of the rule.
    changes: HashMap<u16, usize>,
    pub tokens: [u64; 2],
}

impl Ledger {
    /// How many changes each rule has made in the rows.
    pub fn changes(&self) -> impl Iterator<Item = (String, usize)> {
        let name = |bits| Lenient::from_bits_retain(bits).names().next().unwrap_or_else(|| "type".into());
        self.changes.iter().map(move |(&bits, &count)| (name(bits), count))
    }

    fn note_row(&mut self, memo: &Memo) -> Result<(), RowError> {
        if memo
            .id
            .as_ref()
            .is_some_and(|&(key, _)| self.outcomes.insert(key, Outcome::Settled) == Some(Outcome::Settled))
        {
            return Err(RowError::Duplicate);
        }
        self.written += 1;
        for rule in &memo.changes {
            *self.changes.entry(rule.bits()).or_default() += 1;
        }
        Ok(())
    }

    fn note_reject(&mut self, memo: &Memo, error: &RowError) {
        use FailureKind::{Declined, Paused, TooLarge, Truncated};
        let kind = error.kind();
        *self.rejected.entry(kind.name()).or_default() += 1;
        self.note_faults(error);
        let Some((key, _)) = memo.id.as_ref().filter(|_| !matches!(error, RowError::Request)) else { return };
        // A value that only its column cannot hold is a good answer, and is not to be paid for again.
        let is_hopeless = memo.is_requests_fault
            || matches!(kind, Declined | Paused | Truncated | TooLarge)
            || matches!(error, RowError::Unholdable { .. });
        // One line is enough to ask for a retry that the caller has named, or else to show that none would help.
        let (usual, other, decides) = match &self.retry_kinds {
            Some(kinds) => (
                Outcome::NotWorthRetrying,
                Outcome::WorthRetrying,
                kinds.iter().any(|name| name == kind.name()),
            ),
            None => (Outcome::WorthRetrying, Outcome::NotWorthRetrying, is_hopeless),
        };
        let outcome = self.outcomes.entry(*key).or_insert(usual);
        if decides && *outcome != Outcome::Settled {
            *outcome = other;
        }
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
}

impl Recorder<Memo> for FileRecorder<'_> {
    fn enter(&mut self, memo: &Memo, made: Result<(), RowError>) -> Result<bool, RowError> {
        let ledger = &mut *self.ledger;
        ledger.tokens = [0, 1].map(|side| ledger.tokens[side].saturating_add(memo.tokens[side]));
        made.and_then(|()| ledger.note_row(memo))
            .map(|()| true)
            .inspect_err(|error| ledger.note_reject(memo, error))
    }

    fn write_reject(
        &self,
        writer: &mut Writer<'_>,
        (number, line): (usize, &[u8]),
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
        writer
            .value()?
            .push(memo.id.as_ref().map_or("null".into(), |(_, span)| Text::from_utf8(&line[span.clone()])))?;
        writer.key("kind".into())?;
        writer.string(error.kind().name().into())?;
        writer.key("code".into())?;
        match if let RowError::Refused(refusal) = error { refusal.code.as_deref() } else { None } {
            Some(code) => match code.parse::<i64>() {
                Ok(status) => writer.literal(&status.to_string()),
                Err(_) => writer.string(code.into()),
            },
            None => writer.literal("null"),
        }
    }
}

/// Stands for an id of any length. It is 128 bits of a hash with a secret key, so no two ids can be made to share one.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct IdKey([u64; 2]);

#[derive(Default)]
pub struct Memo {
    /// The line's id, and where its JSON text stands in the line.
    pub id: Option<(IdKey, Range<usize>)>,
    pub tokens: [u64; 2],
    /// The rule of each change.
    pub changes: SmallVec<[Lenient; 8]>,
    pub is_requests_fault: bool,
}

impl Memo {
    /// Notes the `id` in `line`, unless it is empty. The number 7 and the text "7" are one id.
    pub fn note_id(&mut self, line: Text<'_>, id: JsonSource<'_>) {
        static KEYS: LazyLock<RandomState> = LazyLock::new(RandomState::new);
        let (span, offset) = (id.span(), line.content_span().start);
        let span = span.start + offset..span.end + offset;
        let spelling = id.as_text().unwrap_or_else(|| line.slice(span.clone()));
        let bytes = match spelling {
            Text::Latin1(bytes) => bytes,
            Text::Utf8(units) => Utf8::bytes(units),
            _ => unreachable!("a line is UTF-8"),
        };
        let mut hasher = KEYS.build_hasher();
        hasher.write(bytes);
        let first = hasher.finish();
        hasher.write_u8(0xFF);
        let key = IdKey([first, hasher.finish()]);
        self.id = (!bytes.is_empty()).then_some((key, span));
    }
}
