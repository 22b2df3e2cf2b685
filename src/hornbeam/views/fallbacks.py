"""Where a tree sends missing values and unlisted levels, said once wherever one sentence is true."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum, auto

from hornbeam.language import tr, tr_later, with_semicolons
from hornbeam.model.conditions import IsMissing, LevelSet
from hornbeam.model.tree import AS_MISSING, SHARES, STOP
from hornbeam.model.view import Node


class _Rule(IntEnum):  # A plain Enum's members are slow to hash, and every test votes for one.
    HEAVIEST_LAST = auto()
    HEAVIEST_FIRST = auto()
    STOP = auto()
    SHARES = auto()
    AS_MISSING = auto()


_RULE_OF_CODE = {STOP: _Rule.STOP, SHARES: _Rule.SHARES, AS_MISSING: _Rule.AS_MISSING}
_WORDS = {
    _Rule.STOP: tr_later("stops at the test and takes the answer of all its rows"),
    _Rule.SHARES: tr_later("is shared among the branches by weight"),
    _Rule.AS_MISSING: tr_later("counts as missing"),
}


def rule_words(code: int) -> str:
    """What happens to a value under STOP, SHARES or AS_MISSING."""
    return tr(_WORDS[_RULE_OF_CODE[code]])


@dataclass(frozen=True)
class Fallbacks:
    """The nodes that have to show their own way, and the sentence that is true of all the others."""

    show_missing: frozenset[int]
    show_unlisted: frozenset[int]
    sentence: str  # empty if there are no others
    missing_rule: str  # the part of it that says what a missing value does
    unlisted_rule: str  # the same for an unlisted level


def fallbacks_of(opened: Iterable[Node], *, weighted: bool) -> Fallbacks:
    """For the nodes whose branches are shown. A way that training learnt is always shown in place."""
    nodes = list(opened)
    learnt = {node.index for node in nodes if node.missing_seen or isinstance(node.branches[0].condition, IsMissing)}
    unseen = [(node, node.missing) for node in nodes if node.index not in learnt]
    by_level = [(node, node.unlisted) for node in nodes if isinstance(node.branches[0].condition, LevelSet)]
    missing, odd_missing = _common_rule(unseen, weighted)
    unlisted, odd_unlisted = _common_rule(by_level, weighted)
    if missing and any(node.surrogates for node, _ in unseen):
        missing = tr("follows the test's surrogates, or failing those {rule}", rule=missing)
    shown = learnt | odd_missing
    clauses = _clauses(missing, unlisted)
    if not clauses:
        sentence = ""
    elif shown or odd_unlisted:
        sentence = tr("Where not shown, {clauses}.", clauses=with_semicolons(clauses))
    else:
        sentence = tr("At every test, {clauses}.", clauses=with_semicolons(clauses))
    return Fallbacks(frozenset(shown), frozenset(odd_unlisted), sentence, missing, unlisted)


def _clauses(missing_rule: str, unlisted_rule: str) -> list[str]:
    if missing_rule and missing_rule == unlisted_rule:
        return [tr("a missing value or an unlisted level {rule}", rule=missing_rule)]
    clauses = []
    if missing_rule:
        clauses.append(tr("a missing value {rule}", rule=missing_rule))
    if unlisted_rule:
        clauses.append(tr("an unlisted level {rule}", rule=unlisted_rule))
    return clauses


def _common_rule(ways: list[tuple[Node, int]], weighted: bool) -> tuple[str, set[int]]:
    """The words for the rule that most of these ways follow, and the nodes that do not follow it."""
    followed = {node.index: _rules_followed(node, way) for node, way in ways}
    votes = Counter(rule for rules in followed.values() for rule in rules)
    rule = max(_Rule, key=lambda rule: votes[rule])
    others = {index for index, rules in followed.items() if rule not in rules}
    if not votes:
        return "", others
    if rule in _WORDS:
        return tr(_WORDS[rule]), others
    words = tr("takes the branch with the most weight") if weighted else tr("takes the branch with the most rows")
    has_ties = any(rules == {rule} for rules in followed.values())
    if not has_ties:
        return words, others
    if rule is _Rule.HEAVIEST_LAST:
        return tr("{rule} (the last, in a tie)", rule=words), others
    return tr("{rule} (the first, in a tie)", rule=words), others


def _rules_followed(node: Node, way: int) -> set[_Rule]:
    if way < 0:
        return {_RULE_OF_CODE[way]}
    most = max(branch.weight for branch in node.branches)
    heaviest = [at for at, branch in enumerate(node.branches) if branch.weight == most]
    ends = {_Rule.HEAVIEST_FIRST: heaviest[0], _Rule.HEAVIEST_LAST: heaviest[-1]}
    return {rule for rule, branch in ends.items() if branch == way}
