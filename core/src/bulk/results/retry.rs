//! Picks the requests that are worth sending again, once all the results have been read.

use super::ledger::{Ledger, Memo, Outcome};
use crate::bulk::error::RowError;
use crate::bulk::lines::{Job, Recorder, Row, RowFn, not_json};
use crate::json::Limits;
use crate::response::{JsonText, Source, id_of};

/// Copies each line of a file of requests, and notes its id.
pub struct RequestsJob;

impl Job<Memo> for RequestsJob {
    fn with_worker(&self, work: &mut dyn FnMut(&mut RowFn<'_, Memo>)) {
        work(&mut |Row { line, arena, tape, out, .. }, memo| {
            let text = line.content();
            tape.rebuild(text, Limits::NONE).map_err(|error| not_json(line, error))?;
            let document = JsonText { text, tape, arena };
            let root = document.root();
            id_of(&root).inspect(|&id| memo.note_id(line, id));
            if memo.id.is_none()
                || ["response", "result", "modelOutput", "error"].iter().any(|key| root.has(key))
            {
                return Err(RowError::NoRequest);
            }
            Ok(out.push(line).map(|()| false)?)
        });
    }
}

/// Lets through the first request with each id that has no row and may yet get one.
pub struct RetryRecorder<'a>(pub &'a mut Ledger);

impl Recorder<Memo> for RetryRecorder<'_> {
    fn enter(&mut self, memo: &Memo, made: Result<(), RowError>) -> Result<bool, RowError> {
        let (ledger, (key, _)) = (&mut *self.0, made.and(memo.id.as_ref().ok_or(RowError::NoRequest))?);
        let outcome = ledger.outcomes.insert(*key, Outcome::Settled);
        let is_sent_again = matches!(outcome, None | Some(Outcome::WorthRetrying));
        ledger.missing += usize::from(outcome.is_none());
        ledger.retry += usize::from(is_sent_again);
        Ok(is_sent_again)
    }
}
