"""`fit --like`: what a model remembers of the options of its fit, and how a later fit takes them over."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from hornbeam.analysis.cutoffs import CutoffRule
from hornbeam.data.reading.matching import LevelIndex
from hornbeam.data.schema import Kind
from hornbeam.language import tr, tr_plural
from hornbeam.learners.catalog import learner_named, settings_of
from hornbeam.learners.directions import directions_by_column
from hornbeam.model.history import Recipe
from hornbeam.model.model import Model, model_of
from hornbeam.model.outcome import Classes
from hornbeam.storage.model_file import read_model
from hornbeam.tables.file_options import possible_names
from hornbeam.tables.layout import Notify
from hornbeam.tables.targets import label_names
from hornbeam.workflow.dataset.roles import ColumnRoles
from hornbeam.workflow.files import is_path
from hornbeam.workflow.options import FitOptions, Roles

# The workflow has defaults of its own for these, so the model's are passed on even where they are the learner's.
_ALWAYS_PASSED = ("prune", "level_penalty")


def with_recipe(model: Model, roles: ColumnRoles, options: FitOptions) -> Model:
    """The model, remembering those options of its fit that its settings and columns do not tell."""
    reading, rule = options.reading, options.cutoff
    cutoff = None if rule is None or rule.kind == "probability" else str(rule)
    recipe = Recipe(roles.weight, roles.group, roles.time, reading.na, reading.decimal, reading.date_order, cutoff)
    return replace(model, recipe=recipe)


def options_like(options: FitOptions, notify: Notify) -> FitOptions:
    """The options, with those that the user left out taken from the model in `options.like`."""
    model = read_model(options.like) if is_path(options.like) else model_of(options.like)
    recipe, reading = model.recipe or Recipe(), options.reading
    algorithm = options.algorithm or model.algorithm
    notify(tr("Algorithm: {algorithm}, with the settings and column roles of the given model.", algorithm=algorithm))
    if model.edits:
        notify(
            tr_plural(
                "The model's {count} edit is not repeated. To keep its tests, use 'hornbeam edit --refresh'.",
                "The model's {count} edits are not repeated. To keep its tests, use 'hornbeam edit --refresh'.",
                len(model.edits),
            )
        )
    options = replace(
        options,
        roles=_roles_like(model, recipe, options.roles),
        reading=replace(
            reading,
            na=recipe.na if reading.na is None else reading.na,
            decimal=reading.decimal or recipe.decimal,
            date_order=reading.date_order or recipe.date_order,
        ),
        algorithm=algorithm,
        settings={**_settings_like(model, algorithm), **options.settings},
    )
    return _with_decision(options, model.outcome, recipe) if isinstance(model.outcome, Classes) else options


def _roles_like(model: Model, recipe: Recipe, asked: Roles) -> Roles:
    """A column that the user now ignores is struck from the model's, so the table need not have it."""
    index = LevelIndex(model.schema.names)
    struck = {index.find(name) for name in possible_names(asked.ignore)} - {None}
    columns = tuple(column for position, column in enumerate(model.schema.columns) if position not in struck)
    ordered = {column.name: list(map(str, column.levels)) for column in columns if column.kind is Kind.ORDERED}
    categories = [column.name for column in columns if column.kind is Kind.CATEGORY]
    return Roles(
        target=asked.target or model.target,
        task=asked.task or ("classification" if model.classifies else "regression"),
        ignore=[entry for entry in asked.ignore if index.find(entry) is None],
        categorical=[*(name for name in categories if name not in asked.ordered), *asked.categorical],
        use=[*(column.name for column in columns if column.kind is not Kind.IDENTIFIER), *asked.use],
        weight=asked.weight or recipe.weight,
        group=asked.group or recipe.group,
        time=asked.time or recipe.time,
        ordered={name: levels for name, levels in ordered.items() if name not in asked.categorical}
        | dict(asked.ordered),
        like=replace(model.schema, columns=columns),
    )


def _settings_like(model: Model, algorithm: str) -> dict[str, Any]:
    """Of another algorithm than the model's, only the settings that both have and that the user had chosen."""
    own = settings_of(model)
    values: dict[str, Any] = {
        name: value
        for name, value in own.by_name().items()
        if value != own.defaults()[name] or (name in _ALWAYS_PASSED and algorithm == model.algorithm)
    }
    values.pop("categorical_features", None)
    if isinstance(folds := model.settings.get("cv"), int):
        values["cv"] = folds
    # Columns go by name, since the new table may have them in another order.
    names = model.schema.names
    if "forced_splits" in values:
        values["forced_splits"] = [_by_name(entry, names) for entry in values["forced_splits"]]
    if "monotonic_cst" in values:
        directions = zip(names, directions_by_column(values["monotonic_cst"], model.schema), strict=False)
        values["monotonic_cst"] = {name: direction for name, direction in directions if direction}
    known = learner_named(algorithm, model.classifies).defaults()
    return {name: value for name, value in values.items() if name in known}


def _by_name(split: Any, names: Sequence[str]) -> Any:
    if isinstance(split, list):
        return [_by_name(split[0], names), *split[1:]]
    return names[split] if isinstance(split, int) else split


def _with_decision(options: FitOptions, outcome: Classes, recipe: Recipe) -> FitOptions:
    """A cut-off that a rule chose is chosen anew by that rule."""
    scoring, cutoff = options.scoring, recipe.cutoff or outcome.cutoff
    if scoring.positive is None and outcome.event is not None:
        scoring = replace(scoring, positive=label_names(outcome.labels)[outcome.event])
    rule = options.cutoff or (None if cutoff is None else CutoffRule.parse(cutoff))
    return replace(options, scoring=scoring, cutoff=rule)
