from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from python_calamine import CalamineWorkbook

from hornbeam import DecisionTreeClassifier, DecisionTreeRegressor, load, read_table, save

FIT = "fit t.csv --set prune=none --cv 0 --out m"


def labelled(*labels):
    return "x,y\n" + "".join(f"{x}.5,{label}\n" for x, label in enumerate(labels))


@pytest.mark.parametrize(
    "labels",
    ["01 1 001", "1.0 2.0", "1.00 2.00", "TRUE FALSE", "True False", "NA None EU", "+ -", "-1 1 10", "1e3 5", "是 否"],
)
def test_labels_come_back_as_written(hornbeam, labels):
    hornbeam(FIT, t=labelled(*labels.split()))
    assert hornbeam("predict m t.csv").predictions == labels.split()
    assert [str(label) for label in load("m").predict(read_table("t.csv"))] == labels.split()
    assert hornbeam("evaluate m t.csv --json --positive", labels.split()[0]).json["accuracy"] == 1


def test_two_spellings_of_one_label(hornbeam):
    hornbeam(FIT, t=labelled("1", "1", "1.0", "0", "NA"))
    assert load("m").classes_.tolist() == [0, 1]
    assert hornbeam("evaluate m u.csv --json", u=labelled("1.0", "1", "1", "0.0")).json["accuracy"] == 1
    hornbeam(FIT, t=labelled("1", "2", "2", "U"))
    assert hornbeam("evaluate m u.csv --json", u=labelled("1.0", "2.0")).json["accuracy"] == 1


def test_columns_are_read_as_in_training(hornbeam):
    hornbeam(FIT, t="Code,city,y\n01,Köln,a\n10,Köln,b\n10,Bonn,c\n")
    outcome = hornbeam("predict m u.csv", u="extra,CITY , code\n1, ko\u0308ln,10\n2,BONN,10.0\n3,Ulm,01\n")
    assert outcome.predictions == ["b", "c", "a"] and "city (1 row)" in outcome.err
    assert "'u.csv' lacks the column 'city'" in hornbeam("predict m u.csv", u="Code,town\n1,a\n", status=1).err


def test_files_without_names_go_by_position(hornbeam):
    hornbeam(f"{FIT} --no-header", t="5,1,a\n5,2,b\n")
    assert hornbeam("predict m u.csv --no-header", u=",2\n,1\n").predictions == ["b", "a"]
    assert hornbeam("evaluate m t.csv --no-header --json").json["accuracy"] == 1
    assert load("m").predict(pd.read_csv("u.csv", header=None)).tolist() == ["b", "a"]
    save(DecisionTreeClassifier().fit(np.array([[5, 1], [5, 2]]), ["a", "b"]), "m")
    assert hornbeam("predict m u.csv", u="p,q\n5,2\n").predictions == ["b"]
    assert hornbeam("evaluate m t.csv --no-header --json").json["accuracy"] == 1
    assert "by position" in hornbeam("predict m u.csv", u="p\n5\n", status=1).err


def test_keeping_the_input(hornbeam):
    hornbeam(FIT, t=labelled("a", "b"))
    kept = hornbeam("predict m u.csv --keep --proba", u="id,x,prediction\n007,1.50,old\n").out
    assert kept == "id,x,prediction_input,prediction,proba_a,proba_b\n007,1.50,old,b,0.0,1.0\n"
    assert hornbeam("predict m u.csv --keep-column ID").out == "id,prediction\n007,b\n"


def test_formulas_stay_text_and_negative_numbers_stay_numbers(hornbeam):
    hornbeam(FIT, t=labelled("=1+1", "-2+3", "@SUM(A1)", "-5"))
    assert hornbeam("predict m t.csv").predictions == ["'=1+1", "'-2+3", "'@SUM(A1)", "-5"]
    assert hornbeam("predict m t.csv --verbatim").predictions[0] == "=1+1"
    hornbeam("predict m u.csv --keep --out o.tsv", u="=x,x,code\n-1e-3,-0.5,007\n")
    assert Path("o.tsv").read_text() == "'=x\tx\tcode\tprediction\n-1e-3\t-0.5\t007\t'=1+1\n"
    hornbeam("predict m u.csv --keep --out o.xlsx")
    assert CalamineWorkbook.from_path("o.xlsx").get_sheet_by_index(0, load_merged_cells=False).to_python()[1] == [
        -0.001,
        -0.5,
        "007",
        "=1+1",
    ]
    hornbeam("predict m u.csv --out o.parquet")
    assert pl.read_parquet("o.parquet").item() == "=1+1"
    hornbeam(FIT, t=labelled(-0.5, 2))
    hornbeam("predict m t.csv --out o.csv.gz")
    assert read_table("o.csv.gz")["prediction"].to_list() == [-0.5, 2]


def test_no_output_replaces_an_input(hornbeam):
    hornbeam(FIT, t=labelled("a", "b"))
    Path("link.csv").symlink_to("t.csv")
    for out in ("m", "./t.csv", "link.csv"):
        assert "also an input" in hornbeam(f"predict m t.csv --out {out}", status=1).err


