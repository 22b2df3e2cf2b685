"""The words on a picture's edges, and the ways of missing values that no edge can carry."""

from collections.abc import Iterator

from hornbeam.language import joined, tr, tr_later
from hornbeam.model.conditions import Condition, IsMissing, LevelSet, is_only_for_missing
from hornbeam.model.tree import AS_MISSING, SHARES, STOP
from hornbeam.model.view import Node
from hornbeam.views.fallbacks import Fallbacks
from hornbeam.views.pictures.lettering import bare, filled, text_width, wrapped
from hornbeam.views.wording import Wording

ANSWER_SIZE = 13
_WIDTH, _MAX_LINES = 170, 4
_LEVELS_IN_A_NOTE = 120
_SURROGATES_NAMED = 2
_RULES = {STOP: tr_later("answer here"), SHARES: tr_later("all branches"), AS_MISSING: tr_later("as if missing")}


class Answers:
    """The words on the edges of one picture."""

    def __init__(self, wording: Wording, fallbacks: Fallbacks) -> None:
        self._wording, self._fallbacks = wording, fallbacks
        self._long_lists: dict[tuple[str, ...], int] = {}

    def lines(self, node: Node, branch: int) -> list[str]:
        """What a value has to be to take the branch."""
        condition = _asked(node, branch)
        if not isinstance(condition, LevelSet):
            answer = self._wording.answer(condition).removeprefix("= ").replace("<=", "≤", 1)
            return wrapped(answer, ANSWER_SIZE, 2 * _WIDTH, _MAX_LINES)
        if self._is_the_rest(node, branch):
            return [tr("any other")]
        levels = self._levels(condition)
        if len(levels) == 1:
            return wrapped(levels[0], ANSWER_SIZE, _WIDTH, _MAX_LINES)
        lines = _listed(levels[: 20 * _MAX_LINES])
        if len(lines) <= _MAX_LINES:
            return lines
        number = self._long_lists.setdefault(tuple(levels), len(self._long_lists) + 1)
        shown = 1
        while len(_listed([*levels[: shown + 1], ""])) <= 2:
            shown += 1
        first = wrapped(levels[0], ANSWER_SIZE, _WIDTH, 2) if shown == 1 else _listed(levels[:shown])
        return [*first, tr("+ {count} more (list {number})", count=f"{len(levels) - shown:,}", number=number)]

    def sentence(self, node: Node, branch: int) -> str:
        """The whole condition, with nothing left out."""
        return " ".join([self._wording.condition(_asked(node, branch)), *self.extras(node, branch)])

    def extras(self, node: Node, branch: int) -> list[str]:
        """What else takes the branch."""
        condition, also = _asked(node, branch), []
        takes_unlisted = isinstance(condition, LevelSet) and condition.unlisted
        if takes_unlisted and node.index in self._fallbacks.show_unlisted and not self._is_the_rest(node, branch):
            also.append(tr("or unlisted"))
        shows_missing = node.index in self._fallbacks.show_missing and not is_only_for_missing(condition)
        if condition.missing and shows_missing:
            also.append(tr("or still missing") if node.surrogates else tr("or missing"))
        return also

    def remarks(self, node: Node) -> Iterator[str]:
        """The ways of missing values and unlisted levels that no edge can carry."""
        if node.index in self._fallbacks.show_unlisted and node.unlisted < 0:
            yield tr("unlisted: {rule}", rule=tr(_RULES[node.unlisted]))
        if node.index not in self._fallbacks.show_missing:
            return
        ways = [self._wording.columns[surrogate.conditions[0].position] for surrogate in node.surrogates]
        if len(ways) > _SURROGATES_NAMED + 1:
            ways[_SURROGATES_NAMED:] = [tr("{count} others", count=len(ways) - _SURROGATES_NAMED)]
        if ways:
            ways[0] = tr("ask {column}", column=ways[0])
        if node.missing < 0:
            ways.append(tr(_RULES[node.missing]))
        if ways:
            yield tr("missing: {rule}", rule=tr(", then ").join(ways))

    def notes(self) -> Iterator[str]:
        """Call this after `lines`, which finds the long lists."""
        if self._fallbacks.sentence:
            yield self._fallbacks.sentence
        for levels, number in self._long_lists.items():
            listed, more = joined(levels[:_LEVELS_IN_A_NOTE]), len(levels) - _LEVELS_IN_A_NOTE
            if more > 0:
                listed = tr("{levels}, and {count} more, which export_text lists", levels=listed, count=f"{more:,}")
            yield tr("List {number}: {levels}", number=number, levels=listed)

    def _levels(self, condition: Condition) -> list[str]:
        levels = self._wording.levels(condition)
        return [level if "," in level else bare(level) for level in levels]

    def _is_the_rest(self, node: Node, branch: int) -> bool:
        """Whether the branch takes every level that the only other one does not list, and they are many."""
        condition = node.branches[branch].condition
        if len(node.branches) != 2 or not isinstance(condition, LevelSet):
            return False
        if not condition.unlisted or len(condition.levels) <= 3:
            return False
        return text_width(joined(self._wording.levels(condition)[:50]), ANSWER_SIZE) > _WIDTH


def _asked(node: Node, branch: int) -> Condition:
    """A level test may keep a branch for missing values alone."""
    condition = node.branches[branch].condition
    if is_only_for_missing(condition) and condition.missing:
        return IsMissing(condition.column, condition.position, is_missing=True, missing=True)
    return condition


def _listed(levels: list[str]) -> list[str]:
    comma = joined(["", ""])
    return filled([*(level + comma for level in levels[:-1]), *levels[-1:]], ANSWER_SIZE, _WIDTH)
