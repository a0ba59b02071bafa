"""Finds strongly correlated clustering columns, in blocks so that wide tables fit in memory."""

from collections.abc import Iterator

import numpy as np

from kmeans_core.base.arrays import Floats, sample_rows
from kmeans_core.base.notices import Fix, Notice
from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.base.wording import plural
from kmeans_core.prepare.defaults.correlated import correlation_blocks, unit_columns
from kmeans_core.prepare.preparation import Preparation, Prepared
from kmeans_core.prepare.steps import NumberStep
from kmeans_core.recipe.recipe import Recipe

# A correlation counts as strong from here, where one column explains over 70% of the other.
STRONG_CORRELATION = 0.85
MOST_CORRELATED = 200  # the most columns in a correlation matrix
_FEWEST_ROWS = 20  # the fewest rows to check, since in fewer strong correlations arise by chance
_MOST_ROWS, _MOST_CELLS = 20_000, 2_000_000


def number_columns(preparation: Preparation) -> list[str]:
    return [step.name for step in preparation.steps if isinstance(step, NumberStep)]


def correlations(preparation: Preparation, prepared: Prepared) -> tuple[list[str], Floats]:
    """Return the used number columns and their correlation matrix, after transforms, on a sample.

    If there are over `MOST_CORRELATED` columns, the most strongly correlated are kept.
    """
    names = number_columns(preparation)
    unit = _sample(names, preparation, prepared)
    if len(names) > MOST_CORRELATED:
        strongest = np.zeros(len(names))
        for start, block in correlation_blocks(unit):
            np.abs(block, out=block)
            for sizes in (block.max(axis=0), block.max(axis=1)):
                so_far = strongest[start : start + len(sizes)]
                np.maximum(so_far, sizes, out=so_far)
        kept = np.sort(np.argsort(-strongest, kind="stable")[:MOST_CORRELATED])
        names, unit = [names[at] for at in kept], unit[:, kept]
    return names, np.clip(unit.T @ unit, -1, 1)


def check_correlations(
    recipe: Recipe, preparation: Preparation, prepared: Prepared, progress: Progress = SILENT
) -> Iterator[Notice]:
    """Yield a notice if clustered columns are strongly correlated.

    Ratings on one scale, time series and coordinates are skipped, since they are meant to agree.
    """
    rated = {name for names in (*recipe.batteries, *recipe.series) for name in names}
    rated |= {name for place in preparation.places for name in place.names}
    names = [name for name in number_columns(preparation) if name not in rated]
    if len(prepared.rows) < _FEWEST_ROWS or len(names) < 2:
        return
    unit = _sample(names, preparation, prepared)
    pairs, strongest = 0, (0.0, 0, 0)
    for start, block in correlation_blocks(unit.astype(np.float32)):
        progress.check()
        np.abs(block, out=block)
        if (size := float(block.max())) >= STRONG_CORRELATION:
            pairs += int(np.count_nonzero(block >= STRONG_CORRELATION))
            row, column = divmod(int(block.argmax()), block.shape[1])
            strongest = max(strongest, (size, start + row, start + column))
    if not pairs:
        return
    _, first, second = strongest
    others = f" The same goes for {plural(pairs - 1, 'more pair')}." if pairs > 1 else ""
    text = (
        f"{recipe.title(names[first])} and {recipe.title(names[second])} move together "
        f"(correlation {unit[:, first] @ unit[:, second]:.2f}), so what they share counts twice."
        f"{others}"
    )
    # No button offers to drop a column. The groups themselves often cause the correlation, and on
    # tables with known groups dropping one did harm more often than good.
    yield Notice("correlated", text, (Fix("Heat map", "action", {"name": "correlations"}),))


def _sample(names: list[str], preparation: Preparation, prepared: Prepared) -> Floats:
    rows = sample_rows(len(prepared.rows), min(_MOST_ROWS, _MOST_CELLS // (len(names) + 1)))
    places = np.array([preparation.spans[name].start for name in names], np.intp)
    return unit_columns(prepared.points[rows].take(places, axis=1))
