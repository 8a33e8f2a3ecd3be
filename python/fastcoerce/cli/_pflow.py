"""`fastcoerce pflow`."""

from __future__ import annotations

import sys
from importlib import metadata

from fastcoerce.cli._console import BAD_USAGE, CommandError
from fastcoerce.pflow import install


def run(arguments: list[str]) -> int:
    """Does what pflow's own console script does, after `install`."""
    try:
        install()
        command = metadata.distribution("pflow-cli").entry_points["pflow"].load()
    except ModuleNotFoundError as error:
        incomplete = f"pflow cannot start ({error}); get all of it with: pip install pflow-cli"
        raise CommandError(str(error) if error.name == "pflow" else incomplete, BAD_USAGE) from None
    # Click names the program in usage messages after these two.
    sys.argv = ["pflow", *arguments]
    sys.modules["__main__"].__package__ = None
    sys.exit(command())
