"""Where the public corpora are. Whatever needs one is skipped without it."""

import json
import os
from pathlib import Path

DATA = Path(os.environ.get("FASTCOERCE_DATA", Path(__file__).parents[3] / "shared" / "data"))


def absent(name):
    return f"{name} is not in {DATA}; set FASTCOERCE_DATA to the folder that holds it"


def tool_schemas():
    """Those of real tools. A few servers send an example in place of one, and are left out."""
    lines = [
        line
        for path in (DATA / "tool-schemas").glob("*.jsonl")
        for line in path.read_text("utf-8").splitlines()
    ]
    schemas = [json.loads(line)["schema"] for line in lines]
    return [schema for schema in schemas if not schema or {"type", "properties"} & schema.keys()]
