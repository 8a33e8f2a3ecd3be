"""Prints a run's headline ratios, its ratios beside their targets, and then every row."""

import sys

from results import FOUR_PEERS, OURS
from tables import duration, table, times
from targets import HEADLINES, targets


def measured(rows, results):
    return [(row, ratio) for row in rows if (ratio := row.ratio(results)) is not None]


def print_tables(results):
    table(
        ["Job", "Against the fastest of", "Times as fast"],
        [[row.work, row.against(), times(ratio)] for row, ratio in measured(HEADLINES, results)],
    )
    table(
        ["Work", "Against the fastest of", "Target", "Measured"],
        [
            [row.work, row.against(), f"{row.target:,}x", times(ratio) + " (short)" * (ratio < row.target)]
            for row, ratio in measured(targets(sys.version_info), results)
        ],
    )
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
