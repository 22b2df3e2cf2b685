"""The only code that reaches into Numba's compiler.

The two shortcuts here save time, and are taken only on the versions of Numba that were tested. Any other version takes
the plain path, which gives the same machine code.
"""

import pickle
from contextlib import suppress
from functools import cache
from types import SimpleNamespace
from typing import Any

import numba
from numba.core import caching, codegen, compiler, serialize

from hornbeam.runtime.kernel_cache import KernelCache

TESTED_VERSIONS = ((0, 68),)
TAKES_SHORTCUTS = numba.version_info.short in TESTED_VERSIONS


class _CacheAdapter(caching.NullCache):
    """Lets a Numba dispatcher read and write a KernelCache. If either fails, the kernel is compiled as usual."""

    def __init__(self, files: KernelCache) -> None:
        self._files = files

    def load_overload(self, signature: Any, context: Any) -> Any:
        with suppress(Exception):
            stored = self._files.read(_variant(signature, context.codegen()))
            if stored is not None:
                # Shortcut: this imports all of Numba's compiler, and SciPy, which finished kernels do not need.
                if not TAKES_SHORTCUTS:
                    context.refresh()
                return compiler.CompileResult._rebuild(context, *pickle.loads(stored))
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        with suppress(Exception):
            if not result.library.has_dynamic_globals:  # These are addresses, which mean nothing to another process.
                self._files.write(_variant(signature, result.codegen), serialize.dumps(result._reduce()))


def _variant(signature: Any, generator: Any) -> str:
    """All that shapes a kernel's machine code, besides its source."""
    options = numba.config.BOUNDSCHECK, int(numba.config.OPT)
    return repr((list(map(str, signature)), generator.magic_tuple(), numba.__version__, options))


def use_cache(dispatcher: Any, files: KernelCache) -> None:
    dispatcher._cache = _CacheAdapter(files)


@cache
def routine_options() -> dict[str, Any]:
    """Shortcut: Numba would optimise and assemble a routine by itself, and again in each caller up to the kernel.

    Only the last of those is ever run, and leaving out the others halves the wait for the first fit.
    """
    if not TAKES_SHORTCUTS:
        return {}

    class UnfinishedLibrary(codegen.JITCodeLibrary):
        def _optimize_final_module(self) -> None:
            pass

        def _finalize_final_module(self) -> None:
            self._finalized = True

        def get_pointer_to_function(self, name: str) -> int:
            return 0

        @property
        def codegen(self) -> Any:
            return SimpleNamespace(set_env=lambda name, environment: None)  # It has no machine code to tell about one.

    class RoutineCompiler(compiler.Compiler):
        def __init__(self, *arguments: Any) -> None:
            super().__init__(*arguments)
            self.state.library = UnfinishedLibrary(self.state.targetctx.codegen(), "routine")

    return {"pipeline_class": RoutineCompiler}
