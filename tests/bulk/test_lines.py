"""`coerce_lines` and `render_lines`: every line comes out once, whatever the file is like."""

import bz2
import contextlib
import errno
import gzip
import io
import json
import lzma
import os
import queue
import re
import sys
import threading
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fastcoerce import Coercer, CoercionError, Error, Params, TemplateError
from fastcoerce.bulk import Summary, coerce_lines, render_lines
from support.helpers import assert_same, run_script
from support.schemas import array_of, record
from support.strategies import DOCUMENTS, damaged_documents

COUNT = Coercer(record(n={"type": "integer"}) | {"required": ["n"]})
LINES = '{"n": "1", "s": "caf\xe9 \U0001f600\u2028"}\n{"n": 2}\n{"n": "x"}\n{"n": 4}\n'
MANY = "".join(f'{{"n": "{n}", "pad": "{n * 7919:040x}"}}\n' for n in range(40_000)).encode()


class Pieces(io.RawIOBase):
    """Gives its bytes in reads of the given sizes, over and over."""

    def __init__(self, data, sizes):
        self.data, self.sizes = io.BytesIO(data), list(sizes)

    def read(self, size):
        self.sizes.append(self.sizes.pop(0))
        return self.data.read(min(size, self.sizes[0]))


def rows_of(file):
    assert file.getvalue()[-1:] in (b"", b"\n")
    return [json.loads(line) for line in file.getvalue().split(b"\n")[:-1]]


def run(data, work=COUNT, function=coerce_lines, **options):
    rows, rejects = io.BytesIO(), io.BytesIO()
    source = (
        io.BytesIO(data.encode() if isinstance(data, str) else data)
        if isinstance(data, str | bytes)
        else data
    )
    summary = function(source, rows, work, rejects=rejects, **options)
    rows, rejects = rows_of(rows), rows_of(rejects)
    assert summary[:3] == (len(rows) + len(rejects), len(rows), len(rejects))
    return rows, rejects


def test_paths_and_the_summary(tmp_path):
    (tmp_path / "in").write_text(LINES, "utf-8")
    seen = []
    summary = coerce_lines(
        tmp_path / "in", str(tmp_path / "out"), COUNT, rejects=tmp_path / "bad", progress=seen.append
    )
    assert summary == seen[-1] == Summary(rows=4, written=3, rejected=1, changed=1)
    assert (tmp_path / "out").read_text("utf-8") == LINES.replace('"1"', "1").replace('{"n": "x"}\n', "")
    [reject] = map(json.loads, (tmp_path / "bad").read_bytes().splitlines())
    assert (list(reject), reject["line"], reject["text"]) == (
        ["line", "kind", "error", "text"],
        3,
        '{"n": "x"}',
    )
    assert "/n" in reject["error"]


def test_compact_rows_and_a_gzip_output(tmp_path):
    coerce_lines(io.BytesIO(b'{"n": "1", "x": [1.50, 1e2]}'), tmp_path / "out.gz", COUNT, compact=True)
    assert gzip.decompress((tmp_path / "out.gz").read_bytes()) == b'{"n":1,"x":[1.50,1e2]}\n'


def test_from_extract_and_keep():
    lines = [
        {"id": "a", "text": 'Sure:\n```json\n{"n": "1"}\n```', "call": '{"n": 9}'},
        {"id": 2, "text": None, "call": "{'n': 2}"},
        {"id": 3, "call": {"n": "3"}},
        {"id": 4, "text": '{"n": 4'},
        {"id": 5},
        {"id": 6, "text": '{"n": 6, "id": 0}'},
        {"text": '{"n": 7}'},
    ]
    rows, rejects = run(
        "\n".join(map(json.dumps, lines)), paths=["text", "call"], extract=True, keep={"id": "id"}
    )
    assert_same(rows, [{"id": "a", "n": 1}, {"id": 2, "n": 2}, {"id": 3, "n": 3}])
    causes = ["cut off", "no value at text or call", 'a field "id" already', "no value at id"]
    assert [cause in it["error"] for cause, it in zip(causes, rejects, strict=True)] == [True] * 4


