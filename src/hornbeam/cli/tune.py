"""hornbeam tune"""

import warnings
from contextlib import ExitStack
from typing import Annotated

from typer import Option

from hornbeam.cli.console import check_output, notice, saving_notice, say, say_json, working, writing
from hornbeam.cli.options import AsJson, Data, Learning, Out, Reading, Roles, Scoring, Test, with_option_groups
from hornbeam.errors import HornbeamWarning
from hornbeam.runtime.terminal import printable


@with_option_groups
def tune(
    data: Data,
    *,
    roles: Roles,
    learning: Learning,
    grid: Annotated[
        list[str] | None, Option(metavar="NAME=V1,V2", help="Values to try; by default a usual grid. Repeatable.")
    ] = None,
    metric: Annotated[
        str | None, Option("--scoring", metavar="NAME", help="Such as f1, roc_auc or mae; by default accuracy or r2.")
    ] = None,
    cv: Annotated[int, Option(metavar="K", min=2, help="Search by so many folds.")] = 5,
    test: Test = None,
    no_nested: Annotated[bool, Option("--no-nested", help="Skip the honest score, which repeats the search.")] = False,
    top: Annotated[int, Option(metavar="N", min=1, help="Print the best so many points.")] = 10,
    out: Out = None,
    scoring: Scoring,
    cluster: Annotated[
        str | None, Option(metavar="local|ADDRESS", help="Spread the folds over Dask. Each worker gets the table.")
    ] = None,
    as_json: AsJson = False,
    reading: Reading,
) -> None:
    """Rank a grid of settings, and score the winner honestly."""
    check_output(out, [data, test])

    from hornbeam.analysis.scoring import scorer_for
    from hornbeam.cli.grids import fit_options, plain_settings, points_of, usual_grid
    from hornbeam.cli.model_text import model_fields, short_text
    from hornbeam.cli.new_rows import labelled_rows
    from hornbeam.cli.parting import check_parting
    from hornbeam.cli.scores import check_scoring, cross_validated, positive_label, score_fields, scores_on
    from hornbeam.cli.search import Search, ranked_results, results_text, score_text
    from hornbeam.cli.settings import parse_assignments, parse_grid
    from hornbeam.cli.summary import summary_fields, summary_lines
    from hornbeam.cli.training_data import load_training
    from hornbeam.runtime.threads import count_threads
    from hornbeam.storage.model_file import write_model
    from hornbeam.views.wording import counted

    fixed, varied = parse_assignments(learning.assignments), parse_grid(grid)
    # A search meets many poor models, and a metric would warn of each one that never predicts some class.
    with working(), warnings.catch_warnings(action="ignore", category=HornbeamWarning), ExitStack() as stack:
        if cluster is not None:
            from hornbeam.distributed import on_cluster
            from hornbeam.distributed.connecting import connected

            stack.enter_context(on_cluster(stack.enter_context(connected(cluster))))
        table = load_training(data, reading, roles, count_threads(fixed.get("n_jobs")))
        training, classes = table.training, table.training.classes
        base = plain_settings(learning.algorithm, fixed, training)
        varied = varied or usual_grid(base, fixed, training)
        points = points_of(varied, fixed)
        check_scoring(scoring, classes)
        positive = None if classes is None else positive_label(scoring, classes)
        search = Search(
            points=tuple(plain_settings(learning.algorithm, fixed | point, training) for point in points),
            scorer=scorer_for(metric, classes, training.target, positive),
            n_folds=cv,
            random_state=base.random_state,
            n_jobs=base.n_jobs,
        )
        for line in summary_lines(table):
            notice(line)
        check_parting(table, base, cv)
        held_out = test and labelled_rows(test, reading, base.model(training, ()), weight=table.weight)
        by_fold = search.scores(training, training.all_rows(), base.threads)
        model = search.winner(by_fold).fit(training, training.all_rows(), base.threads)
        scores = None
        if held_out:
            scores = scores_on(model, held_out, scoring, base.threads)
        elif not no_nested and (scores := cross_validated(model, search, table, cv, scoring)):
            scores = scores._replace(origin=f"nested {scores.origin}, chosen by a search of its own")
        honest = scores and search.score_of(scores, model.costs)
    if out is not None:
        with writing():
            write_model(model, out)

    results, name = ranked_results(points, by_fold), search.scorer.name
    best = results[0]
    if as_json:
        searched = {"scoring": name, "folds": by_fold.shape[1], "grid": varied, "results": results}
        winner = {"best": best["settings"], "search_score": best["mean"], "honest_score": honest}
        say_json(
            summary_fields(table)
            | searched
            | winner
            | model_fields(model)
            | score_fields(scores)
            | {"model": out and str(out)}
        )
    else:
        options = fit_options(learning.algorithm, fixed | best["settings"], training)
        of_class = "" if search.scorer.positive is None else f" of the class {printable(search.scorer.positive)}"
        folds = counted(by_fold.shape[1], "fold", "folds")
        say(f"\nRanked {counted(len(points), 'point', 'points')} by {name}{of_class}, as the mean of {folds}.")
        say(f"{results_text(results, name, top)}\n\nBest: {printable(options)}")
        say(f"Its search score, {score_text(best['mean'])}, is likely too good: it was picked on these very folds.")
        if honest is not None:
            say(f"Honest {name}, on rows that had no part in the choice: {score_text(honest)}")
        say("".join(f"\n{part}\n" for part in (short_text(model), scores) if part))
    notice(saving_notice(out))
