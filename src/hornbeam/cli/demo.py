"""hornbeam demo"""

from pathlib import Path

from hornbeam.cli.console import notice, say, working


def skip_first_compilation() -> None:
    """Iris is so small that the kernels fit it as plain Python in a tenth of the time that compiling them takes.

    This holds for the whole process, and must come before any kernel is imported.
    """
    import numba

    from hornbeam.runtime.kernel_cache import is_cache_empty

    if is_cache_empty():
        numba.config.DISABLE_JIT = True


def demo() -> None:
    """Fit and score a tree on the Iris flowers. Needs no file."""
    from hornbeam.workflow.new_model.fitting import fit_table
    from hornbeam.workflow.options import FitOptions

    say("Iris: 150 flowers of three species, measured in centimetres (R. A. Fisher, 1936).\n")
    with working():
        result = fit_table(Path(__file__).with_name("iris.csv"), FitOptions(algorithm="cart"), lambda _: None)
    say(f"{result}\n")
    notice("Next, your own table: hornbeam fit data.csv --target COLUMN --out model.hornbeam")
