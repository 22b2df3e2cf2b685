"""The tables and settings that `record.py` gives to Weka and rpart. `cases.py` describes their form."""

from string import ascii_lowercase

import numpy as np

# None of these is the midpoint of two others, so no row meets a threshold, which rpart sends the other way.
NO_MIDPOINTS = np.array([int(f"{number:b}", 3) for number in range(32)])

# From some thousands of random cases, those that first noticed a rule being broken. README.md has the method.
SEEDS = {
    "id3": [0, 1, 4, 18],
    "j48": [
        1,
        2,
        6,
        7,
        8,
        9,
        10,
        11,
        21,
        23,
        32,
        71,
        81,
        104,
        115,
        122,
        123,
        128,
        129,
        146,
        172,
        228,
        1469,
        1560,
        1619,
        2903,
        3719,
    ],
    "rpart": [1, 2, 4, 5, 8, 10, 14, 15, 16, 18, 29, 34, 48, 51, 52, 100, 111, 137, 171, 205, 558],
}

STUMP = {"cp": 0, "min_samples_split": 2, "min_samples_leaf": 1, "max_depth": 1}

# Rules that random tables hardly ever reach, as settings and a table by name.
DESIGNED = {
    "id3": {},
    "j48": {
        "25 rows are enough for a side": ({}, {"x": "0 1", "label": "p q", "repeats": "25 600"}),
        "24 rows are too few for a side": ({}, {"x": "0 1", "label": "p q", "repeats": "24 600"}),
        "every column has many levels": ({}, {"c": "a b c d", "label": "p q p q", "repeats": "3 3 3 3"}),
        "no test gains anything": (
            {},
            {"c0": "a a b b", "c1": "a b a b", "label": "p q q p", "repeats": "5 5 5 5"},
        ),
        "a test without gain lowers the average": (
            {},
            {
                "c0": "a a b b c c c d d",
                "c1": "a a a a a b b b b",
                "c2": "a b a b a a b a b",
                "label": "p p p p q q q q q",
                "repeats": "8 8 8 8 4 4 8 8 8",
            },
        ),
    },
    "rpart": {
        "two thresholds tie": (STUMP, {"x": "0 1 3 4 9 10", "value": "0 0 6 6 0 0"}),
        "classes just worth a split": (STUMP | {"cp": 0.95}, {"x": "0 1 3 4 9 10", "label": "p p q q q q"}),
        "numbers just worth a split": (STUMP | {"cp": 0.95}, {"x": "0 1 3 4 9 10", "value": "1 1 7 7 7 7"}),
        "six columns could be surrogates": (
            STUMP,
            {"x": "0 0 0 0 0 0 1 1 1 1 1 1"}
            | {f"x{odd}": " ".join("01"[row > 5 or row == odd] for row in range(12)) for odd in range(6)}
            | {"label": "p p p p p p q q q q q q"},
        ),
        "a surrogate's level is tied": (
            STUMP,
            {"x": "0 0 0 0 0 1 1 1 1 1 1 1 ?", "c": "a a a b c c a b b b b b c", "value": "1 1 1 1 1 9 9 9 9 9 9 9 5"},
        ),
    },
}


def _text(cells):
    return " ".join(map(str, cells))


def _pick(random, *options):
    return options[random.randint(len(options))]


