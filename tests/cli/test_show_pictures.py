import re
from pathlib import Path

import pytest

TABLE = "x,z,y\n" + "".join(f"{x * 1.5},{x % 3},{'abc'[x // 10]}\n" for x in range(30))


@pytest.fixture
def show(hornbeam):
    hornbeam("fit t.csv --algorithm cart --cv 0 --out m.hornbeam", t=TABLE)
    return lambda line, **options: hornbeam(f"show m.hornbeam {line}", **options)


def nodes_in(name):
    return [int(node) for node in re.findall(r'data-node="(\d+)"', Path(name).read_text(encoding="utf-8"))]


@pytest.mark.parametrize(
    ("name", "start"), [("t.svg", b"<svg"), ("t.PNG", b"\x89PNG"), ("t.dot", b"digraph"), ("t.html", b"<!doctype")]
)
def test_the_name_picks_the_format(show, name, start):
    show(f"--out {name}")
    assert Path(name).read_bytes().startswith(start)


@pytest.mark.parametrize(
    ("options", "nodes"),
    [
        ("--max-leaves 0", [0, 1, 2, 3, 4]),
        ("--max-leaves 2", [0, 1, 2]),
        ("--max-depth 0", [0]),
        ("--node 2", [2, 3, 4]),
    ],
)
def test_folding_and_subtrees(show, options, nodes):
    show(f"--out t.svg {options}")
    assert nodes_in("t.svg") == nodes


@pytest.mark.parametrize(("row", "edges"), [(10, ["1"]), (11, ["2", "3"]), (30, ["2", "4"])])
def test_a_row_lights_its_path(show, row, edges):
    show(f"--out t.svg --data t.csv --row {row}")
    assert re.findall(r'data-edge="(\d+)"[^>]*stroke="#1b2230"', Path("t.svg").read_text(encoding="utf-8")) == edges


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--out t.jpg", "cannot write a .jpg"),
        ("--node 2", "--node applies only"),
        ("--out t.svg --pruning", "--pruning applies only"),
        ("--out t.svg --row 1", "give both"),
        ("--out t.svg --data t.csv --row 31", "from 1 to 30"),
        ("--out t.html --tree 1", "from 0 to 0"),
        ("--out t.csv --data t.csv --row 1", "also an input"),
    ],
)
def test_refusals_write_nothing(show, options, message):
    assert message in show(options, status=1).err
    assert sorted(path.name for path in Path().iterdir()) == ["m.hornbeam", "t.csv"]
    assert Path("t.csv").read_text() == TABLE
