"""The docs' examples are run, and their output is what the program prints."""

import re
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[2] / "docs"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(encoding="utf-8"), re.DOTALL)


@pytest.fixture
def weather(hornbeam):
    Path("weather.csv").write_text(blocks("worked-example.md", "csv")[0])


def test_the_worked_example(hornbeam, weather, capsys):
    Path("melons.csv").write_text(blocks("worked-example.md", "csv")[1], encoding="utf-8")
    exec(*blocks("worked-example.md", "python"), {})
    assert capsys.readouterr().out.startswith(str([3 / 7, 5 / 7, 5 / 7]))
    sessions = blocks("worked-example.md", "console")
    assert len(sessions) == 9
    for session in sessions:
        line, _, printed = session.partition("\n")
        assert hornbeam(line.removeprefix("$ hornbeam ")).out.strip() == printed.strip()
    assert hornbeam("fit weather.csv --algorithm cart --json").json["leaves"] == 1


def test_the_examples_of_explaining(weather):
    names = {}
    exec("\n".join(blocks("explaining.md", "python")), names)
    assert names["fields"]["prediction"] == "no" and names["edges"].tolist() == [6.5]
    assert (names["bits"], names["impurity"]) == pytest.approx((0.9403, 0.4592), abs=5e-5)
    assert names["probabilities"] == pytest.approx(names["forest"].predict_proba(names["X"]))
