"""hornbeam predict"""

import sys
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from hornbeam.cli.console import check_output, notice, working, writing
from hornbeam.cli.options import Cluster, Data, ModelPath, Reading, with_option_groups
from hornbeam.errors import SettingError
from hornbeam.runtime.terminal import printable

if TYPE_CHECKING:
    import polars as pl

    from hornbeam.data.encoding import Columns
    from hornbeam.model.model import Model


@with_option_groups
def predict(
    model_path: ModelPath,
    data: Data,
    *,
    out: Annotated[Path | None, Option(metavar="FILE", help="Write a .csv, .tsv, .xlsx or .parquet file.")] = None,
    proba: Annotated[bool, Option("--proba", help="Add each class's probability.")] = False,
    keep: Annotated[bool, Option("--keep", help="Keep all the input's columns beside the answer.")] = False,
    keep_column: Annotated[list[str] | None, Option(metavar="COLUMN", help="Keep this column. Repeatable.")] = None,
    verbatim: Annotated[bool, Option("--verbatim", help="Put no apostrophe before text such as =1+1.")] = False,
    cluster: Cluster = None,
    reading: Reading,
) -> None:
    """Predict each row of a table, as CSV."""
    check_output(out, [model_path, data])

    from concurrent.futures import ThreadPoolExecutor

    from hornbeam.cli.new_rows import encoded_rows, open_rows
    from hornbeam.storage.model_file import read_model
    from hornbeam.tables.table_file import find_column
    from hornbeam.tables.table_output import as_plain_numbers, has_types, write_table

    model = read_model(model_path)
    if proba and model.classes is None:
        raise SettingError("--proba applies to classification, but this model predicts numbers.")
    out = None if str(out) == "-" else out
    if cluster is not None:
        from hornbeam.distributed.connecting import connected

        with connected(cluster):
            _predict_parts(model, data, reading, out, proba, None if keep else keep_column or [], verbatim)
        return
    with ThreadPoolExecutor(1) as background:
        # Starting Numba takes as long as reading a million rows, and on one core.
        started = background.submit(_start_predictor, model)
        sheet = open_rows(data, reading, model.schema, None if keep else keep_column or [])
    started.result()
    kept = sheet.frame.columns if keep else [find_column(sheet, name, "--keep-column") for name in keep_column or ()]
    columns = encoded_rows(sheet, reading.options, model.schema)
    with working():
        answers = _answers(model, columns, proba)
    inputs = [sheet.frame[name] for name in dict.fromkeys(kept)]
    if out is not None and has_types(out) and not sheet.is_typed:
        inputs = list(map(as_plain_numbers, inputs))
    table = _beside(inputs, answers)
    if out is None:
        _print([table], verbatim)
        return
    with writing():
        write_table(table, out, notice, verbatim)
    notice(f"Wrote {table.height:,} predictions to {str(out)!r}.")


def _predict_parts(
    model: "Model", data: Path, reading: Reading, out: Path | None, proba: bool, keep: list[str] | None, verbatim: bool
) -> None:
    """A `keep` of None keeps every column."""
    from hornbeam.cli.cluster import predicted_parts
    from hornbeam.cli.parts import open_parts
    from hornbeam.tables.table_file import find_column
    from hornbeam.tables.table_output import write_pieces

    parts, heights = open_parts(data, reading), []
    check_output(out, parts.files)
    head = parts.head
    kept = head.frame.columns if keep is None else [find_column(head, name, "--keep-column") for name in keep]

    def tables() -> Iterable["pl.DataFrame"]:
        for inputs, answers in predicted_parts(model, parts, list(dict.fromkeys(kept)), partial(_answers, proba=proba)):
            heights.append(answers.height)
            yield _beside(inputs.get_columns(), answers)

    if out is None:
        _print(tables(), verbatim)
        return
    with writing():
        write_pieces(tables(), out, notice, verbatim)
    notice(f"Wrote {sum(heights):,} predictions to {str(out)!r}.")


def _beside(inputs: list["pl.Series"], answers: "pl.DataFrame") -> "pl.DataFrame":
    import polars as pl

    taken = {*(column.name for column in inputs), *answers.columns}
    renamed = (column.alias(_free(column.name, taken)) if column.name in answers else column for column in inputs)
    return pl.DataFrame([*renamed, *answers])


def _print(tables: Iterable["pl.DataFrame"], verbatim: bool) -> None:
    from hornbeam.tables.table_output import once, without_formulas, write_csv

    notify = once(notice)
    for number, table in enumerate(tables):
        table = table if verbatim else without_formulas(table, notify)
        write_csv(_for_terminal(table) if sys.stdout.isatty() else table, sys.stdout.buffer, header=not number)


def _start_predictor(model: "Model") -> object:
    with working():
        return model.predictor


def _answers(model: "Model", columns: "Columns", proba: bool) -> "pl.DataFrame":
    import numpy as np
    import polars as pl

    from hornbeam.model.outcome import Classes
    from hornbeam.tables.targets import label_names

    if not isinstance(model.outcome, Classes):
        return pl.DataFrame({"prediction": model.predict(columns)})
    names = label_names(model.outcome.labels)
    labels = pl.Series(model.outcome.labels if model.outcome.labels.dtype.kind in "iu" else names)
    if not proba:
        numbered = replace(model, outcome=replace(model.outcome, labels=np.arange(len(names))))
        return pl.DataFrame({"prediction": labels.gather(numbered.predict(columns))})
    values = model.predictor.values(columns, None)
    shares = {f"proba_{name}": values[:, position] for position, name in enumerate(names)}
    return pl.DataFrame({"prediction": labels.gather(model.decide(values)), **shares})


def _free(name: str, taken: set[str]) -> str:
    while name in taken:
        name += "_input"
    return name


def _for_terminal(table: "pl.DataFrame") -> "pl.DataFrame":
    import polars as pl

    return table.with_columns(pl.col(pl.String).map_elements(printable, pl.String)).rename(printable)
