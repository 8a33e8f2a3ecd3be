"""Read a column of model replies into typed columns, and save them: `python column_to_parquet.py FILE`."""

from __future__ import annotations

import sys

import pyarrow as pa
import pyarrow.parquet as pq

from fastcoerce import Coercer
from fastcoerce.bulk import coerce_column

RATING = Coercer({"type": "object", "properties": {"stars": {"type": "integer"}}, "required": ["stars"]})


def main() -> None:
    replies = pa.table({"id": [1, 2, 3], "reply": ['Sure: {"stars": "2"}', "{'stars': 5}", '{"stars": 4']})
    result = pa.table(coerce_column(replies["reply"], RATING, extract=True))
    # `flatten` makes a column of each field, such as `value.stars`.
    pq.write_table(result.flatten().add_column(0, "id", replies["id"]), sys.argv[1])


if __name__ == "__main__":
    main()
