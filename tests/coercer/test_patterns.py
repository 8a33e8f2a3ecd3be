"""A pattern means what it does in JavaScript, and its work is bounded."""

import pytest

from fastcoerce import Coercer, SchemaError


def matches(pattern, text):
    return Coercer({"type": "string", "pattern": pattern}).explain(text).ok


@pytest.mark.parametrize(
    ("pattern", "matching", "other"),
    [
        (r"^[\w-+]+$", "a-+", "\xe9"),
        (r"^[+-\d]+$", "+-1", ","),
        (r"^[a-c-e]$", "-", "d"),
        (r"^[^\W_]+$", "a1", "_"),
        (r"^[a&&b~~[]+$", "&~[", "c"),
        (r"^\_\@\/\-$", "_@/-", "\\_"),
        (r"^a{b}]{$", "a{b}]{", "a"),
        (r"^[^]$", "\n", ""),
        (r"^(a|[])$", "a", ""),
        (r"^.$", "\U0001f600", "\u2028"),
        (r"^\s$", "\ufeff", "\x85"),
        (r"^\cJ\0[\b]\x41\u{1F600}$", "\n\0\bA\U0001f600", "A"),
        (r"^\uD83D\uDE00+$", "\U0001f600" * 2, "a"),
        (r"^[\u0020-\uDFFF]$", "\ud7ff", "\ue000"),
        (r"\bcat\b", "\xe9cat\xe9", "cats"),
        (r"\Bat", "cat", "\xe9at"),
        (r"^(?<a>\d)\k<a>\1$", "111", "112"),
        (r"^(')?a\1(?<q>b)?\k<q>$", "a", "'a"),
        # Other dialects are the engine's to read.
        (r"(?i)\Aab\z", "AB", "abc"),
        (r"^[[:alpha:]]{,2}$", "ab", "abc"),
    ],
    ids=ascii,
)
def test_meaning(pattern, matching, other):
    assert (matches(pattern, matching), matches(pattern, other)) == (True, False)


def test_a_bad_pattern_is_shown_as_it_was_written():
    with pytest.raises(SchemaError, match=r'"\^\[9-0\]\.\{2\}"'):
        Coercer({"pattern": "^[9-0].{2}"})


@pytest.mark.parametrize("pattern", [r"(?=.*\d).{8,}", r"^(?:(?!.*x).)*$", r"^a|(?=.*1)"])
def test_a_look_around_that_is_tried_everywhere_has_a_limit(pattern):
    assert matches(pattern, "b" * 9_999 + "1" if "x" not in pattern else "b" * 500)
    [fault] = Coercer({"pattern": pattern}).explain("b" * 1_000_000).errors
    assert "at most 10000 characters" in fault.message


@pytest.mark.parametrize("pattern", [r"^(?!\s*$)(?=.*b).+", r"(?i)^(?=.*B)", r"b(?!c)", r"\bb"])
def test_any_other_has_none(pattern):
    assert matches(pattern, "b" * 200_000)
