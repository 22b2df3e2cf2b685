"""How Python functions become machine code.

Kernels run without Numba's reference counting, which would otherwise cost more than the work at a small node
and doubles the compile time. They therefore allocate nothing: the caller passes every output and buffer.

Under NUMBA_DISABLE_JIT=1 the same functions run as Python, so that a debugger and coverage can follow them.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event

from hornbeam.runtime.kernel_cache import KernelCache
from hornbeam.runtime.numba_internals import compiler_options, use_cache

Function = TypeVar("Function", bound=Callable[..., Any])

IS_COMPILED = not numba.config.DISABLE_JIT

# Numba tests every signed index for a negative value; `array[at(i)]` skips the test.
at: Any = np.uint64 if IS_COMPILED else int
# Arithmetic that mixes signed and unsigned integers gives floats; `wide(i)` makes either a signed 64-bit one.
wide: Any = np.int64

_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, on first use, and keep the result on disk."""
    if not IS_COMPILED:
        return _interpreted(function)
    compiled = numba.njit(**_OPTIONS, **compiler_options(is_kernel=True))(function)
    use_cache(compiled, KernelCache(function))
    return cast(Function, compiled)


def routine(function: Function, forceinline: bool = False) -> Function:
    """Compile a function that only kernels call. It is cached as a part of them, and stays plain to Python.

    It remains a call, so its loops have the processor's registers to themselves.
    """
    options = {"no_cpython_wrapper": True, "forceinline": forceinline} | compiler_options(
        is_kernel=False, is_inlined=forceinline
    )
    return cast(Function, numba.extending.register_jitable(**options, **_OPTIONS)(function))


def inlined(function: Function) -> Function:
    """A routine that is copied into its callers, for those whose arguments cost more than their work."""
    return routine(function, forceinline=True)


def _interpreted(function: Function) -> Function:
    @wraps(function)
    def run(*arguments: Any) -> Any:
        # Machine code lets integers wrap and divides by zero without a word.
        with np.errstate(all="ignore"):
            return function(*map(_with_attributes, arguments))

    return cast(Function, run)


def _with_attributes(argument: Any) -> Any:
    """An argument whose records have their fields as attributes, as they do in compiled code."""
    if isinstance(argument, np.ndarray | np.void) and argument.dtype.names:
        return argument.view(np.dtype((np.record, argument.dtype)))
    if isinstance(argument, tuple):
        members = map(_with_attributes, argument)
        return type(argument)(*members) if hasattr(argument, "_fields") else tuple(members)
    return argument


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
