"""The only code that reaches into Numba's compiler.

The shortcuts here save time, and are taken only on the versions of Numba that were tested. Any other version takes
the plain path, which gives the same results.
"""

import pickle
from contextlib import suppress
from functools import cache
from types import SimpleNamespace
from typing import Any

import numba
from llvmlite import binding as llvm
from numba.core import caching, codegen, compiler, serialize
from numba.core.registry import cpu_target

from hornbeam.runtime.kernel_cache import KernelCache

TESTED_VERSIONS = ((0, 68),)
TAKES_SHORTCUTS = numba.version_info.short in TESTED_VERSIONS

# Numba's passes for closures, for expressions on whole arrays and for releasing references. Kernels have none of those.
_NEEDLESS_PASSES = ("inline_closure_likes", "nopython_rewrites", "ir_legalization")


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


def _call_with_room(function: Any, *arguments: Any) -> Any:
    return function(*arguments)


# CPython keeps its frames in chunks of 16 kB, and maps and unmaps one whenever the depth of calls crosses its end.
# Under Numba's deep recursion, that is a seventh of the time of compiling. A frame of over half a megabyte gets a
# chunk of a whole one, whose rest holds all the frames below it.
_call_with_room.__code__ = _call_with_room.__code__.replace(co_stacksize=1 << 16)


@cache
def compiler_options(is_kernel: bool, is_inlined: bool = False) -> dict[str, Any]:
    """Shortcut: a kernel is optimised once, as a whole.

    Numba would optimise and assemble each routine by itself, and again in each caller up to the kernel. Only the last
    of those is ever run.
    """
    if not TAKES_SHORTCUTS:
        return {}

    # Numba has LLVM parse a module to measure the type of each variable.
    size_of = cache(cpu_target.target_context.get_abi_sizeof)

    class KernelLibrary(codegen.JITCodeLibrary):
        def _optimize_functions(self, module: Any) -> None:
            """Just enough to shrink the code that is copied from each routine to its callers."""
            module.data_layout = self._codegen._data_layout
            passes = llvm.create_new_module_pass_manager()
            passes.add_sroa_pass()
            passes.add_instruction_combine_pass()
            passes.add_simplify_cfg_pass()
            passes.run(module, self._pass_builder())

        def _optimize_final_module(self) -> None:
            builder = self._pass_builder()
            builder.getModulePassManager().run(self._final_module, builder)

        def _pass_builder(self) -> Any:
            tuning = llvm.create_pipeline_tuning_options(int(numba.config.OPT))
            tuning.slp_vectorization = False
            tuning.loop_vectorization = True
            return llvm.create_pass_builder(self._codegen._tm, tuning)

    class RoutineLibrary(KernelLibrary):
        def add_ir_module(self, module: Any) -> None:
            if not is_inlined:
                next(function for function in module.functions if function.blocks).attributes.add("noinline")
            super().add_ir_module(module)

        def _optimize_final_module(self) -> None:
            pass

        def _finalize_final_module(self) -> None:
            self._finalized = True

        def get_pointer_to_function(self, name: str) -> int:
            return 0

        @property
        def codegen(self) -> Any:
            return SimpleNamespace(set_env=lambda name, environment: None)  # It has no machine code to tell about one.

    class Compiler(compiler.Compiler):
        def __init__(self, *arguments: Any) -> None:
            super().__init__(*arguments)
            library = (KernelLibrary if is_kernel else RoutineLibrary)(self.state.targetctx.codegen(), "hornbeam")
            if is_kernel:
                library.enable_object_caching()
            self.state.library = library
            self.state.targetctx.get_abi_sizeof = size_of  # The context is this compiler's own copy.

        def compile_extra(self, function: Any) -> Any:
            compile_it = super().compile_extra
            return _call_with_room(compile_it, function) if is_kernel else compile_it(function)

        def define_pipelines(self) -> list[Any]:
            pipeline = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
            pipeline.passes = [step for step in pipeline.passes if step[0].name() not in _NEEDLESS_PASSES]
            return [pipeline]

    return {"pipeline_class": Compiler}
