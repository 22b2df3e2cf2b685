"""Encodings, separators and headers that are found from the file, through Python and the command line."""

import codecs
import csv
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from hornbeam import load
from hornbeam.errors import HornbeamWarning, InputError

pytestmark = pytest.mark.filterwarnings("ignore::hornbeam.errors.HornbeamWarning")

FIT = "fit t.csv --algorithm cart --set prune=none --cv 0 --out m"


@pytest.mark.parametrize("n_rows", [1, 200])
@pytest.mark.parametrize("header", ["name,price", "name,price (£)", "Größe,cost in ¥"])
@pytest.mark.parametrize("form", ["£{}", "¥{}", "€{}", "{} €", "£ {}", "{}\xa0£", "{} ¢", '"£0{}"'])
def test_amounts_in_a_western_file(read, form, header, n_rows):
    amounts = [865.59 + row for row in range(n_rows)]
    text = header + "\n" + "".join(f"tea,{form.format(amount)}\n" for amount in amounts)
    frame = read(text.encode("cp1252"))
    assert (frame.columns, frame[:, 1].to_list()) == (header.split(","), amounts)


@pytest.mark.parametrize(
    ("cells", "encoding"),
    [
        ("Café £3", "cp1252"),
        ("<£10k £10k-£20k", "cp1252"),
        ("12°C 7°C", "cp1252"),
        ("25岁 31岁", "gbk"),
        ("𠮷田 北京", "gb18030"),
        ("台北 高雄", "big5"),
        ("東京 大阪", "cp932"),
        ("서울 부산", "cp949"),
        ("Москва Казань", "cp1251"),
    ],
)
def test_signs_and_words_beside_numbers(read, cells, encoding):
    text = "word,n\n" + "".join(f"{cell},{row}\n" for row, cell in enumerate(cells.split() * 50))
    assert read(text.encode(encoding)).equals(read(text))


def test_the_command_learns_from_pounds(hornbeam):
    Path("t.csv").write_text("price,y\n" + "".join(f"£{n}.59,{n > 850}\n" for n in range(800, 900)), "cp1252")
    hornbeam(FIT)
    assert hornbeam("predict m u.csv", u="price\n12\n2000\n").predictions == ["False", "True"]


@pytest.mark.parametrize(
    "rows",
    [
        [(1.0, 0.067, 3.17), (0.0, 0.427, 3.81), (1.0, 0.995, 4.55)],
        [(39, "State-gov", "<=50K"), (50, "Private", ">50K"), (38, "Private", "<=50K")],
        [(0, 1, 1), (1, 0, 1), (0, 0, 0)],
        [("sunny", "hot", "no"), ("sunny", "mild", "yes"), ("rain", "hot", "no"), ("rain", "mild", "yes")],
    ],
)
@pytest.mark.parametrize("separator", [",", "\t", " ", "   "])
def test_a_file_without_a_header_keeps_its_first_row(read, rows, separator):
    text = "".join(separator.join(map(str, row)) + "\n" for row in rows)
    with pytest.warns(HornbeamWarning, match="no header"):
        frame = read(text)
    assert (frame.columns, frame.rows()) == (["x0", "x1", "x2"], rows)


@pytest.mark.parametrize(
    "text",
    ["2020,2021\n5,6\n7,8\n", "0,1,2\n0.5,1.5,1\n0.2,2.5,0\n", "x,y\nx,a\nz,b\n", "full name\nJo Bo\nAl Ko\n"],
)
def test_an_unusual_header_is_still_a_header(read, text):
    assert read(text).columns == text.partition("\n")[0].split(",")


def test_the_user_decides_about_the_header(hornbeam, read):
    assert read("5,7\n6,8\n4,9\n", header=True).columns == ["5", "7"]
    assert read("a,b\nc,d\n", header=False).height == 2
    hornbeam(f"{FIT} --header", t="5,7\n6,8\n4,8\n6,8\n3,9\n")
    assert load("m").model_.schema.names == ("5",)


def test_columns_that_are_lined_up_by_spaces(read):
    text = '  18.0   8   307.0\t"chevrolet  chevelle"\r\n   9.5  12     ?  \t"buick skylark"  \r\n'
    assert read(text * 2).rows()[:2] == [(18, 8, 307, "chevrolet  chevelle"), (9.5, 12, None, "buick skylark")]


