"""The words that stand for a missing value."""

SPREADSHEET_ERRORS = ("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!")
# Missing among numbers and dates, in any letter case. Among text, most of these can be real levels.
MISSING_WORDS = frozenset(
    ("", "?", "？", "na", "n/a", "n.a.", "<na>", "nan", "-nan", "nat", "null", "(null)", "none", "nil", "missing")
) | {"\\n", ".", "-", "--", "–", "—", "缺失", "0000-00-00", *map(str.lower, SPREADSHEET_ERRORS)}
# What pandas.read_csv and read_excel turn into NaN by default, in any column, beside the empty cell.
PANDAS_MISSING_WORDS = frozenset(
    ("NA", "N/A", "n/a", "None", "NULL", "null", "NaN", "nan", "-NaN", "-nan", "<NA>", "#N/A", "#NA", "#N/A N/A")
) | {"1.#IND", "-1.#IND", "1.#QNAN", "-1.#QNAN"}
