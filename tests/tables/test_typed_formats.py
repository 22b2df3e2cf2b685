"""Formats that declare their columns' kinds, levels and missing values."""

import gzip
import json
import sys
from datetime import date, datetime
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import polars as pl
import pyreadstat
import pytest

from hornbeam import C45Classifier, DecisionTreeClassifier, load, read_table
from hornbeam.data.encoding import learn_schema
from hornbeam.data.schema import Kind
from hornbeam.errors import HornbeamWarning, InputError
from tests.tables import samples
from tests.tables.samples import ARFF, JSON_LINES, SURVEY

pytestmark = pytest.mark.filterwarnings("ignore::hornbeam.errors.HornbeamWarning")

SIZES = ["XS", "S", "M", "L", "XL"]
FILES = {
    "ARFF": ARFF.encode,
    "JSON Lines": JSON_LINES.encode,
    "SPSS": samples.spss,
    "Stata": samples.stata,
    "SAS": samples.sas_transport,
}


def columns_of(frame):
    return {column.name: column for column in learn_schema(frame)[0].columns}


@pytest.mark.parametrize("row_group_size", [2, None])
def test_parquet_keeps_the_order_of_a_pandas_categorical(hornbeam, row_group_size):
    sizes = ["L", "XS", "XL", "S", None] * 4
    frame = pd.DataFrame({"size": pd.Categorical(sizes, SIZES, ordered=True), "plain": pd.Categorical(sizes, SIZES)})
    frame.assign(y=frame["size"] > "M").to_parquet("t.parquet", row_group_size=row_group_size)
    assert read_table("t.parquet").dtypes[:2] == [pl.Enum(SIZES), pl.String]
    hornbeam("fit t.parquet --ignore plain --algorithm cart --cv 0 --out m")
    assert load("m").model_.schema.columns[0].levels == tuple(SIZES)
    assert hornbeam("predict m u.csv", u="size\nS\nXL\n").predictions == ["False", "True"]


def test_ordered_numbers_in_parquet_stay_in_order(read):
    frame = pd.DataFrame({"grade": pd.Categorical([3, 1, 2], [1, 2, 3], ordered=True)})
    assert read(samples.parquet(frame))["grade"].to_list() == [3, 1, 2]


@pytest.mark.parametrize("save", [str.encode, lambda text: text.replace("\n", "\r\n").encode("utf-16")])
def test_arff_kinds(read, save):
    assert read(save(ARFF)).to_dict(as_series=False) == {
        "outlook": ["sunny", "light rain", "overcast"],
        "wind force": ["1", "3", None],
        "temperature": [29.5, None, 21],
        "humidity": [85, 70.5, 90],
        "day": [date(2025, 2, 1), date(2025, 2, 2), None],
        "seen": [datetime(2025, 2, 1, 8, 30), None, datetime(2025, 2, 3, 9)],
        "zip": ["10115", "10115", None],
        "play": ["no", "yes", "yes"],
    }


@pytest.mark.parametrize("repeats", [1, 50])
def test_arff_levels_keep_their_order_and_have_no_ranks(read, repeats):
    columns = columns_of(pl.concat([read(ARFF) for _ in range(repeats)]))
    assert (columns["outlook"].kind, columns["outlook"].levels) == (Kind.CATEGORY, ("sunny", "overcast", "light rain"))
    assert (columns["wind force"].kind, columns["wind force"].levels) == (Kind.CATEGORY, ("3", "1"))


def test_a_tree_from_arff_has_a_branch_for_each_level_in_order(hornbeam):
    rows = "z,yes\nm,no\na,yes\n" * 4
    Path("t.arff").write_text(f"@relation r\n@attribute x {{z,m,a}}\n@attribute y {{yes,no}}\n@data\n{rows}")
    tree = hornbeam("fit t.arff --algorithm c45 --cv 0 --out m").out
    assert tree.index("x = z") < tree.index("x = m") < tree.index("x = a")
    frame = read_table("t.arff")
    assert hornbeam("predict m t.arff").predictions == frame["y"].to_list()
    assert C45Classifier().fit(frame.drop("y"), frame["y"]).model_.schema.columns[0].levels == ("z", "m", "a")


def test_sparse_arff(read):
    text = "@relation r\n@attribute a numeric\n@attribute b {x,y}\n@data\n{0 1.5}\n{1 y}\n"
    assert read(text).rows() == [(1.5, "x"), (0, "y")]


@pytest.mark.parametrize(
    "save", [str.encode, lambda text: text.encode("utf-16"), lambda text: gzip.compress(text.encode())]
)
def test_json_lines(read, save):
    assert read(save(JSON_LINES)).to_dict(as_series=False) == {
        "age": [30, 41],
        "income": [1.234, None],
        "zip": ["10115", "20095"],
        "joined": [date(2025, 3, 9), None],
        "home.city": ["北京", "Graz"],
        "ok": [True, False],
    }


def test_json_lines_as_python_writes_it(read):
    rows = [{"x": 1.5, "s": 'a "NaN" b'}, {"x": float("nan"), "s": "NaN"}, {"x": -float("inf"), "s": "c"}]
    text = "# exported today\n" + "\n".join(map(json.dumps, rows))
    assert read(text).rows() == [(1.5, 'a "NaN" b'), (None, "NaN"), (-float("inf"), "c")]


def test_a_field_that_appears_late_in_json_lines(read):
    assert read('{"a": 1}\n' * 500 + '{"a": 1.5, "b": "x"}\n').row(-1) == (1.5, "x")


