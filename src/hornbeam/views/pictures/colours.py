"""Colours that readers with any kind of colour vision can tell apart."""

from collections.abc import Sequence
from functools import lru_cache

INK, FAINT_INK, OUTLINE, EDGE, TRACK, PAPER = "#1b2230", "#566072", "#9aa3b2", "#c9ced9", "#e3e6ec", "#ffffff"
LIT, OTHER = "#1b2230", "#b4b9c2"
EVENT, EVENT_INK = "#d55e00", "#7a2e00"

# Okabe and Ito's palette, and for more classes Paul Tol's "muted".
_FEW = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442")
_MANY = ("#332288", "#ddcc77", "#117733", "#cc6677", "#88ccee", "#882255", "#44aa99", "#999933", "#aa4499")
# It darkens steadily, so that it also reads in grey.
_RAMP = ("#fff6d1", "#cfeab9", "#8fd0c3", "#6fb0dc")


def class_colours(shares: Sequence[float], event: int | None = None) -> dict[int, str]:
    """By class position. Colours never repeat: where they run out, the rarest classes have none.

    An event has the same colour in every model, and then the other classes have none.
    """
    if event is not None:
        return {event: EVENT}
    palette = _FEW if len(shares) <= len(_FEW) else _MANY
    commonest = sorted(range(len(shares)), key=lambda position: -shares[position])[: len(palette)]
    return dict(zip(sorted(commonest), palette, strict=False))


@lru_cache(maxsize=1024)
def mixed(one: str, other: str, share_of_other: float) -> str:
    """A mixture of two colours, each written as "#rrggbb"."""
    pairs = zip(bytes.fromhex(one[1:]), bytes.fromhex(other[1:]), strict=True)
    return "#" + bytes(round(a + (b - a) * share_of_other) for a, b in pairs).hex()


def ramp(place: float) -> str:
    """The colour for a place from 0 to 1 on a scale."""
    step = min(int(place * (len(_RAMP) - 1)), len(_RAMP) - 2)
    return mixed(_RAMP[step], _RAMP[step + 1], round(place * (len(_RAMP) - 1) - step, 2))


def event_shade(place: float) -> str:
    """The colour for a place from 0 to 1 on the scale of the event's probability. Ink can be read on all of it."""
    return mixed(PAPER, EVENT, round(0.72 * place, 2))
