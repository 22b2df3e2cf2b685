"""hornbeam explain"""

from typing import Annotated

from typer import Option

from hornbeam.cli.console import say, say_json, working
from hornbeam.cli.options import AsJson, Data, ModelPath, Reading, with_option_groups
from hornbeam.errors import SettingError
from hornbeam.runtime.terminal import printable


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
    from hornbeam.cli.new_rows import open_rows, typed_rows
    from hornbeam.storage.model_file import read_model
    from hornbeam.views import explanation

    model = read_model(model_path)
    sheet = open_rows(data, reading, model.schema, [])
    if not 1 <= row <= sheet.frame.height:
        raise SettingError(
            f"--row counts from 1, the first row of data, to {sheet.frame.height:,} in {sheet.source}; not {row}."
        )
    # The whole table is typed, as in predict: other rows may settle how this one's dates and numbers are written.
    frame, in_file = typed_rows(sheet, reading.options, model.schema), int(sheet.rows[row - 1])
    with working():
        (found,) = explanation.explain(model, frame.slice(row - 1, 1))
        fields, text = (found.to_dict(), "") if as_json else ({}, str(found))
    if as_json:
        say_json(fields | {"row": row, "row_in_file": in_file})
    else:
        say(f"Data row {row:,} of {printable(sheet.source)}, which is row {in_file:,} of the file.\n{text}")
