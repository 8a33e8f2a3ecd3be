"""Types validate their values, and convert by the rules and no others."""

import datetime
import math
import pickle
from types import SimpleNamespace

import pytest

from fastcoerce import CoercionError
from fastcoerce.pipelines import Compatibility, Registry, TypeValidationError

URL = "https://example.com/a"


@pytest.mark.parametrize(
    ("type", "valid", "invalid"),
    [
        ("void", [None], [0, ""]),
        ("bool", [True], [1, "true"]),
        ("INT", [1], [True, 1.0, "1"]),
        ("float", [1.5, 1], [True, "1.5"]),
        ("string", [""], [b""]),
        ("bytes", [b""], [""]),
        ("datetime", [datetime.datetime(2026, 1, 2)], ["2026-01-02", datetime.date(2026, 1, 2)]),
        (
            "url",
            [URL, "HTTP://[::1]:80", "http://b\xfccher.example."],
            [
                "not-a-url",
                "ftp://a.b",
                "https://",
                "http://:80",
                "http://a b",
                "http://a:x",
                "http://[",
                f"{URL}\n",
                None,
            ],
        ),
        ("Json", ["null", '{"a": 1}'], ["{", "", {}]),
        ("Entity", [{"text": "a"}, SimpleNamespace(text="a")], ["a", {"name": "a"}, {"text": 1}]),
        ("Vector", [[0.5, 1]], [["1"], [math.nan], [True], "12"]),
        (
            "GeoPoint",
            [{"lat": -90, "lon": 180}, SimpleNamespace(latitude=1, longitude=2), (1, 2)],
            [{"lat": 91, "lon": 0}, (0, 181), (math.nan, 0), {}],
        ),
        (
            "Image",
            [b"\x89PNG\r\n\x1a\n", b"\xff\xd8\xff\xe0", b"RIFF\0\0\0\0WEBP"],
            [b"%PDF-1.7", b"RIFF\0\0\0\0WAVE", b"BMW cars sold", "GIF89a"],
        ),
        ("Pdf", [b"%PDF-1.7"], [b"PDF", "%PDF-1.7"]),
        ("url[][]", [[], [[URL]]], [[URL], URL]),
        ("Url | Url[]", [URL, [URL]], ["x", ["x"]]),
        ("(int | void)[]", [[1, None]], [None]),
        (
            "{n: int, tags?: string[]}",
            [{"n": 1}, {"n": 1, "tags": [], "more": 1}],
            [{}, {"n": 1, "tags": [1]}, []],
        ),
        (
            "govurl",
            ["https://State.GOV:8443/a", "https://a.b.gov."],
            [
                "https://a.com/b.gov",
                "https://a.gov.com",
                "https://a.gov@b.com",
                "https://b.com\\@a.gov",
                "https://b.com#.gov",
                "https://agov",
            ],
        ),
        ("Person", [{"text": "a", "type": "person"}], [{"text": "a", "type": "place"}, {"text": "a"}]),
    ],
)
def test_values(registry, type, valid, invalid):
    for value in valid:
        registry.validate(value, type)
    for value in invalid:
        with pytest.raises(TypeValidationError):
            registry.validate(value, type)


def test_a_mismatch_says_where(registry):
    with pytest.raises(
        TypeValidationError, match=r"expected Url at links\[1\], got a value of type str"
    ) as caught:
        registry.validate({"links": [URL, "x"]}, "{links: url[]}")
    twin = pickle.loads(pickle.dumps(caught.value))
    assert (twin.field, twin.expected, twin.actual, twin.message) == (
        "links[1]",
        "{links: Url[]}",
        "dict",
        str(caught.value),
    )


