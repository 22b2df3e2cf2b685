"""Writes the made-up tables of the README and the tutorial, loans.csv and later.csv, into the current folder."""

from datetime import date, timedelta

import numpy as np
import polars as pl


def applications(n_rows: int, first_day: date, n_days: int, seed: int) -> pl.DataFrame:
    random = np.random.default_rng(seed)
    age = random.integers(19, 70, n_rows)
    debt_ratio = random.beta(2, 4, n_rows).round(2)
    late_payments = random.poisson(0.3, n_rows)
    score = random.normal(680, 60, n_rows).round()
    has_score = random.random(n_rows) > 0.08
    channel = random.choice(["branch", "website", "broker"], n_rows, p=[0.35, 0.5, 0.15])
    log_odds = (
        -4.3
        + 1.5 * (debt_ratio > 0.5)
        + 1.8 * (late_payments >= 2)
        + 1.4 * (~has_score | (score < 620))
        + 1.2 * ((age < 26) & (channel != "branch"))
    )
    defaulted = random.random(n_rows) < 1 / (1 + np.exp(-log_odds))
    return pl.DataFrame(
        {
            "loan_id": np.arange(n_rows) + 100_000 * seed,
            "applied": [first_day + timedelta(int(day)) for day in np.sort(random.integers(0, n_days, n_rows))],
            "age": age,
            "channel": channel,
            "income": (random.lognormal(10.6, 0.5, n_rows) // 100 * 100).astype(int),
            "debt_ratio": debt_ratio,
            "late_payments": late_payments,
            "credit_score": pl.Series(np.where(has_score, score, np.nan), nan_to_null=True).cast(int),
            "reminders": random.poisson(np.where(defaulted, 5, 0.02)),  # sent only after a loan has gone wrong
            "defaulted": np.where(defaulted, "yes", "no"),
        }
    )


if __name__ == "__main__":
    applications(12_000, date(2025, 1, 1), 273, seed=1).write_csv("loans.csv")
    applications(4_000, date(2025, 10, 1), 92, seed=2).write_csv("later.csv")
