"""Conditions: tests of a step's fields that choose what runs next."""

from fastcoerce._conditions._condition import Condition

__all__ = ["Condition"]
