"""Results as Parquet, read back by pyarrow, Polars and DuckDB: `make test-dataframes`."""

import datetime
import io
import json
import os
import re
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Literal

import pytest
from pydantic import BaseModel, Field, TypeAdapter

from fastcoerce import Error
from fastcoerce.bulk import _parquet, coerce_results
from support.batches import as_lines, failed, openai, read_lines
from support.providers import Said

duckdb, polars, parquet = map(pytest.importorskip, ["duckdb", "polars", "pyarrow.parquet"])


class Line(BaseModel):
    qty: int = 1


class Invoice(BaseModel):
    day: datetime.date | None = None
    paid: datetime.datetime | None = None
    total: Decimal | None = Field(None, decimal_places=2)
    rate: float | None = None
    count: int | None = None
    lines: list[Line] = []


FULL = '{"day": "2026-02-28", "paid": "2026-03-01T12:00:00+02:00", "total": 19.90, "rate": 1, "count": "3", "lines": [{"x": 1}], "custom_id": 5}'
EMPTY_ROW = {
    "custom_id": "0",
    "tokens": "27",
    **dict.fromkeys(Invoice.model_fields),
    "lines": [],
    "extra": None,
}
FULL_ROW = EMPTY_ROW | {
    "custom_id": "1", "day": datetime.date(2026, 2, 28), "paid": datetime.datetime(2026, 3, 1, 10, tzinfo=datetime.timezone.utc),
    "total": Decimal("19.90"), "rate": 1.0, "count": 3, "lines": [{"qty": 1}], "extra": '{"/lines/0/x": 1, "/custom_id": 5}',
}  # fmt: skip


def write(path, texts, schema=Invoice, **options):
    source = io.BytesIO(as_lines(openai(number, Said(text)) for number, text in enumerate(texts)))
    return coerce_results(
        source, path, schema, keep={"tokens": "response.body.usage.total_tokens"}, **options
    )


def test_each_reader_gets_the_values(tmp_path):
    write(path := tmp_path / "rows.PARQUET", ['{"day": null}', FULL])
    import pyarrow

    assert parquet.read_table(path).to_pylist() == [EMPTY_ROW, FULL_ROW]
    assert polars.read_parquet(path).to_dicts() == [EMPTY_ROW, FULL_ROW]
    assert pyarrow.table(duckdb.read_parquet(str(path))).to_pylist() == [EMPTY_ROW, FULL_ROW]


@pytest.mark.parametrize("texts", [[], ['{"day": null}'] * 500 + [FULL], [FULL]])
def test_the_types_come_from_the_schema(texts, tmp_path, monkeypatch):
    monkeypatch.setattr(_parquet, "_GROUP_BYTES", 1000)
    write(path := tmp_path / "rows.parquet", texts)
    assert [str(field.type) for field in parquet.read_schema(path)][:7] == [
        "string",
        "string",
        "date32[day]",
        "timestamp[us, tz=UTC]",
        "decimal128(38, 2)",
        "double",
        "int64",
    ]
    assert polars.read_parquet(path).dtypes[2:7] == [
        polars.Date,
        polars.Datetime("us", "UTC"),
        polars.Decimal(38, 2),
        polars.Float64,
        polars.Int64,
    ]
    assert list(map(str, duckdb.read_parquet(str(path)).types))[2:7] == [
        "DATE",
        "TIMESTAMP WITH TIME ZONE",
        "DECIMAL(38,2)",
        "DOUBLE",
        "BIGINT",
    ]
    assert parquet.read_table(path)["custom_id"].to_pylist() == [str(number) for number in range(len(texts))]


def test_a_value_that_its_column_cannot_hold_is_a_reject(tmp_path):
    rejects = io.BytesIO()
    report = write(
        tmp_path / "rows.parquet",
        [json.dumps({"count": 2**63}), '{"total": 0.125}', '{"day": "2026-02-30"}', FULL],
        rejects=rejects,
    )
    assert (report["written"], report["faults"]) == (1, {"/count": 1, "/day": 1, "/total": 1})
    assert [reject["kind"] for reject in read_lines(rejects.getvalue())] == ["invalid"] * 3


@pytest.mark.parametrize(
    ("schema", "text", "value"), [(list[int], '["1"]', [1]), (dict[str, int], '{"a": 1}', '{"a": 1}')]
)
def test_a_value_without_fields_of_its_own(schema, text, value, tmp_path):
    write(tmp_path / "rows.parquet", [text], schema)
    assert parquet.read_table(tmp_path / "rows.parquet")["value"].to_pylist() == [value]


