"""Finds the rows of a matrix of amounts that are the sums of runs of other rows.

Evidence is counted in digits. That 1,383,145 is the sum of the rows above is no accident, but a 5
under five ones may well be. Columns of rates do not add up, and count neither for nor against.
The limits were set by reasoning about chance, and checked on R's sample data sets.
"""

from typing import NamedTuple

import numpy as np

from kmeans_core.base.arrays import Floats, Ints, Mask

LONGEST_GROUP = 2_000  # the most rows that an unlabelled subtotal may add up
_ROUNDING, _EXACT = 1e-3, 1e-6  # relative tolerances: agreement to 3 and to 6 digits
# The digits in which a total must match its rows' sum, if a label or other totals suggest that it
# is one.
_DIGITS_IN_A_SERIES = 2.0
# The digits in which a total must match its rows' sum if nothing else marks it. Chance does that
# once in 3,000.
_DIGITS_ALONE = 3.5
_DIGITS_OF_A_SERIES = 8.0
# A subtotal must match its rows' sum in this share of the digits in which the other subtotals match
# theirs.
_ALIKE = 0.8
_GROUPS_IN_A_TOTAL = 200
# The most totals that may follow a subtotal directly, such as a region's and the grand total.
_HIGHER_TOTALS = 2


class _Group(NamedTuple):
    length: int  # the number of rows in the group, including its total
    digits: float


