"""SQL for trees that share a row among branches, as C4.5 does with a missing value.

Where the database allows, a recursive query follows each part of a row. Elsewhere each node gets a column with the
row's share of it. Either way the parts are added in prediction's order, since another would round differently.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator

from hornbeam.exports.outline import Outline, last_child_first, shared_parts
from hornbeam.exports.sql.columns import case_of
from hornbeam.exports.sql.dialects import Dialect
from hornbeam.model.tree import SHARES, STOP
from hornbeam.model.view import Node

# In the recursion, a part of a row ends at a node, is about to be tested there, or is about to be shared there.
# Its state is 4 * node + one of these, so that `& 3` tells which. Drivers would take `%` for a placeholder.
_ENDS, _TESTED, _SHARED = range(3)


def share_columns(
    outlines: list[Outline], dialect: Dialect, own: Callable[[object], str]
) -> tuple[list[dict[str, str]], list[tuple[str, Node]]]:
    """Each depth's new columns, by name; and each node where a row can end, after the share of the row that does."""
    real = dialect.real
    by_depth: dict[int, dict[str, str]] = defaultdict(dict)
    endings = []
    for tree, outline in enumerate(outlines):
        reached = {0: (real(1.0), 0)}  # each node's share and depth
        for node in last_child_first(outline.nodes):
            (share, depth), ways = reached[node.index], outline.ways[node.index]
            if not ways:
                endings.append((share, node))
            elif STOP in ways:
                endings.append((f"CASE WHEN {ways[STOP]} THEN {share} ELSE 0 END", node))
            parts = {child: (weight, total) for child, weight, total in shared_parts(node)}
            for way, branch in enumerate(node.branches):
                # The parent's share stands once, since a planner may copy in its expression.
                factor, divisor = f"WHEN {ways.get(way, '1 = 0')} THEN 1", ""
                if branch.child in parts:
                    weight, total = parts[branch.child]
                    factor += f" WHEN {ways[SHARES]} THEN {real(weight)}"
                    divisor = f" / CASE WHEN {ways[SHARES]} THEN {real(total)} ELSE 1 END"
                name = own(f"share_{tree}_{branch.child}")
                by_depth[depth][name] = f"{share} * CASE {factor} ELSE 0 END{divisor}"
                reached[branch.child] = name, depth + 1
    return [by_depth[depth] for depth in sorted(by_depth)], endings


