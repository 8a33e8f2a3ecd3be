"""Under callgrind: runs fastcoerce's side of each contest, and has its instructions counted by name."""

import ctypes
import gc
import os
import sys

markers, only = ctypes.CDLL(sys.argv[1]), sys.argv[2]
# A job over files has the same cost for each line, so a few thousand show it.
LINES = 3000


def count(name, call, arguments):
    gc.collect()
    markers.start()
    for argument in arguments:
        call(argument)
    markers.stop(name.encode())


if only in "process/import":
    count("process/import", __import__, ["fastcoerce"])

import bulk_contests  # noqa: E402
from contender import Contender  # noqa: E402
from contests import CONTESTS  # noqa: E402
from fastcoerce import cache_clear, cli  # noqa: E402
from results import OURS  # noqa: E402


def ours(contest):
    kind, name = contest.split("/")
    if kind == "lines":
        arguments, _, _ = bulk_contests.job_files(name, LINES)
        return Contender(cli.main, lambda: [*arguments, "1"])
    return (bulk_contests.column(name, LINES) if kind == "column" else CONTESTS[contest]())[OURS]


for contest in CONTESTS:
    if only in contest and not contest.startswith(("process/", "command/", "job/", "lines/results_")):
        try:
            contender = ours(contest)
            cache_clear()
            # The third time is the first on which every cache is filled.
            for _ in range(3):
                contender.call(contender.argument())
        except (TypeError, AttributeError):
            # An earlier build may lack the option or the method.
            if "IS_BASE" in os.environ:
                continue
            raise
        is_brief = contest.startswith(
            ("reject/", "resolve/", "params/", "coerce/", "class_", "cold/tool_call")
        )
        count(contest, contender.call, [contender.argument() for _ in range(200 if is_brief else 1)])
