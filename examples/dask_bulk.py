"""Bulk work on Dask: a task for each file, and a task for each partition of a DataFrame."""

from __future__ import annotations

import json
import tempfile
from pathlib import Path

import dask.dataframe as dd
import pandas as pd
import pyarrow as pa
from distributed import Client, LocalCluster

from fastcoerce import Coercer
from fastcoerce.bulk import Summary, coerce_column, coerce_lines

RATING = Coercer({"type": "object", "properties": {"stars": {"type": "integer"}}, "required": ["stars"]})


def rate_file(source: Path) -> Summary:
    """Every worker must be able to reach the file."""
    rows, rejects = source.with_suffix(".rows"), source.with_suffix(".rejects")
    return coerce_lines(source, rows, RATING, paths=["reply"], extract=True, rejects=rejects, jobs=1)


def rate_partition(replies: pd.Series) -> pd.DataFrame:
    table = pa.table(coerce_column(replies, RATING, extract=True, jobs=1))
    return table.flatten().to_pandas(types_mapper=pd.ArrowDtype).set_axis(replies.index)


def main() -> None:
    replies = [f'Sure: {{"stars": "{n % 5}"}}' if n % 100 else "No idea." for n in range(1000)]
    cluster = LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
    with cluster, Client(cluster) as client, tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, f"part-{number}.jsonl") for number in range(4)]
        for number, file in enumerate(files):
            file.write_text("".join(json.dumps({"reply": reply}) + "\n" for reply in replies[number::4]))
        summaries = client.gather(client.map(rate_file, files))
        total = Summary(*map(sum, zip(*summaries, strict=True)))
        print(f"files: {total.written} rows, {total.rejected} rejects")

        column = dd.from_pandas(pd.Series(replies), npartitions=4)
        rated = column.map_partitions(
            rate_partition, meta=rate_partition(pd.Series([], dtype="string"))
        ).compute()
        print(f"frame: {rated['value.stars'].sum()} stars, {rated['error'].count()} errors")


if __name__ == "__main__":
    main()