def test_without_rejects_the_first_bad_line_raises():
    rows = io.BytesIO()
    with pytest.raises(CoercionError, match="line 3") as caught:
        coerce_lines(io.BytesIO(LINES.encode()), rows, COUNT)
    assert (len(rows_of(rows)), caught.value.summary.written, caught.value.line) == (2, 2, 2)
    with pytest.raises(TemplateError, match="line 2"):
        render_lines(io.BytesIO(b'{"a": 1}\n{"b": 1}'), io.BytesIO(), {"a": "${item.a}"})


def test_render_reads_the_context_and_never_scans_a_line():
    params = {"id": "${__index__}", "q": "/?q=${row.q | url}", "raw": "${row.q}", "k": "${out.k[-1]}"}
    rows, _ = run(
        '\n{"q": "${out} &"}\n', params, render_lines, alias="row", context={"out": '{"k": [1, 2]}'}
    )
    assert rows == [{"id": 0, "q": "/?q=%24%7Bout%7D%20%26", "raw": "${out} &", "k": 2}]


SAVED = {
    "BOM": LINES.encode("utf-8-sig"),
    "CRLF": LINES.replace("\n", "\r\n").encode(),
    "CR": LINES.replace("\n", "\r").encode(),
    "no last newline": LINES.rstrip().encode(),
    "blank lines at the end": (LINES + "\n \t\r\n").encode(),
    **{
        codec: LINES.replace("\n", "\r\n").encode(codec)
        for codec in ("utf-16", "utf-16-be", "utf-16-le", "utf-32")
    },
    "gzip": gzip.compress(LINES.encode()),
    "gzip members": gzip.compress(LINES.encode()[:9])
    + gzip.compress(b"")
    + gzip.compress(LINES.encode()[9:]),
    "gzip of UTF-16": gzip.compress(LINES.encode("utf-16")),
}


@pytest.mark.parametrize("size", [1, 3, 1 << 20])
@pytest.mark.parametrize("name", SAVED)
def test_files_as_people_save_them(name, size):
    assert run(Pieces(SAVED[name], [size])) == run(LINES)


@pytest.mark.parametrize("data", [b"", b"\n\n", b"\xef\xbb\xbf", gzip.compress(b"", mtime=0)])
def test_empty_files(data):
    assert run(data) == ([], [])


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (json.dumps([{"n": 1}] * 500).encode(), "one JSON array"),
        (json.dumps([{"n": 1}] * 500, indent=2).encode(), "one JSON array"),
        (json.dumps({"n": 1, "rows": [1, 2]}, indent=2).encode(), "indented"),
        (bz2.compress(MANY[:999]), "bz2"),
        (lzma.compress(MANY[:999]), "xz"),
        (b"\x28\xb5\x2f\xfd" + bytes(99), "zst"),
        (b"PK\x03\x04" + bytes(99), "zip"),
        (b"PAR1" + bytes(99), "parquet"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "png"),
        (bytes(range(1, 256)), "binary"),
    ],
    ids=range(10),
)
def test_another_kind_of_file_gets_one_message(data, cause):
    rows, rejects = io.BytesIO(), io.BytesIO()
    with pytest.raises(Error, match="not JSON Lines") as caught:
        coerce_lines(io.BytesIO(data), rows, COUNT, rejects=rejects)
    caught.match(cause)
    assert rows.getvalue() == rejects.getvalue() == b""


@pytest.mark.parametrize("first", ['{"n": [1,', "{", "a heading", '[{"n": 1}]'])
def test_a_bad_first_line_is_only_a_reject(first):
    rows, [reject] = run(first + '\n{"n": 2}\n')
    assert (rows, reject["line"], reject["text"]) == ([{"n": 2}], 1, first)


def test_stray_bytes_are_kept_in_the_reject():
    rows, [reject] = run(b'{"n": 1}\n{"n": 2, "s": "caf\xe9"}\n{"n": 3}')
    assert (len(rows), reject["text"].encode(errors="surrogateescape")) == (2, b'{"n": 2, "s": "caf\xe9"}')
    assert "UTF-8" in reject["error"]


@pytest.mark.parametrize("length", [100, 3_000_000])
def test_a_line_over_max_size_is_a_whole_reject(length):
    long = json.dumps({"n": 2, "s": "\xe9" * length}, ensure_ascii=False)
    rows, [reject] = run(f'{{"n": 1}}\r\n{long}\r\n{{"n": 3}}', max_size=50)
    assert (rows, reject["line"], reject["text"] == long) == ([{"n": 1}, {"n": 3}], 2, True)
    assert "max_size" in reject["error"]
    assert len(run(long, max_size=len(long))[0]) == 1


