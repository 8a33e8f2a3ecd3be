"""`fastcoerce render`."""

from __future__ import annotations

from argparse import Namespace

from fastcoerce._core import clip, render_text, run_render
from fastcoerce._errors import TemplateError
from fastcoerce.cli._console import CommandError, show
from fastcoerce.cli._files import checked_json, label, read_json
from fastcoerce.cli._lines import run_job


def run(options: Namespace) -> int:
    if options.params.lstrip().startswith("{"):
        params = checked_json(options.params, options.max_size, "PARAMS: ")
    else:
        params = _read_object(options.params, options.max_size)
    context = "{}" if options.context is None else _read_object(options.context, options.max_size)
    if options.lines:
        return run_job(options, lambda text: run_render(text, params, context, "item", options.where))
    try:
        show(render_text(params, context, options.items, options.where, options.max_size), end="")
    except TemplateError as error:
        raise CommandError(str(error)) from None
    return 0


def _read_object(name: str, max_size: int) -> str:
    text = read_json(name, max_size).strip()
    if not text.startswith("{"):
        raise CommandError(f"{label(name)}: expected a JSON object, not {clip(text, 60)}")
    return text
