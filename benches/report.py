"""Prints the ratios of a run as Markdown, and draws the README's chart: report.py RESULTS.json [CHART.svg]"""

import collections
import json
import statistics
import sys
from pathlib import Path

OURS = "fastcoerce"
THREE = ("orjson", "msgspec", "jiter")
FOUR = (*THREE, "ssrjson")

# The work, the contests whose geometric mean it is, the rivals whose fastest counts, and the target.
TARGETS = [
    ("Reject prose", "reject/prose", ["pflow"], 3),
    *(
        (f"Reject `{name}`", f"reject/{name}", ["pflow"], 40)
        for name in ("near_miss_word", "near_miss_date", "log_1m")
    ),
    *(
        (f"Cold parse, `{name}`", f"cold/{name}", THREE, 1.1)
        for name in ("tool_call", "page_10k", "listing_1m", "canada", "citm_catalog", "twitter")
    ),
    ("Cold parse, geometric mean", "cold/", FOUR, 1.1),
    ("Same string again, geometric mean", "again/", FOUR, 2.5),
    ("One path from a cold 1 MB string", "path/", ["orjson"], 4),
    ("`resolve`, paths into a 1 MB stdout", "resolve/batch", ["pflow"], 6000),
    ("`resolve`, no JSON on the paths", "resolve/plain", ["pflow"], 30),
    ("`Params.resolve`", "params/", ["by hand"], 1),
    ("`Coercer.coerce`, clean arguments", "coerce/clean", ["pydantic"], 1.5),
    ("`Coercer.coerce`, stringified arguments", "coerce/stringified", ["pydantic"], 1),
    ("The `pflow` command, `shell_seq`", "command/shell_seq", ["pflow"], 5),
    ("The `pflow` command, `item_only`", "command/item_only", ["pflow"], 1),
    ("A process that only imports it", "import/", ["orjson"], 1),
]


def load(path):
    """Seconds a call, by contest and contender: the median of all rounds."""
    rounds = collections.defaultdict(lambda: collections.defaultdict(list))
    for turn in json.loads(Path(path).read_text("utf-8"))["benchmarks"]:
        info = turn["extra_info"]
        rounds[turn["group"]][info["contender"]] += [
            seconds / info["calls"] for seconds in turn["stats"]["data"]
        ]
    return {
        contest: {who: statistics.median(all) for who, all in own.items()} for contest, own in rounds.items()
    }


def times(ratio):
    return f"{ratio:,.0f}x" if ratio >= 100 else f"{ratio:.1f}x" if ratio >= 10 else f"{ratio:.2f}x"


def duration(seconds):
    unit, size = next(it for it in [("s", 1), ("ms", 1e-3), ("µs", 1e-6), ("ns", 0)] if seconds >= it[1])
    return f"{seconds / (size or 1e-9):.3g} {unit}"


def table(header, rows):
    for row in [header, ["---"] * len(header), *rows]:
        print(f"| {' | '.join(row)} |")
    print()


def target_rows(results):
    for work, prefix, rivals, target in TARGETS:
        contests = [own for contest, own in results.items() if contest.startswith(prefix)]
        if contests:
            ratio = statistics.geometric_mean(min(own[who] for who in rivals) / own[OURS] for own in contests)
            yield [work, ", ".join(rivals), f"{target:,}x", times(ratio) + " (short)" * (ratio < target)]


def print_tables(results):
    table(["Work", "Against the fastest of", "Target", "Measured"], target_rows(results))
    parses = {contest: own for contest, own in results.items() if "ssrjson" in own}
    rivals = [*FOUR, "serde_json", "msgspec or json", "pflow"]
    table(
        ["Parse", OURS, *rivals],
        [
            [contest, duration(own[OURS]), *(times(own[who] / own[OURS]) for who in rivals)]
            for contest, own in parses.items()
        ],
    )
    table(
        ["Other work", OURS, "The others"],
        [
            [
                contest,
                duration(own[OURS]),
                ", ".join(f"{who} {times(own[who] / own[OURS])}" for who in sorted(own) if who != OURS),
            ]
            for contest, own in results.items()
            if contest not in parses
        ],
    )


def draw(results, path):
    import matplotlib

    matplotlib.use("svg")
    matplotlib.rcParams.update({"svg.hashsalt": OURS, "svg.fonttype": "none", "font.size": 9})
    from matplotlib import pyplot

    documents = [contest.removeprefix("cold/") for contest in results if contest.startswith("cold/")]
    bars = [("fastcoerce, same string again", "again", OURS, "#f2b27a"), (OURS, "cold", OURS, "#d95f02")]
    bars += [
        (who, "cold", who, grey)
        for who, grey in zip(FOUR[::-1], ["#35506b", "#64809b", "#94abc0", "#c3d1de"], strict=True)
    ]
    figure, axes = pyplot.subplots(figsize=(8.5, 3.2), layout="constrained")
    for position, (label, kind, who, colour) in enumerate(bars):
        contests = [results.get(f"{kind}/{document}") for document in documents]
        heights = [own["pflow"] / own[who] if own else 0 for own in contests]
        drawn = axes.bar(
            [n + (position - 2.5) * 0.14 for n in range(len(documents))],
            heights,
            0.14,
            label=label,
            color=colour,
        )
        axes.bar_label(drawn, [f"{height:.1f}" if height else "" for height in heights], fontsize=6)
    axes.set_xticks(range(len(documents)), documents)
    axes.set_ylabel("times faster than pflow's try_parse_json")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper center", ncols=len(bars), frameon=False)
    figure.savefig(path, metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    results = load(sys.argv[1])
    print_tables(results)
    if sys.argv[2:] and any(contest.startswith("cold/") for contest in results):
        draw(results, sys.argv[2])
