"""In a bulk job a class judges every row, and the row is its instance."""

import io
import re
import threading
from datetime import date, datetime
from decimal import Decimal
from typing import Annotated

import pytest
from pydantic import (
    AfterValidator,
    BaseModel,
    Field,
    HttpUrl,
    NaiveDatetime,
    computed_field,
    create_model,
    field_serializer,
)

from fastcoerce import Parser
from fastcoerce.bulk import coerce_column, coerce_lines, coerce_results
from support.batches import as_lines, openai, read_lines, request
from support.providers import Said


class Order(BaseModel):
    total: Decimal = Field(gt=0, decimal_places=2, alias="Total")
    code: Annotated[str, AfterValidator(str.upper)] = "none"
    day: date | None = None

    @computed_field
    @property
    def is_large(self) -> bool:
        return self.total > 100

    @field_serializer("day")
    def as_weekday(self, day):
        return day and day.isoweekday()


def run(wanted, *replies, destination=None, **options):
    rows, rejects, retry = io.BytesIO(), io.BytesIO(), io.BytesIO()
    results = as_lines(openai(str(id), Said(reply)) for id, reply in enumerate(replies))
    requests = io.BytesIO(as_lines(request(str(id)) for id in range(len(replies))))
    coerce_results(
        io.BytesIO(results),
        destination or rows,
        wanted,
        rejects=rejects,
        requests=requests,
        retry=retry,
        **options,
    )
    return [read_lines(file.getvalue()) for file in (rows, rejects, retry)]


def test_a_row_is_the_instance_as_json():
    rows, rejects, _ = run(
        Order, '{"Total": 19.90, "code": "a", "day": "2026-01-05"}', '{"Total": -5}', '{"Total": "-5.5"}'
    )
    assert rows == [{"custom_id": "0", "Total": "19.90", "code": "A", "day": 1, "is_large": False}]
    assert [reject["kind"] for reject in rejects] == ["invalid"] * 2


def test_a_column_has_its_types_and_keeps_what_the_class_ignores():
    table = pytest.importorskip("pyarrow").table(
        coerce_column(['Sure: {"Total": 19.9, "day": "2026-01-05", "x": [1]}'], Order)
    )
    [row] = table.to_pylist()
    assert row["value"] == {"Total": Decimal("19.90"), "code": "none", "day": "1", "is_large": False}
    assert row["extra"] == '{"/x": [1]}'


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        (datetime, "2026-03-01T09:30:00"),
        (HttpUrl, "https://example.com/wiki/K\xf6ln"),
        (Annotated[str, Field(pattern=re.compile(r"^[a-z[\]]+$"))], "rows[]"),
    ],
)
def test_what_the_class_accepts_is_a_row(kind, text):
    rows, _, retry = run(create_model("Row", it=(kind, ...)), f'{{"it": "{text}"}}')
    assert (len(rows), retry) == (1, [])


def test_a_time_without_a_zone_is_never_taken_for_utc(tmp_path):
    parquet, path, reply = (
        pytest.importorskip("pyarrow.parquet"),
        tmp_path / "rows.parquet",
        '{"at": "2026-03-01T09:30:00"}',
    )
    _, [reject], retry = run(create_model("Row", at=(datetime, ...)), reply, destination=path)
    assert ("with a time zone" in reject["error"], retry) == (True, [])
    run(create_model("Row", at=(NaiveDatetime, ...)), reply, destination=path)
    assert parquet.read_table(path)["at"].to_pylist() == [datetime(2026, 3, 1, 9, 30)]


def test_a_parser_brings_its_own_options():
    parser = Parser({"properties": {"n": {"type": "integer"}}}, extra="refuse", reasoning_open=True)
    _, rejects, _ = run(parser, '</think>{"n": 1}', '{"n": 1}', '</think>{"n": 1, "m": 2}')
    assert [reject["kind"] for reject in rejects] == ["truncated", "invalid"]
    with pytest.raises(TypeError, match="its own `lenient`"):
        run(parser, lenient=())


JOBS = [
    lambda kind, texts: coerce_column(texts, kind, jobs=4),
    lambda kind, texts: coerce_lines(
        io.BytesIO(as_lines(texts)), io.BytesIO(), kind, rejects=io.BytesIO(), jobs=4
    ),
    lambda kind, texts: run(kind, *texts, jobs=4),
]


@pytest.mark.parametrize("job", JOBS)
@pytest.mark.parametrize("error", [ZeroDivisionError, KeyboardInterrupt])
def test_a_validators_own_exception_stops_the_job(job, error):
    seen = []

    def check(n):
        seen.append(n)
        if n == 2:
            raise error
        return n

    with pytest.raises(error):
        job(Annotated[int, AfterValidator(check)], ["1", "2", "3"])
    assert seen == [1, 2]


@pytest.mark.parametrize("job", JOBS)
def test_validators_run_on_the_callers_thread(job):
    threads = set()
    job(
        Annotated[str, AfterValidator(lambda text: threads.add(threading.get_ident()) or text)],
        ["a" * 60] * 20_000,
    )
    assert threads == {threading.get_ident()}
