"""A model's columns and target as PMML's fields."""

from collections.abc import Iterable, Sequence
from typing import Any

from hornbeam.data.schema import Column, Kind, Level
from hornbeam.exports.pmml.dates import DateFields, derived_from_date
from hornbeam.exports.pmml.markup import Xml, element, spelt
from hornbeam.exports.values import (
    missing_numbers,
    missing_words,
    plain_labels,
    refusal,
    refuse_equal_texts,
    spellings_seen,
    tested_positions,
    unused_prefix,
)
from hornbeam.model.model import Model

# Booleans are taken as text, since PMML4S reads a missing one as false. Scorers turn a boolean or 1 into one of these.
_TRUTHS: dict[Level, list[Level]] = {
    False: ["false", "False", "FALSE", "0", "0.0"],
    True: ["true", "True", "TRUE", "1", "1.0"],
}


class Fields:
    """The names and types of the tested columns, the target and the results."""

    def __init__(self, model: Model, names: list[str]) -> None:
        self._columns = {position: model.schema.columns[position] for position in tested_positions(model)}
        self.names = {position: names[position] for position in self._columns}
        self._taken = set(self.names.values())
        if len(self._taken) < len(self.names) or "" in self._taken:
            raise refusal("PMML", "each column needs a name of its own. Give other names with feature_names")
        self.target = self._unused(model.target or "target")
        self._taken.add(self.target)
        self._prefix = unused_prefix("hb_", list(self._taken))
        self.spellings = {position: _spellings(column) for position, column in self._columns.items()}
        self.dates = {
            position: DateFields(self.own(f"day_{position}"), self.own(f"clock_{position}"))
            for position, column in self._columns.items()
            if column.kind is Kind.DATE
        }

        labels = plain_labels(model, "PMML")
        if any(isinstance(label, bytes) for label in labels):
            raise refusal("PMML", "its classes are bytes. Use text, numbers or dates as classes")
        self.target_type = _label_type(labels) if labels else "double"
        self.labels = _distinct(labels, "the target")
        self.function = "classification" if labels else "regression"
        self.prediction, self.leaf = self._unused("prediction"), self._unused("leaf")
        self.probabilities = [self._unused(f"proba_{label}") for label in labels]

    def own(self, name: str) -> str:
        """The name of a field that only the document itself reads."""
        return self._prefix + name

    def read_by(self, positions: Iterable[int]) -> list[str]:
        """The fields that the predicates on these columns read."""
        return [name for at in dict.fromkeys(positions) for name in self.dates.get(at, [self.names[at]])]

    def transformations(self) -> Xml:
        """The fields that the outermost model derives from its input."""
        derived = [
            derived
            for position, names in self.dates.items()
            for derived in derived_from_date(self._columns[position], self.names[position], names)
        ]
        return element("LocalTransformations", *derived) if derived else ""

    def dictionary(self) -> Xml:
        inputs = [_data_field(column, self.names[position]) for position, column in self._columns.items()]
        classes = [element("Value", value=label) for label in self.labels]
        target = element("DataField", *classes, name=self.target, optype=self._optype, dataType=self.target_type)
        return element("DataDictionary", *inputs, target, numberOfFields=len(inputs) + 1)

    def schema(self) -> Xml:
        """The outermost model's MiningSchema. An ordered column's unseen level is missing, as in prediction."""
        inputs = [
            element(
                "MiningField",
                name=self.names[position],
                invalidValueTreatment="asMissing" if column.kind is Kind.ORDERED else None,
            )
            for position, column in self._columns.items()
        ]
        return element("MiningSchema", element("MiningField", name=self.target, usageType="target"), *inputs)

    def inner_schema(self, names: Iterable[str], *, has_target: bool = True) -> Xml:
        """The MiningSchema of a model within another, which reads these fields."""
        target = element("MiningField", name=self.target, usageType="target") if has_target else ""
        return element("MiningSchema", target, *(element("MiningField", name=name) for name in names))

    def prediction_output(self) -> Xml:
        return element(
            "OutputField",
            name=self.prediction,
            optype=self._optype,
            dataType=self.target_type,
            feature="predictedValue",
        )

    @property
    def _optype(self) -> str:
        return "categorical" if self.labels else "continuous"

    def _unused(self, name: str) -> str:
        while name in self._taken:
            name = f"_{name}"
        return name


def number_output(name: str, feature: str, /, *expression: Xml, **attributes: object) -> Xml:
    return element(
        "OutputField",
        *expression,
        name=name,
        optype="continuous",
        dataType="double",
        feature=feature,
        **attributes,
    )


def _spellings(column: Column) -> dict[Level, list[Level]]:
    if column.kind is Kind.BOOLEAN or {type(level) for level in column.levels} == {bool}:
        return _TRUTHS
    return spellings_seen(column)


def _data_field(column: Column, name: str) -> Xml:
    """Numbers are continuous even as levels, since PMML4S confuses categorical ones with their positions."""
    levels = [seen for spellings in _spellings(column).values() for seen in spellings]
    texts = _distinct(levels, f"column {column.name!r}")
    missing: Sequence[object]
    if column.kind is Kind.DATE or not all(map(_fits_a_double, levels)):
        optype, data_type = "categorical", "string"
        missing = missing_words(column)
    else:
        optype, data_type = "continuous", "double"
        missing = [float("nan"), *missing_numbers(column)]
    # To list a category's levels would make the others invalid, and the tree has a way for those.
    valid = [] if column.kind is Kind.CATEGORY else [element("Value", value=text) for text in texts]
    absent = [element("Value", value=value, property="missing") for value in missing]
    return element("DataField", *valid, *absent, name=name, optype=optype, dataType=data_type)


def _fits_a_double(value: object) -> bool:
    return type(value) is float or (type(value) is int and abs(value) < 2**53)


def _label_type(labels: Sequence[Any]) -> str:
    """The type that holds all the classes exactly. Scorers keep an integer in 32 bits."""
    if all(isinstance(label, bool) for label in labels):
        return "boolean"
    if all(type(label) is int and abs(label) < 2**31 for label in labels):
        return "integer"
    return "double" if all(map(_fits_a_double, labels)) else "string"


def _distinct(values: Sequence[Any], owner: str) -> list[str]:
    texts = [spelt(value) for value in values]
    refuse_equal_texts(texts, "PMML", owner)
    return texts
