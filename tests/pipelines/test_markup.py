import pytest

from fastcoerce.pipelines import Registry

PAGES = {
    "a large drawing": ("<p>hi</p><svg>" + '<circle r="1"/>' * 5000 + "</svg>there", "hi\nthere"),
    "a large script": ("<p>hi</p><script>" + "for(i=0;i<n;i++){};" * 5000 + "</script>", "hi"),
    "elements that close themselves in a drawing": ("<svg><title/><style/></svg><svg/><p>a</p>", "a"),
    "very deep": ("<div></b>" * 500_000 + "x", "x"),
    "formatting that is never closed": (
        "".join(f"<p><font color=#{n:06x}>{n}</p>" for n in range(20_000)),
        "\n".join(map(str, range(20_000))),
    ),
    "a head that is never closed": ("<head><title>t</title><meta charset=x><body>a", "a"),
    "templates in templates": ("a<template><p>b<template>c</template>d</template>e", "ae"),
    "markup in a script": ("<script>write('<p>no</p>')</script>yes", "yes"),
    "cells and images": ("<table><tr><td>a<td>b<tr><th><img alt='c &amp; d'></table>", "a b\nc & d"),
    "stray end tags": ("</pre></script>a   b", "a b"),
}


@pytest.mark.parametrize(("page", "text"), PAGES.values(), ids=PAGES)
def test_what_a_reader_sees(page, text):
    assert Registry.standard().coerce(page, "Html", "Text") == text
