"""The files that a command reads and writes. This imports no NumPy, so the command line can check paths at once."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TypeAlias, TypeGuard

from hornbeam.errors import InputError

Source: TypeAlias = object  # the path of a table file, or any table in memory that an estimator takes


def is_path(source: Source) -> TypeGuard[str | os.PathLike[str]]:
    return isinstance(source, str | os.PathLike)


def check_output(out: Path | None, inputs: Iterable[Path | None]) -> None:
    """Refuse an output that cannot be written, or that would replace an input."""
    if out is None:
        return
    if out.is_dir():
        raise InputError(f"Cannot write {str(out)!r}: it is a folder.")
    if not out.parent.is_dir():
        raise InputError(f"Cannot write {str(out)!r}: its folder does not exist.")
    for path in filter(None, inputs):
        with suppress(OSError):
            if out.is_file() and os.path.samestat(out.stat(), os.fstat(0) if str(path) == "-" else path.stat()):
                raise InputError(f"Cannot write {str(out)!r}: it is also an input. Choose another name.")
