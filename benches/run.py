"""Runs the contests whose names contain --only, and prints the figures for docs/benchmarks.md."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import chart
import class_contests
import exactness
import repairs
import report
import text_calls
from contests import CONTESTS
from results import Times
from tables import table


def pytest(test, contests, *options):
    target = f"{Path(__file__).with_name('test_speed.py')}::{test}"
    command = [
        sys.executable,
        "-m",
        "pytest",
        "-q",
        target,
        *(f"--contest={it}" for it in contests),
        *options,
    ]
    result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if result.returncode:
        sys.exit(result.stdout)


def timed(contest):
    """In a process of its own: the heap that other contests leave behind can halve anyone's speed."""
    print(f"Timing {contest}", file=sys.stderr)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "times.json")
        pytest("test_time", [contest], "--benchmark-quiet", f"--benchmark-json={path}")
        return Times(path)


def print_memory():
    import growth  # It needs Linux.

    ours, theirs = (
        growth.seconds_and_peak(case, 10_000_000)[1]
        for case in ("try_parse_json: a listing", "json.loads: the same listing")
    )
    row = ["Cold parse of a 10 MB listing", f"{ours / 1e6:.0f} MB", f"{ours / theirs:.2f}x"]
    table(["Peak memory", "fastcoerce", "As a share of what `json.loads` takes"], [row])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="")
    parser.add_argument("--chart", type=Path, help="where to draw the chart, if everything is run")
    options = parser.parse_args()
    contests = [name for name in CONTESTS if options.only in name]
    if not contests:
        parser.error(f"no contest's name contains {options.only!r}; they are {', '.join(CONTESTS)}")
    print("Checking that the contenders agree", file=sys.stderr)
    pytest("test_the_contenders_agree", contests)
    results = {contest: timed(contest) for contest in contests}
    report.print_tables(results)
    if any(contest.startswith("class_") for contest in contests):
        class_contests.print_quick_share()
    if options.only:
        return
    if sys.platform == "linux":
        print_memory()
    exactness.print_table()
    repairs.print_table()
    text_calls.print_table()
    if options.chart:
        chart.draw(results, options.chart)


if __name__ == "__main__":
    main()
