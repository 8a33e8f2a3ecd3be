"""The Rust modules depend on each other one way, and the private layout is used where it should be."""

import collections
import graphlib
import itertools
import os
import re
import sys
import sysconfig

from fastcoerce._core import USES_PRIVATE_LAYOUT
from support.helpers import ROOT, run_script

SOURCES = {
    (
        crate,
        *(part for part in path.relative_to(folder).with_suffix("").parts if part != "mod"),
    ): path.read_text("utf-8")
    for crate, folder in {"core": ROOT / "core/src", "extension": ROOT / "src"}.items()
    for path in folder.rglob("*.rs")
}


def uses(module):
    """The modules that a module's imports start from."""
    for path, names in re.findall(
        r"^use ((?:crate|super)(?:::\w+)*)(?:::\{([^}]*)\})?", SOURCES[module], re.M
    ):
        first, *rest = path.split("::")
        for name in re.findall(r"\w+", names) or [""]:
            yield (*(module[:-1] if first == "super" else module[:1]), *rest, name)


def test_no_modules_form_a_circle():
    graph = collections.defaultdict(set)
    for module in SOURCES:
        for used in uses(module):
            shared = len(
                list(itertools.takewhile(lambda pair: pair[0] == pair[1], zip(module, used, strict=False)))
            )
            if shared < len(module) and used[: shared + 1] in SOURCES:
                graph[module[: shared + 1]].add(used[: shared + 1])
    assert ("extension", "cache") in graph["extension", "eval"]
    assert ("core", "json") in graph["core", "value"]
    graphlib.TopologicalSorter(graph).prepare()


def test_the_private_layout_passes_its_check_where_it_is_listed():
    is_listed = (3, 11) <= sys.version_info < (3, 16) and not sysconfig.get_config_var("Py_GIL_DISABLED")
    assert (is_listed and "FASTCOERCE_PUBLIC_API_ONLY" not in os.environ) == USES_PRIVATE_LAYOUT


def test_the_public_calls_take_over_when_the_layout_is_not_used():
    source = """
        import fastcoerce as fc
        print(fc._core.USES_PRIVATE_LAYOUT, fc.resolve({"k": ["${s}"]}, {"s": '[{"a": 1}, {"a": 2}, {"a": {}}]'}, auto_parse=True).value)
    """
    output = run_script(source, env=os.environ | {"FASTCOERCE_PUBLIC_API_ONLY": "1"})
    assert output == "False {'k': [[{'a': 1}, {'a': 2}, {'a': {}}]]}\n"


def test_errors_and_warnings_need_none_of_the_callers_builtins():
    output = run_script("""
        import sys, fastcoerce as fc
        sys.stderr = sys.stdout
        names = {"__builtins__": {}, "fc": fc, "digits": "[" + "1" * 5000 + "]", "deep": "[" * 2000}
        print(eval("fc.try_parse_json(digits)[0], fc.try_parse_json(deep)[0], fc.Coercer({'type': 'null'}).explain({}).ok", names))
        try:
            eval("fc.Params({'a': '${b.c}'}).resolve({'b': 1.5})", names)
        except fc.TemplateError as error:
            print(error.segment)
    """)
    assert output.splitlines()[1:] == ["(False, False, False)", "c"]
