import errno
import os
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from hornbeam.errors import HornbeamError
from hornbeam.runtime.atomic import atomic_write

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX files")


def write(path, content):
    with atomic_write(path) as stream:
        stream.write(content)


def run(program, *arguments, **options):
    source = f"import os, sys\nfrom hornbeam.runtime.atomic import atomic_write\n{program}"
    return subprocess.run([sys.executable, "-c", source, *arguments], check=False, **options)


@pytest.fixture
def earlier(tmp_path):
    path = tmp_path / "模型"
    path.write_bytes(b"earlier")
    return path


def test_the_earlier_file_stays_until_the_block_ends(earlier):
    with atomic_write(earlier) as stream:
        stream.write(b"later")
        stream.flush()
        assert earlier.read_bytes() == b"earlier"
    assert earlier.read_bytes() == b"later"
    assert list(earlier.parent.iterdir()) == [earlier]


@pytest.mark.parametrize("error", [ZeroDivisionError, KeyboardInterrupt])
def test_an_exception_leaves_only_the_earlier_file(earlier, error):
    with pytest.raises(error), atomic_write(earlier) as stream:
        stream.write(b"later")
        raise error
    assert earlier.read_bytes() == b"earlier"
    assert list(earlier.parent.iterdir()) == [earlier]


def test_a_full_disk_is_named_and_loses_nothing(earlier, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(HornbeamError, match=r"Cannot write .*模型.*No space left"):
        write(earlier, b"later")
    assert earlier.read_bytes() == b"earlier"
    assert list(earlier.parent.iterdir()) == [earlier]


def test_sudden_death_leaves_the_earlier_file(earlier):
    ended = run("with atomic_write(sys.argv[1]) as f: f.write(b'later'); f.flush(); os._exit(9)", earlier)
    assert ended.returncode == 9
    assert earlier.read_bytes() == b"earlier"


def test_unusable_paths_are_named(tmp_path):
    with pytest.raises(HornbeamError, match="its folder does not exist"):
        write(tmp_path / "absent" / "model", b"")
    with pytest.raises(HornbeamError, match="Cannot write"):
        write(tmp_path, b"")


def test_the_longest_name(tmp_path):
    write(tmp_path / ("n" * 255), b"x")
    assert (tmp_path / ("n" * 255)).read_bytes() == b"x"


@posix_only
def test_permissions_are_those_of_a_plain_write(earlier):
    write(new := earlier.with_name("new"), b"")
    assert new.stat().st_mode == earlier.stat().st_mode
    for mode in (0o600, 0o666):
        earlier.chmod(mode)
        write(earlier, b"later")
        assert stat.S_IMODE(earlier.stat().st_mode) == mode


@posix_only
@pytest.mark.parametrize("name", ["模型", "not there yet"])
def test_a_link_is_written_through(earlier, name):
    link = earlier.with_name("link")
    link.symlink_to(name)
    write(link, b"later")
    assert link.is_symlink()
    assert earlier.with_name(name).read_bytes() == b"later"


@posix_only
def test_a_pipe_stays_a_pipe(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with ThreadPoolExecutor() as pool:
        received = pool.submit(pipe.read_bytes)
        write(pipe, b"sent")
        assert received.result() == b"sent"
    assert pipe.is_fifo()


@posix_only
def test_standard_output_that_appends_to_a_file_keeps_appending(earlier):
    with earlier.open("ab") as output:
        run("with atomic_write('/dev/stdout') as f: f.write(b' later')\nprint('!', end='')", stdout=output)
    assert earlier.read_bytes() == b"earlier later!"
