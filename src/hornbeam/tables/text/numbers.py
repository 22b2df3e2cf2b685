"""A column of text as numbers. It gives what `number_text.read_number` gives for each cell."""

import polars as pl

from hornbeam.data.reading.number_text import (
    CURRENCY,
    GRAMMARS,
    PLAIN_DIGITS,
    PLAIN_SIGNS,
    TRAILING_MINUS,
    UNIT,
    UNIT_EXPONENTS,
)

EXACT_INTEGERS = 2**53  # float64 holds every whole number up to this


def number_readings(text: pl.Series) -> dict[str, pl.Series]:
    """The cells read with each decimal mark, with null where that fails."""
    plain = _as_numbers(text)
    exponents = None
    if plain.null_count() == text.null_count():
        if plain.dtype.is_integer():
            return {"": plain}
        if not text.str.contains(GRAMMARS[","]).all():
            return {".": plain}
    elif text.str.contains(r"[^0-9.,+-]").any():
        text = _without_currency(text)
        if text.str.contains(UNIT).any():
            exponents = text.str.extract(UNIT, 0).str.strip_chars().replace(UNIT_EXPONENTS).fill_null("")
            text = text.str.replace(UNIT, "")
    readings = {}
    for decimal, grammar in GRAMMARS.items():
        digits = text.set(~text.str.contains(grammar), None).str.replace_many(PLAIN_DIGITS[decimal])
        readings[decimal] = _as_numbers(digits if exponents is None else digits + exponents)
    return readings


def percent_cells(text: pl.Series) -> pl.Series:
    return text.str.contains("^%|[%％]$").fill_null(False)


def currencies(text: pl.Series) -> pl.Series:
    """Each cell's currency sign, or null."""
    return text.str.normalize("NFKC").str.extract(f"({CURRENCY})").str.replace("元|円|CNY|RMB|JPY", "¥")


def are_codes(text: pl.Series) -> bool:
    """Whether numbers are names rather than amounts: padded with zeros, dialled, or too long to count."""
    if text.str.contains(r"^(?:0[0-9]+(?:[.,][0-9]+)?|\+[0-9]{10,})$").any():
        # Amounts that a program has padded, such as 0012.50, are all of one length.
        fractions = text.filter(text.str.contains("[0-9][.,][0-9]"))
        return fractions.str.strip_prefix("-").str.len_bytes().n_unique() != 1
    digits = text.filter(text.str.contains("^[0-9]{15,}$"))
    return 2 * len(digits) > text.count() and bool((digits.cast(float) >= EXACT_INTEGERS).any())


def large_integers(text: pl.Series, values: pl.Series) -> dict[int, int]:
    """By position, the whole numbers among float `values` that are too large to be sure of, as the text has them."""
    positions = (values.abs() >= EXACT_INTEGERS).arg_true()
    if not len(positions):
        return {}
    digits = _without_currency(text.gather(positions)).str.replace("[.,]0{1,2}$", "")
    is_whole = digits.str.contains("^[+-]?(?:[0-9]{1,300}|[0-9]{1,3}(?:[.,' ’][0-9]{3}){2,99})$")
    wholes = digits.filter(is_whole).str.replace_all("[^0-9-]", "")
    return dict(zip(positions.filter(is_whole), map(int, wholes), strict=True))


def _without_currency(text: pl.Series) -> pl.Series:
    """Each way to write a minus also becomes a leading one."""
    text = text.str.normalize("NFKC").str.replace_many(PLAIN_SIGNS)
    return text.str.replace(f" ?{CURRENCY} ?", "").str.replace(TRAILING_MINUS, "-${1}${2}")


def _as_numbers(digits: pl.Series) -> pl.Series:
    reals = digits.cast(float, strict=False)
    wholes = digits.cast(int, strict=False)
    return wholes if wholes.null_count() == reals.null_count() else reals.fill_nan(None)
