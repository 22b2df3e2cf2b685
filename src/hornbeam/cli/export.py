"""hornbeam export"""

import sys
from dataclasses import make_dataclass
from pathlib import Path
from typing import Annotated

from typer import Option

from hornbeam.cli.console import say, writing
from hornbeam.cli.options import ModelPath, with_language, with_option_groups
from hornbeam.errors import SettingError
from hornbeam.runtime.terminal import printable
from hornbeam.workflow.files import check_output
from hornbeam.workflow.saved_model.exporting import EXPORT_OPTIONS, EXPORTERS, find_exporter

# A flag for each option in the table of exporters.
FormatOptions = make_dataclass(
    "FormatOptions",
    [
        (name, Annotated[option.type | None, Option(option.flag, metavar=option.metavar, help=option.help)], None)
        for name, option in EXPORT_OPTIONS.items()
    ],
)


@with_language
@with_option_groups
def export(
    model_path: ModelPath,
    *,
    to: Annotated[
        str | None, Option(metavar="|".join(EXPORTERS), help="By default, what the name of --out says.")
    ] = None,
    out: Annotated[Path | None, Option(metavar="FILE", help="Write to a file.")] = None,
    options: FormatOptions,  # type: ignore[valid-type]
) -> None:
    """Write a saved model as rules, SQL, Python, PMML or ONNX."""
    check_output(out, [model_path])
    exporter = find_exporter(to, out)
    arguments = exporter.arguments({name: value for name, value in vars(options).items() if value is not None})
    on_screen = out is None and sys.stdout.isatty()
    if on_screen and not exporter.is_text:
        raise SettingError(f"The format {exporter.name} is not text. Name a file with --out.")

    from hornbeam.runtime.atomic import atomic_write
    from hornbeam.storage.model_file import read_model

    content = exporter.export(read_model(model_path), arguments, on_screen=on_screen)
    if out is not None:
        with writing(), atomic_write(out) as stream:
            stream.write(content)
    elif on_screen:
        say("\n".join(map(printable, content.decode().rstrip("\n").split("\n"))))
    else:
        sys.stdout.buffer.write(content)
