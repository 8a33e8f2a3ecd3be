"""`fastcoerce run`."""

from __future__ import annotations

import asyncio
import base64
import contextlib
import dataclasses
import datetime
import importlib.machinery
import importlib.util
import json
import logging
import sys
from argparse import Namespace
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from fastcoerce.cli._console import BAD_DATA, BAD_USAGE, CommandError, say
from fastcoerce.cli._files import label, read_text


def run(options: Namespace) -> int:
    try:
        from fastcoerce.pipelines import RunError, TypeValidationError, load_pipeline
    except ModuleNotFoundError as error:
        raise CommandError(str(error), BAD_USAGE) from None
    name, pipeline = label(options.file), load_pipeline(read_text(options.file, options.max_size))
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("fastcoerce: %(message)s"))
    logging.getLogger("fastcoerce").addHandler(handler)
    status = 0
    try:
        pipeline.raise_for_errors()
        # What the functions print must not end up in the result.
        with contextlib.redirect_stdout(sys.stderr):
            functions = _load(options.functions)
            values = asyncio.run(
                pipeline.arun(functions, dict(options.inputs), lossy=False if options.lossless else None)
            ).values
    except TypeValidationError as error:
        for line in error.message.splitlines():
            say(f"{name}: {line}")
        return BAD_DATA
    except RunError as error:
        say(f"{name}: {error}")
        values, status = error.values, BAD_DATA
    try:
        print(json.dumps(values, ensure_ascii=False, allow_nan=False, default=_as_json))
    except (TypeError, ValueError, RecursionError) as error:
        raise CommandError(f"the values cannot be written as JSON: {error}") from None
    return status


def _load(path: str) -> dict[str, Any]:
    """Imports the file as a script's neighbour would: it can import the files beside it."""
    loader = importlib.machinery.SourceFileLoader("pipeline_functions", path)
    module = importlib.util.module_from_spec(importlib.machinery.ModuleSpec(loader.name, loader, origin=path))
    module.__file__, sys.modules[loader.name] = path, module
    sys.path.insert(0, str(Path(path).resolve().parent))
    try:
        loader.exec_module(module)
    except Exception as error:
        raise CommandError(f"cannot load {path}: {type(error).__name__}: {error}", BAD_USAGE) from None
    return vars(module)


def _as_json(value: object) -> object:
    if isinstance(value, bytes | bytearray):
        return base64.b64encode(value).decode()
    if isinstance(value, datetime.date):
        return value.isoformat()
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return dataclasses.asdict(value)
    return dict(value) if isinstance(value, Mapping) else vars(value)
