"""The few shapes of task graph that are needed. Every task is pure, so Dask may run it again anywhere."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import reduce
from typing import Any
from uuid import uuid4

import dask
import numpy as np
import pandas as pd
from dask.delayed import Delayed

from hornbeam.distributed import is_dask
from hornbeam.errors import InputError, InputTypeError

# A table's partitions, or what tasks make of them. None stands for a table that was not given.
PartitionList = list[Delayed]

_MERGED_AT_ONCE = 4


class _Sealed:
    """Keeps Dask from taking a value apart in search of tasks."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def __call__(self) -> Any:
        return self.value


def shared(value: object) -> Delayed:
    """A value that many tasks read, and that each worker gets once."""
    return dask.delayed(_Sealed(value), name=f"shared-{uuid4().hex}", traverse=False)()


def numbers_of(partitions: PartitionList) -> list[int]:
    return list(range(len(partitions)))


def each(function: Callable[..., Any], *arguments: Any) -> list[Delayed]:
    """A task for each partition. A list has an entry for each, and any other argument goes to all."""
    count = next(len(argument) for argument in arguments if isinstance(argument, list))
    columns = (argument if isinstance(argument, list) else [shared(argument)] * count for argument in arguments)
    name = f"{function.__name__.strip('_')}-{uuid4().hex}"
    task = dask.delayed(function, name=name)
    return [task(*row, dask_key_name=(name, number)) for number, row in enumerate(zip(*columns, strict=True))]


def merged(merge: Callable[[Any, Any], Any], tasks: Sequence[Delayed]) -> Any:
    """The tasks' results as one, leaving out any None. The order is fixed, so that rounding is too."""

    def merge_some(*results: Any) -> Any:
        present = [result for result in results if result is not None]
        return reduce(merge, present) if present else None

    task = dask.delayed(merge_some, name=f"merge-{uuid4().hex}")
    while len(tasks) > 1:
        tasks = [task(*tasks[first : first + _MERGED_AT_ONCE]) for first in range(0, len(tasks), _MERGED_AT_ONCE)]
    return computed(tasks)[0]


def computed(tasks: Sequence[Delayed]) -> list[Any]:
    return list(dask.compute(list(tasks), optimize_graph=False)[0])


def kept(tasks: Sequence[Delayed]) -> list[Delayed]:
    """The tasks, with their results held by the workers, who spill them to disk if need be."""
    return list(dask.persist(list(tasks), optimize_graph=False)[0])


def count_threads_at_work() -> int:
    client: Any = getattr(dask.base.get_scheduler(), "__self__", None)
    return max(1, sum(client.nthreads().values())) if hasattr(client, "nthreads") else 2


def as_frame(data: Any) -> Any:
    """A Dask array as a frame or series, and those as they are."""
    if hasattr(data, "chunks"):
        return data.rechunk(dict.fromkeys(range(1, data.ndim), -1)).to_dask_dataframe()
    if type(data.expr).__name__ == "FromGraph" and len(data.expr.keys) < data.npartitions:
        # Persisting joined the partitions, but the frame still claims as many as it had (seen in Dask 2026.11).
        return data.partitions[: len(data.expr.keys)].clear_divisions()
    return data


def aligned(**tables: object) -> list[PartitionList]:
    """The partitions of each table, which must hold the same rows. None stays None in each."""
    first = next(iter(tables))
    by_name: dict[str, PartitionList] = {}
    for name, table in tables.items():
        if table is None and name != first:
            by_name[name] = [None] * len(by_name[first])
            continue
        if not is_dask(table):
            raise InputTypeError(
                f"{first} is in Dask partitions, so {name} must be too, such as a column of the same Dask DataFrame; "
                f"not {type(table).__name__}."
            )
        # Optimising would join the partitions of a narrow table, and not those of a wide one.
        by_name[name] = as_frame(table).to_delayed(optimize_graph=False)
        if len(by_name[name]) != len(by_name[first]):
            by_name[name] = _divided_like(by_name[first], by_name[name], first, name)
    return list(by_name.values())


def _divided_like(model: PartitionList, partitions: PartitionList, model_name: str, name: str) -> PartitionList:
    """The rows of `partitions`, in partitions of the same lengths as those of `model`.

    Columns of one table get different partitions when each is persisted or optimised by itself.
    """
    model_starts, starts = (np.cumsum([0, *computed(each(len, own))]) for own in (model, partitions))
    mismatch = (
        f"{model_name} has {len(model):,} partitions, but {name} has {len(partitions):,}, with other rows. "
        "Take both from one Dask DataFrame."
    )
    if model_starts[-1] != starts[-1]:
        raise InputError(mismatch)
    divided = []
    for partition, start, end in zip(model, model_starts[:-1], model_starts[1:], strict=True):
        first = min(starts.searchsorted(start, side="right") - 1, len(partitions) - 1)
        last = max(starts.searchsorted(end), first + 1)
        divided.append(dask.delayed(_rows_of)(partition, int(start - starts[first]), mismatch, *partitions[first:last]))
    return divided


def _rows_of(model: pd.DataFrame, skipped: int, mismatch: str, *pieces: pd.Series) -> pd.Series:
    rows = pd.concat(pieces).iloc[skipped : skipped + len(model)]
    if not rows.index.equals(model.index):
        raise InputError(mismatch)
    return rows


@contextmanager
def in_partition(number: int) -> Iterator[None]:
    """A refusal counts rows within the partition, so it must name that."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"In partition {number}: {error}") from None
