"""Counts how often each parser's answer differs from the reference's."""

import logging

import fastcoerce
import peers
from cases.json_edges import EDGES
from support import reference
from support.corpora import DATA
from support.helpers import flatten
from tables import table


def guarded(who, parse):
    """`parse` in the place of `json.loads`, behind stripping and the first-character check."""

    def try_parse(text):
        stripped = text.strip()
        try:
            if stripped[:1] in tuple('{["tfn-0123456789'):
                return True, parse(peers.input_for(who, stripped))
        except (ValueError, RecursionError):
            pass
        return False, text

    return try_parse


def answers(texts):
    """Each text with the reference's answer, less the deepest, where that depends on the Python."""
    return [
        (text, flatten(reference.json_utils.try_parse_json(text)))
        for text in texts
        if text.count("[") <= 1024
    ]


def print_table():
    logging.disable()
    files = sorted((DATA / "JSONTestSuite").rglob("*.json"))
    suites = {
        "Edge cases": answers(text for _, text in EDGES),
        "JSONTestSuite": answers(path.read_bytes().decode("utf-8", "surrogateescape") for path in files),
    }
    parsers = {"fastcoerce": fastcoerce.try_parse_json} | {
        who: guarded(who, it) for who, it in peers.PARSERS.items()
    }
    table(
        ["Answers that differ", *(f"{name} ({len(cases)})" for name, cases in suites.items())],
        [
            [
                who,
                *(
                    str(sum(flatten(parse(text)) != expected for text, expected in cases))
                    for cases in suites.values()
                ),
            ]
            for who, parse in parsers.items()
        ],
    )
