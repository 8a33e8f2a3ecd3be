"""Runs the real `pflow` command, with and without fastcoerce."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

WORKFLOWS = Path(__file__).parents[1] / "cases" / "pflow"
# pflow with all its dependencies, apart from the test environment, whose versions they would change.
PACKAGES = Path(sys.prefix) / "pflow"
ABSENT = "pflow's dependencies are not installed; `make test-pflow` installs them"


def run_pflow(folder, *arguments, accelerated):
    """Runs it in `folder` with a new home, so that nothing is remembered from another run."""
    home = folder / "home"
    shutil.rmtree(home, ignore_errors=True)
    home.mkdir()
    command = ["-m", "fastcoerce", "pflow"] if accelerated else [PACKAGES / "bin" / "pflow"]
    environment = {name: value for name, value in os.environ.items() if name != "PYTEST_CURRENT_TEST"} | {
        "HOME": str(home),
        "PYTHONPATH": str(PACKAGES),
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
        "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    }
    return subprocess.run(
        [sys.executable, *command, *arguments],
        cwd=folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        timeout=300,
    )
