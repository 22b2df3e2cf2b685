"""A model as one SQL query."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from hornbeam.analysis.constant import constant_notice, warn_if_constant
from hornbeam.errors import SettingError, did_you_mean
from hornbeam.exports.decision import decision_of
from hornbeam.exports.outline import Outline
from hornbeam.exports.sql.columns import SqlColumns, case_of
from hornbeam.exports.sql.dialects import DIALECTS, Dialect
from hornbeam.exports.sql.fractional_rows import Recursion, share_columns
from hornbeam.exports.values import plain_labels, shares_rows, unused_prefix
from hornbeam.model.model import Model, model_of
from hornbeam.model.naming import renamed
from hornbeam.model.tree import TIE_TOLERANCE
from hornbeam.model.view import Node

MAX_COLUMNS = 1600  # PostgreSQL's limit on a table; SQLite's is 2,000.
_TERMS_A_STEP = 100  # A sum nests once for each term, and SQLite and DuckDB stop at 1,000.
_MAX_ARGUMENTS = 100


def export_sql(
    model: object,
    table: str | Sequence[str] = "data",
    dialect: str = "sqlite",
    *,
    keep: Iterable[str] = (),
    feature_names: Iterable | None = None,
    proba: bool = False,
    leaf: bool = False,
) -> str:
    """Write a model as one SQL query, which gives a column `prediction` with a row for each row of a table.

    Parameters
    ----------
    model : estimator
        A fitted estimator or search.
    table : str or sequence of str, default="data"
        The name of a table or view, or its parts, such as `("sales", "orders")`.
    dialect : {"sqlite", "duckdb", "postgresql", "mysql", "spark"}, default="sqlite"
        The database that will run the query. "mysql" also serves MariaDB, and "spark" is also meant for Hive.
    keep : list of str, default=()
        Columns of the table, such as its key, to return before the prediction.
    feature_names : list or dict, default=None
        The table's names for the model's columns, in their order or as a mapping from the old names.
    proba : bool, default=False
        Add a column `proba_LABEL` with the probability of each class.
    leaf : bool, default=False
        Add a column `leaf` with the number of the row's node, as `apply` gives it. A forest gets `leaf_0`, `leaf_1`
        and so on, one for each tree.

    Returns
    -------
    str

    Raises
    ------
    InputError
        If the database cannot express the model exactly. The message gives the reason.
    """
    model = model_of(model)
    if not isinstance(dialect, str) or dialect.lower() not in DIALECTS:
        choices = "'sqlite', 'duckdb', 'postgresql', 'mysql' or 'spark'"
        raise SettingError(f"dialect must be {choices}, not {dialect!r}.{did_you_mean(dialect, DIALECTS)}")
    names = [str(name) for name in renamed(model.schema.names, feature_names, "feature_names")]
    path, kept = _names(table, "table"), _names(keep, "keep")
    if not path:
        raise SettingError("table must have a name.")
    if proba and not model.classifies:
        raise SettingError("proba applies to classes, but this model predicts a number.")
    query = _Query(model, DIALECTS[dialect.lower()], names, path, kept).text(proba=proba, leaf=leaf)
    if not (proba or leaf):
        warn_if_constant(model)
    return query


def _names(given: object, option: str) -> list[str]:
    names: list = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if not all(isinstance(name, str) and name and "\0" not in name for name in names):
        raise SettingError(f"{option} must be a name or a list of names, not {given!r}.")
    return names


class _Query:
    """A SELECT from the table, or from the last of a chain of steps, each of which selects from the one before."""

    def __init__(self, model: Model, dialect: Dialect, names: list[str], table: list[str], keep: list[str]) -> None:
        self._model = model
        self._dialect = dialect
        self._prefix = unused_prefix("hb_", [*names, *table, *keep])
        self._columns = SqlColumns(model, names, dialect, self._prefix)
        self._outlines = [Outline(model, tree, self._columns) for tree in range(len(model.trees))]
        self._classes = plain_labels(model, dialect.title)
        self._labels = [dialect.label(label) for label in self._classes]
        self._sums = [self._own(f"value_{at}") for at in range(model.width)]
        self._keep = keep
        self._passed: list[str] = []  # the columns that every step hands on
        self._steps: list[str] = []
        self._source = f"{'.'.join(map(dialect.name, table))} AS t"

    def text(self, *, proba: bool, leaf: bool) -> str:
        is_recursive = shares_rows(self._model) and self._dialect.has_recursion
        kept, leaves = self._read(leaf, is_recursive)
        if self._columns.is_one_case:
            (outline,) = self._outlines
            values = [self._value(outline, at) for at in range(len(self._sums))] if proba or not self._labels else []
            answers = [self._case(outline, lambda node: self._labels[node.choice or 0])] if self._labels else values
        else:
            if is_recursive:
                self._share_by_recursion()
            elif shares_rows(self._model):
                self._share_by_columns()
            else:
                self._add_trees()
            if shares_rows(self._model):
                self._make_ties_exact()
            values = [f"{name} / {len(self._outlines)}" for name in self._sums]
            answers = [self._decide(values, proba)] if self._labels else values
        own = _numbered("prediction", answers)
        if proba:
            own += [(f"proba_{label}", value) for label, value in zip(self._classes, values, strict=True)]
        own += _numbered("leaf", leaves)
        self._check_names([name for name, _ in own])
        result = [*zip(self._keep, kept, strict=True), *own]
        select = self._select([f"{value} AS {self._dialect.name(name)}" for name, value in result])
        notice = f"/* {sentence} */\n" if (sentence := constant_notice(self._model)) else ""
        if is_recursive:
            select += f"\nORDER BY {self._own('row')}"
        if self._steps:
            select = ("WITH RECURSIVE " if is_recursive else "WITH ") + ",\n".join(self._steps) + f"\n{select}"
        return f"{notice}{self._dialect.advice}{select}\n"

    def _read(self, leaf: bool, is_recursive: bool) -> tuple[list[str], list[str]]:
        """Adds the step `input`, where one is needed. Gives the kept columns and the trees' leaves."""
        kept = [f"t.{self._dialect.name(name)}" for name in self._keep]
        leaves = [self._case(outline, lambda node: str(node.index)) for outline in self._outlines] if leaf else []
        if self._columns.reads_in_place:
            return kept, leaves
        kept_names = [self._own(f"kept_{at}") for at in range(len(kept))]
        read = _named([*self._columns.readings.values(), *kept], [*self._columns.readings, *kept_names])
        if is_recursive:
            read.append(f"row_number() OVER () AS {self._own('row')}")
        self._passed = list(kept_names)
        if leaves and not self._columns.is_one_case:
            self._check_width(len(read) + len(leaves))
            self._step("cells", read or [f"1 AS {self._own('one')}"])
            leaf_names = [self._own(f"leaf_{at}") for at in range(len(leaves))]
            read, leaves = ["*", *_named(leaves, leaf_names)], leaf_names
            self._passed += leaf_names
        self._step("input", read or [f"1 AS {self._own('one')}"], materialized=is_recursive)
        return kept_names, leaves

    def _check_names(self, own: list[str]) -> None:
        uses = Counter(map(self._dialect.identity, own))
        for name in own:
            if uses[self._dialect.identity(name)] > 1:
                raise self._dialect.refusal(f"it cannot tell the column name {name!r} from that of another class")
        for name in self._keep:
            if uses[self._dialect.identity(name)]:
                raise SettingError(f"keep cannot name {name!r}, which is the query's own column.")

    def _own(self, name: object) -> str:
        return f"{self._prefix}{name}"

    def _select(self, selected: list[str]) -> str:
        self._check_width(len(selected))
        return "SELECT\n    " + ",\n    ".join(selected) + f"\n  FROM {self._source}"

    def _check_width(self, n_columns: int) -> None:
        if n_columns > MAX_COLUMNS:
            raise self._dialect.refusal(
                f"its query would need {n_columns:,} columns, and may have {MAX_COLUMNS:,}. Use a smaller model"
            )

    def _step(self, name: str, selected: list[str], *, materialized: bool = False, fenced: bool = True) -> None:
        if len(self._steps) >= self._dialect.max_steps:
            raise self._dialect.refusal(f"its query would need over {len(self._steps)} steps. Use a smaller model")
        body = self._select(selected) + (self._dialect.fence if fenced else "")
        self._steps.append(f"{self._own(name)} AS {'MATERIALIZED ' if materialized else ''}(\n  {body})")
        self._source = self._own(name)

    def _case(self, outline: Outline, answer: Callable[[Node], str]) -> str:
        return case_of(outline.lines(lambda node, way: answer(node), self._dialect.max_nesting))

    def _value(self, outline: Outline, at: int) -> str:
        return self._case(outline, lambda node: self._dialect.real(node.values[at]))

    def _add_trees(self) -> None:
        """Each tree is written once for each class, without the subtrees that agree on that class."""
        terms = [[self._value(outline, at) for outline in self._outlines] for at in range(len(self._sums))]
        self._add_up(terms, list(self._columns.readings))

    def _share_by_columns(self) -> None:
        by_depth, endings = share_columns(self._outlines, self._dialect, self._own)
        read = [*self._columns.readings, *(name for shares in by_depth for name in shares)]
        self._check_width(len(self._passed) + len(read) + len(self._sums))
        # With fences, MySQL would store every share of every row at each step.
        for depth, shares in enumerate(by_depth):
            self._step(f"depth_{depth}", ["*", *_named(list(shares.values()), list(shares))], fenced=False)
        real = self._dialect.real
        terms = [
            [f"{share} * {real(node.values[at])}" for share, node in endings if node.values[at]] or [real(0.0)]
            for at in range(len(self._sums))
        ]
        self._add_up(terms, read, fenced=False)

    def _add_up(self, terms: list[list[str]], read: list[str], *, fenced: bool = True) -> None:
        """Adds steps that sum each value's terms in their order. The terms use the columns in `read`."""
        n_terms = max(map(len, terms))
        for first in range(0, n_terms, _TERMS_A_STEP):
            stop, sums = first + _TERMS_A_STEP, []
            for name, own in zip(self._sums, terms, strict=True):
                so_far = [name] if first else []
                sums.append("\n    + ".join(so_far + own[first:stop]) + f" AS {name}")
            if stop < n_terms:
                self._step(f"sums_{first}", [*self._passed, *read, *sums], fenced=fenced)
            else:
                self._step("sums", [*self._passed, *sums])

    def _share_by_recursion(self) -> None:
        columns, row = list(self._columns.readings), self._own("row")
        self._check_width(max(len(columns), len(self._sums)) + 3)
        self._steps += Recursion(self._outlines, self._dialect, self._own).steps(columns, self._sums)
        self._source = self._own("sums")
        if self._passed:
            self._source += f" JOIN {self._own('input')} USING ({row})"
        self._passed.append(row)

    def _make_ties_exact(self) -> None:
        """Adds the steps that do to the sums what `with_exact_ties` does."""
        largest = self._own("largest_sum")
        found = _extreme(self._dialect.largest, self._sums)
        self._step("largest", [*self._passed, *self._sums, f"{found} AS {largest}"])
        least_tied = f"{largest} * {self._dialect.real(1 - TIE_TOLERANCE)}"
        tied = [f"CASE WHEN {name} >= {least_tied} THEN {largest} ELSE {name} END" for name in self._sums]
        self._step("tied", [*self._passed, *_named(tied, self._sums)])

    def _decide(self, means: list[str], keeps_sums: bool) -> str:
        """The class, from each one's probability. It adds steps, so that no score is written twice."""
        dialect, best = self._dialect, self._own("best")
        cutoff, candidates, costs = decision_of(self._model)
        labels, whens = [self._labels[at] for at in candidates], []
        if keeps_sums:
            self._passed += self._sums
        if cutoff is not None:
            event, least = cutoff
            whens.append(f"{means[event]} >= {dialect.real(least)} THEN {self._labels[event]}")
            if not keeps_sums:
                self._passed.append(self._sums[event])
        if len(candidates) > 1:
            if costs is None:
                scores, extreme, is_best = [means[at] for at in candidates], dialect.largest, f"= {best}"
            else:
                scores = [
                    " + ".join(f"{mean} * {dialect.real(cost)}" for mean, cost in zip(means, column, strict=True))
                    for column in costs.T.tolist()
                ]
                extreme, is_best = dialect.smallest, f"<= {best} * {dialect.real(1 + TIE_TOLERANCE)}"
            names = [self._own(f"score_{at}") for at in range(len(scores))]
            self._step("scores", [*self._passed, *_named(scores, names)])
            self._step("choice", [*self._passed, *names, f"{_extreme(extreme, names)} AS {best}"])
            whens += [f"{name} {is_best} THEN {label}" for name, label in zip(names, labels, strict=True)]
        if not whens:
            return labels[0]
        return "CASE" + "".join(f"\n      WHEN {when}" for when in whens) + f"\n      ELSE {labels[0]} END"


def _named(values: list[str], names: list[str]) -> list[str]:
    return [f"{value} AS {name}" for value, name in zip(values, names, strict=True)]


def _numbered(stem: str, values: list[str]) -> list[tuple[str, str]]:
    """Each value with its column's name, which has a number if there are several."""
    return [(stem if len(values) == 1 else f"{stem}_{at}", value) for at, value in enumerate(values)]


def _extreme(function: str, values: list[str]) -> str:
    """SQLite's takes a limited number of arguments, and with one it would be an aggregate."""
    if len(values) > _MAX_ARGUMENTS:
        values = [_extreme(function, values[at : at + _MAX_ARGUMENTS]) for at in range(0, len(values), _MAX_ARGUMENTS)]
    return values[0] if len(values) == 1 else f"{function}({', '.join(values)})"
