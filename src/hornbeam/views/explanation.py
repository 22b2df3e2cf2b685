"""Why a row got its answer."""

import operator
from collections.abc import Sequence
from typing import Any

from hornbeam.analysis.explaining.explanation import Rows
from hornbeam.language import as_paragraph, in_language, tr, tr_plural
from hornbeam.model.model import model_of
from hornbeam.views.explanations.base import Explanation, Subject
from hornbeam.views.explanations.forest import ForestExplanation
from hornbeam.views.explanations.tree import TreeExplanation

_ROWS_SHOWN = 5


class Explanations(Sequence[Explanation]):
    """One explanation for each row, made when it is asked for."""

    def __init__(self, subject: Subject, numbers: range) -> None:
        self._subject, self._numbers = subject, numbers

    def __len__(self) -> int:
        return len(self._numbers)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return Explanations(self._subject, self._numbers[index])
        if not -len(self) <= operator.index(index) < len(self):
            raise IndexError(f"There is no row {index} among {len(self):,}, which count from 0.")
        kind = TreeExplanation if len(self._subject.views) == 1 else ForestExplanation
        return kind(self._subject, self._numbers[index])

    def to_dict(self) -> dict[str, Any]:
        """Strict JSON, with one entry in "rows" for each explanation."""
        return {"rows": [explanation.to_dict() for explanation in self]}

    def __repr__(self) -> str:
        with in_language(self._subject.language):
            shown = [as_paragraph([tr("Row {row}.", row=one.row), str(one)]) for one in self[:_ROWS_SHOWN]]
            if rest := len(self) - len(shown):
                shown.append(tr_plural("... and {count} more row.", "... and {count} more rows.", rest))
        return "\n\n".join(shown)


def explain(model: Any, X: Any, *, language: str | None = None) -> Explanations:
    """Explain why each row gets its answer.

    For a tree, that is the tests that the row passed, and the training rows behind the answer. For a forest, it is the
    trees' votes, the rows behind them, and the columns that moved the answer most.

    Parameters
    ----------
    model : estimator
        A fitted estimator or search.
    X : table or array-like of shape (n_rows, n_columns)
        The rows to explain.
    language : {"en", "zh"}, default=None
        The language of the words. By default it is English.

    Returns
    -------
    sequence of Explanation
        One for each row. Each prints as text, and has `prediction` and `to_dict()`.
    """
    fitted = model_of(model)
    rows = Rows(fitted, X)
    with in_language(language):
        return Explanations(Subject(fitted, rows), range(len(rows)))
