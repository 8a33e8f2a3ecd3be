"""Runs a plan's steps in turn or at once, on threads or as tasks."""

from __future__ import annotations

import asyncio
import contextlib
import contextvars
import functools
import inspect
from collections import ChainMap
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any

from fastcoerce._wording import LONGEST_LINE, clip
from fastcoerce.pipelines._binding import Calls
from fastcoerce.pipelines._diagnostics import UnconvertibleError
from fastcoerce.pipelines._edges import Edges
from fastcoerce.pipelines._plan import Action, Group, Step
from fastcoerce.pipelines._references import Typed
from fastcoerce.pipelines._registry import Registry
from fastcoerce.pipelines._results import Loss, Run, RunError

Functions = Mapping[str, Callable[..., Any]]
Values = ChainMap[str, Typed]

# More parallel steps than this wait for a thread.
MOST_THREADS = 256


class Runner:
    def __init__(
        self, registry: Registry, functions: Functions, inputs: dict[str, Typed], lossy: bool | None
    ) -> None:
        self._registry, self._functions, self.values = registry, functions, ChainMap(inputs)
        self._skipped: list[Step] = []
        self._is_interrupted = False
        self._losses: list[Loss] | None = [] if lossy or lossy is None else None
        self._conversions = registry._conversions if lossy is None else registry._taking_first

    def result(self) -> Run:
        losses = sorted(self._losses or [], key=lambda loss: loss.step.line)
        skipped = sorted(self._skipped, key=lambda step: step.line)
        return Run({name: it.value for name, it in self.values.items()}, tuple(skipped), tuple(losses))

    @contextlib.contextmanager
    def keeping_values(self) -> Iterator[None]:
        try:
            yield
        except RunError as error:
            error.values = self.result().values
            raise

    def run(self, part: Action | Group, values: Values) -> None:
        if self._is_interrupted:
            return
        if isinstance(part, Action):
            with self._step(part, values) as (edges, function):
                if calls := edges.calls():
                    results = [self._call(calls, function, arguments) for arguments in calls.arguments]
                    _store(part, values, edges.output(calls.result(results)))
                else:
                    self._skipped.append(part.step)
        elif part.is_parallel:
            with _apart(part, values) as members:
                futures = self._at_once([functools.partial(self.run, *member) for member in members])
            for future in futures:
                future.result()
        else:
            for member in part.members:
                self.run(member, values)

    def _call(self, calls: Calls, function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
        if self._is_interrupted:
            raise ValueError("the run was interrupted")
        return calls.checked(function(*arguments, **calls.parameters))

    def _at_once(self, works: list[Callable[[], None]]) -> list[Future[Any]]:
        """After Ctrl-C, a function that is running cannot be stopped, but no other is called."""
        threads = ThreadPoolExecutor(MOST_THREADS)
        try:
            futures = [_submit(threads, work) for work in works]
            # A signal that comes just before a wait does not end it, so no wait is long.
            while wait(futures, timeout=0.1).not_done:
                pass
        except BaseException:
            self._is_interrupted = True
            raise
        finally:
            threads.shutdown(wait=not self._is_interrupted, cancel_futures=True)
        return futures

    async def arun(self, part: Action | Group, values: Values, threads: ThreadPoolExecutor) -> None:
        if isinstance(part, Action):
            with self._step(part, values) as (edges, function):
                if calls := edges.calls():
                    each = (
                        functools.partial(function, *args, **calls.parameters) for args in calls.arguments
                    )
                    results = [calls.checked(await _awaited(call, threads)) for call in each]
                    _store(part, values, edges.output(calls.result(results)))
                else:
                    self._skipped.append(part.step)
        elif part.is_parallel:
            with _apart(part, values) as members:
                ends = await asyncio.gather(
                    *(self.arun(*member, threads) for member in members), return_exceptions=True
                )
            for error in filter(None, ends):
                raise error
        else:
            for member in part.members:
                await self.arun(member, values, threads)

    @contextlib.contextmanager
    def _step(self, action: Action, values: Values) -> Iterator[tuple[Edges, Callable[..., Any]]]:
        step = action.step
        try:
            edges = Edges(action, self._registry._catalogue, self._conversions, values, self._losses)
            yield edges, self._functions[step.operation]
        except Exception as error:
            reason = (
                str(error)
                if isinstance(error, ValueError | UnconvertibleError)
                else f"{type(error).__name__}: {error}"
            )
            raise RunError(
                clip(f"line {step.line}: {step.operation!r} failed: {reason}", LONGEST_LINE), step
            ) from error


def _store(action: Action, values: Values, output: Typed) -> None:
    if action.step.output is not None:
        values[action.step.output] = output


@contextlib.contextmanager
def _apart(group: Group, values: Values) -> Iterator[list[tuple[Action | Group, Values]]]:
    """Parallel steps do not see each other's outputs. If one fails, the others' are still kept."""
    members = [(member, values.new_child()) for member in group.members]
    yield members
    for _, own in members:
        values.update(own.maps[0])


def _submit(threads: ThreadPoolExecutor, call: Callable[[], Any]) -> Future[Any]:
    def guarded() -> Any:
        try:
            return call()
        except StopIteration as error:
            # An asyncio future cannot carry it, and would never be done.
            raise RuntimeError("the function raised StopIteration") from error

    return threads.submit(contextvars.copy_context().run, guarded)


async def _awaited(call: Callable[[], Any], threads: ThreadPoolExecutor) -> Any:
    """A plain function gets a thread, so that it holds up nothing else."""
    try:
        if inspect.iscoroutinefunction(call):
            return await call()
        result = await asyncio.wrap_future(_submit(threads, call))
        return await result if inspect.isawaitable(result) else result
    except asyncio.CancelledError as error:
        # Before Python 3.11, a task cannot tell whether it is the one that was cancelled.
        if getattr(asyncio.current_task(), "cancelling", lambda: True)():
            raise
        raise ValueError("something that it waited for was cancelled") from error
