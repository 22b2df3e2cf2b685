"""What only a process of its own shows: imports, pipes, signals and full disks."""

import gzip
import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")

TABLE = "x,y\n" + "".join(f"{x}.5,{'是否'[x > 9]}\n" for x in range(20))
EARLIER = b"the earlier file"
HIDE_CURSOR, SHOW_CURSOR = b"\x1b[?25l", b"\x1b[?25h"


def start(line, before="", **options):
    script = f"{before}\nfrom hornbeam.cli.main import main\nmain()"
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen([sys.executable, "-c", script, *line.split()], **pipes | options)


@pytest.fixture
def fitted(hornbeam):
    hornbeam("fit t.csv --out m", t=TABLE)
    Path("out").write_bytes(EARLIER)


@pytest.mark.parametrize(
    ("line", "unwanted"),
    [
        ("fit --help", {"numpy", "numba", "polars"}),
        ("show m", {"numba", "polars"}),
        ("fit t.csv --test t.csv", {"sklearn", "pandas", "pyarrow"}),
        ("predict m t.csv", {"sklearn", "pandas", "pyarrow"}),
        ("fit t.csv --algorithm forest", {"sklearn", "pandas", "pyarrow"}),
        ("tune t.csv", {"sklearn", "pandas", "pyarrow"}),
        ("explain m t.csv", {"sklearn", "pandas", "pyarrow"}),
        ("gains t.csv --model m", {"sklearn", "pandas", "pyarrow"}),
    ],
)
def test_what_is_never_imported(fitted, line, unwanted):
    process = start(line, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.rpartition("|")[2].strip() for line in process.communicate()[1].decode().splitlines()}
    assert process.returncode == 0 and "typer" in imported and not imported & unwanted


def test_standard_input_under_an_ascii_locale(fitted):
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    out, _ = start("predict m -", env=ascii_only).communicate(gzip.compress(TABLE.encode()))
    assert out.decode().split() == ["prediction", *"是" * 10, *"否" * 10]
    assert "x <= 10: 是".encode() in start("fit -", env=ascii_only).communicate(TABLE.encode())[0]


@pytest.mark.parametrize("line", ["predict m -", "fit - --json"])
def test_a_closed_pipe_ends_quietly(fitted, line):
    reading, writing = os.pipe()
    os.close(reading)
    process = start(line, stdout=writing)
    os.close(writing)
    _, errors = process.communicate(TABLE.encode())
    assert process.returncode == 141 and b"Error" not in errors


@pytest.mark.parametrize("line", ["fit t.csv --out out", "predict m t.csv --out out", "show m --out out"])
def test_a_full_disk_leaves_the_earlier_file(fitted, line):
    process = start(line, "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (20, 20))")
    assert b"Error: Cannot write 'out'" in process.communicate()[1] and process.returncode == 1
    assert Path("out").read_bytes() == EARLIER and len(list(Path().iterdir())) == 3


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, 9])
def test_a_signal_in_mid_write_leaves_the_earlier_file(fitted, number):
    process = start(
        "fit t.csv --out out", f"import os, signal; os.fsync = lambda _: signal.raise_signal({int(number)})"
    )
    assert b"Traceback" not in process.communicate()[1]
    assert process.returncode == (-9 if number == 9 else 128 + number)
    assert Path("out").read_bytes() == EARLIER
    assert number == 9 or len(list(Path().iterdir())) == 3


LONG_JOBS = {
    "fit t.csv --cv 5000": b"Scoring",
    "fit t.csv --algorithm forest --set n_estimators=5000 --set max_depth=8": b"Growing trees",
    "tune t.csv --cv 100": b"Searching",
}


@pytest.mark.parametrize("line", LONG_JOBS)
def test_a_terminal_shows_progress_until_ctrl_c(fitted, line):
    Path("t.csv").write_text("x,y\n" + "".join(f"{x}.5,{x * x % 977}.5\n" for x in range(50_000)))
    screen, terminal = os.openpty()
    process = start(f"{line} --out out", stderr=terminal, env=os.environ | {"TERM": "xterm"})
    os.close(terminal)
    shown = b""
    with suppress(OSError):  # Linux ends a terminal's output with an error.
        while chunk := os.read(screen, 4096):
            if LONG_JOBS[line] not in shown and LONG_JOBS[line] in shown + chunk:
                process.send_signal(signal.SIGINT)
            shown += chunk
    os.close(screen)
    assert process.communicate(timeout=60)[0] == b"" and process.returncode == 130
    assert b"Traceback" not in shown and shown.rfind(SHOW_CURSOR) > shown.rfind(HIDE_CURSOR) >= 0
    assert Path("out").read_bytes() == EARLIER


def test_a_pipe_gets_no_progress(fitted):
    at_once = "from hornbeam.cli import console; console._SECONDS_BEFORE_PROGRESS = 0"
    process = start("tune t.csv", at_once, env=os.environ | {"FORCE_COLOR": "1"})
    errors = process.communicate()[1]
    assert process.returncode == 0 and b"\x1b" not in errors and b"Working" not in errors


def test_only_ctrl_c_gives_130(hornbeam, monkeypatch):
    def read_model(path):
        raise EOFError("Ran out of input") if path.name == "cut" else KeyboardInterrupt

    monkeypatch.setattr("hornbeam.storage.model_file.read_model", read_model)
    assert "ended too early" in hornbeam("show cut", status=1).err
    hornbeam("show other", status=130)


def test_redirected_output_is_utf8_under_a_windows_code_page(fitted):
    out, errors = start("fit t.csv", env=os.environ | {"PYTHONIOENCODING": "cp1252"}).communicate()
    assert "是" in out.decode() and "是" in errors.decode()
