"""The other parsers, and the baselines that are built from them."""

import json

import fastsimdjson
import jiter
import msgspec
import orjson
import ssrjson
import strata
import yjson

import serde_baseline
from support import reference


def msgspec_or_json(text):
    try:
        return msgspec.json.decode(text)
    except (ValueError, RecursionError):
        return json.loads(text)


# jiter takes only bytes. It is handed them outside the timing.
PARSERS = {
    "orjson": orjson.loads,
    "msgspec": msgspec.json.decode,
    "jiter": jiter.from_json,
    "ssrjson": ssrjson.loads,
    "fastsimdjson": fastsimdjson.loads,
    "yjson": yjson.loads,
    "strata": strata.loads,
    "serde_json": serde_baseline.loads,
    "msgspec or json": msgspec_or_json,
}


def input_for(parser, text):
    return text.encode() if parser == "jiter" else text


def reference_with_identity_cache():
    """pflow's templates over a cache in Python. It shares containers between results, which is unsafe."""
    json_utils, templates = reference.load()
    parsed = {}

    def try_parse_json(text):
        if id(text) not in parsed:
            if len(parsed) >= 16:
                parsed.clear()
            parsed[id(text)] = text, json_utils.try_parse_json(text)
        return parsed[id(text)][1]

    templates.try_parse_json = try_parse_json
    return templates
