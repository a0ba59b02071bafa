"""An axis whose ticks are labelled in a column's original units, even on a log or root scale."""

import math
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtGui import QFontMetrics

from kmeans_core.base.wording import decimals_for, join_names, number, shortened
from kmeans_core.insight.profiles.profile import value_text
from kmeans_core.prepare.transforms import FORMS
from kmeans_core.present.map_axes import AXIS_FORMS, Axis
from kmeans_gui.base import text

_DAYS_OF_THE_CALENDAR = (-719_000, 2_932_000)  # the years 1 to 9999, in days from 1970


def round_values(low: float, high: float, most: float) -> list[float]:
    """Return about `most` ticks in the range, in steps of 1, 2 or 5 times a power of ten."""
    rough = (high - low) / max(1.0, most)
    if not (rough > 0 and math.isfinite(rough)):
        return []
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(power * digit for digit in (1, 2, 5, 10) if power * digit >= rough * 0.9)
    return [n * step for n in range(math.ceil(low / step), math.floor(high / step) + 1)]


def log_values(form: str, low: float, high: float, most: float) -> list[float]:
    """Return round tick values, in original units, for the range `low` to `high` of a log axis."""
    first, last = FORMS[form].inverse(np.clip([low, high], -700, 700)).tolist()
    top = math.ceil(math.log10(max(abs(first), abs(last), 1e-300)))
    bottom = math.floor(math.log10(first)) if form == "log" else 0
    least_gap = 0.6 * (high - low) / max(1.0, most)
    best: list[float] = []
    for digits, stride in (
        ((1, 2, 5), 1),
        ((1, 3), 1),
        ((1,), 1),
        ((1,), 2),
        ((1,), 5),
        ((1,), 50),
    ):
        sizes = [
            digit * 10.0**power for power in range(bottom, top + 1, stride) for digit in digits
        ]
        signed = {"log": sizes, "log1p": [0.0, *sizes]}.get(
            form, [0.0, *sizes, *(-s for s in sizes)]
        )
        best = sorted(value for value in signed if first <= value <= last)
        gaps = np.diff(FORMS[form].apply(np.array(best)))
        # Judge the ticks' spacing by its median, because on a log(1+x) axis those near zero are
        # always close together.
        if len(best) < 2 or np.median(gaps) >= least_gap:
            break
    if 0 in best:  # drop the ticks whose labels would touch that of zero
        places = np.abs(FORMS[form].apply(np.array(best)))
        best = [v for v, at in zip(best, places, strict=True) if not 0 < at < 0.7 * least_gap]
    return best if len(best) >= 3 else round_values(first, last, most)


class UnitAxis(pg.AxisItem):
    def __init__(self, side: str) -> None:
        self._axis: Axis | None = None
        self._titles: list[str] = []  # ways to title the axis, from the fullest to the shortest
        self._title_shown = ""
        self._texts: dict[float, str] = {}
        self.whole_numbers = False
        super().__init__(side)

    def show_axis(self, axis: Axis | None, *, titled: bool = True) -> None:
        self._axis = axis
        self._titles = []
        if axis and titled:
            counts = range(len(axis.leading), 0, -1)
            fuller = [f"{axis.title}: {join_names(axis.leading[:count])}" for count in counts]
            self._titles = [" ".join(title.split()) for title in (*fuller, axis.title)]
        self.resizeEvent()
        self.picture = None
        self.update()

    def resizeEvent(self, event: Any = None) -> None:
        self._fit_title()
        super().resizeEvent(event)

    def tickValues(self, low: float, high: float, pixels: float) -> list[tuple[float, list[float]]]:
        low, high = sorted((low, high))
        axis = self._axis
        wide = axis is not None and axis.column is not None and axis.column.kind != "number"
        most = pixels / (38 if self.orientation == "left" else 100 if wide else 62)
        if self.whole_numbers:
            most = min(pixels / 22, high - low)
        if axis and axis.levels:
            places = range(max(0, math.ceil(low)), min(len(axis.levels), math.floor(high) + 1))
            shown = places[:: max(1, math.ceil(len(places) / max(1.0, 1.5 * most)))]
            self._texts = {float(i): shortened(axis.levels[i], 16) for i in shown}
        else:
            self._texts = self._number_ticks(low, high, most)
        return [(1.0, list(self._texts))]

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        return [self._texts.get(value, "") for value in values]

    def _number_ticks(self, low: float, high: float, most: float) -> dict[float, str]:
        form = self._axis.form if self._axis else "none"
        column = self._axis.column if self._axis else None
        if column and column.kind == "date":
            low, high = np.clip([low, high], *_DAYS_OF_THE_CALENDAR).tolist()
        if "log" in form:
            values = log_values(form, low, high, most)
        else:
            ends = np.array([max(low, 0) if form == "sqrt" else low, high])
            first, last = AXIS_FORMS[form].inverse(ends).tolist()
            values = round_values(first, last, most)
        steps = np.diff(values)
        decimals = decimals_for(float(steps.min()) * 1.001, digits=1) if len(steps) else None
        ticks = {}
        for value, place in zip(
            values, AXIS_FORMS[form].apply(np.array(values)).tolist(), strict=True
        ):
            places = 0 if "log" in form and value == round(value) else decimals
            ticks[place] = value_text(column, value, places) if column else number(value, places)
        return ticks

    def _fit_title(self) -> None:
        """Show the fullest title that fits: on one line below the plot, or on two beside it."""
        room, most = (self.height(), 2) if self.orientation == "left" else (self.width(), 1)
        metrics, lines = QFontMetrics(self.font()), []
        for title in self._titles:
            lines = text.fitted_lines(title, metrics, int(room) - 10, most)
            if " ".join(lines) == title:
                break
        # Two lines read best if they break at the colon.
        name, colon, columns = " ".join(lines).partition(": ")
        if len(lines) == 2 and colon and len(lines[0]) > len(name):
            fits = metrics.horizontalAdvance(columns) <= room - 10
            lines = [f"{name}:", columns] if fits else lines
        shown = f"<center>{'<br>'.join(map(text.literal, lines))}</center>" if lines else ""
        if shown != self._title_shown:
            # Store the title first: `setLabel` resizes the axis, which calls this method again.
            self._title_shown = shown
            self.setLabel(shown, **self.labelStyle)
