"""A small workflow engine: shell steps, batches, conditions, declared types, and a check at load time.

python examples/workflow_engine.py examples/workflow.json folder=examples limit=20
"""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

from fastcoerce import Condition, Params, Reference, merge_script_output

# What a step's parameters must be, whatever text they are made from. In a `shell`, every value is quoted.
TYPES = {"run": "shell", "stdin": "str", "timeout": "float"}


class Step:
    def __init__(self, written: dict[str, Any], known: set[str]) -> None:
        """Raises `ValueError` for a malformed template or condition, and for a name that nothing gives."""
        self.name: str = written["name"]
        self.params = Params({key: written[key] for key in TYPES if key in written}, TYPES)
        self.when, self.where = (Condition(written.get(key, "true")) for key in ("when", "where"))
        self.items: Any = written.get("for_each")

        of_item = {"item", "__index__"} if self.items else set()
        check(self.name, self.when.references + Params({"for_each": self.items}).references, known)
        check(self.name, self.where.references + self.params.references, known | of_item)

    def run(self, context: dict[str, Any]) -> Any:
        if self.items is None:
            return execute(**self.params.resolve(context))
        return [execute(**each) for each in self.params.resolve_batch(self.items, context, where=self.where)]


def check(step: str, references: tuple[Reference, ...], known: set[str]) -> None:
    for reference in references:
        if reference.path[0] not in known and not reference.optional:
            raise ValueError(f"step {step!r} reads {reference.path[0]}, which nothing gives")


def execute(run: str, stdin: str = "", timeout: float = 60) -> dict[str, Any]:
    """The output is stored as it came. Each step that reads it says what it needs."""
    done = subprocess.run(run, shell=True, input=stdin.encode(), capture_output=True, timeout=timeout)
    result = merge_script_output(done.stdout, done.stderr, done.returncode)
    if result["exit_code"] != 0:
        raise ValueError(f"a command failed with exit code {result['exit_code']}")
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
