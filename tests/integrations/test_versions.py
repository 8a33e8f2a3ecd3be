"""Each adapter says which version of its framework it needs."""

import re

import pytest

from fastcoerce.integrations._versions import OLDEST
from support.helpers import ROOT, run_script

IMPORT = """
    import sys
    {}
    try:
        import fastcoerce.integrations.{}
    except ImportError as error:
        print(error)
"""


def test_the_core_imports_no_framework():
    assert (
        run_script(
            "import sys, fastcoerce.integrations; print('mcp' in sys.modules, 'pydantic' in sys.modules)"
        )
        == "False False\n"
    )


def test_the_extras_and_the_manual_state_the_same_versions():
    project, manual = ((ROOT / name).read_text("utf-8") for name in ("pyproject.toml", "docs/agents.md"))
    for extra, (name, oldest) in OLDEST.items():
        assert f'\n{extra} = ["{name}>={oldest}"]' in project
        assert re.search(rf"`\[{extra}]`, {oldest} ", manual)


@pytest.mark.parametrize("extra", OLDEST)
def test_an_old_framework(extra, tmp_path):
    name, oldest = OLDEST[extra]
    folder = tmp_path / f"{name.replace('-', '_')}-0.9.1.dist-info"
    folder.mkdir()
    (folder / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 0.9.1\n")
    said = run_script(IMPORT.format(f"sys.path.insert(0, {str(tmp_path)!r})", extra.replace("-", "_")))
    assert (
        said
        == f"this adapter needs {name} {oldest} or later, not 0.9.1: pip install --upgrade 'fastcoerce[{extra}]'\n"
    )


def test_an_absent_framework():
    assert run_script(IMPORT.format("sys.modules['agents'] = None", "openai_agents")).endswith(
        "'fastcoerce[openai-agents]'\n"
    )
