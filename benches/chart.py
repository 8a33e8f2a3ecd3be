"""Draws how parsing compares on each shape of document."""

import matplotlib
from matplotlib import pyplot

from results import OURS
from tables import times


def draw(results, path):
    matplotlib.use("agg")
    matplotlib.rcParams.update({"svg.hashsalt": OURS, "svg.fonttype": "none", "font.size": 9})

    shapes = {name.partition("/")[2]: own for name, own in results.items() if name.startswith("shapes/")}
    rows = sorted(((*own.fastest_peer(), name) for name, own in shapes.items()), key=lambda row: row[1])
    ratios = [ratio for _, ratio, _ in rows]
    figure, axes = pyplot.subplots(figsize=(7, 3.4), layout="constrained")
    bars = axes.barh(
        [f"{name}, against {peer}" for peer, _, name in rows],
        [ratio - 1 for ratio in ratios],
        left=1,
        color=["#1b7f79" if ratio >= 1 else "#d95f02" for ratio in ratios],
    )
    axes.bar_label(bars, list(map(times, ratios)), padding=3)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set(xlim=(ratios[0] - 0.1, ratios[-1] + 0.1), xlabel="times as fast; below 1, fastcoerce loses")
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, metadata={"Date": None, "Creator": None})
