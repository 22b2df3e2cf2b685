"""What all learners share: settings that check themselves, travel as JSON, and fit a model."""

from abc import ABC
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cache
from typing import Any, ClassVar, Self, cast

import numpy as np

from hornbeam.data.encoding import Columns
from hornbeam.data.matrix import take_rows
from hornbeam.data.weights import ClassWeight, class_weights
from hornbeam.errors import InputTypeError, SettingError, did_you_mean
from hornbeam.growing.sample import Sample
from hornbeam.learners.allowed import ALLOWED, Allowed
from hornbeam.learners.fitting.rows import Table
from hornbeam.learners.steering.site import Site
from hornbeam.learners.training import Training
from hornbeam.model.findings import Findings
from hornbeam.model.model import Model
from hornbeam.model.outcome import Classes, Numbers, Outcome, SeveralClassTargets
from hornbeam.model.real_rows import with_moments, with_row_counts
from hornbeam.model.tree import Tree
from hornbeam.pruning.held_out import HeldOut
from hornbeam.runtime.threads import count_threads

RandomState = int | np.random.RandomState | np.random.Generator | None

_SCALARS = frozenset((type(None), int, float, str, bool))


@dataclass(frozen=True, kw_only=True)
class Settings(ABC):
    algorithm: ClassVar[str]
    classifies: ClassVar[bool]
    takes_several_targets: ClassVar[bool] = False
    takes_sparse: ClassVar[bool] = False
    # What this learner takes for the settings where it differs from ALLOWED.
    allowed: ClassVar[Mapping[str, Allowed]] = {}

    categorical_features: Iterable[str | int] | None = None
    random_state: RandomState = None
    n_jobs: int | None = None

    # Not settings of every learner. These values hold for one that does not declare them.
    criterion = "entropy"
    class_weight = cast(ClassWeight, None)

    def __post_init__(self) -> None:
        defaults = self.defaults()
        for name, value in self.by_name().items():
            default = defaults[name]
            is_default = type(value) is type(default) and value == default
            if not is_default and not (allowed := self.allowed.get(name) or ALLOWED[name]).accepts(value):
                raise SettingError(f"The setting {name!r} must be {allowed.words}; not {value!r}.")

    @classmethod
    @cache
    def defaults(cls) -> Mapping[str, Any]:
        return {field.name: field.default for field in fields(cls)}

    def by_name(self) -> Mapping[str, object]:
        """Every setting, for code that treats them all alike."""
        return vars(self)

    @classmethod
    def named(cls, values: Mapping[str, Any]) -> Self:
        """Settings from names that may be misspelt."""
        for name in values:
            if name not in cls.defaults():
                task = "classification" if cls.classifies else "regression"
                hint = did_you_mean(name, cls.defaults()) or f" It has {', '.join(sorted(cls.defaults()))}."
                raise SettingError(f"There is no setting {name!r} for {task} by {cls.algorithm}.{hint}")
        return cls(**values)

    def fit(self, training: Training, rows: np.ndarray, threads: int, validation: HeldOut | None = None) -> Model:
        """Learn from the ascending `rows`, and look at the target of no other row of the table."""
        raise NotImplementedError

    def grow_below(self, site: Site, max_depth: int | None, max_leaves: int | None, *, prunes: bool) -> Tree:
        """A finished subtree for the site's rows, within limits that count from its node.

        With `prunes`, the learner chooses the size as in a fit. Without, it uses the leaves as far as splits gain.
        """
        raise NotImplementedError

    def estimates(self, tree: Tree, site: Site) -> np.ndarray:
        """The values of a subtree at the site, whose nodes come with the plain shares or means of their rows."""
        return tree.value

    @property
    def threads(self) -> int:
        return count_threads(self.n_jobs)

    def draw_seed(self, when_unset: int | None = None) -> int:
        """A seed from `random_state`; without one, `when_unset` if that is given."""
        return seed_from(when_unset if self.random_state is None else self.random_state)

    def suited_to(self, table: Table, /) -> Self:
        """The settings as `fit` applies them to a table, or a refusal of those that do not suit it."""
        return self

    def costs(self, table: Table, /) -> np.ndarray | None:
        """The cost of each mistake, true class by predicted class."""
        return None

    def decision_costs(self, training: Training, rows: np.ndarray) -> np.ndarray | None:
        """The costs by which a model of these rows decides between classes."""
        return self.costs(training)

    def class_factors(self, training: Training, rows: np.ndarray) -> np.ndarray | None:
        """The weight of each class, or None if they weigh the same."""
        if self.class_weight is None or training.classes is None:
            return None
        codes, weights = training.target[rows], None if training.weights is None else training.weights[rows]
        counts = np.bincount(codes, minlength=training.width)
        return self.factors_from_totals(training.classes, counts, np.bincount(codes, weights, training.width))

    def factors_from_totals(self, classes: np.ndarray, rows: np.ndarray, weights: np.ndarray) -> np.ndarray | None:
        """The same, from each class's rows and weight.

        Only the ratios of class weights count. They keep the total weight, which C4.5 reads as a number of rows.
        """
        factors = class_weights(self.class_weight, classes, weights)
        return factors * (weights.sum() / (factors @ weights))

    def sample(self, training: Training, rows: np.ndarray) -> Sample:
        """The rows, weighted by row and class. A row without weight is as if it were not there."""
        if training.table.is_sparse and not self.takes_sparse:
            raise InputTypeError(f"{self.algorithm} does not take a sparse matrix: pass X.toarray(), or use CART.")
        sample = Sample(training.table, training.target, training.width, rows, None, len(training.label_sets) or 1)
        if training.weights is not None:
            sample = sample.scaled(training.weights[rows])
        if training.label_sets:
            return self._weighted_by_each_target(training, rows, sample)
        factors = self.class_factors(training, rows)
        return sample if factors is None else sample.scaled(factors[training.target[sample.rows]])

    def _weighted_by_each_target(self, training: Training, rows: np.ndarray, sample: Sample) -> Sample:
        class_weight, label_sets = self.class_weight, training.label_sets
        if class_weight is None:
            return sample
        each: Sequence[ClassWeight] = ()
        if not isinstance(class_weight, Mapping):
            each = [class_weight] * len(label_sets) if isinstance(class_weight, str) else class_weight
        if len(each) != len(label_sets):
            raise SettingError(f"class_weight must be a list of {len(label_sets)} dicts, one for each target.")
        row_weights = None
        if class_weight == "balanced_weights" and training.weights is not None:
            row_weights = training.weights[rows]
        factors, first = np.ones(len(training.target)), 0
        for weights, labels in zip(each, label_sets, strict=True):
            codes = training.target[:, first : first + len(labels)].argmax(axis=1)
            totals = np.bincount(codes[rows], row_weights, len(labels))
            factors *= class_weights(weights, labels, totals)[codes]
            first += len(labels)
        return sample.scaled(factors[sample.rows])

    def with_real_rows(
        self, trees: Sequence[Tree], training: Training, rows: np.ndarray, threads: int = 1
    ) -> tuple[Tree, ...]:
        """The trees with each node's count of the `rows`, whatever they grew on. A row needs a weight to count."""
        rows = training.folding.weighty(rows)
        columns, target = training.table.values, training.target
        if len(rows) < training.n_rows:
            columns, target = take_rows(columns, rows), target[rows]
        return count_real_rows(trees, training, columns, target, threads)

    def model(
        self,
        table: Table,
        trees: tuple[Tree, ...],
        findings: Findings | None = None,
        costs: np.ndarray | None = None,
        seed: int | None = None,
    ) -> Model:
        outcome: Outcome = Numbers()
        if table.classes is not None:
            outcome = Classes(table.classes, costs)
        elif table.label_sets:
            outcome = SeveralClassTargets(table.label_sets)
        settings = {name: value if type(value) in _SCALARS else _plain(value) for name, value in self.by_name().items()}
        return Model(
            self.algorithm, settings, table.schema, table.target_name, outcome, trees, findings or Findings(), seed
        )


