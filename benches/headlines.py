"""The few figures that the docs open with."""

import statistics
from typing import NamedTuple

from results import PEERS


class Row(NamedTuple):
    work: str
    prefix: str
    """How the names of its contests start."""
    rivals: tuple
    """The fastest of them counts."""
    summary: object = statistics.geometric_mean

    def ratio(self, results):
        """`None` if none of its contests was run."""
        contests = [own for contest, own in results.items() if contest.startswith(self.prefix)]
        ratios = [min(own.ratio(rival) for rival in self.rivals) for own in contests]
        return self.summary(ratios) if ratios else None

    def against(self):
        return ", ".join(self.rivals)


HEADLINES = [
    Row("Show a long tool call as it streams", "stream/file", ("jiter",)),
    Row("Run a workflow that reads a large stdout", "command/shell_seq", ("pflow",)),
    Row("Turn a batch results file into rows", "lines/results", ("msgspec",)),
    Row("Get a tool call out of a reply", "replies/", ("repairjson", "fast-json-repair")),
    Row("Check JSON text by four usual classes", "class_text/", ("pydantic",)),
    Row("Check JSON text by plain types", "coerce/text", ("msgspec",)),
    Row("Read one value from 1 MB of JSON", "path/", ("pysimdjson", "fastsimdjson")),
    Row("Parse the six main documents", "cold/", PEERS),
    Row("Parse other public documents", "public/", PEERS),
    Row("Parse the shape that suits it least", "shapes/", PEERS, summary=min),
]
