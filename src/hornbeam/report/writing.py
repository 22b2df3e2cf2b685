"""The report on a fitted model and a table."""

import os

from hornbeam.model.model import model_of
from hornbeam.report.page import write_page
from hornbeam.workflow.assessment.given_rows import assess_given_rows
from hornbeam.workflow.options import Scoring


def write_report(
    model: object,
    X: object,
    y: object,
    path: str | os.PathLike[str],
    *,
    held_out: bool | None = None,
    cv: int | None = None,
    sample_weight: object = None,
    positive: object = None,
    beta: float | None = None,
    title: str | None = None,
    tree: int = 0,
) -> None:
    """Write one HTML file that works offline: the tree, its scores on `X` and `y`, and a form that predicts.

    Parameters
    ----------
    model : estimator
        A fitted estimator or search.
    X, y : table and target, or None
        The rows to score. The file holds only counts of them. With None for both, it has no scores.
    path : str or path
        The file to write.
    held_out : bool, optional
        True if the model never saw these rows, and False if it did. Unless it is told, the report warns that its
        scores may flatter.
    cv : int, optional
        Score by so many folds, fitting the model's settings anew in each. This gives honest scores when `X` and `y`
        are the training rows.
    sample_weight : array, optional
        The rows' weights.
    positive : label, optional
        The class that gets the headline scores.
    beta : float, optional
        Adds the F score with this beta.
    title : str, optional
        The page's heading.
    tree : int, default 0
        Which tree of a forest to draw.
    """
    fitted = model_of(model)
    scoring = Scoring(None if positive is None else str(positive), beta)
    assessment = assess_given_rows(fitted, X, y, sample_weight, held_out, cv, scoring)
    write_page(fitted, path, assessment, title=title, tree=tree)
