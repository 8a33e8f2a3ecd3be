"""The rows that have a target, and the few that the docs open with."""

import statistics
from typing import NamedTuple

from results import FOUR_PEERS, OURS, THREE_PEERS

TWO_THREADS = "two threads"


class Row(NamedTuple):
    work: str
    prefix: str
    """How the names of its contests start."""
    rivals: tuple
    """The fastest of them counts."""
    target: float | None = None
    summary: object = statistics.geometric_mean
    contender: str = OURS

    def ratio(self, results):
        """`None` if none of its contests was run."""
        contests = [own for contest, own in results.items() if contest.startswith(self.prefix)]
        ratios = [min(own.ratio(rival, self.contender) for rival in self.rivals) for own in contests]
        return self.summary(ratios) if ratios else None

    def against(self):
        return "One thread" if self.contender == TWO_THREADS else ", ".join(self.rivals)


def targets(python):
    documents = ("tool_call", "page_10k", "listing_1m", "canada", "citm_catalog", "twitter")
    misses = ("near_miss_word", "near_miss_date", "log_1m")
    jobs = {"coerce": "`coerce --lines --extract`", "render": "`render --lines`"}
    return [
        Row("Reject prose", "reject/prose", ("pflow",), 3),
        *(Row(f"Reject `{name}`", f"reject/{name}", ("pflow",), 40) for name in misses),
        *(Row(f"New string, `{name}`", f"cold/{name}", THREE_PEERS, 1.1) for name in documents),
        Row("New string, `tool_call`", "cold/tool_call", FOUR_PEERS, 1),
        Row("New string, mean of those six", "cold/", FOUR_PEERS, 1.1),
        Row(
            "New string, mean of the public documents",
            "public/",
            FOUR_PEERS,
            1.2 if python >= (3, 15) else 1.35,
        ),
        Row("New string, the worst of those", "public/", FOUR_PEERS, 1, min),
        Row("Same string again, mean", "again/", FOUR_PEERS, 2.5),
        Row("One path from a new 1 MB string", "path/", ("orjson",), 4),
        Row("One path from a new 1 MB string", "path/", ("pysimdjson",), 1),
        Row("`resolve`, paths into a 1 MB stdout", "resolve/batch", ("pflow",), 6000),
        Row("`resolve`, no JSON on the paths", "resolve/plain", ("pflow",), 30),
        Row("`Params.resolve`", "params/", ("by hand",), 1),
        Row("`Coercer.coerce`, clean arguments", "coerce/clean", ("pydantic",), 1.5),
        Row("`Coercer.coerce`, stringified arguments", "coerce/stringified", ("pydantic",), 1.2),
        Row("`Coercer.coerce`, arguments as JSON text", "coerce/text", ("pydantic",), 1.5),
        Row("`Coercer.extract_all`", "replies/", ("repairjson", "fast-json-repair"), 1.5),
        *(Row(f"{name}, one thread", f"lines/{job}", ("msgspec",), 2.5) for job, name in jobs.items()),
        *(
            Row(f"{name}, two threads", f"lines/{job}", (OURS,), 1.5, contender=TWO_THREADS)
            for job, name in jobs.items()
        ),
        Row("`coerce_column`, one thread", "column/", ("DuckDB", "msgspec"), 2.5),
        Row("`JsonStream`, one long string", "stream/file", ("jiter",), 5),
        Row("`JsonStream`, many small objects", "stream/rows", ("jiter",), 30),
        Row("The `pflow` command, `shell_seq`", "command/shell_seq", ("pflow",), 5),
        Row("The `pflow` command, `item_only`", "command/item_only", ("pflow",), 1),
        Row("A process that only imports it", "process/import", ("orjson",), 1),
    ]


HEADLINES = [
    Row("Show a long tool call as it streams", "stream/file", ("jiter",)),
    Row("Run a workflow that reads a large stdout", "command/shell_seq", ("pflow",)),
    Row("Turn a batch results file into rows", "lines/coerce", ("msgspec",)),
    Row("Get a tool call out of a reply", "replies/", ("repairjson", "fast-json-repair")),
    Row("Check arguments sent as JSON text", "coerce/text", ("pydantic",)),
    Row("Check arguments sent as JSON text", "coerce/text", ("msgspec",)),
    Row("Read one value from 1 MB of JSON", "path/", ("pysimdjson",)),
    Row("Parse the six main documents", "cold/", FOUR_PEERS),
    Row("Parse other public documents", "public/", FOUR_PEERS),
    Row("Parse the shape that suits it least", "shapes/", FOUR_PEERS, summary=min),
]
