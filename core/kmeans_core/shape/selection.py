"""Reads and writes the filter for hand-selected rows: `rows('3, 10-12')` or `not rows(…)`.

The numbers are those of the source's rows, counted from 1. A long list is stored as a bit mask,
compressed and in base 64.
"""

import base64
import re
import zlib
from dataclasses import dataclass

import numpy as np

from kmeans_core.base.arrays import Ints, Mask
from kmeans_core.base.notices import UserError
from kmeans_core.base.wording import shortened

_FILTER = re.compile(r"""\s*(not\s+)?rows\s*\(\s*['"]([^'"]*)['"]\s*\)\s*""", re.IGNORECASE)
_RUN = re.compile(r"\s*(\d{1,12})(?:\s*-\s*(\d{1,12}))?\s*")
_PACKED = "packed:"
_MOST_RUNS_SPELLED_OUT = 50


@dataclass(frozen=True)
class Selection:
    """A list of the file's row numbers, as text, and whether a filter keeps or removes them."""

    listing: str
    keep: bool

    def mask(self, n_rows: int) -> Mask:
        """Return, for each of the file's rows, whether it is in the list."""
        if self.listing.startswith(_PACKED):
            try:
                packed = base64.b64decode(self.listing.removeprefix(_PACKED), validate=True)
                bits = zlib.decompressobj().decompress(packed, n_rows // 8 + 1)
            except (ValueError, zlib.error):
                raise UserError("The list of selected rows is damaged. Remove that step.") from None
            return np.unpackbits(np.frombuffer(bits, np.uint8), count=n_rows).view(bool)
        edges = np.zeros(n_rows + 1, np.int32)
        for run in self.listing.split(","):
            found = _RUN.fullmatch(run)
            first, last = (int(found[1]), int(found[2] or found[1])) if found else (0, 0)
            if not 1 <= first <= last <= n_rows:
                raise UserError(
                    f'"{shortened(run)}" is not among the rows 1 to {n_rows:,}. '
                    "List rows as in: rows('3, 10-12')."
                )
            edges[first - 1] += 1
            edges[last] -= 1
        return np.cumsum(edges[:-1]) > 0


def selection_in(condition: str) -> Selection | None:
    """Return the list of rows that a condition consists of, or None for an ordinary condition."""
    found = _FILTER.fullmatch(condition)
    return found and Selection(found[2], keep=not found[1])


def selection_condition(source_rows: Ints, keep: bool) -> str:
    """Return the condition that keeps, or removes, these rows of the file (counted from 0)."""
    listed = np.zeros(int(source_rows.max()) + 1, bool)
    listed[source_rows] = True
    runs = np.flatnonzero(np.diff(listed, prepend=False, append=False)).reshape(-1, 2)
    if len(runs) <= _MOST_RUNS_SPELLED_OUT:
        listing = ", ".join(f"{a + 1}-{b}" if b > a + 1 else f"{b}" for a, b in runs.tolist())
    else:
        listing = _PACKED + base64.b64encode(zlib.compress(np.packbits(listed).tobytes())).decode()
    return f"{'' if keep else 'not '}rows('{listing}')"
