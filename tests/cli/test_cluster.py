import socket
from pathlib import Path

import polars as pl
import pytest

from tests.partitioned import few_valued

FRAME = few_valued().drop(columns=["amount", "blank", "size"])
FRAME.insert(0, "id", range(1, len(FRAME) + 1))
FRAME = FRAME[[*FRAME.columns.drop("label"), "label"]]
FRAME.loc[1000:1002, "label"] = None


@pytest.fixture(scope="module")
def address():
    pytest.importorskip("distributed")
    from hornbeam.distributed.connecting import local_client

    with local_client(n_workers=2) as client:
        yield client.scheduler.address


@pytest.fixture
def on_cluster(hornbeam, address):
    """Runs a command on the cluster, beside parts/*.parquet and the same rows in whole.parquet."""
    Path("parts").mkdir()
    for number, (start, end) in zip((1, 2, 10, 11), [(0, 900), (900, 2000), (0, 0), (2000, 3000)], strict=True):
        FRAME[start:end].to_parquet(f"parts/{number}.parquet")
    FRAME.to_parquet("whole.parquet")
    return lambda line, *more, **options: hornbeam(line, *more, "--cluster", address, **options)


@pytest.mark.parametrize(
    "options", ["--weight weight", "--target price --ignore weight", "--target count --task regression"]
)
def test_fit_gives_the_tree_and_test_scores_of_one_file(hornbeam, on_cluster, options):
    options += " --algorithm cart --set max_depth=4 --set prune=none --test whole.parquet"
    found, expected = on_cluster(f"fit parts/*.parquet {options}"), hornbeam(f"fit whole.parquet {options}")
    # A cluster does not set the test rows beside the segments.
    assert found.out.split("Segments by")[0] == expected.out.split("Segments by")[0]
    assert found.out.split("Scores from")[1] == expected.out.split("Scores from")[1]
    assert "row or ID numbers): id" in found.err


def test_by_default_a_cart_tree_is_pruned_and_scored_on_other_rows(on_cluster):
    found = on_cluster("fit parts --ignore weight --json").json
    assert (found["algorithm"], found["settings"]["prune"]) == ("cart", "validation")
    assert (found["rows"], found["rows_without_target"]) == (2997, 3)
    assert "held out" in found["scores_from"]
    unpruned = on_cluster("fit parts --set prune=none --cv 2 --json").json["scores"]
    assert unpruned["n_rows"] == 2997
    assert 0.55 < unpruned["accuracy"] < found["scores"]["accuracy"] < 0.8
    forest = on_cluster("fit parts --algorithm forest --set n_estimators=2 --cv 0 --json").json
    assert (forest["trees"], forest["scores"]) == (2, None)


def test_predict_and_evaluate_agree_with_one_file(hornbeam, on_cluster):
    hornbeam("fit whole.parquet --algorithm cart --set max_depth=5 --cv 0 --out m")
    options = "--proba --keep-column id --keep-column city"
    expected = hornbeam(f"predict m whole.parquet {options}").out
    assert on_cluster(f"predict m parts/*.parquet {options}").out == expected
    for name in ("p.parquet", "p.csv.gz"):
        assert "3,000 predictions" in on_cluster(f"predict m parts {options} --out {name}").err
    assert pl.read_parquet("p.parquet").write_csv() == pl.read_csv("p.csv.gz").write_csv() == expected
    assert on_cluster("predict m parts").out == hornbeam("predict m whole.parquet").out
    options = "--weight weight --positive low --beta 3"
    found, expected = on_cluster(f"evaluate m parts {options}"), hornbeam(f"evaluate m whole.parquet {options}")
    assert found.out.splitlines()[1:] == expected.out.split("\nPopulation stability")[0].splitlines()[1:]


@pytest.mark.parametrize("data", ["hive", "hive/**/*.parquet"])
def test_the_columns_in_the_names_of_folders_are_read(hornbeam, on_cluster, data):
    rows = pl.DataFrame({"region": ["a b", "c/d", None] * 40, "year": [2024] * 60 + [2025] * 60, "x": [1.5, 2.5] * 60})
    rows = rows.with_columns(y=(pl.col("region").fill_null("") == "c/d") & (pl.col("year") == 2025))
    rows.write_parquet("one.parquet")
    rows.to_pandas().to_parquet("hive", partition_cols=["region", "year"])
    Path("hive/_temporary").mkdir()
    Path("hive/_temporary/cut.parquet").touch()
    options = "--algorithm cart --set prune=none --cv 0 --json --out m"
    expected = hornbeam(f"fit one.parquet {options}").json
    found = on_cluster(f"fit {data} {options}").json
    assert (found["tree"], found["columns"]) == (expected["tree"], expected["columns"])
    assert on_cluster(f"evaluate m {data} --json").json["accuracy"] == 1


def test_labels_of_another_type_are_matched(hornbeam, on_cluster):
    hornbeam("fit t.csv --algorithm cart --set prune=none --cv 0 --out m", t="x,y\n1,01\n2,01\n3,02\n4,02\n")
    pl.DataFrame({"x": [1, 4, 4], "y": [1, 2, 7]}).write_parquet("new.parquet")
    found, expected = on_cluster("evaluate m new.parquet --json"), hornbeam("evaluate m new.parquet --json")
    assert found.json["accuracy"] == expected.json["accuracy"]


def test_tune_gives_the_same_results(hornbeam, on_cluster):
    line = "tune whole.parquet --algorithm cart --grid max_depth=2,4 --cv 3 --json"
    assert on_cluster(line).json == hornbeam(line).json


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("fit parts --algorithm c45", "--algorithm c45"),
        ("fit parts --algorithm auto", "--algorithm auto"),
        ("fit parts --set prune=cv", "prune='cv'"),
        ("fit parts --group city", "--group"),
        ("fit parts --report r.html", "--report"),
        ("fit parts --encoding gbk", "--encoding"),
        ("fit parts --out parts/2.parquet", "also an input"),
        ("fit parts --target lable", "Did you mean 'label'"),
        ("fit nothing/*.parquet", "no such Parquet files"),
        ("fit t.csv", "only whole Parquet files"),
        ("fit *.parquet", "does not have the columns"),
    ],
)
def test_refusals(on_cluster, line, words):
    FRAME[["id", "label"]].to_parquet("narrow.parquet")
    assert words in on_cluster(line, status=1, t="x,y\n1,2\n").err


@pytest.mark.parametrize("is_silent", [False, True])
def test_an_address_that_does_not_answer(hornbeam, monkeypatch, is_silent):
    pytest.importorskip("distributed")
    monkeypatch.setattr("hornbeam.distributed.connecting._SECONDS_TO_ANSWER", 1)
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        if is_silent:
            port.listen()
        outcome = hornbeam(f"fit parts --cluster tcp://127.0.0.1:{port.getsockname()[1]}", status=1)
    assert outcome.err.startswith("Error: No Dask scheduler answered")


def test_a_missing_extra_names_its_install_command(hornbeam, monkeypatch):
    monkeypatch.setattr("hornbeam.distributed.connecting.find_spec", lambda name: None)
    assert 'pip install ".[dask]"' in hornbeam("fit parts --cluster local", status=1).err


def test_a_local_cluster_listens_only_on_loopback(address):
    import psutil

    processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
    listening = [
        each.laddr.ip for process in processes for each in process.net_connections() if each.status == "LISTEN"
    ]
    # A Java program of another test writes the same address in its IPv6 form.
    assert {ip.removeprefix("::ffff:") for ip in listening} == {"127.0.0.1"}
