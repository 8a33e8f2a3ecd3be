"""Spread a large batch over Dask, sending the big string to each worker once.

The cache knows a string by its identity. A scattered context stays in each worker's memory, so every
task there sees the same string, and it is parsed once a worker.
"""

from __future__ import annotations

import json
from typing import Any

from distributed import Client, LocalCluster

import fastcoerce

CHUNK = 1000


def resolve_chunk(params: fastcoerce.Params, rows: range, context: dict[str, Any]) -> list[dict[str, Any]]:
    return params.resolve_batch(list(rows), context, alias="row")


def resolve_rows(
    client: Client, params: fastcoerce.Params, count: int, context: dict[str, Any]
) -> list[dict[str, Any]]:
    # Otherwise Dask drops a worker's copy whenever no task needs it, and sends it again later.
    client.amm.stop()
    # In a list, since Dask would scatter each of a dict's values by itself.
    [shared] = client.scatter([context], broadcast=True)
    chunks = [range(start, min(start + CHUNK, count)) for start in range(0, count, CHUNK)]
    futures = [client.submit(resolve_chunk, params, rows, shared) for rows in chunks]
    return [result for chunk in client.gather(futures) for result in chunk]


def main() -> None:
    count = 20_000
    stdout = json.dumps({"users": [{"id": n, "login": f"user{n}"} for n in range(count)]})
    params = fastcoerce.Params({"url": "https://example.com/${fetch.stdout.users[${row}].login}"})
    cluster = LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
    with cluster, Client(cluster) as client:
        results = resolve_rows(client, params, count, {"fetch": {"stdout": stdout}})
        caches = client.run(fastcoerce.cache_info).values()
    print(f"{len(results)} results, the last {results[-1]}")
    print(f"parsed {count - sum(cache.hits for cache in caches)} times on {len(caches)} workers")


if __name__ == "__main__":
    main()
