"""One fit of AutoTree: folds choose a price for a leaf, and the search finds a good tree at that price."""

from dataclasses import replace
from functools import partial

import numpy as np

from hornbeam.data.folds import Fold
from hornbeam.growing.sample import Sample
from hornbeam.learners.auto.effort import Effort
from hornbeam.learners.auto.lesson import Lesson, standardised
from hornbeam.learners.auto.search import Search
from hornbeam.learners.auto.sizing import Path, best_price, path_of, prices_for
from hornbeam.learners.auto.translation import as_tree
from hornbeam.model.tree import Tree
from hornbeam.runtime.progress import map_counted


def learn(sample: Sample, folds: list[Fold], max_depth: int, max_leaves: int, seed: int, threads: int) -> Tree:
    """The tree, with the pool's answers. The target and some column must vary among the sample's rows."""
    sample, centre, scale = standardised(sample)
    effort, prices = Effort.of(sample), prices_for(sample)
    attempt = partial(_trial, sample, effort.for_fold(), prices, max_depth, seed)
    trials = map_counted("Choosing the size", attempt, folds[-effort.n_folds :], threads)
    lesson = Lesson.of(sample, sample.rows, effort, seed, threads)
    search = Search(lesson.pool, max_depth, effort.lookahead, threads)
    greedy = search.greedy(float(prices[0]))
    path = path_of(lesson.pool, greedy, prices)
    price = best_price(prices, path, trials, lesson.pool.classifies)
    best = search.improved(greedy, price) if path.leaves[prices <= price][-1] <= max_leaves else None
    if best is None or best.n_leaves > max_leaves:
        best = search.within(greedy, max(price, float(prices[np.argmax(path.leaves <= max_leaves)])), max_leaves)
    tree = as_tree(lesson.grid, lesson.pool, best)
    return replace(tree, value=tree.value * scale + centre)


def _trial(sample: Sample, effort: Effort, prices: np.ndarray, max_depth: int, seed: int, fold: Fold) -> Path:
    """A fold has its own codes and teacher, since both would carry the held-out rows' targets."""
    lesson = Lesson.of(sample, fold[0], effort, seed, 1)
    greedy = Search(lesson.pool, max_depth, 0, 1).greedy(float(prices[0]))
    return path_of(lesson.pool, greedy, prices, lesson.held_out(fold[1]))
