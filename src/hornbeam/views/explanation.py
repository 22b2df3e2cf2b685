"""Why a row got its answer."""

import operator
from collections.abc import Sequence
from typing import Any

from hornbeam.analysis.explanation import Rows
from hornbeam.model.model import model_of
from hornbeam.views.explanations.base import Explanation, Subject
from hornbeam.views.explanations.forest import ForestExplanation
from hornbeam.views.explanations.tree import TreeExplanation
from hornbeam.views.wording import counted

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
        return {"rows": [explanation.to_dict() for explanation in self]}

    def __repr__(self) -> str:
        shown = [f"Row {explanation.row}. {explanation}" for explanation in self[:_ROWS_SHOWN]]
        if rest := len(self) - len(shown):
            shown.append(f"... and {counted(rest, 'more row', 'more rows')}.")
        return "\n\n".join(shown)


def explain(model: Any, X: Any) -> Explanations:
    """Explain why each row gets its answer.

    For a tree, that is the tests that the row passed, and the training rows behind the answer. For a forest, it is the
    trees' votes, the rows behind them, and the columns that moved the answer most.

    Parameters
    ----------
    model : estimator
        A fitted estimator or search.
    X : table or array-like of shape (n_rows, n_columns)
        The rows to explain.

    Returns
    -------
    sequence of Explanation
        One for each row. Each prints as text, and has `prediction` and `to_dict()`.
    """
    fitted = model_of(model)
    rows = Rows(fitted, X)
    return Explanations(Subject(fitted, rows), range(len(rows)))
