//! What is done to each line of results.

use super::ledger::Memo;
use super::row::RowLayout;
use crate::bulk::error::RowError;
use crate::bulk::lines::{Job, Row, RowFn, not_json, with_row};
use crate::json::writer::{Style, Writer};
use crate::response::{JsonSource, JsonText, Response, Source, id_of, is_request, reply_value, tokens_used};
use crate::schema::{Coercer, Extracted, Lenient, Parser, changes};
use crate::template::Item;
use crate::value::{Arena, Kind, Node};

/// Reads each line as `Parser.parse` does, and writes its value as a row.
#[allow(missing_docs)]
pub struct ResultsJob<'a> {
    pub parser: Parser<'a>,
    pub layout: &'a RowLayout,
    pub style: Style,
}

impl Job<Memo> for ResultsJob<'_> {
    fn with_worker(&self, work: &mut dyn FnMut(&mut RowFn<'_, Memo>)) {
        let mut response = Response::new(self.parser.coercer.options.limits.size);
        work(&mut |row, memo| {
            response.clear();
            self.row(row, &mut response, memo)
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
        let root = document.root();
        let body = response.read(&root, &|key| self.parser.coercer.declares(key.into()));
        // In the caller's own data, a `key` may be anything.
        let id = if body.is_some() { id_of(&root) } else { root.get("custom_id") };
        id.inspect(|&id| memo.note_id(line, id));
        let found = match body {
            Some(body) => {
                (memo.tokens, memo.is_requests_fault) = (tokens_used(&body), response.is_hopeless);
                response.value(self.parser, arena, true).map_err(RowError::Refused)
            }
            None => self.plain(arena, root),
        };
        let is_request = (body.is_none() || found.is_err()) && is_request(&root);
        let (found, mut value) =
            with_row(self.parser, arena, if is_request { Err(RowError::Request) } else { found })?;
        if self.parser.class.is_none() {
            value = self.parser.coercer.with_defaults(arena, value);
        }
        let id = id.filter(|_| memo.id.is_some()).map_or(&Node::NULL, JsonSource::node);
        self.layout.write(
            &mut Writer::new(out, self.style),
            arena,
            (Item::Text(text, tape), limits),
            id,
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
    fn plain<'a>(&'a self, arena: &'a Arena, line: JsonSource<'a>) -> Result<Extracted<'a>, RowError> {
        let (parser, node) = (self.parser, line.node());
        match node.kind {
            Kind::Null => return Err(RowError::Blank),
            Kind::Text(reply) => reply_value(parser, arena, reply),
            _ => Coercer::check_parsed(node).and_then(|()| parser.data(arena, node)),
        }
        .map_err(RowError::Refused)
    }
}
