//! Judges a reply's values by a schema, and words why none is the answer.

use std::ptr;

use super::coerce::{Attempt, Coercer, ConversionError, may_be_grouped};
use super::compile::{Family, ROOT, Types};
use super::parser::{Extracted, Outcome, Parser};
use super::report::{CoercionError, Subject};
use crate::json::{ErrorKind, FailureKind, Limits, Locator, Problem};
use crate::reply::{self, AnyValue, Candidate, ChoiceError, Judge, Repairs, Reply, Role, Verdict};
use crate::text::message::{self, double_quoted};
use crate::text::{OwnedText, Text};
use crate::value::{self, Arena, Kind, Node};

#[cold]
#[allow(clippy::unnecessary_box_returns)] // It is the error of results that should stay small.
fn of_reply(refusal: impl Into<CoercionError>) -> Box<CoercionError> {
    let mut refusal = refusal.into();
    if refusal.subject == Subject::Arguments {
        refusal.subject = Subject::Reply;
    }
    Box::new(refusal)
}

fn refusal(kind: FailureKind, message: String) -> CoercionError {
    CoercionError::single(kind, Vec::new(), message)
}

/// Words why the reply `text` has no answer. `nothing` says what it lacks, and `misfit` why a value would not do.
#[cold]
fn explain<M>(
    text: Text<'_>,
    why: ChoiceError<'_, M>,
    nothing: impl FnOnce() -> String,
    misfit: impl FnOnce(M) -> CoercionError,
    wants_list: bool,
) -> CoercionError {
    let place = |offset| {
        let (line, column) = Locator::new(text).position(offset);
        format!("at line {line}, column {column}")
    };
    match why {
        ChoiceError::Nothing => refusal(FailureKind::NoValue, format!("it holds no {}", nothing())),
        ChoiceError::StillReasoning => {
            refusal(FailureKind::Truncated, "it is cut off before its reasoning ends".into())
        }
        ChoiceError::Broken(start, error) => refusal(
            error.kind.into(),
            format!("the value {} is not valid JSON: {}", place(start), Problem::at(text, error)),
        ),
        ChoiceError::KeyTwice(node) => ConversionError::KeyTwice(node).into(),
        ChoiceError::Misfit(why, None) => misfit(why),
        ChoiceError::Misfit(why, Some(start)) => {
            let ((line, column), mut error) = (Locator::new(text).position(start), misfit(why));
            error.subject = Subject::ValueAt(line, column);
            error
        }
        ChoiceError::TwoAnswers([first, second]) => {
            let advice = if wants_list { "give one list, with all the items" } else { "give only one" };
            refusal(
                FailureKind::Ambiguous,
                format!("two different values fit, {} and {}; {advice}", place(first), place(second)),
            )
        }
    }
}

/// The one object or array in a reply, or with `all` each of them, by the same rules as with a schema.
pub fn extract_any<'a>(
    arena: &'a Arena,
    text: Text<'a>,
    limits: Limits,
    all: bool,
) -> Outcome<Vec<&'a Node<'a>>> {
    let reply = reply::find(arena, text, limits, true);
    let answers =
        if all { reply.answers(&AnyValue) } else { reply.answer(&AnyValue).map(|answer| vec![answer]) };
    let refuse =
        |why| of_reply(explain(text, why, || "JSON object or array".into(), |never| match never {}, false));
    Ok(answers.map_err(refuse)?.into_iter().map(|(_, value)| value).collect())
}

