import sys

import pytest
from hypothesis import given

from hornbeam import HornbeamError, export_onnx
from hornbeam.data.schema import Column, Kind
from hornbeam.errors import InputError
from hornbeam.model.tree import SHARES
from tests.exports.engines import onnx_outputs, telling_rows
from tests.random_trees import build_model, chain, leaf, models, split


def trees_of(*levels, **options):
    root = split(0, {0: 0, 1: 1}, leaf(1, 0), leaf(0, 2), **options)
    return build_model(root, columns=[Column("樹", Kind.CATEGORY, levels), "height", Column("id", Kind.IDENTIFIER)])


@given(models().filter(lambda model: model.classes is not None))
def test_probabilities_agree_in_every_bit(model):
    rows = telling_rows(model)
    assert onnx_outputs(model, rows)[1].tolist() == model.predictor.values(model.encode(rows)).tolist()


def test_inputs_and_outputs():
    session = pytest.importorskip("onnxruntime").InferenceSession(
        export_onnx(trees_of("ash", "elm", missing=SHARES)).SerializeToString()
    )
    assert [(each.name, each.type) for each in session.get_inputs()] == [
        ("樹", "tensor(string)"),
        ("height", "tensor(double)"),
    ]
    labels, shares = session.run(["prediction", "probabilities"], {"樹": ["ash", ""], "height": [1.0, 2.0]})
    assert labels.tolist() == ["no", "yes"]
    assert shares.tolist() == [[1, 0], [1 / 3, 2 / 3]]


def test_the_text_for_missing_is_never_a_level():
    pytest.importorskip("onnx")
    assert export_onnx(trees_of("", "elm")).metadata_props[0].value == "<missing>"
    assert export_onnx(trees_of("", "elm"), missing_text="NA").metadata_props[0].value == "NA"
    with pytest.raises(InputError, match="also a level"):
        export_onnx(trees_of("", "elm"), missing_text="elm")
    with pytest.raises(InputError, match="NUL"):
        export_onnx(trees_of("a\0", "elm"))


def test_without_onnx_the_error_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnx", None)
    with pytest.raises(HornbeamError, match=r'pip install "\.\[onnx\]"'):
        export_onnx(trees_of("ash", "elm"))


def test_a_very_deep_tree_avoids_the_operator_that_recurses():
    def operators(depth):
        return {node.op_type for node in export_onnx(build_model(chain(depth))).graph.node}

    assert "TreeEnsembleRegressor" in operators(1000) - operators(1001)
