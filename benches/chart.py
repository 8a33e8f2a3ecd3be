"""Draws the README's chart."""

import matplotlib
from matplotlib import pyplot

from results import FOUR_PEERS, OURS


def draw(results, path):
    matplotlib.use("svg")
    matplotlib.rcParams.update({"svg.hashsalt": OURS, "svg.fonttype": "none", "font.size": 9})

    documents = [contest.removeprefix("cold/") for contest in results if contest.startswith("cold/")]
    bars = [("fastcoerce, same string again", "again", OURS, "#f2b27a"), (OURS, "cold", OURS, "#d95f02")]
    bars += [
        (who, "cold", who, grey)
        for who, grey in zip(FOUR_PEERS[::-1], ["#35506b", "#64809b", "#94abc0", "#c3d1de"], strict=True)
    ]
    figure, axes = pyplot.subplots(figsize=(8.5, 3.2), layout="constrained")
    for position, (label, kind, who, colour) in enumerate(bars):
        contests = [results.get(f"{kind}/{document}") for document in documents]
        heights = [own.ratio("pflow", who) if own else 0 for own in contests]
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
