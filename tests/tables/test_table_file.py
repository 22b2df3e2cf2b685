"""Files of every make give the same frame, or a refusal that names the cause."""

import csv
import gzip
import io
import warnings
from datetime import date, datetime, time, timedelta

import numpy as np
import polars as pl
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from hornbeam import read_table
from hornbeam.errors import HornbeamWarning, InputError
from hornbeam.tables import sources
from hornbeam.tables.formats import delimited, records
from tests.corpus import corpus_index, data_path
from tests.tables.samples import parquet, workbook

pytestmark = pytest.mark.filterwarnings("ignore::hornbeam.errors.HornbeamWarning")

CLEAN = "地区,income,code,joined\n东部地区,1234.5,01,2025-03-19\nNA,,001,2025-12-01\n西部地区,0.25,01,2024-02-29\n"
FRAME = pl.DataFrame(
    {
        "地区": ["东部地区", "NA", "西部地区"],
        "income": [1234.5, None, 0.25],
        "code": ["01", "001", "01"],
        "joined": [date(2025, 3, 19), date(2025, 12, 1), date(2024, 2, 29)],
    }
)


SAVED = {
    **{encoding: CLEAN.encode(encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16", "gbk")},
    **{f"separator {mark}": CLEAN.replace(",", mark) for mark in (";", "\t", "|", " , ")},
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "gzip": gzip.compress(CLEAN.encode()),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "title": "Renewals; all of them\n\n" + CLEAN,
    "padded title": "Renewals,,,\n,,,\n" + CLEAN + ",,,\n",
    "export details": "From,2025-01-01,to\nBy,me\n\n" + CLEAN,
    "group names": "Who,How much,When,\n" + CLEAN,
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "blank lines": CLEAN.replace("\n", "\n\n  \n"),
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "rows end in a separator": CLEAN.replace("\n", ",\n").replace(",\n", "\n", 1),
    "quotes": "".join('"' + line.replace(",", '", "') + '"\n' for line in CLEAN.splitlines()),
    "total": CLEAN + "合计,1234.75,,\n",
    "units": CLEAN.replace("\n", "\n,$,,\n", 1),
    "parquet": parquet(FRAME),
    "xlsx": workbook(cover=[["Exported today"]], data=[["Title"], [], FRAME.columns, *FRAME.rows()]),
}


@pytest.mark.parametrize("name", SAVED)
def test_one_table_saved_in_many_ways(read, name):
    assert_frame_equal(read(SAVED[name]), FRAME)


def test_the_shared_files_are_one_table():
    clean = read_table(data_path("saved-files", "clean.csv"))
    assert clean.dtypes == [pl.String, pl.Float64, pl.String, pl.Date, pl.String]
    for path in data_path("saved-files").glob("*.[ct][sx][vt]"):
        assert_frame_equal(read_table(path), clean)


def test_the_corpus_keeps_its_rows_and_numbers():
    for entry in corpus_index().values():
        path = data_path("corpus", entry["file"])
        frame, text = read_table(path), pl.read_csv(path, infer_schema=False)
        assert frame.shape == text.shape
        for name in set(text.columns) - {*entry["categorical"], entry["target"]}:
            assert frame[name].cast(float).equals(text[name].cast(float)), (path, name)


def test_western_text_and_overrides(read):
    text = "ville,prix\nBesançon,3 €\nOrléans,4 €\nNîmes,5 €\n"
    assert read(text.encode("cp1252")).rows() == [("Besançon", 3), ("Orléans", 4), ("Nîmes", 5)]
    assert read("é~1\nb~2\n".encode("cp850"), encoding="cp850", separator="~", header=False).to_dict(
        as_series=False
    ) == {
        "x0": ["é", "b"],
        "x1": [1, 2],
    }


@pytest.mark.parametrize(
    ("words", "encoding"),
    [
        ("是 否", "gbk"),
        ("男 女", "gbk"),
        ("高 中 低", "gbk"),
        ("Köln Zürich", "cp1252"),
        ("да нет", "cp1251"),
        ("是 否", "utf-16"),
    ],
)
def test_an_encoding_that_shows_in_few_words(read, words, encoding):
    cells = words.split() * 200
    content = "amount,word\n" + "".join(f"{number}.5,{cell}\n" for number, cell in enumerate(cells))
    assert read(content.encode(encoding))["word"].to_list() == cells


def test_an_encoding_that_shows_only_late(read):
    assert read(("a,b\n" + "x,1\n" * 100_000 + "西部地区继续合作,2\n" * 9).encode("gbk"))["a"][-1] == "西部地区继续合作"


@pytest.mark.parametrize(
    ("content", "columns", "rows"),
    [
        ("x\n1\n\n3\n\n", ["x"], [(1,), (None,), (3,)]),
        ("x\n\n2\n", ["x"], [(None,), (2,)]),
        ('x\n"1,5"\n"2,25"\n', ["x"], [(1.5,), (2.25,)]),
        ('a,b\n"two\nlines",1\n"say ""hi"", twice",2\n', ["a", "b"], [("two\nlines", 1), ('say "hi", twice', 2)]),
        ('pipe 3" wide,b\n3" x,1\n4" y,2\n', ['pipe 3" wide', "b"], [('3" x', 1), ('4" y', 2)]),
        ("2020,2021,y\n1,2,a\n", ["2020", "2021", "y"], [(1, 2, "a")]),
        (",x\n0,a\n1,b\n", ["Unnamed: 0", "x"], [(0, "a"), (1, "b")]),
        ("a,b,\nx,y,z\nu,v,w\n", ["a", "b", "Unnamed: 2"], [("x", "y", "z"), ("u", "v", "w")]),
        ("a,,,d\nx,1,2,u\n", ["a", "Unnamed: 1", "Unnamed: 2", "d"], [("x", 1, 2, "u")]),
        (
            "a,b,,\nx,p,q,u\nx,p,q,v\n",
            ["a", "b", "Unnamed: 2", "Unnamed: 3"],
            [("x", "p", "q", "u"), ("x", "p", "q", "v")],
        ),
        ("^a.*$,*\nx^,1\n", ["^a.*$ ", "* "], [("x^", 1)]),
        ("a,b\nShell,x\nBP,y\nTotal,x\n", ["a", "b"], [("Shell", "x"), ("BP", "y"), ("Total", "x")]),
        ("a,y\nx,1\nz,2\nTotal,3\n", ["a", "y"], [("x", 1), ("z", 2)]),
        ("a,y\n1,1\n2,2\n3,5\n4,9\n5,3\n,20\n", ["a", "y"], [(1, 1), (2, 2), (3, 5), (4, 9), (5, 3)]),
    ],
)
def test_awkward_layouts(read, content, columns, rows):
    frame = read(content)
    assert (frame.columns, frame.rows()) == (columns, rows)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,b\n1,2\n3\n4,5\n", "line 3 has 1 cell where the table has 2"),
        ("a,b\n1,2\n3,4,5\n4,5\n", "line 3 has 3 cells"),
        ("a,b\n1,2\n3,4,", "line 3 has 3 cells"),
        ("a,b\n1,2,3\n4\n5,6\n", "line 2 has 3 cells"),
        ('a,b\n"x\ny",2\n3\n', "line 4 has 1 cell"),
        ("a,b\n" + "1,2\n" * 500 + "3", "line 502 has 1 cell"),
        ('a,b\n1,2\n3,"x\n4,5\n', "line 3 opens a quote"),
        ("x\n1,5\n2,5\n", "line 2 has 2 cells"),
        ("a,b,a\n1,2,3\n", "'a' more than once"),
        ("", "is empty"),
        (" \n,,\n", "is empty"),
        ("a,b\n", "no rows"),
        ("a,b\n,\n", "no rows"),
        (b"%PDF-1.7", "a PDF"),
        ('[{"a": 1}]', "JSON"),
        (np.random.default_rng(0).bytes(2000), "not a CSV"),
        (bytes(100), "not a CSV"),
        (gzip.compress(CLEAN.encode())[:-9], "truncated gzip"),
        (parquet(FRAME)[:-9], "truncated Parquet"),
        (SAVED["xlsx"][:-99], "not an Excel workbook"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_file_is_refused_by_name(read, content, message):
    with pytest.raises(InputError, match=rf"table\[1\].csv'.*{message}"):
        read(content)


def test_a_file_that_unpacks_past_the_limit(read, monkeypatch):
    monkeypatch.setattr(sources, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(InputError, match="limit"):
        read(gzip.compress(b"1\n" * 1000))


def test_what_is_left_out_is_told(read):
    with pytest.warns(HornbeamWarning, match="row 5.*total"):
        read(SAVED["total"])
    with pytest.warns(HornbeamWarning, match="seems to have no header"):
        read("5.1,3.5,ash\n4.9,3.0,elm\n")
    with pytest.warns(HornbeamWarning, match="GB18030"):
        read(SAVED["gbk"])
    with warnings.catch_warnings(action="error"):
        read(CLEAN)


def test_excel_cells(read):
    rows = [
        ["ratio", "when", "ok", "code", 2024],
        [1.234, datetime(2025, 3, 9, 14, 30), True, "007", 1],
        ["#DIV/0!", date(2025, 3, 10), False, 12, "2"],
    ]
    content = workbook(first=[["a", "b"], [1, 2]], Sales=rows)
    assert read(content).columns == ["a", "b"]
    for sheet in ("sales", 2):
        assert read(content, sheet=sheet).to_dict(as_series=False) == {
            "ratio": [1.234, None],
            "when": [datetime(2025, 3, 9, 14, 30), datetime(2025, 3, 10)],
            "ok": [True, False],
            "code": ["007", "12"],
            "2024": [1, 2],
        }
    with pytest.raises(InputError, match="Did you mean 'Sales'"):
        read(content, sheet="Sale")
    with pytest.raises(InputError, match="'late' in row 1502"):
        read(workbook(s=[["x", "y"], *([n + 0.5, n] for n in range(1500)), ["late", 1]]))
    assert read(workbook(s=[["x", "y"], [time(8, 30), 1]]))["x"][0] == timedelta(hours=8.5)


def test_merged_cells(read):
    stream = io.BytesIO()
    with xlsxwriter.Workbook(stream) as book:
        sheet = book.add_worksheet()
        sheet.merge_range("A1:B1", "Title")
        sheet.write("A2", "region")
        sheet.merge_range("A3:A4", "east")
        sheet.write_column("B2", ["n", 1, 2])
    assert read(stream.getvalue()).rows() == [("east", 1), ("east", 2)]


@pytest.mark.parametrize("first", ["A1", "XFD1048575"])
def test_a_stray_cell_in_the_far_corner_of_a_sheet(read, first):
    stream = io.BytesIO()
    with xlsxwriter.Workbook(stream) as book:
        sheet = book.add_worksheet()
        sheet.write(first, "x")
        sheet.write("XFD1048576", "y")
    with pytest.raises(InputError, match="limit"):
        read(stream.getvalue())


@pytest.mark.parametrize("marks", [",.", ";,"])
@pytest.mark.parametrize("late", ["1.5", "", " 2.5", "NA", "nan", "12%", '"1,234.5"', "1.234", '"1,234"', "word"])
def test_long_files_read_as_they_would_cell_by_cell(read, monkeypatch, late, marks):
    monkeypatch.setattr(delimited, "_BLOCK_BYTES", 500)
    monkeypatch.setattr(sources, "_MAPPED_BYTES", 0)
    numbers = np.random.default_rng(0).normal(size=400).tolist()
    content = "x,note,y\n" + "".join(f'{x},"a\nb",{x > 0}\n' for x in numbers)
    content = content.translate(str.maketrans(",.", marks)) + marks[0].join((late, "c", "True"))

    def outcome():
        try:
            return read(content).rows()
        except InputError as error:
            return str(error)

    direct = outcome()
    monkeypatch.setattr(delimited, "_decimal_mark", lambda cells: None)
    assert direct == outcome()
    assert "row 402" in direct or "among percentages" in direct or [row[0] for row in direct[:-1]] == numbers


WORDS = st.text('ab,;"\n ', max_size=4).map(lambda text: f"a{text}b")


@given(st.lists(st.tuples(WORDS, WORDS, WORDS), min_size=1, max_size=12), st.integers(1, 40), st.data())
def test_any_cells_come_back_and_any_ragged_row_is_refused(read, rows, size, data):
    def written():
        stream = io.StringIO()
        csv.writer(stream).writerows([("x", "y", "z"), *rows])
        return stream.getvalue()

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "_BLOCK_BYTES", size)
        patch.setattr(records, "CHUNK_BYTES", size)
        assert read(written(), separator=",").rows() == rows
        position = data.draw(st.integers(0, len(rows) - 1))
        rows[position] = data.draw(st.sampled_from([rows[position][:2], (*rows[position], "a")]))
        with pytest.raises(InputError, match=r"line \d+ has [24] cells"):
            read(written(), separator=",")


@given(st.text('01a.,;:/-%"\t\r\n \0é年', max_size=40) | st.binary(max_size=40))
def test_no_content_ends_in_anything_but_a_frame_or_a_refusal(read, content):
    try:
        assert read(content).height > 0
    except InputError as error:
        assert "table[1].csv" in str(error)
