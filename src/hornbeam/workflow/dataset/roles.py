"""From the names that a user typed to the columns of a table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from hornbeam.data.reading.matching import match_names
from hornbeam.data.schema import Schema
from hornbeam.errors import InputError, SettingError
from hornbeam.tables.layout import Sheet
from hornbeam.tables.table_file import find_column, find_columns
from hornbeam.workflow.options import Roles


@dataclass(frozen=True)
class ColumnRoles:
    """The roles, with each column named as its table names it."""

    target: str
    task: str | None
    features: tuple[str, ...]  # with the identifiers and the time column, which only their values can settle
    ignored: tuple[str, ...]
    categorical: tuple[str, ...]
    used: tuple[str, ...]
    weight: str | None
    group: str | None
    time: str | None
    ordered: Mapping[str, Sequence[str]]

    def is_kept(self, name: str) -> bool:
        """Whether the user has asked for a feature that would otherwise be left out."""
        return name in self.used or name in self.categorical or name in self.ordered


def find_roles(sheet: Sheet, roles: Roles) -> ColumnRoles:
    target = optional_column(sheet, roles.target, "--target") or sheet.frame.columns[-1]
    weight = optional_column(sheet, roles.weight, "--weight")
    group = optional_column(sheet, roles.group, "--group")
    time = optional_column(sheet, roles.time, "--time")
    unknown = [] if roles.like is None else _unknown_to(roles.like, sheet)
    ignored = find_columns(sheet, roles.ignore, "--ignore")
    categorical = find_columns(sheet, roles.categorical, "--categorical")
    used = find_columns(sheet, roles.use, "--use")
    ordered = {find_column(sheet, name, "--ordered"): levels for name, levels in roles.ordered.items()}
    for name in ordered:
        if name in (target, weight, *categorical):
            raise SettingError(f"--ordered names {name!r}, which is the target, the weight or in --categorical.")
    if target in (weight, group, time, *ignored):
        raise SettingError(
            f"Column {target!r} is the target, so it can have no other role. Name another with --target."
        )
    with_role = {target, weight, group, time, *ignored, *categorical, *used, *ordered}
    ignored += tuple(name for name in unknown if name not in with_role)
    no_features = {target, weight, *ignored, None if group in used else group}
    features = tuple(name for name in sheet.frame.columns if name not in no_features)
    if not features:
        hint = " If it has several, give its --separator." if sheet.frame.width == 1 else ""
        raise InputError(f"There is no column to learn from in {sheet.source} beside the target {target!r}.{hint}")
    task = "classification" if target in categorical else roles.task
    return ColumnRoles(target, task, features, ignored, categorical, used, weight, group, time, ordered)


def optional_column(sheet: Sheet, name: str | None, option: str) -> str | None:
    return None if name is None else find_column(sheet, name, option)


def _unknown_to(schema: Schema, sheet: Sheet) -> list[str]:
    """The table's columns that a model does not have. One of the model's that the table lacks is refused."""
    if schema.named and not sheet.has_names:
        return []
    names = sheet.frame.columns
    found = set(match_names(schema.names, names, schema.identifiers, sheet.source))
    return [name for position, name in enumerate(names) if position not in found and name not in schema.identifiers]