class Recursion:
    """`own` gives the names of the query's own steps and columns. Its step `input` numbers the rows in `row`."""

    def __init__(self, outlines: list[Outline], dialect: Dialect, own: Callable[[object], str]) -> None:
        self._dialect = dialect
        self._own = own
        self._starts: list[str] = []
        self._tests: list[tuple[int, str]] = []
        self._moves: list[str] = []
        self._values: list[str] = []
        first = 0
        for outline in outlines:
            self._add(outline, first)
            first += len(outline.nodes)

    def _add(self, outline: Outline, first: int) -> None:
        real = self._dialect.real
        ordered = list(last_child_first(outline.nodes))
        state = {node.index: 4 * (first + place) for place, node in enumerate(ordered)}

        def ending(node: Node, way: int) -> str:
            return str(state[node.index] + (_SHARED if way == SHARES else _ENDS))

        def onward(node: Node) -> str:
            return str(state[node.index] + (_TESTED if node.branches else _ENDS))

        # Most rows lack nothing, and this takes them to their leaf with no recursion.
        self._starts.append(case_of(outline.lines(ending, self._dialect.max_nesting - 1)))
        for node in ordered:
            ways, tested = outline.ways[node.index], state[node.index] + _TESTED
            if ways:
                self._tests.append((tested, " ".join(case_of(outline.step(node, onward, ending), "").split("\n  "))))
                self._moves.append(f"({tested}, {tested}, {real(1.0)}, {real(1.0)})")
            if not ways or STOP in ways:
                self._values.append(f"({ending(node, STOP)}, {', '.join(map(real, node.values))})")
            for child, weight, total in shared_parts(node):
                move = ending(node, SHARES), onward(outline.nodes[child]), real(weight), real(total)
                self._moves.append(f"({', '.join(move)})")

    def steps(self, columns: list[str], sums: list[str]) -> Iterator[str]:
        """Steps that end in one called `sums`, with the columns `row` and `sums`."""
        own, dialect = self._own, self._dialect
        row, state, share, tree, to = map(own, ("row", "state", "share", "tree", "to"))
        moves, values, parts, roots = map(own, ("moves", "values", "parts", "roots"))
        carried, between = ", ".join([row, *columns]), ",\n    "
        yield f"{roots}({tree}) AS (VALUES {', '.join(f'({at})' for at in range(len(self._starts)))})"
        yield (
            f"{moves}({own('from')}, {to}, {own('weight')}, {own('total')}) AS MATERIALIZED (VALUES\n"
            f"    {between.join(self._moves)})"
        )
        yield f"{values}({state}, {', '.join(sums)}) AS MATERIALIZED (VALUES\n    {between.join(self._values)})"
        start = "".join(f" WHEN {at} THEN {case}" for at, case in enumerate(self._starts))
        yield (
            f"{parts}({carried}, {share}, {state}) AS (\n"
            f"  SELECT {carried}, {dialect.real(1.0)}, CASE {tree}{start} END\n"
            f"  FROM {own('input')} CROSS JOIN {roots}\n  UNION ALL\n"
            f"  SELECT {carried}, {share} * {own('weight')} / {own('total')},\n"
            f"    CASE WHEN ({to} & 3) = {_ENDS} THEN {to} ELSE {_dispatch(to, self._tests)} END\n"
            f"  FROM {parts} JOIN {moves} ON {own('from')} = {state})"
        )
        yield from self._sums(sums, f"{parts} JOIN {values} USING ({state})")

    def _sums(self, sums: list[str], ends: str) -> Iterator[str]:
        own = self._own
        row, state, share, place, left = map(own, ("row", "state", "share", "place", "left"))
        if self._dialect.ordered_sum("", "") is not None:
            added = (f"{self._dialect.ordered_sum(f'{share} * {name}', state)} AS {name}" for name in sums)
            yield f"{own('sums')} AS (\n  SELECT {row}, {', '.join(added)}\n  FROM {ends} GROUP BY {row})"
            return
        terms, running = own("terms"), own("running")
        yield (
            f"{terms} AS MATERIALIZED (\n  SELECT {row}, {', '.join(f'{share} * {name} AS {name}' for name in sums)},\n"
            f"    row_number() OVER (PARTITION BY {row} ORDER BY {state}) AS {place},\n"
            f"    row_number() OVER (PARTITION BY {row} ORDER BY {state} DESC) AS {left}\n  FROM {ends})"
        )
        yield (
            f"{running} AS (\n  SELECT * FROM {terms} WHERE {place} = 1\n  UNION ALL\n"
            f"  SELECT t.{row}, {', '.join(f'r.{name} + t.{name}' for name in sums)}, t.{place}, t.{left}\n"
            f"  FROM {running} AS r JOIN {terms} AS t ON t.{row} = r.{row} AND t.{place} = r.{place} + 1)"
        )
        yield f"{own('sums')} AS (SELECT * FROM {running} WHERE {left} = 1)"


def _dispatch(key: str, cases: list[tuple[int, str]]) -> str:
    """The expression that belongs to a key, found in three levels of CASE rather than one long list."""
    width = round(len(cases) ** (1 / 3)) + 8
    while len(cases) > 1:
        groups = [cases[at : at + width] for at in range(0, len(cases), width)]
        cases = [
            (group[-1][0], "CASE" + "".join(f"\n    WHEN {key} <= {last} THEN {case}" for last, case in group) + " END")
            for group in groups
        ]
    return cases[0][1]
