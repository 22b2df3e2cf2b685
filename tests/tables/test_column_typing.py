"""What text is read as, and what is refused rather than guessed."""

from datetime import UTC, date, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import assume, example, given, settings
from hypothesis import strategies as st

from hornbeam.data.encoding import encode
from hornbeam.data.schema import Column, Kind, Schema
from hornbeam.errors import InputError, ModelFileError
from hornbeam.tables.column_typing import ColumnTyper
from hornbeam.tables.file_options import FileOptions
from hornbeam.tables.layout import Sheet


def typer_of(cells, separator=";", notices=None, other=None, **options):
    frame = pl.DataFrame({"c": cells, **({"other": other} if other else {})}).cast(pl.String)
    sheet = Sheet("the file", frame, np.arange(2, len(cells) + 2), separator)
    return ColumnTyper(sheet, FileOptions(**options), ([] if notices is None else notices).append)


def typed(cells, **options):
    return typer_of(cells, **options).inferred(["c", "other"] if "other" in options else ["c"])["c"].to_list()


def as_trained(cells, column, **options):
    return typer_of(cells, **options).as_trained({"c": column})["c"].to_list()


MARCH_19 = date(2025, 3, 19)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,234.5", "-12", "1,234,567"], [1234.5, -12, 1234567]),
        (["1.234,5", "0,25"], [1234.5, 0.25]),
        (["1,234", "0,125"], [1.234, 0.125]),
        (["1.234", "1.234.567"], [1234, 1234567]),
        (["1\xa0234,5", "1 000"], [1234.5, 1000]),
        (["1'234.50", "12,34,567"], [1234.5, 1234567]),
        (["1.1%", "-50 %", "0"], [0.011, -0.5, 0]),
        (["$1,200.50", "-$3", "($45.00)"], [1200.5, -3, -45]),
        (["￥300", "12.5元"], [300, 12.5]),
        (["1.1万", "3亿", "¥5千", "-2.5万元", "1,200萬", "80"], [11_000, 3e8, 5000, -25_000, 12e6, 80]),
        (["１２．５", "−3", "1e3", "+.5"], [12.5, -3, 1000, 0.5]),
        (["1", "?", "NA", "n/a", "NULL", "NaN", "#DIV/0!", "-"], [1, *[None] * 7]),
        (["1", "inf", "-∞"], [1, np.inf, -np.inf]),
        (["0012.50", "-0003.00", "1234.75"], [12.5, -3, 1234.75]),
        (["TRUE", "false", "NA"], [True, False, None]),
        (["NA", "None", "EU", "a,b", "?", "#N/A"], ["NA", "None", "EU", "a,b", None, None]),
        (["e\u0301", "é"], ["é", "é"]),
        (["20250319", "20250320"], [20250319, 20250320]),
        (["8:30", "25:00:01.5"], [timedelta(hours=8.5), timedelta(hours=25, seconds=1.5)]),
        (["8:30 PM", "12:15 am"], [timedelta(hours=20.5), timedelta(minutes=15)]),
        (["2025年3月", "2025-04", "May 2025"], [date(2025, 3, 1), date(2025, 4, 1), date(2025, 5, 1)]),
        (["19/03/2025", "01/02/2025", "NA"], [MARCH_19, date(2025, 2, 1), None]),
        (["3/19/2025", "1/2/2025"], [MARCH_19, date(2025, 1, 2)]),
        (["19/03/25", "01/02/25"], [MARCH_19, date(2025, 2, 1)]),
        (["19/03/55", "01/02/49"], [date(1955, 3, 19), date(2049, 2, 1)]),
        (["01/01/2025", "02/02/2025"], [date(2025, 1, 1), date(2025, 2, 2)]),
    ],
)
def test_values(cells, values):
    assert typed(cells) == values


@pytest.mark.parametrize(
    "cells",
    [
        ["01", "001", "10"],
        ["01", "02", "NA"],
        ["01.10", "01.1", "45.2"],
        ["110101199003074477", "110101199003074478", "11010119900307447X"],
        ["9007199254740992", "9007199254740993"],
        ["1.2.10", "1.3.11"],
        ["10.2.3", "12-1-4"],
        ["10.0.0.1", "192.168.100.200", "10.0.0.2"],
        ["2", "3", "4", "5more"] * 50,
        ["0-4", "5-9", "10-14"],
        ["true", "false", "maybe"],
        ["+8613800138000", "+8613900139000"],
    ],
)
def test_text_stays_text(cells):
    assert typed(cells) == cells


