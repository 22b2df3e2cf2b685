"""Numbers as people write them: 1,234.5, 1.234,5, 12%, ¥300, (45.00), 1.2万.

The functions here read one cell, and need no Polars, which cannot run in a forked process.
tables/text/numbers.py reads whole columns with the same patterns.
"""

import re
import unicodedata

DECIMAL_MARKS = (".", ",")
# In plain numbers, one a line: a point that cannot be a thousands separator.
SURE_DECIMAL = re.compile(r"\.(?![0-9]{3}$)|^-?0\.|[0-9]{4}\.", re.MULTILINE)

CURRENCY = "(?:(?:US|HK|NT|[RAC])?[$¢-¥֏؋৲৳૱௹฿៛₠-⃀﷼]|USD|EUR|GBP|CNY|RMB|JPY|CHF|元|円|zł)"
PLAIN_SIGNS = {"−": "-", "–": "-", "∞": "inf", "萬": "万", "億": "亿"}
TRAILING_MINUS = r"^\(([0-9][0-9., ]*[.,][0-9]+%?|[0-9]+%?)\)$|^([0-9][0-9., ]*[.,][0-9]+)-$"  # (45.00) and 45.00-
# A unit becomes an exponent, which shifts the point exactly: 1.1 / 100 is not 0.011.
UNIT_EXPONENTS = {
    "%": "e-2",
    "千": "e3",
    "万": "e4",
    "十万": "e5",
    "百万": "e6",
    "千万": "e7",
    "亿": "e8",
    "十亿": "e9",
    "百亿": "e10",
    "千亿": "e11",
    "万亿": "e12",
}
UNIT = rf"^% ?| ?(?:{'|'.join(UNIT_EXPONENTS)})$"
GROUPING_MARKS = (" ", "'", "’")  # beside the comma or point that is not the decimal mark


def _grammar(decimal: str, thousands: str) -> str:
    groups = rf"[1-9][0-9]{{0,2}}(?:(?:{thousands}[0-9]{{3}})+|(?:[ '’][0-9]{{3}})+)"
    lakhs = rf"[1-9][0-9]?(?:{thousands}[0-9]{{2}})+{thousands}[0-9]{{3}}"
    whole = f"{groups}|{lakhs}" if thousands == "," else groups
    digits = rf"(?:(?:{whole}|[0-9]+)(?:{decimal}[0-9]*)?|{decimal}[0-9]+)"
    return rf"^[+-]?(?:{digits}(?:[eE][+-]?[0-9]+)?|(?i:inf(?:inity)?))$"


GRAMMARS = {".": _grammar(r"\.", ","), ",": _grammar(",", r"\.")}
# For each decimal mark, the replacements that leave a plain number.
PLAIN_DIGITS = {
    decimal: dict.fromkeys((thousands, *GROUPING_MARKS), "") | {decimal: "."}
    for decimal, thousands in (DECIMAL_MARKS, DECIMAL_MARKS[::-1])
}


def read_number(text: str) -> dict[str, float]:
    """The cell's value under each decimal mark that fits it."""
    text = unicodedata.normalize("NFKC", text).translate(str.maketrans(PLAIN_SIGNS))
    text = re.sub(f" ?{CURRENCY} ?", "", text, count=1)
    text = re.sub(TRAILING_MINUS, r"-\1\2", text)
    exponent = ""
    if unit := re.search(UNIT, text):
        if re.search("[a-zA-Z]", text):  # It has an exponent already, or is infinite.
            return {}
        exponent = UNIT_EXPONENTS[unit[0].strip()]
        text = text[: unit.start()] + text[unit.end() :]
    return {
        decimal: float(text.translate(str.maketrans(PLAIN_DIGITS[decimal])) + exponent)
        for decimal in DECIMAL_MARKS
        if re.fullmatch(GRAMMARS[decimal], text, re.ASCII)
    }
