"""XML as lists of lines."""

import math
import re
from collections.abc import Iterable
from functools import lru_cache
from xml.sax.saxutils import escape, quoteattr

from hornbeam.exports.values import refusal

Lines = list[str]

_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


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
    for name, value in attributes.items():
        if type(value) is int or (type(value) is float and math.isfinite(value)):  # Most are, and need no escaping.
            tag += f' {name}="{value}"'
        elif value is not None:
            tag += f" {name}={_quoted(value if type(value) is str else spelt(value))}"
    return f"<{tag}>"


@lru_cache(maxsize=4096)
def _quoted(text: str) -> str:
    return quoteattr(spelt(text))


def element(tag: str, /, *children: Lines, **attributes: object) -> Lines:
    start = start_tag(tag, **attributes)
    if not any(children):
        return [f"{start[:-1]}/>"]
    return [start, *(f" {line}" for child in children for line in child), f"</{tag}>"]


def indented(lines: Iterable[str], depth: int) -> Lines:
    margin = " " * depth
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
