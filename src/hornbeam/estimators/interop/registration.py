"""Makes our estimators known to the tools that choose what to do by an estimator's class.

Most ask `isinstance`, which a virtual subclass satisfies without inheriting any of scikit-learn's code. skl2onnx looks
up the exact class in a table of its own. It is optional and slow to import, so we fill that table once the user has
imported it.
"""

import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

from sklearn.base import ClassifierMixin, RegressorMixin

from hornbeam.estimators.interop.onnx_converters import register_converter

_waiting: list[tuple[type, type]] = []


def stand_in(ours: type, classifier: Any, regressor: Any) -> None:
    """Lets a class pass for the one of scikit-learn's two that has its task, if it has a task."""
    if issubclass(ours, ClassifierMixin | RegressorMixin):
        theirs = classifier if issubclass(ours, ClassifierMixin) else regressor
        theirs.register(ours)
        _waiting.append((ours, theirs))
        if "skl2onnx" in sys.modules:
            _register_converters()


def _register_converters() -> None:
    while _waiting:
        register_converter(*_waiting.pop())


class _Skl2onnxFinder:
    """Finds skl2onnx as Python would, and registers the converters when it has loaded."""

    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path, target) if name == "skl2onnx" else None
        if spec is not None and spec.loader is not None:
            load = spec.loader.exec_module

            def load_and_register(module: ModuleType) -> None:
                load(module)
                if module.__name__ == name:  # One loader serves all the modules of a zip file.
                    _register_converters()

            spec.loader.exec_module = load_and_register  # type: ignore[method-assign]
        return spec


sys.meta_path.insert(0, _Skl2onnxFinder)
