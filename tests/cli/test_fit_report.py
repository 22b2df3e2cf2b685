from pathlib import Path

import pytest

TABLE = "x,y\n" + "".join(f"{x + 0.5},{'ab'[x >= 20 or x % 7 == 0]}\n" for x in range(40))


@pytest.mark.parametrize("options", ["", "--test u.csv", "--algorithm forest --set n_estimators=5", "--algorithm c45"])
def test_the_report_has_the_scores_that_fit_prints(hornbeam, options):
    printed = hornbeam(f"fit t.csv --json --report r.html {options}", t=TABLE, u="x,y\n3,a\n30,b\n31,c\n").json
    page = Path("r.html").read_text(encoding="utf-8")
    assert f"Scores from {printed['scores_from']}." in page.replace("&#39;", "'")
    assert f"<dd>{printed['scores']['f1']:.4f}</dd>" in page
    assert ("is shuffled" in page) == ("--test" in options or "forest" in options)


def test_without_scores_the_report_has_none(hornbeam):
    hornbeam("fit t.csv --cv 0 --report r.html", t=TABLE)
    assert "This report has no scores" in Path("r.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("options", ["--report t.csv", "--report m --out ./m", "--report nowhere/r.html"])
def test_the_report_replaces_no_other_file_of_the_command(hornbeam, options):
    hornbeam(f"fit t.csv {options}", t=TABLE, status=1)
    assert [path.read_text() for path in Path().iterdir()] == [TABLE]
