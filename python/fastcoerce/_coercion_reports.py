"""Turns the core's findings about tool arguments into reports and errors."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from fastcoerce._errors import CoercionError
from fastcoerce._records import Change, Fault, Report
from fastcoerce._wording import excerpt

_LINES = 20
_NOTES = 3
_CONVERTIBLE = "this one can be converted"

_Raw = tuple[str, str, str, str | None]


class _Finding(NamedTuple):
    pointer: str
    keyword: str
    message: str
    obstacle: str | None

    def __str__(self) -> str:
        return str(Fault(*self[:3], note=self.obstacle or ""))


def success(value: Any, changes: Iterable[tuple[str, Any, Any, bool]]) -> Report:
    return Report(True, value, tuple(map(Change._make, changes)), ())


def refusal(arguments: Any, original: Sequence[_Raw], remaining: Sequence[_Raw]) -> Report:
    return Report(False, arguments, (), _faults(original, remaining))


def error(original: Sequence[_Raw], remaining: Sequence[_Raw]) -> CoercionError:
    faults = _faults(original, remaining)
    # What must be mended comes first, in case the list is cut short.
    ordered = sorted(faults, key=lambda fault: fault.note == _CONVERTIBLE)
    lines = [f"- {fault}" for fault in ordered[:_LINES]]
    if len(faults) > _LINES:
        lines.append(f"- and {len(faults) - _LINES} more")
    note = _joined([_Finding(*finding) for finding in remaining])
    return CoercionError(
        "\n".join(["The arguments do not fit the schema:", *lines]), errors=faults, note=note
    )


def coercer_repr(schema: object, lenient: list[str]) -> str:
    return f"Coercer({excerpt(schema)}{f', lenient={lenient}' if lenient else ''})"


def _faults(original: Sequence[_Raw], remaining: Sequence[_Raw]) -> tuple[Fault, ...]:
    """The original faults, each with what conversion left wrong at its place or below."""
    findings = list(map(_Finding._make, original))
    known = {finding[:3] for finding in findings}
    still = {finding[:3] for finding in remaining}
    new_below: dict[str, list[_Finding]] = {it.pointer: [] for it in findings if it[:3] not in still}
    elsewhere: list[_Finding] = []
    for finding in map(_Finding._make, remaining):
        if finding[:3] not in known:
            pointer = finding.pointer
            while pointer and pointer not in new_below:
                pointer = pointer.rpartition("/")[0]
            new_below.get(pointer, elsewhere).append(finding)

    def note(finding: _Finding) -> str:
        if finding[:3] in still:
            return finding.obstacle or ""
        # A conversion can also bring a rule into force that then fails at another place.
        blockers = new_below[finding.pointer] or elsewhere
        return f"once converted, {_joined(blockers)}" if blockers else _CONVERTIBLE

    return tuple(Fault(*finding[:3], note=note(finding)) for finding in findings)


def _joined(findings: Sequence[_Finding]) -> str:
    more = f"; and {len(findings) - _NOTES} more" if len(findings) > _NOTES else ""
    return "; ".join(map(str, findings[:_NOTES])) + more
