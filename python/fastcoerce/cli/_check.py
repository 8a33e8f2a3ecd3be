"""`fastcoerce check`."""

from __future__ import annotations

import dataclasses
import json
import sys
from argparse import Namespace

from fastcoerce._core import clip
from fastcoerce.cli._console import BAD_DATA, BAD_USAGE, CommandError
from fastcoerce.cli._files import label, read_text


def run(options: Namespace) -> int:
    try:
        from fastcoerce.cli._mermaid import draw
        from fastcoerce.pipelines import load_pipeline
    except ModuleNotFoundError as error:
        raise CommandError(str(error), BAD_USAGE) from None
    name, pipeline = label(options.file), load_pipeline(read_text(options.file, options.max_size))
    ok = all(problem.severity != "error" for problem in pipeline.diagnostics)
    if options.json:
        diagnostics = [{"file": name} | dataclasses.asdict(problem) for problem in pipeline.diagnostics]
        print(json.dumps({"ok": ok, "diagnostics": diagnostics, "types": pipeline.types}, ensure_ascii=False))
    else:
        for problem in pipeline.diagnostics:
            print(
                clip(f"{name}:{problem.line}: {problem.severity}: {problem.message}", 3900),
                file=sys.stderr if options.mermaid else sys.stdout,
            )
    if options.mermaid:
        print(draw(pipeline))
    return 0 if ok else BAD_DATA
