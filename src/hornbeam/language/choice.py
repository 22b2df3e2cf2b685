"""Which languages there are, and which one is in use."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING

from hornbeam.errors import SettingError

if TYPE_CHECKING:
    from gettext import GNUTranslations
    from importlib.resources.abc import Traversable

    from babel.messages import Catalog

ENGLISH = "en"
# Each thread and each asyncio task has its own value, so two reports can be written at once in two languages.
_language = ContextVar("language", default=ENGLISH)


def languages() -> list[str]:
    """The codes of English and of every language that has a catalogue."""
    files = [Path(file.name) for file in _folder().iterdir()]
    return [ENGLISH, *sorted(file.stem for file in files if file.suffix == ".po")]


def current_language() -> str:
    """The code of the language in use in this thread."""
    return _language.get()


def check_language(language: str | None) -> None:
    """Refuse a language that has no catalogue."""
    if language not in (None, ENGLISH, current_language()) and language not in languages():
        raise SettingError(f"There is no language {language!r}. Choose from: {', '.join(languages())}.")


@contextmanager
def in_language(language: str | None) -> Iterator[None]:
    """Use a language in this thread until the block ends. None keeps the language that is in use."""
    check_language(language)
    token = _language.set(language or current_language())
    try:
        yield
    finally:
        _language.reset(token)


@cache
def catalogue(language: str) -> "Catalog":
    """A language's .po file, as Babel reads it."""
    from babel.messages.pofile import read_po

    with (_folder() / f"{language}.po").open("rb") as stream:
        return read_po(stream, abort_invalid=True)


@cache
def translations(language: str) -> "GNUTranslations":
    """The catalogue, compiled in memory. A compiled file on disk could fall behind its source."""
    from gettext import GNUTranslations

    from babel.messages.mofile import write_mo

    compiled = BytesIO()
    write_mo(compiled, catalogue(language))
    compiled.seek(0)
    return GNUTranslations(compiled)


def _folder() -> "Traversable":
    from importlib.resources import files

    return files("hornbeam.language") / "catalogues"
