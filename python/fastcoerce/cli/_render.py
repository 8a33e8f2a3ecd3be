"""`fastcoerce render`."""

from __future__ import annotations

from argparse import Namespace
from typing import Any

from fastcoerce._core import Params
from fastcoerce._errors import TemplateError
from fastcoerce._wording import excerpt
from fastcoerce.cli._console import CommandError, emit
from fastcoerce.cli._files import label, parse_json, read_json


def run(options: Namespace) -> int:
    if options.params.lstrip().startswith("{"):
        source = parse_json(options.params, options.max_size, "PARAMS: ")
    else:
        source = _read_object(options.params, options.max_size)
    params, context = Params(source), _read_object(options.context, options.max_size)
    try:
        results = (
            [params.resolve(context)]
            if options.items is None
            else params.resolve_batch(options.items, context)
        )
    except TemplateError as error:
        raise CommandError(str(error)) from None
    for result in results:
        emit(result)
    return 0


def _read_object(name: str, max_size: int) -> dict[str, Any]:
    value = read_json(name, max_size)
    if not isinstance(value, dict):
        raise CommandError(f"{label(name)}: expected a JSON object, not {excerpt(value)}")
    return value
