"""One step at run time: from the values so far to its calls, and from their results to its output."""

from __future__ import annotations

import contextlib
import copy
import itertools
import logging
from collections.abc import Mapping
from typing import Any

from fastcoerce._core import Condition
from fastcoerce._errors import TemplateError
from fastcoerce.pipelines._binding import Calls
from fastcoerce.pipelines._catalogue import Catalogue
from fastcoerce.pipelines._conversions import Conversion, Conversions
from fastcoerce.pipelines._declarations import conform
from fastcoerce.pipelines._diagnostics import LongListError, raise_any
from fastcoerce.pipelines._from_text import from_text
from fastcoerce.pipelines._operations import feed
from fastcoerce.pipelines._plan import Action, Declared, Source, Written
from fastcoerce.pipelines._references import Typed, lone_path, under, value_at
from fastcoerce.pipelines._results import Loss
from fastcoerce.pipelines._type_syntax import VOID, Array, Type

_logger = logging.getLogger("fastcoerce")


class Edges:
    """Values carry their types, so that what linking had to leave open is converted all the same."""

    def __init__(
        self,
        action: Action,
        catalogue: Catalogue,
        conversions: Conversions,
        values: Mapping[str, Typed],
        losses: list[Loss] | None,
    ) -> None:
        """Without a list for `losses`, each is refused."""
        self._action, self._values, self._losses = action, values, losses
        self._catalogue, self._conversions = catalogue, conversions
        self._result_type = action.operation.result

    def calls(self) -> Calls | None:
        """None if the step is skipped."""
        action, fields = self._action, self._action.operation.parameters.by_name()
        if action.when and not self._holds(action.when):
            return None
        if (given := self._read(action.input) if action.input else Typed(None, VOID)) is None:
            return None
        params: dict[str, Typed] = {}
        for name, source in sorted(action.params.items(), key=lambda param: not fields[param[0]].required):
            if typed := self._read(source, is_optional=not fields[name].required):
                params[name] = typed
            elif fields[name].required:
                return None
        converted = {
            name: self._convert(typed, fields[name].type, name).value for name, typed in params.items()
        }
        return Calls(self._catalogue, action.operation, self._input(given), converted)

    def output(self, result: Any) -> Typed:
        typed, declared = Typed(result, self._result_type), self._action.declared_output
        return self._convert(typed, declared, "output") if declared else typed

    def _holds(self, condition: Condition) -> bool:
        """False too if it cannot be told for want of a value that was skipped or left out."""
        paths = [under(reference.path, self._values) for reference in condition.references]
        is_whole = not all(path and isinstance(path[0], str) for path in paths)
        names = self._values if is_whole else {path[0] for path in paths} & self._values.keys()
        fields = {name: self._catalogue.for_conditions(*self._values[name]) for name in names}
        try:
            return condition(fields)
        except TemplateError:
            failing = (under(reference.path, self._values) for reference in condition._failing(fields))
            with contextlib.suppress(ValueError):
                if any(path and value_at(self._catalogue, self._values, path) is None for path in failing):
                    return False
            raise

    def _input(self, given: Typed) -> Any:
        action, operation = self._action, self._action.operation
        if action.declared_input:
            given = self._convert(given, action.declared_input, "input")
        if action.filter:
            if not isinstance(given.value, list | tuple):
                raise ValueError(f"filter needs a list, not {type(given.value).__name__}")
            seen = self._catalogue.for_conditions(given.value, given.type)
            given = Typed(list(itertools.compress(given.value, map(action.filter, seen))), given.type)
        if given.type is None:
            many = (
                operation.batch
                and isinstance(given.value, list | tuple)
                and self._catalogue.mismatch(given.value, operation.input)
            )
            given = self._convert(given, Array(operation.input) if many else operation.input, "input")
        fed = feed(self._conversions, given.type, operation) if given.type else None
        if fed is None:
            raise ValueError(f"its input has type {given.type}, which does not convert to {operation.input}")
        self._result_type = fed.result
        return self._apply(fed.conversion, given.value, "input")

    def _read(self, source: Source, *, is_optional: bool = False) -> Typed | None:
        """None if it was skipped or left out."""
        match source:
            case Declared(name, declared):
                given = value_at(self._catalogue, self._values, (name,))
                if given is None:
                    default = declared.defaults[0] if declared.defaults else None
                    return None if default is None else Typed(copy.deepcopy(default), declared.type)
                if given.type and self._conversions.between(given.type, declared.type):
                    given = self._convert(given, declared.type, name)
                value, problems = conform(self._catalogue, name, given.value, declared, "parameter")
                raise_any(problems)
                return Typed(value, declared.type)
            case Written(value=written, params=None):
                return Typed(copy.deepcopy(written), source.type)
            case Written(value=written):
                # A template also reads into any text, and says why it cannot.
                with contextlib.suppress(ValueError):
                    if path := lone_path(written):
                        return value_at(self._catalogue, self._values, path)
                return self._resolved(source, may_be_absent=source.is_whole or not is_optional)
        return value_at(self._catalogue, self._values, source)

    def _resolved(self, source: Written, *, may_be_absent: bool) -> Typed | None:
        found = {name: value_at(self._catalogue, self._values, (name,)) for name in source.needs}
        values = {name: typed.value for name, typed in found.items() if typed}
        try:
            value = source.params.resolve(values)[source.name] if source.params else source.value
        except TemplateError:
            if may_be_absent and len(values) < len(found):
                return None
            raise
        return Typed(value, None if source.is_whole else source.type)

    def _convert(self, typed: Typed, target: Type, field: str) -> Typed:
        if typed.type is None:
            value = from_text(self._catalogue, typed.value, target)
        elif conversion := self._conversions.between(typed.type, target):
            value = self._apply(conversion, typed.value, field)
        else:
            raise ValueError(f"its {field} has type {typed.type}, which does not convert to {target}")
        raise_any(
            self._catalogue.problems(
                value, target, f"its {field}", operation=self._action.operation.name, field=field
            )
        )
        return Typed(value, target)

    def _apply(self, conversion: Conversion, value: Any, field: str) -> Any:
        try:
            converted = conversion.apply(value)
        except LongListError as error:
            error.name = (self._action.step.input if field == "input" else None) or error.name
            raise
        if conversion.lost and _drops(value, converted):
            if self._losses is None:
                raise ValueError(f"converting its {field} would lose {conversion.lost}, and lossy is False")
            self._losses.append(loss := Loss(self._action.step, field, conversion.lost))
            _logger.warning("%s", loss)
        return converted


def _drops(before: Any, after: Any) -> bool:
    """Whether a lossy conversion lost anything this time. Taking the first of one element does not."""
    if before is after:
        return False
    if isinstance(before, list | tuple):
        if isinstance(after, list | tuple) and len(before) == len(after):
            return any(map(_drops, before, after))
        return len(before) > 1 or any(_drops(only, after) for only in before)
    if isinstance(after, list | tuple) and len(after) == 1:
        return _drops(before, after[0])
    if isinstance(before, Mapping):
        if isinstance(after, Mapping):
            return any(_drops(item, after.get(key)) for key, item in before.items())
        return list(before.values()) != [after]
    return bool(before != after)
