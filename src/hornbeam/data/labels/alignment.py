"""Rows are paired by position, where a user of pandas may expect them to be paired by index."""

import sys
import warnings
from typing import Any

from hornbeam.errors import HornbeamWarning


def check_index(X: Any, **others: Any) -> None:
    """Warns if X and one of the others, such as y, are pandas objects with the same index labels in different orders.

    Neither pairing is safe to assume: one of the two may have been sorted alone, or only had its index reset.
    """
    for name, other in others.items():
        if _are_shuffled(X, other):
            warnings.warn(
                f"The table and {name} have the same index labels in different orders, but rows are paired by "
                f"position. If one was sorted or shuffled without the other, pass {name}.loc[X.index]. "
                "If the positions are right, call reset_index(drop=True) on both.",
                HornbeamWarning,
                stacklevel=3,
            )


def _are_shuffled(first: Any, second: Any) -> bool:
    pd = sys.modules.get("pandas")
    if pd is None or not all(isinstance(entry, pd.DataFrame | pd.Series) for entry in (first, second)):
        return False
    if len(first) != len(second) or first.index.nlevels != second.index.nlevels or first.index.equals(second.index):
        return False
    return bool(first.index.isin(second.index).all() and second.index.isin(first.index).all())
