"""Numbers as the page writes them, always with commas between the thousands."""

import re

from hornbeam.views.wording import rounded_number


def with_commas(number: str) -> str:
    return re.sub(r"(?<![.\d])\d{4,}", lambda digits: f"{int(digits[0]):,}", number)


def grouped_number(value: float, scale: float = 0) -> str:
    """Four digits, and more where those would hide differences of the size of `scale`."""
    return with_commas(rounded_number(float(value), None, scale))
