"""XML as text, with an element on each line."""

import math
import re
from functools import lru_cache
from xml.sax.saxutils import escape, quoteattr

from hornbeam.exports.values import refusal

Xml = str  # A value never holds a raw line break, so indenting cannot change one.

_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_LINE_BREAK = {"\n": "&#10;"}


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


def quoted(value: object) -> str:
    """An attribute's value, with its quotes."""
    if type(value) is int or (type(value) is float and math.isfinite(value)):  # Most are, and need no escaping.
        return f'"{value}"'
    return _quoted_text(value if type(value) is str else spelt(value))


@lru_cache(maxsize=4096)
def _quoted_text(text: str) -> str:
    return quoteattr(spelt(text))


def element(tag: str, /, *children: Xml, **attributes: object) -> Xml:
    """An attribute that is None is left out, and so is an empty child."""
    start = tag
    for name, value in attributes.items():
        if value is not None:
            start += f" {name}={quoted(value)}"
    if not any(children):
        return f"<{start}/>"
    content = indented("\n".join(filter(None, children)), 1)
    return f"<{start}>\n{content}\n</{tag}>"


def indented(xml: Xml, depth: int) -> Xml:
    margin = " " * depth
    return margin + xml.replace("\n", "\n" + margin)


def field(name: str) -> Xml:
    return element("FieldRef", field=name)


def constant(value: float | str) -> Xml:
    if isinstance(value, str):
        return f'<Constant dataType="string">{escape(value, _LINE_BREAK)}</Constant>'
    return f'<Constant dataType="double">{spelt(float(value))}</Constant>'


def apply(function: str, *arguments: Xml) -> Xml:
    return element("Apply", *arguments, function=function)


def derived_field(name: str, expression: Xml) -> Xml:
    return element("DerivedField", expression, name=name, optype="continuous", dataType="double")
