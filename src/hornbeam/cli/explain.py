"""hornbeam explain"""

from typing import Annotated

from typer import Option

from hornbeam.cli.console import notice, say, say_json, working
from hornbeam.cli.options import AsJson, Data, ModelPath, Reading, with_language, with_option_groups
from hornbeam.language import tr
from hornbeam.runtime.terminal import printable


@with_language
@with_option_groups
def explain(
    model_path: ModelPath,
    data: Data,
    *,
    row: Annotated[int, Option(metavar="N", help="Which row: 1 is the first below the header.")] = 1,
    as_json: AsJson = False,
    reading: Reading,
) -> None:
    """Show why one row of a table gets its answer."""
    from hornbeam.storage.model_file import read_model
    from hornbeam.views import explanation
    from hornbeam.workflow.dataset.new_rows import one_row

    model = read_model(model_path)
    frame, sheet = one_row(data, row, reading.options, model.schema, notice)
    in_file = int(sheet.rows[row - 1])
    with working():
        (found,) = explanation.explain(model, frame)
        fields, text = (found.to_dict(), "") if as_json else ({}, str(found))
    if as_json:
        say_json(fields | {"row": row, "row_in_file": in_file})
    else:
        heading = tr(
            "Data row {row} of {source}, which is row {in_file} of the file.",
            row=f"{row:,}",
            source=printable(sheet.source),
            in_file=f"{in_file:,}",
        )
        say(f"{heading}\n{text}")
