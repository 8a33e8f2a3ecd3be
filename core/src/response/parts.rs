//! A response, whoever sent it.

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::source::{ShortStr, Source};
use crate::json::FailureKind;
use crate::text::Text;
use crate::text::buffer::TextBuffer;
use crate::text::message::double_quoted;

/// The most choices, calls and blocks in one response, all together.
const MOST_PARTS: usize = 100_000;

/// A response, or as much of one as has come.
#[derive(Default)]
#[allow(clippy::struct_excessive_bools)] // They vary apart from each other.
pub struct Response {
    /// By their index, in the order in which they began.
    pub choices: IndexMap<i64, Choice, RandomState>,
    /// Whose format it is in, and so that of the messages which answer it.
    pub api: Api,
    /// The gravest reason so far not to trust it.
    pub(super) objection: Option<Objection>,
    /// The numbered blocks of a stream that has them.
    pub(super) blocks: HashMap<i64, Block>,
    pub(super) sequence_number: Option<i64>,
    /// Whether it came as events, which have one that ends them.
    pub(super) is_events: bool,
    pub(super) has_known_event: bool,
    /// Whether it is only text that the caller gave, and whether it has been read from such text.
    pub(super) is_text: bool,
    pub(super) is_from_text: bool,
    /// The first of its parts that is not known.
    pub(super) unknown: Option<String>,
    /// Anthropic's: the block that was left unfinished, and a reason to stop that came at the start.
    pub(super) abandoned: Option<i64>,
    pub(super) early_reason: ShortStr,
    /// Gemini's id of the round that is being streamed.
    pub(super) round: String,
    /// While Mistral streams a tool's result, the number of that message.
    #[allow(clippy::option_option)] // A message need have no number.
    pub(super) tool_message: Option<Option<i64>>,
    /// Whether the same request would fail again: the provider's error blames it, or its result has no known shape.
    pub is_hopeless: bool,
    /// It goes up whenever text is replaced, and not only added to.
    pub revision: usize,
    pub(super) max_size: usize,
    pub(super) size: usize,
    pub(super) parts: usize,
}

/// A format of messages. Text, and the bodies that have no tools, are answered as in `OpenAI`'s Chat Completions.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Api {
    #[default]
    OpenAiChat,
    OpenAiResponses,
    Anthropic,
    Gemini,
    GeminiInteractions,
    Bedrock,
    Ollama,
    LangChain,
    PydanticAi,
}

impl Api {
    /// Its name in Python.
    pub fn name(self) -> &'static str {
        match self {
            Self::OpenAiChat => "openai-chat",
            Self::OpenAiResponses => "openai-responses",
            Self::Anthropic => "anthropic",
            Self::Gemini => "gemini",
            Self::GeminiInteractions => "gemini-interactions",
            Self::Bedrock => "bedrock",
            Self::Ollama => "ollama",
            Self::LangChain => "langchain",
            Self::PydanticAi => "pydantic-ai",
        }
    }
}

/// One of the answers in a response.
pub struct Choice {
    /// Its text, which may hold reasoning between markers.
    pub text: TextBuffer,
    /// The reasoning that the provider has set apart.
    pub reasoning: TextBuffer,
    /// In order.
    pub calls: Vec<Call>,
    /// Where in its text one message ends and another begins, or a tool has been run.
    pub(super) breaks: Vec<usize>,
    pub(super) has_ended: bool,
    /// The latest call with each `index`, and each call by its id.
    pub(super) by_index: HashMap<i64, usize>,
    pub(super) by_id: HashMap<String, usize>,
}

/// A call of a tool, as the model wrote it.
pub struct Call {
    /// Empty if there is none.
    pub id: String,
    /// The tool's name.
    pub name: String,
    /// Their JSON text so far.
    pub arguments: TextBuffer,
    /// The namespace or the toolset that its tool is in, or an empty one.
    pub namespace: String,
    /// The id of the provider's program that has made it, or an empty one.
    pub caller: String,
    /// See [`CallKind`].
    pub kind: CallKind,
    /// Why it must not run, whatever its arguments.
    pub(super) fault: Option<(FailureKind, String)>,
    /// Whether its arguments came whole, or the block that held them was closed.
    pub(super) has_own_end: bool,
    /// For arguments that come as values with paths.
    pub(super) writer: Option<Box<super::providers::ArgumentWriter>>,
    /// Whether the provider has said that it is not whole.
    pub(super) is_cut: bool,
    /// While each piece has begun with the one before, the lengths of all but the last, which is `arguments`.
    pub(super) earlier: Option<Vec<usize>>,
}

