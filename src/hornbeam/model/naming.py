"""Other names for a model's columns or classes."""

from collections.abc import Iterable, Mapping, Sequence

from hornbeam.errors import SettingError, did_you_mean


def renamed(old: Sequence[object], new: Iterable | None, option: str) -> list[object]:
    """New names come as a sequence in the order of the old ones, or as a mapping from them."""
    if new is None or isinstance(new, bool):  # scikit-learn's class_names=True asks for the labels.
        names = list(old)
    elif isinstance(new, Mapping):
        known = set(old)
        for key in new:
            if key not in known:
                raise SettingError(f"{option} renames {key!r}, which the model lacks.{did_you_mean(key, old)}")
        names = [new.get(name, name) for name in old]
    elif isinstance(new, str) or not isinstance(new, Iterable):
        raise SettingError(f"{option} must be a list of names or a mapping, not {new!r}.")
    elif len(names := list(new)) != len(old):
        raise SettingError(f"{option} has {len(names):,} name{'s' * (len(names) != 1)}, but needs {len(old):,}.")
    return names
