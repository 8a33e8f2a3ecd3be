"""Who races whom, on what."""

import gc
import json
import random
import shutil
import subprocess
import sys
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import fast_json_repair
import jiter
import jmespath
import msgspec
import pydantic
import repairjson
import simdjson
from typing_extensions import NotRequired, TypedDict

import class_contests
import classes
import fastcoerce
import inputs
import peers
from bulk_contests import LINE_COUNTS, column, job, lines
from contender import Contender
from results import OURS
from stream_contests import items_stream, reply_stream, turn_stream
from support import pflow_command, reference
from text_calls import SHARED_FORMATS, text_calls


def reject(name):
    text = inputs.REJECTS[name](random.Random(2))
    calls = {OURS: fastcoerce.try_parse_json, "pflow": reference.json_utils.try_parse_json}
    return {who: Contender(call, lambda: text) for who, call in calls.items()}


def parsers(text, is_new):
    def contender(who, call, answer):
        same = peers.input_for(who, text)
        argument = (lambda: peers.input_for(who, inputs.unseen(text))) if is_new else (lambda: same)
        # New texts differ in their serial number.
        return Contender(call, argument, lambda result: answer(result)[1] if is_new else answer(result))

    pairs = {OURS: fastcoerce.try_parse_json, "pflow": reference.json_utils.try_parse_json}
    return {who: contender(who, call, lambda pair: pair[1]) for who, call in pairs.items()} | {
        who: contender(who, call, lambda value: value) for who, call in peers.PARSERS.items()
    }


def cold(name):
    return parsers(inputs.DOCUMENTS[name](), is_new=True)


def kept(name):
    """A result that is dropped at once may never meet the collector. These all do."""

    def collecting(call, text):
        result = call(text)
        gc.collect(0)
        return result

    return {who: replace(it, call=partial(collecting, it.call)) for who, it in cold(name).items()}


def again(name):
    return parsers(inputs.DOCUMENTS[name](), is_new=False)


def public(name):
    return parsers(inputs.PUBLIC_DOCUMENTS[name].read_text("utf-8"), is_new=True)


def shapes(name):
    return parsers(inputs.OTHER_SHAPES[name](random.Random(3)), is_new=True)


def path(name):
    text, parser = inputs.DOCUMENTS[name](), simdjson.Parser()
    calls = {
        OURS: lambda s: fastcoerce.lookup("s[1].items[1250].author.login", {"s": s})[1],
        "orjson": lambda s: peers.orjson.loads(s)[1]["items"][1250]["author"]["login"],
        "fastsimdjson": lambda s: peers.fastsimdjson.parse(s).at_pointer("/1/items/1250/author/login"),
        "pysimdjson": lambda s: parser.parse(s).at_pointer("/1/items/1250/author/login"),
    }
    return {who: Contender(call, lambda: inputs.unseen(text)) for who, call in calls.items()}


def item_context():
    stdout = inputs.DOCUMENTS["listing_1m"]()
    item = json.loads(stdout)["items"][1250]
    return {"fetch": {"stdout": stdout}, "config": {"region": "eu-west-1"}, "item": item, "__index__": 1250}


def resolve(name):
    context, params = item_context(), inputs.PARAMS[name]
    modules = {
        OURS: fastcoerce,
        "pflow": reference.templates,
        "pflow with a cache": peers.reference_with_identity_cache(),
    }

    def contender(resolve):
        return Contender(
            lambda context: resolve(params, context, auto_parse=True), lambda: context, lambda it: it.value
        )

    return {who: contender(module.resolve) for who, module in modules.items()}


def params(name):
    context = item_context()
    calls = {OURS: fastcoerce.Params(inputs.PARAMS[name]).resolve, "by hand": inputs.plain_params_by_hand}
    return {who: Contender(call, lambda: context) for who, call in calls.items()}


def condition(_):
    rows = [{"state": ("open", "closed")[n % 4 == 0], "comments": n % 9} for n in range(1000)]
    calls = {
        OURS: fastcoerce.Condition("state == 'open' and comments > 4"),
        "jmespath": jmespath.compile("state == 'open' && comments > `4`").search,
    }
    return {
        who: Contender(lambda rows, test=test: list(map(test, rows)), lambda: rows)
        for who, test in calls.items()
    }


