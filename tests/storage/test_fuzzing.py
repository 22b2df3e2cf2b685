"""Files of fitted models, altered under a right checksum. Each gives a model that works, or a plain refusal.

HORNBEAM_FUZZ_ROUNDS=5000 makes the run a long one.
"""

import json
import os
import random
import struct
from contextlib import suppress

import pytest

import hornbeam as hb
from hornbeam.errors import HornbeamError
from hornbeam.workflow.model_text import tree_text
from tests.storage.saved.write_version_1 import HERE, fits, table
from tests.storage.test_model_file import seal

ROUNDS = int(os.environ.get("HORNBEAM_FUZZ_ROUNDS", 25))
STRANGE = [None, True, -1, 0, 1, 2, 8, 2**31 - 1, 2**62, 10**30, 0.5, float("nan"), "", "bits", "classes", [], [[]], {}]
X = table()[0]


def altered(content, chance):
    version, header_size = struct.unpack_from("<IQ", content, 12)
    header, data = json.loads(content[32 : 32 + header_size]), bytearray(content[32 + header_size : -4])
    if chance.random() < 0.4:
        data[chance.randrange(len(data))] ^= chance.choice([1, 2, 128, 255])
        return header, data, version
    holder, key = header, chance.choice(list(header))
    while isinstance(inner := holder[key], dict | list) and inner and chance.random() < 0.85:
        holder, key = inner, chance.choice(list(inner) if isinstance(inner, dict) else range(len(inner)))
    if chance.random() < 0.15:
        del holder[key]
    else:
        holder[key] = chance.choice(STRANGE)
    return header, data, version


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("name", fits())
def test_an_altered_file_is_refused_or_usable(name, version, tmp_path):
    path, chance = tmp_path / "model", random.Random(name)
    content = (HERE / f"v1-fitted-{name}.hornbeam").read_bytes()
    if version == 2:
        estimator, y, weights = fits()[name]
        estimator.fit(X, y, weights)
        hb.save(hb.with_cutoff(estimator, 0.3) if name == "cart" else estimator, path)
        content = path.read_bytes()
    assert_refused_or_usable(content, path, chance)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("is_edited", [False, True])
def test_altered_steps_of_pruning_edits_and_recipes(is_edited, tmp_path):
    rows = X.with_columns(label=table()[1])
    model = hb.fit(rows, algorithm="id3", prune="reduced_error", cutoff="top=20%", cv=0).model
    hb.save(hb.split_node(model, X, rows["label"], 0, "age", 40) if is_edited else model, tmp_path / "model")
    assert_refused_or_usable((tmp_path / "model").read_bytes(), tmp_path / "model", random.Random(0))


def assert_refused_or_usable(content, path, chance):
    n_refused = 0
    for _ in range(ROUNDS):
        seal(path, *altered(content, chance))
        try:
            loaded = hb.load(path)
        except HornbeamError:
            n_refused += 1
            continue
        with suppress(HornbeamError):
            assert len(loaded.predict(X)) == len(X)
        for use in (
            hb.export_text,
            hb.export_rules,
            hb.export_svg,
            hb.export_sql,
            lambda model: str(hb.segments(model)),
            lambda model: str(hb.pruning_steps(model)),
            lambda model: tree_text(model.model_),
        ):
            with suppress(HornbeamError):
                assert use(loaded)
    assert 0 < n_refused < ROUNDS
