"""Damages sample files at random. Each must give a result or a plain refusal, from reading to prediction.

The tests make a short run. For a long one: python -m tests.tables.fuzzing FIRST_SEED LAST_SEED
"""

import contextlib
import gzip
import io
import random
import sys
import tempfile
import traceback
import warnings
import zipfile
from datetime import date, timedelta
from functools import cache
from pathlib import Path

import pandas as pd

from hornbeam import read_table
from hornbeam.errors import HornbeamError, HornbeamWarning
from hornbeam.tables.file_options import FileOptions
from hornbeam.workflow.dataset.loading import load_dataset
from hornbeam.workflow.dataset.new_rows import open_rows, typed_rows
from hornbeam.workflow.options import Roles
from tests.tables import samples

CSV = (
    "town,price,share,day,when,late,ok,y\n"
    'Graz,"1,234.5",12%,19/03/2025,2025-03-09T08:00:00+08:00,8:30,true,a\n'
    '"北,京",¥3万,0.5%,9 Mar 2025,2025-03-10 2:30 PM +08:00,-0:30,false,b\n'
    "GRAZ,(45.00),?,2025年3月9日,,25:00:01.5,NA,a\n"
)
PIECES = [
    *",;\t| \"'\n\r\0{}[]:%@?-+./\\*^$０é年",
    *(
        "NA",
        "inf",
        "1e999",
        "9" * 25,
        "9" * 400,
        "0000",
        "99:99",
        "+99:00",
        "合计",
        "null",
        "\ufeff",
        "\n\n",
        '""',
        "1,5",
    ),
]


@cache
def sample_files():
    long = "x,n,word,y\n" + "".join(f"{row / 7},{row % 9},w{row % 3},{row % 2}\n" for row in range(130))
    sizes = pd.Categorical(["M", "S", None], ["S", "M"], ordered=True)
    sheet = [["x", "day", "late", "y"], [1.5, date(2025, 3, 9), timedelta(hours=1), "a"], [2, "#DIV/0!", "", "b"]]
    return {
        "csv": CSV.encode(),
        "gbk": CSV.replace("¥", "").replace(",", ";").encode("gbk"),
        "long": long.encode(),
        "spaces": b'1.0  0.067 3 "a b"\n0.0 0.427  4 "c"\n1.0  0.99 5 "a b"\n',
        "gzip": gzip.compress(CSV.encode(), mtime=0),
        "json": samples.JSON_LINES.encode(),
        "arff": samples.ARFF.encode(),
        "parquet": samples.parquet(pd.DataFrame({"size": sizes, "x": [1.5, 2, 3], "y": list("aba")})),
        "xlsx": samples.workbook(data=sheet),
        "spss": samples.spss(row_compress=True),
        "stata": samples.stata(),
        "old stata": samples.stata(version=12),
        "sas": samples.sas_transport(),
    }


def damaged(content, rng):
    if content.startswith(b"PK") and rng.random() < 0.9:
        return _with_a_damaged_member(content, rng)
    data, is_binary = bytearray(content), b"\0" in content
    for _ in range(rng.choice((1, 1, 2, 3, 8))):
        at, length = rng.randrange(len(data) + 1), rng.choice((0, 0, 1, 2, 10))
        if is_binary and rng.random() < 0.9:
            data[at : at + 1] = bytes([rng.choice((0, 1, 127, 255, rng.randrange(256)))])
        else:
            source = rng.randrange(len(data) + 1)
            piece = rng.choice(PIECES).encode()
            data[at : at + length] = rng.choice(
                (piece, piece, piece, b"", rng.randbytes(1), data[source : source + 30])
            )
    return bytes(data[: rng.randrange(len(data) + 1)] if rng.random() < 0.05 else data)


def _with_a_damaged_member(content, rng):
    stream = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(stream, "w") as new:
        target = rng.choice(["xl/worksheets/sheet1.xml"] * 3 + ["xl/workbook.xml", "xl/sharedStrings.xml"])
        for name in old.namelist():
            new.writestr(name, damaged(old.read(name), rng) if name == target else old.read(name))
    return stream.getvalue()


def check(name, seed, folder):
    """Returns whether the damaged file was read. Anything but a refusal is raised."""
    sound, broken, options, ignore = folder / "sound", folder / "broken", FileOptions(), lambda notice: None
    sound.write_bytes(sample_files()[name])
    broken.write_bytes(damaged(sample_files()[name], random.Random(f"{name} {seed}")))
    with warnings.catch_warnings(action="ignore", category=HornbeamWarning):
        try:
            assert read_table(broken).height
        except HornbeamError:
            return False
    for training, new in ((broken, sound), (sound, broken)):
        with contextlib.suppress(HornbeamError):
            schema = load_dataset(training, options, Roles(), 1, ignore).training.schema
            typed_rows(open_rows(new, options, schema, [], ignore), options, schema, ignore)
    return True


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(*map(int, sys.argv[1:3])):
            for name in sys.argv[3:] or sample_files():
                try:
                    print(name, seed, end=" ", flush=True)
                    print("read" if check(name, seed, Path(folder)) else "refused")
                except KeyboardInterrupt:
                    raise
                except BaseException:  # A panic in Rust is no Exception.
                    print("FAILED", traceback.format_exc())
