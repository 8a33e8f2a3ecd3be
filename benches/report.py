"""Prints a run's ratios beside their targets, and then every row."""

import statistics

from results import FOUR_PEERS, OURS, THREE_PEERS
from tables import duration, table, times

# The work, the contests whose geometric mean it is, the rivals whose fastest counts, and the target.
TARGETS = [
    ("Reject prose", "reject/prose", ["pflow"], 3),
    *(
        (f"Reject `{name}`", f"reject/{name}", ["pflow"], 40)
        for name in ("near_miss_word", "near_miss_date", "log_1m")
    ),
    *(
        (f"Cold parse, `{name}`", f"cold/{name}", THREE_PEERS, 1.1)
        for name in ("tool_call", "page_10k", "listing_1m", "canada", "citm_catalog", "twitter")
    ),
    ("Cold parse, geometric mean", "cold/", FOUR_PEERS, 1.1),
    ("Same string again, geometric mean", "again/", FOUR_PEERS, 2.5),
    ("One path from a cold 1 MB string", "path/", ["orjson"], 4),
    ("`resolve`, paths into a 1 MB stdout", "resolve/batch", ["pflow"], 6000),
    ("`resolve`, no JSON on the paths", "resolve/plain", ["pflow"], 30),
    ("`Params.resolve`", "params/", ["by hand"], 1),
    ("`Coercer.coerce`, clean arguments", "coerce/clean", ["pydantic"], 1.5),
    ("`Coercer.coerce`, stringified arguments", "coerce/stringified", ["pydantic"], 1),
    ("`Coercer.extract_all`", "replies/", ["repairjson", "fast-json-repair"], 1.5),
    ("`coerce --lines --extract`, one thread", "lines/coerce", ["msgspec"], 2.5),
    ("`render --lines`, one thread", "lines/render", ["msgspec"], 2.5),
    ("`coerce_column`, one thread", "column/", ["DuckDB", "msgspec"], 2.5),
    ("`JsonStream`, one long string", "stream/file", ["jiter"], 5),
    ("`JsonStream`, many small objects", "stream/rows", ["jiter"], 30),
    ("The `pflow` command, `shell_seq`", "command/shell_seq", ["pflow"], 5),
    ("The `pflow` command, `item_only`", "command/item_only", ["pflow"], 1),
    ("A process that only imports it", "process/import", ["orjson"], 1),
]


def target_rows(results):
    for work, prefix, rivals, target in TARGETS:
        contests = [own for contest, own in results.items() if contest.startswith(prefix)]
        if contests:
            ratio = statistics.geometric_mean(min(map(own.ratio, rivals)) for own in contests)
            yield [work, ", ".join(rivals), f"{target:,}x", times(ratio) + " (short)" * (ratio < target)]


def print_tables(results):
    table(["Work", "Against the fastest of", "Target", "Measured"], target_rows(results))
    parses = {contest: own for contest, own in results.items() if "ssrjson" in own.contenders}
    rivals = [*FOUR_PEERS, "serde_json", "msgspec or json", "pflow"]
    table(
        ["Parse", OURS, *rivals],
        [
            [contest, duration(own.seconds(OURS)), *(times(own.ratio(who)) for who in rivals)]
            for contest, own in parses.items()
        ],
    )
    table(
        ["Other work", OURS, "The others"],
        [
            [
                contest,
                duration(own.seconds(OURS)),
                ", ".join(f"{who} {times(own.ratio(who))}" for who in own.contenders if who != OURS),
            ]
            for contest, own in results.items()
            if contest not in parses
        ],
    )