@pytest.mark.parametrize(
    ("options", "separator", "encoding"),
    [("", " ", "utf-8"), ("--no-header", ",", "utf-8"), ("--separator ~ --encoding cp850", "~", "cp850")],
)
def test_predict_needs_no_option_that_fit_was_given(hornbeam, options, separator, encoding):
    def write(name, *rows):
        Path(name).write_text("".join(separator.join(row) + "\n" for row in rows), encoding)

    write("t.csv", *[("thé", "1.5", "a"), ("café", "1.5", "b")] * 3)
    assert "Read 6 rows" in hornbeam(f"{FIT} {options}").err
    assert hornbeam("predict m t.csv").predictions == ["a", "b"] * 3
    assert hornbeam("evaluate m t.csv --json").json["accuracy"] == 1
    write("u.csv", ("café", "1.5"))
    assert hornbeam("predict m u.csv").predictions == ["b"]


def test_predict_needs_no_header_for_words_alone(hornbeam):
    hornbeam(f"{FIT} --no-header", t="red,a\nblue,b\ngreen,b\n")
    assert hornbeam("predict m u.csv", u="blue\nred\n").predictions == ["b", "a"]


@pytest.mark.parametrize("text", ["a,b;c\n1,\x002;3\n", "a\tb,c\n\0\t1,2\n1\t2,3\n"])
def test_a_nul_byte_among_two_separators(read, hornbeam, text):
    with pytest.raises(InputError, match="line 2 holds a NUL"):
        read(text)
    assert "NUL" in hornbeam(FIT, t=text, status=1).err


@pytest.mark.parametrize(("separator", "inside"), [(";", ","), ("\t", ","), (",", ";")])
def test_a_very_long_header_with_other_separators_in_its_names(read, separator, inside):
    names = [f"{'a long name ' * 20}{inside} number{inside} {column}" for column in range(120)]
    frame = read("\n".join(separator.join(row) for row in (names, ["1"] * 120, ["2"] * 120)))
    assert (frame.columns, frame.height) == (names, 2)


def test_a_long_cell_leaves_the_limit_of_the_csv_module_alone(read):
    limit = csv.field_size_limit()
    assert len(read(f'a,b\n"{"x" * 2 * limit}",1\n')["a"][0]) == 2 * limit
    assert csv.field_size_limit() == limit == 131_072


@pytest.mark.parametrize("comma", ",，、")
def test_a_list_of_columns_typed_on_any_keyboard(hornbeam, read, comma):
    text = "性别,年龄,收入,y\n男,30,1.2万,a\n女,40,3亿,b\n"
    hornbeam(f"{FIT} --ignore 性别{comma}年龄", t=text)
    assert load("m").model_.schema.names == ("收入",)
    assert hornbeam("predict m u.csv", u="收入\n5千\n2.9亿\n").predictions == ["a", "b"]
    assert load("m").predict(np.array([["5千"], ["2.9亿"]])).tolist() == ["a", "b"]
    assert read(text, categorical=f"年龄{comma}收入").row(0) == ("男", "30", "1.2万", "a")


@pytest.mark.parametrize(
    ("encoding", "has_mark"), [("gbk", True), ("utf-8-sig", True), ("utf-16", True), ("utf-8", False)]
)
def test_answers_get_a_byte_order_mark_where_excel_needs_one(hornbeam, encoding, has_mark):
    Path("t.csv").write_text("城市,违约\n北京,是\n上海,否\n", encoding)
    hornbeam(FIT)
    hornbeam("predict m t.csv --out scored.csv")
    assert Path("scored.csv").read_bytes() == codecs.BOM_UTF8 * has_mark + "prediction\n是\n否\n".encode()


def test_redirected_output_is_utf8_under_a_windows_code_page(hornbeam, monkeypatch):
    hornbeam(FIT, t="城市,违约\n北京,是\n上海,否\n")
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    command = [sys.executable, "-c", "from hornbeam.cli.main import main; main()", "show", "m"]
    assert "城市" in subprocess.run(command, capture_output=True, check=True).stdout.decode()


def test_one_odd_cell_in_a_long_column_of_few_values_is_found(read):
    rows = ["north,true,x"] * 30_000
    rows[12_345] = "north\xa0,,x"
    frame = read("\n".join(["region,is_new,y", *rows]))
    assert frame["region"].unique().to_list() == ["north"]
    assert (frame["is_new"].sum(), frame["is_new"].null_count()) == (29_999, 1)
