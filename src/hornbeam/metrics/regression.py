"""Scores of predicted numbers, sound at any offset and scale."""

import warnings
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from hornbeam.data.weights import row_weights
from hornbeam.errors import HornbeamWarning, InputError
from hornbeam.language import tr, tr_later
from hornbeam.metrics.inputs import check_choice, check_same_rows, number_columns

# Numbers divided by 2 to this power can be subtracted and summed without overflow.
_HEADROOM = 64
ZEROS_NOTE = tr_later("The percentage error (MAPE) has no meaning here, since y_true holds zeros.")
ONE_ROW_NOTE = tr_later("R² is undefined for a single row.")
CONSTANT_NOTE = tr_later("y_true is constant, so R² counts as {exact} for exact predictions and {inexact} otherwise.")


class _MeanSquare(NamedTuple):
    """mantissa * 4**exponent, since squares leave the range of float64 long before their roots do."""

    mantissa: float
    exponent: int


class Residuals:
    """One output's true and predicted numbers, with each row's share of the weight."""

    def __init__(self, true: np.ndarray, predicted: np.ndarray, shares: np.ndarray | None) -> None:
        self._true, self._predicted, self._shares = true, predicted, shares

    @np.errstate(all="ignore")
    def mse(self) -> float:
        """The mean squared error."""
        return float(np.ldexp(self._error.mantissa, 2 * self._error.exponent))

    @np.errstate(all="ignore")
    def rmse(self) -> float:
        """The root of the mean squared error."""
        return float(np.ldexp(self._error.mantissa**0.5, self._error.exponent))

    @np.errstate(all="ignore")
    def mae(self) -> float:
        """The mean absolute error."""
        errors = self._true - self._predicted
        mean = self._mean(np.abs(errors, out=errors))
        return mean if np.isfinite(mean) else self._shrunk().mae() * 2.0**_HEADROOM

    @property
    def has_zeros(self) -> bool:
        """Whether any true value is 0."""
        return not self._true.all()

    @np.errstate(all="ignore")
    def mape(self, in_place_of_zero: float = np.nan) -> float:
        """The mean size of the errors, each relative to its true value. By default it is NaN if a true value is 0."""
        sizes = np.where(self._true == 0, in_place_of_zero, self._true) if self.has_zeros else self._true
        ratios = (self._true - self._predicted) / sizes
        return self._mean(np.abs(ratios, out=ratios))

    @np.errstate(all="ignore")
    def r2(self, force_finite: bool = True) -> float:
        """R². `force_finite` is as in `r2_score`."""
        error, variance = self._error, self.variance
        if not variance.mantissa and force_finite:
            return 0.0 if error.mantissa else 1.0
        ratio = np.divide(error.mantissa, variance.mantissa)
        return float(1 - np.ldexp(ratio, 2 * (error.exponent - variance.exponent)))

    @np.errstate(all="ignore")
    def moments(self) -> tuple[float, float, float]:
        """One of the true values, their mean as measured from it, and their variance."""
        variance = np.ldexp(self.variance.mantissa, 2 * self.variance.exponent)
        return self._true[0], self._mean(self._true - self._true[0]), variance

    @cached_property
    @np.errstate(all="ignore")
    def variance(self) -> _MeanSquare:
        """The variance of the true values."""
        # Measured from one of its own values, a constant target is exactly 0 and an offset costs no digits.
        deviations = self._true - self._true[0 if self._shares is None else self._shares.argmax()]
        deviations -= self._mean(deviations)
        return self._mean_square(deviations) or _grown(self._shrunk().variance)

    @cached_property
    def _error(self) -> _MeanSquare:
        return self._mean_square(self._true - self._predicted) or _grown(self._shrunk()._error)

    def _mean(self, values: np.ndarray) -> float:
        return float(values.mean() if self._shares is None else np.einsum("i,i", values, self._shares))

    def _mean_square(self, values: np.ndarray) -> _MeanSquare | None:
        """None if the values themselves have overflowed."""
        weighted = values if self._shares is None else values * self._shares
        mean = float(np.einsum("i,i", values, weighted)) / (len(values) if self._shares is None else 1)
        if 1e-150 < mean < 1e150:
            return _MeanSquare(mean, 0)
        largest = np.abs(values).max()
        if not np.isfinite(largest):
            return None
        exponent = int(np.frexp(largest)[1])
        return _MeanSquare(self._mean(np.ldexp(values, -exponent) ** 2), exponent)

    def _shrunk(self) -> "Residuals":
        return Residuals(np.ldexp(self._true, -_HEADROOM), np.ldexp(self._predicted, -_HEADROOM), self._shares)


def _grown(square: _MeanSquare) -> _MeanSquare:
    return _MeanSquare(square.mantissa, square.exponent + _HEADROOM)


class Outputs(NamedTuple):
    """The residuals of every output."""

    each: list[Residuals]
    n_rows: int

    def r2(self, force_finite: bool = True) -> tuple[list[float], str | None]:
        """R² of each output, and a note if any has a zero denominator."""
        if self.n_rows < 2:
            return [np.nan] * len(self.each), tr(ONE_ROW_NOTE)
        note = None
        if not all(output.variance.mantissa for output in self.each):
            exact, inexact = ("1", "0") if force_finite else ("NaN", "-inf")
            note = tr(CONSTANT_NOTE, exact=exact, inexact=inexact)
        return [output.r2(force_finite) for output in self.each], note

    def relative_variances(self) -> np.ndarray | None:
        """The outputs' variances on a common scale, or None if all are 0."""
        variances = [output.variance for output in self.each]
        top = max((exponent for mantissa, exponent in variances if mantissa), default=None)
        return None if top is None else np.array([np.ldexp(m, 2 * (e - top)) for m, e in variances])


