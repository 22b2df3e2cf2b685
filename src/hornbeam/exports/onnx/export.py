"""A model in ONNX. The onnx package is optional, so the modules that need it are imported on use."""

from importlib.util import find_spec
from typing import TYPE_CHECKING

from hornbeam.errors import HornbeamError, SettingError
from hornbeam.model.model import model_of

if TYPE_CHECKING:
    from onnx import ModelProto


def export_onnx(model: object, *, missing_text: str | None = None) -> "ModelProto":
    """An ONNX model with the outputs `prediction` and, for classes, `probabilities`.

    If all columns are numbers, its input is one float64 matrix, `X`. Otherwise each column is an input of its own
    name, as text or float64. NaN is a missing number.

    Args:
        model: a fitted estimator or search.
        missing_text: the text that stands for a missing level; by default "", or "<missing>" if "" is a level.
    """
    model = model_of(model)
    if not isinstance(missing_text, str | None):
        raise SettingError(f"missing_text must be text, not {missing_text!r}.")
    if find_spec("onnx") is None:
        raise HornbeamError(
            """Exporting to ONNX needs the onnx package. In hornbeam's folder: pip install ".[onnx]\""""
        )

    from hornbeam.exports.onnx.model import onnx_model

    return onnx_model(model, missing_text)