def test_only_the_rows_can_be_parquet(tmp_path):
    with pytest.raises(Error, match="promises parquet"):
        write(tmp_path / "rows.parquet", [], rejects=tmp_path / "bad.parquet")
    with pytest.raises(Error, match="promises parquet"):
        write(tmp_path / "rows.parquet.gz", [])


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_disk(tmp_path):
    (tmp_path / "full.parquet").symlink_to("/dev/full")
    (tmp_path / "rows.parquet").write_text("old")
    with pytest.raises(OSError, match="No space"):
        write(tmp_path / "full.parquet", [FULL])
    with pytest.raises(OSError, match="No space"):
        write(tmp_path / "rows.parquet", [FULL, "No."], rejects="/dev/full")
    assert (tmp_path / "rows.parquet").read_text() == "old"


def table_of(schema, texts, path):
    lines = as_lines(openai(str(at), Said(text)) for at, text in enumerate(texts))
    coerce_results(io.BytesIO(lines), path / "rows.parquet", schema)
    return parquet.read_table(path / "rows.parquet")


class Cat(BaseModel):
    kind: Literal["cat"]
    lives: int
    size: int = 1


class Dog(BaseModel):
    kind: Literal["dog"]
    born: datetime.date
    size: str = "big"
    friend: "Cat | Dog | None" = None


@pytest.mark.parametrize(
    "wanted",
    [Cat | Dog, Annotated[Cat | Dog, Field(discriminator="kind")], TypeAdapter(Cat | Dog).json_schema()],
    ids=range(3),
)
def test_a_tagged_union_is_one_struct(wanted, tmp_path):
    table = table_of(
        wanted, ['{"kind": "cat", "lives": 9}', '{"kind": "dog", "born": "2020-01-02"}'], tmp_path
    )
    assert table.column_names == ["custom_id", "kind", "lives", "size", "born", "friend", "extra"]
    assert table.select(["kind", "lives", "size", "born"]).to_pydict() == {
        "kind": ["cat", "dog"], "lives": [9, None], "size": ["1", '"big"'], "born": [None, datetime.date(2020, 1, 2)],
    }  # fmt: skip


@pytest.mark.parametrize(
    ("schema", "text"),
    [
        ({"type": "number"}, "-1e400"),
        ({"type": "string", "format": "date"}, '"0000-01-01"'),
        ({"type": "string", "format": "date-time"}, '"0001-01-01T00:00:00+01:00"'),
        ({"type": "string", "format": "date-time"}, '"9999-12-31T23:00:00-05:00"'),
    ],
)
def test_what_a_reader_could_not_read_is_no_row(schema, text, tmp_path):
    assert table_of({"type": "array", "items": schema}, [f"[{text}]", "[]"], tmp_path)[
        "custom_id"
    ].to_pylist() == ["1"]


def test_names_differ_by_more_than_case(tmp_path):
    record = lambda *names: {"type": "object", "properties": {name: {} for name in names}}  # noqa: E731
    assert table_of(record("Extra"), [], tmp_path).column_names == ["custom_id", "Extra", "extra_"]
    for schema in (record("Custom_ID"), {"type": "array", "items": record("id", "ID")}):
        with pytest.raises(Error, match="differ only in letter case"):
            table_of(schema, [], tmp_path)


def test_row_groups_are_sized_by_their_cells(tmp_path, monkeypatch):
    monkeypatch.setattr(_parquet, "_GROUP_CELLS", 12)
    assert table_of(Line, [f'{{"qty": {n}}}' for n in range(10)], tmp_path)["qty"].to_pylist() == list(
        range(10)
    )
    assert parquet.read_metadata(tmp_path / "rows.parquet").num_row_groups == 3


def test_statuses(tmp_path):
    lines = as_lines([failed(7, 500)]) + json.dumps(failed("\ud800", 400)).encode()
    coerce_results(io.BytesIO(lines), io.BytesIO(), Line, status=tmp_path / "ids.parquet")
    assert polars.read_parquet(tmp_path / "ids.parquet").rows() == [
        (id, "provider_error", code, 1, False, None, 0, 0)
        for id, code in [("7", "500"), ('"\\ud800"', "400")]
    ]


def test_the_manuals_statements(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    manual = (Path(__file__).parents[2] / "docs/bulk.md").read_text(encoding="utf-8")
    to_requests, joined = re.findall(r"```sql\n(.*?)```", manual, re.DOTALL)
    database = duckdb.connect()
    database.sql("CREATE TABLE reviews AS FROM (VALUES (1, 'Late'), (2, 'Great')) AS _(id, text)")
    database.sql(to_requests)
    assert read_lines(Path("requests.jsonl"))[1] == {
        "key": "r-2",
        "request": {"contents": [{"parts": [{"text": "Rate: Great"}]}]},
    }
    schema, results = (
        {"type": "object", "properties": {"stars": {"type": "integer"}}},
        as_lines([openai("r-2", Said('{"stars": 5}'))]),
    )
    coerce_results(
        io.BytesIO(results), "ratings.parquet", schema, requests="requests.jsonl", status="status.parquet"
    )
    assert sorted(database.sql(joined).fetchall()) == [(1, "Late", None, "missing"), (2, "Great", 5, "ok")]
