"""Times every contest. The collector stays on, and freeing each result is part of the time."""

import gc
import random
import time

import pytest

import fastcoerce
from contests import CONTESTS, OURS

PASSES = 7
ROUNDS = 3
ROUND_SECONDS = 0.01
WARM_UP_CALLS = 4


def turns():
    """Each pass runs all of a contest's contenders in a new order, so that drift and order cancel out."""
    rng = random.Random(0)
    for contest, contenders in CONTESTS.items():
        for number in range(PASSES):
            for who in rng.sample(list(contenders), len(contenders)):
                yield pytest.param(contest, who, id=f"{contest}-{who}-{number}")


@pytest.mark.parametrize("contest", CONTESTS)
def test_the_contenders_agree(contest):
    answers = {who: repr(it.answer(it.call(it.argument()))) for who, it in CONTESTS[contest].items()}
    if disagreeing := [who for who, answer in answers.items() if answer != answers[OURS]]:
        pytest.exit(f"{contest}: the answer of {', '.join(disagreeing)} differs from ours", returncode=1)


@pytest.mark.parametrize(("contest", "who"), list(turns()))
def test_time(benchmark, contest, who):
    call, argument = CONTESTS[contest][who].call, CONTESTS[contest][who].argument

    def run(arguments):
        for one in arguments:
            call(one)

    def duration(arguments):
        start = time.perf_counter()
        run(arguments)
        return time.perf_counter() - start

    fastcoerce.cache_clear()
    # Otherwise each full collection would also walk pytest's own large heap, at the contender's cost.
    gc.collect()
    gc.freeze()
    calls, rounds = 1, 1
    if not contest.startswith("command/"):
        quickest = min(duration([argument()]) for _ in range(WARM_UP_CALLS))
        calls, rounds = max(2, min(5000, int(ROUND_SECONDS / quickest))), ROUNDS
    benchmark.group = contest
    benchmark.extra_info.update(contender=who, calls=calls)
    benchmark.pedantic(run, setup=lambda: (([argument() for _ in range(calls)],), {}), rounds=rounds)
