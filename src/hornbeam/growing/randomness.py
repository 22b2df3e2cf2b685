"""Random numbers that depend only on a tree's seed and a node's path from the root.

No state is shared, so threads need no lock and cannot change a tree. The generator is SplitMix64 (Steele, Lea and
Flood, "Fast splittable pseudorandom number generators", 2014), which takes two multiplications a number.
"""

from typing import Any

import numpy as np

from hornbeam.runtime.jit import at, inlined, kernel

_STEP = np.uint64(0x9E3779B97F4A7C15)
_FIRST_FACTOR = np.uint64(0xBF58476D1CE4E5B9)
_SECOND_FACTOR = np.uint64(0x94D049BB133111EB)


@inlined
def scramble(state: Any) -> Any:
    """Mix the bits of a uint64, or of an array of them."""
    state = (state ^ (state >> np.uint64(30))) * _FIRST_FACTOR
    state = (state ^ (state >> np.uint64(27))) * _SECOND_FACTOR
    return state ^ (state >> np.uint64(31))


@inlined
def next_random(state: Any) -> tuple[Any, Any]:
    """The next state, and a number in [0, 1)."""
    state = state + _STEP
    return state, (scramble(state) >> np.uint64(11)) * 2.0**-53


@inlined
def child_seed(seed: Any, branch: int) -> Any:
    return scramble(seed ^ np.uint64(branch + 1))


@inlined
def _first_above(running_weights: np.ndarray, weight: float) -> int:
    """A binary search without a branch to mispredict."""
    place = 0
    span = len(running_weights)
    while span > 1:
        half = span >> 1
        place += half if running_weights[at(place + half - 1)] <= weight else 0
        span -= half
    return place


@kernel
def draw_rows(
    seed: int, size: int, running_weights: np.ndarray, candidates: np.ndarray, rows: np.ndarray, counts: np.ndarray
) -> int:
    """Draw with replacement: evenly, or by the running sums of weight if there are any.

    Leaves the drawn candidates in `rows`, and how often in `counts`, which starts as zeros. Returns their number.
    """
    state = scramble(~np.uint64(seed))
    for _ in range(size):
        state, pick = next_random(state)
        if len(running_weights):
            counts[at(_first_above(running_weights, pick * running_weights[-1]))] += 1.0
        else:
            counts[at(int(pick * len(candidates)))] += 1.0
    n_drawn = 0
    for place in range(len(candidates)):
        count = counts[place]
        rows[at(n_drawn)] = candidates[place]
        counts[at(n_drawn)] = count
        n_drawn += count > 0.0
    return n_drawn