class Amounts:
    """Finds sums among the rows of a matrix of shape (rows, columns), with 0 for missing."""

    def __init__(self, values: Floats) -> None:
        self.values = values
        some = values[:LONGEST_GROUP]
        # The precision to which each column is written: 1, 0.1, or else 0.01.
        self._steps = np.select([_are_whole(some), _are_whole(some * 10)], [1, 0.1], 0.01)

    def is_sum_of(self, row: int, parts: Mask, fewest: int) -> bool:
        """Return whether a row matches the sum of other rows too closely for chance."""
        added = self.values[parts]
        enough = np.count_nonzero(added, axis=0) >= fewest
        claimed, sums = self.values[row], added.sum(axis=0)
        enough &= ~self._repeats_a_part(claimed, sums, np.abs(added).max(axis=0, initial=0))
        return bool(self._digits(claimed, sums, enough) >= _DIGITS_ALONE)

    def proven(self, rows: Ints) -> Ints:
        """Return the supposed subtotals that sum the rows up to the next or previous subtotal.

        The answer is empty unless at least half of them are: among many rows, a few add up by
        chance.
        """
        claimed, others = self.values[rows], self.values.copy()
        others[rows] = 0
        edges = np.concatenate([[0], rows, [len(others)]])
        running, counts = (_running(each)[edges] for each in (others, others != 0))
        half = np.count_nonzero(claimed, axis=1) / 2
        is_sum, is_copy = np.zeros((2, len(rows)), bool)
        for reach in (1, 2, 3, len(rows), *range(4, min(len(rows), _GROUPS_IN_A_TOTAL))):
            for step in (-reach, reach):
                open_ = np.flatnonzero(~is_sum)
                near, far = open_ + 1, np.clip(open_ + 1 + step, 0, len(edges) - 1)
                sums = np.sign(step) * (running[far] - running[near])
                parts = np.abs(counts[far] - counts[near])
                agree = _agree(claimed[open_], sums)
                digits = self._digits(claimed[open_], sums, parts > 1)
                most = (agree & (parts > 1)).sum(axis=1) > half[open_]
                is_sum[open_] = most | (digits >= _DIGITS_IN_A_SERIES)
                # The subtotal of a group of one row is a copy of that row.
                is_copy[open_] |= agree.sum(axis=1) > half[open_]
            if is_sum.all() or (reach == len(rows) > 3 and is_sum.mean() < 0.5):
                break
        return rows[is_sum | is_copy] if is_sum.mean() >= 0.5 else rows[:0]

    def series(self) -> Ints:
        """Return unlabelled subtotals that divide the table into groups, from its first row on."""
        for on_top in (False, True):
            if len(rows := self._series(on_top)):
                return self.proven(rows)
        return rows

    def _series(self, on_top: bool) -> Ints:
        n_rows = len(self.values)
        rows: list[int] = []
        groups: list[_Group] = []
        start = singles = 0
        while singles <= len(groups) + 2 and (found := self._next_group(start, on_top, groups)):
            skipped, group = found
            rows += range(start, start + skipped)
            start += skipped + group.length
            rows.append(start - group.length if on_top else start - 1)
            if group.digits:
                groups.append(group)
            else:
                singles += 1
        if n_rows - start <= _HIGHER_TOTALS:
            rows += range(start, n_rows)
        convincing = (
            len(groups) > 1
            and start >= n_rows / 2
            # Real subtotals go on to the table's end, or the last matches as well as the first. A
            # chance match would break off.
            and (n_rows - start <= _HIGHER_TOTALS or groups[-1].digits >= _ALIKE * groups[0].digits)
            and sum(group.digits for group in groups) >= _DIGITS_OF_A_SERIES
            # Groups of two rows and their sum may be real data, such as imports, exports and trade,
            # so require longer ones.
            and np.mean([group.length for group in groups]) > 3.5
        )
        return np.array(rows if convincing else [], np.intp)

    def _next_group(
        self, start: int, on_top: bool, before: list[_Group]
    ) -> tuple[int, _Group] | None:
        """Return the count of higher-level totals at a row, and the subtotalled group after."""
        # First look for a group like the previous one, since a weaker match nearby may be chance.
        # Then accept any.
        likely = [(4 * before[-1].length, _ALIKE * before[-1].digits)] if before else []
        for length, least_digits in (*likely, (LONGEST_GROUP, 0)):
            for skipped in range(_HIGHER_TOTALS + 1):
                rows = self.values[start + skipped : start + skipped + length]
                if group := self._group(rows, on_top):
                    if group.digits < least_digits:
                        break
                    return skipped, group
                if before and len(rows) > 1 and rows[0].any() and (rows[0] == rows[1]).all():
                    return skipped, _Group(2, 0)
        return None

    def _group(self, rows: Floats, on_top: bool) -> _Group | None:
        """Return the group at the start of `rows` whose first or last row sums the others."""
        if len(rows) < 3:
            return None
        claimed, parts = (rows[:1], rows[1:]) if on_top else (rows[1:], rows[:-1])
        sums = np.cumsum(parts, axis=0)
        near = np.flatnonzero(_agree(claimed, sums)[1:].any(axis=1)) + 1
        if not len(near):
            return None
        several = np.cumsum(parts[: near[-1] + 1] != 0, axis=0)[near] > 1
        sizes = np.cumsum(np.abs(parts[: near[-1] + 1]), axis=0)[near]
        claimed, sums = claimed if on_top else claimed[near], sums[near]
        largest = np.maximum.accumulate(np.abs(parts[: near[-1] + 1]))[near]
        several &= ~self._repeats_a_part(claimed, sums, largest)
        digits = self._digits(claimed, sums, several & ~_by_chance(claimed, sums, sizes))
        best = int(digits.argmax())
        if digits[best] < _DIGITS_IN_A_SERIES:
            return None
        return _Group(int(near[best]) + 2, float(digits[best]))

    def _repeats_a_part(self, claimed: Floats, sums: Floats, largest: Floats) -> Mask:
        """Return a mask of the supposed totals that may only repeat the largest of their terms.

        If the other terms vanish within the allowance for rounding, only an exact sum is evidence.
        """
        is_exact = np.abs(claimed - sums) < self._steps / 2
        return _agree(np.abs(claimed), largest) & ~is_exact

    def _digits(self, claimed: Floats, sums: Floats, counted: Mask) -> Floats:
        """Return the number of digits in which each supposed total agrees with the actual sums."""
        size = np.abs(claimed)
        tolerance = np.where(np.abs(claimed - sums) <= _EXACT * size, _EXACT, _ROUNDING)
        digits = np.log10(np.clip(size / self._steps, 1, 1 / tolerance))
        return (digits * (_agree(claimed, sums) & counted)).sum(axis=-1)


def _agree(claimed: Floats, sums: Floats) -> Mask:
    return np.abs(claimed - sums) < _ROUNDING * np.abs(claimed)


def _by_chance(claimed: Floats, sums: Floats, sizes: Floats) -> Mask:
    """Return a mask of the sums that may match by chance, as those of z-scores often do.

    Positive and negative terms cancel, so their running sum keeps passing close to single rows.
    Such a sum must be exact, or most columns must agree. `sizes` are the sums of absolute values.
    """
    is_rough = np.abs(claimed - sums) > _EXACT * np.abs(claimed)
    few_agree = _agree(claimed, sums).sum(axis=1, keepdims=True) <= max(1, sums.shape[1] / 2)
    return np.asarray((np.abs(sums) < sizes / 2) & is_rough & few_agree)


def _are_whole(values: Floats) -> Mask:
    return np.asarray((np.abs(values - np.rint(values)) < 1e-6).all(axis=0))


def _running(values: Floats | Mask) -> Floats:
    """Return cumulative sums, in which row i holds the sum of the rows before i."""
    return np.concatenate([np.zeros((1, values.shape[1])), np.cumsum(values, axis=0)])
