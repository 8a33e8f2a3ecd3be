"""A pipeline as a Mermaid flowchart."""

from __future__ import annotations

import itertools

from fastcoerce.pipelines import Pipeline


def draw(pipeline: Pipeline) -> str:
    """Steps are boxes in their stages. Each edge has its type, and is dotted if it loses something."""
    lines, edges = ["flowchart TD"], []
    # The node that last wrote each name.
    writers: dict[str, str] = {}
    unread: dict[str, str] = {}
    numbered = enumerate(pipeline.steps, 1)
    for group, (stage, steps) in enumerate(itertools.groupby(numbered, lambda entry: entry[1].stage), 1):
        boxes = []
        for number, step in steps:
            node = f"step{number}"
            boxes.append(f"{node}[{_quoted(step.operation + ' (each)' * step.batched)}]")
            if step.input is not None:
                if step.input not in writers:
                    writers[step.input] = f"input{len(writers) + 1}"
                    lines.append(f"    {writers[step.input]}([{_quoted(step.input)}])")
                unread.pop(writers[step.input], None)
                text = f"{step.input}: {step.input_type or '?'}" + (
                    f" (lossy: loses {step.lost})" if step.lost else ""
                )
                edges.append(
                    f"    {writers[step.input]} {'-.->' if step.lost else '-->'}|{_quoted(text)}| {node}"
                )
            if step.output is not None:
                writers[step.output], unread[node] = node, f"{step.output}: {step.output_type or '?'}"
        if stage is not None:
            boxes = [f"subgraph stage{group} [{_quoted(stage)}]", *(f"    {box}" for box in boxes), "end"]
        lines += [f"    {box}" for box in boxes]
    return "\n".join(
        [*lines, *edges, *(f"    {node} --> {node}_out([{_quoted(text)}])" for node, text in unread.items())]
    )


def _quoted(text: str) -> str:
    return '"' + "".join(f"#{ord(c)};" if c in '"#&<>|`%' or not c.isprintable() else c for c in text) + '"'
