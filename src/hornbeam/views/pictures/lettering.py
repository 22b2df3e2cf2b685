"""How much room text takes, and where its lines break. No font is read, so a picture is the same on every machine."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache, lru_cache

from hornbeam.views.wording import spelled

# In ems: the wider of Arial and DejaVu Sans, which is the widest of the usual fallbacks.
_LETTERS_OF_WIDTH = {
    0.28: "'ijl",
    0.32: " ,.I",
    0.36: "-/:;\\f|",
    0.4: "!()[]t",
    0.44: "r",
    0.48: '"',
    0.52: "*J`sz",
    0.56: "?L_c",
    0.6: "kvxy",
    0.64: "$0123456789FTabdeghnopqu{}",
    0.68: "ABEKPSVXYZ",
    0.72: "CR",
    0.76: "HNU",
    0.8: "&DGOQ",
    0.84: "#+<=>^w~",
    0.88: "M",
    0.96: "%",
    1.0: "Wm",
    1.04: "@",
}
_WIDTHS = {letter: width for width, letters in _LETTERS_OF_WIDTH.items() for letter in letters}
_WIDTHS |= {"≤": 0.84, "±": 0.84, "·": 0.36}
_CHINESE, _OPENING, _CLOSING = "\u2e80-\ud7ff", "（《「“", "，。、；：？！）》」”"
# A line may end after a space or a joining mark, and beside a Chinese character. It never ends with an opening mark
# or starts with a closing one.
_PIECES = re.compile(
    f"[{_OPENING}]*(?:[{_CHINESE}]|[^{_CHINESE}{_OPENING}{_CLOSING} _/-]+[_/-]*|.)[{_CLOSING}]* *", re.DOTALL
)
# In a note, Latin words stay whole, and so does a short Chinese name in a list.
_WORDS = re.compile(
    f"[{_OPENING}]*(?:[一-鿿]{{1,6}}[,、]|[{_CHINESE}]|[^{_CHINESE}{_OPENING}{_CLOSING} ]+|[^ ])[{_CLOSING}]* *"
)
_UNSEEN_SPACE = re.compile(r'^$|^[ "]| $|  |[^\S ]|[\u200b\ufeff]')


@cache
def _letter_width(letter: str) -> float:
    if letter in _WIDTHS:
        return _WIDTHS[letter]
    if unicodedata.combining(letter):
        return 0.0
    base = unicodedata.normalize("NFD", letter)[0]
    if base in _WIDTHS:
        return _WIDTHS[base]
    if letter >= "\U0001f000":
        return 1.3
    return 0.8 if letter.islower() else 1.0


@lru_cache(maxsize=1024)  # Most cards repeat the names and figures of others.
def text_width(text: str, size: float) -> float:
    """The most room that the text takes in the usual fonts, in the units of `size`."""
    return size * sum(map(_letter_width, text))


def wrapped(text: str, size: float, width: float, max_lines: int | None = None) -> list[str]:
    """Lines of about even length, none wider than `width`. Past `max_lines`, the middle of the text is left out."""
    if text_width(text, size) <= width:
        return [text]
    pieces = _PIECES.findall(text)
    lines = filled(pieces, size, width)
    if max_lines is not None and len(lines) > max_lines:
        # Long names often differ only at the end.
        return [*lines[: max_lines - 1], "…" + _end_of(text, size, width - size)]
    widest = max(text_width(piece.rstrip(), size) for piece in pieces)
    even = filled(pieces, size, min(width, max(widest, text_width(text, size) / len(lines) + 2 * size)))
    return even if len(even) == len(lines) else lines


def filled(pieces: Iterable[str], size: float, width: float) -> list[str]:
    """Lines that break between pieces, and inside only those that are too wide for a line."""
    lines, used = [""], 0.0
    for piece in pieces:
        parts = [piece] if text_width(piece.rstrip(), size) <= width else _PIECES.findall(piece)
        for part in parts:
            for run in [part] if text_width(part.rstrip(), size) <= width else part:
                if lines[-1] and used + text_width(run.rstrip(), size) > width:
                    lines.append("")
                    used = 0.0
                lines[-1] += run
                used += text_width(run, size)
    return [line.rstrip() for line in lines]


def _end_of(text: str, size: float, width: float) -> str:
    start = len(text)
    while start and (width := width - text_width(text[start - 1], size)) >= 0:
        start -= 1
    return text[start:]


def paragraph(text: str, size: float, width: float) -> list[str]:
    """Full lines that break between words where they can."""
    return filled(_WORDS.findall(text), size, width)


def grouped(number: str) -> str:
    """With commas between the thousands, as counts of rows have."""
    return re.sub(r"(?<![.\d])\d{4,}", lambda digits: f"{int(digits[0]):,}", number)


def bare(words: str) -> str:
    """A spelled name without the quotes that it needs only inside a sentence."""
    if not words.startswith('"'):
        return words
    inner = re.sub(r'\\(["\\])', r"\1", words[1:-1])
    return inner if spelled(inner) == words and not _UNSEEN_SPACE.search(inner) else words
