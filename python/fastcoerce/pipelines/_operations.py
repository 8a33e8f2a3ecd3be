"""The standard operations, how a type feeds an operation, and chains of them."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass

from fastcoerce.pipelines._conversions import Conversion, Conversions
from fastcoerce.pipelines._type_syntax import Array, Operation, Type, Union

# Each signature, and whether the operation maps over a list.
STANDARD = {
    "search: (Query, {max_results?: int}) -> Url[]": False,
    "fetch: (Url, {geo?: string}) -> Html": True,
    "fetch_batch: (Url[], {geo?: string}) -> Html[]": False,
    "to_text: (Html) -> Text": True,
    "to_text_batch: (Html[]) -> Text[]": False,
    "to_markdown: (Html) -> Markdown": True,
    "to_markdown_batch: (Html[]) -> Markdown[]": False,
    "extract_links: (Html) -> Url[]": False,
    "chunk: (Text, {size?: int}) -> Chunk[]": True,
    "embed: (Text) -> Vector": True,
    "embed_batch: (Chunk[]) -> Vector[]": False,
    "entities: (Text) -> Entity[]": False,
    "integrate: (Chunk[], {query: string}) -> Text": False,
    "semantic_filter: (Chunk[], {query: string, threshold?: float}) -> Chunk[]": False,
    "filter_urls: (Url[], {pattern?: string}) -> Url": False,
    "ocr: (Image) -> Text": False,
    "screenshot: (Url) -> Image": True,
}


@dataclass(frozen=True)
class Feed:
    """How values of one type get into an operation."""

    conversion: Conversion
    takes: Type
    batched: bool
    result: Type


def feed(conversions: Conversions, source: Type, operation: Operation) -> Feed | None:
    """Mapping over a list wins over any conversion that loses something."""
    direct = conversions.between(source, operation.input)
    if operation.batch and (direct is None or direct.lost):
        one, many = operation.input, Array(operation.input)
        if isinstance(source, Union) and (either := conversions.between(source, Union((one, many)))):
            if all(isinstance(member, Array) for member in source.members):
                return Feed(either, many, True, operation.batch_result)
            if any(isinstance(member, Array) for member in source.members):
                result = (
                    operation.result
                    if operation.joins
                    else Union((operation.result, Array(operation.result)))
                )
                return Feed(either, Union((one, many)), True, result)
        elements = conversions.element_type(source)
        if elements and conversions.between(elements, one) and (each := conversions.between(source, many)):
            return Feed(each, many, True, operation.batch_result)
    return Feed(direct, operation.input, False, operation.result) if direct else None


@dataclass(frozen=True)
class Chain:
    operations: tuple[str, ...]
    # What the last connection loses: the chain may end in a list of what is wanted.
    lost: str | None


def shortest_chain(
    conversions: Conversions, operations: Collection[Operation], source: Type, target: Type
) -> Chain | None:
    """The fewest operations from `source` to `target`, losing nothing between them."""
    seen = {source}
    # Each type at this distance, with the operations and the number of implicit steps that reach it.
    frontier: list[tuple[int, Type, tuple[str, ...]]] = [(0, source, ())]
    while frontier:
        reached = [
            (effort + fed.conversion.steps + fed.batched, fed.result, (*names, operation.name))
            for effort, type, names in frontier
            for operation in operations
            if (fed := feed(conversions, type, operation))
            and not fed.conversion.lost
            and not _picks_one(operation)
        ]
        frontier, arrivals = [], []
        for effort, type, names in sorted(reached, key=lambda step: step[0]):
            if type in seen:
                continue
            seen.add(type)
            frontier.append((effort, type, names))
            last = conversions.between(type, target)
            if last and (not last.lost or last.drops_elements):
                arrivals.append(((last.drops_elements, effort + last.steps), Chain(names, last.lost)))
        if arrivals:
            return min(arrivals, key=lambda arrival: arrival[0])[1]
    return None


def _picks_one(operation: Operation) -> bool:
    return operation.input == Array(operation.result)


def advice(chain: Chain | None) -> str:
    """The end of a message about two types that do not connect."""
    if chain is None:
        return "no chain of operations connects them"
    return f"use {', then '.join(map(repr, chain.operations))} first"
