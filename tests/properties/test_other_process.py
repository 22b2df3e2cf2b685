"""Another process fits the same trees. It always compiles, so under NUMBA_DISABLE_JIT=1 this compares the two ways."""

import os
import pickle
import subprocess
import sys
from pathlib import Path

import pytest
from numpy.testing import assert_allclose

from tests.properties.combinations import answers, combination

pytestmark = pytest.mark.interpreted

# AutoTree is left out: as Python, its forest and its search take minutes on any table.
COUNTS = {"cart": 24, "c45": 3, "id3": 2, "forest": 8}
CASES = [(learner, seed) for learner, count in COUNTS.items() for seed in range(count)]


def answers_of(learner, seed):
    case = combination(learner, seed, n_rows=150)
    return answers(case.fit(), case.new_rows)


@pytest.fixture(scope="module")
def compiled_answers():
    command = [sys.executable, "-m", "tests.properties.test_other_process"]
    environment = os.environ | {"NUMBA_DISABLE_JIT": "0"}
    return pickle.loads(subprocess.check_output(command, cwd=Path(__file__).parents[2], env=environment))


@pytest.mark.parametrize(("learner", "seed"), CASES)
def test_same_answers(learner, seed, compiled_answers):
    assert_allclose(answers_of(learner, seed), compiled_answers[learner, seed], rtol=1e-12, atol=1e-15)


if __name__ == "__main__":
    pickle.dump({case: answers_of(*case) for case in CASES}, sys.stdout.buffer)
