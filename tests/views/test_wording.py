import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hornbeam.runtime.terminal import printable
from hornbeam.views.wording import exact_number, percentage, rounded_number, spelled
from tests.random_trees import AWKWARD_TEXT


@given(st.floats(allow_nan=False))
def test_an_exact_number_reads_back(number):
    assert float(exact_number(number)) == number


@pytest.mark.parametrize(
    ("arguments", "text"),
    [
        ((22.532806,), "22.53"),
        ((180796.06,), "180796"),
        ((5e-9, None, 4e8), "5e-09"),
        ((1e9 + 0.25, None, 0.5), "1000000000.25"),
        ((1.23456e30,), "1.235e+30"),
        ((np.finfo(float).max.item(),), "1.7976931348623157e+308"),
        ((2.5, 3), "2.500"),
        ((-0.001, 1), "0.0"),
    ],
)
def test_rounded_numbers(arguments, text):
    assert rounded_number(*arguments) == text


def test_only_all_is_a_hundred_percent():
    shares = (0, 1e-9, 49 / 54, 0.5, 0.99999, 1)
    assert [percentage(share) for share in shares] == ["0%", "<0.1%", "90.7%", "50%", ">99.9%", "100%"]
    assert [percentage(0.999, 0), percentage(0.5, 2)] == [">99%", "50.00%"]


def test_awkward_text_stays_distinct_and_printable():
    words = [spelled(text) for text in AWKWARD_TEXT]
    assert len(set(words)) == len(words)
    assert all(word and word == printable(word).strip() for word in words)


@pytest.mark.parametrize("text", ["dose (mg)", "size\\N", "樹高", "O'Neil", "x\\", "Iris-setosa"])
def test_ordinary_text_is_left_alone(text):
    assert spelled(text) == text
