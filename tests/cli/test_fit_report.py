from pathlib import Path

import pytest

from hornbeam import fit

TABLE = "x,y\n" + "".join(f"{x + 0.5},{'ab'[x >= 20 or x % 7 == 0]}\n" for x in range(40))


@pytest.mark.parametrize("options", ["", "--test u.csv", "--algorithm forest --set n_estimators=5", "--algorithm c45"])
def test_the_report_has_the_scores_that_fit_prints(hornbeam, options):
    printed = hornbeam(f"fit t.csv --json --report r.html {options}", t=TABLE, u="x,y\n3,a\n30,b\n31,c\n").json
    page = Path("r.html").read_text(encoding="utf-8")
    assert f"Scores from {printed['scores_from']}." in page.replace("&#39;", "'")
    assert f">{printed['scores']['roc_auc']:.4f}</dd>" in page
    assert ("is shuffled" in page) == ("--test" in options or "forest" in options)


def test_without_scores_the_report_has_none(hornbeam):
    hornbeam("fit t.csv --cv 0 --report r.html", t=TABLE)
    assert "This report has no scores" in Path("r.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("options", ["--report t.csv", "--report m --out ./m", "--report nowhere/r.html"])
def test_the_report_replaces_no_other_file_of_the_command(hornbeam, options):
    hornbeam(f"fit t.csv {options}", t=TABLE, status=1)
    assert [path.read_text() for path in Path().iterdir()] == [TABLE]


def test_the_warnings_stand_at_the_top(hornbeam):
    rows = [
        f"{row * 37 % 401 / 7},{row % 7},{row % 3},{int(row % 10 == 0)},{'ny'[row % 10 == 0]}\n" for row in range(400)
    ]
    hornbeam("fit t.csv --report r.html", t="a,b,c,calls,y\n" + "".join(rows * 2))
    top = Path("r.html").read_text(encoding="utf-8").partition("</header>")[0]
    assert "--ignore calls" in top and "400 of the 800 rows repeat" in top


def test_evaluate_puts_the_new_rows_beside_the_training_rows(hornbeam):
    hornbeam("fit t.csv --algorithm cart --out m", t=TABLE)
    printed = hornbeam("evaluate m u.csv --json --report r.html", u="x,y\n3,a\n30,b\n31,b\n").json
    page = Path("r.html").read_text(encoding="utf-8")
    assert "Training beside new rows" in page and f"stability index {printed['psi']:.3f}" in page
    for taken in ("m", "u.csv"):
        assert "also an input" in hornbeam(f"evaluate m u.csv --report {taken}", status=1).err


def test_a_result_is_reported_in_another_language_than_it_was_fitted_in(tmp_path):
    (tmp_path / "t.csv").write_text(TABLE)
    fit(tmp_path / "t.csv", algorithm="cart").write_report(tmp_path / "r.html", language="zh")
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert '<html lang="zh">' in page and "cross-validation" not in page