def test_a_bad_model_file_is_refused(hornbeam):
    hornbeam(FIT, t=labelled("a", "b"))
    whole = Path("m").read_bytes()
    damaged = {
        "truncated": whole[:-5],
        "checksum": whole[:-9] + b"x" + whole[-8:],
        "Upgrade": whole[:12] + b"\x09" + whole[13:],
    }
    for message, content in damaged.items():
        Path("bad").write_bytes(content)
        assert message in hornbeam("predict bad t.csv", status=1).err
    assert "not a hornbeam model" in hornbeam("predict t.csv m", status=1).err


@pytest.fixture
def messy(hornbeam):
    random = np.random.default_rng(0)
    days = pd.Timestamp("2025-01-01") + pd.to_timedelta(random.integers(0, 300, 200), "D")
    columns = {
        "id": range(200),
        "amount": [f"{x:,.2f}" if x > 200 else "?" for x in random.uniform(0, 3000, 200)],
        "count": random.choice(["1", "2", "-999", "NA", ""], 200),
        "share": [f"{x}%" for x in random.integers(0, 100, 200)],
        "day": days.strftime("%d/%m/%Y"),
        "at": [f"{hour}:30" for hour in random.integers(0, 24, 200)],
        "member": random.choice(["TRUE", "FALSE", ""], 200),
        "code": random.choice(["01", "02", "10"], 200),
        "city": random.choice([" Bonn", "Ulm", "?", ""], 200),
        "y": random.normal(size=200).round(4),
    }
    pd.DataFrame(columns).to_csv("t.csv", index=False)


@pytest.mark.parametrize("options", [[], ["--na=-999", "--na=?"]])
def test_python_agrees_with_a_model_from_the_command_line(hornbeam, messy, options):
    hornbeam(FIT, *options)
    answers = [float(answer) for answer in hornbeam("predict m t.csv").predictions]
    assert answers == pytest.approx(read_table("t.csv")["y"].to_list())
    for frame in (read_table("t.csv"), pd.read_csv("t.csv"), pd.read_csv("t.csv", dtype=str)):
        assert load("m").predict(frame).tolist() == answers


@pytest.mark.parametrize("reader", [read_table, pd.read_csv])
def test_the_command_line_agrees_with_a_model_from_python(hornbeam, messy, reader):
    frame = reader("t.csv")
    model = DecisionTreeRegressor(categorical_features=["count"]).fit(frame[list(frame.columns[1:-1])], frame["y"])
    save(model, "m")
    assert [float(answer) for answer in hornbeam("predict m t.csv").predictions] == model.predict(frame).tolist()


def test_parquet_keeps_its_types(hornbeam):
    frame = pl.DataFrame(
        {
            "size": pl.Series(["S", "L", "M", "S"], dtype=pl.Enum(["S", "M", "L"])),
            "code": ["1", "2", "2", "3"],
            "price": pl.Series([1.5, None, 2.5, 1.0]).cast(pl.Decimal(5, 2)),
            "when": pl.datetime_range(
                pl.date(2025, 1, 1), pl.date(2025, 1, 4), "1d", time_zone="Asia/Tokyo", eager=True
            ),
            "y": [True, False, True, False],
        }
    )
    frame.write_parquet("t.parquet")
    fitted = hornbeam("fit t.parquet --json --set prune=none --out m").json
    assert list(fitted["columns"].values()) == ["ordered", "category", "number", "date"]
    frame.write_csv("t.csv")
    for name in ("t.parquet", "t.csv"):
        assert hornbeam(f"predict m {name}").predictions == ["True", "False", "True", "False"]
        assert hornbeam(f"evaluate m {name} --json").json["accuracy"] == 1


def test_a_long_file_of_whole_numbers(hornbeam):
    hornbeam(FIT, t="x,y\n1,a\n9,b\n")
    rows = "x,other\n" + "007,u\n2,u\n" * 100 + "NA,u\n8.5,u\n"
    assert hornbeam("predict m u.csv", u=rows).predictions == [
        *"ba" * 100,
        *hornbeam("predict m v.csv", v="x\n?\n8.5\n").predictions,
    ]


def test_probabilities_that_come_in_blocks_give_the_same_table(hornbeam, monkeypatch):
    hornbeam(FIT, t=labelled(*"abcabcabca"))
    expected = hornbeam("predict m t.csv --proba --keep").out
    monkeypatch.setattr("hornbeam.model.model._VALUES_AT_ONCE", 9)
    assert hornbeam("predict m t.csv --proba --keep").out == expected
    assert "10 predictions" in hornbeam("predict m t.csv --proba --keep --out o.csv").err
    hornbeam("predict m t.csv --proba --keep --out o.parquet")
    assert Path("o.csv").read_text() == pl.read_parquet("o.parquet").write_csv() == expected
