//! What is done to each line of results.

use super::envelope::Envelope;
use super::memo::{Memo, bytes_of};
use super::row::RowLayout;
use crate::bulk::error::RowError;
use crate::bulk::lines::{Job, Layouts, Row, RowFn, Values, not_json, with_row};
use crate::json::FailureKind;
use crate::json::tape::Tape;
use crate::json::writer::Style;
use crate::response::{JsonText, Response, Source, is_request, model_of, reply_value, tokens_used};
use crate::schema::{Class, Coercer, Extracted, Lenient, Parser, changes};
use crate::template::Item;
use crate::text::Text;
use crate::text::buffer::TextBuffer;
use crate::text::message::double_quoted;
use crate::value::{Arena, Kind, Node};

/// What a path that is kept leads to.
type Kept<'a> = Result<Option<&'a Node<'a>>, RowError>;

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
        let (mut response, layouts) =
            (Response::new(self.parser.coercer.options.limits.size), &mut Layouts::default());
        let class = self.parser.class.map(Class::fork);
        let job = ResultsJob { parser: Parser { class: class.as_deref(), ..self.parser }, ..*self };
        work(&mut |mut row, memo| {
            job.known_row(&mut row, layouts, memo)
                .unwrap_or_else(|| job.row(row, layouts, &mut response, memo))
        });
    }
}

impl ResultsJob<'_> {
    /// Does a line that has the layout of an earlier one.
    fn known_row(
        &self,
        row: &mut Row<'_>,
        layouts: &mut Layouts<Envelope>,
        memo: &mut Memo,
    ) -> Option<Result<bool, RowError>> {
        let (text, arena, mut values) = (row.line.content(), row.arena, Values::default());
        let envelope = layouts
            .read(arena, text, &mut values)
            .filter(|_| text.len() <= self.parser.coercer.options.limits.size)?;
        memo.tokens = envelope.fill(&values)?;
        memo.model = envelope.model.as_deref().filter(|_| self.notes_models).map(Into::into);
        let id = envelope.id.value(arena, &values).filter(|(_, id)| !matches!(id.kind, Kind::Null));
        let id = id.and_then(|(json, id)| {
            memo.note(
                arena,
                if self.layout.id.is_some() { bytes_of(arena, id.as_json(arena)) } else { json },
                id,
            )
        });
        let kept = || envelope.kept.iter().map(|place| Ok(place.value(arena, &values).map(|(_, node)| node)));
        debug_assert!(self.is_read_alike(row, &envelope.response, memo, kept()));
        let (response, parser) = (&envelope.response, self.parser);
        let answer = parser.class.and_then(|_| response.sole_answer(parser.tool, true));
        let found = with_row(parser, arena, answer, || {
            response.value(parser, arena, true).map_err(RowError::Refused)
        });
        Some(found.and_then(|found| self.write(row.out, arena, found, id, kept(), memo)))
    }

    /// Whether the ordinary reader finds the same in the line.
    fn is_read_alike<'n>(
        &self,
        row: &Row<'_>,
        known: &Response,
        memo: &Memo,
        kept: impl Iterator<Item = Kept<'n>>,
    ) -> bool {
        let (text, arena, limits) = (row.line.content(), row.arena, self.parser.coercer.options.limits);
        let Ok(tape) = &Tape::build(text, limits) else { return false };
        let (line, mut response, mut own) =
            (JsonText::new(text, tape, arena), Response::new(limits.size), Memo::default());
        let Some(body) = response.read(&line.root(), &|key| self.parser.coercer.declares(key.into())) else {
            return false;
        };
        let json = |kept: Kept<'_>| kept.ok().flatten().map(|node| node.as_json(arena));
        let id = |memo: &Memo| memo.id.as_ref().map(|id| (id.key, id.json.clone()));
        let has_reasoning =
            |response: &Response| response.first_choice().map(|choice| choice.reasoning.bytes().is_empty());
        own.note_id(&line, self.layout.id.as_ref()).is_ok()
            && id(&own) == id(memo)
            && tokens_used(&body) == memo.tokens
            && (!self.notes_models || model_of(&body).as_deref() == memo.model.as_deref())
            && response.sole_answer(self.parser.tool, true) == known.sole_answer(self.parser.tool, true)
            && has_reasoning(&response) == has_reasoning(known)
            && kept.map(json).eq(self
                .layout
                .kept
                .iter()
                .map(|path| json(path.value(Item::Text(text, tape), arena, limits))))
    }

    #[inline(never)]
    fn row(
        &self,
        Row { line, arena, tape, out, .. }: Row<'_>,
        layouts: &mut Layouts<Envelope>,
        response: &mut Response,
        memo: &mut Memo,
    ) -> Result<bool, RowError> {
        let (text, limits) = (line.content(), self.parser.coercer.options.limits);
        tape.rebuild(text, limits).map_err(|error| not_json(line, error))?;
        let document = JsonText::new(text, tape, arena);
        let (root, wants) = (document.root(), &|key: &str| self.parser.coercer.declares(key.into()));
        response.clear();
        let body = response.read(&root, wants);
        // In the caller's own data, a `key` may be anything.
        let has_id = body.is_some()
            || self.layout.id.is_some()
            || root.has("custom_id")
            || self.has_requests && !wants("key") && !wants("recordId") && !wants("metadata");
        let id = if has_id { memo.note_id(&document, self.layout.id.as_ref())? } else { None };
        let response = &*response;
        let answer = body.and_then(|body| {
            memo.tokens = tokens_used(&body);
            memo.model = self.notes_models.then(|| model_of(&body)).flatten().map(Into::into);
            response.sole_answer(self.parser.tool, true)
        });
        if answer.is_some() {
            layouts.learn(text, tape, |lesson| {
                Envelope::learn(lesson, &document, self.layout, wants, limits.size)
            });
        }
        let found = with_row(self.parser, arena, answer, || {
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
        let kept = self.layout.kept.iter().map(|path| path.value(Item::Text(text, tape), arena, limits));
        self.write(out, arena, found, id, kept, memo)
    }

    fn write<'a>(
        &'a self,
        out: &mut TextBuffer,
        arena: &'a Arena,
        (found, row): (Extracted<'a>, &'a Node<'a>),
        id: Option<&'a Node<'a>>,
        kept: impl Iterator<Item = Kept<'a>>,
        memo: &mut Memo,
    ) -> Result<bool, RowError> {
        let row =
            if self.parser.class.is_none() { self.parser.coercer.with_defaults(arena, row) } else { row };
        let own = std::iter::once(Ok(id)).chain(kept).map(|field| Ok(field?.unwrap_or(&Node::NULL)));
        self.layout.write(out, self.style, arena, own, row, || self.parser.ignored(arena, found.value))?;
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
