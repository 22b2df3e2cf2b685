"""The recorded cases: a small table, settings, and what Weka or rpart gave for them.

A table maps each column's name to its cells, separated by spaces, with `?` for a missing value. A name's first
letter gives its kind: `x` a number, `c` a category, `o` ordered levels, `b` a boolean. The target is `label` or
`value`. `repeats` says how often each row occurs, and `weight` gives row weights.
"""

import json
from pathlib import Path

import numpy as np
import polars as pl

FOLDER = Path(__file__).parent
N_FOLDS = 4


def recorded(program):
    return [json.loads(line) for line in (FOLDER / f"{program}.jsonl").read_text(encoding="utf-8").splitlines()]


def _series(name, text):
    cells = pl.Series(name, [None if cell == "?" else cell for cell in text.split()], pl.String)
    if name[0] == "x" or name in ("value", "weight", "repeats"):
        return cells.cast(pl.Float64)
    if name[0] == "o":
        return cells.cast(pl.Enum(cells.drop_nulls().unique().sort()))
    return cells == "true" if name[0] == "b" else cells


def training_rows(case):
    """The features, the target, and the weights or None."""
    table = pl.DataFrame([_series(name, text) for name, text in case["table"].items()])
    if "repeats" in table:
        table = table[np.repeat(np.arange(len(table)), table["repeats"].cast(int))].drop("repeats")
    target = "label" if "label" in table else "value"
    weights = table["weight"].to_numpy() if "weight" in table else None
    return table.drop(target, "weight", strict=False), table[target].to_numpy(), weights


def probe_rows(case):
    """The rows to predict: the table's own, then its cells in new combinations and between its numbers.

    They reach empty branches, and show where a threshold lies between two values.
    """
    own = training_rows(case)[0].unique(maintain_order=True)
    positions, mixed = np.arange(len(own)), []
    for shift, column in enumerate(own):
        cells = column[(positions + shift) % len(own)]
        mixed.append(cells + pl.Series(0.25 + positions % 2 / 2) if column.dtype == pl.Float64 else cells)
    return pl.concat([own, pl.DataFrame(mixed)])


def fold_numbers(n_rows):
    return np.arange(n_rows) % N_FOLDS
