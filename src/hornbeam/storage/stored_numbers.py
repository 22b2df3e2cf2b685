"""The nodes' weights, values and impurities in the model file.

These would fill most of the file, but most of them follow from the others to within rounding. So the file
holds how far each lies from a guess, counted in representable numbers, which is exact however bad the guess.

The arithmetic of the guesses, down to its order, is part of the format. It uses only + - * /, which give the
same bits on every machine.
"""

from typing import NamedTuple

import numpy as np

from hornbeam.model.stack import Branching, Stack
from hornbeam.model.validation import require
from hornbeam.storage.packing import ArrayReader, ArrayWriter, as_whole_numbers

_POOLED_ROUNDS = 64  # Each round is a Python step when loading, so deeper nodes are stored in full.


class Numbers(NamedTuple):
    weight: np.ndarray
    value: np.ndarray
    impurity: np.ndarray


def write_numbers(arrays: ArrayWriter, prefix: str, stack: Stack, *, classifies: bool) -> str:
    """Returns the name of the method that it used."""
    numbers = Numbers(stack.nodes.weight, stack.nodes.value, stack.nodes.impurity)
    with np.errstate(all="ignore"):
        if classifies and as_whole_numbers(numbers.weight) is not None:
            _write_counted(arrays, prefix, numbers)
            return "counted"
        _write_pooled(arrays, prefix, numbers, stack.branching, shares=classifies)
        return "pooled_shares" if classifies else "pooled"


def read_numbers(arrays: ArrayReader, prefix: str, method: str, branching: Branching, width: int) -> Numbers:
    require(method in ("counted", "pooled", "pooled_shares"), "its numbers are stored in an unknown way")
    with np.errstate(all="ignore"):
        if method == "counted":
            return _read_counted(arrays, prefix, len(branching.n_children), width)
        return _read_pooled(arrays, prefix, branching, width, shares=method == "pooled_shares")


def _write_counted(arrays: ArrayWriter, prefix: str, numbers: Numbers) -> None:
    """A class share is a count divided by the node's weight, and the Gini impurity follows from shares."""
    weight, value, impurity = numbers
    present = value.ravel().view(np.int64) != 0
    cells = np.flatnonzero(present)
    node = cells // value.shape[1]
    shares, totals = value.ravel()[cells], weight[node]
    counts = np.rint(shares * totals)
    arrays.put(f"{prefix}weight", weight)
    arrays.put(f"{prefix}present", present)
    arrays.put(f"{prefix}count", counts)
    arrays.put(f"{prefix}value_error", _errors(shares, counts / totals))
    arrays.put(f"{prefix}impurity_error", _errors(impurity, 1 - _sums(node, shares * shares, len(weight))))


def _read_counted(arrays: ArrayReader, prefix: str, n_nodes: int, width: int) -> Numbers:
    weight = arrays.get(f"{prefix}weight", np.float64, n_nodes)
    cells = np.flatnonzero(arrays.get(f"{prefix}present", np.bool_, n_nodes * width))
    node = cells // width
    counts = arrays.get(f"{prefix}count", np.float64, len(cells))
    shares = _corrected(counts / weight[node], arrays.get(f"{prefix}value_error", np.uint64, len(cells)))
    value = np.zeros((n_nodes, width))
    value.ravel()[cells] = shares
    gini = 1 - _sums(node, shares * shares, n_nodes)
    return Numbers(weight, value, _corrected(gini, arrays.get(f"{prefix}impurity_error", np.uint64, n_nodes)))


def _write_pooled(arrays: ArrayWriter, prefix: str, numbers: Numbers, branching: Branching, *, shares: bool) -> None:
    """A node's numbers are those of its two children, pooled."""
    pooled, _, given = _pooling_order(branching)
    _write_given(arrays, prefix, _at(numbers, given), shares=shares)
    guesses = _pooled(numbers, branching.first_child[pooled])
    for name, actual, guess in zip(Numbers._fields, _at(numbers, pooled), guesses, strict=True):
        arrays.put(f"{prefix}{name}_error", _errors(actual, guess))


def _read_pooled(arrays: ArrayReader, prefix: str, branching: Branching, width: int, *, shares: bool) -> Numbers:
    pooled, rounds, given = _pooling_order(branching)
    filled, errors = [], []
    for name, stored in _read_given(arrays, prefix, len(given), width, shares=shares)._asdict().items():
        error = arrays.get(f"{prefix}{name}_error", np.uint64, len(pooled) * stored[0].size)
        errors.append(error.reshape(-1, *stored.shape[1:]))
        filled.append(np.empty((len(branching.n_children), *stored.shape[1:])))
        filled[-1][given] = stored
    numbers, first = Numbers(*filled), branching.first_child[pooled]
    for span in reversed(rounds):
        for array, guess, error in zip(numbers, _pooled(numbers, first[span]), errors, strict=True):
            array[pooled[span]] = _corrected(guess, error[span])
    return numbers


