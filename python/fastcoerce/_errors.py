"""The exceptions that the package raises."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from fastcoerce._records import CallHead, FailureKind, Fault, JsonProblem


class Error(ValueError):
    """The base of every exception that fastcoerce defines."""

    def __init__(self, message: str = "", *others: object) -> None:
        super().__init__(message, *others)
        self.message = message
        """What went wrong, in words that are safe to print or to send to a model."""


class TemplateError(Error):
    """A template could not be resolved. Attributes that do not apply are `None`."""

    parameter: str | None = None
    """The parameter, with the way into it: `body.labels[0]`."""
    index: int | None = None
    """The position of the batch item."""
    path: str | None = None
    """The path that found nothing; the first, if there were alternatives."""
    segment: str | None = None
    """The key or `[index]` at which it failed, or the part of a malformed template that is at fault."""
    suggestion: str | None = None
    """The nearest key that exists there, or the nearest filter."""
    problem: JsonProblem | None = None
    """Why a string on the way is not JSON."""

    def __init__(
        self,
        message: str,
        *,
        parameter: str | None = None,
        index: int | None = None,
        path: str | None = None,
        segment: str | None = None,
        suggestion: str | None = None,
        problem: JsonProblem | None = None,
    ) -> None:
        super().__init__(message)
        self.parameter = parameter
        self.index = index
        self.path = path
        self.segment = segment
        self.suggestion = suggestion
        self.problem = problem


class CoercionError(Error):
    """A value could not be converted. Its message is fit to be sent back to a model."""

    kind: FailureKind = "invalid"
    """Why there is no value, for a program to branch on."""
    code: str | int | None = None
    """The provider's HTTP status, or its word for an error or for why it stopped."""
    text: str = ""
    """The reply's answer as far as it came, without its reasoning, or a call's arguments."""
    source: str | None = None
    """From a `Registry`: the type that the value had."""
    target: str | None = None
    """From a `Registry`: the type that it was to become."""
    # Of the response, and the parser's one tool.
    _api = "openai-chat"
    _calls: Sequence[CallHead] = ()
    _tool: str | None = None
    _is_unclosed = False
    # A coercer and its text, if the faults have not been listed yet.
    _given: tuple[Any, ...] = ()

    def __init__(
        self,
        message: str,
        *,
        kind: FailureKind = "invalid",
        code: str | int | None = None,
        errors: tuple[Fault, ...] = (),
        note: str = "",
        source: str | None = None,
        target: str | None = None,
        remaining: tuple[Fault, ...] = (),
        text: str = "",
    ) -> None:
        super().__init__(message)
        self.kind = kind
        self.code = code
        self.text = text
        # Unpickling calls this too, and must not hide what is still to be listed.
        if errors or remaining or note:
            self.errors, self.remaining, self.note = errors, remaining, note
        self.source = source
        self.target = target

    @cached_property
    def errors(self) -> tuple[Fault, ...]:
        """From a `Coercer`: what is wrong with the arguments as they came."""
        return self._whole.errors if self._given else ()

    @cached_property
    def remaining(self) -> tuple[Fault, ...]:
        """From a `Coercer`: what was still wrong after converting all that could be converted."""
        return self._whole.remaining if self._given else ()

    @cached_property
    def note(self) -> str:
        """From a `Coercer`: the first few of `remaining`, in one line."""
        return self._whole.note if self._given else ""

    @cached_property
    def _whole(self) -> CoercionError:
        coercer, text = self._given
        whole: CoercionError = coercer._refusal(text)
        return whole

    @property
    def retryable(self) -> bool:
        """Whether it is the model's own mistake, so that sending `retry_messages()` can help."""
        return self._is_unclosed or self.kind in (
            "invalid",
            "syntax",
            "no_value",
            "ambiguous",
            "unknown_tool",
        )

    def retry_messages(self) -> list[Any]:
        """Return what tells the model of this error, in the format of its response.

        That is a user's message, or a result for each call that the response has made.
        """
        from fastcoerce._messages import Result, result_messages, user_message

        if not self._calls:
            return [user_message(self._api, str(self))]
        has_own = any(call.name == self._tool for call in self._calls)
        other = CoercionError("This call was not run")
        results = [
            Result.of(call, other if has_own and call.name != self._tool else self) for call in self._calls
        ]
        return result_messages(self._api, results)


class SchemaError(Error):
    """A JSON Schema is invalid, refers to something outside itself, or never ends."""


# Tracebacks and pickles then use the public names.
Error.__module__ = TemplateError.__module__ = CoercionError.__module__ = SchemaError.__module__ = "fastcoerce"
