"""hornbeam evaluate"""

from typing import Annotated

from typer import Option

from hornbeam.cli.console import say, say_json, working
from hornbeam.cli.options import AsJson, Data, ModelPath, Reading, Scoring, with_option_groups


@with_option_groups
def evaluate(
    model_path: ModelPath,
    data: Data,
    *,
    target: Annotated[str | None, Option(metavar="COLUMN", help="The true answers; by default as in training.")] = None,
    weight: Annotated[str | None, Option(metavar="COLUMN", help="The rows' weights.")] = None,
    scoring: Scoring,
    as_json: AsJson = False,
    reading: Reading,
) -> None:
    """Score a model on a table that has the true answers."""
    from hornbeam.cli.new_rows import labelled_rows
    from hornbeam.cli.scores import check_scoring, scores_on
    from hornbeam.files.model_file import read_model

    model = read_model(model_path)
    check_scoring(scoring, model.classes)
    rows = labelled_rows(data, reading, model, target, weight)
    with working():
        scores = scores_on(model, rows, scoring)
    if as_json:
        say_json(scores.evaluation.to_dict())
    else:
        say(scores)
