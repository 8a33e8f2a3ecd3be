//! The formats. A new model's is a row of the table, and cases in `tests/cases/tool_calls.jsonl`.

use super::call::Typing::{BySchema, Json, Text};
use super::cursor::Pattern;
use super::harmony;
use super::objects::Named;
use super::tags::Tags;

/// How a model writes its calls.
pub struct Format {
    /// What may stand before `opener`. Models leave it out, or write it twice.
    pub wrappers: &'static [Pattern],
    pub opener: Pattern,
    pub body: Body,
    /// What may follow a finished call, in any order.
    pub closers: &'static [Pattern],
}

/// The reader of what follows the opener.
pub enum Body {
    /// One or more of `{"name": "f", "arguments": {...}}`, perhaps in brackets.
    Objects,
    /// One or more of `f(a=1)`, perhaps in brackets.
    Pythonic,
    Named(Named),
    Tags(Tags),
    Gemma,
    /// A message with a recipient.
    Harmony,
}

const fn row(opener: Pattern, body: Body, closers: &'static [Pattern]) -> Format {
    Format { wrappers: &[], opener, body, closers }
}

const fn named(separators: &'static [Pattern]) -> Named {
    Named { id: None, is_in_id: false, separators }
}

const QWEN: Tags = Tags {
    after_name: ">",
    before_key: "<parameter=",
    after_key: &[(">", BySchema)],
    after_value: "</parameter>",
    closer: "</function>",
    has_newlines: true,
};
const LLAMA_ENDS: &[Pattern] = &["<|eom_id|>", "<|eot_id|>"];
const DEEPSEEK_WRAPPERS: &[Pattern] = &["<｜tool▁calls▁begin｜>"];
const DEEPSEEK_ENDS: &[Pattern] = &["<｜tool▁call▁end｜>", "<｜tool▁calls▁end｜>"];

/// The first row that finds a call counts.
pub static FORMATS: [Format; 17] = [
    // Hermes, Qwen 2.5 and 3.
    row("<tool_call>", Body::Objects, &["</tool_call>"]),
    // Qwen3-Coder, then Seed-OSS.
    Format { wrappers: &["<tool_call>"], ..row("<function=", Body::Tags(QWEN), &["</tool_call>"]) },
    row(
        "<seed:tool_call> <function=",
        Body::Tags(Tags { has_newlines: false, ..QWEN }),
        &["</seed:tool_call>"],
    ),
    // GLM.
    row(
        "<tool_call>",
        Body::Tags(Tags {
            after_name: "",
            before_key: "<arg_key>",
            after_key: &[
                ("</arg_key> <arg_value>", BySchema),
                ("</arg_key> </arg_key> <arg_value>", BySchema),
                ("</arg_key>", BySchema),
            ],
            after_value: "</arg_value>",
            closer: "</tool_call>",
            has_newlines: false,
        }),
        &[],
    ),
    // MiniMax M2, Claude and Muse.
    Format {
        wrappers: &["<*function_calls>", "<minimax:tool_call>"],
        opener: "<*invoke name=\"",
        body: Body::Tags(Tags {
            after_name: "\" >",
            before_key: "<*parameter name=\"",
            after_key: &[("\" >", BySchema)],
            after_value: "</*parameter>",
            closer: "</*invoke>",
            has_newlines: false,
        }),
        closers: &["</*function_calls>", "</minimax:tool_call>"],
    },
    // DeepSeek from V3.2 on.
    Format {
        wrappers: &["<^ function_calls>", "<^ tool_calls>", "<^ calls>"],
        opener: "<^ invoke name=\"",
        body: Body::Tags(Tags {
            after_name: "\" >",
            before_key: "<^ parameter name=\"",
            after_key: &[("\" string=\"true\" >", Text), ("\" string=\"false\" >", Json), ("\" >", BySchema)],
            after_value: "</^ parameter>",
            closer: "</^ invoke>",
            has_newlines: false,
        }),
        closers: &["</^ function_calls>", "</^ tool_calls>", "</^ calls>"],
    },
    // DeepSeek V3 and R1, then V3.1.
    Format {
        wrappers: DEEPSEEK_WRAPPERS,
        opener: "<｜tool▁call▁begin｜>function<｜tool▁sep｜>",
        body: Body::Named(named(&["```json", "```"])),
        closers: &["```", DEEPSEEK_ENDS[0], DEEPSEEK_ENDS[1]],
    },
    Format {
        wrappers: DEEPSEEK_WRAPPERS,
        ..row("<｜tool▁call▁begin｜>", Body::Named(named(&["<｜tool▁sep｜>"])), DEEPSEEK_ENDS)
    },
    // Kimi K2.
    Format {
        wrappers: &["<|tool_calls_section_begin|>", "<|tool_call_section_begin|>"],
        opener: "<|tool_call_begin|>",
        body: Body::Named(Named { is_in_id: true, ..named(&["<|tool_call_argument_begin|>"]) }),
        closers: &["<|tool_call_end|>", "<|tool_calls_section_end|>", "<|tool_call_section_end|>"],
    },
    // Mistral, old and new.
    row("[TOOL_CALLS]", Body::Objects, &[]),
    row("[TOOL_CALLS]", Body::Named(Named { id: Some("[CALL_ID]"), ..named(&["[ARGS]"]) }), &[]),
    // Llama 3, its built-in tools, and Llama 4.
    row("<|python_tag|>", Body::Objects, LLAMA_ENDS),
    row("<|python_tag|>", Body::Pythonic, LLAMA_ENDS),
    row("<|python_start|>", Body::Pythonic, &["<|python_end|>"]),
    // LFM2, then OLMo 3.
    row("<|tool_call_start|>", Body::Pythonic, &["<|tool_call_end|>"]),
    row("<function_calls>", Body::Pythonic, &["</function_calls>"]),
    // Gemma 4.
    row("<|tool_call> call:", Body::Gemma, &["<tool_call|>"]),
];

/// What has no marker, and so is a call only at the start of a reply.
pub static BARE_OBJECTS: Format = row("", Body::Objects, LLAMA_ENDS);
pub static BARE_PYTHONIC: Format = row("", Body::Pythonic, LLAMA_ENDS);
/// gpt-oss. Its reader starts at the header, so the wrappers only tell where the next message is.
pub static HARMONY: Format = Format {
    wrappers: &["<|start|>", "<|channel|>", harmony::STRIPPED[0], harmony::STRIPPED[1]],
    ..row("", Body::Harmony, &harmony::ENDS)
};
