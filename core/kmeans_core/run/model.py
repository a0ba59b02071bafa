"""What a run learned, without the table: enough to label new rows."""

from dataclasses import dataclass

from kmeans_core.base.arrays import Floats
from kmeans_core.methods.labeller import Labeller
from kmeans_core.prepare.preparation import Preparation


@dataclass(frozen=True, eq=False)
class Model:
    """Rows go through `preparation`, then `metric`, then `labeller`."""

    preparation: Preparation
    metric: Floats | None  # (d, d'), for the decorrelated and the learned distance
    labeller: Labeller
    names: tuple[str, ...]
    sizes: tuple[int, ...]  # of the clusters in the fit, falling

    @property
    def k(self) -> int:
        return len(self.names)


def measured(points: Floats, metric: Floats | None) -> Floats:
    """Prepared points moved to where straight-line distance is the chosen distance."""
    return points if metric is None else points @ metric
