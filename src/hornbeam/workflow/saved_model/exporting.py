"""The table of exporters. A new export format is one function and one row here.

A row names its function as text, so that the command line can list formats and options without importing them.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from hornbeam.errors import SettingError

LEVELS_ON_SCREEN = 8


@dataclass(frozen=True)
class ExportOption:
    """A keyword argument of an export function, which the command line offers as a flag."""

    name: str
    type: Any  # str, int, bool for a switch, or list[str] for a flag that may be repeated
    help: str
    metavar: str | None = None
    parse: Callable[[Any], Any] | None = None  # from what was typed to what the function takes

    @property
    def flag(self) -> str:
        return "--" + self.name.replace("_", "-")


@dataclass(frozen=True)
class Exporter:
    name: str
    suffix: str
    function: str  # "module:name" of a function that takes a model and the options
    options: tuple[ExportOption, ...] = ()
    serialize: Callable[[Any], bytes] | None = None  # only for a function whose result is not text
    screen_options: Mapping[str, Any] = field(default_factory=dict)  # added when the result goes to a terminal

    @property
    def is_text(self) -> bool:
        return self.serialize is None

    def arguments(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """The function's keyword arguments, from the options that were given. Another format's option is refused."""
        own = {option.name: option for option in self.options}
        arguments = {}
        for name, value in given.items():
            if name not in own:
                option = EXPORT_OPTIONS[name]
                takers = " or ".join(exporter.name for exporter in EXPORTERS.values() if option in exporter.options)
                raise SettingError(f"{option.flag} applies only to --to {takers}.")
            parse = own[name].parse
            arguments[name] = value if parse is None else parse(value)
        return arguments

    def export(self, model: object, arguments: Mapping[str, Any], *, on_screen: bool = False) -> bytes:
        """The content of the exported file. Text is UTF-8."""
        defaults = self.screen_options if on_screen else {}
        result = resolve_name(self.function)(model, **{**defaults, **arguments})
        return result.encode() if self.serialize is None else self.serialize(result)


_ROWS = (
    Exporter(
        "rules",
        ".txt",
        "hornbeam.views.rules:export_rules",
        (ExportOption("tree", int, "Rules: only this tree of a forest, from 0.", "N"),),
        screen_options={"max_levels": LEVELS_ON_SCREEN},
    ),
    Exporter(
        "sql",
        ".sql",
        "hornbeam.exports.sql.query:export_sql",
        (
            ExportOption("dialect", str, "SQL: sqlite (the default), duckdb, postgresql, mysql or spark.", "NAME"),
            ExportOption(
                "table", str, "SQL: the table, or SCHEMA.TABLE; by default data.", "NAME", lambda name: name.split(".")
            ),
            ExportOption("keep", list[str], "SQL: return this column too. Repeatable.", "COLUMN"),
            ExportOption("proba", bool, "SQL: add each class's probability."),
            ExportOption("leaf", bool, "SQL: add the number of the row's leaf."),
        ),
    ),
    Exporter("python", ".py", "hornbeam.exports.python:export_python"),
    Exporter("pmml", ".pmml", "hornbeam.exports.pmml.export:export_pmml"),
    Exporter(
        "onnx",
        ".onnx",
        "hornbeam.exports.onnx.export:export_onnx",
        (ExportOption("missing_text", str, "ONNX: the text for a missing level.", "TEXT"),),
        serialize=lambda proto: proto.SerializeToString(),
    ),
)

EXPORTERS = {exporter.name: exporter for exporter in _ROWS}
EXPORT_OPTIONS = {option.name: option for exporter in _ROWS for option in exporter.options}


def find_exporter(name: str | None, path: Path | None = None) -> Exporter:
    """The exporter of this name or, without a name, the one that the file's suffix stands for."""
    suffix = None if path is None else path.suffix.lower()
    for exporter in _ROWS:
        if exporter.name == name or (name is None and exporter.suffix == suffix):
            return exporter
    *others, last = EXPORTERS
    raise SettingError(f"Say what to write: --to {', '.join(others)} or {last}.")
