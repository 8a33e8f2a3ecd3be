"""Where a job's lines go. A file appears whole or not at all; anything else gets its lines as they come."""

from __future__ import annotations

import contextlib
import errno
import functools
import io
import os
import re
import stat
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from fastcoerce._errors import Error
from fastcoerce._terminal import for_terminal
from fastcoerce.bulk._files import is_path, status_of

_OTHER_FORMATS = re.compile(
    r"\.(csv|tsv|parquet|pq|arrow|feather|ipc|avro|orc|xlsx?|ods|xml|html|ya?ml|db|sqlite3?|duckdb|pkl|pickle"
    r"|msgpack|zst|zstd|bz2|xz|lzma|lz4|br|snappy|zip|7z|tar|tgz)(?:\.gz)?$",
    re.IGNORECASE,
)
# These name a file that is open already, perhaps for appending.
_DESCRIPTORS = ("/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/")
_OWN_DESCRIPTOR = re.compile(r"/dev/std(?P<name>out|err)|/(?:dev|proc/self)/fd/(?P<number>[0-9]{1,9})")


class Output(NamedTuple):
    file: Any
    is_table: bool = False
    is_kept: Callable[[], bool] = bool
    """Whether it gets its name after an exception too."""


class Destination(NamedTuple):
    """`write` says how much it wrote. For a real file it is a C function, which Ctrl-C cannot split."""

    write: Callable[[bytes], int | None]
    is_pipe: bool

    def write_all(self, data: bytes) -> None:
        while data:
            count = self.write(data)
            data = b"" if count is None else data[count:]


NOWHERE = Destination(len, is_pipe=False)


def is_replaced(file: Any) -> bool:
    """Whether `file` is written under another name, and gets its own when the job has finished."""
    if not is_path(file) or os.path.abspath(os.fsdecode(file)).startswith(_DESCRIPTORS):
        return False
    status = status_of(file)
    return status is None or stat.S_ISREG(status.st_mode)


@contextlib.contextmanager
def writing(outputs: Sequence[Output]) -> Iterator[list[Destination]]:
    """No file gets its name until all have been written."""
    for name in (os.fsdecode(own.file) for own in outputs if is_path(own.file) and not own.is_table):
        if promised := _OTHER_FORMATS.search(name):
            raise Error(
                f"{name!r} promises {promised[1]}, but this writes JSON Lines: name it .jsonl or .jsonl.gz"
            )
    with contextlib.ExitStack() as renames, contextlib.ExitStack() as opened:
        yield [
            NOWHERE if file is None else _destination(_open(file, renames, opened, is_kept), opened)
            for file, _, is_kept in outputs
        ]


def _open(
    file: Any, renames: contextlib.ExitStack, opened: contextlib.ExitStack, is_kept: Callable[[], bool]
) -> Any:
    if not is_path(file):
        if isinstance(file, io.TextIOBase) or not hasattr(file, "write"):
            raise TypeError(f"an output must be a path or a binary file, not {type(file).__name__}")
        return file
    name = os.fsdecode(file)
    if own := _OWN_DESCRIPTOR.fullmatch(os.path.abspath(name)):
        # Opened anew, a file would have a second position, and its two writers would overwrite each other.
        descriptor = int(own["number"] or 1 + (own["name"] == "err"))
        return opened.enter_context(io.FileIO(descriptor, "w", closefd=False))
    target = renames.enter_context(_beside(name, is_kept)) if is_replaced(name) else name
    if target != name:
        opened.enter_context(_synced(target))
    raw = opened.enter_context(io.FileIO(target, "ab"))
    if not name.lower().endswith(".gz"):
        return raw
    import gzip

    # Unlike a raw file, a buffered one raises where a full disk takes only a part of a write.
    buffered = opened.enter_context(io.BufferedWriter(raw))
    return opened.enter_context(gzip.GzipFile(name, "wb", compresslevel=4, fileobj=buffered, mtime=0))


@contextlib.contextmanager
def _synced(name: str) -> Iterator[None]:
    """Without this, a crash of the machine could leave the new name on an empty file."""
    yield
    with io.FileIO(name, "ab") as file:
        os.fsync(file)


@contextlib.contextmanager
def _beside(name: str, is_kept: Callable[[], bool]) -> Iterator[str]:
    """The path of a new file, which takes the place of `name`: after an exception, only if it `is_kept`."""
    # A link goes on leading to the file.
    target, old = os.path.realpath(name), status_of(name)
    folder, own_name = os.path.split(target)
    partial = os.path.join(folder, f".{own_name[:50]}.{os.urandom(6).hex()}.part")
    try:
        if old and not os.access(target, os.W_OK):
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
        os.close(os.open(partial, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600 if old else 0o666))
    except OSError as error:
        raise OSError(error.errno, error.strerror, name) from None

    def rename() -> None:
        if old:
            os.chmod(partial, stat.S_IMODE(old.st_mode))
        os.replace(partial, target)

    try:
        yield partial
        rename()
    except BaseException:
        with contextlib.suppress(OSError):
            rename() if is_kept() else os.remove(partial)
        raise


def _destination(file: Any, opened: contextlib.ExitStack) -> Destination:
    if type(file) in (io.BufferedWriter, io.BufferedRandom):
        # Past its buffer, each write is known to have happened or not.
        file.flush()
        file = file.raw
    status = status_of(file) if isinstance(file, io.FileIO) else None
    if status is None or stat.S_ISREG(status.st_mode):
        opened.callback(getattr(file, "flush", tuple))
        return Destination(file.write, is_pipe=False)
    if file.isatty():
        return Destination(functools.partial(_write_to_terminal, file.fileno()), is_pipe=True)
    # Where `file.write` would answer None for a full pipe that does not block, this raises.
    return Destination(functools.partial(os.write, file.fileno()), is_pipe=not stat.S_ISCHR(status.st_mode))


def _write_to_terminal(descriptor: int, lines: bytes) -> int:
    shown = for_terminal(lines.decode(errors="surrogateescape")).encode(errors="surrogateescape")
    while shown:
        shown = shown[os.write(descriptor, shown) :]
    return len(lines)
