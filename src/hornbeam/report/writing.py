"""The report on a fitted model and a table."""

import os
from contextlib import suppress
from dataclasses import replace

from hornbeam.analysis.event import find_event
from hornbeam.errors import InputError
from hornbeam.language import in_language
from hornbeam.model.model import model_of
from hornbeam.report.page import has_segments, write_page
from hornbeam.views.segments.table import segments
from hornbeam.workflow.assessment.given_rows import assess_given_rows
from hornbeam.workflow.assessment.scores import event_label
from hornbeam.workflow.new_model.fitting import with_warnings
from hornbeam.workflow.options import FitOptions, Scoring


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
    language: str | None = None,
) -> None:
    """Write one HTML file that works offline: the segments, the tree, its scores, and a form that predicts.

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
        The event class, which ranks the segments and gets the headline scores.
    beta : float, optional
        Adds the F score with this beta.
    title : str, optional
        The page's heading.
    tree : int, default 0
        Which tree of a forest to draw.
    language : {"en", "zh"}, optional
        The language of the page. By default it is English.
    """
    fitted = model_of(model)
    scoring = Scoring(None if positive is None else str(positive), beta)
    with in_language(language):
        assessment = assess_given_rows(fitted, X, y, sample_weight, held_out, cv, scoring)
        event = event_label(fitted.classes, scoring, fitted)
        if assessment.test_rows is not None and has_segments(fitted, find_event(fitted, event)):
            with suppress(InputError):  # Rows of a class that the model lacks are scored, but fit no segment's rate.
                assessment = replace(assessment, segments=segments(fitted, X, y, event, sample_weight))
        if assessment.scores is not None:
            assessment = with_warnings(assessment, fitted, FitOptions())
        write_page(fitted, path, assessment, positive=event, title=title, tree=tree)
