import inspect
import subprocess
import sys
from pathlib import Path
from pkgutil import resolve_name

import pandas as pd
import pytest

from hornbeam import DecisionTreeClassifier, export_rules, export_text
from hornbeam.errors import SettingError
from hornbeam.workflow.saved_model.exporting import EXPORTERS, find_exporter


@pytest.mark.parametrize("exporter", EXPORTERS.values(), ids=EXPORTERS)
def test_each_row_matches_its_function(exporter):
    parameters = inspect.signature(resolve_name(exporter.function)).parameters
    assert {option.name for option in exporter.options} | set(exporter.screen_options) <= set(parameters)
    assert find_exporter(None, Path(f"model{exporter.suffix.upper()}")) is exporter
    assert find_exporter(exporter.name, Path("model.txt")) is exporter


def test_options_are_parsed_and_those_of_another_format_are_refused():
    assert EXPORTERS["sql"].arguments({"table": "sales.orders"}) == {"table": ["sales", "orders"]}
    with pytest.raises(SettingError, match="--missing-text applies only to --to onnx"):
        EXPORTERS["sql"].arguments({"missing_text": "?"})
    with pytest.raises(SettingError, match="--to rules, sql"):
        find_exporter(None, Path("model.bin"))


def test_the_table_imports_no_exporter():
    program = "import sys, hornbeam.workflow.saved_model.exporting; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0


def test_long_level_lists_are_short_on_screen_and_whole_in_files():
    towns = [f"town{number:03}" for number in range(100)]
    model = DecisionTreeClassifier().fit(pd.DataFrame({"town": towns * 10}), ([0] * 40 + [1] * 60) * 10)
    assert "town007, ... 32 more}" in EXPORTERS["rules"].export(model, {}, on_screen=True).decode()
    assert EXPORTERS["rules"].export(model, {}).decode() == export_rules(model)
    short = export_text(model, max_levels=2)
    assert "town in {town000, town001, ... 38 more}" in short
    assert "town039" not in short
    assert all(town in export_text(model) for town in towns[:40])
