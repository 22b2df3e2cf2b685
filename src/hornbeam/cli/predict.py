"""hornbeam predict"""

import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from hornbeam.cli.console import check_output, notice, working, writing
from hornbeam.cli.options import Data, ModelPath, Reading, with_option_groups
from hornbeam.errors import SettingError
from hornbeam.terminal import printable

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
    reading: Reading,
) -> None:
    """Predict each row of a table, as CSV."""
    check_output(out, [model_path, data])

    from concurrent.futures import ThreadPoolExecutor

    import polars as pl

    from hornbeam.cli.new_rows import encoded_rows, open_rows
    from hornbeam.files.model_file import read_model
    from hornbeam.files.table_file import find_column
    from hornbeam.files.table_output import as_plain_numbers, has_types, without_formulas, write_csv, write_table

    model = read_model(model_path)
    if proba and model.classes is None:
        raise SettingError("--proba applies to classification, but this model predicts numbers.")
    with ThreadPoolExecutor(1) as background:
        # Starting Numba takes as long as reading a million rows, and on one core.
        started = background.submit(_start_predictor, model)
        sheet = open_rows(data, reading, model.schema, None if keep else keep_column or [])
    started.result()
    kept = sheet.frame.columns if keep else [find_column(sheet, name, "--keep-column") for name in keep_column or ()]
    columns = encoded_rows(sheet, reading.options, model.schema)
    with working():
        answers = _answers(model, columns, proba)
    taken = {*kept, *answers.columns}
    inputs = [sheet.frame[name].alias(_free(name, taken) if name in answers else name) for name in dict.fromkeys(kept)]
    if out is not None and has_types(out) and not sheet.is_typed:
        inputs = list(map(as_plain_numbers, inputs))
    table = pl.DataFrame([*inputs, *answers])

    if out is not None and str(out) != "-":
        with writing():
            write_table(table, out, notice, verbatim)
        notice(f"Wrote {table.height:,} predictions to {str(out)!r}.")
        return
    table = table if verbatim else without_formulas(table, notice)
    write_csv(_for_terminal(table) if sys.stdout.isatty() else table, sys.stdout.buffer)


def _start_predictor(model: "Model") -> object:
    with working():
        return model.predictor


def _answers(model: "Model", columns: "Columns", proba: bool) -> "pl.DataFrame":
    import numpy as np
    import polars as pl

    from hornbeam.files.targets import label_names

    if model.classes is None:
        return pl.DataFrame({"prediction": model.predict(columns)})
    names = label_names(model.classes)
    labels = pl.Series(model.classes if model.classes.dtype.kind in "iu" else names)
    if not proba:
        numbered = replace(model, classes=np.arange(len(names)))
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
