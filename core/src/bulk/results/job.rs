//! What is done to each line of results.

use super::memo::Memo;
use super::row::RowLayout;
use crate::bulk::error::RowError;
use crate::bulk::lines::{Job, Row, RowFn, not_json, with_row};
use crate::json::FailureKind;
use crate::json::writer::{Style, Writer};
use crate::response::{JsonText, Response, Source, is_request, model_of, reply_value, tokens_used};
use crate::schema::{Class, Coercer, Extracted, Lenient, Parser, changes};
use crate::template::Item;
use crate::text::Text;
use crate::text::message::double_quoted;
use crate::value::{Arena, Kind, Node};

/// Reads each line as `Parser.parse` does, and writes its value as a row.
#[allow(missing_docs)]
pub struct ResultsJob<'a> {
    pub parser: Parser<'a>,
    pub layout: &'a RowLayout,
    pub style: Style,
    pub has_requests: bool,
    pub notes_models: bool,
}

impl Job<Memo> for ResultsJob<'_> {
    fn with_worker(&self, work: &mut dyn FnMut(&mut RowFn<'_, Memo>)) {
        let mut response = Response::new(self.parser.coercer.options.limits.size);
        let class = self.parser.class.map(Class::fork);
        let job = ResultsJob { parser: Parser { class: class.as_deref(), ..self.parser }, ..*self };
        work(&mut |row, memo| {
            response.clear();
            job.row(row, &mut response, memo)
        });
    }
}

impl ResultsJob<'_> {
    fn row(
        &self,
        Row { line, arena, tape, out, .. }: Row<'_>,
        response: &mut Response,
        memo: &mut Memo,
    ) -> Result<bool, RowError> {
        let (text, limits) = (line.content(), self.parser.coercer.options.limits);
        tape.rebuild(text, limits).map_err(|error| not_json(line, error))?;
        let document = JsonText { text, tape, arena };
        let (root, wants) = (document.root(), &|key: &str| self.parser.coercer.declares(key.into()));
        let body = response.read(&root, wants);
        // In the caller's own data, a `key` may be anything.
        let has_id = body.is_some()
            || self.layout.id.is_some()
            || root.has("custom_id")
            || self.has_requests && !wants("key") && !wants("recordId") && !wants("metadata");
        let id = if has_id { memo.note_id(&document, self.layout.id.as_ref())? } else { None };
        let response = &*response;
        if let Some(body) = body {
            memo.tokens = tokens_used(&body);
            memo.model = self.notes_models.then(|| model_of(&body)).flatten().map(Into::into);
        }
        let answer = body.and(self.parser.class).and_then(|_| response.sole_answer(self.parser.tool, true));
        let (found, mut value) = with_row(self.parser, arena, answer, || {
            let found = match body {
                Some(_) => response.value(self.parser, arena, true).map_err(RowError::Refused),
                None => self.plain(arena, root.node(), id.is_some()),
            };
            // A model that has stopped by itself in the middle of a value may well finish it next time.
            let has_met_limit =
                || response.error(true).is_err_and(|error| error.kind() == FailureKind::Truncated);
            memo.is_hopeless = body.is_none() || found.is_err() && (response.is_hopeless || has_met_limit());
            if (body.is_none() || found.is_err()) && is_request(&root) {
                Err(RowError::Request)
            } else {
                found
            }
        })?;
        if self.parser.class.is_none() {
            value = self.parser.coercer.with_defaults(arena, value);
        }
        self.layout.write(
            &mut Writer::new(out, self.style),
            arena,
            (Item::Text(text, tape), limits),
            id.unwrap_or(&Node::NULL),
            value,
            || self.parser.ignored(arena, found.value),
        )?;
        memo.changes.extend((!found.repairs.is_empty()).then_some(Lenient::REPAIR_SYNTAX));
        if !std::ptr::eq(found.original(), found.value) {
            memo.changes.extend(changes(found.original(), found.value).0.iter().map(|change| change.rule));
        }
        Ok(!memo.changes.is_empty())
    }

    /// A line that is no response: a reply's text, or the value itself.
    fn plain<'a>(
        &'a self,
        arena: &'a Arena,
        node: &'a Node<'a>,
        has_id: bool,
    ) -> Result<Extracted<'a>, RowError> {
        let parser = self.parser;
        if ["line", "error", "text"].into_iter().all(|key| node.member(key.into()).is_some())
            && !parser.coercer.declares("line".into())
        {
            return Err(RowError::Reject);
        }
        // The answer may be under such a key, and the schema's keys may be the provider's.
        let is_unknown = |key: &Text<'_>| !parser.coercer.declares(*key) && !self.layout.takes(*key);
        if let Some(key) = node.members().iter().map(|member| member.key).find(is_unknown).filter(|_| has_id)
        {
            return Err(RowError::UnknownShape { key: double_quoted(key) });
        }
        match node.kind {
            Kind::Null => return Err(RowError::Blank),
            Kind::Text(reply) => reply_value(parser, arena, reply),
            _ => Coercer::check_parsed(node).and_then(|()| parser.data(arena, node)),
        }
        .map_err(RowError::Refused)
    }
}
