"""Small files of each format, as bytes."""

import io
import tempfile
from datetime import date
from pathlib import Path

import pandas as pd
import pyreadstat
import xlsxwriter

ARFF = """% The weather, with a few more kinds of attribute
@RELATION weather

@attribute outlook {sunny, overcast, 'light rain'}
@attribute 'wind force'{3,1,2}
@attribute temperature\treal [0, 50]
@ATTRIBUTE humidity INTEGER
@attribute day date "dd/MM/yyyy"
@attribute seen date
@attribute zip string
@attribute play {yes, no}

@data
sunny,1,29.5,85,01/02/2025,2025-02-01T08:30:00,10115,no
'light rain',3,?,70.5,02/02/2025,?,10115,yes
% a comment
overcast,?,21,90,?,2025-02-03T09:00:00,?,yes
"""

JSON_LINES = """
{"age": 30, "income": 1.234, "zip": "10115", "joined": "2025-03-09", "home": {"city": "北京"}, "ok": true}

{"income": "n/a", "age": 41, "zip": "20095", "joined": null, "home": {"city": "Graz"}, "ok": false}
"""

SURVEY = pd.DataFrame(
    {
        "sex": [2, 1, 2, 1, 1, 2],
        "school": [3, 1, 2, 9, 3, 1],
        "age": [30, 90, 41, 999, 25, 67],
        "town": ["北京", "Graz", "", "Graz", "北京", "Graz"],
        "born": [date(1995, 3, day) for day in range(1, 7)],
        "left": [1, 0, 0, 1, 1, 0],
    }
)
LABELS = {
    "sex": {1: "male", 2: "female"},
    "school": {1: "高中", 2: "大专", 3: "本科", 9: "refused"},
    "age": {90: "90 or more"},
    "left": {0: "no", 1: "yes"},
}


def written(write, frame, **options):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table")
        write(frame, str(path), **options)
        return path.read_bytes()


def spss(frame=SURVEY, **options):
    return written(
        pyreadstat.write_sav,
        frame,
        variable_value_labels=LABELS,
        missing_ranges={"school": [9], "age": [{"lo": 998, "hi": 999}]},
        variable_measure={"sex": "nominal", "school": "ordinal", "age": "scale"},
        **options,
    )


def stata(frame=SURVEY, **options):
    """Stata's declared missing values are the letters .a to .z."""
    frame = frame.astype({"school": object, "age": object}).replace({"school": {9: "a"}, "age": {999: "b"}})
    labels = LABELS | {"school": {1: "高中", 2: "大专", 3: "本科", "a": "refused"}}
    missing = {"school": ["a"], "age": ["b"]}
    return written(pyreadstat.write_dta, frame, variable_value_labels=labels, missing_user_values=missing, **options)


def sas_transport(**options):
    return written(pyreadstat.write_xport, SURVEY.replace({"age": {999: None}}).astype({"age": float}), **options)


def workbook(**sheets):
    stream = io.BytesIO()
    with xlsxwriter.Workbook(stream, {"default_date_format": "yyyy-mm-dd"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                for column, cell in enumerate(row):
                    if cell == "#DIV/0!":
                        sheet.write_formula(number, column, "=1/0", None, cell)
                    else:
                        sheet.write(number, column, cell)
    return stream.getvalue()


def parquet(frame):
    stream = io.BytesIO()
    if isinstance(frame, pd.DataFrame):
        frame.to_parquet(stream)
    else:
        frame.write_parquet(stream)
    return stream.getvalue()
