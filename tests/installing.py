"""Installs from a wheel, from the sdist and from a git URL of HEAD, and runs the main job each time."""

import os
import shutil
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).parents[1]


def run(*command, **options):
    return subprocess.run(
        list(map(str, command)), check=True, stdout=subprocess.PIPE, text=True, **options
    ).stdout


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
    assert "hits=1999" in run(python, shutil.copy(ROOT / "examples" / "demo.py", home), cwd=home)
    assert run(home / "bin" / "fastcoerce", "parse", "--path", "a[0]", input='{"a": [7]}', cwd=home) == "7\n"
    print(f"{label}: installs with no dependency, and runs")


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
