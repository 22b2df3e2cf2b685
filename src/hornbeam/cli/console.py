"""What a command writes: results to standard output, and notices and progress to standard error."""

import json
import os
import signal
import sys
import warnings
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, suppress
from threading import Event, Lock, Timer
from typing import TYPE_CHECKING, NamedTuple

from hornbeam.errors import HornbeamWarning
from hornbeam.language import tr
from hornbeam.runtime.terminal import printable

if TYPE_CHECKING:
    from rich.progress import Progress

_SECONDS_BEFORE_PROGRESS = 0.5
_SHOW_CURSOR = b"\x1b[?25h\n"
_is_writing = Event()


def say(text: object = "") -> None:
    """Prints a result. Users' text in it must be `printable` already."""
    print(text)


def say_json(document: Mapping[str, object]) -> None:
    print(json.dumps(document, indent=2, allow_nan=False))


def notice(text: str) -> None:
    """Prints one line beside the results."""
    with suppress(OSError):
        print(printable(text), file=sys.stderr, flush=True)


@contextmanager
def warnings_as_notices() -> Iterator[None]:
    """Each distinct warning becomes one plain line, without Python's file and line number."""
    shown: set[str] = set()

    def show(message: Warning | str, *_: object, **__: object) -> None:
        if str(message) not in shown:
            shown.add(str(message))
            notice(str(message))

    with warnings.catch_warnings(action="always", category=HornbeamWarning):
        warnings.showwarning = show
        yield


def end_at_once_on_signals() -> None:
    """Unwinding would wait for other threads, and prints tracebacks inside the compiler. Only a write needs it."""

    def end(number: int, _: object) -> None:
        if _is_writing.is_set():
            raise SystemExit(128 + number)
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


@contextmanager
def announcing() -> Iterator[None]:
    """Around anything that runs kernels: explains a wait for the compiler."""
    from hornbeam.runtime.jit import announcing_compilation

    def announce() -> None:
        notice(tr("Compiling the tree code for this machine. This takes some seconds, once for each algorithm."))

    with announcing_compilation(announce):
        yield


@contextmanager
def working() -> Iterator[None]:
    """Around work that prints no results: `announcing`, and a progress bar on a terminal."""
    from hornbeam.runtime.progress import watched_by

    with announcing(), ExitStack() as stack:
        if sys.stderr.isatty():
            stack.enter_context(watched_by(stack.enter_context(closing(_Bar())).update))
        yield


class _Step(NamedTuple):
    task: str = "Working"
    done: int = 0
    total: int | None = None


class _Bar:
    """A progress bar that appears only once a job has proved slow. It pulses through work that has no parts."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._state = _Step()
        self._progress: Progress | None = None
        self._timer = Timer(_SECONDS_BEFORE_PROGRESS, self._appear)
        self._timer.start()

    def update(self, task: str, done: int, total: int) -> None:
        with self._lock:
            before = self._state
            self._state = _Step(task, done, total) if done < total else _Step()
            if self._progress is None:
                return
            (bar,) = self._progress.task_ids
            if (before.task, before.total) == (self._state.task, self._state.total):
                self._progress.update(bar, completed=self._state.done)
            else:
                self._progress.remove_task(bar)
                self._add_task(self._progress)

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
            self._add_task(self._progress)
            self._progress.start()

    def _add_task(self, progress: "Progress") -> None:
        progress.add_task(self._state.task, completed=self._state.done, total=self._state.total)
