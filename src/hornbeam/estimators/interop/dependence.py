"""Partial dependence from the trees alone, which scikit-learn asks of its own regression trees and forests.

A grid point goes down every branch of a test on another column, in proportion to the training weights. See Friedman,
"Greedy Function Approximation: A Gradient Boosting Machine" (2001), section 8.2.
"""

from dataclasses import replace

import numpy as np

from hornbeam.data.encoding import encode
from hornbeam.data.schema import Schema
from hornbeam.model.model import Model
from hornbeam.model.prediction.predictor import Predictor
from hornbeam.model.tree import SHARES


def partial_dependence(model: Model, grid: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """The mean prediction as (targets, points), for a grid with a column for each of the `positions`."""
    schema = Schema(tuple(model.schema.columns[position] for position in positions), named=False)
    columns = [np.full(len(grid), np.nan)] * len(model.schema.columns)
    for position, values in zip(positions, encode(schema, grid), strict=True):
        columns[position] = values
    trees = []
    for tree in model.trees:
        tests_another = (tree.n_children > 0) & ~np.isin(tree.tests.column, positions)
        trees.append(replace(tree, missing=np.where(tests_another, SHARES, tree.missing), surrogates=None))
    return Predictor(trees).values(columns).T