@pytest.mark.parametrize(
    ("type", "words"),
    [
        ("Ulr", "did you mean 'Url'?"),
        ("Url[", "expected ']' at column 5, found the end"),
        ("", "expected a name"),
        ("Url Url", "expected the end"),
        ("{a: int, a: int}", "not there already"),
        ("(" * 5000, "32 levels"),
        ("int" + "[]" * 33, "32 levels"),
    ],
    ids=lambda text: text[:20],
)
def test_bad_type_expressions(registry, type, words):
    with pytest.raises(ValueError, match=r"bad type|unknown type") as caught:
        registry.validate(None, type)
    assert words in str(caught.value)


HTML = "<title>t</title><h1>A&amp;B</h1><script>if (a<b) x()</script><p>one <a href='x>y'>t</a>wo<br>3 &lt; 4<!-- c --><pre> a\n  b</pre>"
MARKDOWN = "# Title\n\n**bold** snake_case_name [link](http://x.y) `a*b` 2 * 3\n\n| a | b |\n|-|-|\n| ~~1~~ | ![alt](i.png) |"


@pytest.mark.parametrize(
    ("value", "source", "target", "expected", "lost"),
    [
        (
            MARKDOWN,
            "Markdown",
            "Text",
            "Title\nbold snake_case_name link a*b 2 * 3\na b\n1 alt",
            "formatting",
        ),
        (HTML, "Html", "Text", "A&B\none two\n3 < 4\n a\n  b", "links"),
        ("<b>" * 4000 + "deep" + "<p><br><i></i>" * 5000, "Html", "Text", "deep", "links"),
        (URL, "Url", "string", URL, None),
        ("q", "Query", "string", "q", None),
        (URL, "Url", "Url[]", [URL], None),
        ([URL], "Url[]", "Url", URL, "but the first"),
        ([{"text": "a"}, SimpleNamespace(text="b")], "Chunk[]", "Text", "a\nb", "boundaries"),
        (
            [{"text": "Oslo", "type": "city"}, {"text": "Nile"}],
            "Entity[]",
            "Text",
            "- Oslo (city)\n- Nile",
            "every field",
        ),
        ([{"text": "a", "type": "person"}], "Person[]", "Text", "- a (person)", "every field"),
        (["<i>a</i>", "b"], "Html[]", "Text[]", ["a", "b"], "links"),
        ([URL], "Url[]", "string[]", [URL], None),
        ([URL], "Url[]", "string", URL, "but the first"),
        ("<i>a</i>", "Html", "Text[]", ["a"], "links"),
        (URL, "Url | Url[]", "Url[]", [URL], None),
        ([URL], "Url | Url[]", "Url[]", [URL], None),
        ("*a*", "Markdown", "Text | Html", "a", "formatting"),
        (
            {"page": "<i>a</i>", "n": 1},
            "{page: Html}",
            "{page: Text, x?: int}",
            {"page": "a", "n": 1},
            "links",
        ),
        (URL, "string", "Url", URL, None),
        ("http://a.gov", "Url", "GovUrl", "http://a.gov", None),
        ("http://a.gov", "GovUrl", "string[]", ["http://a.gov"], None),
    ],
    ids=lambda value: ascii(value)[:16],
)
def test_implicit_coercion(registry, value, source, target, expected, lost):
    assert registry.coerce(value, source, target) == expected
    compatibility = registry.compatibility(source, target)
    assert (compatibility.kind, compatibility.operations) == ("implicit", ())
    if lost is None:
        assert compatibility.lost is None
        assert registry.coerce(value, source, target, lossy=False) == expected
    else:
        assert lost in compatibility.lost
        with pytest.raises(CoercionError, match=lost):
            registry.coerce(value, source, target, lossy=False)


@pytest.mark.parametrize(
    ("value", "source", "target", "first"),
    [
        ([1, 2], "int[]", "float", 1),
        (["a", "b"], "Text[] | Text", "string", "a"),
        ({"k": ["a", "b"]}, "{k: Text[]}", "{k: Text}", {"k": "a"}),
    ],
)
def test_a_longer_list_gives_its_first_only_if_that_is_asked_for(registry, value, source, target, first):
    with pytest.raises(CoercionError, match=r"name\[0\]"):
        registry.coerce(value, source, target)
    assert registry.coerce(value, source, target, lossy=True) == first