def count_real_rows(
    trees: Sequence[Tree], table: Table, columns: Columns, target: np.ndarray, threads: int = 1
) -> tuple[Tree, ...]:
    """The trees with each node's count of these rows, and for one tree of one number, their mean and spread."""
    if table.classes is not None:
        return with_row_counts(trees, columns, target[:, None], table.width, threads)
    if table.label_sets:
        return with_row_counts(trees, columns, target.nonzero()[1].reshape(len(target), -1), table.width, threads)
    if len(trees) == 1 and table.width == 1:
        return (with_moments(trees[0], columns, target[:, 0]),)
    return with_row_counts(trees, columns, np.zeros((len(target), 1), np.int32), 1, threads)


def seed_from(state: RandomState) -> int:
    """A seed from a `random_state`. As in scikit-learn, None draws on NumPy's global state."""
    if not ALLOWED["random_state"].accepts(state):
        raise SettingError(f"random_state must be {ALLOWED['random_state'].words}; not {state!r}.")
    if isinstance(state, np.random.Generator):
        return int(state.integers(2**32))
    if state is None or isinstance(state, np.random.RandomState):
        return int((state or np.random).randint(2**31 - 1))
    return int(state)


def _plain(value: object) -> object:
    """A setting as JSON. What JSON cannot hold becomes a description, which no setting accepts for a new fit."""
    if type(value) in _SCALARS:
        return value
    if isinstance(value, np.random.RandomState | np.random.Generator):
        return None
    if isinstance(value, Mapping):
        return {"pairs": [[_plain(key), _plain(item)] for key, item in value.items()]}
    if isinstance(value, np.datetime64):
        return str(value)
    if isinstance(value, np.generic | np.ndarray) or hasattr(value, "__array__"):
        return _plain(np.asarray(value).tolist())
    if isinstance(value, list | tuple | set | frozenset | range):
        return [_plain(item) for item in value]
    return str(value)


def from_plain(settings: Mapping[str, Any]) -> dict[str, Any]:
    """The settings that a model keeps, as the values that were given."""
    return {name: _from_plain(value) for name, value in settings.items()}


def _from_plain(value: Any) -> Any:
    if isinstance(value, list):
        return [_from_plain(item) for item in value]
    return dict(value["pairs"]) if isinstance(value, dict) else value
