"""Who races whom, on what."""

import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pydantic
import simdjson
from typing_extensions import NotRequired, TypedDict

import fastcoerce
import inputs
import peers
import pflow_command
import reference

OURS = "fastcoerce"


@dataclass(frozen=True)
class Contender:
    call: Callable
    """What is timed. It takes one argument."""
    argument: Callable
    """Makes that argument, outside the timing."""
    answer: Callable = lambda result: result
    """Puts a result in the form in which the contenders must agree."""


def rejections():
    for name, text in inputs.rejects().items():
        calls = {OURS: fastcoerce.try_parse_json, "pflow": reference.json_utils.try_parse_json}
        yield f"reject/{name}", {who: Contender(call, lambda text=text: text) for who, call in calls.items()}


def parsing(text, cold):
    def contender(who, call, answer):
        same = peers.input_for(who, text)
        argument = (lambda: peers.input_for(who, inputs.unseen(text))) if cold else (lambda: same)
        # Cold answers differ in the serial number that makes each text new.
        return Contender(call, argument, lambda result: answer(result)[1] if cold else answer(result))

    pairs = {OURS: fastcoerce.try_parse_json, "pflow": reference.json_utils.try_parse_json}
    return {who: contender(who, call, lambda pair: pair[1]) for who, call in pairs.items()} | {
        who: contender(who, call, lambda value: value) for who, call in peers.PARSERS.items()
    }


def parses():
    for name, text in inputs.documents().items():
        yield f"cold/{name}", parsing(text, cold=True)
        if len(text) > 9000:
            yield f"again/{name}", parsing(text, cold=False)
    for name, text in inputs.other_shapes().items():
        yield f"shapes/{name}", parsing(text, cold=True)


def paths():
    text, parser = inputs.documents()["listing_1m"], simdjson.Parser()
    calls = {
        OURS: lambda s: fastcoerce.lookup("s[1].items[1250].author.login", {"s": s})[1],
        "orjson": lambda s: peers.orjson.loads(s)[1]["items"][1250]["author"]["login"],
        "pysimdjson": lambda s: parser.parse(s).at_pointer("/1/items/1250/author/login"),
    }
    yield (
        "path/listing_1m",
        {who: Contender(call, lambda: inputs.unseen(text)) for who, call in calls.items()},
    )


def templates():
    stdout = inputs.documents()["listing_1m"]
    item = json.loads(stdout)["items"][1250]
    context = {
        "fetch": {"stdout": stdout},
        "config": {"region": "eu-west-1"},
        "item": item,
        "__index__": 1250,
    }
    modules = {
        OURS: fastcoerce,
        "pflow": reference.templates,
        "pflow with a cache": peers.reference_with_identity_cache(),
    }

    def contender(resolve, params):
        return Contender(
            lambda context: resolve(params, context, auto_parse=True), lambda: context, lambda it: it.value
        )

    for name, params in {"batch": inputs.BATCH_PARAMS, "plain": inputs.PLAIN_PARAMS}.items():
        yield f"resolve/{name}", {who: contender(module.resolve, params) for who, module in modules.items()}
    calls = {OURS: fastcoerce.Params(inputs.PLAIN_PARAMS).resolve, "by hand": inputs.plain_params_by_hand}
    yield "params/plain", {who: Contender(call, lambda: context) for who, call in calls.items()}


class Todo(TypedDict):
    id: str
    content: str
    priority: NotRequired[int]


def coercions():
    for name, arguments, todos in [
        ("clean", inputs.CLEAN_ARGUMENTS, list[Todo]),
        ("stringified", inputs.STRINGIFIED_ARGUMENTS, pydantic.Json[list[Todo]]),
    ]:
        fields = {
            "timeout": NotRequired[int],
            "enabled": NotRequired[bool],
            "note": NotRequired[str],
            "todos": todos,
        }
        adapter = pydantic.TypeAdapter(TypedDict("Arguments", fields))
        calls = {OURS: fastcoerce.Coercer(inputs.TOOL_SCHEMA).coerce, "pydantic": adapter.validate_python}
        yield f"coerce/{name}", {who: Contender(call, lambda it=arguments: it) for who, call in calls.items()}


def commands():
    def contender(workflow, accelerated):
        def run(name):
            with tempfile.TemporaryDirectory() as folder:
                shutil.copytree(pflow_command.WORKFLOWS, folder, dirs_exist_ok=True)
                result = pflow_command.run_pflow(Path(folder), name, "-p", accelerated=accelerated)
            result.check_returncode()
            return result.stdout

        return Contender(run, lambda: f"{workflow}.pflow.md")

    for workflow in ("shell_seq", "item_only") if pflow_command.PACKAGES.exists() else ():
        yield f"command/{workflow}", {OURS: contender(workflow, True), "pflow": contender(workflow, False)}

    def importing(module):
        return Contender(subprocess.check_call, lambda: [sys.executable, "-c", f"import {module}"])

    yield "import/process", {OURS: importing("fastcoerce"), "orjson": importing("orjson")}


CONTESTS = {
    name: contenders
    for kind in (rejections, parses, paths, templates, coercions, commands)
    for name, contenders in kind()
}
