"""The times of a run, and the ratios between them."""

import json
import statistics

OURS = "fastcoerce"
PEERS = ("orjson", "msgspec", "jiter", "ssrjson", "fastsimdjson", "yjson", "strata")


class Times:
    """The seconds that a call took in each pass of one contest, from pytest-benchmark's JSON."""

    def __init__(self, path):
        self.passes = {}
        for turn in json.loads(path.read_text("utf-8"))["benchmarks"]:
            info = turn["extra_info"]
            seconds = turn["stats"]["median"] / info["calls"]
            self.passes.setdefault(info["number"], {})[info["contender"]] = seconds
        self.contenders = sorted(self.passes[0])

    def seconds(self, who):
        return statistics.median(own[who] for own in self.passes.values())

    def ratio(self, slower, faster=OURS):
        """Taken within each pass, since the machine's speed changes from one to the next."""
        return statistics.median(own[slower] / own[faster] for own in self.passes.values())

    def fastest_peer(self):
        """Its name, and our ratio to it."""
        peer = min(PEERS, key=self.ratio)
        return peer, self.ratio(peer)
