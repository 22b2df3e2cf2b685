"""hornbeam fit"""

from pathlib import Path
from typing import Annotated

from typer import Option

from hornbeam.cli.console import check_output, notice, say, say_json, working, writing
from hornbeam.cli.options import AsJson, Data, Learning, Reading, Roles, Scoring, with_option_groups
from hornbeam.errors import SettingError

_LEAVES_SHOWN = 30


@with_option_groups
def fit(
    data: Data,
    *,
    roles: Roles,
    learning: Learning,
    out: Annotated[Path | None, Option(metavar="MODEL", help="Save the model, fitted on all rows.")] = None,
    cv: Annotated[int, Option(metavar="K", help="Score by so many folds; 0 for no scores.")] = 5,
    test: Annotated[Path | None, Option(metavar="FILE", help="Score on this table, not by folds.")] = None,
    scoring: Scoring,
    as_json: AsJson = False,
    reading: Reading,
) -> None:
    """Fit a tree to a table, and print it with honest scores."""
    if cv < 0 or cv == 1:
        raise SettingError(f"--cv takes a number of folds from 2 up, or 0 for no scores, not {cv}.")
    check_output(out, [data, test])

    from hornbeam.cli.model_text import model_fields, tree_text
    from hornbeam.cli.new_rows import labelled_rows
    from hornbeam.cli.scores import check_scoring, cross_validated, scores_on
    from hornbeam.cli.settings import parse_assignments, settings_for
    from hornbeam.cli.summary import summary_fields, summary_lines
    from hornbeam.cli.training_data import load_training
    from hornbeam.files.model_file import write_model
    from hornbeam.threads import count_threads

    values = parse_assignments(learning.assignments)
    with working():
        table = load_training(data, reading, roles, count_threads(values.get("n_jobs")))
        training = table.training
        settings = settings_for(learning.algorithm, values, training.classes)
        check_scoring(scoring, training.classes)
        for line in summary_lines(table):
            notice(line)
        held_out = test and labelled_rows(test, reading, settings.model(training, (), {}), weight=table.weight)
        model = settings.fit(training, training.all_rows(), settings.threads)
        scores = scores_on(model, held_out, scoring, settings.threads) if held_out else None
        if cv and not held_out:
            scores = cross_validated(model, settings, table, cv, scoring)
    if out is not None:
        with writing():
            write_model(model, out)

    text = tree_text(model, _LEAVES_SHOWN)
    if as_json:
        scored = {"scores_from": scores and scores.origin, "scores": scores and scores.evaluation.to_dict()}
        say_json(summary_fields(table) | model_fields(model) | {"tree": text, **scored, "model": out and str(out)})
    else:
        say(f"\n{text}\n\n{scores}\n" if scores else f"\n{text}\n")
    if training.classes is not None and len(training.classes) == 1:
        notice("The target has only one class, so there is nothing to learn.")
    elif model.trees[0].n_leaves == 1 and model.settings.get("prune") and "prune" not in values:
        notice("No split held up on unseen rows. --set prune=none shows the whole tree.")
    notice(f"Saved the model as {str(out)!r}." if out else "Nothing was saved. To keep the model, add --out MODEL.")
