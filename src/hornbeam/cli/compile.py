"""hornbeam compile"""

from hornbeam.cli.console import notice, working


def compile() -> None:
    """Compile the tree code now, as for a container image, so that no later run waits."""
    from hornbeam.workflow.compiling import compile_kernels

    with working():
        folder = compile_kernels()
    notice(f"The compiled code is in {str(folder)!r}.")
