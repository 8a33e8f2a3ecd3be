//! What is the same in all lines of results that have one layout, as the ordinary reader has found it in one of them.

use std::cell::RefCell;

use super::row::RowLayout;
use crate::bulk::lines::{Lesson, Place, Values};
use crate::json::layout::Freedom;
use crate::json::tape::TokenId;
use crate::response::{
    Api, JsonText, Response, Source, Tokens, Wants, id_of, is_request, model_of, tokens_used,
};
use crate::schema::Answer;
use crate::text::Text;

/// A line's response, and where the parts are that differ from line to line.
pub struct Envelope {
    pub response: Response,
    pub model: Option<String>,
    pub id: Place,
    pub kept: Vec<Place>,
    answer: usize,
    /// Each count of tokens, and whether it adds to the input or to the output.
    counts: Vec<(usize, usize)>,
}

impl Envelope {
    /// `None` unless the line has a whole response with one answer.
    #[cold]
    pub fn learn(
        lesson: &mut Lesson<'_>,
        line: &JsonText<'_>,
        layout: &RowLayout,
        wants: Wants<'_>,
        max_size: usize,
    ) -> Option<Self> {
        let (trace, mut response) = (&RefCell::default(), Response::new(max_size));
        let traced = JsonText { trace: Some(trace), ..*line };
        let body = response.read(&traced.root(), wants).filter(|_| !is_request(&traced.root()))?;
        let (model, read) = (model_of(&body), distinct(trace));
        // Their readers compare one string with another, or look into the arguments.
        let has_results = memchr::memmem::find(lesson.line, b"_call_output").is_some();
        if matches!(response.api, Api::LangChain | Api::PydanticAi) || has_results {
            return None;
        }
        for &token in &read {
            lesson.restrict(token, Freedom::None);
        }
        let token_of = |wanted: Text<'_>| {
            let is_wanted = |&&token: &&TokenId| {
                let value = line.value(token);
                value.as_text().unwrap_or_else(|| line.text.slice(value.span())) == wanted
            };
            let mut found = read.iter().filter(is_wanted);
            found.next().copied().filter(|_| found.next().is_none() && !wanted.is_empty())
        };
        let (Answer::Reply(answer) | Answer::Arguments(answer)) = response.sole_answer(None, true)?;
        let (answer, choice) = (token_of(answer)?, response.first_choice()?);
        for opaque in choice.calls.iter().map(|call| call.id.as_str().into()).chain([choice.reasoning.text()])
        {
            token_of(opaque).inspect(|&token| lesson.restrict(token, Freedom::NotEmpty));
        }
        lesson.restrict(answer, Freedom::Any);
        let Place::Taken(answer) = lesson.take(Some(answer))? else { return None };
        tokens_used(&body);
        let counts = counts(lesson, line, &distinct(trace), wants)?;
        let id = match &layout.id {
            Some(path) => lesson.follow(path)?,
            None => lesson.take(id_of(&line.root()).map(|id| id.token))?,
        };
        let kept = layout.kept.iter().map(|path| lesson.follow(path)).collect::<Option<_>>()?;
        Some(Self { response, model, id, kept, answer, counts })
    }

    /// Makes it the response of the line with these `values`, and gives its tokens. `None` leaves the line to the ordinary reader.
    #[inline]
    pub fn fill(&mut self, values: &Values<'_>) -> Option<Tokens> {
        let mut tokens = [0_u64; 2];
        for &(at, side) in &self.counts {
            let add =
                |count: u64, digit: &u8| digit.is_ascii_digit().then(|| count * 10 + u64::from(digit - b'0'));
            tokens[side] +=
                Some(values[at].json).filter(|digits| digits.len() < 16)?.iter().try_fold(0, add)?;
        }
        let answer = values[self.answer].text.unwrap_or_else(|| Text::from_utf8(values[self.answer].json));
        // Without any tokens, another provider's counts may be read.
        (!answer.content().is_empty() && (tokens != [0, 0] || self.counts.is_empty())).then(|| {
            self.response.replace_answer(answer);
            tokens
        })
    }
}

/// The tokens in `trace`, which it empties, in order.
fn distinct(trace: &RefCell<Vec<TokenId>>) -> Vec<TokenId> {
    let mut tokens = trace.take();
    tokens.sort_unstable();
    tokens.dedup();
    tokens
}

/// Finds what each of the `counts` adds to, by reading the line again with a different bit in place of each.
fn counts(
    lesson: &mut Lesson<'_>,
    line: &JsonText<'_>,
    counts: &[TokenId],
    wants: Wants<'_>,
) -> Option<Vec<(usize, usize)>> {
    let (mut probe, mut end) = (Vec::new(), 0);
    for (bit, &token) in (0..32).zip(counts) {
        let span = line.value(token).span();
        probe.extend([&lesson.line[end..span.start], (1_u64 << bit).to_string().as_bytes()].concat());
        end = span.end;
    }
    probe.extend(&lesson.line[end..]);
    let sums = JsonText::lend(Text::from_utf8(&probe), |root| {
        Some(tokens_used(&Response::new(usize::MAX).read(&root, wants)?))
    })??;
    let place = |(bit, &token): (usize, &TokenId)| match (
        sums.map(|sum| sum >> bit.min(63) & 1),
        lesson.take(Some(token))?,
    ) {
        ([1, 0], Place::Taken(at)) => Some((at, 0)),
        ([0, 1], Place::Taken(at)) => Some((at, 1)),
        _ => None,
    };
    counts.iter().enumerate().map(place).collect()
}