@pytest.mark.parametrize(
    "content",
    [
        samples.spss,
        lambda: samples.spss(compress=True),
        lambda: samples.spss(row_compress=True),
        samples.stata,
        lambda: samples.stata(version=13),
    ],
)
def test_value_labels_and_declared_missing_values(read, content):
    assert read(content()).to_dict(as_series=False) == {
        "sex": ["female", "male", "female", "male", "male", "female"],
        "school": ["本科", "高中", "大专", None, "本科", "高中"],
        "age": [30, 90, 41, None, 25, 67],
        "town": ["北京", "Graz", None, "Graz", "北京", "Graz"],
        "born": SURVEY["born"].tolist(),
        "left": ["yes", "no", "no", "yes", "yes", "no"],
    }


def test_an_old_stata_file_does_not_declare_its_encoding(read):
    towns = ["北京", "上海", "广州"]
    stand_ins = pd.DataFrame({"town": ["AAAA", "BBBB", "CCCC"]})
    content = samples.written(pyreadstat.write_dta, stand_ins, version=12)
    for stand_in, town in zip(stand_ins["town"], towns, strict=True):
        content = content.replace(stand_in.encode(), town.encode("gbk"))
    with pytest.warns(HornbeamWarning, match="GB18030"):
        assert read(content)["town"].to_list() == towns
    assert read(content, encoding="gbk")["town"].to_list() == towns


def test_an_ordinal_variable_of_spss_is_ordered(read):
    columns = columns_of(read(samples.spss()))
    assert (columns["school"].kind, columns["school"].levels) == (Kind.ORDERED, ("高中", "大专", "本科"))
    assert (columns["sex"].kind, columns["sex"].levels) == (Kind.CATEGORY, ("male", "female"))


def test_two_codes_with_one_label_stay_apart(read):
    labels = {"x": {1: "other", 2: "other", 3: "red"}}
    content = samples.written(pyreadstat.write_sav, pd.DataFrame({"x": [1, 2, 3]}), variable_value_labels=labels)
    assert read(content)["x"].to_list() == ["other (1)", "other (2)", "red"]


@pytest.mark.parametrize("write", [samples.spss, samples.stata])
def test_new_rows_get_labels_only_where_training_did(hornbeam, write):
    Path("t").write_bytes(write())
    Path("u").write_bytes(write(SURVEY.assign(age=90, sex=[2, 1, 5, 6, 7, 8])))
    hornbeam("fit t --algorithm cart --set prune=none --cv 0 --out m")
    rows = [line.split(",")[:3] for line in hornbeam("predict m u --keep").predictions]
    assert rows[1:3] == [["male", "高中", "90"], ["5", "大专", "90"]]


@pytest.mark.parametrize("version", [5, 8])
def test_sas_transport(read, version):
    frame = read(samples.sas_transport(file_format_version=version))
    assert frame.row(3) == (1, 9, None, "Graz", date(1995, 3, 4), 1)


def test_sas_labels_come_from_a_catalog_beside_the_file(tmp_path, monkeypatch):
    """No free program writes a catalog, so its reader is replaced."""
    catalog = SimpleNamespace(value_labels={"SEXF": {1.0: "male", 2.0: "female"}})
    monkeypatch.setattr(pyreadstat, "read_sas7bcat", lambda path, **options: (None, catalog))
    (tmp_path / "t.xpt").write_bytes(samples.sas_transport(variable_format={"sex": "SEXF6."}))
    assert read_table(tmp_path / "t.xpt")["sex"][0] == 2
    (tmp_path / "formats.sas7bcat").touch()
    assert read_table(tmp_path / "t.xpt")["sex"][0] == "female"


@pytest.mark.parametrize("name", FILES)
def test_the_command_and_python_agree(hornbeam, name):
    Path("t").write_bytes(FILES[name]())
    hornbeam("fit t --task classification --algorithm cart --set prune=none --cv 0 --out m")
    frame = read_table("t")
    X, y = frame[:, :-1], frame[:, -1]
    expected = list(map(str, y))
    assert hornbeam("predict m t").predictions == list(map(str, load("m").predict(X))) == expected
    assert list(map(str, DecisionTreeClassifier().fit(X, y).predict(X))) == expected


@pytest.mark.parametrize("name", FILES)
def test_a_truncated_file_is_refused_by_its_format(read, name):
    content = FILES[name]()
    with pytest.raises(InputError, match=f"damaged or truncated {name}"):
        read(content[:-30])


def test_damage_that_crashes_the_reader_of_spss(read):
    content = bytearray(samples.spss())
    content[214] = 255  # in the second variable's type
    with pytest.raises(InputError, match="damaged or truncated SPSS file"):
        read(bytes(content))


def test_a_percent_sign_in_a_bad_line_of_arff(read):
    with pytest.raises(InputError, match=r"ARFF file.*line 18"):
        read(ARFF + "5%s,%\n")


def test_a_damaged_sas_data_set(read):
    with pytest.raises(InputError, match="damaged or truncated SAS file"):
        read(bytes(12) + b"\xc2\xea\x81\x60" + bytes(2000))


@pytest.mark.parametrize(
    ("name", "module", "extra"),
    [("ARFF", "arff", "arff"), *((name, "pyreadstat", "stats") for name in ("SPSS", "Stata", "SAS"))],
)
def test_a_missing_extra_is_named(read, monkeypatch, name, module, extra):
    content = FILES[name]()
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(InputError, match=rf"{name}.*pip install 'hornbeam\[{extra}\]'"):
        read(content)
