"""Lists the recodings, such as bands or combined values, that have a dialog of their own."""

from collections.abc import Sequence
from enum import Enum

from kmeans_core.tables.table import Column

_MOST_VALUES = 2_000  # the most distinct values that are listed for ticking


class Recode(Enum):
    """Lists the recoding dialogs, each with its title in the menus."""

    BANDS = "Bands…"
    COMBINE = "Combine values…"
    TICKS = "Flags for ticked answers…"
    SCORE = "Scale score…"


def recodes_for(columns: Sequence[Column]) -> list[Recode]:
    """Return the dialogs that suit these columns."""
    kinds = {column.kind for column in columns}
    if kinds == {"number"}:
        return [Recode.SCORE if len(columns) > 1 else Recode.BANDS]
    if len(columns) != 1 or kinds == {"date"}:
        return []
    has_few = not columns[0].has_more_levels_than(_MOST_VALUES)
    return [*[Recode.COMBINE] * has_few, Recode.TICKS]