class Todo(TypedDict):
    id: str
    content: str
    priority: NotRequired[int]


def coerce(name):
    fields = {
        "timeout": NotRequired[int],
        "enabled": NotRequired[bool],
        "note": NotRequired[str],
        "todos": pydantic.Json[list[Todo]] if name == "stringified" else list[Todo],
    }
    annotation, arguments = TypedDict("Arguments", fields), inputs.ARGUMENTS[name]
    adapter = pydantic.TypeAdapter(annotation)
    calls = {OURS: fastcoerce.Coercer(inputs.TOOL_SCHEMA).coerce, "pydantic": adapter.validate_python}
    if name == "text":
        calls |= {"pydantic": adapter.validate_json, "msgspec": msgspec.json.Decoder(annotation).decode}
    return {who: Contender(call, lambda: arguments) for who, call in calls.items()}


def replies(name):
    def comparable(values):
        # The fast-json-repair that Python 3.15 gets sorts the keys, and makes floats of integers.
        return json.loads(json.dumps(values, sort_keys=True), parse_int=float)

    def contender(read):
        return Contender(lambda texts: [read(text) for text in texts], lambda: texts, answer=comparable)

    texts, extract_all = inputs.tool_call_replies(200), fastcoerce.Coercer(inputs.CALL_SCHEMA).extract_all
    ours = replace(contender(extract_all), answer=lambda lists: comparable([only for [only] in lists]))
    return {
        OURS: ours,
        "repairjson": contender(repairjson.loads),
        "fast-json-repair": contender(fast_json_repair.loads),
    }


def stream(shape):
    def ours(deltas):
        reader = fastcoerce.JsonStream()
        for delta in deltas:
            reader.feed(delta)
            value = reader.snapshot()
        return value

    def again_each_time(deltas):
        so_far = b""
        for delta in deltas:
            so_far += delta.encode()
            value = jiter.from_json(so_far, partial_mode="trailing-strings")
        return value

    deltas = inputs.argument_deltas(shape)
    return {OURS: Contender(ours, lambda: deltas), "jiter": Contender(again_each_time, lambda: deltas)}


def command(name):
    def run(workflow, accelerated):
        with tempfile.TemporaryDirectory() as folder:
            shutil.copytree(pflow_command.WORKFLOWS, folder, dirs_exist_ok=True)
            result = pflow_command.run_pflow(Path(folder), workflow, "-p", accelerated=accelerated)
        result.check_returncode()
        return result.stdout

    return {
        who: Contender(partial(run, accelerated=who == OURS), lambda: f"{name}.pflow.md")
        for who in (OURS, "pflow")
    }


def process(name):
    def contender(module):
        return Contender(subprocess.check_call, lambda: [sys.executable, "-c", f"{name} {module}"])

    return {module: contender(module) for module in (OURS, "orjson")}


LONG_DOCUMENTS = [name for name in inputs.DOCUMENTS if name != "tool_call"]

# Each makes its contenders, and their input, only when it is called.
CONTESTS = {
    f"{kind.__name__}/{name}": partial(kind, name)
    for kind, names in {
        reject: inputs.REJECTS,
        cold: inputs.DOCUMENTS,
        kept: LONG_DOCUMENTS[1:],
        again: LONG_DOCUMENTS,
        public: inputs.PUBLIC_DOCUMENTS,
        shapes: inputs.OTHER_SHAPES,
        path: ["listing_1m"],
        resolve: inputs.PARAMS,
        params: ["plain"],
        condition: ["rows"],
        coerce: inputs.ARGUMENTS,
        **dict.fromkeys(class_contests.KINDS, classes.CASES),
        class_contests.ticket: ["parser"],
        replies: ["extract_all"],
        text_calls: SHARED_FORMATS,
        lines: LINE_COUNTS,
        column: ["labels"],
        job: ["tickets"] if sys.platform == "linux" else [],
        **dict.fromkeys([stream, reply_stream, turn_stream], ("file", "rows")),
        items_stream: ["rows"],
        command: ["shell_seq", "item_only"] if pflow_command.PACKAGES.exists() else [],
        process: ["import"],
    }.items()
    for name in names
}
