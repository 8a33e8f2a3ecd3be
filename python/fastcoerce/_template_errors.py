"""Puts into words what the core found out about a template that failed."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from fastcoerce._core import diagnose_json, is_simple_template, parse_json_or_original
from fastcoerce._errors import TemplateError
from fastcoerce._records import JsonProblem
from fastcoerce._wording import clip, excerpt, listed, nearest

# The parameter, or None for a batch's items; and the position of the batch item.
Place = tuple[str | None, int | None]


class Miss(NamedTuple):
    path: str
    reached: str
    segment: str
    key: object
    holder: object


class Reason(NamedTuple):
    text: str
    suggestion: str | None = None
    problem: JsonProblem | None = None


def located(place: Place, reason: str, **details: Any) -> TemplateError:
    parameter, index = place
    subject = "batch items" if parameter is None else f"parameter {clip(parameter)!r}"
    item = "" if index is None else f"item {index}: "
    return TemplateError(f"{item}{subject}: {reason}", parameter=parameter, index=index, **details)


def malformed(place: Place, written: str) -> TemplateError:
    advice = 'expected a path or a default, as in ${a.b[0] ?? "x"}; write $${ for a literal ${'
    return located(place, f"{clip(written)} is malformed: {advice}")


def unresolved(
    place: Place, written: str, facts: Sequence[tuple[Any, ...]], local_names: Sequence[str]
) -> TemplateError:
    misses = list(map(Miss._make, facts))
    reasons = [_why(miss, local_names) for miss in misses]
    message = f"cannot resolve {clip(written)}: {'; '.join(reason.text for reason in reasons)}"
    if not misses:
        return located(place, message + "the context changed while it was read")
    return located(
        place,
        message,
        path=misses[0].path,
        segment=misses[0].segment.removeprefix("."),
        suggestion=reasons[0].suggestion,
        problem=reasons[0].problem,
    )


def reason(facts: tuple[Any, ...] | None) -> str:
    return _why(Miss._make(facts), ()).text if facts else ""


def wrong_type(place: Place, source: object, declared: str, value: object) -> TemplateError:
    template = source if isinstance(source, str) else ""
    value, problem = _unfolded(value)
    found = _unparsed(value, problem) if problem else _described(value)
    return located(
        place,
        f"expected a {declared}, but {clip(template.strip()) or 'the value'} is {found}",
        path=template.strip()[2:-1] if is_simple_template(template) else None,
        problem=problem,
    )


def _why(miss: Miss, local_names: Sequence[str]) -> Reason:
    owner = clip(miss.reached) or "the context"
    segment = clip(miss.segment.removeprefix("."))
    holder, problem = _unfolded(miss.holder)
    if problem:
        return Reason(
            f"cannot read {segment} from {owner}, which is {_unparsed(holder, problem)}", problem=problem
        )
    if not segment.startswith("["):
        if isinstance(holder, Mapping):
            return _missing_key(
                owner, str(miss.key), list(dict.fromkeys([*holder, *([] if miss.reached else local_names)]))
            )
    elif isinstance(miss.key, bool) or not isinstance(miss.key, int):
        return Reason(f"the index in {segment} must be an integer, but is {_described(miss.key)}")
    elif isinstance(holder, list):
        return Reason(
            f"{segment} is out of range: {owner} has length {len(holder)}, the index is {excerpt(miss.key)}"
        )
    return Reason(f"cannot read {segment} from {owner}, which is {_described(holder)}")


def _missing_key(owner: str, key: str, keys: list[object]) -> Reason:
    suggestion = nearest(key, keys)
    advice = (
        f"did you mean {suggestion!r}?" if suggestion else f"it has {listed(keys)}" if keys else "it is empty"
    )
    return Reason(f"{owner} has no key {clip(key)!r} ({advice})", suggestion)


def _unfolded(value: object) -> tuple[object, JsonProblem | None]:
    """The container that `value` holds as text, or `value` and why it holds none."""
    if not isinstance(value, str):
        return value, None
    if problem := diagnose_json(value):
        return value, problem
    parsed = parse_json_or_original(value)
    return (parsed if isinstance(parsed, dict | list) else value), None


def _unparsed(text: object, problem: JsonProblem) -> str:
    return f"text that was not parsed as JSON ({problem.message}): {excerpt(text)}"


def _described(value: object) -> str:
    if value is None:
        return "None"
    if isinstance(value, Mapping):
        return f"a dict with the keys {listed(value)}" if value else "an empty dict"
    if isinstance(value, list):
        return f"a list of length {len(value)}"
    return f"the {'text' if isinstance(value, str) else type(value).__name__} {excerpt(value)}"
