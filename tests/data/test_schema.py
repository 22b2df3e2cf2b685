import json
from contextlib import suppress
from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hornbeam.data.schema import Column, Kind, Schema
from hornbeam.errors import ModelFileError

PLAIN = {
    "named": True,
    "columns": [
        "age",
        {"name": "wait", "kind": "number", "is_duration": True},
        {"name": "member", "kind": "boolean"},
        {"name": "seen", "kind": "date", "zone": "Asia/Shanghai", "has_time": True},
        {"name": "grade", "kind": "ordered", "levels": ["low", "high"]},
        {"name": "樹", "kind": "category", "levels": [True, 2.5, 2**70, "2.5"]},
        {"name": "id", "kind": "identifier"},
    ],
}


def test_the_plain_form_is_stable():
    schema = Schema.from_plain(PLAIN)
    assert schema.columns[0] == Column("age", Kind.NUMBER)
    assert schema.columns[3] == Column("seen", Kind.DATE, zone="Asia/Shanghai", has_time=True)
    assert json.dumps(schema.to_plain(), allow_nan=False) == json.dumps(PLAIN)
    numbered = Schema((Column("x0", Kind.CATEGORY),), named=False, numbered=True)
    assert Schema.from_plain(numbered.to_plain()) == numbered


@pytest.mark.parametrize(
    "columns",
    [
        [],
        ["a", "a"],
        [None],
        [{"name": "a", "kind": "colour"}],
        [{"name": 1, "kind": "number"}],
        [{"kind": "number"}],
        [{"name": "a", "kind": "number", "levels": [1]}],
        [{"name": "a", "kind": "category", "levels": [1, 1.0]}],
        [{"name": "a", "kind": "category", "levels": [[1]]}],
        [{"name": "a", "kind": "category", "levels": [float("nan")]}],
        *([{"name": "a", "kind": "date", "zone": zone}] for zone in ["", "Mars/Base", "../x", "+99:00", "Asia"]),
    ],
)
def test_damage_is_refused(columns):
    with pytest.raises(ModelFileError):
        Schema.from_plain({"named": True, "columns": columns})


@given(
    st.integers(1, 6),
    st.sampled_from(["name", "kind", "levels", "zone", "has_time", "other"]),
    st.recursive(st.none() | st.booleans() | st.floats() | st.text(), st.lists, max_leaves=3),
)
def test_any_altered_field_is_refused_or_gives_a_valid_schema(position, field, value):
    plain = json.loads(json.dumps(PLAIN))
    plain["columns"][position][field] = value
    schema = None
    with suppress(ModelFileError):
        schema = Schema.from_plain(plain)
    assert schema is None or Schema.from_plain(schema.to_plain()) == schema


def test_encoded_dates_are_shown_in_their_zone():
    zoned = Column("seen", Kind.DATE, zone="Asia/Shanghai")
    assert str(zoned.datetime_at(0.0)) == "1970-01-01 08:00:00+08:00"
    assert zoned.datetime_at(float("inf")).year == 9999
    assert Column("day", Kind.DATE).datetime_at(-864e8) == datetime(1969, 12, 31)
