import json
import pickle
import struct
import subprocess
import sys
import tracemalloc
import zlib
from dataclasses import replace
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import make_classification, make_friedman1
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

from hornbeam.errors import InputError, ModelFileError
from hornbeam.model import stack
from hornbeam.model.findings import Findings
from hornbeam.model.outcome import Classes
from hornbeam.model.validation import validate_model
from hornbeam.storage.model_file import read_model, write_model
from hornbeam.views.text import export_text
from tests.random_trees import build_model, chain, exact_content, from_scikit_learn, leaf, mean_leaf, models, split

STUMP = build_model(split(0, 0.5, leaf(3, 1), leaf(0, 2)))


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("models") / "model.hornbeam"


def assert_round_trip(model, path):
    write_model(model, path)
    loaded = read_model(path)
    assert exact_content(loaded) == exact_content(model)
    return loaded


def parts_of(model, path):
    write_model(model, path)
    content = path.read_bytes()
    (size,) = struct.unpack_from("<Q", content, 16)
    return json.loads(content[32 : 32 + size]), bytearray(content[32 + size : -4])


def seal(path, header, data, version=2):
    """Writes these parts with the right sizes and checksum."""
    text = header if isinstance(header, bytes) else json.dumps(header).encode()
    content = b"\x89hornbeam\r\n\x1a" + struct.pack("<IQQ", version, len(text), len(data)) + text + data
    path.write_bytes(content + struct.pack("<I", zlib.crc32(content)))


def assert_refused_or_usable(path):
    try:
        model = read_model(path)
    except ModelFileError:
        return
    validate_model(model)
    assert export_text(model, show_surrogates=True).endswith("\n")
    columns = np.tile([0, 1, np.nan], (len(model.schema.columns), 1))
    assert model.predictor.values(columns).shape == (3, model.trees[0].value.shape[1])


@given(models())
def test_a_model_comes_back_bit_for_bit_and_saves_to_the_same_bytes(path, model):
    loaded = assert_round_trip(model, path)
    content = path.read_bytes()
    write_model(loaded, path)
    assert path.read_bytes() == content
    for tree in loaded.trees:
        parts = [*vars(tree).values(), *tree.tests]
        parts += [*tree.surrogates, *tree.surrogates.tests] if tree.surrogates else []
        assert all(part.flags.carray for part in parts if isinstance(part, np.ndarray))


@given(models(max_trees=5, max_depth=2))
def test_a_forest_of_many_stacks(path, model):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(stack, "STACK_NODES", 6)
        assert_round_trip(model, path)


@pytest.mark.parametrize("classes", [("no", "yes"), None])
def test_depth_1500(path, classes):
    assert assert_round_trip(build_model(chain(1500), classes=classes), path).trees[0].depth == 1500


def test_numbers_at_the_ends_of_the_range(path):
    means = [1.7e308, -1.7e308, 5e-324, -0.0]
    with np.errstate(all="ignore"):
        pairs = [split(0, -0.0, mean_leaf(a, 1), mean_leaf(b, 2**40)) for a, b in (means[:2], means[2:])]
        assert_round_trip(build_model(split(0, 5e-324, *pairs), classes=None), path)


@pytest.mark.parametrize(
    "classes",
    [
        np.array([b"a", b"\xff"]),
        np.array(["a\ud800", "b"]),
        np.array(["a", "b\0"], "T"),
        np.array([1, 2], ">i2"),
        np.array([0, 2**64 - 1], np.uint64),
        np.array([1, 2], "M8[ns]"),
        np.array([1, 2], "m8[s]"),
        *(
            np.array(pair, object)
            for pair in [
                (False, True),
                (1, 10**30),
                (0.1, 2),
                (b"a", b"b"),
                (Decimal("0.10"), Decimal(2)),
                (date(2025, 3, 9), date(2025, 3, 10)),
                (datetime(2025, 3, 9, tzinfo=UTC), datetime(2025, 3, 9, 0, 0, 0, 1, UTC)),
                (time(1), time(2)),
                (timedelta(-1), timedelta(0, 0, 1)),
                (np.int8(1), np.float64(1.5)),
            ]
        ),
    ],
    ids=ascii,
)
def test_labels_keep_their_type(path, classes):
    assert_round_trip(replace(STUMP, outcome=Classes(classes)), path)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"outcome": Classes(np.array([frozenset("a"), frozenset("b")]))}, "frozenset"),
        ({"settings": {"class_weight": {0: 2.0}}}, "key in its settings is not text"),
        ({"findings": Findings(unknown={"errors": np.zeros(2)})}, "ndarray"),
        ({"outcome": Classes(np.arange(3))}, "classes do not match"),
    ],
)
def test_a_model_that_would_not_come_back_is_not_written(path, change, cause):
    write_model(STUMP, path)
    with pytest.raises(InputError, match=f"cannot be saved.*{cause}"):
        write_model(replace(STUMP, **change), path)
    assert exact_content(read_model(path)) == exact_content(STUMP)


