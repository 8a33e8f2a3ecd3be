"""Read a Spark column of model replies with `mapInArrow`. Each executor needs fastcoerce installed."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator

import pyarrow as pa
from pyspark.sql import SparkSession, functions
from pyspark.sql.pandas.types import from_arrow_schema

from fastcoerce import Coercer
from fastcoerce.bulk import coerce_column

RATING = Coercer({"type": "object", "properties": {"stars": {"type": "integer"}}, "required": ["stars"]})


def rate(ids: pa.Array, replies: pa.Array) -> pa.Table:
    return pa.table(coerce_column(replies, RATING, extract=True, jobs=1)).add_column(0, "id", ids)


def rate_batches(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    for batch in batches:
        yield from rate(batch["id"], batch["reply"]).to_batches()


def main() -> None:
    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
    rows = [(n, f'Sure: {{"stars": "{n % 5}"}}' if n % 100 else "No idea.") for n in range(1000)]
    # The types come from the schema alone, so an empty column gives them.
    schema = from_arrow_schema(rate(pa.array([], pa.int64()), pa.array([], pa.string())).schema)
    with SparkSession.builder.master("local[2]").config("spark.ui.enabled", "false").getOrCreate() as spark:
        rated = spark.createDataFrame(rows, "id long, reply string").mapInArrow(rate_batches, schema)
        [(stars, errors)] = rated.agg(functions.sum("value.stars"), functions.count("error")).collect()
    print(f"{stars} stars, {errors} errors")


if __name__ == "__main__":
    main()
