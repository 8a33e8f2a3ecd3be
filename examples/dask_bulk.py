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
from fastcoerce.bulk import ResultsReport, coerce_column, coerce_results

SCHEMA = {"type": "object", "properties": {"stars": {"type": "integer"}}, "required": ["stars"]}
RATING = Coercer(SCHEMA)


def result_line(number: int, reply: str) -> str:
    body = {"choices": [{"message": {"role": "assistant", "content": reply}, "finish_reason": "stop"}]}
    return json.dumps({"custom_id": f"r-{number}", "response": {"status_code": 200, "body": body}}) + "\n"


def rate_file(source: Path) -> ResultsReport:
    """Every worker must be able to reach the file."""
    return coerce_results(
        source, source.with_suffix(".parquet"), SCHEMA, rejects=source.with_suffix(".bad"), jobs=1
    )


def rate_partition(replies: pd.Series) -> pd.DataFrame:
    table = pa.table(coerce_column(replies, RATING, extract=True, jobs=1))
    return table.flatten().to_pandas(types_mapper=pd.ArrowDtype).set_axis(replies.index)


def main() -> None:
    replies = [f'Sure: {{"stars": "{n % 5}"}}' if n % 100 else "No idea." for n in range(1000)]
    cluster = LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
    with cluster, Client(cluster) as client, tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, f"part-{number}.jsonl") for number in range(4)]
        lines = [result_line(number, reply) for number, reply in enumerate(replies)]
        for number, file in enumerate(files):
            # The last request was sent with every batch.
            file.write_text("".join([*lines[number:-1:4], lines[-1]]))
        reports = client.gather(client.map(rate_file, files))
        # No task knows another's ids.
        rows = dd.read_parquet(f"{folder}/*.parquet").drop_duplicates("custom_id")
        print(
            f"files: {len(rows)} rows, {sum(sum(report['rejected'].values()) for report in reports)} rejects"
        )

        column = dd.from_pandas(pd.Series(replies), npartitions=4)
        rated = column.map_partitions(
            rate_partition, meta=rate_partition(pd.Series([], dtype="string"))
        ).compute()
        print(f"frame: {rated['value.stars'].sum()} stars, {rated['error'].count()} errors")


if __name__ == "__main__":
    main()
