"""Builds a profile-guided wheel in dist/: one build counts what `training.py` does, and guides the next.

`maturin --pgo` would do the same, but cannot link the counting build with zig, which makes a wheel for
old glibcs.
"""

import os
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[1]


def run(*command, **environment):
    options = {"cwd": ROOT, "env": os.environ | environment, "stdout": subprocess.PIPE, "text": True}
    return subprocess.run(list(map(str, command)), check=True, **options).stdout.strip()


def main():
    host, libraries = run("rustc", "--print", "host-tuple"), Path(run("rustc", "--print", "target-libdir"))
    build = ["maturin", "build", "--release", "--locked", "--target", host, "--interpreter", sys.executable]
    with tempfile.TemporaryDirectory() as folder:
        counts, package, profile = (Path(folder, name) for name in ("counts", "package", "merged.profdata"))
        run(*build, "--out", folder, CARGO_ENCODED_RUSTFLAGS=f"-Cprofile-generate={counts}")
        with zipfile.ZipFile(*Path(folder).glob("*.whl")) as wheel:
            wheel.extractall(package)
        run(sys.executable, ROOT / "benches" / "training.py", PYTHONPATH=str(package))
        run(libraries.with_name("bin") / "llvm-profdata", "merge", "--output", profile, counts)
        portable = ["--zig", "--compatibility", "manylinux2014"] if host.endswith("linux-gnu") else []
        run(*build, *portable, "--out", "dist", CARGO_ENCODED_RUSTFLAGS=f"-Cprofile-use={profile}")


if __name__ == "__main__":
    main()
