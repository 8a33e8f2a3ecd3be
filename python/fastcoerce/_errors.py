"""The exceptions that the package raises."""

from __future__ import annotations

from fastcoerce._records import FailureKind, Fault, JsonProblem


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
    errors: tuple[Fault, ...] = ()
    """From a `Coercer`: what is wrong with the arguments as they came."""
    remaining: tuple[Fault, ...] = ()
    """From a `Coercer`: what was still wrong after converting all that could be converted."""
    note: str = ""
    """From a `Coercer`: the first few of `remaining`, in one line."""
    source: str | None = None
    """From a `Registry`: the type that the value had."""
    target: str | None = None
    """From a `Registry`: the type that it was to become."""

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
        self.errors = errors
        self.remaining = remaining
        self.note = note
        self.source = source
        self.target = target


class SchemaError(Error):
    """A JSON Schema is invalid, refers to something outside itself, or never ends."""


# Tracebacks and pickles then use the public names.
Error.__module__ = TemplateError.__module__ = CoercionError.__module__ = SchemaError.__module__ = "fastcoerce"