@pytest.mark.parametrize("jobs", [1, 3])
def test_a_cut_off_gzip_saves_every_whole_line(jobs):
    packed, rows, rejects = gzip.compress(MANY), io.BytesIO(), io.BytesIO()
    with pytest.raises(Error, match=r"gzip data is cut off; stopped after line [\d,]+") as caught:
        coerce_lines(io.BytesIO(packed[: len(packed) // 2]), rows, COUNT, rejects=rejects, jobs=jobs)
    written = caught.value.summary.written
    assert written > 15_000
    assert [it["n"] for it in rows_of(rows)] == list(range(written))
    assert all(MANY.split(b"\n")[written].startswith(it["text"].encode()) for it in rows_of(rejects))


def test_a_gzip_with_a_wrong_checksum():
    with pytest.raises(Error, match="damaged"):
        run(gzip.compress(LINES.encode())[:-8] + bytes(8))


@pytest.mark.parametrize("jobs", [1, 3])
def test_a_file_object_that_is_full_says_how_far(jobs):
    class Small(io.BytesIO):
        def write(self, data):
            if self.tell() >= 700_001:
                raise OSError(errno.ENOSPC, "No space left on device")
            return super().write(data[: 700_001 - self.tell()])

    rows = Small()
    with pytest.raises(OSError, match="No space") as caught:
        coerce_lines(io.BytesIO(MANY), rows, COUNT, jobs=jobs)
    assert rows.getvalue().count(b"\n") == caught.value.summary.written == caught.value.line > 9000


def test_an_error_from_progress_stops_the_job():
    def interrupt(_):
        raise KeyboardInterrupt

    rows = io.BytesIO()
    with pytest.raises(KeyboardInterrupt) as caught:
        coerce_lines(io.BytesIO(MANY), rows, COUNT, progress=interrupt, jobs=2)
    assert 0 < len(rows_of(rows)) == caught.value.summary.written < 40_000


def test_an_output_that_is_an_input_is_refused(tmp_path):
    source = tmp_path / "in"
    source.write_bytes(b'{"n": 1}\n')
    os.link(source, tmp_path / "link")
    for rows, rejects in [("in", "bad"), ("link", "bad"), ("out", "in"), ("out", "out")]:
        with pytest.raises(Error, match="is also"):
            coerce_lines(source, tmp_path / rows, COUNT, rejects=tmp_path / rejects)
    assert source.read_bytes() == b'{"n": 1}\n'


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"jobs": 0}, ValueError),
        ({"jobs": 1.5}, TypeError),
        ({"paths": [1]}, TypeError),
        ({"keep": {"a": 1}}, TypeError),
        ({"rejects": io.StringIO()}, TypeError),
    ],
)
def test_wrong_arguments(options, error):
    with pytest.raises(error):
        coerce_lines(io.BytesIO(), io.BytesIO(), COUNT, **options)


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_pipe_that_is_still_being_written(jobs):
    written = queue.Queue()

    class Rows:
        def write(self, data):
            written.put(bytes(data))

    reading, writing = os.pipe()
    with open(reading, "rb") as source:
        worker = threading.Thread(target=coerce_lines, args=(source, Rows(), COUNT), kwargs={"jobs": jobs})
        worker.start()
        with open(writing, "wb", buffering=0) as pipe:
            for n in range(3):
                pipe.write(b'{"n": "%d"}\n' % n)
                assert written.get(timeout=30) == b'{"n": %d}\n' % n
        worker.join()


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_memory_does_not_grow_with_the_file():
    script = """
        import io, os, re
        from fastcoerce.bulk import render_lines
        class Long:
            block, left = io.BytesIO((b'{"s": "%s"}\\n' % (b"x" * 990)) * 1000), 200
            def read(self, size):
                if self.block.tell() == 1_000_000 and self.left > 1:
                    self.left -= 1
                    self.block.seek(0)
                return self.block.read(size)
        rows = render_lines(Long(), os.devnull, {"a": "${item.s}"}, jobs=4).written
        print(rows, re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
    """
    rows, kilobytes = map(int, run_script(script).split())
    assert rows == 200_000
    assert kilobytes < 80_000


