"""`install` swaps pflow's functions wherever they are bound, and `uninstall` swaps them back."""

import json
import logging
import sys
import types
from importlib import metadata

import pytest
from hypothesis import given

import fastcoerce
from fastcoerce.pflow import install, uninstall
from support import reference
from support.helpers import assert_same
from support.strategies import CONTEXTS, PARAMETERS, RAW_PATHS

STDOUT = json.dumps({"items": list(range(200)), "response": {}})


@pytest.fixture
def pflow(monkeypatch):
    """Fresh copies of pflow's two modules, importable under their own names."""
    json_utils, templates = reference.load()
    for module in (types.ModuleType("pflow"), types.ModuleType("pflow.core"), json_utils, templates):
        monkeypatch.setitem(sys.modules, module.__name__, module)
    yield types.SimpleNamespace(json_utils=json_utils, templates=templates)
    uninstall()


def import_caller(monkeypatch, name, pflow):
    """Does what `from ... import` at the top of a module does."""
    module = types.ModuleType(name)
    module.parse, module.resolve = pflow.json_utils.try_parse_json, pflow.templates.resolve
    monkeypatch.setitem(sys.modules, name, module)
    return module


def test_any_import_order_twice_and_undone(pflow, monkeypatch):
    before = [dict(vars(module)) for module in (pflow.json_utils, pflow.templates)]
    early = import_caller(monkeypatch, "pflow.early", pflow)
    installed = install()
    assert install() is installed
    late = import_caller(monkeypatch, "pflow.late", pflow)

    assert (installed.version, installed.skipped) == ("0.16.0", {})
    assert [name.removeprefix("pflow.core.") for name in installed.replaced] == [
        "json_utils.try_parse_json",
        "json_utils.parse_json_or_original",
        "templates.resolve",
        "templates._walk",
    ]
    for caller in (early, late):
        assert caller.parse.__module__ == caller.resolve.__module__ == "fastcoerce.pflow._stand_ins"
        assert caller.resolve("${s.items[199]}", {"s": STDOUT}) == pflow.templates.Resolution(199)
    assert pflow.templates.TemplateResolver.resolve_value("s.items[3]", {"s": STDOUT}) == 3
    assert fastcoerce.cache_info()[:2] == (2, 1)

    uninstall()
    uninstall()
    assert [vars(module) for module in (pflow.json_utils, pflow.templates)] == before
    assert early.parse is late.parse is before[0]["try_parse_json"]
    assert early.resolve is late.resolve is before[1]["resolve"]


def outcome(templates, json_utils, value, context, caplog):
    caplog.clear()
    result = templates.resolve(value, context, auto_parse=True)
    assert type(result) is templates.Resolution
    parsed = json_utils.parse_json_or_original("[1, 2]", max_size=3)
    return [result.value, sorted(result.unresolved), sorted(result.issues), parsed, caplog.record_tuples]


@given(PARAMETERS, CONTEXTS, RAW_PATHS)
def test_answers_and_warnings_are_pflows(pflow, caplog, value, context, path):
    install()
    stock = outcome(reference.templates, reference.json_utils, value, context, caplog)
    assert_same(outcome(pflow.templates, pflow.json_utils, value, context, caplog), stock)
    assert_same(
        *(it.TemplateResolver.resolve_value(path, context) for it in (pflow.templates, reference.templates))
    )


@pytest.mark.parametrize(
    "template", ["a ${s.response.text}", "${s.items[${s}] ?? 1}", "${big[0] ?? 1}", "${big}"]
)
def test_each_warning_is_given_once_in_pflows_words(pflow, caplog, template):
    install()
    context = {"s": STDOUT, "big": f"[{' ' * fastcoerce.DEFAULT_MAX_JSON_SIZE}]"}
    stock = outcome(reference.templates, reference.json_utils, [template], context, caplog)
    assert outcome(pflow.templates, pflow.json_utils, [template], context, caplog) == stock
    assert [level for _, level, _ in stock[-1]] == [logging.WARNING] * 2


def test_an_unverified_version_keeps_its_templates_and_is_told_once(pflow, monkeypatch, caplog):
    monkeypatch.setattr(metadata, "version", lambda name: "0.15.1")
    their_resolve = pflow.templates.resolve
    for _ in range(2):
        uninstall()
        installed = install()
    assert len(installed.replaced) == 2
    assert "0.15.1" in installed.skipped["pflow.core.templates"]
    assert pflow.templates.resolve is their_resolve
    assert pflow.templates.try_parse_json.__module__.startswith("fastcoerce")
    assert len(caplog.records) == 1


def test_without_pflow_it_says_how_to_get_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "pflow", None)
    with pytest.raises(ModuleNotFoundError, match="pip install pflow-cli"):
        install()
