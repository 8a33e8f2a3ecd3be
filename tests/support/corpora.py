"""Where the public corpora are. Whatever needs one is skipped without it."""

import os
from pathlib import Path

DATA = Path(os.environ.get("FASTCOERCE_DATA", Path(__file__).parents[3] / "shared" / "data"))


def absent(name):
    return f"{name} is not in {DATA}; set FASTCOERCE_DATA to the folder that holds it"
