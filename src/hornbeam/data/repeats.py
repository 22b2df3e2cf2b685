"""Finding rows that are copies of each other.

A model that is tested on a copy of a row that it learnt from scores too well. But a table of a few yes/no columns must
repeat itself, and new rows will repeat it too. So equal rows count as copies only if there are far more of them than
the variety of the columns explains.
"""

import numpy as np

from hornbeam.data.ranking import RankedTable

# A row that fills this share of the table is an ordinary case, such as a customer with no activity.
_COMMON_SHARE = 0.05
_COMMON_COUNT = 10
# Fewer copies than this, in number or as a share of every class, do not move a score.
_FEWEST_COPIES = 5
_LEAST_SHARE = 0.01
_TIMES_EXPECTED = 4
_PAIRS_SAMPLED = 20_000
_COLUMNS_COMPARED = 100
# Added to the pairs that agree, so that a column in which few do cannot seem to decide another.
_PRIOR_PAIRS = 10


def find_repeats(table: RankedTable, target: np.ndarray, rows: np.ndarray | None = None) -> np.ndarray | None:
    """For each row of the table, the first of `rows` that it is a copy of, or itself. None if there are no copies.

    Rows are matched by their features alone. The targets of `rows` serve for one decision about the whole table, so
    no row's fold tells its target.
    """
    (columns,) = np.nonzero(~table.columns["is_left_out"])
    if table.is_sparse or not len(columns) or table.columns["n_values"][columns].max() == table.n_rows:
        return None
    if rows is None:
        rows = np.arange(table.n_rows)
    _, first, pattern, counts = np.unique(
        _row_hashes(table, columns)[rows], return_index=True, return_inverse=True, return_counts=True
    )
    is_uncommon = counts[pattern] <= max(_COMMON_COUNT, _COMMON_SHARE * len(rows))
    originals = rows[first[pattern]][is_uncommon]
    rows = rows[is_uncommon]
    if not _are_many(rows, originals, target) or not _share_targets(rows, originals, target):
        return None
    if _chance_of_equal(originals) < _TIMES_EXPECTED * _expected_chance(table, columns, rows, originals):
        return None
    repeats = np.arange(table.n_rows)
    repeats[rows] = originals
    return repeats


def count_copies(repeats: np.ndarray) -> int:
    """How many rows repeat an earlier one."""
    return int(np.count_nonzero(repeats != np.arange(len(repeats))))


def _row_hashes(table: RankedTable, columns: np.ndarray) -> np.ndarray:
    """64 bits a row: the sum of its ranks times random odd numbers."""
    multipliers = np.random.default_rng(0).integers(2**64, size=len(columns), dtype=np.uint64) | np.uint64(1)
    hashes = np.zeros(table.n_rows, np.uint64)
    for column, multiplier in zip(columns, multipliers, strict=True):
        hashes += table.ranks[column].astype(np.uint64) * multiplier
    return hashes


def _are_many(rows: np.ndarray, originals: np.ndarray, target: np.ndarray) -> bool:
    """Classes are counted apart, since it is often only the rare one that was oversampled."""
    is_copy = rows != originals
    if np.count_nonzero(is_copy) < _FEWEST_COPIES:
        return False
    classes = target[rows] if target.ndim == 1 else np.zeros(len(rows), np.intp)
    return bool((np.bincount(classes, is_copy) > _LEAST_SHARE * np.bincount(classes)).any())


def _share_targets(rows: np.ndarray, originals: np.ndarray, target: np.ndarray) -> bool:
    """Whether equal rows differ in their target at most half as often as any two rows do.

    If not, they are separate observations of one case, such as the replicates of an experiment.
    """
    is_copy = rows != originals
    copies = target[rows[is_copy]]
    strangers = target[np.random.default_rng(0).choice(rows, len(copies))]
    return bool(2 * np.sum(copies != target[originals[is_copy]]) <= np.sum(copies != strangers))


def _chance_of_equal(codes: np.ndarray) -> float:
    """The chance that two different rows have the same code."""
    counts = np.bincount(codes).astype(float)
    return float(counts @ (counts - 1)) / (len(codes) * (len(codes) - 1))


def _expected_chance(table: RankedTable, columns: np.ndarray, rows: np.ndarray, originals: np.ndarray) -> float:
    """The chance that two rows agree in every column, judged by how often unequal rows agree in each.

    Columns often depend on each other, as a city does on its postcode. So each column's chance is taken given
    agreement in one earlier column or in all of them, whichever is highest. Leaving columns out only raises the result.
    """
    chances = np.array([_chance_of_equal(table.ranks[column][rows]) for column in columns])
    most_varied = np.argsort(chances, kind="stable")[:_COLUMNS_COMPARED]
    one, other = np.random.default_rng(0).integers(len(rows), size=(2, _PAIRS_SAMPLED))
    is_unequal = originals[one] != originals[other]
    one, other = rows[one[is_unequal]], rows[other[is_unequal]]
    agrees = np.array([table.ranks[column][one] == table.ranks[column][other] for column in columns[most_varied]])
    both_agree = agrees.astype(np.float32) @ agrees.T.astype(np.float32)
    given_one = np.tril(both_agree / (both_agree.diagonal() + _PRIOR_PAIRS), -1).max(axis=1)
    all_agree = np.logical_and.accumulate(agrees).sum(axis=1)
    given_all = np.append(0.0, all_agree[1:] / (all_agree[:-1] + _PRIOR_PAIRS))
    return float(np.max([chances[most_varied], given_one, given_all], axis=0).prod())