def read_outputs(y_true: Any, y_pred: Any, sample_weight: Any) -> Outputs:
    """Check the arguments of a score of numbers, and leave out the rows of no weight."""
    true, predicted = number_columns(y_true, "y_true"), number_columns(y_pred, "y_pred")
    n_rows = len(true)
    check_same_rows(n_rows, len(predicted), "y_pred")
    if true.shape != predicted.shape:
        raise InputError(f"y_true has {true.shape[1]:,} outputs, but y_pred has {predicted.shape[1]:,}.")
    weights = row_weights(sample_weight, n_rows)
    shares = None if weights is None else weights / weights.sum()
    if shares is not None and not shares.all():
        true, predicted, shares = true[shares > 0], predicted[shares > 0], shares[shares > 0]
    return Outputs([Residuals(*pair, shares) for pair in zip(true.T, predicted.T, strict=True)], n_rows)


def mean_squared_error(
    y_true: Any, y_pred: Any, *, sample_weight: Any = None, multioutput: Any = "uniform_average"
) -> Any:
    """The mean squared error (MSE).

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n_rows,) or (n_rows, n_outputs)
        The true and the predicted numbers.
    sample_weight : array-like of shape (n_rows,), default=None
        The weight of each row.
    multioutput : {"uniform_average", "raw_values"} or array-like, default="uniform_average"
        With several outputs: their mean score, a score for each, or the weights of a weighted mean.

    Returns
    -------
    float, or an ndarray for "raw_values"
    """
    return _combined([output.mse() for output in read_outputs(y_true, y_pred, sample_weight).each], multioutput)


def mean_absolute_error(
    y_true: Any, y_pred: Any, *, sample_weight: Any = None, multioutput: Any = "uniform_average"
) -> Any:
    """The mean absolute error (MAE).

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n_rows,) or (n_rows, n_outputs)
        The true and the predicted numbers.
    sample_weight : array-like of shape (n_rows,), default=None
        The weight of each row.
    multioutput : {"uniform_average", "raw_values"} or array-like, default="uniform_average"
        With several outputs: their mean score, a score for each, or the weights of a weighted mean.

    Returns
    -------
    float, or an ndarray for "raw_values"
    """
    return _combined([output.mae() for output in read_outputs(y_true, y_pred, sample_weight).each], multioutput)


def mean_absolute_percentage_error(
    y_true: Any, y_pred: Any, *, sample_weight: Any = None, multioutput: Any = "uniform_average"
) -> Any:
    """The mean absolute percentage error (MAPE), as a fraction: 0.1 is 10%.

    Each error is divided by the size of its true value.

    A true value of 0 gives a warning. As in scikit-learn, its error is then divided by 2.2e-16.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n_rows,) or (n_rows, n_outputs)
        The true and the predicted numbers.
    sample_weight : array-like of shape (n_rows,), default=None
        The weight of each row.
    multioutput : {"uniform_average", "raw_values"} or array-like, default="uniform_average"
        With several outputs: their mean score, a score for each, or the weights of a weighted mean.

    Returns
    -------
    float, or an ndarray for "raw_values"
    """
    outputs = read_outputs(y_true, y_pred, sample_weight).each
    if any(output.has_zeros for output in outputs):
        warnings.warn(ZEROS_NOTE, HornbeamWarning, stacklevel=2)
    return _combined([output.mape(in_place_of_zero=np.finfo(float).eps) for output in outputs], multioutput)


def r2_score(
    y_true: Any,
    y_pred: Any,
    *,
    sample_weight: Any = None,
    multioutput: Any = "uniform_average",
    force_finite: bool = True,
) -> Any:
    """R², the share of variance explained: 1 - MSE / variance of y_true.

    A single row gives NaN, with a warning.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n_rows,) or (n_rows, n_outputs)
        The true and the predicted numbers.
    sample_weight : array-like of shape (n_rows,), default=None
        The weight of each row.
    multioutput : {"uniform_average", "raw_values"} or array-like, default="uniform_average"
        With several outputs: their mean score, a score for each, or the weights of a weighted mean.
        "variance_weighted" weighs each output by its variance.
    force_finite : bool, default=True
        A constant y_true gives a warning, and 1 for exact predictions or else 0. If false, it gives NaN or -inf.

    Returns
    -------
    float, or an ndarray for "raw_values"
    """
    outputs = read_outputs(y_true, y_pred, sample_weight)
    scores, note = outputs.r2(force_finite)
    if note:
        warnings.warn(note, HornbeamWarning, stacklevel=2)
    if isinstance(multioutput, str):
        check_choice("multioutput", multioutput, ("uniform_average", "raw_values", "variance_weighted"))
        if multioutput == "variance_weighted":
            multioutput = outputs.relative_variances()
    return _combined(scores, multioutput)


def _combined(scores: list[float], multioutput: Any) -> Any:
    if isinstance(multioutput, str):
        check_choice("multioutput", multioutput, ("uniform_average", "raw_values"))
        return np.array(scores) if multioutput == "raw_values" else sum(scores) / len(scores)
    return float(np.average(scores, weights=row_weights(multioutput, len(scores), "multioutput")))