impl<'a> Parser<'a> {
    /// The one value of `text` that fits once coerced.
    pub fn extract(self, arena: &'a Arena, text: Text<'a>) -> Outcome<Extracted<'a>> {
        let mut reply = self.search(arena, text)?;
        reply.join_items(arena, text, |node| self.is_item(node));
        if self.reasoning_open && !reply.has_reasoning {
            return Err(self.word(arena, text, ChoiceError::StillReasoning));
        }
        match reply.answer(&SchemaJudge { parser: self, arena, text, takes_all: false }) {
            Ok((candidate, value)) => {
                Ok(Extracted { source: candidate.value.unwrap_or(value), value, repairs: candidate.repairs })
            }
            Err(ChoiceError::Nothing) => {
                self.bare_scalar(arena, &reply).map_err(|why| self.word(arena, text, why))
            }
            Err(why) => Err(self.word(arena, text, why)),
        }
    }

    /// Every value of `text` that fits once coerced, unless any that was meant to does not.
    pub fn extract_all(self, arena: &'a Arena, text: Text<'a>) -> Outcome<&'a Node<'a>> {
        let reply = self.search(arena, text)?;
        let answers = reply
            .answers(&SchemaJudge { parser: self, arena, text, takes_all: true })
            .map_err(|why| self.word(arena, text, why))?;
        let mut values: Vec<_> = answers.into_iter().map(|(_, value)| value).collect();
        match values.is_empty().then(|| self.bare_scalar(arena, &reply)) {
            Some(Ok(scalar)) => values.push(scalar.value),
            Some(Err(ChoiceError::Nothing)) | None => {}
            // Text that was not even converted is prose.
            Some(Err(ChoiceError::Misfit(misfit, _)))
                if misfit.cause.is_none() && ptr::eq(misfit.arguments, misfit.best_effort) => {}
            Some(Err(why)) => return Err(self.word(arena, text, why)),
        }
        Ok(Node::alloc(arena, Kind::Array(arena.copy(&values))))
    }

    fn search(self, arena: &'a Arena, text: Text<'a>) -> Outcome<Reply<'a>> {
        if let Err(Problem::TooLarge { len, limit }) =
            Problem::check_size(text.content(), self.coercer.options.limits.size)
        {
            return Err(of_reply(ConversionError::TooLarge { len, limit }));
        }
        Ok(reply::find(arena, text, self.coercer.options.limits, true))
    }

    /// The reply as one scalar, if the schema asks for one.
    fn bare_scalar(
        self,
        arena: &'a Arena,
        reply: &Reply<'a>,
    ) -> Result<Extracted<'a>, ChoiceError<'a, Attempt<'a>>> {
        let (scalars, text) = (
            self.coercer.schema.wanted() & Types::SCALAR,
            reply.answer.slice(reply::without_fence(reply.answer)),
        );
        if scalars.is_empty() || text.is_empty() {
            return Err(ChoiceError::Nothing);
        }
        let cut_off = || {
            Err(ChoiceError::Misfit(
                Attempt::because(
                    ConversionError::NotJson {
                        text: reply.answer,
                        error: ErrorKind::Truncated.at(reply.answer.len()),
                        is_encoded: false,
                    },
                    &Node::NULL,
                ),
                None,
            ))
        };
        let source =
            match (text.byte_at(0) == b'"').then(|| value::parse(arena, text, self.coercer.options.limits)) {
                Some(Ok(unquoted)) => unquoted,
                Some(Err(error)) if error.kind == ErrorKind::Truncated => return cut_off(),
                _ if reply::has_open_fence(reply.answer) => return cut_off(),
                _ => self.bare_literal(arena, text).unwrap_or_else(|| Node::alloc(arena, Kind::Text(text))),
            };
        let fitted = self.fit(arena, source, None).or_else(|attempt| {
            let word = self.listed_word(source).ok_or(attempt)?;
            self.fit(arena, Node::alloc(arena, Kind::Text(word)), None)
        });
        match fitted {
            Ok(value)
                if scalars.intersects(Types::of(value)) || self.class.is_some() && value.height() == 0 =>
            {
                Ok(Extracted { source, value, repairs: Repairs::empty() })
            }
            // One word may be a wrong answer. More of them, where no text is wanted, are no answer at all.
            Err(misfit) if scalars.intersects(Types::STRING) || !text.codes().any(crate::text::is_space) => {
                Err(ChoiceError::Misfit(misfit, None))
            }
            _ => Err(ChoiceError::Nothing),
        }
    }

    /// The number, boolean or null that `text` is, if a class wants one. It then gets it as one, and not as text.
    fn bare_literal(self, arena: &'a Arena, text: Text<'a>) -> Option<&'a Node<'a>> {
        let Coercer { schema, options } = self.coercer;
        let literal = self.class.and_then(|_| value::parse(arena, text, options.limits).ok())?;
        let is_wanted =
            literal.height() == 0 && schema.wanted().intersects(Types::of(literal)) && !may_be_grouped(text);
        options.consumer.accept(arena, literal).ok().filter(|_| is_wanted)
    }

    /// The one listed word that a whole reply is, but for its letter case, quotes and a final full stop.
    fn listed_word(self, reply: &Node<'a>) -> Option<Text<'a>> {
        const QUOTES: [(char, char); 5] = [('"', '"'), ('\'', '\''), ('`', '`'), ('“', '”'), ('‘', '’')];
        let Kind::Text(text) = reply.kind else { return None };
        let (whole, plan) = (text.to_utf8(), &self.coercer.schema.plan);
        let without_stop = |text: &'_ str| text.strip_suffix(['.', '。']).unwrap_or(text).to_owned();
        let bare = without_stop(&whole);
        let unquoted = QUOTES.iter().find_map(|&(open, close)| bare.strip_prefix(open)?.strip_suffix(close));
        let readings = [
            Some(whole.to_string()),
            Some(bare.clone()),
            unquoted.map(String::from),
            unquoted.map(without_stop),
        ];
        readings.into_iter().flatten().find_map(|reading| {
            match plan.words_like(ROOT, reading.as_str().into()) {
                [only] => Some(only.text()),
                several => several.iter().map(OwnedText::text).find(|&word| word == reading.as_str().into()),
            }
        })
    }

    #[cold]
    #[allow(clippy::unnecessary_box_returns)] // It is the error of results that should stay small.
    fn word(self, arena: &'a Arena, text: Text<'a>, why: ChoiceError<'a, Attempt<'a>>) -> Box<CoercionError> {
        let family = self.coercer.schema.plan.family(ROOT);
        let nothing = || match self.coercer.schema.wanted() {
            Types::OBJECT if family.keys.is_empty() || family.has_open_keys => "JSON object".into(),
            Types::OBJECT => {
                format!(
                    "JSON object with any of the keys {}",
                    message::list(
                        family.keys.names().map(double_quoted),
                        family.keys.names().len(),
                        ", ",
                        400
                    )
                )
            }
            Types::ARRAY => "JSON array".into(),
            _ => "value of the wanted type".into(),
        };
        let wants_list = self.coercer.schema.wanted() & Types::CONTAINER == Types::ARRAY;
        of_reply(explain(text, why, nothing, |misfit| self.refusal(arena, &misfit), wants_list))
    }
}

