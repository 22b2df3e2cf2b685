"""`hornbeam.fit`: the command `hornbeam fit` as a function, which returns a fitted estimator with its scores."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

from hornbeam.analysis.cutoffs import CutoffRule
from hornbeam.estimators.saving import estimator_of
from hornbeam.language import current_language, in_language
from hornbeam.runtime.terminal import printable
from hornbeam.storage.model_file import write_model
from hornbeam.tables.file_options import FileOptions, parse_ordered
from hornbeam.workflow.new_model.fitting import Fit, fit_table
from hornbeam.workflow.new_model.settings import parse_assignments, with_first
from hornbeam.workflow.options import FitOptions, Roles, Scoring

Names = str | Iterable[str]
FilePath = str | os.PathLike[str]


class FitResult:
    """What `hornbeam.fit` found. Printing it shows what the command prints.

    Attributes
    ----------
    model : estimator
        The model, fitted on all rows. Its `predict` takes a frame with the same column names.
    scores : ClassificationEvaluation, RegressionEvaluation or None
        Scores on rows that the model could not have known, such as `scores.accuracy`. None if there are none.
    scores_from : str or None
        Which rows those were.
    segments : Segments or None
        A tree's segments, beside the rows of `test` if it was given. A forest has none, and neither has a tree of
        more than two classes unless `positive` names the event.
    importances : Importances or None
        A forest's permutation importances.
    notices : list of str
        What was understood of the table, and anything that deserves a look, such as a leak.
    """

    def __init__(self, fit: Fit) -> None:
        self._fit = fit
        self._language = current_language()
        scores, importance = fit.assessment.scores, fit.assessment.importance
        self.model = estimator_of(fit.model)
        self.scores = None if scores is None else scores.evaluation
        self.scores_from = None if scores is None else scores.origin
        self.segments = fit.assessment.segments
        self.importances = None if importance is None else importance.importances
        self.notices = fit.notices

    def write_report(self, path: FilePath, title: str | None = None, language: str | None = None) -> None:
        """Write the report of `hornbeam fit --report`: one HTML file that works offline.

        Parameters
        ----------
        path : str or path
            The file to write.
        title : str, optional
            The page's heading.
        language : {"en", "zh"}, optional
            By default that of the fit.
        """
        from hornbeam.report.page import write_page

        with in_language(language or self._language):
            write_page(self._fit.model, path, self._fit.assessment, title=title)

    def to_dict(self) -> dict[str, object]:
        """The fields of `hornbeam fit --json`, apart from `model`, which says where the model was saved."""
        with in_language(self._language):
            return self._fit.to_dict()

    def __repr__(self) -> str:
        before = "\n".join(map(printable, self._fit.progress_notices))
        after = "\n".join(map(printable, self._fit.warnings))
        with in_language(self._language):
            return f"{before}\n\n{self._fit}\n\n{after}".rstrip()


def fit(
    data: object,
    target: str | None = None,
    *,
    task: str | None = None,
    ignore: Names = (),
    categorical: Names = (),
    use: Names = (),
    ordered: Mapping[str, Sequence[str]] | Names = (),
    weight: str | None = None,
    group: str | None = None,
    time: str | None = None,
    algorithm: str | None = None,
    set: Mapping[str, object] | Names = (),
    first: str | Sequence[object] = (),
    like: object = None,
    cv: int | None = None,
    test: object = None,
    positive: object = None,
    cutoff: float | str | None = None,
    beta: float | None = None,
    out: FilePath | None = None,
    report: FilePath | None = None,
    cluster: str | None = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    no_header: bool = False,
    header: bool | None = None,
    na: Names | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
    language: str | None = None,
    lang: str | None = None,
    notify: Callable[[str], None] | None = None,
    **settings: object,
) -> FitResult:
    """Fit a tree or a forest on a table and score it honestly, exactly as the command `hornbeam fit` does.

    Parameters
    ----------
    data : path or frame
        A CSV, TSV, Excel or Parquet file, or a pandas, Polars or Arrow table. It holds the target too.
    target : str, optional
        The column to predict. By default it is the last one.
    task : {"classification", "regression"}, optional
        By default it is classification for text, and for a few whole numbers that repeat.
    ignore, categorical, use : str or list of str
        Columns to leave out; to read as categories; and to keep although they are identifiers, `group` or `time`.
    ordered : dict, optional
        For each ordered text column, its levels from lowest to highest, as in `{"size": ["S", "M", "L"]}`.
    weight : str, optional
        The column of the rows' weights.
    group : str, optional
        Rows with the same value in this column, such as a customer, stay in one fold.
    time : str, optional
        Each row is scored by a model of the rows that are earlier in this column.
    algorithm : {"auto", "cart", "c45", "id3", "forest"}, optional
        By default it is "auto", or "cart" if a setting is one that only CART has.
    set : dict or list of str
        Settings by name, or written "NAME=VALUE". It is needed only for CART's own `cv`: see `**settings`.
    first : str or list, optional
        Splits that the tree must start with, such as `["age=25", "region"]`. It is the setting `forced_splits`.
    like : path or estimator, optional
        A model whose algorithm, settings, column roles and cut-off rule serve wherever no keyword says otherwise.
    cv : int, optional
        The number of folds for the scores, or 0 for no scores. By default it is 5, or a forest's out-of-bag rows.
    test : path or frame, optional
        A table to take the scores from, in place of folds.
    positive : label, optional
        The event class, which gets the headline scores. The model remembers it.
    cutoff : float or str, optional
        The probability from which a row is called an event, or a rule that chooses it: "top=10%", "recall=0.8" or
        "f1". The model remembers it.
    beta : float, optional
        Adds the F score with this beta.
    out, report : path, optional
        Where to save the model, and where to write the HTML report.
    cluster : str, optional
        "local", or the address of a Dask scheduler. `data` then names Parquet files.
    sheet, encoding, separator, header, no_header, na, decimal, date_order : optional
        How the table is written, as for the command's options of the same names.
    language, lang : {"en", "zh"}, optional
        The language of the notices, the printed result and the report. `lang` is the command's name for it.
    notify : callable, optional
        It is called with each notice as it arises. Pass `print` to follow the work.
    **settings
        The algorithm's settings, such as `max_depth=4` or `size="best"`.

    Returns
    -------
    FitResult
        It has `model`, `scores`, `segments`, `notices` and `write_report(path)`.

    Examples
    --------
    >>> result = hornbeam.fit("loans.csv", "defaulted", time="applied")  # doctest: +SKIP
    >>> result.scores.roc_auc  # doctest: +SKIP
    """
    levels = ordered if isinstance(ordered, Mapping) else parse_ordered(_listed(ordered))
    values = {**(set if isinstance(set, Mapping) else parse_assignments(_listed(set))), **settings}
    options = FitOptions(
        roles=Roles(target, task, _listed(ignore), _listed(categorical), _listed(use), weight, group, time, levels),
        reading=FileOptions(
            sheet=sheet,
            encoding=encoding,
            separator=separator,
            header=False if no_header else header,
            na=None if na is None else _listed(na),
            decimal=decimal,
            date_order=date_order,
        ),
        algorithm=algorithm,
        settings=with_first(values, [first] if isinstance(first, str) else first),
        cv=cv,
        test=test,
        scoring=Scoring(None if positive is None else str(positive), beta),
        cutoff=None if cutoff is None else CutoffRule.parse(cutoff),
        like=like,
        cluster=cluster,
        out=None if out is None else Path(out),
        report=None if report is None else Path(report),
    )
    with in_language(language or lang):
        found = fit_table(data, options, notify or (lambda _: None))
        result = FitResult(found)
    if notify is not None:
        for warning in found.warnings:
            notify(warning)
    if out is not None:
        write_model(found.model, out)
    if report is not None:
        result.write_report(report)
    return result


def _listed(names: Names | None) -> tuple[str, ...]:
    if names is None:
        return ()
    return tuple(map(str, names)) if isinstance(names, Iterable) and not isinstance(names, str) else (str(names),)
