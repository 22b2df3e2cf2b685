"""How much of a model's fall in impurity each column accounts for."""

import numpy as np

from hornbeam.model.model import Model


def impurity_importances(model: Model) -> np.ndarray:
    """One share a column, averaged over the trees. All are 0 if no split gained anything."""
    shares = np.zeros(len(model.schema.columns))
    for tree in model.trees:
        gains = np.bincount(tree.tests.column + 1, tree.drop_in(tree.cost), len(shares) + 1)[1:]
        if gains.any():
            shares += gains / gains.sum()
    return shares / shares.sum() if shares.any() else shares
