"""Users' text, made safe and lined up for a terminal."""

import re
from collections.abc import Sequence

# Controls, line separators, marks that reorder text, and lone surrogates, which cannot be encoded.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: object) -> str:
    """The text with every character that would steer a terminal spelled as its Python escape."""
    return _UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), str(text))


def aligned(rows: Sequence[Sequence[object]], *, left: int = 1, gap: int = 2) -> str:
    """A plain table of printable cells. The first `left` columns are flush left, the rest flush right.

    Rows may be short or empty. Widths count terminal cells, of which a Chinese character takes two.
    """
    from rich.cells import cell_len

    table = [[printable(cell) for cell in row] for row in rows]
    widths = [0] * max(map(len, table), default=0)
    for row in table:
        for column, cell in enumerate(row):
            widths[column] = max(widths[column], cell_len(cell))

    def padded(column: int, cell: str) -> str:
        padding = " " * (widths[column] - cell_len(cell))
        return cell + padding if column < left else padding + cell

    return "\n".join((" " * gap).join(padded(*cell) for cell in enumerate(row)).rstrip() for row in table)
