"""hornbeam segments"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from hornbeam.cli.console import notice, say, say_json, working, writing
from hornbeam.cli.options import AsJson, ModelPath, Positive, Reading, with_language, with_option_groups
from hornbeam.language import tr
from hornbeam.workflow.files import check_output


@with_language
@with_option_groups
def segments(
    model_path: ModelPath,
    data: Annotated[Path | None, Argument(metavar="[DATA]", help="New rows, to set beside the training rows.")] = None,
    *,
    target: Annotated[str | None, Option(metavar="COLUMN", help="The true answers; by default as in training.")] = None,
    positive: Positive = None,
    tree: Annotated[int | None, Option(metavar="N", help="Which of a forest's trees, from 0.")] = None,
    out: Annotated[Path | None, Option(metavar="FILE", help="Write an .xlsx workbook, or a .csv table.")] = None,
    as_json: AsJson = False,
    reading: Reading,
) -> None:
    """List a tree's segments, riskiest first, and show whether they hold on new rows."""
    check_output(out, [model_path, data])

    from hornbeam.storage.model_file import read_model
    from hornbeam.workflow.saved_model.segments import segments_of_table

    model = read_model(model_path)
    with working():
        found = segments_of_table(model, data, reading.options, notice, target=target, positive=positive, tree=tree)
    if out is not None:
        with writing():
            found.save(out)
    if as_json:
        say_json(found.to_dict())
    else:
        say(found)
    if out is not None:
        notice(tr("Wrote the segments as {file}.", file=repr(str(out))))
