import json
from pathlib import Path
from typing import NamedTuple

import pytest

from hornbeam.cli.main import run


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def predictions(self):
        return self.out.splitlines()[1:]


@pytest.fixture
def hornbeam(tmp_path, monkeypatch, capsys):
    """Runs a command line in an empty folder. Keywords are CSV files to write first: t="..." is t.csv."""
    monkeypatch.chdir(tmp_path)

    def hornbeam(line, *more, status=0, **files):
        for name, text in files.items():
            Path(f"{name}.csv").write_text(text, encoding="utf-8")
        outcome = Outcome(run([*line.split(), *map(str, more)]), *capsys.readouterr())
        assert outcome.status == status, outcome.err
        return outcome

    return hornbeam
