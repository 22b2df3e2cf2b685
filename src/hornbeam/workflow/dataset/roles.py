"""From the names that a user typed to the columns of a table."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from hornbeam.errors import InputError, SettingError
from hornbeam.tables.layout import Sheet
from hornbeam.tables.table_file import find_column, find_columns
from hornbeam.workflow.options import Roles

# A Chinese keyboard types the full-width comma, or the enumeration comma between the items of a list.
COMMAS = re.compile("[,，、]")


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

    def is_kept(self, name: str) -> bool:
        """Whether the user has asked for a feature that would otherwise be left out."""
        return name in self.used or name in self.categorical


def find_roles(sheet: Sheet, roles: Roles) -> ColumnRoles:
    target = optional_column(sheet, roles.target, "--target") or sheet.frame.columns[-1]
    weight = optional_column(sheet, roles.weight, "--weight")
    group = optional_column(sheet, roles.group, "--group")
    time = optional_column(sheet, roles.time, "--time")
    ignored = find_columns(sheet, roles.ignore, "--ignore")
    categorical = find_columns(sheet, roles.categorical, "--categorical")
    used = find_columns(sheet, roles.use, "--use")
    if target in (weight, group, time, *ignored):
        raise SettingError(
            f"Column {target!r} is the target, so it can have no other role. Name another with --target."
        )
    no_features = {target, weight, *ignored, None if group in used else group}
    features = tuple(name for name in sheet.frame.columns if name not in no_features)
    if not features:
        hint = " If it has several, give its --separator." if sheet.frame.width == 1 else ""
        raise InputError(f"There is no column to learn from in {sheet.source} beside the target {target!r}.{hint}")
    task = "classification" if target in categorical else roles.task
    return ColumnRoles(target, task, features, ignored, categorical, used, weight, group, time)


def optional_column(sheet: Sheet, name: str | None, option: str) -> str | None:
    return None if name is None else find_column(sheet, name, option)


def possible_names(entries: Sequence[str]) -> list[str]:
    """Every name that `find_columns` might take from these entries, for use before the table has been read."""
    return [name for entry in entries for name in (entry, *COMMAS.split(entry))]
