"""Models that no learner made: built by hand, converted from scikit-learn, or drawn at random."""

from dataclasses import dataclass, field, fields, is_dataclass
from datetime import date

import numpy as np
from hypothesis import strategies as st

from hornbeam.data.schema import Column, Kind, Schema
from hornbeam.model import tree as trees
from hornbeam.model.findings import Findings
from hornbeam.model.model import Model
from hornbeam.model.outcome import Classes, Numbers
from hornbeam.model.tree import AS_MISSING, SHARES, STOP, Surrogates, Tree

DAY = 86_400_000_000


@dataclass
class Sketch:
    """A node of a hand-made tree. `test` is a threshold, or a dict from level code to branch."""

    value: np.ndarray
    weight: float
    rows: int
    impurity: float
    column: int = -1
    test: float | dict = np.nan
    children: tuple = ()
    missing: int = STOP
    unlisted: int = STOP
    seen: bool = False
    surrogates: list = field(default_factory=list)  # (column, test, flipped) for each


def leaf(*weights, rows=None):
    """A leaf with this weight in each class. With no weight at all, it is an empty branch."""
    total = sum(weights)
    shares = np.array(weights) / (total or 1)
    return Sketch(shares, total, int(np.ceil(total)) if rows is None else rows, 1 - (shares**2).sum())


def mean_leaf(mean, rows, variance=0.0):
    return Sketch(np.atleast_1d(mean).astype(float), rows, rows, variance)


def split(column, test, *children, missing=None, unlisted=None, seen=False, surrogates=()):
    """Unless told otherwise, missing values and unlisted levels take the first of the heaviest branches."""
    weights = np.array([child.weight for child in children], float)
    shares, heaviest = weights / weights.sum(), int(weights.argmax())
    values = np.array([child.value for child in children])
    value = shares @ values
    impurity = shares @ ([child.impurity for child in children] + ((values - value) ** 2).sum(axis=1))
    for child in children:
        if child.weight == 0:
            child.value = value
    missing = heaviest if missing is None else missing
    if unlisted is None:
        unlisted = heaviest if isinstance(test, dict) else STOP
    totals = value, weights.sum(), sum(child.rows for child in children), impurity
    return Sketch(*totals, column, test, children, missing, unlisted, seen, list(surrogates))


def _tests(questions):
    listed = [sorted(test.items()) if isinstance(test, dict) else [] for _, test in questions]
    return trees.Tests(
        np.array([column for column, _ in questions], np.int32),
        np.array([np.nan if isinstance(test, dict) else test for _, test in questions], float),
        np.cumsum([0, *map(len, listed)], dtype=np.int64),
        np.array([code for pairs in listed for code, _ in pairs], np.int32),
        np.array([branch for pairs in listed for _, branch in pairs], np.int32),
    )


def tree_of(root):
    nodes = [root]
    for node in nodes:
        nodes.extend(node.children)

    def each(name, dtype):
        return np.array([getattr(node, name) for node in nodes], dtype)

    surrogates = None
    if stand_ins := [surrogate for node in nodes for surrogate in node.surrogates]:
        agreement = np.linspace(0.95, 0.6, len(stand_ins))
        surrogates = Surrogates(
            np.cumsum([0, *(len(node.surrogates) for node in nodes)], dtype=np.int64),
            _tests([surrogate[:2] for surrogate in stand_ins]),
            np.array([surrogate[2] for surrogate in stand_ins], bool),
            agreement,
            2 * agreement - 1,
        )
    return Tree(
        n_children=np.array([len(node.children) for node in nodes], np.int32),
        tests=_tests([(node.column, node.test) for node in nodes]),
        missing=each("missing", np.int32),
        unlisted=each("unlisted", np.int32),
        missing_seen=each("seen", bool),
        value=each("value", float),
        weight=each("weight", float),
        n_rows=each("rows", np.int64),
        impurity=each("impurity", float),
        surrogates=surrogates,
        is_unweighted=all(node.weight == node.rows for node in nodes),
    )


def build_model(*roots, columns=("x",), classes=("no", "yes"), costs=None, event=None, cutoff=None, **others):
    """A model of these sketches or trees. A column given only by name holds numbers."""
    columns = tuple(Column(column, Kind.NUMBER) if isinstance(column, str) else column for column in columns)
    return Model(
        **{"algorithm": "cart", "settings": {}, "target": "y", **others},
        schema=Schema(columns, named=True),
        outcome=Numbers() if classes is None else Classes(np.asarray(classes), costs, event, cutoff),
        trees=tuple(root if isinstance(root, Tree) else tree_of(root) for root in roots),
    )


