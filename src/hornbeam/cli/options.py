"""The arguments and options that commands share."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, fields, is_dataclass
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

from hornbeam.language import in_language

if TYPE_CHECKING:
    from hornbeam.tables.file_options import FileOptions
    from hornbeam.workflow.options import Roles, Scoring


def _column(name: str, explanation: str) -> Any:
    return Option(name, metavar="COLUMN", help=explanation)


Data = Annotated[
    Path,
    Argument(
        metavar="DATA", help="A CSV, Excel, Parquet, JSON Lines, ARFF, SPSS, Stata or SAS table; - for standard input."
    ),
]
ModelPath = Annotated[Path, Argument(metavar="MODEL", help="A model file, from fit --out or hornbeam.save.")]
Out = Annotated[Path | None, Option(metavar="MODEL", help="Save the model, fitted on all rows.")]
Test = Annotated[Path | None, Option(metavar="FILE", help="Score on this table, not by folds.")]
Cluster = Annotated[
    str | None,
    Option(metavar="local|ADDRESS", help="Work on Dask. DATA may then be many Parquet files: 'parts/*.parquet'."),
]
Assignments = Annotated[
    list[str] | None, Option("--set", metavar="NAME=VALUE", help="A setting, such as max_depth=4. Repeatable.")
]
Positive = Annotated[str | None, Option(metavar="LABEL", help="The event class, whose rates and scores are shown.")]
Language = Annotated[str | None, Option("--lang", metavar="en|zh", help="The language of the results.")]
AsJson = Annotated[bool, Option("--json", help="Print one JSON document.")]


@dataclass(frozen=True)
class Reading:
    """How the table is written."""

    sheet: Annotated[str | None, Option(metavar="NAME", help="An Excel sheet's name, or its number from 1.")] = None
    encoding: Annotated[str | None, Option(metavar="NAME", help="Such as utf-8, gb18030 or cp1252.")] = None
    separator: Annotated[str | None, Option(metavar="CHAR", help="Between cells, such as ';' or tab.")] = None
    header: Annotated[
        bool | None,
        Option("--header/--no-header", help="Whether the first row holds names; by default found.", show_default=False),
    ] = None
    na: Annotated[
        list[str] | None, Option(metavar="TEXT", help="A cell that means missing, in place of ?. Repeatable.")
    ] = None
    decimal: Annotated[Literal[".", ","] | None, Option(help="The decimal mark, where 1,234 is in doubt.")] = None
    date_order: Annotated[
        Literal["dmy", "mdy", "ymd"] | None, Option(help="The order of dates, where 01/02/2025 is in doubt.")
    ] = None

    @property
    def options(self) -> "FileOptions":
        from hornbeam.tables.file_options import FileOptions

        na = None if self.na is None else tuple(word.strip() for word in self.na)
        return FileOptions(self.sheet, self.encoding, self.separator, self.header, na, self.decimal, self.date_order)


@dataclass(frozen=True)
class Columns:
    """What the columns of a training table are for."""

    target: Annotated[str | None, _column("--target", "The column to predict; by default the last.")] = None
    task: Annotated[
        Literal["classification", "regression"] | None,
        Option(help="By default classification for text or a few whole numbers."),
    ] = None
    ignore: Annotated[list[str] | None, _column("--ignore", "Leave a column out. Repeatable.")] = None
    categorical: Annotated[list[str] | None, _column("--categorical", "Read as categories. Repeatable.")] = None
    ordered: Annotated[
        list[str] | None, Option(metavar="COLUMN=LOW,...,HIGH", help="Give a text column its order. Repeatable.")
    ] = None
    use: Annotated[list[str] | None, _column("--use", "Keep an identifier, group or time. Repeatable.")] = None
    weight: Annotated[str | None, _column("--weight", "The rows' weights.")] = None

    @property
    def roles(self) -> "Roles":
        from hornbeam.tables.file_options import parse_ordered
        from hornbeam.workflow.options import Roles

        given: dict[str, Any] = {name: value for name, value in vars(self).items() if value is not None}
        given["ordered"] = parse_ordered(self.ordered)
        return Roles(**given)


@dataclass(frozen=True)
class FoldColumns(Columns):
    """The same, and the columns that folds must respect."""

    group: Annotated[str | None, _column("--group", "Rows with one value here stay in one fold.")] = None
    time: Annotated[str | None, _column("--time", "Score each row by a model of earlier rows.")] = None


@dataclass(frozen=True)
class ScoreChoice:
    """Which scores to give."""

    positive: Positive = None
    beta: Annotated[float | None, Option(metavar="B", help="Add the F score with this beta.")] = None

    @property
    def scoring(self) -> "Scoring":
        from hornbeam.workflow.options import Scoring

        return Scoring(self.positive, self.beta)


def with_language(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the option --lang, and runs the command in that language. It goes above `with_option_groups`."""

    @wraps(command)
    def in_chosen_language(lang: str | None = None, **values: Any) -> None:
        with in_language(lang):
            command(**values)

    option = inspect.Parameter("lang", inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Language)
    return _with_parameters(in_chosen_language, [*inspect.signature(command).parameters.values(), option])


def with_option_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Shows Typer each field of a dataclass parameter as an option, and hands the command the dataclass."""
    parameters = inspect.signature(command).parameters
    groups: dict[str, Any] = {name: p.annotation for name, p in parameters.items() if is_dataclass(p.annotation)}

    @wraps(command)
    def gathered(**values: Any) -> None:
        grouped = {name: group(*(values.pop(f.name) for f in fields(group))) for name, group in groups.items()}
        command(**values, **grouped)

    flat = [
        parameter.replace(kind=parameter.KEYWORD_ONLY)
        for name, given in parameters.items()
        for parameter in (inspect.signature(groups[name]).parameters.values() if name in groups else [given])
    ]
    return _with_parameters(gathered, flat)


def _with_parameters(command: Callable[..., None], parameters: list[inspect.Parameter]) -> Callable[..., None]:
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return command