@pytest.mark.parametrize(
    "cell",
    [
        "2025-03-19",
        "2025/3/19",
        "2025.03.19",
        "2025年3月19日",
        "2025 年 03 月 19 号",
        "19.03.2025",
        "03-19-2025",
        "19 Mar 2025",
        "19-MAR-25",
        "March 19th, 2025",
        "Wed, 19 March 2025",
        "19MAR2025",
        "2025年3月19日 星期三",
    ],
)
def test_spellings_of_a_day(cell):
    assert typed([cell]) == [MARCH_19]


@pytest.mark.parametrize(
    "cell",
    [
        "2025-03-19T14:30:00",
        "2025-03-19 14:30:00.000",
        "3/19/2025 2:30 PM",
        "2025年3月19日 下午2:30",
        "2025年3月19日14时30分",
    ],
)
def test_spellings_of_a_time(cell):
    assert typed([cell]) == [datetime(2025, 3, 19, 14, 30)]


def test_zones():
    instant = datetime(2025, 3, 19, 6, 30, tzinfo=UTC)
    assert typed(["2025-03-19T06:30Z", "2025-03-19 12:00:00+05:30", "2025-03-19 01:30 -0500"]) == [instant] * 3
    (local,) = typed(["2025-03-19T14:30:00+08:00"])
    assert (local, local.hour) == (instant, 14)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["1", "1,234"], "'1,234' in row 3.*--decimal"),
        (["1.234", "5.678"], "--decimal"),
        (["01/02/2025", "03/04/2025"], "--date-order dmy or --date-order mdy"),
        (["25/03/09", "25/04/17"], "--date-order dmy or --date-order ymd"),
        (["31/12/21", "31/12/22"], "--date-order"),
        (["1.5", "2,5"], "in one way"),
        (["19/03/2025", "03/19/2025"], "in one way"),
        (["5%", "0.2"], "among percentages"),
        (["$5", "€5"], "one currency"),
        ([*map(str, range(10_000)), "n.d."], "'n.d.' in row 10002, among numbers"),
        (["0", "1"] * 500 + ["yes"] * 3, "'yes' in row 1002"),
        (["2025-03-19"] * 9 + ["2025-02-30"], "'2025-02-30' in row 11, among dates"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_refusals_name_the_column_the_row_and_the_way_out(cells, message):
    with pytest.raises(InputError, match=f"Column 'c' .*{message}"):
        typed(cells)


def test_many_words_among_numbers_are_levels_but_not_silently():
    notices = []
    assert typed(["1", "2", "3", "more"] * 9, notices=notices)[:4] == ["1", "2", "3", "more"]
    assert "'more' in row 5" in notices[0]


def test_what_settles_a_doubt():
    assert typed(["1,234"], decimal=",") == [1.234]
    assert typed(["1,234"], other=["0.5"]) == [1234]
    assert typed(["1.234"], other=["0,5"]) == [1234]
    assert typed(["1.234"], separator=",") == [1.234]
    assert typed(["1,234"], separator=",") == [1234]
    assert typed(["01/02/2025"], date_order="mdy") == [date(2025, 1, 2)]
    assert typed(["01/02/2025"], other=["19/03/2025"]) == [date(2025, 2, 1)]


def test_training_settles_a_doubt_and_nothing_else():
    commas, day_first = Column("c", Kind.NUMBER, spelling=","), Column("c", Kind.DATE, spelling="dmy")
    assert as_trained(["1.234"], commas) == [1234]
    assert as_trained(["1.234", "0.5"], commas) == [1.234, 0.5]
    assert as_trained(["01/02/2025"], day_first) == [date(2025, 2, 1)]
    assert as_trained(["01/02/2025", "03/19/2025"], day_first) == [date(2025, 1, 2), MARCH_19]
    assert as_trained(["007"], commas) == [7]
    assert as_trained(["20250319"], day_first) == [MARCH_19]
    assert as_trained([None], day_first) == [None]
    assert as_trained(["1", "TRUE"], Column("c", Kind.BOOLEAN)) == [1, 1]
    assert as_trained(["10", "NA", "?"], Column("c", Kind.CATEGORY, ("01",), missing=("", "?"))) == ["10", "NA", None]
    with pytest.raises(InputError, match="'soon' in row 2, but in training it held dates"):
        as_trained(["soon"], day_first)


def test_other_words_for_missing():
    assert typed(["NA", "?", "EU"], na=("NA",)) == [None, "?", "EU"]
    assert typed(["-999.0", "unknown", "?", "2"], na=("-999", "unknown")) == [None, None, None, 2]


def test_decisions_travel_in_the_schema():
    typer = typer_of(["1,5%", "2%"], na=("x",))
    typer.inferred(["c"])
    schema = Schema((typer.with_decisions(Column("c", Kind.NUMBER)),), named=True)
    assert schema.columns[0] == Column("c", Kind.NUMBER, spelling=",", is_percent=True, missing=("x",))
    assert Schema.from_plain(schema.to_plain()) == schema
    for damage in ({"spelling": "dmy"}, {"missing": [1]}):
        with pytest.raises(ModelFileError):
            Schema.from_plain({"named": True, "columns": [{"name": "c", "kind": "number", **damage}]})


@given(
    st.lists(st.integers(-(10**12), 10**12), min_size=1, max_size=5),
    st.integers(0, 4),
    st.sampled_from([".", ".,", ". ", ".'", ",", ",.", ", "]),
    st.sampled_from(["{}", "{} €", "${}"]),
)
def test_a_number_is_read_exactly_or_refused(wholes, places, marks, unit):
    numbers = [whole / 10**places for whole in wholes]
    spelling = str.maketrans({".": marks[0], ",": marks[1:]})
    cells = [unit.format(f"{number:,.{places}f}".translate(spelling)) for number in numbers]
    assert typed(cells, decimal=marks[0]) == numbers
    try:
        assert typed(cells) == numbers
    except InputError as error:
        assert "--decimal" in str(error)


@given(
    st.lists(st.dates(date(1900, 1, 1), date(2100, 1, 1)), min_size=1, max_size=4),
    st.sampled_from(["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%Y/%m/%d", "%d %b %Y", "%B %d, %Y", "%Y年%m月%d日"]),
)
def test_a_date_is_read_exactly_or_refused(days, form):
    try:
        assert typed([day.strftime(form) for day in days]) == days
    except InputError as error:
        assert "--date-order" in str(error) and all(day.day <= 12 for day in days)


PIECES = st.sampled_from([*"019.,-+/: %$()eT年", "2025-03-19", "12:30", "NA", "true", "Mar", "9" * 20, "٣"])


@given(st.lists(st.lists(PIECES, min_size=1, max_size=5).map("".join).map(str.strip), min_size=1, max_size=5))
def test_no_cell_is_lost_unless_it_means_missing(cells):
    assume(all(cells))
    try:
        values = typed(cells)
    except InputError as error:
        assert "Column 'c'" in str(error)
    else:
        assert {cell for cell, value in zip(cells, values, strict=True) if value is None} <= {"NA", "-", "--", "."}


NUMBER_PIECES = st.sampled_from([*"0159.,-() %$万元'", "12", "234", "e3", "１", "−", "inf", "NA"])
DATE_PIECES = st.sampled_from(
    [*"-/. T", "3", "09", "19", "2025", "Mar", "年", "月", "日", "8:30", " pm", "Z", "+08:00"]
)
DATES = st.sampled_from(["19/3/25", "2025-03-09", "9 Mar 2025", "2025年3月9日", ""])


@settings(max_examples=300)
@given(
    st.tuples(
        st.sampled_from(".,").map(lambda mark: Column("c", Kind.NUMBER, spelling=mark)),
        st.just(""),
        st.lists(NUMBER_PIECES, max_size=5),
    )
    | st.tuples(st.just(Column("c", Kind.DATE, zone="UTC", spelling="dmy")), DATES, st.lists(DATE_PIECES, max_size=3))
)
@example((Column("c", Kind.DATE, zone="UTC"), "2025-03-09", ["+08:00"]))
def test_a_cell_reads_alike_in_a_file_and_in_python(case):
    column, start, pieces = case
    cell = (start + "".join(pieces)).strip()
    assume(cell)

    def encoded(read):
        try:
            return str(float(encode(Schema((column,), named=True), {"c": read()})[0][0]) + 0)
        except InputError:
            return "refused"

    assert encoded(lambda: [cell]) == encoded(lambda: as_trained([cell], column))
