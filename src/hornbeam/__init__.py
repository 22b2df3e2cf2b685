"""Exact, fast decision trees for real tables.

Names are imported on first use, so that the command line never pays for scikit-learn.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hornbeam.errors import HornbeamError as HornbeamError

_HOMES = {
    "HornbeamError": "errors",
}

__all__ = [*_HOMES]  # noqa: PLE0604


def __getattr__(name: str) -> Any:
    if name == "metrics":
        return import_module("hornbeam.metrics")
    if name not in _HOMES:
        raise AttributeError(f"module 'hornbeam' has no attribute {name!r}")
    return getattr(import_module(f"hornbeam.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(__all__)