def test_the_bytes_do_not_depend_on_jobs():
    def output(jobs):
        rows, rejects = io.BytesIO(), io.BytesIO()
        coerce_lines(
            io.BytesIO(MANY.replace(b'7", "pad', b'x", "pad')), rows, COUNT, rejects=rejects, jobs=jobs
        )
        return rows.getvalue(), rejects.getvalue()

    first = output(1)
    assert [it.count(b"\n") for it in first] == [36_000, 4000]
    assert output(2) == output(7) == first


VALUES = st.sampled_from(
    [1, "2", "x", 2.5, None, "[3]", ["4", 5], "\xe9\U0001f600", {"k": "v"}, '{"k": [1]}']
)
RECORDS = st.dictionaries(st.sampled_from("abc"), VALUES)
REPLIES = st.builds(
    lambda frame, text, cut: frame.format(text[:cut]),
    st.sampled_from(["{}", "See [1]: {} Done.", "```json\n{}\n```", "{0} or {0}"]),
    RECORDS.map(json.dumps) | RECORDS.map(repr),
    st.sampled_from([None, None, None, -1]),
)


def is_one_plain_line(text):
    """A line keeps digits that Python's floats lose, so those lines have no twin among Python's values."""
    lossy = []
    with contextlib.suppress(ValueError):
        json.loads(
            text,
            parse_float=lambda it: lossy.append(
                Decimal(it) != Decimal(repr(float(it))) or abs(float(it)) > 2**53
            ),
        )
    return text and text == text.strip() and not any(lossy) and not re.search("\ufeff|NaN|Infinity", text)


@st.composite
def any_line(draw):
    text = draw(st.one_of(RECORDS.map(json.dumps), REPLIES.map(json.dumps), DOCUMENTS, damaged_documents()))
    text = re.sub("[\r\n]", " ", text).encode(errors="replace").decode().strip()
    return text if is_one_plain_line(text) else "{}"


ANY_LINES = st.lists(any_line(), max_size=8)
READS = st.lists(st.integers(1, 300), min_size=1, max_size=4)
MIXED = Coercer(record(a={"type": "integer"}, b=array_of({"type": "number"})))
PARAMS = Params(
    {
        "a": "${item.a ?? 0}",
        "text": "${__index__}: ${item.b ?? item} ${item.c.k ?? 1 | url}",
        "all": ["${item}"],
    }
)


def something_in(line):
    """Its value, unless that is blank or null, which is no row."""
    value = json.loads(line)
    if value is None or (isinstance(value, str) and value.strip() in ("", "null")):
        raise ValueError("no value")
    return value


def check_row_by_row(lines, sizes, one, work, function, **options):
    lines, expected, refused = ["{}", *lines], [], []
    for index, line in enumerate(lines):
        try:
            expected.append(one(line, index))
        except (ValueError, Error):
            refused.append((index + 1, line))
    rows, rejects = run(Pieces("\n".join(lines).encode(), sizes), work, function, **options)
    assert [(it["line"], it["text"]) for it in rejects] == refused
    assert_same(rows, expected)


@settings(max_examples=150)
@given(ANY_LINES, READS, st.integers(1, 3))
def test_coerce_lines_is_coercer_row_by_row(lines, sizes, jobs):
    check_row_by_row(
        lines,
        sizes,
        lambda line, _: MIXED.coerce(line if line[0] == "{" else something_in(line)),
        MIXED,
        coerce_lines,
        jobs=jobs,
    )


@settings(max_examples=150)
@given(st.lists(REPLIES.map(lambda reply: json.dumps({"r": reply})), max_size=8), READS, st.integers(1, 3))
def test_coerce_lines_is_extract_row_by_row(lines, sizes, jobs):
    check_row_by_row(
        lines,
        sizes,
        lambda line, _: MIXED.extract(json.loads(line).get("r", "")),
        MIXED,
        coerce_lines,
        jobs=jobs,
        paths=["r"],
        extract=True,
    )


@settings(max_examples=150)
@given(ANY_LINES, READS, st.integers(1, 3))
def test_render_lines_is_params_row_by_row(lines, sizes, jobs):
    def one(line, index):
        return PARAMS.resolve_batch("{}\n" * index + line, {}, lines=True)[-1]

    check_row_by_row(lines, sizes, one, PARAMS, render_lines, jobs=jobs)
