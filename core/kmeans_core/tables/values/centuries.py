"""Works out which century each column's two-digit years belong to."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from kmeans_core.base.arrays import Floats, Ints
from kmeans_core.base.notices import Notice
from kmeans_core.tables.values.dates import LAST_SHORT_YEAR
from kmeans_core.tables.values.parse import Style, read_values
from kmeans_core.vocabulary.dates import BIRTH_NAME

# The latest birth year that two digits can mean. As in spreadsheets, 29 is 2029 and 30 is 1930.
_LAST_BIRTH_YEAR = 2029


def with_centuries(
    names: Sequence[str], cells: Sequence[pa.Array], styles: Sequence[Style]
) -> tuple[list[Style], list[Notice]]:
    """Choose each column's century for two-digit years, with a notice where it is unusual."""
    dated = [place for place, style in enumerate(styles) if style.kind == "date"]
    days = {place: read_values(cells[place], styles[place]) for place in dated}
    births = {place for place in dated if re.search(BIRTH_NAME, names[place])}
    last_years = {place: _years(days[place]).max(initial=0) for place in {*dated} - births}
    found, notices = list(styles), []
    for place in dated:
        # Find the cells with two-digit years: they change when read with another century.
        later = read_values(cells[place], replace(styles[place], last_short_year=2999))
        usual = _years(days[place][later > days[place]])
        if not len(usual):
            continue
        present = max((year for other, year in last_years.items() if other != place), default=0)
        years = _for_births(usual, present) if place in births else _in_one_run(usual, present)
        has_moved = not np.array_equal(years, usual)
        # Put the cut between centuries in the middle of the unused years, leaving room for a later
        # file's dates.
        last = int(years.max() + years.min() + 100) // 2 if has_moved else LAST_SHORT_YEAR
        last = min(last, _LAST_BIRTH_YEAR) if place in births else last
        if has_moved:
            text = (
                f"{names[place]} has two-digit years, which were read as {last - 99} to {last}. "
                "If that is wrong, write them with four digits."
            )
            notices.append(Notice("two-digit-years", text))
        found[place] = replace(styles[place], last_short_year=last)
    return found, notices


def _for_births(usual: Ints, present: int) -> Ints:
    """Return birth years moved back a century where they would follow the table's other dates."""
    return np.where(usual > min(present or _LAST_BIRTH_YEAR, _LAST_BIRTH_YEAR), usual - 100, usual)


def _in_one_run(usual: Ints, present: int) -> Ints:
    """Return two-digit years in the centuries that put them in one unbroken run.

    The usual centuries stay unless the gap between 2049 and 1950 is less than half of the widest
    gap. The run lies in the past, unless it starts about the present, as loans' due dates do.
    """
    intervals = np.diff(usual)
    if not len(intervals) or 2 * (usual[0] + 100 - usual[-1]) >= intervals.max():
        return usual
    start = usual[intervals.argmax() + 1]
    years = np.where(usual >= start, usual - 100, usual)
    return years + 100 if abs(start - present) <= 1 and years.max() < 2000 else years


def _years(days: Floats) -> Ints:
    """Return the different years of these days, in order."""
    dates = np.floor(days[~np.isnan(days)]).astype(np.int64).astype("M8[D]")
    return np.unique(dates.astype("M8[Y]").astype(np.int64) + 1970)
