"""The functions that mark a string for the catalogues and translate it.

They have names of their own because gettext's usual `_` would be shadowed wherever a function discards a value.
Placeholders are those of `str.format`, and always have names, so that a translation can reorder them.
"""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import TypeVar

from hornbeam.language.choice import ENGLISH, current_language, translations

_Value = TypeVar("_Value")


class Message(str):
    """Translated text that remembers its source, so that a notice from a fit can appear in a report in any language."""

    __slots__ = ("language", "template", "values")

    language: str
    template: Callable[[], str]
    values: Mapping[str, object]


def tr(text: str, /, **values: object) -> str:
    """The text in the current language, with its placeholders filled. Without values they stay unfilled."""
    return _message(partial(_lookup, None, text), values)


def tr_context(context: str, text: str, /, **values: object) -> str:
    """As `tr`, for English words that have more than one translation. The context tells them apart."""
    return _message(partial(_lookup, context, text), values)


def tr_plural(one: str, many: str, count: float, /, **values: object) -> str:
    """As `tr`, in the form that suits `count`. The placeholder `{count}` shows it with separators."""
    return _message(partial(_lookup_plural, one, many, count), {"count": count_text(count), **values})


def tr_later(text: str, /) -> str:
    """Only marks the text, for a constant that is made before a language is chosen. Pass it to `tr` when it is used."""
    return text


def joined(items: Iterable[str]) -> str:
    """Names or values as a list within a sentence. Chinese has a comma of its own for these."""
    return _join(tr_context("between the items of a list", "{one}, {next}"), items)


def with_commas(phrases: Iterable[str]) -> str:
    """Phrases with the current language's commas between them."""
    return _join(tr_context("between phrases", "{one}, {next}"), phrases)


def with_semicolons(clauses: Iterable[str]) -> str:
    """Clauses with the current language's semicolons between them."""
    return _join(tr_context("between clauses", "{one}; {next}"), clauses)


def as_paragraph(sentences: Iterable[str]) -> str:
    """Sentences in a row. Chinese puts no space between them."""
    return _join(tr_context("between sentences", "{one} {next}"), sentences)


def translated(text: _Value) -> _Value | str:
    """A result of `tr` in the language that is current now. Any other text is returned as it is."""
    if isinstance(text, Message) and text.language != current_language():
        return _message(text.template, text.values)
    return text


def count_text(count: float) -> str:
    """A count with separators, and with decimals only where some rows count in part."""
    return f"{count:,.2f}".rstrip("0").removesuffix(".")


def _message(template: Callable[[], str], values: Mapping[str, object]) -> Message:
    text = template()
    if values:
        text = text.format_map({name: translated(value) for name, value in values.items()})
    message = Message(text)
    message.language = current_language()
    message.template = template
    message.values = values
    return message


def _join(pair: str, parts: Iterable[str]) -> Message:
    return _message(partial(_joined_text, pair, tuple(parts)), {})


def _joined_text(pair: str, parts: tuple[str, ...]) -> str:
    # The catalogue holds a pair and not the bare separator, since gettext takes an empty translation for none.
    return translated(pair).format(one="", next="").join(map(translated, parts))


def _lookup(context: str | None, text: str) -> str:
    language = current_language()
    if language == ENGLISH:
        return text
    found = translations(language)
    return found.gettext(text) if context is None else found.pgettext(context, text)


def _lookup_plural(one: str, many: str, count: float) -> str:
    language = current_language()
    if language == ENGLISH:
        return one if count == 1 else many
    # gettext's plural rules take whole numbers. A fraction takes the form of two.
    return translations(language).ngettext(one, many, int(count) if count % 1 == 0 else 2)
