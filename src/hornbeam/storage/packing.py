"""Arrays of numbers in few bytes, at about the speed of copying them.

An array is stored as each entry's distance from a base, in tiers of 1, 8, 16, 32 or 64 bits. In every tier
but the last, an entry of all ones means "the next entry of the next tier". Each entry takes at least one
bit, so a small file cannot describe a huge array.
"""

from itertools import combinations
from typing import Any

import numpy as np

from hornbeam.model.validation import require

_TIER_BITS = (1, 8, 16, 32, 64)
_SAMPLE = 1024
_TIER_PRICE = 0.5  # A further tier takes time, so it has to save this many bits an entry.


def field(record: object, name: str, *kinds: type) -> Any:
    """An entry of a JSON object, which has to be of one of these types."""
    value = record.get(name, ...) if isinstance(record, dict) else ...
    require(type(value) in kinds, f"its {name!r} entry is absent or of the wrong type")
    return value


def as_whole_numbers(floats: np.ndarray) -> np.ndarray | None:
    """The same numbers as int64, if that loses no bit."""
    for part in (_sample(floats), floats):
        if not (np.abs(part) <= 2.0**53).all():
            return None
        whole = part.astype(np.int64)
        if not (whole.astype(np.float64).view(np.int64) == part.view(np.int64)).all():
            return None
    return whole


class ArrayWriter:
    """Collects arrays: `index` describes them, and `chunks` are their bytes in order."""

    def __init__(self) -> None:
        self.index: list[dict[str, Any]] = []
        self.chunks: list[bytes | memoryview] = []

    def put(self, name: str, array: np.ndarray) -> None:
        array, form = array.ravel(), "integer"
        if array.dtype == np.float64:
            whole = as_whole_numbers(array)
            array, form = (array.view(np.int64), "bits") if whole is None else (whole, "integer")
        elif array.dtype == np.bool_:
            array = array.view(np.uint8)
        base, most = (int(array.min()), int(array.max())) if len(array) else (0, 0)
        distances = (array - base if base else array).view(f"u{array.itemsize}")
        tiers = _best_tiers(distances, most - base)
        chunks = []
        for bits in tiers[:-1]:
            escape = 2**bits - 1
            chunks.append(_tier_bytes(distances if bits == 1 else np.minimum(distances, escape), bits))
            distances = distances[np.flatnonzero(distances >= escape)]
        chunks.append(_tier_bytes(distances, tiers[-1]))
        size = sum(chunk.nbytes for chunk in chunks)
        self.index.append({"name": name, "size": size, "form": form, "base": base, "tiers": tiers})
        self.chunks += [chunk.view(np.uint8).data for chunk in chunks]

    def extend(self, other: "ArrayWriter") -> None:
        self.index += other.index
        self.chunks += other.chunks


class ArrayReader:
    """Hands out what an ArrayWriter collected. Arrays that nobody asks for are ignored."""

    def __init__(self, index: list[Any], data: memoryview) -> None:
        self._arrays: dict[str, tuple[Any, memoryview]] = {}
        for entry in index:
            size = field(entry, "size", int)
            require(0 <= size <= len(data), "an array lies outside the file")
            self._arrays[field(entry, "name", str)] = entry, data[:size]
            data = data[size:]

    def __contains__(self, name: str) -> bool:
        return name in self._arrays

    def get(self, name: str, dtype: type, length: int) -> np.ndarray:
        """A new, writable array."""
        require(name in self, f"the array {name!r} is absent")
        entry, data = self._arrays[name]
        form, base, tiers = field(entry, "form", str), field(entry, "base", int), field(entry, "tiers", list)
        integers = np.iinfo({np.float64: np.int64, np.bool_: np.uint8}.get(dtype, dtype))
        require(
            (form == "integer" or (form == "bits" and dtype is np.float64))
            and integers.min <= base <= integers.max
            and 0 < len(tiers) <= len(_TIER_BITS)
            and all(type(bits) is int and bits in _TIER_BITS and bits <= integers.bits for bits in tiers),
            f"the array {name!r} is packed in an unknown way",
        )
        array = _distances(name, data, tiers, length).astype(integers.dtype)
        if base:
            array += base
        return array.view(dtype) if form == "bits" else array.astype(dtype, copy=False)


def _sample(array: np.ndarray) -> np.ndarray:
    # The step is odd, because siblings and classes alternate.
    return array[:: len(array) // _SAMPLE | 1]


def _best_tiers(distances: np.ndarray, largest: int) -> list[int]:
    last = next(bits for bits in _TIER_BITS if largest < 2**bits)
    narrower = _TIER_BITS[: _TIER_BITS.index(last)]
    sample = _sample(distances)
    escaping = {bits: int(np.count_nonzero(sample >= 2**bits - 1)) for bits in narrower}

    def cost(early: tuple[int, ...]) -> float:
        lengths = [len(sample), *(escaping[bits] for bits in early)]
        stored = sum(bits * length for bits, length in zip((*early, last), lengths, strict=True))
        return stored + _TIER_PRICE * sum(lengths[:-1])

    choices = (early for count in range(len(narrower) + 1) for early in combinations(narrower, count))
    return [*min(choices, key=cost), last]


def _tier_bytes(distances: np.ndarray, bits: int) -> np.ndarray:
    return np.packbits(distances != 0) if bits == 1 else distances.astype(f"<u{bits // 8}", copy=False)


def _distances(name: str, data: memoryview, tiers: list[int], length: int) -> np.ndarray:
    bits, *later = tiers
    size = (length * bits + 7) // 8
    fits = size <= len(data) if later else size == len(data)
    require(length >= 0 and fits, f"the array {name!r} has the wrong length")
    if bits == 1:
        tier = np.unpackbits(np.frombuffer(data[:size], np.uint8), count=length)
    else:
        tier = np.frombuffer(data[:size], f"<u{bits // 8}")
    if later:
        escapes = np.flatnonzero(tier == 2**bits - 1)
        rest = _distances(name, data[size:], later, len(escapes))
        tier = tier.astype(np.promote_types(tier.dtype, rest.dtype))
        tier[escapes] = rest.copy()  # An aligned copy scatters much faster than the file's own bytes.
    return tier
