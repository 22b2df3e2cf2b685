"""Trees and forests on word counts with random labels, which make the deepest trees. One thread."""

from functools import partial

import numpy as np
from scipy import sparse
from sklearn import ensemble, tree

import hornbeam
from benchmarks.timing import print_table, race

WORDS_A_ROW = 30


def word_counts(n_rows, n_words):
    random = np.random.default_rng(0)
    rows = np.arange(n_rows, dtype=np.int32).repeat(WORDS_A_ROW)
    words = random.integers(n_words, size=len(rows), dtype=np.int32)
    return sparse.csr_array((np.ones(len(rows)), (rows, words)), (n_rows, n_words)), random.integers(2, size=n_rows)


def main():
    X, y = word_counts(20_000, 100_000)
    pairs = {
        "tree": (hornbeam.DecisionTreeClassifier(n_jobs=1), tree.DecisionTreeClassifier(random_state=0)),
        "forest of 5": tuple(
            module.RandomForestClassifier(5, n_jobs=1, random_state=0) for module in (hornbeam, ensemble)
        ),
    }
    rows = [[name, *race(*(partial(model.fit, X, y) for model in pair))] for name, pair in pairs.items()]
    print_table("20,000 rows of 30 words from 100,000", ["model", "hornbeam", "scikit-learn", "speed-up"], rows)