struct SchemaJudge<'a> {
    parser: Parser<'a>,
    arena: &'a Arena,
    text: Text<'a>,
    /// Whether every value is wanted, so that none may be passed over unseen.
    takes_all: bool,
}

impl<'a> Judge<'a> for SchemaJudge<'a> {
    type Misfit = Attempt<'a>;

    fn judge(&self, candidate: &Candidate<'a>, node: &'a Node<'a>) -> Verdict<'a, Attempt<'a>> {
        let (Coercer { schema, options }, wanted) =
            (self.parser.coercer, self.parser.coercer.schema.wanted());
        if self.is_echoed_schema(node) {
            return Verdict::Unrelated;
        }
        let aside = || {
            let is_foreign = wanted.contains(Types::OBJECT) && schema.plan.family(ROOT).is_foreign(node);
            if is_foreign { Verdict::Foreign } else { Verdict::Unrelated }
        };
        let fitted = match options.consumer.accept(self.arena, node) {
            Ok(accepted) => {
                let is_as_written =
                    candidate.repairs.is_empty() && !candidate.is_joined && ptr::eq(accepted, node);
                if self.parser.is_not_for_class(self.arena, accepted) {
                    return aside();
                }
                self.parser.fit(
                    self.arena,
                    accepted,
                    is_as_written.then(|| self.text.slice(candidate.span.clone())),
                )
            }
            Err(number) => Err(Attempt::because(ConversionError::Holds(number), node)),
        };
        let may_be_citation = matches!(candidate.role, Role::Citation | Role::Numbers);
        match fitted {
            // As in `no count is given [1]`.
            Ok(value) if candidate.role == Role::Citation && !ptr::eq(value, node) => Verdict::Unrelated,
            Ok(value) if wanted.intersects(Types::of(value)) && !self.parser.is_foreign(value) => {
                Verdict::Fits(value)
            }
            Ok(_) => aside(),
            Err(why) => {
                let is_recognised = self.parser.recognises(node);
                let is_of_wanted_sort = wanted.intersects(Types::of(node))
                    && (is_recognised
                        || node.members().is_empty()
                        || !schema.plan.family(ROOT).names_all_keys());
                // A value that is wrapped, or one of a list, would be lost if it were passed over.
                if !(is_of_wanted_sort || is_recognised || self.takes_all && self.holds_an_answer(node)) {
                    return aside();
                }
                let is_presented =
                    candidate.role == Role::Presented && !schema.plan.family(ROOT).names_all_keys();
                Verdict::Misfit {
                    why,
                    is_attempt: !may_be_citation
                        && (is_recognised || candidate.fills_fence() || is_presented),
                }
            }
        }
    }

    fn takes_arrays(&self, _: &Node<'_>) -> bool {
        self.parser.coercer.schema.wanted() != Types::OBJECT
    }
}

