"""Text for readers, in their language. The source is in English, and each other language is one gettext catalogue."""

from hornbeam.language.choice import current_language, in_language, languages
from hornbeam.language.messages import joined, tr, tr_context, tr_later, tr_plural, translated

__all__ = [
    "current_language",
    "in_language",
    "joined",
    "languages",
    "tr",
    "tr_context",
    "tr_later",
    "tr_plural",
    "translated",
]
