//! A file for each provider: its marks, its whole response, its events, its reasons to stop, its tokens and its batch line.
//!
//! Each `read`, `feed` and `line` says whether the marks were its own. One key such as `choices` proves nothing.

mod anthropic;
mod bedrock;
mod cohere;
mod frameworks;
mod gemini;
mod gemini_arguments;
mod gemini_interactions;
mod ollama;
mod openai_chat;
mod openai_responses;

pub(super) use self::gemini_arguments::ArgumentWriter;
use super::parts::{Api, Response};
use super::source::Source;
use super::stop::Stop;
use crate::json::FailureKind;

/// Whether the caller's type has a field of this name, which is then no mark of a provider's.
pub type Wants<'a> = &'a dyn Fn(&str) -> bool;

/// The tokens that went into a response, and that came out.
pub type Tokens = [u64; 2];

/// What a reason to stop means, whoever has given it.
fn any_stop(reason: &str) -> Option<Stop> {
    let known = [
        openai_chat::stop,
        openai_responses::stop,
        anthropic::stop,
        gemini::stop,
        bedrock::stop,
        ollama::stop,
        cohere::stop,
        frameworks::stop,
    ];
    known.iter().find_map(|stop| stop(reason))
}

/// The sums of the counts at these paths, unless there are none.
#[inline(always)]
fn sums(usage: &impl Source, paths: [&[&str]; 2]) -> Option<Tokens> {
    let sum = |paths: &[&str]| {
        paths.iter().filter_map(|path| u64::try_from(usage.integer(path)?).ok()).fold(0, u64::saturating_add)
    };
    Some(paths.map(sum)).filter(|&counts| counts != [0, 0])
}

/// See [`Tokens`].
pub fn tokens_used<S: Source>(response: &S) -> Tokens {
    let counters = [
        openai_chat::tokens,
        anthropic::tokens,
        gemini::tokens,
        gemini_interactions::tokens,
        bedrock::tokens,
        cohere::tokens,
        ollama::tokens,
    ];
    let usage = response.get("usage").or_else(|| response.at("usageMetadata"));
    counters
        .iter()
        .find_map(|count: &fn(&S) -> _| count(usage.as_ref().unwrap_or(response)))
        .unwrap_or_default()
}

/// The model that a response names.
pub fn model_of(response: &impl Source) -> Option<String> {
    ["model", "modelVersion"].into_iter().map(|key| response.string(key)).find(|name| !name.is_empty())
}

/// The id that the caller gave to a request, from that request's line or from its result's.
pub fn id_of<S: Source>(line: &S) -> Option<S> {
    ["custom_id", "key", "recordId"].iter().find_map(|key| line.get(key)).or_else(|| line.at("metadata.key"))
}

/// Whether `line` is one of a batch's requests.
pub fn is_request(line: &impl Source) -> bool {
    let has_any = |paths: &[&str]| paths.iter().any(|path| line.has(path));
    let has_request = has_any(&["request.contents", "request.messages", "modelInput"])
        || line.has("custom_id")
            && has_any(&["body.model", "body.messages", "body.input", "url", "params.messages"]);
    has_request && !has_any(&["response", "result", "error", "modelOutput", "processed_time"])
}

/// Whether `source` is a response of a known shape, and no mere error, which any HTTP server might send.
fn is_response(source: &impl Source) -> bool {
    gemini::is_own(source) || !source.has("error") && Response::default().read_body(source, &|_| true)
}

/// What `source` is, if it is a part of a response and so lacks some of what decides the verdict, and a key that shows it.
pub fn part_of_response<S: Source>(source: &S) -> Option<(&'static str, &'static str)> {
    let is_event = |first: &S| {
        first.str("object") == "chat.completion.chunk"
            || matches!(&*first.str("type"), "message_start" | "message-start" | "response.created")
            || first.str("event_type") == "interaction.created"
            || gemini::is_own(first)
    };
    Some(match source.as_list() {
        Some(items) => items.first().is_some_and(is_event).then_some(("a list of events", ""))?,
        None if openai_chat::is_choice(source) => ("one choice of a response", "message"),
        None if source.str("content.role") == "model" && source.has("content.parts") => {
            ("one candidate of a response", "content")
        }
        None if source.str("role") == "assistant" && (source.has("content") || source.has("tool_calls")) => {
            ("the message of a response", "role")
        }
        None => return None,
    })
}

impl Response {
    /// Reads a whole response or a line of a batch's results. If `source` is one, it gives the response itself.
    pub fn read<S: Source>(&mut self, source: &S, wants: Wants<'_>) -> Option<S> {
        let body = openai_chat::line(self, source)
            .or_else(|| anthropic::line(self, source, wants))
            .or_else(|| bedrock::line(self, source))
            .or_else(|| gemini::line(self, source));
        let Some(body) = body else { return self.read_body(source, wants).then(|| source.clone()) };
        if self.objection.is_none() && !self.read_body(&body, &|_| false) {
            self.refuse(FailureKind::ProviderError, "", "the line holds no response of a known shape");
            self.is_hopeless = true;
        }
        Some(body)
    }

    fn read_body(&mut self, source: &impl Source, wants: Wants<'_>) -> bool {
        openai_chat::read(self, source)
            || openai_responses::read(self, source) && self.is_of(Api::OpenAiResponses)
            || anthropic::read(self, source) && self.is_of(Api::Anthropic)
            || gemini::read(self, source) && self.is_of(Api::Gemini)
            || bedrock::read(self, source) && self.is_of(Api::Bedrock)
            || ollama::read(self, source) && self.is_of(Api::Ollama)
            || cohere::read(self, source)
            || gemini_interactions::read(self, source) && self.is_of(Api::GeminiInteractions)
            || frameworks::read(self, source)
            || self.read_error(source, wants)
    }

    fn is_of(&mut self, api: Api) -> bool {
        self.api = api;
        true
    }

    /// Reads the next event. One of an unknown type is skipped, unless no other is known.
    pub fn feed(&mut self, event: &impl Source) {
        self.is_events = true;
        let own_type = event.str("type");
        let is_known = match &*own_type {
            "error" => self.note_error(event) || self.fail(event, None),
            "" => {
                openai_chat::feed(self, event)
                    || self.note_error(event)
                    || gemini::feed(self, event) && self.is_of(Api::Gemini)
                    || ollama::read(self, event) && self.is_of(Api::Ollama)
                    || bedrock::feed(self, event) && self.is_of(Api::Bedrock)
                    || gemini_interactions::feed(self, event) && self.is_of(Api::GeminiInteractions)
            }
            // OpenAI's `stream()` wraps each chunk.
            "chunk" => event.get("chunk").is_some_and(|chunk| openai_chat::feed(self, &chunk)),
            own_type => {
                openai_responses::feed(self, own_type, event) && self.is_of(Api::OpenAiResponses)
                    // Other servers send a `ping` too.
                    || anthropic::feed(self, own_type, event) && (own_type == "ping" || self.is_of(Api::Anthropic))
                    || cohere::feed(self, own_type, event)
                    || frameworks::read(self, event)
            }
        };
        self.has_known_event |= is_known;
        if !self.has_known_event {
            let marks = ["type", "object", "event_type", "event_kind", "event"].map(|key| event.str(key));
            self.note_unknown("event", marks.iter().find(|mark| !mark.is_empty()).map_or("", |mark| mark));
        }
    }
}
