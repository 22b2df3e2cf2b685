"""A saved model's answers for the rows of a table."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from hornbeam.analysis.cutoffs import CutoffRule, with_probability_cutoff
from hornbeam.data.encoding import Columns, encode
from hornbeam.errors import SettingError
from hornbeam.model.model import Model
from hornbeam.model.outcome import Classes
from hornbeam.tables.file_options import FileOptions
from hornbeam.tables.layout import Notify, Sheet
from hornbeam.tables.table_file import find_columns
from hornbeam.tables.table_output import as_plain_numbers, has_types, write_pieces, write_table
from hornbeam.tables.targets import label_names
from hornbeam.workflow.assessment.scores import event_label
from hornbeam.workflow.dataset.new_rows import note_unseen_levels, open_rows, typed_rows
from hornbeam.workflow.files import check_output
from hornbeam.workflow.options import Scoring


@dataclass(frozen=True)
class PredictOptions:
    reading: FileOptions
    proba: bool = False
    leaf: bool = False
    cutoff: str | None = None  # a probability, as typed
    positive: str | None = None
    keep: Sequence[str] | None = ()  # the input's columns to put before the answers; None for all
    out: Path | None = None
    cluster: str | None = None

    def kept_columns(self, sheet: Sheet) -> list[str]:
        return sheet.frame.columns if self.keep is None else list(find_columns(sheet, self.keep, "--keep-column"))


@dataclass
class Predictions:
    """A table of answers that is computed a piece at a time, in the order of the input, while it is written."""

    pieces: Iterator[pl.DataFrame]
    is_partitioned: bool = False
    needs_bom: bool = False
    n_written: int = 0

    def write(self, out: Path, notify: Notify, verbatim: bool) -> None:
        if has_types(out) and not self.is_partitioned:
            write_table(pl.concat(self._counted()), out, notify, verbatim)
        else:
            write_pieces(self._counted(), out, notify, verbatim, self.needs_bom)

    def _counted(self) -> Iterator[pl.DataFrame]:
        for piece in self.pieces:
            self.n_written += piece.height
            yield piece


@contextmanager
def predicting(model: Model, data: Path, options: PredictOptions, notify: Notify) -> Iterator[Predictions]:
    """The answers for a table's rows. A cluster stays connected within the context."""
    model = _as_asked(model, options)
    if options.cluster is None:
        yield _predict_in_memory(model, data, options, notify)
        return
    from hornbeam.distributed.connecting import connected

    with connected(options.cluster):
        from hornbeam.workflow.cluster.parquet_files import open_parquet_files
        from hornbeam.workflow.cluster.prediction import predict_partitions

        table = open_parquet_files(data, options.reading)
        check_output(options.out, table.files)
        yield Predictions(predict_partitions(model, table, options), is_partitioned=True)


def _as_asked(model: Model, options: PredictOptions) -> Model:
    """The model under the cut-off of `options`. Options that it cannot honour are refused."""
    if options.proba and not model.classifies:
        raise SettingError("--proba applies to classification, but this model predicts numbers.")
    if options.leaf and len(model.trees) > 1:
        raise SettingError(f"--leaf needs a single tree, and this model is a forest of {len(model.trees):,}.")
    if options.cutoff is None:
        if options.positive is not None:
            raise SettingError("--positive names the class that --cutoff applies to, so it needs --cutoff too.")
        return model
    rule = CutoffRule.parse(options.cutoff)
    if rule.kind != "probability":
        raise SettingError(f"predict takes a probability as its cut-off. The rule {rule} is for 'hornbeam fit'.")
    return with_probability_cutoff(model, rule.amount, event_label(model.classes, Scoring(options.positive)))


def answer_tables(
    model: Model, columns: Columns, inputs: pl.DataFrame, options: PredictOptions
) -> Iterator[pl.DataFrame]:
    """The `inputs` with the answers beside them. The probabilities of many classes come in several pieces."""
    start = 0
    leaves = pl.Series("leaf", model.predictor.ends(columns, None)[0]) if options.leaf else None
    for answers in _answers(model, columns, options.proba):
        if leaves is not None:
            answers = answers.with_columns(leaves.slice(start, answers.height))
        taken = {*inputs.columns, *answers.columns}
        kept = [
            column.alias(_free_name(column.name, taken)) if column.name in answers else column
            for column in inputs.slice(start, answers.height)
        ]
        start += answers.height
        yield pl.DataFrame([*kept, *answers])


def _predict_in_memory(model: Model, data: Path, options: PredictOptions, notify: Notify) -> Predictions:
    with ThreadPoolExecutor(1) as background:
        # Starting Numba takes as long as reading a million rows, and uses one core.
        started = background.submit(lambda: model.predictor)
        sheet = open_rows(data, options.reading, model.schema, options.keep, notify)
    started.result()
    inputs = [sheet.frame[name] for name in options.kept_columns(sheet)]
    if options.out is not None and has_types(options.out) and not sheet.is_typed:
        inputs = [as_plain_numbers(column) for column in inputs]
    frame = typed_rows(sheet, options.reading, model.schema, notify)
    note_unseen_levels(frame, model.schema, notify)
    pieces = answer_tables(model, encode(model.schema, frame), pl.DataFrame(inputs), options)
    return Predictions(pieces, needs_bom=sheet.needs_bom)


def _answers(model: Model, columns: Columns, proba: bool) -> Iterator[pl.DataFrame]:
    if not isinstance(model.outcome, Classes):
        yield pl.DataFrame({"prediction": model.predict(columns)})
        return
    classes = model.outcome.labels
    names = label_names(classes)
    labels = pl.Series(classes if classes.dtype.kind in "iu" else names)
    if not proba:
        # Polars spells out the labels far faster than it would read them from NumPy.
        numbered = replace(model, outcome=replace(model.outcome, labels=np.arange(len(names))))
        yield pl.DataFrame({"prediction": labels.gather(numbered.predict(columns))})
        return
    for values in model.values_in_blocks(columns):
        shares = {f"proba_{name}": values[:, position] for position, name in enumerate(names)}
        yield pl.DataFrame({"prediction": labels.gather(model.decide(values)), **shares})


def _free_name(name: str, taken: set[str]) -> str:
    while name in taken:
        name += "_input"
    return name
