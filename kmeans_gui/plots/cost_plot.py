"""The plot of the k-means cost at each step, with earlier starts in grey."""

from collections.abc import Sequence

import numpy as np

from kmeans_core.present.map_axes import Axis
from kmeans_gui.plots.figure import Figure
from kmeans_gui.plots.ticks import UnitAxis


class CostPlot(Figure):
    def __init__(self) -> None:
        super().__init__("Cost at each step")
        self._runs: Sequence[Sequence[float]] = ()
        steps = UnitAxis("bottom")
        steps.whole_numbers = True
        self._plot = self.add_plot(axisItems={"left": UnitAxis("left"), "bottom": steps})
        steps.show_axis(Axis("Round", np.empty(0)))
        self._plot.setMouseEnabled(False, False)

    def show_runs(self, runs: Sequence[Sequence[float]]) -> None:
        """Plot each run's costs. The last run is the current one, and is highlighted."""
        self._runs = runs
        self.restyle()

    def restyle(self) -> None:
        self._plot.clear()
        for costs in self._runs:
            color = self.colors.accent if costs is self._runs[-1] else self.colors.faint
            # Number the steps in halves, since assigning rows and moving centres make one round.
            steps = [(place + 1) / 2 for place in range(len(costs))]
            self._plot.plot(steps, list(costs), pen=self.pen(color), antialias=True)
            self._plot.plot(
                steps[-1:],
                list(costs[-1:]),
                symbol="o",
                symbolSize=6,
                symbolPen=None,
                symbolBrush=color,
            )
        self._plot.getAxis("left").setStyle(showValues=any(self._runs))
        self._plot.setXRange(0.5, max([8, *map(len, self._runs)]) / 2)
