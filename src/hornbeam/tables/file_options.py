"""What a user can say about how a table file is written."""

from dataclasses import dataclass

from hornbeam.data.reading.date_text import DATE_ORDERS
from hornbeam.data.reading.number_text import DECIMAL_MARKS
from hornbeam.errors import SettingError


@dataclass(frozen=True)
class FileOptions:
    """None leaves the matter to the file."""

    sheet: str | int | None = None
    encoding: str | None = None
    separator: str | None = None
    header: bool = True
    na: tuple[str, ...] | None = None
    decimal: str | None = None
    date_order: str | None = None

    def __post_init__(self) -> None:
        if self.decimal not in (None, *DECIMAL_MARKS):
            raise SettingError(f"The decimal mark must be '.' or ',', not {self.decimal!r}.")
        if self.date_order not in (None, *DATE_ORDERS):
            raise SettingError(f"The date order must be dmy, mdy or ymd, not {self.date_order!r}.")
