"""hornbeam fit"""

from pathlib import Path
from typing import Annotated

from typer import Option

from hornbeam.cli.console import check_output, notice, saving_notice, say, say_json, working, writing
from hornbeam.cli.options import (
    AsJson,
    Cluster,
    Data,
    OpenLearning,
    Out,
    Reading,
    Roles,
    Scoring,
    Test,
    with_option_groups,
)
from hornbeam.errors import SettingError

_FOLDS = 5


@with_option_groups
def fit(
    data: Data,
    *,
    roles: Roles,
    learning: OpenLearning,
    out: Out = None,
    report: Annotated[Path | None, Option(metavar="FILE.html", help="Write a report to share.")] = None,
    cv: Annotated[
        int | None,
        Option(metavar="K", help="Score by K folds, by default 5 or a forest's out-of-bag rows; 0 for no scores."),
    ] = None,
    test: Test = None,
    scoring: Scoring,
    cluster: Cluster = None,
    as_json: AsJson = False,
    reading: Reading,
) -> None:
    """Fit a tree or a forest, and print it with honest scores."""
    if cv is not None and (cv < 0 or cv == 1):
        raise SettingError(f"--cv takes a number of folds from 2 up, or 0 for no scores, not {cv}.")
    check_output(out, [data, test])
    check_output(report, [data, test, out])
    if report is not None and out is not None and report.resolve() == out.resolve():
        raise SettingError("--report and --out name the same file.")
    if report is not None and cluster is not None:
        raise SettingError(
            "--report cannot be honoured with --cluster. 'hornbeam show MODEL --out FILE.html' can follow."
        )

    from hornbeam.cli.cp_table import cp_text, with_cross_validated_cp
    from hornbeam.cli.forest import can_use_bags, column_ranking
    from hornbeam.cli.model_text import model_fields, short_text
    from hornbeam.cli.new_rows import labelled_rows
    from hornbeam.cli.parting import check_parting
    from hornbeam.cli.scores import check_scoring, cross_validated, out_of_bag_scores, score_fields, scores_on
    from hornbeam.cli.settings import default_algorithm, parse_assignments, settings_for
    from hornbeam.cli.summary import summary_fields, summary_lines
    from hornbeam.cli.training_data import load_training
    from hornbeam.runtime.threads import count_threads
    from hornbeam.storage.model_file import write_model

    values = parse_assignments(learning.assignments)
    if cluster is not None:
        from hornbeam.distributed.connecting import connected

        with connected(cluster), working():
            from hornbeam.cli.cluster import fit_parts

            algorithm = learning.algorithm or "cart"
            table, model, scores = fit_parts(data, reading, roles, algorithm, values, cv, test, scoring, out)
        training, ranking = table.training, None
    else:
        algorithm, choice = (learning.algorithm, None) if learning.algorithm else default_algorithm(values)
        with working():
            table = load_training(data, reading, roles, count_threads(values.get("n_jobs")))
            training = table.training
            settings = settings_for(algorithm, values, training.classes)
            check_scoring(scoring, training.classes)
            for line in summary_lines(table):
                notice(line)
            if choice:
                notice(choice)
            check_parting(table, settings)
            held_out = test and labelled_rows(test, reading, settings.model(training, ()), weight=table.weight)
            model = settings.fit(training, training.all_rows(), settings.threads)
            model = with_cross_validated_cp(model, settings, table)
            scores = None
            if held_out:
                scores = scores_on(model, held_out, scoring, settings.threads)
            elif cv is None and can_use_bags(settings, table):
                scores = out_of_bag_scores(model, training, scoring, settings.threads)
            elif cv != 0:
                scores = cross_validated(model, settings, table, cv or _FOLDS, scoring)
            ranking = column_ranking(model, settings, table) if model.algorithm == "forest" and cv != 0 else None
    is_forest = model.algorithm == "forest"
    if out is not None:
        with writing():
            write_model(model, out)
    if report is not None:
        from hornbeam.report.writing import write_fit_report

        with working(), writing():
            write_fit_report(model, report, training, scores, held_out.frame if held_out else None, ranking)

    text = short_text(model)
    if as_json:
        shown = {"tree": None if is_forest else text, "permutation_importances": ranking and ranking.to_dict()}
        say_json(
            summary_fields(table) | model_fields(model) | shown | score_fields(scores) | {"model": out and str(out)}
        )
    else:
        say("".join(f"\n{part}\n" for part in (text, cp_text(model), scores, ranking) if part))
    if training.classes is not None and len(training.classes) == 1:
        notice("The target has only one class, so there is nothing to learn.")
    elif model.trees[0].n_leaves == 1 and model.settings.get("prune") and "prune" not in values:
        notice("No split survived pruning. --set prune=none shows the whole tree.")
    if report is not None:
        notice(f"Wrote the report as {str(report)!r}.")
    if out is not None or report is None:
        notice(saving_notice(out))
