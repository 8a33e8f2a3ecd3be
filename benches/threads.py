"""How much more two threads get done than one. It is meant for a free-threaded Python, and needs no peers."""

import json
import random
import statistics
import sys
import threading
import time

import fastcoerce
import inputs
from fastcoerce import resolve as resolve_templates
from tables import duration, table, times

PASSES = 15
TURN_SECONDS = 0.05


def copy(value):
    """As a program gets its data: read at run time, so that no string in it is a constant."""
    return json.loads(json.dumps(value))


def resolve(arguments):
    return resolve_templates(arguments[0], arguments[1], auto_parse=True)


def works():
    """For each row, the function that all threads share, and what its arguments are copies of."""
    page, coerce = inputs.DOCUMENTS["page_10k"](), fastcoerce.Coercer(inputs.TOOL_SCHEMA).coerce
    context = {"fetch": {"stdout": page}, "config": {"region": "eu-west-1"}, "__index__": 20}
    context["item"] = json.loads(page)["items"][20]
    return {
        "`try_parse_json`, a tool call": (fastcoerce.try_parse_json, inputs.DOCUMENTS["tool_call"]()),
        "`try_parse_json`, 10 kB again": (fastcoerce.try_parse_json, page),
        "`resolve`, plain": (resolve, [inputs.PLAIN_PARAMS, context]),
        "`resolve`, one constant template": (
            lambda own: resolve_templates("/issues/${item.id}", own),
            context,
        ),
        "`resolve`, into JSON text": (resolve, [inputs.BATCH_PARAMS, context]),
        "`Params.resolve`": (fastcoerce.Params(copy(inputs.PLAIN_PARAMS)).resolve, context),
        **{f"`coerce`, {name}": (coerce, arguments) for name, arguments in inputs.ARGUMENTS.items()},
        "`Parser.parse`, text": (fastcoerce.Parser(inputs.TOOL_SCHEMA).parse, inputs.ARGUMENTS["text"]),
        "For scale: `json.loads`, 10 kB": (json.loads, page),
        "For scale: the parameters by hand": (inputs.plain_params_by_hand, context),
    }


def calls_a_second(call, argument, thread_count):
    """`argument` is called in each thread, and gives it its data."""
    barrier, rates = threading.Barrier(thread_count), []

    def work(call):
        data, count = argument(), 0
        for _ in range(5):
            call(data)
        barrier.wait()
        start = time.perf_counter()
        while (elapsed := time.perf_counter() - start) < TURN_SECONDS:
            for _ in range(50):
                call(data)
            count += 50
        rates.append(count / elapsed)

    threads = [threading.Thread(target=work, args=[call]) for _ in range(thread_count)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert len(rates) == thread_count
    return sum(rates)


def gain(call, argument):
    """The seconds of a call on one thread, and the median ratio of two threads' rate to one's."""
    rng = random.Random(0)
    passes = [{n: calls_a_second(call, argument, n) for n in rng.sample([1, 2], 2)} for _ in range(PASSES)]
    return 1 / statistics.median(it[1] for it in passes), statistics.median(it[2] / it[1] for it in passes)


def row(name, call, value):
    shared = copy(value)
    (seconds, own), (_, together) = gain(call, lambda: copy(value)), gain(call, lambda: shared)
    return [name, duration(seconds), times(own), times(together)]


def main():
    if getattr(sys, "_is_gil_enabled", lambda: True)():
        sys.exit("this Python has a GIL; run it on a free-threaded one, such as python3.14t")
    only = "".join(sys.argv[1:])
    header = ["Two threads, own data", "Two threads, shared data"]
    table(["Work", "One thread", *header], (row(name, *it) for name, it in works().items() if only in name))


if __name__ == "__main__":
    main()
