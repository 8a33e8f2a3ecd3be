//! What is done to each line of results.

use super::memo::Memo;
use super::row::RowLayout;
use crate::bulk::error::RowError;
use crate::bulk::lines::{Job, Row, RowFn, not_json};
use crate::json::writer::{Style, Writer};
use crate::response::{Document, JsonSource, Response, Source, id_of, is_request, tokens_used};
use crate::schema::{Coercer, Extracted, Lenient, Parser, changes};
use crate::template::Item;
use crate::value::{Arena, Kind, Node};

/// Reads each line as `Parser.parse` does, and writes its value as a row.
#[allow(missing_docs)]
pub struct ResultsJob<'a> {
    pub coercer: Coercer<'a>,
    pub layout: &'a RowLayout,
    pub style: Style,
}

impl Job<Memo> for ResultsJob<'_> {
    fn with_worker(&self, work: &mut dyn FnMut(&mut RowFn<'_, Memo>)) {
        let mut response = Response::new(self.coercer.options.limits.size);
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
        let (text, limits) = (line.content(), self.coercer.options.limits);
        tape.rebuild(text, limits).map_err(|error| not_json(line, error))?;
        let document = Document { text, tape, arena };
        let root = document.root();
        let body = response.read(&root);
        // In the caller's own data, a `key` may be anything.
        let id = if body.is_some() { id_of(&root) } else { root.get("custom_id") };
        id.inspect(|&id| memo.note_id(line, id));
        let found = match body {
            Some(body) => {
                (memo.tokens, memo.is_requests_fault) = (tokens_used(&body), response.is_requests_fault);
                response.value(Parser::from(self.coercer), arena, true).map_err(RowError::Refused)
            }
            None => self.plain(arena, root),
        };
        if (body.is_none() || found.is_err()) && is_request(&root) {
            return Err(RowError::Request);
        }
        let found = found?;
        let (id, value) = (
            id.filter(|_| memo.id.is_some()).map_or(&Node::NULL, JsonSource::node),
            self.coercer.with_defaults(arena, found.value),
        );
        self.layout.write(
            &mut Writer::new(out, self.style),
            arena,
            (Item::Text(text, tape), limits),
            id,
            value,
        )?;
        memo.changes.extend((!found.repairs.is_empty()).then_some(Lenient::REPAIR_SYNTAX));
        if !std::ptr::eq(found.original(), found.value) {
            memo.changes.extend(changes(found.original(), found.value).0.iter().map(|change| change.rule));
        }
        Ok(!memo.changes.is_empty())
    }

    /// A line that is no response: a reply's text, or the value itself.
    fn plain<'a>(&'a self, arena: &'a Arena, line: JsonSource<'a>) -> Result<Extracted<'a>, RowError> {
        let (parser, node) = (Parser::from(self.coercer), line.node());
        match node.kind {
            Kind::Null => return Err(RowError::Blank),
            Kind::Text(reply) => parser.extract(arena, reply),
            _ => Coercer::check_parsed(node).and_then(|()| parser.data(arena, node)),
        }
        .map_err(RowError::Refused)
    }
}
