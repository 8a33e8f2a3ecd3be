"""Prints a run's rows."""

import statistics

from results import OURS, PEERS
from tables import duration, table, times


def print_tables(results):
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
    rows, by_kind = [], {}
    for contest, own in parses.items():
        peer, ratio = own.fastest_peer()
        others = (times(own.ratio(who)) for who in rivals)
        rows.append([contest, duration(own.seconds(OURS)), f"{times(ratio)} {peer}", *others])
        by_kind.setdefault(contest.partition("/")[0], []).append(ratio)
    table(["Parse", OURS, "The fastest peer", *rivals], rows)
    table(
        ["Parse", "Geometric mean, against the fastest peer"],
        [[kind, times(statistics.geometric_mean(ratios))] for kind, ratios in by_kind.items()],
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
