"""An estimator's docstring, completed from its base classes, so that each parameter is described once.

A class lists under "Parameters" only what it adds or gives another meaning, as `name : type`. `complete_docstring`
adds the inherited entries and every default, and writes "Attributes" from the properties whose names end in `_`.
"""

import inspect
import re
from dataclasses import fields
from textwrap import indent

_HEADING = re.compile(r"\n\n([A-Z][A-Za-z ]+)\n-{3,}\n")
_ENTRY = re.compile(r"^(\w+) : (.+)((?:\n(?:    .*)?$)*)", re.MULTILINE)

# Docstrings as they were written, before they were completed.
_WRITTEN: dict[type, str] = {}


def complete_docstring(estimator: type) -> None:
    if estimator.__doc__ is None:  # as under python -OO
        return
    _WRITTEN[estimator] = estimator.__doc__
    summary, sections = _sections(estimator)
    sections.pop("Parameters", None)
    attributes = "\n".join([*_attributes(estimator), sections.pop("Attributes", "")]).rstrip()
    sections = {"Parameters": "\n".join(_parameters(estimator)), "Attributes": attributes, **sections}
    written = (f"{heading}\n{'-' * len(heading)}\n{text}" for heading, text in sections.items())
    estimator.__doc__ = "\n\n".join([summary, *written])


def _sections(estimator: type) -> tuple[str, dict[str, str]]:
    """The opening text of a class's own docstring, and each section by its heading."""
    summary, *rest = _HEADING.split(inspect.cleandoc(_WRITTEN.get(estimator) or estimator.__doc__ or ""))
    return summary, dict(zip(rest[::2], rest[1::2], strict=True))


def _parameters(estimator: type) -> list[str]:
    """The entries of the nearest classes come first, since they set the estimator apart."""
    defaults = {field.name: field.default for field in fields(estimator)}
    entries: dict[str, str] = {}
    for base in estimator.__mro__:
        for name, kind, text in _ENTRY.findall(_sections(base)[1].get("Parameters", "")):
            if name in defaults:
                entries.setdefault(name, f"{name} : {kind}, default={defaults[name]!r}{text.rstrip()}")
    return list(entries.values())


def _attributes(estimator: type) -> list[str]:
    entries = []
    for name, member in inspect.getmembers_static(estimator):
        if isinstance(member, property) and name.endswith("_") and not name.startswith("_") and member.__doc__:
            kind = inspect.signature(member.fget).return_annotation  # type: ignore[arg-type]
            heading = f"{name} : {getattr(kind, '__name__', kind)}".removesuffix(" : Any")
            entries.append(f"{heading}\n{indent(inspect.cleandoc(member.__doc__), '    ')}")
    return entries
