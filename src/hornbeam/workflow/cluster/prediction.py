"""Answers for a table in partitions."""

from collections.abc import Iterator

import pandas as pd
import polars as pl

from hornbeam.distributed.tasks import aligned, computed, count_threads_at_work, each, in_partition
from hornbeam.model.model import Model
from hornbeam.workflow.cluster.parquet_files import ParquetFiles, in_plain_words
from hornbeam.workflow.saved_model.prediction import PredictOptions, answer_tables


def predict_partitions(model: Model, table: ParquetFiles, options: PredictOptions) -> Iterator[pl.DataFrame]:
    """In the table's order, and only a few partitions at a time, so that the driver's memory stays small."""
    kept = options.kept_columns(table.head)

    def predict(number: int, frame: pd.DataFrame, model: Model) -> list[pl.DataFrame]:
        if not len(frame):
            return []
        with in_partition(number):
            return list(answer_tables(model, model.encode(frame), pl.from_pandas(frame[kept]), options))

    (partitions,) = aligned(X=table.frame)
    tasks = each(predict, list(range(len(partitions))), partitions, model)
    at_once = 2 * count_threads_at_work()
    with in_plain_words():
        for first in range(0, len(tasks), at_once):
            for pieces in computed(tasks[first : first + at_once]):
                yield from pieces
