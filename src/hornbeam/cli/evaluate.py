"""hornbeam evaluate"""

from typing import Annotated

from typer import Option

from hornbeam.cli.console import say, say_json, working
from hornbeam.cli.options import AsJson, Cluster, Data, ModelPath, Reading, Scoring, with_option_groups


@with_option_groups
def evaluate(
    model_path: ModelPath,
    data: Data,
    *,
    target: Annotated[str | None, Option(metavar="COLUMN", help="The true answers; by default as in training.")] = None,
    weight: Annotated[str | None, Option(metavar="COLUMN", help="The rows' weights.")] = None,
    scoring: Scoring,
    cluster: Cluster = None,
    as_json: AsJson = False,
    reading: Reading,
) -> None:
    """Score a model on a table that has the true answers."""
    from hornbeam.cli.new_rows import labelled_rows
    from hornbeam.cli.scores import check_scoring, scores_on
    from hornbeam.storage.model_file import read_model

    model = read_model(model_path)
    check_scoring(scoring, model.classes)
    if cluster is None:
        rows = labelled_rows(data, reading, model, target, weight)
        with working():
            scores = scores_on(model, rows, scoring)
    else:
        from hornbeam.distributed.connecting import connected

        with connected(cluster), working():
            from hornbeam.cli.cluster import scores_on_parts
            from hornbeam.cli.parts import open_parts

            scores = scores_on_parts(model, open_parts(data, reading), target, weight, scoring)
    if as_json:
        say_json(scores.evaluation.to_dict())
    else:
        say(scores)
