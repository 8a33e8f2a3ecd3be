"""Calls written as text, against agent-tool-parser: how fast, and how often right."""

import collections
import json

import agent_tool_parser

from contender import Contender
from fastcoerce import Toolbox
from results import OURS
from support.call_formats import CASES
from tables import table

# It is right about some case of each of these.
SHARED_FORMATS = ["hermes", "llama_json", "invoke_xml", "mistral"]


def toolbox_of(case):
    return Toolbox(case["tools"], text_calls=True, reasoning_open=case["reasoning_open"])


def ours(turn):
    return [{"name": call.name, "arguments": call.arguments} for call in turn.calls if not call.error]


def theirs(calls):
    return [{"name": call.name, "arguments": call.args} for call in calls]


def their_calls(case):
    try:
        return theirs(agent_tool_parser.try_parse_tool_calls(case["text"]))
    except BaseException as error:  # It also panics.
        if isinstance(error, KeyboardInterrupt):
            raise
        return []


def verdict(calls, case):
    """It is wrong if it would run any call that was not made."""
    found, made = ([json.dumps(call, sort_keys=True) for call in own] for own in (calls, case["calls"]))
    return (
        "right"
        if found == made
        else "wrong"
        if collections.Counter(found) - collections.Counter(made)
        else "refused"
    )


def text_calls(format):
    """On the replies with calls that both read right. Only fastcoerce checks the arguments."""
    cases = [case for case in CASES if case["format"] == format and case["calls"]]
    work = [
        (toolbox_of(case).read, case["text"]) for case in cases if verdict(their_calls(case), case) == "right"
    ]
    parse = agent_tool_parser.parse_tool_calls
    return {
        OURS: Contender(
            lambda work: [read(text) for read, text in work],
            lambda: work,
            lambda turns: json.dumps(list(map(ours, turns)), sort_keys=True),
        ),
        "agent-tool-parser": Contender(
            lambda work: [parse(text) for _, text in work],
            lambda: work,
            lambda lists: json.dumps(list(map(theirs, lists)), sort_keys=True),
        ),
    }


def print_table():
    counts = collections.defaultdict(collections.Counter)
    for case in CASES:
        counts[case["format"]][0, verdict(ours(toolbox_of(case).read(case["text"])), case)] += 1
        counts[case["format"]][1, verdict(their_calls(case), case)] += 1

    def cell(own, who):
        return " / ".join(str(own[who, it]) for it in ("right", "refused", "wrong"))

    rows = [[f"`{format}`", cell(own, 0), cell(own, 1)] for format, own in counts.items()]
    table(["Right / refused / wrong", "fastcoerce", "agent-tool-parser"], rows)
