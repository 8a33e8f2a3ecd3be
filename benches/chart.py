"""Draws the headline ratios."""

import matplotlib
from matplotlib import pyplot

from headlines import HEADLINES
from report import measured
from results import OURS
from tables import times


def draw(results, path):
    matplotlib.use("agg")
    matplotlib.rcParams.update({"svg.hashsalt": OURS, "svg.fonttype": "none", "font.size": 9})

    rows, ratios = zip(*reversed(measured(HEADLINES, results)), strict=True)
    rivals = [row.against() if len(row.rivals) == 1 else f"the fastest of {len(row.rivals)}" for row in rows]
    figure, axes = pyplot.subplots(figsize=(8, 3.4), layout="constrained")
    bars = axes.barh(
        [f"{row.work}, against {rival}" for row, rival in zip(rows, rivals, strict=True)],
        [ratio - 1 for ratio in ratios],
        left=1,
        color=["#1b7f79" if ratio >= 1 else "#d95f02" for ratio in ratios],
    )
    axes.bar_label(bars, list(map(times, ratios)), padding=3)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set(xscale="log", xlim=(0.4, 2 * max(ratios)), xlabel="times as fast; below 1, fastcoerce loses")
    axes.set_xticks([0.5, 1, 2, 5, 10, 20], ["0.5", "1", "2", "5", "10", "20"])
    axes.minorticks_off()
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, metadata={"Date": None, "Creator": None})
