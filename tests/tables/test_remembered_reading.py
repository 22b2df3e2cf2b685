"""A model reads new rows as its training file was read, whichever way either arrives."""

import pickle
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.model_selection import train_test_split
from xlsxwriter import Workbook

import hornbeam as library
from hornbeam import DecisionTreeClassifier, load, read_table, save
from hornbeam.data.schema import Kind
from hornbeam.errors import HornbeamWarning, InputError, SettingError

pytestmark = pytest.mark.filterwarnings("ignore::hornbeam.errors.HornbeamWarning")

FIT = "fit t.csv --algorithm cart --set prune=none --cv 0 --out m"
# Missing goes with the high values, so -999 read as a number gets the wrong answer.
WITH_STAND_IN = "x,y\n" + "1,low\n2,low\n8,high\n9,high\n-999,high\n" * 4


def first_column(path="m"):
    return load(path).model_.schema.columns[0]


@pytest.mark.parametrize(
    "features",
    [
        lambda frame: frame.drop("y"),
        lambda frame: frame[["x"]],
        lambda frame: frame.filter(pl.col("y") != "").select("x"),
        lambda frame: frame.to_pandas().drop(columns="y"),
        lambda frame: pickle.loads(pickle.dumps(frame)).drop("y"),
        lambda frame: frame[:5].vstack(frame[5:]).drop("y"),
        lambda frame: frame[:, :-1],
        lambda frame: frame.rename({"y": "z"}).cast({"x": pl.Float64}).with_row_index().select("x"),
    ],
)
def test_a_model_remembers_the_stand_in_that_read_table_was_given(hornbeam, features):
    Path("t.csv").write_text(WITH_STAND_IN)
    frame = read_table("t.csv", na="-999")
    model = DecisionTreeClassifier().fit(features(frame), frame["y"])
    save(model, "m")
    assert hornbeam("predict m u.csv", u="x\n-999\n-999.0\n-998\n").predictions == ["high", "high", "low"]
    assert load("m").predict(pd.DataFrame({"x": [-999, -998]})).tolist() == ["high", "low"]


def test_the_stand_in_is_remembered_through_a_split_and_through_fit(hornbeam):
    Path("t.csv").write_text(WITH_STAND_IN)
    frame = read_table("t.csv", na="-999")
    X, _, y, _ = train_test_split(frame.drop("y"), frame["y"], random_state=0)
    fitted = library.fit(frame, algorithm="cart", prune=None, cv=0)
    for model in (DecisionTreeClassifier().fit(X, y), fitted.model):
        assert model.predict(pl.DataFrame({"x": [-999, -998]})).tolist() == ["high", "low"]


def test_a_stand_in_that_the_user_puts_back_is_a_value(read):
    frame = read(WITH_STAND_IN, na="-999").fill_null(-999)
    assert DecisionTreeClassifier().fit(frame.drop("y"), frame["y"]).model_.schema.columns[0].missing == ()


def test_a_model_remembers_the_sheet_that_read_table_was_given(hornbeam):
    with Workbook("t.xlsx") as book:
        for name, values in {"old": [9, 1], "new": [1, 9]}.items():
            pl.DataFrame({"x": values, "y": ["low", "high"]}).write_excel(book, name)
    frame = read_table("t.xlsx", sheet="new")
    save(DecisionTreeClassifier().fit(frame.drop("y"), frame["y"]), "m")
    assert hornbeam("predict m t.xlsx").predictions == ["low", "high"]


def test_a_model_remembers_the_date_order_that_read_table_was_given(hornbeam):
    Path("t.csv").write_text("day,y\n01/02/2025,a\n01/11/2025,b\n")
    frame = read_table("t.csv", date_order="dmy")
    save(DecisionTreeClassifier().fit(frame.drop("y"), frame["y"]), "m")
    assert hornbeam("predict m u.csv", u="day\n12/01/2025\n").predictions == ["a"]


@pytest.mark.parametrize("level", ["NA", "None", "null", "N/A"])
@pytest.mark.parametrize("options", [{}, {"dtype": "category"}, {"dtype": object}, {"dtype_backend": "pyarrow"}])
def test_a_level_that_pandas_reads_as_nan(hornbeam, level, options):
    hornbeam(FIT, t="region,y\n" + f"{level},a\nEU,b\nEU,b\nAS,b\n" * 10)
    expected = hornbeam("predict m t.csv").predictions
    frame = pd.read_csv("t.csv", **options)
    with warnings.catch_warnings(action="error"):
        assert load("m").predict(frame).tolist() == expected
        assert load("m").predict(frame[:1]).tolist() == ["a"]
    assert library.fit("t.csv", test=frame, algorithm="cart", prune=None).scores.accuracy == 1


def test_a_row_alone_whose_level_pandas_reads_as_nan(hornbeam):
    hornbeam(FIT, t="region,n,y\n" + "NA,1,a\nEU,1,b\nEU,1,b\n" * 3, u="region,n\nNA,1\n", v="region,n\n,1\n")
    assert load("m").predict(pd.read_csv("u.csv")).tolist() == ["a"]
    assert hornbeam("predict m v.csv").predictions == load("m").predict(read_table("v.csv")).tolist() == ["b"]


@pytest.mark.parametrize("other", ["", "None"])
def test_nan_that_may_mean_two_things_gets_a_warning(hornbeam, other):
    hornbeam(FIT, t="region,y\n" + f"NA,a\nEU,b\n{other},c\n" * 5)
    with pytest.warns(HornbeamWarning, match="'region'.*keep_default_na"):
        load("m").predict(pd.read_csv("t.csv"))


