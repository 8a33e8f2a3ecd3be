"""The elements of one list in a reply that is still coming."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from fastcoerce._core import ResponseStream, parse_json_or_original
from fastcoerce._errors import CoercionError
from fastcoerce._wording import excerpt

if TYPE_CHECKING:
    from fastcoerce._parser import Parser


class ListReader:
    """Gives each element once and in order, so that what it has given is the start of the list."""

    def __init__(self, parser: Parser[Any], pointer: str, context: object) -> None:
        if not isinstance(pointer, str) or pointer[:1] not in ("", "/"):
            raise ValueError(f"expected a JSON Pointer such as '/lines', not {excerpt(pointer)}")
        self._path = [step.replace("~1", "/").replace("~0", "~") for step in pointer.split("/")[1:]]
        if not parser._core.may_have_list(self._path):
            raise ValueError(f"the type has no list at {excerpt(pointer)}")
        self._parser, self._context = parser, context
        self._of_elements = parser._of_elements(tuple(self._path))
        self._texts: list[str] = []
        self._given: list[Any] = []
        # Another value may take the place of the one that is being read. These two are of the latest.
        self._accepted = 0
        self._is_whole = False
        self._is_withdrawn = self._has_given_rest = False

    def take(self, response: ResponseStream) -> list[Any]:
        texts, first, has_ended = response.elements(self._parser._core, self._path)
        self._accepted, known = min(self._accepted, first), len(self._given)
        for index, text in enumerate(texts if first == self._accepted else (), first):
            if index >= known or not _is_same(text, self._texts[index]):
                if not (element := self._element(index, text)):
                    break
                self._is_withdrawn |= index < known
                self._texts.append(text)
                self._given += element
            self._accepted += 1
        self._is_whole = has_ended and self._accepted == first + len(texts) == len(self._given) > 0
        if self._is_withdrawn:
            raise _withdrawn()
        return self._given[known:]

    def rest(self, response: ResponseStream, value: Any) -> list[Any]:
        """What `take` has not given of the list in the reply's `value`."""
        if self._has_given_rest:
            return []
        found, count = self.take(response), len(self._given)
        whole = self._given if self._is_whole else self._list_in(value)
        if self._accepted < count and whole[:count] != self._given:
            raise _withdrawn()
        self._has_given_rest = True
        return found + whole[count:]

    def _element(self, index: int, text: str) -> list[Any]:
        if self._parser._validator is None:
            return self._parser._core.element_at(self._path, index, text)
        try:
            return [self._of_elements.element(text, self._context)] if self._of_elements else []
        except CoercionError:
            return []

    def _list_in(self, value: Any) -> list[Any]:
        if self._parser._validator:
            return self._parser._validator.list_in(value, self._path)
        for step in self._path:
            members = {str(at): item for at, item in enumerate(value)} if isinstance(value, list) else value
            value = members.get(step) if isinstance(members, dict) else None
        return value if isinstance(value, list) else []


def _is_same(text: str, other: str) -> bool:
    return text == other or parse_json_or_original(text) == parse_json_or_original(other)


def _withdrawn() -> CoercionError:
    return CoercionError(
        "The reply gives a second list, after items of the first were taken", kind="ambiguous"
    )