impl<'a> SchemaJudge<'a> {
    /// The families of the objects that are wanted, by themselves or as items.
    fn families(&self) -> impl Iterator<Item = &'a Family> {
        let plan = &self.parser.coercer.schema.plan;
        std::iter::once(plan.family(ROOT))
            .chain(plan.item_families(ROOT))
            .filter(|family| !family.keys.is_empty())
    }

    /// Whether `node` is a list with an element that would fit.
    fn holds_an_answer(&self, node: &'a Node<'a>) -> bool {
        const SHALLOW: usize = 16;
        let wanted = self.parser.coercer.schema.wanted();
        node.elements().any(|element| {
            // Trying every array on the way down would take the square of the depth.
            (matches!(element.kind, Kind::Object(_)) || (1..=SHALLOW).contains(&element.height()))
                && wanted.intersects(Types::of(element))
                && self.parser.coercer.coerce(self.arena, element).is_ok()
        })
    }

    /// Whether `node` describes the wanted keys, as the schema in the prompt did, alone or in its envelope.
    fn is_echoed_schema(&self, node: &Node<'_>) -> bool {
        let describes = |schema: &Node<'_>| {
            let properties = schema.member("properties".into()).map_or(&[][..], Node::members);
            let is_type = |member: &value::Member<'_>| {
                ["type", "$ref", "anyOf", "enum", "const"]
                    .iter()
                    .any(|&keyword| member.value.member(keyword.into()).is_some())
            };
            properties.iter().any(is_type)
                && self.families().any(|family| {
                    properties.iter().all(|member| {
                        family.declares(member.key) && !matches!(member.value.kind, Kind::Text(_))
                    }) && (properties.len() == family.keys.names().len()
                        || schema.member("type".into()).is_some() && !family.declares("properties".into()))
                })
        };
        node.height() >= 3
            && (describes(node)
                || node.members().iter().any(|member| {
                    describes(member.value) && !self.families().any(|family| family.declares(member.key))
                }))
    }
}
