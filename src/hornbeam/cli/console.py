"""What a command writes: results to standard output, and notices and progress to standard error."""

import json
import os
import signal
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from threading import Event, Lock, Timer
from typing import Any

from hornbeam.errors import InputError
from hornbeam.runtime.terminal import printable

INTERRUPTED = 130

_SECONDS_BEFORE_PROGRESS = 0.5
_UNCOUNTED = "Working", 0, None
_SHOW_CURSOR = b"\x1b[?25h\n"
_is_writing = Event()


def say(text: object = "") -> None:
    """Prints a result. Users' text in it must be `printable` already."""
    print(text)


def say_json(document: dict[str, Any]) -> None:
    print(json.dumps(document, indent=2, allow_nan=False))


def notice(text: str) -> None:
    """Prints one line beside the results."""
    with suppress(OSError):
        print(printable(text), file=sys.stderr, flush=True)


def saving_notice(out: Path | None) -> str:
    return f"Saved the model as {str(out)!r}." if out else "Nothing was saved. To keep the model, add --out MODEL."


def end_at_once_on_signals() -> None:
    """Unwinding would wait for other threads, and prints tracebacks inside the compiler. Only a write needs it."""

    def end(number: int, _: object) -> None:
        if _is_writing.is_set():
            raise KeyboardInterrupt
        if os.isatty(2):
            os.write(2, _SHOW_CURSOR)
        os._exit(128 + number)

    signal.signal(signal.SIGINT, end)
    signal.signal(signal.SIGTERM, end)


@contextmanager
def writing() -> Iterator[None]:
    """Around an atomic write, so that an interruption removes its unfinished file."""
    _is_writing.set()
    try:
        yield
    finally:
        _is_writing.clear()


def check_output(out: Path | None, inputs: Iterable[Path | None]) -> None:
    """Refuses, before any work is done, an output that cannot be written or would replace an input."""
    if out is None:
        return
    if out.is_dir() or not out.parent.is_dir():
        raise InputError(
            f"Cannot write {str(out)!r}: {'it is a folder' if out.is_dir() else 'its folder does not exist'}."
        )
    for path in filter(None, inputs):
        with suppress(OSError):
            if out.is_file() and os.path.samestat(out.stat(), os.fstat(0) if str(path) == "-" else path.stat()):
                raise InputError(f"Cannot write {str(out)!r}: it is also an input. Choose another name.")


@contextmanager
def working() -> Iterator[None]:
    """Around anything that runs kernels: explains a wait for the compiler, and shows progress on a terminal."""
    from hornbeam.runtime.jit import announcing_compilation
    from hornbeam.runtime.progress import watched_by

    def announce() -> None:
        notice("Compiling the tree code for this machine. This takes some seconds, once for each algorithm.")

    with announcing_compilation(announce), ExitStack() as stack:
        if sys.stderr.isatty():
            stack.enter_context(watched_by(stack.enter_context(closing(_Bar())).update))
        yield


class _Bar:
    """A progress bar that appears only once a job has proved slow. It pulses through work that has no parts."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._state: tuple[str, int, int | None] = _UNCOUNTED
        self._progress: Any = None
        self._timer = Timer(_SECONDS_BEFORE_PROGRESS, self._appear)
        self._timer.start()

    def update(self, task: str, done: int, total: int) -> None:
        with self._lock:
            before, self._state = self._state, (task, done, total) if done < total else _UNCOUNTED
            if self._progress is None:
                return
            (bar,) = self._progress.task_ids
            if before[::2] == self._state[::2]:
                self._progress.update(bar, completed=self._state[1])
            else:
                self._progress.remove_task(bar)
                self._add_task()

    def close(self) -> None:
        self._timer.cancel()
        self._timer.join()
        if self._progress is not None:
            self._progress.stop()

    def _appear(self) -> None:
        from rich.console import Console
        from rich.progress import Progress

        with self._lock:
            self._progress = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
            self._add_task()
            self._progress.start()

    def _add_task(self) -> None:
        task, done, total = self._state
        self._progress.add_task(task, completed=done, total=total)