def _random_table(random, kinds, n_rows, n_classes, missing, numbers=range(32), level_counts=(2, 3, 4, 5)):
    """Columns that are partly alike, so that they compete and stand in for each other, and a noisy target."""
    table, signal, common = {}, np.zeros(n_rows), random.rand(n_rows)
    for position, kind in enumerate(kinds):
        size = {"x": _pick(random, 4, 8, 16, 32), "b": 2, "o": 4, "c": _pick(random, *level_counts)}[kind]
        shares = np.where(random.rand(n_rows) < 0.4, common, random.rand(n_rows)) ** _pick(random, 1, 1, 2)
        codes = (shares * size).astype(int)
        effects = np.sin(np.arange(size) * random.uniform(2, 8) / size) if kind == "x" else random.randn(size)
        signal += effects[codes] * random.rand()
        names = {"x": numbers, "b": ("false", "true")}.get(kind, ascii_lowercase)
        is_missing = random.rand(n_rows) < (missing * _pick(random, 0, 1, 2) if position else missing)
        if position == len(kinds) - 1:  # rpart drops a row that has no value at all.
            is_missing &= np.any([np.array(cells.split()) != "?" for cells in table.values()], axis=0)
        table[f"{kind}{position}"] = _text(np.where(is_missing, "?", [str(names[code]) for code in codes]))
    signal += random.randn(n_rows) * signal.std() * _pick(random, 0.3, 0.7, 1.2)
    if not n_classes:
        return table | {"value": _text(np.round(signal * 100).astype(int))}
    bounds = np.quantile(signal, (np.arange(1, n_classes) + random.uniform(-0.4, 0.4)) / n_classes)
    return table | {"label": _text(random.permutation(list("pqrs"[:n_classes]))[np.searchsorted(bounds, signal)])}


def _id3_case(random):
    return {}, _random_table(random, "cccb", random.randint(12, 40), _pick(random, 2, 3), missing=0)


def _j48_case(random):
    kinds = random.choice(list("xxcccb"), random.randint(2, 6))
    n_rows, n_classes, missing = random.randint(12, 50), _pick(random, 2, 2, 3), _pick(random, 0, 0.1, 0.2)
    table = _random_table(random, kinds, n_rows, n_classes, missing, level_counts=(2, 3, 3, 4, 5, 6, 12))
    if random.rand() < 0.3:  # The least size of a threshold's sides grows with the rows, up to 25.
        table["repeats"] = _text(random.randint(1, _pick(random, 4, 10, 60), n_rows))
    settings = _pick(random, {}, {}, {}, {"prune": None}, {"subtree_raising": False}, {"confidence": 0.1})
    return settings | _pick(random, {}, {}, {"min_samples_leaf": 1}, {"min_samples_leaf": 3}), table


def _rpart_case(random):
    n_rows, n_classes = random.randint(24, 60), _pick(random, 0, 0, 2, 2, 3)
    topic = _pick(random, "plain", "missing", "missing", "weights", "folds", "folds", "costs", "priors")
    kinds = random.choice(list("xxxcco"), random.randint(3, 9 if topic == "missing" else 5))
    table = _random_table(random, kinds, n_rows, n_classes, 0.12 * (topic == "missing"), NO_MIDPOINTS)
    settings = {
        "cp": _pick(random, 0, 0.01, 0.04),
        "min_samples_split": _pick(random, 10, 14, 20),
        "min_samples_leaf": _pick(random, 1, 3, 5),
        "max_depth": _pick(random, 2, 3, 30),
    }
    if n_classes:
        settings["criterion"] = _pick(random, "gini", "entropy")
    if topic == "weights" or (topic in ("folds", "missing") and random.rand() < 0.3):
        table["weight"] = _text(random.randint(1, 40, n_rows) / 8)
    if topic == "folds":
        settings["prune"] = _pick(random, "cv", "cv_1se")
    if topic == "costs" and n_classes:
        settings["cost_matrix"] = (random.randint(1, 6, (n_classes, n_classes)) * (1 - np.eye(n_classes))).tolist()
    if topic == "priors" and n_classes:
        settings["class_weight"] = {label: int(random.randint(1, 8)) for label in "pqrs"[:n_classes]}
    return settings, table


def random_case(program, seed):
    # RandomState, unlike Generator, promises the same draws in every version of NumPy.
    settings, table = {"id3": _id3_case, "j48": _j48_case, "rpart": _rpart_case}[program](np.random.RandomState(seed))
    return {"name": f"seed {seed}", "settings": settings, "table": table}


def chosen_cases(program):
    designed = DESIGNED[program].items()
    cases = [{"name": name, "settings": settings, "table": table} for name, (settings, table) in designed]
    return cases + [random_case(program, seed) for seed in SEEDS[program]]
