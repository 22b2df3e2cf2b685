import pytest

from hornbeam.runtime.terminal import aligned, printable


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("a\x1b[2Jb", r"a\x1b[2Jb"),
        ("a\r\n\tb", r"a\r\n\tb"),
        ("\x9b\u202e\u2066\u2028\ud800", r"\x9b\u202e\u2066\u2028\ud800"),
        ("樹高\u3000size\\N é", "樹高\u3000size\\N é"),
    ],
)
def test_only_steering_characters_are_escaped(text, shown):
    assert printable(text) == shown


def test_columns_line_up_by_cell_width():
    rows = [["class", "rows"], ["好瓜", 8], [], ["a\n", 120], ["x"]]
    assert aligned(rows).split("\n") == ["class  rows", "好瓜      8", "", "a\\n     120", "x"]
    assert aligned([["a", "b"], ["cc", "dd"]], left=0, gap=1) == " a  b\ncc dd"
    assert aligned([]) == ""
