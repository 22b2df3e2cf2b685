"""hornbeam export"""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Option

from hornbeam.cli.console import check_output, say, writing
from hornbeam.cli.options import ModelPath
from hornbeam.errors import SettingError
from hornbeam.runtime.terminal import printable

if TYPE_CHECKING:
    from hornbeam.model.model import Model

_FORMAT_OF_SUFFIX = {".txt": "rules", ".sql": "sql", ".py": "python", ".onnx": "onnx"}
_FORMAT_OF_OPTION = {"dialect": "sql", "table": "sql", "keep": "sql", "tree": "rules", "missing_text": "onnx"}


def export(
    model_path: ModelPath,
    to: Annotated[
        Literal["rules", "sql", "python", "onnx"] | None, Option(help="By default, what the name of --out says.")
    ] = None,
    out: Annotated[Path | None, Option(metavar="FILE", help="Write to a file.")] = None,
    dialect: Annotated[
        Literal["sqlite", "duckdb", "postgresql"] | None, Option(help="SQL: the database; by default sqlite.")
    ] = None,
    table: Annotated[
        str | None, Option(metavar="NAME", help="SQL: the table, or SCHEMA.TABLE; by default data.")
    ] = None,
    keep: Annotated[list[str] | None, Option(metavar="COLUMN", help="SQL: return this column too. Repeatable.")] = None,
    tree: Annotated[int | None, Option(metavar="N", help="Rules: only this tree of a forest, from 0.")] = None,
    missing_text: Annotated[str | None, Option(metavar="TEXT", help="ONNX: the text for a missing level.")] = None,
) -> None:
    """Write a saved model as rules, SQL, Python or ONNX."""
    check_output(out, [model_path])
    target = to or _FORMAT_OF_SUFFIX.get(out.suffix.lower() if out else "")
    if target is None:
        raise SettingError("Say what to write: --to rules, sql, python or onnx.")
    if target == "onnx" and out is None and sys.stdout.isatty():
        raise SettingError("ONNX is not text. Name a file with --out.")
    given = (dialect, None if table is None else table.split("."), keep or None, tree, missing_text)
    options = {name: value for name, value in zip(_FORMAT_OF_OPTION, given, strict=True) if value is not None}
    for name in options:
        if _FORMAT_OF_OPTION[name] != target:
            raise SettingError(f"--{name.replace('_', '-')} applies only to --to {_FORMAT_OF_OPTION[name]}.")

    from hornbeam.runtime.atomic import atomic_write
    from hornbeam.storage.model_file import read_model

    content = _exported(read_model(model_path), target, options)
    if out is not None:
        with writing(), atomic_write(out) as stream:
            stream.write(content)
    elif sys.stdout.isatty():
        say("\n".join(map(printable, content.decode().rstrip("\n").split("\n"))))
    else:
        sys.stdout.buffer.write(content)  # A program's text is UTF-8, whatever the locale.


def _exported(model: "Model", target: str, options: dict[str, Any]) -> bytes:
    from hornbeam.exports.onnx.export import export_onnx
    from hornbeam.exports.python import export_python
    from hornbeam.exports.sql.query import export_sql
    from hornbeam.views.rules import export_rules

    if target == "onnx":
        return export_onnx(model, **options).SerializeToString()
    writers: dict[str, Any] = {"rules": export_rules, "sql": export_sql, "python": export_python}
    return writers[target](model, **options).encode()
