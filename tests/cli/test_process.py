"""What only a process of its own shows: imports, pipes, signals and full disks."""

import gzip
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")

TABLE = "x,y\n" + "".join(f"{x}.5,{'是否'[x > 9]}\n" for x in range(20))
EARLIER = b"the earlier file"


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
    assert process.returncode != 0 and b"Error" not in errors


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
    assert b"Traceback" not in process.communicate()[1] and process.returncode != 0
    assert Path("out").read_bytes() == EARLIER
    assert number == 9 or len(list(Path().iterdir())) == 3


def test_ctrl_c_ends_a_long_fit(fitted):
    Path("t.csv").write_text("x,y\n" + "".join(f"{x}.5,{x * x % 977}.5\n" for x in range(50_000)))
    process = start("fit t.csv --cv 5000 --out out")
    assert process.stderr.readline()
    process.send_signal(signal.SIGINT)
    assert b"Traceback" not in process.communicate(timeout=60)[1] and process.returncode == 130
    assert Path("out").read_bytes() == EARLIER
