"""Builds a profile-guided wheel in dist/: one build counts what `training.py` does, and guides the next.

`maturin --pgo` would do the same, but cannot link the counting build with zig, which makes a wheel for
old glibcs.
"""

import os
import re
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[1]


def run(*command, **environment):
    """Gives all that it printed."""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8"}
    result = subprocess.run(list(map(str, command)), cwd=ROOT, env=os.environ | environment, **options)
    if result.returncode:
        sys.exit(result.stdout)
    return result.stdout.strip()


def build(host, rust_flags, *options):
    """Both builds go the same way, or their functions get different names and the profile fits none."""
    command = ["maturin", "build", "--release", "--locked", "--target", host, "--interpreter", sys.executable]
    portable = ["--zig", "--compatibility", "manylinux2014"] if host.endswith("linux-gnu") else []
    print(f"Building with {rust_flags[0] if rust_flags else 'no profile'}", file=sys.stderr)
    return run(*command, *portable, *options, CARGO_ENCODED_RUSTFLAGS="\x1f".join(rust_flags))


def main():
    host, libraries = run("rustc", "--print", "host-tuple"), Path(run("rustc", "--print", "target-libdir"))
    if host == "aarch64-pc-windows-msvc":
        # A counting build crashes there, or writes a broken profile: rust-lang/rust#156675 and #150123.
        print(build(host, [], "--out", "dist").splitlines()[-1])
        return
    with tempfile.TemporaryDirectory() as folder:
        counts, package, profile = (Path(folder, name) for name in ("counts", "package", "merged.profdata"))
        linker = ["-Clinker=cc"] if host.endswith("linux-gnu") else []
        build(host, [f"-Cprofile-generate={counts}", *linker], "--auditwheel", "skip", "--out", folder)
        with zipfile.ZipFile(*Path(folder).glob("*.whl")) as wheel:
            wheel.extractall(package)
        run(sys.executable, ROOT / "benches" / "training.py", PYTHONPATH=str(package))
        run(libraries.with_name("bin") / "llvm-profdata", "merge", "--output", profile, counts)
        log = build(
            host, [f"-Cprofile-use={profile}", "-Cllvm-args=-pgo-warn-missing-function"], "--out", "dist"
        )
    # The compiler would build an unguided wheel without a word.
    if re.search(r"no profile data available for function \S*fastcoerce_core4json6parser", log):
        sys.exit("The profile does not match the parser, so the wheel in dist/ is not guided by it.")
    print(log.splitlines()[-1])


if __name__ == "__main__":
    main()
