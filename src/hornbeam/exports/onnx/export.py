"""A model in ONNX. The onnx package is optional, so the modules that need it are imported on use."""

from importlib.util import find_spec
from typing import TYPE_CHECKING

from hornbeam.analysis.constant import warn_if_constant
from hornbeam.errors import HornbeamError, SettingError
from hornbeam.model.model import model_of

if TYPE_CHECKING:
    from onnx import ModelProto


def export_onnx(model: object, *, missing_text: str | None = None) -> "ModelProto":
    """Write a model in ONNX, with the outputs `prediction` and, for classes, `probabilities`.

    If all columns are numbers, the input is one float64 matrix, `X`. Otherwise each column is an input of its own name,
    as text or float64. NaN is a missing number.

    Parameters
    ----------
    model : estimator
        A fitted estimator or search.
    missing_text : str, default=None
        The text that stands for a missing level. By default it is "", or "<missing>" if "" is a level.

    Returns
    -------
    onnx.ModelProto
    """
    model = model_of(model)
    if not isinstance(missing_text, str | None):
        raise SettingError(f"missing_text must be text, not {missing_text!r}.")
    if find_spec("onnx") is None:
        raise HornbeamError(
            """Exporting to ONNX needs the onnx package. In hornbeam's folder: pip install ".[onnx]\""""
        )

    from hornbeam.exports.onnx.model import onnx_model

    exported = onnx_model(model, missing_text)
    warn_if_constant(model)
    return exported
