"""Installs from a wheel, from the sdist and from a git URL of HEAD, and runs the README's jobs each time."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

from doc_examples import blocks

ROOT = Path(__file__).parents[2]


def run(*command, **options):
    return subprocess.run(
        list(map(str, command)), check=True, stdout=subprocess.PIPE, text=True, **options
    ).stdout


def call_through_proxy(home, python):
    """With the README's configuration, and the example server in place of its own."""
    [server] = json.loads(blocks(ROOT / "README.md", "json"))["mcpServers"].values()
    proxy = [home / "bin" / server["command"], *server["args"][: server["args"].index("--") + 1]]
    source = "import demo, sys; print(demo.call_tool(sys.argv[1:]))"
    return run(python, "-c", source, *proxy, python, "strict_server.py", cwd=home / "examples")


def check(label, source, scratch):
    home = scratch / label
    venv.create(home, with_pip=True)
    python = home / "bin" / "python"
    # The builds share their compiled dependencies.
    environment = os.environ | {"CARGO_TARGET_DIR": str(ROOT / "target")}
    environment.pop("PYO3_PYTHON", None)
    run(python, "-m", "pip", "install", "--quiet", "--no-cache-dir", source, env=environment)

    installed = {
        line.partition("==")[0] for line in run(python, "-m", "pip", "list", "--format=freeze").split()
    }
    assert installed - {"pip", "setuptools"} == {"fastcoerce"}, installed
    package = Path(
        run(python, "-c", "import fastcoerce; print(fastcoerce.__file__)", cwd=home).strip()
    ).parent
    assert package.resolve().is_relative_to(home.resolve()), package
    assert (package / "py.typed").exists()
    assert (package / "_core.pyi").exists()

    shutil.copytree(ROOT / "examples", home / "examples")
    for file in ("README.md", "tests/support/doc_examples.py"):
        shutil.copy(ROOT / file, home)
    run(python, "doc_examples.py", "README.md", cwd=home)
    assert "hits=1999" in run(python, "examples/demo.py", cwd=home)
    assert call_through_proxy(home, python) == "the last 5 commits\n"
    print(f"{label}: installs with no dependency, and runs the README's jobs")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        scratch, maturin = Path(folder), Path(sys.executable).with_name("maturin")
        run(
            maturin,
            "build",
            "--release",
            "--locked",
            "--interpreter",
            sys.executable,
            "--out",
            scratch,
            cwd=ROOT,
        )
        run(maturin, "sdist", "--out", scratch, cwd=ROOT)
        check("wheel", *scratch.glob("*.whl"), scratch)
        check("sdist", *scratch.glob("*.tar.gz"), scratch)
        check("git", f"git+{ROOT.as_uri()}", scratch)
