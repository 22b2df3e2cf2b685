"""hornbeam fit"""

from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from hornbeam.cli.console import notice, say, say_json, working, writing
from hornbeam.cli.options import (
    AsJson,
    Assignments,
    Cluster,
    Data,
    FoldColumns,
    Out,
    Reading,
    ScoreChoice,
    Test,
    with_language,
    with_option_groups,
)
from hornbeam.language import tr

if TYPE_CHECKING:
    from hornbeam.workflow.new_model.fitting import Fit


@with_language
@with_option_groups
def fit(
    data: Data,
    *,
    columns: FoldColumns,
    algorithm: Annotated[
        str | None, Option(metavar="NAME", help="auto (the default), cart, c45, id3 or forest.")
    ] = None,
    assignments: Assignments = None,
    first: Annotated[
        list[str] | None,
        Option(metavar="COLUMN[=VALUE]", help="Split on this first: age=25, region=N,S or region. Repeatable."),
    ] = None,
    like: Annotated[
        Path | None, Option(metavar="MODEL", help="Take the algorithm, settings, roles and cut-off from this model.")
    ] = None,
    out: Out = None,
    report: Annotated[Path | None, Option(metavar="FILE.html", help="Write a report to share.")] = None,
    cv: Annotated[
        int | None,
        Option(metavar="K", help="Score by K folds, by default 5 or a forest's out-of-bag rows; 0 for no scores."),
    ] = None,
    test: Test = None,
    scores: ScoreChoice,
    cutoff: Annotated[
        str | None,
        Option(metavar="RULE", help="Call a row an event from a probability on: 0.2, top=10%, recall=0.8 or f1."),
    ] = None,
    cluster: Cluster = None,
    as_json: AsJson = False,
    reading: Reading,
) -> None:
    """Fit a tree or a forest, and print it with honest scores."""
    from hornbeam.analysis.cutoffs import CutoffRule
    from hornbeam.workflow.compiling_ahead import compiling_ahead
    from hornbeam.workflow.new_model.fitting import fit_table
    from hornbeam.workflow.new_model.settings import parse_assignments, with_first
    from hornbeam.workflow.options import FitOptions

    options = FitOptions(
        roles=columns.roles,
        reading=reading.options,
        algorithm=algorithm,
        settings=with_first(parse_assignments(assignments), first or ()),
        cv=cv,
        test=test,
        scoring=scores.scoring,
        cutoff=None if cutoff is None else CutoffRule.parse(cutoff),
        like=like,
        cluster=cluster,
        out=out,
        report=report,
    )
    with working(), compiling_ahead() if algorithm in (None, "auto") else nullcontext():
        result = fit_table(data, options, notice)
    save(result, out)
    if report is not None:
        from hornbeam.report.page import write_page

        with working(), writing():
            write_page(result.model, report, result.assessment)
    if as_json:
        say_json(result.to_dict() | {"model": out and str(out)})
    else:
        say(f"\n{result}\n")
    for warning in result.warnings:
        notice(warning)
    if report is not None:
        notice(tr("Wrote the report as {file}.", file=repr(str(report))))
    if out is not None or report is None:
        notice(saving_notice(out))


def save(result: "Fit", out: Path | None) -> None:
    from hornbeam.storage.model_file import write_model

    if out is not None:
        with writing():
            write_model(result.model, out)


def saving_notice(out: Path | None) -> str:
    if out is None:
        return tr("Nothing was saved. To keep the model, add --out MODEL.")
    return tr("Saved the model as {file}.", file=repr(str(out)))
