"""Compiled kernels on disk.

Each file is named by a hash of everything that shaped its machine code, and is written in one step. There is no index,
so processes that compile at the same time cannot mix up their results. A file that fails its checksum is ignored.
"""

import hashlib
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from enum import EnumType
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryFile
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np
from numba.misc.appdirs import user_cache_dir

from hornbeam.errors import InputError
from hornbeam.runtime.atomic import atomic_write

_CHECKSUM_BYTES = hashlib.sha256().digest_size
# Raise this when jit.py, vectors.py or numba_internals.py changes how kernels are compiled.
_COMPILER_REVISION = 5


class KernelCache:
    """The files of one kernel: one for each variant, such as each set of argument types."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    def read(self, variant: str) -> bytes | None:
        for path in self._paths(variant):
            with suppress(OSError):
                stored = path.read_bytes()
                checksum, content = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
                if checksum == _checksum(path, content):
                    return content
        return None

    def write(self, variant: str, content: bytes) -> None:
        """Use the first folder that takes the file. If none does, the next process compiles again."""
        for path in self._paths(variant):
            with suppress(OSError, InputError):
                path.parent.mkdir(parents=True, exist_ok=True)
                path.unlink(missing_ok=True)  # A damaged file may also be read-only.
                with atomic_write(path) as stream:
                    stream.write(_checksum(path, content) + content)
                return

    @cached_property
    def _source(self) -> str:
        return code_digest(self._function)

    def _paths(self, variant: str) -> list[Path]:
        key = f"{self._source} {variant} {sys.implementation.cache_tag} {np.__version__} {_COMPILER_REVISION}"
        name = f"{self._function.__name__}-{hashlib.sha256(key.encode()).hexdigest()[:32]}.nbc"
        return [folder / name for folder in _folders()]


def _folders() -> list[Path]:
    first = numba.config.CACHE_DIR or Path(__file__).parent / "__pycache__"
    return [Path(first), Path(user_cache_dir("numba", False), "hornbeam")]


def is_cache_empty() -> bool:
    return not any(any(folder.glob("*.nbc")) for folder in _folders())


def writable_folder() -> Path:
    """The folder that new kernels go to."""
    for folder in _folders():
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            with TemporaryFile(dir=folder):
                return folder
    raise InputError(f"Cannot write compiled code to {str(_folders()[0])!r}. Set NUMBA_CACHE_DIR to another folder.")


def _checksum(path: Path, content: bytes) -> bytes:
    """It covers the name too, so that one kernel's file cannot pass for another's."""
    return hashlib.sha256(os.fsencode(path.name) + content).digest()


def code_digest(function: Callable[..., Any]) -> str:
    """A hash of a function's bytecode, and of every function and constant that it reaches.

    Numba freezes all of those into the machine code. The hash reads live objects and no source file, so it does not
    matter how they were imported, or whether from a zip.
    """
    digest, waiting, seen = hashlib.sha256(), [function], set()
    while waiting:
        value = waiting.pop()
        if isinstance(value, FunctionType):
            if value in seen:
                digest.update(value.__qualname__.encode())
                continue
            seen.add(value)
        description, members = _taken_apart(value)
        digest.update(description.encode())
        waiting += members
    return digest.hexdigest()


def _taken_apart(value: Any) -> tuple[str, list[Any]]:
    """What a value is by itself, and the values that it holds or names."""
    value = getattr(value, "py_func", value)  # A kernel that another calls.
    if isinstance(value, FunctionType) and value.__module__.partition(".")[0] not in ("numpy", "numba"):
        enclosed = [cell.cell_contents for cell in value.__closure__ or ()]
        members = [value.__code__, value.__defaults__, *enclosed, *_globals_named(value)]
        return f"{value.__module__}.{value.__qualname__}", members
    if isinstance(value, CodeType):
        return f"{value.co_code!r} {value.co_names} {value.co_argcount}", list(value.co_consts)
    if isinstance(value, tuple):
        return f"{getattr(value, '_fields', '')} {len(value)}", list(value)
    if isinstance(value, np.ndarray):
        return f"{value.dtype} {value.shape} {value.tobytes()!r}", []
    if isinstance(value, frozenset):
        return repr(sorted(map(repr, value))), []
    if isinstance(value, EnumType):
        return repr(value.__members__), []
    if isinstance(value, ModuleType) or callable(value):  # Their repr would hold a path or an address.
        return f"{getattr(value, '__name__', '')} {getattr(value, '_fields', '')}", []
    return repr(value), []


def _globals_named(function: FunctionType) -> Iterator[Any]:
    """The global values that a function may read, directly or as an attribute of a module."""
    codes = [function.__code__]
    names: list[str] = []
    for code in codes:
        names += code.co_names
        codes += [constant for constant in code.co_consts if isinstance(constant, CodeType)]
    spaces = [function.__globals__]
    for space in spaces:
        for value in (space[name] for name in names if name in space):
            is_searched = isinstance(value, ModuleType) and value is not np
            if is_searched and not any(vars(value) is other for other in spaces):
                spaces.append(vars(value))
            yield value
