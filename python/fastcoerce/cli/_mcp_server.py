"""Starts the server behind the proxy, and sees to it that the server does not outlive the proxy."""

from __future__ import annotations

import contextlib
import os
import re
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator

from fastcoerce._wording import excerpt
from fastcoerce.cli._console import BAD_USAGE, CommandError

# As a shell reports them.
_NOT_FOUND, _NOT_RUNNABLE = 127, 126
# Its input closes however the proxy ends, even by SIGKILL.
_WATCHDOG = "import os, sys; os.read(0, 1); getattr(os, 'killpg', os.kill)(int(sys.argv[1]), 9)"


def start(program: str, arguments: list[str]) -> subprocess.Popen[bytes]:
    # On Windows only `which` finds `npx.cmd` for `npx`.
    path = shutil.which(program) or program
    command: str | list[str] = [path, *arguments]
    if os.name == "nt" and path.rstrip(". ").lower().endswith((".bat", ".cmd")):
        command = batch_command_line(os.environ.get("COMSPEC", "cmd.exe"), [path, *arguments])
    try:
        # In our process group it would get Ctrl-C twice: from the terminal, and from us.
        return subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True
        )
    except OSError as error:
        status = _NOT_FOUND if isinstance(error, FileNotFoundError) else _NOT_RUNNABLE
        raise CommandError(f"cannot start {program}: {error.strerror}", status) from None


def pass_on(server: subprocess.Popen[bytes], number: int) -> None:
    """A signal that ends a program goes to the server's children too, as a terminal would send it."""
    if number in (signal.SIGUSR1, signal.SIGUSR2):
        server.send_signal(number)
    elif server.returncode is None:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(server.pid, number)


def batch_command_line(shell: str, words: list[str]) -> str:
    """The line on which cmd.exe runs a batch file, and finds no command or variable in its arguments."""
    return f'"{shell}" /d /e:on /v:off /s /c "{" ".join(map(_quoted_for_cmd, words))}"'


def _quoted_for_cmd(word: str) -> str:
    if re.search(r"[\r\n\0]", word):
        raise CommandError(f"a batch file cannot be given a line break, as in {excerpt(word)}", BAD_USAGE)
    if re.fullmatch(r"[A-Za-z0-9@_./:-]+", word):
        return word
    # To cmd.exe, `\"` ends the quotes and `""` does not. The program halves backslashes before a quote.
    word = re.sub(r'(?<!\\)(\\+)(?="|\Z)', r"\1\1", word).replace('"', '""')
    # Quotes do not protect `%`. Before an empty slice of a variable, it pairs with no other.
    return '"' + word.replace("%", "%%cd:~,%") + '"'


@contextlib.contextmanager
def watched(server: subprocess.Popen[bytes]) -> Iterator[None]:
    """Kills the server if this process dies inside the block."""
    command = [sys.executable, "-I", "-S", "-c", _WATCHDOG, str(server.pid)]
    null = subprocess.DEVNULL
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=null, stderr=null, start_new_session=True
    ) as watchdog:
        yield
        watchdog.kill()
