"""What a user can say about how a table file is written."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from hornbeam.data.reading.date_text import DATE_ORDERS
from hornbeam.data.reading.number_text import DECIMAL_MARKS
from hornbeam.data.schema import REMEMBERED_OPTIONS
from hornbeam.errors import SettingError

# A Chinese keyboard types the full-width comma, or the enumeration comma between the items of a list.
COMMAS = re.compile("[,，、]")


@dataclass(frozen=True)
class FileOptions:
    """An option that is None is found from the file."""

    sheet: str | int | None = None
    encoding: str | None = None
    separator: str | None = None
    header: bool | None = None
    na: tuple[str, ...] | None = None
    decimal: str | None = None
    date_order: str | None = None

    def __post_init__(self) -> None:
        if self.decimal not in (None, *DECIMAL_MARKS):
            raise SettingError(f"The decimal mark must be '.' or ',', not {self.decimal!r}.")
        if self.date_order not in (None, *DATE_ORDERS):
            raise SettingError(f"The date order must be dmy, mdy or ymd, not {self.date_order!r}.")

    @property
    def given(self) -> list[str]:
        """The options that the user gave, as the command line names them."""
        names = [name.replace("_", "-") for name, value in vars(self).items() if value is not None]
        return ["--no-header" if name == "header" and not self.header else f"--{name}" for name in names]

    @property
    def remembered(self) -> tuple[tuple[str, str], ...]:
        """The options that a model keeps as `Schema.file_options`."""
        return tuple((name, str(value)) for name in REMEMBERED_OPTIONS if (value := getattr(self, name)) is not None)


def split_names(entry: str) -> list[str]:
    """The items of a list that was typed with commas."""
    return [name.strip() for name in COMMAS.split(entry) if name.strip()] or [entry]


def possible_names(entries: Iterable[str]) -> list[str]:
    """Every name that these entries might mean, for use before the table has been read."""
    return [name for entry in entries for name in (entry, *split_names(entry))]


def parse_ordered(entries: Iterable[str] | None) -> dict[str, list[str]]:
    """Each column's levels from lowest to highest, from entries such as size=S,M,L."""
    ordered = {}
    for entry in entries or ():
        name, *levels = re.split("[=＝]", entry, maxsplit=1)
        if not levels:
            raise SettingError(f"--ordered takes a column and its levels in order, as in size=S,M,L, not {entry!r}.")
        ordered[name.strip()] = split_names(levels[0])
    return ordered
