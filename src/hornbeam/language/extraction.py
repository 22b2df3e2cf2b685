"""Collects the marked strings of the source into a catalogue.

`python -m hornbeam.language.extraction CODE` starts that language's catalogue, or brings it up to date.
"""

import ast
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

from babel.messages import Catalog
from babel.messages.extract import extract_from_file
from babel.messages.pofile import read_po, write_po

PACKAGE = Path(__file__).parents[1]
# Which arguments of each function are text, in Babel's notation.
MARKERS: dict[str, Any] = {"tr": (1,), "tr_later": (1,), "tr_plural": (1, 2), "tr_context": ((1, "c"), 2)}


def marked_strings() -> Catalog:
    """Every marked string in the package's Python, templates and scripts."""
    methods: dict[str, Any] = {".py": _python_calls, ".html": "jinja2.ext:babel_extract", ".js": "javascript"}
    options = {"silent": "false", "parse_template_string": True, "jsx": False}
    found = Catalog()
    for path in sorted(path for path in PACKAGE.rglob("*") if path.suffix in methods):
        for line, text, _, context in extract_from_file(methods[path.suffix], path, MARKERS, options=options):
            found.add(text, locations=[(path.relative_to(PACKAGE).as_posix(), line)], context=context)
    return found


def marker_calls(source: bytes) -> Iterator[tuple[str, ast.Call]]:
    """The calls that mark a string in Python source, each with its function's name."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id in MARKERS:
            yield node.func.id, node


def _python_calls(stream: IO[bytes], *_: object, **__: object) -> Iterator[tuple[int, str, tuple, list[str]]]:
    """Babel's own extractor does not look inside f-strings before Python 3.12."""
    for name, call in sorted(marker_calls(stream.read()), key=lambda found: found[1].lineno):
        texts = tuple(argument.value if isinstance(argument, ast.Constant) else None for argument in call.args)
        yield call.lineno, name, texts, []


def update_catalogue(language: str) -> Path:
    """Add the new strings to a language's catalogue, without translations, and drop those that are no longer used."""
    path = PACKAGE / "language" / "catalogues" / f"{language}.po"
    if path.exists():
        with path.open("rb") as stream:
            catalogue = read_po(stream, abort_invalid=True)
    else:
        catalogue = Catalog(language, header_comment="", project="hornbeam", fuzzy=False)
    catalogue.update(marked_strings(), no_fuzzy_matching=True, update_creation_date=False)
    for message in catalogue:
        message.flags.discard("python-format")  # Babel takes "95% interval" for a placeholder of that kind.
    with path.open("wb") as stream:
        write_po(stream, catalogue, width=120, ignore_obsolete=True, include_lineno=False)
    return path


if __name__ == "__main__":
    print(update_catalogue(sys.argv[1]))
