"""A model as one SQL query."""

from collections.abc import Callable, Iterable, Sequence

from hornbeam.errors import SettingError, did_you_mean
from hornbeam.exports.outline import Outline
from hornbeam.exports.sql.columns import SqlColumns, case_of
from hornbeam.exports.sql.dialects import DIALECTS, Dialect
from hornbeam.exports.sql.fractional_rows import Sharing
from hornbeam.exports.values import plain_labels, shares_rows, unused_prefix
from hornbeam.model.model import Model, model_of
from hornbeam.model.naming import renamed
from hornbeam.model.tree import TIE_TOLERANCE
from hornbeam.model.view import Node

MAX_COLUMNS = 1600  # PostgreSQL's limit on a table; SQLite's is 2,000.
_TREES_A_STEP = 100  # A sum nests once for each term, and SQLite and DuckDB stop at 1,000.
_MAX_ARGUMENTS = 100


def export_sql(
    model: object,
    table: str | Sequence[str] = "data",
    dialect: str = "sqlite",
    *,
    keep: Iterable[str] = (),
    feature_names: Iterable | None = None,
) -> str:
    """A query that gives a column `prediction`, with one row for each row of the table.

    Args:
        model: a fitted estimator or search.
        table: the name of a table or view, or its parts, such as `("sales", "orders")`.
        dialect: `"sqlite"`, `"duckdb"` or `"postgresql"`.
        keep: columns of the table, such as its key, to return before the prediction.
        feature_names: the table's names for the model's columns, in their order or as a mapping from the old ones.
    """
    model = model_of(model)
    if not isinstance(dialect, str) or dialect.lower() not in DIALECTS:
        raise SettingError(
            f"dialect must be 'sqlite', 'duckdb' or 'postgresql', not {dialect!r}.{did_you_mean(dialect, DIALECTS)}"
        )
    names = [str(name) for name in renamed(model.schema.names, feature_names, "feature_names")]
    path, kept = _names(table, "table"), _names(keep, "keep")
    if not path:
        raise SettingError("table must have a name.")
    if "prediction" in map(str.lower, kept):
        raise SettingError("keep cannot name 'prediction', which is the query's own column.")
    return _Query(model, DIALECTS[dialect.lower()], names, path, kept).text()


def _names(given: object, option: str) -> list[str]:
    names: list = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if not all(isinstance(name, str) and name and "\0" not in name for name in names):
        raise SettingError(f"{option} must be a name or a list of names, not {given!r}.")
    return names


