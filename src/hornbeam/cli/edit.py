"""hornbeam edit"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from hornbeam.cli.console import notice, say, say_json, working, writing
from hornbeam.cli.fit import saving_notice
from hornbeam.cli.options import AsJson, ModelPath, Reading, with_language, with_option_groups
from hornbeam.workflow.files import check_output


@with_language
@with_option_groups
def edit(
    model_path: ModelPath,
    data: Annotated[
        Path | None, Argument(metavar="[DATA]", help="The training table; for --refresh, the new rows.")
    ] = None,
    *,
    split: Annotated[
        list[str] | None,
        Option(metavar="NODE:COLUMN[=VALUE]", help="Replace what is under a node by one test: 3:age=25. Repeatable."),
    ] = None,
    prune: Annotated[list[int] | None, Option(metavar="NODE", help="Make a node a leaf. Repeatable.")] = None,
    grow: Annotated[
        list[str] | None,
        Option(metavar="NODE[:LEAVES]", help="Grow below a node, or below its new split. Repeatable."),
    ] = None,
    refresh: Annotated[bool, Option("--refresh", help="Keep the tests, and estimate the leaves from DATA.")] = False,
    cutoff: Annotated[str | None, Option(metavar="P", help="Call a row an event from this probability on.")] = None,
    positive: Annotated[str | None, Option(metavar="LABEL", help="The event class.")] = None,
    test: Annotated[Path | None, Option(metavar="FILE", help="Score on this table, before and after.")] = None,
    out: Annotated[Path, Option(metavar="MODEL", help="Where to save the edited model.")],
    target: Annotated[str | None, Option(metavar="COLUMN", help="The true answers; by default as in training.")] = None,
    weight: Annotated[
        str | None, Option(metavar="COLUMN", help="The rows' weights; by default as in training.")
    ] = None,
    as_json: AsJson = False,
    reading: Reading,
) -> None:
    """Split, prune or grow nodes of a saved tree, or refresh its leaves. 'show --node-ids' gives the numbers."""
    check_output(out, [model_path, data, test])

    from hornbeam.storage.model_file import read_model, write_model
    from hornbeam.workflow.editing.command import EditOptions, edit_model

    options = EditOptions(
        splits=split or (),
        prunes=prune or (),
        grows=grow or (),
        refresh=refresh,
        cutoff=cutoff,
        positive=positive,
        test=test,
        target=target,
        weight=weight,
        reading=reading.options,
    )
    with working():
        edited = edit_model(read_model(model_path), data, options, notice)
    with writing():
        write_model(edited.model, out)
    if as_json:
        say_json(edited.to_dict() | {"model": str(out)})
    else:
        say(edited)
    notice(saving_notice(out))
