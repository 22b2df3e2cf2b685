import json

import numpy as np
import pandas as pd
import pytest
from rich.cells import cell_len
from scipy import stats

import hornbeam
from hornbeam import C45Classifier, DecisionTreeClassifier, DecisionTreeRegressor, HornbeamError, ID3Classifier
from tests import naive
from tests.corpus import corpus_table


def test_the_weather_table():
    X, y = corpus_table("weather.nominal")
    table = hornbeam.split_table(X, y)
    assert table.to_dict()["entropy"] == pytest.approx(0.9403, abs=5e-5) == hornbeam.entropy(y)
    assert [column.gain for column in table] == pytest.approx([0.2467, 0.0292, 0.1518, 0.0481], abs=5e-5)
    assert (table["outlook"].split_information, table["outlook"].gain_ratio) == pytest.approx(
        (1.5774, 0.1564), abs=5e-5
    )
    assert set(table.winners.values()) == {"outlook"}


def test_the_watermelon_table_lines_up():
    table = hornbeam.split_table(*corpus_table("watermelon-2.0"))
    assert table.to_dict()["entropy"] == pytest.approx(0.9975, abs=5e-5) and table.winners["id3"] == "纹理"
    assert (table["纹理"].gain, table["纹理"].gain_ratio) == pytest.approx((0.3806, 0.2631), abs=5e-5)
    rows = str(table).splitlines()[3:9]
    assert len({cell_len(row[: row.index("0.")]) for row in rows}) == 1


def test_entropy_and_gini():
    assert hornbeam.entropy(list("aabc")) == 1.5 and hornbeam.gini(list("aabc")) == 0.625
    assert hornbeam.entropy([1, 2], sample_weight=[1, 3]) == pytest.approx(stats.entropy([1, 3], base=2))
    assert hornbeam.entropy(["only"]) == hornbeam.gini(["only"]) == 0


@pytest.mark.parametrize(
    ("kind", "algorithm"),
    [(ID3Classifier, "id3"), (C45Classifier, "c45"), (DecisionTreeClassifier, "cart"), (DecisionTreeRegressor, "cart")],
)
def test_at_every_node_the_winner_is_the_trees_own_column(kind, algorithm):
    random = np.random.default_rng(1)
    frame, matrix, _ = naive.random_table(random, 150, 6)
    y = naive.random_target(random, matrix, None if kind is DecisionTreeRegressor else 3)
    fitted = kind(prune=None, max_depth=4).fit(frame, y)
    tree = fitted.model_.trees[0]
    for node in np.flatnonzero(tree.n_children):
        table = hornbeam.split_table(frame, y, model=fitted, node=node)
        assert table.winners[algorithm] == table.winners["tree"] == frame.columns[tree.tests.column[node]]
        assert json.loads(json.dumps(table.to_dict(), allow_nan=False))["weight"] == pytest.approx(tree.weight[node])


def test_the_gain_of_a_numeric_target_is_brute_forces():
    random = np.random.default_rng(2)
    frame, matrix, kinds = naive.random_table(random, 60, 6)
    y = naive.random_target(random, matrix)
    for column, values, is_category in zip(hornbeam.split_table(frame, y), matrix.T, kinds, strict=True):
        gains = [naive.gain(y, np.ones(60), side, "squared_error") for side in naive.partitions(values, is_category)]
        assert column.sse_gain == pytest.approx(max(gains))


def test_constant_columns_and_pure_nodes_have_no_test():
    assert [column.gain for column in hornbeam.split_table([[1, 5], [2, 5]], [0, 1])] == [1, None]
    assert "none" in str(hornbeam.split_table([[1], [2]], [0, 0]))


def test_bins_follow_the_target():
    x = np.append(np.arange(30.0), np.nan)
    y = np.append(np.repeat(["a", "b", "c"], [5, 15, 10]), "a")
    assert list(hornbeam.bin_edges(x, y)) == list(hornbeam.bin_edges(pd.Series(x), y, 3)) == [4.5, 19.5]
    assert list(hornbeam.bin_edges(list(x), y, max_bins=2)) == [19.5]
    assert list(hornbeam.bin_edges(x, np.where(x < 7, 0.5, 2.5))) == [6.5]
    assert not len(hornbeam.bin_edges([1, 1, 2, 2], [0, 1, 0, 1]))
    with pytest.raises(HornbeamError, match="one column of numbers"):
        hornbeam.bin_edges(["a", "b"], [0, 1])
