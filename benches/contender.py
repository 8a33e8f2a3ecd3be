"""One entry in a contest."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Contender:
    call: Callable
    """What is timed. It takes one argument."""
    argument: Callable
    """Makes that argument, outside the timing."""
    answer: Callable = lambda result: result
    """Puts a result in the form in which the contenders must agree."""
