import codecs
import logging

import pytest

from fastcoerce import merge_script_output
from support.helpers import field_cases

STANDARD = ("stdout", "stderr", "exit_code")


def fields(stdout, **options):
    return {
        key: value for key, value in merge_script_output(stdout, **options).items() if key not in STANDARD
    }


@pytest.mark.parametrize("case", field_cases("stdout") + field_cases("stdout", "messy.jsonl"))
def test_field_cases(case):
    merged = merge_script_output(case["stdout"], "note", 3, last_line=case["mode"] == "last_line")
    assert merged == {"stdout": case["stdout"], "stderr": "note", "exit_code": 3} | case["expect"]


@pytest.mark.parametrize(
    "stdout", ["", "[1]", "12", '"text"', "done", '{"a": 1', 'log\n{"a": 1}', '\x1b[0m{"a": 1}']
)
def test_what_is_not_one_object_merges_nothing(stdout):
    assert fields(stdout) == {}


@pytest.mark.parametrize("codec", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_bytes_with_a_byte_order_mark(codec):
    text = '{\r\n"route": "pl\xe4n \U0001f600"}\r\n'
    merged = merge_script_output(("\ufeff" + text).encode(codec), "\ufeffoops".encode(codec))
    assert merged == {"stdout": text, "stderr": "oops", "exit_code": 0, "route": "pl\xe4n \U0001f600"}


@pytest.mark.parametrize("text", ["a\0b.txt\0", "1\0", "\0\0\0x", "caf\xe9"])
def test_bytes_without_one_are_utf_8(text):
    assert merge_script_output(text.encode())["stdout"] == text


def test_bytes_in_another_encoding_stay_bytes(caplog):
    stdout = '{"name": "caf\xe9"}'.encode("cp1252")
    assert merge_script_output(stdout, last_line=True) == {"stdout": stdout, "stderr": "", "exit_code": 0}
    assert "neither UTF-8 nor UTF-16" in caplog.text


@pytest.mark.parametrize(
    ("stdout", "expected"),
    [
        ('building\r\n{"a": 1}\r\n\r\n', {"a": 1}),
        ('{"a": 1}\n{"a": 2}\n', {"a": 2}),
        ('log\n\x1b[1;32m{"a": 1}\x1b(B\x1b[m\n\x1b[?25h\n', {"a": 1}),
        ('log\n\x1b]8;;file:///x\x1b\\{"a": 1}', {"a": 1}),
        ('log\n{"a": "one\u2028two\x85three"}', {"a": "one\u2028two\x85three"}),
        ('log\n{"a": "\\u001b[31m"}', {"a": "\x1b[31m"}),
        (b'caf\xe9\n{"a": 1}\n', {"a": 1}),
        (codecs.BOM_UTF16_LE + 'log\r\n{"a": 1}\r\n'.encode("utf-16-le"), {"a": 1}),
        ('{"a": 0}\nlog {\n{\n  "a": "}",\n\n  "b": {\n    "c": [1]\n  }\n}\n', {"a": "}", "b": {"c": [1]}}),
        ('\x1b[1;39m{\r\n  \x1b[34m"a"\x1b[0m: 1\r\n\x1b[1;39m}\x1b[0m\r\n', {"a": 1}),
        (b'caf\xe9\n{\n "a": 1\n}', {"a": 1}),
        ('[\n  {\n    "a": 1\n  }', {}),
        ('{\n  "b": {\n    "a": 1\n  }', {}),
        ('log {\n  "a": 1\n}', {}),
        ('{"a": 1}\ndone\n', {}),
        ('50%\r{"a": 1}', {}),
        ('[\n{"a": 1}\n]', {}),
        ('[\n{"a": 1}', {}),
        ('[{"a": 1},\n{"a": 2}\n', {}),
        ('{"rows": [1,\n2,\n{"a": 2}', {}),
        ('{"b":\n{"a": 2}', {}),
        ('{"a": 1},\n{"a": 2}', {}),
        ('Done [3 of 3], as asked,\n{"a": 1}', {"a": 1}),
        ('[INFO] result for "x":\n{\n"a": 1\n}', {"a": 1}),
    ],
)
def test_last_line(stdout, expected):
    assert fields(stdout, last_line=True) == expected


@pytest.mark.parametrize(
    ("shadow", "real", "exit_code"), [(True, 0, 9), (False, 0, 0), (True, 1, 1), (True, -15, -15)]
)
def test_a_field_with_a_standard_name_never_hides_a_failure(shadow, real, exit_code, caplog):
    caplog.set_level(logging.DEBUG, "fastcoerce")
    merged = merge_script_output('{"exit_code": 9, "a": 1}', exit_code=real, shadow=shadow)
    assert (merged["exit_code"], merged["a"]) == (exit_code, 1)
    assert [record.levelname for record in caplog.records] == ["DEBUG"]
    assert "'exit_code'" in caplog.text


def test_output_must_be_text_or_bytes():
    with pytest.raises(TypeError, match="stdout must be str or bytes, not NoneType"):
        merge_script_output(None)


def test_max_size():
    assert (fields('{"a": 1}', max_size=8), fields('{"a": 1}', max_size=7)) == ({"a": 1}, {})


@pytest.mark.parametrize(("real", "stderr"), [("", "printed"), ("disk full", "disk full")])
def test_what_a_script_said_on_stderr_is_never_replaced(real, stderr):
    merged = merge_script_output('{"stdout": "own", "stderr": "printed"}', real)
    assert merged == {"stdout": "own", "stderr": stderr, "exit_code": 0}
