"""pflow 0.16.0's parser and templates, as the oracle for tests and the baseline for benchmarks.

They are loaded privately, so they need none of pflow's dependencies and stay as they are when a test
patches the real package.
"""

import importlib
import sys
import types
from importlib import metadata
from unittest import mock

VERSION = "0.16.0"


def load():
    """A fresh pair of pflow's `json_utils` and `templates` modules."""
    distribution = metadata.distribution("pflow-cli")
    assert distribution.version == VERSION, f"the reference is pflow-cli {VERSION}"
    with mock.patch.dict(sys.modules):
        for name in [name for name in sys.modules if name.partition(".")[0] == "pflow"]:
            del sys.modules[name]
        for name in ("pflow", "pflow.core"):
            sys.modules[name] = types.ModuleType(name)
            sys.modules[name].__path__ = [str(distribution.locate_file(name.replace(".", "/")))]
        return tuple(importlib.import_module(f"pflow.core.{name}") for name in ("json_utils", "templates"))


json_utils, templates = load()
