"""`fastcoerce run`."""

from __future__ import annotations

import asyncio
import contextlib
import functools
import importlib.machinery
import importlib.util
import inspect
import json
import logging
import os
import sys
import threading
from argparse import Namespace
from collections.abc import Awaitable, Callable, Iterator
from pathlib import Path
from typing import Any

from fastcoerce.cli._console import BAD_DATA, BAD_USAGE, INTERRUPTED, CommandError, say, show
from fastcoerce.cli._files import label, read_text
from fastcoerce.cli._values import as_json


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
        with _stdout_to_stderr():
            found = _load(options.functions)
            functions = {step.operation: _without_exit(found.get(step.operation)) for step in pipeline.steps}
            running = pipeline.arun(
                functions, dict(options.inputs), lossy=False if options.lossless else None
            )
            values = asyncio.run(_waking_often(running)).values
    except KeyboardInterrupt:
        if threading.active_count() > 1:
            # A step's thread cannot be stopped, and the interpreter would wait for it.
            os._exit(INTERRUPTED)
        raise
    except TypeValidationError as error:
        for line in error.message.splitlines():
            say(f"{name}: {line}")
        return BAD_DATA
    except RunError as error:
        say(f"{name}: {error}")
        values, status = error.values, BAD_DATA
    plain, problems = as_json(values)
    show(json.dumps(plain, ensure_ascii=False))
    for problem in problems:
        say(f"{name}: {problem}")
    return BAD_DATA if problems else status


async def _waking_often(running: Awaitable[Any]) -> Any:
    """A signal that lands on a step's thread, or just before the loop waits, does not end that wait."""
    task = asyncio.ensure_future(running)
    while not task.done():
        await asyncio.wait([task], timeout=0.1)
    return task.result()


@contextlib.contextmanager
def _stdout_to_stderr() -> Iterator[None]:
    """What the functions and their child processes print must not end up in the result."""
    with contextlib.ExitStack() as undo:
        with contextlib.suppress(OSError):
            undo.callback(os.close, stdout := os.dup(1))
            undo.callback(os.dup2, stdout, 1)
            os.dup2(2, 1)
        undo.enter_context(contextlib.redirect_stdout(sys.stderr))
        yield


def _without_exit(function: Callable[..., Any] | None) -> Any:
    """A function that calls `sys.exit` has failed, whatever its status."""
    if not callable(function):
        return function

    @contextlib.contextmanager
    def failing() -> Iterator[None]:
        try:
            yield
        except SystemExit as stop:
            raise ValueError(f"it called sys.exit({stop.code!r})") from stop

    async def awaited(*arguments: Any, **keywords: Any) -> Any:
        with failing():
            return await function(*arguments, **keywords)

    return (
        functools.wraps(function)(awaited) if inspect.iscoroutinefunction(function) else failing()(function)
    )


def _load(path: str) -> dict[str, Any]:
    """Imports the file as a script's neighbour would: it can import the files beside it."""
    loader = importlib.machinery.SourceFileLoader("pipeline_functions", path)
    module = importlib.util.module_from_spec(importlib.machinery.ModuleSpec(loader.name, loader, origin=path))
    module.__file__, sys.modules[loader.name] = path, module
    sys.path.insert(0, str(Path(path).resolve().parent))
    try:
        loader.exec_module(module)
    except (Exception, SystemExit) as error:
        raise CommandError(f"cannot load {path}: {type(error).__name__}: {error}", BAD_USAGE) from None
    return vars(module)
