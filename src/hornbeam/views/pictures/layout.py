"""A tidy tree: parents centred over their children, and subtrees as close as their outlines allow."""

from collections.abc import Sequence


class _Outline:
    """One side of a subtree, level by level. The deepest comes first, so that a parent is added at the end."""

    def __init__(self) -> None:
        self.edges: list[float] = []
        self.shift = 0.0

    def covered_by(self, nearer: "_Outline") -> "_Outline":
        """The side of two subtrees together. It costs only as many steps as the shorter has levels."""
        if len(nearer.edges) >= len(self.edges):
            return nearer
        self.edges[-len(nearer.edges) :] = [edge + nearer.shift - self.shift for edge in nearer.edges]
        return self


def centres(parents: Sequence[int], breadths: Sequence[float], gap: float) -> list[float]:
    """Each node's centre along its level, with the first edge at 0. A parent is listed before its children."""
    children: list[list[int]] = [[] for _ in parents]
    for node in range(1, len(parents)):
        children[parents[node]].append(node)
    # Packing from one side crowds small subtrees against it. The mean of both packings keeps every gap.
    forwards = _packed(parents, children, breadths, gap)
    backwards = _packed(parents, [family[::-1] for family in children], breadths, gap)
    places = [(one - other) / 2 for one, other in zip(forwards, backwards, strict=True)]
    first = min(place - breadth / 2 for place, breadth in zip(places, breadths, strict=True))
    return [place - first for place in places]


def _packed(parents: Sequence[int], children: list[list[int]], breadths: Sequence[float], gap: float) -> list[float]:
    places = [0.0] * len(parents)  # at first relative to the parent
    sides: dict[int, tuple[_Outline, _Outline]] = {}
    for node in reversed(range(len(parents))):
        family = children[node]
        left, right = sides.pop(family[0]) if family else (_Outline(), _Outline())
        for child in family[1:]:
            near, far = sides.pop(child)
            overlap = max(a - b for a, b in zip(reversed(right.edges), reversed(near.edges), strict=False))
            places[child] = overlap + right.shift - near.shift + gap
            near.shift += places[child]
            far.shift += places[child]
            left, right = near.covered_by(left), right.covered_by(far)
        middle = places[family[-1]] / 2 if family else 0.0
        for child in family:
            places[child] -= middle
        for side, sign in ((left, -1), (right, 1)):
            side.shift -= middle
            side.edges.append(sign * breadths[node] / 2 - side.shift)
        sides[node] = left, right
    for node in range(1, len(parents)):
        places[node] += places[parents[node]]
    return places
