import re
import shlex
from pathlib import Path

from hornbeam.cli.main import run

PAGE = Path(__file__).parents[2] / "docs" / "quick-start.zh.md"


def test_the_chinese_quick_start_runs_from_top_to_bottom(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for kind, block in re.findall(r"^```(\w+)\n(.*?)^```", PAGE.read_text("utf-8"), re.DOTALL | re.MULTILINE):
        if kind == "python":
            exec(block, {})
        for command in re.findall(r"^\$ hornbeam (.*)", block, re.MULTILINE):
            assert run(shlex.split(command)) == 0, command
    assert {"报告.html", "分群.xlsx", "决策树.png", "预测.csv"} <= {path.name for path in tmp_path.iterdir()}
    printed = capsys.readouterr().out
    assert all(term in printed for term in ("坏样本率", "提升度", "信息增益", "基尼指数"))
    assert not re.search("[a-z]{2,} [a-z]{2,}", printed)
