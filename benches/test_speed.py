"""Times contests. The collector stays on, and freeing each result is part of the time."""

import functools
import gc
import random
import time

import fastcoerce
from contests import CONTESTS
from results import OURS

PASSES = 25
SLOW = ("command/", "lines/", "column/", "job/", "items_stream/", "stream/", "reply_stream/", "turn_stream/")
SLOW_PASSES = 5
TURN_SECONDS = 0.01
WARM_UP_CALLS = 4


def pytest_generate_tests(metafunc):
    contests = metafunc.config.getoption("contest") or list(CONTESTS)
    if "who" in metafunc.fixturenames:
        metafunc.parametrize(("contest", "number", "who"), [turn for it in contests for turn in turns(it)])
    else:
        metafunc.parametrize("contest", contests)


@functools.cache
def contenders(contest):
    return CONTESTS[contest]()


def turns(contest):
    """Each pass runs all the contenders in a new order, so that drift and order cancel out."""
    rng, names = random.Random(0), list(contenders(contest))
    passes = SLOW_PASSES if contest.startswith(SLOW) else PASSES
    return [(contest, number, who) for number in range(passes) for who in rng.sample(names, len(names))]


def test_the_contenders_agree(contest):
    answers = {who: repr(it.answer(it.call(it.argument()))) for who, it in contenders(contest).items()}
    assert [who for who, answer in answers.items() if answer != answers[OURS]] == []


def test_time(benchmark, contest, number, who):
    call, argument = contenders(contest)[who].call, contenders(contest)[who].argument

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
    calls = 1
    if not contest.startswith(SLOW):
        quickest = min(duration([argument()]) for _ in range(WARM_UP_CALLS))
        calls = max(2, min(5000, int(TURN_SECONDS / quickest)))
    benchmark.group = contest
    benchmark.extra_info.update(contender=who, calls=calls, number=number)
    benchmark.pedantic(run, setup=lambda: (([argument() for _ in range(calls)],), {}))
