"""Runs the examples of a Markdown page in the current folder. It needs no package but fastcoerce.

Usage: python tests/support/doc_examples.py PAGE.md
"""

import doctest
import os
import re
import subprocess
import sys
from pathlib import Path


def blocks(page, language):
    return "\n".join(re.findall(rf"^```{language}\n(.*?)^```$", page.read_text("utf-8"), re.S | re.M))


def run_shell(command, folder="."):
    """With this interpreter's commands first on the path, and stderr in `stdout`."""
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    return subprocess.run(command, shell=True, cwd=folder, env=environment, text=True, **pipes)


def check_python(examples, names=()):
    test = doctest.DocTestParser().get_doctest(examples, dict(names), "page", None, 0)
    failed, attempted = doctest.DocTestRunner().run(test)
    assert attempted > 0
    assert failed == 0


def check_console(transcript):
    examples = re.split(r"^\$ ", transcript, flags=re.M)[1:]
    assert examples
    for example in examples:
        # A backslash at the end of a line continues the command.
        command, expected = re.split(r"(?<!\\)\n", example, maxsplit=1)
        printed = run_shell(command).stdout
        assert printed.strip() == expected.strip(), f"{command}\n{printed}"


if __name__ == "__main__":
    page = Path(sys.argv[1])
    check_python(blocks(page, "python"))
    check_console(blocks(page, "console"))