def chain(depth):
    """The tree of x = 0 .. depth and y = x mod 2."""
    node = leaf(1 - depth % 2, depth % 2)
    for x in reversed(range(depth)):
        node = split(0, x + 0.5, leaf(1 - x % 2, x % 2), node)
    return node


def from_scikit_learn(fitted):
    """The model of a scikit-learn tree or forest that was fitted on numbers."""
    converted = []
    for member in getattr(fitted, "estimators_", [fitted]):
        source = member.tree_
        levels = [np.array([0])]
        while len(inner := levels[-1][source.children_left[levels[-1]] >= 0]):
            levels.append(np.column_stack((source.children_left[inner], source.children_right[inner])).ravel())
        order = np.concatenate(levels)
        is_inner, none = source.children_left[order] >= 0, np.empty(0, np.int32)
        column = np.where(is_inner, source.feature[order], -1).astype(np.int32)
        threshold = np.where(is_inner, source.threshold[order], np.nan)
        tree = Tree(
            n_children=is_inner.astype(np.int32) * 2,
            tests=trees.Tests(column, threshold, np.zeros(len(order) + 1, np.int64), none, none),
            missing=np.where(is_inner, source.missing_go_to_left[order] == 0, STOP).astype(np.int32),
            unlisted=np.full(len(order), STOP, np.int32),
            missing_seen=np.zeros(len(order), bool),
            value=source.value[order].reshape(len(order), -1),
            weight=source.weighted_n_node_samples[order],
            n_rows=source.n_node_samples[order].astype(np.int64),
            impurity=source.impurity[order],
        )
        converted.append(tree)
    columns = [f"x{position}" for position in range(fitted.n_features_in_)]
    return build_model(*converted, columns=columns, classes=getattr(fitted, "classes_", None))


def exact_content(thing):
    """A value that is equal for two models, or parts of them, only if they agree in every type and bit."""
    if isinstance(thing, np.ndarray):
        content = exact_content(list(thing)) if thing.dtype.kind in "OT" else thing.tobytes()
        return thing.dtype, thing.shape, content
    if is_dataclass(thing):
        return {entry.name: exact_content(getattr(thing, entry.name)) for entry in fields(thing)}
    if isinstance(thing, tuple | list):
        return [exact_content(item) for item in thing]
    return repr(thing)


AWKWARD_TEXT = (
    *("dose (mg)", "dose-mg", 'pipe 3" wide', "size\\N", "R&D <5", "樹高", "O'Neil", "</script>", "x\\"),
    *("", " ", "a", " a", "a ", "a, b", '"a"', "a\nb", "a\\nb", "\x1b[2J", "a or missing", "1", "true", "NA"),
)
LABELS = (
    np.array(["no", "x\\", "是", "🌳"]),
    np.array(["", "a, b", "no", "yes"], object),
    np.array([-3, 0, 7, 2**62]),
    np.array([0, 1, 2, 255], np.uint8),
    np.array([-0.5, 0.1, 2, 1e30], np.float32),
    np.array([False, True]),
    np.array(["1969-12-31", "2024-02-29", "2025-03-09"], "M8[D]"),
    np.array([date(1, 1, 1), date(2024, 2, 29)], object),
)
COLUMN_KINDS = (Kind.NUMBER, Kind.CATEGORY, Kind.ORDERED, Kind.BOOLEAN, Kind.DATE)


@st.composite
def _column(draw, name):
    kind = draw(st.sampled_from(COLUMN_KINDS))
    if kind is Kind.DATE:
        zone = draw(st.sampled_from([None, "UTC", "Asia/Shanghai", "America/New_York"]))
        return Column(name, kind, zone=zone, has_time=zone is not None or draw(st.booleans()))
    if kind in (Kind.NUMBER, Kind.BOOLEAN):
        return Column(name, kind)
    pool = draw(st.sampled_from([AWKWARD_TEXT, range(-5, 30), (-1.5, 0.1, 2.0, 1e20)]))
    levels = draw(st.lists(st.sampled_from(pool), min_size=2, max_size=14, unique=True))
    return Column(name, kind, tuple(levels if kind is Kind.ORDERED else sorted(levels)))


