"""Random numbers that depend only on a node's path from the root (the SplitMix64 generator)."""

import numpy as np

from hornbeam.jit import routine

_STEP = np.uint64(0x9E3779B97F4A7C15)
_FIRST_FACTOR = np.uint64(0xBF58476D1CE4E5B9)
_SECOND_FACTOR = np.uint64(0x94D049BB133111EB)


@routine
def scramble(state: np.uint64) -> np.uint64:
    state = (state ^ state >> np.uint64(30)) * _FIRST_FACTOR
    state = (state ^ state >> np.uint64(27)) * _SECOND_FACTOR
    return state ^ state >> np.uint64(31)


@routine
def next_random(state: np.uint64) -> tuple[np.uint64, float]:
    """The next state, and a number in [0, 1)."""
    state += _STEP
    return state, float(scramble(state) >> np.uint64(11)) * 2.0**-53
