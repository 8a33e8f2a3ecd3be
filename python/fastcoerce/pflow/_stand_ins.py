"""The functions that take the place of pflow's.

Each tries the core first. Whenever pflow would log a warning, list a miss or raise, the core gives up
and pflow's own function runs, so every message is pflow's. Its inner calls still come back here.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from types import ModuleType
from typing import Any

from fastcoerce._core import Deferred, parse_or_defer, resolve_or_defer, walk_or_defer
from fastcoerce._errors import TemplateError

# Pairs of pflow's function and ours.
Swaps = list[tuple[Callable[..., Any], Callable[..., Any]]]


def json_utils_stand_ins(json_utils: ModuleType) -> Swaps:
    their_parse: Callable[..., tuple[bool, Any]] = json_utils.try_parse_json
    default_size: int = json_utils.DEFAULT_MAX_JSON_SIZE

    def try_parse_json(value: object, *, max_size: float = default_size) -> tuple[bool, Any]:
        try:
            return parse_or_defer(value, max_size)
        except Deferred:
            pass
        return their_parse(value, max_size=max_size)

    def parse_json_or_original(value: object, *, max_size: float = default_size) -> Any:
        return try_parse_json(value, max_size=max_size)[1]

    return [(their_parse, try_parse_json), (json_utils.parse_json_or_original, parse_json_or_original)]


def templates_stand_ins(templates: ModuleType) -> Swaps:
    their_resolve = templates.resolve
    their_walk: Callable[..., tuple[bool, Any]] = templates._walk
    resolution, field, index = templates.Resolution, templates.Field, templates.Index

    def resolve(value: Any, context: Mapping[str, Any], *, auto_parse: bool = False) -> Any:
        try:
            return resolution(resolve_or_defer(value, context, bool(auto_parse)))
        except (Deferred, TemplateError):
            pass
        return their_resolve(value, context, auto_parse=auto_parse)

    def steps(root: str, path: Iterable[Any]) -> list[Any]:
        return [root, *map(step, path)]

    def step(segment: Any) -> object:
        if isinstance(segment, field):
            return segment.name
        return segment.value if isinstance(segment, index) else steps(segment.ref.root, segment.ref.path)

    def _walk(root: str, path: Iterable[Any], context: Mapping[str, Any]) -> tuple[bool, Any]:
        path = tuple(path)
        try:
            return walk_or_defer(steps(root, path), context)
        except Deferred:
            pass
        return their_walk(root, path, context)

    return [(their_resolve, resolve), (their_walk, _walk)]