def _question(draw, columns, most_branches):
    """A column's position, a test on it, and the test's number of branches."""
    position = draw(st.sampled_from([at for at, c in enumerate(columns) if c.kind is not Kind.IDENTIFIER]))
    column = columns[position]
    if column.kind is Kind.CATEGORY:
        codes = draw(st.permutations(range(len(column.levels))))[: draw(st.integers(2, len(column.levels)))]
        branches = draw(st.integers(2, min(most_branches, len(codes))))
        return position, {code: at % branches for at, code in enumerate(codes)}, branches
    thresholds = {
        Kind.NUMBER: st.floats(allow_nan=False, allow_infinity=False) | st.integers(-9, 9).map(lambda n: n / 2),
        Kind.BOOLEAN: st.just(0.5),
        Kind.ORDERED: st.integers(0, max(0, 2 * len(column.levels) - 3)).map(lambda n: n / 2),
        Kind.DATE: st.integers(-40_000, 60_000).map(lambda n: n * DAY / 2)
        | st.integers(-(2**52), 2**52).map(lambda n: n / 2),
    }
    return position, np.inf if draw(st.integers(0, 7)) == 7 else draw(thresholds[column.kind]), 2


def _sketch(draw, columns, leaves, depth, with_surrogates):
    if depth == 0 or draw(st.integers(0, 4)) == 4:
        return draw(leaves)
    column, test, branches = _question(draw, columns, 4)
    children = [_sketch(draw, columns, leaves, depth - 1, with_surrogates) for _ in range(branches)]
    if branches > 2 and draw(st.booleans()):
        children[-1] = Sketch(children[-1].value, 0, 0, 0.0)
    rules = st.sampled_from([None, *range(branches), STOP])
    options = {"missing": draw(rules | st.just(SHARES)), "seen": draw(st.booleans())}
    if test == np.inf:
        options = {"missing": 1, "seen": True}
    elif with_surrogates and branches == 2:
        count = draw(st.integers(0, 2))
        options["surrogates"] = [(*_question(draw, columns, 2)[:2], draw(st.booleans())) for _ in range(count)]
    if isinstance(test, dict):
        options["unlisted"] = draw(rules | st.just(AS_MISSING))
    return split(column, test, *children, **options)


@st.composite
def models(draw, max_trees=3, max_depth=3):
    """Valid models that use every feature of Tree and Model, with awkward names and labels."""
    names = draw(st.lists(st.sampled_from(AWKWARD_TEXT), min_size=1, max_size=4, unique=True))
    columns = [draw(_column(name)) for name in names]
    if draw(st.booleans()):
        columns.insert(0, Column("id", Kind.IDENTIFIER))
    classes = costs = None
    if draw(st.integers(0, 2)) < 2:
        classes = draw(st.sampled_from(LABELS))[: draw(st.sampled_from([2, 3, 4, 1]))]
        unit = draw(st.sampled_from([1, 1 / 3]))
        counts = st.lists(st.integers(0, 9) | st.just(70_000), min_size=len(classes), max_size=len(classes))
        leaves = counts.filter(any).map(lambda drawn: leaf(*(unit * count for count in drawn), rows=sum(drawn)))
        if draw(st.integers(0, 3)) == 3:
            costs = (1 - np.eye(len(classes))) * draw(st.permutations([1, 2.5, 7, 0.1]))[: len(classes)]
    else:
        means = st.tuples(*[st.floats(-1e12, 1e12)] * draw(st.sampled_from([1, 1, 2])))
        leaves = st.builds(mean_leaf, means, st.integers(1, 300), st.floats(0, 1e6))
    with_surrogates, n_trees = draw(st.booleans()), draw(st.integers(1, max_trees))
    return build_model(
        *(_sketch(draw, columns, leaves, max_depth, with_surrogates) for _ in range(n_trees)),
        columns=columns,
        classes=classes,
        costs=costs,
        algorithm="cart" if n_trees == 1 else "forest",
        target=draw(st.sampled_from([None, *AWKWARD_TEXT])),
        settings=draw(st.sampled_from([{}, {"max_depth": None, "ccp_alpha": 0.1, "categorical": ["樹高", 2]}])),
        findings=draw(st.sampled_from([Findings(), Findings(pruning={"cp": [0.0, 5e-324], "loss": [np.nan, np.inf]})])),
    )
