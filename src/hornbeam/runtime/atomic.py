"""Writing a file so that a failure leaves the earlier one whole."""

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from hornbeam.errors import InputError


@contextmanager
def atomic_write(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A binary stream whose content replaces `path` only when the block ends without an error.

    A symbolic link is followed and kept. A device, a pipe or an open descriptor (/dev/stdout) cannot be
    replaced, and is written directly.
    """
    try:
        with _opened(Path(path)) as stream:
            yield stream
    except BrokenPipeError:
        raise  # The reader has seen enough, as `head` does; a command ends quietly on this.
    except OSError as error:
        cause = "its folder does not exist" if error.errno == errno.ENOENT else error.strerror or error
        raise InputError(f"Cannot write {os.fspath(path)!r}: {cause}.") from error


def _opened(path: Path) -> AbstractContextManager[BinaryIO]:
    try:
        mode = path.stat().st_mode
    except FileNotFoundError:
        return _replacing(path.resolve(), None)
    if (descriptor := _descriptor(path)) is not None:
        # Opening the name again would empty a file that the shell is appending to.
        return os.fdopen(descriptor, "wb", closefd=False)
    if not stat.S_ISREG(mode):
        return path.open("wb")
    if not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, "it is read-only")
    return _replacing(path.resolve(), stat.S_IMODE(mode))


def _descriptor(path: Path) -> int | None:
    """The open descriptor of this process that an existing path names, if any."""
    descriptors = Path("/dev/fd").resolve()
    while not (path.name.isdecimal() and path.parent.resolve() == descriptors):
        if not path.is_symlink():
            return None
        path = path.parent / path.readlink()
    return int(path.name)


@contextmanager
def _replacing(target: Path, earlier_mode: int | None) -> Iterator[BinaryIO]:
    # The target's name is left out, since it may already be as long as a name can be.
    temporary = target.with_name(f".hornbeam-{os.urandom(8).hex()}.tmp")
    mode = 0o666 if earlier_mode is None else earlier_mode
    try:
        with open(temporary, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as stream:
            if earlier_mode is not None:
                with suppress(OSError):  # This undoes the umask, on the disks that have permissions.
                    temporary.chmod(earlier_mode)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        temporary.replace(target)
    except BaseException:
        with suppress(OSError):
            temporary.unlink()
        raise
