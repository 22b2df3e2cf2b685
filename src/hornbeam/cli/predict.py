"""hornbeam predict"""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from hornbeam.cli.console import announcing, notice, writing
from hornbeam.cli.options import Cluster, Data, ModelPath, Positive, Reading, with_option_groups
from hornbeam.runtime.terminal import printable
from hornbeam.workflow.files import check_output

if TYPE_CHECKING:
    import polars as pl


@with_option_groups
def predict(
    model_path: ModelPath,
    data: Data,
    *,
    out: Annotated[Path | None, Option(metavar="FILE", help="Write a .csv, .tsv, .xlsx or .parquet file.")] = None,
    proba: Annotated[bool, Option("--proba", help="Add each class's probability.")] = False,
    leaf: Annotated[bool, Option("--leaf", help="Add the number of the leaf that each row ends in.")] = False,
    cutoff: Annotated[
        str | None, Option(metavar="P", help="Answer the event from this probability on, whatever the model's cut-off.")
    ] = None,
    positive: Positive = None,
    keep: Annotated[bool, Option("--keep", help="Keep all the input's columns beside the answer.")] = False,
    keep_column: Annotated[list[str] | None, Option(metavar="COLUMN", help="Keep this column. Repeatable.")] = None,
    verbatim: Annotated[bool, Option("--verbatim", help="Put no apostrophe before text such as =1+1.")] = False,
    cluster: Cluster = None,
    reading: Reading,
) -> None:
    """Predict each row of a table, as CSV."""
    out = None if str(out) == "-" else out
    check_output(out, [model_path, data])

    from hornbeam.storage.model_file import read_model
    from hornbeam.workflow.saved_model.prediction import PredictOptions, predicting

    options = PredictOptions(
        reading=reading.options,
        proba=proba,
        leaf=leaf,
        cutoff=cutoff,
        positive=positive,
        keep=None if keep else keep_column or (),
        out=out,
        cluster=cluster,
    )
    with announcing(), predicting(read_model(model_path), data, options, notice) as predictions:
        if out is None:
            _print(predictions.pieces, verbatim)
            return
        with writing():
            predictions.write(out, notice, verbatim)
    notice(f"Wrote {predictions.n_written:,} predictions to {str(out)!r}.")


def _print(pieces: Iterable["pl.DataFrame"], verbatim: bool) -> None:
    import polars as pl

    from hornbeam.tables.table_output import once, without_formulas, write_csv

    notify = once(notice)
    for number, piece in enumerate(pieces):
        if not verbatim:
            piece = without_formulas(piece, notify)
        if sys.stdout.isatty():
            piece = piece.with_columns(pl.col(pl.String).map_elements(printable, pl.String)).rename(printable)
        write_csv(piece, sys.stdout.buffer, header=number == 0)
