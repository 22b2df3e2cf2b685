import os
import shutil
import subprocess
import sys
import types
from pathlib import Path

import numba
import numpy as np
import pytest

import hornbeam
from hornbeam.runtime import kernel_cache, numba_internals
from hornbeam.runtime.jit import kernel, routine
from hornbeam.runtime.kernel_cache import code_digest


@routine
def halved(number):
    return number // 2 if number > 100 else number / 2


def first_halved(numbers):
    return halved(numbers[0])


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """An empty cache, with nowhere else to go."""
    (tmp_path / "home").touch()
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "kernels"))
    monkeypatch.setattr(kernel_cache, "user_cache_dir", lambda *names: tmp_path / "home")
    return tmp_path / "kernels"


def run(numbers):
    """The answer of a kernel that is new, as it is in a new process, and whether it had to be compiled."""
    fresh = kernel(first_halved)
    return fresh(numbers), bool(fresh.stats.cache_misses)


def test_a_kernel_is_compiled_once_for_each_type(folder):
    floats, integers = np.array([301.0]), np.array([3])
    assert [run(floats), run(integers), run(floats), run(integers)] == [
        (150, True),
        (1.5, True),
        (150, False),
        (1.5, False),
    ]


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.write_bytes(b""),
        lambda path: path.write_bytes(path.read_bytes()[:-100]),
        lambda path: path.write_bytes(path.read_bytes()[::-1]),
    ],
    ids=["empty", "truncated", "scrambled"],
)
def test_a_damaged_file_is_replaced(folder, damage):
    run(np.array([3.0]))
    (path,) = folder.iterdir()
    damage(path)
    assert [run(np.array([3.0])), run(np.array([3.0]))] == [(1.5, True), (1.5, False)]


def test_one_signature_never_gets_the_code_of_another(folder):
    run(np.array([3.0]))
    run(np.array([3]))
    first, second = folder.iterdir()
    first_content = first.read_bytes()
    first.write_bytes(second.read_bytes())
    second.write_bytes(first_content)
    assert [run(np.array([3.0])), run(np.array([3]))] == [(1.5, True), (1.5, True)]


def test_a_full_disk_costs_only_the_cache(folder, monkeypatch):
    def fail(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", fail)
    assert run(np.array([3.0])) == (1.5, True)
    assert not list(folder.iterdir())


def test_a_warm_cache_is_read_where_nothing_can_be_written(folder, monkeypatch):
    run(np.array([3.0]))
    for name in ("mkdir", "unlink", "open", "replace"):
        monkeypatch.setattr(os, name, lambda *arguments, **options: pytest.fail("It tried to write."))
    assert run(np.array([3.0])) == (1.5, False)


def test_an_untested_numba_takes_the_plain_path(folder, monkeypatch):
    monkeypatch.setattr(numba_internals, "TAKES_SHORTCUTS", False)
    assert numba_internals.compiler_options.__wrapped__(is_kernel=False) == {}
    assert [run(np.array([3.0])), run(np.array([3.0]))] == [(1.5, True), (1.5, False)]


def module_of(source, **members):
    module = types.ModuleType("made")
    vars(module).update(members)
    exec(source, vars(module))
    return module


@pytest.mark.parametrize("call", ["helper(x)", "other.helper(x)", "[helper(x) for x in x]"])
def test_the_key_follows_what_a_kernel_reaches_however_it_is_named(call):
    def digest(helper_source):
        other = module_of(helper_source)
        return code_digest(module_of(f"def entry(x): return {call}", other=other, helper=other.helper).entry)

    source = "STEP = 1\nUNUSED = 1\ndef helper(x): return x + STEP"
    assert digest(source) == digest("# A remark\n" + source.replace("UNUSED = 1", "UNUSED = 2"))
    assert digest(source) != digest(source.replace("STEP = 1", "STEP = 2"))
    assert digest(source) != digest(source.replace("x + STEP", "x - STEP"))


def test_kernels_run_and_are_cached_from_a_zip(tmp_path):
    source = Path(hornbeam.__file__).parent
    shutil.copytree(source, tmp_path / "site" / "hornbeam", ignore=shutil.ignore_patterns("__pycache__"))
    archive = shutil.make_archive(tmp_path / "site", "zip", tmp_path / "site")
    program = (
        "import numpy as np; from hornbeam.model.prediction import routing; sums = np.zeros((1, 1));"
        "routing.add_values(np.ones((1, 1)), np.zeros(1, np.int64), 0, sums);"
        "print('.zip' in routing.__file__, sums[0, 0], len(routing.add_values.stats.cache_hits))"
    )
    environment = os.environ | {"PYTHONPATH": archive, "NUMBA_CACHE_DIR": str(tmp_path / "kernels")}
    outputs = [subprocess.check_output([sys.executable, "-c", program], env=environment, text=True) for _ in range(2)]
    assert outputs == ["True 1.0 0\n", "True 1.0 1\n"]
