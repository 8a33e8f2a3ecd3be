"""Measures time and peak memory on the worst shapes, at a size and at ten times it. Linux only.

Each figure comes from a process of its own, limited to 2 GiB. Arguments select cases by a part of their name.
"""

import contextlib
import logging
import re
import resource
import subprocess
import sys
import time
from pathlib import Path

from growth_cases import CASES
from tables import duration, table

SIZES = (1_000_000, 10_000_000)


def memory(field):
    return 1024 * int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text()).group(1))


def measure(name, size):
    """Prints the seconds that a case takes, and how far it raises the resident memory."""
    logging.disable()
    resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
    make, call = CASES[name]
    argument = make(size)
    with contextlib.suppress(OSError):
        Path("/proc/self/clear_refs").write_text("5")
    before, start = memory("VmRSS"), time.perf_counter()
    result = call(argument)
    print(time.perf_counter() - start, memory("VmHWM") - before)
    del result


def seconds_and_peak(name, size):
    """The quickest of three runs."""
    command = [sys.executable, __file__, "--one", name, str(size)]
    return min(tuple(map(float, subprocess.check_output(command).split())) for _ in range(3))


def row(name):
    (short, low), (long, high) = (seconds_and_peak(name, size) for size in SIZES)
    return [
        name,
        duration(short),
        duration(long),
        f"{long / short:.0f}x",
        f"{low / 1e6:.0f} MB",
        f"{high / 1e6:.0f} MB",
    ]


if __name__ == "__main__":
    if sys.argv[1:2] == ["--one"]:
        measure(sys.argv[2], int(sys.argv[3]))
    else:
        names = [name for name in CASES if any(part in name for part in sys.argv[1:] or [""])]
        table(["Case", "Time", "Ten times the size", "Growth", "Peak", "Ten times the size"], map(row, names))
