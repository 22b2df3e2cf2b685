"""hornbeam evaluate"""

from pathlib import Path
from typing import Annotated

from typer import Option

from hornbeam.cli.console import notice, say, say_json, working, writing
from hornbeam.cli.options import (
    AsJson,
    Cluster,
    Data,
    ModelPath,
    Reading,
    ScoreChoice,
    with_language,
    with_option_groups,
)
from hornbeam.language import tr


@with_language
@with_option_groups
def evaluate(
    model_path: ModelPath,
    data: Data,
    *,
    target: Annotated[str | None, Option(metavar="COLUMN", help="The true answers; by default as in training.")] = None,
    weight: Annotated[str | None, Option(metavar="COLUMN", help="The rows' weights.")] = None,
    report: Annotated[
        Path | None, Option(metavar="FILE.html", help="Write a report with these rows beside the training rows.")
    ] = None,
    scores: ScoreChoice,
    cluster: Cluster = None,
    as_json: AsJson = False,
    reading: Reading,
) -> None:
    """Score a model on a table that has the true answers."""
    from hornbeam.storage.model_file import read_model
    from hornbeam.workflow.files import check_output
    from hornbeam.workflow.saved_model.evaluation import evaluate_table

    check_output(report, [model_path, data])
    model = read_model(model_path)
    with working():
        found = evaluate_table(
            model, data, reading.options, scores.scoring, notice, target=target, weight=weight, cluster=cluster
        )
    if report is not None:
        from hornbeam.report.page import write_page

        with working(), writing():
            write_page(model, report, found.assessment)
    if as_json:
        say_json(found.to_dict())
    else:
        say(found)
    for warning in found.assessment.warnings:
        notice(warning)
    if report is not None:
        notice(tr("Wrote the report as {file}.", file=repr(str(report))))
