//! Picks the requests that are worth sending again, once all the results have been read.

use std::hash::BuildHasher;

use foldhash::quality::FixedState;

use super::ledger::{Ledger, Record, Status};
use super::memo::{Memo, bytes_of};
use crate::bulk::error::RowError;
use crate::bulk::lines::{Job, Recorder, Row, RowFn, RowPath, not_json};
use crate::json::writer::{Style, Writer};
use crate::json::{FailureKind, Limits};
use crate::response::{JsonText, Source};
use crate::text::OwnedText;
use crate::text::message::excerpt;
use crate::value::{self, Arena};

const LIMITS: Limits = Limits { size: usize::MAX, ..Limits::DEFAULT };

/// Which requests are sent again, and how.
pub struct RetryRules {
    /// The names of the kinds to retry, if the caller has chosen them.
    pub kinds: Option<Vec<String>>,
    /// An id with this many lines is given up.
    pub max_attempts: u32,
    /// The JSON text to put at each of these paths.
    pub settings: Vec<(RowPath, OwnedText)>,
}

impl RetryRules {
    fn take(&self, record: &Record) -> bool {
        let is_worth_it = match record.status {
            Status::Ok => false,
            Status::Missing => true,
            Status::Failed(FailureKind::Truncated) if !self.settings.is_empty() => true,
            Status::Failed(kind) => self
                .kinds
                .as_ref()
                .map_or(!record.is_hopeless, |kinds| kinds.iter().any(|name| name == kind.name())),
        };
        is_worth_it && record.attempts < self.max_attempts
    }
}

/// Writes each line of a file of requests as it would be sent again, and notes its id.
#[allow(missing_docs)]
pub struct RequestsJob<'a> {
    pub rules: &'a RetryRules,
    pub id: Option<&'a RowPath>,
    pub style: Style,
}

impl Job<Memo> for RequestsJob<'_> {
    fn with_worker(&self, work: &mut dyn FnMut(&mut RowFn<'_, Memo>)) {
        let lasting = &Arena::default();
        let values: Vec<_> =
            self.rules.settings.iter().map(|(_, json)| value::parse(lasting, json.text(), LIMITS)).collect();
        work(&mut |Row { line, arena, tape, out, .. }, memo| {
            let text = line.content();
            tape.rebuild(text, Limits::NONE).map_err(|error| not_json(line, error))?;
            let document = &JsonText::new(text, tape, arena);
            let root = document.root();
            if memo.note_id(document, self.id)?.is_none()
                || ["response", "result", "modelOutput", "error"].iter().any(|key| root.has(key))
            {
                return Err(RowError::NoRequest);
            }
            memo.digest = u32::try_from(FixedState::default().hash_one(bytes_of(arena, text)) >> 32)
                .unwrap_or(0)
                .max(1);
            if self.rules.settings.is_empty() {
                return Ok(out.push(line).map(|()| false)?);
            }
            let mut request = value::parse(arena, text, LIMITS).map_err(|error| not_json(text, error))?;
            for ((path, json), value) in self.rules.settings.iter().zip(&values) {
                request = path
                    .set(arena, request, value.map_err(|error| not_json(json.text(), error))?)
                    .ok_or_else(|| RowError::CannotSet(path.written.clone()))?;
            }
            Ok(request.write(&mut Writer::new(out, self.style)).map(|()| false)?)
        });
    }
}

/// Lets through the first request with each id that has no row and may yet get one.
pub struct RetryRecorder<'a>(pub &'a mut Ledger, pub &'a RetryRules);

impl Recorder<Memo> for RetryRecorder<'_> {
    fn enter(&mut self, memo: &Memo, made: Result<(), RowError>) -> Result<bool, RowError> {
        let id = made.and(memo.id.as_ref().ok_or(RowError::NoRequest))?;
        let record = self.0.record(id);
        match std::mem::replace(&mut record.request, memo.digest) {
            0 => {
                record.is_sent_again = self.1.take(record);
                Ok(record.is_sent_again)
            }
            earlier if earlier == memo.digest => Ok(false),
            _ => Err(RowError::SameId(excerpt(&*String::from_utf8_lossy(&id.json), 200))),
        }
    }
}
