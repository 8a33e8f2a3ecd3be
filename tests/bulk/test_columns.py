"""`coerce_column`, with the real libraries. `make test-dataframes` installs them."""

import datetime
import gc
import json
from decimal import Decimal

import pydantic
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fastcoerce import Coercer, CoercionError
from fastcoerce.bulk import coerce_column
from support.schemas import any_of, array_of, record

pa, pl, pd, duckdb = map(pytest.importorskip, ["pyarrow", "polars", "pandas", "duckdb"])

LABEL = Coercer(record(n={"type": "integer"}, tags=array_of({"type": "string"})))
TEXTS = ['{"n": "1", "tags": "[\\"caf\xe9\\"]"}', None, '{"n": "x"}', '{"n": 4}']
VALUES = [{"n": 1, "tags": ["caf\xe9"]}, None, None, {"n": 4, "tags": None}]
PADDED = ["{}"] * 9 + TEXTS + ["{}"]
COLUMNS = {
    "list": lambda: TEXTS,
    **{
        str(kind): lambda kind=kind: pa.array(TEXTS, kind)
        for kind in (pa.string(), pa.large_string(), pa.string_view())
    },
    **{
        f"sliced {kind}": lambda kind=kind: pa.array(PADDED, kind)[9:13]
        for kind in (pa.string(), pa.large_string(), pa.string_view())
    },
    "chunked": lambda: pa.chunked_array([PADDED[:10], [], PADDED[10:]], pa.string())[9:13],
    "polars": lambda: pl.Series(PADDED)[9:13],
    "pandas": lambda: pd.Series(TEXTS),
    "pandas of objects": lambda: pd.Series(TEXTS, dtype=object),
}


def table_of(column, coercer=LABEL, **options):
    table = pa.table(coerce_column(column, coercer, **options))
    table.validate(full=True)
    return table


@pytest.mark.parametrize("name", COLUMNS)
def test_every_kind_of_column(name):
    table = table_of(COLUMNS[name]())
    assert table["value"].to_pylist() == VALUES
    assert [it and "/n" in it for it in table["error"].to_pylist()] == [None, None, True, None]


def test_every_library_reads_the_result(tmp_path):
    import pyarrow.parquet

    result = coerce_column(pa.array(TEXTS), LABEL)
    gc.collect()
    assert pl.DataFrame(result)["value"].to_list() == VALUES
    assert pd.DataFrame.from_arrow(result)["error"].notna().tolist() == [False, False, True, False]
    assert duckdb.sql("select sum(value.n), count(error) from result").fetchall() == [(5, 1)]
    pyarrow.parquet.write_table(pa.table(result), tmp_path / "labels.parquet")
    assert pyarrow.parquet.read_table(tmp_path / "labels.parquet")["value"].to_pylist() == VALUES


@pytest.mark.parametrize(
    ("schema", "text", "kind", "value"),
    [
        ({"type": "boolean"}, "true", pa.bool_(), True),
        ({"type": "number"}, "2", pa.float64(), 2.0),
        ({"type": "string"}, "007", pa.string(), "007"),
        ({"enum": ["a", "b"]}, "a", pa.string(), "a"),
        (any_of({"type": "integer"}, {"type": "null"}), "3", pa.int64(), 3),
        (array_of({"type": ["integer", "string"]}), '[1, "1"]', pa.list_(pa.string()), ["1", '"1"']),
        ({"type": "object"}, '{"a": 1.50}', pa.string(), '{"a": 1.50}'),
        (
            record(next={"$ref": "#"}),
            '{"next": {"next": {}}}',
            pa.struct({"next": pa.string()}),
            {"next": '{"next": {}}'},
        ),
    ],
)
def test_the_schema_types_the_column(schema, text, kind, value):
    table = table_of([text], Coercer(schema))
    assert (table["value"].type, table.to_pylist()) == (
        kind,
        [{"value": value, "error": None, "extra": None, "kind": None}],
    )
    assert table_of([], Coercer(schema)).schema == table.schema


@pytest.mark.parametrize(
    ("kind", "text"), [("integer", str(2**63)), ("number", str(2**53 + 1)), ("string", '"\\ud800"')]
)
def test_what_a_column_cannot_hold_is_the_rows_error(kind, text):
    [bad, good] = table_of([f'{{"a": {text}}}', "{}"], Coercer(record(a={"type": kind}))).to_pylist()
    assert (bad["value"], good) == (None, {"value": {"a": None}, "error": None, "extra": None, "kind": None})
    assert "/a" in bad["error"]
    assert "cannot be held" in bad["error"]


def test_keys_without_a_field_are_kept_by_their_pointers():
    coercer = Coercer(record(n={"type": "integer"}, rows=array_of(record(id={"type": "integer"}))))
    texts = [
        '{"n": 1, "a/b": 2.50, "rows": [{"id": 1}, {"id": 2, "note": {"k": []}}]}',
        '{"n": 1}',
        "{",
        None,
    ]
    extra = table_of(texts, coercer)["extra"].to_pylist()
    assert extra == ['{"/a~1b": 2.50, "/rows/1/note": {"k": []}}', None, None, None]


def test_a_missing_value_from_pandas_is_a_null_input():
    table = table_of([float("nan"), pd.NA, '{"n": 1}'])
    assert (table["value"].null_count, table["error"].null_count) == (2, 3)
    with pytest.raises(TypeError, match="got float"):
        table_of([1.5])


