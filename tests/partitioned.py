"""Tables for the tests on Dask, and ways to part them."""

from itertools import pairwise

import numpy as np
import pandas as pd


def few_valued(n_rows=3000, seed=0):
    """Columns of every kind, with gaps; the classes `label`, the numbers `amount`, and `weight`."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "count": random.integers(0, 40, n_rows),
            "price": np.where(random.random(n_rows) < 0.1, np.nan, random.integers(0, 300, n_rows) / 10),
            "city": random.choice(["北京", "Oslo", "Lima", "Kyiv", "Pune", None], n_rows),
            "shop": random.choice([f"s{number}" for number in range(20)], n_rows),
            "size": pd.Categorical(random.choice(["S", "M", "L"], n_rows), ["S", "M", "L", "XL"], ordered=True),
            "member": random.random(n_rows) < 0.3,
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 60, n_rows) * 3, "D"),
            "ticket": [f"t{number}" for number in range(n_rows)],
            "blank": np.nan,
        }
    )
    frame.loc[n_rows - 40 :, "city"] = "Only here"
    signal = (
        frame["count"] / 20
        + frame["price"].fillna(50) / 20
        + frame["city"].isin(["Oslo", "Only here"])
        + (frame["shop"] > "s4")
        + (frame["size"] > "S") * frame["member"]
        + (frame["day"] > "2024-04-01")
        + random.normal(size=n_rows) / 2
    )
    label = np.array(["low", "middle", "high"])[np.digitize(signal, [2.7, 3.7])]
    return frame.assign(label=label, amount=signal, weight=random.integers(0, 8, n_rows) / 4)


def features(frame):
    return frame.drop(columns=["label", "amount", "weight"])


def parted(frame, cuts=(0, 7, 900, 900, 2100)):
    """A Dask DataFrame that is cut before these rows. A repeated cut makes an empty partition."""
    import dask.dataframe as dd

    pieces = [frame.iloc[start:end] for start, end in pairwise([0, *cuts, len(frame)])]
    return dd.from_map(lambda piece: piece, pieces, meta=frame.iloc[:0], enforce_metadata=False)


def assert_same_trees(found, expected):
    found, expected = found.model_, expected.model_
    assert found.schema == expected.schema
    assert found.target == expected.target
    np.testing.assert_array_equal(found.classes, expected.classes)
    for one, other in zip(found.trees, expected.trees, strict=True):
        for name in ("n_children", "missing", "unlisted", "missing_seen", "n_rows"):
            np.testing.assert_array_equal(getattr(one, name), getattr(other, name), name)
        for own, wanted in zip(one.tests, other.tests, strict=True):
            np.testing.assert_array_equal(own, wanted)
        for name in ("value", "weight", "impurity"):
            np.testing.assert_allclose(getattr(one, name), getattr(other, name), rtol=1e-8, err_msg=name)
