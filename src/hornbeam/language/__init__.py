"""Text for readers, in their language. The source is in English, and each other language is one gettext catalogue."""

from hornbeam.language.choice import current_language, in_language, languages
from hornbeam.language.messages import (
    as_paragraph,
    joined,
    tr,
    tr_context,
    tr_later,
    tr_plural,
    translated,
    with_commas,
    with_semicolons,
)

__all__ = [
    "as_paragraph",
    "current_language",
    "in_language",
    "joined",
    "languages",
    "tr",
    "tr_context",
    "tr_later",
    "tr_plural",
    "translated",
    "with_commas",
    "with_semicolons",
]
