"""Speeds up pflow in this process, leaving its answers and its messages as they are."""

from __future__ import annotations

import importlib
import logging
import sys
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib import metadata
from typing import Any

from fastcoerce.pflow._stand_ins import json_utils_stand_ins, templates_stand_ins

__all__ = ["Installed", "install", "uninstall"]

_JSON_UTILS = "pflow.core.json_utils"
_TEMPLATES = "pflow.core.templates"
_VERIFIED_TEMPLATES = ("0.16.0",)

_Function = Callable[..., Any]


@dataclass(frozen=True)
class Installed:
    """What `install` did."""

    version: str
    """pflow's version."""
    replaced: tuple[str, ...]
    """The full name of each function that was replaced."""
    skipped: Mapping[str, str]
    """Each module that was left alone, and why."""


_lock = threading.RLock()
_installed: Installed | None = None
_swaps: list[tuple[_Function, _Function]] = []
_reported: set[str] = set()


def install() -> Installed:
    """Replace pflow's JSON parsing and template resolution, before or after pflow is imported.

    Calling it again changes nothing. Raises `ModuleNotFoundError` if pflow is not installed.
    """
    global _installed
    with _lock:
        if _installed is None:
            _installed = _install()
        return _installed


def uninstall() -> None:
    """Give pflow its own functions back, in modules that were imported since `install` too."""
    global _installed
    with _lock:
        _rebind([(ours, theirs) for theirs, ours in _swaps])
        _swaps.clear()
        _installed = None


def _install() -> Installed:
    try:
        json_utils = importlib.import_module(_JSON_UTILS)
    except ModuleNotFoundError as error:
        if (error.name or "").partition(".")[0] != "pflow":
            raise
        raise ModuleNotFoundError(
            "pflow is not installed; get it with: pip install pflow-cli", name="pflow"
        ) from None
    version = _version()
    swaps = json_utils_stand_ins(json_utils)
    skipped = {}
    if version in _VERIFIED_TEMPLATES:
        swaps += templates_stand_ins(importlib.import_module(_TEMPLATES))
    else:
        skipped[_TEMPLATES] = (
            f"templates are verified for pflow {', '.join(_VERIFIED_TEMPLATES)}, not {version}"
        )
        if version not in _reported:
            _reported.add(version)
            logging.getLogger("fastcoerce").warning(
                "fastcoerce replaced only pflow's json_utils: %s", skipped[_TEMPLATES]
            )
    _rebind(swaps)
    _swaps[:] = swaps
    return Installed(version, tuple(f"{theirs.__module__}.{theirs.__name__}" for theirs, _ in swaps), skipped)


def _version() -> str:
    try:
        return metadata.version("pflow-cli")
    except metadata.PackageNotFoundError:
        return "unknown"


def _rebind(swaps: list[tuple[_Function, _Function]]) -> None:
    """Swaps functions in every pflow module, since each holds its own `from ... import` of them."""
    replacements = {id(old): new for old, new in swaps}
    for name, module in list(sys.modules.items()):
        if name.partition(".")[0] == "pflow":
            namespace = getattr(module, "__dict__", {})
            namespace.update(
                {
                    key: replacements[id(old)]
                    for key, old in list(namespace.items())
                    if id(old) in replacements
                }
            )