class _Query:
    """A chain of steps, each of which selects from the one before."""

    def __init__(self, model: Model, dialect: Dialect, names: list[str], table: list[str], keep: list[str]) -> None:
        self._model, self._dialect = model, dialect
        self._prefix = unused_prefix("hb_", [*names, *table, *keep])
        self._columns = SqlColumns(model, names, dialect, self._prefix)
        self._outlines = [Outline(model, tree, self._columns) for tree in range(len(model.trees))]
        self._labels = [dialect.label(label) for label in plain_labels(model, dialect.title)]
        self._sums = [self._own(f"value_{at}") for at in range(model.trees[0].value.shape[1])]
        self._kept = {self._own(f"kept_{at}"): dialect.name(name) for at, name in enumerate(keep)}
        self._passed = list(self._kept)
        self._steps: list[str] = []
        self._source = f"{'.'.join(map(dialect.name, table))} AS t"

    def text(self) -> str:
        shares, columns = shares_rows(self._model), self._columns
        read = [f"{columns.read(position, 't')} AS {name}" for position, name in columns.names.items()]
        read += [f"t.{name} AS {alias}" for alias, name in self._kept.items()]
        read += [f"row_number() OVER () AS {self._own('row')}"] * shares
        self._step("input", read or ["1"], materialized=shares)
        if shares:
            self._share()
        elif len(self._outlines) > 1:
            self._add_trees()
        answers = self._from_sums() if shares or len(self._outlines) > 1 else self._from_one_tree()
        names = ["prediction"] if len(answers) == 1 else [f"prediction_{at}" for at in range(len(answers))]
        selected = [f"{alias} AS {name}" for alias, name in self._kept.items()]
        selected += [f"{answer} AS {name}" for answer, name in zip(answers, names, strict=True)]
        steps, order = ",\n".join(self._steps), f"\nORDER BY {self._own('row')}" * shares
        return f"{self._dialect.advice}WITH {'RECURSIVE ' * shares}{steps}\n{self._select(selected)}{order}\n"

    def _own(self, name: object) -> str:
        return f"{self._prefix}{name}"

    def _select(self, selected: list[str]) -> str:
        self._check_width(len(selected))
        return "SELECT\n    " + ",\n    ".join(selected) + f"\n  FROM {self._source}"

    def _check_width(self, n_columns: int) -> None:
        if n_columns > MAX_COLUMNS:
            raise self._dialect.refusal(
                f"its tested columns and classes need {n_columns:,} columns, and a query may have {MAX_COLUMNS:,}"
            )

    def _step(self, name: str, selected: list[str], materialized: bool = False) -> None:
        body = f"{self._select(selected)}{self._dialect.fence}"
        self._steps.append(f"{self._own(name)} AS {'MATERIALIZED ' * materialized}(\n  {body})")
        self._source = self._own(name)

    def _case(self, outline: Outline, answer: Callable[[Node], str]) -> str:
        return case_of(outline.lines(lambda node, way: answer(node), self._dialect.max_nesting))

    def _value(self, outline: Outline, at: int) -> str:
        return self._case(outline, lambda node: self._dialect.real(node.values[at]))

    def _from_one_tree(self) -> list[str]:
        (outline,) = self._outlines
        if self._labels:
            return [self._case(outline, lambda node: self._labels[node.choice or 0])]
        return [self._value(outline, at) for at in range(len(self._sums))]

    def _add_trees(self) -> None:
        """Each tree is written once for each class, without the subtrees that agree on that class."""
        for first in range(0, len(self._outlines), _TREES_A_STEP):
            outlines, sums = self._outlines[first : first + _TREES_A_STEP], []
            for at, name in enumerate(self._sums):
                terms = [name] * bool(first) + [self._value(outline, at) for outline in outlines]
                sums.append("\n    + ".join(terms) + f" AS {name}")
            is_last = first + _TREES_A_STEP >= len(self._outlines)
            self._step(f"trees_{first}", [*self._passed, *([] if is_last else self._columns.names.values()), *sums])

    def _share(self) -> None:
        columns, row = list(self._columns.names.values()), self._own("row")
        self._check_width(max(len(columns), len(self._sums)) + 3)
        self._steps += Sharing(self._outlines, self._dialect, self._own).steps(columns, self._sums)
        self._source = self._own("sums") + f" JOIN {self._own('input')} USING ({row})" * bool(self._kept)
        self._passed.append(row)

    def _from_sums(self) -> list[str]:
        dialect, costs, best = self._dialect, self._model.costs, self._own("best")
        means = [f"{name} / {len(self._outlines)}" for name in self._sums]
        if not self._labels:
            return means
        if len(self._labels) == 1:
            return self._labels
        if costs is None:
            scores, extreme, is_best = means, dialect.largest, f"= {best}"
        else:
            scores = [
                " + ".join(f"{mean} * {dialect.real(cost)}" for mean, cost in zip(means, column, strict=True))
                for column in costs.T.tolist()
            ]
            extreme, is_best = dialect.smallest, f"<= {best} * {dialect.real(1 + TIE_TOLERANCE)}"
        names = [self._own(f"score_{at}") for at in range(len(scores))]
        self._step("scores", [*self._passed, *map(" AS ".join, zip(scores, names, strict=True))])
        groups = [names[at : at + _MAX_ARGUMENTS] for at in range(0, len(names), _MAX_ARGUMENTS)]
        found = _extreme(extreme, [_extreme(extreme, group) for group in groups])
        self._step("choice", [*self._passed, *names, f"{found} AS {best}"])
        pairs = zip(names, self._labels, strict=True)
        whens = "".join(f"\n      WHEN {name} {is_best} THEN {label}" for name, label in pairs)
        return [f"CASE{whens}\n      ELSE {self._labels[0]} END"]


def _extreme(function: str, values: list[str]) -> str:
    """With one argument, SQLite's would be an aggregate."""
    return values[0] if len(values) == 1 else f"{function}({', '.join(values)})"
