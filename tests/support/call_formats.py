"""Writes calls as each family of models does."""

# ruff: noqa: RUF001

import json

from support.helpers import ROOT

CASES = [json.loads(line) for line in (ROOT / "tests/cases/tool_calls.jsonl").read_text("utf-8").splitlines()]


def as_json(value):
    return json.dumps(value, ensure_ascii=False)


def raw(value, write=as_json):
    return value if isinstance(value, str) else write(value)


def gemma(value):
    if isinstance(value, dict):
        return "{" + ",".join(f"{key}:{gemma(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(gemma, value)) + "]"
    return f'<|"|>{value}<|"|>' if isinstance(value, str) else json.dumps(value)


def each(arguments, write, separator=""):
    return separator.join(write(key, value) for key, value in arguments.items())


def keywords(name, arguments):
    return name + "(" + each(arguments, lambda key, value: f"{key}={value!r}", ", ") + ")"


def function_tags(name, arguments, newline):
    parameters = each(
        arguments, lambda key, value: f"<parameter={key}>{newline}{raw(value, repr)}{newline}</parameter>\n"
    )
    return f"<function={name}>\n{parameters}</function>"


def invoke(name, arguments, prefix, says_type=False):
    def parameter(key, value):
        kind = f' string="{json.dumps(isinstance(value, str))}"' if says_type else ""
        return f'<{prefix}parameter name="{key}"{kind}>{raw(value)}</{prefix}parameter>\n'

    return f'<{prefix}invoke name="{name}">\n{each(arguments, parameter)}</{prefix}invoke>'


def glm(name, arguments):
    pairs = each(arguments, lambda key, value: f"<arg_key>{key}</arg_key><arg_value>{raw(value)}</arg_value>")
    return f"<tool_call>{name}{pairs}</tool_call>"


def envelope(name, arguments, key="arguments"):
    return as_json({"name": name, key: arguments})


# What stands before the calls, one call, what stands between two, and what stands after them.
FORMATS = {
    "hermes": ("", lambda *call: f"<tool_call>\n{envelope(*call)}\n</tool_call>", "\n", ""),
    "llama_json": ("<|python_tag|>", lambda *call: envelope(*call, "parameters"), "; ", ""),
    "pythonic": ("<|tool_call_start|>[", keywords, ", ", "]<|tool_call_end|>"),
    "olmo": ("<function_calls>", keywords, "\n", "</function_calls>"),
    "qwen_xml": (
        "<tool_call>\n",
        lambda *call: function_tags(*call, "\n"),
        "\n</tool_call>\n<tool_call>\n",
        "\n</tool_call>",
    ),
    "seed": ("", lambda *call: f"<seed:tool_call>\n{function_tags(*call, '')}\n</seed:tool_call>", "\n", ""),
    "glm": ("", glm, "", ""),
    "invoke_xml": ("<minimax:tool_call>\n", lambda *call: invoke(*call, ""), "\n", "\n</minimax:tool_call>"),
    "muse": (
        "",
        lambda name, it: (
            f"<|start|>assistant to={name}<|message|><atem:function_calls>\n{invoke(name, it, 'atem:')}\n</atem:function_calls>"
        ),
        "<|eom|>",
        "",
    ),
    "dsml": (
        "<｜DSML｜function_calls>\n",
        lambda *call: invoke(*call, "｜DSML｜", True),
        "\n",
        "\n</｜DSML｜function_calls>",
    ),
    "deepseek": (
        "<｜tool▁calls▁begin｜>",
        lambda name, it: f"<｜tool▁call▁begin｜>{name}<｜tool▁sep｜>{as_json(it)}<｜tool▁call▁end｜>",
        "",
        "<｜tool▁calls▁end｜>",
    ),
    "kimi_k2": (
        "<|tool_calls_section_begin|>",
        lambda name, it: (
            f"<|tool_call_begin|>functions.{name}:0<|tool_call_argument_begin|>{as_json(it)}<|tool_call_end|>"
        ),
        "",
        "<|tool_calls_section_end|>",
    ),
    "mistral": ("", lambda name, it: f"[TOOL_CALLS]{name}[ARGS]{as_json(it)}", "", ""),
    "old_mistral": ("[TOOL_CALLS][", envelope, ", ", "]"),
    "harmony": (
        "",
        lambda name, it: (
            f"<|channel|>commentary to=functions.{name} <|constrain|>json<|message|>{as_json(it)}"
        ),
        "<|call|><|start|>assistant",
        "",
    ),
    "gemma4": ("", lambda name, it: f"<|tool_call>call:{name}{gemma(it)}<tool_call|>", "", ""),
}


def written(format, *calls):
    before, call, between, after = FORMATS[format]
    return before + between.join(call(*own) for own in calls) + after
