"""XML as lists of lines. The standard library's writers recurse, which a deep tree does not survive."""

import re
from collections.abc import Iterable
from xml.sax.saxutils import escape, quoteattr

from hornbeam.exports.values import refusal

Lines = list[str]

_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_DEEPEST_MARGIN = 40  # Beyond it lines move in no further, so that size stays linear in a tree's depth.


def spelt(value: object) -> str:
    """A value as XML Schema writes it. A float keeps every bit."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return repr(value).replace("inf", "INF").replace("nan", "NaN")
    text = str(value)
    if _NOT_XML.search(text):
        raise refusal("PMML", f"XML cannot hold one of the characters in {text!r}")
    return text


def start_tag(tag: str, /, **attributes: object) -> str:
    """An attribute that is None is left out."""
    written = (f" {name}={quoteattr(spelt(value))}" for name, value in attributes.items() if value is not None)
    return f"<{tag}{''.join(written)}>"


def element(tag: str, /, *children: Lines, **attributes: object) -> Lines:
    start, inside = start_tag(tag, **attributes), indented(line for child in children for line in child)
    return [start, *inside, f"</{tag}>"] if inside else [f"{start[:-1]}/>"]


def indented(lines: Iterable[str], depth: int = 1) -> Lines:
    margin = " " * min(depth, _DEEPEST_MARGIN)
    return [margin + line for line in lines]


def field(name: str) -> Lines:
    return element("FieldRef", field=name)


def constant(value: float | str) -> Lines:
    if isinstance(value, str):
        return [f'<Constant dataType="string">{escape(value)}</Constant>']
    return [f'<Constant dataType="double">{spelt(float(value))}</Constant>']


def apply(function: str, *arguments: Lines) -> Lines:
    return element("Apply", *arguments, function=function)


def derived_field(name: str, expression: Lines) -> Lines:
    return element("DerivedField", expression, name=name, optype="continuous", dataType="double")