/// What a call's arguments are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CallKind {
    /// JSON, for a tool with a schema.
    Function,
    /// The same, in `OpenAI`'s first form, which has no id.
    OldFunction,
    /// The same, written in the reply's text.
    InText,
    /// Any text.
    Custom,
    /// JSON, for a tool that the provider defines and the application runs, such as a shell.
    BuiltIn,
}

#[derive(Clone)]
pub(super) struct Objection {
    pub kind: FailureKind,
    /// The provider's status or word.
    pub code: String,
    pub detail: String,
}

/// Where the pieces of a block go.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Target {
    Text,
    Reasoning,
    Refusal,
    Call(usize),
    Nowhere,
}

#[derive(Clone, Copy)]
pub(super) struct Block {
    pub target: Target,
    /// The length of the text before it.
    pub start: usize,
    pub has_pieces: bool,
    pub is_closed: bool,
}

impl Choice {
    pub(super) fn new() -> Self {
        let (calls, breaks, has_ended, by_index, by_id) = Default::default();
        Self {
            text: TextBuffer::utf8(),
            reasoning: TextBuffer::utf8(),
            calls,
            breaks,
            has_ended,
            by_index,
            by_id,
        }
    }
}

impl Response {
    /// One that holds nothing yet, and never more than `max_size` characters.
    pub fn new(max_size: usize) -> Self {
        Self { max_size, ..Self::default() }
    }

    /// Makes it as new, but keeps the memory that every response needs.
    pub fn clear(&mut self) {
        let mut choices = std::mem::take(&mut self.choices);
        choices.clear();
        *self = Self { choices, ..Self::new(self.max_size) };
    }

    /// Whether it has passed its limit. Nothing is kept after that.
    pub fn is_too_large(&self) -> bool {
        self.objection.as_ref().is_some_and(|objection| objection.kind == FailureKind::TooLarge)
    }

    pub(super) fn refuse(&mut self, kind: FailureKind, code: &str, detail: &str) {
        use FailureKind::{Declined, Paused, ProviderError, TooLarge, Truncated};
        /// No more would fit in a message.
        const LONGEST_DETAIL: usize = 2000;
        let gravity = |kind| {
            [Truncated, Paused, Declined, ProviderError, TooLarge].iter().position(|&known| known == kind)
        };
        match &mut self.objection {
            // A refusal comes in pieces.
            Some(known) if known.kind == kind && kind == Declined && known.detail.len() < LONGEST_DETAIL => {
                known.detail += detail;
            }
            Some(known) if gravity(known.kind) >= gravity(kind) => {}
            known => *known = Some(Objection { kind, code: code.into(), detail: detail.into() }),
        }
    }

    pub(super) fn refuse_order(&mut self) {
        self.refuse(FailureKind::ProviderError, "out_of_order", "its events came out of order");
    }

    /// Counts more characters and parts, and says whether there is room for them.
    pub(super) fn has_room(&mut self, characters: usize, parts: usize) -> bool {
        (self.size, self.parts) = (self.size.saturating_add(characters), self.parts + parts);
        if self.size > self.max_size {
            self.refuse(
                FailureKind::TooLarge,
                "",
                &format!("it is over the size limit of {} characters", self.max_size),
            );
        } else if self.parts > MOST_PARTS {
            self.refuse(
                FailureKind::TooLarge,
                "",
                &format!("it has more than {MOST_PARTS} choices, calls and blocks"),
            );
        }
        !self.is_too_large()
    }

    /// The choice with this index, unless there is no room for it.
    pub(super) fn choice(&mut self, index: i64) -> Option<&mut Choice> {
        // Nearly always it is the latest, which takes no hashing to find.
        let is_latest = self.choices.last().is_some_and(|(&latest, _)| latest == index);
        if is_latest && !self.is_too_large() {
            return self.choices.last_mut().map(|(_, choice)| choice);
        }
        let is_new = !self.choices.contains_key(&index);
        self.has_room(0, is_new.into()).then(|| self.choices.entry(index).or_insert_with(Choice::new))
    }

