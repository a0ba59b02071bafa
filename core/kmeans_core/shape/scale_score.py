"""Examines the items of a questionnaire's scale: their range, direction and Cronbach's alpha."""

import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from kmeans_core.base.arrays import Floats, Mask, sample_rows
from kmeans_core.base.notices import UserError
from kmeans_core.base.wording import plural
from kmeans_core.shape.formula.tokens import written_number
from kmeans_core.tables.table import Column, numbers_of

RELIABLE_SCALE = "scale-score"  # the name of the notice about a score whose alpha is high enough
# The most rows used for Cronbach's alpha, which give it to about three decimals.
_MOST_ROWS = 200_000
_FEWEST_ROWS = 3
_WIDEST_RATIO = 3  # an item that widens the others' range this many times is on another scale
_USUAL_ALPHA = 0.7  # the customary lowest acceptable Cronbach's alpha, after Nunnally (1978)


@dataclass(frozen=True)
class ScaleItems:
    """Holds the answers to the items of one scale."""

    columns: Sequence[Column]
    complete: Floats  # the rows in which every item is answered, in shape (rows, items)

    @classmethod
    def of(cls, columns: Sequence[Column]) -> "ScaleItems":
        rows = sample_rows(len(columns[0].cells), _MOST_ROWS)
        answers = np.column_stack([numbers_of(column)[rows] for column in columns])
        return cls(columns, answers[~np.isnan(answers).any(axis=1)])

    def ends(self) -> tuple[float, float]:
        """Return the lowest and the highest answer. Refuse items that are on different scales."""
        self._require_rows()
        lows, highs = np.array([_ends_of(column) for column in self.columns]).T
        wide = int(np.argmax(highs - lows))
        others = np.delete(highs, wide).max() - np.delete(lows, wide).min()
        low, high = float(lows.min()), float(highs.max())
        if high - low >= _WIDEST_RATIO * min(others, highs[wide] - lows[wide]) > 0:
            raise UserError(
                f"{self.columns[wide].name} runs from {written_number(lows[wide])} to "
                f"{written_number(highs[wide])}, unlike the other items. Choose items on one "
                "scale, or mark its codes for “no answer” as missing."
            )
        return _rounded(low, math.floor), _rounded(high, math.ceil)

    def beyond(self, ends: tuple[float, float]) -> list[str]:
        """Return the questionnaire items that have an answer outside the scale's range."""
        outside = (self.complete < ends[0]) | (self.complete > ends[1])
        return self._names(np.count_nonzero(outside, axis=0) > 0)

    def find_reversed(self) -> tuple[str, ...]:
        """Return the items that run against most others on their first principal component.

        If as many run each way, the first item is not reversed.
        """
        self._require_rows()
        for name in self._names(np.ptp(self.complete, axis=0) == 0):
            raise UserError(f"{name} has the same answer in every complete row. Leave it out.")
        loadings = np.linalg.eigh(np.corrcoef(self.complete, rowvar=False))[1][:, -1]
        signs = np.where(loadings < 0, -1, 1)
        signs *= np.sign(signs.sum()) or signs[0]
        return tuple(self._names(signs < 0))

    def alpha(self, reverse: Collection[str]) -> float | None:
        """Return alpha (Cronbach 1951) after reversing these items, or None if it is undefined."""
        answers = self.complete * [-1 if c.name in reverse else 1 for c in self.columns]
        if len(answers) < _FEWEST_ROWS or np.ptp(totals := answers.sum(axis=1)) < 1e-9:
            return None
        n_items = len(self.columns)
        return float(n_items / (n_items - 1) * (1 - answers.var(axis=0).sum() / totals.var()))

    def is_reliable(self, reverse: Collection[str]) -> bool:
        """Return whether Cronbach's alpha reaches the customary minimum for a reliable scale."""
        return round(self.alpha(reverse) or 0, 2) >= _USUAL_ALPHA

    def alpha_sentence(self, reverse: Collection[str]) -> str:
        """Return Cronbach's alpha in words, with a warning if it is low."""
        if (alpha := self.alpha(reverse)) is None:
            return "Cronbach's alpha is undefined: the complete rows all have one score."
        rows = plural(len(self.complete), "complete row")
        sentence = f"Cronbach's alpha is {alpha:.2f}, from {rows}."
        if not self.is_reliable(reverse):
            sentence += f" Below {_USUAL_ALPHA}, the items may not measure one thing."
        return sentence

    def _names(self, wanted: Mask) -> list[str]:
        return [column.name for column in compress(self.columns, wanted)]

    def _require_rows(self) -> None:
        if len(self.complete) < _FEWEST_ROWS:
            raise UserError(f"Fewer than {_FEWEST_ROWS} rows have all the items. Leave some out.")


def _rounded(end: float, outwards: Callable[[float], int]) -> float:
    """Round an end of a scale to two figures, so that a model holds no one person's value."""
    decimals = 1 - math.floor(math.log10(abs(end) or 1))
    return round(outwards(round(end * 10.0**decimals, 9)) / 10.0**decimals, decimals)


def _ends_of(column: Column) -> tuple[float, float]:
    if column.style.order:
        return 1, len(column.style.order)
    return float(np.nanmin(numbers_of(column))), float(np.nanmax(numbers_of(column)))