@pytest.mark.parametrize("min_samples_leaf", [1, 5])
@pytest.mark.parametrize("task", ["classes", "weighted", "regression"])
def test_a_forest_takes_a_quarter_of_a_pickle(path, task, min_samples_leaf):
    options = {"n_estimators": 10, "min_samples_leaf": min_samples_leaf, "random_state": 0}
    if task == "regression":
        forest = RandomForestRegressor(**options).fit(*make_friedman1(2000, noise=1, random_state=0))
    else:
        weights = np.random.default_rng(0).random(4000) if task == "weighted" else None
        options["bootstrap"] = weights is None
        forest = RandomForestClassifier(**options).fit(*make_classification(4000, 5, random_state=0), weights)
    assert_round_trip(from_scikit_learn(forest), path)
    assert path.stat().st_size <= len(pickle.dumps(forest)) / 4


def test_loading_needs_neither_numba_nor_scikit_learn(path):
    write_model(STUMP, path)
    program = (
        "import sys; from hornbeam.storage.model_file import read_model; read_model(sys.argv[1]);"
        "sys.exit(bool({'numba', 'sklearn'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", program, path], check=False).returncode == 0


def test_every_truncation_is_named(path):
    write_model(STUMP, path)
    content = path.read_bytes()
    for size in range(len(content)):
        path.write_bytes(content[:size])
        with pytest.raises(ModelFileError, match="truncated" if size else "empty"):
            read_model(path)


def test_every_altered_or_added_byte_is_refused(path):
    write_model(STUMP, path)
    content = path.read_bytes()
    for at in range(len(content) + 1):
        path.write_bytes(content[:at] + bytes([(content + b"\0")[at] ^ 1 << at % 8]) + content[at + 1 :])
        with pytest.raises(ModelFileError, match="checksum" if at >= 32 else None):
            read_model(path)


def test_foreign_absent_and_newer_files(path):
    path.write_bytes(pickle.dumps(STUMP))
    with pytest.raises(ModelFileError, match="not a hornbeam model file"):
        read_model(path)
    with pytest.raises(ModelFileError, match=r"Cannot read .*absent"):
        read_model(path.with_name("absent"))
    seal(path, *parts_of(STUMP, path), version=3)
    with pytest.raises(ModelFileError, match=r"version 3.*Upgrade"):
        read_model(path)


def test_unknown_entries_and_arrays_are_ignored(path):
    header, data = parts_of(STUMP, path)
    header["arrays"].insert(0, {"name": "0/later", "size": 3, "form": "new"})
    seal(path, header | {"later": 1}, b"abc" + data)
    assert exact_content(read_model(path)) == exact_content(STUMP)


@pytest.mark.parametrize("header", [b"", b"\xff", b"[" * 100_000, b"9" * 100_000, b"[]"], ids=len)
def test_a_header_of_nonsense(path, header):
    seal(path, header, b"")
    with pytest.raises(ModelFileError, match="damaged"):
        read_model(path)


@pytest.mark.parametrize(
    "claim",
    [
        {"stacks": [{"sizes": [10**9], "numbers": "counted"}]},
        {"width": 10**9, "outcome": {"kind": "numbers"}},
        *(
            {"outcome": {"kind": "classes", "labels": {"type": kind, "bytes": content}, "event": None, "cutoff": None}}
            for kind, content in [("<U99999999", "00"), ("|O8", "01" * 16), ("<U1", "ff" * 8)]
        ),
    ],
)
def test_a_false_claim_is_refused_without_taking_memory(path, claim):
    header, data = parts_of(STUMP, path)
    seal(path, header | claim, data)
    tracemalloc.start()
    try:
        with pytest.raises(ModelFileError):
            read_model(path)
        assert tracemalloc.get_traced_memory()[1] < 1_000_000
    finally:
        tracemalloc.stop()


@pytest.mark.filterwarnings("error")
@settings(max_examples=40)
@given(models(max_depth=2), st.randoms(use_true_random=True))
def test_wrong_arrays_under_a_right_checksum(path, model, random):
    header, data = parts_of(model, path)
    for _ in range(20):
        changed = data.copy()
        changed[random.randrange(len(data))] ^= random.choice([1, 2, 128, 255])
        seal(path, header, changed)
        assert_refused_or_usable(path)


@pytest.mark.filterwarnings("error")
@settings(max_examples=40)
@given(models(max_depth=2), st.randoms(use_true_random=True))
def test_a_wrong_header_under_a_right_checksum(path, model, random):
    header, data = parts_of(model, path)
    places = [(header, key) for key in header]
    for holder, key in places:
        if isinstance(inner := holder[key], dict | list):
            places += [(inner, at) for at in (inner if isinstance(inner, dict) else range(len(inner)))]
    others = [None, True, -1, 0, 1, 2, 8, 64, 2**31 - 1, 2**62, 10**30, 0.5, "", "bits", "pooled", [], [[]], {}]
    for holder, key in random.sample(places, 30):
        original, holder[key] = holder[key], random.choice(others)
        seal(path, header, data)
        holder[key] = original
        assert_refused_or_usable(path)
