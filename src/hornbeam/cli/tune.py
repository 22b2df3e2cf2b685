"""hornbeam tune"""

from typing import Annotated

from typer import Option

from hornbeam.cli.console import notice, say, say_json, working
from hornbeam.cli.fit import save, saving_notice
from hornbeam.cli.options import (
    AsJson,
    Assignments,
    Data,
    FoldColumns,
    Out,
    Reading,
    ScoreChoice,
    Test,
    with_language,
    with_option_groups,
)


@with_language
@with_option_groups
def tune(
    data: Data,
    *,
    columns: FoldColumns,
    algorithm: Annotated[str, Option(metavar="NAME", help="auto, cart, c45, id3 or forest.")] = "cart",
    assignments: Assignments = None,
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
    scores: ScoreChoice,
    cluster: Annotated[
        str | None, Option(metavar="local|ADDRESS", help="Spread the folds over Dask. Each worker gets the table.")
    ] = None,
    as_json: AsJson = False,
    reading: Reading,
) -> None:
    """Rank a grid of settings, and score the winner honestly."""
    from hornbeam.workflow.new_model.grids import parse_grid
    from hornbeam.workflow.new_model.settings import parse_assignments
    from hornbeam.workflow.new_model.tuning import tune_table
    from hornbeam.workflow.options import FitOptions

    options = FitOptions(
        roles=columns.roles,
        reading=reading.options,
        algorithm=algorithm,
        settings=parse_assignments(assignments),
        cv=cv,
        test=test,
        scoring=scores.scoring,
        cluster=cluster,
        out=out,
    )
    with working():
        tuning = tune_table(data, options, parse_grid(grid), metric, not no_nested, notice)
    save(tuning.fit, out)
    if as_json:
        say_json(tuning.to_dict() | {"model": out and str(out)})
    else:
        say(f"\n{tuning.text(top)}\n")
    for line in (*tuning.fit.warnings, saving_notice(out)):
        notice(line)
