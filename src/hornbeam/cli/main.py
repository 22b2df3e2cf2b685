"""The entry point. Commands import NumPy, Polars and Numba only when they run, so that --help is instant."""

import gc
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import Annotated, NoReturn

import typer

from hornbeam.cli import compile, demo, edit, evaluate, explain, export, fit, gains, predict, segments, show, tune
from hornbeam.cli.console import end_at_once_on_signals, notice, say, warnings_as_notices
from hornbeam.errors import HornbeamError

_INTERRUPTED = 130
_CLOSED_PIPE = 141

app = typer.Typer(add_completion=False, rich_markup_mode=None, context_settings={"help_option_names": ["-h", "--help"]})
for command in (
    demo.demo,
    fit.fit,
    tune.tune,
    segments.segments,
    predict.predict,
    evaluate.evaluate,
    show.show,
    edit.edit,
    explain.explain,
    export.export,
    gains.gains,
    compile.compile,
):
    app.command()(command)


@app.callback(invoke_without_command=True)
def _without_command(
    context: typer.Context, version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False
) -> None:
    """Exact, fast decision trees for real tables. Start with: hornbeam demo"""
    if version:
        from importlib.metadata import version as version_of

        say(f"hornbeam {version_of('hornbeam')}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        say(context.get_help())


def run(arguments: Sequence[str]) -> int:
    """Runs a command line, and gives its exit status."""
    # Typer's own `main` is not used, since it takes any EOFError for Ctrl-C, and a closed pipe for a failure.
    commands = typer.main.get_command(app)
    try:
        with warnings_as_notices(), commands.make_context("hornbeam", list(arguments)) as context:
            commands.invoke(context)
        sys.stdout.flush()
    except typer.Exit as end:
        return end.exit_code
    except SystemExit as end:  # A signal came during a write.
        return end.code if isinstance(end.code, int) else 1
    except typer.TyperException as error:
        command = getattr(getattr(error, "ctx", None), "command_path", "hornbeam")
        notice(f"Error: {error.format_message()} See '{command} --help'.")
        return 2
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        return _CLOSED_PIPE
    except (HornbeamError, OSError) as error:
        notice(f"Error: {getattr(error, 'strerror', None) or error}")
        return 1
    except EOFError as error:
        notice(f"Error: a file ended too early. {error}")
        return 1
    except MemoryError:
        notice("Error: there is not enough memory. Use fewer rows, columns or classes, or --set max_depth.")
        return 1
    return 0


def main() -> NoReturn:
    _tune_process()
    end_at_once_on_signals()
    if sys.argv[1:] == ["demo"]:
        demo.skip_first_compilation()
    for stream in (sys.stdout, sys.stderr):
        # Only a terminal needs its own encoding. A file or a pipe would lose text to a Windows code page.
        encoding = None if stream.isatty() and stream.encoding != "ascii" else "utf-8"
        stream.reconfigure(encoding=encoding, errors="backslashreplace")  # type: ignore[union-attr]
    status = run(sys.argv[1:])
    with suppress(OSError):
        sys.stdout.flush()
    os._exit(status)  # Every file is closed, and taking the interpreter apart would cost a tenth of a second.


def _tune_process() -> None:
    """Choices that suit a short process of our own, and that a library has no right to make."""
    # Nearly all objects come from imports and live to the end, so that looking for garbage among them is waste.
    gc.set_threshold(10_000_000)
    # A thread that returns from a short native call would wait 5 ms for its turn.
    sys.setswitchinterval(1e-4)
    # Nothing multiplies large matrices: BLAS's threads would only spin, and Numba would import SciPy to find it.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    sys.modules["scipy.linalg.cython_blas"] = None  # type: ignore[assignment]
    if sys.platform == "linux":
        # Polars' allocator would keep what reading has freed for the whole of the fit.
        os.environ.setdefault("_RJEM_MALLOC_CONF", "dirty_decay_ms:100,muzzy_decay_ms:0,background_thread:true")
