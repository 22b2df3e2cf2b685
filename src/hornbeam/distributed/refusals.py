"""What a fit on a table in partitions cannot honour, and so refuses before any work."""

from typing import Any

import pandas as pd

from hornbeam.errors import InputTypeError, SettingError
from hornbeam.learners.cart import CartSettings
from hornbeam.learners.forest import ForestSettings
from hornbeam.learners.settings import Settings
from hornbeam.model.criteria import CRITERIA

# A setting that is listed in neither of these must keep its default.
_ANY_VALUE = frozenset(
    {
        *("bootstrap", "categorical_features", "ccp_alpha", "class_weight", "confidence", "cost_matrix", "cp", "cv"),
        *("level_penalty", "max_bins", "max_depth", "max_features", "max_leaf_nodes", "max_samples"),
        *("min_impurity_decrease", "min_samples_leaf", "min_samples_split", "min_weight_fraction_leaf"),
        *("n_estimators", "n_jobs", "random_state", "redraw_constants", "validation_fraction", "verbose"),
    }
)
_SOME_VALUES: dict[str, list[object]] = {
    "criterion": [
        name for name, row in CRITERIA.items() if row.classifies or (row.is_centred and not row.uses_medians)
    ],
    "prune": [None, "validation", "pre_validation", "reduced_error", "pessimistic"],
    "splitter": ["best"],
}
_ROWS_INSPECTED = 1000


def check_settings(settings: Settings) -> CartSettings | ForestSettings:
    """The settings, once they are known to suit a table in partitions."""
    if not isinstance(settings, CartSettings | ForestSettings):
        raise SettingError(
            f"The algorithm {settings.algorithm!r} cannot fit a table in partitions; cart and forest can."
        )
    for name, value in settings.by_name().items():
        if name not in _ANY_VALUE:
            _check_among(name, value, _SOME_VALUES.get(name, [settings.defaults()[name]]))
    if isinstance(settings, ForestSettings) and settings.bootstrap and isinstance(settings.class_weight, str):
        _check_among("class_weight", settings.class_weight, ["balanced", "balanced_weights"])
    return settings


def _check_among(name: str, value: object, options: list[object]) -> None:
    if not isinstance(value, str | int | float | None) or value not in options:
        raise SettingError(
            f"{name}={value!r} cannot be honoured on a table in partitions. Use {' or '.join(map(repr, options))}."
        )


def check_not_turned_to_text(table: Any) -> None:
    """Dask makes text of every column of Python objects that it is given, be they decimals, dates or truth values.

    The partitions no longer show that, so this looks at the sources in the table's expression.
    """
    if not hasattr(table, "expr"):
        return
    types = table.dtypes.to_dict() if table.ndim == 2 else {table.name: table.dtype}
    texts = [name for name, dtype in types.items() if isinstance(dtype, pd.StringDtype)]
    for step in table.expr.walk() if texts else ():
        source = _before_conversion(step)
        for name in source.columns[source.dtypes == "object"].intersection(texts):
            kind = pd.api.types.infer_dtype(source[name].dropna().head(_ROWS_INSPECTED))
            if kind not in ("string", "empty"):
                raise InputTypeError(
                    f"Dask has turned the {kind} values of column {name!r} into text. Give the column a type with "
                    "astype before Dask gets it, or build the table under "
                    "dask.config.set({'dataframe.convert-string': False})."
                )


def _before_conversion(step: Any) -> pd.DataFrame:
    """Rows as they enter a step that turns objects into text; no columns for any other step."""
    if type(step).__name__ == "FromPandas" and step.pyarrow_strings_enabled:
        return pd.DataFrame(step.frame.head(len(step.frame)))
    if type(step).__name__ == "ArrowStringConversion" and (pd.DataFrame(step.frame._meta).dtypes == "object").any():
        from dask.dataframe.dask_expr import new_collection

        return pd.DataFrame(new_collection(step.frame).partitions[0].compute())
    return pd.DataFrame()
