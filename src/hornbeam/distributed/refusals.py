"""The settings that a table in partitions can honour. One that is not listed must keep its default."""

from hornbeam.errors import SettingError
from hornbeam.learners.cart import CartSettings
from hornbeam.learners.forest import ForestSettings
from hornbeam.learners.settings import Settings

_ANY_VALUE = frozenset(
    {
        *("bootstrap", "categorical_features", "ccp_alpha", "class_weight", "confidence", "cost_matrix", "cp", "cv"),
        *("level_penalty", "max_bins", "max_depth", "max_features", "max_leaf_nodes", "max_samples"),
        *("min_impurity_decrease", "min_samples_leaf", "min_samples_split", "min_weight_fraction_leaf"),
        *("n_estimators", "n_jobs", "random_state", "validation_fraction", "verbose"),
    }
)
_SOME_VALUES = {
    "criterion": ("gini", "entropy", "log_loss", "gain_ratio", "squared_error", "friedman_mse"),
    "prune": (None, "validation", "reduced_error", "pessimistic"),
}


def check_settings(settings: Settings) -> None:
    if not isinstance(settings, CartSettings | ForestSettings) or settings.algorithm not in ("cart", "forest"):
        raise SettingError(
            f"The algorithm {settings.algorithm!r} cannot fit a table in partitions; cart and forest can."
        )
    for name, default in settings.defaults().items():
        value, options = getattr(settings, name), _SOME_VALUES.get(name, (default,))
        if name == "class_weight" and isinstance(value, str) and vars(settings).get("bootstrap"):
            options = ("balanced",)
        elif name in _ANY_VALUE:
            continue
        if not any(value is option or (isinstance(value, str | int | float) and value == option) for option in options):
            raise SettingError(
                f"{name}={value!r} cannot be honoured on a table in partitions. Use {' or '.join(map(repr, options))}."
            )