@pytest.mark.parametrize("column", [pa.array([1]), pa.table({"a": ["1"], "b": ["2"]}), [1], "text", None])
def test_what_is_no_column_of_strings(column):
    with pytest.raises(TypeError):
        coerce_column(column, LABEL)


def test_many_rows_keep_their_order():
    texts = pa.chunked_array(
        [[f'Here: {{"n": "{n}"}}' for n in range(at, at + 7000)] for at in range(0, 49_000, 7000)]
    )
    table = table_of(texts, extract=True, jobs=3)
    assert [it["n"] for it in table["value"].to_pylist()] == list(range(49_000))
    assert table.equals(table_of(texts, extract=True, jobs=1))


RECORDS = st.fixed_dictionaries(
    {
        "n": st.sampled_from([1, "2", "x", 2.5, -(2**63)]),
        "tags": st.sampled_from([[], ["\U0001f600"], '["a"]', 3]),
    }
)


@settings(max_examples=60)
@given(
    st.lists(
        st.builds(str.format, st.sampled_from(["{}", "So: {}."]), RECORDS.map(json.dumps) | RECORDS.map(repr))
    ),
    st.booleans(),
)
def test_a_column_is_coercer_row_by_row(texts, extract):
    def one(text):
        try:
            return LABEL.extract(text) if extract else LABEL.coerce(text)
        except CoercionError:
            return None

    table = table_of(pa.array(texts, pa.string_view()), extract=extract)
    assert table["value"].to_pylist() == [one(text) for text in texts]
    assert [it is None for it in table["error"].to_pylist()] == [one(text) is not None for text in texts]


def test_each_error_has_its_kind():
    assert table_of(['{"n": "x"}', '{"n', "", '{"n": 1}', None])["kind"].to_pylist() == [
        "invalid",
        "truncated",
        "no_value",
        None,
        None,
    ]


@pytest.mark.parametrize(
    "column",
    [
        lambda: pa.array(PADDED).dictionary_encode()[9:13],
        lambda: pl.Series(TEXTS, dtype=pl.Categorical),
        lambda: pd.Series(TEXTS, dtype="category"),
        lambda: pd.DataFrame({"reply": TEXTS}, index=pd.Index(list("abcd"), name="id")),
        lambda: pd.DataFrame({"reply": TEXTS}, index=[7, 3, 5, 9]),
    ],
)
def test_categories_and_frames_with_an_index(column):
    assert table_of(column())["value"].to_pylist() == VALUES


def test_an_array_that_was_taken_over_already_is_not_read():
    class Once:
        capsules = pa.array(TEXTS).__arrow_c_array__()

        def __arrow_c_array__(self, requested_schema=None):
            return self.capsules

    assert len(coerce_column(Once(), LABEL)) == 4
    with pytest.raises(ValueError, match="read already"):
        coerce_column(Once(), LABEL)


class Payment(pydantic.BaseModel):
    day: datetime.date | None = None
    at: datetime.datetime | None = None
    price: Decimal | None = pydantic.Field(None, decimal_places=2)
    rate: Decimal | None = None


def test_formats_type_the_column():
    texts = [
        '{"day": "1969-12-31", "at": "2024-01-01T02:00:00.5+02:00", "price": "1.50", "rate": 0.123456789012345678}',
        "{}",
    ]
    column = table_of(texts, Coercer(Payment, formats=True))["value"]
    types = {
        "day": pa.date32(),
        "at": pa.timestamp("us", "UTC"),
        "price": pa.decimal128(38, 2),
        "rate": pa.decimal128(38, 18),
    }
    at = datetime.datetime(2024, 1, 1, 0, 0, 0, 500_000, datetime.timezone.utc)
    first = {
        "day": datetime.date(1969, 12, 31),
        "at": at,
        "price": Decimal("1.5"),
        "rate": Decimal("0.123456789012345678"),
    }
    assert (column.type, column.to_pylist()) == (pa.struct(types), [first, dict.fromkeys(types)])


@pytest.mark.parametrize(
    "text",
    ['{"day": "2023-02-30"}', '{"price": 1.005}', '{"rate": 1e20}', '{"at": "2024-01-01T00:00:00.0000001Z"}'],
)
def test_what_such_a_column_would_round_is_an_error(text):
    assert table_of([text], Coercer(Payment, formats=True))["kind"].to_pylist() == ["invalid"]


def test_without_formats_a_decimal_is_its_digits():
    rows = table_of(['{"price": "1.50"}', '{"price": 1.50}'], Coercer(Payment))["value"].to_pylist()
    assert [row["price"] for row in rows] == ["1.50", "1.50"]


def test_the_manuals_way_to_pandas_keeps_the_index_and_a_large_integer_beside_a_null():
    frame = pd.DataFrame({"reply": ["{}", f'{{"n": {2**53 + 1}}}', "{}"]})[1:]
    cleaned = coerce_column(frame["reply"].tolist(), LABEL)
    frame = frame.join(
        pa.table(cleaned).flatten().to_pandas(types_mapper=pd.ArrowDtype).set_axis(frame.index)
    )
    assert frame["value.n"][1] == 2**53 + 1