    pub(super) fn end(&mut self, choice: i64) {
        if let Some(choice) = self.choice(choice) {
            choice.has_ended = true;
        }
    }

    /// Notes that what text follows is no continuation of the text so far.
    pub(super) fn break_text(&mut self, choice: i64) {
        if let Some(Choice { text, breaks, .. }) = self.choices.get_mut(&choice) {
            breaks.extend(Some(text.bytes().len()).filter(|end| *end > breaks.last().copied().unwrap_or(0)));
        }
    }

    /// Notes a part that is not known, which is why there is nothing else if there is nothing else.
    #[cold]
    pub(super) fn note_unknown(&mut self, what: &str, own_type: &str) {
        let described = || {
            if own_type.is_empty() {
                format!("{what} of an unknown shape")
            } else {
                format!("{what} of the unknown type {}", double_quoted(own_type))
            }
        };
        self.unknown.get_or_insert_with(described);
    }

    /// Forgets the answer and the calls so far, which the provider has gone on from.
    pub(super) fn forget(&mut self, index: i64) {
        if let Some(choice) = self.choices.get_mut(&index) {
            let reasoning = std::mem::replace(&mut choice.reasoning, TextBuffer::utf8());
            *choice = Choice { reasoning, ..Choice::new() };
            self.revision += 1;
        }
    }

    /// Forgets what the events have given, for the whole response that replaces it.
    pub(super) fn start_again(&mut self) {
        self.choices.clear();
        self.unknown = None;
        if let Some(refusal) = self.objection.as_mut().filter(|known| known.code == "refusal") {
            refusal.detail.clear();
        }
        (self.size, self.parts, self.revision) = (0, self.blocks.len(), self.revision + 1);
    }

    /// Adds a piece of a reply that is only text.
    pub fn add_text(&mut self, piece: Text<'_>) {
        (self.is_text, self.has_known_event) = (true, true);
        self.push(0, Target::Text, piece);
    }

    /// Adds the string at `path`, if there is one.
    #[inline(always)]
    pub(super) fn add(&mut self, choice: i64, target: Target, holder: &impl Source, path: &str) {
        if let Some(piece) = holder.at(path).as_ref().and_then(Source::as_text) {
            self.push(choice, target, piece);
        }
    }

    pub(super) fn push(&mut self, index: i64, target: Target, piece: Text<'_>) {
        if piece.is_empty()
            || !self.has_room(if target == Target::Nowhere { 0 } else { piece.char_count() }, 0)
        {
            return;
        }
        let is_events = self.is_events;
        let Some(choice) = self.choice(index) else { return };
        let buffer = match target {
            Target::Nowhere => return,
            Target::Refusal => {
                return self.refuse(FailureKind::Declined, "refusal", &piece.head(1000).to_utf8());
            }
            _ if choice.has_ended => return self.refuse_order(),
            Target::Text => &mut choice.text,
            Target::Reasoning => &mut choice.reasoning,
            Target::Call(at) => {
                let Some(call) = choice.calls.get_mut(at) else { return };
                &mut call.arguments
            }
        };
        // A server that counts in UTF-16 may cut a character in two.
        let last = buffer.bytes().last_chunk::<3>().filter(|last| is_events && last[0] == 0xED);
        let pushed = match last.and_then(|last| Text::from_utf8(last).code_at(0).zip(piece.code_at(0))) {
            Some((high @ 0xD800..0xDC00, low @ 0xDC00..0xE000)) => {
                buffer.truncate(buffer.bytes().len() - 3);
                let pushed = buffer.push_char(0x1_0000 + ((high - 0xD800) << 10) + (low - 0xDC00));
                let pushed = pushed.and(buffer.push(piece.slice(piece.head(1).len()..piece.len())));
                self.revision += 1;
                pushed
            }
            _ => buffer.push(piece),
        };
        if pushed.is_err() {
            self.refuse(FailureKind::TooLarge, "", "there is no memory for it");
        }
    }
}
