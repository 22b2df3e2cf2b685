"""Numbers as people write them: 1,234.5, 1.234,5, 12%, ¥300, (45.00)."""

import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import polars as pl

DECIMAL_MARKS = (".", ",")
# In plain numbers, one a line: a point that cannot be a thousands separator.
SURE_DECIMAL = re.compile(r"\.(?![0-9]{3}$)|^-?0\.|[0-9]{4}\.", re.MULTILINE)

_CURRENCY = r"(?:(?:US|HK|NT|[RAC])?\p{Sc}|USD|EUR|GBP|CNY|RMB|JPY|CHF|元|円|zł)"
_INFINITY = r"(?i:inf(?:inity)?)"


def _grammar(decimal: str, thousands: str) -> str:
    groups = rf"[1-9][0-9]{{0,2}}(?:(?:{thousands}[0-9]{{3}})+|(?:[ '’][0-9]{{3}})+)"
    lakhs = rf"[1-9][0-9]?(?:{thousands}[0-9]{{2}})+{thousands}[0-9]{{3}}"
    whole = f"{groups}|{lakhs}" if thousands == "," else groups
    return rf"^[+-]?(?:(?:(?:{whole}|[0-9]+)(?:{decimal}[0-9]*)?|{decimal}[0-9]+)(?:[eE][+-]?[0-9]+)?|{_INFINITY})$"


_GRAMMARS = {".": _grammar(r"\.", ","), ",": _grammar(",", r"\.")}


def number_readings(text: "pl.Series") -> dict[str, "pl.Series"]:
    """The cells read with each decimal mark, with null where that fails."""
    plain = _as_numbers(text)
    if plain.null_count() == text.null_count():
        if plain.dtype.is_integer() or not text.str.contains(_GRAMMARS[","]).all():
            return {"" if plain.dtype.is_integer() else ".": plain}
    elif text.str.contains(r"[^0-9.,+-]").any():
        text = _without_signs(text)
    is_percent = percent_cells(text)
    text = text.str.strip_chars("% ")
    readings = {}
    for decimal, thousands in (DECIMAL_MARKS, DECIMAL_MARKS[::-1]):
        digits = text.set(~text.str.contains(_GRAMMARS[decimal]), None)
        digits = digits.str.replace_many([thousands, " ", "'", "’", decimal], ["", "", "", "", "."])
        if is_percent.any():
            # An exponent shifts the point exactly, where 1.1 / 100 is not 0.011.
            digits = (digits + "e-2").zip_with(is_percent, digits)
        readings[decimal] = _as_numbers(digits)
    return readings


def percent_cells(text: "pl.Series") -> "pl.Series":
    return text.str.contains("^%|[%％]$").fill_null(False)


def currencies(text: "pl.Series") -> "pl.Series":
    """Each cell's currency sign, or null."""
    return text.str.normalize("NFKC").str.extract(f"({_CURRENCY})").str.replace("元|円|CNY|RMB|JPY", "¥")


def are_codes(text: "pl.Series") -> bool:
    """Whether numbers are names rather than amounts: padded with zeros, dialled, or too long to count."""
    if text.str.contains(r"^(?:0[0-9]+(?:[.,][0-9]+)?|\+[0-9]{10,})$").any():
        # Amounts that a program has padded, such as 0012.50, are all of one length.
        fractions = text.filter(text.str.contains("[0-9][.,][0-9]"))
        return fractions.str.strip_prefix("-").str.len_bytes().n_unique() != 1
    digits = text.filter(text.str.contains("^[0-9]{15,}$"))
    return 2 * len(digits) > text.count() and bool((digits.cast(float) >= 2**53).any())


def _without_signs(text: "pl.Series") -> "pl.Series":
    """Without currencies, and with each way to write a minus as a leading one."""
    text = text.str.normalize("NFKC").str.replace_many(["−", "–", "∞"], ["-", "-", "inf"])
    text = text.str.replace(f" ?{_CURRENCY} ?", "")
    return text.str.replace(r"^\(([0-9][0-9., ]*[.,][0-9]+%?|[0-9]+%?)\)$|^([0-9][0-9., ]*[.,][0-9]+)-$", "-${1}${2}")


def _as_numbers(digits: "pl.Series") -> "pl.Series":
    reals, wholes = digits.cast(float, strict=False), digits.cast(int, strict=False)
    return wholes if wholes.null_count() == reals.null_count() else reals.fill_nan(None)
