"""A pipeline as a Mermaid flowchart."""

from __future__ import annotations

import itertools

from fastcoerce.pipelines import Condition, Pipeline
from fastcoerce.pipelines._references import parse_path, under


def draw(pipeline: Pipeline) -> str:
    """Steps are boxes and routes diamonds. Each edge has its type, and is dotted if it loses something."""
    lines, edges = ["flowchart TD"], []
    # The node that last wrote each name.
    writers: dict[str, str] = {}
    unread: dict[str, str] = {}

    def writer_of(name: str) -> str:
        if name not in writers:
            writers[name] = f"input{len(writers) + 1}"
            lines.append(f"    {writers[name]}([{_quoted(name)}])")
        unread.pop(writers[name], None)
        return writers[name]

    numbered = enumerate(pipeline.steps, 1)
    for group, (stage, steps) in enumerate(itertools.groupby(numbered, lambda entry: entry[1].stage), 1):
        boxes = []
        for number, step in steps:
            node = f"step{number}"
            boxes.append(f"{node}[{_quoted(step.operation + ' (each)' * step.batched)}]")
            if step.input is not None:
                name = str(parse_path(step.input, pipeline.types)[0])
                text = f"{step.input}: {step.input_type or '?'}" + (
                    f" where {step.filter}" if step.filter else ""
                )
                text += f" (lossy: loses {step.lost})" if step.lost else ""
                edges.append(
                    f"    {writer_of(name)} {'-.->' if step.lost else '-->'}|{_quoted(text)}| {node}"
                )
            elif step.filter:
                boxes[-1] = f"{node}[{_quoted(f'{step.operation} where {step.filter}')}]"
            if step.when:
                boxes.append(f"{node}_when{{{_quoted(step.when)}}}")
                paths = [under(it.path, pipeline.types) for it in Condition(step.when).references]
                edges += [
                    f"    {writer_of(name)} --> {node}_when"
                    for name in dict.fromkeys(str(path[0]) for path in paths if path)
                ]
                edges.append(f"    {node}_when -->|yes| {node}")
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
