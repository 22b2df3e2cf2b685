"""What a user asks of a fit, whether as options of the command or as keywords in Python."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from hornbeam.analysis.cutoffs import CutoffRule
from hornbeam.data.schema import Schema
from hornbeam.errors import SettingError
from hornbeam.tables.file_options import FileOptions
from hornbeam.workflow.files import Source, check_output, is_path


@dataclass(frozen=True)
class Roles:
    """What the columns of a training table are for. An entry of a list may hold several names, with commas."""

    target: str | None = None  # by default the last column
    task: str | None = None
    ignore: Sequence[str] = ()
    categorical: Sequence[str] = ()
    use: Sequence[str] = ()
    weight: str | None = None
    group: str | None = None
    time: str | None = None
    ordered: Mapping[str, Sequence[str]] = field(default_factory=dict)  # each column's levels, lowest first
    like: Schema | None = None  # a model's columns, which the table must have; any other without a role is ignored

    def __post_init__(self) -> None:
        if self.task not in (None, "classification", "regression"):
            raise SettingError(f"The task must be classification or regression, not {self.task!r}.")


@dataclass(frozen=True)
class Scoring:
    """Which scores to give."""

    positive: str | None = None  # the event class, as text
    beta: float | None = None


@dataclass(frozen=True)
class FitOptions:
    """Everything about a fit but its table. Outputs that cannot be written are refused before any work is done."""

    roles: Roles = field(default_factory=Roles)
    reading: FileOptions = field(default_factory=FileOptions)
    algorithm: str | None = None
    settings: Mapping[str, object] = field(default_factory=dict)
    cv: int | None = None  # None leaves the choice to the workflow, and 0 asks for no scores
    test: Source | None = None
    scoring: Scoring = field(default_factory=Scoring)
    cutoff: CutoffRule | None = None
    like: object = None  # a model or its file, which supplies the options that are left out
    cluster: str | None = None
    out: Path | None = None
    report: Path | None = None

    def check(self, data: Source) -> None:
        if self.cv is not None and (not hasattr(self.cv, "__index__") or self.cv < 0 or self.cv == 1):
            raise SettingError(f"--cv takes a number of folds from 2 up, or 0 for no scores, not {self.cv}.")
        inputs = [Path(source) for source in (data, self.test, self.like) if is_path(source)]
        check_output(self.out, inputs)
        check_output(self.report, inputs)
        if self.report is not None and self.out is not None and self.report.resolve() == self.out.resolve():
            raise SettingError("--report and --out name the same file.")
        if self.report is not None and self.cluster is not None:
            raise SettingError(
                "--report cannot be honoured with --cluster. 'hornbeam show MODEL --out FILE.html' can follow."
            )
