"""Pickles that leave out what is cached."""

from dataclasses import fields
from typing import Any


def fields_only(instance: Any) -> dict[str, Any]:
    """The `__getstate__` of a dataclass that has cached properties."""
    return {field.name: getattr(instance, field.name) for field in fields(instance)}
