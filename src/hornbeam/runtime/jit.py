"""How Python functions become machine code.

Kernels run without Numba's reference counting, which would otherwise cost more than the work at a small node
and doubles the compile time. They therefore allocate nothing: the caller passes every output and buffer.

The two subclasses here reach into Numba, which is why pyproject.toml allows only the versions that were tested.
"""

import hashlib
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import caching, codegen, compiler, event

Function = TypeVar("Function", bound=Callable[..., Any])

# Numba tests every signed index for a negative value; `array[at(i)]` skips the test.
at: Any = np.uint64
# Arithmetic that mixes signed and unsigned integers gives floats; `wide(i)` makes either a signed 64-bit one.
wide: Any = np.int64

_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_PACKAGE_IMPORT = re.compile(rb"^from (hornbeam[\w.]*) import", re.MULTILINE)


@cache
def _source_digest(module: str) -> str:
    """Hash a module with all that it imports from the package: Numba itself only watches one file."""
    path = Path(__file__).parents[2].joinpath(*module.split("."))
    source = (path / "__init__.py" if path.is_dir() else path.with_suffix(".py")).read_bytes()
    imported = "".join(_source_digest(name.decode()) for name in _PACKAGE_IMPORT.findall(source))
    return hashlib.sha256(source + imported.encode()).hexdigest()[:12]


class _Cache(caching.FunctionCache):
    def load_overload(self, signature: Any, context: Any) -> Any:
        """Numba would first import all of its compiler, and SciPy, which finished kernels do not need."""
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, on first use, and keep the result on disk."""
    # The cache file is named after the function, so a new digest starts a new cache.
    function.__qualname__ += "_" + _source_digest(function.__module__)
    compiled = numba.njit(**_OPTIONS)(function)
    with suppress(RuntimeError):  # No folder is writable: compile in every process.
        compiled._cache = _Cache(function)
    return cast(Function, compiled)


class _Unfinished(codegen.JITCodeLibrary):
    """Numba would optimise and assemble a routine by itself, and again within each caller up to the kernel.

    Only the last of those is ever run, and leaving out the others halves the wait for the first fit.
    """

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        return 0

    @property
    def codegen(self) -> Any:
        return SimpleNamespace(set_env=lambda name, environment: None)  # It has no machine code to tell about one.


class _RoutineCompiler(compiler.Compiler):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.state.library = _Unfinished(self.state.targetctx.codegen(), "routine")


def routine(function: Function, forceinline: bool = False) -> Function:
    """Compile a function that only kernels call. It is cached as a part of them, and stays plain to Python."""
    options = {"no_cpython_wrapper": True, "pipeline_class": _RoutineCompiler, "forceinline": forceinline}
    return cast(Function, numba.extending.register_jitable(**options, **_OPTIONS)(function))


def inlined(function: Function) -> Function:
    """A routine that is copied into its callers, for those whose arguments cost more than their work."""
    return routine(function, forceinline=True)


def read_only(array: np.ndarray) -> np.ndarray:
    """A read-only view. Numba compiles once for each value of that flag, and users' arrays come both ways."""
    view = array.view()
    view.setflags(write=False)
    return view


def longer(array: np.ndarray, size: int) -> np.ndarray:
    """A copy with room for `size` rows, for a kernel that has run out of it."""
    copy = np.empty((size, *array.shape[1:]), array.dtype)
    copy[: len(array)].view(np.uint8)[:] = array.view(np.uint8)  # As records, they would go field by field.
    return copy


class _FirstCompile(event.Listener):
    def __init__(self, announce: Callable[[], None]) -> None:
        self._pending = [announce]

    def on_start(self, _: event.Event) -> None:
        if self._pending:
            self._pending.pop()()

    def on_end(self, _: event.Event) -> None:
        pass


@contextmanager
def announcing_compilation(announce: Callable[[], None]) -> Iterator[None]:
    """Call `announce` once if anything inside has to be compiled rather than read from the cache."""
    with event.install_listener("numba:compile", _FirstCompile(announce)):
        yield
