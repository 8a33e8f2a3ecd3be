"""Prints a run's headline ratios, and then every row."""

from headlines import HEADLINES
from results import OURS, PEERS
from tables import duration, table, times


def measured(rows, results):
    return [(row, ratio) for row in rows if (ratio := row.ratio(results)) is not None]


def print_tables(results):
    table(
        ["Job", "Against the fastest of", "Times as fast"],
        [[row.work, row.against(), times(ratio)] for row, ratio in measured(HEADLINES, results)],
    )
    by_class = {contest: own for contest, own in results.items() if contest.startswith("class_")}
    rows = {}
    for contest, own in by_class.items():
        [rival] = set(own.contenders) - {OURS}
        cell = f"{times(own.ratio(rival))} ({duration(own.seconds(OURS))})"
        rows.setdefault((contest.partition("/")[0], rival), []).append(cell)
    names = dict.fromkeys(contest.partition("/")[2] for contest in by_class)
    if rows:
        table(["Work", "Against", *names], [[*work, *cells] for work, cells in rows.items()])
    parses = {contest: own for contest, own in results.items() if "ssrjson" in own.contenders}
    rivals = [*PEERS, "serde_json", "msgspec or json", "pflow"]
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
            if contest not in parses and contest not in by_class
        ],
    )
