"""Where the oldest supported scikit-learn cannot serve as a reference."""

import pytest
import sklearn

IS_OLDEST_SCIKIT_LEARN = sklearn.__version__.startswith("1.6.")

differs_in_old_scikit_learn = pytest.mark.xfail(
    IS_OLDEST_SCIKIT_LEARN, reason="scikit-learn 1.6 grows another tree here than 1.9 and 1.10 do", strict=True
)
