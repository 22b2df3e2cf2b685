"""Small charts as SVG. Their words are the report's own; no text of the user's comes here."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from markupsafe import Markup, escape

from hornbeam.language import tr
from hornbeam.views.pictures.lettering import grouped
from hornbeam.views.wording import rounded_number

# As narrow as a phone, so that the text is never scaled down.
_WIDTH, _HEIGHT = 340, 250
_LEFT, _RIGHT, _TOP, _BOTTOM = 66, 320, 10, 206
_TICK_CHARACTERS = 34  # that fit along the bottom


class Axis(NamedTuple):
    title: str
    low: float
    high: float
    logarithmic: bool = False
    is_share: bool = False  # labelled in percent

    def share(self, values: Sequence[float] | np.ndarray) -> np.ndarray:
        scale = np.log if self.logarithmic else np.asarray
        low, high = scale(self.low), scale(self.high)
        return (scale(np.asarray(values, float)) - low) / (high - low)

    def ticks(self) -> list[float]:
        if self.logarithmic:
            firsts = (1, 2, 5) if self.high <= 1000 else (1,)
            ticks = [first * 10.0**power for power in range(math.ceil(math.log10(self.high)) + 1) for first in firsts]
            return [tick for tick in ticks if self.low <= tick <= self.high]
        step = round_step((self.high - self.low) / 6)
        return [at * step for at in range(math.ceil(self.low / step), math.floor(self.high / step + 1e-9) + 1)]

    def label(self, tick: float) -> str:
        return f"{100 * tick:.4g}%" if self.is_share else grouped_number(tick, self.high - self.low)


def grouped_number(value: float, scale: float = 0) -> str:
    """With commas, and four digits or as many more as show differences of the size of `scale`."""
    return grouped(rounded_number(float(value), None, scale))


def round_step(least: float) -> float:
    """The smallest of 1, 2, 5, 10, 20, ... that is at least this much."""
    unit = 10.0 ** math.floor(math.log10(least))
    return next(unit * first for first in (1, 2, 5, 10) if unit * first >= least * (1 - 1e-9))


def bin_edges(values: np.ndarray, n_bins: int) -> np.ndarray:
    """Even bins with round edges, so that no edge gives away a row's value."""
    low, high = float(values.min()), float(values.max())
    step = round_step(
        max((high - low) / n_bins, max(abs(low), abs(high)) * 1e-12, 1e-300) if high > low else abs(low) / 10 or 1
    )
    return step * np.arange(math.floor(low / step), math.floor(high / step) + 2, dtype=float)


def bins_of(values: np.ndarray, edges: np.ndarray) -> np.ndarray:
    return np.clip(edges.searchsorted(values, "right") - 1, 0, len(edges) - 2)


class Chart:
    def __init__(self, across: Axis, up: Axis) -> None:
        self._across, self._up = across, up
        self._marks: list[str] = []

    def line(self, xs: Iterable[float], ys: Iterable[float], style: str) -> None:
        points = " ".join(f"{x:.1f},{y:.1f}" for x, y in self._points(xs, ys))
        self._marks.append(f'<polyline class="{style}" points="{points}"/>')

    def dot(self, x: float, y: float, style: str) -> None:
        ((x, y),) = self._points([x], [y])
        self._marks.append(f'<circle class="{style}" cx="{x:.1f}" cy="{y:.1f}" r="5"/>')

    def block(self, xs: Iterable[float], ys: Iterable[float], opacity: float = 1) -> None:
        (left, bottom), (right, top) = self._points(xs, ys)
        self._marks.append(
            f'<rect class="block" x="{left:.1f}" y="{top:.1f}" width="{right - left:.1f}" height="{bottom - top:.1f}" '
            f'opacity="{opacity:.2f}"/>'
        )

    def svg(self) -> Markup:
        across, up = self._across, self._up
        ticks = across.ticks()
        while max(len(across.label(tick)) + 1 for tick in ticks) * len(ticks) > _TICK_CHARACTERS and len(ticks) > 1:
            ticks = ticks[::2]
        grid, labels = [], []
        for tick, (x, _) in zip(ticks, self._points(ticks, [up.low] * len(ticks)), strict=True):
            grid.append(f"M{x:.1f},{_TOP}V{_BOTTOM}")
            labels.append(f'<text x="{x:.1f}" y="{_BOTTOM + 17}">{across.label(tick)}</text>')
        ticks = up.ticks()
        for tick, (_, y) in zip(ticks, self._points([across.low] * len(ticks), ticks), strict=True):
            grid.append(f"M{_LEFT},{y:.1f}H{_RIGHT}")
            labels.append(f'<text x="{_LEFT - 5}" y="{y + 4:.1f}" text-anchor="end">{up.label(tick)}</text>')
        description = escape(tr("{up} against {across}", up=up.title, across=across.title))
        return Markup(
            f'<svg class="chart" viewBox="0 0 {_WIDTH} {_HEIGHT}" role="img" aria-label="{description}" '
            f'text-anchor="middle" data-frame="{_LEFT} {_RIGHT} {_BOTTOM} {_TOP}" data-highest="{up.high}">'
            f'<path class="grid" d="{"".join(grid)}"/>{"".join(labels)}'
            f'<text x="{(_LEFT + _RIGHT) / 2}" y="{_HEIGHT - 6}">{escape(across.title)}</text>'
            f'<text transform="translate(11 {(_TOP + _BOTTOM) / 2}) rotate(-90)">{escape(up.title)}</text>'
            f"{''.join(self._marks)}</svg>"
        )

    def _points(self, xs: Iterable[float], ys: Iterable[float]) -> list[tuple[float, float]]:
        across = _LEFT + (_RIGHT - _LEFT) * self._across.share(list(xs))
        up = _BOTTOM + (_TOP - _BOTTOM) * self._up.share(list(ys))
        return list(zip(across.tolist(), up.tolist(), strict=True))
