"""Defines the forms of the log and the square root, and picks one that suits a column's values."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from kmeans_core.base.arrays import Floats
from kmeans_core.recipe.recipe import Transform

ArrayFunction = Callable[[Floats], Floats]


@dataclass(frozen=True)
class Form:
    """Holds one formula of a transform, such as log(1+x), with its inverse."""

    label: str
    function: ArrayFunction
    inverse: ArrayFunction

    def apply(self, values: Floats) -> Floats:
        """Return the transformed values. Those outside the formula's range are not finite."""
        with np.errstate(invalid="ignore", divide="ignore"):
            return self.function(values)


def _signed(function: ArrayFunction) -> ArrayFunction:
    return lambda values: np.copysign(function(np.abs(values)), values)


# The transforms by name. These names are written to project and model files.
FORMS = {
    "none": Form("", np.asarray, np.asarray),
    "log": Form("log(x)", np.log, np.exp),
    "log1p": Form("log(1+x)", np.log1p, np.expm1),
    "signed_log": Form("sign(x)·log(1+|x|)", _signed(np.log1p), _signed(np.expm1)),
    "sqrt": Form("√x", np.sqrt, np.square),
    "signed_sqrt": Form("sign(x)·√|x|", _signed(np.sqrt), _signed(np.square)),
}


def find_log_unit(values: Floats) -> float:
    """Return what stands for the 1 in log(1+x) so that the column's unit does not matter.

    It is the 5th percentile of the sizes other than zero, which for most counts is 1 itself.
    """
    sizes = np.abs(values[values != 0])
    return float(np.quantile(sizes, 0.05, method="lower")) if len(sizes) else 1.0


def form_for(transform: Transform, values: Floats) -> str:
    """Return the key in `FORMS` of the simplest form of `transform` that takes all `values`."""
    if transform == "none":
        return "none"
    lowest = np.fmin.reduce(values, initial=np.inf)
    if lowest < 0:
        return f"signed_{transform}"
    return "log1p" if transform == "log" and lowest == 0 else transform
