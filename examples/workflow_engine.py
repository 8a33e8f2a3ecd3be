"""A small workflow engine: shell steps, batches, conditions, declared types, and a check at load time.

python examples/workflow_engine.py examples/workflow.json folder=examples limit=20
"""

import json
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

from fastcoerce import Condition, Params, merge_script_output

# What a step's parameters must be, whatever text they are made from.
TYPES = {"run": "list[str]", "stdin": "str", "timeout": "float"}


class Step:
    def __init__(self, written: dict[str, Any], known: set[str]) -> None:
        """Raises `ValueError` for a malformed template or condition, and for a name that nothing gives."""
        self.name: str = written["name"]
        self.params = Params({key: written[key] for key in TYPES if key in written}, TYPES)
        self.when = Condition(written.get("when", "true"))
        self.items: Any = written.get("for_each")

        outside = self.when.variables | Params({"for_each": self.items}).variables
        inside = roots(self.params.variables) - ({"item", "__index__"} if self.items else set())
        if unknown := (roots(outside) | inside) - known:
            raise ValueError(f"step {self.name!r} reads {', '.join(sorted(unknown))}, which nothing gives")

    def run(self, context: dict[str, Any]) -> Any:
        if self.items is None:
            return execute(**self.params.resolve(context))
        return [execute(**params) for params in self.params.resolve_batch(self.items, context)]


def roots(paths: frozenset[str]) -> set[str]:
    return {re.split(r"[.\[]", path)[0] for path in paths}


def execute(run: list[str], stdin: str = "", timeout: float = 60) -> dict[str, Any]:
    """The output is stored as it came. Each step that reads it says what it needs."""
    done = subprocess.run(run, input=stdin.encode(), capture_output=True, timeout=timeout)
    result = merge_script_output(done.stdout, done.stderr, done.returncode)
    if result["exit_code"] != 0:
        raise ValueError(f"{run[0]} failed with exit code {result['exit_code']}")
    return result


def load(path: str, inputs: set[str]) -> list[Step]:
    steps: list[Step] = []
    for written in json.loads(Path(path).read_bytes()):
        steps.append(Step(written, inputs | {step.name for step in steps}))
    return steps


def main(path: str, *assignments: str) -> None:
    context: dict[str, Any] = dict(assignment.split("=", 1) for assignment in assignments)
    for step in load(path, set(context)):
        if step.when(context):
            context[step.name] = result = step.run(context)
            for output in result if isinstance(result, list) else [result]:
                print(f"[{step.name}] {output['stdout']}".rstrip())


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except ValueError as error:
        sys.exit(str(error))
