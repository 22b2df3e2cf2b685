"""Tables for the tests of the report."""

from datetime import date, timedelta

import numpy as np
import polars as pl


def mixed_table(n_rows, seed, kinds=("ash", "elm", "O'Neil", "</script>", "树")):
    random = np.random.default_rng(seed)

    def with_gaps(values):
        return [None if random.random() < 0.15 else value for value in values]

    size, kind, days = random.integers(0, 40, n_rows) / 4, random.choice(kinds, n_rows), random.integers(0, 90, n_rows)
    grade, flag = random.integers(0, 3, n_rows), random.random(n_rows) < 0.5
    table = {
        "size": with_gaps(size.tolist()),
        "near size": with_gaps((size + random.normal(size=n_rows)).tolist()),
        "kind": with_gaps(kind.tolist()),
        "day": with_gaps([date(2024, 1, 1) + timedelta(int(day)) for day in days]),
        "grade": pl.Series(
            with_gaps([("low", "mid", "high")[g] for g in grade]), dtype=pl.Enum(["low", "mid", "high"])
        ),
        "flag": with_gaps(flag.tolist()),
    }
    return pl.DataFrame(table), size / 3 + 2 * (kind == "elm") + days / 30 + grade + flag + random.normal(size=n_rows)


def rare_events(n_rows, seed, shift=0.0):
    random = np.random.default_rng(seed)
    rows = random.normal(size=(n_rows, 3)) + np.array([shift, 0, 0])
    chance = 0.01 + 0.2 * (rows[:, 0] > 1) + 0.08 * (rows[:, 1] > 1)
    return rows, np.where(random.random(n_rows) < chance, "bad", "good")


def cities(n_rows=3000):
    """Sixty cities with Chinese names, each with its own rate."""
    random = np.random.default_rng(0)
    names = np.array([f"{first}{second}市" for first in "东南西北新安" for second in "山河江阳州城原海林泉"])
    city, age = random.integers(0, 60, n_rows), random.integers(18, 70, n_rows)
    chance = np.where(city % 2, 0.8, 0.1) * np.where(age < 40, 1, 0.6)
    return {"城市": names[city], "年龄": age}, np.where(random.random(n_rows) < chance, "违约", "正常")