def test_several_spellings_of_a_level_are_one_level(hornbeam):
    text = "town,y\n" + "Graz,a\nGraz,a\nGRAZ,a\nＧｒａｚ,a\nLinz,b\nlinz ,b\nLinz,b\n" * 2
    assert "'GRAZ'" in hornbeam(FIT, t=text).err
    assert first_column().levels == ("Graz", "Linz")
    assert set(first_column().variants) == {"GRAZ", "Ｇｒａｚ", "linz"}
    assert set(read_table("t.csv")["town"]) == {"Graz", "Linz"}
    assert load("m").predict(pd.read_csv("t.csv")).tolist() == read_table("t.csv")["y"].to_list()


@pytest.mark.parametrize(
    ("cells", "levels"),
    [
        ("A a Aa aa AA", "A a Aa aa AA"),
        ("Yes Yes yes No No NO", "Yes No"),
        ("Straße Straße STRASSE", "Straße"),
        ("A A Ａ B", "A B"),
    ],
)
def test_short_codes_stay_apart(read, cells, levels):
    assert set(read("c,n\n" + "".join(f"{cell},1\n" for cell in cells.split()))["c"]) == set(levels.split())


def test_several_spellings_of_a_class_are_one_class(hornbeam):
    hornbeam(FIT, t="x,y\n1,good\n2,good\n3,Good\n7,bad\n8,bad\n9,BAD\n")
    assert load("m").classes_.tolist() == ["bad", "good"]
    assert hornbeam("evaluate m t.csv --json").json["accuracy"] == 1


SCHOOLS = ["高中", "大专", "本科"]
BY_SCHOOL = "学历,y\n" + "本科,b\n高中,a\n大专,a\n" * 3


def test_read_table_orders_a_column(read):
    assert read(BY_SCHOOL, ordered={"学历": SCHOOLS})["学历"].dtype == pl.Enum(SCHOOLS)
    assert read("grade,y\n10,a\n?,a\n02,b\n", ordered={"grade": ["10", "02"]})["grade"].to_list() == ["10", None, "02"]


@pytest.mark.parametrize(
    ("ordered", "error", "message"),
    [
        ({"学历": SCHOOLS[:2]}, InputError, "'本科' in row 2, which its order does not list"),
        ({"学历": [*SCHOOLS, "高中"]}, SettingError, "each once"),
        ({"学历": "高中"}, SettingError, "two or more"),
        ({"学位": SCHOOLS}, SettingError, "not a column"),
    ],
)
def test_an_order_that_does_not_fit_is_refused(read, ordered, error, message):
    with pytest.raises(error, match=message):
        read(BY_SCHOOL, ordered=ordered)


@pytest.mark.parametrize("order", ["学历=高中,大专,本科,硕士", "学历＝高中，大专，本科，硕士"])
def test_the_model_keeps_an_order(hornbeam, order):
    hornbeam(f"{FIT} --ordered {order}", t=BY_SCHOOL)
    assert (first_column().kind, first_column().levels) == (Kind.ORDERED, (*SCHOOLS, "硕士"))
    assert hornbeam("predict m u.csv", u="学历\n硕士\n高中\n").predictions == ["b", "a"]


def test_fit_orders_a_column_of_a_file_or_a_frame(hornbeam):
    Path("t.csv").write_text(BY_SCHOOL, "utf-8")
    for data in ("t.csv", pd.read_csv("t.csv"), pd.read_csv("t.csv", dtype="category")):
        column = library.fit(data, ordered={"学历": SCHOOLS}, cv=0).model.model_.schema.columns[0]
        assert (column.kind, list(column.levels)) == (Kind.ORDERED, SCHOOLS)


@pytest.mark.parametrize(
    "options", ["--ordered y=a,b", "--ordered 学历=高中,大专,本科 --categorical 学历", "--ordered 学历"]
)
def test_an_order_that_would_have_no_effect_is_refused(hornbeam, options):
    assert "--ordered" in hornbeam(f"{FIT} {options}", t=BY_SCHOOL, status=1).err


@pytest.mark.parametrize(
    ("targets", "task"),
    [
        (np.arange(10) * 1300 + 30_000, "regression"),
        ([30_000, *np.arange(9) * 1300 + 30_000], "regression"),
        ([41, 52, 38, 66, 70], "regression"),
        (np.arange(10) % 5, "classification"),
        ([0, 0, 0, 0, 1], "classification"),
    ],
)
def test_numbers_that_do_not_repeat_are_no_classes(hornbeam, targets, task):
    text = "x,salary\n" + "".join(f"{row / 7},{target}\n" for row, target in enumerate(targets))
    assert f"Task: {task}" in hornbeam("fit t.csv --cv 0", t=text).err
    assert hasattr(library.fit(pd.read_csv("t.csv"), cv=0).model, "classes_") == (task == "classification")


BIG = 2**53


@pytest.mark.parametrize(
    "text",
    [
        f"x,y\n{BIG + 1},a\n{BIG},b\n0.5,c\n",
        "x,y\n" + "".join(f"{row}.25,c\n" for row in range(200)) + f"{BIG + 1},a\n{BIG},b\n",
        f'x,y\n"{BIG + 1:,}",a\n"{BIG:,}",b\n0.5,c\n',
        f'{{"x": {BIG + 1}, "y": 1}}\n{{"x": {BIG}, "y": 2}}\n{{"x": 0.5, "y": 1}}\n',
        f"@relation r\n@attribute x real\n@attribute y {{a,b}}\n@data\n{BIG + 1},a\n{BIG},b\n0.5,a\n",
    ],
    ids=["short", "long", "grouped", "json", "arff"],
)
def test_large_integers_among_fractions_are_not_merged(hornbeam, read, text):
    with pytest.raises(InputError, match="too close to be told apart"):
        read(text)
    assert "too close to be told apart" in hornbeam(FIT, t=text, status=1).err
