"""The manual's examples run, and its links lead somewhere."""

import re
import runpy
import shlex
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import hornbeam
from hornbeam.cli.main import run

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *sorted(ROOT.glob("docs/*.md"))]
# These are run where their output is checked too, or where there is a cluster.
RUN_ELSEWHERE = {"explaining.md", "worked-example.md", "dask.md", "README.md", "tutorial.md"}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


def pages_with(language):
    pages = [page for page in PAGES if page.name not in RUN_ELSEWHERE and blocks(page, language)]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


@pytest.fixture
def sales(tmp_path, monkeypatch):
    """The files that the examples name, in the working folder."""
    random = np.random.default_rng(0)
    spend, visits = random.gamma(2, 50, 1000).round(), random.poisson(4, 1000)
    table = pl.DataFrame(
        {
            "store": random.integers(1, 6, 1000),
            "region": random.choice(["north", "south", "east"], 1000),
            "joined": [date(2024, 1, 1) + timedelta(int(day)) for day in random.integers(0, 400, 1000)],
            "spend": spend,
            "visits": visits,
            "churned": np.where(spend / 40 + visits + random.normal(size=1000) < 5, "yes", "no"),
        }
    )
    monkeypatch.chdir(tmp_path)
    for name in ("sales", "new", "later"):
        table.write_csv(f"{name}.csv")
        table.write_excel(f"{name}.xlsx", worksheet="2025")
    return table


@pages_with("python")
def test_python_examples(page, sales):
    X, y = sales.select("spend", "visits").to_numpy(), sales["churned"].to_numpy()
    names = {
        "hornbeam": hornbeam,
        "X": X,
        "y": y,
        "X_train": X[:800],
        "y_train": y[:800],
        "X_test": X[800:],
        "y_test": y[800:],
    }
    names["model"] = hornbeam.DecisionTreeClassifier(max_depth=3).fit(X[:800], y[:800])
    for source in blocks(page, "python"):
        names |= {module: pytest.importorskip(module) for module in ("onnxruntime", "shap") if f"{module}." in source}
        exec(source, names)
    assert names["model"].score(names["X"], names["y"]) > 0.7


def failed_commands(page):
    commands = re.findall(r"^(?:\$ )?hornbeam (.*)", (ROOT / page).read_text(encoding="utf-8"), re.MULTILINE)
    assert commands
    return [command for command in commands if run(shlex.split(command))]


@pytest.mark.parametrize("page", ["docs/command-line.md", "docs/steering.md"])
def test_command_examples(page, sales):
    assert failed_commands(page) == []


@pytest.mark.parametrize("page", ["README.md", "docs/tutorial.md"])
def test_the_examples_on_loans(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(ROOT / "docs" / "loans.py"), run_name="__main__")
    assert failed_commands(page) == []
    exec("\n".join(blocks(ROOT / page, "python")), {})
    assert hornbeam.load("loans.hornbeam").get_n_leaves() == 8


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings], (
                anchor
            )
