import numpy as np
import polars as pl
import pytest

from hornbeam.data.encoding import learn_schema
from hornbeam.data.identifiers import find_identifiers, is_identifier_number, without_identifiers
from hornbeam.data.ranking import rank_table

COUNTER = np.arange(1, 15)
SCATTERED = np.random.default_rng(0).permutation(5000)[:60]


def ranked(X):
    schema, columns = learn_schema(X)
    return schema, rank_table(schema, columns, 1)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("RID", COUNTER),
        ("RID", COUNTER[:4]),
        ("CUSTID", COUNTER[::-1] + 1000),
        ("Day", COUNTER),
        (None, COUNTER - 1.0),
        ("id", SCATTERED),
        ("userId", np.append(SCATTERED, np.nan)),
        ("客户编号", SCATTERED + 2**62),
    ],
)
def test_ids_and_counters(name, values):
    assert is_identifier_number(name, values)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("x", np.arange(100)),
        ("age", np.arange(100)),
        ("BID", SCATTERED),
        ("amount paid", np.sort(SCATTERED)),
        ("store_id", SCATTERED % 7),
        ("index", SCATTERED / 7),
        ("built", COUNTER + 1950),
        ("rooms", COUNTER[:5]),
        ("id", np.full(60, np.nan)),
    ],
)
def test_measurements_and_codes_that_repeat(name, values):
    assert not is_identifier_number(name, values)


def test_a_counter_may_skip_only_the_rows_that_were_left_out():
    values = np.delete(COUNTER, 5)
    assert is_identifier_number("Day", values, row_numbers=values + 1)
    assert not is_identifier_number("Day", values)


def test_a_ranked_table_loses_its_identifiers_as_if_they_had_been_known_from_the_start():
    n = np.arange(60)
    schema, table = ranked(pl.DataFrame({"id": SCATTERED, "name": [f"p{i}" for i in n], "size": n % 7}))
    assert find_identifiers(schema, table, kept=[0]) == ()
    schema, table = without_identifiers(schema, table, find_identifiers(schema, table))
    assert schema.identifiers == {"id", "name"}
    assert table.columns[0] == table.columns[1]


def test_short_text_needs_the_name_of_an_id():
    names = [f"D{day}" for day in COUNTER]
    assert find_identifiers(*ranked(pl.DataFrame({"animal": names, "ID": names}))) == (1,)


def test_the_only_column_and_unnamed_columns_stay():
    assert find_identifiers(*ranked(pl.DataFrame({"id": COUNTER}))) == ()
    assert find_identifiers(*ranked(np.column_stack([COUNTER, COUNTER % 2]))) == ()
