"""Counts the instructions of each contest on two builds, and lists what has grown by over 3%."""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tables import table

HERE = Path(__file__).parent
MOST_GROWTH = 1.03
# Between the counted stretches callgrind instruments nothing, which makes inputs ten times as quickly.
MARKERS = """
#include <valgrind/callgrind.h>
void start(void) { CALLGRIND_START_INSTRUMENTATION; CALLGRIND_ZERO_STATS; }
void stop(const char *name) { CALLGRIND_DUMP_STATS_AT(name); CALLGRIND_STOP_INSTRUMENTATION; }
"""


def instructions(packages, only, **settings):
    """By contest, for the fastcoerce that is in the folder `packages`."""
    with tempfile.TemporaryDirectory() as folder:
        markers = Path(folder, "markers.so")
        subprocess.run(
            ["cc", "-shared", "-fPIC", "-xc", "-o", markers, "-"], input=MARKERS, text=True, check=True
        )
        callgrind = [
            "valgrind",
            "--tool=callgrind",
            "--instr-atstart=no",
            f"--callgrind-out-file={folder}/counts",
        ]
        path = os.pathsep.join([str(packages), str(HERE.parent / "tests")])
        run = subprocess.run(
            [*callgrind, sys.executable, HERE / "instructions.py", markers, only],
            env=os.environ | {"PYTHONPATH": path, "PYTHONHASHSEED": "0"} | settings,
            capture_output=True,
            text=True,
        )
        if run.returncode:
            sys.exit(run.stderr)
        dumps = (path.read_text() for path in Path(folder).glob("counts.*"))
        found = (re.search(r"Client Request: (\S+).*?^summary: (\d+)", dump, re.M | re.S) for dump in dumps)
        return {match[1]: int(match[2]) for match in found}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("base", type=Path, help="a folder that holds the package")
    parser.add_argument("new", type=Path)
    parser.add_argument("--only", default="")
    options = parser.parse_args()
    # A build against itself shows what the private layout gains.
    settings = {"FASTCOERCE_PUBLIC_API_ONLY": "1"} if options.base == options.new else {}
    with ThreadPoolExecutor() as pool:
        base = pool.submit(instructions, options.base, options.only, IS_BASE="1", **settings)
        new, base = instructions(options.new, options.only), base.result()
    if not new:
        parser.error(f"no contest's name contains {options.only!r}")
    names = sorted(new.keys() & base.keys())
    for name in (name for name in names if new[name] > MOST_GROWTH * base[name] and not settings):
        # Where earlier contests have left the heap can decide which objects share a slot of a cache.
        base[name], new[name] = (instructions(own, name)[name] for own in (options.base, options.new))
    rows = [
        [name, f"{base[name]:,}", f"{new[name]:,}", f"{new[name] / base[name] - 1:+.1%}"] for name in names
    ]
    table(["Instructions", "Public API only" if settings else "Base", "Now", "Change"], rows)
    if only_new := sorted(new.keys() - base.keys()):
        print(f"The base cannot run {', '.join(only_new)}")
    if grown := [name for name in names if new[name] > MOST_GROWTH * base[name]]:
        sys.exit(f"Grown by over {MOST_GROWTH - 1:.0%}: {', '.join(grown)}")


if __name__ == "__main__":
    main()
