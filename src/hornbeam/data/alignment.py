"""Rows are paired by position, where a user of pandas may expect them to be paired by index."""

import sys
import warnings
from typing import Any

from hornbeam.errors import HornbeamWarning


def check_index(X: Any, other: Any, name: str, table: str = "X") -> None:
    """Warns if two pandas objects have the same index labels in different orders.

    Neither pairing is safe to assume: one of the two may have been sorted alone, or only had its index reset.
    """
    pd = sys.modules.get("pandas")
    if pd is None or not all(isinstance(entry, pd.DataFrame | pd.Series) for entry in (X, other)):
        return
    if len(X) != len(other) or X.index.nlevels != other.index.nlevels or X.index.equals(other.index):
        return
    if X.index.isin(other.index).all() and other.index.isin(X.index).all():
        warnings.warn(
            f"{table} and {name} have the same index labels in different orders, but rows are paired by position. "
            f"If one was sorted or shuffled without the other, pass {name}.loc[{table}.index]. "
            "If the positions are right, call reset_index(drop=True) on both.",
            HornbeamWarning,
            stacklevel=3,
        )
