import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from hornbeam.errors import InputError
from hornbeam.storage.packing import ArrayReader, ArrayWriter


def packed(array):
    writer = ArrayWriter()
    writer.put("a", array)
    return ArrayReader(writer.index, memoryview(b"".join(writer.chunks))), writer.index[0]


@given(arrays(st.sampled_from(["?", "i4", "i8", "u8", "f8"]), st.integers(0, 3000)))
def test_every_bit_comes_back(array):
    reader, entry = packed(array)
    assert reader.get("a", array.dtype.type, len(array)).tobytes() == array.tobytes()
    assert entry["size"] * 8 >= len(array)


@pytest.mark.parametrize("dtype", [np.int64, np.float64])
def test_values_around_each_escape(dtype):
    edges = [2**bits + step for bits in (1, 8, 16, 32) for step in (-2, -1, 0)]
    array = np.concatenate([np.zeros(30_000), *(np.full(3000 >> at // 3 * 2, n) for at, n in enumerate(edges))])
    reader, entry = packed(array.astype(dtype))
    assert len(entry["tiers"]) > 2
    assert entry["size"] < len(array) * 2
    assert np.array_equal(reader.get("a", dtype, len(array)), array)


def test_negative_zero_is_not_a_whole_number():
    reader, _ = packed(np.array([0.0, -0.0, 1.0]))
    assert np.signbit(reader.get("a", np.float64, 3)).tolist() == [False, True, False]


@pytest.mark.parametrize("length", [-1, 0, 99, 10**30])
def test_another_length_is_refused(length):
    reader, _ = packed(np.arange(50))
    with pytest.raises(InputError, match="wrong length"):
        reader.get("a", np.int64, length)