def _write_given(arrays: ArrayWriter, prefix: str, given: Numbers, *, shares: bool) -> None:
    """The nodes that are not pooled. Of class shares, the largest is what the others leave."""
    weight, value, impurity = given
    arrays.put(f"{prefix}weight", weight)
    if shares:
        arrays.put(f"{prefix}gini_error", _errors(impurity, 1 - _row_sums(value * value)))
        top = np.arange(len(value)), value.argmax(axis=1)
        largest, value[top] = value[top], 0
        arrays.put(f"{prefix}top", top[1])
        arrays.put(f"{prefix}top_error", _errors(largest, 1 - _row_sums(value)))
    else:
        arrays.put(f"{prefix}impurity", impurity)
    arrays.put(f"{prefix}value", value)


def _read_given(arrays: ArrayReader, prefix: str, count: int, width: int, *, shares: bool) -> Numbers:
    weight = arrays.get(f"{prefix}weight", np.float64, count)
    value = arrays.get(f"{prefix}value", np.float64, count * width).reshape(count, width)
    if not shares:
        return Numbers(weight, value, arrays.get(f"{prefix}impurity", np.float64, count))
    top = arrays.get(f"{prefix}top", np.uint32, count)
    require(top.max() < width, "a node names a class that does not exist")
    errors = arrays.get(f"{prefix}top_error", np.uint64, count)
    value[np.arange(count), top] = _corrected(1 - _row_sums(value), errors)
    errors = arrays.get(f"{prefix}gini_error", np.uint64, count)
    return Numbers(weight, value, _corrected(1 - _row_sums(value * value), errors))


def _at(numbers: Numbers, nodes: np.ndarray) -> Numbers:
    return Numbers(*(array.take(nodes, axis=0) for array in numbers))


def _pooling_order(branching: Branching) -> tuple[np.ndarray, list[slice], np.ndarray]:
    """The pooled nodes, parents in an earlier round than their children; the rounds; the other nodes."""
    two_way, first_child = branching.n_children == 2, branching.first_child
    heads = two_way.copy()
    first = first_child[np.flatnonzero(two_way)]
    heads[first] = heads[first + 1] = False
    nodes = np.flatnonzero(heads)
    order, rounds, count = [nodes[:0]], list[slice](), 0
    while len(nodes) and len(rounds) < _POOLED_ROUNDS:
        order.append(nodes)
        rounds.append(slice(count, count := count + len(nodes)))
        children = first_child[nodes].repeat(2)
        children[1::2] += 1
        nodes = children.compress(two_way[children])
    pooled = np.concatenate(order)
    given = np.ones(len(two_way), bool)
    given[pooled] = False
    return pooled, rounds, np.flatnonzero(given)


def _pooled(numbers: Numbers, first: np.ndarray) -> Numbers:
    """By the law of total variance, which holds for the Gini impurity too: it is a sum of variances."""
    a, b = _at(numbers, first), _at(numbers, first + 1)
    weight = a.weight + b.weight
    share_a, share_b = a.weight / weight, b.weight / weight
    value = share_a[:, None] * a.value + share_b[:, None] * b.value
    gaps = a.value - b.value
    apart = _row_sums(gaps * gaps)
    return Numbers(weight, value, share_a * a.impurity + share_b * b.impurity + share_a * share_b * apart)


def _row_sums(terms: np.ndarray) -> np.ndarray:
    n_rows, width = terms.shape
    return terms[:, 0] if width == 1 else _sums(np.arange(terms.size) // width, terms.ravel(), n_rows)


def _sums(node: np.ndarray, terms: np.ndarray, n_nodes: int) -> np.ndarray:
    # bincount adds from left to right, whereas the order in `sum` is NumPy's to change.
    return np.bincount(node, terms, n_nodes).astype(np.float64, copy=False)


def _guess_bits(guess: np.ndarray) -> np.ndarray:
    guess[np.isnan(guess)] = 0  # Machines differ in the bits of a NaN.
    return guess.view(np.int64)


def _errors(actual: np.ndarray, guess: np.ndarray) -> np.ndarray:
    """The differences 0, -1, 1, -2, ... between the bit patterns, as 0, 1, 2, 3, ..."""
    steps = actual.view(np.int64) - _guess_bits(guess)
    return ((steps << 1) ^ (steps >> 63)).view(np.uint64)


def _corrected(guess: np.ndarray, errors: np.ndarray) -> np.ndarray:
    bits = _guess_bits(guess)
    bits += ((errors >> 1) ^ -(errors & 1)).view(np.int64)
    return guess