@pytest.mark.parametrize(
    ("source", "target", "kind", "operations"),
    [
        ("url[]", "URL []", "exact", ""),
        ("Html", "Text | Html", "exact", ""),
        ("Url", "Html", "explicit", "fetch"),
        ("Url[]", "Html[]", "explicit", "fetch_batch"),
        ("Url[]", "Text", "explicit", "fetch_batch to_text_batch"),
        ("Html[]", "Text", "explicit", "to_text_batch"),
        ("Html", "Markdown", "explicit", "to_markdown"),
        ("Image", "Text", "explicit", "ocr"),
        ("Url", "Chunk[]", "explicit", "fetch to_text chunk"),
        ("Text", "Vector", "explicit", "embed"),
        ("Chunk[]", "Vector[]", "explicit", "embed_batch"),
        ("Url[]", "Image[]", "explicit", "screenshot"),
        ("Url", "Vector[]", "explicit", "fetch to_text embed"),
        ("Url[]", "Chunk[]", "explicit", "fetch_batch to_text_batch chunk"),
        ("Markdown[]", "Text", "none", ""),
        ("Text[][]", "Text", "none", ""),
        ("Text", "Html", "none", ""),
        ("int", "string", "none", ""),
        ("Entity", "Person", "none", ""),
        ("{a?: int}", "{a: int}", "none", ""),
    ],
)
def test_compatibility(registry, source, target, kind, operations):
    compatibility = registry.compatibility(source, target)
    assert (compatibility.kind, compatibility.operations) == (kind, tuple(operations.split()))


@pytest.mark.parametrize(
    ("value", "source", "target", "words"),
    [
        ([URL], "Url[]", "Text", "use 'fetch_batch', then 'to_text_batch' first"),
        ([], "Url[]", "Url", "the list is empty"),
        ("not-a-url", "string", "Url", "expected Url"),
        (1, "Html", "Text", "expected Html"),
        (URL, "Url", "GovUrl", "fails the constraint domain_matches('*.gov')"),
        (
            ["short", "far too long"],
            "Text[]",
            "ShortText[]",
            "at [1], got a value of type str: it fails the constraint len(text) < 10",
        ),
    ],
)
def test_refusals(registry, value, source, target, words):
    with pytest.raises(CoercionError) as caught:
        registry.coerce(value, source, target)
    assert (caught.value.source, caught.value.target) == (source, target)
    assert words in str(caught.value)


def test_a_new_operation_opens_new_chains_in_its_own_registry_only(registry):
    registry.add_operation("pdf.pages: (Pdf, {dpi?: int})->Image")
    assert pickle.loads(pickle.dumps(registry)).compatibility("Pdf", "Text") == Compatibility(
        "explicit", None, ("pdf.pages", "ocr")
    )
    assert Registry.standard().compatibility("Pdf", "Text").kind == "none"


@pytest.mark.parametrize(
    ("name", "options", "words"),
    [
        ("URL", {"base": "string"}, "defined already"),
        ("a b", {"base": "string"}, "cannot name a type"),
        ("Loop", {"base": "Loop[]"}, "unknown type 'Loop'"),
        ("Odd", {"base": "int", "constraints": ["value %"]}, "bad condition"),
        ("Odd", {"base": "int", "coerce_from": ["Url"]}, "does not convert to its base"),
    ],
)
def test_bad_definitions(registry, name, options, words):
    with pytest.raises(ValueError, match=words):
        registry.define(name, **options)


def test_definitions_cannot_double_without_end(registry):
    def keep_doubling():
        registry.define("T0", base="int")
        for n in range(30):
            registry.define(f"T{n + 1}", base=f"T{n} | T{n}[]")

    with pytest.raises(ValueError, match="written out"):
        keep_doubling()
